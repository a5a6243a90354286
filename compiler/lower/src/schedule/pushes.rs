//! Leaves an element in its register, if it is pushed onto a list only to be cut off again.
//!
//! That is most of what a stack machine does once its code is known. Such a list is a real *base* with
//! *pending* elements, which are found by their distance from the base's length. Anything else that
//! uses it has those pushes made after all.
//!
//! Invariant: each reference to a list with pending elements is one to its base, and every check stays.

use super::rewriting::{Output, Renaming, builtin, checks_index};
use super::steps::{Action, Schedule, Site, Step, Temp, Value};
use crate::plan::Plan;
use resid_graph::{BinaryOp, Builtin, Op, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;

const MAX_PENDING: usize = 8;
/// Each attempt finds pushes that must be made, which may show that others must too.
const MAX_ATTEMPTS: usize = 4;

pub(super) fn cancel(plan: &Plan, schedule: &mut Schedule) {
    let mut needed = FxHashSet::default();
    for _ in 0..MAX_ATTEMPTS {
        let mut attempt = Attempt {
            plan,
            needed: &needed,
            also_needed: Vec::new(),
            stacks: FxHashMap::default(),
            numbers: FxHashMap::default(),
            renamed: Renaming::default(),
            out: Output::of(schedule),
        };
        let mut blocks = Vec::new();
        for id in &schedule.order {
            let block = &mut schedule.blocks[id.0];
            (block.steps.iter()).for_each(|step| attempt.step(step.clone()));
            let mut passed = block.exit.1.operands_mut().to_vec();
            attempt.renamed.apply(&mut passed);
            attempt.need_whole(&passed);
            blocks.push((take(&mut attempt.out.steps), passed));
        }
        if attempt.also_needed.is_empty() {
            for (id, (steps, passed)) in schedule.order.iter().zip(blocks) {
                let block = &mut schedule.blocks[id.0];
                block.steps = steps;
                block.exit.1.operands_mut().clone_from_slice(&passed);
            }
            schedule.temp_count = attempt.out.temp_count;
            return;
        }
        needed.extend(attempt.also_needed);
    }
}

#[derive(Clone)]
struct Stack {
    base: Value,
    /// Each element, after the result of the push that made room for it.
    pending: Vec<(Temp, Value)>,
}

/// A constant, perhaps added to the length of a real list.
#[derive(Clone, Copy)]
struct Number {
    length_of: Option<Temp>,
    offset: i64,
}

struct Attempt<'a> {
    plan: &'a Plan<'a>,
    /// The results of the pushes that are made.
    needed: &'a FxHashSet<Temp>,
    also_needed: Vec<Temp>,
    stacks: FxHashMap<Temp, Stack>,
    numbers: FxHashMap<Temp, Number>,
    renamed: Renaming,
    out: Output,
}

impl Attempt<'_> {
    fn step(&mut self, mut step: Step) {
        self.renamed.apply(&mut step.operands);
        if self.work_on_stack(&step).is_none() {
            self.need_whole(&step.operands);
            if let Some(number) = self.number_from(&step) {
                self.numbers.insert(step.result.leaves[0], number);
            }
            self.out.steps.push(step);
        }
    }

    fn need_whole(&mut self, values: &[Value]) {
        let temps = values.iter().flat_map(|value| &value.leaves);
        for stack in temps.filter_map(|temp| self.stacks.get(temp)) {
            self.also_needed.extend(stack.pending.iter().map(|it| it.0));
        }
    }

    fn number(&self, value: &Value) -> Option<Number> {
        self.numbers.get(value.leaves.first()?).copied()
    }

    fn constant(&self, value: &Value) -> Option<i64> {
        Some(
            self.number(value)
                .filter(|it| it.length_of.is_none())?
                .offset,
        )
    }

    fn number_from(&self, step: &Step) -> Option<Number> {
        let graph = self.plan.graph;
        let (length_of, offset) = match (&step.action, graph.op(step.site.node), &step.operands[..])
        {
            _ if step.result.ty != TypeId::INT => return None,
            (&Action::Number(number), ..) => (None, number),
            (&Action::Known(node), ..) => (None, graph.value(node)?.to_i128()? as i64),
            (Action::Apply { .. }, Op::Binary(BinaryOp::Subtract), [left, right]) => {
                let left = self.number(left)?;
                (
                    left.length_of,
                    left.offset.checked_sub(self.constant(right)?)?,
                )
            }
            (.., [list]) if builtin(self.plan, step) == Some(Builtin::ListLen) => {
                (Some(list.leaves[0]), 0)
            }
            _ => return None,
        };
        Some(Number { length_of, offset })
    }

    /// How far a number lies beyond the length of a stack's base.
    fn position(&self, stack: &Stack, number: &Value) -> Option<usize> {
        let number = self
            .number(number)
            .filter(|it| it.length_of == Some(stack.base.leaves[0]));
        number?.offset.try_into().ok()
    }

    /// Does the step without touching the base, or gives nothing and has done nothing.
    fn work_on_stack(&mut self, step: &Step) -> Option<()> {
        let ([list, arguments @ ..], builtin) = (&step.operands[..], builtin(self.plan, step))
        else {
            return None;
        };
        let known = self
            .stacks
            .get(list.leaves.first()?)
            .filter(|_| list.leaves.len() == 1);
        let (base, pending) = (list.lent(), Vec::new());
        let is_push = builtin == Some(Builtin::ListPush);
        let mut stack = known
            .cloned()
            .or(is_push.then_some(Stack { base, pending }))?;
        match (&step.action, builtin, arguments) {
            (Action::Retain { .. } | Action::Release { .. }, ..) => {
                let leaves = stack.base.leaves;
                let base = [Value {
                    leaves,
                    ..list.clone()
                }];
                self.out
                    .add(step.site, step.action.clone(), &base, Value::void());
            }
            (_, Some(Builtin::ListLen), []) => {
                let len = self.length(step.site, &stack);
                self.renamed.add(&step.result, &len);
            }
            (Action::CheckIndex, _, [index, _]) => _ = self.find_element(step, &stack, index)?,
            (_, Some(Builtin::ListIndex), [index]) => {
                let position = self.find_element(step, &stack, index)?;
                self.renamed.add(&step.result, &stack.pending[position].1);
            }
            (_, Some(Builtin::ListWith), [index, element]) => {
                let position = self.find_element(step, &stack, index)?;
                stack.pending[position].1 = element.clone();
                self.give(step, stack);
            }
            (_, Some(Builtin::ListPush), [element]) => {
                let pushed = step.result.leaves[0];
                let is_plain = !self.plan.is_counted(element.ty) && step.result.ty == list.ty;
                (is_plain && stack.pending.len() < MAX_PENDING && !self.needed.contains(&pushed))
                    .then_some(())?;
                stack.pending.push((pushed, element.clone()));
                self.give(step, stack);
            }
            (_, Some(Builtin::ListSlice), [from, to]) if self.constant(from) == Some(0) => {
                stack.pending.truncate(self.position(&stack, to)?);
                self.give(step, stack);
            }
            _ => return None,
        }
        Some(())
    }

    fn give(&mut self, step: &Step, stack: Stack) {
        if stack.pending.is_empty() {
            self.renamed.add(&step.result, &stack.base);
        } else {
            self.stacks.insert(step.result.leaves[0], stack);
        }
    }

    fn length(&mut self, site: Site, stack: &Stack) -> Value {
        let (mut len, mut action) = (stack.base.clone(), Action::Length);
        for _ in 0..=stack.pending.len() {
            let result = self.out.fresh(TypeId::INT);
            (len, action) = (
                self.out.add(site, action, &[len], result),
                Action::Successor,
            );
        }
        let (length_of, offset) = (Some(stack.base.leaves[0]), stack.pending.len() as i64);
        self.numbers
            .insert(len.leaves[0], Number { length_of, offset });
        len
    }

    /// The position among the pending elements that an index means, after the step's check.
    fn find_element(&mut self, step: &Step, stack: &Stack, index: &Value) -> Option<usize> {
        let position = self
            .position(stack, index)
            .filter(|&it| it < stack.pending.len())?;
        if checks_index(step) {
            let operands = [index.clone(), self.length(step.site, stack)];
            self.out
                .add(step.site, Action::CheckBelow, &operands, Value::void());
        }
        Some(position)
    }
}

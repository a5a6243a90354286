//! Puts off a slice of a list that is still in use, until something takes the slice.
//!
//! In `rest = pop(stack); rest.with(last, top(rest) + top(stack))` the slice would need an object of
//! its own. Instead its elements are read from the list, which has often lost its other owner by the
//! time that the slice is taken, and is then cut in place. A slice cannot abort, so no one can tell.
//!
//! Invariant: each reference to a slice that waits is one to its list.

use super::steps::{Action, Exit, Schedule, Site, Step, Temp, Value};
use crate::plan::Plan;
use resid_graph::{Builtin, Op, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use std::mem::take;

pub(super) fn put_off(plan: &Plan, schedule: &mut Schedule) {
    let mut steps = schedule.blocks.iter().flat_map(|block| &block.steps);
    if !steps.any(|step| builtin(plan, step) == Some(Builtin::ListSlice)) {
        return;
    }
    drop_needless_params(schedule);
    let mut rewriter = Rewriter {
        able: able_to_wait(plan, schedule),
        waiting: FxHashMap::default(),
        renamed: Renaming::default(),
        steps: Vec::new(),
        temp_count: schedule.temp_count,
    };
    for id in &schedule.order {
        let block = &mut schedule.blocks[id.0];
        take(&mut block.steps)
            .into_iter()
            .for_each(|step| rewriter.step(step));
        rewriter.prepare(block.exit.1.operands_mut());
        block.steps = take(&mut rewriter.steps);
    }
    schedule.temp_count = rewriter.temp_count;
}

fn builtin(plan: &Plan, step: &Step) -> Option<Builtin> {
    match (&step.action, plan.graph.op(step.site.node)) {
        (Action::Apply { .. } | Action::Update, Op::Builtin(builtin)) => Some(builtin),
        (Action::Length, _) => Some(Builtin::ListLen),
        (Action::Element, _) => Some(Builtin::ListIndex),
        _ => None,
    }
}

#[derive(Default)]
struct Renaming(FxHashMap<Temp, Temp>);

impl Renaming {
    fn add(&mut self, old: &Value, new: &Value) {
        let pairs = old.leaves.iter().zip(&new.leaves);
        self.0.extend(pairs.map(|(&old, &new)| (old, new)));
    }

    fn apply(&self, values: &mut [Value]) {
        for temp in values.iter_mut().flat_map(|value| &mut value.leaves) {
            *temp = *self.0.get(temp).unwrap_or(temp);
        }
    }
}

/// Has a block with one way in use that way's values, so that an inlined result keeps its name.
fn drop_needless_params(schedule: &mut Schedule) {
    let mut ways = vec![0; schedule.blocks.len()];
    let targets = schedule.blocks.iter().flat_map(|it| it.exit.1.targets());
    targets.for_each(|target| ways[target.0] += 1);
    let mut renamed = Renaming::default();
    for id in &schedule.order {
        let block = &mut schedule.blocks[id.0];
        block
            .steps
            .iter_mut()
            .for_each(|it| renamed.apply(&mut it.operands));
        renamed.apply(block.exit.1.operands_mut());
        if let Exit::Jump(target, ref mut arguments) = block.exit.1
            && ways[target.0] == 1
        {
            let (arguments, params) =
                (take(arguments), take(&mut schedule.blocks[target.0].params));
            params
                .iter()
                .zip(&arguments)
                .for_each(|(old, new)| renamed.add(old, new));
        }
    }
}

/// The slices whose lists are used after them, and which are only measured, indexed, counted and taken.
fn able_to_wait(plan: &Plan, schedule: &mut Schedule) -> FxHashSet<Temp> {
    let (mut able, mut used, mut needed_whole) = (
        FxHashSet::default(),
        FxHashSet::default(),
        FxHashSet::default(),
    );
    for id in schedule.order.iter().rev() {
        let block = &mut schedule.blocks[id.0];
        let mut note = |operands: &[Value], used: &mut FxHashSet<Temp>, looks_into_first| {
            for (position, operand) in operands.iter().enumerate() {
                used.extend(&operand.leaves);
                if !(operand.is_owned || (position == 0 && looks_into_first)) {
                    needed_whole.extend(operand.leaves.iter().copied());
                }
            }
        };
        note(block.exit.1.operands_mut(), &mut used, false);
        for step in block.steps.iter().rev() {
            let builtin = builtin(plan, step);
            if builtin == Some(Builtin::ListSlice) && used.contains(&step.operands[0].leaves[0]) {
                able.insert(step.result.leaves[0]);
            }
            let looks_into_first = matches!(builtin, Some(Builtin::ListLen | Builtin::ListIndex))
                || matches!(step.action, Action::CheckIndex | Action::Retain { .. });
            note(&step.operands, &mut used, looks_into_first);
        }
    }
    &able - &needed_whole
}

/// A slice that has not been made.
#[derive(Clone)]
struct Waiting {
    site: Site,
    /// The list, which stands in for the slice's reference, and the two bounds.
    operands: Vec<Value>,
    start: Value,
    len: Value,
}

struct Rewriter {
    able: FxHashSet<Temp>,
    waiting: FxHashMap<Temp, Waiting>,
    renamed: Renaming,
    /// The current block's, so far.
    steps: Vec<Step>,
    temp_count: usize,
}

impl Rewriter {
    fn add(&mut self, site: Site, action: Action, operands: &[Value], result: Value) -> Value {
        self.steps.push(Step {
            site,
            action,
            operands: operands.iter().cloned().collect(),
            result: result.clone(),
        });
        result
    }

    /// Of a type that has one leaf.
    fn fresh(&mut self, ty: TypeId) -> Value {
        self.temp_count += 1;
        Value {
            ty,
            leaves: smallvec![Temp(self.temp_count - 1)],
            is_owned: true,
        }
    }

    fn waiting(&self, value: &Value) -> Option<Waiting> {
        self.waiting.get(value.leaves.first()?).cloned()
    }

    /// Makes the slices that are about to be taken.
    fn prepare(&mut self, operands: &mut [Value]) {
        self.renamed.apply(operands);
        for operand in operands.iter_mut().filter(|it| it.is_owned) {
            if let Some(slice) = self.waiting(operand) {
                let result = self.fresh(operand.ty);
                *operand = self.add(slice.site, Action::Update, &slice.operands, result);
            }
        }
    }

    fn step(&mut self, mut step: Step) {
        if let (Action::Retain { .. } | Action::Release { .. }, [counted]) =
            (&step.action, &mut step.operands[..])
            && let Some(slice) = self.waiting(counted)
        {
            counted.leaves.clone_from(&slice.operands[0].leaves);
            return self.steps.push(step);
        }
        self.prepare(&mut step.operands);
        if let Some(slice) = step.operands.first().and_then(|it| self.waiting(it)) {
            self.look_into(&slice, step);
        } else if step
            .result
            .leaves
            .first()
            .is_some_and(|it| self.able.contains(it))
        {
            let lent: Vec<_> = step.operands.iter().map(Value::lent).collect();
            let [start, len] = [Action::SliceStart, Action::SliceLength].map(|action| {
                let result = self.fresh(TypeId::INT);
                self.add(step.site, action, &lent, result)
            });
            let (site, operands) = (step.site, step.operands.into_vec());
            self.waiting.insert(
                step.result.leaves[0],
                Waiting {
                    site,
                    operands,
                    start,
                    len,
                },
            );
        } else {
            self.steps.push(step);
        }
    }

    fn look_into(&mut self, slice: &Waiting, step: Step) {
        let Some(index) = step.operands.get(1).cloned() else {
            return self.renamed.add(&step.result, &slice.len);
        };
        if matches!(
            step.action,
            Action::CheckIndex | Action::Apply { is_checked: true }
        ) {
            let operands = [index.clone(), slice.len.clone()];
            self.add(step.site, Action::CheckBelow, &operands, Value::void());
        }
        if !matches!(step.action, Action::CheckIndex) {
            let operands = [slice.operands[0].lent(), index, slice.start.clone()];
            self.add(step.site, Action::ElementOfSlice, &operands, step.result);
        }
    }
}

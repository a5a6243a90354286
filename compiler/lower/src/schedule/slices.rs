//! Puts off a slice of a list that is still in use, until something takes the slice.
//!
//! In `rest = pop(stack); rest.with(last, top(rest) + top(stack))` the slice would need an object of
//! its own. Instead its elements are read from the list, which has often lost its other owner by the
//! time that the slice is taken, and is then cut in place. A slice cannot abort, so no one can tell.
//!
//! Invariant: each reference to a slice that waits is one to its list.

use super::rewriting::{Output, Renaming, builtin, checks_index};
use super::steps::{Action, Schedule, Site, Step, Temp, Value};
use crate::plan::Plan;
use resid_graph::{Builtin, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use std::mem::take;

pub(super) fn put_off(plan: &Plan, schedule: &mut Schedule) {
    let mut rewriter = Rewriter {
        able: able_to_wait(plan, schedule),
        waiting: FxHashMap::default(),
        renamed: Renaming::default(),
        out: Output::of(schedule),
    };
    for id in &schedule.order {
        let block = &mut schedule.blocks[id.0];
        take(&mut block.steps)
            .into_iter()
            .for_each(|step| rewriter.step(step));
        rewriter.prepare(block.exit.1.operands_mut());
        block.steps = take(&mut rewriter.out.steps);
    }
    schedule.temp_count = rewriter.out.temp_count;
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
    out: Output,
}

impl Rewriter {
    fn waiting(&self, value: &Value) -> Option<Waiting> {
        self.waiting.get(value.leaves.first()?).cloned()
    }

    /// Makes the slices that are about to be taken.
    fn prepare(&mut self, operands: &mut [Value]) {
        self.renamed.apply(operands);
        for operand in operands.iter_mut().filter(|it| it.is_owned) {
            if let Some(slice) = self.waiting(operand) {
                let result = self.out.fresh(operand.ty);
                *operand = self
                    .out
                    .add(slice.site, Action::Update, &slice.operands, result);
            }
        }
    }

    fn step(&mut self, mut step: Step) {
        if let (Action::Retain { .. } | Action::Release { .. }, [counted]) =
            (&step.action, &mut step.operands[..])
            && let Some(slice) = self.waiting(counted)
        {
            counted.leaves.clone_from(&slice.operands[0].leaves);
            return self.out.steps.push(step);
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
                let result = self.out.fresh(TypeId::INT);
                self.out.add(step.site, action, &lent, result)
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
            self.out.steps.push(step);
        }
    }

    fn look_into(&mut self, slice: &Waiting, step: Step) {
        let Some(index) = step.operands.get(1).cloned() else {
            return self.renamed.add(&step.result, &slice.len);
        };
        if checks_index(&step) {
            let operands = [index.clone(), slice.len.clone()];
            self.out
                .add(step.site, Action::CheckBelow, &operands, Value::void());
        }
        if !matches!(step.action, Action::CheckIndex) {
            let operands = [slice.operands[0].lent(), index, slice.start.clone()];
            self.out
                .add(step.site, Action::ElementOfSlice, &operands, step.result);
        }
    }
}

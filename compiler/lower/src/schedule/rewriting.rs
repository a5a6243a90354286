//! What the passes that rewrite a schedule have in common.

use super::steps::{Action, Exit, Schedule, Site, Step, Temp, Value};
use crate::plan::Plan;
use resid_graph::{Builtin, Op, TypeId};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use std::mem::take;

/// The builtin that a step runs.
pub(crate) fn builtin(plan: &Plan, step: &Step) -> Option<Builtin> {
    match (&step.action, plan.graph.op(step.site.node)) {
        (Action::Apply { .. } | Action::Update, Op::Builtin(builtin)) => Some(builtin),
        (Action::Length, _) => Some(Builtin::ListLen),
        (Action::Element, _) => Some(Builtin::ListIndex),
        _ => None,
    }
}

/// Whether a step on a list checks its index.
pub(super) fn checks_index(step: &Step) -> bool {
    matches!(
        step.action,
        Action::CheckIndex | Action::Apply { is_checked: true }
    )
}

#[derive(Default)]
pub(super) struct Renaming(FxHashMap<Temp, Temp>);

impl Renaming {
    pub fn add(&mut self, old: &Value, new: &Value) {
        let pairs = old.leaves.iter().zip(&new.leaves);
        self.0.extend(pairs.map(|(&old, &new)| (old, new)));
    }

    pub fn apply(&self, values: &mut [Value]) {
        for temp in values.iter_mut().flat_map(|value| &mut value.leaves) {
            *temp = *self.0.get(temp).unwrap_or(temp);
        }
    }
}

/// The new steps of the current block, so far.
pub(super) struct Output {
    pub steps: Vec<Step>,
    pub temp_count: usize,
}

impl Output {
    pub fn of(schedule: &Schedule) -> Self {
        Self {
            steps: Vec::new(),
            temp_count: schedule.temp_count,
        }
    }

    pub fn add(&mut self, site: Site, action: Action, operands: &[Value], result: Value) -> Value {
        self.steps.push(Step {
            site,
            action,
            operands: operands.iter().cloned().collect(),
            result: result.clone(),
        });
        result
    }

    /// Of a type that has one leaf.
    pub fn fresh(&mut self, ty: TypeId) -> Value {
        self.temp_count += 1;
        Value {
            ty,
            leaves: smallvec![Temp(self.temp_count - 1)],
            is_owned: true,
        }
    }
}

/// Has a block with one way in use that way's values, so that an inlined result keeps its name.
pub(super) fn drop_needless_params(schedule: &mut Schedule) {
    let mut ways = vec![0; schedule.blocks.len()];
    let targets = schedule.blocks.iter().flat_map(|it| it.exit.1.targets());
    targets.for_each(|target| ways[target.0] += 1);
    let mut renamed = Renaming::default();
    for id in &schedule.order {
        let block = &mut schedule.blocks[id.0];
        (block.steps.iter_mut()).for_each(|it| renamed.apply(&mut it.operands));
        renamed.apply(block.exit.1.operands_mut());
        if let Exit::Jump(target, ref mut arguments) = block.exit.1
            && ways[target.0] == 1
        {
            let (arguments, params) =
                (take(arguments), take(&mut schedule.blocks[target.0].params));
            (params.iter().zip(&arguments)).for_each(|(old, new)| renamed.add(old, new));
        }
    }
}

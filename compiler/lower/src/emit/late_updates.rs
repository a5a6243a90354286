//! Updates of a list that wait for the jump whose argument they are.
//!
//! In a debug build a small list stays visible in its variable, so updating it makes a copy. But in
//! `return fill(xs.with(i, 0), i + 1)` nothing can see `xs` once the other arguments are known. So the
//! index is checked in its turn, and the element is stored last, in place.

use super::holding::Taking;
use super::{Emitter, Val};
use crate::ownership::Place;
use cranelift_codegen::ir::InstBuilder;
use resid_graph::{Builtin, NodeId, Op};

/// No longer chain of updates waits.
const MAX_UPDATES: usize = 8;

/// A list in a variable, and what is yet to be done to it.
pub(super) struct LateUpdate {
    reader: NodeId,
    place: Place,
    /// Each node, innermost first, with its element and, unless that is appended, its index.
    steps: Vec<(NodeId, Val, Option<Val>)>,
}

impl Emitter<'_, '_> {
    /// Does all that can stop or abort in an argument of a jump, if the rest of it can wait.
    pub(super) fn begin_late_update(&mut self, argument: NodeId) -> Option<LateUpdate> {
        let (plan, graph) = (self.plan, self.graph);
        let is_update = |&node: &NodeId| {
            matches!(
                graph.op(node),
                Op::Builtin(Builtin::ListWith | Builtin::ListPush)
            )
        };
        let inwards =
            std::iter::successors(Some(argument), |&node| graph.inputs(node).first().copied());
        let updates: Vec<_> = inwards.take(MAX_UPDATES).take_while(is_update).collect();
        let reader = graph.inputs(*updates.last()?)[0];
        let place = Place::read_by(plan, reader).filter(|place| {
            plan.is_shown(place.root)
                && !place.is_indirect()
                && !plan.is_counted(graph.types.part(place.ty, 0, 0))
                && self.lives().last_read(reader) != 0
        })?;
        if updates.iter().any(|&node| graph.is_stop(node)) || graph.is_stop(reader) {
            return None;
        }
        let mut late = LateUpdate {
            reader,
            place,
            steps: Vec::new(),
        };
        for &node in updates.iter().rev() {
            self.at(node, |emitter| emitter.prepare_step(node, &mut late));
        }
        Some(late)
    }

    fn prepare_step(&mut self, node: NodeId, late: &mut LateUpdate) {
        let inputs = &self.graph.inputs(node)[1..];
        let mut values: Vec<_> = inputs.iter().map(|&input| self.value(input)).collect();
        if let [index, _] = &values[..] {
            let list = self.peek(&late.place);
            let appended = late.steps.iter().filter(|step| step.2.is_none()).count();
            let mut len = self.list_len(&list);
            if appended > 0 {
                len = self.builder.ins().iadd_imm_u(len, appended as i64);
            }
            self.faulting = [list].into_iter().chain(values.iter().cloned()).collect();
            self.fail_unless_below(node, index.only(), len);
            self.faulting.clear();
        }
        let element = values.pop().expect("an update has an element");
        late.steps.push((node, element, values.pop()));
    }

    pub(super) fn end_late_update(&mut self, late: &LateUpdate) -> Val {
        let list = self.take(late.reader, &late.place, Taking::OnLeaving);
        let mut list = self.own(list);
        for (node, element, index) in &late.steps {
            list = self.at(*node, |emitter| match index {
                Some(index) => emitter.replace_element(&list, index.only(), element),
                None => emitter.push_element(&list, element),
            });
        }
        list
    }
}

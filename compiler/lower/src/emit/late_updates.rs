//! Updates of a collection that wait for the other inputs of the operation that they feed.
//!
//! Their indices are checked in their turn, and their elements are stored last, in place. That spares
//! a copy where a later input still reads the old collection. It also does in a debug build, where a
//! small list stays visible in its variable: in `return fill(xs.with(i, 0), i + 1)` nothing can see
//! `xs` once the other arguments are known.

use super::holding::Taking;
use super::{Emitter, Val};
use crate::ownership::{Access, Updates};
use cranelift_codegen::ir::InstBuilder;
use resid_graph::{Builtin, NodeId, Op};

/// Updates that are yet to be stored, with the further inputs of each.
pub(super) struct LateUpdate {
    updates: Updates,
    arguments: Vec<Vec<Val>>,
}

impl Emitter<'_, '_> {
    /// Does all that can stop or abort in an input, and holds its elements, if the rest is to wait.
    pub(super) fn begin_late_update(
        &mut self,
        input: NodeId,
        access: &Access,
        taking: Taking,
    ) -> Option<LateUpdate> {
        let updates = match access {
            Access::Late(updates) => updates.clone(),
            _ if taking == Taking::OnLeaving => self.updates_of_shown_list(input)?,
            _ => return None,
        };
        let mut appended = 0;
        let mut arguments = Vec::new();
        for &step in &updates.steps {
            arguments.push(self.at(step, |it| it.prepare_step(step, &updates, appended)));
            appended += i64::from(self.graph.op(step) == Op::Builtin(Builtin::ListPush));
        }
        Some(LateUpdate { updates, arguments })
    }

    fn updates_of_shown_list(&self, argument: NodeId) -> Option<Updates> {
        let (plan, graph) = (self.plan, self.graph);
        Updates::ending_in(plan, argument).filter(|it| {
            plan.is_shown(it.place.root)
                && !it.place.is_indirect()
                && graph.op(it.steps[0]) != Op::Builtin(Builtin::MapInsert)
                && !plan.is_counted(graph.types.part(it.place.ty, 0, 0))
                && self.lives().last_read(it.reader) != 0
        })
    }

    fn prepare_step(&mut self, step: NodeId, updates: &Updates, appended: i64) -> Vec<Val> {
        let mut values = Vec::new();
        for &input in &self.graph.inputs(step)[1..] {
            let value = self.owned_value(input);
            self.hold(&value);
            values.push(value);
        }
        if self.graph.op(step) == Op::Builtin(Builtin::ListWith) {
            let list = self.peek(&updates.place);
            let mut len = self.list_len(&list);
            if appended > 0 {
                len = self.builder.ins().iadd_imm_u(len, appended);
            }
            if self.is_debug() {
                self.faulting = [list].into_iter().chain(values.iter().cloned()).collect();
            }
            self.fail_unless_below(step, values[0].only(), len);
            self.faulting.clear();
        }
        values
    }

    pub(super) fn end_late_update(&mut self, late: &LateUpdate, taking: Taking) -> Val {
        let LateUpdate { updates, arguments } = late;
        let collection = self.take(updates.reader, &updates.place, taking);
        let collection = self.own(collection);
        let mut collection = self.end_cut(collection);
        for (&step, values) in updates.steps.iter().zip(arguments) {
            collection = self.at(step, |emitter| match emitter.graph.op(step) {
                Op::Builtin(Builtin::ListWith) => {
                    emitter.replace_element(&collection, values[0].only(), &values[1])
                }
                Op::Builtin(Builtin::ListPush) => emitter.push_element(&collection, &values[0]),
                Op::Builtin(Builtin::ListSlice) => {
                    let operands = [std::slice::from_ref(&collection), values].concat();
                    let slice = emitter.list_builtin(step, Builtin::ListSlice, &operands);
                    emitter.end_cut(slice)
                }
                _ => emitter.insert(&collection, &values[0], values.get(1)),
            });
        }
        collection
    }
}

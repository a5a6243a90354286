//! Lists, maps and f-strings that are written out.
//!
//! Each part is added as soon as it is known, so that a long one has few values live at once.

use super::Walk;
use crate::schedule::steps::{Action, Value};
use crate::schedule::variables::Taking;
use resid_graph::{NodeId, Op, TypeId, Value as Known};

/// The bytes that are set aside for a hole, to spare most f-strings from growing.
const HOLE_SIZE: usize = 12;

impl Walk<'_> {
    pub(super) fn list_literal(&mut self, node: NodeId) -> Value {
        let (ty, inputs) = (self.graph.ty(node), self.graph.inputs(node));
        // Should a later element leave the function, such a one must be released with the list.
        let is_counted = self.plan.is_counted(self.plan.element_type(ty));
        let list = self.frame.steps.make(Action::NewList(inputs.len()), [], ty);
        let list = self.frame.hold(list, None);
        for (position, &input) in inputs.iter().enumerate() {
            let element = self.owned_value(input);
            let is_last = is_counted || position + 1 == inputs.len();
            let operands = [self.frame.lend(&list), element];
            self.frame
                .steps
                .act(Action::Put { position, is_last }, operands);
        }
        self.frame.take_back(list)
    }

    pub(super) fn map_literal(&mut self, node: NodeId) -> Value {
        let ty = self.graph.ty(node);
        let stride = if self.graph.op(node) == Op::Map { 2 } else { 1 };
        let mut map = self.frame.steps.make(Action::NewMap, [], ty);
        for entry in self.graph.inputs(node).chunks(stride) {
            let mut holds = vec![self.frame.hold(map, None)];
            for &input in entry {
                let part = self.owned_value(input);
                holds.push(self.frame.hold(part, None));
            }
            let operands = holds
                .into_iter()
                .rev()
                .map(|hold| self.frame.take_back(hold));
            let operands: Vec<_> = operands.collect();
            map = self
                .frame
                .steps
                .make(Action::Insert, operands.into_iter().rev(), ty);
        }
        map
    }

    /// A hole is printed straight into the result.
    pub(super) fn join_pieces(&mut self, pieces: &[NodeId]) -> Value {
        let size = |&piece: &NodeId| match self.graph.value(piece) {
            Some(Known::Text(text)) => text.as_bytes().len(),
            _ => HOLE_SIZE,
        };
        let empty = Action::NewText(pieces.iter().map(size).sum());
        let mut text = self.frame.steps.make(empty, [], TypeId::STR);
        for &piece in pieces {
            text = match self.graph.op(piece) {
                Op::Format => self.at(piece, |walk| walk.append(text, piece)),
                _ => self.append(text, piece),
            };
        }
        text
    }

    fn append(&mut self, text: Value, piece: NodeId) -> Value {
        let text = self.frame.hold(text, None);
        let (action, operands) = match self.graph.op(piece) {
            Op::Format => (Action::AppendHole, self.operands(piece, Taking::Ordinary)),
            _ => (Action::Append, self.lone_operand(piece)),
        };
        let values = [self.frame.take_back(text)].into_iter();
        let values = values.chain(operands.values.iter().cloned());
        let longer = self.frame.steps.make(action, values, TypeId::STR);
        self.finish(&operands);
        longer
    }
}

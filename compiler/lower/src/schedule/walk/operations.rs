//! Operations that use all of their inputs: fetching those, running, and letting them go.

use super::Walk;
use crate::ownership::{Access, Demand, Place, Point, Updates};
use crate::schedule::frame::Hold;
use crate::schedule::steps::{Action, Exit, Value};
use crate::schedule::variables::Taking;
use resid_graph::{BinaryOp, Builtin, Check, NodeId, Op};
use smallvec::SmallVec;

type Values = SmallVec<[Value; 3]>;

/// The inputs of a running operation.
#[derive(Default)]
pub(super) struct Operands {
    /// Those that the operation keeps or updates are owned.
    pub values: Values,
    /// Owned values that it only reads.
    temporaries: SmallVec<[Value; 1]>,
    /// Inputs that read a place without taking from it, each with the place's root.
    readers: SmallVec<[(NodeId, NodeId); 2]>,
    /// Whether the first input outlives the frame.
    is_first_lasting: bool,
}

impl Walk<'_> {
    pub(super) fn operands(&mut self, node: NodeId, taking: Taking) -> Operands {
        let accesses = Access::to_inputs(self.plan, &self.ownership.demands, node);
        self.fetch(self.graph.inputs(node), &accesses, taking)
    }

    /// One value, to be read at once.
    pub(super) fn lone_operand(&mut self, input: NodeId) -> Operands {
        let access = (Access::to(self.plan, input, true), Demand::Read);
        self.fetch(&[input], &[access], Taking::Ordinary)
    }

    fn fetch(
        &mut self,
        inputs: &[NodeId],
        accesses: &[(Access, Demand)],
        taking: Taking,
    ) -> Operands {
        let mut holds = SmallVec::<[Hold; 3]>::new();
        for (&input, (access, _)) in inputs.iter().zip(accesses) {
            self.compute(input, access, &mut holds);
        }
        // The first is last, so that they can be popped in their turns.
        let mut computed: Values = (holds.into_iter().rev())
            .map(|hold| self.frame.take_back(hold))
            .collect();
        let mut operands = Operands::default();
        for (&input, (access, _)) in inputs.iter().zip(accesses) {
            operands.values.push(match access {
                Access::Stored(_) => Value::void(),
                Access::Computed | Access::Element(_) => computed.pop().expect("each was held"),
                Access::Updated(updates) => {
                    let collection = self.store_updates(updates, &mut computed, taking);
                    self.retyped(collection, input)
                }
            });
        }
        operands.is_first_lasting = match accesses.first() {
            Some((Access::Stored(place) | Access::Element(place), _)) => {
                self.running.variables.is_lasting(place)
            }
            _ => operands.values.first().is_some_and(|first| !first.is_owned),
        };
        for ((&input, access), value) in inputs.iter().zip(accesses).zip(&mut operands.values) {
            match access {
                (Access::Stored(place), Demand::Keep | Demand::Update) => {
                    let taken = self.take(input, place, taking);
                    *value = self.frame.steps.own(taken);
                }
                (_, Demand::Keep | Demand::Update) => *value = self.frame.steps.own(value.clone()),
                (Access::Stored(place), Demand::Read) => {
                    *value = self.peek(place);
                    operands.readers.push((input, place.root));
                }
                (Access::Element(place), _) => operands.readers.push((input, place.root)),
                _ => operands
                    .temporaries
                    .push(std::mem::replace(value, value.lent())),
            }
        }
        operands
    }

    /// Does what must happen in an input's turn, and holds the values that come of it.
    fn compute(&mut self, input: NodeId, access: &Access, holds: &mut impl Extend<Hold>) {
        let value = match access {
            Access::Computed => self.value(input),
            Access::Element(_) => self.element(input),
            Access::Stored(_) => return self.stop(input),
            Access::Updated(updates) => {
                for &step in &updates.steps {
                    holds.extend(self.at(step, |walk| walk.prepare_update(step, &updates.place)));
                }
                return;
            }
        };
        holds.extend([self.frame.hold(value, None)]);
    }

    /// Follows a chain of indices and fields from its place, counting nothing.
    fn element(&mut self, node: NodeId) -> Value {
        self.stop(node);
        self.at(node, |walk| {
            if let Some(place) = Place::read_by(walk.plan, node) {
                return walk.peek(&place);
            }
            let whole = walk.element(walk.graph.subject(node));
            let index = walk.graph.after_subject(node).first();
            let index = index.map(|&index| walk.value(index));
            walk.apply(node, [whole].into_iter().chain(index).collect())
        })
    }

    /// Does all that can stop or abort in an update, and holds its arguments.
    fn prepare_update(&mut self, update: NodeId, collection: &Place) -> Vec<Hold> {
        let mut holds = Vec::new();
        for &argument in self.graph.method(update).arguments {
            let value = self.owned_value(argument);
            holds.push(self.frame.hold(value, None));
        }
        if self.graph.op(update) == Op::Builtin(Builtin::ListWith) && self.is_checked(update) {
            let mut operands = vec![self.peek(collection)];
            operands.extend(holds.iter().map(|hold| self.frame.lend(hold)));
            self.frame.steps.act(Action::CheckIndex, operands);
        }
        holds
    }

    fn store_updates(&mut self, updates: &Updates, computed: &mut Values, taking: Taking) -> Value {
        let first = updates.steps[0];
        let mut collection = self.at(first, |walk| {
            let taken = walk.take(updates.reader, &updates.place, taking);
            walk.frame.steps.own(taken)
        });
        for &step in &updates.steps {
            let rest = computed.len() - self.graph.method(step).arguments.len();
            let operands = [collection].into_iter().chain(computed.drain(rest..).rev());
            let ty = self.graph.ty(step);
            collection = self.at(step, |walk| {
                walk.frame.steps.make(Action::Update, operands, ty)
            });
        }
        collection
    }

    /// Lets go of what an operation has only read.
    pub(super) fn finish(&mut self, operands: &Operands) {
        for value in &operands.temporaries {
            self.frame.steps.discard(value);
        }
        for &(reader, root) in &operands.readers {
            (self.running.variables).settle(&mut self.frame, Point::Read(reader), root);
        }
    }

    pub(super) fn operation(&mut self, node: NodeId) -> Value {
        if let Some(inputs) = self.text_and_character(node) {
            let accesses = Access::to_inputs(self.plan, &self.ownership.demands, node);
            let mut operands = self.fetch(&inputs, &accesses, Taking::Ordinary);
            let values = std::mem::take(&mut operands.values);
            let longer = (self.frame.steps).make(Action::AppendChar, values, self.graph.ty(node));
            self.finish(&operands);
            return longer;
        }
        let mut operands = self.operands(node, Taking::Ordinary);
        let mut result = self.apply(node, std::mem::take(&mut operands.values));
        if !(selects(self.graph.op(node)) && operands.is_first_lasting) {
            result = self.frame.steps.own(result);
        }
        self.finish(&operands);
        result
    }

    /// Those of `text + str_from_code(character)`, which needs no text for the character.
    fn text_and_character(&self, node: NodeId) -> Option<[NodeId; 2]> {
        let graph = self.graph;
        let sides = (graph.op(node) == Op::Binary(BinaryOp::Add)).then(|| graph.sides(node))?;
        let is_character = graph.op(sides.right) == Op::Builtin(Builtin::StrFromCode);
        (is_character && !graph.is_stop(sides.right))
            .then(|| [sides.left, graph.sole_input(sides.right)])
    }

    /// A result that is not owned is a part of an input.
    fn apply(&mut self, node: NodeId, values: Values) -> Value {
        use Builtin::{Abort, Clamp, Max, Min};
        let (graph, steps) = (self.graph, &mut self.frame.steps);
        let (op, ty) = (graph.op(node), graph.ty(node));
        let values = match op {
            Op::Record => return self.record(node, values),
            Op::Variant(tag) => return steps.make(Action::Build(tag), values, ty),
            Op::Convert if values[0].ty == ty => return values[0].lent(),
            Op::MakeClosure => self.stored_captures(node, values),
            _ => values,
        };
        let action = Action::Apply {
            is_checked: self.is_checked(node),
        };
        let result = match selects(op) || matches!(op, Op::Builtin(Min | Max | Clamp)) {
            true => self.frame.steps.find(action, values, ty),
            false => self.frame.steps.make(action, values, ty),
        };
        if op == Op::Builtin(Abort) {
            self.frame.end(Exit::Unreachable);
        }
        result
    }

    /// Whether an operation makes its check: always, unless the graph says that it is discharged.
    fn is_checked(&self, node: NodeId) -> bool {
        use {BinaryOp::*, Builtin::*};
        let check = match self.graph.op(node) {
            Op::Binary(Add | Subtract | Multiply) | Op::Convert => Check::Overflow,
            Op::Binary(Divide | Remainder) => Check::Division,
            Op::Builtin(ListIndex | ListWith) => Check::Bounds,
            _ => return true,
        };
        !self.graph.is_discharged(node, check)
    }

    /// A record of fields that are in written order.
    fn record(&mut self, node: NodeId, written: Values) -> Value {
        let graph = self.graph;
        let mut fields = vec![Value::void(); written.len()];
        for (&input, value) in graph.inputs(node).iter().zip(written) {
            // Reduction may have replaced a `FieldInit` by a constant.
            let index = graph
                .derivation(input)
                .find_map(|node| match graph.op(node) {
                    Op::FieldInit(index) => Some(index as usize),
                    _ => None,
                });
            fields[index.expect("each input sets a field")] = value;
        }
        self.frame
            .steps
            .make(Action::Build(0), fields, graph.ty(node))
    }

    /// Drops the captures that the closure's code knows.
    fn stored_captures(&mut self, node: NodeId, values: Values) -> Values {
        let mut stored = Values::new();
        for (&capture, value) in self
            .graph
            .captures(self.plan.callee(node))
            .iter()
            .zip(values)
        {
            match self.graph.value(capture) {
                Some(_) => self.frame.steps.discard(&value),
                None => stored.push(value),
            }
        }
        stored
    }
}

/// Whether the op gives a part of its first input.
fn selects(op: Op) -> bool {
    matches!(op, Op::Field(_) | Op::Builtin(Builtin::ListIndex))
}

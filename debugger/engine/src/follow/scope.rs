//! Computes the values of a function's nodes again, from the variables of one of its activations.
//!
//! Variables never change, so any later stop of the activation serves. One that is not in scope
//! there is computed from its definition. Nothing with an effect is ever run.

use std::cell::{Cell, RefCell};

use resid_graph::{NodeId, Op, Value};
use rustc_hash::FxHashMap;

use super::atlas::Atlas;
use super::path::Selector;
use crate::Datum;
use crate::data::Place;
use crate::stack::Activation;
use crate::values::Reader;

pub(crate) struct Scope<'a> {
    pub atlas: &'a Atlas<'a>,
    /// As it was checked.
    pub function: NodeId,
    reader: &'a Reader<'a>,
    source: Source<'a>,
    /// The values of variables and other nodes, so far.
    values: RefCell<FxHashMap<NodeId, Option<Datum>>>,
    /// A call that could not be run again. The recorded run still has its result.
    pub missing: Cell<Option<NodeId>>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    /// Nothing is known, so what a route finds holds for every activation.
    Nowhere,
    Frame,
    /// The activation that this call would begin.
    Call(&'a Scope<'a>, NodeId),
}

impl<'a> Scope<'a> {
    /// The scope of any activation of a checked function.
    pub fn of_function(atlas: &'a Atlas, reader: &'a Reader, function: NodeId) -> Self {
        atlas.learn(function);
        Self {
            atlas,
            function,
            reader,
            source: Source::Nowhere,
            values: RefCell::default(),
            missing: Cell::new(None),
        }
    }

    pub fn of_frame(atlas: &'a Atlas, reader: &'a Reader, frame: Activation) -> Self {
        let (program, graph) = (reader.program(), reader.graph());
        let variables = frame.variables(program).into_iter();
        let values = variables.map(|it| (graph.checked(it), Some(frame.datum(program, it))));
        Self {
            source: Source::Frame,
            values: RefCell::new(values.collect()),
            ..Self::of_function(atlas, reader, graph.checked(frame.function(program)))
        }
    }

    pub(super) fn of_call(&'a self, call: NodeId, callee: NodeId) -> Self {
        let source = match self.source {
            Source::Nowhere => Source::Nowhere,
            _ => Source::Call(self, call),
        };
        Self {
            source,
            ..Self::of_function(self.atlas, self.reader, callee)
        }
    }

    /// Takes the result of a call from the recorded run.
    pub fn learn(&self, call: NodeId, result: Datum) {
        self.values.borrow_mut().insert(call, Some(result));
    }

    pub(super) fn value(&self, node: NodeId) -> Option<Value> {
        self.reader.load_whole(&self.datum(node)?).ok()
    }

    pub(super) fn integer(&self, node: NodeId) -> Option<i64> {
        self.value(node)?.to_i128()?.try_into().ok()
    }

    pub(super) fn length(&self, list: NodeId) -> Option<i64> {
        Some(self.reader.length(&self.datum(list)?)? as i64)
    }

    pub(super) fn variant(&self, node: NodeId) -> Option<u32> {
        self.reader.variant(&self.datum(node)?)
    }

    fn datum(&self, node: NodeId) -> Option<Datum> {
        if let Some(known) = self.values.borrow().get(&node) {
            return known.clone();
        }
        let is_binding = |&user: &NodeId| self.atlas.graph.op(user) == Op::Bind;
        let binding = self.atlas.user(node).filter(is_binding);
        let held = binding.and_then(|it| self.values.borrow().get(&it).cloned()?);
        let datum = held.or_else(|| self.compute(node));
        let datum = datum.filter(|it| !matches!(it.place, Place::Unavailable(_)));
        self.values.borrow_mut().insert(node, datum.clone());
        datum
    }

    fn compute(&self, node: NodeId) -> Option<Datum> {
        let graph = self.atlas.graph;
        match (graph.op(node), self.source) {
            (Op::Const, _) => Some(Datum::known(graph.ty(node), graph.value(node)?.clone())),
            (_, Source::Nowhere) => None,
            (Op::Local, _) => self.datum(graph.def(node)?),
            (Op::Param, Source::Call(caller, call)) => {
                let params = graph.params(self.function);
                let index = params.iter().position(|&it| it == node)?;
                caller.datum(graph.call(call).arguments[index])
            }
            (Op::Runtime, _) => self.datum(graph.sole_input(node)),
            (Op::Try, _) => self.reader.member(&self.datum(graph.sole_input(node))?, 0),
            (op, _) if op.is_variable() => match self.atlas.definition(node)? {
                (whole, Some(Selector::Member(variant, index))) => {
                    let whole = self.datum(whole)?;
                    let is_bound = self.reader.variant(&whole)? == variant;
                    self.reader.member(&whole, index).filter(|_| is_bound)
                }
                (whole, _) => self.datum(whole),
            },
            (op, _) => {
                let expression = self.atlas.expression(self.function, node);
                let result = expression.evaluate_with(self.reader, &|it| self.datum(it));
                if result.is_err() && matches!(op, Op::Call | Op::CallClosure | Op::Spawn) {
                    self.missing.set(self.missing.get().or(Some(node)));
                }
                result.ok()
            }
        }
    }
}

//! A query as it is bound to one program: the stops that it means, and its checked expressions.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use resid_graph::{NodeId, Op, TypeId, Value};
use rustc_hash::FxHashMap;

use super::rows::Query;
use crate::binding::{Binding, Spec};
use crate::expression::Expression;
use crate::program::{Program, SourceStop};
use crate::values::Reader;
use crate::{Datum, Error, Result};

pub(super) struct Subject {
    pub query: Query,
    pub kind: Kind,
    pub binding: Binding,
    /// One for each of the binding's stops.
    pub scripts: Vec<Script>,
    /// Whether the condition names `result`.
    pub needs_result: bool,
    /// Whether the condition has failed to evaluate anywhere.
    pub has_failed: Cell<bool>,
    /// For each folded call that has been met, what it holds. It always runs alike.
    pub folded: RefCell<FxHashMap<NodeId, Rc<Folded>>>,
}

pub(super) enum Kind {
    /// With the tail calls in the source that may lead to the function.
    Calls(Vec<NodeId>),
    Hits,
    Printed(Vec<u8>),
}

pub(super) struct Script {
    pub condition: Option<Expression>,
    /// The variable that stands for the call's result.
    pub result: Option<NodeId>,
    pub values: Vec<(String, Expression)>,
}

/// The arrivals in one folded call.
pub(super) struct Folded {
    pub count: u64,
    /// On the first of them.
    pub verdicts: Vec<u8>,
    /// How often it has cost a stop.
    pub traps: Cell<u32>,
}

impl Folded {
    /// So many stops cost as much as making stubs anew.
    const HOT: u32 = 32;
    /// A stub copies no more verdicts than this.
    pub const MOST_IN_STUB: u64 = 4096;

    /// Whether it is met often enough to be worth a stub.
    pub fn is_hot(&self) -> bool {
        self.traps.get() >= Self::HOT && self.count <= Self::MOST_IN_STUB
    }

    /// Counts a stop, and says whether that has made it hot.
    pub fn note_trap(&self) -> bool {
        let was_hot = self.is_hot();
        self.traps.set(self.traps.get().saturating_add(1));
        self.is_hot() && !was_hot
    }
}

impl Subject {
    pub fn new(program: &mut Program, query: &Query) -> Result<Self> {
        let (kind, binding, condition, values) = match query {
            Query::Calls {
                function,
                condition,
            } => {
                let binding = Binding::resolve(program, &Spec::Function(function.clone()))?;
                let kind = Kind::Calls(tail_calls_to(program, &binding.stops));
                (kind, binding, condition, &[][..])
            }
            Query::Hits {
                location: Spec::Address(_),
                ..
            } => return Err(Error::HitsOfAddress),
            Query::Hits {
                location,
                condition,
                values,
            } => (
                Kind::Hits,
                Binding::resolve(program, location)?,
                condition,
                &values[..],
            ),
            Query::Printed(text) | Query::Line { text, .. } if text.is_empty() => {
                return Err(Error::NothingPrinted);
            }
            Query::Printed(text) | Query::Line { text, .. } => (
                Kind::Printed(text.clone().into()),
                Binding::default(),
                &None,
                &[][..],
            ),
        };
        let is_calls = matches!(kind, Kind::Calls(_));
        let script = |&stop| Script::compile(program, stop, is_calls, condition.as_deref(), values);
        let scripts = binding
            .stops
            .iter()
            .map(script)
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            query: query.clone(),
            needs_result: scripts.iter().any(|script| script.result.is_some()),
            kind,
            binding,
            scripts,
            has_failed: Cell::new(false),
            folded: RefCell::default(),
        })
    }

    pub fn has_condition(&self) -> bool {
        self.scripts.iter().any(|script| script.condition.is_some())
    }

    /// Whether a condition with this value makes a row, and why it has none if that is so.
    pub fn judge(&self, reader: &Reader, value: Result<Datum>) -> (bool, Option<String>) {
        match value.and_then(|datum| reader.load(&datum)) {
            Ok(value) => (value == Value::Bool(true), None),
            Err(error) => {
                self.has_failed.set(true);
                (true, Some(error.to_string()))
            }
        }
    }

    /// Each anchor of a folded call that may hold arrivals, with what it holds if that is hot.
    pub fn folded_calls(&self, program: &Program) -> Vec<(u64, Option<Rc<Folded>>)> {
        let known = self.folded.borrow();
        let describe = |address| {
            let anchor = program.anchor_at(address);
            let folded = anchor.and_then(|anchor| known.get(&anchor.node));
            (address, folded.filter(|it| it.is_hot()).cloned())
        };
        let addresses = self.binding.folded_calls.iter();
        addresses.map(|&it| describe(program.loaded(it))).collect()
    }
}

impl Script {
    fn compile(
        program: &mut Program,
        stop: SourceStop,
        is_call: bool,
        condition: Option<&str>,
        values: &[String],
    ) -> Result<Self> {
        let has_result = is_call && program.graph.ty(stop.function) != TypeId::VOID;
        let result =
            has_result.then(|| Expression::declare_result(&mut program.graph, stop.function));
        let compile = |text| Expression::condition(program, text, Some(stop), result);
        let condition = condition.map(compile).transpose()?;
        let read = condition.iter().flat_map(|it| it.variables(&program.graph));
        let result = read.into_iter().find(|&variable| Some(variable) == result);
        let value = |text: &String| {
            Ok((
                text.clone(),
                Expression::compile(program, text, Some(stop))?,
            ))
        };
        Ok(Self {
            condition,
            result,
            values: values.iter().map(value).collect::<Result<_>>()?,
        })
    }
}

/// The tail calls that may give their frame to one of the functions of these stops, as parsed nodes.
fn tail_calls_to(program: &Program, stops: &[SourceStop]) -> Vec<NodeId> {
    let graph = &program.graph;
    let leads_there = |call| match (graph.op(call), graph.def(call)) {
        (Op::Call, Some(callee)) => stops.iter().any(|it| it.function == graph.checked(callee)),
        (op, _) => op == Op::CallClosure,
    };
    let functions = program
        .files()
        .flat_map(|file| program.functions_on(file, &(1..=u32::MAX)));
    // What `check` wraps around a function that is used as a value is no place of the user's.
    let written = functions.filter(|&function| program.stops_of(function).next().is_some());
    let nodes = written.flat_map(|function| graph.descendants(function));
    let calls = nodes.filter(|&node| graph.is_tail_call(node) && leads_there(node));
    let mut calls: Vec<_> = calls.map(|call| graph.origin(call)).collect();
    calls.sort();
    calls.dedup();
    calls
}

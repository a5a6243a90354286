//! Resid expressions that the user types: parsed and checked like the program, in a frame's scope,
//! and run by the evaluator under a budget. Invariant: nothing here runs or changes the program.

mod failure;

use std::cell::RefCell;

use resid_eval::{Budget, Halt, Handle, Inspected, Inspection, Selection, Variables};
use resid_graph::{Graph, NodeId, TypeId, Value};

use failure::{MAX_DEPTH, MAX_MEMORY, MAX_STEPS, SOURCE_NAME};

use crate::program::{Program, SourceStop};
use crate::stack::Activation;
use crate::values::Reader;
use crate::{Datum, Error, Result};

/// What an expression reads at the place where the program has arrived.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub reader: &'a Reader<'a>,
    pub frame: Option<Activation<'a>>,
}

/// A checked expression, which can be evaluated wherever its variables are in scope.
pub(crate) struct Expression {
    /// A `Function` whose body is the expression. Its formals are the variables in scope.
    pub function: NodeId,
    inspection: RefCell<Inspection>,
}

impl Expression {
    /// Checks an expression just before a node of a function, or else where only functions are in scope.
    pub fn compile(program: &mut Program, text: &str, place: Option<SourceStop>) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::Expression(
                "an expression is needed\nhelp: for example `total + 1`".to_owned(),
            ));
        }
        let graph = &mut program.graph;
        let (scope, variables) = match place {
            Some(SourceStop { function, node }) => {
                (function, graph.variables_in_scope(function, node))
            }
            None => (
                *graph.program.entries.first().ok_or(Error::NoFrames)?,
                Vec::new(),
            ),
        };
        let variables: Vec<_> = variables
            .into_iter()
            .map(|variable| graph.checked(variable))
            .collect();
        let type_count = graph.types.ids().len();
        let file = graph.add_source(SOURCE_NAME, text);
        let checked = resid_syntax::parse_expression(graph, file).and_then(|parsed| {
            resid_check::check_expression(graph, parsed, graph.checked(scope), &variables)
        });
        if graph.types.ids().len() != type_count {
            program.layouts.take();
        }
        let function = checked.map_err(|diagnostics| failure::of_checking(&diagnostics))?;
        Ok(Self {
            function,
            inspection: RefCell::new(Inspection::new(graph, function)),
        })
    }

    pub fn ty(&self, graph: &Graph) -> TypeId {
        graph.ty(self.function)
    }

    /// The value in a frame. What only selects from a variable is not read yet.
    pub fn evaluate(&self, reader: &Reader, frame: Option<Activation>) -> Result<Datum> {
        let graph = reader.graph();
        let lookup = frame.as_ref().map(|frame| frame.lookup(reader.program()));
        let variable = &|wanted| Some(lookup.as_ref()?(wanted));
        let mut scope = Scope {
            reader,
            variable,
            handles: Vec::new(),
        };
        let mut budget = Budget::new(MAX_STEPS, MAX_MEMORY, MAX_DEPTH);
        match self
            .inspection
            .borrow_mut()
            .run(graph, &mut scope, &mut budget)
        {
            Ok(Inspected::Value(value)) => Ok(Datum::known(self.ty(graph), value)),
            Ok(Inspected::Handle(Handle(index))) => Ok(Datum {
                ty: self.ty(graph),
                ..scope.handles.swap_remove(index)
            }),
            Err(halt) => Err(failure::of_evaluation(graph, halt)),
        }
    }
}

impl Reader<'_> {
    /// The whole of an expression's result.
    pub fn load(&self, datum: &Datum) -> Result<Value> {
        self.load_whole(datum)
            .map_err(|reason| failure::of_evaluation(self.graph(), Halt::Unreadable(reason)))
    }
}

/// The program's side of one evaluation.
struct Scope<'a> {
    reader: &'a Reader<'a>,
    variable: &'a dyn Fn(NodeId) -> Option<Datum>,
    handles: Vec<Datum>,
}

impl Scope<'_> {
    fn keep(&mut self, datum: Datum) -> Handle {
        self.handles.push(datum);
        Handle(self.handles.len() - 1)
    }
}

impl Variables for Scope<'_> {
    fn variable(&mut self, param: NodeId) -> Result<Handle, Halt> {
        let datum = (self.variable)(param);
        Ok(self.keep(datum.ok_or(Halt::Invalid(param))?))
    }

    fn select(&mut self, node: NodeId, of: Handle, selection: Selection) -> Result<Handle, Halt> {
        let part = self.reader.select(node, &self.handles[of.0], selection)?;
        Ok(self.keep(part))
    }

    fn load(&mut self, handle: Handle) -> Result<Value, Halt> {
        self.reader
            .load_whole(&self.handles[handle.0])
            .map_err(Halt::Unreadable)
    }

    fn interrupted(&self) -> bool {
        self.reader.is_interrupted()
    }
}

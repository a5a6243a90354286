//! Resid expressions that the user types: parsed and checked like the program, in a frame's scope,
//! and run by the evaluator under a budget. Invariant: nothing here runs or changes the program.

mod failure;
mod numbered;

use std::cell::RefCell;

use resid_eval::{Budget, Halt, Handle, Inspected, Inspection, Selection, Variables};
use resid_graph::{Derive, Graph, Kind, NodeId, Op, Rule, TypeId, Value};

pub(crate) use failure::{MAX_DEPTH, of_evaluation as failure_of};
use failure::{MAX_MEMORY, MAX_STEPS, SOURCE_NAME};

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
    /// What gives the value.
    body: NodeId,
    /// The variables that stand for printed values, and the numbers of those.
    numbered: Vec<(NodeId, usize)>,
    inspection: RefCell<Inspection>,
}

impl Expression {
    /// Checks an expression just before a node of a function, or else where only functions are in scope.
    pub fn compile(program: &mut Program, text: &str, place: Option<SourceStop>) -> Result<Self> {
        Self::compile_with(program, text, place, None)
    }

    /// The same for one that must be a `Bool`, and may also read a variable of `declare_result`.
    pub fn condition(
        program: &mut Program,
        text: &str,
        place: Option<SourceStop>,
        result: Option<NodeId>,
    ) -> Result<Self> {
        let condition = Self::compile_with(program, text, place, result)?;
        match condition.ty(&program.graph) {
            TypeId::BOOL => Ok(condition),
            other => Err(Error::NotACondition {
                text: text.to_owned(),
                ty: program.graph.types.text(other),
            }),
        }
    }

    /// Makes a variable `result` of the type that a checked function returns.
    pub fn declare_result(graph: &mut Graph, function: NodeId) -> NodeId {
        let name = graph.intern("result");
        let variable = graph.add_parsed(Kind::Param, Some(name), &[], graph.span(function));
        graph.set_op(variable, Op::Param);
        graph.set_ty(variable, graph.ty(function));
        variable
    }

    fn compile_with(
        program: &mut Program,
        text: &str,
        place: Option<SourceStop>,
        result: Option<NodeId>,
    ) -> Result<Self> {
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
        let mut variables: Vec<_> = variables
            .into_iter()
            .map(|variable| graph.checked(variable))
            .chain(result)
            .collect();
        let (text, numbers) = numbered::rewrite(text, program.numbered.len())?;
        let declare = |number: usize| {
            let (from, rule, ty) = (scope, Rule::Elaborate, program.numbered[number - 1].ty);
            let variable = graph.add_helper(Derive { from, rule }, Kind::Param, Op::Param, ty, &[]);
            let name = graph.intern(&numbered::variable_name(number));
            graph.set_name(variable, Some(name));
            (variable, number)
        };
        let numbered = Vec::from_iter(numbers.into_iter().map(declare));
        variables.extend(numbered.iter().map(|&(variable, _)| variable));
        let type_count = graph.types.ids().len();
        let file = graph.add_source(SOURCE_NAME, &text);
        let checked = resid_syntax::parse_expression(graph, file).and_then(|parsed| {
            resid_check::check_expression(graph, parsed, graph.checked(scope), &variables)
        });
        if graph.types.ids().len() != type_count {
            program.layouts.take();
        }
        let function = checked.map_err(|diagnostics| failure::of_checking(&diagnostics))?;
        Ok(Self {
            function,
            body: graph.body(function),
            numbered,
            inspection: RefCell::new(Inspection::new(graph, function)),
        })
    }

    /// A node of the program, which stays in its own checked `function`.
    pub fn of_part(graph: &Graph, function: NodeId, node: NodeId) -> Self {
        let inspection = Inspection::of_part(graph, function, &free_variables(graph, node), node);
        Self {
            function,
            body: node,
            numbered: Vec::new(),
            inspection: RefCell::new(inspection),
        }
    }

    pub fn ty(&self, graph: &Graph) -> TypeId {
        graph.ty(self.body)
    }

    /// The checked variables of the frame that a typed expression reads.
    pub fn variables(&self, graph: &Graph) -> Vec<NodeId> {
        let mut variables = free_variables(graph, self.body);
        variables.retain(|&variable| self.numbered.iter().all(|&(it, _)| it != variable));
        variables
    }

    /// The variables that stand for printed values, with those.
    pub fn numbered_values(&self, program: &Program) -> impl Iterator<Item = (NodeId, Datum)> {
        let value = |number: usize| program.numbered[number - 1].clone();
        (self.numbered.iter()).map(move |&(variable, number)| (variable, value(number)))
    }

    /// The whole value of each variable that it reads.
    pub fn load_variables(
        &self,
        reader: &Reader,
        frame: Option<Activation>,
    ) -> Result<Vec<(NodeId, Value)>> {
        let graph = reader.graph();
        let lookup = frame.as_ref().map(|frame| frame.lookup(reader.program()));
        let read = self.variables(graph).into_iter();
        let read = read.filter_map(|it| Some((it, lookup.as_ref()?(it))));
        let all = read.chain(self.numbered_values(reader.program()));
        all.map(|(it, datum)| Ok((it, reader.load(&datum)?)))
            .collect()
    }

    /// The value in a frame. What only selects from a variable is not read yet.
    pub fn evaluate(&self, reader: &Reader, frame: Option<Activation>) -> Result<Datum> {
        let lookup = frame.as_ref().map(|frame| frame.lookup(reader.program()));
        self.evaluate_with(reader, &|wanted| Some(lookup.as_ref()?(wanted)))
    }

    /// The same, given the value of each variable of the frame.
    pub fn evaluate_with(
        &self,
        reader: &Reader,
        variable: &dyn Fn(NodeId) -> Option<Datum>,
    ) -> Result<Datum> {
        let graph = reader.graph();
        let variable = &|wanted| {
            let mut numbered = self.numbered_values(reader.program());
            let printed = numbered.find(|&(it, _)| it == wanted);
            printed.map_or_else(|| variable(wanted), |(_, datum)| Some(datum))
        };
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

/// The variables that a node reads and does not declare.
fn free_variables(graph: &Graph, root: NodeId) -> Vec<NodeId> {
    let (mut declared, mut read) = (Vec::new(), Vec::new());
    for node in graph.descendants(root) {
        match (graph.op(node), graph.def(node)) {
            (Op::Local, Some(it)) if !declared.contains(&it) && !read.contains(&it) => {
                read.push(it)
            }
            (op, _) if op.is_variable() => declared.push(node),
            _ => {}
        }
    }
    read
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

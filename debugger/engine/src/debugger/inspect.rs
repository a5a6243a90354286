//! The facade's frames, variables and expressions.

use std::ops::Range;

use resid_graph::{NodeId, Op};

use crate::data::Place;
use crate::expression::Expression;
use crate::program::SourceStop;
use crate::stack::Activation;
use crate::values::Reader;
use crate::{
    Datum, Debugger, Error, Frame, Location, Result, Role, State, StepTarget, Style, Variable,
};

impl Debugger {
    /// The frame with this index. The stack is unwound only as far as that.
    pub fn frame(&self, index: usize) -> Result<Frame> {
        self.activation(index)?;
        self.stack()?.describe(index).ok_or(Error::NoFrame(index))
    }

    /// Those of these frames that exist.
    pub fn frames(&self, indices: Range<usize>) -> Result<Vec<Frame>> {
        let stack = self.stack()?;
        Ok(indices.map_while(|index| stack.describe(index)).collect())
    }

    /// The number of frames. This walks the whole stack, but describes none of it.
    pub fn frame_count(&self) -> Result<usize> {
        Ok(self.stack()?.count())
    }

    /// Whether unwinding has so far run into memory that it cannot read, so that frames are missing.
    pub fn is_stack_cut(&self) -> bool {
        self.stack().is_ok_and(|stack| stack.machine.is_cut())
    }

    /// The variables in scope in a frame, folded ones included, in order of declaration.
    pub fn variables(&self, frame: usize) -> Result<Vec<Variable>> {
        let activation = self.activation(frame)?;
        let variables = activation.variables(&self.program).into_iter();
        Ok(variables
            .map(|variable| self.declared(&activation, variable))
            .collect())
    }

    /// Those of these parts of a value that exist.
    pub fn children(&self, parent: &Datum, indices: Range<usize>) -> Vec<Variable> {
        let parts = self.reader().parts(parent, indices).into_iter();
        parts
            .map(|(name, datum)| self.variable(&name, Role::Value, datum))
            .collect()
    }

    /// A value written in another style than its `text`, such as in hex or at full length.
    pub fn render(&self, datum: &Datum, style: Style) -> String {
        self.reader().text(datum, style)
    }

    /// Evaluates a pure Resid expression in a frame's scope, under a budget, without disturbing the
    /// program. If there is no frame at all, it can still use the program's functions.
    pub fn evaluate(&mut self, frame: usize, text: &str) -> Result<Variable> {
        let expression = self.compile(frame, text)?;
        self.interrupter.forget_pause();
        let restored = self.restore_moved(frame, &expression)?;
        let scope = restored
            .as_ref()
            .map(Activation::Folded)
            .or(self.scope(frame)?);
        let reader = self.reader().interruptible(&self.interrupter);
        let datum = expression.evaluate(&reader, scope)?;
        Ok(self.variable(text.trim(), Role::Value, datum))
    }

    /// The type of an expression or of a type's name, with the definition of a record or a sum.
    pub fn type_of(&mut self, frame: usize, text: &str) -> Result<String> {
        let types = &self.program.graph.types;
        let ty = match types.ids().find(|&ty| types.text(ty) == text.trim()) {
            Some(ty) => ty,
            None => self.compile(frame, text)?.ty(self.graph()),
        };
        Ok(crate::values::definition(&self.graph().types, ty))
    }

    /// The calls that the statement of frame 0 makes, in the order in which they run.
    pub fn step_targets(&self) -> Result<Vec<StepTarget>> {
        let graph = self.graph();
        let activation = self.activation(0)?;
        let line = graph.line(activation.node(&self.program));
        let function = graph.checked(activation.function(&self.program));
        let is_call = |&node: &NodeId| match graph.op(node) {
            Op::Sort { .. } => graph.def(node).is_some(),
            op => matches!(op, Op::Call | Op::CallClosure | Op::Spawn),
        };
        let calls = graph
            .descendants(function)
            .filter(is_call)
            .map(|call| graph.origin(call));
        let mut calls: Vec<_> = calls.filter(|&call| graph.line(call) == line).collect();
        calls.sort_by_key(|&call| (graph.span(call).end, call));
        calls.dedup();
        let target = |node| StepTarget {
            node,
            label: graph.source_text(node).to_owned(),
            location: Location::of(graph, node),
        };
        Ok(calls.into_iter().map(target).collect())
    }

    pub(super) fn activation(&self, index: usize) -> Result<Activation<'_>> {
        self.stack()?.get(index).ok_or(if index == 0 {
            Error::NoFrames
        } else {
            Error::NoFrame(index)
        })
    }

    /// The frame whose variables an expression can use. Only frame 0 may be absent.
    pub(super) fn scope(&self, index: usize) -> Result<Option<Activation<'_>>> {
        match self.activation(index) {
            Err(Error::NoFrames | Error::NotRunning) => Ok(None),
            found => found.map(Some),
        }
    }

    pub(super) fn compile(&mut self, frame: usize, text: &str) -> Result<Expression> {
        let program = &self.program;
        let place = self.scope(frame)?.map(|at| SourceStop {
            function: at.function(program),
            node: at.node(program),
        });
        Expression::compile(&mut self.program, text, place)
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        let session = self
            .session
            .as_ref()
            .filter(|_| self.state() != State::Running);
        Reader::new(&self.program, session.map(|session| session.target() as _))
    }

    pub(super) fn declared(&self, activation: &Activation, variable: NodeId) -> Variable {
        let graph = self.graph();
        let role = match graph.op(graph.checked(variable)) {
            Op::Param => Role::Argument,
            Op::Capture => Role::Capture,
            _ => Role::Local,
        };
        let datum = activation.datum(&self.program, variable);
        Variable {
            is_constant: matches!(datum.place, Place::Known(_)),
            declaration: Some(self.declaration_of(variable)),
            ..self.variable(graph.name_text(variable), role, datum)
        }
    }

    pub(super) fn variable(&self, name: &str, role: Role, datum: Datum) -> Variable {
        let reader = self.reader();
        Variable {
            name: name.to_owned(),
            type_name: self.graph().types.text(datum.ty),
            text: reader.text(&datum, Style::default()),
            role,
            is_constant: false,
            declaration: None,
            children: reader.children(&datum),
            address: match datum.place {
                Place::Memory(address) => Some(address),
                _ => None,
            },
            datum,
        }
    }
}

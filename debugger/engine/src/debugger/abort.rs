//! Describes an abort: the expression that failed, and the values of its operands.
//!
//! Operands are rarely still anywhere in the program. But no variable ever changes, so an operand
//! that is pure can be evaluated again.

use std::mem::offset_of;

use resid_graph::{Builtin, Graph, Kind, NodeId, Op};
use resid_runtime::layout::{Fault, Slice};

use crate::run::read_abort_message;
use crate::{Abort, Datum, Debugger, Location, Result, Role, Signal, StopReason, Variable};

/// The shape of `Fault::operands`.
const FAULT_CELLS: usize = 3;
const FAULT_CELL_SIZE: usize = 16;
/// A long condition shows only its first operands.
const MOST_OPERANDS: usize = 12;

impl Debugger {
    pub(super) fn describe_abort(&mut self, message: String, is_caught: bool) -> Result<Abort> {
        let node = self.stack()?.get(0).map(|frame| frame.node(&self.program));
        let mut abort = Abort {
            message,
            is_caught,
            expression: None,
            operands: Vec::new(),
        };
        // Running out of stack is the fault of no expression.
        let Some(node) = node.filter(|&node| !self.graph().op(node).is_function()) else {
            return Ok(abort);
        };
        let graph = self.graph();
        abort.expression = Some((
            graph.source_text(node).to_owned(),
            Location::of(graph, node),
        ));
        for operand in self.written_operands(node) {
            let text = self.graph().source_text(operand).to_owned();
            if abort.operands.iter().all(|shown| shown.name != text) {
                abort.operands.extend(self.operand(node, operand, &text));
            }
        }
        Ok(abort)
    }

    pub(super) fn reason_of_core(&mut self, signal: Option<Signal>) -> Result<StopReason> {
        Ok(match (signal, self.last_words()) {
            (_, Some(message)) => StopReason::Abort(self.describe_abort(message, false)?),
            (None | Some(Signal::SIGSTOP | Signal::SIGTRAP), _) => StopReason::Paused,
            (Some(signal), _) => StopReason::Signal(signal),
        })
    }

    /// The message of the abort that is ending the program, if one is.
    fn last_words(&self) -> Option<String> {
        let target = self.stack().ok()?.target;
        let message =
            self.program.loaded(self.program.binary.fault?) + offset_of!(Fault, message) as u64;
        let field = |offset: usize| target.word(message + offset as u64).ok();
        let start = field(offset_of!(Slice<u8>, start)).filter(|&start| start != 0)?;
        read_abort_message(target, start, field(offset_of!(Slice<u8>, len))?).ok()
    }

    /// The parsed operands whose values tell why a node failed. An assertion's condition is plainly
    /// false, so its own operands take its place.
    fn written_operands(&self, node: NodeId) -> Vec<NodeId> {
        let graph = self.graph();
        // A constraint has the text of the value that it tests.
        if graph.op(node) == Op::Constraint {
            return vec![graph.origin(node)];
        }
        let is_assertion = graph.op(node) == Op::Builtin(Builtin::Abort);
        let mut pending: Vec<_> = graph
            .operands(graph.origin(node))
            .iter()
            .rev()
            .copied()
            .collect();
        let mut operands = Vec::new();
        while let Some(operand) = pending.pop().filter(|_| operands.len() < MOST_OPERANDS) {
            match graph.kind(operand) {
                Kind::Ty | Kind::Pat | Kind::Name | Kind::LParam | Kind::Block => {}
                _ if is_assertion && is_part_of_assertion(graph, operand) => {
                    pending.extend(graph.operands(operand).iter().rev());
                }
                _ if resid_explain::is_made_of_literals(graph, operand) => {}
                _ => operands.push(operand),
            }
        }
        operands
    }

    fn operand(&mut self, user: NodeId, written: NodeId, text: &str) -> Option<Variable> {
        let graph = self.graph();
        let checked_type = (graph.op(written) != Op::None).then(|| graph.ty(written));
        let has_its_type = |datum: &Datum| checked_type.is_none_or(|ty| ty == datum.ty);
        let datum = match self.kept_operand(user, written) {
            Some(kept) if has_its_type(&kept) => kept,
            // What was kept may have been converted. And out of their context, literals may take
            // another type and give another value.
            kept => {
                let evaluated = self.evaluate(0, text).ok().map(|it| it.datum);
                evaluated.filter(has_its_type).or(kept)?
            }
        };
        Some(self.variable(text, Role::Value, datum))
    }

    /// An operand that the compiler knew, or that the program put aside before it aborted.
    fn kept_operand(&self, user: NodeId, written: NodeId) -> Option<Datum> {
        let graph = self.graph();
        // Its inputs are its test and its message, not the value.
        if graph.op(user) == Op::Constraint {
            return None;
        }
        let mut inputs = graph.inputs(user).iter().enumerate();
        let (position, &input) =
            inputs.find(|&(_, &input)| graph.span(input) == graph.span(written))?;
        let ty = graph.ty(input);
        if let Some(value) = graph.value(input) {
            return Some(Datum::known(ty, value.clone()));
        }
        let layout = &self.program.layouts()[ty];
        let is_scalar = layout.bodies.is_empty() && !layout.is_boxed();
        let fault = self.program.loaded(self.program.binary.fault?);
        let target = self.stack().ok()?.target;
        let recorded = target.word(fault + offset_of!(Fault, node) as u64).ok()?;
        let cell = fault + (offset_of!(Fault, operands) + position * FAULT_CELL_SIZE) as u64;
        (is_scalar && recorded == u64::from(user.0) + 1 && position < FAULT_CELLS)
            .then(|| Datum::stored(ty, cell))
    }
}

/// Whether a parsed node only compares or combines the values that an assertion is about.
fn is_part_of_assertion(graph: &Graph, node: NodeId) -> bool {
    matches!(
        (graph.kind(node), graph.name_text(node)),
        (Kind::Paren, _)
            | (Kind::Un, "!")
            | (Kind::Call, "expect")
            | (
                Kind::Bin,
                "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">="
            )
    )
}

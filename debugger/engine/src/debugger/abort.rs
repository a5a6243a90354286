//! Describes an abort: the expression that failed, and the values of its operands.

use std::mem::offset_of;

use nix::sys::signal::Signal;
use resid_graph::layout::Layouts;
use resid_graph::{NodeId, Op};
use resid_runtime::layout::Fault;

use crate::data::Place;
use crate::stack::Activation;
use crate::{Abort, Datum, Debugger, Location, Result, Role, StopReason, Variable};

/// The shape of `Fault::operands`.
const FAULT_CELLS: usize = 3;
const FAULT_CELL_SIZE: usize = 16;

impl Debugger {
    pub(super) fn describe_abort(&self, message: String, is_caught: bool) -> Result<Abort> {
        let graph = self.graph();
        let frame = self
            .stack()?
            .get(0)
            .filter(|frame| !graph.op(frame.node(&self.program)).is_function());
        let Some(frame) = frame else {
            return Ok(Abort {
                message,
                is_caught,
                expression: None,
                operands: Vec::new(),
            });
        };
        let node = frame.node(&self.program);
        let inputs = graph
            .inputs(node)
            .iter()
            .enumerate()
            .filter(|&(_, &input)| !self.is_spelled_out(graph.origin(input)));
        Ok(Abort {
            message,
            is_caught,
            expression: Some((
                graph.source_text(node).to_owned(),
                Location::of(graph, node),
            )),
            operands: inputs
                .filter_map(|(position, &input)| self.operand(frame, node, position, input))
                .collect(),
        })
    }

    pub(super) fn reason_of_core(&self, signal: Option<Signal>) -> Result<StopReason> {
        Ok(match signal {
            Some(Signal::SIGABRT) => match self.last_abort_message() {
                Some(message) => StopReason::Abort(self.describe_abort(message, false)?),
                None => StopReason::Signal(Signal::SIGABRT.into()),
            },
            None | Some(Signal::SIGSTOP | Signal::SIGTRAP) => StopReason::Paused,
            Some(signal) => StopReason::Signal(signal.into()),
        })
    }

    fn last_abort_message(&self) -> Option<String> {
        None
    }

    fn operand(
        &self,
        frame: Activation,
        user: NodeId,
        position: usize,
        input: NodeId,
    ) -> Option<Variable> {
        let graph = self.graph();
        let ty = graph.ty(input);
        let datum = match (graph.value(input), self.fault_cell(user, position)) {
            (Some(value), _) => Datum {
                ty,
                place: Place::Known(value.clone()),
            },
            (None, Some(cell))
                if Layouts::new(&graph.types)[ty].bodies.is_empty()
                    && !Layouts::new(&graph.types)[ty].is_boxed() =>
            {
                Datum {
                    ty,
                    place: Place::Memory(cell),
                }
            }
            _ => self.stored_value(frame, input)?,
        };
        Some(self.variable(graph.source_text(input), Role::Value, datum))
    }

    /// The value of a node that only reads a variable, or fields of one.
    fn stored_value(&self, frame: Activation, node: NodeId) -> Option<Datum> {
        let graph = self.graph();
        match graph.op(node) {
            Op::Local => Some(frame.datum(&self.program, graph.def(node)?)),
            Op::Pass => self.stored_value(frame, graph.inputs(node)[0]),
            Op::Field(index) => {
                let record = self.stored_value(frame, graph.inputs(node)[0])?;
                Some(
                    self.children(&record, index as usize..index as usize + 1)
                        .pop()?
                        .datum,
                )
            }
            _ => None,
        }
    }

    /// Where the program left this input of `node` before it aborted, if it did.
    fn fault_cell(&self, node: NodeId, position: usize) -> Option<u64> {
        let fault = self.program.loaded(self.program.binary.fault?);
        let recorded = self
            .stack()
            .ok()?
            .target
            .word(fault + offset_of!(Fault, node) as u64)
            .ok()?;
        let cell = fault + (offset_of!(Fault, operands) + position * FAULT_CELL_SIZE) as u64;
        (recorded == u64::from(node.0) + 1 && position < FAULT_CELLS).then_some(cell)
    }
}

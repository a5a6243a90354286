//! The events of a run, and what a visitor answers to them.

use resid_graph::{NodeId, TypeId, Value};
use resid_runtime::layout::{Effect, Halting};

use super::scene::Scene;
use crate::binding::StopArrival;
use crate::probe::{Probe, Workspace};
use crate::program::Program;
use crate::stack::{Depth, ReturnPoint};
use crate::target::{Process, Request};
use crate::{Datum, Error, Interrupter, Result, values};

/// What has just happened, or is about to. The [`Scene`] says where.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    /// An activation of this checked function begins, and its frame is the innermost. The machine
    /// tells so just before the first stop, and cannot tell a tail call from another.
    Enter { function: NodeId, is_tail: bool },
    /// A statement is about to run, or a loop has ended a round.
    Stop(StopArrival),
    /// A frame has returned, so the innermost is its caller's. A chain of tail calls returns once.
    Leave(Returned<'a>),
    /// The machine is at a call that ran at compile time, whose events follow unless it is skipped.
    FoldedCall {
        call: NodeId,
        is_resumed: bool,
        /// The path of the last of them, if the stream ends inside the call.
        until: Option<&'a [u64]>,
    },
    /// The runtime is about to print, or to ask the outside world something. It needs a probe at
    /// `Binary::on_effect`. The evaluator has no effects.
    Effect(Effect),
    /// The runtime announces an abort, or the end of a recording.
    Abort(Halting),
    /// The machine is at a probe that is no stop, or has run one instruction.
    Instruction,
}

/// The result of a call, which is read only if it is asked for.
#[derive(Clone, Copy)]
pub(crate) enum Returned<'a> {
    Machine(&'a Process),
    Evaluator(&'a Value),
}

impl Returned<'_> {
    /// The result, given the type of the function that was called. `Void` has none.
    pub fn datum(self, program: &Program, ty: TypeId) -> Result<Option<Datum>> {
        match self {
            _ if ty == TypeId::VOID => Ok(None),
            Self::Machine(process) => values::returned(program, process, ty).map(Some),
            Self::Evaluator(value) => Ok(Some(Datum::known(ty, value.clone()))),
        }
    }
}

/// What is to happen after an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Go,
    /// The same, but the visitor has other [`Needs`] now.
    Rearm,
    /// After `FoldedCall`, passes the call. After the evaluator's `Enter`, leaves out all of the
    /// activation but its `Leave`, so that remembered results can serve. Otherwise it is `Go`.
    Skip,
    SkipAndRearm,
    /// Stays here. After `Enter` or `FoldedCall`, which are no places, it is `Go`.
    Halt,
}

/// The events that a visitor wants from machine code. Aborts always come.
#[derive(Default)]
pub(crate) struct Needs {
    /// Wanted in any frame.
    pub probes: Vec<Probe>,
    /// Anchors that are wanted only in frames up to [`Visitor::deepest`].
    pub sweep: Vec<u64>,
    /// A return that is to give `Leave`.
    pub awaited: Option<ReturnPoint>,
}

impl Needs {
    pub fn of(probes: impl IntoIterator<Item = Probe>) -> Self {
        Self {
            probes: probes.into_iter().collect(),
            ..Self::default()
        }
    }
}

/// How the machine is to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    Run,
    Instruction { over_calls: bool },
    Halt,
}

/// Something that follows a run. One that serves only an `Evaluation` needs just `visit`.
pub(crate) trait Visitor {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow>;

    /// Asked at the start, and after `Flow::Rearm` and `Flow::Halt`.
    fn needs(&mut self, _program: &Program) -> Needs {
        Needs::default()
    }

    /// Machine calls deeper than this run at full speed, with only the probes in place.
    fn deepest(&self) -> Option<Depth> {
        None
    }

    /// Asked each time that the machine is about to go on.
    fn pace(&mut self, _process: &Process) -> Pace {
        Pace::Run
    }

    /// Fills in what its stubs read, just before the machine goes on.
    fn lend(&mut self, _workspace: &mut Workspace) -> Result<()> {
        Ok(())
    }

    /// Takes what its stubs have written, as soon as the machine has halted.
    fn collect(&mut self, _workspace: &mut Workspace) -> Result<()> {
        Ok(())
    }

    /// Forgets all events since the last `FoldedCall`, which will come again. A pause in a skipped
    /// call does that, as there are no frames to show there.
    fn take_back(&mut self) {}

    /// A folded call has returned, or has been skipped. The answer is `Go` or `Rearm`.
    fn pass_folded(&mut self, _call: NodeId) -> Flow {
        Flow::Go
    }
}

/// The visitor that wants nothing.
pub(crate) struct Nobody;

impl Visitor for Nobody {
    fn visit(&mut self, _: Event, _: &Scene) -> Streamed<Flow> {
        Ok(Flow::Skip)
    }
}

/// Why a stream was given up.
pub(crate) enum Setback {
    Requested(Request),
    Failed(Error),
}

impl Setback {
    /// Fails if the user or the front end wants a turn.
    pub fn heed(interrupter: &Interrupter) -> Streamed<()> {
        let request = interrupter.take_request();
        request.map_or(Ok(()), |request| Err(Self::Requested(request)))
    }
}

impl<E: Into<Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(crate) type Streamed<T> = Result<T, Setback>;

//! The ways to move a program, and what is reported of it.

use resid_graph::NodeId;

use crate::{Exit, Frame, Location, Signal, Spec, Variable};

/// How far the program is to go. A breakpoint, an abort, a signal or a pause can stop it sooner.
///
/// Steps go by line: they end on a new line, in a new activation, or at a new round of a loop. A
/// tail call reuses its frame, so even `Next` follows it. Calls that ran at compile time behave
/// like any others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// As far as it will go.
    Continue,
    /// To the next line, entering calls.
    Step,
    /// To the next line, over calls.
    Next,
    /// Like `Next`, but entering this one of [`Debugger::step_targets`](crate::Debugger::step_targets).
    StepInto(NodeId),
    /// Until the frame with this index returns.
    Finish(usize),
    /// Until this frame reaches the location, or without one a later line; or until it returns.
    Until(usize, Option<Spec>),
    /// Until any frame reaches the location, or until this frame returns.
    Advance(usize, Spec),
    /// One machine instruction.
    StepInstruction,
    /// One machine instruction, over calls.
    NextInstruction,
    /// To the code of the next expression, over calls.
    StepNode,
    /// Backwards, to the last hit of a breakpoint. Hit conditions and logpoints do not apply.
    ReverseContinue,
    /// Backwards to the start of a line, entering calls.
    ReverseStep,
    /// Backwards to the start of a line, over calls.
    ReverseNext,
    /// Backwards to the statement that called the frame with this index.
    ReverseFinish(usize),
    /// Backwards to the hop that [`Debugger::origin`](crate::Debugger::origin) has just found, past
    /// any breakpoints.
    Origin,
    /// Straight to a moment, past any breakpoints. A live program never runs for it, and a replay
    /// that has to shows no output on the way.
    Goto(Destination),
}

/// A moment of the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Of the row with this number, in the answer to the last [`Debugger::query`](crate::Debugger::query).
    Row(u64),
    /// The oldest statement of history.
    Start,
    /// The newest moment of a live program. For one that has ended, or a recording, its abort or
    /// its last statement.
    End,
    /// One that [`Debugger::bookmark`](crate::Debugger::bookmark) has named.
    Bookmark(String),
}

impl Motion {
    /// The frame from which a motion backwards looks back.
    pub(crate) fn frame(&self) -> usize {
        match *self {
            Self::ReverseFinish(index) => index,
            _ => 0,
        }
    }

    /// Whether it goes through history, as all do that go back in time.
    pub fn is_backwards(&self) -> bool {
        matches!(
            self,
            Self::ReverseContinue
                | Self::ReverseStep
                | Self::ReverseNext
                | Self::ReverseFinish(_)
                | Self::Origin
                | Self::Goto(_)
        )
    }
}

/// What [`Debugger::wait`](crate::Debugger::wait) reports.
#[derive(Clone, Debug)]
pub enum Event {
    /// The motion is over, and the program can be inspected.
    Stopped(Box<Stop>),
    /// The motion is over, and so is the program.
    Exited(Exit),
    /// A logpoint's message or a notice, without a line end. The motion goes on at the next `wait`.
    Log(String),
    /// [`Interrupter::wake`](crate::Interrupter::wake) was called. The program is held, so
    /// breakpoints can be changed, and the motion goes on at the next `wait`.
    Woken,
}

/// Where and why the program stopped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stop {
    /// Why.
    pub reason: StopReason,
    /// Frame 0, unless the program is outside all Resid functions.
    pub frame: Option<Frame>,
    /// The machine's pc, which may lie in the runtime or a library.
    pub pc: u64,
    /// Whether a pause was asked for, even if a breakpoint then came first.
    pub follows_pause: bool,
    /// Whether a replay has gone beyond the end of its recording.
    pub is_unrecorded: bool,
}

/// Why the program stopped.
#[derive(Clone, Debug)]
pub enum StopReason {
    /// The motion reached its end.
    Step,
    /// The frame of a `Finish`, an `Until` or an `Advance` returned this, or `Void`. Frame 0 is now
    /// its caller, in the middle of a line.
    Returned(Option<Variable>),
    /// At the breakpoints with these ids. Temporary ones among them are now gone.
    Breakpoint(Vec<u32>),
    /// In a round in which the expression of a watchpoint has another value.
    Changed(Change),
    /// At the first statement outside the loop of the watchpoint with this id, which is now gone.
    WatchEnded(u32),
    /// The condition of this breakpoint could not be evaluated, for this reason.
    ConditionFailed(u32, String),
    /// It is about to abort, in frame 0.
    Abort(Abort),
    /// It got a signal, which it receives on resuming. For a core file, the one that ended it.
    Signal(Signal),
    /// By a pause, by Ctrl-C or by attaching; or it is a core file that was taken while it ran.
    Paused,
    /// A replay has come to the end of what was recorded, or differs from it. The text says which.
    RecordingEnd(String),
    /// An evaluation can go no further, for this reason, which is not an abort.
    Stuck(String),
    /// An evaluation is over, with this value unless it was given up. The program is back at the stop
    /// from which it began; with none, the debugger is idle.
    Evaluated(Option<Variable>),
    /// A motion backwards has come to the oldest statement that is recorded.
    HistoryStart {
        /// Whether older history was dropped, to keep within the memory limit.
        is_cut: bool,
    },
}

/// What a watchpoint has seen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// Its id among the breakpoints.
    pub id: u32,
    /// As it was typed.
    pub expression: String,
    /// The value where the motion began, which for one backwards is the later.
    pub old: String,
    /// The value here.
    pub new: String,
}

/// An operation that failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Abort {
    /// The text after `resid: abort: `.
    pub message: String,
    /// Whether a `spawn` will catch it, so that the program can go on.
    pub is_caught: bool,
    /// The source text of the failing expression, and its place.
    pub expression: Option<(String, Location)>,
    /// The values of its operands, each named by its source text. Literals are left out.
    pub operands: Vec<Variable>,
}

/// Which aborts stop the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AbortFilter {
    /// Those that end it. On by default.
    pub uncaught: bool,
    /// Those that a `spawn` catches. Off by default, but one that ends a frame which is being
    /// stepped always stops.
    pub caught: bool,
}

impl Default for AbortFilter {
    fn default() -> Self {
        Self {
            uncaught: true,
            caught: false,
        }
    }
}

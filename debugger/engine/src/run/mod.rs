//! Moves the program until its goal is reached or something else is worth reporting.
//!
//! A step by line traps the anchors of its function and of what that calls. When it finds itself in
//! a call that it should pass over, it lifts those traps and waits at the call's return, so no call
//! is ever single-stepped.
//!
//! Invariant: each arrival at a stop is judged exactly once, however often the run is interrupted.

mod abort;
mod arm;
mod folded;
mod goal;
mod precheck;

use resid_graph::{AnchorKind, TypeId};
use resid_runtime::layout::Halting;

pub(crate) use abort::read_abort_message;
pub(crate) use arm::merge_patches;
pub(crate) use folded::{Folded, snapshot};
pub(crate) use goal::Goal;
use goal::{Aim, Home};
pub(crate) use precheck::{Formula, MOST_NODES, Prechecks, Scalar};

use crate::breakpoints::{Arrival, Breakpoints, StopArrival, Surroundings};
use crate::program::Program;
use crate::replay::History;
use crate::stack::{Activation, MachineStack, ReturnPoint, Stack};
use crate::target::{Halt, Memory, Process, Request, Target};
use crate::values::{self, Reader};
use crate::{AbortFilter, Datum, Error, Exit, Interrupter, Result, Signal, StopReason, x86_64};

/// A live process, and what we have put into it.
pub(crate) struct Running {
    /// In the past, a copy that stands in for the program.
    pub process: Process,
    pub prechecks: Prechecks,
    pub history: History,
    /// Whether an abort has begun that will end the program, so that its SIGABRT is no news.
    is_aborting: bool,
}

impl Running {
    pub fn new(process: Process) -> Self {
        Self {
            process,
            prechecks: Prechecks::default(),
            history: History::default(),
            is_aborting: false,
        }
    }

    /// Undoes the patches that another debugger, such as a killed gdb, has left in the code.
    pub fn mend_code(&mut self, program: &Program) -> Result<()> {
        for symbol in &program.binary.functions {
            let (address, original) = (program.loaded(symbol.start), program.binary.code(symbol));
            let mut present = vec![0; original.len()];
            self.process.read(address, &mut present)?;
            if present != original {
                self.process.write(address, original)?;
            }
        }
        Ok(())
    }

    pub fn detach(&mut self) -> Result<()> {
        self.end_history()?;
        if !self.process.is_alive() {
            return Ok(());
        }
        self.process.detach()
    }
}

/// Where the program is: the machine's frames, and perhaps a step within a folded call.
#[derive(Default)]
pub(crate) struct Position {
    machine: MachineStack,
    /// Present at a folded call's anchor until the call has been run or passed over.
    folded: Option<Folded>,
}

impl Position {
    pub fn in_folded_call(folded: Folded) -> Self {
        Self {
            folded: Some(folded),
            ..Self::default()
        }
    }

    /// The place in a folded call; empty outside one.
    pub fn folded_path(&self) -> &[u64] {
        self.folded.as_ref().map_or(&[], |folded| &folded.path)
    }

    pub fn stack<'a>(&'a self, program: &'a Program, target: &'a dyn Target) -> Stack<'a> {
        let folded = self.folded.as_ref();
        Stack {
            program,
            target,
            machine: &self.machine,
            folded: folded.map_or(&[], |folded| &folded.frames),
            is_tail_call: folded.is_some_and(|folded| folded.is_tail_call),
        }
    }
}

/// Why [`Runner::advance`] has come back.
pub(crate) enum Outcome {
    /// There are messages to show, and the motion is not over.
    Logged,
    /// The front end wants a turn, and the motion is not over.
    Woken,
    Stopped(StopReason),
    /// The goal's frame has returned this, or `Void`.
    Returned(Option<Datum>),
    Aborting {
        message: String,
        is_caught: bool,
    },
    /// A replay has come to the end of its recording, or differs from it.
    ReplayHalts {
        message: String,
        why: Halting,
    },
    Ended(Exit),
}

/// One stretch of a motion.
pub(crate) struct Runner<'a> {
    pub program: &'a Program,
    pub breakpoints: &'a mut Breakpoints,
    pub aborts: AbortFilter,
    pub interrupter: &'a Interrupter,
    pub running: &'a mut Running,
    pub position: &'a mut Position,
    pub goal: &'a mut Goal,
    pub logs: &'a mut Vec<String>,
}

impl Runner<'_> {
    pub fn advance(&mut self) -> Result<Outcome> {
        let was_alive = self.running.process.is_alive();
        let outcome = match self.run_to_outcome() {
            Err(error) if was_alive => self.blame_sudden_end(error),
            outcome => outcome,
        };
        self.running.process.reclaim_console();
        outcome
    }

    /// Anything can fail if the program is killed from outside, and then that is the news.
    fn blame_sudden_end(&mut self, error: Error) -> Result<Outcome> {
        let Some(exit) = self.running.process.sudden_end() else {
            return Err(error);
        };
        match self
            .running
            .keep_history(self.program, Halt::Ended(exit), self.logs)?
        {
            Halt::Ended(exit) => Ok(Outcome::Ended(exit)),
            _ => Err(error),
        }
    }

    fn run_to_outcome(&mut self) -> Result<Outcome> {
        if let Aim::Back(motion) = &self.goal.aim {
            return self.go_back(&motion.clone());
        }
        let mut armed = None;
        loop {
            match self.interrupter.take_request() {
                Some(Request::Wake) => return Ok(Outcome::Woken),
                Some(Request::Pause) if self.position.folded.is_some() => {
                    return Ok(Outcome::Stopped(StopReason::Paused));
                }
                Some(Request::Pause) => *self.goal = Goal::settle(),
                None => {}
            }
            let outcome = if self.position.folded.is_some() {
                self.run_folded()?
            } else {
                self.pass_over_call();
                self.arm(&mut armed)?;
                self.run_machine()?
            };
            match outcome {
                Some(outcome) => return Ok(outcome),
                None if !self.logs.is_empty() => return Ok(Outcome::Logged),
                None => {}
            }
        }
    }

    fn stack(&self) -> Stack<'_> {
        self.position.stack(self.program, &self.running.process)
    }

    fn run_machine(&mut self) -> Result<Option<Outcome>> {
        if matches!(self.goal.aim, Aim::Settle(_)) && self.is_settled() {
            return Ok(Some(Outcome::Stopped(StopReason::Paused)));
        }
        self.position.machine = MachineStack::default();
        let Running {
            process, prechecks, ..
        } = &mut *self.running;
        prechecks.lend_silent_hits(process, self.breakpoints)?;
        let halt = match self.goal.is_single_stepping() {
            true => process.step()?,
            false => process.run()?,
        };
        let halt = prechecks.conclude(process, self.breakpoints, halt)?;
        match self.running.keep_history(self.program, halt, self.logs)? {
            Halt::Arrived => self.arrive(),
            Halt::Nudged => Ok(None),
            Halt::Signal(signal) => Ok(self.receive(signal)),
            Halt::Ended(exit) => Ok(Some(Outcome::Ended(exit))),
        }
    }

    /// Whether a pause should go no further in search of a statement.
    fn is_settled(&mut self) -> bool {
        let process = &self.running.process;
        let registers = process.registers();
        let mut next = [0; x86_64::SYSTEM_CALL.len()];
        let is_before_call =
            process.read(registers.pc(), &mut next).is_ok() && next == x86_64::SYSTEM_CALL;
        let may_block = registers.may_block(is_before_call);
        let Aim::Settle(steps) = &mut self.goal.aim else {
            return false;
        };
        *steps = steps.saturating_sub(1);
        let has_no_stops =
            !self.program.binary.is_debug && self.program.is_resid_code(registers.pc());
        (may_block || has_no_stops || *steps == 0) && !self.running.history.is_being_served(process)
    }

    /// If the goal steps over calls and one is next, makes it wait for the return instead.
    fn pass_over_call(&mut self) {
        if self.goal.passing.is_some()
            || !matches!(
                self.goal.aim,
                Aim::Instruction { over_calls: true } | Aim::Node(_)
            )
        {
            return;
        }
        let process = &self.running.process;
        let registers = process.registers();
        let mut code = [0; x86_64::LONGEST_INSTRUCTION];
        if process.read(registers.pc(), &mut code).is_ok() {
            let call = x86_64::decode(&code, registers.pc())
                .next()
                .filter(|next| next.is_call());
            self.goal.passing = call.map(|call| ReturnPoint {
                pc: call.end(),
                frame_pointer: registers.frame_pointer(),
                stack_pointer: registers.stack_pointer(),
            });
        }
    }

    fn receive(&mut self, signal: Signal) -> Option<Outcome> {
        match signal {
            Signal::SIGINT => *self.goal = Goal::settle(),
            Signal::SIGABRT if self.running.is_aborting => {}
            // The runtime's handler turns this into an abort.
            Signal::SIGSEGV if self.has_overflowed_stack() => {}
            _ => return Some(Outcome::Stopped(StopReason::Signal(signal))),
        }
        None
    }

    /// Deals with the machine's arrival at a trap, or at the end of a single step.
    fn arrive(&mut self) -> Result<Option<Outcome>> {
        let program = self.program;
        let registers = self.running.process.registers();
        let address = program.in_file(registers.pc());
        if Some(address) == program.binary.on_abort
            && let Some(outcome) = self.begin_abort()?
        {
            return Ok(Some(outcome));
        }
        self.goal
            .passing
            .take_if(|passing| passing.is_reached(&registers));
        if let Some(home) = self.goal.home.filter(|_| self.goal.awaits_return())
            && home
                .returns
                .is_some_and(|point| point.is_reached(&registers))
        {
            return self.return_from(home);
        }
        let point = program.code_at(registers.pc());
        let anchor = point.and_then(|point| point.anchor());
        let stop = point
            .zip(anchor)
            .and_then(|(point, anchor)| match anchor.kind {
                AnchorKind::FoldedCall => None,
                kind => Some(StopArrival {
                    function: point.code.function,
                    node: anchor.node,
                    is_round: kind == AnchorKind::Round,
                }),
            });
        if let Some(anchor) = anchor.filter(|anchor| anchor.kind == AnchorKind::FoldedCall) {
            self.position.folded = Some(Folded::before(&program.graph, anchor.node));
        }
        let arrival = Arrival {
            address: Some(address),
            stop,
        };
        if let Some(reason) = self.judge(arrival) {
            return Ok(Some(Outcome::Stopped(reason)));
        }
        if anchor.is_some() {
            self.pass_over_deeper_frames();
        }
        Ok(self
            .is_goal_reached(arrival)
            .then(|| Outcome::Stopped(self.goal.reason())))
    }

    fn judge(&mut self, arrival: Arrival) -> Option<StopReason> {
        let program = self.program;
        if !self.breakpoints.any_at(program, arrival) {
            return None;
        }
        let process = &self.running.process;
        let frame = self.position.stack(program, process).get(0);
        let reader = Reader::new(program, Some(process));
        self.breakpoints.judge(
            program,
            arrival,
            Surroundings {
                reader: &reader,
                frame,
            },
            self.logs,
        )
    }

    fn is_goal_reached(&self, arrival: Arrival) -> bool {
        let here = self.program.code_at(self.running.process.registers().pc());
        match self.goal.aim {
            _ if self.goal.passing.is_some() => false,
            Aim::Instruction { .. } => true,
            // A prologue or an epilogue is no expression.
            Aim::Node(from) => here
                .is_some_and(|here| Some(here.node()) != from && here.node() != here.code.function),
            _ => self
                .goal
                .ends_at(self.program, arrival, || self.stack().depth(0)),
        }
    }

    /// If a step by line has come into a call that it does not enter, makes it wait for the return.
    fn pass_over_deeper_frames(&mut self) {
        let (Aim::Line { .. }, Some(home), None) =
            (&self.goal.aim, self.goal.home, self.goal.passing)
        else {
            return;
        };
        let stack = self.position.stack(self.program, &self.running.process);
        let depth = stack.depth(0);
        if depth <= home.depth {
            return;
        }
        if let Some(caller @ Activation::Machine(frame)) = stack.down_to(home.depth).last() {
            self.goal
                .note_call(self.program, caller.node(self.program), home.depth);
            self.goal.passing = (!self.goal.watches(depth)).then_some(frame.resumes);
        }
    }

    fn return_from(&mut self, home: Home) -> Result<Option<Outcome>> {
        // An anchor may follow the call directly, and the program has not come to that yet.
        self.running.process.set_arrived(false);
        self.position.machine = MachineStack::after_return();
        if self.goal.outlives_home(Home::of(&self.stack(), 0)) {
            return Ok(None);
        }
        let result = (home.result != TypeId::VOID)
            .then(|| values::returned(self.program, &self.running.process, home.result));
        Ok(Some(Outcome::Returned(result.transpose()?)))
    }
}

//! The visitor of a motion forwards: it puts each event to the breakpoints and to the goal.

use resid_graph::NodeId;
use resid_runtime::layout::Halting;

use super::abort::{abort_ends, read_abort_message};
use super::goal::{Aim, Goal, Home};
use super::loans::Loans;
use super::logs::Logs;
use crate::binding::StopArrival;
use crate::breakpoints::{Breakpoints, FoldedRun};
use crate::probe::{Probe, Translator, Workspace};
use crate::program::{Program, Reach};
use crate::replay::ControlBlock;
use crate::stack::{Depth, Stack};
use crate::stream::{Event, Flow, Needs, Pace, Scene, Streamed, Visitor};
use crate::target::{Memory, Process, Target};
use crate::{AbortFilter, Datum, Exit, Result, StopReason, x86_64};

/// The run of a folded call is broken off to show its messages once it has so many.
const MOST_HELD_LOGS: usize = 10_000;

/// How a stretch of a motion has ended.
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

impl Outcome {
    /// What the runtime is announcing, to which the process has just come.
    pub(super) fn of_halting(process: &Process, why: Halting) -> Result<Self> {
        let [address, length, ..] = process.registers().arguments();
        let message = read_abort_message(process, address, length)?;
        let is_caught = why == Halting::CaughtAbort;
        Ok(match why {
            Halting::Abort | Halting::CaughtAbort => Self::Aborting { message, is_caught },
            _ => Self::ReplayHalts { message, why },
        })
    }
}

pub(super) struct Stepper<'a> {
    pub program: &'a Program,
    pub breakpoints: &'a mut Breakpoints,
    pub aborts: AbortFilter,
    pub goal: &'a mut Goal,
    pub logs: &'a mut Vec<String>,
    /// Whether an abort has begun that will end the program.
    pub is_aborting: bool,
    /// Why it has halted, unless that was only to show messages.
    pub outcome: Option<Outcome>,
    pub loans: Loans,
    /// Absent if nothing would halt the program now and then, to show what has been captured.
    pub captured: Option<Logs>,
    pub folded: FoldedRun,
}

impl Visitor for Stepper<'_> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        Ok(match event {
            Event::Enter { function, .. } => self.enter(function, scene),
            Event::Stop(stop) => self.arrive(Some(stop), scene),
            Event::Instruction => self.arrive(None, scene),
            Event::Effect(_) => Flow::Go,
            Event::FoldedCall {
                call, is_resumed, ..
            } => self.meet_folded(call, is_resumed, scene),
            Event::Abort(why) => self.abort(why, scene.stack().zip(scene.process()))?,
            Event::Leave(result) => match self.leave(scene) {
                Ok(flow) => flow,
                Err(home) => self.halt(Outcome::Returned(result.datum(self.program, home.result)?)),
            },
        })
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let goal = &*self.goal;
        let home = goal.home.filter(|_| goal.awaits_return());
        let mut needs = Needs {
            awaited: home.and_then(|home| home.returns),
            ..Needs::default()
        };
        if matches!(goal.aim, Aim::Line { .. }) {
            let anchors = program.anchors_after(home.map(|home| home.code), goal.passes_library);
            needs.sweep = anchors.into_iter().map(|it| program.loaded(it)).collect();
        }
        self.loans = Loans::default();
        self.captured = self.captured.take().map(|_| Logs::default());
        for entry in &self.breakpoints.entries {
            let counting = self.loans.open(entry);
            let mut captured = self.captured.as_mut().filter(|_| !entry.counts_hits());
            let capture = |stop, site: &mut Translator| captured.as_mut()?.open(entry, stop, site);
            needs
                .probes
                .extend(entry.probes(program, &counting, capture));
        }
        needs
            .probes
            .extend(self.captured.as_ref().and_then(|it| it.guard(program)));
        let aimed_at = goal.binding().into_iter();
        let aimed_at = aimed_at.flat_map(|it| it.addresses.iter().chain(&it.folded_calls));
        let traps = aimed_at.map(|&address| Probe::trap(program.loaded(address)));
        needs.probes.extend(traps);
        needs
    }

    fn deepest(&self) -> Option<Depth> {
        self.goal.deepest()
    }

    fn pace(&mut self, process: &Process) -> Pace {
        if !self.logs.is_empty() {
            return Pace::Halt;
        }
        if matches!(self.goal.aim, Aim::Settle(_)) && self.is_settled(process) {
            self.outcome = Some(Outcome::Stopped(StopReason::Paused));
            return Pace::Halt;
        }
        match self.goal.aim {
            Aim::Settle(_) => Pace::Instruction { over_calls: false },
            Aim::Instruction { over_calls } => Pace::Instruction { over_calls },
            Aim::Node(_) => Pace::Instruction { over_calls: true },
            _ => Pace::Run,
        }
    }

    fn lend(&mut self, workspace: &mut Workspace) -> Result<()> {
        self.loans.lend(workspace, self.breakpoints)
    }

    fn collect(&mut self, workspace: &mut Workspace) -> Result<()> {
        if let Some(captured) = &self.captured {
            captured.collect(self.program, workspace, self.breakpoints, self.logs)?;
        }
        self.loans.collect(workspace, self.breakpoints)
    }

    fn take_back(&mut self) {
        self.folded.take_back(self.breakpoints, self.logs);
    }

    fn pass_folded(&mut self, call: NodeId) -> Flow {
        match self.folded.finish(call, self.breakpoints, self.logs) {
            true => Flow::Rearm,
            false => Flow::Go,
        }
    }
}

impl<'a> Stepper<'a> {
    pub fn new(
        program: &'a Program,
        breakpoints: &'a mut Breakpoints,
        goal: &'a mut Goal,
        logs: &'a mut Vec<String>,
    ) -> Self {
        Self {
            program,
            breakpoints,
            aborts: AbortFilter::default(),
            goal,
            logs,
            is_aborting: false,
            outcome: None,
            loans: Loans::default(),
            captured: None,
            folded: FoldedRun::default(),
        }
    }

    /// The evaluator is about to run, perhaps this call from its start.
    pub fn begin_folded(&mut self, whole: Option<NodeId>) {
        self.folded = FoldedRun::begin(whole, self.breakpoints, self.logs);
    }

    fn halt(&mut self, outcome: Outcome) -> Flow {
        self.outcome = Some(outcome);
        Flow::Halt
    }

    fn any_reach(&self, is_wanted: impl Fn(&Reach) -> bool) -> bool {
        let mut bindings = self.breakpoints.bindings().chain(self.goal.binding());
        bindings.any(|binding| is_wanted(&binding.reach))
    }

    fn enter(&mut self, function: NodeId, scene: &Scene) -> Flow {
        if scene.path().is_none() {
            return Flow::Go;
        }
        self.goal
            .note_call(self.program, |at| scene.call_made_at(at));
        match self.goal.watches(scene.depth()) || self.any_reach(|it| it.includes(function)) {
            true => Flow::Go,
            false => Flow::Skip,
        }
    }

    fn meet_folded(&mut self, call: NodeId, is_resumed: bool, scene: &Scene) -> Flow {
        let (graph, caller) = (&self.program.graph, scene.depth());
        let made_at = |depth| (depth == caller && !is_resumed).then_some(call);
        self.goal.note_call(self.program, made_at);
        let goal = &*self.goal;
        let can_stop = goal.watches(caller.within(1, graph.is_tail_call(call)))
            || (goal.awaits_return() && goal.home.is_some_and(|home| home.depth.folded > 0))
            || goal
                .binding()
                .is_some_and(|it| it.reach.includes_folded(graph, call));
        if matches!(goal.aim, Aim::Instruction { over_calls: false }) {
            return Flow::Skip;
        }
        let is_of_interest = can_stop || self.any_reach(|it| it.includes_folded(graph, call));
        if !is_of_interest
            || (!can_stop && !is_resumed && self.breakpoints.repeat(graph, call, self.logs))
        {
            self.folded = FoldedRun::default();
            return Flow::Skip;
        }
        self.begin_folded((!is_resumed).then_some(call));
        Flow::Go
    }

    fn arrive(&mut self, stop: Option<StopArrival>, scene: &Scene) -> Flow {
        let (program, arrival) = (self.program, scene.arrival(stop));
        if self.breakpoints.any_at(program, arrival) {
            let hit = scene.inspect(|at| self.breakpoints.judge(program, arrival, at, self.logs));
            if let Some(reason) = self.breakpoints.judge_watches(stop, scene).or(hit) {
                return self.halt(Outcome::Stopped(reason));
            }
        }
        self.goal.note_call(program, |at| scene.call_made_at(at));
        if self.goal.is_reached(arrival, scene) {
            self.halt(Outcome::Stopped(self.goal.reason()))
        } else if self.logs.len() >= MOST_HELD_LOGS {
            Flow::Halt
        } else {
            Flow::Go
        }
    }

    /// Fails with the goal's frame, if its return ends the motion.
    fn leave(&mut self, scene: &Scene) -> Result<Flow, Home> {
        let Some(home) = self.goal.home.filter(|_| self.goal.awaits_return()) else {
            return Ok(Flow::Go);
        };
        let (caller, flow) = match scene.depth_left() {
            // A call that took its caller's place returns when that machine frame does.
            Some(left) if left.folded == 0 || left != home.depth => return Ok(Flow::Go),
            Some(_) => {
                let depth = scene.depth();
                (Some(Home { depth, ..home }), Flow::Go)
            }
            None => (scene.stack().and_then(|it| Home::of(&it, 0)), Flow::Rearm),
        };
        self.goal.outlives_home(caller).then_some(flow).ok_or(home)
    }

    fn abort(&mut self, why: Halting, machine: Option<(Stack, &Process)>) -> Result<Flow> {
        let Some((stack, process)) = machine else {
            return Ok(Flow::Go);
        };
        let stops = match why {
            Halting::Abort => {
                self.is_aborting = true;
                self.aborts.uncaught
            }
            Halting::CaughtAbort => {
                self.is_aborting = false;
                let ends_home = |home: Home| abort_ends(stack, home.depth);
                self.aborts.caught || self.goal.home.is_some_and(ends_home)
            }
            _ => true,
        };
        Ok(match stops {
            true => self.halt(Outcome::of_halting(process, why)?),
            false => Flow::Go,
        })
    }

    /// Whether a pause should go no further in search of a statement.
    fn is_settled(&mut self, process: &Process) -> bool {
        let registers = process.registers();
        let mut next = [0; x86_64::SYSTEM_CALL.len()];
        let is_before_call =
            process.read(registers.pc(), &mut next).is_ok() && next == x86_64::SYSTEM_CALL;
        let Aim::Settle(steps) = &mut self.goal.aim else {
            return false;
        };
        *steps = steps.saturating_sub(1);
        let has_no_stops =
            !self.program.binary.is_debug && self.program.is_resid_code(registers.pc());
        // A halt for the recording's sake is a system call too, but never blocks.
        (registers.may_block(is_before_call) || has_no_stops || *steps == 0)
            && !ControlBlock::of(self.program).is_some_and(|control| control.is_in_trap(process))
    }
}

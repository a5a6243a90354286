//! A live program, its history, and the copy that stands in for it while the user is in the past.
//!
//! Invariants: only the program itself ever acts, and it never runs while a copy stands in for it.
//! The kernel kills every copy when the debugger ends.

use std::mem;

use super::control::ControlBlock;
use super::here::Leads;
use super::moment::{Approach, Mark};
use super::record::Recording;
use crate::probe::Instance;
use crate::program::Program;
use crate::stream::Course;
use crate::target::{Halt, Memory, Process, Target};
use crate::{Error, Exit, HistoryStatus, Interrupter, Result};

const CUT_NOTICE: &str = "history has reached its memory limit, so its oldest part is being dropped\n\
                          help: `set history-limit` allows more";
const NO_ROOM: &str = "the program has no address space for a log\nhelp: raise its `ulimit -v`";
const NO_ERRANDS: &str = "an older residc built the program\nhelp: build it again";

/// A live process, and what is kept of its run.
pub(crate) struct Running {
    /// In the past, a copy that stands in for the program.
    pub instance: Instance,
    pub(super) history: History,
    /// Whether an abort has begun that will end the program, so that its SIGABRT is no news.
    pub is_aborting: bool,
    pub(super) leads: Leads,
    /// Whether it replays a recording, so that copies can run ahead of it.
    pub is_replay: bool,
}

/// The course of the process that the user sees.
pub(crate) struct Live<'a> {
    pub running: &'a mut Running,
    /// What the user has yet to be told of history.
    pub notices: Vec<String>,
}

impl Course for Live<'_> {
    const IS_DISPOSABLE: bool = false;

    fn instance(&mut self) -> &mut Instance {
        &mut self.running.instance
    }

    fn traps(&self, program: &Program) -> Vec<u64> {
        let History { state, present, .. } = &self.running.history;
        match (state, present) {
            (_, Some((_, way))) => way.traps(program).collect(),
            (State::Awaited { is_announced, .. }, _) if !is_announced => {
                let anchors = program.all_anchors().iter();
                anchors.map(|&address| program.loaded(address)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn attend(&mut self, program: &Program, halt: Halt) -> Result<Option<Halt>> {
        let halt = self.running.keep_history(program, halt, &mut self.notices);
        halt.map(Some)
    }

    fn has_news(&self) -> bool {
        !self.notices.is_empty()
    }
}

/// What is kept of a run.
#[derive(Default)]
pub(super) struct History {
    pub state: State,
    /// While a copy stands in for the program: the program, and the copy's way back to it.
    present: Option<(Instance, Approach)>,
    /// The newest place that the user has gone back from.
    pub frontier: Option<Mark>,
    /// How the program ended, if it has.
    pub exit: Option<Exit>,
}

#[derive(Default)]
pub(super) enum State {
    #[default]
    Off,
    /// Recording begins once the program announces its start, or else at its next anchor.
    Awaited {
        control: ControlBlock,
        limit: u64,
        is_announced: bool,
    },
    On(Box<Recording>),
    /// The program could not map the log.
    Refused(&'static str),
}

impl History {
    pub fn is_in_past(&self) -> bool {
        self.present.is_some()
    }

    pub fn recording(&mut self) -> Result<&mut Recording> {
        if let State::On(recording) = &mut self.state {
            recording.checkpoints.drop_killed();
        }
        let were_killed = matches!(&self.state, State::On(it) if it.checkpoints.were_killed);
        let cause = match &mut self.state {
            State::On(recording) if recording.checkpoints.len() > 0 => return Ok(recording),
            State::On(_) if were_killed => {
                "all its checkpoints have been killed\nhelp: it begins again as the program runs on"
            }
            State::On(_) => {
                "none of it fits in its memory limit\nhelp: raise that with `set history-limit`"
            }
            State::Awaited { .. } => "it begins at the program's next statement",
            State::Off => "recording is off\nhelp: turn it on with `set history-limit`",
            State::Refused(cause) => cause,
        };
        Err(Error::NoHistory(cause))
    }
}

impl Running {
    pub fn new(process: Process) -> Self {
        Self {
            instance: Instance::new(process),
            history: History::default(),
            is_aborting: false,
            leads: Leads::default(),
            is_replay: false,
        }
    }

    /// Undoes the patches that another debugger, such as a killed gdb, has left in the code.
    pub fn mend_code(&mut self, program: &Program) -> Result<()> {
        let process = &mut self.instance.process;
        for symbol in &program.binary.functions {
            let (address, original) = (program.loaded(symbol.start), program.binary.code(symbol));
            let mut present = vec![0; original.len()];
            process.read(address, &mut present)?;
            if present != original {
                process.write(address, original)?;
            }
        }
        Ok(())
    }

    pub fn detach(&mut self) -> Result<()> {
        self.end_history()?;
        if !self.instance.process.is_alive() {
            return Ok(());
        }
        self.instance.process.detach()
    }

    /// The program itself, even while a copy stands in for it.
    pub fn live_process(&self) -> &Process {
        let present = self.history.present.as_ref();
        present.map_or(&self.instance.process, |(program, _)| &program.process)
    }

    /// Whether the program has ended, and no copy stands in for it.
    pub fn ending(&self) -> Option<Exit> {
        self.history.exit.filter(|_| self.history.present.is_none())
    }

    /// Whether there is any history to go back in.
    pub fn has_history(&self) -> bool {
        matches!(&self.history.state, State::On(recording) if recording.checkpoints.len() > 0)
    }

    /// The same, with the reason if there is none.
    pub fn require_history(&mut self) -> Result<()> {
        self.history.recording().map(drop)
    }

    /// Records a program that has yet to run its first instruction.
    pub fn record_from_start(&mut self, program: &Program, limit: u64) -> Result<()> {
        if let Some(control) = ControlBlock::of(program).filter(|_| limit > 0) {
            control.set_alarm(&mut self.instance.process, 0, 1)?;
            self.history.state = State::Awaited {
                control,
                limit,
                is_announced: true,
            };
        }
        Ok(())
    }

    /// Runs a replay that has just been launched to where its history begins, before any statement.
    pub fn begin_replay(&mut self, program: &Program, interrupter: &Interrupter) -> Result<()> {
        let is_awaited = |state: &State| {
            matches!(
                state,
                State::Awaited {
                    is_announced: true,
                    ..
                }
            )
        };
        while self.is_replay && is_awaited(&self.history.state) && self.history.exit.is_none() {
            interrupter.forget_pause();
            let halt = self.instance.process.run()?;
            self.instance.process.reclaim_console();
            self.keep_history(program, halt, &mut Vec::new())?;
        }
        Ok(())
    }

    /// Whether the program halts every few milliseconds as it runs, for the recording's sake.
    pub fn has_alarms(&self) -> bool {
        matches!(self.history.state, State::On(_))
    }

    /// Begins, ends or bounds the recording.
    pub fn limit_history(&mut self, program: &Program, limit: u64) -> Result<()> {
        let is_past = self.history.present.is_some();
        match &mut self.history.state {
            State::On(recording) if is_past && limit < recording.limit => {
                return Err(Error::LimitInPast);
            }
            _ if limit == 0 => return self.end_history(),
            State::On(recording) => {
                recording.limit = limit;
                if !is_past && self.history.exit.is_none() {
                    recording.fit(&mut self.instance.process)?;
                }
            }
            State::Awaited { limit: awaited, .. } => *awaited = limit,
            state @ (State::Off | State::Refused(_)) => {
                if let Some(control) = ControlBlock::of(program) {
                    *state = State::Awaited {
                        control,
                        limit,
                        is_announced: false,
                    };
                    self.begin_if_ready(program)?;
                }
            }
        }
        Ok(())
    }

    pub fn history_status(&self, limit: u64) -> HistoryStatus {
        let mut status = HistoryStatus {
            limit,
            ..HistoryStatus::default()
        };
        if let State::On(recording) = &self.history.state {
            status.used = recording.size(self.live_process());
            status.checkpoints = recording.checkpoints.len();
            status.is_cut = recording.checkpoints.is_cut;
            status.is_in_past = self.history.present.is_some();
        }
        status
    }

    /// Returns to the present, and leaves nothing of the recording.
    pub fn end_history(&mut self) -> Result<()> {
        self.return_to_present();
        match mem::take(&mut self.history.state) {
            State::On(recording) if self.instance.process.is_alive() => {
                recording.end(&mut self.instance.process)
            }
            State::Awaited { control, .. } if self.instance.process.is_alive() => {
                control.clear_alarm(&mut self.instance.process)
            }
            _ => Ok(()),
        }
    }

    /// Does what history needs after each halt, and says what the halt amounts to.
    pub fn keep_history(
        &mut self,
        program: &Program,
        mut halt: Halt,
        notices: &mut Vec<String>,
    ) -> Result<Halt> {
        if let Some((_, way)) = &mut self.history.present {
            let is_over = way.is_over(program, &mut self.instance.process, &mut halt)?;
            return Ok(if is_over { self.go_live(program) } else { halt });
        }
        match (&mut self.history.state, halt) {
            (_, Halt::Ended(exit)) => self.history.exit = Some(exit),
            (State::On(recording), _) => {
                let was_cut = recording.checkpoints.is_cut;
                recording.attend(&mut self.instance, &mut halt)?;
                if recording.checkpoints.is_cut && !was_cut {
                    notices.push(CUT_NOTICE.to_owned());
                }
            }
            _ => self.begin_if_ready(program)?,
        }
        Ok(halt)
    }

    fn begin_if_ready(&mut self, program: &Program) -> Result<()> {
        let State::Awaited {
            control,
            limit,
            is_announced,
        } = self.history.state
        else {
            return Ok(());
        };
        let process = &self.instance.process;
        // Without an alarm the trap is about to write the countdown itself.
        let is_announcing = is_announced && control.is_in_trap(process);
        if is_announcing || program.anchor_at(process.registers().pc()).is_some() {
            self.history.state =
                match Recording::begin(control, &mut self.instance, limit, is_announced)? {
                    Some(recording) => State::On(Box::new(recording)),
                    None if self.instance.process.takes_errands() => State::Refused(NO_ROOM),
                    None => State::Refused(NO_ERRANDS),
                };
        }
        Ok(())
    }

    /// Lets the program take over from the copy that has caught up with it.
    fn go_live(&mut self, program: &Program) -> Halt {
        self.return_to_present();
        if let Some(exit) = self.history.exit {
            return Halt::Ended(exit);
        }
        let pc = self.instance.process.registers().pc();
        let is_aborting = Some(program.in_file(pc)) == program.binary.on_abort;
        if !is_aborting && !program.is_resid_code(pc) {
            return Halt::Nudged;
        }
        self.instance.process.set_arrived(true);
        Halt::Arrived
    }

    /// Drops the copy that stands in for the program, if there is one.
    pub fn return_to_present(&mut self) {
        if let Some((program, _)) = self.history.present.take() {
            self.instance = program;
        }
    }

    /// Lets `copy` stand in for the program, which it will meet at the end of `way`.
    pub(super) fn stand_in(&mut self, copy: Instance, way: Approach) {
        self.return_to_present();
        self.history.present = Some((mem::replace(&mut self.instance, copy), way));
    }

    /// Clears away what is left of the copies that have been dropped.
    pub fn reap_copies(&mut self) -> Result<()> {
        match &mut self.history.present {
            Some((program, _)) => program.process.reap_copies(),
            None => self.instance.process.reap_copies(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.return_to_present();
        if self.instance.process.is_attached() {
            // This fails only if the process has gone.
            let _ = self.end_history();
        }
    }
}

//! Going backwards, by running a copy of the program forwards again.
//!
//! A Resid program is a function of its effects' results. While it runs live, `record` has it `log`
//! those results and forks `checkpoints`. To go back, `search` replays copies of checkpoints to find
//! the last stop that is `wanted`, and `travel` brings a further copy to that `moment`. That copy
//! then stands in for the program, which waits frozen until the copy catches up with it.
//!
//! Invariants: only the program itself ever acts, and it never runs while a copy stands in for it.
//! The kernel kills every copy when the debugger ends.

mod checkpoints;
mod control;
mod folded;
mod here;
mod log;
mod moment;
mod motions;
mod passing;
mod record;
mod scan;
mod search;
mod travel;
mod values;
mod wanted;
mod whole_run;

use std::mem;

use control::ControlBlock;
use moment::{Approach, Moment};
use record::Recording;
pub(crate) use values::Retrospect;

use crate::program::Program;
use crate::run::{Prechecks, Running};
use crate::target::{Halt, Process, Target};
use crate::{Error, Exit, HistoryStatus, Result};

const CUT_NOTICE: &str = "history has reached its memory limit, so its oldest part is being dropped\n\
                          help: `set history-limit` allows more";
const NO_ROOM: &str = "the program has no address space for a log\nhelp: raise its `ulimit -v`";
const NO_ERRANDS: &str = "an older residc built the program\nhelp: build it again";

/// The program or a copy of it, with what we have put into it.
struct Instance {
    process: Process,
    prechecks: Prechecks,
}

impl Instance {
    fn copy_of(process: &mut Process, prechecks: &Prechecks) -> Result<Self> {
        Ok(Self {
            process: process.copy()?,
            prechecks: prechecks.clone(),
        })
    }
}

/// What is kept of a run.
#[derive(Default)]
pub(crate) struct History {
    state: State,
    /// While a copy stands in for the program: the program, and the copy's way back to it.
    present: Option<(Instance, Approach)>,
    /// How the program ended, if it has.
    exit: Option<Exit>,
}

#[derive(Default)]
enum State {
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

/// The traps that history needs in the process that is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HistoryNeeds {
    pub every_anchor: bool,
    process: u32,
    is_near_present: bool,
}

impl History {
    pub fn needs(&self, process: &Process) -> HistoryNeeds {
        HistoryNeeds {
            every_anchor: matches!(
                self.state,
                State::Awaited {
                    is_announced: false,
                    ..
                }
            ),
            process: process.id(),
            is_near_present: self.present.as_ref().is_some_and(|(_, way)| way.is_near),
        }
    }

    /// The addresses at which a copy may come back to the present.
    pub fn traps(&self, program: &Program) -> impl Iterator<Item = u64> {
        self.present.iter().flat_map(|(_, way)| way.traps(program))
    }

    /// Whether the process is halting for the recording's sake, so that its system call cannot block.
    pub fn is_being_served(&self, process: &Process) -> bool {
        matches!(&self.state, State::On(recording) if recording.control.is_in_trap(process))
    }

    fn recording(&mut self) -> Result<&mut Recording> {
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
    /// The program itself, even while a copy stands in for it.
    pub fn live_process(&self) -> &Process {
        let present = self.history.present.as_ref();
        present.map_or(&self.process, |(program, _)| &program.process)
    }

    /// Whether the program has ended, and no copy stands in for it.
    fn ending(&self) -> Option<Exit> {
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
            control.set_alarm(&mut self.process, 0, 1)?;
            self.history.state = State::Awaited {
                control,
                limit,
                is_announced: true,
            };
        }
        Ok(())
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
                    recording.fit(&mut self.process)?;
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
            State::On(recording) if self.process.is_alive() => recording.end(&mut self.process),
            State::Awaited { control, .. } if self.process.is_alive() => {
                control.clear_alarm(&mut self.process)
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
            let is_over = way.is_over(program, &mut self.process, &mut halt)?;
            return Ok(if is_over { self.go_live(program) } else { halt });
        }
        match (&mut self.history.state, halt) {
            (_, Halt::Ended(exit)) => self.history.exit = Some(exit),
            (State::On(recording), _) => {
                let was_cut = recording.checkpoints.is_cut;
                recording.attend(&mut self.process, &self.prechecks, &mut halt)?;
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
        let process = &mut self.process;
        // Without an alarm the trap is about to write the countdown itself.
        let is_announcing = is_announced && control.is_in_trap(process);
        if is_announcing || program.anchor_at(process.registers().pc()).is_some() {
            self.history.state = match Recording::begin(control, process, &self.prechecks, limit)? {
                Some(recording) => State::On(Box::new(recording)),
                None if process.takes_errands() => State::Refused(NO_ROOM),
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
        let pc = self.process.registers().pc();
        let is_aborting = Some(program.in_file(pc)) == program.binary.on_abort;
        if !is_aborting && !program.is_resid_code(pc) {
            return Halt::Nudged;
        }
        self.process.set_arrived(true);
        Halt::Arrived
    }

    /// Drops the copy that stands in for the program, if there is one.
    pub fn return_to_present(&mut self) {
        if let Some((program, _)) = self.history.present.take() {
            self.exchange(program);
        }
    }

    /// Lets `copy` stand in for the program, which it will meet at the end of `way`.
    fn stand_in(&mut self, copy: Instance, way: Approach) {
        self.return_to_present();
        self.history.present = Some((self.exchange(copy), way));
    }

    fn exchange(&mut self, instance: Instance) -> Instance {
        Instance {
            process: mem::replace(&mut self.process, instance.process),
            prechecks: mem::replace(&mut self.prechecks, instance.prechecks),
        }
    }

    /// The moment of the process that the user sees.
    fn moment(&mut self, program: &Program) -> Result<Moment> {
        let has_ended = self.ending().is_some();
        let recording = self.history.recording()?;
        match has_ended {
            true => Ok(Moment::end_of(recording.newest_tick)),
            false => Moment::of(program, recording.control, &self.process),
        }
    }

    /// Clears away what is left of the copies that have been dropped.
    fn reap_copies(&mut self) -> Result<()> {
        match &mut self.history.present {
            Some((program, _)) => program.process.reap_copies(),
            None => self.process.reap_copies(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.return_to_present();
        if self.process.is_attached() {
            // This fails only if the process has gone.
            let _ = self.end_history();
        }
    }
}

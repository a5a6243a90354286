//! The optimised code of a release build, as it is met in a core file or an attached process.
//!
//! It has frames, lines and known values, but no anchors, slots or ticks. What needs those is refused.

use std::path::Path;

use resid_graph::Entry;

use crate::program::{Origin, Program};
use crate::{Build, Debugger, Error, Event, Interrupter, Motion, Result, Spec};

impl Debugger {
    /// Like [`open`](Self::open), for a target whose process or core file is to be looked at. So a
    /// release build gets no twin until it is launched.
    pub fn open_as_built(
        target: &Path,
        entry: Entry,
        build: Build,
        interrupter: Interrupter,
    ) -> Result<Self> {
        if resid_graph::is_source_path(target) || entry != Entry::Main {
            return Self::open(target, entry, build, interrupter);
        }
        let program = Program::open_file(target)?;
        Ok(Self::new(Origin::Binary, program, build, interrupter))
    }

    /// Whether the code in hand is that of a release build, and not of its twin.
    pub fn is_optimised(&self) -> bool {
        !self.program.binary.is_debug
    }

    /// The release build for which a twin is standing in, if one is.
    pub(super) fn release_build(&self) -> Result<Option<Program>> {
        let path = self.origin.release_build();
        path.map(Program::open_file).transpose()
    }

    /// Ends the session, and goes on with a binary that needs no building.
    pub(super) fn adopt_binary(&mut self, program: Program) {
        self.end_session();
        self.origin = Origin::Binary;
        self.adopt(program);
    }

    /// Fails if the code in hand is of a kind that can keep no history.
    pub fn require_history_in_code(&self) -> Result<()> {
        match self.is_optimised() && self.session.is_some() && self.trial().is_none() {
            true => Err(Error::Optimised("keeps no history")),
            false => Ok(()),
        }
    }

    pub(super) fn check_motion(&self, motion: &Motion) -> Result<()> {
        use Motion::{Continue, NextInstruction, StepInstruction, StepNode};
        match motion {
            _ if motion.is_backwards() => self.require_history_in_code(),
            Continue | StepInstruction | NextInstruction | StepNode => Ok(()),
            _ if self.runs_optimised_code() => {
                Err(Error::Optimised("has no statements to step by"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_breakpoint(&self, spec: &Spec) -> Result<()> {
        match self.runs_optimised_code() && !matches!(spec, Spec::Address(_)) {
            true => Err(Error::Optimised("has no statements to stop at")),
            false => Ok(()),
        }
    }

    /// Tells of breakpoints that were set before attaching, and cannot stop the motion that begins.
    pub(super) fn warn_of_idle_breakpoints(&mut self) {
        let mut entries = self.breakpoints.entries.iter();
        if entries.any(|it| it.is_enabled && self.check_breakpoint(&it.spec).is_err()) {
            let warning = "Breakpoints on lines and functions do not stop optimised code; they wait for `run` or `replay`.";
            self.events.push_back(Event::Log(warning.to_owned()));
        }
    }

    fn runs_optimised_code(&self) -> bool {
        self.is_optimised() && self.process().is_some() && self.trial().is_none()
    }
}

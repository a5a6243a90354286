//! Turns the history of a live run into a recording.

use resid_runtime::recording::{Cause, End};

use super::running::{Running, State};
use crate::recording::Recording;
use crate::{Error, Exit, Result};

const BEGAN_LATE: &str = "it began after attaching, or after being turned off\n\
                          help: `run` the program here, or start it with `RESID_RECORD=PATH`";
const WAS_CUT: &str = "its oldest part was dropped\n\
                       help: raise `set history-limit`, and `run` again";

impl Running {
    /// All of the run up to its newest moment, if history reaches back to its start.
    pub fn whole_run(&self) -> Result<Recording> {
        let State::On(recording) = &self.history.state else {
            return Err(Error::PartialHistory(BEGAN_LATE));
        };
        let oldest = recording
            .checkpoints
            .oldest()
            .filter(|oldest| oldest.log_position == 0);
        let oldest = oldest.ok_or(Error::PartialHistory(WAS_CUT))?;
        let log = recording.log.entries(&oldest.instance.process)?;
        let (last, end) = match self.history.exit {
            None => (
                recording.control.progress.seal(self.live_process())?,
                End::new(Cause::Saved, 0),
            ),
            Some(Exit::Signal(signal)) => (
                recording.newest_seal,
                End::new(Cause::Signal, signal.number.into()),
            ),
            Some(Exit::Code(code)) => (recording.newest_seal, End::new(Cause::Exit, code.into())),
        };
        Recording::of_log(log, last, end).ok_or(Error::PartialHistory(BEGAN_LATE))
    }
}

//! The commands that open a recording, or turn an attached process into one.

use std::path::Path;

use resid_engine::{Debugger, Launch};

use super::Prompt;
use crate::error::Result;

impl Prompt {
    pub(super) fn open_recording(&mut self, path: &Path, target: Option<&Path>) -> Result {
        let interrupter = self.interrupter.clone();
        self.adopt(Debugger::open_recording(
            path,
            target,
            self.build,
            interrupter,
        )?)
    }

    pub(crate) fn replay(&mut self, _: &str) -> Result {
        let context = self.context()?;
        let pid = context.debugger.process_id().unwrap_or_default();
        context.debugger.replay_attached()?;
        context.screen.line(format!(
            "Detached from process {pid}, and replaying its run so far."
        ))?;
        self.launch = Launch::default();
        self.run("")
    }
}

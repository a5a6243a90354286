//! `commands`: lists of commands that run when a breakpoint stops the program.
//!
//! As in gdb, a command that moves the program ends its list. So lists never nest, and one that ends
//! in `continue` can run any number of times.

use resid_engine::{Stop, StopReason};

use super::Prompt;
use crate::commands::{self, View};
use crate::error::{Error, Result};

/// As the first line of a list, keeps its stop from being shown.
const SILENT: &str = "silent";
const END: &str = "end";

/// A list that is still being typed.
pub(super) struct Draft {
    breakpoints: Vec<u32>,
    lines: Vec<String>,
}

/// What the lists of a stop's breakpoints ask for.
#[derive(Default)]
pub(super) struct Due {
    pub is_silent: bool,
    lines: Vec<String>,
}

impl Due {
    /// Nothing is due after Ctrl-C, or a list that ends in `continue` could not be stopped.
    pub fn at(view: &View, stop: &Stop) -> Self {
        let ids = match (&stop.reason, stop.follows_pause) {
            (StopReason::Breakpoint(ids), false) => &ids[..],
            (StopReason::Changed(change), false) => std::slice::from_ref(&change.id),
            _ => return Self::default(),
        };
        let mut due = Self {
            is_silent: true,
            lines: Vec::new(),
        };
        for id in ids {
            let lines = view.commands_of(*id);
            let is_silent = lines.first().is_some_and(|first| first == SILENT);
            due.is_silent &= is_silent;
            due.lines
                .extend_from_slice(&lines[usize::from(is_silent)..]);
        }
        due
    }
}

impl Prompt {
    pub(crate) fn begin_commands(&mut self, arguments: &str) -> Result {
        let mut breakpoints = commands::chosen_breakpoints(&self.context()?, arguments)?;
        if arguments.is_empty() {
            let problem = "there is no breakpoint yet\nhelp: set one with `break`";
            let newest = breakpoints.pop();
            breakpoints = vec![newest.ok_or_else(|| Error::Refused(problem.to_owned()))?];
        }
        self.draft = Some(Draft {
            breakpoints,
            lines: Vec::new(),
        });
        Ok(())
    }

    /// Adds a line to the list that is being typed, or at `end` gives the list to its breakpoints.
    pub(super) fn add_to_draft(&mut self, mut draft: Draft, line: &str) -> Result {
        let line = line.trim();
        if line == END {
            for id in draft.breakpoints {
                self.view.set_commands(id, draft.lines.clone());
            }
            return Ok(());
        }
        let is_kept = match commands::parse(line) {
            _ if line == SILENT && draft.lines.is_empty() => Ok(true),
            Ok(Some((command, _))) if command.name == "commands" => {
                let problem = "lists of commands do not nest\nhelp: finish this one with `end`";
                Err(Error::Refused(problem.to_owned()))
            }
            parsed => parsed.map(|command| command.is_some()),
        };
        if let Ok(true) = is_kept {
            draft.lines.push(line.to_owned());
        }
        self.draft = Some(draft);
        is_kept.map(drop)
    }

    /// Drops a list that was never finished, and complains of it.
    pub(super) fn close_draft(&mut self) -> Result {
        match self.draft.take() {
            Some(_) => Err(Error::Refused("`commands` has no `end`".to_owned())),
            None => Ok(()),
        }
    }

    /// Runs the lists of the last stop, and of each stop that those lead to.
    pub(super) fn run_due_commands(&mut self) -> Result {
        while let Some(due) = self.due.take() {
            for line in &due.lines {
                if self.due.is_some() || self.ending().is_some() {
                    break;
                }
                self.obey(line)?;
            }
        }
        Ok(())
    }
}

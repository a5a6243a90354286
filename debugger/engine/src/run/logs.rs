//! Lets the stubs of logpoints capture what their messages need, so that a hit costs no stop.
//!
//! Invariant: the messages are made before the program's next output, wait or stop.

use crate::Result;
use crate::breakpoints::{Breakpoints, Entry};
use crate::formula::Step;
use crate::probe::{self, Capture, Probe, Records, Translator, Workspace};
use crate::program::Program;
use crate::values::Reader;

/// Each stub that captures. A record begins with its stub's position here.
#[derive(Default)]
pub(super) struct Logs(Vec<Source>);

struct Source {
    breakpoint: u32,
    /// Which of the breakpoint's stops it is at.
    stop: usize,
    /// One for each hole of the message.
    holes: Vec<Capture>,
}

impl Logs {
    /// The steps of a hit, if this is a logpoint whose values a stub can copy.
    pub fn open(&mut self, entry: &Entry, stop: usize, site: &mut Translator) -> Option<Vec<Step>> {
        let mut steps = probe::put((self.0.len() as u64).into());
        let holes = entry.script(stop)?.holes()?;
        let holes = holes.map(|hole| Capture::plan(site, hole, &mut steps));
        self.0.push(Source {
            breakpoint: entry.id,
            stop,
            holes: holes.collect::<Option<_>>()?,
        });
        Some(probe::recorded(steps))
    }

    /// Stops the program before an effect, if there are messages that must come first.
    pub fn guard(&self, program: &Program) -> Option<Probe> {
        let hook = program.binary.on_effect.filter(|_| !self.0.is_empty())?;
        Some(Probe::new(
            program.loaded(hook),
            Some(vec![probe::trap_if_recorded()]),
        ))
    }

    /// Counts the hits that have been captured, and adds their messages to `logs`.
    pub fn collect(
        &self,
        program: &Program,
        workspace: &mut Workspace,
        breakpoints: &mut Breakpoints,
        logs: &mut Vec<String>,
    ) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let (mut records, reader) = (Records::take(workspace)?, Reader::new(program, None));
        while !records.is_empty()
            && let Some(source) = self.0.get(records.word() as usize)
        {
            let entry = breakpoints.get(source.breakpoint)?;
            entry.add_hits(1);
            let value =
                |index: usize, hole: &_| source.holes[index].read(&reader, hole, &mut records);
            logs.extend(
                entry
                    .script(source.stop)
                    .and_then(|it| it.message(&reader, value)),
            );
        }
        Ok(())
    }
}

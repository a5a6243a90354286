//! Samples a running process: where it spends its time, and which of its calls copy.
//!
//! A sample stops the process, and charges its stack with the processor time since the last.
//! Invariant: the code has no patches meanwhile, so the program runs as it would alone.

mod copies;
mod ticker;

use std::time::{Duration, Instant};

use resid_explain::{MOST_PROFILED_FRAMES, Profile};
use resid_graph::Site;

use crate::program::Program;
use crate::stack::MachineStack;
use crate::target::{Halt, Process, Request};
use crate::{Exit, Interrupter, Result};
use copies::CopyTable;
use ticker::Pace;

/// Runs the process until it ends, is paused or has run for so long. Gives its end, if that came.
pub(crate) fn sample(
    program: &Program,
    process: &mut Process,
    interrupter: &Interrupter,
    limit: Option<Duration>,
) -> Result<(Profile, Option<Exit>)> {
    process.set_patches(&[])?;
    let (pid, pace) = (process.id(), Pace::new(limit));
    let mut sampler = Sampler {
        program,
        copies: CopyTable::start(program, process)?,
        spent: process.processor_time()?,
        process,
        stack: MachineStack::default(),
        profile: Profile::default(),
    };
    let ending = pace.while_ticking(pid, interrupter, || sampler.run(interrupter, &pace));
    let profile = sampler.profile;
    process.reclaim_console();
    // Anything can fail if the program is killed from outside, and then that is the news.
    let exit = ending.or_else(|error| process.sudden_end().map(Some).ok_or(error))?;
    Ok((profile, exit))
}

struct Sampler<'a> {
    program: &'a Program,
    process: &'a mut Process,
    copies: Option<CopyTable>,
    stack: MachineStack,
    /// The processor time that the process had used at the last sample.
    spent: Duration,
    profile: Profile,
}

impl Sampler<'_> {
    fn run(&mut self, interrupter: &Interrupter, pace: &Pace) -> Result<Option<Exit>> {
        loop {
            match self.process.run()? {
                Halt::Ended(exit) => return Ok(Some(exit)),
                Halt::Signal(signal) if signal.is_delivered() => continue,
                Halt::Signal(_) | Halt::Arrived => break,
                Halt::Nudged => {}
            }
            if self.process.is_exiting() {
                self.collect_copies()?;
                // A request would keep it from going on to its end.
                while interrupter.take_request().is_some() {}
                continue;
            }
            let begun = Instant::now();
            self.take_sample()?;
            pace.note_cost(begun.elapsed());
            if interrupter.take_request() == Some(Request::Pause) || pace.is_over() {
                break;
            }
        }
        self.collect_copies().map(|()| None)
    }

    fn take_sample(&mut self) -> Result<()> {
        let now = self.process.processor_time()?;
        let spent = now.saturating_sub(std::mem::replace(&mut self.spent, now));
        self.stack.forget_frames();
        let frames = (0..=MOST_PROFILED_FRAMES)
            .map_while(|index| self.stack.get(self.program, self.process, index));
        let sites: Vec<Site> = frames.map(|it| it.code(self.program).site()).collect();
        if sites.is_empty() {
            // The program may be still loading its libraries.
            self.stack = MachineStack::default();
        }
        self.profile.add_sample(sites, spent);
        Ok(())
    }

    fn collect_copies(&mut self) -> Result<()> {
        let table = self.copies.take();
        table.map_or(Ok(()), |table| {
            table.finish(self.program, self.process, &mut self.profile)
        })
    }
}

//! The frozen copies of the program from which replay starts, and the memory that they take.
//!
//! Invariant: they are in order of time. Thinning keeps the oldest and the newest, and leaves gaps
//! that grow with the distance from the moment of interest, so going back costs about as much as
//! the time that is undone.

use std::time::{Duration, Instant};

use super::Instance;
use super::control::{ControlBlock, Field};
use crate::Result;
use crate::target::Process;

const MOST_CHECKPOINTS: usize = 32;
/// With no more than so many, memory is won by forgetting the oldest instead of by thinning.
const FEWEST_WHEN_THINNED: usize = 4;

pub(super) struct Checkpoint {
    pub instance: Instance,
    pub tick: u64,
    pub log_position: u64,
    /// Its memory, of which it shares most.
    pub resident: u64,
}

#[derive(Default)]
pub(super) struct Checkpoints {
    list: Vec<Checkpoint>,
    /// How long the last one took to make.
    pub fork_time: Duration,
    /// Whether the oldest part of history has had to go.
    pub is_cut: bool,
}

impl Checkpoints {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn oldest(&self) -> Option<&Checkpoint> {
        self.list.first()
    }

    pub fn newest(&self) -> Option<&Checkpoint> {
        self.list.last()
    }

    /// The last one from which replay comes to all of this tick's stretch.
    pub fn before(&mut self, tick: u64) -> Option<&mut Checkpoint> {
        self.list
            .iter_mut()
            .rfind(|checkpoint| checkpoint.tick <= tick)
    }

    /// Keeps a copy that was `begun` at that instant, and thins out those far from it.
    pub fn add(
        &mut self,
        control: ControlBlock,
        mut instance: Instance,
        begun: Instant,
    ) -> Result<()> {
        let process = &mut instance.process;
        control.set(process, Field::Replaying, 1)?;
        let tick = control.now(process)?;
        let checkpoint = Checkpoint {
            tick,
            log_position: control.get(process, Field::LogPosition)?,
            resident: process.resident_size(),
            instance,
        };
        let index = self.list.partition_point(|older| older.tick <= tick);
        self.list.insert(index, checkpoint);
        if self.list.len() > MOST_CHECKPOINTS {
            self.thin(tick);
        }
        self.fork_time = begun.elapsed();
        Ok(())
    }

    /// Drops the one whose loss leaves the smallest gap for its distance from `focus`.
    fn thin(&mut self, focus: u64) {
        let loss = |index: usize| {
            let [before, tick, after] = [index - 1, index, index + 1].map(|at| self.list[at].tick);
            (after - before) as f64 / tick.abs_diff(focus) as f64
        };
        let inner = 1..self.list.len().saturating_sub(1);
        if let Some(index) = inner.min_by(|&left, &right| loss(left).total_cmp(&loss(right))) {
            self.list.remove(index);
        }
    }

    /// The bytes of a log that has reached `end` which replay may need.
    pub fn log_size(&self, end: u64) -> u64 {
        self.oldest().map_or(0, |oldest| end - oldest.log_position)
    }

    /// A bound on `memory` that costs nothing to find.
    pub fn most_memory(&self) -> u64 {
        self.list.iter().map(|checkpoint| checkpoint.resident).sum()
    }

    /// The memory that they hold beyond what the program itself has. This walks their page tables.
    pub fn memory(&self, program: &Process) -> u64 {
        let copies = self
            .list
            .iter()
            .map(|checkpoint| &checkpoint.instance.process);
        let all: u64 = copies
            .chain([program])
            .map(Process::proportional_size)
            .sum();
        all.saturating_sub(program.resident_size())
    }

    /// Drops checkpoints until they and the log, which has reached `end`, fit in `limit` bytes.
    pub fn fit(&mut self, program: &Process, end: u64, limit: u64) {
        while !self.list.is_empty() {
            let log = self.log_size(end);
            let is_log_whole = log <= super::log::CAPACITY / 2;
            let fits = |copies: u64| is_log_whole && log + copies <= limit;
            if fits(self.most_memory()) || fits(self.memory(program)) {
                return;
            }
            if is_log_whole && log < limit / 2 && self.list.len() > FEWEST_WHEN_THINNED {
                self.thin(self.list[self.list.len() - 1].tick);
            } else {
                self.list.remove(0);
                self.is_cut = true;
            }
        }
    }
}

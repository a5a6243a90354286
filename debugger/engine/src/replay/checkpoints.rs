//! The frozen copies of the program from which replay starts, and the memory that they take.
//!
//! Invariant: they are in order of time. Thinning keeps the oldest and the newest, and leaves gaps
//! that grow with the distance from the moment of interest, so going back costs about as much as
//! the time that is undone.

use std::time::{Duration, Instant};

use super::control::{ControlBlock, Field};
use crate::Result;
use crate::probe::Instance;
use crate::target::Process;

const MOST_CHECKPOINTS: usize = 32;
/// How many bytes history may take.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub total: u64,
    pub log: u64,
    /// What the newest checkpoint is expected to come to hold alone.
    pub growth: u64,
}

pub(super) struct Checkpoint {
    pub instance: Instance,
    pub tick: u64,
    pub log_position: u64,
    /// Its memory, of which it shares most.
    pub resident: u64,
    /// What it has added to history since that was last measured.
    unmeasured: u64,
}

#[derive(Default)]
pub(super) struct Checkpoints {
    list: Vec<Checkpoint>,
    /// How long the last one took to make.
    pub fork_time: Duration,
    /// Whether the oldest part of history has had to go.
    pub is_cut: bool,
    /// Whether the last of them was killed from outside.
    pub were_killed: bool,
    /// A bound on the bytes that history took when it was last fitted.
    fitted: u64,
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

    /// Whether history stays within `limit` if it takes so many more bytes.
    pub fn has_room(&self, more: u64, limit: u64) -> bool {
        let added: u64 = self
            .list
            .iter()
            .map(|checkpoint| checkpoint.unmeasured)
            .sum();
        self.fitted + added + more <= limit
    }

    /// Keeps a copy that was `begun` at that instant and adds `size` bytes, and thins out those far from it.
    pub fn add(
        &mut self,
        control: ControlBlock,
        mut instance: Instance,
        begun: Instant,
        size: u64,
    ) -> Result<()> {
        let process = &mut instance.process;
        process.freeze()?;
        control.set(process, Field::Replaying, 1)?;
        let tick = control.now(process)?;
        let checkpoint = Checkpoint {
            tick,
            log_position: control.get(process, Field::LogPosition)?,
            resident: process.resident_size(),
            unmeasured: size,
            instance,
        };
        let index = self.list.partition_point(|older| older.tick <= tick);
        self.list.insert(index, checkpoint);
        if self.list.len() > MOST_CHECKPOINTS {
            self.thin(tick);
        }
        self.fork_time = begun.elapsed();
        self.were_killed = false;
        Ok(())
    }

    /// Drops those that were killed from outside, as for lack of memory. Says whether there were any.
    pub fn drop_killed(&mut self) -> bool {
        let start = |list: &[Checkpoint]| list.first().map(|oldest| oldest.tick);
        let (count, old_start) = (self.list.len(), start(&self.list));
        self.list
            .retain_mut(|checkpoint| checkpoint.instance.process.sudden_end().is_none());
        self.is_cut |= start(&self.list) != old_start;
        self.were_killed |= count > 0 && self.list.is_empty();
        self.list.len() < count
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
    fn most_memory(&self) -> u64 {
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

    /// Drops checkpoints until they and the log, which has reached `end`, keep to the bounds.
    /// Thinning only makes replay slower, so it comes before forgetting.
    pub fn fit(&mut self, program: &Process, end: u64, bounds: Bounds) {
        self.drop_killed();
        loop {
            let log = self.log_size(end);
            self.fitted = log + self.most_memory();
            if self.fitted + bounds.growth > bounds.total / 2 {
                self.fitted = log + self.memory(program);
            }
            let is_mostly_log = log > self.fitted / 2;
            if self.fitted + bounds.growth > bounds.total && self.list.len() > 2 && !is_mostly_log {
                self.thin(self.list[self.list.len() - 1].tick);
            } else if (self.fitted > bounds.total || log > bounds.log) && !self.list.is_empty() {
                self.list.remove(0);
                self.is_cut = true;
            } else {
                break;
            }
        }
        for checkpoint in &mut self.list {
            checkpoint.unmeasured = 0;
        }
    }
}

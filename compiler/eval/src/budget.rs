//! Limits on evaluation. They count work and abstract bytes, never time, so results repeat exactly.
//!
//! A step is one statement, 64 instructions, 256 bytes built or 32 bytes scanned.

use crate::Halt;
use resid_graph::{BudgetKind, Value};

/// Work is counted in 256ths of a step.
const STEP: u64 = 256;
const INSTRUCTION: u64 = 4;
const BYTE_SCANNED: u64 = 8;

/// What evaluation may spend, and what it has spent.
#[derive(Clone, Debug)]
pub struct Budget {
    work: u64,
    work_limit: u64,
    /// The work beyond which a statement is to be looked at; at most the limit.
    due: u64,
    /// What was alive at the last census, and all that was built since.
    held: u64,
    memory_limit: u64,
    depth_limit: usize,
}

impl Budget {
    /// Allows so many steps, abstract bytes held at once, and nested calls that are not tail calls.
    /// `u64::MAX` steps are as good as no limit.
    pub fn new(steps: u64, memory: u64, depth: usize) -> Self {
        Self {
            work: 0,
            due: 0,
            work_limit: steps.saturating_mul(STEP).min(u64::MAX / 2),
            held: 0,
            memory_limit: memory,
            depth_limit: depth,
        }
    }

    /// The whole steps spent so far, which never exceed the allowance.
    pub fn spent(&self) -> u64 {
        self.work.min(self.work_limit) / STEP
    }

    /// Counts the steps that an earlier run took to come here.
    pub(crate) fn resume_at(&mut self, steps: u64) {
        self.work = steps * STEP;
    }

    /// Counts an instruction. The next other charge notices if that was too much.
    #[inline]
    pub(crate) fn instruction(&mut self) {
        self.work += INSTRUCTION;
    }

    /// Counts a statement, and says whether `check` is due.
    #[inline]
    pub(crate) fn step(&mut self) -> bool {
        self.work += STEP;
        self.work > self.due
    }

    /// Fails if the steps are spent. It is next due after so many more.
    pub(crate) fn check(&mut self, interval: u64) -> Result<(), Halt> {
        self.due = self.work_limit.min(self.work + interval * STEP);
        self.spend(0)
    }

    /// Pays for reading so many bytes.
    #[inline]
    pub(crate) fn scan(&mut self, bytes: usize) -> Result<(), Halt> {
        self.spend((bytes as u64).saturating_mul(BYTE_SCANNED))
    }

    /// Pays for so many bytes that are about to be allocated.
    #[inline]
    pub(crate) fn build(&mut self, bytes: usize) -> Result<(), Halt> {
        self.check_size(bytes)?;
        self.held = self.held.saturating_add(bytes as u64);
        self.spend(bytes as u64)
    }

    /// Checks that one value of this size could fit.
    #[inline]
    pub(crate) fn check_size(&self, bytes: usize) -> Result<(), Halt> {
        if bytes as u64 > self.memory_limit {
            return Err(Halt::Budget(BudgetKind::Memory));
        }
        Ok(())
    }

    /// Pays for a walk over all that a value holds, shared parts as often as they occur.
    pub(crate) fn walk(&mut self, value: &Value) -> Result<(), Halt> {
        let affordable = self.work_limit.saturating_sub(self.work) / BYTE_SCANNED;
        self.scan(value.size_within(affordable as usize).unwrap_or(usize::MAX))
    }

    /// Checks that there is room for another frame, after which all frames have so many slots.
    #[inline]
    pub(crate) fn descend(&self, depth: usize, slots: usize) -> Result<(), Halt> {
        if depth >= self.depth_limit {
            return Err(Halt::Budget(BudgetKind::Depth));
        }
        self.check_size(slots * size_of::<Value>())
    }

    /// At least the bytes that evaluation has built and that are still alive.
    pub(crate) fn held(&self) -> u64 {
        self.held
    }

    /// Whether so much was built that it may no longer fit, unless some of it is garbage.
    #[inline]
    pub(crate) fn needs_census(&self) -> bool {
        self.held > self.memory_limit
    }

    /// Takes note of what is really alive. Some room must be left, or every value would need a census.
    pub(crate) fn record_census(&mut self, alive: u64) -> Result<(), Halt> {
        self.held = alive;
        if alive > self.memory_limit - self.memory_limit / 4 {
            return Err(Halt::Budget(BudgetKind::Memory));
        }
        Ok(())
    }

    #[inline]
    fn spend(&mut self, work: u64) -> Result<(), Halt> {
        self.work = self.work.saturating_add(work);
        if self.work > self.work_limit {
            self.work = self.work_limit;
            return Err(Halt::Budget(BudgetKind::Steps));
        }
        Ok(())
    }
}

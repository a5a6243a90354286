//! Records the live program: decides when it is worth stopping for a checkpoint.
//!
//! The program halts every few milliseconds, at a count of ticks that adapts to its speed. A
//! checkpoint is taken only once the run since the last has lasted many times what one costs.

use std::time::{Duration, Instant};

use resid_runtime::recording::Seal;

use super::checkpoints::{Bounds, Checkpoints};
use super::control::{ControlBlock, Field};
use super::log::EffectLog;
use crate::Result;
use crate::probe::Instance;
use crate::target::{Halt, Process};

const ALARM_PERIOD: Duration = Duration::from_millis(10);
const FIRST_INTERVAL: u64 = 1 << 13;
/// Bounded, because a program's ticks can suddenly slow down.
const INTERVALS: std::ops::RangeInclusive<u64> = 1 << 6..=1 << 21;
/// How much the interval may change at once.
const INTERVAL_FACTOR: f64 = 8.0;

const SHORTEST_SPACING: Duration = Duration::from_millis(40);
/// The run between checkpoints lasts at least this many times the cost of one.
const SPACING_FACTOR: u32 = 15;
/// After a fork, the program pays about this for each megabyte that it rewrites.
const COPYING_PER_MEGABYTE: Duration = Duration::from_millis(1);
/// A program with less memory gains little from huge pages.
const LARGE_HEAP: u64 = 32 << 20;

/// The log is checked against the limit each time that it has grown by this share of it.
const LOG_SHARE: u64 = 8;
const LONGEST_LOG_STEP: u64 = 64 << 20;

pub(super) struct Recording {
    pub control: ControlBlock,
    pub checkpoints: Checkpoints,
    /// Whether it began with the program.
    pub is_from_start: bool,
    /// The most bytes that history may take.
    pub limit: u64,
    /// Read at each chance, since it can no longer be once the program has ended.
    pub newest_tick: u64,
    /// So is this.
    pub newest_seal: Seal,
    pub log: EffectLog,
    /// How many bytes the program rewrote between the last two checkpoints.
    rewritten: u64,
    /// How many ticks lie between alarms.
    interval: u64,
    last_alarm: Instant,
    next_checkpoint: Instant,
    /// While the last checkpoint may still cost huge pages: when it was made, and how long after that
    /// to look next.
    page_check: Option<(Instant, Duration)>,
}

impl Recording {
    /// Makes this moment, at which the countdown may be written, the start of history.
    pub fn begin(
        control: ControlBlock,
        instance: &mut Instance,
        limit: u64,
        is_from_start: bool,
    ) -> Result<Option<Self>> {
        let process = &mut instance.process;
        let Some(log) = EffectLog::begin(control, process)? else {
            return Ok(None);
        };
        let mut recording = Self {
            control,
            checkpoints: Checkpoints::default(),
            is_from_start,
            limit,
            newest_tick: 0,
            newest_seal: Seal::default(),
            log,
            rewritten: 0,
            interval: FIRST_INTERVAL,
            last_alarm: Instant::now(),
            next_checkpoint: Instant::now(),
            page_check: None,
        };
        control.set_alarm(process, 0, FIRST_INTERVAL)?;
        recording.take_checkpoint(instance)?;
        Ok(Some(recording))
    }

    /// Serves the live program if it has halted for us.
    pub fn attend(&mut self, instance: &mut Instance, halt: &mut Halt) -> Result<()> {
        let (control, process) = (self.control, &mut instance.process);
        if *halt == Halt::Nudged {
            self.newest_tick = control.now(process).unwrap_or(self.newest_tick);
            self.newest_seal = control.progress.seal(process).unwrap_or(self.newest_seal);
        }
        if control.has_rung(process, halt)? {
            let now = control.now(process)?;
            self.adapt_interval();
            control.set_alarm(process, now, now + self.interval)?;
            if Instant::now() >= self.next_checkpoint {
                self.take_checkpoint(instance)?;
            } else {
                self.check_pages(process)?;
            }
            self.last_alarm = Instant::now();
        } else if control.is_in_trap(process)
            && control.get(process, Field::LogPosition)? >= control.get(process, Field::LogAlarm)?
        {
            // A checkpoint lies at the start of a stretch, so it has to wait for the next tick.
            let now = control.now(process)?;
            control.set_alarm(process, now, now + 1)?;
            self.fit(process)?;
            self.next_checkpoint = Instant::now();
        }
        Ok(())
    }

    fn adapt_interval(&mut self) {
        let ratio = ALARM_PERIOD.div_duration_f64(self.last_alarm.elapsed());
        let interval = self.interval as f64 * ratio.clamp(1.0 / INTERVAL_FACTOR, INTERVAL_FACTOR);
        self.interval = (interval as u64).clamp(*INTERVALS.start(), *INTERVALS.end());
    }

    fn check_pages(&mut self, process: &mut Process) -> Result<()> {
        if let Some((forked, delay)) = self.page_check
            && forked.elapsed() >= delay
        {
            let begun = Instant::now();
            let is_done = process.rejoin_huge_pages()?;
            let paid_off = begun + begun.elapsed() * SPACING_FACTOR;
            self.next_checkpoint = self.next_checkpoint.max(paid_off);
            self.page_check = (!is_done).then_some((forked, 2 * forked.elapsed()));
        }
        Ok(())
    }

    /// If the system refuses another process, history only has a wider gap.
    fn take_checkpoint(&mut self, instance: &mut Instance) -> Result<()> {
        let begun = Instant::now();
        if let Some(newest) = self.checkpoints.newest() {
            self.rewritten = newest
                .resident
                .saturating_sub(instance.process.shared_size());
        }
        if let Ok(copy) = instance.copy() {
            self.checkpoints.add(self.control, copy, begun, 0)?;
        }
        self.fit(&mut instance.process)?;

        let is_large = (self.checkpoints.newest()).is_some_and(|it| it.resident >= LARGE_HEAP);
        self.page_check = is_large.then(|| (Instant::now(), begun.elapsed()));
        let cost = begun.elapsed() + COPYING_PER_MEGABYTE * (self.rewritten >> 20) as u32;
        self.next_checkpoint = Instant::now() + SHORTEST_SPACING.max(cost * SPACING_FACTOR);
        Ok(())
    }

    /// Brings history within its limit.
    pub fn fit(&mut self, process: &mut Process) -> Result<()> {
        let end = self.control.get(process, Field::LogPosition)?;
        let bounds = Bounds {
            total: self.limit,
            log: self.log.room(),
            growth: self.rewritten,
        };
        self.checkpoints.fit(process, end, bounds);
        let needed = end - self.checkpoints.log_size(end);
        self.log.release_before(process, needed, end)?;
        let step = (bounds.total.min(bounds.log) / LOG_SHARE).clamp(1, LONGEST_LOG_STEP);
        self.control.set(process, Field::LogAlarm, end + step)?;
        process.reap_copies()
    }

    /// The bytes that history takes, given the live program.
    pub fn size(&self, process: &Process) -> u64 {
        let newest = self
            .checkpoints
            .newest()
            .map_or(0, |newest| newest.log_position);
        let end = self
            .control
            .get(process, Field::LogPosition)
            .unwrap_or(newest);
        self.checkpoints.log_size(end) + self.checkpoints.memory(process)
    }

    /// Leaves nothing of the recording in or beside the live program.
    pub fn end(self, process: &mut Process) -> Result<()> {
        drop(self.checkpoints);
        self.control.clear_alarm(process)?;
        self.log.end(self.control, process)?;
        process.reap_copies()
    }
}

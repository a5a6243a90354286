//! Decides when to take a sample, and nudges the process then, from a thread of its own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use crate::Interrupter;

const SHORTEST_PERIOD: Duration = Duration::from_millis(2);
const LONGEST_PERIOD: Duration = Duration::from_millis(100);
/// What stopping and resuming cost the program, besides our own work.
const STOP_COST: Duration = Duration::from_micros(50);
/// The run between samples lasts this many times the cost of one.
const SPACING_FACTOR: u32 = 50;

pub(super) struct Pace {
    /// Of a recent sample, in nanoseconds.
    cost: AtomicU64,
    end: Option<Instant>,
}

impl Pace {
    pub fn new(limit: Option<Duration>) -> Self {
        Self {
            cost: AtomicU64::new(0),
            end: limit.and_then(|limit| Instant::now().checked_add(limit)),
        }
    }

    pub fn is_over(&self) -> bool {
        self.end.is_some_and(|end| Instant::now() >= end)
    }

    /// The estimate rises slowly, since a sample also seems slow when we had to wait for a processor.
    pub fn note_cost(&self, cost: Duration) {
        let most = 2 * self.cost.load(Relaxed) + STOP_COST.as_nanos() as u64;
        self.cost.store(most.min(cost.as_nanos() as u64), Relaxed);
    }

    fn period(&self) -> Duration {
        let cost = Duration::from_nanos(self.cost.load(Relaxed)) + STOP_COST;
        (cost * SPACING_FACTOR).clamp(SHORTEST_PERIOD, LONGEST_PERIOD)
    }

    /// Does `work` while the interrupter is woken for each sample. A process that waits is left alone.
    pub fn while_ticking<T>(
        &self,
        pid: u32,
        interrupter: &Interrupter,
        work: impl FnOnce() -> T,
    ) -> T {
        let outcome = std::thread::scope(|scope| {
            let (_working, done) = channel::<()>();
            scope.spawn(move || {
                while done.recv_timeout(self.period()) == Err(RecvTimeoutError::Timeout) {
                    if self.is_over() || is_running(pid) {
                        interrupter.wake();
                    }
                }
            });
            work()
        });
        while interrupter.take_request().is_some() {}
        outcome
    }
}

fn is_running(pid: u32) -> bool {
    let status = std::fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    // The state follows the name, which may itself hold brackets.
    let after_name = status.rsplit(|&byte| byte == b')').next();
    after_name.is_some_and(|rest| rest.starts_with(b" R"))
}

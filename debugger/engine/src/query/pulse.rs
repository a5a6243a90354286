//! Reports a query's progress, and bounds the work that is done after a pause.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::rows::Progress;
use crate::stream::{Setback, Streamed};
use crate::target::Request;

const PERIOD: Duration = Duration::from_secs(1);

pub(super) struct Pulse<'a> {
    report: RefCell<&'a mut dyn FnMut(Progress)>,
    pub progress: Cell<Progress>,
    next_report: Cell<Instant>,
    pub deadline: Cell<Option<Instant>>,
}

impl<'a> Pulse<'a> {
    pub fn new(report: &'a mut dyn FnMut(Progress)) -> Self {
        Self {
            report: RefCell::new(report),
            progress: Cell::default(),
            next_report: Cell::new(Instant::now() + PERIOD),
            deadline: Cell::new(None),
        }
    }

    /// Must be called often. After the deadline it fails, as at another pause.
    pub fn beat(&self) -> Streamed<()> {
        let now = Instant::now();
        match self.deadline.get() {
            Some(deadline) if now > deadline => return Err(Setback::Requested(Request::Pause)),
            None if now >= self.next_report.get() => {
                self.next_report.set(now + PERIOD);
                self.report.borrow_mut()(self.progress.get());
            }
            _ => {}
        }
        Ok(())
    }
}

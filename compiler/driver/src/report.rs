//! Where a build's messages go, and the line that shows a slow build to be alive.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use resid_system::Stream;

const QUIET_TIME: Duration = Duration::from_secs(2);
const REFRESH: Duration = Duration::from_millis(250);
const ERASE_LINE: &str = "\r\x1b[K";

/// Hears what a build has to say, and by default passes it to standard error.
#[derive(Default)]
pub(crate) struct Report(Mutex<Status>);

#[derive(Default)]
struct Status {
    phase: &'static str,
    is_shown: bool,
    kept: Option<String>,
}

impl Status {
    fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            _ = write!(Stream::Error, "{ERASE_LINE}");
        }
    }
}

impl Report {
    /// Keeps the messages as plain text, for a tool that shows them in its own way.
    pub fn keeping() -> Self {
        Self(Mutex::new(Status {
            kept: Some(String::new()),
            ..Status::default()
        }))
    }

    pub fn into_text(self) -> String {
        self.status().kept.take().unwrap_or_default()
    }

    /// The build begins a phase, such as "linking".
    pub fn phase(&self, name: &'static str) {
        self.status().phase = name;
    }

    /// Whole lines, without the last line end. They may hold colour codes.
    pub fn say(&self, text: &str) {
        let mut status = self.status();
        status.erase();
        match &mut status.kept {
            Some(kept) => kept.extend(anstream::adapter::strip_str(text).chain(["\n"])),
            None => Stream::complain(text),
        }
    }

    /// Runs `work`. On a terminal, once it has taken a while, one line shows its phase and time.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        if !Stream::Error.is_terminal() {
            return work();
        }
        let (running, ended) = channel::<()>();
        let started = Instant::now();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut wait = QUIET_TIME;
                while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    let mut status = self.status();
                    let (phase, seconds) = (status.phase, started.elapsed().as_secs());
                    _ = write!(Stream::Error, "{ERASE_LINE}{phase} ({seconds} s)");
                    status.is_shown = true;
                    wait = REFRESH;
                }
                self.status().erase();
            });
            let _running = running;
            work()
        })
    }

    fn status(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

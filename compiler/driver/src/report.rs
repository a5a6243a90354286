//! Where a build's messages go, and the line that shows a slow build to be alive.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(2);
const REFRESH: Duration = Duration::from_millis(250);
const ERASE_LINE: &str = "\r\x1b[K";

/// Hears what a build has to say.
pub(crate) trait Report {
    /// The build begins a phase, such as "linking".
    fn phase(&self, name: &'static str);
    /// Whole lines, without the last line end. They may hold colour codes.
    fn say(&self, text: &str);
}

/// Standard error.
#[derive(Default)]
pub(crate) struct Terminal(Mutex<Status>);

#[derive(Default)]
struct Status {
    phase: &'static str,
    is_shown: bool,
}

impl Status {
    fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            _ = write!(std::io::stderr(), "{ERASE_LINE}");
        }
    }
}

impl Terminal {
    /// Runs `work`. On a terminal, once it has taken a while, one line shows its phase and time.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        if !std::io::stderr().is_terminal() {
            return work();
        }
        let (running, ended) = channel::<()>();
        let started = Instant::now();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut wait = QUIET_TIME;
                while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    let mut status = self.status();
                    let seconds = started.elapsed().as_secs();
                    _ = write!(
                        std::io::stderr(),
                        "{ERASE_LINE}{} ({seconds} s)",
                        status.phase
                    );
                    status.is_shown = true;
                    wait = REFRESH;
                }
                self.status().erase();
            });
            let _running = running;
            work()
        })
    }

    fn status(&self) -> std::sync::MutexGuard<'_, Status> {
        self.0
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Report for Terminal {
    fn phase(&self, name: &'static str) {
        self.status().phase = name;
    }

    fn say(&self, text: &str) {
        let mut status = self.status();
        status.erase();
        _ = writeln!(anstream::stderr(), "{text}");
    }
}

/// Plain text, kept for a tool that shows it in its own way.
impl Report for std::cell::RefCell<String> {
    fn phase(&self, _: &'static str) {}

    fn say(&self, text: &str) {
        let plain = anstream::adapter::strip_str(text);
        self.borrow_mut().push_str(&format!("{plain}\n"));
    }
}

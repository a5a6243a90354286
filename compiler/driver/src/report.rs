//! Where a build's messages go, and the line that shows a slow build to be alive.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use resid_graph::{Graph, NodeId};
use resid_reduce::Supervisor;
use resid_system::Stream;

use crate::interrupt;

const QUIET_TIME: Duration = Duration::from_secs(2);
const REFRESH: Duration = Duration::from_millis(250);
/// Without a terminal, an evaluation is named once it has taken so many steps, and at each fourfold.
const FIRST_NOTICE: u64 = 1 << 25;
const ERASE_LINE: &str = "\r\x1b[K";

/// Hears what a build has to say, and by default passes it to standard error.
#[derive(Default)]
pub(crate) struct Report(Mutex<Status>);

#[derive(Default)]
struct Status {
    phase: &'static str,
    /// The long evaluation in progress, if any.
    evaluation: Option<Evaluation>,
    is_shown: bool,
    kept: Option<String>,
}

struct Evaluation {
    text: String,
    next_notice: u64,
}

impl Supervisor for Report {
    fn attend(&self, graph: &Graph, call: NodeId, function: NodeId, steps: u64) -> bool {
        let is_interrupted = interrupt::poll();
        let (call, place, name) = (graph.quote(call), graph.place(call), graph.title(function));
        let text = format!("evaluating {call} at {place}: {steps} steps so far, in `{name}`");
        let mut status = self.status();
        let last = status.evaluation.as_ref();
        let mut next_notice = last.map_or(FIRST_NOTICE, |it| it.next_notice);
        if steps >= next_notice && !Stream::Error.is_terminal() {
            Stream::complain(format_args!("note: reduce: {text}"));
            next_notice = steps.saturating_mul(4);
        }
        status.evaluation = Some(Evaluation { text, next_notice });
        is_interrupted
    }

    fn rest(&self) {
        self.status().evaluation = None;
        interrupt::obey();
    }
}

impl Status {
    fn show(&mut self, seconds: u64) {
        let text = self.evaluation.as_ref().map_or(self.phase, |it| &it.text);
        // A line that wrapped could not be erased.
        _ = write!(
            Stream::Error,
            "{ERASE_LINE}\x1b[?7l{text} ({seconds} s)\x1b[?7h"
        );
        self.is_shown = true;
    }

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

    pub fn is_for_tool(&self) -> bool {
        self.status().kept.is_some()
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
                    status.show(started.elapsed().as_secs());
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

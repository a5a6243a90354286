//! Numbers by which the client names moments of the run, and lines of the console that link to them.
//!
//! The protocol has no link that moves a program, but it has links to locations. So a line is given
//! the location of its moment, and asking for that location goes there. VS Code looks for it on the
//! sole variable of the line, so one number serves as both references.
//!
//! Invariant: these numbers lie above all that `Handles` gives out, and outlast motions.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use dap::types::OutputEventCategory;
use resid_cli::Target;
use resid_engine::{OutputStream, Query};
use serde_json::json;

use crate::client::Client;

const FIRST_ID: i64 = 3 << 29;
/// Twice the lines that VS Code's console holds.
const MOST_KEPT: usize = 20_000;
/// Each link costs the client a request, so a flood of output goes without.
const MOST_LINKS_A_SECOND: usize = 500;
/// A longer line of output is found by its end.
const LONGEST_TEXT: usize = 400;

/// Something to go to.
#[derive(Clone)]
pub enum Moment {
    /// What a line of a command's answer stands for.
    Of(Target),
    /// The last row of a query.
    Last(Query),
}

#[derive(Clone, Default)]
pub struct Moments(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    /// How many have lapsed.
    dropped: i64,
    moments: VecDeque<Moment>,
}

impl Moments {
    pub fn is_one(id: i64) -> bool {
        id >= FIRST_ID
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, moment: Moment) -> i64 {
        let mut kept = self.lock();
        if kept.moments.len() == MOST_KEPT {
            kept.moments.pop_front();
            kept.dropped += 1;
        }
        kept.moments.push_back(moment);
        FIRST_ID + kept.dropped + kept.moments.len() as i64 - 1
    }

    pub fn get(&self, id: i64) -> Option<Moment> {
        let kept = self.lock();
        let index = usize::try_from(id.checked_sub(FIRST_ID + kept.dropped)?).ok()?;
        kept.moments.get(index).cloned()
    }

    /// Ends the life of all, as another run begins.
    pub fn lapse(&self) {
        let mut kept = self.lock();
        kept.dropped += kept.moments.len() as i64;
        kept.moments.clear();
    }

    /// Sends a line for the console that leads to a moment.
    pub fn link(&self, client: &Client, category: OutputEventCategory, line: &str, moment: Moment) {
        let id = self.add(moment);
        client.event(json!({ "event": "output", "body": {
            "category": category, "output": line, "variablesReference": id, "locationReference": id,
        }}));
    }
}

/// Forwards the output of one run, with each line as a link to the statement that ended it.
pub struct LinkedOutput {
    client: Client,
    moments: Moments,
    /// How many lines each stream has ended.
    lines: [u64; 2],
    /// When the present second began, and the links in it.
    recent: (Instant, usize),
}

impl LinkedOutput {
    pub fn new(client: Client, moments: Moments) -> Self {
        Self {
            client,
            moments,
            lines: [0; 2],
            recent: (Instant::now(), 0),
        }
    }

    pub fn forward(&mut self, stream: OutputStream, category: OutputEventCategory, text: &str) {
        if self.recent.0.elapsed() > Duration::from_secs(1) {
            self.recent = (Instant::now(), 0);
        }
        let (lines, count) = (&mut self.lines[stream as usize], text.lines().count());
        if self.recent.1 + count > MOST_LINKS_A_SECOND {
            *lines += text.matches('\n').count() as u64;
            return self.client.output(category, text);
        }
        self.recent.1 += count;
        for line in text.split_inclusive('\n') {
            // Bytes that were no UTF-8 cannot be searched for.
            let end = line.rsplit(char::REPLACEMENT_CHARACTER).next();
            let end = end.unwrap_or(line);
            let end = &end[end.ceil_char_boundary(end.len().saturating_sub(LONGEST_TEXT))..];
            let query = Query::Line {
                stream,
                number: *lines + 1,
                text: end.to_owned(),
            };
            *lines += u64::from(line.ends_with('\n'));
            (self.moments).link(&self.client, category.clone(), line, Moment::Last(query));
        }
    }
}

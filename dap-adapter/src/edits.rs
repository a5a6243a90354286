//! Follows lines between the text that was compiled and an edited form of it.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

/// After this the comparison grows coarser, and counts more lines as changed.
const PATIENCE: Duration = Duration::from_secs(2);

/// The runs of lines that two texts share. Lines count from 1.
pub struct Edits(Vec<Run>);

struct Run {
    compiled: u32,
    edited: u32,
    length: u32,
}

impl Edits {
    pub fn between(compiled: &str, edited: &str) -> Self {
        let [old, new] = [compiled, edited].map(|text| text.lines().collect::<Vec<_>>());
        let deadline = Some(Instant::now() + PATIENCE);
        // This algorithm goes by lines that occur once, so a `}` does not lead it astray.
        let steps = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
        let shared = steps.into_iter().filter_map(|step| match step {
            DiffOp::Equal {
                old_index,
                new_index,
                len,
            } => Some(Run {
                compiled: old_index as u32 + 1,
                edited: new_index as u32 + 1,
                length: len as u32,
            }),
            _ => None,
        });
        Self(shared.collect())
    }

    /// Where a line of the edited text was, unless it is new or has changed.
    pub fn compiled_line(&self, edited: u32) -> Option<u32> {
        let mut runs = self.0.iter();
        runs.find_map(|run| Some(run.compiled + run.offset(run.edited, edited)?))
    }

    /// Where a line of the compiled text now is, unless it has gone or changed.
    pub fn edited_line(&self, compiled: u32) -> Option<u32> {
        let mut runs = self.0.iter();
        runs.find_map(|run| Some(run.edited + run.offset(run.compiled, compiled)?))
    }
}

impl Run {
    fn offset(&self, first: u32, line: u32) -> Option<u32> {
        line.checked_sub(first)
            .filter(|&offset| offset < self.length)
    }
}

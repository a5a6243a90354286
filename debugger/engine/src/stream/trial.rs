//! An expression that runs in the evaluator alone: one that failed in the build, or one that was typed.
//!
//! It is like a folded call whose outermost frame is the expression's own, except that it may fail
//! or never end. So its runs count their way through the calls that a visitor skips, which gives a
//! failure or a pause its place, and they leave checkpoints, from which the next run goes on.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use resid_eval::{Checkpoint, Fragment, Frames, Halt};
use resid_graph::Value;

use super::position::Folded;

/// The steps between two checkpoints, which a motion nearby has to run again.
const SPACING: u64 = 1 << 17;
/// A checkpoint of a deep stack costs about so many steps for each frame.
const STEPS_PER_FRAME: u64 = 8;
const MOST_CHECKPOINTS: usize = 4;

pub(crate) struct Trial {
    pub fragment: Fragment,
    /// How it has been seen to fail, and where.
    pub(super) failure: RefCell<Option<(Halt, Folded)>>,
    /// What it has been seen to give.
    pub(super) result: RefCell<Option<Value>>,
    /// It is to pause after so many steps, or at this time.
    pub pause_at: Cell<Option<(u64, Instant)>>,
    /// Those taken up to the last stop of any run.
    pub(super) steps: Cell<u64>,
    /// The furthest place that the user is known to have been at.
    furthest: RefCell<Vec<u64>>,
    /// By path.
    checkpoints: RefCell<Vec<(Vec<u64>, Rc<Checkpoint>)>>,
}

impl Trial {
    /// The path of the stop with which it begins.
    pub const START: &[u64] = &[1, 1];

    pub fn new(fragment: Fragment) -> Self {
        Self {
            fragment,
            failure: RefCell::default(),
            result: RefCell::default(),
            pause_at: Cell::default(),
            steps: Cell::default(),
            furthest: RefCell::default(),
            checkpoints: RefCell::default(),
        }
    }

    pub fn failure(&self) -> Option<(Halt, Folded)> {
        self.failure.borrow().clone()
    }

    /// The path of its failure, if that has been seen.
    pub fn end(&self) -> Option<Vec<u64>> {
        Some(self.failure.borrow().as_ref()?.1.path.clone())
    }

    pub fn result(&self) -> Option<Value> {
        self.result.borrow().clone()
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// Notes that the user is at this path, and gives the furthest so far.
    pub fn reach(&self, path: &[u64]) -> Vec<u64> {
        let furthest = self.furthest.take().max(path.to_vec());
        self.furthest.replace(furthest.clone());
        furthest
    }

    /// Whether this is the path of its failure, which is no event of a run.
    pub fn fails_at(&self, path: &[u64]) -> bool {
        self.end().as_deref() == Some(path)
    }

    /// The paths of the checkpoints that lie before one, the latest first.
    pub fn checkpoints_before(&self, end: &[u64]) -> Vec<Vec<u64>> {
        let checkpoints = self.checkpoints.borrow();
        let paths = checkpoints.iter().rev().map(|(path, _)| path);
        paths.filter(|path| path[..] < *end).cloned().collect()
    }

    /// The last checkpoint from which a run still gives all events between these paths.
    pub(super) fn checkpoint_for(
        &self,
        after: &[u64],
        until: Option<&[u64]>,
    ) -> Option<(Vec<u64>, Rc<Checkpoint>)> {
        let serves = |path: &[u64]| path <= after && until.is_none_or(|until| path < until);
        let checkpoints = self.checkpoints.borrow();
        checkpoints.iter().rfind(|(path, _)| serves(path)).cloned()
    }

    /// Hears of a stop of a run, whose last checkpoint was at `saved_at` steps. Says whether to pause.
    pub(super) fn pass(&self, path: &[u64], frames: Frames, saved_at: &mut Option<u64>) -> bool {
        let steps = frames.steps();
        self.steps.set(steps);
        let spacing = SPACING.max(frames.len() as u64 * STEPS_PER_FRAME);
        let is_due = steps - *saved_at.get_or_insert(steps) >= spacing;
        if is_due {
            *saved_at = Some(steps);
            self.keep(path, frames);
        }
        let is_over = |(most, time)| steps >= most || (is_due && Instant::now() > time);
        self.pause_at.get().is_some_and(is_over)
    }

    /// Keeps the checkpoints that lie nearest to this one.
    fn keep(&self, path: &[u64], frames: Frames) {
        let checkpoints = &mut *self.checkpoints.borrow_mut();
        let position = checkpoints.binary_search_by(|(other, _)| other[..].cmp(path));
        let (Err(position), Some(checkpoint)) = (position, frames.checkpoint()) else {
            return;
        };
        checkpoints.insert(position, (path.to_vec(), Rc::new(checkpoint)));
        if checkpoints.len() > MOST_CHECKPOINTS {
            checkpoints.remove(if position == MOST_CHECKPOINTS {
                0
            } else {
                MOST_CHECKPOINTS
            });
        }
    }
}

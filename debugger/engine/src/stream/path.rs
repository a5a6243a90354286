//! Names the events of a folded call's run, at a constant cost for each however deep the stack is.
//!
//! A path has one count of events for the folded call itself, and one for each frame on the stack.
//! Calls off a path do not change it, so they can be skipped. Paths compare in the order of time.

/// The path of the current event.
pub(crate) struct Path {
    counts: Vec<u64>,
    /// For each count, the `clock` of its last change. They grow inwards.
    changes: Vec<u64>,
    clock: u64,
}

impl Path {
    pub(super) fn at(counts: Vec<u64>) -> Self {
        Self {
            changes: vec![1; counts.len()],
            counts,
            clock: 1,
        }
    }

    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    pub(super) fn frames(&self) -> usize {
        self.counts.len() - 1
    }

    /// The path of the call that made the innermost frame.
    pub(super) fn call(&self) -> &[u64] {
        &self.counts[..self.frames()]
    }

    /// Counts an event of the innermost frame.
    pub(super) fn count(&mut self) {
        let level = self.frames();
        self.clock += 1;
        self.counts[level] += 1;
        self.changes[level] = self.clock;
    }

    pub(super) fn enter(&mut self) {
        self.counts.push(0);
        self.changes.push(self.clock);
    }

    pub(super) fn leave(&mut self) {
        self.counts.pop();
        self.changes.pop();
    }
}

/// A path that the run has yet to come to.
pub(super) struct Marker<'a> {
    counts: &'a [u64],
    /// How many leading counts the current path has in common with it.
    common: usize,
    pub is_reached: bool,
}

impl<'a> Marker<'a> {
    /// For a run that begins at `start`, which is no later.
    pub fn new(counts: &'a [u64], start: &Path) -> Self {
        let pairs = counts.iter().zip(&start.counts);
        let common = pairs.take_while(|(own, other)| own == other).count();
        Self {
            counts,
            common,
            is_reached: common == counts.len(),
        }
    }

    /// Must be told of every change to the last count of the path.
    pub fn follow(&mut self, path: &Path) {
        let level = path.frames();
        self.common = self.common.min(level);
        if self.common == level && self.counts.get(level) == Some(&path.counts[level]) {
            self.common += 1;
        }
        self.is_reached |= self.common == self.counts.len();
    }

    /// Whether it lies inside the innermost frame.
    pub fn is_within(&self, path: &Path) -> bool {
        self.common >= path.frames() && self.counts.len() > path.frames()
    }
}

/// A path that one run has passed.
#[derive(Default)]
pub(crate) struct Passed {
    pub counts: Vec<u64>,
    clock: u64,
}

impl Passed {
    /// Copies only the counts that have changed since it was last moved.
    pub fn move_to(&mut self, path: &Path) {
        let unchanged = path.changes.partition_point(|&at| at <= self.clock);
        self.counts.truncate(unchanged);
        self.counts.extend(&path.counts[self.counts.len()..]);
        self.clock = path.clock;
    }
}

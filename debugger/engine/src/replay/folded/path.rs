//! Follows the path of a folded call's run, in the sense of `run::folded`, at a constant cost for
//! each event however deep the stack is. Paths compare in the order of time.

/// The path of the current event.
pub(super) struct Path {
    counts: Vec<u64>,
}

impl Path {
    pub fn new() -> Self {
        Self { counts: vec![0] }
    }

    pub fn frames(&self) -> usize {
        self.counts.len() - 1
    }

    /// The path of the call that made the innermost frame.
    pub fn call(&self) -> &[u64] {
        &self.counts[..self.frames()]
    }

    /// Counts an event of the innermost frame.
    pub fn count(&mut self) {
        let level = self.frames();
        self.counts[level] += 1;
    }

    pub fn enter(&mut self) {
        self.counts.push(0);
    }

    pub fn leave(&mut self) {
        self.counts.pop();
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
    pub fn new(counts: &'a [u64]) -> Self {
        Self {
            counts,
            common: 0,
            is_reached: counts.is_empty(),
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

/// A path that the run has passed.
#[derive(Default)]
pub(super) struct Bookmark {
    pub counts: Vec<u64>,
    /// How many leading counts have not changed since.
    unchanged: usize,
}

impl Bookmark {
    /// Must be told of every change to the last count of the path.
    pub fn follow(&mut self, path: &Path) {
        self.unchanged = self.unchanged.min(path.frames());
    }

    pub fn move_to(&mut self, path: &Path) {
        self.counts.truncate(self.unchanged);
        self.counts.extend(&path.counts[self.unchanged..]);
        self.unchanged = self.counts.len();
    }
}

//! Numbers by which the client names things that last until the program moves.
//!
//! Invariant: ids lie in 1..2^31, and one that has lapsed is not given out again for a billion more.

use crate::failure::{Failure, Result};

const START_OVER_AT: i64 = 1 << 30;

pub struct Handles<T> {
    /// What they stand for, in an error message.
    kind: &'static str,
    first: i64,
    items: Vec<T>,
}

impl<T> Handles<T> {
    pub fn new(kind: &'static str) -> Self {
        Self {
            kind,
            first: 1,
            items: Vec::new(),
        }
    }

    pub fn add(&mut self, item: T) -> i64 {
        self.items.push(item);
        self.first + self.items.len() as i64 - 1
    }

    pub fn get(&self, id: i64) -> Result<&T> {
        let index = usize::try_from(id.saturating_sub(self.first)).ok();
        index
            .and_then(|index| self.items.get(index))
            .ok_or(Failure::Lapsed {
                kind: self.kind,
                id,
            })
    }

    pub fn lapse(&mut self) {
        self.first = (self.first - 1 + self.items.len() as i64) % START_OVER_AT + 1;
        self.items.clear();
    }
}

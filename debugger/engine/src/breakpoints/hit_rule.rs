//! Hit conditions: which hits of a breakpoint count.

use crate::{Error, Result};

/// A test of the number of hits so far, this one included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum HitRule {
    #[default]
    Always,
    /// From the first to the last, both included.
    Between(u64, u64),
    Every(u64),
}

impl HitRule {
    /// Reads `N`, or `N` after one of `== > >= < <= %`.
    pub fn parse(text: &str) -> Result<Self> {
        let (operator, count) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        Ok(match (operator.trim(), count.trim().parse::<u64>()) {
            ("" | "=" | "==", Ok(count)) => Self::Between(count, count),
            (">=", Ok(count)) => Self::Between(count, u64::MAX),
            (">", Ok(count)) => Self::Between(count.saturating_add(1), u64::MAX),
            ("<=", Ok(count)) => Self::Between(1, count),
            ("<", Ok(count)) => Self::Between(1, count.saturating_sub(1)),
            ("%", Ok(count @ 1..)) => Self::Every(count),
            _ => return Err(Error::BadHitCondition(text.to_owned())),
        })
    }

    /// How many more hits fail the test, after so many.
    pub fn misses_after(self, hits: u64) -> u64 {
        match self {
            Self::Always => 0,
            Self::Between(first, last) if hits < last => first.saturating_sub(hits + 1),
            Self::Between(..) => u64::MAX,
            Self::Every(count) => count - 1 - hits % count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passing(text: &str) -> Vec<u64> {
        let rule = HitRule::parse(text).unwrap();
        (1..=7)
            .filter(|hit| rule.misses_after(hit - 1) == 0)
            .collect()
    }

    #[test]
    fn each_operator_selects_its_hits() {
        assert_eq!(passing("3"), [3]);
        assert_eq!(passing(" >= 6"), [6, 7]);
        assert_eq!(passing(">6"), [7]);
        assert_eq!(passing("< 3"), [1, 2]);
        assert_eq!(passing("<=1"), [1]);
        assert_eq!(passing("% 3"), [3, 6]);
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "x", "% 0", "-1", "3 4"] {
            assert!(HitRule::parse(text).is_err(), "{text}");
        }
    }
}

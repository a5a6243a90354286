//! Regular expressions: the builtins beneath `regex.resid`, and the matcher `toMatch`.
//!
//! Invariant: `regex-automata` does all matching. This module gives it the library's dialect, and
//! turns its byte offsets into positions of code points.

mod cache;
mod class;
mod expectation;
mod pattern;
mod prefixes;
mod search;
mod source;

pub use cache::Cache;
pub use expectation::matches;
pub use search::{Regex, Subject};

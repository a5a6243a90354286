//! The tools' dealings with the system: streams, signals, mounts, children, the cache, line tables.
//!
//! Invariant: nothing that a tool inherits from its parent changes what it does, or loses what it
//! writes. This crate knows nothing of the language.

mod cache;
mod lines;
mod mounts;
mod processes;
mod signals;
mod streams;

pub use cache::{CacheError, cache_folder, lease, trim_cache};
pub use lines::{SourceLine, dwarf_of, source_lines};
pub use mounts::forbids_running;
pub use processes::wait_at_most;
pub use signals::{heeded, settle_signals};
pub use streams::{Stream, Waiting, drop_stalled_output};

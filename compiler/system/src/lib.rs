//! What a tool inherits from its parent and cannot choose: streams, signal settings and mounts.
//!
//! Invariant: none of these changes what a tool does, or loses what it writes. This crate knows
//! nothing of Resid.

mod mounts;
mod signals;
mod streams;

pub use mounts::forbids_running;
pub use signals::{heeded, settle_signals};
pub use streams::{Stream, Waiting, drop_stalled_output};

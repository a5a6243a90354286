//! Code that we add to a process, so that what is of no interest costs no stop.

mod capture;
mod exits;
mod storage;
mod stubs;
mod translate;

pub(crate) use capture::{Capture, Records, put, put_bytes, recorded, trap_if_recorded};
pub(crate) use exits::{exits_of, saved_frame_pointer};
pub(crate) use stubs::{Instance, Probe, Workspace};
pub(crate) use translate::Translator;

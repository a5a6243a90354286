//! Moves the program forwards until its goal is reached or something else is worth reporting.
//!
//! Invariant: each arrival at a stop is judged exactly once, however often the run is interrupted.

mod abort;
mod goal;
mod loans;
mod logs;
mod runner;
mod stepper;
mod trial;

pub(crate) use abort::read_abort_message;
pub(crate) use goal::Goal;
pub(crate) use runner::Runner;
pub(crate) use stepper::Outcome;
pub(crate) use trial::{TrialOutcome, TrialRunner};

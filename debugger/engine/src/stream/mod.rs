//! The one stream of events that a running program gives, from machine code and the evaluator alike.
//!
//! Steps, searches backwards and queries are each a [`Visitor`] of it. A [`Stream`] runs a process
//! along a [`Course`], and at a folded call hands over to an [`Evaluation`], which also works alone.
//!
//! Invariant: a visitor gets each event at most once, however often the run is interrupted. It gets
//! all that it asks for, and perhaps others.

mod evaluator;
mod machine;
mod passing;
mod path;
mod position;
mod scene;
mod trial;
mod visitor;

pub(crate) use evaluator::{Evaluation, Reached};
pub(crate) use machine::{Course, Ending, Stream};
pub(crate) use path::Passed;
pub(crate) use position::{Caller, FrameId, Position};
pub(crate) use scene::Scene;
pub(crate) use trial::Trial;
pub(crate) use visitor::{Event, Flow, Needs, Nobody, Pace, Returned, Setback, Streamed, Visitor};

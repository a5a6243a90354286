//! Going backwards, by running a copy of the program forwards again.
//!
//! A Resid program is a function of its effects' results. While it is `running` live, `record` has it
//! `log` those results and forks `checkpoints`. To go back, `search` replays copies of checkpoints to
//! find the last stop that is `wanted`, and `travel` brings a further copy to that `moment`. That copy
//! then stands in for the program, which waits frozen until the copy catches up with it. A `tour`
//! takes a copy through all of the run, for a query.

mod checkpoints;
mod control;
mod folded;
mod goto;
mod here;
mod log;
mod moment;
mod motions;
mod onward;
mod origin;
mod record;
mod retrospect;
mod running;
mod scan;
mod search;
mod tour;
mod trail;
mod travel;
mod values;
mod wanted;
mod whole_run;

pub(crate) use control::ControlBlock;
pub(crate) use goto::{Landing, Landmark};
pub(crate) use here::Here;
pub(crate) use moment::{Mark, Moment, Spot};
pub(crate) use retrospect::{Host, Retrospect, TrialRun};
pub(crate) use running::{Live, Running};
pub(crate) use tour::{Leg, Tour, TourEnd};
pub(crate) use travel::Traveller;

//! Questions about the whole run: `calls`, `hits` and `printed`.
//!
//! A query's `subject` has *arrivals*, which are numbered from zero in the order of time. A `survey`
//! tours the run once, with stubs that note a verdict on each arrival, and keeps only counts at some
//! milestones. The values of a row are read by a `collector`, which goes back for just that arrival.
//! So a row that is not shown costs no stop and no memory, and any row can be had later.

mod collector;
mod list;
mod pending;
mod printed;
mod pulse;
mod reading;
mod rows;
mod sieve;
mod subject;
mod survey;
mod verdicts;

pub(crate) use list::List;
pub use rows::{CallEnd, Detail, Listing, Progress, Query, Row};

//! Answers questions from a saved Resid graph: `why-here`, `resid-why` and `resid-graph`.
//!
//! Invariant: every answer comes from the graph alone, which holds the source text too. What only a
//! live program knows, the values of its variables, is added by the caller.
#![warn(missing_docs)]

mod advice;
mod bodies;
mod body;
mod calls;
mod cause;
mod describe;
pub mod editor;
mod folded;
mod forms;
mod graph_tool;
mod here;
mod known;
mod notes;
mod output;
mod profile;
pub mod query;
mod report;
mod save;
mod select;
mod sharing;
mod table;
mod target;
mod waiting;
mod why_tool;

pub use cause::inputs_behind;
pub use describe::{Place, escaped, node_line};
pub use folded::{folded_under, is_made_of_literals};
pub use graph_tool::{GraphTool, profile_page};
pub use here::{Input, Subject, WhyHere, why_here, why_in_folded_call};
pub use known::{Known, derived_from};
pub use profile::{MOST_PROFILED_FRAMES, Profile};
pub use save::{Destination, SaveError};
pub use select::QueryError;
pub use target::{Build, TargetError, open_graph, open_graph_beside, output_of};
pub use waiting::{Step, waits_for};
pub use why_tool::Why;

use output::finish;
use select::node_named;
use target::Target;

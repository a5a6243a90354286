//! An editor's questions about the text of a program: what a name means, what is in scope at a
//! place, and what became of an expression.
//!
//! They are asked of a graph in memory, which may have errors and need not be reduced.

mod declaration;
mod hover;
mod members;
mod occurrences;
mod scope;
mod tree;

pub use crate::notes::{Remark, remarks};
pub use declaration::{Declaration, Sort, outline};
pub use hover::{Hover, Reduction, folded_values, hover};
pub use members::{Surroundings, subject_at};
pub use occurrences::{Occurrence, all_occurrences, imported_at, occurrences_at};

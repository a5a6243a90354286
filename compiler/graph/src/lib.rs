//! Resid's knowledge graph: nodes, edges, types, values and their file.
//!
//! Every phase of the compiler takes its input from one [`Graph`] and adds its findings to it, and
//! the tools answer from the saved graph alone. [`Kind`] says what a node was written as, and
//! [`Op`] what it does when it runs.

mod authority;
mod builtin;
mod code;
mod diagnostic;
mod fact;
mod file;
mod graph;
mod ids;
mod invariants;
mod kind;
pub mod layout;
mod names;
mod node;
mod op;
mod paged;
mod program;
mod range;
mod scope;
mod source;
mod spelling;
mod stack;
mod storage;
mod symbols;
mod trace;
mod types;
mod unparse;
mod value;
pub mod view;

pub use authority::{Capabilities, Effects, Family};
pub use builtin::{Builtin, Signature, Simple};
pub use code::{Anchor, AnchorKind, Code, CodeRange, InlinedCall, Site, Slot};
pub use diagnostic::{Diagnostic, Edit};
pub use fact::{Check, Fact, Keeper, Sharing};
pub use file::{
    Contents, DIGESTS_SYMBOL, Digests, FileError, FileSums, HASH_SYMBOL, Spoilt, graph_path,
    is_source_path, map_file,
};
pub use graph::Graph;
pub use ids::{FileId, Name, NodeId, TypeId};
pub use invariants::{Problem, Violation, is_walkable, violations};
pub use kind::Kind;
pub use node::{BudgetKind, Derive, Flags, Literal, Provenance, Reason, Rule, State};
pub use op::{BinaryOp, FAILURE_VARIANT, Op, SUCCESS_VARIANT, UnaryOp};
pub use program::{Entry, Program};
pub use range::Range;
pub use source::{Origin, Position, Source, Span};
pub use spelling::{Step, is_name_letter, words};
pub use stack::{fitting_stack_size, on_large_stack};
pub use trace::{Ending, Trace, TracedCall};
pub use types::{Field, IntType, Shape, Type, Types, Variant};
pub use unparse::{Listing, unparse};
pub use value::{Keys, Map, Parts, Typed, Value};

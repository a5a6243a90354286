//! The commands of `resid-debug`, and its prompt.
//!
//! `commands` holds the one table from which commands are run, completed and explained, and `show`
//! draws stops and source. Two front doors lead to them: [`Arguments::run`] for the prompt, which
//! owns its program, and [`Interpreter`] for an editor's console, which only borrows one.
#![warn(missing_docs)]

mod arguments;
mod commands;
mod complete;
mod error;
mod interpreter;
mod prompt;
mod screen;
mod show;

pub use arguments::{Arguments, Script, Step, with_gdb_spellings};
pub use commands::{describe_hop, describe_row};
pub use error::Error;
pub use interpreter::{Interpreter, Reply, complete, doubtful_command, is_command};
pub use screen::Target;

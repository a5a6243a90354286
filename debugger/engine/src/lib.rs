//! The Resid debugger's engine: processes, breakpoints, stepping and values, behind one facade.
//!
//! A [`Debugger`] stays on the thread that made it, which needs the stack that
//! [`resid_graph::on_large_stack`] gives. A front end moves the program like this:
//!
//! ```no_run
//! # use resid_engine::{Debugger, Event, Launch, Motion, Options, Spec};
//! # fn demo(debugger: &mut Debugger) -> resid_engine::Result<()> {
//! debugger.add_breakpoint(Spec::Function("price".into()), Options::default())?;
//! debugger.launch(&Launch::default())?;
//! debugger.resume(Motion::Continue)?;
//! loop {
//!     match debugger.wait()? {
//!         Event::Log(message) => println!("{message}"),
//!         Event::Woken => {} // Serve other requests here.
//!         Event::Stopped(_) | Event::Exited(_) => break,
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! From the bottom up: `target` is the process or core file, `program` the binary and its graph,
//! and `stack` the frames of both the machine and the evaluator. `values` and `expression` read
//! them, and a `probe` tests them inside the process. `stream` gives the events of a run, from the
//! machine and the evaluator alike. Its visitors are in `replay`, which records the run and goes back
//! in it, and in `run`, which moves the program until its goal or one of the `breakpoints` says stop.
//! A `query` asks about the whole run. A `recording` is a run in a file.
//! `follow` traces a value through the expressions of a function.
#![warn(missing_docs)]

mod binding;
mod breakpoints;
mod data;
mod debugger;
mod error;
mod event;
mod expression;
mod follow;
mod formula;
mod probe;
mod profile;
mod program;
mod query;
mod recording;
mod replay;
mod run;
mod stack;
mod stream;
mod target;
mod values;
mod x86_64;

pub use binding::{Bound, Spec};
pub use breakpoints::{Breakpoint, Options};
pub use data::{
    Children, Completion, CompletionKind, Datum, FoldedValue, Frame, Freshness, HistoryStatus,
    Instruction, Location, Role, Round, Rounds, SourceFile, StepTarget, Style, Summary, Variable,
};
pub use data::{Hop, Link, Maker, Trail};
pub use debugger::{DEFAULT_HISTORY_LIMIT, Debugger, State, ValueOrigin};
pub use error::{Error, Result, Unreadable};
pub use event::{Abort, AbortFilter, Change, Destination, Event, Motion, Stop, StopReason};
pub use program::{Build, read_source};
pub use query::{CallEnd, Detail, Listing, Progress, Query, Row};
pub use resid_graph::{Entry, FileId, NodeId, Spoilt};
pub use target::{Console, Exit, Interrupter, Launch, OutputSink, OutputStream, Signal};

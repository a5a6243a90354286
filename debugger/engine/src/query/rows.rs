//! A query and its answer, as plain data.

use crate::{Location, OutputStream, Spec};

/// A question about the run so far, or about all of a recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    /// The calls of a function, in the order in which they begin.
    Calls {
        /// Named as for a breakpoint.
        function: String,
        /// Over the arguments and `result`. One that names `result` holds only for calls that return.
        condition: Option<String>,
    },
    /// The arrivals at a location.
    Hits {
        /// Where.
        location: Spec,
        /// Which of them.
        condition: Option<String>,
        /// Expressions to show for each. Without any, a row has the frame's arguments.
        values: Vec<String>,
    },
    /// The statements that printed this text, or a part of it where several did so together.
    Printed(String),
    /// The same within the first lines of one stream, so that the last row is the statement that
    /// ended a given line of output.
    Line {
        /// Which stream.
        stream: OutputStream,
        /// The line, from 1.
        number: u64,
        /// Its text, or the end of that.
        text: String,
    },
}

/// The answer to a query. Its rows are numbered from 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// All rows; or if there are many, the first and the last. [`Debugger::rows`](crate::Debugger::rows) gives the others.
    pub rows: Vec<Row>,
    /// How many rows there are.
    pub count: u64,
    /// How many calls, arrivals or prints were looked at.
    pub total: u64,
    /// Where the count begins, if history does not reach back to the start of the run.
    pub begins_at: Option<Location>,
    /// Whether a pause has cut the count short, or the reading of the rows.
    pub is_interrupted: bool,
    /// Whether the count ends where a replay differs from its recording.
    pub has_diverged: bool,
}

/// One call, arrival or print. [`Destination::Row`](crate::Destination::Row) leads there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// From 1.
    pub number: u64,
    /// The function that is called, or that holds the statement.
    pub function: String,
    /// The call or the statement. The program's entry has no call, and gives its own place.
    pub location: Location,
    /// Whether it happened in a call that ran at compile time.
    pub is_compile_time: bool,
    /// The name and the text of each argument, or of each expression that was asked for.
    pub values: Vec<(String, String)>,
    /// What is particular to its kind of query.
    pub detail: Detail,
    /// Why the condition could not be evaluated. Such a row is listed, as a breakpoint would stop.
    pub failure: Option<String>,
}

/// What a [`Row`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    /// A call.
    Call(CallEnd),
    /// An arrival at a statement.
    Hit,
    /// What a statement printed; if that is long, the part around the text.
    Output(OutputStream, String),
}

/// What became of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallEnd {
    /// It returned this, or `Void`.
    Returned(Option<String>),
    /// It is still running at the newest moment.
    Running,
    /// An abort, or the end of the recording, came first.
    Never,
    /// A pause came before that was found out.
    Unknown,
}

/// How far a query has come. It is reported once a second, after the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The rows so far.
    pub count: u64,
    /// The calls, arrivals or prints so far.
    pub total: u64,
    /// How much of the run lies behind, if its length is known.
    pub percent: Option<u8>,
}

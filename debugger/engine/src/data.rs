//! The plain data in which the engine describes a stopped program. Front ends only format it.

use std::path::PathBuf;

use resid_graph::{FileId, Graph, NodeId, TypeId, Value};

/// A run of source text. Lines and columns count from 1, and columns count code points.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// See [`Debugger::source`](crate::Debugger::source).
    pub file: FileId,
    /// The file's path as it was typed when building, or its new one if the project has moved.
    pub file_name: String,
    /// Where it starts.
    pub line: u32,
    /// Where it starts.
    pub column: u32,
    /// The line of its end.
    pub end_line: u32,
    /// The column just past its end.
    pub end_column: u32,
}

impl Location {
    pub(crate) fn of(graph: &Graph, node: NodeId) -> Self {
        let span = graph.span(node);
        let source = graph.source(span.file);
        let (start, end) = (source.position(span.start), source.position(span.end));
        Self {
            file: span.file,
            file_name: source.path.clone(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }
}

impl std::fmt::Display for Location {
    /// `FILE:LINE`.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file_name, self.line)
    }
}

/// One activation of a Resid function. The runtime's own frames are never shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// From 0, the innermost.
    pub index: usize,
    /// The name in the source, also for a specialised copy.
    pub function: String,
    /// The statement that is about to run, or the expression or call that is running.
    pub location: Location,
    /// The node at that location.
    pub node: NodeId,
    /// The pc or return address; for a compile-time frame, the anchor of the folded call.
    pub pc: u64,
    /// Whether the call ran while compiling, and is being run again in the evaluator.
    pub is_compile_time: bool,
    /// Whether it is optimised code that lies in line in its caller's.
    pub is_inlined: bool,
    /// Whether the pc is at the start of a statement.
    pub is_at_statement: bool,
}

/// A handle on a value, which is read only as far as it is shown. It lapses on resuming.
#[derive(Clone, Debug)]
pub struct Datum {
    pub(crate) ty: TypeId,
    pub(crate) place: Place,
}

/// Where a value is.
#[derive(Clone, Debug)]
pub(crate) enum Place {
    /// In the graph or the evaluator.
    Known(Value),
    /// In the program's memory, stored at this address.
    Memory(u64),
    /// Taken from a register: the bytes that a slot would start with.
    Register([u8; 16]),
    /// Nowhere, for this reason, which is shown between `<` and `>`.
    Unavailable(String),
}

/// A variable, a part of a value, or the result of an expression.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// Its name, such as `total`, `row` or `[3]`, or the text of the expression.
    pub name: String,
    /// Its type as Resid writes it.
    pub type_name: String,
    /// Its value in the default [`Style`], or `<why it cannot be shown>`.
    pub text: String,
    /// What it is to its frame.
    pub role: Role,
    /// Whether the compiler knew the value.
    pub is_constant: bool,
    /// Where it is declared, if it is a variable of the program.
    pub declaration: Option<Location>,
    /// What [`Debugger::children`](crate::Debugger::children) lists.
    pub children: Children,
    /// Where it is stored, if in the program's memory.
    pub address: Option<u64>,
    /// For asking more about it.
    pub datum: Datum,
}

/// What a [`Variable`] is to its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A parameter.
    Argument,
    /// A variable that a closure copied.
    Capture,
    /// A binding.
    Local,
    /// Not a variable: a part or a result.
    Value,
}

/// The parts of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Children {
    /// It has none.
    None,
    /// So many fields, payloads or captures.
    Named(usize),
    /// So many elements or entries, which may be very many.
    Indexed(usize),
}

/// How to write a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// The base of integers: 2, 8, 10 or 16.
    pub radix: u32,
    /// Roughly how many characters to write before cutting it short with `...`.
    pub limit: usize,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            radix: 10,
            limit: 1000,
        }
    }
}

/// One of the program's source files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceFile<'a> {
    /// Its id in locations.
    pub file: FileId,
    /// Its path as it was typed when building, or its new one if the project has moved.
    pub name: &'a str,
    /// Its absolute path. The file may no longer be there.
    pub path: PathBuf,
    /// The text that was compiled, by line or whole.
    pub text: &'a resid_graph::Source,
}

/// How a source file on disk compares with the text that was compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// It is the same.
    Current,
    /// It has changed.
    Edited,
    /// It cannot be read.
    Missing,
    /// It is a module of the standard library, which has no file.
    BuiltIn,
}

impl Freshness {
    /// Whether a new build would read something else.
    pub fn has_changed(self) -> bool {
        matches!(self, Self::Edited | Self::Missing)
    }
}

/// An expression that the compiler replaced by its value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FoldedValue {
    /// The node that holds the value.
    pub node: NodeId,
    /// Where the expression is.
    pub location: Location,
    /// Its source text.
    pub expression: String,
    /// Its value.
    pub value: String,
}

/// A call on the current line that [`Motion::StepInto`](crate::Motion::StepInto) can enter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepTarget {
    /// The call.
    pub node: NodeId,
    /// Its source text.
    pub label: String,
    /// Where it is.
    pub location: Location,
}

/// One machine instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instruction {
    /// Where it is.
    pub address: u64,
    /// Its bytes, without our patches. Empty if it is padding outside the program's code.
    pub bytes: Vec<u8>,
    /// In Intel syntax, with the name of what it calls.
    pub text: String,
    /// The symbol that holds it, and its offset there.
    pub symbol: Option<(String, u64)>,
    /// The node that it computes, and that node's place.
    pub node: Option<(NodeId, Location)>,
}

/// A word that can complete what the user is typing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Completion {
    /// The whole word.
    pub text: String,
    /// The byte of the typed text at which the word starts.
    pub start: usize,
    /// What it names.
    pub kind: CompletionKind,
}

/// What a [`Completion`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CompletionKind {
    /// A variable in scope.
    Variable,
    /// A field of a record.
    Field,
    /// A function of the program.
    Function,
    /// A source file, with a `:` after it.
    File,
}

/// Facts about a binary and its graph.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// Function symbols in the binary.
    pub symbols: usize,
    /// Rows of its line table that have a source line.
    pub line_rows: usize,
    /// Those of the rows whose address belongs to no node; zero in a sound build.
    pub rows_without_node: usize,
    /// Nodes in the graph.
    pub nodes: usize,
    /// Source files.
    pub files: usize,
}

/// The activations that tail calls have given one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rounds {
    /// Newest first, beginning with the current one.
    pub rounds: Vec<Round>,
    /// Whether the last of them is the loop's first.
    pub is_complete: bool,
}

/// One call in a chain of tail calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Round {
    /// The name in the source.
    pub function: String,
    /// The name and the text of each argument, or of each expression that was asked for.
    pub values: Vec<(String, String)>,
}

/// The statements that a value has passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trail {
    /// Newest first.
    pub hops: Vec<Hop>,
    /// The number of the first, for [`Debugger::hop_of_trail`](crate::Debugger::hop_of_trail).
    pub first: usize,
    /// Why it ends before the value was made, if it does.
    pub cut: Option<String>,
}

/// A statement that a value has passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hop {
    /// How the statement handed it on.
    pub link: Link,
    /// The source text that gave it, or gave what held it.
    pub expression: String,
    /// The way from that into the value, such as `.lines[3]`.
    pub part: String,
    /// The function of the statement.
    pub function: String,
    /// Where the expression is; for a variable, the statement.
    pub location: Location,
    /// Whether it ran while compiling.
    pub is_compile_time: bool,
    /// What the expression is, if the trail ends with it.
    pub maker: Option<Maker>,
}

/// How a statement handed a value on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// By a binding, a pattern or a loop.
    Bound,
    /// As an argument.
    Passed,
    /// As a result.
    Returned,
    /// In a closure.
    Captured,
    /// As an arm or the result of a block, within a larger statement.
    Chosen,
}

/// What ends a trail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    /// An operation at run time.
    Computation,
    /// A value that is written out in the source.
    Literal,
    /// A builtin that read it from outside.
    Effect,
    /// An operation that the compiler ran.
    Fold,
    /// An operation that passed on one of several values, and it cannot be told which.
    Unknown,
}

/// How much of the run is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryStatus {
    /// The most bytes that it may take; zero if recording is off.
    pub limit: u64,
    /// The bytes that checkpoints and logged effects take.
    pub used: u64,
    /// How many frozen copies of the program there are.
    pub checkpoints: usize,
    /// Whether its oldest part has been dropped.
    pub is_cut: bool,
    /// Whether the program is being shown at an earlier moment than its newest.
    pub is_in_past: bool,
}

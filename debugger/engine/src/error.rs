//! What can go wrong, in the user's terms. No error ends the debugger or harms the program.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a request to the engine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed. Its text gives the cause, and any remedy on a line that begins `help:`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message is its variant's description.
pub enum Error {
    #[error("cannot open {}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
    #[error("{} is not a program that residc built\nhelp: give a `.resid` file, or the output of `residc`", .0.display())]
    NotAProgram(PathBuf),
    #[error("{} has been stripped of its symbols\nhelp: use the binary as `residc` wrote it", .0.display())]
    Stripped(PathBuf),
    #[error(transparent)]
    Graph(#[from] resid_explain::TargetError),
    /// The graph has no such node, place or name.
    #[error(transparent)]
    Query(#[from] resid_explain::QueryError),
    /// The compiler's rendered diagnostics.
    #[error("{0}")]
    Build(String),
    #[error("a test block can be chosen only from a `.resid` file")]
    TestOfBinary,
    #[error("cannot start {}: {cause}", binary.display())]
    Launch { binary: PathBuf, cause: String },
    #[error("cannot attach to process {pid}: {cause}")]
    Attach { pid: u32, cause: String },
    #[error("{} is not a core file of an x86-64 Linux program", .0.display())]
    NotACore(PathBuf),
    #[error("{} comes from another program than {}\nhelp: give the very binary that dumped it", core.display(), binary.display())]
    ForeignCore { core: PathBuf, binary: PathBuf },

    #[error("{} {problem}\nhelp: a recording is what a program writes under `RESID_RECORD=PATH`", path.display())]
    BadRecording { path: PathBuf, problem: String },
    #[error("{} is a recording of format {version}, which this version cannot read\nhelp: use the tools that built its program, or newer ones", path.display())]
    NewerRecording { path: PathBuf, version: u32 },
    #[error("{} is a recording of another program than {}\nhelp: give the build that made it, or one of the very same sources", recording.display(), target.display())]
    OtherProgram { recording: PathBuf, target: PathBuf },
    #[error("cannot find the graph of the program that {} recorded, at {} or beside the recording\nhelp: name that build after the recording, or its sources", recording.display(), graph.display())]
    NoGraphForRecording { recording: PathBuf, graph: PathBuf },
    #[error("cannot write {}: {cause}\nhelp: name a new file, in a folder that you can write to", path.display())]
    CannotSave { path: PathBuf, cause: io::ErrorKind },
    #[error("history does not reach back to the start of the run: {0}")]
    PartialHistory(&'static str),
    #[error(
        "no process is attached\nhelp: attach to one that is recording, or use `resid-debug --replay PATH`"
    )]
    NotAttached,
    #[error("the process is not recording\nhelp: start it with `RESID_RECORD=PATH`")]
    NotRecording,
    #[error("a replay cannot be profiled\nhelp: open the build itself, with `file TARGET`")]
    ProfileOfReplay,
    #[error("a replay cannot run on by itself\nhelp: use `kill`")]
    CannotDetachReplay,
    #[error(transparent)]
    Cache(#[from] resid_system::CacheError),

    #[error("the program is not running\nhelp: start it with `run`")]
    NotRunning,
    #[error("the program is running\nhelp: pause it first")]
    Running,
    #[error("a core file cannot run\nhelp: `run` starts the program afresh")]
    CoreCannotRun,
    #[error(
        "optimised code {0}\nhelp: `run` starts the program afresh, in its debug twin; `replay` shows the run so far of a process that is recording"
    )]
    Optimised(&'static str),
    #[error("there is no frame {0}")]
    NoFrame(usize),
    #[error("the program is not inside any Resid function")]
    NoFrames,
    #[error("the outermost frame has no caller to return to\nhelp: use `continue`")]
    Outermost,
    #[error("the outermost frame has no caller to go back to\nhelp: use `reverse-continue`")]
    NoCaller,
    #[error("there is no history to go back in: {0}")]
    NoHistory(&'static str),
    #[error(
        "that happened before the recorded history begins\nhelp: `info history` says whether its limit has cut it"
    )]
    BeforeHistory,
    #[error(
        "`{0}` is not held by a variable\nhelp: `origin` takes a variable, or a field, an element or an entry that one has; for a key that is absent, follow its map"
    )]
    NoOrigin(String),
    #[error("no value is being followed here\nhelp: name one, as in `origin order.total`")]
    NoTrail,
    #[error("the trail of that value ends here\nhelp: `origin EXPR` follows one of its inputs")]
    EndOfTrail,
    #[error("the value's trail cannot be found in the recorded run")]
    TrailLost,
    #[error(
        "it has more than {0} hops\nhelp: `watch` and `reverse-continue` find where it last changed"
    )]
    LongTrail(usize),
    #[error("`{0}` reads no variable, so it never changes")]
    NothingToWatch(String),
    #[error("no statement has all of those variables in scope, so no round can show them")]
    NoRounds,
    #[error("there is no value `${0}`\nhelp: `print` numbers the values that it shows")]
    NoNumberedValue(String),
    #[error(
        "only the evaluator is running, so there is no machine code\nhelp: `step` and `next` go by statements"
    )]
    NoMachine,
    #[error("no expression is being stepped into\nhelp: name one, as in `debug price(3)`")]
    NoTrial,
    #[error(
        "it had its value before this evaluation began\nhelp: `why NAME` says what the compiler knew of it"
    )]
    BeforeTrial,
    #[error(
        "it was passed by the expression with which this evaluation began\nhelp: `bt` shows that call"
    )]
    PassedByTrial,
    #[error(
        "the history limit cannot be lowered while in the past\nhelp: go forwards to the newest moment first"
    )]
    LimitInPast,
    #[error(
        "a replay did not repeat the recorded run, perhaps for lack of memory\nhelp: the program is unharmed, and can go on forwards"
    )]
    Diverged,
    #[error("there is no list of rows\nhelp: `calls`, `hits` and `printed` make one")]
    NoList,
    #[error("there is no row {number}\nhelp: the last list has {count}, numbered from 1")]
    NoRow { number: u64, count: u64 },
    #[error("this run has no bookmark `{0}`\nhelp: `bookmark` lists them")]
    NoBookmark(String),
    #[error("`{0}` cannot name a bookmark\nhelp: use a word other than `start` and `end`")]
    BadBookmark(String),
    #[error("`hits` counts statements, not instructions\nhelp: write FILE:LINE, LINE or FUNCTION")]
    HitsOfAddress,
    #[error(
        "the text to look for is empty\nhelp: `printed \"\\n\"` lists every print that ends a line"
    )]
    NothingPrinted,
    #[error("interrupted")]
    Interrupted,

    #[error("there is no breakpoint {0}")]
    NoBreakpoint(u32),
    #[error("`{0}` is not a location\nhelp: write FILE:LINE, LINE, FUNCTION or *ADDRESS")]
    BadLocation(String),
    #[error("the program has no source file {name}\nhelp: its files are {known}")]
    NoFile { name: String, known: String },
    #[error("{name} could mean any of {matches}\nhelp: give more of the path")]
    AmbiguousFile { name: String, matches: String },
    #[error("{file} has no statement on or after line {line}")]
    NoStatement { file: String, line: u32 },
    #[error("there is no function `{name}`{}", suggestion.as_ref().map(|near| format!("\nhelp: did you mean `{near}`?")).unwrap_or_default())]
    NoFunction {
        name: String,
        suggestion: Option<String>,
    },
    #[error("`{0}` has no statement to stop at")]
    EmptyFunction(String),
    #[error(
        "`{0}` has no machine code: it is never called at run time\nhelp: `break {0}` still stops in its compile-time calls"
    )]
    NoMachineCode(String),
    #[error(
        "{0:#x} is not the start of an instruction of the program\nhelp: `disassemble` lists them"
    )]
    NotAnInstruction(u64),
    #[error("`{0}` is not a hit condition\nhelp: write a count such as `5`, `>= 5` or `% 5`")]
    BadHitCondition(String),
    #[error("a condition must be a Bool, but `{text}` has the type {ty}")]
    NotACondition { text: String, ty: String },
    /// An expression that does not parse, check or evaluate.
    #[error("{0}")]
    Expression(String),

    #[error(
        "the folded call `{call}` cannot be run again ({cause})\nhelp: build with `--no-reduce` to debug it"
    )]
    Replay { call: String, cause: String },
    #[error(transparent)]
    Memory(#[from] Unreadable),
    #[error("cannot read the binary's debug information: {0}")]
    Dwarf(#[from] gimli::Error),
    #[error("cannot control the program: {0}")]
    System(#[from] io::Error),
}

/// Memory that the program does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read memory at {address:#x}")]
pub struct Unreadable {
    /// Where the failed read began.
    pub address: u64,
}

impl Error {
    /// The evaluator has halted in a folded call, which it once ran to its end.
    pub(crate) fn replay(
        graph: &resid_graph::Graph,
        call: crate::NodeId,
        halt: resid_eval::Halt,
    ) -> Self {
        Self::Replay {
            call: graph.source_text(call).to_owned(),
            cause: format!("{halt:?}"),
        }
    }

    /// Turns a failure to open `path` into an error that names it.
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File {
            path: path.to_owned(),
            error,
        }
    }
}

impl From<nix::errno::Errno> for Error {
    fn from(errno: nix::errno::Errno) -> Self {
        Self::System(errno.into())
    }
}

//! Why a request fails. No failure ends the adapter.

/// The result of serving a request.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The text of an error response: the cause, and any remedy on a line that begins `help:`.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The protocol reserves this text.
    #[error("cancelled")]
    Cancelled,
    /// The protocol reserves this text, on which a client tries again at the next stop.
    #[error("notStopped")]
    NotStopped,

    #[error("{0}")]
    Malformed(String),
    #[error("bad arguments: {0}")]
    Arguments(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error("the request `{0}` is not supported")]
    Unsupported(String),
    #[error("`initialize` must be the first request")]
    NotInitialized,
    #[error("`initialize` has already been sent")]
    AlreadyInitialized,
    #[error("sources are named by native paths\nhelp: set `pathFormat` to \"path\"")]
    PathFormat,
    #[error("there is no program yet\nhelp: send `launch` or `attach` first")]
    NoProgram,
    #[error("this session already has a program\nhelp: send `restart`, or start another session")]
    AlreadyStarted,
    #[error("the program has not started yet\nhelp: send `configurationDone` first")]
    NotConfigured,
    #[error("the program has ended\nhelp: restart it")]
    Ended,
    #[error("`launch` needs a `program` or a `recording`")]
    LaunchTarget,
    #[error("`attach` takes either `processId` or `coreFile`")]
    AttachTarget,
    #[error("{0} is not a process id")]
    BadProcessId(String),
    #[error("{headline}\nhelp: the debug console has the compiler's full report")]
    Compile { headline: String },
    #[error(
        "cannot open a terminal: {0}\nhelp: set `console` to \"internalConsole\", and give input with `stdin`"
    )]
    Terminal(String),

    #[error("there is no {kind} {id}; ids last only until the program moves")]
    Lapsed { kind: &'static str, id: i64 },
    #[error("that link belongs to another run, or is too old")]
    LapsedMoment,
    #[error(
        "the recorded history has no statement that printed this line\nhelp: a child process may have, or history begins later"
    )]
    NotPrinted,
    #[error("`resid/list` takes either a `function`, or a `source` and a `line`")]
    ListSubject,
    #[error("there is no thread {0}; a Resid program has only thread 1")]
    NoThread(i64),
    #[error("a source needs a `path`, or a `sourceReference` that the adapter gave")]
    NoSource,
    #[error("{0} is before the first line")]
    BadLine(i64),
    #[error("`{0}` is not a memory reference")]
    BadAddress(String),
    #[error("`{name}` must be between 0 and {most}")]
    OutOfRange { name: &'static str, most: usize },
    #[error("the variable declared at {0} is not in scope in this frame")]
    OutOfScope(String),
    #[error("`{0}` is not a variable here")]
    NotAVariable(String),
    #[error("{cause}\nhelp: for the command `{command}`, put a backtick first, as in: `{typed}")]
    DoubtfulCommand {
        cause: String,
        command: &'static str,
        typed: String,
    },
    #[error("this line has changed since the program was built\nhelp: restart to stop here")]
    EditedLine,
    #[error("the program has not stopped at an abort or a signal")]
    NoException,
    #[error("there is no exception filter `{0}`")]
    NoFilter(String),
    #[error("a Resid value is never assigned twice, so the debugger cannot change it")]
    Assignment,
    #[error("the program was started without debugging")]
    NoDebug,

    #[error(transparent)]
    Engine(resid_engine::Error),
    #[error(transparent)]
    Command(#[from] resid_cli::Error),
}

impl From<resid_engine::Error> for Failure {
    fn from(error: resid_engine::Error) -> Self {
        match error {
            resid_engine::Error::Running => Self::NotStopped,
            // The engine's own advice is for the prompt.
            resid_engine::Error::NotRunning => Self::Ended,
            other => Self::Engine(other),
        }
    }
}

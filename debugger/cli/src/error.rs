//! Why a command failed. No failure ends the prompt, unless nobody reads its output any more.

use std::io;
use std::path::PathBuf;

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a command failed. Its text gives the cause, and any remedy on a line that begins `help:`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message is its variant's description.
pub enum Error {
    #[error(transparent)]
    Engine(#[from] resid_engine::Error),
    #[error(transparent)]
    Query(#[from] resid_explain::QueryError),
    #[error(transparent)]
    Save(#[from] resid_explain::SaveError),
    #[error("there is no command `{typed}`\nhelp: {advice}")]
    UnknownCommand { typed: String, advice: String },
    #[error("`{typed}` could mean {meanings}\nhelp: type more of it")]
    AmbiguousCommand { typed: String, meanings: String },
    /// A command was given the wrong arguments; running it turns this into `Usage`.
    #[error("{0}")]
    Arguments(String),
    #[error("{problem}\nhelp: write `{usage}`")]
    Usage { problem: String, usage: String },
    /// A well-formed command that cannot be obeyed.
    #[error("{0}")]
    Refused(String),
    #[error("no program is open\nhelp: open one with `file TARGET`, `attach PID` or `core FILE`")]
    NoProgram,
    #[error("`{0}` works only at the prompt of resid-debug\nhelp: use the editor's own controls")]
    OnlyAtPrompt(String),
    #[error("cannot read {}: {cause}", path.display())]
    CommandFile { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {cause}", path.display())]
    InCommandFile {
        path: PathBuf,
        line: u32,
        cause: Box<Error>,
    },
    #[error("interrupted")]
    Interrupted,
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("cannot set up the prompt: {0}")]
    Setup(io::Error),
}

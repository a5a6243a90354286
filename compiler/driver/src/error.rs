//! Why a build gave no program.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The program has errors, which have been reported.
    #[error("the program has errors")]
    Rejected,
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: ReadError },
    #[error("cannot write {}: {cause}\nhelp: choose a folder that exists, is writable and has room", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is a source file, so it is not overwritten\nhelp: choose another name for the output", .0.display())]
    OverSource(PathBuf),
    #[error("{} is a folder\nhelp: give `-o` the name of a file", .0.display())]
    OverFolder(PathBuf),
    #[error("cannot find the current folder: {0}")]
    NoCurrentFolder(io::Error),
    #[error("cannot start the program: {0}")]
    Start(io::Error),
    #[error(
        "programs cannot run from the temporary folder {}, which is mounted `noexec`\n\
         help: set TMPDIR to a folder from which they may run",
        .0.display()
    )]
    NoExec(PathBuf),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("{} has no test blocks\nhelp: write one as `test \"name\" {{ expect(1 + 1).toEqual(2); }}`", .0.display())]
    NoTests(PathBuf),
    #[error("{} has no test called {title:?}\nhelp: `residc test` shows the names of its tests", path.display())]
    NoSuchTest { path: PathBuf, title: String },
    #[error(
        "only a release build can do without its graph\nhelp: add `--profile release`, or leave out `--no-graph`"
    )]
    NeedsGraph,
    #[error("the program's graph {0}\nhelp: rebuild the program with `residc`")]
    NoTwin(String),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Lower(#[from] resid_lower::LowerError),
    #[error(transparent)]
    Link(#[from] resid_lower::LinkError),
}

/// Why a source file has no text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than 64 MB, the limit for one file; split it into modules")]
    TooLarge,
    #[error("line {0} is not UTF-8; save the file as UTF-8")]
    NotUtf8(usize),
}

impl Error {
    pub fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        |cause| Error::Write {
            path: path.into(),
            cause,
        }
    }
}

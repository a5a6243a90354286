//! Why a build gave no program.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The program has errors, which have been reported.
    #[error("the program has errors")]
    Rejected,
    #[error(transparent)]
    Load(#[from] resid_load::Error),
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
    #[error(
        "{0} has no test blocks\nhelp: write one as `test \"name\" {{ expect(1 + 1).toEqual(2); }}`"
    )]
    NoTests(String),
    #[error(
        "`-depmap` stands in for a manifest, so it needs a file to build\nhelp: name the main file, or leave out `-depmap`"
    )]
    DepmapOfFolder,
    #[error(
        "{target} has no test called {title:?}\nhelp: `residc test` shows the names of its tests"
    )]
    NoSuchTest { target: String, title: String },
    #[error(
        "only a release build can do without its graph\nhelp: add `--profile release`, or leave out `--no-graph`"
    )]
    NeedsGraph,
    #[error("the program's graph {0}\nhelp: rebuild the program with `residc`")]
    NoTwin(String),
    #[error(transparent)]
    Server(#[from] resid_lsp::Error),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Lower(#[from] resid_lower::LowerError),
    #[error(transparent)]
    Link(#[from] resid_lower::LinkError),
}

impl Error {
    pub fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        |cause| Error::Write {
            path: path.into(),
            cause,
        }
    }
}

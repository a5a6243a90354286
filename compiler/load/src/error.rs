//! Why a target gives no program at all. What is wrong inside a program is a diagnostic instead.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: ReadError },
    #[error("{} is a folder with no resid.toml\nhelp: name a `.resid` file, or the folder of a package", .0.display())]
    NoManifest(PathBuf),
    /// A fault in a manifest or a dependency map.
    #[error("{}:{line}: {problem}\nhelp: {help}", path.display())]
    Package {
        path: PathBuf,
        line: u32,
        problem: String,
        help: String,
    },
}

/// Why a file has no text.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than 64 MB, the limit for one file; split it into modules")]
    TooLarge,
    #[error("line {0} is not UTF-8; save the file as UTF-8")]
    NotUtf8(usize),
}

impl Error {
    pub(crate) fn reading<Cause: Into<ReadError>>(
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(Cause) -> Self {
        |cause| Self::Read {
            path: path.into(),
            cause: cause.into(),
        }
    }
}

/// A line of a manifest or a dependency map, to blame for a fault.
#[derive(Clone)]
pub(crate) struct Line {
    pub path: PathBuf,
    pub number: u32,
}

impl Line {
    pub fn error(&self, problem: impl Into<String>, help: impl Into<String>) -> Error {
        Error::Package {
            path: self.path.clone(),
            line: self.number,
            problem: problem.into(),
            help: help.into(),
        }
    }
}

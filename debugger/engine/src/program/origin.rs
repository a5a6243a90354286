//! Where the program comes from, so that each run can start from its newest form.

use std::path::{Path, PathBuf};

use resid_graph::Entry;
use tempfile::TempDir;

use super::Program;
use crate::{Error, Freshness, Result};

pub use resid_explain::Build;

pub(crate) enum Origin {
    Binary,
    Source {
        path: PathBuf,
        entry: Entry,
        build: Build,
        output: TempDir,
    },
}

impl Origin {
    /// Opens a binary, or builds a `.resid` file and opens the result.
    pub fn open(path: &Path, entry: Entry, build: Build) -> Result<(Self, Program)> {
        if resid_graph::is_source_path(path) {
            let output = TempDir::with_prefix("resid-debug-")?;
            let program = build_and_open(path, &entry, build, &output)?;
            Ok((
                Self::Source {
                    path: path.to_owned(),
                    entry,
                    build,
                    output,
                },
                program,
            ))
        } else if entry == Entry::Main {
            Ok((Self::Binary, open_binary(path)?))
        } else {
            Err(Error::TestOfBinary)
        }
    }

    /// The program as it is now, if that is no longer `current`.
    pub fn reopen(&self, current: &Program) -> Result<Option<Program>> {
        match self {
            Self::Binary if current.binary.was_replaced() => {
                open_binary(&current.binary.path).map(Some)
            }
            Self::Source {
                path,
                entry,
                build,
                output,
            } if current
                .files()
                .any(|file| current.freshness(file) != Freshness::Current) =>
            {
                build_and_open(path, entry, *build, output).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// The graph lies beside the file itself, not beside a link to it.
fn open_binary(path: &Path) -> Result<Program> {
    if path.is_symlink() {
        Program::open(path, &path.canonicalize().map_err(Error::file(path))?)
    } else {
        Program::open(path, path)
    }
}

fn build_and_open(source: &Path, entry: &Entry, build: Build, output: &TempDir) -> Result<Program> {
    let binary = output.path().join(source.file_stem().unwrap_or_default());
    let notes = build(source, &binary, entry.clone()).map_err(Error::Build)?;
    Ok(Program {
        notes,
        ..Program::open(&binary, &binary)?
    })
}

//! Where the program comes from, so that each run can start from its newest form.

use std::path::{Path, PathBuf};

use resid_graph::Entry;
use resid_load::Project;
use tempfile::TempDir;

use super::binary::{Version, real_path, version_of};
use super::{Binary, Program, open_twin};
use crate::{Error, Result};

pub use resid_explain::Build;

pub(crate) enum Origin {
    /// The binary itself, even if it is a release build. The next run of that is its twin's.
    Binary,
    /// A release build, whose twin runs in its place.
    Release {
        path: PathBuf,
        version: Option<Version>,
    },
    /// The program of a recording, which must not change; perhaps with the folder that holds it.
    Fixed(#[expect(dead_code, reason = "dropping it removes the folder")] Option<TempDir>),
    Source {
        path: PathBuf,
        entry: Entry,
        output: TempDir,
        /// What its manifests said when it was last built.
        project: Option<Project>,
    },
}

impl Origin {
    /// Opens a binary, or builds a `.resid` file or a package and opens the result.
    pub fn open(path: &Path, entry: Entry, build: Build) -> Result<(Self, Program)> {
        if resid_graph::is_source_path(path) {
            let output = TempDir::with_prefix("resid-debug-")?;
            let project = Project::find(path).ok();
            let program = build_and_open(path, project.as_ref(), &entry, build, &output)?;
            Ok((
                Self::Source {
                    path: path.to_owned(),
                    entry,
                    output,
                    project,
                },
                program,
            ))
        } else if entry == Entry::Main {
            Self::open_binary(path, build)
        } else {
            Err(Error::TestOfBinary)
        }
    }

    fn open_binary(path: &Path, build: Build) -> Result<(Self, Program)> {
        let real = real_path(path)?;
        let version = version_of(&real);
        let binary = Binary::open(path, &real)?;
        if binary.is_debug {
            return Ok((Self::Binary, Program::of(binary, None)?));
        }
        let graph = binary.open_graph()?;
        let twin = Program {
            notes: format!(
                "{} is a release build, so its debug twin runs in its place.",
                path.display()
            ),
            ..open_twin(graph.file_bytes(), &real, build)?
        };
        Ok((
            Self::Release {
                path: real,
                version,
            },
            twin,
        ))
    }

    /// The release build whose twin is open.
    pub fn release_build(&self) -> Option<&Path> {
        match self {
            Self::Release { path, .. } => Some(path),
            _ => None,
        }
    }

    /// The same, but never built or read again.
    pub fn fixed(self) -> Self {
        match self {
            Self::Source { output, .. } => Self::Fixed(Some(output)),
            _ => Self::Fixed(None),
        }
    }

    /// The program as it is now, if that is no longer `current`.
    pub fn reopen(&mut self, current: &Program, build: Build) -> Result<Option<Program>> {
        let replaced = match self {
            Self::Binary if current.binary.was_replaced() || !current.binary.is_debug => {
                Some(current.binary.path.clone())
            }
            Self::Release { path, version } if version_of(path) != *version => Some(path.clone()),
            _ => None,
        };
        if let Some(path) = replaced {
            let (origin, program) = Self::open_binary(&path, build)?;
            *self = origin;
            return Ok(Some(program));
        }
        let Self::Source {
            path,
            entry,
            output,
            project,
        } = self
        else {
            return Ok(None);
        };
        let now = Project::find(path).ok();
        let has_changed = |file| current.freshness(file).has_changed();
        if !current.is_worth_rebuilding && now == *project && !current.files().any(has_changed) {
            return Ok(None);
        }
        let program = build_and_open(path, now.as_ref(), entry, build, output)?;
        *project = now;
        Ok(Some(program))
    }
}

/// Without a project the build fails, and says why.
fn build_and_open(
    source: &Path,
    project: Option<&Project>,
    entry: &Entry,
    build: Build,
    output: &TempDir,
) -> Result<Program> {
    let binary = output
        .path()
        .join(project.map(Project::name).unwrap_or_default());
    let (notes, program) = match build(source, &binary, entry.clone()) {
        Ok(notes) => (notes, Program::open(&binary, &binary)?),
        Err(errors) => match Program::of_failed_build(source, &binary) {
            Some(program) => (errors, program),
            None => return Err(Error::Build(errors)),
        },
    };
    Ok(Program { notes, ..program })
}

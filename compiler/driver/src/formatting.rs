//! `residc fmt`.
//!
//! Invariant: a file is replaced whole or not at all, and a fault in one does not keep the others waiting.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use resid_graph::Graph;
use resid_load::{Sources, source_files};
use resid_system::Stream;

use crate::error::Error;
use crate::render::{render_errors, render_failure};
use crate::report::Report;
use crate::{interrupt, output};

const STANDARD_STREAMS: &str = "-";

/// Fails if any file cannot be formatted, or under `is_check` would change.
pub(crate) fn format_all(paths: &[PathBuf], is_check: bool, report: &Report) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    let mut attend = |outcome: Result<(), Error>| match outcome {
        Ok(()) => {}
        Err(Error::Rejected) => status = ExitCode::FAILURE,
        Err(error) => {
            report.say(&render_failure(&error.to_string()));
            status = ExitCode::FAILURE;
        }
    };
    for path in paths {
        let files = match path.is_dir() {
            true => source_files(path, |_| false),
            false => Ok(vec![path.clone()]),
        };
        match files {
            Ok(files) => files
                .iter()
                .for_each(|file| attend(format_file(file, is_check, report))),
            Err(error) => attend(Err(error.into())),
        }
    }
    status
}

fn format_file(path: &Path, is_check: bool, report: &Report) -> Result<(), Error> {
    let is_stream = path == Path::new(STANDARD_STREAMS);
    let contents = Sources::default().read(if is_stream {
        "/dev/stdin".as_ref()
    } else {
        path
    })?;
    let mut graph = Graph::default();
    let formatted = resid_syntax::format(&mut graph, &path.to_string_lossy(), &contents);
    let formatted = formatted.map_err(|errors| {
        report.say(&render_errors(&graph, &errors));
        Error::Rejected
    })?;
    if is_stream && !is_check {
        Stream::Output
            .write_all(formatted.as_bytes())
            .map_err(Error::Output)
    } else if formatted == contents {
        Ok(())
    } else if is_check {
        output::print(&format!("{}\n", path.display()))?;
        Err(Error::Rejected)
    } else {
        interrupt::deferred(|| replace(path, &formatted)).map_err(Error::writing(path))
    }
}

/// A link stays a link, and the file keeps its mode and, where we may give it, its owner.
fn replace(path: &Path, contents: &str) -> io::Result<()> {
    let real = path.canonicalize()?;
    let old = real.metadata()?;
    if old.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut file = tempfile::NamedTempFile::with_prefix_in(".residc", real.with_file_name(""))?;
    _ = fchown(&file, Some(old.uid()), Some(old.gid()));
    file.as_file().set_permissions(old.permissions())?;
    file.write_all(contents.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(real).map(drop).map_err(io::Error::from)
}

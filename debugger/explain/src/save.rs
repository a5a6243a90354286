//! Files that hold some of a graph's source or values.
//!
//! Invariant: each is put in place whole or not at all, and replaces only another of its kind.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use resid_graph::Graph;
use tempfile::NamedTempFile;

/// More than the first line of any stacks.
const LONGEST_STACK: u64 = 1 << 20;

/// Why a file was not written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)] // Each message is its variant's description.
pub enum SaveError {
    #[error("cannot write {path}: {cause}\nhelp: name a file in a folder that you can write to")]
    Unwritable { path: PathBuf, cause: String },
    #[error("{0} is not a page, and would be overwritten\nhelp: give a name that ends in .html")]
    NotAPage(PathBuf),
    #[error("{0} does not hold stacks, and would be overwritten\nhelp: name a new file")]
    NotStacks(PathBuf),
}

/// A place to which a file of one kind may be written.
pub struct Destination(PathBuf);

impl Destination {
    /// For a page.
    pub fn of_page(path: &Path) -> Result<Self, SaveError> {
        let is_html = |extension: &std::ffi::OsStr| extension == "html" || extension == "htm";
        if path.exists() && !path.extension().is_some_and(is_html) {
            return Err(SaveError::NotAPage(path.to_owned()));
        }
        Self::if_writable(path)
    }

    /// For the folded stacks of a profile.
    pub fn of_stacks(path: &Path) -> Result<Self, SaveError> {
        if path.exists() && !holds_stacks(path) {
            return Err(SaveError::NotStacks(path.to_owned()));
        }
        Self::if_writable(path)
    }

    fn if_writable(path: &Path) -> Result<Self, SaveError> {
        let destination = Self(path.to_owned());
        let trial = destination.stage(0o600);
        trial.map_err(|cause| destination.failure(cause))?;
        Ok(destination)
    }

    /// Writes the file, which is as private as the graph's own.
    pub fn write(&self, graph: &Graph, text: &str) -> Result<(), SaveError> {
        let write = || {
            let mut file = self.stage(graph.file_mode())?;
            file.write_all(text.as_bytes())?;
            file.persist(&self.0).map(drop).map_err(io::Error::from)
        };
        write().map_err(|cause| self.failure(cause))
    }

    fn stage(&self, mode: u32) -> io::Result<NamedTempFile> {
        let folder = Path::new(".").join(self.0.parent().unwrap_or(&self.0));
        let permissions = std::fs::Permissions::from_mode(mode);
        let mut builder = tempfile::Builder::new();
        builder.permissions(permissions).tempfile_in(folder)
    }

    /// The error's own text would name the temporary file.
    fn failure(&self, cause: io::Error) -> SaveError {
        SaveError::Unwritable {
            path: self.0.clone(),
            cause: match cause.kind() {
                io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
                kind => kind.to_string(),
            },
        }
    }
}

/// Whether it is a plain file that is empty, or begins as our stacks do.
fn holds_stacks(path: &Path) -> bool {
    let first_line = || {
        path.symlink_metadata().ok().filter(|it| it.is_file())?;
        let (file, mut line) = (std::fs::File::open(path).ok()?, String::new());
        let mut reader = BufReader::new(file.take(LONGEST_STACK));
        reader.read_line(&mut line).ok().map(|_| line)
    };
    first_line().is_some_and(|line| match line.trim_end().rsplit_once(") ") {
        Some((_, amount)) => amount.parse::<u64>().is_ok(),
        None => line.is_empty(),
    })
}

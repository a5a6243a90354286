//! The one way to a module's text: a file, an editor's unsaved text, or the library.
//!
//! Invariant: all paths to one file give the same identity and the same text.

use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, ReadError};
use crate::library;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Where a module's text is.
#[derive(Clone)]
pub(crate) enum Address {
    Path(PathBuf),
    Library(library::Module),
}

impl Address {
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Path(path) => path.clone(),
            Self::Library(module) => module.path(),
        }
    }
}

/// What makes two addresses the same module.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    File { device: u64, inode: u64 },
    Unsaved(PathBuf),
    Library(&'static str),
}

impl From<Metadata> for Identity {
    fn from(metadata: Metadata) -> Self {
        Self::File {
            device: metadata.dev(),
            inode: metadata.ino(),
        }
    }
}

/// The files on disk and the library; and texts that stand in for files, which need not exist.
#[derive(Clone, Default)]
pub struct Sources {
    unsaved: FxHashMap<PathBuf, Arc<str>>,
}

impl Sources {
    /// Makes this the text of the file at `path`.
    pub fn set_unsaved(&mut self, path: &Path, text: impl Into<Arc<str>>) {
        self.unsaved.insert(real_path(path), text.into());
    }

    /// Goes back to what the disk has at `path`.
    pub fn forget_unsaved(&mut self, path: &Path) {
        self.unsaved.remove(&real_path(path));
    }

    /// The text at a path, whether it is saved or not.
    pub fn read(&self, path: &Path) -> Result<String, Error> {
        let text = self.text(&Address::Path(path.to_owned()));
        text.map_err(Error::reading(path))
    }

    pub(crate) fn has_file(&self, path: &Path) -> bool {
        path.is_file() || self.unsaved_at(path).is_some()
    }

    pub(crate) fn identity(&self, address: &Address) -> Result<Identity, ReadError> {
        Ok(match address {
            Address::Library(module) => Identity::Library(module.name),
            Address::Path(path) if self.unsaved_at(path).is_some() => {
                Identity::Unsaved(real_path(path))
            }
            Address::Path(path) => path.metadata()?.into(),
        })
    }

    pub(crate) fn text(&self, address: &Address) -> Result<String, ReadError> {
        match address {
            Address::Library(module) => Ok(module.text.to_owned()),
            Address::Path(path) => match self.unsaved_at(path) {
                Some(text) if text.len() as u64 > MAX_FILE_BYTES => Err(ReadError::TooLarge),
                Some(text) => Ok(text.to_owned()),
                None => read_text(path),
            },
        }
    }

    fn unsaved_at(&self, path: &Path) -> Option<&str> {
        if self.unsaved.is_empty() {
            return None;
        }
        self.unsaved.get(&real_path(path)).map(|text| &**text)
    }
}

/// The `.resid` files under a folder, in the order of their paths, but for hidden and skipped ones.
pub fn source_files(folder: &Path, skips: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Error> {
    let is_hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|it| it.depth() == 0 || !is_hidden(it) && !skips(it.path())) {
        let entry = entry.map_err(|error| Error::reading(folder)(std::io::Error::from(error)))?;
        if entry.path().extension().is_some_and(|it| it == "resid") && entry.path().is_file() {
            files.push(tidy_path(entry.into_path()));
        }
    }
    Ok(files)
}

/// The path without links, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |above: &Path| {
        let rest = whole.strip_prefix(above).ok()?;
        let mut real = above.canonicalize().ok()?;
        real.extend(rest);
        Some(real)
    };
    whole.ancestors().find_map(resolve).unwrap_or(whole)
}

/// The path without `.` and `x/..`, unless a link gives those another meaning.
pub(crate) fn tidy_path(path: PathBuf) -> PathBuf {
    let tidy = path_clean::clean(&path);
    match real_path(&tidy) == real_path(&path) {
        true => tidy,
        false => path,
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_BYTES + 1);
    if file.read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        ReadError::NotUtf8(before.split(|&byte| byte == b'\n').count())
    })
}

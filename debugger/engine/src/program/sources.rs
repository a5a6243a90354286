//! Matches the graph's source files with the files on disk, and with the names that users type.

use std::fs;
use std::path::{Path, PathBuf};

use resid_graph::{FileId, Source};

use super::Program;
use crate::{Error, Freshness, Result};

impl Program {
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.saved_files).map(FileId::new)
    }

    /// The absolute path that the file had when it was compiled.
    pub fn path_of(&self, file: FileId) -> PathBuf {
        let directory = self
            .build_directory
            .get_or_init(|| self.binary.build_directory().unwrap_or_default());
        directory
            .join(&self.graph.source(file).path)
            .components()
            .collect()
    }

    pub fn freshness(&self, file: FileId) -> Freshness {
        match self.is_text_of(file, &self.path_of(file)) {
            Some(true) => Freshness::Current,
            Some(false) => Freshness::Edited,
            None => Freshness::Missing,
        }
    }

    /// Whether `path` holds the text that was compiled, if it can be read.
    fn is_text_of(&self, file: FileId, path: &Path) -> Option<bool> {
        let contents = path.is_file().then(|| fs::read_to_string(path))?.ok()?;
        Some(Source::new("", &contents).text() == self.graph.source(file).text())
    }

    /// The file that `name` means: its path, the tail of its path, another way to the same file, or
    /// an unchanged copy with the same file name, as in a project that has moved.
    pub fn find_file(&self, name: &Path) -> Result<FileId> {
        let typed = |file| Path::new(&self.graph.source(file).path);
        let real = name.canonicalize().ok();
        let readings: [&dyn Fn(FileId) -> bool; 5] = [
            &|file| typed(file) == name,
            &|file| typed(file).ends_with(name),
            &|file| self.path_of(file).ends_with(name),
            &|file| real.is_some() && self.path_of(file).canonicalize().ok() == real,
            &|file| {
                typed(file).file_name() == name.file_name()
                    && self.is_text_of(file, name) == Some(true)
            },
        ];
        let name = name.display().to_string();
        for reading in readings {
            let matches: Vec<_> = self.files().filter(|&file| reading(file)).collect();
            match matches[..] {
                [] => {}
                [file] => return Ok(file),
                _ => {
                    return Err(Error::AmbiguousFile {
                        name,
                        matches: self.names_of(matches),
                    });
                }
            }
        }
        Err(Error::NoFile {
            name,
            known: self.names_of(self.files()),
        })
    }

    fn names_of(&self, files: impl IntoIterator<Item = FileId>) -> String {
        let names: Vec<_> = files
            .into_iter()
            .map(|file| &*self.graph.source(file).path)
            .collect();
        names.join(", ")
    }
}

//! Matches the graph's source files with the files on disk, and with the names that users type.
//!
//! Invariant: a file that merely looks like a source stands in for it only if the compiled file is
//! gone, or the whole project has been moved or copied with its binary.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use resid_graph::{FileId, Source};

use super::{Binary, Place, Program};
use crate::{Error, Freshness, Result};

/// The file at `path` as the compiler would read it, if it can be read.
pub fn read_source(path: &Path) -> Option<Source> {
    let contents = path.is_file().then(|| fs::read_to_string(path))?.ok()?;
    Some(Source::new(&path.to_string_lossy(), &contents))
}

impl Program {
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.saved_files).map(FileId::new)
    }

    /// The absolute path at which the file is now expected. A module of the library has only its name.
    pub fn path_of(&self, file: FileId) -> PathBuf {
        match self.places.get(file.index()) {
            Some(place) => place.current.borrow().clone(),
            // An expression that was typed.
            None => self.graph.source(file).path.clone().into(),
        }
    }

    pub fn freshness(&self, file: FileId) -> Freshness {
        if self.graph.source(file).is_library() {
            return Freshness::BuiltIn;
        }
        match self.is_text_of(file, &self.path_of(file)) {
            Some(true) => Freshness::Current,
            Some(false) => Freshness::Edited,
            None => Freshness::Missing,
        }
    }

    /// Whether `path` holds the text that was compiled, if it can be read.
    fn is_text_of(&self, file: FileId, path: &Path) -> Option<bool> {
        let source = self.graph.source(file);
        let is_unchanged =
            path.is_file() && fs::File::open(path).is_ok_and(|it| source.was_read_from(it));
        Some(is_unchanged || read_source(path)?.text() == source.text())
    }

    /// Works out where the sources are, and renames those whose names tell of an old folder.
    pub(super) fn locate_sources(&mut self) {
        let directory = self.build_directory().unwrap_or_default();
        let absolute = |file| match self.graph.source(file) {
            source if source.is_library() => PathBuf::from(&source.path),
            source => directory.join(&source.path),
        };
        let compiled: Vec<PathBuf> = self
            .files()
            .map(|file| absolute(file).components().collect())
            .collect();
        let current = self.moved_with_binary(&compiled);
        let current = current.unwrap_or_else(|| compiled.clone());
        for (file, (compiled, current)) in self.files().zip(compiled.into_iter().zip(current)) {
            if current != compiled && !current.ends_with(&self.graph.source(file).path) {
                self.graph.rename_source(file, &current.to_string_lossy());
            }
            let current = RefCell::new(current);
            self.places.push(Place { compiled, current });
        }
    }

    /// The binary that the user knows: for a twin, the one that it stands in for.
    pub fn shown_path(&self) -> &Path {
        self.original.as_deref().unwrap_or(&self.binary.path)
    }

    /// Where the compiler ran. Without the original binary, the best guess is where that would be.
    fn build_directory(&self) -> Option<PathBuf> {
        if self.binary.contents.size() == 0 {
            return std::env::current_dir().ok();
        }
        let Some(original) = &self.original else {
            return self.binary.build_directory();
        };
        let known = Binary::open(original, original).ok();
        let beside = || Some(std::path::absolute(original).ok()?.parent()?.to_owned());
        known.and_then(|it| it.build_directory()).or_else(beside)
    }

    /// The paths of the sources, if a folder above the binary now holds them all as one folder did
    /// at the build. That folder has lost them, or else it shows by a binary in the same place that
    /// the two are copies of one project.
    fn moved_with_binary(&self, compiled: &[PathBuf]) -> Option<Vec<PathBuf>> {
        let binary = self.shown_path().canonicalize().ok()?;
        // The folders may no longer be on the disk.
        let compiled: Vec<_> = compiled.iter().map(path_clean::clean).collect();
        let main = compiled.first()?;
        let is_gone = !main.exists();
        let has_moved = |old: &Path, new: &Path| {
            let original = rebased(&binary, new, old).filter(|it| *it != binary && it.is_file());
            is_gone || original.is_some_and(|it| it.canonicalize().is_ok_and(|it| it != binary))
        };
        let olds = main.ancestors().skip(1);
        let moves = olds.flat_map(|old| binary.ancestors().skip(1).map(move |new| (old, new)));
        let mut moves = moves.filter(|&(old, new)| has_moved(old, new));
        moves.find_map(|(old, new)| {
            // A library outside the project stays where it was.
            let place = |path: &PathBuf| match rebased(path, old, new) {
                Some(moved) => moved.is_file().then_some(moved),
                None => Some(path.clone()),
            };
            let paths: Vec<_> = compiled.iter().map(place).collect::<Option<_>>()?;
            let is_recognised = self.files().zip(&paths).any(|(file, path)| {
                *path != compiled[file.index()] && self.is_text_of(file, path) == Some(true)
            });
            is_recognised.then_some(paths)
        })
    }

    /// The file that `name` means: its path, the tail of its path, or another way to the same file.
    /// An unchanged copy with the same file name takes the place of a file that is gone.
    pub fn find_file(&self, name: &Path) -> Result<FileId> {
        let typed = |file| Path::new(&self.graph.source(file).path);
        let paths = |file: FileId| {
            [
                self.path_of(file),
                self.places[file.index()].compiled.clone(),
            ]
        };
        let real = name.canonicalize().ok();
        let is_real = |path: &PathBuf| real.is_some() && path.canonicalize().ok() == real;
        let readings: [&dyn Fn(FileId) -> bool; 4] = [
            &|file| typed(file) == name,
            &|file| typed(file).ends_with(name),
            &|file| paths(file).iter().any(|path| path.ends_with(name)),
            &|file| paths(file).iter().any(is_real),
        ];
        for reading in readings {
            if let Some(file) = self.only_file(name, reading)? {
                return Ok(file);
            }
        }
        let is_replaced = |file| {
            typed(file).file_name() == name.file_name()
                && !self.path_of(file).exists()
                && self.is_text_of(file, name) == Some(true)
        };
        let file = self.only_file(name, &is_replaced)?.ok_or(Error::NoFile {
            name: name.display().to_string(),
            known: self.names_of(self.files()),
        })?;
        let path = std::path::absolute(name).map_err(Error::file(name))?;
        self.places[file.index()].current.replace(path);
        Ok(file)
    }

    fn only_file(&self, name: &Path, is_meant: &dyn Fn(FileId) -> bool) -> Result<Option<FileId>> {
        let matches: Vec<_> = self.files().filter(|&file| is_meant(file)).collect();
        match matches[..] {
            [] => Ok(None),
            [file] => Ok(Some(file)),
            _ => Err(Error::AmbiguousFile {
                name: name.display().to_string(),
                matches: self.names_of(matches),
            }),
        }
    }

    fn names_of(&self, files: impl IntoIterator<Item = FileId>) -> String {
        let names: Vec<_> = files
            .into_iter()
            .map(|file| &*self.graph.source(file).path)
            .collect();
        names.join(", ")
    }
}

/// Where `path` would be if the folder `from` were at `to`; nothing if it lies outside `from`.
fn rebased(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.join(path.strip_prefix(from).ok()?))
}

//! What a target stands for: a main file, and the package around it.

use std::iter::repeat_n;
use std::path::{Component, Path, PathBuf};

use crate::dependencies::{Dependencies, resolve};
use crate::depmap;
use crate::error::Error;
use crate::manifest::{Budget, MANIFEST_NAME, Manifest};
use crate::sources::{real_path, tidy_path};

/// All that a build takes from outside its source files and its command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub main: PathBuf,
    pub package: Option<Package>,
    pub budget: Option<Budget>,
    pub(crate) dependencies: Dependencies,
}

/// A folder with a manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    /// Its root module, which need not exist unless the package itself is the target.
    pub root: PathBuf,
}

impl Project {
    /// A source file with the nearest manifest above it, or the root module of a package's folder.
    pub fn find(target: &Path) -> Result<Self, Error> {
        if target.is_dir() {
            if !target.join(MANIFEST_NAME).is_file() {
                return Err(Error::NoManifest(target.to_owned()));
            }
            let manifest = Manifest::read(target)?;
            manifest.require_root()?;
            return Self::in_package(manifest.root.clone(), manifest);
        }
        match package_around(target) {
            Some(folder) => Self::in_package(target.to_owned(), Manifest::read(&folder)?),
            None => Ok(Self::alone(target)),
        }
    }

    /// A source file that belongs to no package.
    pub fn alone(main: &Path) -> Self {
        Self {
            main: main.to_owned(),
            package: None,
            budget: None,
            dependencies: Dependencies::new(),
        }
    }

    /// A source file whose dependencies are those of a map. No manifest is read.
    pub fn with_depmap(main: &Path, map: &Path) -> Result<Self, Error> {
        Ok(Self {
            dependencies: depmap::read(map, main)?,
            ..Self::alone(main)
        })
    }

    /// The program of another file of the same package.
    pub fn with_main(&self, main: &Path) -> Self {
        Self {
            main: main.to_owned(),
            ..self.clone()
        }
    }

    /// What the program is called: its package's name if it is the root, or else its file's.
    pub fn name(&self) -> String {
        match &self.package {
            Some(package) if package.root == self.main => package.name.replace('/', "-"),
            _ => (self.main.file_stem().unwrap_or_default().to_string_lossy()).into_owned(),
        }
    }

    fn in_package(main: PathBuf, manifest: Manifest) -> Result<Self, Error> {
        Ok(Self {
            main,
            package: Some(Package {
                name: manifest.name.clone(),
                folder: manifest.folder.clone(),
                root: manifest.root.clone(),
            }),
            budget: manifest.budget,
            dependencies: resolve(manifest)?,
        })
    }
}

/// The nearest folder with a manifest above the real file, spelled from the file's own path.
fn package_around(file: &Path) -> Option<PathBuf> {
    let real = real_path(file);
    let mut folders = real.ancestors().skip(1);
    let levels = folders.position(|folder| folder.join(MANIFEST_NAME).is_file())?;
    let start = if file.is_symlink() { &real } else { file };
    let mut folder = start.parent()?.to_owned();
    folder.extend(repeat_n(Component::ParentDir, levels));
    Some(tidy_path(folder))
}

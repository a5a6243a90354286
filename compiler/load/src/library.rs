//! The standard library: Resid source that is part of the tools, so that nothing needs installing.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use resid_system::cache_folder;

/// Stands for the library's folder in the paths of its modules.
const FOLDER: &str = "<library>";

/// A file of the folder `library`.
#[derive(Clone, Copy)]
pub struct Module {
    /// As an import writes it, such as `regex.resid`.
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! module {
    ($name:literal) => {
        Module {
            name: $name,
            text: include_str!(concat!("../library/", $name)),
        }
    };
}

/// The modules that programs can import.
pub const MODULES: &[Module] = &[
    module!("clock.resid"),
    module!("crypto.resid"),
    module!("ed25519.resid"),
    module!("httpserv.resid"),
    module!("readline.resid"),
    module!("regex.resid"),
    module!("testing.resid"),
];

/// Those that only the library imports.
const PARTS: &[Module] = &[
    module!("httpserv/connection.resid"),
    module!("httpserv/parser.resid"),
    module!("httpserv/server.resid"),
    module!("httpserv/wire.resid"),
    module!("readline/editing.resid"),
    module!("readline/keys.resid"),
    module!("utf8.resid"),
];

fn all() -> impl Iterator<Item = Module> {
    MODULES.iter().chain(PARTS).copied()
}

/// The module that a program's import names.
pub fn named(name: &str) -> Option<Module> {
    MODULES.iter().copied().find(|module| module.name == name)
}

/// The module that one of the library's own imports names, from the library's folder.
pub(crate) fn part_named(name: &str) -> Option<Module> {
    all().find(|module| module.name == name)
}

impl Module {
    /// The path under which a graph knows it.
    pub fn path(self) -> PathBuf {
        Path::new(FOLDER).join(self.name)
    }
}

/// The path by which a graph knows the module, if this file is one that `copy_on_disk` gives.
pub fn original_of(file: &Path) -> Option<PathBuf> {
    let mut namesakes = all()
        .filter(|module| file.ends_with(module.name))
        .map(Module::path);
    namesakes.find(|path| copy_on_disk(path).is_ok_and(|copy| copy == file))
}

/// A read-only file with the text of the module that a graph knows by this path, for an editor to
/// open. The other modules lie beside it.
pub fn copy_on_disk(path: &Path) -> io::Result<PathBuf> {
    let name = path.strip_prefix(FOLDER).map_err(io::Error::other)?;
    let texts = Vec::from_iter(all().map(|module| module.text.as_bytes()));
    let folder = cache_folder("library", &texts).map_err(io::Error::other)?;
    for module in all() {
        let copy = folder.join(module.name);
        if std::fs::read_to_string(&copy).is_ok_and(|text| text == module.text) {
            continue;
        }
        std::fs::create_dir_all(copy.with_file_name(""))?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o400))
            .tempfile_in(&folder)?;
        file.write_all(module.text.as_bytes())?;
        file.persist(copy)?;
    }
    Ok(folder.join(name))
}

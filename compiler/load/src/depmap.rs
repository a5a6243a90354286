//! Reads a dependency map: the table of dependencies as another tool has resolved it.

use std::path::{Path, PathBuf};

use resid_graph::{Origin, Source};

use crate::dependencies::{Dependencies, Dependency, meet};
use crate::error::{Error, Line};
use crate::manifest::capabilities;
use crate::sources::{read_text, tidy_path};

/// Such a line bounds devices, of which a program can have none.
const DEVICES: &str = "@devices::";

/// The dependencies of the program at `main`. Their roots are written from the current folder.
pub(crate) fn read(path: &Path, main: &Path) -> Result<Dependencies, Error> {
    let source = Source::new("", &read_text(path).map_err(Error::reading(path))?);
    let mut table = Dependencies::new();
    for (text, number) in source.text().lines().map(str::trim).zip(1..) {
        if text.is_empty() || text.starts_with(DEVICES) {
            continue;
        }
        let path = path.to_owned();
        let line = Line { path, number };
        let mut fields = text.splitn(3, "::");
        let (Some(name), Some(root)) = (fields.next(), fields.next()) else {
            let help = "write `NAME::ROOTFILE`, or `NAME::ROOTFILE::capability, capability`";
            return Err(line.error("this is not a dependency", help));
        };
        if !Path::new(root).is_file() {
            return Err(line.error(
                format!("the root module of `{name}`, {root}, does not exist"),
                "give its path from the folder in which the compiler runs",
            ));
        }
        let root = spelled_like(main, Path::new(root));
        let listed = |list: &str| {
            let entries = list.split(',').filter(|entry| !entry.trim().is_empty());
            capabilities(&Vec::from_iter(entries), &line)
        };
        let mut ceiling = fields.next().map(listed).transpose()?;
        if let Some(earlier) = table.get(name) {
            if earlier.root != root {
                let problem = format!("two packages are called `{name}`");
                return Err(line.error(problem, "keep one of their lines"));
            }
            ceiling = meet(earlier.origin.ceiling(), ceiling);
        }
        let name = name.to_owned();
        let origin = Origin::Dependency {
            name: name.clone(),
            ceiling,
        };
        table.insert(name, Dependency { root, origin });
    }
    Ok(table)
}

/// The path, absolute or not as `main` is, so that the way from one to the other can be told.
fn spelled_like(main: &Path, path: &Path) -> PathBuf {
    let folder = std::env::current_dir().unwrap_or_default();
    let whole = tidy_path(folder.join(path));
    let relative = pathdiff::diff_paths(&whole, folder).filter(|_| main.is_relative());
    relative.unwrap_or(whole)
}

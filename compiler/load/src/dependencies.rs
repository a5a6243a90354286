//! Follows a manifest's dependencies into one flat table.
//!
//! Invariant: a name stands for one folder, and no ceiling exceeds the top manifest's grant or the
//! ceiling of the package that declares it.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use resid_graph::{Capabilities, Origin};

use crate::error::Error;
use crate::manifest::{Declared, MANIFEST_NAME, Manifest};
use crate::sources::real_path;

const DEEPEST_CHAIN: usize = 32;

/// A package that an import can name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Dependency {
    pub root: PathBuf,
    pub origin: Origin,
}

pub(crate) type Dependencies = BTreeMap<String, Dependency>;

/// The ceiling of a package that is declared twice.
pub(crate) fn meet(a: Option<Capabilities>, b: Option<Capabilities>) -> Option<Capabilities> {
    a.into_iter().chain(b).reduce(|a, b| a & b)
}

struct Found {
    manifest: Manifest,
    real_folder: PathBuf,
    ceiling: Option<Capabilities>,
}

/// A declaration that is still to be followed.
struct Pending {
    declared: Declared,
    parent: String,
    parent_ceiling: Option<Capabilities>,
    depth: usize,
}

/// The packages that `top` leads to, and `top` itself, so that its files may import it by name.
pub(crate) fn resolve(top: Manifest) -> Result<Dependencies, Error> {
    let mut resolver = Resolver {
        grant: top.grant,
        found: Vec::new(),
        pending: VecDeque::new(),
    };
    resolver.add(top, None, 0);
    while let Some(pending) = resolver.pending.pop_front() {
        resolver.follow(pending)?;
    }
    let entry = |found: Found| {
        let Manifest { name, root, .. } = found.manifest;
        let origin = Origin::Dependency {
            name: name.clone(),
            ceiling: found.ceiling,
        };
        (name, Dependency { root, origin })
    };
    Ok(resolver.found.into_iter().map(entry).collect())
}

struct Resolver {
    grant: Capabilities,
    /// The top package first.
    found: Vec<Found>,
    pending: VecDeque<Pending>,
}

impl Resolver {
    fn add(&mut self, mut manifest: Manifest, ceiling: Option<Capabilities>, depth: usize) {
        for declared in std::mem::take(&mut manifest.dependencies) {
            self.pending.push_back(Pending {
                declared,
                parent: manifest.name.clone(),
                parent_ceiling: ceiling,
                depth: depth + 1,
            });
        }
        self.found.push(Found {
            real_folder: real_path(&manifest.folder),
            manifest,
            ceiling,
        });
    }

    fn follow(&mut self, pending: Pending) -> Result<(), Error> {
        self.check_ceiling(&pending)?;
        let Declared {
            key,
            folder,
            ceiling,
            line,
        } = pending.declared;
        let real_folder = real_path(&folder);
        if let Some(known) = (self.found.iter_mut()).find(|it| it.real_folder == real_folder) {
            known.ceiling = meet(known.ceiling, ceiling);
            return Ok(());
        }
        if pending.depth > DEEPEST_CHAIN {
            return Err(line.error(
                format!("`{key}` ends a chain of more than {DEEPEST_CHAIN} dependencies"),
                "declare it nearer to the top, or merge some packages",
            ));
        }
        if !folder.join(MANIFEST_NAME).is_file() {
            let folder = folder.display();
            return Err(line.error(
                format!("the dependency `{key}` has no {MANIFEST_NAME} in {folder}"),
                "`path` names the folder of its manifest, from the folder of this one",
            ));
        }
        let manifest = Manifest::read(&folder)?;
        manifest.require_root()?;
        let name = &manifest.name;
        if let Some(other) = self.found.iter().find(|it| it.manifest.name == *name) {
            let (folder, other) = (folder.display(), other.manifest.folder.display());
            return Err(line.error(
                format!("two packages are called `{name}`: those in {other} and {folder}"),
                "give every dependency on it the same folder, or rename one package",
            ));
        }
        self.add(manifest, ceiling, pending.depth);
        Ok(())
    }

    fn check_ceiling(&self, pending: &Pending) -> Result<(), Error> {
        let Declared { key, line, .. } = &pending.declared;
        let asked = pending.declared.ceiling.unwrap_or(Capabilities::NONE);
        if let Some(excess) = excess(asked, self.grant) {
            let top = &self.found[0].manifest.name;
            return Err(line.error(
                format!("the dependency `{key}` is given `{excess}`, which `{top}` does not grant"),
                format!(
                    "add \"{excess}\" to `grant` under `[capabilities]` in the manifest of \
                     `{top}`, or take it from this dependency's `capabilities`"
                ),
            ));
        }
        if let Some(excess) = excess(asked, pending.parent_ceiling.unwrap_or(Capabilities::ALL)) {
            let parent = &pending.parent;
            return Err(line.error(
                format!(
                    "the dependency `{key}` is given `{excess}`, which is above the ceiling of `{parent}`"
                ),
                format!("add \"{excess}\" to the `capabilities` that `{parent}` is given"),
            ));
        }
        Ok(())
    }
}

/// The first entry of `asked` that `allowed` does not cover, as it is written.
fn excess(asked: Capabilities, allowed: Capabilities) -> Option<String> {
    asked.families().find_map(|family| {
        let entry = asked & Capabilities::readwrite(family);
        let mode = match entry == Capabilities::readonly(family) {
            true => "(readonly)",
            false => "",
        };
        (!allowed.covers(entry)).then(|| format!("{}{mode}", family.name()))
    })
}

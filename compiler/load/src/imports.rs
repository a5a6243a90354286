//! What an import names: a file from the importer's folder, a dependency's module or a library's.
//!
//! Invariant: the library imports only from itself, so no file of a program can change it.

use std::path::{Component, Path, PathBuf};

use resid_graph::{Diagnostic, Origin, Span};

use crate::dependencies::Dependencies;
use crate::library;
use crate::sources::{Address, Sources};

/// Modules that programs may look for in the standard library, and that ours lacks.
const LEFT_OUT: &str = "aes aesgcm calendar chacha chain date datetime der duration ec256 h2 http \
                        instant p256 rsa span strftime time tls tzdata x25519 x509 zone";

pub(crate) struct Imports<'a> {
    pub sources: &'a Sources,
    pub dependencies: &'a Dependencies,
}

/// Where an import leads.
pub(crate) struct Imported {
    pub address: Address,
    /// Whose code that is, unless it is the importer's own.
    pub origin: Option<Origin>,
}

impl Imports<'_> {
    pub fn resolve(
        &self,
        importer: &Address,
        written: &str,
        span: Span,
    ) -> Result<Imported, Box<Diagnostic>> {
        let file = |path, origin| Imported {
            address: Address::Path(path),
            origin,
        };
        let mut tried = importer.path().with_file_name(written);
        if let Address::Path(importer) = importer {
            tried = beside(importer, written);
            if self.sources.has_file(&tried) {
                return Ok(file(tried, None));
            }
            if let Some((path, origin)) = self.in_dependency(written) {
                if self.sources.has_file(&path) {
                    return Ok(file(path, Some(origin.clone())));
                }
                tried = path;
            }
        }
        let module = match importer {
            Address::Library(_) => library::part_named(written),
            Address::Path(_) => library::named(written),
        };
        match module {
            Some(module) => Ok(Imported {
                address: Address::Library(module),
                origin: Some(Origin::Library),
            }),
            None => Err(self.not_found(span, written, &tried).into()),
        }
    }

    /// `"NAME"` is a package's root module, and `"NAME/PATH"` starts from that module's folder.
    fn in_dependency(&self, written: &str) -> Option<(PathBuf, &Origin)> {
        let (name, rest) = written.split_once('/').unzip();
        let dependency = self.dependencies.get(name.unwrap_or(written))?;
        let path = match rest {
            Some(rest) => beside(&dependency.root, rest.trim_start_matches('/')),
            None => dependency.root.clone(),
        };
        Some((path, &dependency.origin))
    }

    fn not_found(&self, span: Span, written: &str, tried: &Path) -> Diagnostic {
        let error = |message: String| {
            Diagnostic::new("E0221", span, message)
                .label(format!("there is no file {}", tried.display()))
        };
        let missing = error(format!("cannot find the module `{written}`"));
        let modules = Vec::from_iter(library::MODULES.iter().map(|module| module.name)).join(", ");
        let file_name = written.rsplit('/').next().unwrap_or(written);
        let whole_name = format!("{written}.resid");
        let is_bare = !written.contains('/');
        let stem = written.strip_suffix(".resid");
        if self.sources.has_file(&tried.with_added_extension("resid"))
            || library::named(&whole_name).is_some()
        {
            missing.hint(format!("write the whole name: `{whole_name}`"))
        } else if library::named(file_name).is_some() {
            missing.hint(format!("the library's module is just `{file_name}`"))
        } else if LEFT_OUT.split(' ').any(|name| Some(name) == stem) {
            error(format!("the library module `{written}` is not implemented")).hint(format!(
                "put a file of that name here, or use only {modules}"
            ))
        } else if self.in_dependency(written).is_some() {
            missing
                .hint("after a package's name, the path starts from the folder of its root module")
        } else if is_bare && stem.is_none() {
            let names = Vec::from_iter(self.dependencies.keys().map(String::as_str)).join(", ");
            let help =
                format!("a package needs a section `[dependencies.{written}]` in resid.toml");
            match names.is_empty() {
                true => missing.hint(help),
                false => missing.note(format!("the packages are {names}")).hint(help),
            }
        } else {
            let missing = missing.hint("the path starts from the folder of the importing file");
            match is_bare {
                true => missing.note(format!(
                    "the standard library has {modules}; its other modules are not implemented"
                )),
                false => missing,
            }
        }
    }
}

/// A path starts from the folder of the real file, so a link to a module means the same module.
fn beside(importer: &Path, written: &str) -> PathBuf {
    let real = importer
        .is_symlink()
        .then(|| importer.canonicalize().ok())
        .flatten();
    let path = real.as_deref().unwrap_or(importer).with_file_name(written);
    path.components()
        .filter(|part| *part != Component::CurDir)
        .collect()
}

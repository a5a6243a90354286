//! Reads one `resid.toml`. Unknown keys are ignored; what is known and not implemented is refused.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use resid_graph::{Capabilities, Family, Source};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Spanned, Value};

use crate::error::{Error, Line};
use crate::sources::{read_text, tidy_path};

/// The file that makes a folder a package.
pub const MANIFEST_NAME: &str = "resid.toml";
const DEFAULT_ROOT: &str = "src/main.resid";

/// The steps that a whole program may take at compile time, if they are bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(pub Option<u64>);

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.replace('_', "").parse()) {
            ("unbounded", _) => Ok(Self(None)),
            (_, Ok(steps)) => Ok(Self(Some(steps))),
            _ => Err("give a number of steps, or `unbounded`"),
        }
    }
}

pub(crate) struct Manifest {
    pub folder: PathBuf,
    pub name: String,
    pub root: PathBuf,
    root_line: Line,
    /// The most that its dependencies may be given.
    pub grant: Capabilities,
    pub dependencies: Vec<Declared>,
    pub budget: Option<Budget>,
}

/// A section `[dependencies.NAME]`.
pub(crate) struct Declared {
    pub key: String,
    pub folder: PathBuf,
    pub ceiling: Option<Capabilities>,
    pub line: Line,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sections {
    package: PackageSection,
    capabilities: CapabilitiesSection,
    dependencies: BTreeMap<Spanned<String>, Spanned<Value>>,
    reduce: ReduceSection,
    signing: SigningSection,
    native: BTreeMap<Spanned<String>, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a section `[package]`")]
struct PackageSection {
    name: Option<String>,
    root: Option<Spanned<PathBuf>>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a section `[capabilities]`")]
struct CapabilitiesSection {
    grant: Option<Spanned<Vec<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a section `[reduce]`")]
struct ReduceSection {
    budget: Option<Spanned<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a section `[signing]`")]
struct SigningSection {
    keyring: Option<Spanned<Value>>,
    require_signatures: Option<Spanned<bool>>,
    allow_unsigned: Option<Spanned<bool>>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a section `[dependencies.NAME]`")]
struct DependencySection {
    path: Option<PathBuf>,
    version: Option<String>,
    capabilities: Option<Vec<String>>,
    pubkey: Option<IgnoredAny>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = tidy_path(folder.join(MANIFEST_NAME));
        let text = read_text(&path).map_err(Error::reading(&path))?;
        let reader = Reader {
            source: Source::new("", &text),
            path,
            folder,
        };
        reader.manifest()
    }

    pub fn require_root(&self) -> Result<(), Error> {
        if self.root.is_file() {
            return Ok(());
        }
        let (name, root) = (&self.name, self.root.display());
        Err(self.root_line.error(
            format!("the root module of `{name}`, {root}, does not exist"),
            "create it, or name another with `root = \"..\"` under `[package]`",
        ))
    }
}

struct Reader<'a> {
    source: Source,
    path: PathBuf,
    folder: &'a Path,
}

impl Reader<'_> {
    fn line(&self, offset: usize) -> Line {
        Line {
            path: self.path.clone(),
            number: self.source.line_of(offset as u32),
        }
    }

    fn line_of<T>(&self, item: &Spanned<T>) -> Line {
        self.line(item.span().start)
    }

    fn manifest(&self) -> Result<Manifest, Error> {
        let sections: Sections = toml::from_str(self.source.text()).map_err(|error| {
            let line = self.line(error.span().unwrap_or_default().start);
            invalid(&line, &error)
        })?;
        self.refuse_signing(&sections.signing)?;
        if let Some(module) = sections.native.keys().next() {
            return Err(self.line_of(module).error(
                format!("native modules, such as `{module}`, are not implemented"),
                "write the module in Resid, and remove its `[native]` section",
            ));
        }
        let PackageSection { name, root } = sections.package;
        let name = name.filter(|name| !name.is_empty()).ok_or_else(|| {
            let help = "write `name = \"..\"` under `[package]`";
            self.line(0).error("the package has no name", help)
        })?;
        let root = root.unwrap_or(Spanned::new(0..0, DEFAULT_ROOT.into()));
        let grant = sections.capabilities.grant;
        let grant = grant.map(|list| capabilities(list.get_ref(), &self.line_of(&list)));
        let dependencies = sections.dependencies.into_iter();
        let dependencies = dependencies.map(|(key, value)| self.declared(key, value.into_inner()));
        let budget = sections.reduce.budget.map(|value| self.budget(&value));
        Ok(Manifest {
            folder: self.folder.to_owned(),
            name,
            root_line: self.line_of(&root),
            root: tidy_path(self.folder.join(root.get_ref())),
            grant: grant.transpose()?.unwrap_or_default(),
            dependencies: dependencies.collect::<Result<_, _>>()?,
            budget: budget.transpose()?,
        })
    }

    /// To pass over a demand for signatures would build code that its author meant to keep out.
    fn refuse_signing(&self, signing: &SigningSection) -> Result<(), Error> {
        let line_if = |setting: &Option<Spanned<bool>>, demanding: bool| {
            let setting = setting.as_ref().filter(|it| *it.get_ref() == demanding);
            setting.map(|setting| self.line_of(setting))
        };
        let demand = line_if(&signing.require_signatures, true)
            .or(line_if(&signing.allow_unsigned, false))
            .or(signing.keyring.as_ref().map(|it| self.line_of(it)));
        match demand {
            Some(line) => Err(no_signing(&line, "the `[signing]` section")),
            None => Ok(()),
        }
    }

    fn budget(&self, value: &Spanned<Value>) -> Result<Budget, Error> {
        let text = match value.get_ref() {
            Value::Integer(steps) => steps.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let invalid = |help| self.line_of(value).error("the budget is not valid", help);
        text.parse().map_err(invalid)
    }

    fn declared(&self, key: Spanned<String>, value: Value) -> Result<Declared, Error> {
        let line = self.line_of(&key);
        let section = match value {
            Value::String(version) => DependencySection {
                version: Some(version),
                ..DependencySection::default()
            },
            value => value.try_into().map_err(|error| invalid(&line, &error))?,
        };
        if section.pubkey.is_some() {
            return Err(no_signing(&line, &format!("the `pubkey` of `{key}`")));
        }
        let folder = section.path.map(|path| tidy_path(self.folder.join(path)));
        let help = "give it `path = \"..\"`: the folder of its resid.toml, from this one's";
        let folder = match (folder, section.version) {
            (Some(folder), _) if folder.is_dir() => Ok(folder),
            (Some(folder), Some(version)) => Err(format!(
                "there is no folder {}, and taking `{key}` {version} from a registry is not implemented",
                folder.display()
            )),
            (Some(folder), None) => Err(format!(
                "there is no folder {} for the dependency `{key}`",
                folder.display()
            )),
            (None, Some(version)) => Err(format!(
                "taking `{key}` {version} from a registry is not implemented"
            )),
            (None, None) => Err(format!(
                "the dependency `{key}` has neither a path nor a version"
            )),
        };
        let ceiling = section.capabilities.map(|list| capabilities(&list, &line));
        Ok(Declared {
            key: key.into_inner(),
            folder: folder.map_err(|problem| line.error(problem, help))?,
            ceiling: ceiling.transpose()?,
            line,
        })
    }
}

fn invalid(line: &Line, error: &toml::de::Error) -> Error {
    line.error(
        format!("the manifest is not valid: {}", error.message()),
        "it is TOML, with text in quotes, as in `name = \"app\"`, and lists in brackets",
    )
}

fn no_signing(line: &Line, demand: &str) -> Error {
    line.error(
        "signing is not implemented, so no signature can be checked",
        format!("make sure of the dependencies yourself, and remove {demand}"),
    )
}

/// Reads entries such as `args` and `filesystem(readonly)`.
pub(crate) fn capabilities(
    entries: &[impl AsRef<str>],
    line: &Line,
) -> Result<Capabilities, Error> {
    let mut all = Capabilities::NONE;
    for entry in entries.iter().map(AsRef::as_ref) {
        let with_mode = entry.trim().strip_suffix(')');
        let with_mode = with_mode.and_then(|entry| entry.split_once('('));
        let (family, mode) = with_mode.unwrap_or((entry, "readwrite"));
        all |= match (family.trim().parse(), mode.trim()) {
            (Ok(family), "readonly") => Capabilities::readonly(family),
            (Ok(family), "readwrite") => Capabilities::readwrite(family),
            _ => {
                let names = Vec::from_iter(Family::ALL.iter().map(|family| family.name()));
                return Err(line.error(
                    format!("unknown capability `{entry}`"),
                    format!(
                        "there are {}; each may be followed by `(readonly)`",
                        names.join(", ")
                    ),
                ));
            }
        };
    }
    Ok(all)
}

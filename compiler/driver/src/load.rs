//! Reads and parses a program's files.
//!
//! Invariant: a real file is one module, however many paths and imports lead to it. So imports may
//! form cycles.

use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use resid_graph::{Diagnostic, FileId, Graph, Kind, NodeId, Span, State};
use rustc_hash::FxHashMap;

use crate::error::{Error, ReadError};

const MAX_FILE_BYTES: u64 = 64 << 20;
const STANDARD_MODULES: [&str; 3] = ["regex.resid", "crypto.resid", "testing.resid"];

/// What makes two paths the same file.
type Identity = (u64, u64);

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

/// The files that a program was read from, with their positions.
#[derive(Default)]
pub(crate) struct Files(FxHashMap<Identity, usize>);

impl Files {
    pub fn contains(&self, path: &Path) -> bool {
        path.metadata()
            .is_ok_and(|metadata| self.0.contains_key(&identity(&metadata)))
    }
}

/// A parsed program. With errors, its graph holds only the sources and a node for each error.
pub(crate) struct Loaded {
    pub graph: Graph,
    /// The main file first.
    pub units: Vec<NodeId>,
    pub files: Files,
    pub errors: Vec<Diagnostic>,
}

struct Module {
    path: PathBuf,
    contents: String,
    file: FileId,
    unit: Option<NodeId>,
}

#[derive(Default)]
struct Loader {
    graph: Graph,
    modules: Vec<Module>,
    files: Files,
    errors: Vec<Diagnostic>,
}

pub(crate) fn load(main: &Path) -> Result<Loaded, Error> {
    let mut loader = Loader::default();
    loader.module_at(main).map_err(|cause| Error::Read {
        path: main.into(),
        cause,
    })?;
    let mut next = 0;
    while next < loader.modules.len() {
        loader.follow_imports(next);
        next += 1;
    }
    let Loader {
        graph,
        modules,
        files,
        errors,
    } = loader;
    let units = modules.iter().filter_map(|module| module.unit).collect();
    let graph = if errors.is_empty() {
        graph
    } else {
        graph_of_errors(&modules, &errors)
    };
    Ok(Loaded {
        graph,
        units,
        files,
        errors,
    })
}

impl Loader {
    /// The unit of the file at `path`, parsed now if it is new; nothing if it has syntax errors.
    fn module_at(&mut self, path: &Path) -> Result<Option<NodeId>, ReadError> {
        let opened = File::open(path)?;
        let metadata = opened.metadata()?;
        if let Some(&known) = self.files.0.get(&identity(&metadata)) {
            return Ok(self.modules[known].unit);
        }
        let contents = read_text(opened)?;
        let file = self.graph.add_source(&path.to_string_lossy(), &contents);
        let parsed = resid_syntax::parse_file(&mut self.graph, file);
        let unit = parsed.map_err(|errors| self.errors.extend(errors)).ok();
        self.files.0.insert(identity(&metadata), self.modules.len());
        self.modules.push(Module {
            path: path.into(),
            contents,
            file,
            unit,
        });
        Ok(unit)
    }

    fn follow_imports(&mut self, importer: usize) {
        let Some(unit) = self.modules[importer].unit else {
            return;
        };
        let mut imports = self.graph.operands(unit).to_vec();
        imports.retain(|&item| self.graph.kind(item) == Kind::Import);
        for import in imports {
            let written = self.graph.name_text(import);
            let span = self.graph.span(import);
            let path = imported_path(&self.modules[importer].path, written);
            if !path.is_file() {
                self.errors.push(not_found(span, written, &path));
                continue;
            }
            match self.module_at(&path) {
                Ok(unit) => self.graph.set_def(import, unit),
                Err(cause) => {
                    let message = format!("cannot read {}: {cause}", path.display());
                    self.errors.push(Diagnostic::new("E0221", span, message));
                }
            }
        }
    }
}

fn read_text(file: File) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        ReadError::NotUtf8(before.split(|&byte| byte == b'\n').count())
    })
}

/// An import starts from the folder of the real file, so a link to a module means the same module.
fn imported_path(importer: &Path, written: &str) -> PathBuf {
    let real = importer
        .is_symlink()
        .then(|| importer.canonicalize().ok())
        .flatten();
    let path = real.as_deref().unwrap_or(importer).with_file_name(written);
    path.components()
        .filter(|part| *part != Component::CurDir)
        .collect()
}

fn not_found(span: Span, written: &str, path: &Path) -> Diagnostic {
    let error = Diagnostic::new("E0221", span, format!("cannot find the module `{written}`"))
        .label(format!("there is no file {}", path.display()));
    if STANDARD_MODULES.contains(&written) {
        error.note("this compiler does not cover the standard-library modules")
    } else if path.with_added_extension("resid").is_file() {
        error.hint(format!("write the whole name: `{written}.resid`"))
    } else {
        error.hint("the path starts from the folder of the importing file")
    }
}

/// What a check build saves of a program that does not parse.
fn graph_of_errors(modules: &[Module], errors: &[Diagnostic]) -> Graph {
    let mut graph = Graph::default();
    for module in modules {
        graph.add_source(&module.path.to_string_lossy(), &module.contents);
    }
    let mut invalid: FxHashMap<FileId, Vec<NodeId>> = FxHashMap::default();
    for error in errors {
        let node = graph.add_parsed(Kind::Name, None, &[], error.span);
        graph.set_state(node, State::Invalid);
        graph.add_error(node, error);
        invalid.entry(error.span.file).or_default().push(node);
    }
    for &Module { file, .. } in modules {
        let whole = Span {
            file,
            start: 0,
            end: graph.source(file).text().len() as u32,
        };
        let parts = invalid.remove(&file).unwrap_or_default();
        let unit = graph.add_parsed(Kind::Unit, None, &parts, whole);
        graph.set_state(unit, State::Invalid);
        graph.program.units.push(unit);
    }
    graph
}

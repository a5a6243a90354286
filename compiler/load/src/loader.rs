//! Reads and parses a program's files.
//!
//! Invariant: a real file is one module, however many paths and imports lead to it. So imports may
//! form cycles. A file belongs to the first package that reaches it by paths alone, and the
//! application is the first.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use resid_graph::{Diagnostic, Graph, Kind, NodeId, Origin, State};
use resid_syntax::Parsed;
use rustc_hash::FxHashMap;

use crate::error::{Error, ReadError};
use crate::imports::Imports;
use crate::project::{Package, Project};
use crate::sources::{Address, Identity, Sources, real_path};

/// The files that a program was read from, with their positions.
#[derive(Default)]
pub struct Files(FxHashMap<Identity, usize>);

impl Files {
    /// Whether the file on disk at this path is among them.
    pub fn contains(&self, path: &Path) -> bool {
        path.metadata()
            .is_ok_and(|metadata| self.0.contains_key(&metadata.into()))
    }
}

/// A parsed program. Text that does not parse is an `Error` node, and an import that failed has no def.
pub struct Loaded {
    pub graph: Graph,
    /// The main file first.
    pub units: Vec<NodeId>,
    pub files: Files,
    pub errors: Vec<Diagnostic>,
}

/// An import whose module has been found, and perhaps not yet read.
struct Link {
    import: NodeId,
    address: Address,
    origin: Origin,
}

struct Loader<'a> {
    imports: Imports<'a>,
    graph: Graph,
    units: Vec<NodeId>,
    files: Files,
    errors: Vec<Diagnostic>,
    /// Imports that stay in the importer's package. They are followed first.
    inner: VecDeque<Link>,
    outer: VecDeque<Link>,
}

/// Parses the project's main file and all that it imports.
pub fn load(project: &Project, sources: &Sources) -> Result<Loaded, Error> {
    // To any other program in its folder, such as a test, a package is what it is to its users.
    let mut dependencies = project.dependencies.clone();
    let is_built = |package: &&Package| real_path(&package.root) == real_path(&project.main);
    let built = project.package.as_ref().filter(is_built);
    if let Some(own) = built.and_then(|package| dependencies.get_mut(&package.name)) {
        own.origin = Origin::Application;
    }
    let mut loader = Loader {
        imports: Imports {
            sources,
            dependencies: &dependencies,
        },
        graph: Graph::default(),
        units: Vec::new(),
        files: Files::default(),
        errors: Vec::new(),
        inner: VecDeque::new(),
        outer: VecDeque::new(),
    };
    let main = Address::Path(project.main.clone());
    let read = loader.module_at(&main, Origin::Application);
    read.map_err(Error::reading(&project.main))?;
    while let Some(link) = (loader.inner.pop_front()).or_else(|| loader.outer.pop_front()) {
        loader.follow(link);
    }
    Ok(Loaded {
        graph: loader.graph,
        units: loader.units,
        files: loader.files,
        errors: loader.errors,
    })
}

/// The project itself, or its package's program if it is only a module of that.
pub fn runnable(project: Project, sources: &Sources) -> Project {
    let is_other = |root: &&PathBuf| **root != project.main && sources.has_file(root);
    let Some(root) = project.package.as_ref().map(|it| &it.root).filter(is_other) else {
        return project;
    };
    match load(&project, sources) {
        Ok(program) if !program.has_main() => project.with_main(root),
        _ => project,
    }
}

impl Loaded {
    /// Whether any of its own files declares `main`.
    pub fn has_main(&self) -> bool {
        let graph = &self.graph;
        graph.ids().any(|node| {
            graph.kind(node) == Kind::Fn
                && graph.name_text(node) == "main"
                && graph.source(graph.span(node).file).origin == Origin::Application
        })
    }
}

impl Loader<'_> {
    /// The unit at `address`, parsed now if it is new.
    fn module_at(&mut self, address: &Address, origin: Origin) -> Result<NodeId, ReadError> {
        let identity = self.imports.sources.identity(address)?;
        if let Some(&known) = self.files.0.get(&identity) {
            return Ok(self.units[known]);
        }
        let contents = self.imports.sources.text(address)?;
        let path = address.path();
        let file = self.graph.add_source(&path.to_string_lossy(), &contents);
        self.graph.set_origin(file, origin);
        let Parsed { unit, errors } = resid_syntax::parse_file(&mut self.graph, file);
        self.errors.extend(errors);
        self.files.0.insert(identity, self.units.len());
        self.units.push(unit);
        self.find_imports(address, unit);
        Ok(unit)
    }

    fn find_imports(&mut self, importer: &Address, unit: NodeId) {
        let graph = &self.graph;
        let own = &graph.source(graph.span(unit).file).origin;
        let (items, mut failed) = (graph.operands(unit).iter().copied(), Vec::new());
        for import in items.filter(|&item| graph.kind(item) == Kind::Import) {
            let (written, span) = (graph.name_text(import), graph.span(import));
            match self.imports.resolve(importer, written, span) {
                Ok(imported) => {
                    let link = Link {
                        import,
                        address: imported.address,
                        origin: imported.origin.unwrap_or_else(|| own.clone()),
                    };
                    match link.origin == *own {
                        true => self.inner.push_back(link),
                        false => self.outer.push_back(link),
                    }
                }
                Err(error) => failed.push((import, *error)),
            }
        }
        for (import, error) in failed {
            self.refuse(import, error);
        }
    }

    fn refuse(&mut self, import: NodeId, error: Diagnostic) {
        self.graph.set_state(import, State::Invalid);
        self.graph.add_error(import, &error);
        self.errors.push(error);
    }

    fn follow(&mut self, link: Link) {
        match self.module_at(&link.address, link.origin) {
            Ok(unit) => self.graph.set_def(link.import, Some(unit)),
            Err(cause) => {
                let message = format!("cannot read {}: {cause}", link.address.path().display());
                let span = self.graph.span(link.import);
                self.refuse(link.import, Diagnostic::new("E0221", span, message));
            }
        }
    }
}

//! Opens a graph file: checks it, unpacks the small entries, and notes where the large ones lie.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use ciborium_ll::Header;
use indexmap::IndexSet;
use memmap2::{Advice, Mmap, MmapMut};
use rustc_hash::FxBuildHasher;

use super::cbor::{self, Reader};
use super::code::SavedCode;
use super::column::Column;
use super::form::Form;
use super::nodes::NodeColumns;
use super::record::Table;
use super::sparse::Sparse;
use super::values::SavedValues;
use super::{FORMAT_NAME, FORMAT_VERSION, FileError};
use crate::{Code, Fact, Graph, NodeId, Program, Shape, Source, Type, Types, Value};

/// A longer file is copied by two threads.
const QUICK_COPY: usize = 4 << 20;

/// The parts of a graph that stay in its file.
#[derive(Debug)]
pub(crate) struct Saved {
    pub(super) file: Arc<Mmap>,
    version: u64,
    pub(super) counts: Counts,
    /// Of each source, to check spans against.
    pub(super) texts: Vec<Arc<str>>,
    pub(super) hashes: Range<usize>,
    pub(super) nodes: NodeColumns,
    pub(super) forms: Vec<Form>,
    values: SavedValues,
    facts: Sparse,
    code: SavedCode,
}

/// The sizes of the tables that nodes index.
#[derive(Debug)]
pub(super) struct Counts {
    pub names: usize,
    pub types: usize,
    pub edges: usize,
}

impl Graph {
    /// Opens a graph file. The graph can still be changed, which leaves the file as it is.
    pub fn open(path: &Path) -> Result<Graph, FileError> {
        let file = Arc::new(map_file(path)?);
        let mut reader = Reader::new(&file);
        let version = read_version(&mut reader).ok_or(FileError::NotAGraph)?;
        // Reading is safe on any bytes, so it need not wait for the checksum, which takes as long.
        let (graph, hash) = std::thread::scope(|scope| {
            let checker = scope.spawn(|| cbor::verified_hash(&file));
            let graph = Self::read(&file, version, reader);
            (graph, checker.join().expect("hashing does not panic"))
        });
        let file_hash = Some(hash.ok_or(FileError::Checksum)?);
        Ok(Graph {
            file_hash,
            ..graph?
        })
    }

    /// Reads the entries that follow the version.
    fn read(file: &Arc<Mmap>, version: u64, mut reader: Reader) -> Result<Graph, FileError> {
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(FileError::Newer(version));
        }
        let sources = reader.entry("sources", read_sources)?;
        let names = reader.entry("names", read_names)?;
        let hashes = reader.entry("hashes", Reader::bytes)?;
        let nodes = reader.entry("nodes", NodeColumns::read)?;
        let count = nodes.len();
        let forms = reader.entry("forms", Reader::item)?;
        let values = reader.entry("values", |it| SavedValues::read(it, count))?;
        let edges = reader.entry("edges", |it| read_edges(it, count))?;
        let types = reader.entry("types", |it| read_types(it, count))?;
        let program = reader.entry("roots", |it| read_roots(it, count, &types))?;
        let general_bodies = reader.entry("general_bodies", |it| Sparse::read_all(it, count))?;
        let annotations = reader.entry("annotations", |it| Sparse::read_all(it, count))?;
        let docs = reader.entry("docs", |it| Sparse::read_all(it, count))?;
        let facts = reader.entry("facts", |it| Sparse::read(it, count))?;
        let provenances = reader.entry("provenances", |it| Sparse::read_all(it, count))?;
        let steps_spent = reader.entry("steps", |it| Sparse::read_all(it, count))?;
        let errors = match version {
            1 => Default::default(),
            _ => reader.entry("errors", |it| Sparse::read_all(it, count))?,
        };
        let code = reader.entry("code", |it| SavedCode::read(it, count))?;
        reader.entry("checksum", Reader::bytes)?;
        let saved = Saved {
            version,
            counts: Counts {
                names: names.len(),
                types: types.ids().len(),
                edges: edges.len(),
            },
            texts: sources.iter().map(Source::shared_text).collect(),
            file: Arc::clone(file),
            hashes,
            nodes,
            forms,
            values,
            facts,
            code,
        };
        Ok(Graph {
            types,
            program,
            nodes_in_file: count,
            saved: Some(Box::new(saved)),
            edges,
            names,
            sources,
            annotations,
            docs,
            errors,
            provenances,
            steps_spent,
            general_bodies,
            ..Graph::default()
        })
    }

    /// The BLAKE3 of the whole file that the graph was opened from.
    pub fn file_hash(&self) -> Option<[u8; 32]> {
        self.file_hash
    }

    /// Whether lowering has noted each update that cannot be done in place. Format 1 has no such facts.
    pub fn records_sharing(&self) -> bool {
        let is_recent = self.saved.as_ref().is_none_or(|saved| saved.version >= 2);
        is_recent && self.code_count() > 0
    }

    /// All of that file; empty if there is none.
    pub fn file_bytes(&self) -> &[u8] {
        self.saved.as_ref().map_or(&[], |saved| &saved.file)
    }

    /// The nodes that were opened from a file, without those added since; all, if there is no file.
    pub fn saved_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        let saved = self.saved.as_ref();
        (0..saved.map_or(self.len(), |saved| saved.node_count())).map(NodeId::new)
    }

    /// The hash of a node that was opened from a file. Equal subgraphs hash alike.
    pub fn node_hash(&self, node: NodeId) -> Option<[u8; 32]> {
        self.saved.as_ref()?.node_hash(node)
    }
}

impl Saved {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn value_at(&self, index: usize) -> Option<&Value> {
        self.values.get(&self.file, index)
    }

    pub fn facts(&self, node: NodeId) -> Option<Vec<Fact>> {
        self.facts.get(&self.file, node)
    }

    pub fn code_count(&self) -> usize {
        self.code.len()
    }

    pub fn code_head(&self, index: usize) -> (&str, NodeId) {
        self.code.head(&self.file, index)
    }

    pub fn code(&self, index: usize) -> &Code {
        self.code.get(&self.file, index)
    }
}

/// A regular file's bytes, in memory of our own. A mapping of the file itself would change under us,
/// or fault, when someone copied another file over it.
pub fn map_file(path: &Path) -> io::Result<Mmap> {
    // Asked first, as opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    let mut bytes = MmapMut::map_anon(file.metadata()?.len() as usize)?;
    // Page faults are most of the cost of the copy. A kernel may not know this advice.
    _ = bytes.advise(Advice::HugePage);
    if bytes.len() <= QUICK_COPY {
        _ = bytes.advise(Advice::PopulateWrite);
        file.read_exact_at(&mut bytes, 0)?;
    } else {
        let middle = bytes.len() / 2;
        let (first, second) = bytes.split_at_mut(middle);
        std::thread::scope(|scope| {
            let other = scope.spawn(|| file.read_exact_at(second, middle as u64));
            file.read_exact_at(first, 0)?;
            other.join().expect("reading does not panic")
        })?;
    }
    bytes.make_read_only()
}

fn read_version(reader: &mut Reader) -> Option<u64> {
    let Header::Map(_) = reader.header()? else {
        return None;
    };
    let name: String = reader.key("format")?.item()?;
    let version = reader.key("version")?.item()?;
    (name == FORMAT_NAME).then_some(version)
}

fn read_sources(reader: &mut Reader) -> Option<Vec<Source>> {
    let Header::Array(Some(count @ 1..)) = reader.header()? else {
        return None;
    };
    let file = reader.file;
    let source = |_| {
        let has_origin = match reader.header()? {
            Header::Map(Some(entries @ (3 | 4))) => entries == 4,
            _ => return None,
        };
        let path = reader.key("path")?.item()?;
        let hash = file[reader.key("hash")?.bytes()?].try_into().ok()?;
        let text = str::from_utf8(&file[reader.key("text")?.bytes()?]).ok()?;
        let mut source = Source::of_stored_text(path, hash, text);
        if has_origin {
            source.origin = reader.key("origin")?.item()?;
        }
        Some(source)
    };
    (0..count).map(source).collect()
}

fn read_names(reader: &mut Reader) -> Option<IndexSet<String, FxBuildHasher>> {
    let table = Table::read(reader)?;
    let mut names = IndexSet::with_capacity_and_hasher(table.len(), FxBuildHasher);
    for index in 0..table.len() {
        let name = str::from_utf8(table.get(reader.file, index)).ok()?;
        names.insert(name.to_owned()).then_some(())?;
    }
    Some(names)
}

fn read_edges(reader: &mut Reader, node_count: usize) -> Option<Vec<NodeId>> {
    let mut largest = None;
    let edges = Column::read(reader)?.iter(reader.file).map(|node| {
        largest = largest.max(Some(node));
        NodeId(node as u32)
    });
    let edges = edges.collect();
    (largest < Some(node_count)).then_some(edges)
}

fn read_types(reader: &mut Reader, node_count: usize) -> Option<Types> {
    let entries: Vec<(Type, Option<Shape>)> = reader.item()?;
    let count = entries.len();
    let mut types = Types::default();
    for (index, (ty, shape)) in entries.into_iter().enumerate() {
        let is_declared = match ty {
            Type::Named { declaration, .. } => declaration.map(NodeId::index) < Some(node_count),
            _ => true,
        };
        let is_sound = is_declared
            && ty
                .arguments()
                .iter()
                .all(|argument| argument.index() < index)
            && shape
                .iter()
                .flat_map(Shape::parts)
                .all(|part| part.index() < count);
        let id = Some(types.intern(ty)).filter(|id| is_sound && id.index() == index)?;
        if let Some(shape) = shape {
            types.set_shape(id, shape);
        }
    }
    Some(types)
}

fn read_roots(reader: &mut Reader, node_count: usize, types: &Types) -> Option<Program> {
    let program: Program = reader.item()?;
    let shown = program.shows.iter();
    let is_sound = shown.clone().all(|(ty, _)| ty.index() < types.ids().len())
        && [&program.units, &program.functions, &program.entries]
            .into_iter()
            .flatten()
            .chain(shown.map(|(_, function)| function))
            .chain(&program.residual)
            .all(|node| node.index() < node_count);
    is_sound.then_some(program)
}

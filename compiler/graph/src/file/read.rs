//! Opens a graph file: checks it, unpacks the small entries, and notes where the large ones lie.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ciborium_ll::Header;
use rustc_hash::FxHashMap;

use super::cbor::{self, Reader};
use super::code::SavedCode;
use super::column::Column;
use super::contents::{Contents, Digests, map_file};
use super::form::Form;
use super::headings::Headings;
use super::nodes::NodeColumns;
use super::pieces::Pieces;
use super::record::Table;
use super::sparse::{Packed, Sparse};
use super::values::SavedValues;
use super::{FORMAT_NAME, FORMAT_VERSION, FileError, sources};
use crate::names::Names;
use crate::{Code, Fact, Graph, NodeId, Program, Shape, Source, Type, Types, Value};

/// The parts of a graph that stay in its file.
#[derive(Debug)]
pub(crate) struct Saved {
    pub(super) file: Arc<Contents>,
    version: u64,
    pub(super) counts: Counts,
    /// To check spans against.
    pub(super) sources: Vec<Source>,
    /// Only of a file that the binary vouches for, as they are used unchecked.
    pub(super) headings: Option<Headings>,
    edges: Column,
    runs: Pieces<NodeId>,
    pub(super) nodes: NodeColumns,
    pub(super) forms: Vec<Form>,
    values: SavedValues,
    facts: Sparse,
    general_bodies: Sparse,
    steps_spent: Sparse,
    code: SavedCode,
}

/// The sizes of the tables that nodes index.
#[derive(Debug)]
pub(super) struct Counts {
    pub names: usize,
    pub types: usize,
}

impl Graph {
    /// Opens a graph file. The graph can still be changed, which leaves the file as it is.
    pub fn open(path: &Path) -> Result<Graph, FileError> {
        let file = Contents::of(map_file(path)?);
        let mut reader = Reader::new(&file);
        let version = read_version(&mut reader).ok_or(FileError::NotAGraph)?;
        // Reading is safe on any bytes, so it need not wait for the checksum, which takes as long.
        let (graph, hash) = std::thread::scope(|scope| {
            let checker = scope.spawn(|| cbor::verified_hash(file.all()));
            let graph = Self::read(&file, version, reader);
            (graph, checker.join().expect("hashing does not panic"))
        });
        let file_hash = Some(hash.ok_or(FileError::Checksum)?);
        Ok(Graph {
            file_hash,
            ..graph?
        })
    }

    /// The same for the file that has this hash and these digests, of which only the parts in use are
    /// read. For any other file it gives nothing, and `open` tells why.
    pub fn open_in_parts(path: &Path, hash: [u8; 32], digests: Digests) -> Option<Graph> {
        let file = Contents::with_digests(path, digests)?;
        let mut reader = Reader::new(&file);
        let graph = Self::read(&file, read_version(&mut reader)?, reader).ok()?;
        let file_hash = Some(hash);
        Some(Graph { file_hash, ..graph })
    }

    /// Reads the entries that follow the version.
    fn read(file: &Arc<Contents>, version: u64, mut reader: Reader) -> Result<Graph, FileError> {
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(FileError::Newer(version));
        }
        let sources = reader.entry("sources", |it| sources::read(it, file, version >= 3))?;
        let names = reader.entry("names", read_names)?;
        let has_hashes = version < 3;
        if has_hashes {
            reader.entry("hashes", Reader::bytes)?;
        }
        let nodes = reader.entry("nodes", |it| NodeColumns::read(it, has_hashes))?;
        let count = nodes.len();
        let forms = reader.entry("forms", Reader::item)?;
        let values = reader.entry("values", |it| SavedValues::read(it, count))?;
        let edges = reader.entry("edges", Column::read)?;
        let types = reader.entry("types", |it| read_types(it, count))?;
        let program = reader.entry("roots", |it| read_roots(it, count, &types))?;
        let general_bodies = reader.entry("general_bodies", |it| Sparse::read(it, count))?;
        let annotations = reader.entry("annotations", |it| Sparse::read_all(it, count))?;
        let docs = reader.entry("docs", |it| Sparse::read_all(it, count))?;
        let facts = reader.entry("facts", |it| Sparse::read(it, count))?;
        let provenances = reader.entry("provenances", |it| Sparse::read_all(it, count))?;
        let steps_spent = reader.entry("steps", |it| Sparse::read(it, count))?;
        let errors = match version {
            1 => Default::default(),
            _ => reader.entry("errors", |it| Sparse::read_all(it, count))?,
        };
        let headings = (version >= 3)
            .then(|| reader.entry("headings", Headings::read))
            .transpose()?;
        let heads = (version >= 3)
            .then(|| reader.entry("heads", Table::read))
            .transpose()?;
        let code = reader.entry("code", |it| SavedCode::read(it, heads, count))?;
        reader.entry("checksum", Reader::bytes)?;
        let saved = Saved {
            version,
            counts: Counts {
                names: names.iter().len(),
                types: types.ids().len(),
            },
            sources: sources.clone(),
            headings: headings.filter(|_| file.has_digests()),
            file: Arc::clone(file),
            edges,
            runs: Pieces::new(edges.len()),
            nodes,
            forms,
            values,
            facts,
            general_bodies,
            steps_spent,
            code,
        };
        Ok(Graph {
            types,
            program,
            nodes_in_file: count,
            saved: Some(Box::new(saved)),
            edges_in_file: edges.len(),
            names,
            sources,
            annotations,
            docs,
            errors,
            provenances,

            ..Graph::default()
        })
    }

    pub(super) fn all_general_bodies(&self) -> FxHashMap<NodeId, NodeId> {
        self.with_saved(&self.general_bodies, |saved| &saved.general_bodies)
    }

    pub(super) fn all_steps(&self) -> FxHashMap<NodeId, u64> {
        self.with_saved(&self.steps_spent, |saved| &saved.steps_spent)
    }

    fn with_saved<T: Packed + Clone>(
        &self,
        added: &FxHashMap<NodeId, T>,
        kind: fn(&Saved) -> &Sparse,
    ) -> FxHashMap<NodeId, T> {
        let saved = self
            .saved
            .iter()
            .flat_map(|saved| kind(saved).entries(&saved.file));
        saved.flatten().chain(added.clone()).collect()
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
        self.saved.as_ref().map_or(&[], |saved| saved.file.all())
    }

    /// The nodes that were opened from a file, without those added since; all, if there is no file.
    pub fn saved_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        let saved = self.saved.as_ref();
        (0..saved.map_or(self.len(), |saved| saved.node_count())).map(NodeId::new)
    }
}

impl Saved {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// An edge that leads out of the graph reads as one to its first node.
    pub fn run(&self, run: Range<usize>) -> &[NodeId] {
        let edge = |index| {
            let node = self.edges.get(&self.file, index);
            NodeId::new(if node < self.node_count() { node } else { 0 })
        };
        self.runs.get(run, |around| around.map(edge).collect())
    }

    pub(super) fn record_of_facts(&self, node: NodeId) -> Option<&[u8]> {
        self.facts.record(&self.file, node)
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

    pub fn general_body(&self, function: NodeId) -> Option<NodeId> {
        self.general_bodies.get(&self.file, function)
    }

    pub fn steps_spent(&self, call: NodeId) -> Option<u64> {
        self.steps_spent.get(&self.file, call)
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

fn read_version(reader: &mut Reader) -> Option<u64> {
    let Header::Map(_) = reader.header()? else {
        return None;
    };
    let name: String = reader.key("format")?.item()?;
    let version = reader.key("version")?.item()?;
    (name == FORMAT_NAME).then_some(version)
}

fn read_names(reader: &mut Reader) -> Option<Names> {
    let (texts, ends) = Table::read(reader)?.unpack(reader.file);
    Names::of_parts(String::from_utf8(texts).ok()?, ends)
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

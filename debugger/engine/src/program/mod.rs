//! A build: its binary and its graph, and the way from one to the other.
//!
//! Invariant: the graph is the one whose hash the binary holds. Opening decodes only the head of
//! the DWARF, and no function's lowered edges; what is derived from them is made on first use.

mod binary;
mod calls;
mod image;
mod names;
mod origin;
mod reach;
mod sources;
mod stops;
mod twin;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};

use resid_graph::layout::Layouts;
use resid_graph::{Anchor, Code, Graph, NodeId, Site, Trace};
use resid_runtime::layout::Halting;

pub(crate) use binary::{Binary, FileAddress, FunctionSymbol};
pub(crate) use calls::Reach;
pub use origin::Build;
pub(crate) use origin::Origin;
pub use sources::read_source;
pub(crate) use stops::SourceStop;
pub(crate) use twin::open_twin;

use crate::x86_64::Registers;
use crate::{Datum, Error, Result};
use binary::real_path;

pub(crate) struct Program {
    pub graph: Graph,
    pub binary: Binary,
    /// For a twin, the build or the recording that it stands in for.
    pub original: Option<PathBuf>,
    /// Keeps a twin in the cache.
    _lease: Option<std::fs::File>,
    /// What the compiler said, if the debugger ran it; or what is to be known of a twin.
    pub notes: String,
    /// How far from its file addresses the binary was last loaded.
    pub bias: u64,
    /// The number of nodes in the graph file. The user's expressions add more.
    pub saved_nodes: usize,
    /// The same for sources.
    saved_files: usize,
    /// The values that expressions name as `$1`, `$2` and so on.
    pub numbered: Vec<Datum>,
    /// For a build that failed, and so has no binary, the evaluation that it failed in.
    pub failure: Option<Box<Trace>>,
    /// Whether a build that was interrupted is now known to end.
    pub is_worth_rebuilding: bool,
    /// Whether the evaluator may run more than the compiler did.
    pub runs_trials: bool,
    /// Emptied when an expression adds a type.
    pub layouts: OnceCell<Layouts>,
    /// For each function symbol, by position, its index in `Graph::code`.
    code_of_symbol: Vec<Option<u32>>,
    /// The other way round.
    symbol_of_code: Vec<u32>,
    anchors: OnceCell<Vec<FileAddress>>,
    /// Where each source file is.
    places: Vec<Place>,
    call_graph: OnceCell<calls::CallGraph>,
    evaluated: OnceCell<calls::Evaluated>,
}

/// The absolute paths of one source file.
struct Place {
    compiled: PathBuf,
    /// The same, unless a lookalike stands in.
    current: RefCell<PathBuf>,
}

/// A byte of a Resid function's machine code.
#[derive(Clone, Copy)]
pub(crate) struct CodePoint<'a> {
    pub code: &'a Code,
    pub offset: u32,
    /// How many of the calls that are inlined there to pass over, from the innermost.
    pub outwards: usize,
}

impl CodePoint<'_> {
    pub fn node(self) -> NodeId {
        self.site().node
    }

    pub fn site(self) -> Site {
        let mut sites = self.code.sites_at(self.offset);
        sites.nth(self.outwards).expect("it lies in so many calls")
    }

    /// Whether its function lies in line in another.
    pub fn is_inlined(self) -> bool {
        self.code.is_optimised && self.code.sites_at(self.offset).count() > self.outwards + 1
    }

    pub fn anchor(self) -> Option<Anchor> {
        self.code.anchor_at(self.offset)
    }
}

impl Program {
    /// Opens the binary that `contents` leads to, and the graph that lies beside `path`.
    pub fn open(contents: &Path, path: &Path) -> Result<Self> {
        Self::of(Binary::open(contents, path)?, None)
    }

    /// Opens the binary at a path, which may be a link.
    pub fn open_file(path: &Path) -> Result<Self> {
        Self::open(path, &real_path(path)?)
    }

    /// Opens a twin, whose sources are sought as those of `original` would be.
    fn open_in_place_of(twin: &Path, original: &Path) -> Result<Self> {
        Self::of(Binary::open(twin, twin)?, Some(original.to_owned()))
    }

    fn of(binary: Binary, original: Option<PathBuf>) -> Result<Self> {
        let graph = binary.open_graph()?;
        Self::with_graph(binary, graph, original)
    }

    /// What a build of `source` has left at `output`, if it failed in an evaluation.
    fn of_failed_build(source: &Path, output: &Path) -> Option<Self> {
        let graph = resid_explain::open_graph_beside(output).ok()?;
        let failure = Some(graph.failure_of_build()?);
        // A later build that fails in another way must not be taken for this one.
        std::fs::remove_file(resid_graph::graph_path(output)).ok()?;
        let program = Self::with_graph(Binary::absent(source).ok()?, graph, None).ok()?;
        Some(Self { failure, ..program })
    }

    fn with_graph(binary: Binary, graph: Graph, original: Option<PathBuf>) -> Result<Self> {
        let symbols = (0..graph.code_count()).map(|index| graph.code_symbol(index));
        let symbol_of_code = binary.find_in_order(symbols);
        let symbol_of_code = symbol_of_code.ok_or_else(|| Error::Stripped(binary.path.clone()))?;
        let mut code_of_symbol = vec![None; binary.functions.len()];
        for (index, &symbol) in (0..).zip(&symbol_of_code) {
            code_of_symbol[symbol as usize] = Some(index);
        }
        let mut program = Self {
            symbol_of_code,
            code_of_symbol,
            saved_nodes: graph.len(),
            saved_files: graph.sources().len(),
            layouts: OnceCell::new(),
            graph,
            binary,
            original,
            _lease: None,
            notes: String::new(),
            bias: 0,
            numbered: Vec::new(),
            failure: None,
            is_worth_rebuilding: false,
            runs_trials: false,
            anchors: OnceCell::new(),
            places: Vec::new(),
            call_graph: OnceCell::new(),
            evaluated: OnceCell::new(),
        };
        program.locate_sources();
        Ok(program)
    }

    /// Whether a node belongs to an expression that the user typed.
    pub fn is_typed(&self, node: NodeId) -> bool {
        self.graph.span(node).file.index() >= self.saved_files
    }

    pub fn layouts(&self) -> &Layouts {
        self.layouts.get_or_init(|| Layouts::new(&self.graph.types))
    }

    pub fn loaded(&self, address: FileAddress) -> u64 {
        address.0.wrapping_add(self.bias)
    }

    pub fn in_file(&self, address: u64) -> FileAddress {
        FileAddress(address.wrapping_sub(self.bias))
    }

    fn code_index_at(&self, address: u64) -> Option<usize> {
        let symbol = self.binary.function_index_at(self.in_file(address))?;
        Some(self.code_of_symbol[symbol]? as usize)
    }

    /// Whether an address lies in a function that has frames, unlike the runtime and glue.
    pub fn is_resid_code(&self, address: u64) -> bool {
        self.code_index_at(address).is_some()
    }

    /// The Resid code at an address of the process.
    pub fn code_at(&self, address: u64) -> Option<CodePoint<'_>> {
        let index = self.code_index_at(address)?;
        let offset = (self.in_file(address).0 - self.code_start(index).0) as u32;
        Some(CodePoint {
            code: self.graph.code(index),
            offset,
            outwards: 0,
        })
    }

    /// What the runtime announces, if these registers are at its `ON_ABORT`.
    pub fn halting_at(&self, registers: &Registers) -> Option<Halting> {
        let [_, _, why, ..] = registers.arguments();
        Halting::of(why).filter(|_| Some(self.in_file(registers.pc())) == self.binary.on_abort)
    }

    pub fn anchor_at(&self, address: u64) -> Option<Anchor> {
        self.code_at(address)?.anchor()
    }

    /// The function symbol that holds an address of the process, and the addresses that it covers.
    pub fn symbol_at(&self, address: u64) -> Option<(&str, Range<u64>)> {
        let symbol =
            &self.binary.functions[self.binary.function_index_at(self.in_file(address))?];
        let start = self.loaded(symbol.start);
        Some((self.binary.name(symbol), start..start + symbol.size))
    }

    /// The address of the code with this index in `Graph::code`.
    pub fn code_start(&self, index: usize) -> FileAddress {
        self.binary.functions[self.symbol_of_code[index] as usize].start
    }

    /// The anchors of the code with this index, each with its address.
    pub fn anchors_of(&self, index: usize) -> impl Iterator<Item = (FileAddress, Anchor)> {
        let start = self.code_start(index).0;
        let anchors = self.graph.code(index).anchors.iter();
        anchors.map(move |&anchor| (FileAddress(start + u64::from(anchor.offset)), anchor))
    }

    /// The address of every anchor, in order.
    pub fn all_anchors(&self) -> &[FileAddress] {
        self.anchors.get_or_init(|| {
            let anchors = (0..self.symbol_of_code.len()).flat_map(|index| self.anchors_of(index));
            let mut addresses: Vec<_> = anchors.map(|(address, _)| address).collect();
            addresses.sort();
            addresses
        })
    }

    /// The indices in `Graph::code` of the copies of those checked functions that are `wanted`, and of
    /// the code that they are inlined into.
    pub fn copies(&self, wanted: impl Fn(NodeId) -> bool) -> impl Iterator<Item = usize> {
        let (graph, is_optimised) = (&self.graph, !self.binary.is_debug);
        (0..graph.code_count()).filter(move |&index| {
            let inlined = || graph.code(index).inlined.iter();
            wanted(graph.code_checked(index))
                || (is_optimised && inlined().any(|it| wanted(graph.checked(it.function))))
        })
    }
}

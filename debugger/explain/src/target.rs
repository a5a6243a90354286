//! Finds and opens the graph of what the user named: a build's output, or a source file.
//!
//! Invariant: an address is only ever looked up in a binary that holds the graph's hash.

use std::io;
use std::path::{Path, PathBuf};

use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol};
use resid_graph::{
    Digests, Entry, FileError, Graph, HASH_SYMBOL, graph_path, is_walkable, map_file,
};

/// Makes a debug build of a source file, at an output path, that runs the given entry. It gives
/// the compiler's rendered notes, or its errors.
pub type Build = fn(source: &Path, output: &Path, entry: Entry) -> Result<String, String>;

/// Why a target has no usable graph. The text ends with the remedy, on a line that begins `help:`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message is its variant's description.
pub enum TargetError {
    #[error(
        "cannot find {0}, or a graph beside it\n\
         help: give the output path of `residc FILE -o OUT`, or a .resid file"
    )]
    NotFound(PathBuf),
    #[error(
        "{0} has no graph: it was built with `--no-graph`, was stripped, or is not a Resid program\n\
         help: build it again with `residc`, without that option, and ship a stripped copy if need be"
    )]
    NoGraph(PathBuf),
    #[error(
        "the graph file {0} is missing\n\
         help: keep it beside the binary, or rebuild both with `residc`"
    )]
    Missing(PathBuf),
    #[error("the graph file {path} {fault}\nhelp: rebuild the program with `residc`")]
    Refused { path: PathBuf, fault: FileError },
    #[error(
        "the graph file {0} is damaged: its nodes do not form a program\n\
         help: rebuild the program with `residc`; `resid-graph --check` says where the fault is"
    )]
    Unsound(PathBuf),
    #[error(
        "hash MISMATCH: the graph file {0} is from a different build than the binary\n\
         help: rebuild the program with `residc`, which writes a matching pair"
    )]
    Foreign(PathBuf),
    #[error(
        "cannot read the symbols of {0}\n\
         help: addresses need the binary, not stripped, beside its graph"
    )]
    NoSymbols(PathBuf),
    #[error("cannot make a folder to build in: {0}\nhelp: set TMPDIR to a writable folder")]
    NoFolder(io::Error),
    /// The compiler's errors, as it rendered them.
    #[error("{0}")]
    Build(String),
}

/// Opens the graph of a binary that holds this hash, and perhaps digests. A binary without a hash was
/// built without a graph.
pub fn open_graph(
    binary: &Path,
    hash: Option<[u8; 32]>,
    digests: Option<Digests>,
) -> Result<Graph, TargetError> {
    let hash = hash.ok_or_else(|| TargetError::NoGraph(binary.to_owned()))?;
    if let Some(graph) = digests.and_then(|it| Graph::open_in_parts(&graph_path(binary), hash, it))
    {
        return Ok(graph);
    }
    let graph = open_graph_beside(binary)?;
    if graph.file_hash() != Some(hash) {
        return Err(TargetError::Foreign(graph_path(binary)));
    }
    Ok(graph)
}

/// Opens the graph of an output path, whichever build it is from.
pub fn open_graph_beside(output: &Path) -> Result<Graph, TargetError> {
    let path = graph_path(output);
    Graph::open(&path).map_err(|fault| match fault {
        FileError::Unreadable(error) if error.kind() == io::ErrorKind::NotFound => {
            TargetError::Missing(path)
        }
        fault => TargetError::Refused { path, fault },
    })
}

/// The graph of a TARGET on a command line.
pub(crate) struct Target {
    pub graph: Graph,
    /// Where the binary is, if there is one.
    output: PathBuf,
    /// Holds the build of a source file.
    _folder: Option<tempfile::TempDir>,
}

impl Target {
    /// Opens the graph of an output path, which needs no binary; or builds a `.resid` file first.
    /// The path of the graph file itself also serves.
    pub fn open(path: &Path, build: Build) -> Result<Self, TargetError> {
        let target = Self::open_unchecked(path, build)?;
        let graph = &target.graph;
        // A graph whose hash the binary holds is the compiler's own, which spares a large one the walk.
        let is_vouched_for = with_binary(&target.output, hash_in) == graph.file_hash();
        if is_vouched_for || is_walkable(graph) {
            return Ok(target);
        }
        Err(TargetError::Unsound(graph_path(&target.output)))
    }

    /// The same, for a caller that can cope with any graph.
    pub fn open_unchecked(path: &Path, build: Build) -> Result<Self, TargetError> {
        if resid_graph::is_source_path(path) {
            return Self::build(path, build);
        }
        let output = output_of(path);
        let graph = open_graph_beside(&output).map_err(|error| match error {
            TargetError::Missing(_) if !output.is_file() => TargetError::NotFound(path.to_owned()),
            TargetError::Missing(_) if with_binary(&output, hash_in).is_none() => {
                TargetError::NoGraph(path.to_owned())
            }
            other => other,
        })?;
        Ok(Self {
            graph,
            output,
            _folder: None,
        })
    }

    fn build(source: &Path, build: Build) -> Result<Self, TargetError> {
        let folder = tempfile::TempDir::with_prefix("resid-").map_err(TargetError::NoFolder)?;
        let output = folder.path().join("program");
        build(source, &output, Entry::Main).map_err(TargetError::Build)?;
        Ok(Self {
            graph: open_graph_beside(&output)?,
            output,
            _folder: Some(folder),
        })
    }

    /// Refuses a graph whose file does not have this hash.
    pub(crate) fn expect_hash(&self, hash: [u8; 32]) -> Result<(), TargetError> {
        if self.graph.file_hash() != Some(hash) {
            return Err(TargetError::Foreign(graph_path(&self.output)));
        }
        Ok(())
    }

    /// The index in `Graph::code` and the offset of an address, as the linker gave it, unless it
    /// lies outside the program's own functions.
    pub(crate) fn locate(&self, address: u64) -> Result<Option<(usize, u32)>, TargetError> {
        let found = with_binary(&self.output, |binary| {
            let place = binary.symbols().find_map(|symbol| {
                let offset = address.checked_sub(symbol.address())?;
                let name = symbol.name().ok().filter(|_| offset < symbol.size())?;
                let index = self.graph.code_index_named(name)?;
                symbol.is_local().then_some((index, offset as u32))
            });
            Some((hash_in(binary)?, place))
        });
        let (hash, place) = found.ok_or_else(|| TargetError::NoSymbols(self.output.clone()))?;
        self.expect_hash(hash)?;
        Ok(place)
    }

    /// The folder that holds the build.
    pub(crate) fn folder(&self) -> &Path {
        self.output.parent().unwrap_or(&self.output)
    }
}

/// The output path that a path stands for. The graph lies beside a binary, not beside a link to it.
pub fn output_of(path: &Path) -> PathBuf {
    let stem = path.with_extension("").with_extension("");
    if graph_path(&stem) == path {
        return stem;
    }
    let linked = path.canonicalize().ok().filter(|_| path.is_symlink());
    linked.unwrap_or_else(|| path.to_owned())
}

fn with_binary<T>(path: &Path, read: impl FnOnce(&ElfFile64) -> Option<T>) -> Option<T> {
    let image = map_file(path).ok()?;
    read(&ElfFile64::parse(&*image).ok()?)
}

fn hash_in(binary: &ElfFile64) -> Option<[u8; 32]> {
    let symbol = binary.symbol_by_name(HASH_SYMBOL)?;
    let section = binary.section_by_index(symbol.section_index()?).ok()?;
    let bytes = section.data_range(symbol.address(), 32).ok()??;
    bytes.try_into().ok()
}

//! The graph file: one CBOR map of packed columns, which `docs/graph.md` describes.
//!
//! Invariants: equal graphs give equal bytes. The file ends with a checksum of all before it, so any
//! damage is refused on opening, or by `contents` before it is read. Nodes, values, facts and code are then read in place, when asked
//! for, and each such read is total: even a file with a forged checksum yields no id that is out of
//! range. Every format must stay readable, so enums are stored by name or by a number given here.

mod cbor;
mod code;
mod column;
mod contents;
mod facts;
mod form;
mod hash;
mod headings;
mod nodes;
mod pieces;
mod read;
mod record;
mod sources;
mod sparse;
mod values;
mod write;

use std::io;
use std::path::{Path, PathBuf};

pub use cbor::FileSums;
pub use contents::{Contents, Digests, Spoilt, map_file};
pub(crate) use facts::PackedFacts;
pub(crate) use read::Saved;
pub(crate) use sources::SavedText;

/// The data symbol of a binary that holds the BLAKE3 of its whole graph file.
pub const HASH_SYMBOL: &str = "resid_graph_hash";

/// The data symbol of a debug build that holds `FileSums::digests`.
pub const DIGESTS_SYMBOL: &str = "resid_graph_digests";

/// The newest format, which is the one written. It differs from the others only by some entries, a kind
/// of fact, a flag and optimised code, so one reader opens all.
const FORMAT_VERSION: u64 = 3;

const FORMAT_NAME: &str = "resid-graph";

/// Where the graph of a build's output lies.
pub fn graph_path(output: &Path) -> PathBuf {
    let mut path = output.as_os_str().to_owned();
    path.push(".resid-graph.cbor");
    path.into()
}

/// Whether a path names a source file or a package's folder, and not the output of a build.
pub fn is_source_path(path: &Path) -> bool {
    let extension = path.extension();
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case("resid")) || path.is_dir()
}

/// Why a graph file was refused. Each message continues a sentence that names the file.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is damaged, or is not a Resid graph")]
    NotAGraph,
    #[error("has format {0}, and this version reads formats up to {FORMAT_VERSION}")]
    Newer(u64),
    #[error("is damaged: its checksum does not match")]
    Checksum,
    #[error("is damaged: its `{0}` entry is malformed")]
    Malformed(&'static str),
}

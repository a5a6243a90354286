//! The twin of a build: its saved graph, lowered again as a debug build and kept in the user's cache.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use resid_explain::Build;
use resid_graph::Entry;
use resid_system::{cache_folder, lease, trim_cache};

use super::Program;
use crate::{Error, Result};

const MOST_TWINS: usize = 16;
const MOST_BYTES: u64 = 1 << 30;

/// Opens the twin of the graph file that has these bytes, in place of a binary at `original`.
pub(crate) fn open_twin(graph: &[u8], original: &Path, build: Build) -> Result<Program> {
    let folder = cache_folder("twins", &[graph, tool_version().as_bytes()])?;
    let twin = folder.join("twin");
    let open = || Program::open_in_place_of(&twin, original);
    let lease = lease(&folder).map_err(Error::file(&folder))?;
    let program = open().or_else(|_| {
        let mut saved = tempfile::NamedTempFile::new_in(&folder).map_err(Error::file(&folder))?;
        saved.write_all(graph).map_err(Error::file(&folder))?;
        let built = build(saved.path(), &twin, Entry::Main);
        drop(saved);
        trim_cache(&folder, MOST_TWINS, MOST_BYTES);
        built.map_err(Error::Build).and_then(|_| open())
    })?;
    Ok(Program {
        _lease: Some(lease),
        ..program
    })
}

/// Tells apart even two builds of the tools that have one version number.
fn tool_version() -> String {
    let own = std::fs::metadata("/proc/self/exe");
    let build = own.map(|own| (own.len(), own.mtime(), own.mtime_nsec()));
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), build.ok())
}

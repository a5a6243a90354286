//! The table by which an abort says where it is, with no graph or DWARF at hand.
//!
//! Invariant: it depends on the graph alone, so a twin names the same places as its original.

use crate::artifact::Lowered;
use crate::symbol::{Routine, Symbol};
use resid_graph::{FileId, Graph, NodeId, Site};
use resid_runtime::abi::Export;
use resid_runtime::layout::{AbortPlace, AbortPlaces};
use rustc_hash::FxHashMap;
use std::path::PathBuf;

/// A call returns to just past its relocation.
const RELOCATION_SIZE: u32 = 4;

/// Whether a call of this needs a place. Running out of memory or stack has none.
pub(crate) fn may_abort(symbol: Symbol) -> bool {
    use Export::{Allocate, Free, Release, Trap};
    match symbol {
        Symbol::Export(export) => !matches!(export, Allocate | Free | Release | Trap),
        _ => symbol == Symbol::Routine(Routine::FailIndex),
    }
}

/// The bytes of the table, for functions that start at these offsets of the code.
pub(crate) fn table(lowered: &Lowered, graph: &Graph, starts: &[u64]) -> Vec<u8> {
    let (mut rows, mut names, mut code_size) = (Vec::new(), Names::default(), 0);
    for (function, &start) in lowered.functions.iter().zip(starts) {
        code_size = start as u32 + function.bytes.len() as u32;
        let Some(code) = function.edges.map(|index| graph.code(index)) else {
            continue;
        };
        for &call in &function.fallible_calls {
            let site = code.sites_at(call).next().expect("every byte has a node");
            let position = graph.position(site.node);
            rows.push(AbortPlace {
                offset: start as u32 + call + RELOCATION_SIZE,
                line: position.line,
                column: position.column,
                names: names.offset_of(graph, site),
            });
        }
    }
    rows.sort_by_key(|row| row.offset);
    let count = rows.len() as u32;
    let head = AbortPlaces { code_size, count };
    let rows = rows.iter();
    let words = [head.code_size, head.count]
        .into_iter()
        .chain(rows.flat_map(|row| [row.offset, row.line, row.column, row.names]));
    let bytes = words.flat_map(u32::to_le_bytes);
    bytes.chain(names.text.into_bytes()).collect()
}

/// The names of files and functions, in pairs.
#[derive(Default)]
struct Names {
    text: String,
    offsets: FxHashMap<(FileId, NodeId), u32>,
}

impl Names {
    fn offset_of(&mut self, graph: &Graph, site: Site) -> u32 {
        let (file, function) = (graph.span(site.node).file, graph.origin(site.function));
        *self.offsets.entry((file, function)).or_insert_with(|| {
            let offset = self.text.len() as u32;
            let path = from_root_folder(graph, file);
            self.text += &format!("{}\0{}\0", path.display(), graph.function_name(function));
            offset
        })
    }
}

/// The path of a file from the root file's folder, which does not tell where the compiler ran.
fn from_root_folder(graph: &Graph, file: FileId) -> PathBuf {
    let source = graph.source(file);
    let path = path_clean::clean(&source.path);
    if source.is_library() {
        return path;
    }
    let mut folder = path_clean::clean(&graph.sources()[0].path);
    folder.pop();
    pathdiff::diff_paths(&path, folder).unwrap_or(path)
}

//! Finds the graph of a recorded program that neither the recording nor the user has supplied.

use std::path::{Path, PathBuf};

use resid_graph::{Graph, graph_path};

use super::Recording;
use crate::{Error, Result};

/// The output path of a build of the recorded program: the path that it ran from, or one in the
/// folder of the recording, which is at `path`.
pub(crate) fn find_graph(recording: &Recording, path: &Path) -> Result<PathBuf> {
    let folder = path.parent().unwrap_or(path);
    let namesake = recording.binary.file_name().map(|name| folder.join(name));
    let listed = std::fs::read_dir(Path::new(".").join(folder))
        .into_iter()
        .flatten()
        .flatten();
    let mut beside: Vec<_> = listed
        .map(|entry| resid_explain::output_of(&folder.join(entry.file_name())))
        .filter(|output| graph_path(output).is_file())
        .collect();
    beside.sort();
    beside.dedup();

    let mut others = Vec::new();
    let candidates = [recording.binary.clone()].into_iter().chain(namesake);
    for output in candidates.chain(beside) {
        match Graph::open(&graph_path(&output)) {
            Ok(graph) if graph.program_id() == recording.program => return Ok(output),
            Ok(_) if output.file_name() == recording.binary.file_name() => {
                others.push(graph_path(&output));
            }
            _ => {}
        }
    }
    Err(match others.into_iter().next() {
        Some(other) => Error::OtherProgram {
            recording: path.to_owned(),
            target: other,
        },
        None => Error::NoGraphForRecording {
            recording: path.to_owned(),
            graph: graph_path(&recording.binary),
        },
    })
}

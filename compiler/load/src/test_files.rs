//! Finds the tests of a package, by parsing alone.

use std::path::PathBuf;

use resid_graph::{FileId, Graph, Kind, NodeId};

use crate::error::Error;
use crate::manifest::MANIFEST_NAME;
use crate::project::Package;
use crate::sources::{read_text, source_files, tidy_path};

const TEST_SUFFIX: &str = "_test.resid";

/// The test blocks of one file of a parsed program, in the order in which they run.
pub fn test_blocks(graph: &Graph, file: FileId) -> impl Iterator<Item = NodeId> {
    let is_test =
        move |&node: &NodeId| graph.kind(node) == Kind::Test && graph.span(node).file == file;
    graph.ids().filter(is_test)
}

/// The files under the folder of the root module that have test blocks or are named as tests, in
/// the order of their paths, with the titles of their blocks.
pub fn test_files(package: &Package) -> Result<Vec<(PathBuf, Vec<String>)>, Error> {
    let folder = tidy_path(PathBuf::from(".").join(&package.root).with_file_name(""));
    let mut files = Vec::new();
    for path in source_files(&folder, |inner| inner.join(MANIFEST_NAME).exists())? {
        let titles = titles(&read_text(&path).map_err(Error::reading(&path))?);
        if path.to_string_lossy().ends_with(TEST_SUFFIX) || !titles.is_empty() {
            files.push((path, titles));
        }
    }
    Ok(files)
}

fn titles(text: &str) -> Vec<String> {
    let mut graph = Graph::default();
    let file = graph.add_source("", text);
    // The build of the file reports its errors.
    resid_syntax::parse_file(&mut graph, file);
    let tests = test_blocks(&graph, file);
    tests.map(|test| graph.name_text(test).to_owned()).collect()
}

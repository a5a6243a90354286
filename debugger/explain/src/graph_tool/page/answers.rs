//! What `resid-why --json` says of every node, packed so that the page unpacks only what it shows.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use resid_graph::Graph;
use serde::Serialize;

use crate::report::{Limits, Reporter};

/// The answers for so many nodes are packed together.
pub(super) const BLOCK_NODES: usize = 128;
/// Higher levels take twice as long, for a page that is a tenth smaller.
const DEFLATE_LEVEL: u8 = 3;

/// An element for each block of nodes, in order of id.
pub(super) fn blocks(graph: &Graph) -> String {
    let limits = Limits {
        max: Some(usize::MAX),
        all: false,
        without_known: true,
    };
    let mut reporter = Reporter::new(graph, limits);
    let nodes = Vec::from_iter(graph.ids());
    let block = |nodes| {
        let text = packed(&reporter.on_each(nodes));
        format!("<script type=\"text/plain\">{text}</script>\n")
    };
    nodes.chunks(BLOCK_NODES).map(block).collect()
}

/// JSON, deflated and in base 64, as `unpack` in the script reads it.
pub(super) fn packed(data: &impl Serialize) -> String {
    let json = serde_json::to_vec(data).expect("an answer is plain data");
    STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&json, DEFLATE_LEVEL))
}

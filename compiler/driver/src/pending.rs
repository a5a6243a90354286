#![allow(dead_code)]
pub trait Encode {
    fn encode_to(&self, _: impl std::io::Write) -> std::io::Result<[u8; 32]> {
        Ok([0; 32])
    }
}
impl Encode for resid_graph::Graph {}
pub fn graph_path(p: &std::path::Path) -> std::path::PathBuf {
    p.with_added_extension("resid-graph.cbor")
}
pub fn unparse(_: &resid_graph::Graph) -> String {
    String::new()
}

//! Writes a graph's entries, in the order in which `read` expects them.

use std::borrow::Cow;
use std::io::{self, Write};

use ciborium_ll::Header;
use rustc_hash::FxHashMap;

use super::cbor::Writer;
use super::column::ColumnBuilder;
use super::hash::NodeHashes;
use super::nodes::NodesBuilder;
use super::record::TableBuilder;
use super::{FORMAT_NAME, FORMAT_VERSION, code, sparse};
use crate::{Fact, Graph, NodeId};

const ENTRY_COUNT: usize = 20;

impl Graph {
    /// Writes the graph file, and gives the BLAKE3 of all its bytes. The output should be buffered.
    pub fn encode_to(&self, output: impl Write) -> io::Result<[u8; 32]> {
        let writer = &mut Writer::new(output);
        writer.header(Header::Map(Some(ENTRY_COUNT)))?;
        writer.key("format")?.item(&FORMAT_NAME)?;
        writer.key("version")?.item(&FORMAT_VERSION)?;
        self.write_sources(writer.key("sources")?)?;
        let names = self.names.iter().map(String::as_bytes);
        TableBuilder::of(names).write(writer.key("names")?)?;
        self.write_nodes(writer)?;
        let types = self.types.ids();
        let types = types.map(|id| (&self.types[id], self.types.shape(id)));
        writer.key("types")?.item(&types.collect::<Vec<_>>())?;
        writer.key("roots")?.item(&self.program)?;
        sparse::write(writer.key("general_bodies")?, &self.general_bodies)?;
        sparse::write(writer.key("annotations")?, &self.annotations)?;
        sparse::write(writer.key("docs")?, &self.docs)?;
        sparse::write(writer.key("facts")?, &self.all_facts())?;
        sparse::write(writer.key("provenances")?, &self.provenances)?;
        sparse::write(writer.key("steps")?, &self.steps_spent)?;
        sparse::write(writer.key("errors")?, &self.errors)?;
        let mut records = TableBuilder::default();
        for index in 0..self.code_count() {
            records.push(|record| code::pack(self.code(index), record));
        }
        records.write(writer.key("code")?)?;
        writer.key("checksum")?.checksum()
    }

    fn write_sources(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        writer.header(Header::Array(Some(self.sources().len())))?;
        for source in self.sources() {
            let has_origin = source.origin != crate::Origin::Application;
            writer.header(Header::Map(Some(3 + usize::from(has_origin))))?;
            writer.key("path")?.item(&source.path)?;
            writer.key("hash")?.bytes(&source.hash)?;
            writer.key("text")?.bytes(source.text().as_bytes())?;
            if has_origin {
                writer.key("origin")?.item(&source.origin)?;
            }
        }
        Ok(())
    }

    fn write_nodes(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        let hashes = NodeHashes::of(self);
        let distinct = Vec::from_iter(hashes.distinct).into_flattened();
        writer.key("hashes")?.bytes(&distinct)?;
        drop(distinct);
        let nodes = NodesBuilder::of(self, &hashes.positions);
        nodes.write(writer.key("nodes")?)?;
        writer.key("forms")?.item(&Vec::from_iter(nodes.forms))?;
        nodes.values.finish().write(writer.key("values")?)?;
        let edges = self.edges.iter().map(|node| node.0.into());
        ColumnBuilder::from_iter(edges).write(writer.key("edges")?)
    }

    fn all_facts(&self) -> Cow<'_, FxHashMap<NodeId, Vec<Fact>>> {
        if self.saved.is_none() {
            return Cow::Borrowed(&self.facts);
        }
        let facts = self.ids().map(|node| (node, self.facts(node)));
        Cow::Owned(facts.filter(|(_, facts)| !facts.is_empty()).collect())
    }
}

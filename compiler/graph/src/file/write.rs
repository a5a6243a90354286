//! Writes a graph's entries, in the order in which `read` expects them.

use std::io::{self, Write};

use ciborium_ll::Header;

use super::cbor::{FileSums, Writer};
use super::column::write_column;

use super::record::TableBuilder;
use super::{FORMAT_NAME, FORMAT_VERSION, code, headings, nodes, sources, sparse};
use crate::Graph;

const ENTRY_COUNT: usize = 21;

impl Graph {
    /// Writes the graph file. The output should be buffered.
    pub fn encode_to(&self, output: impl Write) -> io::Result<FileSums> {
        let writer = &mut Writer::new(output);
        writer.header(Header::Map(Some(ENTRY_COUNT)))?;
        writer.key("format")?.item(&FORMAT_NAME)?;
        writer.key("version")?.item(&FORMAT_VERSION)?;
        sources::write(writer.key("sources")?, self.sources())?;
        let names = self.names.iter().map(str::as_bytes);
        TableBuilder::of(names).write(writer.key("names")?)?;
        self.write_nodes(writer)?;
        let types = self.types.ids();
        let types = types.map(|id| (&self.types[id], self.types.shape(id)));
        writer.key("types")?.item(&types.collect::<Vec<_>>())?;
        writer.key("roots")?.item(&self.program)?;
        sparse::write(writer.key("general_bodies")?, &self.all_general_bodies())?;
        sparse::write(writer.key("annotations")?, &self.annotations)?;
        sparse::write(writer.key("docs")?, &self.docs)?;
        self.write_facts(writer.key("facts")?)?;
        sparse::write(writer.key("provenances")?, &self.provenances)?;
        sparse::write(writer.key("steps")?, &self.all_steps())?;
        sparse::write(writer.key("errors")?, &self.errors)?;
        let (mut heads, mut records) = (TableBuilder::default(), TableBuilder::default());
        for index in 0..self.code_count() {
            heads.push(|record| code::pack_head(self.code(index), record));
            records.push(|record| code::pack(self.code(index), record));
        }
        headings::write(writer.key("headings")?, self)?;
        heads.write(writer.key("heads")?)?;
        records.write(writer.key("code")?)?;
        writer.key("checksum")?.checksum()
    }

    fn write_nodes(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        let (forms, values) = nodes::write(writer.key("nodes")?, self)?;
        writer.key("forms")?.item(&forms)?;
        values.write(writer.key("values")?)?;
        let saved = self
            .saved
            .as_ref()
            .map_or(&[][..], |it| it.run(0..it.edge_count()));
        let edge = |index: usize| {
            saved
                .get(index)
                .unwrap_or_else(|| &self.edges[index - saved.len()])
                .0
        };
        write_column(writer.key("edges")?, saved.len() + self.edges.len(), edge)
    }

    fn write_facts(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        /// The record of a list that has been emptied.
        const NONE: &[u8] = &[0];
        let record = |node| {
            let saved = || self.saved.as_ref()?.record_of_facts(node);
            Some((node, self.facts.record(node).or_else(saved)?))
        };
        let records = self.ids().filter_map(record).filter(|it| it.1 != NONE);
        sparse::write_in_order(writer, records, |bytes, record| record.0.extend(bytes))
    }
}

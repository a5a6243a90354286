//! What functions are looked up by, again and side by side. Their nodes lie all over the columns, so
//! a search among those would read most of the file.

use std::io::{self, Write};

use ciborium_ll::Header;
use rustc_hash::FxHashSet;

use super::cbor::{Reader, Writer};
use super::column::{Column, ColumnBuilder};
use crate::{FileId, Graph, Name, NodeId, Span};

/// Columns with a number for each of `Program::functions`; then those of `attempted_calls`, and of `code_checked`.
const KEYS: [&str; 7] = [
    "function",
    "name",
    "source",
    "start",
    "end",
    "attempted",
    "checked",
];

#[derive(Debug)]
pub(super) struct Headings([Column; KEYS.len()]);

impl Headings {
    pub fn read(reader: &mut Reader) -> Option<Self> {
        reader.expect(Header::Map(Some(KEYS.len())))?;
        let mut columns = [Column::default(); KEYS.len()];
        for (column, key) in columns.iter_mut().zip(KEYS) {
            *column = Column::read(reader.key(key)?)?;
        }
        Some(Self(columns))
    }
}

pub(super) fn write(writer: &mut Writer<impl Write>, graph: &Graph) -> io::Result<()> {
    let mut columns: [ColumnBuilder; KEYS.len()] = Default::default();
    let [of_functions @ .., attempted, checked] = &mut columns;
    (graph.attempted_calls().iter()).for_each(|call| attempted.push(call.0.into()));
    for &function in &graph.program.functions {
        let name = graph
            .name(graph.origin(function))
            .map_or(0, |name| name.0 + 1);
        let Span { file, start, end } = graph.span(function);
        for (column, number) in of_functions
            .iter_mut()
            .zip([function.0, name, file.0, start, end])
        {
            column.push(number.into());
        }
    }
    (0..graph.code_count()).for_each(|index| checked.push(graph.code_checked(index).0.into()));
    writer.header(Header::Map(Some(KEYS.len())))?;
    (columns.iter().zip(KEYS)).try_for_each(|(column, key)| column.write(writer.key(key)?))
}

impl Graph {
    /// Each of `Program::functions`, with its name as it was written.
    pub fn function_names(&self) -> impl Iterator<Item = (NodeId, Option<Name>)> {
        self.headings(["name"])
            .map(|(function, saved)| match saved {
                Some([name]) => (function, name.checked_sub(1).map(Name::new)),
                None => (function, self.name(self.origin(function))),
            })
    }

    /// Each of `Program::functions`, with its span.
    pub fn function_spans(&self) -> impl Iterator<Item = (NodeId, Span)> {
        self.headings(["source", "start", "end"])
            .map(|(function, saved)| {
                let span = |[file, start, end]: [u32; 3]| Span {
                    file: FileId(file),
                    start,
                    end,
                };
                let saved = saved.map(|numbers| span(numbers.map(|it| it as u32)));
                (function, saved.unwrap_or_else(|| self.span(function)))
            })
    }

    /// Of the calls that reduction ran or tried to run, the first of each function. Each `FoldedCall`
    /// derives from such a call.
    pub fn attempted_calls(&self) -> Vec<NodeId> {
        let saved = self
            .saved
            .as_ref()
            .and_then(|it| Some((it.headings.as_ref()?, &it.file)));
        if let Some((Headings([.., attempted, _]), file)) = saved {
            return attempted.iter(file).map(NodeId::new).collect();
        }
        let mut calls = Vec::from_iter(self.all_steps().into_keys());
        calls.sort_unstable();
        let mut seen = FxHashSet::default();
        calls.retain(|&call| seen.insert((self.op(call), self.def(call))));
        calls
    }

    /// `checked(code_function(index))`.
    pub fn code_checked(&self, index: usize) -> NodeId {
        let saved = self.saved_code().and_then(|saved| {
            let [.., checked] = saved.headings.as_ref()?.0;
            Some(NodeId::new(checked.get(&saved.file, index)))
        });
        saved.unwrap_or_else(|| self.checked(self.code_function(index)))
    }

    /// Each function, with its numbers in these columns if it has any.
    fn headings<const N: usize>(
        &self,
        keys: [&str; N],
    ) -> impl Iterator<Item = (NodeId, Option<[usize; N]>)> {
        let positions = keys.map(|key| {
            KEYS.iter()
                .position(|it| *it == key)
                .expect("it is a column")
        });
        let functions = self.program.functions.iter().enumerate();
        functions.map(move |(index, &function)| {
            let numbers = self.saved.as_ref().and_then(|saved| {
                let columns = &saved.headings.as_ref()?.0;
                let number = |position: usize| columns[position].get(&saved.file, index);
                (number(0) == function.index()).then(|| positions.map(number))
            });
            (function, numbers)
        })
    }
}

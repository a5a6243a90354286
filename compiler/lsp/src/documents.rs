//! The texts that the editor has open.
//!
//! Invariant: like a graph's, they are kept with `\n` line ends, which changes no line or column.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, TextDocumentContentChangeEvent, TextDocumentItem, Uri};
use resid_graph::Source;
use resid_load::Sources;

use crate::uris::{path_of, uri_of};

pub(crate) struct Document {
    pub uri: Uri,
    pub version: i32,
    pub source: Source,
    pub has_crlf: bool,
}

#[derive(Default)]
pub(crate) struct Documents {
    open: BTreeMap<PathBuf, Document>,
    /// The files, as the editor's texts stand in for them.
    pub sources: Sources,
}

impl Documents {
    pub fn open(&mut self, item: TextDocumentItem) {
        let document = Document {
            uri: item.uri,
            version: item.version,
            source: Source::new("", &item.text),
            has_crlf: item.text.contains("\r\n"),
        };
        let path = path_of(&document.uri);
        self.sources.set_unsaved(&path, document.source.text());
        self.open.insert(path, document);
    }

    pub fn change(
        &mut self,
        uri: &Uri,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) {
        let path = path_of(uri);
        let Some(document) = self.open.get_mut(&path) else {
            return;
        };
        for change in changes {
            let mut text = document.source.text().to_owned();
            let bytes = change.range.map_or(0..text.len(), |range| {
                let [start, end] =
                    [range.start, range.end].map(|it| offset_in(&document.source, it) as usize);
                start..end.max(start)
            });
            text.replace_range(bytes, &change.text);
            document.source = Source::new("", &text);
            if change.text.contains('\n') {
                document.has_crlf = change.text.contains("\r\n");
            }
        }
        document.version = version;
        self.sources.set_unsaved(&path, document.source.text());
    }

    pub fn close(&mut self, uri: &Uri) {
        let path = path_of(uri);
        self.sources.forget_unsaved(&path);
        self.open.remove(&path);
    }

    pub fn get(&self, path: &Path) -> Option<&Document> {
        self.open.get(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    /// The editor's own address for a file, if it has one.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.get(path)
            .map(|it| it.uri.clone())
            .or_else(|| uri_of(path))
    }

    /// New text for a file, with the file's line ends.
    pub fn spelled(&self, path: &Path, text: &str) -> String {
        match self.get(path).is_some_and(|it| it.has_crlf) {
            true => text.replace('\n', "\r\n"),
            false => text.to_owned(),
        }
    }
}

pub(crate) fn offset_in(source: &Source, position: Position) -> u32 {
    source.utf16_offset(resid_graph::Position {
        line: position.line.saturating_add(1),
        column: position.character.saturating_add(1),
    })
}

pub(crate) fn range_in(source: &Source, bytes: std::ops::Range<u32>) -> Range {
    let position = |offset| {
        let position = source.utf16_position(offset);
        Position::new(position.line - 1, position.column - 1)
    };
    Range::new(position(bytes.start), position(bytes.end))
}

//! What the answers have in common: Markdown, and the files of the workspace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lsp_types::{MarkupContent, MarkupKind};
use resid_load::{real_path, source_files};

use crate::workspace::Workspace;

/// Folders that hold other people's files.
const SKIPPED: [&str; 2] = ["node_modules", "target"];

/// A block of Markdown in which no text is read as markup.
pub(super) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

pub(super) fn markdown(value: String) -> MarkupContent {
    let kind = MarkupKind::Markdown;
    MarkupContent { kind, value }
}

/// Those in the workspace's folders, and those that open files are or import.
pub(super) fn all_files(workspace: &Workspace) -> BTreeSet<PathBuf> {
    let skips = |path: &Path| SKIPPED.iter().any(|name| path.ends_with(name));
    let found = workspace
        .folders
        .iter()
        .flat_map(|folder| source_files(folder, skips).unwrap_or_default());
    let programs = &workspace.analysis(crate::analysis::Depth::Checked).programs;
    let imported = programs
        .iter()
        .flat_map(|program| program.paths.iter().cloned());
    found
        .map(|path| real_path(&path))
        .chain(imported)
        .filter(|path| path.is_absolute())
        .collect()
}

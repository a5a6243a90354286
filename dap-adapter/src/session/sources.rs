//! Names source files to the client, in the client's own spelling of their paths.
//!
//! Invariant: lines always refer to the text that was compiled. If the file was missing or edited
//! when the run began, the client is handed that text from the graph, by reference.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use dap::responses::SourceResponse;
use resid_engine::{Debugger, FileId, Freshness};
use serde_json::{Value, json};

use super::{NoArguments, Session};
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::protocol::{LocationsArguments, LocationsResponse, Source, SourceArguments};

#[derive(Default)]
pub(super) struct Sources {
    /// The client's path for a file, by the compiler's. They differ if either went through a link.
    spellings: HashMap<PathBuf, String>,
    /// The files whose text on disk is not what was compiled.
    stale: HashSet<FileId>,
}

impl Sources {
    /// Compares the files of a new run with the disk, and warns of edited ones.
    pub fn load(&mut self, debugger: &Debugger, client: &Client) {
        self.stale.clear();
        for source in debugger.sources() {
            let freshness = debugger.freshness(source.file);
            if freshness == Freshness::Edited {
                client.say(&format!(
                    "warning: {} has been edited since the program was built, so the text that was compiled is shown",
                    source.path.display()
                ));
            }
            if freshness != Freshness::Current {
                self.stale.insert(source.file);
            }
        }
    }

    /// The file that the client means. Its spelling is remembered.
    pub fn find(&mut self, debugger: &Debugger, source: &Source) -> Result<FileId> {
        if let Some(reference @ 1..) = source.source_reference {
            let mut files = debugger.sources().into_iter().map(|source| source.file);
            return files
                .find(|&file| reference_of(file) == reference)
                .ok_or(Failure::NoSource);
        }
        let path = source
            .path
            .as_deref()
            .filter(|path| !path.is_empty())
            .ok_or(Failure::NoSource)?;
        let file = debugger.find_source(Path::new(path))?;
        let compiled = debugger.source(file).path;
        if Path::new(path).is_absolute() {
            // The engine matches a file in another place only if it has the compiled text.
            if Path::new(path).canonicalize().ok() != compiled.canonicalize().ok() {
                self.stale.remove(&file);
            }
            self.spellings.insert(compiled, path.to_owned());
        }
        Ok(file)
    }

    pub fn describe(&self, debugger: &Debugger, file: FileId) -> Source {
        let compiled = debugger.source(file).path;
        let path = self
            .spellings
            .get(&compiled)
            .map_or(compiled.as_path(), Path::new);
        let is_stale = self.is_stale(file);
        Source {
            name: path.file_name().map(|name| name.display().to_string()),
            path: Some(path.display().to_string()),
            source_reference: is_stale.then(|| reference_of(file)),
            origin: is_stale.then(|| "the text that was compiled".to_owned()),
        }
    }

    pub fn is_stale(&self, file: FileId) -> bool {
        self.stale.contains(&file)
    }
}

fn reference_of(file: FileId) -> i64 {
    i64::from(file.0) + 1
}

impl Session {
    pub(super) fn find_source(&mut self, source: &Source) -> Result<FileId> {
        self.sources
            .find(self.debugger.as_ref().ok_or(Failure::NoProgram)?, source)
    }

    pub(super) fn source(&mut self, arguments: SourceArguments) -> Result<SourceResponse> {
        let mut source = arguments.source.unwrap_or_default();
        source.source_reference = source.source_reference.or(arguments.source_reference);
        let file = self.find_source(&source)?;
        let content = self.debugger()?.source(file).text.text().to_owned();
        Ok(SourceResponse {
            content,
            mime_type: Some("text/x-resid".to_owned()),
        })
    }

    pub(super) fn loaded_sources(&mut self, _: NoArguments) -> Result<Value> {
        let debugger = self.debugger()?;
        let files = debugger.sources().into_iter();
        let sources: Vec<_> = files
            .map(|source| self.sources.describe(debugger, source.file))
            .collect();
        Ok(json!({ "sources": sources }))
    }

    pub(super) fn locations(&mut self, arguments: LocationsArguments) -> Result<LocationsResponse> {
        let location = self.locations.get(arguments.location_reference)?;
        let debugger = self.debugger()?;
        Ok(LocationsResponse {
            source: self.sources.describe(debugger, location.file),
            range: self.units.range(debugger, location),
        })
    }
}

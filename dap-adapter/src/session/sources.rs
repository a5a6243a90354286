//! Names source files to the client, in the client's own spelling of their paths.
//!
//! Invariant: a line that we send is true of the text that it is sent with. Where a file is missing
//! or has been edited, the client is handed the compiled text by reference. What the client says of
//! any other text is followed through the edits.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use dap::responses::SourceResponse;
use percent_encoding::percent_decode_str;
use resid_engine::{Debugger, FileId, read_source};
use serde_json::{Value, json};

use super::{NoArguments, Session};
use crate::client::Client;
use crate::edits::Edits;
use crate::failure::{Failure, Result};
use crate::moments::Moments;
use crate::protocol::{LocationsArguments, LocationsResponse, Source, SourceArguments};

#[derive(Default)]
pub(super) struct Sources {
    /// The client's path for a file, by the engine's. They differ if either went through a link.
    spellings: HashMap<PathBuf, PathBuf>,
    /// Each text that has a reference, which is its position from 1. Clients keep what they have
    /// fetched, so the text of another build gets another reference.
    served: RefCell<Vec<Served>>,
    /// The references of this build's files.
    references: RefCell<HashMap<FileId, i64>>,
    /// What has been read from the disk for the current request.
    on_disk: RefCell<HashMap<FileId, Rc<Document>>>,
    /// The files of whose edits the user has been told.
    warned: HashSet<FileId>,
}

#[derive(PartialEq)]
struct Served {
    path: PathBuf,
    text: Rc<str>,
}

/// One of the program's files, as the client sees it.
pub(super) struct Document {
    pub file: FileId,
    difference: Difference,
}

enum Difference {
    None,
    /// There is no text to compare, so lines are taken to be those that were compiled.
    Missing,
    Edited {
        text: Rc<str>,
        edits: OnceCell<Edits>,
    },
}

impl Document {
    fn new(debugger: &Debugger, file: FileId, text: Option<&str>) -> Self {
        let difference = match text {
            None => Difference::Missing,
            Some(text) if text == debugger.source(file).text.text() => Difference::None,
            Some(text) => Difference::Edited {
                text: text.into(),
                edits: OnceCell::new(),
            },
        };
        Self { file, difference }
    }

    pub fn is_as_compiled(&self) -> bool {
        matches!(self.difference, Difference::None)
    }

    /// The line of the compiled text that one of its lines is, unless that is new or has changed.
    pub fn compiled_line(&self, debugger: &Debugger, line: u32) -> Option<u32> {
        let edits = self.edits(debugger);
        edits.map_or(Some(line), |edits| edits.compiled_line(line))
    }

    /// The way back.
    pub fn own_line(&self, debugger: &Debugger, compiled: u32) -> Option<u32> {
        let edits = self.edits(debugger);
        edits.map_or(Some(compiled), |edits| edits.edited_line(compiled))
    }

    fn edits(&self, debugger: &Debugger) -> Option<&Edits> {
        let Difference::Edited { text, edits } = &self.difference else {
            return None;
        };
        Some(edits.get_or_init(|| Edits::between(debugger.source(self.file).text.text(), text)))
    }
}

impl Sources {
    /// Takes up the files of a new run, and warns of edited ones.
    pub fn load(&mut self, debugger: &Debugger, client: &Client) {
        self.references.get_mut().clear();
        self.warned.clear();
        self.forget_disk();
        for source in debugger.sources() {
            self.warn_if_edited(debugger, source.file, client);
        }
    }

    /// Has files read again when they are next needed, since one can be saved at any time.
    pub fn forget_disk(&mut self) {
        self.on_disk.get_mut().clear();
    }

    /// Says, once in a run, why the user is shown another text than the file's.
    pub fn warn_if_edited(&mut self, debugger: &Debugger, file: FileId, client: &Client) {
        let document = self.on_disk(debugger, file);
        if matches!(document.difference, Difference::Edited { .. }) && self.warned.insert(file) {
            client.say(&format!(
                "warning: {} has been edited since the program was built, so the text that was compiled is shown",
                self.path_of(debugger, file).display()
            ));
        }
    }

    /// The document that the client means. Its spelling is remembered.
    pub fn open(&mut self, debugger: &Debugger, source: &Source) -> Result<Rc<Document>> {
        if let Some(reference) = source.reference() {
            let (path, text) = self.served(reference)?;
            let file = debugger.find_source(&path)?;
            return Ok(Rc::new(Document::new(debugger, file, Some(&text))));
        }
        let path = source.path.as_deref().filter(|path| !path.is_empty());
        let path = native_path(path.ok_or(Failure::NoSource)?);
        let file = debugger.find_source(&path)?;
        if path.is_absolute() && path != self.path_of(debugger, file) {
            self.spellings.insert(debugger.source(file).path, path);
            self.forget_disk();
        }
        Ok(self.on_disk(debugger, file))
    }

    /// Names the text that was compiled: the file itself, as long as that holds it.
    pub fn describe(&self, debugger: &Debugger, file: FileId) -> Source {
        let on_disk = Source::at(&self.path_of(debugger, file));
        if self.on_disk(debugger, file).is_as_compiled() {
            return on_disk;
        }
        let mut references = self.references.borrow_mut();
        let reference = references.entry(file);
        let origin = match debugger.source(file).text.is_library() {
            true => "the standard library",
            false => "the text that was compiled",
        };
        Source {
            source_reference: Some(*reference.or_insert_with(|| self.serve(debugger, file))),
            origin: Some(origin.to_owned()),
            ..on_disk
        }
    }

    fn path_of(&self, debugger: &Debugger, file: FileId) -> PathBuf {
        let path = debugger.source(file).path;
        self.spellings.get(&path).cloned().unwrap_or(path)
    }

    fn on_disk(&self, debugger: &Debugger, file: FileId) -> Rc<Document> {
        let read = || {
            let source = read_source(&self.path_of(debugger, file));
            let text = source.as_ref().map(|source| source.text());
            Rc::new(Document::new(debugger, file, text))
        };
        Rc::clone(self.on_disk.borrow_mut().entry(file).or_insert_with(read))
    }

    fn serve(&self, debugger: &Debugger, file: FileId) -> i64 {
        let source = debugger.source(file);
        let new = Served {
            path: source.path,
            text: source.text.text().into(),
        };
        let mut served = self.served.borrow_mut();
        let position = served.iter().position(|old| *old == new);
        let position = position.unwrap_or_else(|| {
            served.push(new);
            served.len() - 1
        });
        position as i64 + 1
    }

    fn served(&self, reference: i64) -> Result<(PathBuf, Rc<str>)> {
        let served = self.served.borrow();
        let found = served
            .get(reference as usize - 1)
            .ok_or(Failure::NoSource)?;
        Ok((found.path.clone(), Rc::clone(&found.text)))
    }
}

/// VS Code leaves the path of a hover as a URI, such as `vscode-remote://host/my%20app/main.resid`.
fn native_path(path: &str) -> PathBuf {
    let uri = path
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains('/'));
    match uri.and_then(|(_, rest)| rest.split_once('/')) {
        Some((_, encoded)) => {
            Path::new("/").join(&*percent_decode_str(encoded).decode_utf8_lossy())
        }
        None => path.into(),
    }
}

impl Session {
    pub(super) fn document(&mut self, source: &Source) -> Result<Rc<Document>> {
        self.sources
            .open(self.debugger.as_ref().ok_or(Failure::NoProgram)?, source)
    }

    pub(super) fn source(&mut self, arguments: SourceArguments) -> Result<SourceResponse> {
        let mut source = arguments.source.unwrap_or_default();
        source.source_reference = source.source_reference.or(arguments.source_reference);
        let content = match source.reference() {
            Some(reference) => self.sources.served(reference)?.1.to_string(),
            None => {
                let file = self.document(&source)?.file;
                self.debugger()?.source(file).text.text().to_owned()
            }
        };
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
        let location = &match arguments.location_reference {
            moment if Moments::is_one(moment) => self.follow_link(moment)?,
            reference => self.locations.get(reference)?.clone(),
        };
        let debugger = self.debugger()?;
        Ok(LocationsResponse {
            source: self.sources.describe(debugger, location.file),
            range: self.units.range(debugger, location),
        })
    }
}

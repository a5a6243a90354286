//! The one loop: it takes in edits, starts analyses, and lets each request wait as long as is worth it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, never, select, unbounded};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, Exit, Notification as Method, PublishDiagnostics,
};
use lsp_types::request::{InlayHintRefreshRequest, RegisterCapability, Request as _, Shutdown};
use lsp_types::{InitializeParams, Uri};
use serde_json::{Value, json};

use crate::analysis::Depth;
use crate::publisher::Publisher;
use crate::requests::{self, Wish};
use crate::uris::path_of;
use crate::worker::{self, Finished, Job};
use crate::workspace::Workspace;

/// A wait that nobody notices.
const MOMENT: Duration = Duration::from_millis(40);

/// One of the two threads that analyse.
struct Stage {
    jobs: Sender<Job>,
    /// The edits that its last result has seen.
    edits: u64,
}

/// A request that waits for an analysis, perhaps only until some time.
struct Parked {
    request: Request,
    depth: Depth,
    until: Option<Instant>,
}

pub(crate) struct Server {
    connection: Connection,
    workspace: Workspace,
    publisher: Publisher,
    edits: Arc<AtomicU64>,
    /// By `Depth`.
    stages: [Stage; 2],
    results: Receiver<Finished>,
    parked: Vec<Parked>,
    refreshes_hints: bool,
    asked: i32,
    is_shut_down: bool,
}

impl Server {
    pub fn new(connection: Connection, parameters: InitializeParams) -> Self {
        let (edits, (finished, results)) = (Arc::new(AtomicU64::new(0)), unbounded());
        let stages = [Depth::Checked, Depth::Reduced].map(|depth| Stage {
            jobs: worker::start(depth, edits.clone(), finished.clone()),
            edits: 0,
        });
        let mut workspace = Workspace::default();
        let folders = parameters
            .workspace_folders
            .iter()
            .flatten()
            .map(|it| &it.uri);
        #[allow(deprecated)] // Some editors send nothing else.
        workspace
            .folders
            .extend(folders.chain(&parameters.root_uri).map(path_of));
        workspace.folders.dedup();
        let can = json!(parameters.capabilities.workspace);
        let mut server = Self {
            connection,
            workspace,
            publisher: Publisher::default(),
            edits,
            stages,
            results,
            parked: Vec::new(),
            refreshes_hints: can["inlayHint"]["refreshSupport"] == true,
            asked: 0,
            is_shut_down: false,
        };
        if can["didChangeWatchedFiles"]["dynamicRegistration"] == true {
            let watchers =
                ["**/*.resid", "**/resid.toml"].map(|glob| json!({ "globPattern": glob }));
            let registration = json!({
                "id": "files",
                "method": DidChangeWatchedFiles::METHOD,
                "registerOptions": { "watchers": watchers },
            });
            server.ask(
                RegisterCapability::METHOD,
                json!({ "registrations": [registration] }),
            );
        }
        server
    }

    /// Says whether the editor asked for the end.
    pub fn run(mut self) -> bool {
        loop {
            let deadline = self.parked.iter().filter_map(|it| it.until).min();
            select! {
                recv(self.connection.receiver) -> message => match message {
                    Ok(Message::Request(request)) => self.take_request(request),
                    Ok(Message::Notification(it)) if it.method != Exit::METHOD => self.take_notification(it),
                    Ok(Message::Response(_)) => {}
                    _ => return self.is_shut_down,
                },
                recv(self.results) -> finished => self.take_result(finished.expect("the threads outlive their jobs")),
                recv(deadline.map_or(never(), at)) -> _ => {}
            }
            self.answer_parked();
        }
    }

    /// If the editor has gone, reading ends the loop.
    fn send(&self, message: impl Into<Message>) {
        _ = self.connection.sender.send(message.into());
    }

    fn ask(&mut self, method: &str, parameters: Value) {
        self.asked += 1;
        self.send(Request::new(
            self.asked.into(),
            method.to_owned(),
            parameters,
        ));
    }

    fn is_fresh(&self, depth: Depth) -> bool {
        self.stages[depth as usize].edits == self.edits.load(Relaxed)
    }

    fn take_request(&mut self, request: Request) {
        if self.is_shut_down {
            let (code, why) = (ErrorCode::InvalidRequest, "the server has been shut down");
            return self.send(Response::new_err(request.id, code as i32, why.to_owned()));
        }
        if request.method == Shutdown::METHOD {
            self.is_shut_down = true;
            return self.send(Response::new_ok(request.id, ()));
        }
        let (depth, until) = match requests::wish_of(&request.method) {
            Wish::Nothing => (Depth::Checked, Some(Instant::now())),
            Wish::Needs(depth) => (depth, None),
            Wish::Prefers(depth) => {
                let uri = request.params["textDocument"]["uri"]
                    .as_str()
                    .and_then(|it| it.parse::<Uri>().ok());
                let has_older = uri.is_some_and(|uri| self.workspace.view(depth, &uri).is_some());
                let is_quick = self.workspace.analysis(depth).duration() < MOMENT / 4;
                let patience = if is_quick { MOMENT } else { Duration::ZERO };
                (depth, has_older.then(|| Instant::now() + patience))
            }
        };
        self.parked.push(Parked {
            request,
            depth,
            until,
        });
    }

    fn answer_parked(&mut self) {
        for parked in std::mem::take(&mut self.parked) {
            match self.is_fresh(parked.depth) || parked.until.is_some_and(|it| it <= Instant::now())
            {
                true => self.send(requests::answer(&self.workspace, parked.request)),
                false => self.parked.push(parked),
            }
        }
    }

    fn refuse_parked(&mut self, code: ErrorCode, is_meant: impl Fn(&Request) -> bool) {
        for parked in Vec::from_iter(self.parked.extract_if(.., |it| is_meant(&it.request))) {
            self.send(Response::new_err(
                parked.request.id,
                code as i32,
                "no longer of use".to_owned(),
            ));
        }
    }

    /// One that is unknown or malformed is passed over, as the protocol has no answer to it.
    fn take_notification(&mut self, notification: Notification) {
        fn read<M: Method>(notification: &Notification) -> Option<M::Params> {
            (notification.method == M::METHOD)
                .then(|| serde::Deserialize::deserialize(&notification.params).ok())?
        }
        let documents = &mut self.workspace.documents;
        if let Some(opened) = read::<DidOpenTextDocument>(&notification) {
            documents.open(opened.text_document);
        } else if let Some(change) = read::<DidChangeTextDocument>(&notification) {
            let document = change.text_document;
            documents.change(&document.uri, document.version, change.content_changes);
            let is_about_it =
                |it: &Request| it.params["textDocument"]["uri"] == document.uri.as_str();
            self.refuse_parked(ErrorCode::ContentModified, is_about_it);
        } else if let Some(closed) = read::<DidCloseTextDocument>(&notification) {
            documents.close(&closed.text_document.uri);
        } else if notification.method == Cancel::METHOD {
            let id = serde_json::from_value::<RequestId>(notification.params["id"].clone()).ok();
            return self
                .refuse_parked(ErrorCode::RequestCanceled, |it| Some(&it.id) == id.as_ref());
        } else if ![DidSaveTextDocument::METHOD, DidChangeWatchedFiles::METHOD]
            .contains(&&*notification.method)
        {
            return;
        }
        self.edits.fetch_add(1, Relaxed);
        self.start(Depth::Checked);
    }

    fn start(&self, depth: Depth) {
        let documents = &self.workspace.documents;
        _ = self.stages[depth as usize].jobs.send(Job {
            edits: self.edits.load(Relaxed),
            files: documents.paths().cloned().collect(),
            sources: documents.sources.clone(),
        });
    }

    fn take_result(&mut self, finished: Finished) {
        let Finished {
            depth,
            edits,
            analysis,
        } = finished;
        self.stages[depth as usize].edits = edits;
        // Without news of errors, the warnings and hints stand until reduction has its own.
        let is_news = depth == Depth::Reduced
            || analysis.has_errors()
            || self.workspace.analysis(depth).has_errors();
        self.workspace.accept(depth, analysis);
        if !self.is_fresh(depth) {
            return;
        }
        if is_news {
            for news in self
                .publisher
                .news(&self.workspace, self.workspace.analysis(depth))
            {
                self.send(Notification::new(
                    PublishDiagnostics::METHOD.to_owned(),
                    news,
                ));
            }
        }
        match depth {
            Depth::Checked => self.start(Depth::Reduced),
            // An edit of one file can change the values in another.
            Depth::Reduced if self.refreshes_hints => {
                self.ask(InlayHintRefreshRequest::METHOD, Value::Null)
            }
            Depth::Reduced => {}
        }
    }
}

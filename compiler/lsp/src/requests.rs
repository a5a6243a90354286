//! The requests that are served: what the editor is told of them, what each waits for, and who answers it.

use lsp_server::{ErrorCode, Request, Response};
use lsp_types::request;
use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::Depth;
use crate::answers::{completion, editing, meaning, navigation, references, signature};
use crate::worker::survive;
use crate::workspace::Workspace;

pub(crate) fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "hoverProvider": true,
        "inlayHintProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "completionProvider": { "triggerCharacters": [".", "@"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "codeLensProvider": { "resolveProvider": false },
    })
}

/// The analysis of the latest edit that a request would like.
#[derive(Clone, Copy)]
pub(crate) enum Wish {
    Nothing,
    /// It cannot do without.
    Needs(Depth),
    /// It makes do with an older one, unless this is about to come.
    Prefers(Depth),
}

pub(crate) fn wish_of(method: &str) -> Wish {
    use request::*;
    match method {
        HoverRequest::METHOD => Wish::Prefers(Depth::Reduced),
        Completion::METHOD | SignatureHelpRequest::METHOD => Wish::Prefers(Depth::Checked),
        InlayHintRequest::METHOD => Wish::Needs(Depth::Reduced),
        Formatting::METHOD | WorkspaceSymbolRequest::METHOD => Wish::Nothing,
        _ => Wish::Needs(Depth::Checked),
    }
}

pub(crate) fn answer(workspace: &Workspace, request: Request) -> Response {
    use request::*;
    let call = Call {
        workspace,
        parameters: request.params,
    };
    let outcome = survive(|| match request.method.as_str() {
        HoverRequest::METHOD => call.by(meaning::hover),
        InlayHintRequest::METHOD => call.by(meaning::inlay_hints),
        GotoDefinition::METHOD => call.by(navigation::definition),
        DocumentSymbolRequest::METHOD => call.by(navigation::document_symbols),
        WorkspaceSymbolRequest::METHOD => call.by(navigation::workspace_symbols),
        CodeLensRequest::METHOD => call.by(navigation::lenses),
        References::METHOD => call.by(references::references),
        PrepareRenameRequest::METHOD => call.by_fallible(references::prepare_rename),
        Rename::METHOD => call.by_fallible(references::rename),
        Completion::METHOD => call.by(completion::complete),
        SignatureHelpRequest::METHOD => call.by(signature::help),
        CodeActionRequest::METHOD => call.by(editing::quick_fixes),
        Formatting::METHOD => call.by(editing::format),
        method => Err((
            ErrorCode::MethodNotFound,
            format!("`{method}` is not served"),
        )),
    });
    match outcome.unwrap_or_else(|message| Err((ErrorCode::InternalError, message))) {
        Ok(result) => Response::new_ok(request.id, result),
        Err((code, message)) => Response::new_err(request.id, code as i32, message),
    }
}

type Outcome = Result<Value, (ErrorCode, String)>;

struct Call<'a> {
    workspace: &'a Workspace,
    parameters: Value,
}

impl Call<'_> {
    fn by<P: serde::de::DeserializeOwned, R: Serialize>(
        self,
        answer: fn(&Workspace, P) -> R,
    ) -> Outcome {
        self.by_fallible(|workspace, parameters| Ok(answer(workspace, parameters)))
    }

    /// The error is for the user to read.
    fn by_fallible<P: serde::de::DeserializeOwned, R: Serialize>(
        self,
        answer: impl FnOnce(&Workspace, P) -> Result<R, String>,
    ) -> Outcome {
        let parameters = serde_json::from_value(self.parameters);
        let parameters =
            parameters.map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
        let result =
            answer(self.workspace, parameters).map_err(|why| (ErrorCode::RequestFailed, why))?;
        Ok(json!(result))
    }
}

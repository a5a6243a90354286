//! `residc lsp`: puts the answers of `check` and `explain` into the Language Server Protocol.
//!
//! Each edit starts a check on one thread, and then a reduction on another. The `server` answers from
//! the graphs that they last gave. Invariant: nothing here has an effect on the user's files, and a
//! panic costs one analysis or one request.

mod analysis;
mod answers;
mod documents;
mod drift;
mod publisher;
mod requests;
mod server;
mod uris;
mod worker;
mod workspace;

use std::process::ExitCode;

use lsp_server::{Connection, ProtocolError};
use serde_json::json;

/// Why the server has ended early.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0}\nhelp: `residc lsp` is for an editor to start; it speaks the Language Server Protocol"
)]
pub struct Error(String);

impl From<ProtocolError> for Error {
    fn from(error: ProtocolError) -> Self {
        Self(error.to_string())
    }
}

/// Serves on the standard streams until the editor says to exit, or goes away.
pub fn serve() -> Result<ExitCode, Error> {
    let (connection, threads) = Connection::stdio();
    let (id, parameters) = connection.initialize_start()?;
    let parameters = serde_json::from_value(parameters)
        .map_err(|error| Error(format!("cannot read `initialize`: {error}")))?;
    let info = json!({ "name": "residc", "version": env!("CARGO_PKG_VERSION") });
    let result = json!({ "capabilities": requests::capabilities(), "serverInfo": info });
    connection.initialize_finish(id, result)?;
    let was_shut_down = server::Server::new(connection, parameters).run();
    threads.join().map_err(|error| Error(error.to_string()))?;
    Ok(match was_shut_down {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    })
}

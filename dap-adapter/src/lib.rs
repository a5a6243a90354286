//! The Debug Adapter Protocol over the Resid debugger's engine.
//!
//! One thread owns the engine and serves requests in order (`session`). Another reads the client's
//! messages and wakes the first when the program is running (`inbox`). All that is sent passes one
//! writer (`client`), so standard output carries nothing but frames.
#![warn(missing_docs)]

mod client;
mod configuration;
mod diagnostics;
mod edits;
mod empty_input;
mod failure;
mod framing;
mod handles;
mod inbox;
mod moments;
mod protocol;
mod session;
mod terminal;
mod units;

use std::process::ExitCode;

/// Serves one debug session on standard input and output, until the client leaves.
///
/// `build` makes the program when a `.resid` file is launched.
pub fn serve(build: resid_engine::Build) -> ExitCode {
    match session::Session::new(build) {
        Ok(session) => {
            session.run();
            ExitCode::SUCCESS
        }
        Err(error) => {
            resid_system::Stream::complain(format_args!(
                "error: cannot start the debug adapter: {error}"
            ));
            ExitCode::FAILURE
        }
    }
}

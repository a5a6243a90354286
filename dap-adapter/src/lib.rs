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

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;

/// Serves one debug session on standard input and output, until the client leaves.
///
/// `build` makes the program when a `.resid` file is launched.
pub fn serve(build: resid_engine::Build) -> ExitCode {
    match session::Session::new(build) {
        Ok(session) => {
            let client = session.client();
            // A large graph is read in parts, so any request may be the one that finds it damaged.
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| session.run())) {
                if let Some(spoilt) = panic.downcast_ref::<resid_engine::Spoilt>() {
                    client.alert(&format!("error: {spoilt}"));
                }
                resume_unwind(panic);
            }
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

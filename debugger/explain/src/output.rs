//! How both tools end: with the answer on standard output, or an error and status 1.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use resid_system::Stream;

/// Prints an answer of whole lines, or the error.
pub(crate) fn finish(answer: Result<String, impl Display>) -> ExitCode {
    let written = answer.map(|text| Stream::Output.write_all(text.as_bytes()));
    let message = match written {
        // A reader such as `head` may leave as soon as it has what it wants.
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            format!("cannot write the answer: {error}")
        }
        Ok(_) => return ExitCode::SUCCESS,
        Err(error) => error.to_string(),
    };
    // The compiler's errors come with their labels.
    let label = if message.starts_with("error") {
        ""
    } else {
        "error: "
    };
    Stream::complain(format_args!("{label}{message}"));
    ExitCode::FAILURE
}

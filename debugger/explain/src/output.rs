//! How both tools end: with the answer on standard output, or an error and status 1.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// Prints an answer of whole lines, or the error.
pub(crate) fn finish(answer: Result<String, impl Display>) -> ExitCode {
    let mut output = io::stdout().lock();
    let written = answer.map(|text| {
        output
            .write_all(text.as_bytes())
            .and_then(|()| output.flush())
    });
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
    _ = writeln!(io::stderr(), "{label}{message}");
    ExitCode::FAILURE
}

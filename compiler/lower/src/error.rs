//! Why lowering can fail.

use crate::compile::Failure;

/// Why a checked program could not be turned into machine code.
#[derive(Debug, thiserror::Error)]
pub enum LowerError {
    #[error(
        "cannot generate code for `{function}`: {cause}\nhelp: split it into smaller functions"
    )]
    Codegen { function: String, cause: String },
    #[error(
        "the compiler miscounted references in `{function}`, {cause}\n\
         help: this is a fault in residc; please report it with the program"
    )]
    Unbalanced { function: String, cause: String },
    #[error("cannot start threads to generate code: {0}\nhelp: raise `ulimit -v` or `ulimit -u`")]
    Threads(String),
}

impl LowerError {
    pub(crate) fn of(function: &str, failure: Failure) -> Self {
        let (function, cause) = (function.to_owned(), failure.to_string());
        match failure {
            Failure::Schedule(_) => Self::Unbalanced { function, cause },
            Failure::Assembly(_) => Self::Codegen { function, cause },
        }
    }
}

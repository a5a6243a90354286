//! The answer to each request. They read the `Workspace`, and change nothing.

pub mod completion;
pub mod editing;
pub mod meaning;
pub mod navigation;
pub mod references;
pub mod signature;
mod words;

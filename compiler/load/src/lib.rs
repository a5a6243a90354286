//! From a target to a parsed program: [`Project::find`] reads the package around it, and [`load`]
//! follows its imports through [`Sources`]. Nothing here is written to, but the user's cache.

mod dependencies;
mod depmap;
mod error;
mod imports;
pub mod library;
mod loader;
mod manifest;
mod project;
mod sources;
mod test_files;

pub use error::{Error, ReadError};
pub use loader::{Files, Loaded, load, runnable};
pub use manifest::{Budget, MANIFEST_NAME};
pub use project::{Package, Project};
pub use sources::{Sources, real_path, source_files};
pub use test_files::{test_blocks, test_files};

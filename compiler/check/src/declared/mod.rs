//! What declarations say of types, behaviors and functions. No body is looked at here.

pub mod behaviors;
pub mod constructors;
pub mod functions;
pub mod members;
pub mod need;
pub mod reader;
pub mod signature;

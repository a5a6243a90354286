//! The functions and methods that need no declaration.

pub mod arithmetic;
pub mod builder;
pub mod expect;
pub mod forms;
pub mod intrinsic;
pub mod late_method;
pub mod method;

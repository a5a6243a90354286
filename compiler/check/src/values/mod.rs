//! Makes values, and makes checked values fit. Nothing here checks an operand or looks up a name.

pub mod cast;
pub mod convert;
pub mod field;
pub mod literal;
pub mod pattern;
pub mod zero;

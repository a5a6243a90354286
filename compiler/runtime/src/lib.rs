//! The library inside every Resid program: heap values, builtins and providers.

#![no_std]

extern crate alloc;
pub mod abi;
pub mod abort;
pub mod bytes;
pub mod crypto;
pub mod float;
pub mod layout;
pub mod number;
#[cfg(not(resid_program))]
mod objects;
pub mod order;
pub mod profile;
#[cfg(any(resid_program, clippy))]
mod program;
pub mod recording;
pub mod regex;
pub mod sequence;
pub mod show;
pub mod size;
pub mod spec;
pub mod text;
pub mod view;

#[cfg(not(resid_program))]
pub use objects::objects;

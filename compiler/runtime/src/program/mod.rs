//! The heap half: what compiled programs call. It exists only in the objects that they link.
//!
//! Invariants: a program has one thread, and generated code keeps to `abi` and `layout`. The handles
//! of `value`, `text`, `list` and `map` turn that promise into safe methods.

#![allow(unsafe_code)]

mod abort;
mod address;
mod bytes;
mod characters;
mod console;
mod control;
mod copies;
mod costs;
#[cfg_attr(not(resid_extended), allow(dead_code))]
mod crypto;
mod descriptor;
mod dump;
mod either;
mod environment;
#[cfg_attr(not(resid_extended), allow(dead_code))]
mod extended;
mod farewell;
mod fatal;
mod file;
mod files;
mod frames;
mod gate;
mod handles;
mod history;
mod integers;
mod keys;
mod ledger;
mod list;
mod lists;
mod map;
mod maps;
mod memory;
mod moves;
mod numbers;
mod orphan;
mod patches;
mod places;
mod probe;
mod progress;
mod providers;
mod recorder;
#[cfg_attr(not(resid_extended), allow(dead_code))]
mod regex;
mod release;
mod replayer;
mod request;
mod rope;
mod sandbox;
mod short;
mod signals;
mod socket;
mod stack;
mod start;
mod streams;
mod strings;
mod table;
mod tcp;
mod terminal;
mod text;
mod value;
mod view;
mod whole_list;
mod whole_map;

unsafe extern "C" {
    #[link_name = "resid_program"]
    safe static PROGRAM: crate::layout::Program;
}

/// A global of the program's only thread.
#[repr(transparent)]
struct Global<T>(T);

// SAFETY: no program starts a second thread.
unsafe impl<T> Sync for Global<T> {}

impl<T> core::ops::Deref for Global<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

//! The program being debugged, as the operating system sees it: a traced process or a core file.
//!
//! Nothing here knows of Resid. The kernel takes ptrace requests only from the thread that began
//! the tracing, so a [`Process`] stays on its thread; other threads use an [`Interrupter`].

mod core_file;
mod interrupt;
mod launch;
mod nowhere;
mod output;
mod patches;
mod process;
mod refusal;
mod signal;
mod terminal;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use core_file::CoreFile;
pub use interrupt::Interrupter;
pub(crate) use interrupt::Request;
pub use launch::{Console, Launch};
pub(crate) use nowhere::Nowhere;
pub use output::{OutputSink, OutputStream};
pub(crate) use patches::{Patch, merge_patches};
pub(crate) use process::{Addition, Halt, Hooks, Process, executable_of};
pub(crate) use resid_graph::map_file;
pub use signal::{Exit, Signal};

use crate::Unreadable;
use crate::x86_64::Registers;

/// The memory of a stopped program, without the debugger's patches.
pub(crate) trait Memory {
    /// Fills the whole of `buffer` from `address`.
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), Unreadable>;

    /// The 64-bit word at `address`.
    fn word(&self, address: u64) -> Result<u64, Unreadable> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }
}

/// A stopped program that can be looked at.
pub(crate) trait Target: Memory {
    fn registers(&self) -> Registers;

    /// Where the executable's entry point was loaded.
    fn entry_point(&self) -> u64;

    /// The files in the program's address space.
    fn mappings(&self) -> Vec<Mapping>;
}

/// Part of a file in the program's address space.
#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub addresses: std::ops::Range<u64>,
    pub offset: u64,
    pub path: PathBuf,
}

/// The little-endian words of `bytes`.
fn words(bytes: &[u8]) -> Vec<u64> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .collect()
}

/// The entry point that an auxiliary vector names.
fn entry_point_in(auxiliary_vector: &[u8]) -> Option<u64> {
    let words = words(auxiliary_vector);
    let entry = words
        .as_chunks()
        .0
        .iter()
        .find(|[key, _]| *key == nix::libc::AT_ENTRY);
    entry.map(|[_, value]| *value)
}

/// A path from the kernel, which marks that of a file that has been removed or replaced.
fn without_deleted_mark(path: &Path) -> PathBuf {
    let bytes = path.as_os_str().as_bytes();
    OsStr::from_bytes(bytes.strip_suffix(b" (deleted)").unwrap_or(bytes)).into()
}

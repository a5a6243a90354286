//! Obeys `RESID_RECORD`, or says in one line why not.
//!
//! Invariant: a recording may hold secrets. So it is a new file that only its owner can read, is
//! never made by a set-id program, and is not asked of a child that would be given the same path.

use super::descriptor::{self, Errno};
use super::{environment, recorder, signals, stack};
use crate::abi::{RECORD_LIMIT_VARIABLE, RECORD_VARIABLE};
use crate::layout::Origin;
use crate::recording::{Entry, Start, Tag};
use crate::size::parse_size;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::c_int;

const USUAL_LIMIT: u64 = 1 << 30;
const PROCESS_ID: &[u8] = b"%p";

unsafe extern "C" {
    #[link_name = "resid_origin"]
    safe static ORIGIN: Origin;
}

/// Begins to record the entry with this position, if the user has asked for that.
pub fn obey(entry: usize) {
    let Some(pattern) = environment::variable(RECORD_VARIABLE.as_bytes()) else {
        return;
    };
    let path = with_process_id(pattern);
    if path == pattern {
        environment::remove(RECORD_VARIABLE);
    }
    if path.is_empty() {
        return;
    }
    match limit().and_then(|limit| Ok((create(&path)?, limit))) {
        Ok((file, limit)) => begin(file, limit, entry),
        Err(reason) => recorder::tell(&[b"not recording to ", &path, b": ", reason]),
    }
}

fn with_process_id(pattern: &[u8]) -> Vec<u8> {
    let mut digits = itoa::Buffer::new();
    // SAFETY: it has no precondition.
    let id = digits.format(unsafe { libc::getpid() });
    let mut path = Vec::new();
    for &byte in pattern {
        path.push(byte);
        if let Some(before) = path.strip_suffix(PROCESS_ID) {
            path = [before, id.as_bytes()].concat();
        }
    }
    path
}

fn limit() -> Result<u64, &'static [u8]> {
    let Some(text) = environment::variable(RECORD_LIMIT_VARIABLE.as_bytes()) else {
        return Ok(USUAL_LIMIT);
    };
    let size = str::from_utf8(text).ok().and_then(parse_size);
    size.ok_or(b"RESID_RECORD_LIMIT is not a size, such as 500M")
}

fn create(path: &[u8]) -> Result<c_int, &'static [u8]> {
    if ORIGIN.program == [0; 32] {
        return Err(b"the program was built with --no-graph, so nothing could replay it");
    }
    // SAFETY: it has no precondition.
    if unsafe { libc::getauxval(libc::AT_SECURE) } != 0 {
        return Err(b"the program runs with more rights than its caller");
    }
    let path = CString::new(path).unwrap_or_default();
    // With `O_EXCL`, a link counts as a file that exists.
    let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL | libc::O_CLOEXEC;
    // SAFETY: the path is a C string.
    let opened = unsafe { libc::open(path.as_ptr(), flags, 0o600) };
    descriptor::beyond_streams(opened).map_err(Errno::reason)
}

fn begin(file: c_int, limit: u64, entry: usize) {
    recorder::begin(file, limit);
    signals::catch_fatal();
    let graph = carried_graph();
    let binary = if graph.is_empty() {
        own_path()
    } else {
        Vec::new()
    };
    Entry::split(Tag::Start, 0, &start(entry, &binary).pack()).for_each(recorder::add);
    if !graph.is_empty() {
        Entry::split(Tag::Graph, 0, graph).for_each(recorder::add);
    }
    recorder::catch_up();
}

/// How a log of this run begins.
pub fn start(entry: usize, binary: &[u8]) -> Start<'_> {
    Start {
        program: ORIGIN.program,
        build: ORIGIN.build,
        entry: entry as u64,
        stack_size: stack::size() as u64,
        binary,
    }
}

/// Empty where /proc is not mounted.
fn own_path() -> Vec<u8> {
    let mut path = alloc::vec![0u8; libc::PATH_MAX as usize];
    // SAFETY: the buffer has this length.
    let len = unsafe {
        libc::readlink(
            c"/proc/self/exe".as_ptr(),
            path.as_mut_ptr().cast(),
            path.len(),
        )
    };
    path.truncate(usize::try_from(len).unwrap_or(0));
    path
}

/// Empty if the graph lies beside the binary.
fn carried_graph() -> &'static [u8] {
    let start = (&raw const ORIGIN).addr() + size_of::<Origin>();
    // SAFETY: the linker's input has so many bytes after the struct.
    unsafe { core::slice::from_raw_parts(start as *const u8, ORIGIN.graph_size as usize) }
}

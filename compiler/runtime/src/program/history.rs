//! The log of live history: a ring that the program shares with the copies which a debugger forks.
//!
//! Invariant: only the program itself writes to it, and a copy reads only whole entries.

use super::control::{self, control};
use super::ledger::{self, LEDGER};
use crate::layout::Log;
use crate::recording::{Entry, Tag};
use alloc::vec::Vec;
use core::sync::atomic::Ordering::SeqCst;

/// Whether a debugger is keeping history. So it is in each of its copies.
#[inline]
pub fn is_kept() -> bool {
    control::has_log()
}

/// Whether this process is a copy, which never acts.
#[inline]
pub fn is_copy() -> bool {
    is_kept() && control().replaying != 0
}

/// Adds an entry, if history is kept.
pub fn add(entry: Entry) {
    if !is_kept() {
        return;
    }
    LEDGER.is_logging.store(1, SeqCst);
    append(entry);
    LEDGER.is_logging.store(0, SeqCst);
    let now = control();
    if now.log.is_null() {
        ledger::unmap(&LEDGER.log);
    } else if now.log_position >= now.log_alarm {
        control::resid_trap();
    }
}

/// The same for an entry that a copy comes to as well, and has only to pass.
pub fn pass(entry: Entry) {
    if is_copy() {
        take(&mut Vec::new());
    } else {
        add(entry);
    }
}

fn append(entry: Entry) {
    let log = control().log;
    if log.is_null() {
        return;
    }
    for bytes in [&entry.head(), entry.payload] {
        // SAFETY: `advance` gives a run of the ring, and a matching run of the bytes.
        advance(log, bytes.len(), |ring, at, len| unsafe {
            ring.copy_from(bytes[at..].as_ptr(), len)
        });
    }
    let end = control().log_position;
    // SAFETY: the debugger mapped the log.
    unsafe { (&raw mut (*log).end).write_volatile(end) };
}

/// In a copy, adds the next entry's payload to `out`, and gives its tag and mark. If the program
/// has yet to write one, the debugger takes over.
pub fn take(out: &mut Vec<u8>) -> (Tag, u16) {
    let log = control().log;
    // SAFETY: a copy has a log.
    if control().log_position >= unsafe { (&raw const (*log).end).read_volatile() } {
        control::resid_on_log_end();
    }
    let next_byte = || {
        let mut byte = [0];
        read(log, &mut byte);
        Some(byte[0])
    };
    let Some((tag, mark, len)) = Entry::read_head(next_byte) else {
        control::resid_on_log_end();
    };
    let start = out.len();
    out.resize(start + len, 0);
    read(log, &mut out[start..]);
    (tag, mark)
}

fn read(log: *mut Log, bytes: &mut [u8]) {
    // SAFETY: `advance` gives a run of the ring, and a matching run of the bytes.
    advance(log, bytes.len(), |ring, at, len| unsafe {
        ring.copy_to(bytes[at..].as_mut_ptr(), len)
    });
}

/// Moves on in the ring, giving each unbroken run: its address, how far in it starts, its length.
fn advance(log: *mut Log, count: usize, mut visit: impl FnMut(*mut u8, usize, usize)) {
    let log_position = control().log_position;
    // SAFETY: the debugger mapped the log, and its ring follows it.
    let (ring, capacity) = unsafe { (log.add(1).cast::<u8>(), (*log).capacity as usize) };
    let mut done = 0;
    while done < count {
        let offset = (log_position as usize + done) % capacity;
        let len = (count - done).min(capacity - offset);
        visit(ring.wrapping_add(offset), done, len);
        done += len;
    }
    control::set_log_position(log_position + count as u64);
}

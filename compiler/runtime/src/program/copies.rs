//! Counts the bytes that are copied out of lists, maps and texts, while a profiler asks for that.
//!
//! A sample pays in advance for a stretch of bytes, and is taken by the copy that exhausts the last
//! one. Stretches grow with the total, so a short run is exact and a long one takes few samples.

use super::{Global, places};
use crate::profile::{COPIER_DEPTH, COPIERS, Copies};
use core::cell::UnsafeCell;
use core::mem;

/// A stretch is about this share of all that has been copied.
const RESOLUTION: u64 = 2048;
/// How far a copier may lie from its own place in the table.
const MOST_PROBES: usize = 32;

#[unsafe(export_name = "resid_copies")]
// SAFETY: it consists of integers.
static COPIES: Global<UnsafeCell<Copies>> = Global(UnsafeCell::new(unsafe { mem::zeroed() }));

/// Notes a copy of so many bytes.
#[inline]
pub fn count(bytes: usize) {
    let copies = COPIES.get();
    // SAFETY: the program has one thread, and nothing holds a reference to the variable.
    unsafe {
        if (&raw const (*copies).is_on).read_volatile() != 0 {
            (*copies).credit -= bytes as i64;
            if (*copies).credit < 0 {
                sample(&mut *copies);
            }
        }
    }
}

/// Ends the counting for a profiler that has gone. This may interrupt any code.
pub fn stop() {
    // SAFETY: the variable is always initialised.
    unsafe { (&raw mut (*COPIES.get()).is_on).write_volatile(0) }
}

#[cold]
#[inline(never)]
fn sample(copies: &mut Copies) {
    // Stretches of one length could fall in step with a loop.
    let stretch = 1 + scrambled(copies.total) % (1 + 2 * copies.total / RESOLUTION);
    let paid = copies.credit.unsigned_abs().next_multiple_of(stretch);
    copies.credit += paid as i64;
    copies.total += paid;

    let mut callers = places::callers();
    let calls: [u32; COPIER_DEPTH] = core::array::from_fn(|_| callers.next().unwrap_or(0));
    let hash = (calls.iter()).fold(0, |hash, &call| scrambled(hash ^ u64::from(call)));
    for probe in 0..MOST_PROBES {
        let copier = &mut copies.copiers[(hash as usize + probe) % COPIERS];
        if copier.bytes == 0 || copier.calls == calls {
            (copier.calls, copier.bytes) = (calls, copier.bytes + paid);
            return;
        }
    }
}

fn scrambled(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16
}

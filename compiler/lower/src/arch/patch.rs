//! Every change that we make to the bytes that Cranelift wrote.
//!
//! Invariant: a patch keeps the size of what it replaces, and first checks that those bytes are what
//! it expects. The snapshots of `tests` show each, so a new Cranelift cannot undo one unnoticed.

use resid_graph::Anchor;

pub(super) const NOP: [u8; Anchor::SIZE as usize] = [0x0f, 0x1f, 0x44, 0x00, 0x00];
/// A call whose target is still to be relocated.
const CALL: [u8; Anchor::SIZE as usize] = [0xe8, 0, 0, 0, 0];

/// `push rbp; mov rbp, rsp`, with which every function begins.
const PROLOGUE: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
/// The same two instructions, with the other encoding of `mov`.
const UNUSUAL_PROLOGUE: [u8; 4] = [0x55, 0x48, 0x8b, 0xec];

/// A prefix that changes nothing about a jump, and unlike a nop is no instruction to execute.
const IDLE_PREFIX: u8 = 0x2e;

/// Cranelift did not write what we rely on.
#[derive(Debug, thiserror::Error)]
#[error("Cranelift's code has no {pattern} at offset {offset}")]
pub(crate) struct Missing {
    pub(super) pattern: &'static str,
    pub(super) offset: usize,
}

fn replace<const N: usize>(
    code: &mut [u8],
    place: Missing,
    old: [u8; N],
    new: [u8; N],
) -> Result<(), Missing> {
    let bytes = code
        .get_mut(place.offset..)
        .and_then(<[u8]>::first_chunk_mut);
    *bytes.filter(|bytes| **bytes == old).ok_or(place)? = new;
    Ok(())
}

/// Cranelift has no nop that takes up room, so an anchor is compiled as a call that keeps every
/// register. Given the offset of that call's relocated field, this gives the offset of the nop.
pub(super) fn anchor(code: &mut [u8], field: u32) -> Result<u32, Missing> {
    let start = field.saturating_sub(1);
    let place = Missing {
        pattern: "call for an anchor",
        offset: start as usize,
    };
    replace(code, place, CALL, NOP).map(|()| start)
}

/// For a caller that begins with the usual bytes, lldb ignores the unwind table and takes the frame's
/// address to lie 16 above the frame pointer. That is wrong in a function that makes room for a tail
/// call's arguments, and would misplace all of its variables.
pub(super) fn mark_unusual_frame(code: &mut [u8]) -> Result<(), Missing> {
    let place = Missing {
        pattern: "prologue",
        offset: 0,
    };
    replace(code, place, PROLOGUE, UNUSUAL_PROLOGUE)
}

/// Cranelift checks for overflow with `seto r; test r, r; jnz`. This makes that one long `jo`, given
/// the offset of the `test`. Where the register allocator has put a move between them, or has spilled
/// the flag, the code is right as it is.
pub(super) fn branch_on_flag(code: &mut [u8], test: usize) {
    const SETO: u8 = 0x90;
    const SETB: u8 = 0x92;
    const JZ: u8 = 0x84;
    const JNZ: u8 = 0x85;
    const SET_SIZE: usize = 3;
    const TEST_SIZE: usize = 2;

    // With a REX prefix on both, or on neither.
    let (rex, set, jump) = match code.split_at(test) {
        (&[.., 0x0f, set, 0xc0..=0xc3], &[0x84, _, 0x0f, jump, ..]) => (0, set, jump),
        (&[.., 0x40 | 0x41, 0x0f, set, _], &[0x40 | 0x45, 0x84, _, 0x0f, jump, ..]) => {
            (1, set, jump)
        }
        _ => return,
    };
    if matches!(set, SETO | SETB) && matches!(jump, JZ | JNZ) {
        let (start, end) = (test - SET_SIZE - rex, test + TEST_SIZE + rex);
        code[start..end].fill(IDLE_PREFIX);
        // The low four bits of these opcodes are the condition, whose lowest bit negates it.
        code[end + 1] = (jump & 0xf0) | (set & 0x0f) | u8::from(jump == JZ);
    }
}

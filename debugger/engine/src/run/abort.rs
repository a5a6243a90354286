//! Reads an abort that the program is announcing: its message, and the frames that it ends.

use crate::Result;
use crate::stack::{Depth, Stack};
use crate::target::{Memory, Target};

/// A message is cut to this many bytes.
const LONGEST_MESSAGE: u64 = 1 << 16;
/// A function probes no further than this below its stack pointer.
const PROBE_DISTANCE: u64 = 1 << 16;

pub(crate) fn read_abort_message(memory: &dyn Memory, address: u64, length: u64) -> Result<String> {
    let mut message = vec![0; length.min(LONGEST_MESSAGE) as usize];
    memory.read(address, &mut message)?;
    Ok(String::from_utf8_lossy(&message).into_owned())
}

/// Whether the `spawn` that catches the abort lies outside the frame of this depth.
pub(super) fn abort_ends(stack: Stack, depth: Depth) -> bool {
    let mut frames = stack.down_to(depth);
    !frames.any(|frame| frame.is_spawning(stack.program))
}

pub(super) fn has_overflowed_stack(target: &dyn Target) -> bool {
    let top = target.registers().stack_pointer();
    [top, top.wrapping_sub(PROBE_DISTANCE)]
        .iter()
        .any(|&address| target.word(address).is_err())
}

//! Reads an abort that the program is announcing: its message, and the frames that it ends.

use crate::Result;
use crate::stack::{Depth, Stack};
use crate::target::Memory;

/// A message is cut to this many bytes.
const LONGEST_MESSAGE: u64 = 1 << 16;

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

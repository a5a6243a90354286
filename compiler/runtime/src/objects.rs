//! The runtime as machine code, for linking into programs. The build script makes it.

use crate::abi::Part;
use alloc::vec::Vec;

static CORE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core.o"));
/// Holds the core as well.
static EXTENDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/extended.o"));

/// The ELF objects that a program which uses these parts links, with `-pie -nostartfiles`, the C
/// library and libgcc. They define `_start`, and have one section for each function.
pub fn objects(parts: &[Part]) -> Vec<&'static [u8]> {
    alloc::vec![if parts.contains(&Part::Extended) {
        EXTENDED
    } else {
        CORE
    }]
}

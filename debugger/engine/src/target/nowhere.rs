//! Stands in for the program where only the evaluator runs.

use super::{Mapping, Memory, Target};
use crate::Unreadable;
use crate::x86_64::Registers;

/// It has no memory, and its pc lies in no code.
pub(crate) struct Nowhere;

impl Memory for Nowhere {
    fn read(&self, address: u64, _: &mut [u8]) -> Result<(), Unreadable> {
        Err(Unreadable { address })
    }
}

impl Target for Nowhere {
    fn registers(&self) -> Registers {
        Registers::from_words(&[0; size_of::<Registers>() / size_of::<u64>()])
            .expect("there is a word for each")
    }

    fn entry_point(&self) -> u64 {
        0
    }

    fn mappings(&self) -> Vec<Mapping> {
        Vec::new()
    }
}

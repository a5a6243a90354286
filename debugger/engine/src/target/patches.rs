//! Keeps track of the code bytes that the debugger has replaced.
//!
//! Invariant: an address is patched at most once, however many breakpoints and steps share it, and
//! its original bytes are kept, so that reads can hide the patch and detaching can undo it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::x86_64::{self, ANCHOR, TRAP};

const WIDTH: usize = ANCHOR.len();
/// Changes that lie closer together than this are made by one write.
const NEAR: u64 = 4096;

/// A change to the instruction at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patch {
    Trap,
    /// Replaces an anchor or an epilogue with a jump to this address.
    Jump(u64),
}

/// Sorts patches. A stub speaks for one probe, so a jump that would share a byte becomes a trap.
pub(crate) fn merge_patches(mut patches: Vec<(u64, Patch)>) -> Vec<(u64, Patch)> {
    patches.sort_by_key(|&(address, _)| address);
    patches.dedup_by(|later, first| {
        let is_shared = later.0 == first.0;
        if is_shared {
            first.1 = Patch::Trap;
        }
        is_shared
    });
    for index in 1..patches.len() {
        if patches[index].0 - patches[index - 1].0 < WIDTH as u64 {
            patches[index - 1].1 = Patch::Trap;
        }
    }
    patches
}

#[derive(Clone, Copy)]
struct Applied {
    address: u64,
    patch: Patch,
    /// Only the bytes that the patch covers are meaningful.
    original: [u8; WIDTH],
    on_anchor: bool,
}

impl Applied {
    fn original(&self) -> &[u8] {
        match self.patch {
            Patch::Trap => &self.original[..1],
            Patch::Jump(_) => &self.original,
        }
    }

    fn write_into(&self, code: &mut [u8]) {
        match self.patch {
            Patch::Trap => code[0] = TRAP,
            Patch::Jump(to) => code[..WIDTH].copy_from_slice(&x86_64::jump(self.address, to)),
        }
    }
}

/// The patches in one process, by address.
#[derive(Clone, Default)]
pub(super) struct Patches(Vec<Applied>);

impl Patches {
    fn find(&self, address: u64) -> Option<&Applied> {
        let index = self
            .0
            .binary_search_by_key(&address, |applied| applied.address)
            .ok()?;
        Some(&self.0[index])
    }

    pub fn at(&self, address: u64) -> Option<Patch> {
        self.find(address).map(|applied| applied.patch)
    }

    pub fn covers_anchor(&self, address: u64) -> bool {
        self.find(address).is_some_and(|applied| applied.on_anchor)
    }

    pub fn list(&self) -> Vec<(u64, Patch)> {
        self.0
            .iter()
            .map(|applied| (applied.address, applied.patch))
            .collect()
    }

    /// Puts the original bytes into `bytes`, which were read from `address`.
    pub fn hide(&self, address: u64, bytes: &mut [u8]) {
        let first = self
            .0
            .partition_point(|applied| applied.address + WIDTH as u64 <= address);
        let end = address + bytes.len() as u64;
        for applied in self.0[first..]
            .iter()
            .take_while(|applied| applied.address < end)
        {
            for (at, &byte) in (applied.address..).zip(applied.original()) {
                if (address..end).contains(&at) {
                    bytes[(at - address) as usize] = byte;
                }
            }
        }
    }

    /// Runs `action` with the original instruction at `address` in place.
    pub fn lifted<T>(
        &self,
        memory: &File,
        address: u64,
        action: impl FnOnce() -> T,
    ) -> io::Result<T> {
        let Some(applied) = self.find(address) else {
            return Ok(action());
        };
        memory.write_all_at(applied.original(), address)?;
        let result = action();
        let mut code = applied.original;
        applied.write_into(&mut code);
        // The action may have ended the process, and then there is nothing to patch.
        let _ = memory.write_all_at(&code[..applied.original().len()], address);
        Ok(result)
    }

    /// Makes `wanted`, which is sorted and has no address twice, the patches in `memory`.
    pub fn replace(&mut self, memory: &File, wanted: &[(u64, Patch)]) -> io::Result<()> {
        let is_wanted = |old: &Applied| {
            let index = wanted.binary_search_by_key(&old.address, |&(address, _)| address);
            index.is_ok_and(|index| wanted[index].1 == old.patch)
        };
        let (mut kept, dropped): (Vec<_>, Vec<_>) = self.0.iter().copied().partition(is_wanted);
        let added = wanted
            .iter()
            .filter(|&&(address, patch)| self.at(address) != Some(patch));
        let mut changed: Vec<u64> = dropped.iter().map(|old| old.address).collect();
        changed.extend(added.map(|&(address, _)| address));
        changed.sort();
        changed.dedup();
        for run in changed.chunk_by(|left, right| right - left < NEAR) {
            let (start, last) = (run[0], run[run.len() - 1]);
            let mut code = vec![0; (last - start) as usize + WIDTH];
            memory.read_exact_at(&mut code, start)?;
            let mut original = code.clone();
            self.hide(start, &mut original);
            let offset = |address: u64| (address - start) as usize;
            for old in run.iter().filter_map(|&address| self.find(address)) {
                code[offset(old.address)..][..old.original().len()].copy_from_slice(old.original());
            }
            for &address in run {
                let Ok(index) = wanted.binary_search_by_key(&address, |&(at, _)| at) else {
                    continue;
                };
                let original = std::array::from_fn(|byte| original[offset(address) + byte]);
                let patch = wanted[index].1;
                let applied = Applied {
                    address,
                    patch,
                    original,
                    on_anchor: original == ANCHOR,
                };
                applied.write_into(&mut code[offset(address)..]);
                kept.push(applied);
            }
            memory.write_all_at(&code, start)?;
        }
        kept.sort_by_key(|applied| applied.address);
        self.0 = kept;
        Ok(())
    }
}

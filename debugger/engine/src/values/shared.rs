//! Reads lists, maps and text whose contents lie partly in other objects.

use std::mem::offset_of;

use resid_runtime::layout::{Changes, Header, Patch, SharedText, Text};

use super::decode::damaged;
use super::{Read, Reader, Run, Source};

const WORD: u64 = size_of::<u64>() as u64;
/// Neither a trie of patches nor joined text is ever so deep.
const MAX_DEPTH: usize = 128;

impl Reader<'_> {
    fn field(&self, object: u64, offset: usize) -> Read<u64> {
        self.word(object.wrapping_add(offset as u64))
    }

    pub(super) fn tag(&self, object: u64) -> Read<u32> {
        Ok((self.word(object)? >> (8 * offset_of!(Header, tag))) as u32)
    }

    /// Where the items of a patched list or map lie, given the address of its `Changes`.
    pub(super) fn patched(&self, changes: u64) -> Read<(u64, Source)> {
        let source = Source::Patched {
            root: self.field(changes, offset_of!(Changes, patches))?,
            first: self.field(changes, offset_of!(Changes, first))?,
        };
        Ok((self.field(changes, offset_of!(Changes, unpatched))?, source))
    }

    /// The address of an element or an entry.
    pub(super) fn item_address(&self, run: Run, index: usize) -> Read<u64> {
        let patch = match run.source {
            Source::Patched { root, first } => {
                self.patch(root, first.wrapping_add(index as u64))?
            }
            _ => None,
        };
        let offset = (index as u64).wrapping_mul(run.stride as u64);
        Ok(patch.unwrap_or(run.start.wrapping_add(offset)))
    }

    fn patch(&self, mut node: u64, key: u64) -> Read<Option<u64>> {
        for _ in 0..MAX_DEPTH {
            if node == 0 {
                return Ok(None);
            }
            let inside = node.wrapping_add(size_of::<Patch>() as u64);
            node = match self.tag(node)? {
                0 => {
                    return Ok((self.field(node, offset_of!(Patch, key))? == key).then_some(inside));
                }
                tag => self.word(inside.wrapping_add(WORD * Patch::digit(key, tag) as u64))?,
            };
        }
        Err(damaged("its patches contain themselves"))
    }

    /// Fills the buffer with the first bytes of text of any form.
    pub(super) fn gather(&self, text: u64, buffer: &mut [u8], depth: usize) -> Read<()> {
        match self.field(text, offset_of!(Text, data))? {
            0 if depth == MAX_DEPTH => return Err(damaged("it contains itself")),
            0 => {}
            data => return self.read(data, buffer),
        }
        let mut rest = buffer;
        for offset in (offset_of!(SharedText, parts)..)
            .step_by(WORD as usize)
            .take(3)
        {
            let part = self.field(text, offset)?;
            if part != 0 && !rest.is_empty() {
                let len = self.field(part, offset_of!(Text, len))? as usize;
                let (filled, later) = rest.split_at_mut(len.min(rest.len()));
                self.gather(part, filled, depth + 1)?;
                rest = later;
            }
        }
        match rest.is_empty() {
            true => Ok(()),
            false => Err(damaged("it is longer than its parts")),
        }
    }
}

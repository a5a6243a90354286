//! Writes the table by which the runtime cleans up a frame, given an address that it returns to.

use super::Statics;
use crate::artifact::Target;
use crate::frames::FrameTable;
use crate::symbol::Datum;
use resid_runtime::layout::{Holding, Program, Stretch};
use std::mem::offset_of;

impl Statics<'_> {
    /// Writes the holdings of the function with this position, which is after all that came before.
    pub fn add_frames(&mut self, function: usize, table: &FrameTable) {
        let start = self.reserve(table.holdings.len() * size_of::<Holding>());
        let address = |position| start + position * size_of::<Holding>();
        let target = |position| Target::Data(address(position) as u32);
        for (position, holding) in table.holdings.iter().enumerate() {
            let at = address(position);
            self.put(
                at + offset_of!(Holding, offset),
                &i64::from(holding.offset).to_le_bytes(),
            );
            if let Some(ty) = holding.ty {
                self.put_datum(at + offset_of!(Holding, ty), Datum::Descriptor(ty));
            }
            if let Some(next) = holding.next {
                self.put_address(at + offset_of!(Holding, next), target(next));
            }
        }
        let function = Target::Function(function as u32);
        let stretches = table.stretches.iter();
        (self.stretches)
            .extend(stretches.map(|&(offset, held)| (function, offset, held.map(target))));
    }

    pub(super) fn put_stretches(&mut self) {
        let stretches = std::mem::take(&mut self.stretches);
        let field = self.data.program as usize + offset_of!(Program, stretches);
        let start = self.put_slice(field, stretches.len(), size_of::<Stretch>());
        for (position, (function, offset, held)) in stretches.into_iter().enumerate() {
            let at = start + position * size_of::<Stretch>();
            self.put_address(at + offset_of!(Stretch, function), function);
            self.put_word(at + offset_of!(Stretch, offset), offset as usize);
            if let Some(held) = held {
                self.put_address(at + offset_of!(Stretch, held), held);
            }
        }
    }
}

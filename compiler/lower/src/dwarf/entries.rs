//! Short forms for adding entries and attributes to gimli's unit.

use crate::sections::Base;
use gimli::write::{AttributeValue, DwarfUnit, UnitEntryId};
use gimli::{DwAt, DwTag};
use std::ops::Range;

/// The unit in the making.
pub(super) struct Entries(pub DwarfUnit);

impl Entries {
    pub(super) fn root(&self) -> UnitEntryId {
        self.0.unit.root()
    }

    pub(super) fn add(&mut self, parent: UnitEntryId, tag: DwTag) -> UnitEntryId {
        self.0.unit.add(parent, tag)
    }

    /// Adds an entry, which is anonymous if the name is empty.
    pub(super) fn add_named(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.add(parent, tag);
        if !name.is_empty() {
            self.set_text(entry, gimli::DW_AT_name, name.as_bytes());
        }
        // This lets a debugger that is indexing skip what is inside.
        self.0
            .unit
            .get_mut(entry)
            .set_sibling(tag == gimli::DW_TAG_subprogram);
        entry
    }

    /// Adds a type of so many bytes.
    pub(super) fn add_sized(&mut self, tag: DwTag, name: &str, size: usize) -> UnitEntryId {
        let entry = self.add_named(self.root(), tag, name);
        self.set_number(entry, gimli::DW_AT_byte_size, size as u64);
        entry
    }

    /// Adds a typedef of, pointer to or array of another type.
    pub(super) fn add_around(&mut self, tag: DwTag, name: &str, inner: UnitEntryId) -> UnitEntryId {
        let entry = self.add_named(self.root(), tag, name);
        self.set_type(entry, inner);
        entry
    }

    pub(super) fn add_base(
        &mut self,
        name: &str,
        encoding: gimli::DwAte,
        size: usize,
    ) -> UnitEntryId {
        let entry = self.add_sized(gimli::DW_TAG_base_type, name, size);
        self.set(
            entry,
            gimli::DW_AT_encoding,
            AttributeValue::Encoding(encoding),
        );
        entry
    }

    pub(super) fn add_member(
        &mut self,
        parent: UnitEntryId,
        name: &str,
        ty: UnitEntryId,
        offset: usize,
    ) -> UnitEntryId {
        let entry = self.add_named(parent, gimli::DW_TAG_member, name);
        self.set_type(entry, ty);
        self.set_number(entry, gimli::DW_AT_data_member_location, offset as u64);
        entry
    }

    /// Adds an unsigned enumeration of so many bytes.
    pub(super) fn add_enumeration<'a>(
        &mut self,
        size: usize,
        cases: impl IntoIterator<Item = (&'a str, u32)>,
    ) -> UnitEntryId {
        let base = self.add_base("tag", gimli::DW_ATE_unsigned, size);
        let entry = self.add_sized(gimli::DW_TAG_enumeration_type, "", size);
        self.set_type(entry, base);
        for (name, value) in cases {
            let case = self.add_named(entry, gimli::DW_TAG_enumerator, name);
            self.set_number(case, gimli::DW_AT_const_value, value.into());
        }
        entry
    }

    pub(super) fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.0.unit.get_mut(entry).set(attribute, value);
    }

    pub(super) fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: u64) {
        self.set(entry, attribute, AttributeValue::Udata(number));
    }

    /// Text lies in the entry itself, which spares the linker a relocation, and ends at a NUL.
    pub(super) fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &[u8]) {
        let text = text.iter().copied().take_while(|&byte| byte != 0);
        self.set(entry, attribute, AttributeValue::String(text.collect()));
    }

    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: UnitEntryId) {
        self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
    }

    /// Says which offsets of the program's code the entry covers.
    pub(super) fn set_extent(&mut self, entry: UnitEntryId, code: Range<u64>) {
        self.set(
            entry,
            gimli::DW_AT_low_pc,
            AttributeValue::Address(Base::Code.plus(code.start)),
        );
        self.set_number(entry, gimli::DW_AT_high_pc, code.end - code.start);
    }
}

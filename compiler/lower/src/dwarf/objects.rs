//! The runtime's objects as C structs, with the members that a person or a formatter needs.
//!
//! Invariant: an array whose length lies in the object is absent from a `Moved` marker and from a form
//! whose items lie apart, and never longer than `SHOWN`, so that no stored length can make gdb read
//! without end.

use super::entries::Entries;
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use resid_runtime::layout::{EntryLayout, Form, Header, List, MOVED_TAG, Map, Number, Text};
use std::mem::offset_of;

/// Where an object's tag lies.
pub(super) const TAG_OFFSET: usize = offset_of!(Header, tag);
/// The name and the tag of the marker that a moved value leaves behind.
pub(super) const MOVED_CASE: (&str, u32) = ("<moved>", MOVED_TAG);
/// More than the 200 elements at which gdb cuts an array and says so.
const SHOWN: u64 = 256;
const SLICE: (&str, Form) = ("<slice>", Form::Slice);
const WORD: usize = size_of::<u64>();

/// An object that has no use for its tag but to say whether it is a marker, and that member.
pub(super) fn start(entries: &mut Entries, name: &str, size: usize) -> (UnitEntryId, UnitEntryId) {
    start_with_forms(entries, name, size, &[])
}

/// The same for an object whose tag may also be one of these forms.
fn start_with_forms(
    entries: &mut Entries,
    name: &str,
    size: usize,
    forms: &[(&str, Form)],
) -> (UnitEntryId, UnitEntryId) {
    let entry = entries.add_sized(gimli::DW_TAG_structure_type, name, size);
    let forms = forms.iter().map(|&(name, form)| (name, form as u32));
    let states = [("<live>", 0), MOVED_CASE].into_iter().chain(forms);
    let states = entries.add_enumeration(size_of::<u32>(), states);
    (
        entry,
        entries.add_member(entry, "$state", states, TAG_OFFSET),
    )
}

/// Text or bytes.
pub(super) fn text(entries: &mut Entries, name: &str) -> UnitEntryId {
    let (size, len) = (size_of::<Text>(), offset_of!(Text, len));
    let forms = [SLICE, ("<joined>", Form::Joined)];
    let (entry, state) = start_with_forms(entries, name, size, &forms);
    add_word(entries, entry, "len", len);
    let byte = entries.add_base("char", gimli::DW_ATE_signed_char, 1);
    // Both debuggers read it up to the NUL that follows. Text that is not whole has a label there.
    let (bytes, _) = open_array(entries, byte);
    entries.add_member(entry, "text", bytes, size);
    let data = offset_of!(Text, data);
    let items = array_behind(entries, byte, data, len);
    add_items(entries, (entry, state), &[Form::Slice], items, data);
    entry
}

/// A wide integer or a `Dec`.
pub(super) fn number(entries: &mut Entries, name: &str) -> UnitEntryId {
    let (size, len) = (size_of::<Number>(), offset_of!(Number, len));
    let (entry, state) = start(entries, name, size);
    add_word(entries, entry, "len", len);
    add_word(entries, entry, "negative", offset_of!(Number, negative));
    add_word(entries, entry, "exponent", offset_of!(Number, exponent));
    let limb = entries.add_base("UInt", gimli::DW_ATE_unsigned, WORD);
    let (limbs, _) = open_array(entries, limb);
    entries.add_member(entry, "limbs", limbs, size);
    let items = counted_array(entries, limb, size, len);
    add_items(entries, (entry, state), &[Form::Whole], items, size);
    entry
}

pub(super) fn list(entries: &mut Entries, name: &str, element: UnitEntryId) -> UnitEntryId {
    let offsets = (offset_of!(List, len), offset_of!(List, data));
    collection(entries, name, size_of::<List>(), element, offsets)
}

/// A map, or without values a set.
pub(super) fn map(
    entries: &mut Entries,
    name: &str,
    layout: EntryLayout,
    key: UnitEntryId,
    value: Option<UnitEntryId>,
) -> UnitEntryId {
    let item = entries.add_sized(gimli::DW_TAG_structure_type, "", layout.stride);
    add_word(entries, item, "stamp", 0);
    entries.add_member(item, "key", key, layout.key);
    if let Some(value) = value {
        entries.add_member(item, "value", value, layout.value);
    }
    let offsets = (offset_of!(Map, len), offset_of!(Map, entries));
    collection(entries, name, size_of::<Map>(), item, offsets)
}

/// An object with a `len` and a pointer `data`, at these offsets.
fn collection(
    entries: &mut Entries,
    name: &str,
    size: usize,
    item: UnitEntryId,
    (len, data): (usize, usize),
) -> UnitEntryId {
    let forms = [SLICE, ("<patched>", Form::Patched)];
    let (entry, state) = start_with_forms(entries, name, size, &forms);
    add_word(entries, entry, "len", len);
    let pointer = entries.add_around(gimli::DW_TAG_pointer_type, "", item);
    entries.set_number(pointer, gimli::DW_AT_byte_size, WORD as u64);
    entries.add_member(entry, "data", pointer, data);
    let items = array_behind(entries, item, data, len);
    let forms = [Form::Whole, Form::Slice];
    add_items(entries, (entry, state), &forms, items, data);
    entry
}

/// The pointer at offset `data`, as the array that it points to.
fn array_behind(entries: &mut Entries, item: UnitEntryId, data: usize, len: usize) -> UnitEntryId {
    let items = counted_array(entries, item, data, len);
    let mut target = Expression::new();
    target.op(gimli::DW_OP_push_object_address);
    target.op_deref();
    entries.set(
        items,
        gimli::DW_AT_data_location,
        AttributeValue::Exprloc(target),
    );
    items
}

/// lldb cannot read a counted array, so it lies in a variant for each of these forms, which only gdb reads.
fn add_items(
    entries: &mut Entries,
    (object, state): (UnitEntryId, UnitEntryId),
    forms: &[Form],
    items: UnitEntryId,
    offset: usize,
) {
    let part = entries.add(object, gimli::DW_TAG_variant_part);
    entries.set(part, gimli::DW_AT_discr, AttributeValue::UnitRef(state));
    for &form in forms {
        let variant = entries.add(part, gimli::DW_TAG_variant);
        entries.set_number(variant, gimli::DW_AT_discr_value, form as u64);
        entries.add_member(variant, "items", items, offset);
    }
}

fn add_word(entries: &mut Entries, object: UnitEntryId, name: &str, offset: usize) {
    let word = entries.add_base("Int", gimli::DW_ATE_signed, WORD);
    entries.add_member(object, name, word, offset);
}

/// An array without bounds, and the entry that can give it some.
fn open_array(entries: &mut Entries, item: UnitEntryId) -> (UnitEntryId, UnitEntryId) {
    let array = entries.add_around(gimli::DW_TAG_array_type, "", item);
    (array, entries.add(array, gimli::DW_TAG_subrange_type))
}

/// An array for the member at offset `at` of an object whose length is at offset `len`.
fn counted_array(entries: &mut Entries, item: UnitEntryId, at: usize, len: usize) -> UnitEntryId {
    let mut count = Expression::new();
    count.op(gimli::DW_OP_push_object_address);
    count.op_constu((at - len) as u64);
    count.op(gimli::DW_OP_minus);
    count.op_deref();
    count.op(gimli::DW_OP_abs);
    // The lesser of that and `SHOWN`.
    count.op(gimli::DW_OP_dup);
    count.op_constu(SHOWN);
    count.op(gimli::DW_OP_le);
    let short = count.op_bra();
    count.op_constu(SHOWN);
    count.set_target(short, count.next_index());

    let (array, range) = open_array(entries, item);
    entries.set(range, gimli::DW_AT_count, AttributeValue::Exprloc(count));
    array
}

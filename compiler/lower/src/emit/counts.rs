//! The count of references in an object's header.

use super::writer::{Area, Writer};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_runtime::layout::Header;
use std::mem::offset_of;

fn count(code: &mut Writer, object: Value) -> Value {
    code.load(Area::Headers, I32, object, offset_of!(Header, count))
}

/// Writes the header of a new, unshared object.
pub(super) fn begin(code: &mut Writer, object: Value, tag: u32) {
    let header =
        1 << (8 * offset_of!(Header, count)) | i64::from(tag) << (8 * offset_of!(Header, tag));
    let header = code.word(header);
    code.store(Area::Headers, header, object, 0);
}

pub(super) fn tag(code: &mut Writer, object: Value) -> Value {
    code.load(Area::Headers, I32, object, offset_of!(Header, tag))
}

pub(super) fn is_shared(code: &mut Writer, object: Value) -> Value {
    let count = count(code, object);
    code.builder.ins().icmp_imm_u(IntCC::NotEqual, count, 1)
}

/// Whether a text, a list or a map is shared, or not whole. One load of both halves of the header
/// would stall behind a recent change of the count.
pub(super) fn is_read_only(code: &mut Writer, object: Value) -> Value {
    let (count, form) = (count(code, object), tag(code, object));
    let others = code.builder.ins().iadd_imm_s(count, -1);
    let obstacles = code.builder.ins().bor(others, form);
    code.builder.ins().icmp_imm_u(IntCC::NotEqual, obstacles, 0)
}

/// Gives the new count.
pub(super) fn add(code: &mut Writer, object: Value, change: i64) -> Value {
    let count = count(code, object);
    let count = code.builder.ins().iadd_imm_s(count, change);
    code.store(Area::Headers, count, object, offset_of!(Header, count));
    count
}

/// Takes one reference off the count, and says whether it was the last.
pub(super) fn count_down(code: &mut Writer, object: Value) -> Value {
    let count = add(code, object, -1);
    code.builder.ins().icmp_imm_u(IntCC::Equal, count, 0)
}

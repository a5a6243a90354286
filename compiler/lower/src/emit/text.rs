//! The holes of f-strings, and the quick ways to read and extend text.

use super::convert::resize;
use super::counts;
use super::writer::{Area, Leaves, Likelihood, Val, WORD, Writer};
use crate::symbol::Datum;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16};
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::layout::Storage;
use resid_graph::{Builtin, NodeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::Text;
use std::mem::offset_of;

const MAX_ASCII: u128 = 0x7f;

pub(super) fn append_hole(code: &mut Writer, hole: NodeId, text: &Val, value: &Val) -> Leaves {
    let spec = code.plan.graph.name_text(hole);
    let layout = &code.plan.layouts[value.ty];
    let is_plain = spec.is_empty() && code.plan.show_instance(value.ty).is_none();
    match (layout.storage, layout.width) {
        (Storage::Str, _) if is_plain => {
            code.call_runtime(Export::Append, &[text.only(), value.only()])
        }
        (Storage::Int, ..=64) | (Storage::UInt, ..64) if is_plain => {
            let number = resize(code, value, WORD);
            code.call_runtime(Export::AppendInt, &[text.only(), number])
        }
        _ => {
            let spec = if spec.is_empty() {
                code.word(0)
            } else {
                code.datum(Datum::Text(spec))
            };
            let arguments = [
                text.only(),
                code.spill(0, value),
                code.descriptor(value.ty),
                spec,
            ];
            code.call_runtime(Export::AppendValue, &arguments)
        }
    }
}

/// `StrLen`, `StrCharAt` or `ByteLen`. Text that is known to be ASCII needs no call.
pub(super) fn read_text(code: &mut Writer, builtin: Builtin, values: &[Val]) -> Value {
    let text = values[0].only();
    let field = |code: &mut Writer, offset| code.load(Area::Other, WORD, text, offset);
    let ask_runtime = |code: &mut Writer| code.call_builtin(builtin, values);
    match builtin {
        Builtin::ByteLen => field(code, offset_of!(Text, len)),
        Builtin::StrLen => {
            let len = field(code, offset_of!(Text, len));
            let ascii = field(code, offset_of!(Text, ascii));
            let is_unsure = code.builder.ins().icmp(IntCC::NotEqual, len, ascii);
            code.amend(is_unsure, Likelihood::Rare, &[len], ask_runtime)[0]
        }
        _ => {
            let (index, ascii) = (values[1].only(), field(code, offset_of!(Text, ascii)));
            let (plain, other, done) = (code.block([]), code.cold_block(), code.block([WORD]));
            let is_plain = code
                .builder
                .ins()
                .icmp(IntCC::UnsignedLessThan, index, ascii);
            code.fork(is_plain, plain, other);

            code.enter(plain);
            let data = field(code, offset_of!(Text, data));
            let address = code.builder.ins().iadd(data, index);
            let byte = code.load(Area::Other, I8, address, 0);
            let point = code.builder.ins().uextend(WORD, byte);
            code.jump(done, &[point]);

            code.enter(other);
            let point = ask_runtime(code);
            code.jump(done, &point);
            code.enter(done)[0]
        }
    }
}

/// `AppendChar`. In a release build an ASCII character needs no call, if there is room for it.
pub(super) fn append_char(code: &mut Writer, values: &[Val]) -> Leaves {
    if code.is_debug() {
        return code.call_builtin(Builtin::AppendChar, values);
    }
    let (text, point) = (values[0].only(), values[1].only());
    let (other, done) = (code.cold_block(), code.block([WORD]));
    let len = code.load(Area::Other, WORD, text, offset_of!(Text, len));
    let capacity = code.load(Area::Other, WORD, text, offset_of!(Text, capacity));
    // Code zero appends nothing, so it is the runtime's too.
    let before = code.builder.ins().iadd_imm_s(point, -1);
    let obstacles = [
        counts::is_shared(code, text),
        code.builder.ins().icmp(IntCC::Equal, len, capacity),
        code.compare_with(IntCC::UnsignedGreaterThanOrEqual, before, MAX_ASCII),
    ];
    code.divert_if_any(&obstacles, other);
    let end = code.builder.ins().iadd(text, len);
    let with_nul = code.builder.ins().ireduce(I16, point);
    code.store(Area::Other, with_nul, end, size_of::<Text>());
    let longer = code.builder.ins().iadd_imm_u(len, 1);
    code.store(Area::Other, longer, text, offset_of!(Text, len));
    let ascii = code.load(Area::Other, WORD, text, offset_of!(Text, ascii));
    let was_plain = code.builder.ins().icmp(IntCC::Equal, ascii, len);
    let ascii = code.pick(was_plain, longer, ascii);
    code.store(Area::Other, ascii, text, offset_of!(Text, ascii));
    code.jump(done, &[text]);

    code.enter(other);
    let longer = code.call_builtin(Builtin::AppendChar, values);
    code.jump(done, &longer);
    code.enter(done)
}

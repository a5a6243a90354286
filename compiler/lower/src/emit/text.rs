//! F-strings, and the quick ways to read and extend text.

use super::holding::Taking;
use super::instructions::{Area, Likelihood, WORD};
use super::{Emitter, Val};
use crate::symbol::Datum;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16};
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::layout::Storage;
use resid_graph::{Builtin, NodeId, Op, TypeId, Value as Known};
use resid_runtime::abi::Export;
use resid_runtime::layout::Text;
use std::mem::offset_of;

/// The bytes that are set aside for a hole, to spare most f-strings from growing.
const HOLE_SIZE: usize = 12;
const MAX_ASCII: u128 = 0x7f;

impl Emitter<'_, '_> {
    fn new_text(&mut self, capacity: usize) -> Val {
        let capacity = self.word(capacity as i64);
        Val::owned(TypeId::STR, self.call_runtime(Export::TextNew, &[capacity]))
    }

    /// Each piece is appended as soon as it is known, and a hole is printed straight into the result.
    pub(super) fn join_pieces(&mut self, node: NodeId) -> Val {
        let pieces = self.graph.inputs(node);
        let size = |&piece: &NodeId| match self.graph.value(piece) {
            Some(Known::Text(text)) => text.as_bytes().len(),
            _ => HOLE_SIZE,
        };
        let mut text = self.new_text(pieces.iter().map(size).sum());
        for &piece in pieces {
            text = if self.graph.op(piece) == Op::Format {
                self.at(piece, |emitter| emitter.append_hole(&text, piece))
            } else {
                let operands = self.holding(&text, |emitter| emitter.lone_operand(node, piece));
                let arguments = [text.only(), operands.values[0].only()];
                let longer = self.call_runtime(Export::Append, &arguments);
                self.finish(&operands);
                Val::owned(TypeId::STR, longer)
            };
        }
        text
    }

    pub(super) fn format(&mut self, node: NodeId) -> Val {
        let text = self.new_text(HOLE_SIZE);
        self.append_hole(&text, node)
    }

    fn append_hole(&mut self, text: &Val, hole: NodeId) -> Val {
        let operands = self.holding(text, |emitter| emitter.operands(hole, Taking::Ordinary));
        let (value, spec) = (&operands.values[0], self.graph.name_text(hole));
        let layout = &self.plan.layouts[value.ty];
        let is_plain = spec.is_empty() && self.plan.show_instance(value.ty).is_none();
        let longer = match (layout.storage, layout.width) {
            (Storage::Str, _) if is_plain => {
                self.call_runtime(Export::Append, &[text.only(), value.only()])
            }
            (Storage::Int, ..=64) | (Storage::UInt, ..64) if is_plain => {
                let number = self.resize(value, WORD);
                self.call_runtime(Export::AppendInt, &[text.only(), number])
            }
            _ => {
                let spec = if spec.is_empty() {
                    self.word(0)
                } else {
                    self.datum(Datum::Text(spec))
                };
                let arguments = [
                    text.only(),
                    self.spill(0, value),
                    self.descriptor(value.ty),
                    spec,
                ];
                self.call_runtime(Export::AppendValue, &arguments)
            }
        };
        self.finish(&operands);
        Val::owned(TypeId::STR, longer)
    }

    /// `StrLen`, `StrCharAt` or `ByteLen`. Text that is known to be ASCII needs no call.
    pub(super) fn read_text(&mut self, builtin: Builtin, values: &[Val]) -> Value {
        let text = values[0].only();
        let len = self.load(Area::Other, WORD, text, offset_of!(Text, len));
        let ascii = self.load(Area::Other, WORD, text, offset_of!(Text, ascii));
        let ask_runtime =
            |emitter: &mut Self| emitter.exported(builtin, TypeId::INT, values).leaves;
        match builtin {
            Builtin::ByteLen => len,
            Builtin::StrLen => {
                let is_unsure = self.builder.ins().icmp(IntCC::NotEqual, len, ascii);
                self.amend(is_unsure, Likelihood::Rare, &[len], ask_runtime)[0]
            }
            _ => {
                let index = values[1].only();
                let (plain, other, done) = (self.block([]), self.cold_block(), self.block([WORD]));
                let is_plain = self
                    .builder
                    .ins()
                    .icmp(IntCC::UnsignedLessThan, index, ascii);
                self.fork(is_plain, plain, other);

                self.enter(plain);
                let data = self.load(Area::Other, WORD, text, offset_of!(Text, data));
                let address = self.builder.ins().iadd(data, index);
                let byte = self.load(Area::Other, I8, address, 0);
                let code = self.builder.ins().uextend(WORD, byte);
                self.jump(done, &[code]);

                self.enter(other);
                let code = ask_runtime(self);
                self.jump(done, &code);
                self.enter(done)[0]
            }
        }
    }

    /// `AppendChar`. In a release build an ASCII character needs no call, if there is room for it.
    pub(super) fn append_char(&mut self, ty: TypeId, values: &[Val]) -> Val {
        if self.is_debug() {
            return self.exported(Builtin::AppendChar, ty, values);
        }
        let (text, code) = (values[0].only(), values[1].only());
        let (other, done) = (self.cold_block(), self.block([WORD]));
        let len = self.load(Area::Other, WORD, text, offset_of!(Text, len));
        let capacity = self.load(Area::Other, WORD, text, offset_of!(Text, capacity));
        // Code zero appends nothing, so it is the runtime's too.
        let before_code = self.builder.ins().iadd_imm_s(code, -1);
        let obstacles = [
            self.is_shared(text),
            self.builder.ins().icmp(IntCC::Equal, len, capacity),
            self.compare_with(IntCC::UnsignedGreaterThanOrEqual, before_code, MAX_ASCII),
        ];
        self.divert_if_any(&obstacles, other);
        let end = self.builder.ins().iadd(text, len);
        let with_nul = self.builder.ins().ireduce(I16, code);
        self.store(Area::Other, with_nul, end, size_of::<Text>());
        let longer = self.builder.ins().iadd_imm_u(len, 1);
        self.store(Area::Other, longer, text, offset_of!(Text, len));
        let ascii = self.load(Area::Other, WORD, text, offset_of!(Text, ascii));
        let was_plain = self.builder.ins().icmp(IntCC::Equal, ascii, len);
        let ascii = self.pick(was_plain, longer, ascii);
        self.store(Area::Other, ascii, text, offset_of!(Text, ascii));
        self.jump(done, &[text]);

        self.enter(other);
        let longer = self.exported(Builtin::AppendChar, ty, values);
        self.jump(done, &longer.leaves);
        Val::owned(ty, self.enter(done))
    }
}

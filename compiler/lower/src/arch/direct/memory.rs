//! Loads and stores.

use super::operand::{RAX, XMM15};
use super::writer::Writer;
use cranelift_codegen::ir::Value;

pub(super) fn load(code: &mut Writer, base: Value, offset: i32, result: Value) -> Option<()> {
    let (from, to) = (code.address(base, offset)?, code.target(result, None));
    code.out.load(code.width(result), to, from);
    code.deliver(result, to);
    Some(())
}

pub(super) fn store(code: &mut Writer, [value, base]: [Value; 2], offset: i32) -> Option<()> {
    let (width, to) = (code.width(value), code.address(base, offset)?);
    if let Some(constant) = code.small_constant(value) {
        code.out.store_constant(width, to.into(), constant);
    } else {
        let is_float = code.function.dfg.value_type(value).is_float();
        let from = code.register(value, if is_float { XMM15 } else { RAX });
        code.out.store(width, to, from);
    }
    Some(())
}

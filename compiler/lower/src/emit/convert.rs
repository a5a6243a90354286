//! Conversions between number types.

use super::writer::{Val, WORD, Writer, register};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I128};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use resid_graph::TypeId;
use resid_runtime::abi::Export;
use std::cmp::Ordering;

fn number_register(code: &Writer, ty: TypeId) -> Type {
    register(code.plan.layouts[ty].leaves[0].scalar)
}

fn needs_runtime(code: &Writer, value: &Val, to: TypeId) -> bool {
    code.plan.is_soft_number(value.ty) || code.plan.is_soft_number(to)
}

fn convert_in_runtime(code: &mut Writer, export: Export, value: &Val, to: TypeId) -> Val {
    let arguments = [
        code.spill(0, value),
        code.descriptor(value.ty),
        code.descriptor(to),
    ];
    ask_for_number(code, to, export, &arguments)
}

/// Calls a function of the runtime whose last argument is the place for a number.
pub(super) fn ask_for_number(
    code: &mut Writer,
    ty: TypeId,
    export: Export,
    arguments: &[Value],
) -> Val {
    let out = code.scratch(2, ty);
    code.call_runtime(export, &[arguments, &[out]].concat());
    code.load_value(ty, out, 0)
}

/// To another type: checked towards integers, and else rounded.
pub(super) fn convert(code: &mut Writer, value: &Val, to: TypeId, is_checked: bool) -> Val {
    if needs_runtime(code, value, to) {
        return convert_in_runtime(code, Export::NumberConvert, value, to);
    }
    let target = number_register(code, to);
    let result = match (code.plan.is_float(value.ty), code.plan.is_float(to)) {
        (true, true) if target == F64 => code.builder.ins().fpromote(F64, value.only()),
        (true, true) => code.builder.ins().fdemote(F32, value.only()),
        (true, false) => truncate(code, value.only(), to),
        (false, true) => round_integer(code, value, target),
        (false, false) => {
            if is_checked {
                check_range(code, value, to);
            }
            resize(code, value, target)
        }
    };
    Val::new(to, [result])
}

/// The low bits of an integer.
pub(super) fn wrap(code: &mut Writer, value: &Val, to: TypeId) -> Val {
    if needs_runtime(code, value, to) {
        return convert_in_runtime(code, Export::NumberWrap, value, to);
    }
    Val::new(to, [resize(code, value, number_register(code, to))])
}

/// An integer extended as its type asks, or cut, to fill a register.
pub(super) fn resize(code: &mut Writer, value: &Val, target: Type) -> Value {
    let number = value.only();
    match code.type_of(number).bits().cmp(&target.bits()) {
        Ordering::Equal => number,
        Ordering::Greater => code.builder.ins().ireduce(target, number),
        Ordering::Less if code.plan.is_signed(value.ty) => {
            code.builder.ins().sextend(target, number)
        }
        Ordering::Less => code.builder.ins().uextend(target, number),
    }
}

/// The least and the greatest value of an integer type.
fn limits(code: &Writer, ty: TypeId) -> (i128, u128) {
    let greatest = u128::MAX >> (128 - code.plan.layouts[ty].width);
    match code.plan.is_signed(ty) {
        true => (!(greatest >> 1).cast_signed(), greatest >> 1),
        false => (0, greatest),
    }
}

fn check_range(code: &mut Writer, value: &Val, to: TypeId) {
    let ((own_least, own_greatest), (least, greatest)) = (limits(code, value.ty), limits(code, to));
    if least <= own_least && own_greatest <= greatest {
        return;
    }
    // One unsigned comparison tests both ends, once the range starts at zero.
    let (least, greatest) = (
        least.max(own_least).cast_unsigned(),
        greatest.min(own_greatest),
    );
    let start = code.bits(code.type_of(value.only()), least);
    let distance = code.builder.ins().isub(value.only(), start);
    let is_outside = code.compare_with(
        IntCC::UnsignedGreaterThan,
        distance,
        greatest.wrapping_sub(least),
    );
    code.fail_if(is_outside, Export::FailConversion, &[]);
}

fn round_integer(code: &mut Writer, value: &Val, target: Type) -> Value {
    let (source, is_signed) = (code.type_of(value.only()), code.plan.is_signed(value.ty));
    if source == I128 {
        let export = match (is_signed, target) {
            (true, F64) => Export::I128ToFloat,
            (true, _) => Export::I128ToFloat32,
            (false, F64) => Export::U128ToFloat,
            (false, _) => Export::U128ToFloat32,
        };
        return code.ask_runtime(export, &value.leaves);
    }
    let word = resize(code, value, WORD);
    match is_signed || source != WORD {
        true => code.builder.ins().fcvt_from_sint(target, word),
        false => code.builder.ins().fcvt_from_uint(target, word),
    }
}

fn truncate(code: &mut Writer, mut number: Value, to: TypeId) -> Value {
    if code.type_of(number) == F32 {
        number = code.builder.ins().fpromote(F64, number);
    }
    let (target, is_signed) = (number_register(code, to), code.plan.is_signed(to));
    if target == I128 {
        let export = if is_signed {
            Export::FloatToI128
        } else {
            Export::FloatToU128
        };
        return code.ask_runtime(export, &[number]);
    }
    // The nearest floats that do not fit. The lower one is far off if `least - 1` is no float.
    let (least, greatest) = limits(code, to);
    let below = ((least - 1) as f64).min((least as f64).next_down());
    for (condition, bound) in [
        (FloatCC::UnorderedOrLessThanOrEqual, below),
        (FloatCC::GreaterThanOrEqual, (greatest + 1) as f64),
    ] {
        let bound = code.builder.ins().f64const(bound);
        let is_outside = code.builder.ins().fcmp(condition, number, bound);
        code.fail_if(is_outside, Export::FailConversion, &[]);
    }
    let word = match is_signed || target != WORD {
        true => code.builder.ins().fcvt_to_sint_sat(WORD, number),
        false => code.builder.ins().fcvt_to_uint_sat(WORD, number),
    };
    resize(code, &Val::new(TypeId::INT, [word]), target)
}

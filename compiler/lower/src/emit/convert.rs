//! Conversions between number types.

use super::instructions::{WORD, register};
use super::{Emitter, Val};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I128};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use resid_graph::{Check, NodeId, TypeId};
use resid_runtime::abi::Export;
use std::cmp::Ordering;

impl Emitter<'_, '_> {
    fn number_register(&self, ty: TypeId) -> Type {
        register(self.plan.layouts[ty].leaves[0].scalar)
    }

    fn needs_runtime(&self, value: &Val, to: TypeId) -> bool {
        self.plan.is_soft_number(value.ty) || self.plan.is_soft_number(to)
    }

    fn convert_in_runtime(&mut self, export: Export, value: &Val, to: TypeId) -> Val {
        let arguments = [
            self.spill(0, value),
            self.descriptor(value.ty),
            self.descriptor(to),
        ];
        self.ask_for_number(to, export, &arguments)
    }

    /// Checked towards integers, and else rounded. The result may be the value itself, not owned.
    pub(super) fn convert(&mut self, node: NodeId, value: &Val, to: TypeId) -> Val {
        if value.ty == to {
            return Val {
                is_owned: false,
                ..value.clone()
            };
        }
        if self.needs_runtime(value, to) {
            return self.convert_in_runtime(Export::NumberConvert, value, to);
        }
        let target = self.number_register(to);
        let result = match (self.is_float(value.ty), self.is_float(to)) {
            (true, true) if target == F64 => self.builder.ins().fpromote(F64, value.only()),
            (true, true) => self.builder.ins().fdemote(F32, value.only()),
            (true, false) => self.truncate(value.only(), to),
            (false, true) => self.round_integer(value, target),
            (false, false) => {
                if !self.graph.is_discharged(node, Check::Overflow) {
                    self.check_range(value, to);
                }
                self.resize(value, target)
            }
        };
        Val::owned(to, [result])
    }

    /// The low bits of an integer.
    pub(super) fn wrap(&mut self, value: &Val, to: TypeId) -> Val {
        if self.needs_runtime(value, to) {
            return self.convert_in_runtime(Export::NumberWrap, value, to);
        }
        Val::owned(to, [self.resize(value, self.number_register(to))])
    }

    /// An integer extended as its type asks, or cut, to fill a register.
    pub(super) fn resize(&mut self, value: &Val, target: Type) -> Value {
        let number = value.only();
        match self.type_of(number).bits().cmp(&target.bits()) {
            Ordering::Equal => number,
            Ordering::Greater => self.builder.ins().ireduce(target, number),
            Ordering::Less if self.is_signed(value.ty) => {
                self.builder.ins().sextend(target, number)
            }
            Ordering::Less => self.builder.ins().uextend(target, number),
        }
    }

    /// The least and the greatest value of an integer type.
    fn limits(&self, ty: TypeId) -> (i128, u128) {
        let greatest = u128::MAX >> (128 - self.plan.layouts[ty].width);
        match self.is_signed(ty) {
            true => (!(greatest >> 1).cast_signed(), greatest >> 1),
            false => (0, greatest),
        }
    }

    fn check_range(&mut self, value: &Val, to: TypeId) {
        let ((own_least, own_greatest), (least, greatest)) =
            (self.limits(value.ty), self.limits(to));
        if least <= own_least && own_greatest <= greatest {
            return;
        }
        // One unsigned comparison tests both ends, once the range starts at zero.
        let (least, greatest) = (
            least.max(own_least).cast_unsigned(),
            greatest.min(own_greatest),
        );
        let start = self.bits(self.type_of(value.only()), least);
        let distance = self.builder.ins().isub(value.only(), start);
        let is_outside = self.compare_with(
            IntCC::UnsignedGreaterThan,
            distance,
            greatest.wrapping_sub(least),
        );
        self.fail_if(is_outside, Export::FailConversion, &[]);
    }

    fn round_integer(&mut self, value: &Val, target: Type) -> Value {
        let (source, is_signed) = (self.type_of(value.only()), self.is_signed(value.ty));
        if source == I128 {
            let export = match (is_signed, target) {
                (true, F64) => Export::I128ToFloat,
                (true, _) => Export::I128ToFloat32,
                (false, F64) => Export::U128ToFloat,
                (false, _) => Export::U128ToFloat32,
            };
            return self.ask_runtime(export, &value.leaves);
        }
        let word = self.resize(value, WORD);
        match is_signed || source != WORD {
            true => self.builder.ins().fcvt_from_sint(target, word),
            false => self.builder.ins().fcvt_from_uint(target, word),
        }
    }

    fn truncate(&mut self, mut number: Value, to: TypeId) -> Value {
        if self.type_of(number) == F32 {
            number = self.builder.ins().fpromote(F64, number);
        }
        let (target, is_signed) = (self.number_register(to), self.is_signed(to));
        if target == I128 {
            let export = if is_signed {
                Export::FloatToI128
            } else {
                Export::FloatToU128
            };
            return self.ask_runtime(export, &[number]);
        }
        // The nearest floats that do not fit. The lower one is far off if `least - 1` is no float.
        let (least, greatest) = self.limits(to);
        let below = ((least - 1) as f64).min((least as f64).next_down());
        for (condition, bound) in [
            (FloatCC::UnorderedOrLessThanOrEqual, below),
            (FloatCC::GreaterThanOrEqual, (greatest + 1) as f64),
        ] {
            let bound = self.builder.ins().f64const(bound);
            let is_outside = self.builder.ins().fcmp(condition, number, bound);
            self.fail_if(is_outside, Export::FailConversion, &[]);
        }
        let word = match is_signed || target != WORD {
            true => self.builder.ins().fcvt_to_sint_sat(WORD, number),
            false => self.builder.ins().fcvt_to_uint_sat(WORD, number),
        };
        self.resize(&Val::owned(TypeId::INT, [word]), target)
    }
}

//! Operators and builtins on numbers of any type: floats here, and the runtime for the wide ones.

use super::instructions::WORD;
use super::number_facts::Origin;
use super::{Emitter, Val};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8};
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::layout::Storage;
use resid_graph::{BinaryOp, Builtin, Check, NodeId, TypeId, UnaryOp};
use resid_runtime::abi::{Export, Operation};

/// The conditions that a comparison tests, on signed integers and on floats.
fn conditions(op: BinaryOp) -> (IntCC, FloatCC) {
    match op {
        BinaryOp::Equal => (IntCC::Equal, FloatCC::Equal),
        BinaryOp::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
        BinaryOp::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        BinaryOp::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        BinaryOp::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        _ => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    }
}

impl Emitter<'_, '_> {
    pub(super) fn is_float(&self, ty: TypeId) -> bool {
        self.plan.layouts[ty].storage == Storage::Float
    }

    pub(super) fn is_signed(&self, ty: TypeId) -> bool {
        self.plan.layouts[ty].storage == Storage::Int
    }

    /// Calls a function of the runtime whose last argument is the place for a number.
    pub(super) fn ask_for_number(
        &mut self,
        ty: TypeId,
        export: Export,
        arguments: &[Value],
    ) -> Val {
        let out = self.scratch(2, ty);
        self.call_runtime(export, &[arguments, &[out]].concat());
        Val {
            is_owned: true,
            ..self.load_value(ty, out, 0)
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: &Val) -> Val {
        match op {
            UnaryOp::Not => Val::owned(value.ty, [self.builder.ins().bxor_imm_u(value.only(), 1)]),
            UnaryOp::Negate => self.calculate(Operation::Negate, value, value),
            UnaryOp::Complement => self.calculate(Operation::Complement, value, value),
        }
    }

    pub(super) fn arithmetic(&mut self, node: NodeId, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let result = self.operate(node, op, a, b);
        if (a.ty, b.ty) == (TypeId::INT, TypeId::INT) {
            self.note_arithmetic(result.only(), op, [a.only(), b.only()]);
        }
        result
    }

    fn operate(&mut self, node: NodeId, op: BinaryOp, a: &Val, b: &Val) -> Val {
        let cannot = |check| {
            let is_needless = self.graph.is_discharged(node, check) || self.passes(check, op, a, b);
            is_needless && !self.plan.is_soft_number(a.ty)
        };
        let operation = match op {
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                return self.shift(op == BinaryOp::ShiftLeft, a, b);
            }
            BinaryOp::Divide | BinaryOp::Remainder if cannot(Check::Division) => {
                let result = self.divide_unchecked(op == BinaryOp::Divide, a, b);
                return Val::owned(a.ty, [result]);
            }
            BinaryOp::Add if cannot(Check::Overflow) => Operation::WrappingAdd,
            BinaryOp::Subtract if cannot(Check::Overflow) => Operation::WrappingSub,
            BinaryOp::Multiply if cannot(Check::Overflow) => Operation::WrappingMul,
            BinaryOp::Add => Operation::Add,
            BinaryOp::Subtract => Operation::Subtract,
            BinaryOp::Multiply => Operation::Multiply,
            BinaryOp::Divide => Operation::Divide,
            BinaryOp::Remainder => Operation::Remainder,
            BinaryOp::BitAnd => Operation::BitAnd,
            BinaryOp::BitOr => Operation::BitOr,
            _ => Operation::BitXor,
        };
        self.calculate(operation, a, b)
    }

    /// An operation on two numbers of one type. One with a single operand ignores the second.
    fn calculate(&mut self, operation: Operation, a: &Val, b: &Val) -> Val {
        if self.plan.is_soft_number(a.ty) {
            let operation = self.word(operation as i64);
            let arguments = [
                operation,
                self.spill(0, a),
                self.spill(1, b),
                self.descriptor(a.ty),
            ];
            return self.ask_for_number(a.ty, Export::NumberApply, &arguments);
        }
        let result = match self.is_float(a.ty) {
            true => self.calculate_float(operation, a.only(), b.only()),
            false => self.calculate_integer(operation, a, b),
        };
        Val::owned(a.ty, [result])
    }

    fn calculate_float(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        match operation {
            Operation::Add => self.builder.ins().fadd(a, b),
            Operation::Subtract => self.builder.ins().fsub(a, b),
            Operation::Multiply => self.builder.ins().fmul(a, b),
            Operation::Divide => self.builder.ins().fdiv(a, b),
            Operation::Negate => self.builder.ins().fneg(a),
            Operation::Abs => self.builder.ins().fabs(a),
            _ if self.type_of(a) == F32 => {
                let widened = [a, b].map(|value| self.builder.ins().fpromote(F64, value));
                let remainder = self.ask_runtime(Export::FloatRemainder, &widened);
                self.builder.ins().fdemote(F32, remainder)
            }
            _ => self.ask_runtime(Export::FloatRemainder, &[a, b]),
        }
    }

    /// The integer after one that is not the greatest of its type.
    pub(super) fn successor(&mut self, number: &Val) -> Val {
        let one = Val::owned(TypeId::INT, [self.word(1)]);
        let one = self.wrap(&one, number.ty);
        let next = self.calculate(Operation::WrappingAdd, number, &one);
        self.discard(&one);
        next
    }

    fn shift(&mut self, leftwards: bool, value: &Val, count: &Val) -> Val {
        if !self.plan.is_soft_number(value.ty) && !self.plan.is_soft_number(count.ty) {
            return Val::owned(value.ty, [self.shift_integer(leftwards, value, count)]);
        }
        let arguments = [
            self.spill(0, value),
            self.descriptor(value.ty),
            self.spill(1, count),
            self.descriptor(count.ty),
            self.bits(I8, leftwards.into()),
        ];
        self.ask_for_number(value.ty, Export::NumberShift, &arguments)
    }

    /// Compares two numbers, `Bool` or `Str` of one type.
    pub(super) fn compare(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Value {
        let (on_integers, on_floats) = conditions(op);
        if self.is_text(a) {
            return self.compare_text(on_integers, a.only(), b.only());
        }
        if self.plan.is_soft_number(a.ty) {
            let arguments = [self.spill(0, a), self.spill(1, b), self.descriptor(a.ty)];
            let order = self.ask_runtime(Export::NumberCompare, &arguments);
            // Unordered lies above 1, so the tests for "greater" need an upper bound.
            let (condition, bound) = match op {
                BinaryOp::Greater => (IntCC::Equal, 1),
                BinaryOp::GreaterOrEqual => (IntCC::UnsignedLessThanOrEqual, 1),
                _ => (on_integers, 0),
            };
            return self.builder.ins().icmp_imm_s(condition, order, bound);
        }
        match self.plan.layouts[a.ty].storage {
            Storage::Float => self.builder.ins().fcmp(on_floats, a.only(), b.only()),
            Storage::Int => {
                let holds = self.builder.ins().icmp(on_integers, a.only(), b.only());
                if a.ty == TypeId::INT {
                    self.note_origin(holds, Origin::Comparison(op, [a.only(), b.only()]));
                }
                holds
            }
            _ => self
                .builder
                .ins()
                .icmp(on_integers.unsigned(), a.only(), b.only()),
        }
    }

    fn compare_text(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        if condition == IntCC::Equal || condition == IntCC::Equal.complement() {
            let is_equal = self.ask_runtime(Export::TextEqual, &[a, b]);
            return self
                .builder
                .ins()
                .icmp_imm_u(condition.complement(), is_equal, 0);
        }
        let order = self.ask_runtime(Export::TextCompare, &[a, b]);
        self.builder.ins().icmp_imm_s(condition, order, 0)
    }

    /// `first` if `left < right`, else `second`; not owned.
    fn choose_by_order(&mut self, [left, right]: [&Val; 2], [first, second]: [&Val; 2]) -> Val {
        let is_less = self.compare(BinaryOp::Less, left, right);
        let chosen = self.pick(is_less, first.only(), second.only());
        Val {
            is_owned: false,
            ..Val::owned(first.ty, [chosen])
        }
    }

    pub(super) fn number_builtin(&mut self, ty: TypeId, builtin: Builtin, values: &[Val]) -> Val {
        let operation = match (builtin, values) {
            (Builtin::Min, [a, b]) => return self.choose_by_order([b, a], [b, a]),
            (Builtin::Max, [a, b]) => return self.choose_by_order([a, b], [b, a]),
            (Builtin::Clamp, [x, low, high]) => {
                let capped = self.choose_by_order([high, x], [high, x]);
                return self.choose_by_order([x, low], [low, &capped]);
            }
            (Builtin::Compare, [a, b]) => return Val::owned(ty, [self.order(a, b)]),
            (Builtin::Wrap, [value]) => return self.wrap(value, ty),
            (Builtin::Abs, _) => Operation::Abs,
            (Builtin::WrappingAdd, _) => Operation::WrappingAdd,
            (Builtin::WrappingSub, _) => Operation::WrappingSub,
            (Builtin::WrappingMul, _) => Operation::WrappingMul,
            (Builtin::WrappingDiv, _) => Operation::WrappingDiv,
            (Builtin::SaturatingAdd, _) => Operation::SaturatingAdd,
            (Builtin::SaturatingSub, _) => Operation::SaturatingSub,
            (Builtin::SaturatingMul, _) => Operation::SaturatingMul,
            _ => unreachable!("{builtin:?} is not for numbers"),
        };
        self.calculate(operation, &values[0], &values[values.len() - 1])
    }

    /// -1, 0 or 1.
    fn order(&mut self, a: &Val, b: &Val) -> Value {
        if self.is_text(a) {
            return self.ask_runtime(Export::TextCompare, &[a.only(), b.only()]);
        }
        let [above, below] = [BinaryOp::Greater, BinaryOp::Less].map(|op| self.compare(op, a, b));
        let order = self.builder.ins().isub(above, below);
        self.builder.ins().sextend(WORD, order)
    }
}

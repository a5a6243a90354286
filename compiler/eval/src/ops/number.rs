//! Operators, conversions and builtins on numbers.
//!
//! The runtime's `number` module defines them for every width. The quick forms here give the same
//! result with machine arithmetic, or give up, and so never decide on an abort.

use super::{Operation, Outcome};
use crate::{Budget, Halt};
use resid_graph::{BinaryOp, Builtin, IntType, Type, UnaryOp, Value};
use resid_runtime::abort::Abort;
use resid_runtime::number::{BigInt, Dec, FloatOp, IntOp, Precision, Width};
use resid_runtime::text;
use std::cmp::Ordering;
use std::sync::Arc;

/// An operator on two `Int`.
#[inline(always)]
pub fn quick_int(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    let (&Value::Int(a), &Value::Int(b)) = (a, b) else {
        return None;
    };
    Some(Value::Int(match op {
        BinaryOp::Add => a.checked_add(b)?,
        BinaryOp::Subtract => a.checked_sub(b)?,
        BinaryOp::Multiply => a.checked_mul(b)?,
        BinaryOp::Divide => a.checked_div(b)?,
        BinaryOp::Remainder => a.checked_rem(b)?,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::ShiftLeft => a.checked_shl(b.try_into().ok()?)?,
        BinaryOp::ShiftRight => a.checked_shr(b.try_into().ok()?)?,
        _ => return Some(Value::Bool(holds(op, Some(a.cmp(&b))))),
    }))
}

/// An operator on two `Float`.
#[inline(always)]
pub fn quick_float(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    let (&Value::Float(a), &Value::Float(b)) = (a, b) else {
        return None;
    };
    Some(Value::Float(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Remainder => a % b,
        _ => return Some(Value::Bool(holds(op, a.partial_cmp(&b)))),
    }))
}

/// An operation on integers of up to 64 bits.
fn quick_narrow(op: IntOp, a: i128, b: i128, ty: IntType) -> Option<Value> {
    let count = || u32::try_from(b).ok().filter(|&count| count < ty.bits);
    let number = match op {
        IntOp::Add => a + b,
        IntOp::Subtract => a - b,
        IntOp::Multiply => a.checked_mul(b)?,
        IntOp::Divide => a.checked_div(b)?,
        IntOp::Remainder => a.checked_rem(b)?,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::ShiftRight => a >> count()?,
        IntOp::ShiftLeft => low_bits(a << count()?, ty),
        IntOp::WrappingAdd => low_bits(a + b, ty),
        IntOp::WrappingSubtract => low_bits(a - b, ty),
        IntOp::WrappingMultiply => low_bits(a.wrapping_mul(b), ty),
        _ => return None,
    };
    narrow(number, ty)
}

fn low_bits(number: i128, ty: IntType) -> i128 {
    let unused = 128 - ty.bits;
    if ty.signed {
        number << unused >> unused
    } else {
        ((number as u128) << unused >> unused) as i128
    }
}

/// The value, if the type has at most 64 bits and holds it.
fn narrow(number: i128, ty: IntType) -> Option<Value> {
    let value = if ty.signed {
        Value::Int(number as i64)
    } else {
        Value::UInt(number as u64)
    };
    (ty.bits <= 64 && low_bits(number, ty) == number).then_some(value)
}

/// Whether a comparison is true of operands in this order; `None` is NaN's.
#[inline(always)]
pub fn holds(op: BinaryOp, order: Option<Ordering>) -> bool {
    let Some(order) = order else {
        return op == BinaryOp::NotEqual;
    };
    match op {
        BinaryOp::Equal => order.is_eq(),
        BinaryOp::Less => order.is_lt(),
        BinaryOp::LessOrEqual => order.is_le(),
        BinaryOp::Greater => order.is_gt(),
        BinaryOp::GreaterOrEqual => order.is_ge(),
        _ => order.is_ne(),
    }
}

/// The order of two numbers, `Bool` or `Str` of one type.
pub fn compare(a: &Value, b: &Value, budget: &mut Budget) -> Result<Option<Ordering>, Halt> {
    budget.scan(a.own_size().min(b.own_size()))?;
    Ok(match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a.partial_cmp(b),
        (Value::Int(a), Value::Int(b)) => a.partial_cmp(b),
        (Value::UInt(a), Value::UInt(b)) => a.partial_cmp(b),
        (Value::Wide(a), Value::Wide(b)) => a.partial_cmp(b),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Quad(a), Value::Quad(b)) => Precision::Quad.compare(**a, **b),
        (Value::Text(a), Value::Text(b)) => a.partial_cmp(b),
        (Value::Dec(x), Value::Dec(y)) => {
            budget.scan(dec_cost(dec_size(x).max(dec_size(y))))?;
            x.partial_cmp(y)
        }
        _ => None,
    })
}

/// The next value of a loop's counter.
pub fn successor(counter: &Value) -> Value {
    match counter {
        Value::Int(number) => Value::Int(number + 1),
        Value::UInt(number) => Value::UInt(number + 1),
        Value::Wide(number) => Value::Wide(Arc::new(&**number + 1)),
        other => other.clone(),
    }
}

/// What long multiplication, division or printing of big numbers costs, as bytes scanned.
pub fn product_cost(a: &Value, b: &Value) -> usize {
    a.own_size().saturating_mul(b.own_size()) / 256
}

fn dec_size(number: &Dec) -> usize {
    number.coefficient().bits() as usize / 8
}

/// The same for aligning, rounding or dividing a coefficient of so many bytes.
fn dec_cost(size: usize) -> usize {
    32 + size + size.saturating_mul(size) / 256
}

impl Operation<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, value: &Value) -> Outcome {
        match value {
            Value::Bool(flag) => Ok(Value::Bool(!flag)),
            Value::Float(number) => Ok(Value::Float(-number)),
            Value::Quad(bits) => Ok(Value::Quad(Arc::new(**bits ^ Precision::Quad.sign_bit()))),
            Value::Dec(number) => {
                self.budget.build(value.own_size())?;
                Ok(Value::Dec(Arc::new(number.negate())))
            }
            _ if op == UnaryOp::Negate => {
                self.integer(IntOp::WrappingSubtract, &Value::Int(0), value)
            }
            _ => self.integer(IntOp::WrappingSubtract, &Value::Int(-1), value),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Outcome {
        let (on_integers, on_floats) = match op {
            BinaryOp::Add => (IntOp::Add, FloatOp::Add),
            BinaryOp::Subtract => (IntOp::Subtract, FloatOp::Subtract),
            BinaryOp::Multiply => (IntOp::Multiply, FloatOp::Multiply),
            BinaryOp::Divide => (IntOp::Divide, FloatOp::Divide),
            BinaryOp::Remainder => (IntOp::Remainder, FloatOp::Remainder),
            BinaryOp::BitAnd => return self.integer(IntOp::And, a, b),
            BinaryOp::BitOr => return self.integer(IntOp::Or, a, b),
            BinaryOp::BitXor => return self.integer(IntOp::Xor, a, b),
            BinaryOp::ShiftLeft => return self.integer(IntOp::ShiftLeft, a, b),
            BinaryOp::ShiftRight => return self.integer(IntOp::ShiftRight, a, b),
            _ => return Ok(Value::Bool(holds(op, compare(a, b, self.budget)?))),
        };
        match (self.result_type(), a, b) {
            (Type::Float(64), ..) => quick_float(op, a, b).ok_or(self.invalid()),
            (&Type::Float(bits), ..) => {
                let precision = Precision::of(bits);
                let operands = a.to_float_bits(precision).zip(b.to_float_bits(precision));
                let (a, b) = operands.ok_or(self.invalid())?;
                self.budget.scan(if on_floats == FloatOp::Remainder {
                    1024
                } else {
                    16
                })?;
                Ok(Value::from_float_bits(
                    precision.apply(on_floats, a, b),
                    precision,
                ))
            }
            (&Type::Dec(digits), Value::Dec(a), Value::Dec(b)) => self.decimal(op, a, b, digits),
            _ => self.integer(on_integers, a, b),
        }
    }

    fn decimal(&mut self, op: BinaryOp, a: &Dec, b: &Dec, digits: u32) -> Outcome {
        // A byte holds more than two digits.
        let widening = match op {
            BinaryOp::Multiply => 0,
            BinaryOp::Divide => digits as usize,
            _ => (a.exponent().abs_diff(b.exponent()) as usize).min(digits as usize),
        };
        let size = dec_size(a) + dec_size(b) + widening / 2;
        self.budget.scan(dec_cost(size))?;
        self.budget.build(size)?;
        self.new_dec(match op {
            BinaryOp::Add => a.add(b, digits),
            BinaryOp::Subtract => a.subtract(b, digits),
            BinaryOp::Multiply => a.multiply(b, digits),
            _ => a.divide(b, digits),
        })
    }

    fn new_dec(&self, number: Result<Dec, Abort>) -> Outcome {
        Ok(Value::Dec(Arc::new(self.or_abort(number)?)))
    }

    fn integer_type(&self) -> Result<IntType, Halt> {
        self.graph
            .types
            .integer(self.graph.ty(self.node))
            .ok_or(self.invalid())
    }

    fn integer(&mut self, op: IntOp, a: &Value, b: &Value) -> Outcome {
        let ty = self.integer_type()?;
        if ty.bits <= 64
            && let (Some(a), Value::Int(_) | Value::UInt(_), Some(b)) =
                (a.to_i128(), b, b.to_i128())
            && let Some(result) = quick_narrow(op, a, b, ty)
        {
            return Ok(result);
        }
        self.budget.scan(product_cost(a, b))?;
        let (a, b) = a.to_bigint().zip(b.to_bigint()).ok_or(self.invalid())?;
        self.new_integer(Width::from(ty).apply(op, &a, &b), ty)
    }

    /// A checked conversion to the type.
    fn new_integer(&mut self, number: Result<BigInt, Abort>, ty: IntType) -> Outcome {
        self.budget.build(64 + ty.bits as usize / 8)?;
        self.or_abort(number.and_then(|number| Value::integer(number, ty).ok_or(Abort::Conversion)))
    }

    pub(super) fn convert(&mut self, value: &Value) -> Outcome {
        self.budget.scan(dec_cost(value.own_size()) - dec_cost(0))?;
        let result = match (self.result_type(), value) {
            (&Type::Int(ty), _) => return self.convert_to_integer(value, ty),
            (&Type::Float(bits), _) => {
                return to_float(value, Precision::of(bits)).ok_or(self.invalid());
            }
            (&Type::Dec(digits), Value::Dec(number)) => number.round(digits),
            (&Type::Dec(digits), Value::Text(text)) => Dec::parse(text.as_bytes(), digits),
            (&Type::Dec(digits), _) => {
                Dec::new(value.to_bigint().ok_or(self.invalid())?, 0, digits)
            }
            _ => return Err(self.invalid()),
        };
        self.budget.build(value.own_size())?;
        self.new_dec(result)
    }

    fn convert_to_integer(&mut self, value: &Value, ty: IntType) -> Outcome {
        let small = match value {
            Value::Float(number) if number.is_finite() => Some(*number as i128),
            _ => value.to_i128(),
        };
        if let Some(result) = small.and_then(|number| narrow(number, ty)) {
            return Ok(result);
        }
        let number = match (value, value.to_float_bits(Precision::Quad)) {
            (Value::Dec(number), _) => number.to_integer(ty.into()),
            (_, Some(bits)) => Precision::Quad.truncate(bits),
            _ => Ok(value.to_bigint().ok_or(self.invalid())?),
        };
        self.new_integer(number, ty)
    }

    /// A builtin whose first input is a number.
    pub(super) fn numeric(&mut self, builtin: Builtin, inputs: &[Value]) -> Outcome {
        let mut is_less = |a, b| Ok::<_, Halt>(compare(a, b, self.budget)? == Some(Ordering::Less));
        match (builtin, inputs) {
            (Builtin::StrFromCode, [Value::Int(code)]) => {
                self.new_text(text::encode(*code, &mut [0; 4]))
            }
            (Builtin::Sqrt, [Value::Float(number)]) => Ok(Value::Float(number.sqrt())),
            (Builtin::Abs, [value]) => self.absolute(value),
            (Builtin::Min, [a, b]) => Ok(if is_less(b, a)? { b } else { a }.clone()),
            (Builtin::Max, [a, b]) => Ok(if is_less(a, b)? { b } else { a }.clone()),
            (Builtin::Clamp, [x, low, _]) if is_less(x, low)? => Ok(low.clone()),
            (Builtin::Clamp, [x, _, high]) => Ok(if is_less(high, x)? { high } else { x }.clone()),
            (Builtin::Wrap, [value]) => self.integer(IntOp::WrappingAdd, &Value::Int(0), value),
            (Builtin::WrappingAdd, [a, b]) => self.integer(IntOp::WrappingAdd, a, b),
            (Builtin::WrappingSub, [a, b]) => self.integer(IntOp::WrappingSubtract, a, b),
            (Builtin::WrappingMul, [a, b]) => self.integer(IntOp::WrappingMultiply, a, b),
            (Builtin::WrappingDiv, [a, b]) => self.integer(IntOp::WrappingDivide, a, b),
            (Builtin::SaturatingAdd, [a, b]) => self.integer(IntOp::SaturatingAdd, a, b),
            (Builtin::SaturatingSub, [a, b]) => self.integer(IntOp::SaturatingSubtract, a, b),
            (Builtin::SaturatingMul, [a, b]) => self.integer(IntOp::SaturatingMultiply, a, b),
            _ => Err(self.invalid()),
        }
    }

    fn absolute(&mut self, value: &Value) -> Outcome {
        match value {
            Value::Float(number) => Ok(Value::Float(number.abs())),
            Value::Quad(bits) => Ok(Value::Quad(Arc::new(**bits & !Precision::Quad.sign_bit()))),
            Value::Dec(number) if **number < Dec::default() => self.unary(UnaryOp::Negate, value),
            Value::Int(..0) => self.integer(IntOp::Subtract, &Value::Int(0), value),
            Value::Wide(number) if **number < BigInt::ZERO => {
                self.integer(IntOp::Subtract, &Value::Int(0), value)
            }
            _ => Ok(value.clone()),
        }
    }
}

fn to_float(value: &Value, precision: Precision) -> Option<Value> {
    let bits = match (value, precision) {
        (Value::Int(number), Precision::Double) => return Some(Value::Float(*number as f64)),
        (Value::Dec(number), _) => precision.round_dec(number),
        (Value::Float(_) | Value::Quad(_), _) => value.to_float_bits(precision)?,
        _ => precision.round_integer(&value.to_bigint()?),
    };
    Some(Value::from_float_bits(bits, precision))
}

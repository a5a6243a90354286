//! The builtins that work on numbers of many types.

use super::Site;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::types::Class;
use resid_graph::{BinaryOp, Builtin, Literal, NodeId, Op, TypeId};

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    /// `abs`, `min`, `max` or `clamp`, with its number of arguments.
    Uniform(Builtin, usize),
    /// Such as `u8`, `f32` or `d12`.
    Conversion(Class, u32),
    /// Such as `wrapping_u8`.
    Wrap(Class, u32),
    /// Such as `wrapping_add` or `checked_udiv`.
    Operation { op: Op, is_unsigned: bool },
}

impl Arithmetic {
    pub fn named(name: &str, arguments: usize) -> Option<Self> {
        match name {
            "abs" => return Some(Self::Uniform(Builtin::Abs, 1)),
            // With fewer arguments these are the verbs of `Bounded`.
            "min" if arguments > 1 => return Some(Self::Uniform(Builtin::Min, 2)),
            "max" if arguments > 1 => return Some(Self::Uniform(Builtin::Max, 2)),
            "clamp" => return Some(Self::Uniform(Builtin::Clamp, 3)),
            _ => {}
        }
        let Some((mode, rest)) = name.split_once('_') else {
            return target_named(name).map(|(class, width)| Self::Conversion(class, width));
        };
        if let Some((class, width)) =
            target_named(rest).filter(|(class, _)| mode == "wrapping" && class.is_integer())
        {
            return Some(Self::Wrap(class, width));
        }
        let op = match (mode, rest.strip_prefix('u').unwrap_or(rest)) {
            ("wrapping", "add") => Op::Builtin(Builtin::WrappingAdd),
            ("wrapping", "sub") => Op::Builtin(Builtin::WrappingSub),
            ("wrapping", "mul") => Op::Builtin(Builtin::WrappingMul),
            ("wrapping", "div") => Op::Builtin(Builtin::WrappingDiv),
            ("saturating", "add") => Op::Builtin(Builtin::SaturatingAdd),
            ("saturating", "sub") => Op::Builtin(Builtin::SaturatingSub),
            ("saturating", "mul") => Op::Builtin(Builtin::SaturatingMul),
            ("checked", "add") => Op::Binary(BinaryOp::Add),
            ("checked", "sub") => Op::Binary(BinaryOp::Subtract),
            ("checked", "mul") => Op::Binary(BinaryOp::Multiply),
            ("checked", "div") => Op::Binary(BinaryOp::Divide),
            _ => return None,
        };
        Some(Self::Operation {
            op,
            is_unsigned: rest.starts_with('u'),
        })
    }
}

/// The number type that a conversion is named for.
fn target_named(name: &str) -> Option<(Class, u32)> {
    let (letter, digits) = name.split_at_checked(1)?;
    let class = match letter {
        "i" => Class::Signed,
        "u" => Class::Unsigned,
        "f" => Class::Float,
        "d" => Class::Dec,
        _ => return None,
    };
    let width = if digits == "size" && class.is_integer() {
        64
    } else {
        digits.parse().ok()?
    };
    (class.has_width(width) && !digits.starts_with('0')).then_some((class, width))
}

impl Checker<'_> {
    pub(super) fn arithmetic(&mut self, site: &Site, arithmetic: Arithmetic) -> Option<NodeId> {
        let node = site.node;
        match arithmetic {
            Arithmetic::Uniform(builtin, count) if site.arguments.len() == count => {
                self.uniform(site, builtin)
            }
            Arithmetic::Uniform(_, count) => {
                Some(self.fail_call(site, self.wrong_count(site, count, site.arguments.len())))
            }
            Arithmetic::Conversion(class, width) => {
                let [written] = self.written_arguments(site)?;
                let (value, target) = (self.closed(written), self.number_type(class, width));
                Some(match class {
                    Class::Dec if self.is_text(self.ty(value)) => {
                        let text = self.viewed_as(value, TypeId::STR);
                        self.define(node, Op::Convert, target, &[text])
                    }
                    _ => self.cast_to(node, value, target),
                })
            }
            Arithmetic::Wrap(class, width) => {
                let [written] = self.written_arguments(site)?;
                let (value, target) = (self.integer(written), self.number_type(class, width));
                Some(self.define_builtin(node, Builtin::Wrap, target, &[value]))
            }
            Arithmetic::Operation { op, is_unsigned } => {
                self.named_operation(site, op, is_unsigned)
            }
        }
    }

    /// A builtin whose arguments and result have one type, which literals take from the others.
    pub fn uniform(&mut self, site: &Site, builtin: Builtin) -> Option<NodeId> {
        let is_literal = |this: &Self, node| {
            matches!(
                this.signed_literal(node),
                Some(Literal::Int(_) | Literal::Float(_))
            )
        };
        let (literals, others): (Vec<_>, Vec<_>) = site
            .arguments
            .iter()
            .partition(|&&node| is_literal(self, node));
        let mut ty = site.receiver.map(|receiver| self.ty(receiver));
        let adopted = others
            .into_iter()
            .map(|node| (node, false))
            .chain(literals.into_iter().map(|node| (node, true)));
        let has_others =
            site.receiver.is_some() || site.arguments.iter().any(|&node| !is_literal(self, node));
        for (node, is_literal) in adopted.collect::<Vec<_>>() {
            let value = self.expression(
                node,
                ty.filter(|_| is_literal && has_others).unwrap_or(self.hole),
            );
            ty = Some(self.wider_of_one_class(value, ty.unwrap_or(self.ty(value))));
        }
        let ty = ty.filter(|&ty| ty != TypeId::NONE)?;
        if self.class(ty).is_none_or(|class| class == Class::Dec) {
            let message = format!(
                "{} takes integers or floats, not {}",
                self.quoted_name(site.node),
                self.quoted(ty)
            );
            let error = self.error(site.node, message);
            let orders = matches!(builtin, Builtin::Min | Builtin::Max);
            return Some(self.fail(
                site.node,
                if orders {
                    error.hint("`least` and `greatest` take any type with `Ord`")
                } else {
                    error
                },
            ));
        }
        let values = site.receiver.iter().chain(&site.arguments);
        let inputs: Vec<_> = values.map(|&value| self.cast_number(value, ty)).collect();
        Some(self.define_builtin(site.node, builtin, ty, &inputs))
    }

    fn wider_of_one_class(&mut self, value: NodeId, so_far: TypeId) -> TypeId {
        let ty = self.ty(value);
        let wider = self
            .common_number(so_far, ty)
            .filter(|_| self.class(so_far) == self.class(ty));
        wider.or_else(|| self.merge(so_far, ty)).unwrap_or_else(|| {
            self.report(value, self.mismatch(value, so_far));
            TypeId::NONE
        })
    }

    fn named_operation(&mut self, site: &Site, op: Op, is_unsigned: bool) -> Option<NodeId> {
        let node = site.node;
        let mut pair = self.written_arguments::<2>(site)?;
        let literal = pair
            .iter()
            .position(|&written| is_unsigned && self.is_bare_integer(written))
            .unwrap_or(1);
        let other = self.integer(pair[1 - literal]);
        if is_unsigned
            && self.is_bare_integer(pair[literal])
            && self.class(self.ty(other)) == Some(Class::Unsigned)
        {
            self.expression(pair[literal], self.ty(other));
        } else {
            self.integer(pair[literal]);
        }
        if self.any_faulty(&pair) {
            return None;
        }
        let [a, b] = pair.map(|value| self.ty(value));
        let wanted = if is_unsigned {
            Class::Unsigned
        } else {
            Class::Signed
        };
        if let Some(ty) = self
            .common_number(a, b)
            .filter(|&ty| self.class(ty) == Some(wanted))
        {
            pair = pair.map(|value| self.cast_number(value, ty));
            return Some(self.guarded_operation(node, node, op, pair));
        }
        if !is_unsigned
            || !self
                .common_number(a, b)
                .is_some_and(|ty| self.widens(ty, TypeId::INT))
        {
            let message = format!(
                "{} cannot take {} and {}",
                self.quoted_name(node),
                self.quoted(a),
                self.quoted(b)
            );
            let hint = "it takes two signed integers, and its `u` form, such as `wrapping_uadd`, two unsigned ones";
            return Some(self.fail(node, self.error(node, message).hint(hint)));
        }
        // The bits of two `Int` are read as unsigned, and those of the result come back.
        let unsigned = self.number_type(Class::Unsigned, 64);
        pair = pair.map(|value| self.builtin(value, Builtin::Wrap, unsigned, &[value]));
        let result = self.helper(node, Op::None, unsigned, &[]);
        self.guarded_operation(result, node, op, pair);
        Some(self.define_builtin(node, Builtin::Wrap, TypeId::INT, &[result]))
    }

    /// Makes `node` the operation. A division by zero aborts under the name that `call` was written with.
    fn guarded_operation(
        &mut self,
        node: NodeId,
        call: NodeId,
        op: Op,
        pair: [NodeId; 2],
    ) -> NodeId {
        let ty = self.ty(pair[0]);
        if !matches!(
            op,
            Op::Builtin(Builtin::WrappingDiv) | Op::Binary(BinaryOp::Divide)
        ) {
            return self.define(node, op, ty, &pair);
        }
        let mut steps = Temporaries::default();
        let held = pair.map(|value| self.hold(&mut steps, value));
        let divisor = self.read(call, held[1]);
        let zero = self.int_at_type(call, 0, ty);
        let is_zero = self.comparison(call, BinaryOp::Equal, divisor, zero);
        let message = self.text(call, &format!("{}: division by zero", self.name(call)));
        steps.0.push(self.abort_if(call, is_zero, message));
        let operands = held.map(|variable| self.read(call, variable));
        let quotient = self.helper(call, op, ty, &operands);
        self.define_after(node, steps, quotient)
    }
}

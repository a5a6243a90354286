//! Literals, which take their type from what is expected of them.

use crate::checker::Checker;
use crate::types::{Class, Former, Number};
use num_bigint::BigInt;
use resid_graph::{Kind, Literal, NodeId, Type, TypeId, Value};
use resid_runtime::number::{Dec, Precision, Width};
use std::sync::Arc;

impl Checker<'_> {
    /// A graph that was read from its file has no literals, but it has their text.
    pub fn literal(&self, node: NodeId) -> Option<Literal> {
        let kept = self.graph.literal(self.graph.origin(node)).cloned();
        kept.or_else(|| resid_syntax::read_literal(self.graph.source_text(node)))
    }

    /// Whether the node is an integer literal as written, without sign or brackets.
    pub fn is_bare_integer(&self, node: NodeId) -> bool {
        self.graph.kind(node) == Kind::Lit && matches!(self.literal(node), Some(Literal::Int(_)))
    }

    /// The literal that a node is, or is the negation of.
    pub fn signed_literal(&self, node: NodeId) -> Option<Literal> {
        let is_negation = self.graph.kind(node) == Kind::Un && self.graph.name_text(node) == "-";
        let digits = if is_negation {
            self.operand(node, 0)
        } else {
            node
        };
        (self.graph.kind(digits) == Kind::Lit)
            .then(|| self.literal(digits))
            .flatten()
    }

    pub fn is_integer_literal(&self, node: NodeId) -> bool {
        matches!(self.signed_literal(node), Some(Literal::Int(_)))
    }

    pub fn literal_expression(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        match self
            .literal(node)
            .expect("the parser has read this literal")
        {
            Literal::Bool(value) => self.define_constant(node, TypeId::BOOL, Value::Bool(value)),
            Literal::Int(number) => self.integer_constant(node, number.into(), expected),
            Literal::Char(letter) => {
                self.integer_constant(node, u32::from(letter).into(), expected)
            }
            Literal::Float(digits) => self.float_constant(node, &digits, expected),
            Literal::Dec(digits) => {
                let width = Class::Dec.usual_width();
                let number =
                    Dec::parse(digits.as_bytes(), width).expect("a literal's exponent is small");
                let ty = self.number_type(Class::Dec, width);
                self.define_constant(node, ty, Value::Dec(Arc::new(number)))
            }
            Literal::Str(text) => {
                self.text_constant(node, text.into_bytes(), Former::Str, expected)
            }
            Literal::Bytes(bytes) => self.text_constant(node, bytes, Former::Bytes, expected),
            Literal::Location => self.location(node),
        }
    }

    /// An integer of the expected type if that is an integer type, and else of the first that holds it.
    pub fn integer_constant(&mut self, node: NodeId, number: BigInt, expected: TypeId) -> NodeId {
        let magnitude = if number < BigInt::ZERO {
            !&number
        } else {
            number.clone()
        };
        let ty = match self.is_integer(expected) {
            true => expected,
            false => self.signed_type_of_at_least(magnitude.bits() + 1),
        };
        let Some(integer) = self.graph.types.integer(ty) else {
            return self.define_constant(node, ty, Value::Wide(Arc::new(number)));
        };
        if let Some(value) = Value::integer(number, integer) {
            return self.define_constant(node, ty, value);
        }
        let error = self.error(
            node,
            format!("this number does not fit in {}", self.quoted(ty)),
        );
        let width = Width::from(integer);
        let error = match integer.bits {
            ..=128 => error.label(format!("it holds {} to {}", width.min(), width.max())),
            _ => error,
        };
        self.fail(
            node,
            error.hint(
                "use a wider type, or keep the low bits with a function such as `wrapping_u8`",
            ),
        )
    }

    fn float_constant(&mut self, node: NodeId, digits: &str, expected: TypeId) -> NodeId {
        let (ty, bits) = match self.number(expected) {
            Some(Number {
                class: Class::Float,
                width,
            }) => (expected, width.unwrap_or(64)),
            _ => (TypeId::FLOAT, 64),
        };
        let precision = Precision::of(bits);
        let value = match precision {
            Precision::Double => digits.parse().ok().map(Value::Float),
            _ => precision
                .parse(digits)
                .map(|bits| Value::from_float_bits(bits, precision)),
        };
        self.define_constant(node, ty, value.expect("the parser has read these digits"))
    }

    fn text_constant(
        &mut self,
        node: NodeId,
        mut bytes: Vec<u8>,
        former: Former,
        expected: TypeId,
    ) -> NodeId {
        let ty = if self.former(expected) != Some(former) {
            self.form(former, &[])
        } else if self.has_hole(expected) {
            let capacity = self.intern(Type::Count(bytes.len() as u32));
            self.form(former, &[capacity])
        } else {
            expected
        };
        match self.capacity(ty).map(|capacity| self.count(capacity)) {
            Some(Some(capacity)) if bytes.len() > capacity as usize => {
                let error = self.error(
                    node,
                    format!("this literal does not fit in {}", self.quoted(ty)),
                );
                return self.fail(node, error.label(format!("it has {} bytes", bytes.len())));
            }
            Some(Some(capacity)) if former == Former::Bytes => bytes.resize(capacity as usize, 0),
            None if bytes.contains(&0) && expected != TypeId::NONE => {
                let error = self.error(node, "`Bytes` cannot hold a zero byte");
                return self.fail(
                    node,
                    error.hint(format!("give it the type `Bytes({})`", bytes.len())),
                );
            }
            _ => {}
        }
        self.define_constant(node, ty, Value::bytes(bytes))
    }

    fn location(&mut self, node: NodeId) -> NodeId {
        let position = self.graph.position(node);
        let file = Value::text(&self.graph.source(self.graph.span(node).file).path);
        let fields = vec![
            file,
            Value::Int(position.line.into()),
            Value::Int(position.column.into()),
        ];
        let ty = self.named("SourceLoc", None, &[]);
        self.define_constant(node, ty, Value::Record(Arc::new(fields)))
    }
}

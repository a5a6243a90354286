//! Prefix and infix operators.

use super::TAKE_PAYLOAD;
use crate::behavior::Predeclared;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::types::{Class, Former};
use num_bigint::BigInt;
use resid_graph::{BinaryOp, Diagnostic, Kind, Literal, NodeId, Op, TypeId, UnaryOp};

impl Checker<'_> {
    pub fn unary(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let written = self.operand(node, 0);
        let operand = match self.signed_literal(node) {
            Some(Literal::Int(digits)) => {
                return self.integer_constant(node, -BigInt::from(digits), expected);
            }
            Some(Literal::Char(letter)) => {
                return self.integer_constant(node, -BigInt::from(u32::from(letter)), expected);
            }
            Some(Literal::Float(_)) => self.expression(written, expected),
            _ => self.closed(written),
        };
        let ty = self.ty(operand);
        let operator = self.graph.name_text(node).parse().ok();
        let (suits, wanted) = match operator {
            Some(UnaryOp::Not) => (ty == TypeId::BOOL, "a `Bool`"),
            Some(UnaryOp::Complement) => (self.is_integer(ty), "an integer"),
            Some(UnaryOp::Negate) | None => (self.number(ty).is_some(), "a number"),
        };
        if suits {
            return self.define(node, operator.map_or(Op::Pass, Op::Unary), ty, &[operand]);
        } else if ty == TypeId::NONE {
            return self.faulty(node);
        }
        let message = format!(
            "{} takes {wanted}, not {}",
            self.quoted_name(node),
            self.quoted(ty)
        );
        self.fail(node, self.error(node, message))
    }

    pub fn binary(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let (left, right) = (self.operand(node, 0), self.operand(node, 1));
        match (
            self.graph.name_text(node).parse(),
            self.graph.name_text(node),
        ) {
            (Ok(operator @ (BinaryOp::ShiftLeft | BinaryOp::ShiftRight)), _) => {
                self.shift(node, operator, expected)
            }
            (Ok(operator), _) => {
                let (left, right) = self.operand_pair(left, right);
                self.operation(node, operator, left, right)
            }
            (_, word @ ("&&" | "||")) => {
                let op = if word == "&&" { Op::And } else { Op::Or };
                let inputs = [self.condition(left), self.condition(right)];
                self.define(node, op, TypeId::BOOL, &inputs)
            }
            _ => self.fail(node, self.misplaced_range(node)),
        }
    }

    fn shift(&mut self, node: NodeId, operator: BinaryOp, expected: TypeId) -> NodeId {
        let written = self.operand(node, 0);
        let value = match self.is_bare_integer(written) {
            true => self.expression(written, expected),
            false => self.integer(written),
        };
        let count = self.integer(self.operand(node, 1));
        self.define(node, Op::Binary(operator), self.ty(value), &[value, count])
    }

    /// Checks two operands. Bare integer literals take the type of an integer beside them.
    fn operand_pair(&mut self, left: NodeId, right: NodeId) -> (NodeId, NodeId) {
        let is_run = self.is_literal_run(left);
        if is_run && !self.is_literal_run(right) {
            let right = self.closed(right);
            return (self.leading_run(left, self.ty(right)), right);
        }
        let left = self.expression(left, self.hole);
        let is_scalar = self.number(self.ty(left)).is_some() || self.is_text(self.ty(left));
        let guides = if self.is_bare_integer(right) {
            !is_run
        } else {
            !is_scalar
        };
        let right = self.expression(right, if guides { self.ty(left) } else { self.hole });
        let left = self.settled_towards(left, self.ty(right));
        (left, self.settled_towards(right, self.ty(left)))
    }

    /// A run of literals at the type of the operand that follows it. It is worked out at `Int`, unless
    /// that type holds more.
    fn leading_run(&mut self, run: NodeId, ty: TypeId) -> NodeId {
        let Ok(operator) = self.graph.name_text(run).parse::<BinaryOp>() else {
            return self.expression(run, ty);
        };
        if !self.is_integer(ty) || self.widens(ty, TypeId::INT) {
            let value = self.closed(run);
            return if self.is_integer(ty) {
                self.cast_number(value, ty)
            } else {
                value
            };
        }
        let inputs = [0, 1].map(|side| self.leading_run(self.operand(run, side), ty));
        self.define(run, Op::Binary(operator), ty, &inputs)
    }

    /// Whether the node is arithmetic on bare integer literals alone. Each operator of a chain asks
    /// this, so only a bounded run counts.
    fn is_literal_run(&self, mut node: NodeId) -> bool {
        const LONGEST: usize = 64;
        for _ in 0..LONGEST {
            let operator = self
                .graph
                .name_text(node)
                .parse()
                .ok()
                .filter(|_| self.graph.kind(node) == Kind::Bin);
            if operator.is_none_or(BinaryOp::is_comparison) {
                return self.is_bare_integer(node);
            } else if !self.is_literal_run(self.operand(node, 1)) {
                return false;
            }
            node = self.operand(node, 0);
        }
        false
    }

    fn operation(
        &mut self,
        node: NodeId,
        operator: BinaryOp,
        left: NodeId,
        right: NodeId,
    ) -> NodeId {
        if self.any_faulty(&[left, right]) {
            return self.faulty(node);
        }
        let is_comparison = operator.is_comparison();
        let is_equality = matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual);
        let (a, b) = (self.ty(left), self.ty(right));
        if is_comparison && self.was_opaque(left) {
            return self.compare_by_instance(node, operator, left, right);
        }
        let are_texts = self.is_text(a) && self.is_text(b);
        let (ty, inputs) = if let Some(ty) = self
            .common_number(a, b)
            .filter(|&ty| self.has_operator(ty, operator))
        {
            (
                ty,
                [left, right].map(|operand| self.cast_number(operand, ty)),
            )
        } else if are_texts && (is_comparison || operator == BinaryOp::Add) {
            (
                TypeId::STR,
                [left, right].map(|operand| self.plain_text(operand)),
            )
        } else if is_equality && a == b && a == TypeId::BOOL {
            (a, [left, right])
        } else if is_comparison && a == b {
            return self.compare_by_instance(node, operator, left, right);
        } else {
            return self.fail(node, self.unsuitable_operands(node, operator, a, b));
        };
        self.define(
            node,
            Op::Binary(operator),
            if is_comparison { TypeId::BOOL } else { ty },
            &inputs,
        )
    }

    fn has_operator(&self, ty: TypeId, operator: BinaryOp) -> bool {
        match operator {
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => self.is_integer(ty),
            BinaryOp::Remainder => self.class(ty) != Some(Class::Dec),
            _ => true,
        }
    }

    /// A comparison through `Eq` or `Ord`.
    fn compare_by_instance(
        &mut self,
        node: NodeId,
        operator: BinaryOp,
        left: NodeId,
        right: NodeId,
    ) -> NodeId {
        let is_equality = matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual);
        let need = if is_equality {
            Predeclared::Eq
        } else {
            Predeclared::Ord
        }
        .of(self.ty(left));
        let replaced = self.override_for(node, &need);
        if replaced.is_none() && !self.meets(&need) {
            let mut error = self.unmet_need(node, &need);
            if !self.traits(self.ty(left)).has_parameter {
                error.code = "E0001";
                error.message = format!(
                    "{} cannot compare {}",
                    self.quoted_name(node),
                    self.quoted(self.ty(left))
                );
            }
            return self.fail(node, error);
        }
        if replaced.is_none() && self.is_built_in(&need) {
            let inputs = [left, right].map(|operand| self.plain_text(operand));
            return self.define(node, Op::Binary(operator), TypeId::BOOL, &inputs);
        }
        let answer = self.apply_verb(node, &need, 0, replaced, &[left, right]);
        match operator {
            BinaryOp::Equal => self.define_after(node, Temporaries::default(), answer),
            BinaryOp::NotEqual => {
                self.define(node, Op::Unary(UnaryOp::Not), TypeId::BOOL, &[answer])
            }
            _ => {
                let zero = self.int(node, 0);
                self.define(node, Op::Binary(operator), TypeId::BOOL, &[answer, zero])
            }
        }
    }

    fn unsuitable_operands(
        &self,
        node: NodeId,
        operator: BinaryOp,
        a: TypeId,
        b: TypeId,
    ) -> Diagnostic {
        let message = format!(
            "{} cannot take {} and {}",
            self.quoted_name(node),
            self.quoted(a),
            self.quoted(b)
        );
        let error = self.error(node, message);
        let either = |test: &dyn Fn(TypeId) -> bool| test(a) || test(b);
        let is_bitwise = matches!(
            operator,
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor
        );
        error.hint(if self.is_integer(a) && self.is_integer(b) {
            "signed and unsigned do not mix: cast one side to the other's type"
        } else if is_bitwise && a == b && a == TypeId::BOOL {
            "use `&&`, `||` or `!=` on `Bool`"
        } else if is_bitwise && b == TypeId::BOOL {
            "comparisons bind tighter than `&`, `|` and `^`: add brackets"
        } else if is_bitwise {
            "it takes two integers"
        } else if either(&|ty| self.class(ty) == Some(Class::Dec)) {
            "a `Dec` mixes only with a `Dec`, such as `2m` or `d34(n)`, and has no `%`"
        } else if either(&|ty| self.is_parameter(ty)) && !operator.is_comparison() {
            "arithmetic works on `Int(N)` and `Float(N)`, never on a bare type parameter"
        } else if either(&|ty| self.outcome(ty).is_some()) {
            TAKE_PAYLOAD
        } else if operator == BinaryOp::Add && either(&|ty| self.former(ty) == Some(Former::List)) {
            "join lists with `concat`"
        } else if operator == BinaryOp::Add && either(&|ty| ty == TypeId::STR) {
            "make text with an f-string, as in `f\"{text}{value}\"`"
        } else if operator.is_comparison() {
            "both sides must have one type"
        } else {
            "it takes two numbers"
        })
    }
}

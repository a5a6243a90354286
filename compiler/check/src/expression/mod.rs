//! Expressions. An expected type flows down to guide literals, but only `convert` enforces one.
//!
//! Invariant: an expression's type may have holes, as that of `None` does, only until its user
//! settles it.

mod cast;
mod choice;
mod closure;
mod collection;
mod convert;
mod format;
mod index;
mod literal;
mod operator;
mod pattern;
mod record;
mod zero;

use crate::checker::Checker;
use crate::modules::Space;
use crate::types::Former;
use resid_graph::{Diagnostic, Kind, NodeId, Op, TypeId};

/// The hint for an `Option` or a `Result` that stands where its payload should.
const TAKE_PAYLOAD: &str = "take the payload first, with `?`, `else { .. }` or `match`";

impl Checker<'_> {
    /// Checks an expression, and gives its node back.
    pub fn expression(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        self.by_kind(node, expected);
        match self.unworkable(node, self.ty(node)) {
            Some(error) => self.fail(node, error),
            None => node,
        }
    }

    fn by_kind(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        match self.graph.kind(node) {
            Kind::Lit => self.literal_expression(node, expected),
            Kind::Ref => self.reference(node, expected),
            Kind::Paren => self.wrapper(node, Op::Pass, expected),
            Kind::Rt => self.wrapper(node, Op::Runtime, expected),
            Kind::Un => self.unary(node, expected),
            Kind::Bin => self.binary(node, expected),
            Kind::Cast => self.cast(node),
            Kind::Call => self.call(node, expected),
            Kind::CallV => self.call_of_value(node),
            Kind::MCall => self.method_call(node, expected),
            Kind::Field => self.field(node),
            Kind::Index => self.index_expression(node),
            Kind::Slice => self.slice(node),
            Kind::List => self.list(node, expected),
            Kind::Set => self.set(node, expected),
            Kind::Map => self.map(node, expected),
            Kind::EmptyB => self.empty_braces(node, expected),
            Kind::Struct => self.record(node, expected),
            Kind::FStr => self.format_string(node),
            Kind::Tern | Kind::IfX => self.conditional(node, expected),
            Kind::BExpr => self.value_block(node, expected),
            Kind::Match => self.match_expression(node, expected),
            Kind::Try => self.try_expression(node, expected),
            Kind::OrElse => self.or_else(node, expected),
            Kind::Lambda => self.lambda(node, expected),
            Kind::Spawn => self.spawn(node, expected),
            Kind::Named => self.fail(node, self.error(node, "this call takes no named arguments")),
            _ => self.fail(node, self.misplaced_using(node)),
        }
    }

    /// An expression of which nothing is expected, and whose type is complete.
    pub fn closed(&mut self, node: NodeId) -> NodeId {
        let value = self.expression(node, self.hole);
        self.close(value)
    }

    /// An expression that has, or is implicitly converted to, this type.
    pub fn converted(&mut self, node: NodeId, ty: TypeId) -> NodeId {
        let value = self.expression(node, ty);
        self.convert(value, ty)
    }

    /// An expected type for the arms of a `match` or the list of a `for`, which no number type reaches.
    pub fn unless_number(&self, node: NodeId, expected: TypeId) -> TypeId {
        if self.number(expected).is_some() && !self.was_opaque(node) {
            self.hole
        } else {
            expected
        }
    }

    pub fn condition(&mut self, node: NodeId) -> NodeId {
        self.converted(node, TypeId::BOOL)
    }

    /// An expression of any integer type.
    pub fn integer(&mut self, node: NodeId) -> NodeId {
        let value = self.closed(node);
        if self.any_faulty(&[value]) || self.is_integer(self.ty(value)) {
            return value;
        }
        let message = format!("expected an integer, found {}", self.quoted(self.ty(value)));
        self.fail(value, self.error(value, message))
    }

    fn wrapper(&mut self, node: NodeId, op: Op, expected: TypeId) -> NodeId {
        let inner = self.expression(self.operand(node, 0), expected);
        self.define(node, op, self.ty(inner), &[inner])
    }

    fn reference(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        if let Some(variable) = self.use_variable(node) {
            self.graph.set_def(node, Some(variable));
            return self.define(node, Op::Local, self.ty(variable), &[]);
        }
        self.variant(node, expected)
            .or_else(|| self.width_value(node))
            .unwrap_or_else(|| {
                let error = self.unknown_value(node);
                self.fail(node, error)
            })
    }

    /// The parameter `N` of `Int(N)` as a value of that type, or any other count as an `Int`.
    fn width_value(&mut self, node: NodeId) -> Option<NodeId> {
        let name = Some(self.name(node)).filter(|name| name.len() == 1)?;
        let mut bindings = self.context.bindings.iter().copied();
        let (parameter, width) =
            bindings.find(|&(parameter, _)| self.graph.types.text(parameter) == name)?;
        let count = self
            .count(width)
            .or(self.is_parameter(width).then_some(0))?;
        let mut pending = Vec::new();
        if let Some(function) = self.context.function {
            pending.extend(self.signature(function).types());
        }
        pending.reverse();
        let mut ty = TypeId::INT;
        while let Some(next) = pending.pop() {
            let args = self.arguments(next);
            if let (Some(former @ (Former::Int | Former::UInt)), true) =
                (self.former(next), args == [parameter])
            {
                ty = self.form(former, &[width]);
                break;
            }
            pending.extend(args.into_iter().rev());
        }
        Some(self.integer_constant(node, count.into(), ty))
    }

    fn unknown_value(&mut self, node: NodeId) -> Diagnostic {
        let (name, quoted) = (self.name(node), self.quoted_name(node));
        if self.lookup(Space::Function, node).is_some() {
            return self
                .error(node, format!("the function {quoted} is not a value"))
                .hint(format!(
                    "call it, or wrap it as in `lambda(x) {{ {name}(x) }}`"
                ));
        }
        if self.lookup(Space::Type, node).is_some() {
            return self.error(node, format!("the type {quoted} is not a value"));
        }
        if let Some(error) = self
            .hidden_name(Space::Variant, node)
            .or_else(|| self.reserved_name(node, &name))
        {
            return error;
        }
        let error = self
            .error(node, format!("unknown name {quoted}"))
            .label("not in scope here");
        if matches!(name.as_str(), "null" | "nil") {
            return error.hint("there is no null: use an `Option` and `None`");
        }
        let locals = self
            .context
            .scope
            .names()
            .map(|local| self.graph.text(local));
        let providers = resid_graph::Family::ALL.iter().map(|family| family.name());
        let words = ["true", "false", "None"].into_iter().chain(providers);
        self.with_near_name(
            error,
            &name,
            locals.chain(self.names_in(Space::Variant)).chain(words),
        )
    }
}

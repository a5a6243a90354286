//! Finds the rule for each expression, and checks those that need the scope.

use super::{Walk, unknown};
use crate::context::Context;
use crate::declared::constructors;
use crate::declared::functions::Signatures;
use crate::draft::Draft;
use crate::emit;
use crate::instances::using;
use crate::rules::operands::Operands;
use crate::rules::{call, choice, collection, format, index, operator, record};
use crate::types::former::Former;
use crate::values::{convert, literal, pattern};
use resid_graph::{Kind, NodeId, Op, TypeId};

impl Walk<'_> {
    pub fn by_kind(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        match draft.graph.kind(node) {
            Kind::Lit => literal::check(draft, node, expected),
            Kind::Ref => self.reference(draft, node, expected),
            Kind::Paren => operator::wrapper(draft, self, node, Op::Pass, expected),
            Kind::Rt => operator::wrapper(draft, self, node, Op::Runtime, expected),
            Kind::Un => operator::unary(draft, self, node, expected),
            Kind::Bin => operator::binary(draft, self, node, expected),
            Kind::Cast => {
                let target = self.reader.resolve_type(draft, draft.operand(node, 0));
                operator::cast(draft, self, node, target)
            }
            Kind::Call => self.call(draft, node, expected),
            Kind::CallV => call::of_value(draft, self, node),
            Kind::MCall => self.method_call(draft, node, expected),
            Kind::Field => record::read_field(draft, self, node),
            Kind::Index => index::element(draft, self, node),
            Kind::Slice => index::slice(draft, self, node),
            Kind::List => collection::list(draft, self, node, expected),
            Kind::Set => collection::set(draft, self, node, expected),
            Kind::Map => collection::map(draft, self, node, expected),
            Kind::EmptyB => {
                let expected = self.or_guessed(draft, node, expected);
                collection::empty_braces(draft, node, expected)
            }
            Kind::Struct => {
                let generic = constructors::record_type(
                    draft,
                    self.reader.definitions,
                    self.reader.names,
                    node,
                );
                record::literal(draft, self, node, generic, expected)
            }
            Kind::FStr => format::string(draft, self, node),
            Kind::Tern | Kind::IfX => choice::conditional(draft, self, node, expected),
            Kind::BExpr => self.value_block(draft, node, expected),
            Kind::Match => self.match_expression(draft, node, expected),
            Kind::Try => self.try_expression(draft, node, expected),
            Kind::OrElse => choice::or_else(draft, self, node, expected),
            Kind::Lambda if expected == draft.types.hole => {
                let expected = self.or_guessed(draft, node, expected);
                self.lambda(draft, node, expected)
            }
            Kind::Lambda => self.lambda(draft, node, expected),
            Kind::Spawn => self.spawn(draft, node, expected),
            Kind::Error => {
                draft.errors.count += 1;
                draft.faulty(node)
            }
            Kind::Named => draft.fail(
                node,
                draft.error(node, "this call takes no named arguments"),
            ),
            _ => draft.fail(node, using::misplaced(draft, node)),
        }
    }

    /// For what has no type of its own.
    fn or_guessed(&self, draft: &mut Draft, node: NodeId, expected: TypeId) -> TypeId {
        let guess = self.guesses.of(node);
        guess.map_or(expected, |guess| draft.types.filled(expected, guess))
    }

    fn reference(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        if let Some(variable) = self.scope.use_variable(draft, node) {
            draft.graph.set_def(node, Some(variable));
            return draft.define(node, Op::Local, draft.ty(variable), &[]);
        }
        self.variant(draft, node, expected)
            .or_else(|| width_value(draft, self.solver.signatures, self.context, node))
            .unwrap_or_else(|| {
                let error = unknown::value(draft, self.reader.names, &self.scope, node);
                draft.fail(node, error)
            })
    }

    /// Checks a `Ref` or a `Call` as a variant, if its name is one.
    pub fn variant(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> Option<NodeId> {
        let written = draft.name(node);
        let name = written
            .rsplit('.')
            .next()
            .filter(|name| name.starts_with(char::is_uppercase))?;
        let generic = constructors::sum_with_variant(
            draft,
            self.reader.definitions,
            self.reader.names,
            node,
            name,
            expected,
        )?;
        record::variant(draft, self, node, generic, name, expected)
    }

    fn value_block(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let mut inputs = draft.operands(node);
        let written = inputs.pop().expect("a value block has a result");
        let result = self.scoped(|this| {
            for &binding in &inputs {
                this.statement(draft, binding);
            }
            this.expression(draft, written, expected)
        });
        emit::stop_if_first_on_line(draft, written, result);
        inputs.push(result);
        draft.define(node, Op::ValueBlock, draft.ty(result), &inputs)
    }

    fn match_expression(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let arms = draft.operands(node).split_off(1);
        let subject = self.closed(draft, draft.operand(node, 0));
        let mut bodies = choice::siblings(
            &draft.types,
            self.context.unless_number(draft, node, expected),
        );
        for &arm in &arms {
            let pattern = pattern::check(draft, draft.operand(arm, 0), subject);
            let body = self.scoped(|this| {
                this.scope.declare_hiding(draft, &draft.operands(pattern));
                choice::sibling(draft, this, &mut bodies, draft.operand(arm, 1))
            });
            emit::stop_if_first_on_line(draft, arm, body);
            draft.define(arm, Op::Arm, draft.ty(body), &[pattern, body]);
        }
        let ty = if arms.is_empty() {
            TypeId::NONE
        } else {
            choice::agree(draft, bodies)
        };
        for &arm in &arms {
            draft.graph.set_ty(arm, ty);
        }
        pattern::check_coverage(draft, node, subject, &arms);
        draft.define(node, Op::Match, ty, &[&[subject], &arms[..]].concat())
    }

    fn try_expression(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let result = self
            .scope
            .frame()
            .map_or(TypeId::VOID, |frame| frame.result);
        let leaves_with = draft.types.outcome(result).map(|(_, error)| error);
        let hint = leaves_with.flatten().map_or(draft.types.hole, |error| {
            draft.types.result(draft.types.hole, error)
        });
        let awaited = draft.types.any_outcome(expected);
        let awaited = draft.types.filled(awaited, hint);
        let subject = self.expression(draft, draft.operand(node, 0), awaited);
        let mut ty = draft.types.filled(draft.ty(subject), hint);
        // `Err(e)?` has no payload, so it can stand for a value of any type.
        if let Some((_, error)) = draft.types.outcome(ty) {
            let hint = draft.types.outcome_type(expected, error);
            ty = draft.types.filled(ty, hint);
        }
        let subject = convert::settled_towards(draft, subject, ty);
        let Some((payload, error)) = choice::outcome_of(draft, subject, "?") else {
            return draft.faulty(node);
        };
        let passed_on = draft.types.outcome_type(draft.types.hole, error);
        let fuller = draft
            .types
            .merge(result, passed_on)
            .filter(|_| result != TypeId::NONE || !self.context.is_debugging);
        match (fuller, self.scope.frame()) {
            (Some(fuller), Some(frame)) => frame.result = fuller,
            _ => {
                let here = match result {
                    TypeId::NONE => "there is no function to leave".to_owned(),
                    _ => format!("the result here is {}", draft.quoted(result)),
                };
                let error = draft.error(node, format!("`?` returns {}, but {here}", draft.quoted(passed_on)))
                    .hint("handle the failure with `else { .. }` or `match`, or change the result type");
                draft.report(node, error);
            }
        }
        draft.define(node, Op::Try, payload, &[subject])
    }
}

/// The parameter `N` of `Int(N)` as a value of that type, or any other count as an `Int`.
fn width_value(
    draft: &mut Draft,
    signatures: &Signatures,
    context: &Context,
    node: NodeId,
) -> Option<NodeId> {
    let name = Some(draft.name(node)).filter(|name| name.len() == 1)?;
    let mut bindings = context.bindings.iter().copied();
    let (parameter, width) =
        bindings.find(|&(parameter, _)| draft.types.text(parameter) == name)?;
    let count = draft
        .types
        .count(width)
        .or(draft.types.is_parameter(width).then_some(0))?;
    let mut pending = Vec::new();
    if let Some(function) = context.function {
        pending.extend(signatures.of(draft, function).types());
    }
    pending.reverse();
    let mut ty = TypeId::INT;
    while let Some(next) = pending.pop() {
        let args = draft.types.arguments(next);
        if let (Some(former @ (Former::Int | Former::UInt)), true) =
            (draft.types.former(next), args == [parameter])
        {
            ty = draft.types.form(former, &[width]);
            break;
        }
        pending.extend(args.into_iter().rev());
    }
    Some(literal::integer_constant(draft, node, count.into(), ty))
}

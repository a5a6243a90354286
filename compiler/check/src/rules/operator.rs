//! Prefix and infix operators, and casts.

use super::operands::Operands;
use crate::declared::need::Predeclared;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::instances::dispatch::Dispatch;
use crate::instances::verb;
use crate::names::type_names;
use crate::types::former::Former;
use crate::types::number::Class;
use crate::types::table::Types;
use crate::values::convert::{self, TAKE_PAYLOAD};
use crate::values::{cast, literal};
use crate::written;
use num_bigint::BigInt;
use resid_graph::{BinaryOp, Diagnostic, Kind, Literal, NodeId, Op, TypeId, UnaryOp};

pub(crate) fn wrapper(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    op: Op,
    expected: TypeId,
) -> NodeId {
    let inner = operands.expression(draft, draft.operand(node, 0), expected);
    draft.define(node, op, draft.ty(inner), &[inner])
}

pub(crate) fn cast(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    target: TypeId,
) -> NodeId {
    let written = draft.operand(node, 1);
    let guides = written::is_integer_literal(draft, written)
        || draft.types.former(target) == Some(Former::List);
    let value = operands.expression(
        draft,
        written,
        if guides { target } else { draft.types.hole },
    );
    let value = convert::settled_towards(draft, value, target);
    cast::explicitly(draft, node, value, target)
}

pub(crate) fn unary(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let written = draft.operand(node, 0);
    let operand = match written::signed_literal(draft, node) {
        Some(Literal::Int(digits)) => {
            return literal::integer_constant(draft, node, -BigInt::from(digits), expected);
        }
        Some(Literal::Char(letter)) => {
            return literal::integer_constant(
                draft,
                node,
                -BigInt::from(u32::from(letter)),
                expected,
            );
        }
        Some(Literal::Float(_)) => operands.expression(draft, written, expected),
        _ => operands.closed(draft, written),
    };
    let ty = draft.ty(operand);
    let operator = draft.graph.name_text(node).parse().ok();
    let (suits, wanted) = match operator {
        Some(UnaryOp::Not) => (ty == TypeId::BOOL, "a `Bool`"),
        Some(UnaryOp::Complement) => (draft.types.is_integer(ty), "an integer"),
        Some(UnaryOp::Negate) | None => (draft.types.number(ty).is_some(), "a number"),
    };
    if suits {
        return draft.define(node, operator.map_or(Op::Pass, Op::Unary), ty, &[operand]);
    } else if ty == TypeId::NONE {
        return draft.faulty(node);
    }
    let message = format!(
        "{} takes {wanted}, not {}",
        draft.quoted_name(node),
        draft.quoted(ty)
    );
    draft.fail(node, draft.error(node, message))
}

pub(crate) fn binary(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let (left, right) = (draft.operand(node, 0), draft.operand(node, 1));
    match (
        draft.graph.name_text(node).parse(),
        draft.graph.name_text(node),
    ) {
        (Ok(operator @ (BinaryOp::ShiftLeft | BinaryOp::ShiftRight)), _) => {
            shift(draft, operands, node, operator, expected)
        }
        (Ok(operator), _) => {
            let (left, right) = operand_pair(draft, operands, left, right);
            operation(draft, &mut operands.dispatch(), node, operator, left, right)
        }
        (_, word @ ("&&" | "||")) => {
            let op = if word == "&&" { Op::And } else { Op::Or };
            let inputs = [
                operands.condition(draft, left),
                operands.condition(draft, right),
            ];
            draft.define(node, op, TypeId::BOOL, &inputs)
        }
        _ => draft.fail(node, type_names::misplaced_range(draft, node)),
    }
}

fn shift(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    operator: BinaryOp,
    expected: TypeId,
) -> NodeId {
    let written = draft.operand(node, 0);
    let value = match written::is_bare_integer(draft, written) {
        true => operands.expression(draft, written, expected),
        false => operands.integer(draft, written),
    };
    let count = operands.integer(draft, draft.operand(node, 1));
    draft.define(node, Op::Binary(operator), draft.ty(value), &[value, count])
}

/// Checks two operands. Bare integer literals take the type of an integer beside them.
fn operand_pair(
    draft: &mut Draft,
    operands: &mut impl Operands,
    left: NodeId,
    right: NodeId,
) -> (NodeId, NodeId) {
    let is_run = is_literal_run(draft, left);
    if is_run && !is_literal_run(draft, right) {
        let right = operands.closed(draft, right);
        return (leading_run(draft, operands, left, draft.ty(right)), right);
    }
    let left = operands.expression(draft, left, draft.types.hole);
    let is_scalar =
        draft.types.number(draft.ty(left)).is_some() || draft.types.is_text(draft.ty(left));
    let guides = if written::is_bare_integer(draft, right) {
        !is_run
    } else {
        !is_scalar
    };
    let right = operands.expression(
        draft,
        right,
        if guides {
            draft.ty(left)
        } else {
            draft.types.hole
        },
    );
    let left = convert::settled_towards(draft, left, draft.ty(right));
    (left, convert::settled_towards(draft, right, draft.ty(left)))
}

/// A run of literals at the type of the operand that follows it. It is worked out at `Int`, unless
/// that type holds more.
fn leading_run(draft: &mut Draft, operands: &mut impl Operands, run: NodeId, ty: TypeId) -> NodeId {
    let Ok(operator) = draft.graph.name_text(run).parse::<BinaryOp>() else {
        return operands.expression(draft, run, ty);
    };
    if !draft.types.is_integer(ty) || draft.types.widens(ty, TypeId::INT) {
        let value = operands.closed(draft, run);
        return if draft.types.is_integer(ty) {
            convert::cast_number(draft, value, ty)
        } else {
            value
        };
    }
    let inputs = [0, 1].map(|side| leading_run(draft, operands, draft.operand(run, side), ty));
    draft.define(run, Op::Binary(operator), ty, &inputs)
}

/// Whether the node is arithmetic on bare integer literals alone. Each operator of a chain asks
/// this, so only a bounded run counts.
fn is_literal_run(draft: &Draft, mut node: NodeId) -> bool {
    const LONGEST: usize = 64;
    for _ in 0..LONGEST {
        let operator = draft
            .graph
            .name_text(node)
            .parse()
            .ok()
            .filter(|_| draft.graph.kind(node) == Kind::Bin);
        if operator.is_none_or(BinaryOp::is_comparison) {
            return written::is_bare_integer(draft, node);
        } else if !is_literal_run(draft, draft.operand(node, 1)) {
            return false;
        }
        node = draft.operand(node, 0);
    }
    false
}

fn operation(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    node: NodeId,
    operator: BinaryOp,
    left: NodeId,
    right: NodeId,
) -> NodeId {
    if draft.any_faulty(&[left, right]) {
        return draft.faulty(node);
    }
    let is_comparison = operator.is_comparison();
    let is_equality = matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual);
    let (a, b) = (draft.ty(left), draft.ty(right));
    if is_comparison && dispatch.solver.context.was_opaque(draft, left) {
        return compare_by_instance(draft, dispatch, node, operator, left, right);
    }
    let are_texts = draft.types.is_text(a) && draft.types.is_text(b);
    let (ty, inputs) = if let Some(ty) = draft
        .types
        .common_number(a, b)
        .filter(|&ty| has_operator(&draft.types, ty, operator))
    {
        (
            ty,
            [left, right].map(|operand| convert::cast_number(draft, operand, ty)),
        )
    } else if are_texts && (is_comparison || operator == BinaryOp::Add) {
        (
            TypeId::STR,
            [left, right].map(|operand| emit::plain_text(draft, operand)),
        )
    } else if is_equality && a == b && a == TypeId::BOOL {
        (a, [left, right])
    } else if is_comparison && a == b {
        return compare_by_instance(draft, dispatch, node, operator, left, right);
    } else {
        return draft.fail(node, unsuitable_operands(draft, node, operator, a, b));
    };
    draft.define(
        node,
        Op::Binary(operator),
        if is_comparison { TypeId::BOOL } else { ty },
        &inputs,
    )
}

fn has_operator(types: &Types, ty: TypeId, operator: BinaryOp) -> bool {
    match operator {
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => types.is_integer(ty),
        BinaryOp::Remainder => types.class(ty) != Some(Class::Dec),
        _ => true,
    }
}

/// A comparison through `Eq` or `Ord`.
fn compare_by_instance(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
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
    .of(draft.ty(left));
    let replaced = dispatch.solver.context.override_for(draft, node, &need);
    if replaced.is_none() && !dispatch.solver.meets(draft, &need) {
        let mut error = dispatch.solver.unmet_need(draft, node, &need);
        if !draft.types.traits(draft.ty(left)).has_parameter {
            error.code = "E0001";
            error.message = format!(
                "{} cannot compare {}",
                draft.quoted_name(node),
                draft.quoted(draft.ty(left))
            );
        }
        return draft.fail(node, error);
    }
    if replaced.is_none() && dispatch.solver.is_built_in(draft, &need) {
        let inputs = [left, right].map(|operand| emit::plain_text(draft, operand));
        return draft.define(node, Op::Binary(operator), TypeId::BOOL, &inputs);
    }
    let answer = verb::apply(draft, dispatch, node, &need, 0, replaced, &[left, right]);
    match operator {
        BinaryOp::Equal => emit::define_after(draft, node, Temporaries::default(), answer),
        BinaryOp::NotEqual => draft.define(node, Op::Unary(UnaryOp::Not), TypeId::BOOL, &[answer]),
        _ => {
            let zero = emit::int(draft, node, 0);
            draft.define(node, Op::Binary(operator), TypeId::BOOL, &[answer, zero])
        }
    }
}

fn unsuitable_operands(
    draft: &Draft,
    node: NodeId,
    operator: BinaryOp,
    a: TypeId,
    b: TypeId,
) -> Diagnostic {
    let message = format!(
        "{} cannot take {} and {}",
        draft.quoted_name(node),
        draft.quoted(a),
        draft.quoted(b)
    );
    let error = draft.error(node, message);
    let either = |test: &dyn Fn(TypeId) -> bool| test(a) || test(b);
    let is_bitwise = matches!(
        operator,
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor
    );
    error.hint(if draft.types.is_integer(a) && draft.types.is_integer(b) {
        "signed and unsigned do not mix: cast one side to the other's type"
    } else if is_bitwise && a == b && a == TypeId::BOOL {
        "use `&&`, `||` or `!=` on `Bool`"
    } else if is_bitwise && b == TypeId::BOOL {
        "comparisons bind tighter than `&`, `|` and `^`: add brackets"
    } else if is_bitwise {
        "it takes two integers"
    } else if either(&|ty| draft.types.class(ty) == Some(Class::Dec)) {
        "a `Dec` mixes only with a `Dec`, such as `2m` or `d34(n)`, and has no `%`"
    } else if either(&|ty| draft.types.is_parameter(ty)) && !operator.is_comparison() {
        "arithmetic works on `Int(N)` and `Float(N)`, never on a bare type parameter"
    } else if either(&|ty| draft.types.outcome(ty).is_some()) {
        TAKE_PAYLOAD
    } else if operator == BinaryOp::Add
        && either(&|ty| draft.types.former(ty) == Some(Former::List))
    {
        "join lists with `concat`"
    } else if operator == BinaryOp::Add && either(&|ty| ty == TypeId::STR) {
        "make text with an f-string, as in `f\"{text}{value}\"`"
    } else if operator.is_comparison() {
        "both sides must have one type"
    } else {
        "it takes two numbers"
    })
}

//! `expect(v).matcher(..)`, spelled out as a test and an abort.

use super::forms;
use crate::declared::need::Predeclared;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::instances::dispatch::Dispatch;
use crate::instances::{printing, verb};
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::types::former::Former;
use crate::types::number::Class;
use crate::values::convert;
use resid_graph::{BinaryOp, Builtin, FAILURE_VARIANT, NodeId, Op, TypeId, UnaryOp, Value};

/// An expectation while it is spelled out. Its values are held, as the message reads them again.
struct Expectation {
    node: NodeId,
    steps: Temporaries,
    actual: NodeId,
    expected: Option<NodeId>,
}

/// Checks a matcher whose receiver is a call of the builtin `expect`.
pub(crate) fn check(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    receiver: NodeId,
) -> NodeId {
    let node = site.node;
    let subject = Site {
        node: receiver,
        receiver: None,
        arguments: draft.operands(receiver),
        expected: draft.types.hole,
        guess: None,
    };
    let Some(value) = site::written_arguments(draft, operands, &subject)
        .map(|[written]| operands.closed(draft, written))
    else {
        return site::faulty_call(draft, operands, site);
    };
    if draft.any_faulty(&[value]) {
        return site::faulty_call(draft, operands, site);
    }
    let mut steps = Temporaries::default();
    let actual = emit::hold(draft, &mut steps, value);
    let mut expectation = Expectation {
        node,
        steps,
        actual,
        expected: None,
    };
    let Some(holds) = matcher(draft, operands, site, &mut expectation) else {
        return draft.faulty(node);
    };
    let (fails, message) = (
        emit::not(draft, node, holds),
        failure_message(draft, &mut operands.dispatch(), &expectation),
    );
    let test = emit::abort_if(draft, node, fails, message);
    emit::define_after(draft, node, expectation.steps, test)
}

fn failure_message(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    &Expectation {
        node,
        actual,
        expected,
        ..
    }: &Expectation,
) -> NodeId {
    let mut pieces = vec![emit::text(
        draft,
        node,
        &format!("expectation failed: {}", draft.name(node)),
    )];
    let shows_actual = !draft.types.is_callable(draft.ty(actual));
    for (label, variable) in [
        ("actual:  ", shows_actual.then_some(actual)),
        ("expected:", expected),
    ] {
        if let Some(variable) = variable {
            let value = emit::read(draft, node, variable);
            pieces.extend([
                emit::text(draft, node, &format!("\n    {label} ")),
                printing::formatted(draft, dispatch, node, value),
            ]);
        }
    }
    emit::helper(draft, node, Op::Join, TypeId::STR, &pieces)
}

/// Holds what is expected, and gives a use of it.
fn expecting(draft: &mut Draft, expectation: &mut Expectation, value: NodeId) -> NodeId {
    let variable = emit::hold(draft, &mut expectation.steps, value);
    expectation.expected = Some(variable);
    emit::read(draft, expectation.node, variable)
}

/// Checks the only argument, which is what is expected.
fn expected_argument(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    expectation: &mut Expectation,
    ty: TypeId,
) -> Option<NodeId> {
    let value = site::builtin_arguments(draft, operands, site, &[ty])?[0];
    Some(expecting(draft, expectation, value))
}

/// The condition under which the expectation holds.
fn matcher(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    expectation: &mut Expectation,
) -> Option<NodeId> {
    let (node, matcher) = (site.node, draft.name(site.node));
    let actual = emit::read(draft, node, expectation.actual);
    let ty = draft.ty(actual);
    let (former, args) = (draft.types.former(ty), draft.types.arguments(ty));
    let (builtin, wanted) = match (matcher.as_str(), former) {
        ("toEqual" | "toBe", _) => return equals(draft, operands, site, expectation, actual),
        ("toNotEqual", _) => {
            return equals(draft, operands, site, expectation, actual)
                .map(|equal| emit::not(draft, node, equal));
        }
        ("toBeTrue" | "toBeFalse", _) if ty == TypeId::BOOL => {
            let [] = site::written_arguments(draft, operands, site)?;
            let wanted = emit::constant(draft, node, ty, Value::Bool(matcher == "toBeTrue"));
            let wanted = expecting(draft, expectation, wanted);
            return Some(emit::comparison(
                draft,
                node,
                BinaryOp::Equal,
                actual,
                wanted,
            ));
        }
        ("toBeNull", _) if matches!(draft.types.outcome(ty), Some((_, None))) => {
            return site::written_arguments(draft, operands, site)
                .map(|[]| is_failure(draft, actual));
        }
        ("toThrow", Some(Former::Closure)) if args.len() == 1 => {
            let [] = site::written_arguments(draft, operands, site)?;
            let result = draft.types.region_result(args[0]);
            let outcome = emit::helper(draft, node, Op::Spawn, result, &[actual]);
            return Some(is_failure(draft, outcome));
        }
        ("toSatisfy", _) => {
            let predicate = draft.types.form(Former::Closure, &[TypeId::BOOL, ty]);
            let predicate = site::builtin_arguments(draft, operands, site, &[predicate])?[0];
            return Some(emit::helper(
                draft,
                node,
                Op::CallClosure,
                TypeId::BOOL,
                &[predicate, actual],
            ));
        }
        ("toBeCloseTo", Some(Former::Float)) => {
            return is_close(draft, operands, site, expectation, actual);
        }
        ("toHaveLength", Some(Former::List)) => (Builtin::ListLen, TypeId::INT),
        ("toHaveLength", Some(Former::Str)) => (Builtin::StrLen, TypeId::INT),
        ("toHaveLength", Some(Former::Map | Former::Set)) => (Builtin::MapLen, TypeId::INT),
        ("toContain", Some(Former::List)) => (Builtin::ListContains, args[0]),
        ("toContain", Some(Former::Map | Former::Set)) => (Builtin::MapContains, args[0]),
        ("toContain", Some(Former::Str)) => (Builtin::StrContains, TypeId::STR),
        ("toMatch", Some(Former::Str)) => (Builtin::RegexMatches, TypeId::STR),
        _ => return refuse_matcher(draft, operands, site, ty),
    };
    let actual = emit::plain_text(draft, actual);
    let wanted = expected_argument(draft, operands, site, expectation, wanted)?;
    if matcher != "toHaveLength" {
        return Some(emit::builtin(
            draft,
            node,
            builtin,
            TypeId::BOOL,
            &[actual, wanted],
        ));
    }
    let length = emit::builtin(draft, node, builtin, TypeId::INT, &[actual]);
    Some(emit::comparison(
        draft,
        node,
        BinaryOp::Equal,
        length,
        wanted,
    ))
}

fn refuse_matcher(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    ty: TypeId,
) -> Option<NodeId> {
    let (name, quoted) = (draft.name(site.node), draft.quoted_name(site.node));
    let matchers = forms::names(forms::MATCHERS);
    let error = match matchers.contains(&name.as_str()) {
        true => draft.error(
            site.node,
            format!("{quoted} does not apply to {}", draft.quoted(ty)),
        ),
        false => draft.errors.with_near_name(
            draft.error(site.node, format!("unknown matcher {quoted}")),
            &name,
            matchers,
        ),
    };
    site::fail_call(draft, operands, site, error);
    None
}

/// Equality by `Eq`, and for a type without one, by printed form.
fn equals(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    expectation: &mut Expectation,
    mut actual: NodeId,
) -> Option<NodeId> {
    let (node, [written]) = (site.node, site::written_arguments(draft, operands, site)?);
    let mut wanted = operands.expression(draft, written, draft.ty(actual));
    match draft
        .types
        .common_number(draft.ty(actual), draft.ty(wanted))
    {
        Some(ty) => {
            [actual, wanted] = [actual, wanted].map(|value| convert::cast_number(draft, value, ty))
        }
        None => wanted = convert::implicitly(draft, wanted, draft.ty(actual)),
    }
    let wanted = expecting(draft, expectation, wanted);
    let need = Predeclared::Eq.of(draft.ty(actual));
    if operands.dispatch().solver.meets(draft, &need) {
        return Some(verb::apply(
            draft,
            &mut operands.dispatch(),
            node,
            &need,
            0,
            None,
            &[actual, wanted],
        ));
    }
    let [actual, wanted] = [actual, wanted]
        .map(|value| printing::formatted(draft, &mut operands.dispatch(), node, value));
    Some(emit::comparison(
        draft,
        node,
        BinaryOp::Equal,
        actual,
        wanted,
    ))
}

fn is_close(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    expectation: &mut Expectation,
    actual: NodeId,
) -> Option<NodeId> {
    let (node, [wanted, digits]) = (site.node, site::written_arguments(draft, operands, site)?);
    let wanted = operands.converted(draft, wanted, TypeId::FLOAT);
    let wanted = expecting(draft, expectation, wanted);
    let actual = convert::cast_number(draft, actual, TypeId::FLOAT);
    let difference = emit::helper(
        draft,
        node,
        Op::Binary(BinaryOp::Subtract),
        TypeId::FLOAT,
        &[actual, wanted],
    );
    let distance = emit::builtin(draft, node, Builtin::Abs, TypeId::FLOAT, &[difference]);
    let digits = operands.closed(draft, digits);
    let tolerance = if draft.types.class(draft.ty(digits)) == Some(Class::Float) {
        convert::cast_number(draft, digits, TypeId::FLOAT)
    } else {
        // There is no `pow`, and reading `0.5e-3` rounds exactly.
        let digits = convert::implicitly(draft, digits, TypeId::INT);
        let exponent = emit::helper(
            draft,
            node,
            Op::Unary(UnaryOp::Negate),
            TypeId::INT,
            &[digits],
        );
        let pieces = [
            emit::text(draft, node, "0.5e"),
            printing::formatted(draft, &mut operands.dispatch(), node, exponent),
        ];
        let text = emit::helper(draft, node, Op::Join, TypeId::STR, &pieces);
        emit::builtin(draft, node, Builtin::StrParseFloat, TypeId::FLOAT, &[text])
    };
    Some(emit::comparison(
        draft,
        node,
        BinaryOp::Less,
        distance,
        tolerance,
    ))
}

/// Whether an `Option` or a `Result` is `None` or `Err`.
fn is_failure(draft: &mut Draft, outcome: NodeId) -> NodeId {
    let ty = draft.ty(outcome);
    let error = draft.types.outcome(ty).and_then(|(_, error)| error);
    let binders =
        Vec::from_iter(error.map(|error| emit::helper(draft, outcome, Op::Binder, error, &[])));
    let [failure, success] = [
        (Op::Pattern(FAILURE_VARIANT), &binders[..]),
        (Op::Wildcard, &[]),
    ]
    .map(|(op, inputs)| {
        let pattern = emit::helper(draft, outcome, op, ty, inputs);
        let answer = emit::constant(
            draft,
            outcome,
            TypeId::BOOL,
            Value::Bool(op != Op::Wildcard),
        );
        emit::helper(draft, outcome, Op::Arm, TypeId::BOOL, &[pattern, answer])
    });
    emit::helper(
        draft,
        outcome,
        Op::Match,
        TypeId::BOOL,
        &[outcome, failure, success],
    )
}

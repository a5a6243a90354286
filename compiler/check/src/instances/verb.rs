//! Spells out a verb on checked values, as a call of its instance's function or as a built-in operation.

use super::dispatch::Dispatch;
use super::printing;
use crate::declared::need::{self, Need, Override, Predeclared};
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::types::number::Class;
use resid_graph::{BinaryOp, Builtin, Derive, NodeId, Op, Rule, TypeId, Value};
use resid_runtime::number::Width;

/// The positions of the verbs of `Ord`, and of the first of `Bounded`.
const COMPARE: usize = 0;

const LEAST: usize = 1;

pub(crate) const MIN: usize = 0;

/// A new node that does a verb of a need that is met or replaced.
pub(crate) fn apply(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    at: NodeId,
    need: &Need,
    verb: usize,
    replaced: Option<Override>,
    values: &[NodeId],
) -> NodeId {
    let result = dispatch
        .solver
        .signatures
        .behaviors
        .verb_types(&mut draft.types, need, verb)
        .pop()
        .expect("a verb has a result");
    let is_order = need.predeclared() == Some(Predeclared::Ord);
    match replaced {
        Some(replaced) if replaced.reverse && verb == COMPARE => {
            return reversed(draft, dispatch, at, replaced, values);
        }
        Some(replaced)
            if is_order
                && verb != COMPARE
                && (replaced.reverse
                    || replaced.function.is_some_and(|(given, _)| given == COMPARE)) =>
        {
            return chosen_by_compare(draft, dispatch, at, need, verb, Some(replaced), values);
        }
        _ => {}
    }
    if let Some(function) = dispatch.function_for(draft, at, need, verb, replaced.as_ref()) {
        let call = emit::call_of(draft, at, function, result, values);
        if replaced.is_some() {
            draft.graph.set_derive(
                call,
                Some(Derive {
                    from: at,
                    rule: Rule::Replaces,
                }),
            );
        }
        return call;
    }
    match need
        .predeclared()
        .filter(|_| need::has_built_in(&draft.types, need))
    {
        Some(behavior) => built_in_verb(draft, dispatch, at, behavior, need, verb, values),
        None => emit::helper(draft, at, Op::Call, result, values),
    }
}

fn reversed(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    at: NodeId,
    replaced: Override,
    values: &[NodeId],
) -> NodeId {
    let mut steps = Temporaries::default();
    let [a, b] = [values[0], values[1]].map(|value| emit::hold(draft, &mut steps, value));
    let swapped = [b, a].map(|variable| emit::read(draft, at, variable));
    let need = replaced.need.clone();
    steps.0.push(apply(
        draft,
        dispatch,
        at,
        &need,
        COMPARE,
        Some(Override {
            reverse: false,
            ..replaced
        }),
        &swapped,
    ));
    emit::helper(draft, at, Op::ValueBlock, TypeId::INT, &steps.0)
}

/// `least` or `greatest` by way of `compare`; of two equals, the first.
fn chosen_by_compare(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    at: NodeId,
    need: &Need,
    verb: usize,
    replaced: Option<Override>,
    values: &[NodeId],
) -> NodeId {
    let mut steps = Temporaries::default();
    let held = [values[0], values[1]].map(|value| emit::hold(draft, &mut steps, value));
    let compared = held.map(|variable| emit::read(draft, at, variable));
    let (order, zero) = (
        apply(draft, dispatch, at, need, COMPARE, replaced, &compared),
        emit::int(draft, at, 0),
    );
    let operator = if verb == LEAST {
        BinaryOp::LessOrEqual
    } else {
        BinaryOp::GreaterOrEqual
    };
    let inputs = [
        emit::comparison(draft, at, operator, order, zero),
        emit::read(draft, at, held[0]),
        emit::read(draft, at, held[1]),
    ];
    steps
        .0
        .push(emit::helper(draft, at, Op::If, need.args[0], &inputs));
    emit::helper(draft, at, Op::ValueBlock, need.args[0], &steps.0)
}

fn built_in_verb(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    at: NodeId,
    behavior: Predeclared,
    need: &Need,
    verb: usize,
    values: &[NodeId],
) -> NodeId {
    let ty = need.args[0];

    let (op, result) = match behavior {
        Predeclared::Eq => (Op::Binary(BinaryOp::Equal), TypeId::BOOL),
        Predeclared::Ord if verb == COMPARE => (Op::Builtin(Builtin::Compare), TypeId::INT),
        Predeclared::Ord
            if draft
                .types
                .class(ty)
                .is_none_or(|class| class == Class::Dec) =>
        {
            return chosen_by_compare(draft, dispatch, at, need, verb, None, values);
        }
        Predeclared::Ord => (
            Op::Builtin(if verb == LEAST {
                Builtin::Min
            } else {
                Builtin::Max
            }),
            ty,
        ),
        Predeclared::Hash if draft.types.is_text(ty) => {
            (Op::Builtin(Builtin::StrHash), TypeId::INT)
        }
        Predeclared::Hash if ty == TypeId::BOOL => {
            let inputs = [values[0], emit::int(draft, at, 1), emit::int(draft, at, 0)];
            return emit::helper(draft, at, Op::If, TypeId::INT, &inputs);
        }
        Predeclared::Hash => (Op::Builtin(Builtin::Wrap), TypeId::INT),
        Predeclared::Show | Predeclared::Serialize => {
            return printing::formatted(draft, dispatch, at, values[0]);
        }
        Predeclared::Bounded | Predeclared::Allocator => {
            return limit(draft, at, ty, verb == MIN);
        }
    };
    let inputs: Vec<_> = values
        .iter()
        .map(|&value| emit::plain_text(draft, value))
        .collect();
    emit::helper(draft, at, op, result, &inputs)
}

fn limit(draft: &mut Draft, at: NodeId, ty: TypeId, is_least: bool) -> NodeId {
    let number = draft.types.integer(ty).and_then(|integer| {
        let width = Width::from(integer);
        Value::integer(if is_least { width.min() } else { width.max() }, integer)
    });
    emit::constant(draft, at, ty, number.unwrap_or(Value::Bool(!is_least)))
}

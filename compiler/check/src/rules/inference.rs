//! Infers the type parameters of a call: from its arguments, then what is expected of it, then its needs.

use super::operands::Operands;
use super::site::{Argument, Site};
use crate::declared::need::Need;
use crate::declared::signature::Signature;
use crate::draft::Draft;
use crate::instances::solver::Solver;
use crate::types::former::Former;
use crate::types::table::{Bindings, Types};
use crate::values::convert;
use crate::written;
use resid_graph::{Kind, NodeId, TypeId};

/// What tells of a call's type parameters, beside its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Clues<'a> {
    pub result: TypeId,
    pub expected: TypeId,
    pub needs: &'a [Need],
    pub guess: Option<TypeId>,
}

/// When an argument of a generic call is checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    HasOwnType,
    IntegerLiteral,
    NeedsExpectedType,
}

pub(crate) fn clues_at<'a>(site: &Site, signature: &'a Signature) -> Clues<'a> {
    Clues {
        result: signature.result,
        expected: site.expected,
        guess: site.guess,
        needs: &signature.needs,
    }
}

/// Checks each argument against what is known so far of its parameter's type, and learns from it.
pub(crate) fn from_arguments(
    draft: &mut Draft,
    operands: &mut impl Operands,
    arguments: &[(Argument, TypeId)],
    bindings: &mut Bindings,
    clues: Clues,
) -> Vec<NodeId> {
    let mut order: Vec<_> = (0..arguments.len())
        .map(|position| (turn(draft, arguments[position]), position))
        .collect();
    order.sort();
    let mut values = Vec::new();
    let mut is_faulty = false;
    for (turn, position) in order {
        let (argument, pattern) = arguments[position];
        let mut expected = draft.types.substitute(pattern, bindings);
        if turn == Turn::NeedsExpectedType && lacks_input(&mut draft.types, expected) {
            draft.types.bind(clues.result, clues.expected, bindings);
            bind_inputs_from_needs(
                &mut draft.types,
                operands.dispatch().solver,
                pattern,
                clues.needs,
                bindings,
            );
            let known = draft.types.substitute(pattern, bindings);
            if let Some(guess) = clues
                .guess
                .filter(|_| lacks_parameter(&mut draft.types, known))
            {
                draft.types.bind(clues.result, guess, bindings);
            }
            expected = if is_faulty {
                TypeId::NONE
            } else {
                draft.types.substitute(pattern, bindings)
            };
        }
        let value = match argument {
            Argument::Written(node) => {
                if draft.types.has_hole(expected) {
                    let guess = guess(&mut draft.types, pattern, bindings, clues);
                    operands.suggest(draft, node, guess);
                }
                operands.expression(draft, node, expected)
            }
            Argument::Checked(value) => value,
        };
        draft.types.bind(pattern, draft.ty(value), bindings);
        is_faulty |= draft.ty(value) == TypeId::NONE;
        values.push((position, value));
    }
    values.sort();
    values.into_iter().map(|(_, value)| value).collect()
}

/// A parameter's type, if the call's result were just what is wanted of it.
pub(crate) fn guess(
    types: &mut Types,
    pattern: TypeId,
    bindings: &Bindings,
    clues: Clues,
) -> TypeId {
    let mut bindings = bindings.clone();
    for wanted in [clues.expected].into_iter().chain(clues.guess) {
        types.bind(clues.result, wanted, &mut bindings);
    }
    types.substitute(pattern, &bindings)
}

/// Learns from needs until an argument's type lacks no input. One need may open the way for another.
fn bind_inputs_from_needs(
    types: &mut Types,
    solver: Solver,
    pattern: TypeId,
    needs: &[Need],
    bindings: &mut Bindings,
) {
    for need in needs.iter().cycle().take(needs.len().pow(2)) {
        let expected = types.substitute(pattern, bindings);
        // The built-in instances are rivals of the only declared one.
        if need.predeclared().is_none() && lacks_input(types, expected) {
            solver.bind_from_only_candidate(types, need, bindings);
        }
    }
}

fn turn(draft: &Draft, (argument, pattern): (Argument, TypeId)) -> Turn {
    let (Argument::Written(node), true) = (argument, draft.types.traits(pattern).has_parameter)
    else {
        return Turn::HasOwnType;
    };
    match draft.graph.kind(node) {
        _ if begins_with_lambda(draft, node) => Turn::NeedsExpectedType,
        Kind::EmptyB | Kind::Spawn => Turn::NeedsExpectedType,
        Kind::List if draft.graph.operands(node).is_empty() => Turn::NeedsExpectedType,
        Kind::Call
            if draft.graph.operands(node).is_empty()
                && draft.graph.name_text(node) == "ListBuf" =>
        {
            Turn::NeedsExpectedType
        }
        _ if written::is_integer_literal(draft, node) => Turn::IntegerLiteral,
        _ => Turn::HasOwnType,
    }
}

/// Whether it is a lambda, perhaps as the first element of a list or the only payload of a variant.
fn begins_with_lambda(draft: &Draft, node: NodeId) -> bool {
    let is_variant = || draft.graph.name_text(node).starts_with(char::is_uppercase);
    match (draft.graph.kind(node), draft.graph.operands(node)) {
        (Kind::List | Kind::Paren, &[first, ..]) => begins_with_lambda(draft, first),
        (Kind::Call, &[payload]) if is_variant() => begins_with_lambda(draft, payload),
        (kind, _) => kind == Kind::Lambda,
    }
}

/// Whether a type has a hole that an argument cannot fill; a lambda's body fills its result.
fn lacks_input(types: &mut Types, expected: TypeId) -> bool {
    match types.former(expected) {
        Some(Former::Closure) => lacks_parameter(types, expected),
        _ => types.has_hole(expected),
    }
}

/// Whether it is a closure's type, with a hole in a parameter.
fn lacks_parameter(types: &mut Types, ty: TypeId) -> bool {
    let is_closure = types.former(ty) == Some(Former::Closure);
    is_closure
        && types.arguments(ty)[1..]
            .iter()
            .any(|&it| types.has_hole(it))
}

/// Binds what the arguments left open, and reports what still is.
pub(crate) fn finish(
    draft: &mut Draft,
    solver: Solver,
    site: &Site,
    generics: &[TypeId],
    clues: Clues,
    arguments: &[(NodeId, TypeId)],
    bindings: &mut Bindings,
) -> Option<()> {
    let mut all_fit = true;
    for &(value, pattern) in arguments {
        let wanted = draft.types.substitute(pattern, bindings);
        let fits = draft.types.widens(draft.ty(value), wanted)
            || draft.types.merge(draft.ty(value), wanted).is_some();
        if !fits {
            draft.report(
                value,
                convert::mismatch(
                    draft,
                    value,
                    if draft.types.has_hole(wanted) {
                        pattern
                    } else {
                        wanted
                    },
                ),
            );
        }
        all_fit &= fits && draft.ty(value) != TypeId::NONE && pattern != TypeId::NONE;
    }
    if !all_fit {
        return None;
    }
    draft.types.bind(clues.result, clues.expected, bindings);
    for need in clues.needs {
        solver.bind_from_only_candidate(&mut draft.types, need, bindings);
    }
    if let Some(guessed) = clues.guess {
        draft.types.bind(clues.result, guessed, bindings);
        for need in clues.needs {
            solver.bind_from_only_candidate(&mut draft.types, need, bindings);
        }
    }
    let open = generics
        .iter()
        .copied()
        .find(|&generic| draft.types.substitute(generic, bindings) == draft.types.hole);
    if let Some(open) = open.filter(|_| site.expected != TypeId::NONE) {
        let message = format!(
            "cannot infer {} in this call of {}",
            draft.quoted(open),
            draft.quoted_name(site.node)
        );
        let error = draft
            .coded("E0227", site.node, message)
            .label("no argument and no expected type decides it");
        draft.report(
            site.node,
            error.hint("bind the result or an argument to a variable of its full type first"),
        );
    }
    for (_, ty) in bindings.iter_mut() {
        *ty = draft.types.without_holes(*ty);
    }
    (open.is_none() && bindings.iter().all(|&(_, ty)| ty != TypeId::NONE)).then_some(())
}

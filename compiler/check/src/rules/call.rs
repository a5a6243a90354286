//! Calls of closures, declared functions and verbs, once the callee is known.

use super::arguments;
use super::builtins::arithmetic;
use super::operands::Operands;
use super::site::{self, Site};
use crate::declared::behaviors::VerbId;
use crate::declared::functions::Signatures;
use crate::declared::need::{self, Predeclared};
use crate::declared::signature::Signature;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::instances::solver::Solver;
use crate::instances::using;
use crate::instances::verb::{self, MIN};
use crate::types::table::Bindings;
use resid_graph::{Builtin, NodeId, Op, Span, TypeId};

pub(crate) fn of_value(draft: &mut Draft, operands: &mut impl Operands, node: NodeId) -> NodeId {
    let mut arguments = draft.operands(node);
    let closure = operands.closed(draft, arguments.remove(0));
    of_closure(
        draft,
        operands,
        &Site {
            node,
            receiver: None,
            arguments,
            expected: draft.types.hole,
            guess: None,
        },
        closure,
    )
}

pub(crate) fn of_closure(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    closure: NodeId,
) -> NodeId {
    let ty = draft.ty(closure);
    if ty == TypeId::NONE {
        return site::faulty_call(draft, operands, site);
    } else if !draft.types.is_callable(ty) {
        let error = draft.error(site.node, format!("{} cannot be called", draft.quoted(ty)));
        return site::fail_call(
            draft,
            operands,
            site,
            error.hint("only a function or a closure can"),
        );
    }
    let types = draft.types.arguments(ty);
    let Some(arguments) = arguments::plain(draft, operands, site, &types[1..]) else {
        return draft.faulty(site.node);
    };
    draft.define(
        site.node,
        Op::CallClosure,
        types[0],
        &[&[closure], &arguments[..]].concat(),
    )
}

/// Cuts the arguments from the span of a closure that a call names, at or after this byte.
pub(crate) fn end_at_callee(draft: &mut Draft, closure: NodeId, from: u32) {
    let (span, name) = (draft.graph.span(closure), draft.graph.name_text(closure));
    let rest = &draft.graph.source(span.file).text()[from as usize..span.end as usize];
    let end = rest
        .find(name)
        .map_or(span.end, |at| from + (at + name.len()) as u32);
    draft.graph.set_span(closure, Span { end, ..span });
}

pub(crate) fn of_function(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    function: NodeId,
) -> NodeId {
    let signature = operands.dispatch().solver.signatures.of(draft, function);
    draft.graph.set_def(site.node, Some(function));
    let Some(applied) = arguments::apply(draft, operands, site, &signature, Some(function)) else {
        let result = if signature.generics.is_empty() {
            signature.result
        } else {
            TypeId::NONE
        };
        draft.faulty(site.node);
        draft.graph.set_ty(site.node, result);
        return site.node;
    };
    let mut overrides = Vec::new();
    let chosen = applied.using.and_then(|using| {
        using::read_override(draft, &mut operands.dispatch(), using, &applied.needs, 0)
    });
    for need in &applied.needs {
        match chosen
            .clone()
            .filter(|chosen| chosen.need == *need)
            .or_else(|| {
                operands
                    .dispatch()
                    .solver
                    .context
                    .override_for(draft, site.node, need)
            }) {
            Some(replaced) if replaced.changes_anything() => overrides.push(replaced),
            _ if operands.dispatch().solver.meets(draft, need)
                || (applied.using.is_some() && chosen.is_none()) => {}
            _ => {
                let error = operands
                    .dispatch()
                    .solver
                    .unmet_need(draft, site.node, need);
                return draft.fail(
                    site.node,
                    error.related(draft.header_span(function), "needed by this function"),
                );
            }
        }
    }
    if applied.using.is_some() && chosen.is_none() {
        return draft.faulty(site.node);
    }
    let callee =
        operands
            .dispatch()
            .instantiate(draft, site.node, function, &applied.bindings, overrides);
    draft.graph.set_def(site.node, Some(callee));
    draft.define(site.node, Op::Call, applied.result, &applied.values)
}

/// Whether a function's first parameter takes this value.
pub(crate) fn accepts(
    draft: &mut Draft,
    signatures: &Signatures,
    function: NodeId,
    value: NodeId,
) -> bool {
    let Some(first) = signatures
        .of(draft, function)
        .params
        .first()
        .map(|param| param.ty)
    else {
        return false;
    };
    let wanted = draft.types.substitute(first, &Bindings::default());
    draft.types.merge(wanted, draft.ty(value)).is_some()
}

pub(crate) fn of_verb(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    VerbId { behavior, verb }: VerbId,
) -> NodeId {
    let node = site.node;
    let behaviors = operands.dispatch().solver.signatures.behaviors;
    if let Some(declaration) = behaviors.declaration_of(draft.graph, VerbId { behavior, verb }) {
        draft.graph.set_meaning(node, declaration);
    }
    let mut signature = operands.dispatch().solver.signatures.behaviors.all[behavior].verbs[verb]
        .1
        .clone();
    // A verb without parameters may take its type from a receiver, which is not passed.
    let names_type = signature.params.is_empty() && site.receiver.is_some();
    if names_type {
        if behavior == Predeclared::Bounded as usize && site.arguments.len() == 1 {
            let builtin = if verb == MIN {
                Builtin::Min
            } else {
                Builtin::Max
            };
            return arithmetic::uniform(draft, operands, site, builtin)
                .unwrap_or_else(|| draft.faulty(node));
        }
        let (generics, needs) = (signature.generics.clone(), signature.needs.clone());
        let receiver = generics.first().copied();
        signature = Signature {
            generics,
            needs,
            ..Signature::plain(receiver, signature.result)
        }
        .into();
    }
    let Some(mut applied) = arguments::apply(draft, operands, site, &signature, None) else {
        return draft.faulty(node);
    };
    let need = &applied.needs[0];
    let Some(replaced) = using::chosen_for(
        draft,
        &mut operands.dispatch(),
        node,
        need,
        verb,
        applied.using,
    ) else {
        return draft.faulty(node);
    };
    let mut steps = Temporaries::default();
    if names_type {
        steps.0.extend(
            applied
                .values
                .pop()
                .map(|receiver| emit::discarded(draft, receiver)),
        );
    }
    let answer = verb::apply(
        draft,
        &mut operands.dispatch(),
        node,
        need,
        verb,
        replaced,
        &applied.values,
    );
    // The written call points to the function that was chosen, for the tools.
    draft.graph.set_def(node, draft.graph.def(answer));
    emit::define_after(draft, node, steps, answer)
}

/// Whether an instance gives this verb to the receiver's type.
pub(crate) fn verb_accepts(
    draft: &mut Draft,
    solver: Solver,
    VerbId { behavior, verb }: VerbId,
    receiver: NodeId,
) -> bool {
    let signature = solver.signatures.behaviors.all[behavior].verbs[verb]
        .1
        .clone();
    let mut bindings = Bindings::default();
    let pattern = signature
        .params
        .first()
        .map(|param| param.ty)
        .or(signature.generics.first().copied());
    draft.types.bind(
        pattern.unwrap_or(TypeId::NONE),
        draft.ty(receiver),
        &mut bindings,
    );
    let need = need::substitute(&mut draft.types, &signature.needs[0], &bindings);
    solver.meets(draft, &need)
}

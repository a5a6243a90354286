//! Matches arguments to parameters, and fills in defaults.

use super::inference;
use super::operands::Operands;
use super::site::{self, Argument, Site};
use crate::declared::need::{self, Need};
use crate::declared::signature::{self, Param, Signature};
use crate::draft::Draft;
use crate::errors::listed;
use crate::instances::using;
use crate::types::table::Bindings;
use crate::values::convert;
use resid_graph::{Diagnostic, Kind, NodeId, TypeId};

/// A signature at one call.
pub(crate) struct Applied {
    /// One for each parameter, at its type.
    pub values: Vec<NodeId>,
    pub bindings: Bindings,
    pub result: TypeId,
    pub needs: Vec<Need>,
    /// The `using = ..` argument.
    pub using: Option<NodeId>,
}

/// Checks a call against a signature. `None` means that an error has been reported.
pub(crate) fn apply(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    signature: &Signature,
    declaration: Option<NodeId>,
) -> Option<Applied> {
    let mut written = site.arguments.clone();
    let using = written
        .pop_if(|&mut last| draft.graph.kind(last) == Kind::Using && !signature.needs.is_empty());
    let slots = match fill_slots(draft, site, &written, signature) {
        Ok(slots) => slots,
        Err((blamed, error)) => {
            let related = declaration
                .map(|declaration| (draft.header_span(declaration), "declared here".to_owned()));
            draft.report(
                blamed,
                Diagnostic {
                    related: Vec::from_iter(related),
                    ..*error
                },
            );
            operands.check_unused_arguments(draft, &written);
            return None;
        }
    };
    let given = slots
        .iter()
        .zip(&signature.params)
        .filter_map(|(&slot, param)| Some((slot?, param.ty)));
    let given: Vec<_> = given.collect();
    let mut bindings = Bindings::default();
    let clues = inference::clues_at(site, signature);
    let checked = inference::from_arguments(draft, operands, &given, &mut bindings, clues);
    if !signature.generics.is_empty() {
        let patterns: Vec<_> = checked
            .iter()
            .zip(&given)
            .map(|(&value, &(_, pattern))| (value, pattern))
            .collect();
        inference::finish(
            draft,
            operands.dispatch().solver,
            site,
            &signature.generics,
            clues,
            &patterns,
            &mut bindings,
        )?;
    }
    let mut checked = checked.into_iter();
    let mut values = Vec::new();
    for (slot, param) in slots.into_iter().zip(&signature.params) {
        let ty = draft.types.substitute(param.ty, &bindings);
        values.push(match slot.and_then(|_| checked.next()) {
            Some(value) => convert::implicitly(draft, value, ty),
            None => {
                let default = signature::default_of(draft, param)
                    .expect("only a default fills an empty slot");
                operands.default_argument(draft, site.node, default, &bindings, ty)
            }
        });
    }
    let result = draft.types.substitute(signature.result, &bindings);
    let needs = signature
        .needs
        .iter()
        .map(|need| need::substitute(&mut draft.types, need, &bindings))
        .collect();
    Some(Applied {
        values,
        bindings,
        result,
        needs,
        using,
    })
}

/// Checks positional arguments against fixed types.
pub(crate) fn plain(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    params: &[TypeId],
) -> Option<Vec<NodeId>> {
    let signature = Signature::plain(params.iter().copied(), TypeId::VOID);
    Some(apply(draft, operands, site, &signature, None)?.values)
}

/// The argument for each parameter; none where the default is to be used.
fn fill_slots(
    draft: &mut Draft,
    site: &Site,
    written: &[NodeId],
    signature: &Signature,
) -> Result<Vec<Option<Argument>>, (NodeId, Box<Diagnostic>)> {
    let params = &signature.params;
    let (named, positional): (Vec<_>, Vec<_>) = written
        .iter()
        .partition(|&&node| draft.graph.kind(node) == Kind::Named);
    if let Some(&using) = positional
        .iter()
        .find(|&&node| draft.graph.kind(node) == Kind::Using)
    {
        return Err((using, using::misplaced(draft, using).into()));
    }
    let positional = positional.into_iter().map(Argument::Written);
    let mut slots: Vec<_> = site
        .receiver
        .map(Argument::Checked)
        .into_iter()
        .chain(positional)
        .map(Some)
        .collect();
    let given = slots.len() + named.len();
    if slots.len() > params.len() {
        return Err((
            site.node,
            site::wrong_count(draft, site, params.len(), given).into(),
        ));
    }
    slots.resize(params.len(), None);
    for node in named {
        let position = parameter_named(draft, node, params).map_err(|error| (node, error))?;
        if slots[position]
            .replace(Argument::Written(draft.operand(node, 0)))
            .is_some()
        {
            let error = draft.error(
                node,
                format!("the argument {} is given twice", draft.quoted_name(node)),
            );
            return Err((
                node,
                error
                    .hint("positional arguments fill parameters from the left")
                    .into(),
            ));
        }
    }
    let missing = params
        .iter()
        .zip(&slots)
        .filter(|(param, slot)| slot.is_none() && signature::default_of(draft, param).is_none());
    let missing: Vec<_> = missing.map(|(param, _)| param.declaration).collect();
    if missing.is_empty() {
        return Ok(slots);
    }
    let names: Vec<_> = missing
        .into_iter()
        .flatten()
        .map(|param| draft.name(param))
        .collect();
    let error = site::wrong_count(draft, site, params.len(), given);
    Err((
        site.node,
        if names.is_empty() {
            error
        } else {
            error.label(format!("it lacks {}", listed(names)))
        }
        .into(),
    ))
}

fn parameter_named(
    draft: &mut Draft,
    node: NodeId,
    params: &[Param],
) -> Result<usize, Box<Diagnostic>> {
    let declared = || params.iter().filter_map(|param| param.declaration);
    if let Some(position) =
        declared().position(|param| draft.graph.name(param) == draft.graph.name(node))
    {
        draft.graph.set_def(node, params[position].declaration);
        return Ok(position);
    }
    let names = || declared().map(|param| draft.graph.name_text(param));
    let error = draft.error(
        node,
        format!("there is no parameter {}", draft.quoted_name(node)),
    );
    let error = error.hint(match declared().next() {
        Some(_) => format!("the parameters are {}", listed(names())),
        None => "give the arguments by position".to_owned(),
    });
    Err(draft
        .errors
        .with_near_name(error, draft.graph.name_text(node), names())
        .into())
}

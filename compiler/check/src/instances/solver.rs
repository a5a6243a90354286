//! Finds what meets a need: an entry of `@needs`, a declared instance, or a built-in one.

use super::table::Instances;
use crate::context::{Context, Mode};
use crate::declared::functions::Signatures;
use crate::declared::need::{self, Need, Predeclared};
use crate::draft::Draft;
use crate::types::table::{Bindings, Types};
use resid_graph::{Diagnostic, NodeId, TypeId};

/// An instance that needs instances to this depth is taken to need itself for ever.
const MAX_DEPTH: usize = 64;

/// Answers questions about needs for the text of one context. It changes no node.
#[derive(Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub instances: &'a Instances,
    pub signatures: &'a Signatures<'a>,
    pub context: &'a Context,
}

impl Solver<'_> {
    /// Whether the need is listed by the template at hand, or has an instance.
    pub fn meets(self, draft: &mut Draft, need: &Need) -> bool {
        self.meets_within(draft, need, &mut Vec::new())
    }

    fn meets_within(self, draft: &mut Draft, need: &Need, pending: &mut Vec<Need>) -> bool {
        let is_listed = self.context.mode == Mode::Template && self.context.needs.contains(need);
        is_listed
            || need::has_built_in(&draft.types, need)
            || self.instance_within(draft, need, pending).is_some()
    }

    /// Whether the built-in instance is the one that meets the need.
    pub fn is_built_in(self, draft: &mut Draft, need: &Need) -> bool {
        need::has_built_in(&draft.types, need) && self.instance_for(draft, need).is_none()
    }

    /// The instance that meets a need: for each verb, its function and that one's type arguments.
    pub fn instance_for(self, draft: &mut Draft, need: &Need) -> Option<Vec<(NodeId, Bindings)>> {
        self.instance_within(draft, need, &mut Vec::new())
    }

    fn instance_within(
        self,
        draft: &mut Draft,
        need: &Need,
        pending: &mut Vec<Need>,
    ) -> Option<Vec<(NodeId, Bindings)>> {
        if need.predeclared() == Some(Predeclared::Show) && draft.types.is_scalar(need.args[0]) {
            return None;
        }
        let mut candidates = self
            .instances
            .candidates_for(&mut draft.types, need)
            .into_iter();
        candidates.find_map(|position| self.applicable(draft, position, need, pending))
    }

    /// The functions of an instance, if all that they need is met. `pending` has the needs that are
    /// being looked into, innermost last.
    fn applicable(
        self,
        draft: &mut Draft,
        position: usize,
        need: &Need,
        pending: &mut Vec<Need>,
    ) -> Option<Vec<(NodeId, Bindings)>> {
        let fitted = self.fitted(draft, position, need)?;
        // An instance may need itself, as a recursive function would.

        if pending.contains(need) {
            return Some(fitted);
        } else if pending.len() == MAX_DEPTH {
            return None;
        }
        pending.push(need.clone());
        let mut asked = Vec::new();
        let applies = fitted.iter().all(|(function, bindings)| {
            // Verbs mostly need the same, and asking for each would cost a power of the depth.
            self.signatures
                .of(draft, *function)
                .needs
                .iter()
                .all(|inner| {
                    let inner = need::substitute(&mut draft.types, inner, bindings);
                    asked.contains(&inner) || {
                        asked.push(inner.clone());
                        self.meets_within(draft, &inner, pending)
                    }
                })
        });
        pending.pop();
        applies.then_some(fitted)
    }

    fn fitted(
        self,
        draft: &mut Draft,
        position: usize,
        need: &Need,
    ) -> Option<Vec<(NodeId, Bindings)>> {
        let functions = self.instances.all[position].functions.clone();
        let functions = functions.into_iter().enumerate();
        functions
            .map(|(verb, function)| Some((function, self.fit(draft, function, need, verb)?)))
            .collect()
    }

    /// The type arguments at which a function has a verb's types.
    pub fn fit(
        self,
        draft: &mut Draft,
        function: NodeId,
        need: &Need,
        verb: usize,
    ) -> Option<Bindings> {
        let (signature, wanted) = (
            self.signatures.of(draft, function),
            self.signatures
                .behaviors
                .verb_types(&mut draft.types, need, verb),
        );
        let mut bindings = draft
            .types
            .matching(&signature.types().collect::<Vec<_>>(), &wanted)?;
        for need in &signature.needs {
            self.bind_from_only_candidate(&mut draft.types, need, &mut bindings);
        }
        (bindings.len() == signature.generics.len()).then_some(bindings)
    }

    /// The first need of a function that is not met at these type arguments.
    pub fn first_unmet(
        self,
        draft: &mut Draft,
        function: NodeId,
        bindings: &Bindings,
    ) -> Option<Need> {
        self.signatures
            .of(draft, function)
            .needs
            .iter()
            .find_map(|need| {
                let need = need::substitute(&mut draft.types, need, bindings);
                (!self.meets(draft, &need)).then_some(need)
            })
    }

    /// Binds the open parameters of a callee's need from the only `@needs` entry, or else the only
    /// instance, that fits it.
    pub fn bind_from_only_candidate(self, types: &mut Types, need: &Need, bindings: &mut Bindings) {
        let open = need::substitute(types, need, bindings);
        if !open.args.iter().any(|&arg| types.has_hole(arg)) {
            return;
        }
        let instances = self.instances;
        let positions = instances
            .by_behavior
            .get(&need.behavior)
            .into_iter()
            .flatten();
        let declared: Vec<_> = positions
            .map(|&position| instances.all[position].need.clone())
            .collect();
        let mut candidates = self.context.needs.clone();
        candidates.retain(|listed| {
            listed.behavior == need.behavior && merge_all(types, &listed.args, &open.args)
        });

        if candidates.is_empty() {
            candidates.extend(declared.iter().filter_map(|declared| {
                let known = types.matching(&declared.args, &open.args)?;
                Some(need::substitute(types, declared, &known))
            }));
        }
        // An instance that replaces a library's is no second candidate.
        if let [only, others @ ..] = &candidates[..]
            && others.iter().all(|other| other == only)
        {
            for (&pattern, &actual) in need.args.iter().zip(&only.args) {
                types.bind(pattern, actual, bindings);
            }
        }
    }

    /// The error for a need that nothing meets, with what kept each generic instance from meeting it.
    pub fn unmet_need(self, draft: &mut Draft, node: NodeId, need: &Need) -> Diagnostic {
        let mut error = self.missing_instance(draft, node, need);
        for position in self.instances.candidates_for(&mut draft.types, need) {
            let mut fitted = self.fitted(draft, position, need).into_iter().flatten();
            let unmet =
                fitted.find_map(|(function, with)| self.first_unmet(draft, function, &with));
            if let Some(unmet) = unmet {
                let declared = self
                    .signatures
                    .behaviors
                    .need_text(&draft.types, &self.instances.all[position].need);
                let unmet = self.signatures.behaviors.need_text(&draft.types, &unmet);
                error = error.note(format!(
                    "`{declared}` does not apply, as it needs `{unmet}`"
                ));
            }
        }
        error
    }

    fn missing_instance(self, draft: &Draft, node: NodeId, need: &Need) -> Diagnostic {
        let text = self.signatures.behaviors.need_text(&draft.types, need);
        if need
            .args
            .iter()
            .any(|&arg| draft.types.traits(arg).has_parameter)
        {
            let error = draft
                .coded(
                    "E0226",
                    node,
                    format!("this needs `{text}`, which the function does not list"),
                )
                .hint(format!("add `@needs({text})` before the function"));
            return match self.context.function {
                Some(function) => draft.annotating(error, function, &format!("@needs({text})")),
                None => error,
            };
        }
        let verbs = &self.signatures.behaviors.all[need.behavior].verbs;
        let form = match &verbs[..] {
            [_] => "f".to_owned(),
            _ => format!(
                "{{ {} }}",
                verbs
                    .iter()
                    .map(|(verb, _)| format!(".{verb} = f"))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        };
        draft
            .coded("E0226", node, format!("there is no instance `{text}`"))
            .label(format!("this needs `{text}`"))
            .hint(format!("declare one: `{text} = {form};`"))
    }

    pub fn unfit(
        self,
        draft: &mut Draft,
        reference: NodeId,
        function: NodeId,
        need: &Need,
        verb: usize,
    ) -> Diagnostic {
        let wanted = self
            .signatures
            .behaviors
            .verb_text(&mut draft.types, need, verb);
        draft
            .error(
                reference,
                format!(
                    "{} does not fit `{}`",
                    draft.quoted_name(reference),
                    self.signatures.behaviors.need_text(&draft.types, need)
                ),
            )
            .label(format!("expected a function like `{wanted}`"))
            .related(draft.header_span(function), "declared here")
    }
}

fn merge_all(types: &mut Types, a: &[TypeId], b: &[TypeId]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| types.merge(a, b).is_some())
}

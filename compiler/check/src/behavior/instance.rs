//! Reads the instances that a program declares, and checks them against their behavior.

use super::{Need, Predeclared};
use crate::checker::{Checker, Context};
use crate::modules::Space;
use crate::report::listed;
use crate::types::Bindings;
use resid_graph::{Diagnostic, Kind, NodeId, Rule};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Instances {
    pub all: Vec<Instance>,
    /// Positions in `all`.
    pub concrete: FxHashMap<Need, usize>,
    pub generic: Vec<usize>,
    pub by_behavior: FxHashMap<usize, Vec<usize>>,
    /// Pairs of positions, later and earlier, that may or may not cover a common width.
    pub sharing_widths: Vec<(usize, usize)>,
    /// The needs that are being looked into, innermost last.
    pub pending: Vec<Need>,
}

#[derive(Clone)]
pub(super) struct Instance {
    pub node: NodeId,
    pub need: Need,
    /// One for each verb; none if the declaration is faulty.
    pub functions: Vec<NodeId>,
}

impl Instances {
    pub fn has_any(&self, behavior: Predeclared) -> bool {
        self.by_behavior.contains_key(&(behavior as usize))
    }
}

impl Checker<'_> {
    pub(super) fn declare_instance(&mut self, node: NodeId) {
        let context = Context {
            declares_parameters: true,
            ..Context::of(self.module_of(node))
        };
        self.within(context, |this| {
            let Some(need) = this.resolve_need(this.operand(node, 0)) else {
                return;
            };
            let functions = this.instance_functions(node, &need).unwrap_or_default();
            match this.conflict(node, &need) {
                Some(error) => this.report_on_header(node, error),
                None => this.add_instance(Instance {
                    node,
                    need,
                    functions,
                }),
            }
        });
    }

    fn add_instance(&mut self, instance: Instance) {
        let is_generic = instance
            .need
            .args
            .iter()
            .any(|&arg| self.traits(arg).has_parameter);
        if !self.is_debugging && self.has_built_in(&instance.need) {
            // The built-in instance has no node, so the edge says only that there was one.
            let name = self.graph.intern(&self.need_text(&instance.need));
            let replacement = self.graph.add_derived(instance.node, Rule::Replaces, &[]);
            self.graph.set_name(replacement, Some(name));
            self.graph
                .set_def(replacement, instance.functions.first().copied());
        }
        let instances = &mut self.behaviors.instances;
        let position = instances.all.len();
        instances
            .by_behavior
            .entry(instance.need.behavior)
            .or_default()
            .push(position);
        match is_generic {
            true => instances.generic.push(position),
            false => _ = instances.concrete.insert(instance.need.clone(), position),
        }
        instances.all.push(instance);
    }

    /// The function for each verb, each checked against the verb's types.
    fn instance_functions(&mut self, node: NodeId, need: &Need) -> Option<Vec<NodeId>> {
        let verbs: Vec<_> = self.behaviors.all[need.behavior]
            .verbs
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        let mut chosen = vec![None; verbs.len()];
        for choice in self.operands(node).into_iter().skip(1) {
            let (verb, reference) = match self.graph.kind(choice) {
                Kind::FInit => (
                    verbs
                        .iter()
                        .position(|verb| verb == self.graph.name_text(choice)),
                    self.operand(choice, 0),
                ),
                _ if verbs.len() == 1 => (Some(0), choice),
                _ => break,
            };
            if verb.is_none_or(|verb| chosen[verb].replace(reference).is_some()) {
                let fault = if verb.is_some() {
                    "is given twice"
                } else {
                    "is not a verb of this behavior"
                };
                let error = self.error(choice, format!("{} {fault}", self.quoted_name(choice)));
                self.report(
                    choice,
                    error.hint(format!("name each of {} once", listed(&verbs))),
                );
                return None;
            }
        }
        let Some(references) = chosen.into_iter().collect::<Option<Vec<_>>>() else {
            let form: Vec<_> = verbs.iter().map(|verb| format!(".{verb} = f")).collect();
            let error = self.error(node, format!("this instance must give {}", listed(&verbs)));
            self.report(
                node,
                error.hint(format!(
                    "write `{} = {{ {} }};`",
                    self.need_text(need),
                    form.join(", ")
                )),
            );
            return None;
        };
        let functions: Vec<_> = references
            .into_iter()
            .enumerate()
            .map(|(verb, reference)| {
                let function = self.function_named(reference)?;
                if self.fit(function, need, verb).is_none() {
                    let error = self.unfit(reference, function, need, verb);
                    self.report(reference, error);
                    return None;
                }
                Some(function)
            })
            .collect();
        functions.into_iter().collect()
    }

    /// The function that an instance or a `using` names.
    pub(super) fn function_named(&mut self, reference: NodeId) -> Option<NodeId> {
        let function = self
            .lookup(Space::Function, reference)
            .map(|item| item.node);
        self.graph.set_def(reference, function);
        if function.is_none() {
            let error = self
                .hidden_name(Space::Function, reference)
                .unwrap_or_else(|| {
                    let error = self.error(
                        reference,
                        format!("unknown function {}", self.quoted_name(reference)),
                    );
                    let error =
                        error.label("expected a declared function, not a closure or a builtin");
                    self.with_near_name(
                        error,
                        self.graph.name_text(reference),
                        self.names_in(Space::Function),
                    )
                });
            self.report(reference, error);
        }
        function
    }

    /// The type arguments at which a function has a verb's types.
    pub(super) fn fit(&mut self, function: NodeId, need: &Need, verb: usize) -> Option<Bindings> {
        let (signature, wanted) = (self.signature(function), self.verb_types(need, verb));
        let mut bindings = self.matching(&signature.types().collect::<Vec<_>>(), &wanted)?;
        for need in &signature.needs {
            self.bind_from_only_candidate(need, &mut bindings);
        }
        (bindings.len() == signature.generics.len()).then_some(bindings)
    }

    pub(super) fn unfit(
        &mut self,
        reference: NodeId,
        function: NodeId,
        need: &Need,
        verb: usize,
    ) -> Diagnostic {
        let wanted = self.verb_text(need, verb);
        self.error(
            reference,
            format!(
                "{} does not fit `{}`",
                self.quoted_name(reference),
                self.need_text(need)
            ),
        )
        .label(format!("expected a function like `{wanted}`"))
        .related(self.header_span(function), "declared here")
    }
}

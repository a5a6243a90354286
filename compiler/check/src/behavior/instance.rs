//! Instances: declaring them, and finding the one that meets a need.

use super::{Need, Predeclared};
use crate::checker::{Checker, Context, Mode};
use crate::modules::Space;
use crate::report::listed;
use crate::types::Bindings;
use resid_graph::{Diagnostic, Kind, NodeId, Rule, TypeId};
use rustc_hash::FxHashMap;

/// An instance that needs instances to this depth is taken to need itself for ever.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Instances {
    all: Vec<Instance>,
    /// Positions in `all`.
    concrete: FxHashMap<Need, usize>,
    generic: Vec<usize>,
    by_behavior: FxHashMap<usize, Vec<usize>>,
    /// The needs that are being looked into, innermost last.
    pending: Vec<Need>,
}

#[derive(Clone)]
struct Instance {
    node: NodeId,
    need: Need,
    /// One for each verb; none if the declaration is faulty.
    functions: Vec<NodeId>,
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

    /// Why a new instance cannot stand beside the earlier ones.
    fn conflict(&mut self, node: NodeId, need: &Need) -> Option<Diagnostic> {
        let text = self.need_text(need);
        if need.predeclared() == Some(Predeclared::Show) && self.is_scalar(need.args[0]) {
            let error = self.error(node, format!("`{text}` cannot be replaced"));
            return Some(
                error.hint(
                    "numbers, `Bool` and `Str` always print alike: wrap the value in a record",
                ),
            );
        }
        let instances = &self.behaviors.instances;
        let rivals = match need.args.iter().any(|&arg| self.traits(arg).has_parameter) {
            true => instances
                .by_behavior
                .get(&need.behavior)
                .cloned()
                .unwrap_or_default(),
            false => instances
                .concrete
                .get(need)
                .into_iter()
                .chain(&instances.generic)
                .copied()
                .collect(),
        };
        let open = self.substitute_need(need, &Bindings::default());
        let rival = rivals.into_iter().find_map(|position| {
            let rival = self.behaviors.instances.all[position].clone();
            let overlaps = rival.need.behavior == need.behavior
                && self.matching(&rival.need.args, &open.args).is_some();
            overlaps.then_some(rival)
        })?;
        let error = match rival.need == *need {
            true => self.error(node, format!("the instance `{text}` is declared twice")),
            false => self.coded(
                "E0225",
                node,
                format!(
                    "the instances `{text}` and `{}` overlap",
                    self.need_text(&rival.need)
                ),
            ),
        };
        Some(
            error
                .related(self.header_span(rival.node), "the other instance")
                .hint("there is one instance for each behavior and type: remove one"),
        )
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

    /// The first need of a function that is not met at these type arguments.
    pub(super) fn first_unmet(&mut self, function: NodeId, bindings: &Bindings) -> Option<Need> {
        self.signature(function).needs.iter().find_map(|need| {
            let need = self.substitute_need(need, bindings);
            (!self.meets(&need)).then_some(need)
        })
    }

    /// The instance that meets a need: for each verb, its function and that one's type arguments.
    pub(super) fn instance_for(&mut self, need: &Need) -> Option<Vec<(NodeId, Bindings)>> {
        let instances = &self.behaviors.instances;
        if need.predeclared() == Some(Predeclared::Show) && self.is_scalar(need.args[0]) {
            return None;
        }
        let candidates: Vec<_> = instances
            .concrete
            .get(need)
            .into_iter()
            .chain(&instances.generic)
            .copied()
            .collect();
        let instance = candidates.into_iter().find_map(|position| {
            let instance = self.behaviors.instances.all[position].clone();
            (instance.need.behavior == need.behavior
                && self.matching(&instance.need.args, &need.args).is_some())
            .then_some(instance)
        })?;
        let fitted = instance
            .functions
            .into_iter()
            .enumerate()
            .map(|(verb, function)| Some((function, self.fit(function, need, verb)?)));
        let fitted: Vec<_> = fitted.collect::<Option<_>>()?;
        // An instance may need itself, as a recursive function would.
        let pending = &mut self.behaviors.instances.pending;
        if pending.contains(need) {
            return Some(fitted);
        } else if pending.len() == MAX_DEPTH {
            return None;
        }
        pending.push(need.clone());
        let mut asked = Vec::new();
        let applies = fitted.iter().all(|(function, bindings)| {
            // Verbs mostly need the same, and asking for each would cost a power of the depth.
            self.signature(*function).needs.iter().all(|inner| {
                let inner = self.substitute_need(inner, bindings);
                asked.contains(&inner) || {
                    asked.push(inner.clone());
                    self.meets(&inner)
                }
            })
        });
        self.behaviors.instances.pending.pop();
        applies.then_some(fitted)
    }

    /// Whether the need is listed by the template at hand, or has an instance.
    pub fn meets(&mut self, need: &Need) -> bool {
        let is_listed = self.context.mode == Mode::Template && self.context.needs.contains(need);
        is_listed || self.has_built_in(need) || self.instance_for(need).is_some()
    }

    /// Whether the built-in instance is the one that meets the need.
    pub fn is_built_in(&mut self, need: &Need) -> bool {
        self.has_built_in(need) && self.instance_for(need).is_none()
    }

    pub(super) fn has_built_in(&self, need: &Need) -> bool {
        let Some((behavior, &ty)) = need.predeclared().zip(need.args.first()) else {
            return false;
        };
        match behavior {
            Predeclared::Eq => self.is_scalar(ty),
            Predeclared::Ord => self.is_scalar(ty) && ty != TypeId::BOOL,
            Predeclared::Show => {
                !self.is_parameter(ty) && !self.is_builder(ty) && ty != TypeId::VOID
            }
            Predeclared::Serialize => !self.is_builder(ty) && ty != TypeId::VOID,
            Predeclared::Bounded => self.is_integer(ty) || ty == TypeId::BOOL,
            Predeclared::Hash => self.is_integer(ty) || ty == TypeId::BOOL || self.is_text(ty),
            Predeclared::Allocator => false,
        }
    }

    fn is_scalar(&self, ty: TypeId) -> bool {
        self.number(ty).is_some() || ty == TypeId::BOOL || self.is_text(ty)
    }

    /// Binds the open parameters of a callee's need from the only `@needs` entry, or else the only
    /// instance, that fits it.
    pub fn bind_from_only_candidate(&mut self, need: &Need, bindings: &mut Bindings) {
        let open = self.substitute_need(need, bindings);
        if !open.args.iter().any(|&arg| self.has_hole(arg)) {
            return;
        }
        let instances = &self.behaviors.instances;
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
            listed.behavior == need.behavior && self.merge_all(&listed.args, &open.args)
        });
        candidates.dedup();
        if candidates.is_empty() {
            candidates.extend(declared.iter().filter_map(|declared| {
                let known = self.matching(&declared.args, &open.args)?;
                Some(self.substitute_need(declared, &known))
            }));
        }
        if let [only] = &candidates[..] {
            for (&pattern, &actual) in need.args.iter().zip(&only.args) {
                self.bind(pattern, actual, bindings);
            }
        }
    }

    fn merge_all(&mut self, a: &[TypeId], b: &[TypeId]) -> bool {
        a.iter().zip(b).all(|(&a, &b)| self.merge(a, b).is_some())
    }

    pub fn unmet_need(&self, node: NodeId, need: &Need) -> Diagnostic {
        let text = self.need_text(need);
        if need.args.iter().any(|&arg| self.traits(arg).has_parameter) {
            return self
                .coded(
                    "E0226",
                    node,
                    format!("this needs `{text}`, which the function does not list"),
                )
                .hint(format!("add `@needs({text})` before the function"));
        }
        let verbs = &self.behaviors.all[need.behavior].verbs;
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
        self.coded("E0226", node, format!("there is no instance `{text}`"))
            .label(format!("this needs `{text}`"))
            .hint(format!("declare one: `{text} = {form};`"))
    }
}

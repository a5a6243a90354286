//! Finds what meets a need: an entry of `@needs`, a declared instance, or a built-in one.

use super::{Need, Predeclared};
use crate::checker::{Checker, Mode};
use crate::types::Bindings;
use resid_graph::{Diagnostic, NodeId, TypeId};

/// An instance that needs instances to this depth is taken to need itself for ever.
const MAX_DEPTH: usize = 64;

impl Checker<'_> {
    /// The first need of a function that is not met at these type arguments.
    pub(super) fn first_unmet(&mut self, function: NodeId, bindings: &Bindings) -> Option<Need> {
        self.signature(function).needs.iter().find_map(|need| {
            let need = self.substitute_need(need, bindings);
            (!self.meets(&need)).then_some(need)
        })
    }

    /// The instance that meets a need: for each verb, its function and that one's type arguments.
    pub(super) fn instance_for(&mut self, need: &Need) -> Option<Vec<(NodeId, Bindings)>> {
        if need.predeclared() == Some(Predeclared::Show) && self.is_scalar(need.args[0]) {
            return None;
        }
        let mut candidates = self.candidates_for(need).into_iter();
        candidates.find_map(|position| self.applicable(position, need))
    }

    /// The positions of the instances whose types are those of the need, whatever they need in turn.
    pub(super) fn candidates_for(&mut self, need: &Need) -> Vec<usize> {
        let instances = &self.behaviors.instances;
        let same = instances.concrete.get(need).into_iter();
        let mut candidates: Vec<_> = same.chain(&instances.generic).copied().collect();
        candidates.retain(|&position| {
            let declared = self.behaviors.instances.all[position].need.clone();
            declared.behavior == need.behavior
                && self.matching(&declared.args, &need.args).is_some()
        });
        candidates
    }

    fn fitted(&mut self, position: usize, need: &Need) -> Option<Vec<(NodeId, Bindings)>> {
        let functions = self.behaviors.instances.all[position].functions.clone();
        let functions = functions.into_iter().enumerate();
        functions
            .map(|(verb, function)| Some((function, self.fit(function, need, verb)?)))
            .collect()
    }

    /// The functions of an instance, if all that they need is met.
    fn applicable(&mut self, position: usize, need: &Need) -> Option<Vec<(NodeId, Bindings)>> {
        let fitted = self.fitted(position, need)?;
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

    pub(super) fn is_scalar(&self, ty: TypeId) -> bool {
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

    /// The error for a need that nothing meets, with what kept each generic instance from meeting it.
    pub fn unmet_need(&mut self, node: NodeId, need: &Need) -> Diagnostic {
        let mut error = self.missing_instance(node, need);
        for position in self.candidates_for(need) {
            let mut fitted = self.fitted(position, need).into_iter().flatten();
            let unmet = fitted.find_map(|(function, with)| self.first_unmet(function, &with));
            if let Some(unmet) = unmet {
                let declared = self.need_text(&self.behaviors.instances.all[position].need);
                let unmet = self.need_text(&unmet);
                error = error.note(format!(
                    "`{declared}` does not apply, as it needs `{unmet}`"
                ));
            }
        }
        error
    }

    fn missing_instance(&self, node: NodeId, need: &Need) -> Diagnostic {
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

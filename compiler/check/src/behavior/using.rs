//! `using = ..`, which replaces an instance for one call and for the copies that the call makes.

use super::{Need, Predeclared};
use crate::checker::Checker;
use resid_graph::{Kind, NodeId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Override {
    pub need: Need,
    /// A verb, and the checked function that stands for it.
    pub function: Option<(usize, NodeId)>,
    /// Whether `compare` has its arguments swapped.
    pub reverse: bool,
}

impl Override {
    pub fn changes_anything(&self) -> bool {
        self.function.is_some() || self.reverse
    }
}

impl Checker<'_> {
    /// What the copy at hand was given for a need. It reaches only code that the generic function
    /// wrote for its type parameters, not code that merely has the same types in this copy.
    pub fn override_for(&self, user: NodeId, need: &Need) -> Option<Override> {
        let given = self
            .context
            .overrides
            .iter()
            .find(|given| given.need == *need)?;
        let is_generic = |&node: &NodeId| {
            self.generic_type(node)
                .is_some_and(|ty| self.traits(ty).has_parameter)
        };
        let applies = self.context.bindings.is_empty()
            || self
                .graph
                .operands(user)
                .iter()
                .chain([&user])
                .any(is_generic);
        applies.then(|| given.clone())
    }

    /// What replaces the instance at one use, if anything; `None` after an error, as when neither exists.
    pub fn chosen_for(
        &mut self,
        user: NodeId,
        need: &Need,
        verb: usize,
        using: Option<NodeId>,
    ) -> Option<Option<Override>> {
        let replaced = match using {
            Some(using) => Some(self.read_override(using, std::slice::from_ref(need), verb)?),
            None => self.override_for(user, need),
        };
        let replaced = replaced.filter(Override::changes_anything);
        let given = replaced
            .as_ref()
            .and_then(|replaced| replaced.function)
            .map(|(given, _)| given);
        let is_given = given == Some(verb)
            || (given == Some(0) && need.predeclared() == Some(Predeclared::Ord));
        if !is_given && !self.meets(need) {
            let error = self.unmet_need(user, need);
            self.report(user, error);
            return None;
        }
        Some(replaced)
    }

    /// Reads a `using` argument for one of these needs. A function stands for the first verb that it
    /// fits, beginning with `verb`.
    pub fn read_override(&mut self, node: NodeId, needs: &[Need], verb: usize) -> Option<Override> {
        match self.graph.kind(node) {
            Kind::Using => self.read_override(self.operand(node, 0), needs, verb),
            Kind::Ref => self.function_override(node, needs, verb),
            Kind::Call => {
                let mut orders = needs.to_vec();
                orders.retain(|need| need.predeclared() == Some(Predeclared::Ord));
                if orders.is_empty() {
                    self.report(
                        node,
                        self.error(node, "`Reverse` applies only where `Ord` is needed"),
                    );
                    return None;
                }
                let inner = self.read_override(self.operand(node, 0), &orders, 0)?;
                Some(Override {
                    reverse: !inner.reverse,
                    ..inner
                })
            }
            _ => self.instance_override(node, needs),
        }
    }

    fn instance_override(&mut self, node: NodeId, needs: &[Need]) -> Option<Override> {
        let need = self.resolve_need(node)?;
        let error = if !needs.contains(&need) {
            self.error(
                node,
                format!(
                    "this call needs `{}`, not `{}`",
                    self.need_text(&needs[0]),
                    self.need_text(&need)
                ),
            )
        } else if let Some(given) = self.override_for(node, &need) {
            return Some(given);
        } else if self.meets(&need) {
            return Some(Override {
                need,
                function: None,
                reverse: false,
            });
        } else {
            self.unmet_need(node, &need)
        };
        self.report(node, error);
        None
    }

    fn function_override(
        &mut self,
        node: NodeId,
        needs: &[Need],
        first: usize,
    ) -> Option<Override> {
        let function = self.function_named(node)?;
        for need in needs {
            for verb in
                std::iter::once(first).chain(0..self.behaviors.all[need.behavior].verbs.len())
            {
                let has_verb = verb < self.behaviors.all[need.behavior].verbs.len();
                let Some(bindings) = has_verb.then(|| self.fit(function, need, verb)).flatten()
                else {
                    continue;
                };
                if let Some(unmet) = self.first_unmet(function, &bindings) {
                    let error = self.unmet_need(node, &unmet);
                    self.report(node, error);
                    return None;
                }
                let checked = self.instantiate(node, function, &bindings, Vec::new());
                return Some(Override {
                    need: need.clone(),
                    function: Some((verb, checked)),
                    reverse: false,
                });
            }
        }
        let error = match self.behaviors.all[needs[0].behavior].verbs.is_empty() {
            true => self.misplaced_using(node),
            false => self.unfit(node, function, &needs[0], first),
        };
        self.report(node, error);
        None
    }
}

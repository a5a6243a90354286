//! Infers the type parameters of a call: from its arguments, then what is expected of it, then its needs.

use super::arguments::{Argument, Site};
use crate::behavior::Need;
use crate::checker::Checker;
use crate::signature::Signature;
use crate::types::{Bindings, Former};
use resid_graph::{Kind, NodeId, TypeId};

/// What tells of a call's type parameters, beside its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Clues<'a> {
    pub result: TypeId,
    pub expected: TypeId,
    pub needs: &'a [Need],
}

/// When an argument of a generic call is checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    HasOwnType,
    IntegerLiteral,
    NeedsExpectedType,
}

impl Checker<'_> {
    pub(super) fn clues<'a>(&mut self, site: &Site, signature: &'a Signature) -> Clues<'a> {
        let payload = self.awaited_payloads.remove(&site.node);
        let outcome = self
            .outcome(signature.result)
            .or(self.outcome(site.expected));
        let mut expected = site.expected;
        if let Some((payload, (_, error))) = payload.zip(outcome) {
            let whole = self.outcome_type(payload, error.and(Some(self.hole)));
            expected = self.merge(expected, whole).unwrap_or(whole);
        }
        Clues {
            result: signature.result,
            expected,
            needs: &signature.needs,
        }
    }

    /// Checks each argument against what is known so far of its parameter's type, and learns from it.
    pub fn infer_from_arguments(
        &mut self,
        arguments: &[(Argument, TypeId)],
        bindings: &mut Bindings,
        clues: Clues,
    ) -> Vec<NodeId> {
        let mut order: Vec<_> = (0..arguments.len())
            .map(|position| (self.turn(arguments[position]), position))
            .collect();
        order.sort();
        let mut values = Vec::new();
        let mut is_faulty = false;
        for (turn, position) in order {
            let (argument, pattern) = arguments[position];
            let mut expected = self.substitute(pattern, bindings);
            if turn == Turn::NeedsExpectedType && self.lacks_input(expected) {
                self.bind(clues.result, clues.expected, bindings);
                self.bind_inputs_from_needs(pattern, clues.needs, bindings);
                expected = if is_faulty {
                    TypeId::NONE
                } else {
                    self.substitute(pattern, bindings)
                };
            }
            let value = match argument {
                Argument::Written(node) => self.expression(node, expected),
                Argument::Checked(value) => value,
            };
            self.bind(pattern, self.ty(value), bindings);
            is_faulty |= self.ty(value) == TypeId::NONE;
            values.push((position, value));
        }
        values.sort();
        values.into_iter().map(|(_, value)| value).collect()
    }

    /// Learns from needs until an argument's type lacks no input. One need may open the way for another.
    fn bind_inputs_from_needs(&mut self, pattern: TypeId, needs: &[Need], bindings: &mut Bindings) {
        for need in needs.iter().cycle().take(needs.len().pow(2)) {
            let expected = self.substitute(pattern, bindings);
            // The built-in instances are rivals of the only declared one.
            if need.predeclared().is_none() && self.lacks_input(expected) {
                self.bind_from_only_candidate(need, bindings);
            }
        }
    }

    fn turn(&self, (argument, pattern): (Argument, TypeId)) -> Turn {
        let (Argument::Written(node), true) = (argument, self.traits(pattern).has_parameter) else {
            return Turn::HasOwnType;
        };
        match self.graph.kind(node) {
            Kind::Lambda | Kind::EmptyB | Kind::Spawn => Turn::NeedsExpectedType,
            Kind::List if self.graph.operands(node).is_empty() => Turn::NeedsExpectedType,
            Kind::Call
                if self.graph.operands(node).is_empty()
                    && self.graph.name_text(node) == "ListBuf" =>
            {
                Turn::NeedsExpectedType
            }
            _ if self.is_integer_literal(node) => Turn::IntegerLiteral,
            _ => Turn::HasOwnType,
        }
    }

    /// Whether a type has a hole that an argument cannot fill; a lambda's body fills its result.
    fn lacks_input(&mut self, expected: TypeId) -> bool {
        match self.former(expected) {
            Some(Former::Closure) => self.arguments(expected)[1..]
                .iter()
                .any(|&param| self.has_hole(param)),
            _ => self.has_hole(expected),
        }
    }

    /// Binds what the arguments left open, and reports what still is.
    pub(super) fn finish_inference(
        &mut self,
        site: &Site,
        generics: &[TypeId],
        clues: Clues,
        arguments: &[(NodeId, TypeId)],
        bindings: &mut Bindings,
    ) -> Option<()> {
        let mut all_fit = true;
        for &(value, pattern) in arguments {
            let wanted = self.substitute(pattern, bindings);
            let fits =
                self.widens(self.ty(value), wanted) || self.merge(self.ty(value), wanted).is_some();
            if !fits {
                self.report(
                    value,
                    self.mismatch(
                        value,
                        if self.has_hole(wanted) {
                            pattern
                        } else {
                            wanted
                        },
                    ),
                );
            }
            all_fit &= fits && self.ty(value) != TypeId::NONE && pattern != TypeId::NONE;
        }
        if !all_fit {
            return None;
        }
        self.bind(clues.result, clues.expected, bindings);
        for need in clues.needs {
            self.bind_from_only_candidate(need, bindings);
        }
        let open = generics
            .iter()
            .copied()
            .find(|&generic| self.substitute(generic, bindings) == self.hole);
        if let Some(open) = open.filter(|_| site.expected != TypeId::NONE) {
            let message = format!(
                "cannot infer {} in this call of {}",
                self.quoted(open),
                self.quoted_name(site.node)
            );
            let error = self
                .coded("E0227", site.node, message)
                .label("no argument and no expected type decides it");
            self.report(
                site.node,
                error.hint("bind the result or an argument to a variable of its full type first"),
            );
        }
        for (_, ty) in bindings.iter_mut() {
            *ty = self.without_holes(*ty);
        }
        (open.is_none() && bindings.iter().all(|&(_, ty)| ty != TypeId::NONE)).then_some(())
    }
}

//! A call of a verb, as a call of its instance's function or as the operation that is built in.

use super::{Need, Override, Predeclared, VerbId};
use crate::call::Site;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::signature::Signature;
use crate::types::{Bindings, Class};
use resid_graph::{BinaryOp, Builtin, Derive, NodeId, Op, Rule, TypeId, Value};
use resid_runtime::number::Width;

/// The positions of the verbs of `Ord`, and of the first of `Bounded`.
const COMPARE: usize = 0;
const LEAST: usize = 1;
const MIN: usize = 0;

impl Checker<'_> {
    pub fn call_verb(&mut self, site: &Site, VerbId { behavior, verb }: VerbId) -> NodeId {
        let node = site.node;
        let mut signature = self.behaviors.all[behavior].verbs[verb].1.clone();
        // A verb without parameters may take its type from a receiver, which is not passed.
        let names_type = signature.params.is_empty() && site.receiver.is_some();
        if names_type {
            if behavior == Predeclared::Bounded as usize && site.arguments.len() == 1 {
                let builtin = if verb == MIN {
                    Builtin::Min
                } else {
                    Builtin::Max
                };
                return self
                    .uniform(site, builtin)
                    .unwrap_or_else(|| self.faulty(node));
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
        let Some(mut applied) = self.apply(site, &signature, None) else {
            return self.faulty(node);
        };
        let need = &applied.needs[0];
        let Some(replaced) = self.chosen_for(node, need, verb, applied.using) else {
            return self.faulty(node);
        };
        let mut steps = Temporaries::default();
        if names_type {
            steps.0.extend(
                applied
                    .values
                    .pop()
                    .map(|receiver| self.discarded(receiver)),
            );
        }
        let answer = self.apply_verb(node, need, verb, replaced, &applied.values);
        // The written call points to the function that was chosen, for the tools.
        self.graph.set_def(node, self.graph.def(answer));
        self.define_after(node, steps, answer)
    }

    /// Whether an instance gives this verb to the receiver's type.
    pub fn verb_accepts(&mut self, VerbId { behavior, verb }: VerbId, receiver: NodeId) -> bool {
        let signature = self.behaviors.all[behavior].verbs[verb].1.clone();
        let mut bindings = Bindings::default();
        let pattern = signature
            .params
            .first()
            .map(|param| param.ty)
            .or(signature.generics.first().copied());
        self.bind(
            pattern.unwrap_or(TypeId::NONE),
            self.ty(receiver),
            &mut bindings,
        );
        let need = self.substitute_need(&signature.needs[0], &bindings);
        self.meets(&need)
    }

    /// The checked function that does a verb; none if it is built in, or is left to each copy.
    pub fn function_for(
        &mut self,
        user: NodeId,
        need: &Need,
        verb: usize,
        replaced: Option<&Override>,
    ) -> Option<NodeId> {
        if let Some((_, function)) = replaced
            .and_then(|replaced| replaced.function)
            .filter(|&(given, _)| given == verb)
        {
            return Some(function);
        }
        let (function, bindings) = self.instance_for(need)?.get(verb)?.clone();
        Some(self.instantiate(user, function, &bindings, Vec::new()))
    }

    /// A new node that does a verb of a need that is met or replaced.
    pub fn apply_verb(
        &mut self,
        at: NodeId,
        need: &Need,
        verb: usize,
        replaced: Option<Override>,
        values: &[NodeId],
    ) -> NodeId {
        let result = self
            .verb_types(need, verb)
            .pop()
            .expect("a verb has a result");
        let is_order = need.predeclared() == Some(Predeclared::Ord);
        match replaced {
            Some(replaced) if replaced.reverse && verb == COMPARE => {
                return self.reversed(at, replaced, values);
            }
            Some(replaced)
                if is_order
                    && verb != COMPARE
                    && (replaced.reverse
                        || replaced.function.is_some_and(|(given, _)| given == COMPARE)) =>
            {
                return self.chosen_by_compare(at, need, verb, Some(replaced), values);
            }
            _ => {}
        }
        if let Some(function) = self.function_for(at, need, verb, replaced.as_ref()) {
            let call = self.call_of(at, function, result, values);
            if replaced.is_some() {
                self.graph.set_derive(
                    call,
                    Some(Derive {
                        from: at,
                        rule: Rule::Replaces,
                    }),
                );
            }
            return call;
        }
        match need.predeclared().filter(|_| self.has_built_in(need)) {
            Some(behavior) => self.built_in_verb(at, behavior, need, verb, values),
            None => self.helper(at, Op::Call, result, values),
        }
    }

    fn reversed(&mut self, at: NodeId, replaced: Override, values: &[NodeId]) -> NodeId {
        let mut steps = Temporaries::default();
        let [a, b] = [values[0], values[1]].map(|value| self.hold(&mut steps, value));
        let swapped = [b, a].map(|variable| self.read(at, variable));
        let need = replaced.need.clone();
        steps.0.push(self.apply_verb(
            at,
            &need,
            COMPARE,
            Some(Override {
                reverse: false,
                ..replaced
            }),
            &swapped,
        ));
        self.helper(at, Op::ValueBlock, TypeId::INT, &steps.0)
    }

    /// `least` or `greatest` by way of `compare`; of two equals, the first.
    fn chosen_by_compare(
        &mut self,
        at: NodeId,
        need: &Need,
        verb: usize,
        replaced: Option<Override>,
        values: &[NodeId],
    ) -> NodeId {
        let mut steps = Temporaries::default();
        let held = [values[0], values[1]].map(|value| self.hold(&mut steps, value));
        let compared = held.map(|variable| self.read(at, variable));
        let (order, zero) = (
            self.apply_verb(at, need, COMPARE, replaced, &compared),
            self.int(at, 0),
        );
        let operator = if verb == LEAST {
            BinaryOp::LessOrEqual
        } else {
            BinaryOp::GreaterOrEqual
        };
        let inputs = [
            self.comparison(at, operator, order, zero),
            self.read(at, held[0]),
            self.read(at, held[1]),
        ];
        steps.0.push(self.helper(at, Op::If, need.args[0], &inputs));
        self.helper(at, Op::ValueBlock, need.args[0], &steps.0)
    }

    fn built_in_verb(
        &mut self,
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
            Predeclared::Ord if self.class(ty).is_none_or(|class| class == Class::Dec) => {
                return self.chosen_by_compare(at, need, verb, None, values);
            }
            Predeclared::Ord => (
                Op::Builtin(if verb == LEAST {
                    Builtin::Min
                } else {
                    Builtin::Max
                }),
                ty,
            ),
            Predeclared::Hash if self.is_text(ty) => (Op::Builtin(Builtin::StrHash), TypeId::INT),
            Predeclared::Hash if ty == TypeId::BOOL => {
                let inputs = [values[0], self.int(at, 1), self.int(at, 0)];
                return self.helper(at, Op::If, TypeId::INT, &inputs);
            }
            Predeclared::Hash => (Op::Builtin(Builtin::Wrap), TypeId::INT),
            Predeclared::Show | Predeclared::Serialize => return self.formatted(at, values[0]),
            Predeclared::Bounded | Predeclared::Allocator => {
                return self.limit(at, ty, verb == MIN);
            }
        };
        let inputs: Vec<_> = values.iter().map(|&value| self.plain_text(value)).collect();
        self.helper(at, op, result, &inputs)
    }

    fn limit(&mut self, at: NodeId, ty: TypeId, is_least: bool) -> NodeId {
        let number = self.graph.types.integer(ty).and_then(|integer| {
            let width = Width::from(integer);
            Value::integer(if is_least { width.min() } else { width.max() }, integer)
        });
        self.constant(at, ty, number.unwrap_or(Value::Bool(!is_least)))
    }
}

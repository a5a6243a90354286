//! Finds what a call names.
//!
//! `f(..)` is a closure, a user function, a builtin, a verb or a variant. `x.m(..)` is a provider's verb,
//! a module's function, a built-in method, a verb, a user function or a closure in a field. The first
//! that applies is meant.

use super::{Walk, unknown};
use crate::draft::Draft;
use crate::emit;
use crate::names::modules::{ModuleId, Space};
use crate::rules::builtins::intrinsic::{self, Intrinsic};
use crate::rules::builtins::{expect, late_method, method};
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::rules::{call, inference};
use crate::types::former::Former;
use crate::values::convert;
use resid_graph::{Kind, NodeId, Origin, TypeId};

impl Walk<'_> {
    fn site_of(&mut self, node: NodeId, arguments: Vec<NodeId>, expected: TypeId) -> Site {
        Site {
            node,
            receiver: None,
            arguments,
            expected,
            guess: self.guesses.of(node),
        }
    }

    pub fn call(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let site = self.site_of(node, draft.operands(node), expected);
        let name = draft.graph.name(node).expect("a call has a name");
        if let Some(local) = self
            .scope
            .peek(name)
            .filter(|&local| draft.types.is_callable(draft.ty(local)))
        {
            let variable = self.scope.use_variable(draft, node).unwrap_or(local);
            let closure = emit::read(draft, node, variable);
            draft.graph.set_meaning(node, variable);
            call::end_at_callee(draft, closure, draft.graph.span(node).start);
            return call::of_closure(draft, self, &site, closure);
        }
        if let Some(function) = self.reader.names.lookup(draft, Space::Function, node) {
            return call::of_function(draft, self, &site, function.node);
        }
        if let Some(intrinsic) = Intrinsic::named(draft.graph.text(name), site.arguments.len()) {
            // A user function takes over a builtin's name in every module but the library's.
            let namesakes = self.reader.names.modules.namesakes(Space::Function, name);
            return match namesakes
                .first()
                .filter(|_| *draft.origin(node) != Origin::Library)
            {
                Some(function) => call::of_function(draft, self, &site, function.node),
                None => intrinsic::call(draft, self, &site, intrinsic),
            };
        }
        if let Some(verb) =
            self.solver
                .signatures
                .behaviors
                .verb_named(draft, self.reader.names, node)
        {
            return call::of_verb(draft, self, &site, verb);
        }
        self.variant(draft, node, expected).unwrap_or_else(|| {
            let error = unknown::function(draft, self.reader.names, &self.scope, node);
            site::fail_call(draft, self, &site, error)
        })
    }

    pub fn method_call(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let mut arguments = draft.operands(node);
        let written = arguments.remove(0);
        let mut site = self.site_of(node, arguments, expected);
        if let Some(call) = self.call_in_namespace(draft, &site, written) {
            return call;
        } else if self.is_builtin_expect(draft, written) {
            return expect::check(draft, self, &site, written);
        }
        self.guess_receiver(draft, &site, written);
        // These give back their receiver's type, so it can take the expected one.
        let continues = matches!(draft.graph.name_text(node), "push" | "push_char" | "insert")
            && (draft.types.is_builder(expected)
                || matches!(
                    draft.types.former(expected),
                    Some(Former::Map | Former::Set)
                ));
        let receiver = self.expression(
            draft,
            written,
            if continues {
                expected
            } else {
                draft.types.hole
            },
        );
        if draft.any_faulty(&[receiver]) {
            return site::faulty_call(draft, self, &site);
        }
        let is_opaque = self.context.was_opaque(draft, receiver);
        if let Some(call) = (!is_opaque)
            .then(|| method::call(draft, self, &site, receiver))
            .flatten()
        {
            return call;
        }
        let has_fallback = !is_opaque && late_method::exists(draft, node, receiver);
        site.receiver = Some(receiver);
        if let Some(verb) = self
            .solver
            .signatures
            .behaviors
            .verb_named(draft, self.reader.names, node)
            .filter(|&verb| !has_fallback || call::verb_accepts(draft, self.solver, verb, receiver))
        {
            return call::of_verb(draft, self, &site, verb);
        }
        let function = self
            .reader
            .names
            .lookup(draft, Space::Function, node)
            .map(|item| item.node);
        if let Some(function) = function.filter(|&function| {
            !has_fallback || call::accepts(draft, self.solver.signatures, function, receiver)
        }) {
            return call::of_function(draft, self, &site, function);
        }
        site.receiver = None;
        convert::close(draft, receiver);
        if has_fallback {
            return late_method::call(draft, self, &site, receiver)
                .unwrap_or_else(|| draft.faulty(node));
        }
        let error = unknown::method(draft, self.reader.names, node, draft.ty(receiver));
        site::fail_call(draft, self, &site, error)
    }

    /// A receiver is checked before its method is known, so a function of that name can only give it a guess.
    fn guess_receiver(&mut self, draft: &mut Draft, site: &Site, receiver: NodeId) {
        let name = draft.graph.name(site.node).expect("a method has a name");
        let functions = self
            .reader
            .names
            .visible(draft.graph, Space::Function, name);
        let [function] = functions[..] else { return };
        let signature = self.solver.signatures.of(draft, function.node);
        if let Some(first) = signature.params.first() {
            let clues = inference::clues_at(site, &signature);
            let ty = inference::guess(&mut draft.types, first.ty, &Vec::new(), clues);
            self.guesses.add(draft, receiver, ty);
        }
    }

    /// Whether the receiver of a method calls `expect`, and nothing hides the builtin.
    fn is_builtin_expect(&self, draft: &Draft, receiver: NodeId) -> bool {
        let name = draft
            .graph
            .name(receiver)
            .filter(|_| draft.graph.kind(receiver) == Kind::Call);
        let Some(name) = name.filter(|&name| draft.graph.text(name) == "expect") else {
            return false;
        };
        let local = self.scope.peek(name);
        !local.is_some_and(|local| draft.types.is_callable(draft.ty(local)))
            && self
                .reader
                .names
                .modules
                .namesakes(Space::Function, name)
                .is_empty()
    }

    /// A call through an import alias or a provider, unless a variable hides that name.
    fn call_in_namespace(
        &mut self,
        draft: &mut Draft,
        site: &Site,
        receiver: NodeId,
    ) -> Option<NodeId> {
        let name = draft
            .graph
            .name(receiver)
            .filter(|_| draft.graph.kind(receiver) == Kind::Ref)?;
        if self.scope.peek(name).is_some() {
            return None;
        }
        Some(match self.reader.names.aliased_module(name) {
            Some(module) => self.call_in_module(draft, site, receiver, module),
            None => intrinsic::call_provider(
                draft,
                self,
                site,
                receiver,
                draft.graph.text(name).parse().ok()?,
            ),
        })
    }

    fn call_in_module(
        &mut self,
        draft: &mut Draft,
        site: &Site,
        alias: NodeId,
        module: ModuleId,
    ) -> NodeId {
        let name = draft.graph.name(site.node).expect("a method has a name");
        draft
            .graph
            .set_def(alias, Some(draft.graph.program.units[module]));
        if let Some(function) = self
            .reader
            .names
            .exported(draft.graph, module, Space::Function, name)
            .first()
        {
            return call::of_function(draft, self, site, function.node);
        }
        if let Some(verb) = self
            .reader
            .names
            .exported(draft.graph, module, Space::Verb, name)
            .first()
            .and_then(|item| self.solver.signatures.behaviors.verb_of(item.node))
        {
            return call::of_verb(draft, self, site, verb);
        }
        let message = format!(
            "the module {} does not export {}",
            draft.quoted_name(alias),
            draft.quoted_name(site.node)
        );
        let error = draft.error(site.node, message);
        let error = match self
            .reader
            .names
            .modules
            .namesakes(Space::Function, name)
            .iter()
            .find(|item| item.module == module)
        {
            Some(private) => error
                .related(draft.header_span(private.node), "this is private")
                .hint("write `pub` before its declaration")
                .edit(draft.graph.span(private.node).before(), "pub "),
            None => draft.errors.with_near_name(
                error,
                draft.graph.text(name),
                self.reader
                    .names
                    .modules
                    .names_in(draft.graph, Space::Function),
            ),
        };
        site::fail_call(draft, self, site, error)
    }
}

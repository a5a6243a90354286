//! Copies of templates: a generic function at concrete types, and a default or a constraint at a use.
//!
//! A copy is the parsed text again, with derive edges, and is checked like any other text.

use crate::behavior::Override;
use crate::checker::{Checker, Context, Mode};
use crate::types::Bindings;
use resid_graph::{Flags, NodeId, Op, Rule, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// A type argument with more parts than this is taken to grow without end.
pub(crate) const MAX_ARGUMENT_PARTS: u32 = 500;
/// Copies may have this many nodes, and `COPIES_PER_NODE` more for each that was parsed.
const EXTRA_NODES: usize = 500_000;
const COPIES_PER_NODE: usize = 8;

#[derive(Default)]
pub(crate) struct Copies {
    /// The generic functions with errors, whose copies would only repeat them.
    pub faulty_templates: FxHashSet<NodeId>,
    /// The checked default of each parameter that has one.
    pub defaults: Vec<NodeId>,
    made: FxHashMap<(NodeId, Bindings, Vec<Override>), NodeId>,
    unchecked: Vec<(NodeId, Context)>,
    /// The defaults and constraints that are being checked, innermost last.
    expanding: Vec<NodeId>,
    copied_nodes: usize,
    /// Set once a limit has been reported.
    exhausted: bool,
}

impl Checker<'_> {
    /// The function that runs when `user` calls this one with these type arguments.
    pub fn instantiate(
        &mut self,
        user: NodeId,
        function: NodeId,
        bindings: &Bindings,
        overrides: Vec<Override>,
    ) -> NodeId {
        let signature = self.signature(function);
        let is_plain = signature.generics.is_empty() && overrides.is_empty();
        if is_plain || self.context.mode == Mode::Template || self.copies.exhausted {
            return function;
        }
        let generics = signature.generics.iter();
        let bindings: Bindings = generics
            .map(|&generic| (generic, self.substitute(generic, bindings)))
            .collect();
        let key = (function, bindings, overrides);
        if let Some(&copy) = self.copies.made.get(&key) {
            return copy;
        }
        let (_, bindings, overrides) = key.clone();
        let grows = bindings
            .iter()
            .any(|&(_, ty)| self.traits(ty).size > MAX_ARGUMENT_PARTS);
        if grows || self.has_copied_too_much() {
            self.report_endless(user, function);
            return function;
        }
        let copy = self.copy(function, Rule::Instantiate);
        let needs = signature
            .needs
            .iter()
            .map(|need| self.substitute_need(need, &bindings))
            .collect();
        let module = self.module_of(function);
        let context = Context {
            mode: Mode::Copy,
            function: Some(function),
            bindings,
            needs,
            overrides,
            ..Context::of(module)
        };
        self.copies.made.insert(key, copy);
        self.copies.unchecked.push((copy, context));
        copy
    }

    fn has_copied_too_much(&self) -> bool {
        // The last file's root is the last node that was parsed.
        let parsed = self
            .graph
            .program
            .units
            .iter()
            .max()
            .map_or(0, |unit| unit.index());
        self.copies.copied_nodes > EXTRA_NODES + COPIES_PER_NODE * parsed
    }

    fn report_endless(&mut self, user: NodeId, template: NodeId) {
        self.copies.exhausted = true;
        let error = self
            .coded(
                "E0228",
                user,
                "the program needs too many copies of generic code or defaults",
            )
            .label("this needs ever more copies")
            .related(self.header_span(template), "of this")
            .hint("a recursive call must not wrap its type parameters in larger types");
        // The types of the copy at hand are too large to help.
        self.within(Context::default(), |this| this.report(user, error));
    }

    /// Checks every copy that has been asked for. The newest goes first, so endless growth shows soon.
    pub fn check_copies(&mut self) {
        while let Some((copy, context)) = self.copies.unchecked.pop() {
            if !self.copies.exhausted
                && !self
                    .copies
                    .faulty_templates
                    .contains(&self.graph.origin(copy))
            {
                self.within(context, |this| {
                    this.read_signature(copy);
                    this.check_body(copy);
                });
            }
        }
    }

    /// Checks a default or a constraint where it is declared.
    pub fn check_template(
        &mut self,
        template: NodeId,
        check: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        self.copies.expanding.push(template);
        let checked = check(self);
        self.copies.expanding.pop();
        self.templates.push(checked);
        checked
    }

    /// Checks a copy of a default or a constraint for `user`, with the names of its own module.
    pub fn expand(
        &mut self,
        user: NodeId,
        template: NodeId,
        bindings: Bindings,
        check: impl FnOnce(&mut Self, NodeId) -> NodeId,
    ) -> NodeId {
        if self.copies.expanding.contains(&template) {
            let error = self
                .error(user, "this expression needs its own value")
                .hint("a default or a constraint cannot lead back to itself");
            self.report(user, error);
            self.copies.exhausted = true;
        } else if self.has_copied_too_much() && !self.copies.exhausted {
            self.report_endless(user, template);
        }
        if self.copies.exhausted {
            return self.helper(user, Op::None, TypeId::NONE, &[]);
        }
        let copy = self.copy(template, Rule::Elaborate);
        let mode = if self.context.mode == Mode::Template {
            Mode::Template
        } else {
            Mode::Plain
        };
        let needs = self.context.needs.clone();
        let context = Context {
            mode,
            bindings,
            needs,
            ..Context::of(self.module_of(template))
        };
        self.copies.expanding.push(template);
        let checked = self.within(context, |this| check(this, copy));
        self.copies.expanding.pop();
        checked
    }

    /// Parsed text again, as yet without meaning.
    fn copy(&mut self, node: NodeId, rule: Rule) -> NodeId {
        let operands: Vec<_> = self
            .operands(node)
            .into_iter()
            .map(|operand| self.copy(operand, rule))
            .collect();
        let copy = self.graph.add_derived(node, rule, &operands);
        self.copies.copied_nodes += 1;
        self.graph.set_def(copy, None);
        let written = Flags::PUBLIC.0 | Flags::RESIDUAL.0;
        self.graph
            .set_flags(copy, Flags(self.graph.flags(node).0 & written));
        self.define(copy, Op::None, TypeId::NONE, &[])
    }

    /// In a copy, the type that an expression has in the generic function.
    pub fn generic_type(&self, node: NodeId) -> Option<TypeId> {
        (self.context.mode == Mode::Copy).then(|| self.ty(self.graph.origin(node)))
    }

    /// Whether the generic function knows nothing of this expression's type. The copy must then treat
    /// it as the original did, even where its concrete type has operators and methods of its own.
    pub fn was_opaque(&self, node: NodeId) -> bool {
        self.generic_type(node)
            .is_some_and(|ty| self.is_parameter(ty))
    }
}

//! Copies of templates: a generic function at concrete types, and a default or a constraint at a use.
//!
//! A copy is the parsed text again, with derive edges, and is checked like any other text.

use crate::declared::need::Override;
use crate::draft::Draft;
use crate::types::table::Bindings;
use crate::validity::MAX_ARGUMENT_PARTS;
use resid_graph::{Flags, NodeId, Op, Rule, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Copies may have this many nodes, and `COPIES_PER_NODE` more for each that was parsed.
const EXTRA_NODES: usize = 500_000;

const COPIES_PER_NODE: usize = 8;

/// What tells one copy of a function from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub function: NodeId,
    pub bindings: Bindings,
    pub overrides: Vec<Override>,
}

#[derive(Default)]
pub(crate) struct Copies {
    /// Code that was checked only for its errors, as each use makes a copy of it: generic functions,
    /// defaults and constraints. It loses its ops at the end.
    pub templates: Vec<NodeId>,
    /// The generic functions with errors, whose copies would only repeat them.
    pub faulty_templates: FxHashSet<NodeId>,
    /// The checked default of each parameter that has one.
    pub defaults: Vec<NodeId>,
    /// The defaults and constraints that are being checked, innermost last.
    pub expanding: Vec<NodeId>,
    made: FxHashMap<Request, NodeId>,
    unchecked: Vec<(NodeId, Request)>,
    copied_nodes: usize,
    /// Set once a limit has been reported.
    exhausted: bool,
}

impl Copies {
    /// The copy that `user` asks for, which is checked later. Past a limit it is the function itself.
    pub fn copy_for(&mut self, draft: &mut Draft, user: NodeId, request: Request) -> NodeId {
        if self.exhausted {
            return request.function;
        } else if let Some(&copy) = self.made.get(&request) {
            return copy;
        }
        let grows = request
            .bindings
            .iter()
            .any(|&(_, ty)| draft.types.traits(ty).size > MAX_ARGUMENT_PARTS);
        if grows || self.has_copied_too_much(draft) {
            self.report_endless(draft, user, request.function);
            return request.function;
        }
        let copy = self.copy(draft, request.function, Rule::Instantiate);
        self.made.insert(request.clone(), copy);
        self.unchecked.push((copy, request));
        copy
    }

    /// A copy that is still to be checked. The newest goes first, so endless growth shows soon.
    pub fn next_unchecked(&mut self) -> Option<(NodeId, Request)> {
        std::iter::from_fn(|| self.unchecked.pop()).find(|(_, request)| {
            !self.exhausted && !self.faulty_templates.contains(&request.function)
        })
    }

    /// A copy of a default or a constraint for `user`, unless that would never end.
    pub fn copy_template(
        &mut self,
        draft: &mut Draft,
        user: NodeId,
        template: NodeId,
    ) -> Option<NodeId> {
        if self.expanding.contains(&template) {
            let error = draft
                .error(user, "this expression needs its own value")
                .hint("a default or a constraint cannot lead back to itself");
            draft.report(user, error);
            self.exhausted = true;
        } else if self.has_copied_too_much(draft) && !self.exhausted {
            self.report_endless(draft, user, template);
        }
        (!self.exhausted).then(|| self.copy(draft, template, Rule::Elaborate))
    }

    fn has_copied_too_much(&self, draft: &Draft) -> bool {
        // The last file's root is the last node that was parsed.
        let parsed = draft
            .graph
            .program
            .units
            .iter()
            .max()
            .map_or(0, |unit| unit.index());
        self.copied_nodes > EXTRA_NODES + COPIES_PER_NODE * parsed
    }

    fn report_endless(&mut self, draft: &mut Draft, user: NodeId, template: NodeId) {
        self.exhausted = true;
        let error = draft
            .coded(
                "E0228",
                user,
                "the program needs too many copies of generic code or defaults",
            )
            .label("this needs ever more copies")
            .related(draft.header_span(template), "of this")
            .hint("a recursive call must not wrap its type parameters in larger types");
        // The types of the copy at hand are too large to help.
        let outer = draft.errors.copy.take();
        draft.report(user, error);
        draft.errors.copy = outer;
    }

    /// Parsed text again, as yet without meaning.
    fn copy(&mut self, draft: &mut Draft, node: NodeId, rule: Rule) -> NodeId {
        let operands: Vec<_> = draft
            .operands(node)
            .into_iter()
            .map(|operand| self.copy(draft, operand, rule))
            .collect();
        let copy = draft.graph.add_derived(node, rule, &operands);
        self.copied_nodes += 1;
        draft.graph.set_def(copy, None);
        let written = Flags::PUBLIC.0 | Flags::RESIDUAL.0;
        draft
            .graph
            .set_flags(copy, Flags(draft.graph.flags(node).0 & written));
        draft.define(copy, Op::None, TypeId::NONE, &[])
    }
}

/// Takes the ops from code that never runs. Its types and defs stay, for the tools.
pub(crate) fn retire_templates(draft: &mut Draft, mut pending: Vec<NodeId>) {
    while let Some(node) = pending.pop() {
        pending.extend(draft.graph.inputs(node));
        pending.extend(
            draft
                .graph
                .def(node)
                .filter(|_| draft.graph.op(node) == Op::MakeClosure),
        );
        draft.define(node, Op::None, draft.ty(node), &[]);
        draft
            .graph
            .set_flags(node, Flags(draft.graph.flags(node).0 & !Flags::STOP.0));
    }
}

//! Builders are linear: on every path, each is used exactly once.

use crate::draft::Draft;
use crate::validity;
use resid_graph::{Builtin, Diagnostic, NodeId, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// The builders that are still to be used on a path; `None` once the path has ended.
type Unused = Option<Vec<NodeId>>;

/// Checks the builders of a function without errors, and those of its lambdas.
pub(crate) fn check(draft: &mut Draft, function: NodeId) {
    let (ranks, last_use, blamed) = Default::default();
    let mut walk = Paths {
        draft,
        unused: Some(Vec::new()),
        ranks,
        loop_start: 0,
        last_use,
        blamed,
    };
    walk.scope(function, |walk| walk.inputs(function));
}

/// Reports a value that is thrown away, if it is a builder.
pub(crate) fn refuse_dropped(draft: &mut Draft, value: NodeId) {
    if draft.types.is_builder(draft.ty(value)) {
        let error = draft.coded("E0401", value, "this builder is dropped")
                .hint("`push` hands back the builder to go on with: bind it, or end with `finish()` or `discard()`");
        draft.report(value, error);
    }
}

/// Follows every path through one function.
struct Paths<'c, 'g> {
    draft: &'c mut Draft<'g>,
    unused: Unused,
    /// Each builder's position in order of declaration.
    ranks: FxHashMap<NodeId, usize>,
    /// Builders of a lower rank than this were made outside the innermost loop.
    loop_start: usize,
    last_use: FxHashMap<NodeId, NodeId>,
    blamed: FxHashSet<NodeId>,
}

impl Paths<'_, '_> {
    fn inputs(&mut self, node: NodeId) {
        for position in 0..self.draft.graph.inputs(node).len() {
            self.node(self.draft.graph.inputs(node)[position]);
        }
    }

    fn node(&mut self, node: NodeId) {
        let graph = &*self.draft.graph;
        match graph.op(node) {
            Op::Local => self.consume(node),
            Op::Bind | Op::Param => {
                self.inputs(node);
                self.declare(node);
            }
            Op::Block | Op::ValueBlock => self.scope(node, |walk| walk.inputs(node)),
            Op::If | Op::Match | Op::And | Op::Or | Op::OrElse => self.choice(node),
            Op::While | Op::ForRange { .. } | Op::ForEach => self.repetition(node),
            Op::MakeClosure => self.closure(node),
            op @ (Op::Return | Op::Break | Op::Continue) => {
                self.inputs(node);
                self.drop_from(
                    if op == Op::Return { 0 } else { self.loop_start },
                    node,
                    "this leaves without using it",
                );
                self.unused = None;
            }
            Op::Builtin(Builtin::Abort) => {
                self.inputs(node);
                self.unused = None;
            }
            Op::Try => {
                self.inputs(node);
                for builder in self.unused.clone().unwrap_or_default() {
                    if self.draft.types[self.draft.ty(builder)] == Type::StrBuf(None) {
                        self.dropped(builder, node, "this may leave without using it");
                    }
                }
            }
            Op::List | Op::Set | Op::Map | Op::Variant(_) | Op::FieldInit(_) => {
                for part in graph.inputs(node).to_vec() {
                    self.node(part);
                    validity::refuse_nested_builder(self.draft, part, self.draft.ty(part));
                }
            }
            _ => self.inputs(node),
        }
    }

    fn declare(&mut self, variable: NodeId) {
        if self.draft.types.is_builder(self.draft.ty(variable)) {
            self.ranks.insert(variable, self.ranks.len());
            self.unused
                .iter_mut()
                .for_each(|unused| unused.push(variable));
        }
    }

    fn consume(&mut self, user: NodeId) {
        let Some((builder, &rank)) = self
            .draft
            .graph
            .def(user)
            .and_then(|def| Some((def, self.ranks.get(&def)?)))
        else {
            return;
        };
        let Some(unused) = &mut self.unused else {
            return;
        };
        let was_unused = unused
            .iter()
            .rposition(|&other| other == builder)
            .map(|position| unused.remove(position));
        let earlier = self.last_use.insert(builder, user);
        if rank < self.loop_start {
            self.used_inside(builder, user, "loop");
        } else if let (None, Some(earlier)) = (was_unused, earlier) {
            let error = self
                .draft
                .coded(
                    "E0402",
                    user,
                    format!(
                        "the builder {} is used twice",
                        self.draft.quoted_name(builder)
                    ),
                )
                .label("used again here")
                .related(self.draft.graph.span(earlier), "first used here")
                .hint("`push` hands back the builder to go on with: bind that, and use it instead");
            self.blame(builder, user, error);
        }
    }

    fn used_inside(&mut self, builder: NodeId, user: NodeId, place: &str) {
        let message = format!(
            "the builder {} is used in a {place}, but made outside it",
            self.draft.quoted_name(builder)
        );
        let error = self
            .draft
            .coded("E0403", user, message)
            .label("this could run more than once")
            .related(self.draft.graph.span(builder), "made here")
            .hint("pass the builder through a recursive function instead");
        self.blame(builder, user, error);
    }

    fn scope(&mut self, node: NodeId, work: impl FnOnce(&mut Self)) {
        let first = self.ranks.len();
        work(self);
        self.drop_from(first, node, "");
    }

    /// Reports and forgets the unused builders from this rank on.
    fn drop_from(&mut self, rank: usize, at: NodeId, why: &str) {
        while let Some(builder) = self
            .unused
            .as_mut()
            .and_then(|unused| unused.pop_if(|last| self.ranks[last] >= rank))
        {
            self.dropped(builder, at, why);
        }
    }

    /// Blames `at` for the reason given, or without one the builder's declaration.
    fn dropped(&mut self, builder: NodeId, at: NodeId, why: &str) {
        let draft = &*self.draft;
        let message = format!("the builder {} is dropped", draft.quoted_name(builder));
        let (blamed, error) = match why {
            "" => (
                builder,
                draft
                    .coded("E0401", builder, message)
                    .label("it is never used"),
            ),
            _ => {
                let error = Diagnostic::new("E0401", draft.header_span(at), message);
                (
                    at,
                    error
                        .label(why)
                        .related(draft.graph.span(builder), "made here"),
                )
            }
        };
        self.blame(
            builder,
            blamed,
            error.hint("on every path, pass it on or end with `finish()` or `discard()`"),
        );
    }

    fn blame(&mut self, builder: NodeId, node: NodeId, error: Diagnostic) {
        if self.blamed.insert(builder) {
            self.draft.report(node, error);
        }
    }

    fn choice(&mut self, node: NodeId) {
        let branches = self.draft.graph.after_subject(node).to_vec();
        self.node(self.draft.graph.subject(node));
        let before = self.unused.take();
        let mut outcomes = Vec::new();
        for &branch in &branches {
            self.unused = before.clone();
            self.node(branch);
            outcomes.extend(self.unused.take());
        }
        let may_skip_all = branches.len() == 1 && self.draft.graph.op(node) != Op::Match;
        outcomes.extend(before.filter(|_| may_skip_all));
        let is_everywhere =
            |builder: &NodeId| outcomes.iter().all(|outcome| outcome.contains(builder));
        if outcomes.windows(2).any(|pair| pair[0] != pair[1]) {
            for &builder in outcomes
                .iter()
                .flatten()
                .filter(|builder| !is_everywhere(builder))
            {
                self.dropped(builder, node, "only some paths through this use it");
            }
        }
        self.unused = outcomes.pop();
    }

    fn repetition(&mut self, node: NodeId) {
        let mut repeated = self.draft.graph.inputs(node).to_vec();
        if self.draft.graph.op(node) != Op::While {
            repeated
                .drain(..repeated.len() - 1)
                .for_each(|input| self.node(input));
        }
        let outer = std::mem::replace(&mut self.loop_start, self.ranks.len());
        let before = self.unused.clone();
        repeated.into_iter().for_each(|input| self.node(input));
        (self.loop_start, self.unused) = (outer, before);
    }

    fn closure(&mut self, node: NodeId) {
        let Some(code) = self.draft.graph.def(node) else {
            return;
        };
        for capture in self.draft.graph.captures(code).to_vec() {
            let graph = &*self.draft.graph;
            if let Some(builder) = graph
                .def(capture)
                .filter(|outer| self.ranks.contains_key(outer))
            {
                let user = graph
                    .descendants(graph.body(code))
                    .find(|&user| graph.def(user) == Some(capture));
                self.used_inside(builder, user.unwrap_or(node), "closure");
            }
        }
        check(self.draft, code);
    }
}

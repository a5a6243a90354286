//! Which statement and which lexical scope each byte of a function belongs to.
//!
//! Invariant: at an anchor, the scopes hold what `Graph::variables_in_scope` lists. A scope opens
//! after the node that binds its variables, so none is visible before it has its value.

use resid_graph::{AnchorKind, Code, Graph, NodeId, Op};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A function's scopes and statements.
pub(super) struct Outline {
    /// The function's own first, and each after its parent.
    pub scopes: Vec<Scope>,
    /// In order of offset, from the first anchor on.
    pub marks: Vec<Mark>,
}

/// Variables that come into view together.
#[derive(Default)]
pub(super) struct Scope {
    pub parent: usize,
    pub variables: Vec<NodeId>,
    /// Whether it holds just the anchor at the end of a loop's round.
    pub is_round: bool,
    /// In order, and within those of the parent. The function's own scope lists none.
    pub ranges: Vec<Range<u32>>,
}

/// Where the code of a node starts.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub offset: u32,
    pub node: NodeId,
    /// The innermost stop that holds the node.
    pub statement: NodeId,
    /// Whether a debugger is to stop here.
    pub is_stop: bool,
    scope: usize,
}

#[derive(Clone, Copy)]
struct Place {
    scope: usize,
    statement: NodeId,
}

impl Outline {
    pub(super) fn new(graph: &Graph, code: &Code) -> Self {
        let own = Scope {
            variables: visible(graph, graph.formals(code.function)),
            ..Scope::default()
        };
        let mut outline = Self {
            scopes: vec![own],
            marks: Vec::new(),
        };
        let places = outline.place_nodes(graph, code.function);
        outline.mark(code, &places);
        outline.cover(code.size());
        outline
    }

    /// The offset from which the parameters are in their slots, if the function has a statement.
    pub(super) fn body_start(&self) -> Option<u32> {
        self.marks.first().map(|mark| mark.offset)
    }

    fn open(&mut self, scope: Scope) -> usize {
        self.scopes.push(scope);
        self.scopes.len() - 1
    }

    fn place_nodes(&mut self, graph: &Graph, function: NodeId) -> FxHashMap<NodeId, Place> {
        let mut places = FxHashMap::default();
        let mut pending = vec![(
            graph.body(function),
            Place {
                scope: 0,
                statement: function,
            },
        )];
        while let Some((node, mut place)) = pending.pop() {
            let (op, inputs) = (graph.op(node), graph.inputs(node));
            if graph.is_stop(node) {
                place.statement = node;
            } else if op == Op::Const && inputs.is_empty() {
                // It may be shared, so its code counts as part of what comes before it.
                continue;
            }
            places.insert(node, place);

            let mut inner = place;
            for (position, &input) in inputs.iter().enumerate() {
                let is_else = op == Op::If && position == 2;
                pending.push((input, if is_else { place } else { inner }));
                // A pattern's variables appear together, once its user has stored them all.
                if matches!(op, Op::Pattern(_) | Op::Unpack) {
                    continue;
                }
                let variables = match graph.op(input).is_variable() {
                    true => visible(graph, &[input]),
                    false => visible(graph, graph.declared_by(input)),
                };
                if !variables.is_empty() {
                    inner.scope = self.open(Scope {
                        parent: inner.scope,
                        variables,
                        ..Scope::default()
                    });
                }
            }
        }
        places
    }

    /// Merges the function's anchors with its ranges. Bytes of no placed node get no mark.
    fn mark(&mut self, code: &Code, places: &FxHashMap<NodeId, Place>) {
        let Some(first) = code.anchors.first() else {
            return;
        };
        let anchors = code
            .anchors
            .iter()
            .map(|anchor| (anchor.offset, anchor.node, Some(anchor.kind)));
        let ranges = code
            .ranges
            .iter()
            .map(|range| (range.start, range.node, None));
        let mut starts: Vec<_> = anchors
            .chain(ranges)
            .filter(|start| start.0 >= first.offset)
            .collect();
        starts.sort_by_key(|start| start.0);
        starts.dedup_by_key(|start| start.0);

        for (offset, node, anchor) in starts {
            let Some(&Place {
                mut scope,
                statement,
            }) = places.get(&node)
            else {
                continue;
            };
            // Debuggers bind a line once in each scope, and a loop's line must stop every round.
            if anchor == Some(AnchorKind::Round) {
                scope = self.open(Scope {
                    parent: scope,
                    is_round: true,
                    ..Scope::default()
                });
            }
            let is_stop = matches!(anchor, Some(AnchorKind::Stop | AnchorKind::Round));
            self.marks.push(Mark {
                offset,
                node,
                statement,
                is_stop,
                scope,
            });
        }
    }

    /// Gives each scope its ranges, touching only the scopes that begin or end at each mark.
    fn cover(&mut self, size: u32) {
        let moves = self.marks.iter().map(|mark| (mark.offset, mark.scope));
        let mut current = 0;
        for (offset, target) in moves.chain([(size, 0)]) {
            let (mut left, mut entered) = (current, target);
            // A scope comes after its parent, so the later of two is not their common ancestor.
            while left != entered {
                if left > entered {
                    let scope = &mut self.scopes[left];
                    scope.ranges.last_mut().expect("the scope was entered").end = offset;
                    left = scope.parent;
                } else {
                    let scope = &mut self.scopes[entered];
                    scope.ranges.push(offset..offset);
                    entered = scope.parent;
                }
            }
            current = target;
        }
    }
}

fn visible(graph: &Graph, variables: &[NodeId]) -> Vec<NodeId> {
    let named = variables
        .iter()
        .filter(|&&variable| !graph.is_hidden(variable));
    named.copied().collect()
}

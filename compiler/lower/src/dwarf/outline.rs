//! Which statement and which lexical scope each byte of a function belongs to.
//!
//! Invariant: at an anchor, the scopes hold what `Graph::variables_in_scope` lists. A scope opens
//! after the node that binds its variables, so none is visible before it has its value.

use resid_graph::{AnchorKind, Code, Graph, InlinedCall, NodeId, Op};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A function's scopes and statements.
pub(super) struct Outline {
    /// The function's own first, and each after its parent.
    pub scopes: Vec<Scope>,
    /// In order of offset, from the first anchor on; so optimised code has none.
    pub marks: Vec<Mark>,
    is_optimised: bool,
}

/// Variables that come into view together.
#[derive(Default)]
pub(super) struct Scope {
    pub parent: usize,
    pub variables: Vec<NodeId>,
    /// Whether it holds just the anchor at the end of a loop's round.
    pub is_round: bool,
    /// The call that it is the body of.
    pub inlined: Option<InlinedCall>,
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
            is_optimised: code.is_optimised,
        };
        let places = outline.place_nodes(graph, code.function, 0);
        if code.is_optimised {
            let moves = outline.place_inlined(graph, code, places);
            cover(&mut outline.scopes, moves, code.size());
        } else {
            outline.mark(code, &places);
            let moves = outline.marks.iter().map(|mark| (mark.offset, mark.scope));
            cover(&mut outline.scopes, moves, code.size());
        }
        outline
    }

    /// Adds the scopes of each inlined call, and gives the start and the scope of each range.
    fn place_inlined(
        &mut self,
        graph: &Graph,
        code: &Code,
        own: FxHashMap<NodeId, Place>,
    ) -> Vec<(u32, usize)> {
        // For the function and then each call: its outermost scope, and the places of its nodes.
        let mut bodies = vec![(0, own)];
        let scope_of = |bodies: &[(usize, FxHashMap<_, Place>)], node, inlined: Option<u32>| {
            let (outermost, places) = &bodies[inlined.map_or(0, |it| it as usize + 1)];
            places.get(&node).map_or(*outermost, |place| place.scope)
        };
        for &inlined in &code.inlined {
            let scope = self.open(Scope {
                parent: scope_of(&bodies, inlined.call, inlined.outer),
                variables: visible(graph, graph.formals(inlined.function)),
                inlined: Some(inlined),
                ..Scope::default()
            });
            bodies.push((scope, self.place_nodes(graph, inlined.function, scope)));
        }
        let ranges = code.ranges.iter();
        ranges
            .map(|range| (range.start, scope_of(&bodies, range.node, range.inlined)))
            .collect()
    }

    /// The offset from which the parameters are in their slots, if the function has a statement.
    pub(super) fn body_start(&self) -> Option<u32> {
        self.marks.first().map(|mark| mark.offset)
    }

    fn open(&mut self, scope: Scope) -> usize {
        self.scopes.push(scope);
        self.scopes.len() - 1
    }

    fn place_nodes(
        &mut self,
        graph: &Graph,
        function: NodeId,
        scope: usize,
    ) -> FxHashMap<NodeId, Place> {
        let mut places = FxHashMap::default();
        let mut pending = vec![(
            graph.body(function),
            Place {
                scope,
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
                let mut variables = match graph.op(input).is_variable() {
                    true => visible(graph, &[input]),
                    false => visible(graph, graph.declared_by(input)),
                };
                variables.retain(|&it| !self.is_optimised || graph.value(it).is_some());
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
}

/// Gives each scope its ranges, from the offsets at which the code moves to another. It touches only
/// the scopes that begin or end at each.
fn cover(scopes: &mut [Scope], moves: impl IntoIterator<Item = (u32, usize)>, size: u32) {
    let mut current = 0;
    for (offset, target) in moves.into_iter().chain([(size, 0)]) {
        let (mut left, mut entered) = (current, target);
        // A scope comes after its parent, so the later of two is not their common ancestor.
        while left != entered {
            if left > entered {
                let scope = &mut scopes[left];
                scope.ranges.last_mut().expect("the scope was entered").end = offset;
                left = scope.parent;
            } else {
                let scope = &mut scopes[entered];
                scope.ranges.push(offset..offset);
                entered = scope.parent;
            }
        }
        current = target;
    }
}

fn visible(graph: &Graph, variables: &[NodeId]) -> Vec<NodeId> {
    let named = variables
        .iter()
        .filter(|&&variable| !graph.is_hidden(variable));
    named.copied().collect()
}

//! How an operation gets at each of its inputs.
//!
//! Invariant: an operation touches a place only when it runs, after all its other inputs. So in
//! `xs.with(i, xs[i] + 1)` the first `xs` is the last use. The same goes for an input that updates
//! a place, so `xs.with(i, xs[j]).with(j, xs[i])` reads both elements before it stores either.

use super::demand::{Demand, Demands};
use super::place::Place;
use crate::plan::Plan;
use resid_graph::{Builtin, NodeId, Op};
use smallvec::SmallVec;

/// So many levels of an expression are searched for elements, or for anything that could free one.
const MAX_DEPTH: usize = 6;
/// A longer chain of updates is computed in its turn.
const MAX_UPDATES: usize = 8;

/// The way to one input.
#[derive(Clone, Debug)]
pub(crate) enum Access {
    /// It is computed in its turn.
    Computed,
    /// It is read from a place.
    Stored(Place),
    /// It is an element inside the place, or a field of one, and is used without being counted.
    Element(Place),
    /// It is the collection in a place, with updates.
    Updated(Updates),
}

/// Updates of a collection that lies in a place. All that can abort or stop in them is in their
/// arguments and their index checks, so the storing itself can happen at any later time.
#[derive(Clone, Debug)]
pub(crate) struct Updates {
    /// The node that names the place.
    pub reader: NodeId,
    pub place: Place,
    /// Each `ListWith`, `ListPush`, `ListSlice` or `MapInsert`, innermost first.
    pub steps: Vec<NodeId>,
}

impl Access {
    /// The way to each input of an operation, and what the operation does to it.
    pub fn to_inputs(
        plan: &Plan,
        demands: &Demands,
        node: NodeId,
    ) -> SmallVec<[(Self, Demand); 3]> {
        let inputs = plan.graph.inputs(node);
        let demands = (0..inputs.len()).map(|position| demands.at(plan, node, position));
        let mut accesses: SmallVec<[_; 3]> = demands.map(|it| (Self::Computed, it)).collect();
        // An element that is lent keeps its list in use, which would make an update share the list.
        let mut is_quiet = accesses.iter().all(|access| access.1 == Demand::Read);
        for (position, &input) in inputs.iter().enumerate().rev() {
            accesses[position].0 = Self::to(plan, input, is_quiet);
            is_quiet = is_quiet && position > 0 && updates_nothing(plan, input, MAX_DEPTH);
        }
        accesses
    }

    /// The way to one value, which may be an element if nothing is updated while it is in use.
    pub fn to(plan: &Plan, node: NodeId, is_quiet: bool) -> Self {
        if !plan.is_counted(plan.graph.ty(node)) {
            Self::Computed
        } else if let Some(place) = Place::read_by(plan, node) {
            Self::Stored(place)
        } else if let Some(updates) = Updates::ending_in(plan, node) {
            Self::Updated(updates)
        } else if is_quiet && let Some(place) = container(plan, node) {
            Self::Element(place)
        } else {
            Self::Computed
        }
    }
}

impl Updates {
    fn ending_in(plan: &Plan, input: NodeId) -> Option<Self> {
        use Builtin::{ListPush, ListSlice, ListWith, MapInsert};
        let graph = plan.graph;
        let mut reader = match graph.op(input) {
            Op::FieldInit(_) => graph.sole_input(input),
            _ => input,
        };
        let mut steps = Vec::new();
        while let Op::Builtin(ListWith | ListPush | ListSlice | MapInsert) = graph.op(reader)
            && steps.len() < MAX_UPDATES
        {
            steps.insert(0, reader);
            reader = graph.method(reader).receiver;
        }
        let place = Place::read_by(plan, reader).filter(|_| !steps.is_empty())?;
        let stops = (steps.iter().chain([&reader, &input])).any(|&node| graph.is_stop(node));
        // An index is checked in its turn, against the length that the list has in its place.
        let is_with = |step: &&NodeId| graph.op(**step) == Op::Builtin(ListWith);
        let needs_new_length = steps.iter().skip_while(is_with).any(|it| is_with(&it));
        (!stops && !needs_new_length).then_some(Self {
            reader,
            place,
            steps,
        })
    }
}

/// The place from which a chain of indices and fields starts.
fn container(plan: &Plan, mut node: NodeId) -> Option<Place> {
    let graph = plan.graph;
    for _ in 0..MAX_DEPTH {
        let (Op::Field(_) | Op::Builtin(Builtin::ListIndex)) = graph.op(node) else {
            return None;
        };
        node = graph.subject(node);
        if let Some(place) = Place::read_by(plan, node) {
            return Some(place);
        }
    }
    None
}

fn updates_nothing(plan: &Plan, node: NodeId, depth: usize) -> bool {
    let graph = plan.graph;
    let reads_only = match graph.op(node) {
        Op::Const | Op::FoldedCall | Op::Local => return true,
        Op::Pass | Op::Field(_) | Op::Convert | Op::Unary(_) => true,
        Op::Builtin(Builtin::ListIndex | Builtin::ListLen | Builtin::StrLen) => true,
        Op::Binary(_) => !plan.is_counted(graph.ty(node)),
        _ => false,
    };
    let mut inputs = graph.inputs(node).iter();
    reads_only && depth > 0 && inputs.all(|&input| updates_nothing(plan, input, depth - 1))
}

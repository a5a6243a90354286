//! Chains of updates, such as `xs.with(i, a).with(j, b)`, whose storing can be put off.

use super::Place;
use crate::plan::Plan;
use resid_graph::{Builtin, NodeId, Op};

/// No longer chain waits.
const MAX_UPDATES: usize = 8;

/// Updates of a collection that lies in a place. All that can abort or stop in them is in their
/// further inputs and their index checks, so the storing itself can happen at any later time.
#[derive(Clone, Debug)]
pub(crate) struct Updates {
    /// The node that names the place.
    pub reader: NodeId,
    pub place: Place,
    /// Each `ListWith`, `ListPush`, `ListSlice` or `MapInsert`, innermost first.
    pub steps: Vec<NodeId>,
}

impl Updates {
    /// The chain that ends in this input of an operation.
    pub fn ending_in(plan: &Plan, input: NodeId) -> Option<Self> {
        use Builtin::{ListPush, ListSlice, ListWith, MapInsert};
        let graph = plan.graph;
        let last = match graph.op(input) {
            Op::FieldInit(_) => graph.inputs(input)[0],
            _ => input,
        };
        let is_update = |&node: &NodeId| {
            matches!(
                graph.op(node),
                Op::Builtin(ListWith | ListPush | ListSlice | MapInsert)
            )
        };
        let inwards =
            std::iter::successors(Some(last), |&node| graph.inputs(node).first().copied());
        let mut steps: Vec<_> = inwards.take(MAX_UPDATES).take_while(is_update).collect();
        steps.reverse();
        let reader = graph.inputs(*steps.first()?)[0];
        let place = Place::read_by(plan, reader)?;
        let stops = (steps.iter().chain([&reader, &input])).any(|&node| graph.is_stop(node));
        // An index is checked in its turn, when the length of a slice is not yet known.
        let mut from_slice = (steps.iter().map(|&step| graph.op(step)))
            .skip_while(|&op| op != Op::Builtin(ListSlice));
        let needs_slice = from_slice.any(|op| op == Op::Builtin(ListWith));
        (!stops && !needs_slice).then_some(Self {
            reader,
            place,
            steps,
        })
    }
}

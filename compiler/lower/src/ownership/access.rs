//! How an operation gets at each of its inputs.
//!
//! Invariant: an input that only names a place is read when the operation runs, after all other
//! inputs. So in `xs.with(i, xs[i] + 1)` the first `xs` is the last use. Likewise an input that
//! updates a place waits for those that still read it, as in `xs.with(i, xs[j]).with(j, xs[i])`.

use super::demand::direct_demand;
use super::{Demand, Place, Updates};
use crate::plan::Plan;
use resid_graph::{Builtin, NodeId, Op};
use smallvec::SmallVec;

/// So many levels of an expression are searched for elements, or for anything that could free one.
const MAX_DEPTH: usize = 6;
/// So many nodes of the later inputs are searched for a read of a collection that is updated.
const MAX_SEARCHED: usize = 200;

/// The way to one input.
#[derive(Clone, Debug)]
pub(crate) enum Access {
    /// It is computed in its turn.
    Computed,
    /// It is read from a place.
    Stored(Place),
    /// It is an element inside the place, or a field of one, and is used without being counted.
    Element(Place),
    /// It updates a place that a later input reads, and so is finished after all the others.
    Late(Updates),
}

impl Access {
    /// The place that is read when the operation runs.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Computed => None,
            Self::Stored(place) | Self::Element(place) => Some(place),
            Self::Late(updates) => Some(&updates.place),
        }
    }
}

impl Plan<'_> {
    /// What the operation does to its input at this position.
    pub fn demand_at(&self, node: NodeId, position: usize) -> Demand {
        let graph = self.graph;
        match graph.op(node) {
            _ if !self.is_counted(graph.ty(graph.inputs(node)[position])) => Demand::Read,
            Op::Call => {
                let param = graph.params(self.callee(node))[position];
                graph
                    .value(param)
                    .map_or(self.demands.of(param), |_| Demand::Read)
            }
            _ => direct_demand(self, node, position),
        }
    }

    /// The way to each input of an operation.
    pub fn accesses(&self, node: NodeId) -> SmallVec<[(Access, Demand); 3]> {
        let inputs = self.graph.inputs(node);
        let demands = (0..inputs.len()).map(|position| self.demand_at(node, position));
        let mut accesses: SmallVec<[_; 3]> =
            demands.map(|demand| (Access::Computed, demand)).collect();
        // An element that is lent keeps its list in use, which would make an update copy the list.
        let mut is_quiet = accesses.iter().all(|access| access.1 == Demand::Read);
        for (&input, (access, _)) in inputs.iter().zip(&mut accesses).rev() {
            *access = self.access(input, is_quiet);
            is_quiet = is_quiet && input != inputs[0] && self.is_quiet(input, MAX_DEPTH);
        }
        for (position, &input) in inputs.iter().enumerate() {
            // The key of an update is needed in its turn, to drop the value that it replaces.
            let is_key = position == 1 && matches!(self.graph.op(node), Op::Builtin(_));
            if let Some(updates) = Updates::ending_in(self, input)
                && !is_key
                && self.is_read_by_any(&updates.place, &inputs[position + 1..])
            {
                accesses[position].0 = Access::Late(updates);
            }
        }
        accesses
    }

    fn is_read_by_any(&self, place: &Place, inputs: &[NodeId]) -> bool {
        let nodes = inputs.iter().flat_map(|&it| self.graph.descendants(it));
        nodes
            .take(MAX_SEARCHED)
            .any(|node| Place::read_by(self, node).as_ref() == Some(place))
    }

    /// The way to one value, which may be an element if nothing is updated while it is in use.
    pub fn access(&self, node: NodeId, is_quiet: bool) -> Access {
        if !self.is_counted(self.graph.ty(node)) {
            return Access::Computed;
        }
        match Place::read_by(self, node) {
            Some(place) => Access::Stored(place),
            None if is_quiet => self
                .container(node)
                .map_or(Access::Computed, Access::Element),
            None => Access::Computed,
        }
    }

    /// The place from which a chain of indices and fields starts.
    fn container(&self, mut node: NodeId) -> Option<Place> {
        let graph = self.graph;
        for _ in 0..MAX_DEPTH {
            if !matches!(
                graph.op(node),
                Op::Field(_) | Op::Builtin(Builtin::ListIndex)
            ) {
                return None;
            }
            node = graph.inputs(node)[0];
            if let Some(place) = Place::read_by(self, node) {
                return Some(place);
            }
        }
        None
    }

    /// Whether evaluating the node surely updates nothing.
    fn is_quiet(&self, node: NodeId, depth: usize) -> bool {
        let graph = self.graph;
        let reads_only = match graph.op(node) {
            Op::Const | Op::FoldedCall | Op::Local => return true,
            Op::Pass | Op::Field(_) | Op::Convert | Op::Unary(_) => true,
            Op::Builtin(Builtin::ListIndex | Builtin::ListLen | Builtin::StrLen) => true,
            Op::Binary(_) => !self.is_counted(graph.ty(node)),
            _ => false,
        };
        let mut inputs = graph.inputs(node).iter();
        reads_only && depth > 0 && inputs.all(|&input| self.is_quiet(input, depth - 1))
    }
}

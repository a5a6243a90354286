//! Updates that drop one value of a collection, which so can be dropped ahead of time.
//!
//! In `m.insert(k, old.concat([x]))` that leaves `old` unshared, to be updated in place. The update
//! may also lie in a function that is called, if that calls no other.

use super::{Access, Demand, Key, Place};
use crate::plan::Plan;
use resid_graph::{Builtin, NodeId, Op};

/// A collection whose only further use is to have one value replaced or removed.
#[derive(Clone)]
pub(crate) struct Replacement {
    /// The `ListWith`, `MapInsert` or `MapRemove`, or the call that leads to it.
    pub update: NodeId,
    /// The node that names the collection, or the value around it.
    pub reader: NodeId,
    pub collection: Place,
    pub key_node: NodeId,
    pub key: Key,
}

impl Replacement {
    /// Those that an operation makes, provided that nothing after it needs what their readers name.
    pub fn made_by(plan: &Plan, node: NodeId, accesses: &[(Access, Demand)]) -> Vec<Self> {
        use Builtin::{ListWith, MapInsert, MapRemove};
        let (graph, inputs) = (plan.graph, plan.graph.inputs(node));
        match (graph.op(node), accesses) {
            (Op::Builtin(ListWith | MapInsert | MapRemove), [(Access::Stored(place), _), ..])
                if plan.is_counted(graph.types.part(place.ty, 0, 1)) =>
            {
                vec![Self {
                    update: node,
                    reader: inputs[0],
                    collection: place.clone(),
                    key_node: inputs[1],
                    key: Key::of(plan, inputs[1]),
                }]
            }
            (Op::Call, _)
                if accesses.iter().any(|access| access.1 == Demand::Update)
                    && plan.calls_nothing(plan.callee(node)) =>
            {
                let inner = plan.lives(plan.callee(node)).replacements_on_entry().iter();
                let outer = inner.filter_map(|it| it.seen_from(plan, node, accesses));
                outer.collect()
            }
            _ => Vec::new(),
        }
    }

    /// One that a function makes of its parameters, in terms of the arguments of a call.
    fn seen_from(&self, plan: &Plan, call: NodeId, accesses: &[(Access, Demand)]) -> Option<Self> {
        let (params, arguments) = (
            plan.graph.params(plan.callee(call)),
            plan.graph.inputs(call),
        );
        let position_of = |place: &Place| params.iter().position(|&param| param == place.root);
        let position = position_of(&self.collection)?;
        let (Access::Stored(argument), Demand::Update) = &accesses[position] else {
            return None;
        };
        let collection = argument.inner(&self.collection)?;
        // Through a second argument the callee could see the value that is dropped.
        let places = accesses.iter().filter_map(|access| access.0.place());
        if places.filter(|place| place.root == argument.root).count() > 1 {
            return None;
        }
        let key_node = match &self.key {
            Key::Known(_) => self.key_node,
            Key::Stored(place) if *place == Place::whole(place.root, plan.graph.ty(place.root)) => {
                arguments[position_of(place)?]
            }
            _ => return None,
        };
        let key = Key::of(plan, key_node);
        (key != Key::Computed).then_some(Self {
            update: call,
            reader: arguments[position],
            collection,
            key_node,
            key,
        })
    }
}

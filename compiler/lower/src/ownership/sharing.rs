//! Finds the updates that cannot simply be done in place, each with the use that is to blame.
//!
//! An updated value is traced back to every place that holds it. If one of those is still needed,
//! the value is shared. If one lies in a parameter, each call of the function is an update too.
//! Invariant: nothing is reported on suspicion. A value that comes out of a call is not traced.

use super::demand::Demand;
use super::lives::Point;
use super::place::Place;
use super::tables::Ownership;
use crate::plan::Plan;
use indexmap::IndexMap;
use resid_graph::{Builtin, Graph, Keeper, NodeId, Op, SUCCESS_VARIANT, Sharing};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// So many nodes are looked at in tracing one value.
const MAX_TRACED: usize = 64;
/// So many updated parts of a function's parameters are followed into its callers.
const MAX_UPDATED_PARTS: usize = 16;

/// A part of a parameter, and the operation that updates it.
type UpdatedPart = (Place, NodeId);

/// Each update, or call that leads to one, which is given a value that is still needed.
pub(crate) fn shared_updates(ownership: &Ownership) -> Vec<(NodeId, Sharing)> {
    let plan = ownership.plan;
    let functions = plan.graph.residual_functions().iter();
    let bodies = functions.filter_map(|&code| Some((code, Body::of(ownership, code)?)));
    let bodies: IndexMap<_, _, FxBuildHasher> = bodies.collect();
    let parts = updated_parts(plan, &bodies);
    let mut found = Vec::new();
    for (&function, body) in &bodies {
        for update in body.updates(&parts) {
            let blamed = body.blame(ownership, function, &update);
            found.extend(blamed.map(|(later_use, keeper)| {
                let sharing = Sharing {
                    update: update.operation,
                    later_use,
                    keeper,
                };
                (update.site, sharing)
            }));
        }
    }
    found
}

/// What each function updates of its parameters, itself or through others.
fn updated_parts(
    plan: &Plan,
    bodies: &IndexMap<NodeId, Body, FxBuildHasher>,
) -> FxHashMap<NodeId, Vec<UpdatedPart>> {
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for (&function, body) in bodies {
        let calls = body
            .sites
            .iter()
            .filter(|it| plan.graph.op(it.0) == Op::Call);
        calls.for_each(|it| callers.entry(plan.callee(it.0)).or_default().push(function));
    }
    callers.values_mut().for_each(Vec::dedup);
    let mut parts = FxHashMap::<_, Vec<UpdatedPart>>::default();
    let mut pending: Vec<_> = bodies.keys().copied().collect();
    while let Some(function) = pending.pop() {
        let updates = bodies[&function].updates(&parts);
        let own = parts.entry(function).or_default();
        let known = own.len();
        for Update {
            holders, operation, ..
        } in updates
        {
            for Holder { place, element } in holders {
                let is_param = plan.graph.op(place.root) == Op::Param && element.is_none();
                if is_param && own.len() < MAX_UPDATED_PARTS && own.iter().all(|it| it.0 != place) {
                    own.push((place, operation));
                }
            }
        }
        if own.len() > known {
            pending.extend(callers.get(&function).into_iter().flatten());
        }
    }
    parts
}

/// A place that holds a value.
struct Holder {
    place: Place,
    /// The node that read the value out, if the place is a collection around it.
    element: Option<NodeId>,
}

/// A value on its way to being updated.
struct Update {
    /// The node that is given it.
    site: NodeId,
    input: NodeId,
    operation: NodeId,
    holders: Vec<Holder>,
}

/// Where the variable of a pattern or a loop gets its value.
enum Source {
    /// This part of the subject of this node.
    Part(NodeId, Place),
    /// An element of this list.
    Element(NodeId),
}

/// How values flow within one function.
struct Body<'g> {
    plan: &'g Plan<'g>,
    graph: &'g Graph,
    /// The operations that update an input, each with that input's position.
    sites: Vec<(NodeId, usize)>,
    sources: FxHashMap<NodeId, Source>,
    /// By root: its places that were put into a variable, each with that variable.
    copies: FxHashMap<NodeId, Vec<(Place, NodeId)>>,
}

impl<'g> Body<'g> {
    /// Nothing, if the function updates nothing.
    fn of(ownership: &Ownership<'g>, function: NodeId) -> Option<Self> {
        let (plan, graph) = (ownership.plan, ownership.plan.graph);
        // A slice shares its storage, and so never copies.
        let is_updated = |&(node, position): &(NodeId, usize)| {
            ownership.demands.at(plan, node, position) == Demand::Update
                && graph.op(node) != Op::Builtin(Builtin::ListSlice)
        };
        let inputs = |node| (0..graph.inputs(node).len()).map(move |position| (node, position));
        let sites = graph.descendants(function).flat_map(inputs);
        let mut body = Self {
            plan,
            graph,
            sites: sites.filter(is_updated).collect(),
            sources: FxHashMap::default(),
            copies: FxHashMap::default(),
        };
        if body.sites.is_empty() {
            return None;
        }
        graph
            .descendants(function)
            .for_each(|node| body.index(node));
        Some(body)
    }

    fn index(&mut self, node: NodeId) {
        let graph = self.graph;
        match graph.op(node) {
            Op::Bind => {
                for (place, _) in self.kept_by(graph.sole_input(node)) {
                    self.copies
                        .entry(place.root)
                        .or_default()
                        .push((place, node));
                }
            }
            Op::Is | Op::Unwrap => self.index_pattern(node, graph.pattern_test(node).pattern),
            Op::Unpack => self.index_pattern(node, node),
            Op::Match => {
                for &arm in graph.matching(node).arms {
                    self.index_pattern(node, graph.arm(arm).pattern);
                }
            }
            Op::ForEach => {
                let each = graph.list_loop(node);
                self.sources.insert(each.binder, Source::Element(each.list));
            }
            _ => {}
        }
    }

    fn index_pattern(&mut self, user: NodeId, pattern: NodeId) {
        let subject = self.graph.subject(user);
        for (binder, part) in self.whole(subject).bound_parts(self.plan, pattern) {
            self.sources.insert(binder, Source::Part(subject, part));
        }
    }

    fn whole(&self, node: NodeId) -> Place {
        Place::whole(node, self.graph.ty(node))
    }

    /// The places whose values become parts of a node's value, each with the node that reads it.
    fn kept_by(&self, node: NodeId) -> Vec<(Place, NodeId)> {
        let graph = self.graph;
        let (mut kept, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            if let Some(place) = Place::read_by(self.plan, node) {
                kept.extend(self.plan.is_counted(place.ty).then_some((place, node)));
                continue;
            }
            pending.extend(match graph.op(node) {
                Op::Pass | Op::Runtime | Op::FieldInit(_) | Op::MakeClosure => graph.inputs(node),
                Op::Record | Op::Variant(_) | Op::List | Op::Set | Op::Map => graph.inputs(node),
                Op::Builtin(Builtin::ListPush | Builtin::ListWith | Builtin::MapInsert) => {
                    graph.method(node).arguments
                }
                _ => &[],
            });
        }
        kept
    }

    fn updates(&self, parts: &FxHashMap<NodeId, Vec<UpdatedPart>>) -> Vec<Update> {
        let mut updates = Vec::new();
        for &(site, position) in &self.sites {
            let input = self.graph.inputs(site)[position];
            let mut add = |part: &Place, operation| {
                updates.push(Update {
                    site,
                    input,
                    operation,
                    holders: self.holders(input, part),
                });
            };
            if self.graph.op(site) != Op::Call {
                add(&self.whole(input), site);
                continue;
            }
            let callee = self.plan.callee(site);
            let param = self.graph.params(callee)[position];
            let updated = parts.get(&callee).into_iter().flatten();
            for (part, operation) in updated.filter(|it| it.0.root == param) {
                add(part, *operation);
            }
        }
        updates
    }

    /// The places that hold a part of a node's value, the nearest first.
    fn holders(&self, node: NodeId, part: &Place) -> Vec<Holder> {
        let (plan, graph) = (self.plan, self.graph);
        let (mut holders, mut pending) = (Vec::new(), vec![(node, Some(part.clone()), None)]);
        for _ in 0..MAX_TRACED {
            let Some((node, part, element)) = pending.pop() else {
                break;
            };
            let inside = |outer: &Place| part.as_ref().and_then(|part| outer.inner(part));
            let member = |variant, index| {
                let subject = graph.subject(node);
                let member = self.whole(subject).part(plan, variant, index);
                (subject, inside(&member), element)
            };
            let collection =
                |list, reader| (list, Some(self.whole(list)), element.or(Some(reader)));
            if let Some(read) = Place::read_by(plan, node) {
                let Some(place) = inside(&read) else { continue };
                let root = place.root;
                pending.extend(match self.sources.get(&root) {
                    Some(Source::Part(subject, outer)) => {
                        Some((*subject, outer.inner(&place), element))
                    }
                    Some(Source::Element(list)) => Some(collection(*list, node)),
                    None => (graph.op(root) == Op::Bind)
                        .then(|| (graph.sole_input(root), Some(place.clone()), element)),
                });
                holders.push(Holder { place, element });
                continue;
            }
            match graph.op(node) {
                Op::Builtin(Builtin::ListIndex | Builtin::MapGet) => {
                    pending.push(collection(graph.access(node).collection, node));
                }
                Op::Field(index) => pending.push(member(0, index as usize)),
                Op::Try | Op::OrElse => pending.push(member(SUCCESS_VARIANT, 0)),
                Op::Pass | Op::Runtime => pending.push((graph.sole_input(node), part, element)),
                Op::ValueBlock => pending.push((graph.sequence(node).last, part, element)),
                Op::Arm => pending.push((graph.arm(node).body, part, element)),
                Op::If | Op::Select | Op::Match => {
                    let ways = graph.after_subject(node).iter();
                    pending.extend(ways.map(|&way| (way, part.clone(), element)));
                }
                _ => {}
            }
        }
        holders
    }

    /// The use that keeps an updated value alive, if there is one.
    fn blame(
        &self,
        ownership: &Ownership,
        function: NodeId,
        update: &Update,
    ) -> Option<(NodeId, Keeper)> {
        let (plan, graph, lives) = (self.plan, self.graph, ownership.lives(function));
        let point = match Place::read_by(plan, update.input) {
            Some(_) => Point::Read(update.input),
            None => Point::Given(update.input),
        };
        let beside = (graph.inputs(update.site).iter()).filter(|&&it| it != update.input);
        let beside: Vec<_> = beside.flat_map(|&input| self.kept_by(input)).collect();
        update.holders.iter().find_map(|Holder { place, element }| {
            let later = || {
                let copies = self.copies.get(&place.root).into_iter().flatten();
                let copies = copies
                    .filter(|it| it.0 == *place)
                    .map(|it| self.whole(it.1));
                let mut places = [place.clone()].into_iter().chain(copies);
                places.find_map(|place| lives.later_use(plan, point, &place))
            };
            if let Some(later) = later() {
                let keeper = element.map_or(later.keeper, |_| Keeper::Container);
                Some((element.unwrap_or(later.node), keeper))
            } else if graph.op(place.root) == Op::Capture {
                Some((element.unwrap_or(update.input), Keeper::Closure))
            } else if let Some(reader) = *element {
                let is_lent =
                    graph.op(place.root) == Op::Param && !ownership.demands.is_owned(place.root);
                is_lent.then_some((reader, Keeper::Container))
            } else {
                let kept = beside.iter().find(|it| it.0 == *place);
                kept.map(|it| (it.1, Keeper::LaterUse))
            }
        })
    }
}

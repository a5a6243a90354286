//! Places: a variable, or a field or a payload inside one.

use crate::plan::Plan;
use resid_graph::{NodeId, Op, TypeId};
use smallvec::{SmallVec, smallvec};

/// A place lies behind at most so many pointers, and the parts of a subject behind one more.
const MAX_HOPS: usize = 2;
/// The most offsets that lead to a place.
pub(super) const MAX_STEPS: usize = MAX_HOPS + 2;
/// A longer chain of nodes is not looked at as a place.
const MAX_CHAIN: usize = 16;

/// Where a stored value lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// A variable, or a node that holds the subject which it takes apart.
    pub root: NodeId,
    /// Byte offsets: one into the root, and one into each object that the last one points to.
    pub steps: SmallVec<[u32; MAX_STEPS]>,
    pub ty: TypeId,
}

impl Place {
    /// The two places between which an `If` of a counted value chooses, if that is all that it does.
    pub fn chosen_by(plan: &Plan, node: NodeId) -> Option<[Self; 2]> {
        let (graph, choice) = (plan.graph, plan.graph.choice(node));
        if graph.op(choice.condition) == Op::Is || !plan.is_counted(graph.ty(node)) {
            return None;
        }
        Some([
            Self::read_by(plan, choice.then)?,
            Self::read_by(plan, choice.otherwise?)?,
        ])
    }
    pub fn whole(root: NodeId, ty: TypeId) -> Self {
        Self {
            root,
            steps: smallvec![0],
            ty,
        }
    }

    /// Whether it lies inside an object.
    pub fn is_indirect(&self) -> bool {
        self.steps.len() > 1
    }

    /// The offset in the root or in the innermost object.
    pub fn offset(&self) -> u32 {
        self.steps[self.steps.len() - 1]
    }

    /// A field of a record, which counts as variant zero, or a payload.
    pub fn part(&self, plan: &Plan, variant: u32, index: usize) -> Self {
        let member = plan.member(self.ty, variant, index);
        let mut steps = self.steps.clone();
        match plan.has_cell(self.ty) {
            true => steps.push(member.offset),
            false => steps[self.steps.len() - 1] += member.offset,
        }
        Self {
            root: self.root,
            steps,
            ty: member.ty,
        }
    }

    /// Where a place inside a variable lies, if this is where that variable's value comes from.
    pub fn inner(&self, part: &Self) -> Option<Self> {
        let mut steps = self.steps.clone();
        steps[self.steps.len() - 1] += part.steps[0];
        steps.extend_from_slice(&part.steps[1..]);
        (steps.len() <= MAX_HOPS + 1).then_some(Self {
            root: self.root,
            steps,
            ty: part.ty,
        })
    }

    /// The place that a node only reads. Of the nodes that name it, only this one can be a stop.
    pub fn read_by(plan: &Plan, node: NodeId) -> Option<Self> {
        Self::within(plan, node, MAX_CHAIN)
    }

    fn within(plan: &Plan, node: NodeId, allowance: usize) -> Option<Self> {
        let graph = plan.graph;
        let inner = || {
            let input = graph.sole_input(node);
            let allowance = allowance.checked_sub(1).filter(|_| !graph.is_stop(input))?;
            Self::within(plan, input, allowance)
        };
        let place = match graph.op(node) {
            Op::Local => {
                let variable = graph.def(node).filter(|&it| graph.value(it).is_none())?;
                Self::whole(variable, graph.ty(variable))
            }
            Op::Pass | Op::Runtime | Op::FieldInit(_) => Self {
                ty: graph.ty(node),
                ..inner()?
            },
            Op::Field(index) => inner()?.part(plan, 0, index as usize),
            _ => return None,
        };
        (place.steps.len() <= MAX_HOPS + 1).then_some(place)
    }

    /// Where the first input of a node that takes it apart lies: in place, or held by that node.
    pub fn of_subject(plan: &Plan, user: NodeId) -> Self {
        let subject = plan.graph.subject(user);
        Self::read_by(plan, subject).unwrap_or_else(|| Self::whole(user, plan.graph.ty(subject)))
    }

    /// The variables that a `Pattern` or an `Unpack` binds at run time, each with its part of this.
    pub fn bound_parts(&self, plan: &Plan, pattern: NodeId) -> Vec<(NodeId, Self)> {
        let graph = plan.graph;
        let part = |position, binder| match (graph.op(pattern), graph.op(binder)) {
            (_, Op::FieldBinder(field)) => self.part(plan, 0, field as usize),
            (Op::Pattern(variant), _) => self.part(plan, variant, position),
            _ => unreachable!("only patterns bind by position"),
        };
        let binders = graph.declared_by(pattern).iter().enumerate();
        binders
            .filter(|&(_, &binder)| graph.op(binder).is_variable() && graph.value(binder).is_none())
            .map(|(position, &binder)| (binder, part(position, binder)))
            .collect()
    }
}

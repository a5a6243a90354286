//! What a schedule is made of: blocks of steps on temporaries and slots.
//!
//! A reference is held by a temporary or by a slot. The slots that hold references form a *chain*,
//! each resting on the one before. So one slot names all that a frame holds there, however much
//! that is, and few references are ever *loose*, in temporaries.

use crate::ownership::LeafSet;
use crate::plan::Plan;
use resid_graph::layout::Leaf;
use resid_graph::{AnchorKind, BinaryOp, InlinedCall, NodeId, Op, TypeId};
use smallvec::{SmallVec, smallvec};

/// One leaf of a value. It is set once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Temp(pub usize);
/// A position in `Schedule::blocks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockId(pub usize);
/// A position in `Schedule::slots`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SlotId(pub usize);
/// A position in `Schedule::inlined`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InlinedId(pub u32);

/// One function, with the calls that are inlined into it.
pub(crate) struct Schedule {
    pub function: NodeId,
    pub blocks: Vec<Block>,
    /// The blocks that can be reached, the entry first. Only a loop's head is jumped back to.
    pub order: Vec<BlockId>,
    pub slots: Vec<Slot>,
    /// Where each inlined call stands.
    pub inlined: Vec<Site>,
    pub temp_count: usize,
}

/// The node that some code belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub node: NodeId,
    /// The innermost call that it was inlined through.
    pub inlined: Option<InlinedId>,
}

/// A temporary for each leaf of a type's layout.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub ty: TypeId,
    pub leaves: SmallVec<[Temp; 2]>,
    /// Whether references change hands with it: an operand is taken, and a result is given. Else
    /// an operand is borrowed, and a result is a part of the operands, or a constant.
    pub is_owned: bool,
}

/// A value's place in the frame.
pub(crate) struct Slot {
    pub ty: TypeId,
    /// The variable that debuggers find there.
    pub shown: Option<NodeId>,
    /// Without one, the slot needs no cleaning up.
    pub link: Option<Link>,
}

/// How a slot stands in the chain.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub below: Option<SlotId>,
    /// The number of slots in the chain, up to and with this one.
    pub height: usize,
    /// Whether it holds a file to close, and not references to release.
    pub is_file: bool,
}

pub(crate) struct Block {
    pub params: Vec<Value>,
    pub steps: Vec<Step>,
    pub exit: (Site, Exit),
}

#[derive(Clone)]
pub(crate) struct Step {
    pub site: Site,
    pub action: Action,
    pub operands: SmallVec<[Value; 2]>,
    pub result: Value,
}

/// What a step does. Each lists its operands.
#[derive(Clone, Debug)]
pub(crate) enum Action {
    Anchor(AnchorKind),
    /// Counts a moment of the run, for a debugger that goes backwards.
    Tick,
    /// The value of this node.
    Known(NodeId),
    /// An `Int` or a `Bool`.
    Number(i64),

    /// `[pointer]`, which gains a reference.
    Retain {
        may_be_null: bool,
    },
    /// `[pointer]`.
    Release {
        may_be_null: bool,
    },
    /// `[object]`: the value at the last offset, behind the pointers at the others.
    Read(Path),
    /// `[object]`: a reference to the pointer that `Read` gives. If no object on the way is shared,
    /// that is the last one's own, which is left without it.
    Detach(Path, Option<Moving>),

    /// `[value]`. A slot that has a link joins the chain.
    Store(SlotId),
    /// The value at this offset of the slot.
    Load(SlotId, u32),
    /// A reference to the pointer at this offset, which is the slot's own if the object is large.
    HandOn(SlotId, u32, Moving),
    /// The slot's own reference, from this leaf. The slot must be cleared or left before any abort.
    Withdraw(SlotId, usize),
    /// Makes a leaf that was withdrawn null.
    Clear(SlotId, usize),
    /// Takes the slot off the chain, and closes its file or releases these leaves.
    Leave(SlotId, LeafSet),
    /// The same for all of every slot from the top of the chain down to the rest, in one call.
    CleanUp {
        top: SlotId,
        rest: Option<SlotId>,
    },

    /// The op of the site's node. Unless it runs the program's code, one that aborts takes nothing.
    Apply {
        is_checked: bool,
    },
    /// `[list, index, element]`: the check of a `with` whose `Update` comes later.
    CheckIndex,
    /// The op of the site's node, which cannot abort.
    Update,
    /// `[sum]`: aborts unless it is this variant.
    Expect(u32),
    /// `[argument..]`.
    Call(Callee),
    /// `[part..]`: a record, which counts as variant zero, or a variant.
    Build(u32),
    /// `[condition, then, otherwise]`.
    Pick,

    /// `[left, right]`.
    Compare(BinaryOp),
    /// `[integer]`, which is not the greatest of its type.
    Successor,
    /// `[number]`, to the type of a loop's variable.
    Convert {
        is_checked: bool,
    },
    /// `[list]`.
    Length,
    /// `[list, index]`, which is in bounds.
    Element,

    /// `[list, from, to]`: where in the list that slice would start.
    SliceStart,
    /// `[list, from, to]`.
    SliceLength,
    /// `[list, index, start]`: the element at an index, which is in bounds, from that start.
    ElementOfSlice,
    /// `[index, length]`.
    CheckBelow,

    /// An empty list with room for so many elements.
    NewList(usize),
    /// `[list, element]`: sets this position of a new list. It may make that the last.
    Put {
        position: usize,
        is_last: bool,
    },
    NewMap,
    /// `[map, key, value]` or `[set, key]`.
    Insert,
    /// Empty text with room for so many bytes.
    NewText(usize),
    /// `[text, piece]`.
    Append,
    /// `[text, code point]`.
    AppendChar,
    /// `[text, value]`, as the site's `Format` shows it.
    AppendHole,
}

/// Offsets, one into each object.
pub(crate) type Path = SmallVec<[u32; 3]>;

/// How a debug build tells that a large value was handed on to be updated.
#[derive(Clone, Debug)]
pub(crate) struct Moving {
    pub line: u32,
    /// The offsets in slots that give up the same object too, as only a debugger would read them.
    pub aliases: Vec<(SlotId, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Function(NodeId),
    /// The first argument.
    Closure,
}

/// How a block ends.
pub(crate) enum Exit {
    Jump(BlockId, Vec<Value>),
    Branch {
        condition: Value,
        yes: BlockId,
        no: BlockId,
    },
    /// On the variant of a sum: its object, or the tag of a flat one.
    Switch {
        sum: Value,
        cases: Vec<(u32, BlockId)>,
        otherwise: BlockId,
    },
    Return(Value),
    /// A call with this result, which takes over the frame.
    TailCall(Callee, Vec<Value>, TypeId),
    /// The last step never returns.
    Unreachable,
}

impl Schedule {
    /// `inlined`, as the graph keeps it.
    pub fn inlined_calls(&self, plan: &Plan) -> impl Iterator<Item = InlinedCall> {
        self.inlined.iter().map(|site| InlinedCall {
            call: site.node,
            function: plan.callee(site.node),
            outer: site.inlined.map(|outer| outer.0),
        })
    }

    /// The number of slots in the chain that has this top.
    pub fn height(&self, chain: Option<SlotId>) -> usize {
        let link = chain.and_then(|slot| self.slots[slot.0].link);
        link.map_or(0, |link| link.height)
    }
}

impl Value {
    pub fn void() -> Self {
        Self {
            ty: TypeId::VOID,
            leaves: SmallVec::new(),
            is_owned: false,
        }
    }

    /// The same value, to be borrowed.
    pub fn lent(&self) -> Self {
        Self {
            is_owned: false,
            ..self.clone()
        }
    }

    /// One of its leaves, to be borrowed.
    pub fn leaf(&self, position: usize, leaf: Leaf) -> Self {
        Self {
            ty: leaf.ty,
            leaves: smallvec![self.leaves[position]],
            is_owned: false,
        }
    }

    pub fn owned(self) -> Self {
        Self {
            is_owned: true,
            ..self
        }
    }
}

/// When a step may abort.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Risk {
    BeforeTaking,
    AfterTaking,
}

impl Action {
    /// The op is that of the step's node.
    pub fn risk(&self, op: Op) -> Option<Risk> {
        match (self, op) {
            (Self::Call(_), _) | (Self::Apply { .. }, Op::Sort { .. }) => Some(Risk::AfterTaking),
            (Self::Apply { .. }, Op::Spawn | Op::Field(_) | Op::MakeClosure) => None,
            (Self::Apply { .. } | Self::Convert { .. } | Self::AppendHole, _) => {
                Some(Risk::BeforeTaking)
            }
            (Self::CheckIndex | Self::CheckBelow | Self::Expect(_), _) => Some(Risk::BeforeTaking),
            _ => None,
        }
    }
}

impl Exit {
    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, values) | Self::TailCall(_, values, _) => values,
            Self::Branch {
                condition: value, ..
            }
            | Self::Switch { sum: value, .. }
            | Self::Return(value) => std::slice::from_mut(value),
            Self::Unreachable => &mut [],
        }
    }

    /// The blocks that may come next.
    pub fn targets(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Self::Jump(block, _) => smallvec![*block],
            Self::Branch { yes, no, .. } => smallvec![*yes, *no],
            Self::Switch {
                cases, otherwise, ..
            } => cases
                .iter()
                .map(|case| case.1)
                .chain([*otherwise])
                .collect(),
            Self::Return(_) | Self::TailCall(..) | Self::Unreachable => SmallVec::new(),
        }
    }
}

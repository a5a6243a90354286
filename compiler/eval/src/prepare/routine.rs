//! A function as the machine runs it: a flat list of instructions over numbered slots.

use resid_graph::{BinaryOp, NodeId, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A position in a frame. Captures and parameters come first.
pub type Slot = u32;
/// An index into `Routine::places`.
pub type PlaceId = u32;

/// A prepared `Function` or `ClosureCode`.
pub struct Routine {
    pub function: NodeId,
    pub instructions: Vec<Instruction>,
    pub places: Vec<Place>,
    pub variables: FxHashMap<NodeId, Slot>,
    pub slot_count: usize,
}

pub struct Instruction {
    pub action: Action,
    pub sources: SmallVec<[Source; 2]>,
    /// The slot for the result, or the instruction to jump to.
    pub target: u32,
    pub node: NodeId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Stop,
    /// A loop has ended a round.
    Round,
    Copy,
    /// An operator on `Int`.
    Int(BinaryOp),
    /// An operator on `Float`.
    Float(BinaryOp),
    /// Adds one to a loop's counter, which has not reached its end.
    Increment,
    /// Any op that evaluates all of its inputs and is not a call.
    Operate(Op),
    /// Calls this function; without one, the closure that is the first source.
    Call {
        function: Option<NodeId>,
        tail: bool,
    },
    Return,
    Jump,
    JumpIf(bool),
    /// Jumps if the comparison has this outcome.
    JumpIfCompare(BinaryOp, bool),
    JumpUnlessVariant(u32),
    /// Halts with `Halt::Runtime`, unless a debugger is asking.
    Runtime,
    /// Aborts, as a pattern did not match.
    Mismatch,
    /// Halts with `Halt::Loop`.
    Repeat,
    /// Gives the handle of the debugger's variable for this parameter.
    Variable(NodeId),
    /// Gives a handle to part of what a handle stands for.
    Select,
    /// Gives the value that a handle stands for.
    Load,
}

/// Where an instruction finds an input.
#[derive(Clone)]
pub enum Source {
    Constant(Value),
    /// A temporary, which is read once; or a variable that holds a plain number or a `Bool`.
    Slot {
        slot: Slot,
        temporary: bool,
    },
    /// A read of any other variable, or of part of one. After the last, the place may be emptied.
    Place {
        place: PlaceId,
        last: bool,
    },
}

/// A variable, or a field or payload in it.
pub struct Place {
    pub variable: NodeId,
    pub slot: Slot,
    pub path: SmallVec<[u32; 4]>,
    pub parent: Option<PlaceId>,
    /// How many loops enclose the variable.
    pub loop_depth: usize,
}

impl Place {
    /// The place's value, given the variable's. What has been moved out reads as `Void`.
    #[inline]
    pub fn follow<'a>(&self, variable: &'a Value) -> &'a Value {
        let part = |whole: &'a Value, &index: &u32| whole.parts().get(index as usize);
        self.path
            .iter()
            .try_fold(variable, part)
            .unwrap_or(&Value::Void)
    }
}

impl Action {
    pub fn is_jump(self) -> bool {
        use Action::{Jump, JumpIf, JumpIfCompare, JumpUnlessVariant};
        matches!(
            self,
            Jump | JumpIf(_) | JumpIfCompare(..) | JumpUnlessVariant(_)
        )
    }

    /// Whether the next instruction can run straight after this one.
    pub fn falls_through(self) -> bool {
        use Action::{Call, Jump, Mismatch, Repeat, Return};
        !matches!(
            self,
            Jump | Return | Mismatch | Repeat | Call { tail: true, .. }
        )
    }
}

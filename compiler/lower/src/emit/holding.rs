//! Variables, and the references that a frame holds at each point of the walk.
//!
//! A reference is released, or moved out, at its last use. The exception is a variable that a
//! debugger shows: it lies in a slot and keeps its value to the end of its scope, unless that value
//! is large and is handed on to be updated.

mod places;

use super::findings::Findings;
use super::{Emitter, Leaves, Val};
use crate::ownership::{LeafSet, Place};

use cranelift_codegen::ir::{Block, StackSlot};
use resid_graph::layout::Scalar;
use resid_graph::{NodeId, TypeId};
use resid_runtime::abi::Export;
use rustc_hash::FxHashMap;

/// A return that has more to clean up shares that code with others, or it could grow as the square.
const MAX_OWN_CLEANUPS: usize = 6;

#[derive(Default)]
pub(super) struct Holdings {
    roots: FxHashMap<NodeId, Root>,
    /// All that leaving the function must clean up, outermost first.
    held: Vec<Held>,
    /// One for each of `held`. It depends on the path taken.
    states: Vec<State>,
    /// One for each of `held`.
    shared_exits: Vec<Option<SharedExit>>,
    pub slots: Vec<(NodeId, StackSlot)>,
}

#[derive(Clone)]
struct Root {
    home: Home,
    /// Its position among what is held. Without one, its value is lasting.
    holding: Option<usize>,
}

#[derive(Clone)]
enum Home {
    Registers(Val),
    Slot(StackSlot, TypeId),
}

#[derive(Clone)]
enum Held {
    Value(Home),
    /// A variable of a `with`.
    File(NodeId),
}

#[derive(Clone, Copy)]
struct State {
    /// The leaves that have been neither moved nor released.
    kept: LeafSet,
    /// Those of them that only a debugger will read.
    dead: LeafSet,
}

/// A block that takes the function's result, cleans up one thing, and goes on to the next.
#[derive(Clone, Copy)]
struct SharedExit {
    block: Block,
    kept: LeafSet,
    next: Option<Block>,
}

/// What is held on one path.
#[derive(Clone)]
pub(super) struct Path {
    states: Vec<State>,
    findings: Findings,
    is_reachable: bool,
}

/// Whether a debugger can still see the frame after a value is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taking {
    Ordinary,
    OnLeaving,
}

impl Home {
    fn ty(&self) -> TypeId {
        match self {
            Home::Registers(value) => value.ty,
            Home::Slot(_, ty) => *ty,
        }
    }
}

impl Emitter<'_, '_> {
    /// How many things are held.
    pub(super) fn depth(&self) -> usize {
        self.holdings.held.len()
    }

    fn push_held(&mut self, held: Held) -> usize {
        let kept = match &held {
            Held::Value(home) => {
                let leaves = self.plan.layouts[home.ty()].leaves.iter().enumerate();
                let pointers = leaves.filter(|(_, leaf)| leaf.scalar == Scalar::Pointer);
                pointers.map(|(position, _)| 1 << position).sum()
            }
            Held::File(_) => 1,
        };
        self.holdings.held.push(held);
        self.holdings.shared_exits.push(None);
        self.holdings.states.push(State { kept, dead: 0 });
        self.depth() - 1
    }

    /// Has a value released if control leaves, until `let_go`.
    pub(super) fn hold(&mut self, value: &Val) {
        if value.is_owned && self.plan.is_counted(value.ty) {
            self.push_held(Held::Value(Home::Registers(value.clone())));
        }
    }

    /// Forgets what is held beyond a depth, without cleaning it up.
    pub(super) fn let_go(&mut self, depth: usize) {
        self.holdings.held.truncate(depth);
        self.holdings.shared_exits.truncate(depth);
        self.holdings.states.truncate(depth);
    }

    /// Holds a value while `work` runs.
    pub(super) fn holding<T>(&mut self, value: &Val, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth();
        self.hold(value);
        let result = work(self);
        self.let_go(depth);
        result
    }

    /// Cleans up what is held beyond a depth, on this path.
    pub(super) fn clean_up(&mut self, depth: usize) {
        for position in (depth..self.depth()).rev() {
            let kept = std::mem::take(&mut self.holdings.states[position].kept);
            if kept != 0 && self.is_reachable {
                self.clean_up_one(position, kept);
            }
        }
    }

    fn clean_up_one(&mut self, position: usize, kept: LeafSet) {
        match self.holdings.held[position].clone() {
            Held::Value(home) => self.release_leaves(&home, kept),
            Held::File(variable) => {
                let file = self.peek(&Place::whole(variable, TypeId::FILE));
                self.call_runtime(Export::Close, &file.leaves);
            }
        }
    }

    /// Ends the block: cleans up all that the innermost activation holds, and returns the result.
    pub(super) fn clean_up_and_return(&mut self, depth: usize, result: &Val) {
        let pending = (depth..self.depth()).filter(|&at| self.holdings.states[at].kept != 0);
        let pending: Vec<_> = pending.collect();
        if pending.len() <= MAX_OWN_CLEANUPS {
            self.clean_up(depth);
            return self.hand_back(result);
        }
        let (mut next, mut unwritten) = (None, Vec::new());
        for position in pending {
            let kept = std::mem::take(&mut self.holdings.states[position].kept);
            let fitting = self.holdings.shared_exits[position]
                .filter(|it| (it.kept, it.next) == (kept, next));
            let exit = fitting.unwrap_or_else(|| {
                let exit = SharedExit {
                    block: self.block(self.registers(result.ty)),
                    kept,
                    next,
                };
                self.holdings.shared_exits[position] = Some(exit);
                unwritten.push((position, exit));
                exit
            });
            next = Some(exit.block);
        }
        self.jump(next.expect("something is pending"), &result.leaves);
        // Later returns come this way too.
        self.findings = Findings::default();
        self.at(self.current_function(), |emitter| {
            for (position, exit) in unwritten {
                let result = Val::owned(result.ty, emitter.enter(exit.block));
                emitter.clean_up_one(position, exit.kept);
                match exit.next {
                    Some(next) => emitter.jump(next, &result.leaves),
                    None => emitter.hand_back(&result),
                }
            }
        });
    }

    fn release_leaves(&mut self, home: &Home, leaves: LeafSet) {
        for (position, &leaf) in self.plan.layouts[home.ty()].leaves.iter().enumerate() {
            if leaf.scalar == Scalar::Pointer && leaves >> position & 1 == 1 {
                let pointer = self.read_home(home, leaf.offset, leaf.ty).only();
                self.release(leaf, pointer);
            }
        }
    }

    /// Cleans up all that `work` leaves held.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth();
        let result = work(self);
        self.clean_up(depth);
        self.let_go(depth);
        result
    }

    pub(super) fn path(&self) -> Path {
        Path {
            states: self.holdings.states.clone(),
            findings: self.findings.clone(),
            is_reachable: self.is_reachable,
        }
    }

    /// Goes back to a point at which as many things were held as now.
    pub(super) fn resume(&mut self, path: &Path) {
        self.holdings.states.clone_from(&path.states);
        self.findings.clone_from(&path.findings);
        self.is_reachable = path.is_reachable;
    }

    /// Goes on in a block that is reached from such a point.
    pub(super) fn enter_from(&mut self, path: &Path, block: Block) -> Leaves {
        self.resume(path);
        self.enter_meeting(block)
    }

    pub(super) fn with_files(&mut self, inputs: &[NodeId]) {
        let (&body, files) = inputs.split_last().expect("it has a body");
        self.scoped(|emitter| {
            for &file in files {
                emitter.run(file);
                emitter.push_held(Held::File(file));
            }
            emitter.run(body);
        });
    }
}

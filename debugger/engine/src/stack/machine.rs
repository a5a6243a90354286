//! The Resid frames on the machine's stack, found only as far out as they are asked for.

use std::cell::RefCell;

use resid_graph::Anchor;

use super::unwind::{Cursor, Unwinder};
use crate::program::{CodePoint, Program};
use crate::target::Target;
use crate::x86_64::Registers;

/// More frames of the runtime and libraries than ever lie between two Resid frames.
const FOREIGN_FRAME_LIMIT: usize = 256;

/// The moment at which control comes back to one machine frame, not just to its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ReturnPoint {
    pub pc: u64,
    pub frame_pointer: u64,
    /// A lower bound, as the callee pops its own arguments.
    pub stack_pointer: u64,
}

impl ReturnPoint {
    fn of(cursor: &Cursor) -> Self {
        Self {
            pc: cursor.pc(),
            frame_pointer: cursor.frame_pointer(),
            stack_pointer: cursor.stack_pointer(),
        }
    }

    pub fn is_reached(&self, registers: &Registers) -> bool {
        registers.pc() == self.pc
            && registers.frame_pointer() == self.frame_pointer
            && registers.stack_pointer() >= self.stack_pointer
    }
}

/// An activation of a Resid function's machine code.
#[derive(Clone, Copy)]
pub(crate) struct MachineFrame {
    /// Where it goes on.
    pub resumes: ReturnPoint,
    /// Whether it waits for a call, so that its pc is a return address.
    pub is_calling: bool,
}

impl MachineFrame {
    /// The instruction that it is at.
    pub fn code<'a>(&self, program: &'a Program) -> CodePoint<'a> {
        let inside = self.resumes.pc - u64::from(self.is_calling);
        program
            .code_at(inside)
            .expect("frames are made only for Resid code")
    }

    /// The anchor that it is at.
    pub fn anchor(&self, program: &Program) -> Option<Anchor> {
        self.code(program).anchor().filter(|_| !self.is_calling)
    }
}

/// The machine's stack at one stop.
#[derive(Default)]
pub(crate) struct MachineStack {
    /// Whether a call has only just returned, so that the innermost frame is still at that call.
    has_just_returned: bool,
    unwinder: Unwinder,
    walk: RefCell<Walk>,
}

#[derive(Default)]
struct Walk {
    frames: Vec<MachineFrame>,
    /// For the frames that return to the runtime, by index, where that is.
    foreign_returns: Vec<(usize, ReturnPoint)>,
    progress: Progress,
}

#[derive(Default)]
enum Progress {
    #[default]
    NotBegun,
    /// At the last frame found.
    At(Cursor),
    Complete,
    /// The last frame's caller cannot be read.
    Cut,
}

impl MachineStack {
    pub fn after_return() -> Self {
        Self {
            has_just_returned: true,
            ..Self::default()
        }
    }

    pub fn get(
        &self,
        program: &Program,
        target: &dyn Target,
        index: usize,
    ) -> Option<MachineFrame> {
        let mut walk = self.walk.borrow_mut();
        while walk.frames.len() <= index
            && matches!(walk.progress, Progress::NotBegun | Progress::At(_))
        {
            walk.progress = self.find_next(program, target, &mut walk);
        }
        walk.frames.get(index).copied()
    }

    pub fn count(&self, program: &Program, target: &dyn Target) -> usize {
        self.get(program, target, usize::MAX);
        self.walk.borrow().frames.len()
    }

    pub fn is_cut(&self) -> bool {
        matches!(self.walk.borrow().progress, Progress::Cut)
    }

    /// Where the frame with this index returns to, which may be in the runtime.
    pub fn return_point(
        &self,
        program: &Program,
        target: &dyn Target,
        index: usize,
    ) -> Option<ReturnPoint> {
        let caller = self.get(program, target, index + 1);
        let walk = self.walk.borrow();
        let foreign = walk
            .foreign_returns
            .iter()
            .find(|(frame, _)| *frame == index);
        foreign
            .map(|&(_, point)| point)
            .or(caller.map(|caller| caller.resumes))
    }

    fn find_next(&self, program: &Program, target: &dyn Target, walk: &mut Walk) -> Progress {
        let mut cursor = if let Progress::At(last) = &walk.progress {
            let is_set_up = last.is_calling || program.anchor_at(last.pc()).is_some();
            let Some(caller) = self.unwinder.caller(program, target, last, is_set_up) else {
                return Progress::Cut;
            };
            caller
        } else {
            Cursor::innermost(target, self.has_just_returned)
        };
        for foreign in 0..FOREIGN_FRAME_LIMIT {
            if program.is_resid_code(cursor.inside()) {
                walk.frames.push(MachineFrame {
                    resumes: ReturnPoint::of(&cursor),
                    is_calling: cursor.is_calling,
                });
                return Progress::At(cursor);
            }
            if let (0, Some(last)) = (foreign, walk.frames.len().checked_sub(1)) {
                walk.foreign_returns.push((last, ReturnPoint::of(&cursor)));
            }
            match self.unwinder.caller(program, target, &cursor, false) {
                Some(caller) => cursor = caller,
                None => break,
            }
        }
        Progress::Complete
    }
}

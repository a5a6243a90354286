//! The Resid frames on the machine's stack, found only as far out as they are asked for.
//!
//! A stack that has overflowed holds a hundred million frames. So only one stretch of them is kept,
//! and the first frame of every stretch, from which that stretch can be walked again.

use std::cell::RefCell;

use resid_graph::Anchor;

use super::unwind::{Cursor, End, Unwinder};
use crate::program::{CodePoint, Program};
use crate::target::Target;
use crate::x86_64::Registers;

/// More frames of the runtime and libraries than ever lie between two Resid frames.
const FOREIGN_FRAME_LIMIT: usize = 256;
/// The number of frames in a stretch.
const STRETCH: usize = 2048;
const KNOWN_PLACES: usize = 31;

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

/// An activation of a Resid function's machine code, which may lie in line in its caller's.
#[derive(Clone, Copy)]
pub(crate) struct MachineFrame {
    /// Where it goes on.
    pub resumes: ReturnPoint,
    /// Whether it waits for a call, so that its pc is a return address.
    pub is_calling: bool,
    /// In optimised code, how many inlined calls that it is making share its machine frame.
    pub outwards: usize,
}

impl MachineFrame {
    fn of(cursor: &Cursor) -> Self {
        Self {
            resumes: ReturnPoint::of(cursor),
            is_calling: cursor.is_calling,
            outwards: cursor.outwards,
        }
    }

    /// The instruction that it is at.
    pub fn code<'a>(&self, program: &'a Program) -> CodePoint<'a> {
        let inside = self.resumes.pc - u64::from(self.is_calling);
        let point = program.code_at(inside);
        CodePoint {
            outwards: self.outwards,
            ..point.expect("frames are made only for Resid code")
        }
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
    /// The first frame of each stretch that has been reached.
    milestones: Vec<Cursor>,
    /// Which stretch `frames` is the start of.
    stretch: usize,
    frames: Vec<Cursor>,
    /// For some return addresses, how many Resid frames they stand for.
    frames_by_pc: [(u64, Option<usize>); KNOWN_PLACES],
    /// Once it has been reached: the number of frames, and why there are no more.
    end: Option<(usize, End)>,
}

impl MachineStack {
    pub fn empty() -> Self {
        let stack = Self::default();
        stack.walk.borrow_mut().end = Some((0, End::Outermost));
        stack
    }

    pub fn after_return() -> Self {
        Self {
            has_just_returned: true,
            ..Self::default()
        }
    }

    /// Readies it for a later stop of the same process. What it has read of libraries is kept.
    pub fn forget_frames(&mut self) {
        self.walk.take();
        self.unwinder.forget_stack();
    }

    pub fn get(
        &self,
        program: &Program,
        target: &dyn Target,
        index: usize,
    ) -> Option<MachineFrame> {
        Some(MachineFrame::of(&self.cursor(program, target, index)?))
    }

    pub fn count(&self, program: &Program, target: &dyn Target) -> usize {
        self.cursor(program, target, usize::MAX);
        self.walk.borrow().end.map_or(0, |(count, _)| count)
    }

    pub fn is_cut(&self) -> bool {
        matches!(self.walk.borrow().end, Some((_, End::Lost)))
    }

    /// Where the frame with this index returns to, which may be in the runtime.
    pub fn return_point(
        &self,
        program: &Program,
        target: &dyn Target,
        index: usize,
    ) -> Option<ReturnPoint> {
        let frame = self.cursor(program, target, index)?;
        Some(ReturnPoint::of(&self.caller(program, target, &frame).ok()?))
    }

    fn cursor(&self, program: &Program, target: &dyn Target, index: usize) -> Option<Cursor> {
        let walk = &mut *self.walk.borrow_mut();
        if walk.end.is_some_and(|(count, _)| index >= count) {
            return None;
        }
        let nearest = (index / STRETCH).min(walk.milestones.len().saturating_sub(1));
        if nearest != walk.stretch {
            (walk.stretch, walk.frames) = (nearest, vec![walk.milestones[nearest]]);
        }
        while walk.len() <= index {
            if walk.frames.len() == 1
                && index / STRETCH > walk.stretch
                && self.leap(program, target, walk)
            {
                continue;
            }
            let next = match walk.frames.last() {
                Some(last)
                    if !program.binary.is_debug
                        && MachineFrame::of(last).code(program).is_inlined() =>
                {
                    Ok(last.out_of_inlined_call())
                }
                Some(last) => self.caller(program, target, last),
                None => Ok(Cursor::innermost(target, self.has_just_returned)),
            };
            match next.and_then(|next| self.nearest_resid_frame(program, target, next)) {
                Ok(frame) => walk.push(frame),
                Err(end) => {
                    walk.end = Some((walk.len(), end));
                    return None;
                }
            }
        }
        Some(walk.frames[index % STRETCH])
    }

    /// Passes over the last stretch that has been reached, if it is as plain as a deep recursion's are.
    fn leap(&self, program: &Program, target: &dyn Target, walk: &mut Walk) -> bool {
        let counts = &mut walk.frames_by_pc;
        let frames_at = |pc: u64| {
            let known = &mut counts[pc as usize % KNOWN_PLACES];
            if known.0 != pc {
                let point = program.code_at(pc.wrapping_sub(1));
                *known = (pc, point.map(|it| it.code.sites_at(it.offset).count()));
            }
            known.1
        };
        let Some(next) = self
            .unwinder
            .leap(target, &walk.frames[0], STRETCH, frames_at)
        else {
            return false;
        };
        (walk.stretch, walk.frames[0]) = (walk.stretch + 1, next);
        walk.milestones.push(next);
        true
    }

    /// The machine frame that a Resid frame returns to.
    fn caller(
        &self,
        program: &Program,
        target: &dyn Target,
        frame: &Cursor,
    ) -> Result<Cursor, End> {
        let is_set_up = frame.is_calling || program.anchor_at(frame.pc()).is_some();
        self.unwinder.caller(program, target, frame, is_set_up)
    }

    /// Passes over the frames of the runtime and of libraries.
    fn nearest_resid_frame(
        &self,
        program: &Program,
        target: &dyn Target,
        mut frame: Cursor,
    ) -> Result<Cursor, End> {
        for _ in 0..FOREIGN_FRAME_LIMIT {
            if program.is_resid_code(frame.inside()) {
                return Ok(frame);
            }
            frame = self.unwinder.caller(program, target, &frame, false)?;
        }
        Err(End::Lost)
    }
}

impl Walk {
    /// The number of frames up to the last one in `frames`.
    fn len(&self) -> usize {
        self.stretch * STRETCH + self.frames.len()
    }

    fn push(&mut self, frame: Cursor) {
        if self.frames.len() == STRETCH {
            self.frames.clear();
            self.stretch += 1;
        }
        if self.stretch == self.milestones.len() {
            self.milestones.push(frame);
        }
        self.frames.push(frame);
    }
}

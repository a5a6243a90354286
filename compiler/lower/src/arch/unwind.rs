//! Unwind tables that are right at every instruction of x86-64 code.
//!
//! Cranelift describes only the settled frame. This adds what it leaves out: the prologue's growth
//! of the argument area for tail calls, and every epilogue. Invariant: a frame's address (its CFA)
//! is the stack pointer on entry plus eight from first instruction to last, even while the return
//! address moves, because debuggers tell frames apart by it.

use crate::artifact::Function;
use cranelift_codegen::RegClass;
use cranelift_codegen::isa::unwind::UnwindInst;
use gimli::write::CallFrameInstruction::{
    self, Cfa, CfaOffset, CfaRegister, Offset, RememberState, RestoreState, SameValue,
};
use gimli::write::{Address, CommonInformationEntry, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Format, Register, X86_64};

/// The return address and the saved frame pointer.
const SETUP_SIZE: i32 = 16;
/// `mov rbp, rsp`.
const SET_FRAME_POINTER: [u8; 3] = [0x48, 0x89, 0xe5];
/// `mov rsp, rbp; pop rbp`.
const LEAVE_FRAME: [u8; 4] = [0x48, 0x89, 0xec, 0x5d];

/// The table for functions that lie at these addresses.
pub(crate) fn table<'a>(functions: impl Iterator<Item = (&'a Function, Address)>) -> FrameTable {
    let encoding = Encoding {
        format: Format::Dwarf32,
        version: 1,
        address_size: 8,
    };
    let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    common.add_instruction(Cfa(X86_64::RSP, 8));
    common.add_instruction(Offset(X86_64::RA, -8));

    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for (function, address) in functions {
        let mut rows = Rows {
            function,
            entry: FrameDescriptionEntry::new(address, function.bytes.len() as u32),
            depth: frame_depth(function),
            saved: vec![X86_64::RBP],
        };
        rows.prologue();
        epilogues(&function.bytes).for_each(|(left, exit)| rows.epilogue(left, exit));
        table.add_fde(common, rows.entry);
    }
    table
}

/// How far below the frame's address the frame pointer lies once the prologue has run.
pub(crate) fn frame_depth(function: &Function) -> i32 {
    depth_after(&function.unwind)
}

/// Whether a prologue makes room for the arguments of a tail call.
pub(super) fn grows_frame(prologue: &[(u32, UnwindInst)]) -> bool {
    depth_after(prologue) > SETUP_SIZE
}

fn depth_after(prologue: &[(u32, UnwindInst)]) -> i32 {
    let depth = prologue.iter().find_map(|(_, step)| match step {
        UnwindInst::DefineNewFrame {
            offset_upward_to_caller_sp,
            ..
        } => Some(*offset_upward_to_caller_sp as i32),
        _ => None,
    });
    depth.unwrap_or(SETUP_SIZE)
}

/// The rows of one function, added in order of offset.
struct Rows<'a> {
    function: &'a Function,
    entry: FrameDescriptionEntry,
    depth: i32,
    saved: Vec<Register>,
}

impl Rows<'_> {
    fn add(&mut self, offset: usize, instruction: CallFrameInstruction) {
        self.entry.add_instruction(offset as u32, instruction);
    }

    fn prologue(&mut self) {
        let mut saves_start = 0;
        for (offset, step) in &self.function.unwind {
            let offset = *offset as usize;
            match *step {
                UnwindInst::PushFrameRegs { .. } => {
                    self.add(offset, CfaOffset(SETUP_SIZE));
                    self.add(offset, Offset(X86_64::RBP, -SETUP_SIZE));
                    self.add(offset + SET_FRAME_POINTER.len(), CfaRegister(X86_64::RBP));
                }
                UnwindInst::DefineNewFrame {
                    offset_downward_to_clobbers,
                    ..
                } => {
                    saves_start = -self.depth - offset_downward_to_clobbers as i32;
                    if self.depth > SETUP_SIZE {
                        self.growth(offset);
                    }
                }
                UnwindInst::SaveReg {
                    clobber_offset,
                    reg,
                } if reg.class() == RegClass::Int && matches!(reg.hw_enc(), 3 | 12..) => {
                    // Callers rely only on rbx and r12 to r15, whose two numberings agree.
                    let register = Register(reg.hw_enc().into());
                    self.add(
                        offset,
                        Offset(register, saves_start + clobber_offset as i32),
                    );
                    self.saved.push(register);
                }
                _ => {}
            }
        }
    }

    /// To make room for a tail call's arguments, the code before `end` lowers the frame pointer, and
    /// then copies the saved one and the return address down to it.
    fn growth(&mut self, end: usize) {
        let mut windows = self.function.bytes[..end].windows(SET_FRAME_POINTER.len());
        let lowered = windows.rposition(|bytes| bytes == SET_FRAME_POINTER);
        let lowered = lowered.expect("a prologue sets the frame pointer");
        self.add(lowered + SET_FRAME_POINTER.len(), CfaOffset(self.depth));
        self.add(end, Offset(X86_64::RBP, -self.depth));
        self.add(end, Offset(X86_64::RA, 8 - self.depth));
    }

    fn epilogue(&mut self, left: usize, exit: Exit) {
        let return_address = self.depth - 8;
        self.add(left, RememberState);
        self.add(left, Cfa(X86_64::RSP, return_address));
        for register in self.saved.clone() {
            self.add(left, SameValue(register));
        }
        let jump = left + exit.offset;
        if exit.shrink > 0 {
            self.add(jump, CfaOffset(return_address - exit.shrink));
            self.add(jump, Offset(X86_64::RA, exit.shrink - return_address));
        }
        // lldb overlooks a row that does not start at an instruction.
        if jump + exit.size < self.function.bytes.len() {
            self.add(jump + exit.size, RestoreState);
        }
    }
}

/// Each offset at which a frame has just been left, and what follows. Epilogues are found by their
/// bytes, since tables among the code defeat a decoder.
pub(super) fn epilogues(bytes: &[u8]) -> impl Iterator<Item = (usize, Exit)> {
    let windows = bytes.windows(LEAVE_FRAME.len()).enumerate();
    let starts = windows.filter(|(_, window)| *window == LEAVE_FRAME);
    let mut done = 0;
    starts.filter_map(move |(start, _)| {
        let left = start + LEAVE_FRAME.len();
        // A look-alike inside a constant may overlap a real one, and rows must stay in order.
        let exit = Exit::decode(&bytes[left..]).filter(|_| left >= done)?;
        done = left + exit.offset + exit.size;
        Some((left, exit))
    })
}

/// How a function ends once its frame is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Exit {
    /// The distance to the `ret` or the `jmp`.
    offset: usize,
    /// The size of that instruction.
    size: usize,
    /// How far a tail call first moves the return address and the stack pointer up.
    shrink: i32,
}

impl Exit {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let (offset, shrink) = Self::shrinking(bytes).unwrap_or((0, 0));
        let size = match bytes[offset..] {
            [0xc3, ..] => 1,
            [0xff, 0xe0..=0xe7, ..] => 2,
            [0xc2, ..] | [0x41, 0xff, 0xe0..=0xe7, ..] => 3,
            [0xe9, ..] => 5,
            _ => return None,
        };
        Some(Self {
            offset,
            size,
            shrink,
        })
    }

    /// The size of `mov r, [rsp]; mov [rsp + n], r; add rsp, n`, and `n`, which has one byte or four.
    fn shrinking(bytes: &[u8]) -> Option<(usize, i32)> {
        let [_, 0x8b, _, 0x24, _, 0x89, _, 0x24, rest @ ..] = bytes else {
            return None;
        };
        match *rest {
            [_, 0x48, 0x83, 0xc4, n, ..] => Some((13, n.into())),
            [_, _, _, _, 0x48, 0x81, 0xc4, a, b, c, d, ..] => {
                Some((19, i32::from_le_bytes([a, b, c, d])))
            }
            _ => None,
        }
    }
}

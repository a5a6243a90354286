//! Turns Cranelift's IR into x86-64 code.
//!
//! Cranelift has no nop that takes up room, so an anchor is compiled as a call that keeps every
//! register. That has the same size, and is overwritten here.

use crate::Options;
use crate::symbol::Symbol;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName, StackSlot};
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context, FinalizedRelocTarget};
use resid_graph::{Anchor, AnchorKind, CodeRange, NodeId};

const NOP: [u8; Anchor::SIZE as usize] = [0x0f, 0x1f, 0x44, 0x00, 0x00];
/// The opcode of a call comes before the field that is relocated.
const CALL_OPCODE_SIZE: u32 = 1;

/// A prefix that changes nothing about a jump, and unlike a nop is no instruction to execute.
const IDLE_PREFIX: u8 = 0x2e;

/// Outside debug builds, the location of a branch on an overflow flag that nothing else reads.
pub(crate) const OVERFLOW_BRANCH: NodeId = NodeId(u32::MAX - 1);

/// How many results a function can leave in general registers, and also in those for floats.
pub(crate) const RESULT_REGISTERS: u32 = 6;

/// The machine code of one function, whose references are still symbols.
pub(crate) struct Assembled<'g> {
    pub bytes: Vec<u8>,
    /// The offset, target and addend of each field that is relative to its own address.
    pub references: Vec<(u32, Symbol<'g>, i64)>,
    pub unwind: Vec<(u32, UnwindInst)>,
    /// In order, with gaps.
    pub ranges: Vec<CodeRange>,
    pub anchors: Vec<(u32, AnchorKind)>,
    /// The offset from the frame pointer of each stack slot.
    slots: Vec<i32>,
}

impl Assembled<'_> {
    pub fn slot_offset(&self, slot: StackSlot) -> i32 {
        self.slots[slot.as_u32() as usize]
    }
}

/// Code for any x86-64 processor, made either as well as the options allow or as fast as can be.
pub(crate) fn target(options: Options, hurries: bool) -> OwnedTargetIsa {
    // The optimiser moves code between statements, and drops stores that only a debugger reads.
    let optimises = !options.debug && options.opt_level > 0 && !hurries;
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if optimises { "speed" } else { "none" }),
        (
            "regalloc_algorithm",
            if hurries {
                "single_pass"
            } else {
                "backtracking"
            },
        ),
        (
            "enable_verifier",
            if cfg!(debug_assertions) {
                "true"
            } else {
                "false"
            },
        ),
        ("preserve_frame_pointers", "true"),
        // It would hoist the addresses that slow paths need into the registers of the fast ones.
        ("enable_licm", "false"),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        // The guard below the stack is larger than this.
        ("probestack_size_log2", "16"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    isa::lookup_by_name("x86_64-unknown-linux-gnu")
        .expect("Cranelift is built for its host")
        .finish(settings::Flags::new(flags))
        .expect("the settings agree")
}

/// Compiles the context's function, whose external names are positions in `symbols`.
pub(crate) fn assemble<'g>(
    context: &mut Context,
    target: &dyn TargetIsa,
    symbols: &[Symbol<'g>],
) -> Result<Assembled<'g>, CodegenError> {
    let compiled = context.compile(target, &mut ControlPlane::default());
    let buffer = &compiled.map_err(|error| error.inner)?.buffer;
    let frame = buffer.frame_layout().expect("every function has a frame");
    let located = buffer
        .get_srclocs_sorted()
        .iter()
        .filter(|range| !range.loc.is_default());
    let mut assembled = Assembled {
        bytes: buffer.data().to_vec(),
        references: Vec::new(),
        unwind: buffer.unwind_info.to_vec(),
        ranges: located
            .map(|range| CodeRange {
                start: range.start,
                end: range.end,
                node: NodeId(range.loc.bits()),
            })
            .collect(),
        anchors: Vec::new(),
        slots: (frame.stackslots.values())
            .map(|slot| slot.offset as i32 - frame.frame_to_fp_offset as i32)
            .collect(),
    };
    for relocation in buffer.relocs() {
        let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = relocation.target else {
            unreachable!("no instruction that we use calls a library");
        };
        match symbols[name.as_u32() as usize] {
            Symbol::Anchor(kind) => {
                let start = relocation.offset - CALL_OPCODE_SIZE;
                assembled.bytes[start as usize..][..NOP.len()].copy_from_slice(&NOP);
                assembled.anchors.push((start, kind));
            }
            symbol => assembled
                .references
                .push((relocation.offset, symbol, relocation.addend)),
        }
    }
    for range in assembled
        .ranges
        .iter()
        .filter(|it| it.node == OVERFLOW_BRANCH)
    {
        branch_on_flag(&mut assembled.bytes, range.start as usize);
    }
    Ok(assembled)
}

/// Cranelift checks for overflow with `seto r; test r, r; jnz`. This makes that one long `jo`, given the
/// offset of the `test`. Code of any other shape stays as it is.
fn branch_on_flag(code: &mut [u8], test: usize) {
    const SETO: u8 = 0x90;
    const SETB: u8 = 0x92;
    const JZ: u8 = 0x84;
    const JNZ: u8 = 0x85;
    const SET_SIZE: usize = 3;
    const TEST_SIZE: usize = 2;

    // With a REX prefix on both, or on neither.
    let (rex, set, jump) = match code.split_at(test) {
        (&[.., 0x0f, set, 0xc0..=0xc3], &[0x84, _, 0x0f, jump, ..]) => (0, set, jump),
        (&[.., 0x40 | 0x41, 0x0f, set, _], &[0x40 | 0x45, 0x84, _, 0x0f, jump, ..]) => {
            (1, set, jump)
        }
        _ => return,
    };
    let (is_set, is_jump) = (matches!(set, SETO | SETB), matches!(jump, JZ | JNZ));
    if is_set && is_jump {
        let (start, end) = (test - SET_SIZE - rex, test + TEST_SIZE + rex);
        code[start..end].fill(IDLE_PREFIX);
        // The low four bits of these opcodes are the condition, whose lowest bit negates it.
        code[end + 1] = (jump & 0xf0) | (set & 0x0f) | u8::from(jump == JZ);
    }
}

/// The location that Cranelift keeps for the code of a node.
pub(crate) fn location(node: NodeId) -> ir::SourceLoc {
    ir::SourceLoc::new(node.0)
}

//! All that is particular to x86-64: Cranelift's settings, the patches to its code, our own assembler,
//! and unwind tables.

mod assembled;
mod crowding;
mod direct;
mod hoisting;
mod lives;
mod patch;
#[cfg(test)]
mod tests;
mod unwind;

pub(crate) use assembled::Assembled;
pub(crate) use direct::assemble as assemble_directly;
pub(crate) use unwind::{frame_depth, table as unwind_table};

use crate::options::Options;
use crate::symbol::Symbol;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName, SourceLoc};
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, OptLevel};
use cranelift_codegen::traversals::Dfs;
use cranelift_codegen::{CodegenError, CodegenResult, CompiledCode, Context, FinalizedRelocTarget};

/// Outside debug builds, the location of a branch on an overflow flag that nothing else reads.
pub(crate) fn overflow_branch() -> SourceLoc {
    SourceLoc::new(u32::MAX - 1)
}

/// How many results a function can leave in general registers, and also in those for floats.
pub(crate) const RESULT_REGISTERS: u32 = 6;

/// A frame touches the stack at this distance, which the guard below the stack exceeds.
const PROBE_DISTANCE_LOG2: u32 = 16;

/// Why a function has no machine code.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0:?}")]
    Cranelift(CodegenError),
    #[error(transparent)]
    Missing(#[from] patch::Missing),
}

/// Code for any x86-64 processor, made as well as the options allow.
pub(crate) fn target(options: Options) -> OwnedTargetIsa {
    // The optimiser moves code between statements, and drops stores that only a debugger reads.
    target_that(!options.debug && options.opt_level > 0)
}

fn target_that(optimises: bool) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if optimises { "speed" } else { "none" }),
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
        ("probestack_size_log2", &PROBE_DISTANCE_LOG2.to_string()),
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
) -> Result<Assembled<'g>, Failure> {
    let buffer = &compile(context, target).map_err(Failure::Cranelift)?.buffer;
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
            .map(|range| (range.start..range.end, range.loc))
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
                let start = patch::anchor(&mut assembled.bytes, relocation.offset)?;
                assembled.anchors.push((start, kind));
            }
            symbol => assembled
                .references
                .push((relocation.offset, symbol, relocation.addend)),
        }
    }
    for (range, _) in assembled
        .ranges
        .iter()
        .filter(|it| it.1 == overflow_branch())
    {
        patch::branch_on_flag(&mut assembled.bytes, range.start as usize);
    }
    if unwind::grows_frame(&assembled.unwind) {
        patch::mark_unusual_frame(&mut assembled.bytes)?;
    }
    // An epilogue that the unwind table missed would give wrong backtraces from inside it.
    if unwind::epilogues(&assembled.bytes).count() < exit_count(&context.func) {
        return Err(Failure::Missing(patch::Missing {
            pattern: "known epilogue before the end",
            offset: assembled.bytes.len(),
        }));
    }
    Ok(assembled)
}

fn compile<'c>(
    context: &'c mut Context,
    target: &dyn TargetIsa,
) -> CodegenResult<&'c CompiledCode> {
    let control = &mut ControlPlane::default();
    if !crowding::is_possible_in(&context.func) {
        return context
            .compile(target, control)
            .map_err(|error| error.inner);
    }
    if target.flags().opt_level() != OptLevel::None {
        hoisting::hoist(context);
    }
    context.optimize(target, control)?;
    crowding::relieve(&mut context.func);
    let compiled = context.compile(&*target_that(false), control);
    compiled.map_err(|error| error.inner)
}

/// How many instructions that can run leave the function.
fn exit_count(function: &ir::Function) -> usize {
    let mut search = Dfs::new();
    let blocks = search.pre_order_iter(function);
    let lasts = blocks.filter_map(|block| function.layout.last_inst(block));
    lasts
        .filter(|&last| function.dfg.insts[last].opcode().is_return())
        .count()
}

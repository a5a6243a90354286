//! Takes one routine through the passes: schedule, verification, emission and assembly.

use crate::arch::{self, Assembled};
use crate::edges;
use crate::emit::{self, Emitted};
use crate::frames::FrameTable;
use crate::ownership::Ownership;
use crate::schedule::{self, Abandoned, Schedule, Violation};
use crate::symbol::Routine;
use cranelift_codegen::Context;
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use resid_graph::{Code, NodeId};

/// Why a routine has no machine code.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Schedule(#[from] Violation),
    #[error(transparent)]
    Assembly(#[from] arch::Failure),
}

pub(crate) struct Compiled<'g> {
    pub assembled: Assembled<'g>,
    /// For a function of the program. They have no symbol yet.
    pub edges: Option<Code>,
    pub frames: FrameTable,
}

/// What a thread reuses from one routine to the next.
pub(crate) struct Workbench {
    pub context: Context,
    scratch: FunctionBuilderContext,
}

/// A function's schedule, and what each abort in it would abandon if it can be caught.
pub(crate) fn schedule<'g>(
    ownership: &'g Ownership<'g>,
    function: NodeId,
) -> Result<(Schedule, Abandoned), Violation> {
    let (plan, schedule) = (ownership.plan, schedule::of(ownership, function));
    if plan.may_be_abandoned(function) {
        let abandoned = schedule::verify(plan, &schedule)?;
        return Ok((schedule, abandoned));
    }
    if cfg!(debug_assertions) {
        schedule::verify(plan, &schedule)?;
    }
    Ok((schedule, Abandoned::default()))
}

impl Workbench {
    pub fn new() -> Self {
        Self {
            context: Context::new(),
            scratch: FunctionBuilderContext::new(),
        }
    }

    /// Leaves the routine's IR in the context.
    pub fn emit<'g>(
        &mut self,
        ownership: &'g Ownership<'g>,
        target: &dyn TargetIsa,
        routine: Routine,
    ) -> Result<Emitted<'g>, Violation> {
        self.context.clear();
        let Routine::Resid(function) = routine else {
            return Ok(emit::glue(ownership, routine, self.builder(), target));
        };
        let (schedule, abandoned) = schedule(ownership, function)?;
        Ok(emit::function(
            ownership.plan,
            &schedule,
            &abandoned,
            self.builder(),
            target,
        ))
    }

    fn builder(&mut self) -> FunctionBuilder<'_> {
        FunctionBuilder::new(&mut self.context.func, &mut self.scratch)
    }

    pub fn compile<'g>(
        &mut self,
        ownership: &'g Ownership<'g>,
        target: &dyn TargetIsa,
        routine: Routine,
    ) -> Result<Compiled<'g>, Failure> {
        let plan = ownership.plan;
        let emitted = self.emit(ownership, target, routine)?;
        let direct = emitted
            .is_hurried
            .then(|| arch::assemble_directly(&self.context.func, &emitted.symbols));
        let assembled = match direct.flatten() {
            Some(assembled) => assembled,
            None => arch::assemble(&mut self.context, target, &emitted.symbols)?,
        };
        let edges = match routine {
            Routine::Resid(function) => Some(edges::of(plan, function, &assembled, &emitted)),
            _ => None,
        };
        Ok(Compiled {
            frames: FrameTable::new(&assembled, &emitted.locations),
            assembled,
            edges,
        })
    }
}

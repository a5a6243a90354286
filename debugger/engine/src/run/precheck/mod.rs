//! Checks conditions and hit counts inside the program, so that a miss costs no stop.
//!
//! A jump replaces the anchor, and leads to a stub in memory that we add to the process. The stub
//! goes back if the condition is false, or if the hit is one of those that we have lent it to let
//! pass in silence. Otherwise it traps, and the arrival is judged as any other.
//!
//! Invariant: whenever the engine looks at the process, its pc is outside the stubs and every hit
//! that they let pass has been counted.

mod formula;

use nix::libc;
use resid_graph::AnchorKind;

pub(crate) use formula::{Formula, MOST_NODES, Scalar};

use crate::breakpoints::{Arrival, Breakpoints, Entry, StopArrival};
use crate::program::{FileAddress, Program};
use crate::target::{Addition, Halt, Memory, Patch, Process, Target};
use crate::x86_64::stub::{self, Stub};
use crate::{Result, Signal};

/// The stubs' data comes first, in pages of its own: their scratch space, then the counters.
const DATA_SIZE: u64 = 1 << 14;
const CODE_SIZE: u64 = 1 << 20;
const COUNTERS: usize = (DATA_SIZE as usize - stub::SCRATCH_SIZE) / size_of::<u64>();

#[derive(Clone, Default)]
pub(crate) struct Prechecks {
    region: Region,
    /// The code of all stubs, as it is in the process.
    code: Vec<u8>,
    /// The trap of each stub, and the anchor that it stands for.
    traps: Vec<(u64, u64)>,
    /// For each counter: its breakpoint, and how many silent hits it has been lent.
    loans: Vec<(u32, u64)>,
}

#[derive(Clone, Copy, Default)]
enum Region {
    #[default]
    Unmapped,
    At(u64),
    /// The process would not take it, so every arrival traps.
    Refused,
}

impl Prechecks {
    /// The patch for each address of each breakpoint: a jump to a stub where one can help.
    pub fn install(
        &mut self,
        program: &Program,
        process: &mut Process,
        breakpoints: &Breakpoints,
    ) -> Result<Vec<(u64, Patch)>> {
        let mut patches = Vec::new();
        let mut code = Vec::new();
        self.traps.clear();
        self.loans.clear();
        for entry in &breakpoints.entries {
            let counter = self.loans.len();
            for &address in entry
                .binding()
                .iter()
                .flat_map(|binding| &binding.addresses)
            {
                let anchor = program.loaded(address);
                let formula = formula_at(program, entry, address).filter(|_| counter < COUNTERS);
                let mut patch = Patch::Trap;
                if let Some(formula) = formula
                    && let Some(region) = self.map(program, process)?
                {
                    let start = region + DATA_SIZE + code.len() as u64;
                    let stub = Stub::new(
                        &formula,
                        start,
                        anchor,
                        region,
                        counter_address(region, counter),
                    );
                    if (code.len() + stub.code.len()) as u64 <= CODE_SIZE {
                        code.extend(stub.code);
                        self.traps.push((stub.trap, anchor));
                        self.loans.resize(counter + 1, (entry.id, 0));
                        patch = Patch::Jump(stub.entry);
                    }
                }
                patches.push((anchor, patch));
            }
        }
        if let (Region::At(region), true) = (self.region, code != self.code) {
            process.write(region + DATA_SIZE, &code)?;
            self.code = code;
        }
        self.write_loans(process)?;
        Ok(patches)
    }

    /// Maps the region just below the binary, where a five-byte jump reaches it.
    fn map(&mut self, program: &Program, process: &mut Process) -> Result<Option<u64>> {
        if matches!(self.region, Region::Unmapped) {
            let size = DATA_SIZE + CODE_SIZE;
            let start = program.bias.wrapping_sub(size);
            let flags = libc::MAP_PRIVATE | libc::MAP_FIXED_NOREPLACE;
            let code = (libc::PROT_READ | libc::PROT_EXEC) as u64;
            let is_mapped = process.map(Addition::Stubs, start, size, flags)? == Some(start)
                && process.system_call(
                    libc::SYS_mprotect,
                    [start + DATA_SIZE, CODE_SIZE, code, 0, 0, 0],
                )? == 0;
            self.region = if is_mapped {
                Region::At(start)
            } else {
                Region::Refused
            };
        }
        Ok(self.address())
    }

    fn address(&self) -> Option<u64> {
        match self.region {
            Region::At(start) => Some(start),
            _ => None,
        }
    }

    /// Tells the stubs how many hits to let pass, before the process runs. Until then it is none.
    pub fn lend_silent_hits(
        &mut self,
        process: &mut Process,
        breakpoints: &mut Breakpoints,
    ) -> Result<()> {
        let mut has_changed = false;
        for (id, lent) in &mut self.loans {
            let silent = breakpoints.get(*id)?.silent_hits();
            // The stubs have counted down from any earlier loan.
            has_changed |= silent > 0 || *lent > 0;
            *lent = silent;
        }
        if has_changed {
            self.write_loans(process)
        } else {
            Ok(())
        }
    }

    fn write_loans(&self, process: &mut Process) -> Result<()> {
        let Some(region) = self.address() else {
            return Ok(());
        };
        let counters = self.loans.iter().flat_map(|(_, lent)| lent.to_le_bytes());
        process.write(counter_address(region, 0), &counters.collect::<Vec<_>>())
    }

    /// Restores the invariant after the process has halted, and says what the halt amounts to.
    pub fn conclude(
        &self,
        process: &mut Process,
        breakpoints: &mut Breakpoints,
        halt: Halt,
    ) -> Result<Halt> {
        let halt = self.leave_stubs(process, halt)?;
        let Some(region) = self.address() else {
            return Ok(halt);
        };
        for (counter, &(id, lent)) in self.loans.iter().enumerate() {
            // A program that has ended was last read as it began to exit.
            if lent > 0
                && let Ok(left) = process.word(counter_address(region, counter))
            {
                breakpoints.get(id)?.add_hits(lent - left);
            }
        }
        Ok(halt)
    }

    /// Takes a halted process out of the stubs. One that has trapped there arrives at its anchor.
    pub fn leave_stubs(&self, process: &mut Process, mut halt: Halt) -> Result<Halt> {
        let (Some(region), false) = (self.address(), matches!(halt, Halt::Ended(_))) else {
            return Ok(halt);
        };
        let stubs = region + DATA_SIZE..region + DATA_SIZE + CODE_SIZE;
        let anchor_of = |trap| {
            self.traps
                .iter()
                .find(|&&(known, _)| known == trap)
                .map(|&(_, anchor)| anchor)
        };
        if halt == Halt::Signal(Signal::SIGTRAP)
            && let Some(anchor) = anchor_of(process.registers().pc().wrapping_sub(1))
        {
            process.arrive_at(anchor);
            return Ok(Halt::Arrived);
        }
        while stubs.contains(&process.registers().pc()) {
            // A stub that was about to trap has changed nothing, so it can simply run again.
            if let Some(anchor) = anchor_of(process.registers().pc()) {
                process.arrive_at(anchor);
            } else {
                match process.step_without_signals()? {
                    Halt::Ended(exit) => return Ok(Halt::Ended(exit)),
                    Halt::Signal(signal) => halt = Halt::Signal(signal),
                    Halt::Arrived | Halt::Nudged => {}
                }
            }
            process.set_arrived(false);
        }
        Ok(halt)
    }
}

fn counter_address(region: u64, counter: usize) -> u64 {
    region + (stub::SCRATCH_SIZE + counter * size_of::<u64>()) as u64
}

/// What a stub at this address would test, if one can spare any traps.
fn formula_at(program: &Program, entry: &Entry, address: FileAddress) -> Option<Formula> {
    let point = program.code_at(program.loaded(address))?;
    let anchor = point
        .anchor()
        .filter(|anchor| anchor.kind != AnchorKind::FoldedCall)?;
    let stop = StopArrival {
        function: point.code.function,
        node: anchor.node,
        is_round: anchor.kind == AnchorKind::Round,
    };
    let Some(condition) = entry.condition_at(
        program,
        Arrival {
            address: Some(address),
            stop: Some(stop),
        },
    ) else {
        return (entry.silent_hits() > 0).then_some(Formula::Constant(1));
    };
    let graph = &program.graph;
    let layouts = program.layouts();
    formula::Site {
        graph,
        layouts,
        code: point.code,
        stop: anchor.node,
    }
    .formula(condition.function)
}

//! Keeps the stubs of one process, in a mapping that we add to it.
//!
//! A jump replaces an anchor and leads to its stub, which either goes back or traps.
//!
//! Invariant: whenever the engine looks at the process, its pc is outside the stubs.

use nix::libc;

use crate::formula::{Cell, Step};
use crate::program::Program;
use crate::target::{Addition, Halt, Memory, Patch, Process, Target};
use crate::x86_64::stub::{self, Stub};
use crate::{Result, Signal};

/// The stubs' data comes first, in pages of its own: their scratch space, then the cells.
const DATA_SIZE: u64 = 1 << 14;
const CODE_SIZE: u64 = 1 << 20;
/// How many cells there are.
pub(crate) const CELLS: usize = (DATA_SIZE as usize - stub::SCRATCH_SIZE) / size_of::<u64>();

/// A place at which the program is to stop, unless a stub can see that it need not.
pub(crate) struct Probe {
    address: u64,
    steps: Option<Vec<Step>>,
}

impl Probe {
    /// Only an anchor can take steps. Without any it always traps.
    pub fn new(address: u64, steps: Option<Vec<Step>>) -> Self {
        let steps = steps.filter(|steps| !matches!(steps[..], [Step::Trap]));
        Self { address, steps }
    }

    pub fn trap(address: u64) -> Self {
        Self::new(address, None)
    }
}

/// The program or a copy of it, with what we have put into it.
pub(crate) struct Instance {
    pub process: Process,
    stubs: Stubs,
}

#[derive(Clone, Default)]
struct Stubs {
    region: Region,
    /// The code of all stubs, as it is in the process.
    code: Vec<u8>,
    /// The trap of each stub, and the anchor that it stands for.
    traps: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, Default)]
enum Region {
    #[default]
    Unmapped,
    At(u64),
    /// The process would not take it, so every probe traps.
    Refused,
}

/// The memory that the stubs of a stopped process share with the engine.
pub(crate) struct Workspace<'a> {
    process: &'a mut Process,
    start: u64,
}

impl Workspace<'_> {
    pub fn get(&self, cell: Cell) -> Result<u64> {
        Ok(self.process.word(stub::cell_address(self.start, cell))?)
    }

    pub fn set(&mut self, cell: Cell, value: u64) -> Result<()> {
        let address = stub::cell_address(self.start, cell);
        self.process.write(address, &value.to_le_bytes())
    }
}

impl Instance {
    pub fn new(process: Process) -> Self {
        let stubs = Stubs::default();
        Self { process, stubs }
    }

    pub fn copy(&mut self) -> Result<Self> {
        Ok(Self {
            process: self.process.copy()?,
            stubs: self.stubs.clone(),
        })
    }

    /// Absent while the process has never had a stub.
    pub fn workspace(&mut self) -> Option<Workspace<'_>> {
        let start = self.region()?;
        let process = &mut self.process;
        Some(Workspace { process, start })
    }

    /// Replaces all stubs by those of these probes, and gives the patch for each probe.
    pub fn install(&mut self, program: &Program, probes: &[Probe]) -> Result<Vec<(u64, Patch)>> {
        let (mut patches, mut code) = (Vec::new(), Vec::new());
        self.stubs.traps.clear();
        for &Probe { address, ref steps } in probes {
            let mut patch = Patch::Trap;
            if let Some(steps) = steps
                && let Some(region) = self.map(program)?
            {
                let start = region + DATA_SIZE + code.len() as u64;
                let stub = Stub::new(steps, start, address, region);
                if (code.len() + stub.code.len()) as u64 <= CODE_SIZE {
                    code.extend(stub.code);
                    self.stubs.traps.push((stub.trap, address));
                    patch = Patch::Jump(stub.entry);
                }
            }
            patches.push((address, patch));
        }
        if let Some(region) = self.region().filter(|_| code != self.stubs.code) {
            self.process.write(region + DATA_SIZE, &code)?;
            self.stubs.code = code;
        }
        Ok(patches)
    }

    /// Maps the region just below the binary, where a five-byte jump reaches it.
    fn map(&mut self, program: &Program) -> Result<Option<u64>> {
        if matches!(self.stubs.region, Region::Unmapped) {
            let process = &mut self.process;
            let size = DATA_SIZE + CODE_SIZE;
            let start = program.bias.wrapping_sub(size);
            let flags = libc::MAP_PRIVATE | libc::MAP_FIXED_NOREPLACE;
            let code = (libc::PROT_READ | libc::PROT_EXEC) as u64;
            let protection = [start + DATA_SIZE, CODE_SIZE, code, 0, 0, 0];
            let is_mapped = process.map(Addition::Stubs, start, size, flags)? == Some(start)
                && process.system_call(libc::SYS_mprotect, protection)? == 0;
            self.stubs.region = match is_mapped {
                true => Region::At(start),
                false => Region::Refused,
            };
        }
        Ok(self.region())
    }

    fn region(&self) -> Option<u64> {
        match self.stubs.region {
            Region::At(start) => Some(start),
            _ => None,
        }
    }

    /// Takes a halted process out of the stubs. One that has trapped there arrives at its anchor.
    pub fn leave_stubs(&mut self, mut halt: Halt) -> Result<Halt> {
        let (Some(region), false) = (self.region(), matches!(halt, Halt::Ended(_))) else {
            return Ok(halt);
        };
        let Self { process, stubs } = self;
        let code = region + DATA_SIZE..region + DATA_SIZE + CODE_SIZE;
        let anchor_of = |pc| {
            let found = stubs.traps.iter().find(|&&(trap, _)| trap == pc);
            found.map(|&(_, anchor)| anchor)
        };
        if halt == Halt::Signal(Signal::SIGTRAP)
            && let Some(anchor) = anchor_of(process.registers().pc().wrapping_sub(1))
        {
            process.arrive_at(anchor);
            return Ok(Halt::Arrived);
        }
        while code.contains(&process.registers().pc()) {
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

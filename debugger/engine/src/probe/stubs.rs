//! Keeps the stubs of one process, in a mapping that we add to it.
//!
//! A jump replaces an anchor or an epilogue and leads to its stub, which either goes on or traps.
//!
//! Invariant: whenever the engine looks at the process, its pc is outside the stubs.

use std::ops::Range;

use nix::libc;

use crate::formula::{Cell, Step};
use crate::program::Program;
use crate::target::{Addition, Halt, Memory, Patch, Process, Target};
use crate::x86_64::stub::{self, DATA_SIZE, Landmarks, Stub};
use crate::x86_64::{Epilogue, TRAP};
use crate::{Result, Signal};

/// The stubs' data comes first, in pages of its own.
const CODE_SIZE: u64 = 1 << 20;

/// A place at which the program is to stop, unless a stub can see that it need not.
pub(crate) struct Probe {
    address: u64,
    steps: Option<Vec<Step>>,
    pub epilogue: Option<Epilogue>,
}

impl Probe {
    /// Only an anchor can take steps. Without any it always traps.
    pub fn new(address: u64, steps: Option<Vec<Step>>) -> Self {
        Self {
            address,
            steps: steps.filter(|steps| !matches!(steps[..], [Step::Trap])),
            epilogue: None,
        }
    }

    pub fn trap(address: u64) -> Self {
        Self::new(address, None)
    }

    /// If it traps, the stream completes the return and gives `Leave`.
    pub fn at_return(epilogue: Epilogue, steps: Vec<Step>) -> Self {
        Self {
            epilogue: Some(epilogue),
            ..Self::new(epilogue.address, Some(steps))
        }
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
    /// Each stub, and the address that it stands in for.
    landmarks: Vec<(Landmarks, u64)>,
    /// See `Instance::spare_memory`.
    spare: Range<u64>,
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
    pub process: &'a mut Process,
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

    pub(super) fn read_buffer(&self, bytes: &mut [u8]) -> Result<()> {
        Ok(self.process.read(stub::buffer_address(self.start), bytes)?)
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

    /// Up to `size` bytes for stubs to write to, as far as the process has room. They are not in the
    /// ledger, so this is only for copies, which never outlive us.
    pub fn spare_memory(&mut self, mut size: u64) -> Result<Range<u64>> {
        let access = (libc::PROT_READ | libc::PROT_WRITE) as u64;
        let flags = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE) as u64;
        let spare = &mut self.stubs.spare;
        while size > spare.end - spare.start {
            let arguments = [0, size, access, flags, u64::MAX, 0];
            match u64::try_from(self.process.system_call(libc::SYS_mmap, arguments)?) {
                Ok(start) => *spare = start..start + size,
                Err(_) => size /= 2,
            }
        }
        Ok(spare.start..spare.start + size)
    }

    /// Replaces all stubs by those of these probes, and gives the patch for each probe.
    pub fn install(&mut self, program: &Program, probes: &[Probe]) -> Result<Vec<(u64, Patch)>> {
        let (mut patches, mut code) = (Vec::new(), Vec::new());
        self.stubs.landmarks.clear();
        for probe in probes {
            let mut patch = Patch::Trap;
            if let Some(steps) = &probe.steps
                && let Some(region) = self.map(program)?
            {
                let start = region + DATA_SIZE + code.len() as u64;
                let stub = Stub::new(steps, start, region, probe.address, probe.epilogue);
                if (code.len() + stub.code.len()) as u64 <= CODE_SIZE {
                    code.extend(stub.code);
                    self.stubs.landmarks.push((stub.landmarks, probe.address));
                    patch = Patch::Jump(stub.landmarks.entry);
                }
            }
            patches.push((probe.address, patch));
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

    /// Takes a halted process out of the stubs. One that has trapped there arrives at its probe.
    pub fn leave_stubs(&mut self, mut halt: Halt) -> Result<Halt> {
        let (Some(start), false) = (self.region(), matches!(halt, Halt::Ended(_))) else {
            return Ok(halt);
        };
        if halt == Halt::Signal(Signal::SIGTRAP) && self.return_from_trap() {
            return Ok(Halt::Arrived);
        }
        // The runtime answers a stub's questions on a stack in the region.
        let region = start..start + DATA_SIZE + CODE_SIZE;
        loop {
            let registers = self.process.registers();
            let pc = registers.pc();
            if !region.contains(&pc) && !region.contains(&registers.stack_pointer()) {
                return Ok(halt);
            }
            let mut stubs = self.stubs.landmarks.iter();
            let next = match stubs.any(|(stub, _)| (stub.exit + 1..stub.entry).contains(&pc)) {
                true => self.process.step_without_signals()?,
                false => self.run_to_exit(start + DATA_SIZE)?,
            };
            match next {
                Halt::Ended(_) => return Ok(next),
                // A stub that traps has changed nothing, so it can simply run again.
                Halt::Signal(Signal::SIGTRAP) => _ = self.return_from_trap(),
                Halt::Signal(_) => halt = next,
                Halt::Arrived | Halt::Nudged => {}
            }
            self.process.set_arrived(false);
        }
    }

    /// If the process has just run the trap of a stub, moves it to the place of that stub's probe.
    fn return_from_trap(&mut self) -> bool {
        let trap = self.process.registers().pc().wrapping_sub(1);
        let found = self.stubs.landmarks.iter().find(|it| it.0.trap == trap);
        found.inspect(|it| self.process.arrive_at(it.1)).is_some()
    }

    /// Lets a stub finish its steps, which may be too many to take an instruction at a time.
    fn run_to_exit(&mut self, start: u64) -> Result<Halt> {
        let mut guarded = self.stubs.code.clone();
        for (stub, _) in &self.stubs.landmarks {
            guarded[(stub.exit - start) as usize] = TRAP;
        }
        self.process.write(start, &guarded)?;
        let halt = self.process.run_without_signals()?;
        if self.process.is_alive() {
            self.process.write(start, &self.stubs.code)?;
        }
        Ok(halt)
    }
}

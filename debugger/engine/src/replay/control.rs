//! The runtime's control block, through which we read a process's clock and set its alarm.
//!
//! Invariant: the countdown is written only while the process is outside the few instructions of a
//! tick: in the runtime, or at an anchor.

use std::mem::offset_of;

use resid_runtime::layout::Control;

use crate::program::Program;
use crate::recording::ProgressBlock;
use crate::target::{Halt, Memory, Process, Target};
use crate::{Result, Signal, x86_64};

/// A field of the block.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Field {
    Countdown = offset_of!(Control, countdown) as u64,
    Alarm = offset_of!(Control, alarm) as u64,
    Log = offset_of!(Control, log) as u64,
    LogPosition = offset_of!(Control, log_position) as u64,
    LogAlarm = offset_of!(Control, log_alarm) as u64,
    Replaying = offset_of!(Control, replaying) as u64,
}

/// Where a program and all its copies have the block, and the functions that go with it.
#[derive(Clone, Copy)]
pub(crate) struct ControlBlock {
    address: u64,
    trap_start: u64,
    trap_end: u64,
    /// Absent if the program has no effects.
    pub on_log_end: Option<u64>,
    pub progress: ProgressBlock,
}

impl ControlBlock {
    pub fn of(program: &Program) -> Option<Self> {
        // Optimised code does not tick.
        let binary = Some(&program.binary).filter(|binary| binary.is_debug)?;
        let (_, trap) = program.symbol_at(program.loaded(binary.trap?))?;
        Some(Self {
            address: program.loaded(binary.control?),
            trap_start: trap.start,
            trap_end: trap.end,
            on_log_end: binary.on_log_end.map(|address| program.loaded(address)),
            progress: ProgressBlock::of(program)?,
        })
    }

    pub fn get(self, process: &Process, field: Field) -> Result<u64> {
        Ok(process.word(self.address + field as u64)?)
    }

    pub fn set(self, process: &mut Process, field: Field, value: u64) -> Result<()> {
        process.write(self.address + field as u64, &value.to_le_bytes())
    }

    /// How many ticks the process has made.
    pub fn now(self, process: &Process) -> Result<u64> {
        let alarm = self.get(process, Field::Alarm)?;
        Ok(alarm.wrapping_sub(self.get(process, Field::Countdown)?))
    }

    /// Makes the process halt at `alarm`, given that it is now at the earlier tick `now`.
    pub fn set_alarm(self, process: &mut Process, now: u64, alarm: u64) -> Result<()> {
        self.set(process, Field::Alarm, alarm)?;
        self.set(process, Field::Countdown, alarm.wrapping_sub(now))
    }

    /// Leaves the countdown to the runtime, which works wherever the process is.
    pub fn clear_alarm(self, process: &mut Process) -> Result<()> {
        self.set(process, Field::Alarm, 0)?;
        self.set(process, Field::Countdown, 1)
    }

    /// Whether the process is in the function through which it asks for our attention.
    pub fn is_in_trap(self, process: &Process) -> bool {
        (self.trap_start..self.trap_end).contains(&process.registers().pc())
    }

    /// Whether the process has halted at the tick of its alarm.
    pub fn has_rung(self, process: &mut Process, halt: &mut Halt) -> Result<bool> {
        let has_faulted = *halt == Halt::Signal(Signal::SIGSEGV);
        let may_have_rung = has_faulted || self.is_in_trap(process);
        if !may_have_rung || self.get(process, Field::Countdown)? != 0 {
            return Ok(false);
        }
        if has_faulted {
            // The stack had no room for calling the trap. Without an alarm there is no such call.
            let pc = process.registers().pc();
            let mut code = [0; x86_64::LONGEST_INSTRUCTION];
            process.read(pc, &mut code)?;
            let call = x86_64::decode(&code, pc).next();
            process.arrive_at(call.map_or(pc, |call| call.end()));
            process.set_arrived(false);
            process.discard_signal(Signal::SIGSEGV);
            *halt = Halt::Nudged;
        }
        Ok(true)
    }
}

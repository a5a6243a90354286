//! Gives each value one home for its whole life, in one scan of the function.
//!
//! Invariant: no home is a register that a callee must keep, so a frame saves none, and a value that
//! is needed after a call lies in the frame. Nor is it `rax`, `rcx`, `rdx`, `xmm14` or `xmm15`, which
//! any instruction may use. A result may have the home of an operand that is needed no longer.

use super::convention::{Passage, Passing};
use super::operand::{
    Address, Base, Place, R8, R9, R10, R11, RBP, RDI, RSI, Register, Width, symbol_named,
};
use super::survey::Survey;
use crate::arch::lives::{Lives, Moment};
use cranelift_codegen::ir::{
    Function, GlobalValueData, Inst, InstructionData, Opcode, Signature, Value,
};
use cranelift_codegen::isa::CallConv;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const GENERAL: [Register; 6] = [RSI, RDI, R8, R9, R10, R11];
const FOR_FLOATS: [Register; 14] = {
    let mut registers = [Register::xmm(0); _];
    let mut number = 0;
    while number < registers.len() {
        registers[number] = Register::xmm(number as u8);
        number += 1;
    }
    registers
};
const WORD_SIZE: u32 = 8;
const FRAME_ALIGNMENT: u32 = 16;

/// Where a value is, or how to make it where it is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// Nothing uses it.
    Nowhere,
    In(Place),
    /// Extended by its sign.
    Constant(i64),
    Address(Address),
}

pub(super) struct Homes {
    /// By value.
    homes: Vec<Home>,
    /// The offset from the frame pointer of each stack slot.
    pub slots: Vec<i32>,
    /// How many bytes lie below the frame pointer.
    pub frame_size: u32,
}

impl Homes {
    pub fn choose(function: &Function, survey: &Survey) -> Option<Self> {
        let mut homes = Self {
            homes: vec![Home::Nowhere; function.dfg.num_values()],
            slots: Vec::new(),
            frame_size: 0,
        };
        for slot in function.sized_stack_slots.values() {
            let offset = homes.reserve(slot.size, 1 << slot.align_shift)?;
            homes.slots.push(offset);
        }
        let homeless = homes.give_registers(function, &survey.lives)?;
        homes.give_places_in_frame(homeless, &survey.lives)?;
        homes.reserve(0, FRAME_ALIGNMENT)?;
        Some(homes)
    }

    pub fn of(&self, value: Value) -> Home {
        self.homes[value.as_u32() as usize]
    }

    fn set(&mut self, value: Value, home: Home) {
        self.homes[value.as_u32() as usize] = home;
    }

    /// Gives the offset of new room in the frame.
    fn reserve(&mut self, size: u32, alignment: u32) -> Option<i32> {
        self.frame_size = (self.frame_size + size).next_multiple_of(alignment.max(WORD_SIZE));
        Some(-i32::try_from(self.frame_size).ok()?)
    }

    /// Gives the values that are left without one.
    fn give_registers(&mut self, function: &Function, lives: &Lives) -> Option<Vec<Value>> {
        let calls = Calls::of(function, lives)?;
        let mut later_calls = calls.positions.iter().peekable();
        let mut registers = Registers::new(lives);
        let mut homeless = Vec::new();
        for (position, &moment) in (0..).zip(&lives.moments) {
            later_calls.next_if(|&&call| call == position);
            for &value in moment.made(function) {
                let ty = function.dfg.value_type(value);
                let width = Width::of(ty)?;
                if !lives.is_used(value) {
                    continue;
                }
                if let Some(recipe) = self.recipe(function, moment, width) {
                    self.set(value, recipe);
                    continue;
                }
                if (later_calls.peek()).is_some_and(|&&call| call < lives.end(value)) {
                    homeless.push(value);
                    continue;
                }
                let wishes = [
                    calls.wishes[value.as_u32() as usize],
                    self.first_register(function, moment),
                ];
                let kind: &[_] = if ty.is_float() { &FOR_FLOATS } else { &GENERAL };
                let (register, loser) = registers.take(value, kind, wishes);
                self.set(value, Home::In(register.into()));
                homeless.extend(loser);
            }
        }
        Some(homeless)
    }

    /// How to make a value that needs no operands and no register of its own.
    fn recipe(&self, function: &Function, moment: Moment, width: Width) -> Option<Home> {
        let Moment::Instruction(instruction) = moment else {
            return None;
        };
        match function.dfg.insts[instruction] {
            InstructionData::UnaryImm { imm, .. } => Some(Home::Constant(width.signed(imm.bits()))),
            InstructionData::StackAddr {
                stack_slot, offset, ..
            } => {
                let offset = self.slots[stack_slot.as_u32() as usize] + i32::from(offset);
                Some(Home::Address(Address::new(RBP, offset)))
            }
            InstructionData::UnaryGlobalValue { global_value, .. } => {
                let GlobalValueData::Symbol { name, offset, .. } =
                    &function.global_values[global_value]
                else {
                    return None;
                };
                Some(Home::Address(Address {
                    base: Base::Symbol(symbol_named(name)?),
                    offset: offset.bits().try_into().ok()?,
                }))
            }
            _ => None,
        }
    }

    /// That of an instruction's first operand, which most instructions overwrite.
    fn first_register(&self, function: &Function, moment: Moment) -> Option<Register> {
        let Moment::Instruction(instruction) = moment else {
            return None;
        };
        match self.of(*function.dfg.inst_args(instruction).first()?) {
            Home::In(Place::Register(register)) => Some(register),
            _ => None,
        }
    }

    /// Values that are never needed together share a place, so a long function has a small frame.
    fn give_places_in_frame(&mut self, mut values: Vec<Value>, lives: &Lives) -> Option<()> {
        values.sort_by_key(|&value| lives.start(value));
        let mut by_end = BinaryHeap::<Reverse<(u32, i32)>>::new();
        for value in values {
            let offset = match by_end.peek() {
                Some(&Reverse((end, offset))) if end <= lives.start(value) => {
                    by_end.pop();
                    offset
                }
                _ => self.reserve(WORD_SIZE, WORD_SIZE)?,
            };
            by_end.push(Reverse((lives.end(value), offset)));
            self.set(value, Home::In(Address::new(RBP, offset).into()));
        }
        Some(())
    }
}

/// What a function's calls mean for its registers.
struct Calls {
    /// In order, those that change registers and come back.
    positions: Vec<u32>,
    /// By value: a register in which it is passed.
    wishes: Vec<Option<Register>>,
}

impl Calls {
    fn of(function: &Function, lives: &Lives) -> Option<Self> {
        let flow = &function.dfg;
        let mut calls = Self {
            positions: Vec::new(),
            wishes: vec![None; flow.num_values()],
        };
        for (position, &moment) in (0..).zip(&lives.moments) {
            let Moment::Instruction(call) = moment else {
                continue;
            };
            let Some(signature) = flow.call_signature(call).map(|it| &flow.signatures[it]) else {
                continue;
            };
            calls.wish(signature, flow.inst_variable_args(call))?;
            if signature.call_conv != CallConv::PreserveAll && comes_back(function, call) {
                calls.positions.push(position);
            }
        }
        calls.wish(&function.signature, lives.moments[0].made(function))?;
        Some(calls)
    }

    fn wish(&mut self, signature: &Signature, arguments: &[Value]) -> Option<()> {
        for (argument, passing) in (arguments.iter()).zip(Passage::of_arguments(signature)?.values)
        {
            if let Passing::Register(register) = passing {
                self.wishes[argument.as_u32() as usize] = Some(register);
            }
        }
        Some(())
    }
}

fn comes_back(function: &Function, call: Inst) -> bool {
    let next = function.layout.next_inst(call);
    next.is_some_and(|next| function.dfg.insts[next].opcode() != Opcode::Trap)
}

/// The latest value in each register.
struct Registers<'l> {
    lives: &'l Lives,
    holders: [Option<Value>; Register::COUNT],
}

impl<'l> Registers<'l> {
    fn new(lives: &'l Lives) -> Self {
        let holders = [None; _];
        Self { lives, holders }
    }

    fn busy_until(&self, register: Register) -> u32 {
        self.holders[register.0 as usize].map_or(0, |holder| self.lives.end(holder))
    }

    /// A register of a kind for the value. If none is free, the value that is needed longest loses
    /// its own, and that may be this one.
    fn take(
        &mut self,
        value: Value,
        kind: &[Register],
        wishes: [Option<Register>; 2],
    ) -> (Register, Option<Value>) {
        let wished = wishes.into_iter().flatten().filter(|it| kind.contains(it));
        let mut candidates = wished.chain(kind.iter().copied());
        if let Some(free) = candidates.find(|&it| self.busy_until(it) <= self.lives.start(value)) {
            self.holders[free.0 as usize] = Some(value);
            return (free, None);
        }
        let longest = kind.iter().copied().max_by_key(|&it| self.busy_until(it));
        let longest = longest.expect("each kind has registers");
        if self.busy_until(longest) <= self.lives.end(value) {
            return (longest, Some(value));
        }
        (longest, self.holders[longest.0 as usize].replace(value))
    }
}

//! Entering and leaving functions.

use super::convention::{Passage, Passing};
use super::encoder::Binary;
use super::homes::Home;
use super::operand::{Address, Base, Place, RAX, RBP, RSP, Width, symbol_named};
use super::writer::{Moves, Writer};
use cranelift_codegen::ir::{AbiParam, ArgumentExtension, Inst, InstructionData, Value};
use cranelift_codegen::isa::CallConv;

/// A frame touches the stack at least once in so many bytes, or it could pass over the guard.
const PROBE_DISTANCE: u32 = 1 << crate::arch::PROBE_DISTANCE_LOG2;

/// Where a function finds its arguments on the stack, above its return address.
fn own_arguments() -> Address {
    Address::new(RBP, 16)
}

fn place(passing: Passing, stack: Address) -> Place {
    match passing {
        Passing::Register(register) => register.into(),
        Passing::Stack(offset) => Place::Memory(Address {
            offset: stack.offset + offset,
            ..stack
        }),
    }
}

fn grow_stack(code: &mut Writer, size: i32) {
    if size != 0 {
        (code.out).binary_constant(Binary::Subtract, Width::Bits64, RSP.into(), size);
    }
}

pub(super) fn prologue(code: &mut Writer, params: &[Value]) -> Option<()> {
    let signature = &code.function.signature;
    if signature.call_conv == CallConv::PreserveAll {
        return None;
    }
    code.out.enter_frame();
    for _ in 0..code.homes.frame_size / PROBE_DISTANCE {
        grow_stack(code, PROBE_DISTANCE as i32);
        (code.out).store_constant(Width::Bits32, Address::new(RSP, 0).into(), 0);
    }
    grow_stack(code, (code.homes.frame_size % PROBE_DISTANCE) as i32);
    receive(code, params, &Passage::of_arguments(signature)?);
    Some(())
}

/// Takes parameters or results to their homes.
fn receive(code: &mut Writer, values: &[Value], passage: &Passage) {
    let mut moves = Moves::new();
    for (&value, &passing) in values.iter().zip(&passage.values) {
        if let Home::In(home) = code.homes.of(value) {
            moves.push((home, Home::In(place(passing, own_arguments()))));
        }
    }
    code.move_all(&moves);
}

/// Arguments or results on their way out.
struct Sending<'a> {
    values: &'a [Value],
    params: &'a [AbiParam],
    passage: &'a Passage,
    /// Where those on the stack go, which is no value's home.
    stack: Address,
}

impl Sending<'_> {
    /// Also makes some further moves to registers.
    fn send(&self, code: &mut Writer, mut moves: Moves) {
        for (&value, &passing) in self.values.iter().zip(&self.passage.values) {
            match place(passing, self.stack) {
                to @ Place::Register(_) => moves.push((to, code.homes.of(value))),
                to => code.put(to, code.homes.of(value)),
            }
        }
        code.move_all(&moves);
        for (position, param) in self.params.iter().enumerate() {
            if let Passing::Register(register) = self.passage.values[position]
                && param.extension != ArgumentExtension::None
            {
                let is_signed = param.extension == ArgumentExtension::Sext;
                let width = code.width(self.values[position]);
                code.out.extend(width, is_signed, register, register.into());
            }
        }
    }
}

pub(super) fn call(code: &mut Writer, call: Inst) -> Option<()> {
    let flow = &code.function.dfg;
    let signature = &flow.signatures[flow.call_signature(call)?];
    let passage = Passage::of_arguments(signature)?;
    let mut moves = Moves::new();
    let callee = match flow.insts[call] {
        InstructionData::Call { func_ref, .. } => {
            Base::Symbol(symbol_named(&flow.ext_funcs[func_ref].name)?)
        }
        _ => {
            moves.push((RAX.into(), code.homes.of(flow.inst_args(call)[0])));
            Base::Register(RAX)
        }
    };
    let sending = |stack| Sending {
        values: flow.inst_variable_args(call),
        params: &signature.params,
        passage: &passage,
        stack,
    };
    if flow.insts[call].opcode().is_return() {
        // Any other size would move the return address.
        if passage.stack_size != popped_size(code)? {
            return None;
        }
        sending(own_arguments()).send(code, moves);
        code.out.leave_frame();
        code.out.jump_out(callee);
        return Some(());
    }
    let results = flow.inst_results(call);
    if signature.call_conv == CallConv::PreserveAll {
        // Values stay in their registers across it, so there is none in which to pass anything.
        code.out.call(callee);
        return (flow.inst_args(call).is_empty() && results.is_empty()).then_some(());
    }
    grow_stack(code, passage.stack_size.into());
    sending(Address::new(RSP, 0)).send(code, moves);
    code.out.call(callee);
    if signature.call_conv != CallConv::Tail {
        grow_stack(code, -i32::from(passage.stack_size));
    }
    receive(code, results, &Passage::of_results(signature)?);
    Some(())
}

pub(super) fn hand_back(code: &mut Writer, values: &[Value]) -> Option<()> {
    let signature = &code.function.signature;
    let sending = Sending {
        values,
        params: &signature.returns,
        passage: &Passage::of_results(signature)?,
        stack: own_arguments(),
    };
    sending.send(code, Moves::new());
    code.out.leave_frame();
    code.out.return_popping(popped_size(code)?);
    Some(())
}

/// How many bytes of arguments the function takes off the stack.
fn popped_size(code: &Writer) -> Option<u16> {
    let signature = &code.function.signature;
    match signature.call_conv {
        CallConv::Tail => Some(Passage::of_arguments(signature)?.stack_size),
        _ => Some(0),
    }
}

//! The instructions with which a stub puts a question to the runtime, and the constants that it holds.

use std::mem::offset_of;

use iced_x86::Register::{R8, R9, R10, R11, RAX, RCX, RDI, RDX, RSI, RSP, XMM0};
use iced_x86::{Code, Instruction, Register};
use resid_runtime::layout::{DOUBT, Header, STATIC_COUNT, Text};

use super::{KEPT_VECTORS, Writer, absolute, buffer_address};
use crate::formula::Formula;

const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
/// What a C function may change, less what every stub keeps; and the stack pointer.
const KEPT: [Register; 7] = [RSI, RDI, R8, R9, R10, R11, RSP];
const VECTOR_COUNT: u32 = 16;

impl Writer {
    /// Calls a C function on the stubs' own stack.
    pub(super) fn call(&mut self, function: u64, arguments: &[Formula], level: usize) {
        self.arguments(arguments, level);
        let first = self.data + KEPT_VECTORS;
        let vectors = (0..VECTOR_COUNT).map(|it| (XMM0 + it, absolute(first + u64::from(it) * 16)));
        self.save(&KEPT);
        (vectors.clone()).for_each(|(register, place)| self.store(place, register));
        self.take_arguments(&ARGUMENTS[..arguments.len()], level);
        self.address(RSP, absolute(buffer_address(self.data)));
        self.branch(Code::Call_rel32_64, function);
        self.restore(&KEPT);
        vectors.for_each(|(register, place)| self.fetch(register, place));
        self.emit(Instruction::with2(Code::Mov_r64_imm64, RCX, DOUBT));
        self.registers(Code::Cmp_r64_rm64, RAX, RCX);
        self.doubt_if(Code::Je_rel32_64);
    }

    /// Gives an argument of the C function at whose first instruction the stub is.
    pub(super) fn argument(&mut self, index: usize) {
        match ARGUMENTS[index] {
            changed @ (RDX | RCX) => self.fetch(RAX, self.home(changed)),
            intact => self.registers(Code::Mov_r64_rm64, RAX, intact),
        }
    }

    /// Gives the address of a text object, which lies among the code.
    pub(super) fn text(&mut self, bytes: &[u8]) {
        self.constant(|address| {
            let mut object = vec![0; size_of::<Text>()];
            for (offset, word) in [
                (offset_of!(Header, count), STATIC_COUNT.into()),
                (offset_of!(Text, len), bytes.len() as u64),
                (offset_of!(Text, capacity), bytes.len() as u64),
                (offset_of!(Text, data), address + size_of::<Text>() as u64),
            ] {
                object[offset..][..size_of::<u64>()].copy_from_slice(&word.to_le_bytes());
            }
            // The runtime reads short text as one word.
            [&object, bytes, &[0; size_of::<u64>()]].concat()
        });
    }

    /// Gives the address of the bytes that `make` gives for that address.
    pub(super) fn constant(&mut self, make: impl FnOnce(u64) -> Vec<u8>) {
        let over = self.branch_forward(Code::Jmp_rel32_64);
        let address = self.here().next_multiple_of(align_of::<Text>() as u64);
        self.code.resize((address - self.start) as usize, 0);
        self.code.extend(make(address));
        self.land(over);
        self.address(RAX, absolute(address));
    }
}

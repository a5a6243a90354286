//! All that the engine knows of x86-64: registers, the bytes that it patches, and instructions.

pub(crate) mod stub;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use nix::libc::{self, user_regs_struct};

/// `int3`. The pc is one byte past it when the program stops.
pub(crate) const TRAP: u8 = 0xCC;
/// The five-byte nop that marks a stop or a folded call.
pub(crate) const ANCHOR: [u8; 5] = [0x0F, 0x1F, 0x44, 0x00, 0x00];
pub(crate) const SYSTEM_CALL: [u8; 2] = [0x0F, 0x05];
pub(crate) const LONGEST_INSTRUCTION: usize = 15;

/// The results with which the kernel marks an interrupted system call that it will make again.
const RESTARTS: std::ops::RangeInclusive<i64> = RESTART_FROM_STATE..=-512;
/// The one for a call that goes on from state in the kernel, which a signal's handler discards.
const RESTART_FROM_STATE: i64 = -516;
/// The system calls that never wait: those of the allocator, and of the trap for a checkpoint.
const PROMPT_CALLS: [i64; 9] = [
    libc::SYS_brk,
    libc::SYS_getrandom,
    libc::SYS_madvise,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_getpid,
    libc::SYS_kill,
];

/// DWARF's numbers for the registers that unwinding follows.
pub(crate) const FRAME_POINTER: gimli::Register = gimli::X86_64::RBP;
pub(crate) const STACK_POINTER: gimli::Register = gimli::X86_64::RSP;
pub(crate) const RETURN_ADDRESS: gimli::Register = gimli::X86_64::RA;
/// How far above a frame pointer the return address lies. The caller's frame pointer is at zero.
pub(crate) const RETURN_ADDRESS_OFFSET: u64 = 8;

/// Where the registers start in a core file's `NT_PRSTATUS` note.
pub(crate) const CORE_REGISTERS_OFFSET: usize = 112;

/// The general registers of a stopped program.
#[derive(Clone, Copy)]
pub(crate) struct Registers(pub(crate) user_regs_struct);

impl Registers {
    /// Reads the words of a core file, which come in the kernel's order.
    pub fn from_words(words: &[u64]) -> Option<Self> {
        #[rustfmt::skip]
        let &[
            r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi, orig_rax,
            rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs,
        ] = words.first_chunk()?;
        #[rustfmt::skip]
        let registers = user_regs_struct {
            r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi, orig_rax,
            rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs,
        };
        Some(Self(registers))
    }

    pub fn pc(&self) -> u64 {
        self.0.rip
    }

    pub fn set_pc(&mut self, pc: u64) {
        self.0.rip = pc;
    }

    pub fn frame_pointer(&self) -> u64 {
        self.0.rbp
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0.rsp
    }

    /// These registers after an epilogue, which has found the caller's frame pointer and pc.
    pub fn after(mut self, epilogue: Epilogue, frame_pointer: u64, pc: u64) -> Self {
        let above = RETURN_ADDRESS_OFFSET + size_of::<u64>() as u64 + u64::from(epilogue.popped);
        (self.0.rsp, self.0.rbp, self.0.rip) = (self.0.rbp + above, frame_pointer, pc);
        self
    }

    /// The integer result of the function or system call that has just returned.
    pub fn result(&self) -> u64 {
        self.0.rax
    }

    /// The result of a Resid function, which may have 128 bits. Cranelift's convention for tail calls
    /// puts the high half in `rcx`.
    pub fn wide_result(&self) -> u128 {
        u128::from(self.0.rcx) << 64 | u128::from(self.result())
    }

    /// The integer arguments of a C function that has just been entered.
    pub fn arguments(&self) -> [u64; 6] {
        let r = &self.0;
        [r.rdi, r.rsi, r.rdx, r.rcx, r.r8, r.r9]
    }

    /// Whether the program was interrupted in a system call, which the kernel will make again.
    fn is_waiting(&self) -> bool {
        self.0.orig_rax as i64 >= 0 && RESTARTS.contains(&(self.0.rax as i64))
    }

    /// Whether it is in, or just before, a system call that may wait for the outside world.
    pub fn may_block(&self, is_before_call: bool) -> bool {
        self.is_waiting() || is_before_call && !PROMPT_CALLS.contains(&(self.0.rax as i64))
    }

    /// These registers, set up for the runtime's `resid_errand` at `pc`.
    pub fn for_errand(mut self, pc: u64, number: i64, arguments: [u64; 6], result: u64) -> Self {
        let r = &mut self.0;
        [r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9] = arguments;
        [r.rax, r.r12, r.rbx, r.rip] = [number as u64, number as u64, result, pc];
        // Keeps the kernel from restarting the call that the program was interrupted in.
        r.orig_rax = u64::MAX;
        self
    }

    /// The registers with which a signal's handler would return to this point, in their order there.
    pub fn for_signal_return(&self) -> [u64; 18] {
        let r = &self.0;
        let (rax, rip) = match self.is_waiting() {
            true if r.rax as i64 == RESTART_FROM_STATE => (-libc::EINTR as u64, r.rip),
            true => (r.orig_rax, r.rip - SYSTEM_CALL.len() as u64),
            false => (r.rax, r.rip),
        };
        [
            r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rdi, r.rsi, r.rbp, r.rbx,
            r.rdx, rax, r.rcx, r.rsp, rip, r.eflags,
        ]
    }

    /// The values by DWARF register number, ending with the pc.
    pub fn by_dwarf_number(&self) -> [u64; 17] {
        let r = &self.0;
        [
            r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
            r.r12, r.r13, r.r14, r.r15, r.rip,
        ]
    }

    /// The registers that a user sees, with their names.
    pub fn named(&self) -> Vec<(&'static str, u64)> {
        const NAMES: [&str; 17] = [
            "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11",
            "r12", "r13", "r14", "r15", "rip",
        ];
        let general = NAMES.into_iter().zip(self.by_dwarf_number());
        general.chain([("eflags", self.0.eflags)]).collect()
    }
}

/// One machine instruction.
pub(crate) struct Decoded(iced_x86::Instruction);

impl Decoded {
    pub fn address(&self) -> u64 {
        self.0.ip()
    }

    pub fn end(&self) -> u64 {
        self.0.next_ip()
    }

    pub fn is_call(&self) -> bool {
        self.0.mnemonic() == iced_x86::Mnemonic::Call
    }

    /// Where a direct call or jump leads.
    pub fn destination(&self) -> Option<u64> {
        Some(self.0.near_branch_target()).filter(|&target| target != 0)
    }

    /// The instruction in Intel syntax.
    pub fn text(&self) -> String {
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);
        let mut text = String::new();
        formatter.format(&self.0, &mut text);
        text
    }
}

/// The instructions of `code`, which starts at `address`.
pub(crate) fn decode(code: &[u8], address: u64) -> impl Iterator<Item = Decoded> {
    Decoder::with_ip(64, code, address, DecoderOptions::NONE)
        .into_iter()
        .map(Decoded)
}

/// A jump that replaces the anchor or the epilogue at `from`. Its destination must lie within 2 GB.
pub(crate) fn jump(from: u64, to: u64) -> [u8; 5] {
    let [a, b, c, d] = (to.wrapping_sub(from + 5) as u32).to_le_bytes();
    [0xE9, a, b, c, d]
}

/// `mov rsp, rbp; pop rbp; ret`, which has room for a jump. The result is in its place by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epilogue {
    pub address: u64,
    /// The bytes of arguments that it takes off the stack.
    popped: u16,
}

/// Those of a Resid function. Tables among its code defeat a decoder, so they are found by their
/// bytes; `instruction_before` gives an offset from which to make sure that those are no constant.
pub(crate) fn epilogues(
    code: &[u8],
    address: u64,
    instruction_before: impl Fn(usize) -> usize,
) -> Vec<Epilogue> {
    const LEAVE_FRAME: [u8; 4] = [0x48, 0x89, 0xec, 0x5d];
    let epilogue = |offset: usize| {
        let popped = match code[offset + LEAVE_FRAME.len()..] {
            [0xc3, ..] => 0,
            [0xc2, low, high, ..] => u16::from_le_bytes([low, high]),
            _ => return None,
        };
        let start = instruction_before(offset);
        let holder = decode(&code[start..], start as u64).find(|it| it.end() > offset as u64)?;
        let address = address + offset as u64;
        (holder.0.code() != iced_x86::Code::Mov_r64_imm64).then_some(Epilogue { address, popped })
    };
    let starts = memchr::memmem::find_iter(code, &LEAVE_FRAME);
    starts.filter_map(epilogue).collect()
}

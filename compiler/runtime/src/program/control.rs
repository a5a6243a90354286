//! What a debugger steers a program by: its clock of ticks, and the functions that it breaks on.

use super::ledger::{self, LEDGER};
use super::{Global, dump};
use crate::layout::{Control, Effect, Fault, Halting, Slice};
use core::cell::UnsafeCell;
use core::mem::offset_of;
use core::ptr;
use core::sync::atomic::Ordering::SeqCst;

/// The ticks between calls of `resid_trap` when no debugger is counting them.
const IDLE_TICKS: u64 = 4096;

#[unsafe(export_name = "resid_control")]
static CONTROL: Global<UnsafeCell<Control>> = Global(UnsafeCell::new(Control {
    countdown: 0,
    alarm: 0,
    log: ptr::null_mut(),
    log_position: 0,
    log_alarm: 0,
    replaying: 0,
}));

#[unsafe(export_name = "resid_fault")]
static FAULT: Global<UnsafeCell<Fault>> = Global(UnsafeCell::new(Fault {
    node: 0,
    operands: [[0; 16]; 3],
    message: Slice {
        start: ptr::null(),
        len: 0,
    },
}));

/// Leaves the message of a fatal abort where it can be found in a core file.
pub fn leave_last_words(message: &[u8]) {
    let (start, len) = (message.as_ptr(), message.len());
    // SAFETY: the program has one thread, and nothing holds a reference to the fault.
    unsafe { (*FAULT.get()).message = Slice { start, len } };
}

/// Where `resid_trap` keeps registers, as the stack may be about to overflow.
static SAVED: Global<UnsafeCell<[u64; 7]>> = Global(UnsafeCell::new([0; _]));

/// Keeps the stack's used part in core files, and stops for a debugger that has set an alarm. It
/// keeps every register and the flags.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub extern "C" fn resid_trap() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov [rip + {saved}], rax",
        "mov [rip + {saved} + 8], rcx",
        "mov [rip + {saved} + 16], rsi",
        "mov [rip + {saved} + 24], rdi",
        "mov [rip + {saved} + 32], r11",
        "mov [rip + {saved} + 40], rdx",
        "lahf",
        "seto al",
        "mov [rip + {saved} + 48], rax",
        // As `dump::include_used_stack`, with room for the frames of the ticks to come.
        "lea rdi, [rsp - {margin}]",
        "and rdi, -{step}",
        "cmp rdi, [rip + {floor}]",
        "cmovb rdi, [rip + {floor}]",
        "mov rsi, [rip + {dumped}]",
        "sub rsi, rdi",
        "jbe 2f",
        "mov [rip + {dumped}], rdi",
        "mov edx, {do_dump}",
        "mov eax, {madvise}",
        "syscall",
        "2: cmp qword ptr [rip + {control} + {alarm}], 0",
        "jne 3f",
        "mov qword ptr [rip + {control} + {countdown}], {idle_ticks}",
        "jmp 4f",
        "3: mov eax, {getpid}",
        "syscall",
        "mov edi, eax",
        "mov esi, {signal}",
        "mov eax, {kill}",
        "syscall",
        // The sum overflows just if the flag was set.
        "4: mov rax, [rip + {saved} + 48]",
        "add al, 127",
        "sahf",
        "mov rax, [rip + {saved}]",
        "mov rcx, [rip + {saved} + 8]",
        "mov rsi, [rip + {saved} + 16]",
        "mov rdi, [rip + {saved} + 24]",
        "mov r11, [rip + {saved} + 32]",
        "mov rdx, [rip + {saved} + 40]",
        "ret",
        ".cfi_endproc",
        saved = sym SAVED,
        margin = const dump::MARGIN,
        step = const dump::STEP,
        floor = sym dump::FLOOR,
        dumped = sym dump::DUMPED,
        do_dump = const libc::MADV_DODUMP,
        madvise = const libc::SYS_madvise,
        control = sym CONTROL,
        alarm = const offset_of!(Control, alarm),
        countdown = const offset_of!(Control, countdown),
        idle_ticks = const IDLE_TICKS,
        getpid = const libc::SYS_getpid,
        kill = const libc::SYS_kill,
        signal = const libc::SIGURG,
    )
}

/// The debugger breaks here and hands over to the process that can act.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub extern "C" fn resid_on_log_end() -> ! {
    core::arch::naked_asm!(".cfi_startproc", "ud2", ".cfi_endproc")
}

/// The control block as it is now; a debugger may change it at any instruction.
pub fn control() -> Control {
    // SAFETY: the block is always initialised.
    unsafe { CONTROL.get().read_volatile() }
}

/// Whether there is a log, without the cost of reading the whole block.
#[inline]
pub fn has_log() -> bool {
    // SAFETY: the block is always initialised.
    !unsafe { (&raw const (*CONTROL.get()).log).read_volatile() }.is_null()
}

/// Starts the countdown just before the entry runs. A debugger that launched the program begins to
/// record here.
pub fn announce_start() {
    resid_trap();
}

/// Ends the recording of a debugger that has gone. This may interrupt any code.
pub fn stop_recording() {
    let control = CONTROL.get();
    // SAFETY: the block is always initialised.
    unsafe {
        (&raw mut (*control).log).write_volatile(ptr::null_mut());
        (&raw mut (*control).alarm).write_volatile(0);
        (&raw mut (*control).countdown).write_volatile(IDLE_TICKS);
    }
    if LEDGER.is_logging.load(SeqCst) == 0 {
        ledger::unmap(&LEDGER.log);
    }
}

pub fn set_log_position(position: u64) {
    // SAFETY: the block is always initialised.
    unsafe { (&raw mut (*CONTROL.get()).log_position).write_volatile(position) };
}

/// Tells a debugger that is watching of an abort, or of the end of a replay.
pub fn halt(message: &[u8], why: Halting) {
    resid_on_abort(message.as_ptr(), message.len(), why);
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn resid_on_abort(message: *const u8, len: usize, why: Halting) {
    core::arch::naked_asm!(".cfi_startproc", "ret", ".cfi_endproc")
}

/// Tells a debugger that is watching of a print.
pub fn announce_print(effect: Effect, bytes: &[u8]) {
    resid_on_effect(effect, bytes.as_ptr(), bytes.len());
}

/// The same for any other effect that may be seen from outside, or may wait.
pub fn announce_effect() {
    resid_on_effect(Effect::Other, ptr::null(), 0);
}

/// It begins with the nop of an anchor.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn resid_on_effect(effect: Effect, start: *const u8, len: usize) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".byte 0x0f, 0x1f, 0x44, 0x00, 0x00",
        "ret",
        ".cfi_endproc"
    )
}

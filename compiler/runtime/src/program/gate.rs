//! The gate that every effect passes, and the rest of what a debugger steers a program by.
//!
//! Invariant: all that a program learns from outside after its start comes through [`pass`]. So a
//! copy of the program that is answered from the log takes the same path, and never acts.

use super::Global;
use crate::layout::{Control, Fault, Log, Slice};
use core::cell::UnsafeCell;
use core::ptr;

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
static SAVED: Global<UnsafeCell<[u64; 5]>> = Global(UnsafeCell::new([0; _]));

/// Stops for the debugger with a signal that is otherwise ignored, so a program whose debugger was
/// killed lives on. It keeps every register and the flags.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn resid_trap() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov [rip + {saved}], rax",
        "mov [rip + {saved} + 8], rcx",
        "mov [rip + {saved} + 16], rsi",
        "mov [rip + {saved} + 24], rdi",
        "mov [rip + {saved} + 32], r11",
        "mov eax, {getpid}",
        "syscall",
        "mov edi, eax",
        "mov esi, {signal}",
        "mov eax, {kill}",
        "syscall",
        "mov rax, [rip + {saved}]",
        "mov rcx, [rip + {saved} + 8]",
        "mov rsi, [rip + {saved} + 16]",
        "mov rdi, [rip + {saved} + 24]",
        "mov r11, [rip + {saved} + 32]",
        "ret",
        ".cfi_endproc",
        saved = sym SAVED,
        getpid = const libc::SYS_getpid,
        kill = const libc::SYS_kill,
        signal = const libc::SIGURG,
    )
}

/// The debugger breaks here and hands over to the process that can act.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn resid_on_log_end() -> ! {
    core::arch::naked_asm!(".cfi_startproc", "ud2", ".cfi_endproc")
}

/// The control block as it is now; a debugger may change it at any instruction.
fn control() -> Control {
    // SAFETY: the block is always initialised.
    unsafe { CONTROL.get().read_volatile() }
}

/// Lets a debugger that launched the program begin to record, just before its entry runs.
pub fn announce_start() {
    if control().countdown != 0 {
        resid_trap();
    }
}

/// Performs an effect, or repeats what it gave before. If `out` is not empty, a positive result is
/// the number of bytes that the effect put there.
pub fn pass(out: &mut [u8], act: impl FnOnce(&mut [u8]) -> i64) -> i64 {
    if control().replaying != 0 {
        return replay(out);
    }
    let result = act(out);
    record(result, out);
    result
}

/// [`pass`], for an effect whose result is one number.
pub fn number(act: impl FnOnce() -> i64) -> i64 {
    pass(&mut [], |_| act())
}

fn filled(result: i64, out: &[u8]) -> usize {
    usize::try_from(result).map_or(0, |count| count.min(out.len()))
}

fn record(result: i64, out: &[u8]) {
    let log = control().log;
    if log.is_null() {
        return;
    }
    for bytes in [&result.to_le_bytes(), &out[..filled(result, out)]] {
        // SAFETY: `advance` gives a run of the ring, and a matching run of the bytes.
        advance(log, bytes.len(), |ring, at, len| unsafe {
            ring.copy_from(bytes[at..].as_ptr(), len)
        });
    }
    let end = control().log_position;
    // SAFETY: the debugger mapped the log.
    unsafe { (&raw mut (*log).end).write_volatile(end) };
    if end >= control().log_alarm {
        resid_trap();
    }
    // Nobody moved the alarm, so the debugger is gone and the log would only waste memory.
    if end >= control().log_alarm {
        // SAFETY: the block is always initialised.
        unsafe { (&raw mut (*CONTROL.get()).log).write_volatile(ptr::null_mut()) };
    }
}

#[cold]
fn replay(out: &mut [u8]) -> i64 {
    let log = control().log;
    // SAFETY: a replaying process has a log.
    if control().log_position >= unsafe { (&raw const (*log).end).read_volatile() } {
        resid_on_log_end();
    }
    let mut result = [0; 8];
    take(log, &mut result);
    let result = i64::from_le_bytes(result);
    let count = filled(result, out);
    take(log, &mut out[..count]);
    result
}

fn take(log: *mut Log, bytes: &mut [u8]) {
    // SAFETY: `advance` gives a run of the ring, and a matching run of the bytes.
    advance(log, bytes.len(), |ring, at, len| unsafe {
        ring.copy_to(bytes[at..].as_mut_ptr(), len)
    });
}

/// Moves on in the ring, giving each unbroken run: its address, how far in it starts, its length.
fn advance(log: *mut Log, count: usize, mut visit: impl FnMut(*mut u8, usize, usize)) {
    let log_position = control().log_position;
    // SAFETY: the debugger mapped the log, and its ring follows it.
    let (ring, capacity) = unsafe { (log.add(1).cast::<u8>(), (*log).capacity as usize) };
    let mut done = 0;
    while done < count {
        let offset = (log_position as usize + done) % capacity;
        let len = (count - done).min(capacity - offset);
        visit(ring.wrapping_add(offset), done, len);
        done += len;
    }
    // SAFETY: the block is always initialised.
    unsafe { (&raw mut (*CONTROL.get()).log_position).write_volatile(log_position + count as u64) };
}

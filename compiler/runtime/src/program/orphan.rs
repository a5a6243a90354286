//! Lets a program live on, as if never debugged, when a debugger that had attached to it is killed.
//!
//! The kernel then simply resumes it: with traps in its code, perhaps in a single step or on an
//! errand with borrowed registers. It also sends SIGURG, for a child that the debugger keeps for
//! that purpose. A live debugger passes on neither that nor SIGTRAP, so either one means that it has
//! gone, and the handler undoes all that the ledger lists.
//!
//! Invariant: the debugger enters each thing in the ledger before the program could meet it.

use super::ledger::{self, LEDGER};
use super::stack::code;
use super::{control, copies, farewell, probe};
use crate::layout::{ERRAND_SIZE, Hold};
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::SeqCst;
use core::{mem, ptr};

/// The processor's flag for a trap after each instruction.
const TRAP_FLAG: i64 = 1 << 8;
const PC: usize = libc::REG_RIP as usize;
const STACK: usize = libc::REG_RSP as usize;
const FLAGS: usize = libc::REG_EFL as usize;

/// Makes a system call for the debugger, whose number is in `rax` and `r12`, and stores the result
/// at `rbx`. It traps until its registers are taken back. A child that it forks ends, unless the
/// debugger is there to move it elsewhere.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn resid_errand() -> ! {
    core::arch::naked_asm!(
        "2: syscall",
        "cmp r12, {clone}",
        "jne 3f",
        "test rax, rax",
        "jnz 3f",
        "mov eax, {exit}",
        "syscall",
        "3: mov [rbx], rax",
        "4: int3",
        "jmp 4b",
        ".org 2b + {size}, 0xCC",
        clone = const libc::SYS_clone,
        exit = const libc::SYS_exit,
        size = const ERRAND_SIZE,
    )
}

/// From now on a debugger may attach, and may be killed at any moment.
pub fn prepare() {
    // Only a debugger calls this, so the linker would drop it.
    core::hint::black_box(probe::resid_probe as *const ());
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that its flags promise.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        // A trap while SIGTRAP is blocked would cost us the handler.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_NODEFER;
        libc::sigaddset(&mut action.sa_mask, libc::SIGURG);
        let mut both = action.sa_mask;
        libc::sigaddset(&mut both, libc::SIGTRAP);
        libc::sigaction(libc::SIGTRAP, &action, ptr::null_mut());
        libc::sigaction(libc::SIGURG, &action, ptr::null_mut());
        // Our parent may have blocked them, and a debugger also pauses the program with SIGURG.
        libc::sigprocmask(libc::SIG_UNBLOCK, &both, ptr::null_mut());
    }
    LEDGER.hold.store(Hold::Free as u64, SeqCst);
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let is_held = LEDGER.hold.load(SeqCst) == Hold::Held as u64;
    if signal == libc::SIGURG && !is_held {
        return;
    }
    if signal == libc::SIGTRAP && info.si_code <= libc::SI_USER {
        farewell::perform();
        // SAFETY: neither call has a precondition. Another process sent this, so it is fatal.
        unsafe {
            libc::signal(libc::SIGTRAP, libc::SIG_DFL);
            libc::raise(libc::SIGTRAP);
        }
        return;
    }
    // SAFETY: the C library gives the address of this thread's error number.
    let errno = unsafe { *libc::__errno_location() };
    restore_code();
    let trap = Some(info).filter(|_| signal == libc::SIGTRAP && info.si_code == libc::SI_KERNEL);
    if restore_registers(trap, &mut context.uc_mcontext.gregs) && is_held {
        clear_away();
    }
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

/// Patches go to private copies of the code's pages, so dropping those brings back the file's bytes.
fn restore_code() {
    let code = code();
    // SAFETY: these pages are never written by the program, and the file holds all their bytes.
    unsafe { libc::madvise(code.start as *mut c_void, code.len(), libc::MADV_DONTNEED) };
}

/// Puts the program back on its own path, after a signal that a `trap` instruction may have sent.
/// False if it first has to finish some code of the debugger's, which ends in another signal.
fn restore_registers(trap: Option<&libc::siginfo_t>, registers: &mut [i64]) -> bool {
    let pc = registers[PC] as usize;
    let is_on_errand = pc.wrapping_sub(resid_errand as *const () as usize) < ERRAND_SIZE;
    registers[FLAGS] &= !TRAP_FLAG;
    match trap {
        None if is_on_errand => return false,
        Some(_) if is_on_errand => {
            for (register, own) in registers.iter_mut().zip(&LEDGER.registers) {
                *register = own.load(SeqCst) as i64;
            }
        }
        Some(info) if code().contains(&pc) => {
            // SAFETY: the field is zero, unless the debugger has noted the trap's address there
            // before moving the pc back.
            registers[PC] = match unsafe { info.si_addr() }.addr() {
                0 => pc - 1,
                noted => noted,
            } as i64;
        }
        _ => {}
    }
    // The test of a condition has borrowed registers too. It is short, so we step out of it.
    // While the runtime answers one of its questions, only the stack is the stub's.
    let stubs = ledger::addresses(&LEDGER.stubs);
    let is_in_stub = [PC, STACK]
        .iter()
        .any(|&it| stubs.contains(&(registers[it] as u64)));
    if is_in_stub {
        registers[FLAGS] |= TRAP_FLAG;
    }
    !is_in_stub
}

fn clear_away() {
    control::stop_recording();
    copies::stop();
    ledger::unmap(&LEDGER.stubs);
    // SAFETY: it needs no status. Only the debugger's children are of this kind, and all are ending.
    while unsafe { libc::waitpid(-1, ptr::null_mut(), libc::__WCLONE) } > 0 {}
    let owed = LEDGER.signals.swap(0, SeqCst);
    LEDGER.hold.store(Hold::Free as u64, SeqCst);
    for bit in (0..u64::BITS).filter(|bit| owed >> bit & 1 == 1) {
        // SAFETY: neither call has a precondition.
        unsafe { libc::kill(libc::getpid(), bit as c_int + 1) };
    }
}

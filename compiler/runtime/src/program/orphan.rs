//! Lets a program live on when a debugger that had attached to it is killed.
//!
//! The debugger's traps are still in the code then. It wrote them to private copies of the code's
//! pages, so dropping those copies brings back the bytes of the file.

use core::ffi::{c_int, c_void};
use core::{mem, ptr};

// The linker defines these.
unsafe extern "C" {
    safe static __executable_start: u8;
    safe static etext: u8;
}

/// A live debugger sees its traps first and never passes them on, so this hinders none.
pub fn survive_stray_traps() {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that its flags promise.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_trap as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(libc::SIGTRAP, &action, ptr::null_mut());
    }
}

extern "C" fn on_trap(_signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    if info.si_code != libc::SI_KERNEL {
        // SAFETY: neither call has a precondition. No trap instruction sent this, so it is fatal.
        unsafe {
            libc::signal(libc::SIGTRAP, libc::SIG_DFL);
            libc::raise(libc::SIGTRAP);
        }
        return;
    }
    let code = (&raw const __executable_start).addr()..(&raw const etext).addr();
    // SAFETY: these pages are never written by the program, and the file holds all their bytes.
    unsafe { libc::madvise(code.start as *mut c_void, code.len(), libc::MADV_DONTNEED) };
    // A trap elsewhere is in the debugger's test of a condition, which goes on from there.
    let pc = &mut context.uc_mcontext.gregs[libc::REG_RIP as usize];
    if code.contains(&(*pc as usize)) {
        *pc -= 1;
    }
}

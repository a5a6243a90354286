//! Notes where the program was when a signal ended it, for its recording and for `residc test`.
//!
//! Invariant: the program still ends by that signal, and one that it ignores stays ignored.

use super::{descriptor, farewell, recorder, stack};
use crate::abi::{TIMEOUT_PREFIX, TIMEOUT_SIGNAL};
use crate::recording::{Cause, End, Places};
use core::ffi::c_int;
use core::sync::atomic::{AtomicBool, Ordering::SeqCst};
use core::{mem, ptr};

/// Those that end a program, less SIGSEGV and SIGTRAP, which have handlers of their own.
const FATAL: [c_int; 19] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGILL,
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGPIPE,
    libc::SIGALRM,
    libc::SIGTERM,
    libc::SIGXCPU,
    libc::SIGVTALRM,
    libc::SIGPROF,
    libc::SIGSYS,
    libc::SIGSTKFLT,
    libc::SIGIO,
    libc::SIGPWR,
];

static REPORTS_TIMEOUT: AtomicBool = AtomicBool::new(false);

pub type Handler = extern "C" fn(c_int, &libc::siginfo_t, &libc::ucontext_t);

/// Runs the handler on the stack for signals, with all others blocked.
pub fn handle(signal: c_int, handler: Handler) {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that its flags promise.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigfillset(&mut action.sa_mask);
        // A debugger needs these two at all times.
        libc::sigdelset(&mut action.sa_mask, libc::SIGTRAP);
        libc::sigdelset(&mut action.sa_mask, libc::SIGURG);
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

/// From now on a signal completes the recording and restores the terminal before it ends the program.
pub fn catch_fatal() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if IS_DONE.swap(true, SeqCst) {
        return;
    }
    for signal in FATAL.into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX()) {
        // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads.
        let is_default = unsafe {
            let mut present: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut present);
            present.sa_sigaction == libc::SIG_DFL
        };
        if is_default {
            handle(signal, die);
        }
    }
}

/// From now on the program says where it is when its time is up.
pub fn report_timeout() {
    REPORTS_TIMEOUT.store(true, SeqCst);
    handle(TIMEOUT_SIGNAL, die);
}

/// Lets the signal end the program once this handler returns.
pub extern "C" fn die(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    // A fault would only strike again.
    let can_wait = info.si_code <= libc::SI_USER || info.si_code == libc::SI_KERNEL;
    if can_wait && signal != libc::SIGSEGV && recorder::defers(signal) {
        return;
    }
    farewell::perform();
    let places = places(context);
    recorder::finish(End {
        places,
        ..End::new(Cause::Signal, signal.into())
    });
    if signal == TIMEOUT_SIGNAL && REPORTS_TIMEOUT.load(SeqCst) {
        write_places(places);
    }
    // SAFETY: neither call has a precondition.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Where the program was when a signal came.
pub fn places(context: &libc::ucontext_t) -> Places {
    let register = |number: c_int| context.uc_mcontext.gregs[number as usize] as usize;
    stack::places(register(libc::REG_RIP), register(libc::REG_RBP))
}

fn write_places(places: Places) {
    let write = |text: &str| _ = descriptor::write(libc::STDERR_FILENO, text.as_bytes());
    write(TIMEOUT_PREFIX);
    for place in places.into_iter().take_while(|&place| place != 0) {
        write(" ");
        write(itoa::Buffer::new().format(place));
    }
    write("\n");
}

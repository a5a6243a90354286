//! The signal settings that survive `exec`.
#![allow(unsafe_code)]

use std::ffi::c_int;

use nix::libc;
use nix::sys::signal::{SigHandler, Signal, signal};

/// Lets a tool wait for its children, and see a limit on file sizes as a failed write.
pub fn settle_signals() {
    // Unlike an ignored signal, a caught one is not passed on to the programs that we start.
    extern "C" fn do_nothing(_: c_int) {}

    // SAFETY: the handler touches nothing. Neither call can fail, as both signals may be caught.
    unsafe {
        // While it is ignored, the kernel discards the status of every child.
        _ = signal(Signal::SIGCHLD, SigHandler::SigDfl);
        _ = signal(Signal::SIGXFSZ, SigHandler::Handler(do_nothing));
    }
}

/// Those of the signals that a tool may catch. One that its parent ignores, as `nohup` does SIGHUP,
/// has to stay ignored, here and in the programs that the tool starts.
pub fn heeded(signals: impl IntoIterator<Item = c_int>) -> impl Iterator<Item = c_int> {
    signals.into_iter().filter(|&signal| {
        // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads.
        unsafe {
            let mut present: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut present);
            present.sa_sigaction != libc::SIG_IGN
        }
    })
}

/// Makes every thread that is waiting in a system call begin that call again.
pub(crate) fn interrupt_threads() {
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten();
    let ids = threads.filter_map(|thread| thread.ok()?.file_name().to_str()?.parse().ok());
    for id in ids {
        let (process, id): (c_int, c_int) = (std::process::id() as c_int, id);
        // SAFETY: it has no precondition. `settle_signals` has made this signal harmless.
        unsafe { libc::syscall(libc::SYS_tgkill, process, id, libc::SIGXFSZ) };
    }
}

//! Gets the engine's attention while the program runs, from another thread or a signal handler.
//!
//! A request sets a flag and sends the program a signal, which ends the engine's wait. The engine
//! names the running process before it reads the flags, so no request is missed. The signal is one
//! that programs ignore, so it does no harm if it arrives late, even after detaching.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const NUDGE: Signal = Signal::SIGURG;

/// A handle on a debugger for other threads. Its methods are safe in a signal handler.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<Shared>);

#[derive(Default)]
struct Shared {
    pause: AtomicBool,
    wake: AtomicBool,
    defers_wakes: AtomicBool,
    running: AtomicI32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Pause,
    Wake,
}

impl Interrupter {
    /// Stops the running program, or cancels the evaluation in progress.
    pub fn pause(&self) {
        self.0.pause.store(true, SeqCst);
        self.nudge();
    }

    /// Makes the current or next [`Debugger::wait`](crate::Debugger::wait) return
    /// [`Event::Woken`](crate::Event::Woken), without a visible stop.
    pub fn wake(&self) {
        self.0.wake.store(true, SeqCst);
        self.nudge();
    }

    fn nudge(&self) {
        let pid = self.0.running.load(SeqCst);
        if pid != 0 {
            // If the program has just ended, the wait ends anyway.
            let _ = kill(Pid::from_raw(pid), NUDGE);
        }
    }

    pub(super) fn set_running(&self, pid: Option<Pid>) {
        self.0.running.store(pid.map_or(0, Pid::as_raw), SeqCst);
    }

    pub(crate) fn is_pause_requested(&self) -> bool {
        self.0.pause.load(SeqCst)
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.pause.load(SeqCst) || (self.0.wake.load(SeqCst) && !self.0.defers_wakes.load(SeqCst))
    }

    pub(crate) fn take_request(&self) -> Option<Request> {
        if self.0.pause.swap(false, SeqCst) {
            Some(Request::Pause)
        } else if self.0.defers_wakes.load(SeqCst) {
            None
        } else {
            self.0.wake.swap(false, SeqCst).then_some(Request::Wake)
        }
    }

    /// Makes wakes wait until the result is dropped, for work that cannot give the front end a turn.
    pub(crate) fn defer_wakes(&self) -> impl Drop + use<> {
        struct Deferral(Interrupter, bool);
        impl Drop for Deferral {
            fn drop(&mut self) {
                self.0.0.defers_wakes.store(self.1, SeqCst);
            }
        }
        Deferral(self.clone(), self.0.defers_wakes.swap(true, SeqCst))
    }

    /// Drops a pause that came when there was nothing to stop.
    pub(crate) fn forget_pause(&self) {
        self.0.pause.store(false, SeqCst);
    }
}

//! Turns signals into requests, so that the prompt always ends in good order: an attached program
//! is freed of its breakpoints, and temporary builds are removed.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use resid_engine::Interrupter;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::{flag, low_level::pipe};

/// How often a program is paused again while the prompt is ending.
const REMINDER: Duration = Duration::from_millis(50);

pub(super) struct Signals {
    /// Set by any of the signals, and cleared by whoever acts on it.
    pub interrupted: Arc<AtomicBool>,
    /// The number of a signal that asks the prompt to end, or zero.
    fatal: Arc<AtomicUsize>,
}

impl Signals {
    /// From now on Ctrl-C pauses the program, and the other signals also call `close_input`.
    pub fn watch(
        interrupter: Interrupter,
        close_input: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let (interrupted, fatal) = (Arc::<AtomicBool>::default(), Arc::<AtomicUsize>::default());
        let (mut arrivals, bell) = UnixStream::pair()?;
        for signal in resid_system::heeded([SIGTERM, SIGHUP, SIGQUIT]).chain([SIGINT]) {
            if signal != SIGINT {
                flag::register_usize(signal, fatal.clone(), signal as usize)?;
            }
            flag::register(signal, interrupted.clone())?;
            pipe::register(signal, bell.try_clone()?)?;
        }
        let ending = fatal.clone();
        std::thread::Builder::new().spawn(move || {
            while arrivals.read_exact(&mut [0]).is_ok() && ending.load(SeqCst) == 0 {
                interrupter.pause();
            }
            close_input();
            // A motion that was only about to begin forgets the pauses that came before it.
            loop {
                interrupter.pause();
                resid_system::drop_stalled_output();
                std::thread::sleep(REMINDER);
            }
        })?;
        Ok(Self { interrupted, fatal })
    }

    /// The exit status that a shell would report, if a signal has asked the prompt to end.
    pub fn fatal_status(&self) -> Option<u8> {
        match self.fatal.load(SeqCst) {
            0 => None,
            signal => Some(128 + signal as u8),
        }
    }
}

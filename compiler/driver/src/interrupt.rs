//! Lets Ctrl-C wait while a build has files half written.
//!
//! At any other time a signal ends the process at once, as does a second one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::error::Error;

struct Signals {
    end_at_once: Arc<AtomicBool>,
    /// The number of a signal that is waiting, or zero.
    waiting: Arc<AtomicUsize>,
}

/// Set by `residc` alone. A debugger that builds a program has its own use for these signals.
static SIGNALS: OnceLock<Signals> = OnceLock::new();

pub(crate) fn install() -> std::io::Result<()> {
    let signals = SIGNALS.get_or_init(|| Signals {
        end_at_once: Arc::new(true.into()),
        waiting: Arc::default(),
    });
    for signal in resid_system::heeded([SIGINT, SIGTERM, SIGHUP]) {
        flag::register_conditional_default(signal, signals.end_at_once.clone())?;
        flag::register_usize(signal, signals.waiting.clone(), signal as usize)?;
        flag::register(signal, signals.end_at_once.clone())?;
    }
    Ok(())
}

/// Runs `work`, which cleans up after itself, and only then obeys a signal.
pub(crate) fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let Some(signals) = SIGNALS.get() else {
        return work();
    };
    signals.end_at_once.store(false, SeqCst);
    let result = work();
    signals.end_at_once.store(true, SeqCst);
    if let signal @ 1.. = signals.waiting.load(SeqCst) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}

/// Fails if a signal is waiting.
pub(crate) fn check() -> Result<(), Error> {
    match SIGNALS.get().map(|signals| signals.waiting.load(SeqCst)) {
        Some(1..) => Err(Error::Interrupted),
        _ => Ok(()),
    }
}

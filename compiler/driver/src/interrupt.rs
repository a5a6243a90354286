//! Lets Ctrl-C wait while a build has files half written, or can still say what it was evaluating.
//!
//! At any other time a signal ends the process at once, as does a second one while files are written.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::error::Error;

/// A signal waits about this long for an evaluation that is stuck in one long operation.
const PATIENCE: Duration = Duration::from_secs(3);

struct Signals {
    end_at_once: Arc<AtomicBool>,
    /// The number of a signal that is waiting, or zero.
    waiting: Arc<AtomicUsize>,
    /// Whether an evaluation is to notice the next signal.
    is_polled: AtomicBool,
    is_ignored: AtomicBool,
}

/// Set only in a process that does nothing but build. Other tools have their own use for these signals.
static SIGNALS: OnceLock<Signals> = OnceLock::new();

/// Takes over the signals that end a build, in a process that does nothing else.
pub fn install() -> std::io::Result<()> {
    let signals = SIGNALS.get_or_init(|| Signals {
        end_at_once: Arc::new(true.into()),
        waiting: Arc::default(),
        is_polled: false.into(),
        is_ignored: false.into(),
    });
    for signal in resid_system::heeded([SIGINT, SIGTERM, SIGHUP]) {
        flag::register_conditional_default(signal, signals.end_at_once.clone())?;
        flag::register_usize(signal, signals.waiting.clone(), signal as usize)?;
    }
    Ok(())
}

/// Runs `work`, which cleans up after itself, and only then obeys a signal.
pub(crate) fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let Some(signals) = heeded() else {
        return work();
    };
    let second = resid_system::heeded([SIGINT, SIGTERM, SIGHUP]);
    let second = second.map(|signal| flag::register(signal, signals.end_at_once.clone()));
    let hooks = Vec::from_iter(second.flatten());
    signals.end_at_once.store(false, SeqCst);
    let result = work();
    for hook in hooks {
        low_level::unregister(hook);
    }
    obey();
    result
}

/// Whether a signal is waiting. From now on they wait for the next call of this, or of `obey`.
pub(crate) fn poll() -> bool {
    static WATCHER: Once = Once::new();
    let Some(signals) = heeded() else {
        return false;
    };
    // Without the thread, a signal only waits longer.
    WATCHER.call_once(|| _ = std::thread::Builder::new().spawn(|| watch(signals)));
    signals.end_at_once.store(false, SeqCst);
    let is_waiting = check().is_err();
    signals.is_polled.store(!is_waiting, SeqCst);
    is_waiting
}

fn watch(signals: &Signals) {
    loop {
        let was_waiting = check().is_err();
        std::thread::sleep(PATIENCE);
        if was_waiting && signals.is_polled.load(SeqCst) {
            obey();
        }
    }
}

/// Ends the process if a signal is waiting, and lets any later one end it at once.
pub(crate) fn obey() {
    let Some(signals) = heeded() else { return };
    signals.is_polled.store(false, SeqCst);
    signals.end_at_once.store(true, SeqCst);
    if let signal @ 1.. = signals.waiting.load(SeqCst) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
}

/// Lets a build that has failed save its graph, whatever signals have come or will.
pub(crate) fn ignore() {
    if let Some(signals) = SIGNALS.get() {
        signals.is_ignored.store(true, SeqCst);
        signals.end_at_once.store(false, SeqCst);
    }
}

/// The signals, if they are ours to heed.
fn heeded() -> Option<&'static Signals> {
    SIGNALS.get().filter(|it| !it.is_ignored.load(SeqCst))
}

/// Fails if a signal is waiting.
pub(crate) fn check() -> Result<(), Error> {
    match heeded().map(|signals| signals.waiting.load(SeqCst)) {
        Some(1..) => Err(Error::Interrupted),
        _ => Ok(()),
    }
}

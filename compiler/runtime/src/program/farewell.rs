//! What a program has to undo however it ends. Only one that registers it links the code for it.

use super::Global;
use core::cell::Cell;

static UNDO: Global<Cell<Option<fn()>>> = Global(Cell::new(None));

/// The function may be called from a signal handler, and more than once.
pub fn register(undo: fn()) {
    UNDO.set(Some(undo));
}

pub fn perform() {
    if let Some(undo) = UNDO.get() {
        undo();
    }
}

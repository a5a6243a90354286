//! What a program has to undo however it ends. Only one that registers it links the code for it.

use super::Global;
use core::cell::Cell;

type Undo = fn();

static UNDO: Global<Cell<Option<Undo>>> = Global(Cell::new(None));

/// The function may be called from a signal handler, and more than once.
pub fn register(undo: Undo) {
    UNDO.set(Some(undo));
}

pub fn perform() {
    if let Some(undo) = UNDO.get() {
        undo();
    }
}

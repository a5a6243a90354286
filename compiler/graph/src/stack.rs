//! Room for the passes that recurse over nodes and values.

/// Enough for the deepest evaluation that the budgets allow. Untouched pages cost nothing, but
/// Linux refuses a stack that is larger than its memory. Unoptimised frames are several times larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    4 << 30
} else {
    1 << 30
};

/// Runs `work` on a thread with a very large stack, and waits for its result.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work)
            .expect("cannot reserve address space for a stack; raise `ulimit -v`");
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

//! Room for the passes that recurse over nodes and values.

use memmap2::MmapMut;

/// Enough for the deepest evaluation that the budgets allow. Untouched pages cost nothing.
/// Unoptimised frames are several times larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    4 << 30
} else {
    1 << 30
};
/// That of any other thread.
const LEAST_STACK_BYTES: usize = 2 << 20;
/// Stacks take at most one in so many parts of what a limit on memory leaves.
const SHARES: usize = 4;

/// Runs `work` on a thread with a very large stack, and waits for its result.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let size = fitting_stack_size(STACK_BYTES, 1);
    // Rust's report of an overflow gives this name.
    let name = match size {
        STACK_BYTES => "resid",
        _ => "resid, with a stack cut to fit `ulimit -v`, `ulimit -d` or the memory",
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name(name.to_owned())
            .stack_size(size)
            .spawn_scoped(scope, work)
            .expect("cannot start a thread; raise `ulimit -u` or `ulimit -v`");
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The size, up to `wanted`, of which so many stacks leave most of the memory to the heap.
///
/// Linux may refuse a stack for `ulimit -v`, `ulimit -d`, its own memory or its rules on
/// overcommitting. A trial asks about all of these at once.
pub fn fitting_stack_size(wanted: usize, threads: usize) -> usize {
    let fits = |size| {
        let trials = (0..threads * SHARES).map(|_| MmapMut::map_anon(size));
        trials.collect::<Result<Vec<_>, _>>().is_ok()
    };
    let mut size = wanted;
    while size > LEAST_STACK_BYTES && !fits(size) {
        size /= 2;
    }
    size
}

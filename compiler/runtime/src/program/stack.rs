//! The program's large stack: from low to high, the stack for signals, a guard, and the stack itself.

use super::{Global, dump};
use crate::recording::Places;
use core::cell::Cell;
use core::ffi::c_void;
use core::ops::Range;
use core::ptr;

const GUARD_SIZE: usize = 1 << 20;
const SIGNAL_STACK_SIZE: usize = 64 << 10;
/// More than any function of the runtime needs, with the C library's below it.
const RUNTIME_DEPTH: usize = 16 << 10;

static GUARD: Global<Cell<usize>> = Global(Cell::new(0));
static TOP: Global<Cell<usize>> = Global(Cell::new(0));

// The linker defines these.
unsafe extern "C" {
    safe static __executable_start: u8;
    safe static etext: u8;
}

/// The addresses of the binary's code.
pub fn code() -> Range<usize> {
    (&raw const __executable_start).addr()..(&raw const etext).addr()
}

pub fn size() -> usize {
    TOP.get() - GUARD.get() - GUARD_SIZE
}

/// Whether a fault at this address is an overflow.
pub fn is_in_guard(address: usize) -> bool {
    address.wrapping_sub(GUARD.get()) < GUARD_SIZE
}

/// Maps a stack of up to this size, and gives all the addresses of the mapping. It takes address
/// space only: pages are committed as they are touched.
pub fn reserve(wanted: usize) -> Option<Range<*mut u8>> {
    let (base, stack_size) = map(within_limits(wanted))?;
    let size = SIGNAL_STACK_SIZE + GUARD_SIZE + stack_size;
    let for_signals = libc::stack_t {
        ss_sp: base,
        ss_flags: 0,
        ss_size: SIGNAL_STACK_SIZE,
    };
    // SAFETY: that part of the new mapping serves nothing else.
    unsafe { libc::sigaltstack(&for_signals, ptr::null_mut()) };
    TOP.set(base.addr() + size);
    place_guard(base.addr() + SIGNAL_STACK_SIZE);
    dump::prepare(GUARD.get() + GUARD_SIZE, stack_size);
    Some(base.cast()..base.wrapping_byte_add(size).cast())
}

/// Under a limit on memory, the stack leaves most of it to the heap.
fn within_limits(wanted: usize) -> usize {
    let share = |resource| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the struct is ours to fill.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize / 4
    };
    wanted
        .min(share(libc::RLIMIT_AS))
        .min(share(libc::RLIMIT_DATA))
}

/// A mapping with room for the stack and what lies below it, and the size of that stack. A kernel
/// that does not overcommit grants only what it can back.
fn map(mut wanted: usize) -> Option<(*mut c_void, usize)> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    while wanted > 0 {
        let stack_size = wanted.next_multiple_of(GUARD_SIZE);
        let size = SIGNAL_STACK_SIZE + GUARD_SIZE + stack_size;
        // SAFETY: the mapping is new.
        let base = unsafe { libc::mmap(ptr::null_mut(), size, access, flags, -1, 0) };
        if base != libc::MAP_FAILED {
            return Some((base, stack_size));
        }
        wanted /= 4;
    }
    None
}

fn place_guard(start: usize) {
    GUARD.set(start);
    // SAFETY: these pages lie in our mapping, below all frames.
    unsafe {
        libc::mprotect(start as *mut c_void, GUARD_SIZE, libc::PROT_NONE);
        libc::madvise(start as *mut c_void, GUARD_SIZE, libc::MADV_DONTDUMP);
    }
}

fn here() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

/// Lets the stack overflow at this size, or at once if it is deeper already.
pub fn shrink_to(size: usize) {
    let used = TOP.get() - here() + RUNTIME_DEPTH;
    let size = size.min(self::size()).max(used);
    let guard = (TOP.get() - size - GUARD_SIZE) & !(SIGNAL_STACK_SIZE - 1);
    if guard > GUARD.get() {
        place_guard(guard);
    }
}

/// Overflows now, if what the runtime is about to do would overflow halfway.
pub fn probe() {
    let depth = here().wrapping_sub(RUNTIME_DEPTH);
    if is_in_guard(depth) && here() >= GUARD.get() + GUARD_SIZE {
        // SAFETY: the fault is the purpose, and its handler never returns.
        unsafe { (depth as *const u8).read_volatile() };
    }
}

/// The caller's.
#[unsafe(naked)]
pub extern "C" fn frame_pointer() -> *const usize {
    core::arch::naked_asm!(".cfi_startproc", "mov rax, rbp", "ret", ".cfi_endproc")
}

/// Where this frame and those that called it return to. All our code keeps frame pointers.
pub fn return_addresses(mut frame: usize) -> impl Iterator<Item = usize> {
    let mut floor = GUARD.get() + GUARD_SIZE;
    core::iter::from_fn(move || {
        let is_frame = (floor..=TOP.get() - 16).contains(&frame) && frame.is_multiple_of(8);
        // SAFETY: both words lie in the stack.
        let [older, returns_to] =
            is_frame.then(|| unsafe { (frame as *const [usize; 2]).read() })?;
        (floor, frame) = (frame + 1, older);
        Some(returns_to)
    })
}

/// A pc and its callers, as far as they lie in the binary.
pub fn places(pc: usize, frame: usize) -> Places {
    // Within the call, which may be the last instruction of its line.
    let callers = return_addresses(frame).map(|address| address.wrapping_sub(1));
    let mut own = [pc]
        .into_iter()
        .chain(callers)
        .filter(|it| code().contains(it));
    core::array::from_fn(|_| own.next().map_or(0, |it| (it - code().start) as u64))
}

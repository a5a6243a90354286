//! From the first instruction to the exit: the large stack, its guard, and the choice of entry.
//!
//! The ELF symbol `main` is the Resid function, so the C library is given another to call.

use super::{Global, abort, dump, gate, memory, orphan, providers, streams};
use crate::abi::{LEAKS_VARIABLE, TEST_VARIABLE};
use crate::layout::{MAX_FLAT_SIZE, Program};
use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_int, c_void};
use core::{mem, ptr};

/// Address space only: pages are committed as they are touched. Debug frames are larger.
const RELEASE_STACK_SIZE: usize = 2 << 30;
const DEBUG_STACK_SIZE: usize = 4 << 30;
const GUARD_SIZE: usize = 1 << 20;
const SIGNAL_STACK_SIZE: usize = 64 << 10;

unsafe extern "C" {
    #[link_name = "resid_program"]
    safe static PROGRAM: Program;
    fn __libc_start_main();
}

#[unsafe(export_name = "resid_results")]
static RESULTS: Global<UnsafeCell<[u128; MAX_FLAT_SIZE / 16]>> = Global(UnsafeCell::new([0; _]));

static GUARD: Global<Cell<usize>> = Global(Cell::new(0));

/// Hands the kernel's arguments to the C library, as the System V ABI for x86-64 lays down.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn _start() -> ! {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "xor ebp, ebp",
        "mov r9, rdx",
        "pop rsi",
        "mov rdx, rsp",
        "and rsp, -16",
        "push rax",
        "push rsp",
        "xor r8d, r8d",
        "xor ecx, ecx",
        "lea rdi, [rip + {start}]",
        "call [rip + {library}@GOTPCREL]",
        "ud2",
        ".cfi_endproc",
        start = sym start,
        library = sym __libc_start_main,
    )
}

/// Calls `run` on another stack. Backtraces end here.
#[unsafe(naked)]
unsafe extern "C" fn switch_stack(top: *mut u8) -> ! {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "mov rsp, rdi",
        "xor ebp, ebp",
        "call {run}",
        "ud2",
        ".cfi_endproc",
        run = sym run,
    )
}

unsafe extern "C" fn start(count: c_int, arguments: *const *const c_char) -> ! {
    // SAFETY: the C library passes this many arguments, which last as long as the process.
    providers::set_arguments(unsafe { core::slice::from_raw_parts(arguments, count as usize) });
    // SAFETY: no call has a precondition, and the handler touches nothing.
    let terminal = unsafe {
        // A closed pipe must end the program quietly, even if its parent ignores the signal.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        // A write past `ulimit -f` is to fail like any other. Children do not inherit a handler.
        libc::signal(libc::SIGXFSZ, do_nothing as *const () as usize);
        libc::isatty(libc::STDOUT_FILENO) == 1
    };
    if PROGRAM.debug == 0 && !terminal {
        streams::buffer_output();
    }
    if PROGRAM.debug != 0 {
        orphan::prepare();
    }
    // SAFETY: the stack is fresh, and its top is aligned to a page.
    unsafe { switch_stack(reserve_stack()) }
}

extern "C" fn do_nothing(_signal: c_int) {}

extern "C" fn run() -> ! {
    let chosen = providers::variable(TEST_VARIABLE.as_bytes());
    let position = chosen.and_then(|text| str::from_utf8(text).ok()?.parse::<usize>().ok());
    let entries = PROGRAM.entries.items();
    // A program that a test runs inherits the variable, and has only its `main`.
    let entry = position
        .and_then(|position| entries.get(position))
        .unwrap_or(&entries[0]);
    gate::announce_start();
    // SAFETY: generated code made this thunk.
    let status = unsafe { entry() };
    streams::flush();
    if providers::variable(LEAKS_VARIABLE.as_bytes()).is_some() {
        let line = alloc::format!("resid: {} objects leaked", memory::live_blocks());
        streams::report(&[line.as_bytes()]);
    }
    // SAFETY: nothing is left to flush.
    unsafe { libc::_exit(status as c_int) }
}

/// Under a limit on memory, the stack leaves most of it to the heap.
fn wanted_stack_size() -> usize {
    let usual = if PROGRAM.debug == 0 {
        RELEASE_STACK_SIZE
    } else {
        DEBUG_STACK_SIZE
    };
    let share = |resource| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the struct is ours to fill.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize / 4
    };
    usual
        .min(share(libc::RLIMIT_AS))
        .min(share(libc::RLIMIT_DATA))
}

/// A mapping with room for the stack and what lies below it, and the size of that stack. A kernel
/// that does not overcommit grants only what it can back.
fn map_stack() -> (*mut c_void, usize) {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    let mut wanted = wanted_stack_size();
    while wanted > 0 {
        let stack_size = wanted.next_multiple_of(GUARD_SIZE);
        let size = SIGNAL_STACK_SIZE + GUARD_SIZE + stack_size;
        // SAFETY: the mapping is new.
        let base = unsafe { libc::mmap(ptr::null_mut(), size, access, flags, -1, 0) };
        if base != libc::MAP_FAILED {
            return (base, stack_size);
        }
        wanted /= 4;
    }
    abort::out_of_memory()
}

/// Maps, from low to high, the stack for signals, the guard and the stack, whose top it gives.
fn reserve_stack() -> *mut u8 {
    let (base, stack_size) = map_stack();
    let size = SIGNAL_STACK_SIZE + GUARD_SIZE + stack_size;
    // SAFETY: the calls stay inside the new mapping, and zeros are a valid `sigaction`.
    unsafe {
        let guard = base.byte_add(SIGNAL_STACK_SIZE);
        libc::mprotect(guard, GUARD_SIZE, libc::PROT_NONE);
        GUARD.set(guard.addr());
        libc::madvise(guard, GUARD_SIZE, libc::MADV_DONTDUMP);
        dump::prepare(guard.addr() + GUARD_SIZE, stack_size);
        // The top stays in small pages, which are all that most programs touch.
        memory::prefer_huge_pages(base, size.saturating_sub(memory::HUGE_SIZE));

        let stack = libc::stack_t {
            ss_sp: base,
            ss_flags: 0,
            ss_size: SIGNAL_STACK_SIZE,
        };
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
        base.byte_add(size).cast()
    }
}

/// Any fault outside the guard happens again on return, and then has its default effect.
extern "C" fn on_fault(_signal: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the kernel gives an address with every SIGSEGV.
    let address = unsafe { info.si_addr() }.addr();
    if address.wrapping_sub(GUARD.get()) < GUARD_SIZE {
        abort::stack_overflow();
    }
}

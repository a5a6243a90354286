//! From the first instruction to the exit: signals, the move to the large stack, and the choice of entry.
//!
//! The ELF symbol `main` is the Resid function, so the C library is given another to call.

use super::{
    Global, PROGRAM, control, environment, fatal, gate, history, memory, orphan, providers,
};
use super::{recorder, replayer, request, sandbox, signals, stack, streams};
use crate::abi::{LEAKS_VARIABLE, REPLAY_VARIABLE, TEST_VARIABLE};
use crate::layout::MAX_FLAT_SIZE;
use crate::recording::{Cause, End, Entry, Tag};
use core::cell::UnsafeCell;
use core::ffi::{c_char, c_int};

/// Debug frames are larger.
const RELEASE_STACK_SIZE: usize = 2 << 30;
const DEBUG_STACK_SIZE: usize = 4 << 30;
/// The most that one debug frame is larger than the release frames which it stands for.
const REPLAY_STACK_FACTOR: u64 = 8;

unsafe extern "C" {
    fn __libc_start_main();
}

#[unsafe(export_name = "resid_results")]
static RESULTS: Global<UnsafeCell<[u128; MAX_FLAT_SIZE / 16]>> = Global(UnsafeCell::new([0; _]));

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
    memory::prepare();
    orphan::prepare();
    if PROGRAM.debug != 0 && environment::variable(REPLAY_VARIABLE.as_bytes()).is_some() {
        replayer::open().unwrap_or_else(|| refuse_replay());
    }
    // SAFETY: the stack is fresh, and its top is aligned to a page.
    unsafe { switch_stack(reserve_stack()) }
}

extern "C" fn do_nothing(_signal: c_int) {}

extern "C" fn run() -> ! {
    let entry = chosen_entry();
    if replayer::is_on() {
        sandbox::enter().unwrap_or_else(|| refuse_replay());
    } else {
        request::obey(entry);
    }
    control::announce_start();
    if !replayer::is_on() {
        history::pass(Entry {
            tag: Tag::Start,
            mark: 0,
            payload: &request::start(entry, b"").pack(),
        });
    }
    replayer::look_ahead();
    // SAFETY: generated code made this thunk.
    let status = unsafe { PROGRAM.entries.items()[entry]() };
    streams::flush();
    gate::finish(End::new(Cause::Exit, status));
    if environment::variable(LEAKS_VARIABLE.as_bytes()).is_some() {
        let line = alloc::format!("resid: {} objects leaked", memory::live_blocks());
        streams::report(&[line.as_bytes()]);
    }
    // SAFETY: nothing is left to flush.
    unsafe { libc::_exit(status as c_int) }
}

/// The position of the entry that is to run.
fn chosen_entry() -> usize {
    let test = environment::variable(TEST_VARIABLE.as_bytes());
    let position = match (replayer::start(), test) {
        (Some(start), _) => Some(start.entry as usize),
        (None, Some(test)) => {
            signals::report_timeout();
            str::from_utf8(test).ok().and_then(|text| text.parse().ok())
        }
        (None, None) => None,
    };
    // A program that a test runs inherits the variable, and has only its `main`.
    let position = position.filter(|&position| position < PROGRAM.entries.len);
    position.unwrap_or(0)
}

fn refuse_replay() -> ! {
    recorder::tell(&[
        b"cannot replay: there is no room to map the recording, or no seccomp filter",
    ]);
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(libc::EXIT_FAILURE) }
}

fn wanted_stack_size() -> usize {
    let Some(recorded) = replayer::start() else {
        return match PROGRAM.debug {
            0 => RELEASE_STACK_SIZE,
            _ => DEBUG_STACK_SIZE,
        };
    };
    // SAFETY: neither call has a precondition.
    let memory = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let wanted = recorded.stack_size.saturating_mul(REPLAY_STACK_FACTOR) as usize;
    wanted.min(memory as usize / 4 * 3).max(DEBUG_STACK_SIZE)
}

/// Makes the large stack, whose top it gives.
fn reserve_stack() -> *mut u8 {
    let mapping = stack::reserve(wanted_stack_size()).unwrap_or_else(|| fatal::out_of_memory());
    // The top stays in small pages, which are all that most programs touch.
    let size = mapping.end.addr() - mapping.start.addr();
    memory::prefer_huge_pages(mapping.start.cast(), size.saturating_sub(memory::HUGE_SIZE));
    signals::handle(libc::SIGSEGV, on_fault);
    mapping.end
}

extern "C" fn on_fault(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    // SAFETY: the kernel gives an address with every fault.
    if info.si_code > libc::SI_USER && stack::is_in_guard(unsafe { info.si_addr() }.addr()) {
        fatal::stack_overflow(signals::places(context));
    }
    signals::die(signal, info, context);
}

//! The providers other than the filesystem: arguments, environment, processes, clock, randomness.

use super::abort::OrAbort;
use super::descriptor::uninterrupted;
use super::text::{OwnedText, TextRef};
use super::{Global, environment, gate, streams};
use crate::abort::Abort;
use crate::recording::{Tag, pack_number, unpack_number};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::{CStr, c_char};
use core::ptr;

const NANOSECONDS: i64 = 1_000_000_000;
const CANNOT_START: i64 = 127;
/// The most that `getrandom` gives whole.
const RANDOM_BLOCK_SIZE: usize = 256;

static ARGUMENTS: Global<Cell<&[*const c_char]>> = Global(Cell::new(&[]));
/// The random bytes not yet used, the next one last.
static RANDOM: Global<RefCell<Vec<u8>>> = Global(RefCell::new(Vec::new()));

unsafe extern "C" {
    static environ: *const *mut c_char;
}

pub fn set_arguments(arguments: &'static [*const c_char]) {
    ARGUMENTS.set(arguments);
}

#[unsafe(no_mangle)]
extern "C" fn resid_args_count() -> i64 {
    let count = || pack_number(ARGUMENTS.get().len() as i64);
    gate::constant(Tag::ArgsCount, &[], count, unpack_number)
}

#[unsafe(no_mangle)]
extern "C" fn resid_args_get(position: i64) -> OwnedText {
    let argument = || {
        let argument = ARGUMENTS.get().get(position as usize);
        // SAFETY: each argument is a C string.
        argument.map_or(&[][..], |&text| unsafe { CStr::from_ptr(text) }.to_bytes())
    };
    let question = position.to_le_bytes();
    gate::constant(Tag::ArgsGet, &question, argument, |text| text.into())
}

#[unsafe(no_mangle)]
extern "C" fn resid_environment_get(name: TextRef) -> OwnedText {
    let value = || environment::variable(&name).unwrap_or_default();
    gate::constant(Tag::EnvironmentGet, &name, value, |text| text.into())
}

#[unsafe(no_mangle)]
extern "C" fn resid_environment_has(name: TextRef) -> bool {
    let is_set = || pack_number(environment::variable(&name).is_some().into());
    gate::constant(Tag::EnvironmentHas, &name, is_set, unpack_number) != 0
}

#[unsafe(no_mangle)]
extern "C" fn resid_process_run(command: TextRef) -> i64 {
    let words = command
        .split(|&byte| byte == b' ')
        .filter(|word| !word.is_empty());
    let words: Vec<CString> = words.filter_map(|word| CString::new(word).ok()).collect();
    streams::flush();
    gate::number(Tag::ProcessRun, &[&command], || run_to_its_end(&words))
}

fn run_to_its_end(words: &[CString]) -> i64 {
    if words.is_empty() {
        return -1;
    }
    let pointers = words.iter().map(|word| word.as_ptr().cast_mut());
    let arguments: Vec<*mut c_char> = pointers.chain([ptr::null_mut()]).collect();
    let (mut child, mut status) = (0, 0);
    // SAFETY: both arrays end in null, and hold C strings that outlive the call.
    let error = unsafe {
        // If our parent left this signal ignored, the kernel would discard the child's status.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let (actions, attributes) = (ptr::null(), ptr::null());
        libc::posix_spawnp(
            &mut child,
            arguments[0],
            actions,
            attributes,
            arguments.as_ptr(),
            environ,
        )
    };
    if error != 0 {
        return CANNOT_START;
    }
    // SAFETY: the status is ours to fill.
    let waited = uninterrupted(|| unsafe { libc::waitpid(child, &mut status, 0) }.into());
    if waited >= 0 && libc::WIFEXITED(status) {
        libc::WEXITSTATUS(status).into()
    } else {
        -1
    }
}

fn nanoseconds(time: libc::timespec) -> i64 {
    time.tv_sec * NANOSECONDS + time.tv_nsec
}

/// Reads a clock for the runtime's own use, past the gate.
pub fn nanoseconds_on(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the struct is ours to fill.
    unsafe { libc::clock_gettime(clock, &mut time) };
    nanoseconds(time)
}

/// A log holds the distance from the `last` reading, which takes fewer bytes.
fn read_clock(tag: Tag, clock: libc::clockid_t, last: &Cell<i64>) -> i64 {
    let passed = gate::reading(tag, || nanoseconds_on(clock).wrapping_sub(last.get()));
    last.set(last.get().wrapping_add(passed));
    last.get()
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_now_ns() -> i64 {
    static LAST: Global<Cell<i64>> = Global(Cell::new(0));
    read_clock(Tag::ClockNow, libc::CLOCK_REALTIME, &LAST)
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_now_sec() -> i64 {
    resid_clock_now_ns().div_euclid(NANOSECONDS)
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_monotonic_ns() -> i64 {
    static LAST: Global<Cell<i64>> = Global(Cell::new(0));
    read_clock(Tag::ClockMonotonic, libc::CLOCK_MONOTONIC, &LAST)
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_sleep_ns(duration: i64) -> i64 {
    if duration < 0 {
        return -1;
    }
    streams::flush();
    gate::number(Tag::Sleep, &[&duration.to_le_bytes()], || {
        let mut left = libc::timespec {
            tv_sec: duration / NANOSECONDS,
            tv_nsec: duration % NANOSECONDS,
        };
        let time = &raw mut left;
        // SAFETY: the struct is ours, and the kernel reads it before it writes what is left.
        let slept = uninterrupted(|| unsafe { libc::nanosleep(time, time) }.into()) == 0;
        if slept { 0 } else { nanoseconds(left) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_crypto_random_byte() -> i64 {
    let byte = gate::counted(|| {
        let mut unused = RANDOM.borrow_mut();
        if unused.is_empty() {
            *unused = gate::answer(Tag::Random, random_block);
        }
        unused.pop()
    });
    byte.ok_or(Abort::NoRandomness).or_abort().into()
}

/// Empty if the system gives none.
fn random_block() -> Vec<u8> {
    let mut block = alloc::vec![0u8; RANDOM_BLOCK_SIZE];
    // SAFETY: the block has this length.
    let draw = || unsafe { libc::getrandom(block.as_mut_ptr().cast(), block.len(), 0) as i64 };
    let count = usize::try_from(uninterrupted(draw)).unwrap_or(0);
    block.truncate(count);
    block
}

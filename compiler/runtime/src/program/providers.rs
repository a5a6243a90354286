//! The providers other than the filesystem: arguments, environment, processes, clock, randomness.

use super::abort::OrAbort;
use super::descriptor::uninterrupted;
use super::text::{OwnedText, TextRef};
use super::{Global, gate, streams};
use crate::abort::Abort;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::ptr;

const NANOSECONDS: i64 = 1_000_000_000;
const CANNOT_START: i64 = 127;

static ARGUMENTS: Global<Cell<&[*const c_char]>> = Global(Cell::new(&[]));

unsafe extern "C" {
    static environ: *const *mut c_char;
}

pub fn set_arguments(arguments: &'static [*const c_char]) {
    ARGUMENTS.set(arguments);
}

/// The value of an environment variable.
pub fn variable(name: &[u8]) -> Option<&'static [u8]> {
    let name = CString::new(name).ok()?;
    // SAFETY: nothing changes the environment, so its strings last.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    }
}

#[unsafe(no_mangle)]
extern "C" fn resid_args_count() -> i64 {
    ARGUMENTS.get().len() as i64
}

#[unsafe(no_mangle)]
extern "C" fn resid_args_get(position: i64) -> OwnedText {
    let argument = ARGUMENTS.get().get(position as usize);
    // SAFETY: each argument is a C string.
    argument
        .map_or(&[][..], |&text| unsafe { CStr::from_ptr(text) }.to_bytes())
        .into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_environment_get(name: TextRef) -> OwnedText {
    variable(&name).unwrap_or_default().into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_process_run(command: TextRef) -> i64 {
    let words = command
        .split(|&byte| byte == b' ')
        .filter(|word| !word.is_empty());
    let words: Vec<CString> = words.filter_map(|word| CString::new(word).ok()).collect();
    if words.is_empty() {
        return -1;
    }
    streams::flush();
    gate::number(|| run_to_its_end(&words))
}

fn run_to_its_end(words: &[CString]) -> i64 {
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

fn read_clock(clock: libc::clockid_t) -> i64 {
    gate::number(|| {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: the struct is ours to fill.
        unsafe { libc::clock_gettime(clock, &mut time) };
        nanoseconds(time)
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_now_ns() -> i64 {
    read_clock(libc::CLOCK_REALTIME)
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_now_sec() -> i64 {
    resid_clock_now_ns().div_euclid(NANOSECONDS)
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_monotonic_ns() -> i64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

#[unsafe(no_mangle)]
extern "C" fn resid_clock_sleep_ns(duration: i64) -> i64 {
    if duration < 0 {
        return -1;
    }
    streams::flush();
    gate::number(|| {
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
    let drawn = gate::number(|| {
        let mut byte = 0u8;
        // SAFETY: there is room for one byte.
        match uninterrupted(|| unsafe { libc::getrandom((&raw mut byte).cast(), 1, 0) as i64 }) {
            1 => byte.into(),
            _ => -1,
        }
    });
    (drawn >= 0)
        .then_some(drawn)
        .ok_or(Abort::NoRandomness)
        .or_abort()
}

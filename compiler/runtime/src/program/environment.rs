//! The process's environment, as the runtime itself reads it. A program's own reads pass the gate.

use alloc::ffi::CString;
use core::ffi::CStr;

/// The value of a variable.
pub fn variable(name: &[u8]) -> Option<&'static [u8]> {
    let name = CString::new(name).ok()?;
    // SAFETY: no variable is ever set, so the strings last.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    }
}

/// Keeps a variable from the program and its children.
pub fn remove(name: &str) {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: the program has one thread, and the variable's string stays where it is.
    unsafe { libc::unsetenv(name.as_ptr()) };
}

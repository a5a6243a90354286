//! The filesystem provider. Every verb reports failure through its result.
//!
//! Invariant: a `File` is a position in a table that only grows, so a closed handle never comes to
//! mean another file.

use super::list::{Ints, OwnedList};
use super::text::{OwnedText, TextRef};
use super::{Global, descriptor, gate, streams};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::ffi::{CStr, c_char, c_int};
use core::mem::{self, ManuallyDrop, offset_of};

const CHUNK_SIZE: usize = 64 << 10;
const REPLACE: c_int = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
const APPEND: c_int = libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND;
const PRIVATE: libc::mode_t = 0o600;

static HANDLES: Global<RefCell<Vec<Option<File>>>> = Global(RefCell::new(Vec::new()));

/// Passes a call that takes a path through the gate.
fn with_path(path: &[u8], mut call: impl FnMut(*const c_char) -> i64) -> i64 {
    let Ok(path) = CString::new(path) else {
        return -1;
    };
    gate::number(|| descriptor::uninterrupted(|| call(path.as_ptr())))
}

/// An open descriptor.
struct File(c_int);

impl File {
    fn open(path: &[u8], flags: c_int, mode: libc::mode_t) -> Option<File> {
        // The path may be a pipe or a standard stream, whose other end must see our output first.
        streams::flush();
        // SAFETY: the path is a C string.
        let open = |path| unsafe { libc::open(path, flags | libc::O_CLOEXEC, mode) }.into();
        let opened = with_path(path, open);
        (opened >= 0).then(|| File(opened as c_int))
    }

    fn read_to_end(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let len = bytes.len();
            bytes.resize(len + CHUNK_SIZE, 0);
            let count = descriptor::read(self.0, &mut bytes[len..]).ok()?;
            bytes.truncate(len + count);
            if count == 0 {
                return Some(bytes);
            }
        }
    }

    /// Some file systems report a failed write only on closing.
    fn write_and_close(self, bytes: &[u8]) -> bool {
        let is_written = descriptor::write(self.0, bytes).is_ok();
        ManuallyDrop::new(self).close() && is_written
    }

    fn close(&self) -> bool {
        // SAFETY: the descriptor is ours, and is not used again.
        gate::number(|| unsafe { libc::close(self.0) }.into()) == 0
    }

    /// Empties a regular file, once only its owner can read it. Any other file is left as it is.
    fn empty_in_private(&self) -> bool {
        let is_emptied = || {
            // SAFETY: the descriptor is ours, and zeros are a valid `stat`.
            unsafe {
                let mut status: libc::stat = mem::zeroed();
                libc::fstat(self.0, &mut status) == 0
                    && status.st_mode & libc::S_IFMT == libc::S_IFREG
                    && libc::fchmod(self.0, PRIVATE) == 0
                    && libc::ftruncate(self.0, 0) == 0
            }
        };
        gate::number(|| is_emptied().into()) != 0
    }
}

impl Drop for File {
    fn drop(&mut self) {
        self.close();
    }
}

fn read(path: &[u8]) -> Option<Vec<u8>> {
    File::open(path, libc::O_RDONLY, 0)?.read_to_end()
}

fn text_of(contents: Option<Vec<u8>>) -> OwnedText {
    let bytes = contents.unwrap_or_default();
    CStr::from_bytes_until_nul(&bytes)
        .map_or(&bytes[..], CStr::to_bytes)
        .into()
}

fn write(path: &[u8], flags: c_int, bytes: &[u8]) -> bool {
    streams::flush();
    // Opening a stream again would truncate the file that it is redirected to.
    match path {
        b"/dev/stdout" => descriptor::write(libc::STDOUT_FILENO, bytes).is_ok(),
        b"/dev/stderr" => descriptor::write(libc::STDERR_FILENO, bytes).is_ok(),
        _ => File::open(path, flags, 0o666).is_some_and(|file| file.write_and_close(bytes)),
    }
}

fn write_hex(path: &[u8], flags: c_int, digits: &[u8]) -> bool {
    let (pairs, []) = digits.as_chunks::<2>() else {
        return false;
    };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |&[high, low]: &[u8; 2]| Some((digit(high)? * 16 + digit(low)?) as u8);
    let bytes: Option<Vec<u8>> = pairs.iter().map(byte).collect();
    bytes.is_some_and(|bytes| write(path, flags, &bytes))
}

/// The type bits of the file's mode.
fn file_type(path: &[u8]) -> Option<libc::mode_t> {
    // SAFETY: the path is a C string, and zeros are a valid `stat`.
    let mode = with_path(path, |path| unsafe {
        let mut status: libc::stat = mem::zeroed();
        if libc::stat(path, &mut status) == 0 {
            status.st_mode.into()
        } else {
            -1
        }
    });
    libc::mode_t::try_from(mode)
        .ok()
        .map(|mode| mode & libc::S_IFMT)
}

fn names_in(path: &[u8]) -> Option<Vec<OwnedText>> {
    let folder = File::open(path, libc::O_RDONLY | libc::O_DIRECTORY, 0)?;
    let mut buffer = alloc::vec![0; CHUNK_SIZE];
    let mut names = Vec::new();
    loop {
        // SAFETY: the buffer has this length.
        let count = gate::pass(&mut buffer, |out| unsafe {
            libc::syscall(libc::SYS_getdents64, folder.0, out.as_mut_ptr(), out.len())
        });
        if count <= 0 {
            return Some(names);
        }
        let mut entries = &buffer[..count as usize];
        while !entries.is_empty() {
            let size = entries[offset_of!(libc::dirent64, d_reclen)..].first_chunk()?;
            let name = CStr::from_bytes_until_nul(&entries[offset_of!(libc::dirent64, d_name)..]);
            match name.ok()?.to_bytes() {
                b"." | b".." => {}
                name => names.push(name.into()),
            }
            entries = &entries[u16::from_ne_bytes(*size).into()..];
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_all(path: TextRef) -> OwnedText {
    text_of(read(&path))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_bytes(path: TextRef) -> OwnedList {
    OwnedList::of_bytes(&read(&path).unwrap_or_default())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_sha256(path: TextRef) -> OwnedList {
    let digest = read(&path).map(|bytes| crate::text::sha256(&bytes));
    OwnedList::of_bytes(digest.as_ref().map_or(&[], |digest| digest))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_exists(path: TextRef) -> bool {
    file_type(&path).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_is_dir(path: TextRef) -> bool {
    file_type(&path) == Some(libc::S_IFDIR)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_list_dir(path: TextRef) -> OwnedList {
    OwnedList::of_texts(names_in(&path).unwrap_or_default())
}

/// Handles count from one, so that zero bits are a closed file.
#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_open(path: TextRef) -> usize {
    let file = File::open(&path, libc::O_RDONLY, 0);
    let mut handles = HANDLES.borrow_mut();
    handles.push(file);
    handles.len()
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_handle(handle: usize) -> OwnedText {
    let handles = HANDLES.borrow();
    let file = handles.get(handle.wrapping_sub(1)).and_then(Option::as_ref);
    text_of(file.and_then(|file| {
        // SAFETY: the descriptor is ours. A pipe cannot go back, and is read from where it is.
        gate::number(|| unsafe { libc::lseek(file.0, 0, libc::SEEK_SET) });
        file.read_to_end()
    }))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_close(handle: usize) -> bool {
    HANDLES
        .borrow_mut()
        .get_mut(handle.wrapping_sub(1))
        .and_then(Option::take)
        .is_some()
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_all(path: TextRef, text: TextRef) -> bool {
    write(&path, REPLACE, &text)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_bytes(path: TextRef, list: Ints) -> bool {
    write(&path, REPLACE, &list.low_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_append_bytes(path: TextRef, list: Ints) -> bool {
    write(&path, APPEND, &list.low_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_hex(path: TextRef, digits: TextRef) -> bool {
    write_hex(&path, REPLACE, &digits)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_append_hex(path: TextRef, digits: TextRef) -> bool {
    write_hex(&path, APPEND, &digits)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_secret(path: TextRef, list: Ints) -> bool {
    // Opening must not wait for the reader of a pipe, nor make a terminal ours.
    let careful = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
    File::open(&path, libc::O_WRONLY | libc::O_CREAT | careful, PRIVATE)
        .filter(File::empty_in_private)
        .is_some_and(|file| file.write_and_close(&list.low_bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_create_dir(path: TextRef) -> bool {
    streams::flush();
    let parents = (1..path.len()).filter(|&end| path[end] == b'/');
    for end in parents.chain([path.len()]) {
        // SAFETY: the path is a C string. Whether each step worked shows in the last.
        let make = |path| unsafe { libc::mkdir(path, 0o777) }.into();
        with_path(&path[..end], make);
    }
    resid_filesystem_is_dir(path)
}

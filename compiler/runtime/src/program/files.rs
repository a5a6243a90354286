//! The filesystem provider. Every verb reports failure through its result.
//!
//! Invariant: a `File` is a position in a table that only grows, so a closed handle never comes to
//! mean another file.

use super::list::{Ints, OwnedList};
use super::text::{OwnedText, TextRef};
use super::{Global, descriptor, gate, streams};
use crate::recording::Tag;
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

/// Makes a system call that takes a path.
fn with_path(path: &[u8], mut call: impl FnMut(*const c_char) -> i64) -> i64 {
    let Ok(path) = CString::new(path) else {
        return -1;
    };
    descriptor::uninterrupted(|| call(path.as_ptr()))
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
        while descriptor::read(self.0, &mut bytes, CHUNK_SIZE).ok()? > 0 {}
        Some(bytes)
    }

    /// Some file systems report a failed write only on closing.
    fn write_and_close(self, bytes: &[u8]) -> bool {
        let is_written = descriptor::write(self.0, bytes).is_ok();
        ManuallyDrop::new(self).close() && is_written
    }

    fn close(&self) -> bool {
        // SAFETY: the descriptor is ours, and is not used again.
        unsafe { libc::close(self.0) == 0 }
    }

    /// Empties a regular file, once only its owner can read it. Any other file is left as it is.
    fn empty_in_private(&self) -> bool {
        // SAFETY: the descriptor is ours, and zeros are a valid `stat`.
        unsafe {
            let mut status: libc::stat = mem::zeroed();
            libc::fstat(self.0, &mut status) == 0
                && status.st_mode & libc::S_IFMT == libc::S_IFREG
                && libc::fchmod(self.0, PRIVATE) == 0
                && libc::ftruncate(self.0, 0) == 0
        }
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

/// Text ends at the first NUL.
fn text_of(contents: Option<Vec<u8>>) -> Vec<u8> {
    let mut bytes = contents.unwrap_or_default();
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
    bytes
}

/// Opening a stream again would truncate the file that it is redirected to.
fn stream_at(path: &[u8]) -> Option<c_int> {
    match path {
        b"/dev/stdout" => Some(libc::STDOUT_FILENO),
        b"/dev/stderr" => Some(libc::STDERR_FILENO),
        _ => None,
    }
}

fn bytes_of_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_chunks::<2>() else {
        return None;
    };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |&[high, low]: &[u8; 2]| Some((digit(high)? * 16 + digit(low)?) as u8);
    pairs.iter().map(byte).collect()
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

/// Each name is followed by a zero byte.
fn names_in(path: &[u8]) -> Option<Vec<u8>> {
    let folder = File::open(path, libc::O_RDONLY | libc::O_DIRECTORY, 0)?;
    let mut buffer = alloc::vec![0u8; CHUNK_SIZE];
    let mut names = Vec::new();
    loop {
        // SAFETY: the buffer has this length.
        let count = unsafe {
            libc::syscall(
                libc::SYS_getdents64,
                folder.0,
                buffer.as_mut_ptr(),
                buffer.len(),
            )
        };
        if count <= 0 {
            return Some(names);
        }
        let mut entries = &buffer[..count as usize];
        while !entries.is_empty() {
            let size = entries[offset_of!(libc::dirent64, d_reclen)..].first_chunk()?;
            let name = CStr::from_bytes_until_nul(&entries[offset_of!(libc::dirent64, d_name)..]);
            match name.ok()?.to_bytes_with_nul() {
                b".\0" | b"..\0" => {}
                name => names.extend_from_slice(name),
            }
            entries = &entries[u16::from_ne_bytes(*size).into()..];
        }
    }
}

/// What the writing verbs share. A replay shows again what went to a standard stream.
fn write(tag: Tag, path: &[u8], flags: c_int, bytes: &[u8]) -> bool {
    streams::flush();
    let stream = stream_at(path);
    if let Some(stream) = stream.filter(|_| gate::is_replaying() && gate::shows_output()) {
        _ = descriptor::write(stream, bytes);
    }
    gate::truth(tag, &[path, bytes], || match stream {
        Some(stream) => descriptor::write(stream, bytes).is_ok(),
        None => File::open(path, flags, 0o666).is_some_and(|file| file.write_and_close(bytes)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_all(path: TextRef) -> OwnedText {
    let text = gate::bytes(Tag::ReadAll, &[&path], || text_of(read(&path)));
    text[..].into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_bytes(path: TextRef) -> OwnedList {
    let contents = || read(&path).unwrap_or_default();
    OwnedList::of_bytes(&gate::bytes(Tag::ReadBytes, &[&path], contents))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_sha256(path: TextRef) -> OwnedList {
    let digest = || read(&path).map_or(Vec::new(), |bytes| crate::text::sha256(&bytes).into());
    OwnedList::of_bytes(&gate::bytes(Tag::Sha256, &[&path], digest))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_exists(path: TextRef) -> bool {
    gate::truth(Tag::Exists, &[&path], || file_type(&path).is_some())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_is_dir(path: TextRef) -> bool {
    gate::truth(Tag::IsDir, &[&path], || {
        file_type(&path) == Some(libc::S_IFDIR)
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_list_dir(path: TextRef) -> OwnedList {
    let names = gate::bytes(Tag::ListDir, &[&path], || {
        names_in(&path).unwrap_or_default()
    });
    let names = names
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty());
    OwnedList::of_texts(Vec::from_iter(names.map(OwnedText::from)))
}

/// Handles count from one, so that zero bits are a closed file.
#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_open(path: TextRef) -> usize {
    let handle = gate::number(Tag::Open, &[&path], || {
        let file = File::open(&path, libc::O_RDONLY, 0);
        let mut handles = HANDLES.borrow_mut();
        handles.push(file);
        handles.len() as i64
    });
    handle as usize
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_handle(handle: usize) -> OwnedText {
    let text = gate::bytes(Tag::ReadHandle, &[&handle.to_le_bytes()], || {
        let handles = HANDLES.borrow();
        let file = handles.get(handle.wrapping_sub(1)).and_then(Option::as_ref);
        text_of(file.and_then(|file| {
            // SAFETY: the descriptor is ours. A pipe cannot go back, and is read from where it is.
            unsafe { libc::lseek(file.0, 0, libc::SEEK_SET) };
            file.read_to_end()
        }))
    });
    text[..].into()
}

#[unsafe(no_mangle)]
pub extern "C" fn resid_filesystem_close(handle: usize) -> bool {
    gate::truth(Tag::Close, &[&handle.to_le_bytes()], || {
        let mut handles = HANDLES.borrow_mut();
        let file = handles.get_mut(handle.wrapping_sub(1));
        file.and_then(Option::take).is_some()
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_all(path: TextRef, text: TextRef) -> bool {
    write(Tag::WriteAll, &path, REPLACE, &text)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_bytes(path: TextRef, list: Ints) -> bool {
    write(Tag::WriteBytes, &path, REPLACE, &list.low_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_append_bytes(path: TextRef, list: Ints) -> bool {
    write(Tag::AppendBytes, &path, APPEND, &list.low_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_hex(path: TextRef, digits: TextRef) -> bool {
    bytes_of_hex(&digits).is_some_and(|bytes| write(Tag::WriteHex, &path, REPLACE, &bytes))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_append_hex(path: TextRef, digits: TextRef) -> bool {
    bytes_of_hex(&digits).is_some_and(|bytes| write(Tag::AppendHex, &path, APPEND, &bytes))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_secret(path: TextRef, list: Ints) -> bool {
    let bytes = list.low_bytes();
    gate::truth(Tag::WriteSecret, &[&path, &bytes], || {
        // Opening must not wait for the reader of a pipe, nor make a terminal ours.
        let careful = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
        File::open(&path, libc::O_WRONLY | libc::O_CREAT | careful, PRIVATE)
            .filter(File::empty_in_private)
            .is_some_and(|file| file.write_and_close(&bytes))
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_create_dir(path: TextRef) -> bool {
    streams::flush();
    gate::truth(Tag::CreateDir, &[&path], || {
        let parents = (1..path.len()).filter(|&end| path[end] == b'/');
        for end in parents.chain([path.len()]) {
            // SAFETY: the path is a C string. Whether each step worked shows in the last.
            let make = |path| unsafe { libc::mkdir(path, 0o777) }.into();
            with_path(&path[..end], make);
        }
        file_type(&path) == Some(libc::S_IFDIR)
    })
}

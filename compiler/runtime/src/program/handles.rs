//! The verbs of the filesystem provider that give or take a `File`.
//!
//! Invariant: a `File` is a position in a table that only grows, so a closed handle never comes to
//! mean another file. Handles count from one, so that zero bits are a closed file.

use super::either::{AnyBytes, Either, Which};
use super::file::{self, File, REPLACE, SHARED, Status};
use super::list::OwnedList;
use super::text::{OwnedText, TextRef};
use super::{Global, descriptor, gate, streams};
use crate::recording::Tag;
use crate::text::before_nul;
use alloc::vec::Vec;
use core::cell::RefCell;

static HANDLES: Global<RefCell<Vec<Option<File>>>> = Global(RefCell::new(Vec::new()));

fn new_handle(tag: Tag, path: &[u8], open: impl FnOnce() -> Option<File>) -> usize {
    let handle = gate::number(tag, &[path], || {
        let file = open();
        let mut handles = HANDLES.borrow_mut();
        handles.push(file);
        handles.len() as i64
    });
    handle as usize
}

/// `None` if the file is closed.
fn with_file<T>(handle: usize, work: impl FnOnce(&File) -> Option<T>) -> Option<T> {
    work(HANDLES.borrow().get(handle.wrapping_sub(1))?.as_ref()?)
}

fn close(handle: usize) -> bool {
    let mut handles = HANDLES.borrow_mut();
    let file = handles.get_mut(handle.wrapping_sub(1));
    file.and_then(Option::take).is_some_and(File::close)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_open(path: TextRef) -> usize {
    new_handle(Tag::Open, &path, || File::open(&path, libc::O_RDONLY, 0))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_create(path: TextRef) -> usize {
    new_handle(Tag::Create, &path, || match file::stream_at(&path) {
        Some(stream) => descriptor::duplicate(stream).ok().map(File),
        None => File::open(&path, REPLACE, SHARED),
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_create_new(path: TextRef) -> usize {
    let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL;
    new_handle(Tag::CreateNew, &path, || File::open(&path, flags, SHARED))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_is_open(handle: usize) -> bool {
    let is_open = || with_file(handle, |_| Some(())).is_some();
    gate::truth(Tag::IsOpen, &[&handle.to_le_bytes()], is_open)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_size(file: Either<TextRef, usize>) -> i64 {
    let size = |status: Option<Status>| status.and_then(Status::size).unwrap_or(-1);
    match file.which() {
        Which::Usual(path) => gate::number(Tag::Size, &[path], || size(Status::at(path))),
        Which::Other(&handle) => gate::number(Tag::Size, &[&handle.to_le_bytes()], || {
            size(with_file(handle, File::status))
        }),
    }
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_handle(handle: usize) -> OwnedText {
    let text = gate::bytes(Tag::ReadHandle, &[&handle.to_le_bytes()], || {
        let contents = with_file(handle, |file| {
            // SAFETY: the descriptor is ours. A pipe cannot go back, and is read from where it is.
            unsafe { libc::lseek(file.0, 0, libc::SEEK_SET) };
            file.read_to_end()
        });
        let mut bytes = contents.unwrap_or_default();
        bytes.truncate(before_nul(&bytes).len());
        bytes
    });
    text.into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_some(handle: usize, count: i64) -> OwnedList {
    // The file may be a pipe, whose other end waits for our output.
    streams::flush();
    let arguments = [&handle.to_le_bytes()[..], &count.to_le_bytes()];
    OwnedList::of_u8(&gate::bytes(Tag::ReadSome, &arguments, || {
        let bytes = with_file(handle, |file| file.read(count.max(0) as usize));
        if bytes.is_none() {
            close(handle);
        }
        bytes.unwrap_or_default()
    }))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_at(handle: usize, offset: i64, count: i64) -> OwnedList {
    let arguments = [handle as i64, offset, count].map(i64::to_le_bytes);
    OwnedList::of_u8(&gate::bytes(
        Tag::ReadAt,
        &[arguments.as_flattened()],
        || with_file(handle, |file| file.read_at(offset, count)).unwrap_or_default(),
    ))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_handle(handle: usize, list: AnyBytes) -> bool {
    streams::flush();
    let bytes = list.bytes();
    gate::truth(Tag::WriteHandle, &[&handle.to_le_bytes(), &bytes], || {
        with_file(handle, |file| descriptor::write(file.0, &bytes).ok()).is_some()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn resid_filesystem_close(handle: usize) -> bool {
    gate::truth(Tag::Close, &[&handle.to_le_bytes()], || close(handle))
}

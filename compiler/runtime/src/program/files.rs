//! The verbs of the filesystem provider that take a path. Every verb reports failure through its result.

use super::descriptor::{self, Errno};
use super::either::AnyBytes;
use super::file::{CHUNK_SIZE, File, PRIVATE, REPLACE, SHARED, Status, stream_at, with_path};
use super::list::{Ints, OwnedList};
use super::text::{OwnedText, TextRef};
use super::{gate, streams};
use crate::recording::Tag;
use crate::text::before_nul;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::mem::offset_of;

const APPEND: c_int = libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND;

fn read(path: &[u8]) -> Option<Vec<u8>> {
    File::open(path, libc::O_RDONLY, 0)?.read_to_end()
}

fn bytes_of_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_chunks::<2>() else {
        return None;
    };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |&[high, low]: &[u8; 2]| Some((digit(high)? * 16 + digit(low)?) as u8);
    pairs.iter().map(byte).collect()
}

fn is_folder(path: &[u8]) -> bool {
    Status::at(path).is_some_and(|status| status.is_folder())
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
        None => File::open(path, flags, SHARED).is_some_and(|file| file.write_and_close(bytes)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_all(path: TextRef) -> OwnedText {
    let text = gate::bytes(Tag::ReadAll, &[&path], || {
        let mut bytes = read(&path).unwrap_or_default();
        bytes.truncate(before_nul(&bytes).len());
        bytes
    });
    text.into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_bytes(path: TextRef) -> OwnedList {
    let contents = || read(&path).unwrap_or_default();
    OwnedList::of_bytes(&gate::bytes(Tag::ReadBytes, &[&path], contents))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_bytes_u8(path: TextRef) -> OwnedList {
    let contents = || read(&path).unwrap_or_default();
    OwnedList::of_u8(&gate::bytes(Tag::ReadBytes, &[&path], contents))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_read_range_u8(path: TextRef, offset: i64, count: i64) -> OwnedList {
    let arguments = [&path[..], &offset.to_le_bytes(), &count.to_le_bytes()];
    OwnedList::of_u8(&gate::bytes(Tag::ReadRange, &arguments, || {
        let file = File::open(&path, libc::O_RDONLY, 0);
        let bytes = file.and_then(|file| file.read_at(offset, count));
        bytes.unwrap_or_default()
    }))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_modified_ms(path: TextRef) -> i64 {
    let time = || Status::at(&path).map_or(-1, Status::modified_milliseconds);
    gate::number(Tag::ModifiedMs, &[&path], time)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_sha256(path: TextRef) -> OwnedList {
    let digest = || read(&path).map_or(Vec::new(), |bytes| crate::text::sha256(&bytes).into());
    OwnedList::of_bytes(&gate::bytes(Tag::Sha256, &[&path], digest))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_exists(path: TextRef) -> bool {
    gate::truth(Tag::Exists, &[&path], || Status::at(&path).is_some())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_is_dir(path: TextRef) -> bool {
    gate::truth(Tag::IsDir, &[&path], || is_folder(&path))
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

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_all(path: TextRef, text: TextRef) -> bool {
    write(Tag::WriteAll, &path, REPLACE, &text)
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_bytes(path: TextRef, list: AnyBytes) -> bool {
    write(Tag::WriteBytes, &path, REPLACE, &list.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_append_bytes(path: TextRef, list: AnyBytes) -> bool {
    write(Tag::AppendBytes, &path, APPEND, &list.bytes())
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
        is_folder(&path)
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_write_at(path: TextRef, offset: i64, list: AnyBytes) -> bool {
    let bytes = list.bytes();
    let write = || {
        let offset = u64::try_from(offset).ok()?;
        let file = File::open(&path, libc::O_WRONLY | libc::O_CREAT, SHARED)?;
        descriptor::write_at(file.0, offset, [&bytes]).ok()?;
        Some(file.close())
    };
    let arguments = [&path[..], &offset.to_le_bytes(), &bytes];
    gate::truth(Tag::WriteAt, &arguments, || write() == Some(true))
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_remove(path: TextRef) -> bool {
    streams::flush();
    let remove = |flags| {
        with_path(&path, |path| {
            // SAFETY: the path is a C string.
            unsafe { libc::unlinkat(libc::AT_FDCWD, path, flags) }.into()
        }) == 0
    };
    gate::truth(Tag::Remove, &[&path], || {
        remove(0) || Errno::last().0 == libc::EISDIR && remove(libc::AT_REMOVEDIR)
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_filesystem_rename(from: TextRef, to: TextRef) -> bool {
    streams::flush();
    // SAFETY: both paths are C strings.
    let rename = |from| with_path(&to, |to| unsafe { libc::rename(from, to) }.into());
    gate::truth(Tag::Rename, &[&from, &to], || with_path(&from, rename) == 0)
}

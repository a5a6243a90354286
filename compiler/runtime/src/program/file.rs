//! Open files and the status of paths. Nothing here is logged: the verbs call it from inside the gate.

use super::descriptor::{self, Errno};
use super::streams;
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{c_char, c_int};
use core::mem::{self, ManuallyDrop};

pub const CHUNK_SIZE: usize = 64 << 10;
pub const REPLACE: c_int = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
/// The mode of a new file, before the umask.
pub const SHARED: libc::mode_t = 0o666;
pub const PRIVATE: libc::mode_t = 0o600;

/// Makes a system call that takes a path.
pub fn with_path(path: &[u8], mut call: impl FnMut(*const c_char) -> i64) -> i64 {
    let Ok(path) = CString::new(path) else {
        return -1;
    };
    descriptor::uninterrupted(|| call(path.as_ptr()))
}

/// Opening a stream again would truncate the file that it is redirected to.
pub fn stream_at(path: &[u8]) -> Option<c_int> {
    match path {
        b"/dev/stdout" => Some(libc::STDOUT_FILENO),
        b"/dev/stderr" => Some(libc::STDERR_FILENO),
        _ => None,
    }
}

/// What the system knows of a file.
pub struct Status(libc::stat);

impl Status {
    fn from(ask: impl FnOnce(&mut libc::stat) -> i64) -> Option<Self> {
        // SAFETY: zeros are a valid `stat`.
        let mut status = unsafe { mem::zeroed() };
        (ask(&mut status) == 0).then_some(Self(status))
    }

    /// Follows links.
    pub fn at(path: &[u8]) -> Option<Self> {
        // SAFETY: the path is a C string, and the struct is ours to fill.
        Self::from(|status| with_path(path, |path| unsafe { libc::stat(path, status) }.into()))
    }

    pub fn is_folder(&self) -> bool {
        self.0.st_mode & libc::S_IFMT == libc::S_IFDIR
    }

    /// Only a regular file has one.
    pub fn size(self) -> Option<i64> {
        (self.0.st_mode & libc::S_IFMT == libc::S_IFREG).then_some(self.0.st_size)
    }

    pub fn modified_milliseconds(self) -> i64 {
        let whole_seconds = self.0.st_mtime.saturating_mul(1000);
        whole_seconds.saturating_add(self.0.st_mtime_nsec / 1_000_000)
    }
}

/// An open descriptor.
pub struct File(pub c_int);

impl File {
    pub fn open(path: &[u8], flags: c_int, mode: libc::mode_t) -> Option<File> {
        // The path may be a pipe or a standard stream, whose other end must see our output first.
        streams::flush();
        // SAFETY: the path is a C string.
        let open = |path| unsafe { libc::open(path, flags | libc::O_CLOEXEC, mode) }.into();
        let opened = descriptor::beyond_streams(with_path(path, open) as c_int);
        opened.ok().map(File)
    }

    pub fn status(&self) -> Option<Status> {
        // SAFETY: the descriptor is ours, and the struct is ours to fill.
        Status::from(|status| unsafe { libc::fstat(self.0, status) }.into())
    }

    /// So many bytes from the file's own offset, which moves; fewer only at the end.
    pub fn read(&self, count: usize) -> Option<Vec<u8>> {
        in_chunks(count, |bytes, most| descriptor::read(self.0, bytes, most))
    }

    pub fn read_to_end(&self) -> Option<Vec<u8>> {
        self.read(usize::MAX)
    }

    /// So many bytes from this offset, without moving the file's own. A negative number reads nothing.
    pub fn read_at(&self, offset: i64, count: i64) -> Option<Vec<u8>> {
        let offset = u64::try_from(offset).ok()?;
        in_chunks(count.try_into().ok()?, |bytes, most| {
            descriptor::read_at(self.0, offset + bytes.len() as u64, bytes, most)
        })
    }

    /// Some file systems report a failed write only on closing.
    pub fn write_and_close(self, bytes: &[u8]) -> bool {
        let is_written = descriptor::write(self.0, bytes).is_ok();
        self.close() && is_written
    }

    pub fn close(self) -> bool {
        // SAFETY: the descriptor is ours, and is not used again.
        unsafe { libc::close(ManuallyDrop::new(self).0) == 0 }
    }

    /// Empties a regular file, once only its owner can read it. Any other file is left as it is.
    pub fn empty_in_private(&self) -> bool {
        self.status().and_then(Status::size).is_some()
            // SAFETY: the descriptor is ours.
            && unsafe { libc::fchmod(self.0, PRIVATE) == 0 && libc::ftruncate(self.0, 0) == 0 }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        File(self.0).close();
    }
}

/// Takes memory as bytes arrive, so that a count far past the end costs nothing.
fn in_chunks(
    count: usize,
    mut read: impl FnMut(&mut Vec<u8>, usize) -> Result<usize, Errno>,
) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < count {
        let most = CHUNK_SIZE.min(count - bytes.len());
        if read(&mut bytes, most).ok()? == 0 {
            break;
        }
    }
    Some(bytes)
}

//! The standard input of a program in the debug console: empty, but it tells when it has been read.

use std::fs::{File, FileTimes};
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::time::SystemTime;

use nix::sys::memfd::{MFdFlags, memfd_create};

/// An empty file in memory. A read of it gives nothing, but moves its time of access.
pub struct EmptyInput(File);

impl EmptyInput {
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create("no input", MFdFlags::MFD_CLOEXEC)?);
        file.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH))?;
        Ok(Self(file))
    }

    /// A path by which this process can open it.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    pub fn has_been_read(&self) -> bool {
        let accessed = self.0.metadata().and_then(|file| file.accessed());
        accessed.is_ok_and(|time| time != SystemTime::UNIX_EPOCH)
    }
}

//! What the options of a mount forbid.

use std::path::Path;

use nix::sys::statvfs::{FsFlags, statvfs};

/// Whether the path lies on a file system that is mounted `noexec`.
pub fn forbids_running(path: &Path) -> bool {
    statvfs(path).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC))
}

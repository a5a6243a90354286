//! The user's cache: folders that only they can enter, and that any tool may find gone.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Why there is no folder to keep something in.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    #[error("cannot write in {folder}: {cause}\nhelp: set XDG_CACHE_HOME to a writable folder")]
    Unwritable { folder: PathBuf, cause: io::Error },
    #[error("there is no home folder\nhelp: set XDG_CACHE_HOME to a writable folder")]
    NoHome,
}

/// Makes the folder that belongs to this key among those of its kind, and marks it as just used.
pub fn cache_folder(kind: &str, key: &[&[u8]]) -> Result<PathBuf, CacheError> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let usual = || Some(std::env::home_dir()?.join(".cache"));
    let cache = chosen.filter(|path| path.is_absolute()).or_else(usual);
    let mut hasher = blake3::Hasher::new();
    key.iter().for_each(|part| _ = hasher.update(part));
    let digest = hasher.finalize().to_hex();
    let name = format!("resid/{kind}/{}", &digest[..32]);
    let folder = cache.ok_or(CacheError::NoHome)?.join(name);
    let made = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder);
    match made.and_then(|()| File::open(&folder)?.set_modified(SystemTime::now())) {
        Ok(()) => Ok(folder),
        Err(cause) => Err(CacheError::Unwritable { folder, cause }),
    }
}

/// Keeps a folder from being trimmed, for as long as the result is open.
pub fn lease(folder: &Path) -> io::Result<File> {
    let lease = File::open(folder)?;
    lease.lock_shared()?;
    Ok(lease)
}

/// Removes the least recently used of a folder's kind, until at most so many remain, with at most
/// so many bytes. The folder itself stays, as do those that are leased.
pub fn trim_cache(folder: &Path, most_folders: usize, most_bytes: u64) {
    let entries = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten();
    let size = |path: &Path| -> u64 {
        let files = entries(path).filter_map(|file| file.metadata().ok());
        files.map(|file| file.len()).sum()
    };
    let others = entries(folder.parent().unwrap_or(folder)).filter(|it| it.path() != folder);
    let used = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut others: Vec<_> = others.filter_map(used).collect();
    others.sort();
    let mut bytes = size(folder);
    for (count, (_, other)) in (2..).zip(others.iter().rev()) {
        bytes += size(other);
        if (count > most_folders || bytes > most_bytes)
            && let Ok(lock) = File::open(other)
            && lock.try_lock().is_ok()
        {
            _ = fs::remove_dir_all(other);
        }
    }
}

//! A file's bytes in memory of our own. A mapping of the file itself would change under us, or
//! fault, when someone copied another file over it.
//!
//! A large file is read where it is asked about, and the rest soon after by another thread.
//! Invariant: each block is checked before any byte of it is given out. What finds one wrong cannot
//! go on, and unwinds with [`Spoilt`].

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use memmap2::{Advice, Mmap, MmapMut};

use super::pieces::{BLOCK, Pieces};

/// A file of up to this size is read whole, at once.
const QUICK_COPY: usize = 2 << 20;
/// The other thread waits so long, or it would slow the first answers.
const HEAD_START: Duration = Duration::from_millis(40);

/// A file that was being read in parts has one that is not as it should be.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0} is damaged, or was overwritten while it was being opened\n\
     help: start again; if that fails too, rebuild the program with `residc`"
)]
pub struct Spoilt(PathBuf);

type Digest = [u8; 8];

/// Takes a digest of each block of all that is written to it.
#[derive(Default)]
pub(super) struct Digester {
    digests: Vec<Digest>,
    block: Vec<u8>,
}

impl Digester {
    pub fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(BLOCK - self.block.len()));
            self.block.extend_from_slice(now);
            if self.block.len() == BLOCK {
                self.digests.push(digest(&self.block));
                self.block.clear();
            }
            bytes = later;
        }
    }

    /// A file that will be read whole needs none.
    pub fn finish(mut self) -> Vec<u8> {
        if self.digests.len() * BLOCK + self.block.len() <= QUICK_COPY {
            return Vec::new();
        }
        if !self.block.is_empty() {
            self.digests.push(digest(&self.block));
        }
        self.digests.into_flattened()
    }
}

fn digest(block: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_64(block).to_le_bytes()
}

/// Where a binary holds the digests of its graph's file.
#[derive(Clone, Debug)]
pub struct Digests {
    pub binary: Arc<Contents>,
    pub bytes: Range<usize>,
}

impl Digests {
    fn of_block(&self, number: usize) -> Option<&[u8]> {
        let start = self.bytes.start + number * size_of::<Digest>();
        self.binary.get(start..start + size_of::<Digest>())
    }
}

/// How a block is known to be right.
#[derive(Debug)]
enum Proof {
    Digests(Digests),
    /// The file has not been written to since.
    Unchanged(SystemTime),
}

#[derive(Debug)]
struct Unread {
    path: PathBuf,
    file: File,
    proof: Proof,
    pieces: Pieces<u8>,
}

/// The bytes that a file had when it was opened.
#[derive(Debug)]
pub struct Contents {
    len: usize,
    whole: OnceLock<Mmap>,
    /// Without this, `whole` is set.
    unread: Option<Unread>,
}

impl Contents {
    /// Of a regular file.
    pub fn open(path: &Path) -> io::Result<Arc<Self>> {
        let (file, len) = open_regular(path)?;
        if len <= QUICK_COPY {
            return Ok(Self::of(copy(&file, len)?));
        }
        let proof = Proof::Unchanged(file.metadata()?.modified()?);
        Ok(Self::in_pieces(Unread::new(path, file, len, proof)))
    }

    /// Of a file that ends as the one did which had these digests; so it is that one, if it is intact.
    pub(super) fn with_digests(path: &Path, digests: Digests) -> Option<Arc<Self>> {
        let (file, len) = open_regular(path).ok()?;
        let is_as_long =
            len > 0 && len.div_ceil(BLOCK) * size_of::<Digest>() == digests.bytes.len();
        let unread = Unread::new(path, file, len, Proof::Digests(digests));
        let is_same = is_as_long && unread.try_read(len.saturating_sub(BLOCK)..len).is_some();
        is_same.then(|| Self::in_pieces(unread))
    }

    /// Bytes that are in memory already.
    pub fn of(whole: Mmap) -> Arc<Self> {
        Arc::new(Self {
            len: whole.len(),
            whole: whole.into(),
            unread: None,
        })
    }

    fn in_pieces(unread: Unread) -> Arc<Self> {
        let contents = Arc::new(Self {
            len: unread.pieces.len,
            whole: OnceLock::new(),
            unread: Some(unread),
        });
        let weak = Arc::downgrade(&contents);
        // Without the thread, all is still read when it is needed.
        _ = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(HEAD_START);
            weak.upgrade().map(|contents| contents.try_all().is_some())
        });
        contents
    }

    /// Whether each byte is one that the compiler wrote.
    pub(super) fn has_digests(&self) -> bool {
        (self.unread.as_ref()).is_some_and(|it| matches!(it.proof, Proof::Digests(_)))
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.len
    }

    /// A run of bytes, unless it lies outside.
    #[inline]
    pub fn get(&self, run: Range<usize>) -> Option<&[u8]> {
        match self.whole.get() {
            Some(whole) => whole.get(run),
            None if run.start > run.end || run.end > self.len => None,
            None => (self.unread.as_ref()).map(|it| it.pieces.get(run, |run| it.read(run))),
        }
    }

    /// Some bytes from an offset on, and as many as cost no more. Empty at the end.
    #[inline]
    pub fn from(&self, start: usize) -> &[u8] {
        let end = self.len.min((start + 1).next_multiple_of(BLOCK));
        self.get(start..end).unwrap_or_default()
    }

    /// A run of bytes that is asked for only once, and so need not be kept.
    pub(super) fn copy_of(&self, run: Range<usize>) -> Vec<u8> {
        match (self.whole.get(), &self.unread) {
            (None, Some(unread)) => unread.read(run),
            _ => self.all()[run].to_vec(),
        }
    }

    /// Every byte.
    pub fn all(&self) -> &[u8] {
        let spoilt = || self.unread.as_ref().expect("all else is whole").spoilt();
        self.try_all().unwrap_or_else(spoilt)
    }

    fn try_all(&self) -> Option<&[u8]> {
        if let (None, Some(unread)) = (self.whole.get(), &self.unread) {
            let whole = copy(&unread.file, self.len).ok()?;
            unread.is_right(0, &whole).then_some(())?;
            _ = self.whole.set(whole);
        }
        self.whole.get().map(|whole| &**whole)
    }
}

impl Unread {
    fn new(path: &Path, file: File, len: usize, proof: Proof) -> Self {
        Self {
            path: path.to_owned(),
            file,
            proof,
            pieces: Pieces::new(len),
        }
    }

    #[cold]
    fn read(&self, run: Range<usize>) -> Vec<u8> {
        self.try_read(run).unwrap_or_else(|| self.spoilt())
    }

    fn try_read(&self, run: Range<usize>) -> Option<Vec<u8>> {
        let start = run.start / BLOCK * BLOCK;
        let mut bytes = vec![0; self.pieces.len.min(run.end.next_multiple_of(BLOCK)) - start];
        self.file.read_exact_at(&mut bytes, start as u64).ok()?;
        self.is_right(start, &bytes).then_some(())?;
        bytes.truncate(run.end - start);
        bytes.drain(..run.start - start);
        Some(bytes)
    }

    /// The bytes are whole blocks, which were read from `start` on.
    fn is_right(&self, start: usize, bytes: &[u8]) -> bool {
        match &self.proof {
            Proof::Digests(digests) => (bytes.chunks(BLOCK).zip(start / BLOCK..))
                .all(|(block, number)| digests.of_block(number) == Some(&digest(block))),
            Proof::Unchanged(then) => {
                let now = self.file.metadata().and_then(|it| it.modified());
                now.is_ok_and(|now| now == *then)
            }
        }
    }

    fn spoilt<T>(&self) -> T {
        std::panic::resume_unwind(Box::new(Spoilt(self.path.clone())))
    }
}

/// All of a regular file, at once.
pub fn map_file(path: &Path) -> io::Result<Mmap> {
    let (file, len) = open_regular(path)?;
    copy(&file, len)
}

fn open_regular(path: &Path) -> io::Result<(File, usize)> {
    // Asked first, as opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    let len = file.metadata()?.len() as usize;
    Ok((file, len))
}

fn copy(file: &File, len: usize) -> io::Result<Mmap> {
    let mut bytes = MmapMut::map_anon(len)?;
    // Page faults are most of the cost of the copy. A kernel may not know this advice.
    _ = bytes.advise(Advice::HugePage);
    _ = bytes.advise(Advice::PopulateWrite);
    file.read_exact_at(&mut bytes, 0)?;
    bytes.make_read_only()
}

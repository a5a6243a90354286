//! Writes the run to the file that `RESID_RECORD` names.
//!
//! Invariants: the file ends with a seal after every write, so it can be replayed whenever the
//! program is killed. A write goes over that seal, unless it is time to keep one. No failure here
//! reaches the program: it is told in one line, and recording stops.

use super::descriptor::{self, Errno};
use super::{Global, history, progress, stack};
use crate::layout::Slice;
use crate::recording::{self, Cause, End, Entry, LONGEST_HEAD, SEAL_SPACING, Seal, Tag};
use arrayvec::ArrayVec;
use core::cell::{Cell, UnsafeCell};
use core::ffi::c_int;
use core::mem;
use core::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

/// What the last entries of a file take, for which there is always room.
const ENDING_SIZE: u64 = (End::SIZE + Seal::SIZE) as u64;
/// Of a disk, a twentieth is left to others, and no more than this.
const MOST_SPACE_LEFT: u64 = 1 << 30;
/// The disk is asked for its free space at least once for so many bytes.
const LONGEST_ALLOWANCE: u64 = 16 << 20;
/// After so many readings of a clock in a row, the rest are written in batches.
const PROMPT_READINGS: u32 = 64;

static IS_ON: Global<Cell<bool>> = Global(Cell::new(false));
static RECORDER: Global<UnsafeCell<Option<Recorder>>> = Global(UnsafeCell::new(None));
static READINGS: Global<Cell<u32>> = Global(Cell::new(0));
/// Set while the recorder is in use, which a signal handler must not interrupt.
static IS_BUSY: AtomicBool = AtomicBool::new(false);
/// A signal that came meanwhile, and is to be raised again.
static DEFERRED: AtomicI32 = AtomicI32::new(0);

/// Why recording has to stop.
enum Obstacle {
    Limit,
    Failure(Errno),
}

struct Recorder {
    file: c_int,
    limit: u64,
    /// The size that the file may reach before the disk is asked again.
    allowance: u64,
    /// The offset of the last seal, which holds `sealed` and follows entries with `sealed_sum`.
    written: u64,
    sealed: Seal,
    sealed_sum: u64,
    /// The offset of the last seal that stays.
    kept: u64,
    unwritten: ArrayVec<u8, SEAL_SPACING>,
    /// The checksum of all entries, the unwritten too.
    sum: u64,
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

/// Records to an empty file from now on, up to so many bytes.
pub fn begin(file: c_int, limit: u64) {
    let mut unwritten = ArrayVec::new();
    unwritten.extend(recording::preamble());
    let recorder = Recorder {
        file,
        limit,
        allowance: 0,
        written: 0,
        sealed: Seal::default(),
        sealed_sum: 0,
        kept: 0,
        unwritten,
        sum: 0,
    };
    // SAFETY: nothing has used the recorder yet.
    unsafe { *RECORDER.get() = Some(recorder) };
    IS_ON.set(true);
}

pub fn add(entry: Entry) {
    with_recorder(|recorder| recorder.add(entry));
}

/// Brings the file up to the last complete effect.
pub fn catch_up() {
    with_recorder(|recorder| {
        let is_behind = recorder.sealed != progress::seal() || !recorder.unwritten.is_empty();
        if is_behind {
            recorder.write(&[], &[])
        } else {
            Ok(())
        }
    });
}

/// Does that as soon as the present effect is complete.
pub fn catch_up_after_effect() {
    if is_on() {
        READINGS.set(0);
        progress::attend_from(0);
    }
}

/// The same, unless the program does little else than read the clock.
pub fn catch_up_unless_frequent() {
    if is_on() && READINGS.get() < PROMPT_READINGS {
        READINGS.set(READINGS.get() + 1);
        progress::attend_from(0);
    }
}

/// Completes the file.
pub fn finish(end: End) {
    with_recorder(|recorder| {
        recorder.write(&[], &[])?;
        recorder.close(end);
        Ok(())
    });
}

/// Says whether the recorder is in use. If it is, it raises the signal again once it is done.
pub fn defers(signal: c_int) -> bool {
    let is_busy = IS_BUSY.load(SeqCst);
    if is_busy {
        DEFERRED.store(signal, SeqCst);
    }
    is_busy
}

/// Tells the user, in one line, what became of the request to record.
pub fn tell(pieces: &[&[u8]]) {
    for piece in [&b"resid: ".as_slice()]
        .into_iter()
        .chain(pieces)
        .chain([&b"\n".as_slice()])
    {
        _ = descriptor::write(libc::STDERR_FILENO, piece);
    }
}

fn with_recorder(work: impl FnOnce(&mut Recorder) -> Result<(), Obstacle>) {
    if !is_on() || history::is_copy() || IS_BUSY.load(SeqCst) {
        return;
    }
    stack::probe();
    IS_BUSY.store(true, SeqCst);
    // SAFETY: the flag keeps signal handlers out, and nothing here comes back to this module.
    if let Some(recorder) = unsafe { &mut *RECORDER.get() } {
        recorder.publish(false);
        match work(recorder) {
            Ok(()) => recorder.publish(is_on()),
            Err(obstacle) => recorder.give_up(obstacle),
        }
    }
    IS_BUSY.store(false, SeqCst);
    if let signal @ 1.. = DEFERRED.load(SeqCst) {
        DEFERRED.store(0, SeqCst);
        // SAFETY: it has no precondition.
        unsafe { libc::raise(signal) };
    }
}

impl Recorder {
    fn add(&mut self, entry: Entry) -> Result<(), Obstacle> {
        self.sum = entry.add_to(self.sum);
        if LONGEST_HEAD + entry.payload.len() > self.unwritten.remaining_capacity() {
            return self.write(&entry.head(), entry.payload);
        }
        self.unwritten.extend(entry.head());
        self.unwritten.extend(entry.payload.iter().copied());
        Ok(())
    }

    /// Writes what is unwritten, one more entry if there is one, and a seal.
    fn write(&mut self, head: &[u8], payload: &[u8]) -> Result<(), Obstacle> {
        let size = (self.unwritten.len() + head.len() + payload.len()) as u64;
        let keeps_seal = self.written > 0 && self.written + size >= self.kept + SEAL_SPACING as u64;
        let offset = self.written + if keeps_seal { Seal::SIZE as u64 } else { 0 };
        self.make_room(offset + size + ENDING_SIZE)?;
        let seal = progress::seal();
        let pieces = [&self.unwritten, head, payload, &seal.entry(self.sum)];
        descriptor::write_at(self.file, offset, pieces).map_err(Obstacle::Failure)?;
        if keeps_seal {
            self.kept = offset;
        }
        (self.written, self.sealed, self.sealed_sum) = (offset + size, seal, self.sum);
        self.unwritten.clear();
        Ok(())
    }

    fn make_room(&mut self, size: u64) -> Result<(), Obstacle> {
        if size > self.limit {
            return Err(Obstacle::Limit);
        }
        if size > self.allowance {
            let spare = self.spare_space();
            if size - self.written > spare {
                return Err(Obstacle::Failure(Errno(libc::ENOSPC)));
            }
            self.allowance = self.written + (spare / 2).min(LONGEST_ALLOWANCE);
        }
        Ok(())
    }

    /// How much of the disk we may take. One that does not tell its size is taken to have room.
    fn spare_space(&self) -> u64 {
        // SAFETY: zeros are a valid `statvfs`, and the struct is ours to fill.
        let disk = unsafe {
            let mut disk: libc::statvfs = mem::zeroed();
            libc::fstatvfs(self.file, &mut disk);
            disk
        };
        let [free, total] =
            [disk.f_bavail, disk.f_blocks].map(|it| it.saturating_mul(disk.f_frsize));
        match total {
            0 => u64::MAX,
            _ => free.saturating_sub((total / 20).min(MOST_SPACE_LEFT)),
        }
    }

    /// Ends the file after what its last seal covers, dropping any half-written entry.
    fn close(&mut self, end: End) {
        IS_ON.set(false);
        let entry = Entry {
            tag: Tag::End,
            mark: 0,
            payload: &end.pack(),
        };
        let seal = self.sealed.entry(entry.add_to(self.sealed_sum));
        let write =
            |pieces: [&[u8]; 3]| descriptor::write_at(self.file, self.written, pieces).is_ok();
        let size = if self.written == 0 {
            0
        } else if write([&entry.head(), entry.payload, &seal]) {
            self.written + ENDING_SIZE
        } else {
            // The old seal's space is still ours.
            write([&self.sealed.entry(self.sealed_sum), &[], &[]]);
            self.written + Seal::SIZE as u64
        };
        // SAFETY: the descriptor is ours, and is not used again.
        unsafe {
            libc::ftruncate(self.file, size as i64);
            libc::close(self.file);
        }
    }

    fn give_up(&mut self, obstacle: Obstacle) {
        let (end, reason): (_, &[u8]) = match obstacle {
            Obstacle::Limit => (
                End::new(Cause::Limit, 0),
                b"it has reached RESID_RECORD_LIMIT",
            ),
            Obstacle::Failure(error) => (
                End::new(Cause::FailedRecording, error.0.into()),
                error.reason(),
            ),
        };
        self.close(end);
        self.publish(false);
        tell(&[b"recording has stopped, and the program runs on: ", reason]);
    }

    /// Lets a debugger that attaches find all of the run so far, unless we are in the middle of a change.
    fn publish(&self, is_whole: bool) {
        let block = progress::block();
        let unwritten = Slice {
            start: self.unwritten.as_ptr(),
            len: self.unwritten.len(),
        };
        // SAFETY: the program has one thread.
        unsafe {
            (&raw mut (*block).written).write_volatile(0);
            (&raw mut (*block).file).write_volatile(if is_on() { self.file.into() } else { -1 });
            (&raw mut (*block).unwritten).write_volatile(unwritten);
            (&raw mut (*block).written).write_volatile(if is_whole { self.written } else { 0 });
        }
    }
}

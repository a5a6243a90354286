//! Recorded runs as files: reading one that may be damaged, and writing one that needs nothing else.
//!
//! Invariant: a `Recording` holds only entries that a seal has vouched for, or that were read from
//! the memory of the program itself.

mod graph;
mod progress;
mod read;
mod write;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use resid_runtime::abi::REPLAY_VARIABLE;
use resid_runtime::recording::{Cause, End, Seal};
use resid_system::{SourceLine, source_lines};

pub(crate) use graph::find_graph;
pub(crate) use progress::ProgressBlock;

use crate::program::Binary;
use crate::{Launch, Signal};

/// A run, from its start to where its record ends.
pub(crate) struct Recording {
    pub program: [u8; 32],
    /// The hash of the graph file of the binary that ran.
    build: [u8; 32],
    pub entry: u64,
    stack_size: u64,
    /// Empty if the program had no file.
    pub binary: PathBuf,
    /// The graph file that it carries.
    pub graph: Option<Vec<u8>>,
    /// The answers to its effects, and any seals between them.
    entries: Vec<u8>,
    pub end: End,
    pub last: Seal,
    /// How many bytes at the end of its file are cut short or damaged.
    pub lost: u64,
}

impl Recording {
    /// Where the run was when it ended, if the very binary that made it is at hand: at its own path,
    /// or at `other`.
    pub fn places(&self, other: Option<&Path>) -> Vec<SourceLine> {
        let addresses = self.end.places.iter().take_while(|&&address| address != 0);
        let addresses: Vec<u64> = addresses.copied().collect();
        let paths = other.into_iter().chain([self.binary.as_path()]);
        let mut binaries = paths.filter_map(|path| Binary::open(path, path).ok());
        let binary = binaries.find(|binary| binary.graph_hash == Some(self.build));
        binary.map_or(Vec::new(), |binary| {
            source_lines(binary.contents.all(), &addresses)
        })
    }
}

/// A recording in the form that the runtime replays: in a file that nothing can change.
pub(crate) struct Tape {
    file: File,
    pub end: End,
    last: Seal,
    /// Where the run was when it ended, innermost first.
    places: Vec<SourceLine>,
}

impl Tape {
    pub fn of(mut recording: Recording, places: Vec<SourceLine>) -> io::Result<Self> {
        let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
        let file = File::from(memfd_create(c"resid-recording", flags)?);
        recording.graph = None;
        recording.write_to(&file)?;
        let seals = SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_GROW;
        fcntl(&file, FcntlArg::F_ADD_SEALS(seals))?;
        Ok(Self {
            file,
            end: recording.end,
            last: recording.last,
            places,
        })
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
    }

    /// Starts a replay instead, of which only the place for output is the user's to choose.
    pub fn launch(&self, launch: &Launch) -> Launch {
        Launch {
            environment: vec![(REPLAY_VARIABLE.into(), Some("1".into()))],
            stdin: Some(self.path()),
            stdout: launch.stdout.clone(),
            console: launch.console.clone(),
            ..Launch::default()
        }
    }

    /// Whether a replay that has completed so many effects is past what was recorded.
    pub fn is_past_end(&self, effects: u64) -> bool {
        !self.end.cause.is_from_within() && effects >= self.last.effects
    }

    /// What the user is told on opening it, given how many bytes of its file were of no use.
    pub fn summary(&self, lost: u64) -> String {
        let effects = match self.last.effects {
            1 => "1 effect".to_owned(),
            count => format!("{count} effects"),
        };
        let summary = format!("The recorded run has {effects}, and {}.", self.ending());
        match lost {
            0 => summary,
            _ => format!(
                "{summary}\nThe last {lost} bytes of its file are damaged or cut short, and are left out."
            ),
        }
    }

    /// How the run, or the record of it, came to its end: the rest of "The recorded run ...".
    pub fn ending(&self) -> String {
        let error = || io::Error::from_raw_os_error(self.end.detail as i32);
        let ending = match self.end.cause {
            Cause::Exit => format!("exited with code {}", self.end.detail as u8),
            Cause::Abort => "aborted".to_owned(),
            Cause::StackOverflow => "overflowed its stack".to_owned(),
            Cause::OutOfMemory => "ran out of memory".to_owned(),
            Cause::Signal => format!(
                "was ended by {}",
                Signal::numbered(self.end.detail as i32).name
            ),
            Cause::FailedStream => {
                format!("could not use its standard output or input: {}", error())
            }
            Cause::Limit => "went on, but its recording had reached the size limit".to_owned(),
            Cause::FailedRecording => {
                format!("went on, but could no longer be recorded: {}", error())
            }
            Cause::Saved => "had not ended when it was saved".to_owned(),
            Cause::Torn => "was killed, or its recording is cut short".to_owned(),
        };
        match self.places.first() {
            Some(place) => format!("{ending}, at {place}"),
            None => ending,
        }
    }
}

//! Reads a recording as far as its seals vouch for it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use resid_runtime::recording::{
    Cause, End, Entry, MAGIC, PREAMBLE_SIZE, Seal, Start, Tag, VERSION,
};

use super::Recording;
use crate::{Error, Result};

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let refused = |problem: &str| Error::BadRecording {
            path: path.to_owned(),
            problem: problem.to_owned(),
        };
        // Asked first, as opening a pipe would wait for its writer.
        if !path.metadata().map_err(Error::file(path))?.is_file() {
            return Err(refused("is not a regular file"));
        }
        let mut file = File::open(path).map_err(Error::file(path))?;
        let mut preamble = [0; PREAMBLE_SIZE];
        if file.read_exact(&mut preamble).is_err() || !preamble.starts_with(&MAGIC) {
            return Err(refused("is not a recording of a Resid program"));
        }
        let version = u32::from_le_bytes(*preamble.last_chunk().expect("it holds the version"));
        if version != VERSION {
            return Err(Error::NewerRecording {
                path: path.to_owned(),
                version,
            });
        }
        let mut log = Vec::new();
        file.read_to_end(&mut log).map_err(Error::file(path))?;
        let (sound, last) = sealed_part(&log);
        let lost = (log.len() - sound) as u64;
        log.truncate(sound);
        let recording = Self::of_log(log, last, End::new(Cause::Torn, 0));
        let recording =
            recording.ok_or_else(|| refused("is damaged or cut short at its very start"))?;
        Ok(Self { lost, ..recording })
    }

    /// The run whose entries these are, from its `Start` on. They come as far as `last`, and then to
    /// `end` unless they hold one.
    pub fn of_log(mut log: Vec<u8>, last: Seal, mut end: End) -> Option<Self> {
        let mut rest = &log[..];
        let start = Entry::take(&mut rest).filter(|entry| entry.tag == Tag::Start)?;
        let start = Start::unpack(start.payload)?;
        let graph = take_graph(&mut rest);
        let first = log.len() - rest.len();
        let mut past_last = first;
        while let Some(entry) = Entry::take(&mut rest) {
            if entry.tag == Tag::End {
                end = End::unpack(entry.payload)?;
                break;
            }
            past_last = log.len() - rest.len();
        }
        let recording = Self {
            program: start.program,
            build: start.build,
            entry: start.entry,
            stack_size: start.stack_size,
            binary: OsStr::from_bytes(start.binary).into(),
            graph,
            entries: Vec::new(),
            end,
            last,
            lost: 0,
        };
        log.truncate(past_last);
        log.drain(..first);
        Some(Self {
            entries: log,
            ..recording
        })
    }
}

/// How many bytes of a log come before its first fault and end in a seal, and that seal.
fn sealed_part(log: &[u8]) -> (usize, Seal) {
    let (mut rest, mut sum, mut sound) = (log, 0, (0, Seal::default()));
    while let Some(entry) = Entry::take(&mut rest) {
        let read = &log[..log.len() - rest.len()];
        if entry.tag != Tag::Seal {
            sum = entry.add_to(sum);
            continue;
        }
        match Seal::unpack(entry.payload) {
            Some(seal) if read.ends_with(&seal.entry(sum)) => sound = (read.len(), seal),
            _ => break,
        }
    }
    sound
}

/// Takes the graph from the front of the entries, if it is there and whole.
fn take_graph(entries: &mut &[u8]) -> Option<Vec<u8>> {
    let (mut rest, mut pieces) = (*entries, Vec::new());
    loop {
        let entry = Entry::take(&mut rest)?;
        match entry.tag {
            Tag::Seal => {}
            Tag::Part => pieces.push(entry.payload),
            Tag::Graph => {
                pieces.push(entry.payload);
                *entries = rest;
                return Some(pieces.concat());
            }
            _ => return None,
        }
    }
}

//! A core file: the registers and memory of a program at one moment.
//!
//! A core leaves out the pages that files still hold unchanged, so those are read from the files.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::ReadCache;
use object::read::elf::{FileHeader, ProgramHeader};

use super::{Mapping, Memory, Target, Unreadable, words};
use crate::x86_64::{CORE_REGISTERS_OFFSET, Registers};
use crate::{Error, Result, Signal};

/// Where `pr_cursig` lies in an `NT_PRSTATUS` note.
const SIGNAL_OFFSET: usize = 12;

pub(crate) struct CoreFile {
    /// Read as needed, since it may be huge, cut off, or written again meanwhile.
    file: File,
    contents: Contents,
}

struct Contents {
    /// Addresses, and where the core holds their bytes.
    segments: Vec<(std::ops::Range<u64>, u64)>,
    mappings: Vec<Mapping>,
    registers: Registers,
    entry_point: u64,
    signal: Option<Signal>,
}

impl CoreFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = open_regular(path).map_err(Error::file(path))?;
        let contents =
            parse(&ReadCache::new(&file)).ok_or_else(|| Error::NotACore(path.to_owned()))?;
        Ok(Self { file, contents })
    }

    /// The signal that ended the program.
    pub fn signal(&self) -> Option<Signal> {
        self.contents.signal
    }

    /// The path that the executable had.
    pub fn executable(&self) -> Option<PathBuf> {
        let mapping = self.mapping_at(self.contents.entry_point)?;
        Some(super::without_deleted_mark(&mapping.path))
    }

    /// Reads the executable's pages from `binary` from now on. Fails unless the core holds its
    /// `headers`: as their own page, or as the runtime's `copy`, so far from the entry point.
    pub fn use_executable(&mut self, binary: &Path, headers: &[u8], copy: Option<u64>) -> bool {
        let entry_point = self.contents.entry_point;
        let Some(old) = self.mapping_at(entry_point).map(|it| it.path.clone()) else {
            return false;
        };
        let mut start = u64::MAX;
        let mappings = self.contents.mappings.iter_mut();
        for mapping in mappings.filter(|mapping| mapping.path == old) {
            binary.clone_into(&mut mapping.path);
            start = start.min(mapping.addresses.start);
        }
        let mut found = vec![0; headers.len()];
        let places = [Some(start), copy.map(|it| entry_point.wrapping_add(it))];
        let mut places = places.into_iter().flatten();
        let dumped = places.find(|&address| self.dumped(address).is_some());
        dumped.is_some_and(|address| self.read(address, &mut found).is_ok() && found == headers)
    }

    fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        self.contents
            .mappings
            .iter()
            .find(|mapping| mapping.addresses.contains(&address))
    }

    /// Where the core has the byte at `address`, and how many follow it in its segment.
    fn dumped(&self, address: u64) -> Option<(u64, u64)> {
        let mut segments = self.contents.segments.iter();
        let (range, offset) = segments.find(|(range, _)| range.contains(&address))?;
        let offset = offset.saturating_add(address - range.start);
        Some((offset, range.end - address))
    }

    /// Reads as much as one segment or file holds, and gives the count.
    fn read_some(&self, address: u64, buffer: &mut [u8]) -> Option<usize> {
        if let Some((offset, size)) = self.dumped(address) {
            let count = buffer.len().min(size as usize);
            // A cut-off core has lost these bytes, and the file's are not what the program saw.
            self.file.read_exact_at(&mut buffer[..count], offset).ok()?;
            return Some(count);
        }
        let mapping = self.mapping_at(address)?;
        let count = buffer.len().min((mapping.addresses.end - address) as usize);
        let offset = mapping
            .offset
            .checked_add(address - mapping.addresses.start)?;
        open_regular(&mapping.path)
            .ok()?
            .read_exact_at(&mut buffer[..count], offset)
            .ok()?;
        Some(count)
    }
}

fn open_regular(path: &Path) -> io::Result<File> {
    // Asked first, as opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(path)
}

fn parse(bytes: &ReadCache<&File>) -> Option<Contents> {
    let header = FileHeader64::<LE>::parse(bytes).ok()?;
    if header.e_type(LE) != elf::ET_CORE || header.e_machine(LE) != elf::EM_X86_64 {
        return None;
    }
    let mut segments = Vec::new();
    let mut notes = Vec::new();
    for segment in header.program_headers(LE, bytes).ok()? {
        if segment.p_type(LE) == elf::PT_LOAD {
            let start = segment.p_vaddr(LE);
            segments.push((
                start..start.checked_add(segment.p_filesz(LE))?,
                segment.p_offset(LE),
            ));
        } else if let Some(found) = segment.notes(LE, bytes).ok()? {
            notes.extend(found.map_while(Result::ok));
        }
    }
    let note = |kind| {
        notes
            .iter()
            .find(|note| note.n_type(LE) == kind)
            .map(|note| note.desc())
    };
    let status = note(elf::NT_PRSTATUS)?;
    Some(Contents {
        segments,
        mappings: parse_mappings(note(elf::NT_FILE)?)?,
        registers: Registers::from_words(&words(status.get(CORE_REGISTERS_OFFSET..)?))?,
        entry_point: super::entry_point_in(note(elf::NT_AUXV)?)?,
        signal: (status[SIGNAL_OFFSET] != 0)
            .then(|| Signal::numbered(status[SIGNAL_OFFSET].into())),
    })
}

/// Reads a count, the page size, a (start, end, page) for each mapping, and then their paths.
fn parse_mappings(note: &[u8]) -> Option<Vec<Mapping>> {
    let words = words(note);
    let (&[count, page_size], rest) = words.split_first_chunk()?;
    let entries = rest.as_chunks().0.get(..count as usize)?;
    let paths = note[16 + entries.len() * 24..].split(|&byte| byte == 0);
    let mapping = |(&[start, end, page], path): (&[u64; 3], _)| {
        let path = std::ffi::OsStr::from_bytes(path).into();
        Some(Mapping {
            addresses: start..end,
            offset: page.checked_mul(page_size)?,
            path,
        })
    };
    entries.iter().zip(paths).map(mapping).collect()
}

impl Memory for CoreFile {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), Unreadable> {
        let mut done = 0;
        while done < buffer.len() {
            let count = self.read_some(address.wrapping_add(done as u64), &mut buffer[done..]);
            done += count.ok_or(Unreadable { address })?;
        }
        Ok(())
    }
}

impl Target for CoreFile {
    fn registers(&self) -> Registers {
        self.contents.registers
    }

    fn entry_point(&self) -> u64 {
        self.contents.entry_point
    }

    fn mappings(&self) -> Vec<Mapping> {
        self.contents.mappings.clone()
    }
}

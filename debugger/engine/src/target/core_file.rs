//! A core file: the registers and memory of a program at one moment.
//!
//! A core leaves out the pages that files still hold unchanged, so those are read from the files.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memmap2::Mmap;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::{Mapping, Memory, Target, Unreadable, map_file, words};
use crate::x86_64::{CORE_REGISTERS_OFFSET, Registers};
use crate::{Error, Result, Signal};

/// Where `pr_cursig` lies in an `NT_PRSTATUS` note.
const SIGNAL_OFFSET: usize = 12;
/// Cores keep the first page of an executable, which holds its build id.
const FIRST_PAGE: usize = 4096;

pub(crate) struct CoreFile {
    bytes: Mmap,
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
        let bytes = map_file(path).map_err(Error::file(path))?;
        let contents = parse(&bytes).ok_or_else(|| Error::NotACore(path.to_owned()))?;
        Ok(Self { bytes, contents })
    }

    /// The signal that ended the program.
    pub fn signal(&self) -> Option<Signal> {
        self.contents.signal
    }

    /// The path that the executable had.
    pub fn executable(&self) -> Option<&Path> {
        self.mapping_at(self.contents.entry_point)
            .map(|mapping| mapping.path.as_path())
    }

    /// Reads the executable's pages from `binary` from now on. Fails if it is another program.
    pub fn use_executable(&mut self, binary: &Path, image: &[u8]) -> bool {
        let Some(old) = self.executable().map(Path::to_owned) else {
            return false;
        };
        let mut start = u64::MAX;
        for mapping in self
            .contents
            .mappings
            .iter_mut()
            .filter(|mapping| mapping.path == old)
        {
            binary.clone_into(&mut mapping.path);
            start = start.min(mapping.addresses.start);
        }
        // The page may run on into code, where a debugger's traps could have been dumped.
        let headers = &image[..image.len().min(FIRST_PAGE / 4)];
        self.dumped(start)
            .is_none_or(|dumped| dumped.starts_with(headers))
    }

    fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        self.contents
            .mappings
            .iter()
            .find(|mapping| mapping.addresses.contains(&address))
    }

    /// The dumped bytes from `address` to the end of its segment.
    fn dumped(&self, address: u64) -> Option<&[u8]> {
        let (range, offset) = self
            .contents
            .segments
            .iter()
            .find(|(at, _)| at.contains(&address))?;
        let rest = self
            .bytes
            .get(offset.checked_add(address - range.start)? as usize..)?;
        Some(&rest[..rest.len().min((range.end - address) as usize)])
            .filter(|rest| !rest.is_empty())
    }

    /// Reads as much as one segment or file holds, and gives the count.
    fn read_some(&self, address: u64, buffer: &mut [u8]) -> Option<usize> {
        if let Some(dumped) = self.dumped(address) {
            let count = dumped.len().min(buffer.len());
            buffer[..count].copy_from_slice(&dumped[..count]);
            return Some(count);
        }
        // A cut-off core has lost these bytes, and the file's are not what the program saw.
        if self
            .contents
            .segments
            .iter()
            .any(|(range, _)| range.contains(&address))
        {
            return None;
        }
        let mapping = self.mapping_at(address)?;
        let count = buffer.len().min((mapping.addresses.end - address) as usize);
        let offset = mapping
            .offset
            .checked_add(address - mapping.addresses.start)?;
        File::open(&mapping.path)
            .ok()?
            .read_exact_at(&mut buffer[..count], offset)
            .ok()?;
        Some(count)
    }
}

fn parse(bytes: &[u8]) -> Option<Contents> {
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

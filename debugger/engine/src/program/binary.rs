//! The executable file: its symbols, its graph's hash, and the little that we need of its DWARF.

use std::mem::offset_of;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gimli::{EndianSlice, LittleEndian};
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use resid_runtime::abi;
use resid_runtime::layout::{self, IDENTITY_SIZE};

use crate::target::{Hooks, map_file};
use crate::{Error, Result};

type Elf<'a> = ElfFile64<'a, object::LittleEndian>;
type Dwarf<'a> = gimli::Dwarf<EndianSlice<'a, LittleEndian>>;

/// An address as the linker assigned it. Plain `u64` addresses are those of the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileAddress(pub u64);

pub(crate) struct FunctionSymbol {
    pub start: FileAddress,
    pub size: u64,
    pub is_local: bool,
    /// Where its name lies in the file.
    name: Range<usize>,
}

pub(crate) struct Binary {
    pub path: PathBuf,
    pub image: Mmap,
    pub entry_point: FileAddress,
    pub graph_hash: Option<[u8; 32]>,
    /// By address.
    pub functions: Vec<FunctionSymbol>,
    /// The runtime's symbols of `abi`. The linker drops the buffers that a program does not use.
    pub on_abort: Option<FileAddress>,
    pub fault: Option<FileAddress>,
    pub results: Option<FileAddress>,
    pub control: Option<FileAddress>,
    pub trap: Option<FileAddress>,
    pub on_log_end: Option<FileAddress>,
    pub on_effect: Option<FileAddress>,
    pub probe: Option<FileAddress>,
    pub identity: Option<FileAddress>,
    pub progress: Option<FileAddress>,
    pub program: Option<FileAddress>,
    pub copies: Option<FileAddress>,
    /// Whether it has anchors and slots, unlike a release build.
    pub is_debug: bool,
    pub hooks: Option<Hooks>,
    version: Option<Version>,
}

/// Tells one build of a file from the next.
pub(super) type Version = (u64, i64, i64);

pub(super) fn version_of(path: &Path) -> Option<Version> {
    path.metadata()
        .ok()
        .map(|file| (file.ino(), file.mtime(), file.mtime_nsec()))
}

/// The graph lies beside a binary itself, not beside a link to it.
pub(super) fn real_path(path: &Path) -> Result<PathBuf> {
    match path.is_symlink() {
        true => path.canonicalize().map_err(Error::file(path)),
        false => Ok(path.to_owned()),
    }
}

impl Binary {
    /// Reads the file that `contents` leads to, which users know as `path`.
    pub fn open(contents: &Path, path: &Path) -> Result<Self> {
        let version = version_of(contents);
        let image = map_file(contents).map_err(Error::file(path))?;
        let elf = Elf::parse(&image).map_err(|_| Error::NotAProgram(path.to_owned()))?;
        let (mut hash, mut on_abort, mut fault, mut results) = (None, None, None, None);
        let (mut on_effect, mut probe) = (None, None);
        let (mut control, mut trap, mut on_log_end) = (None, None, None);
        let (mut ledger, mut errand, mut identity) = (None, None, None);
        let (mut progress, mut program, mut copies) = (None, None, None);
        let mut functions = Vec::new();
        for symbol in elf.symbols().filter(|symbol| !symbol.is_undefined()) {
            let Ok(name) = symbol.name() else { continue };
            let start = FileAddress(symbol.address());
            match name {
                resid_graph::HASH_SYMBOL => hash = Some(start),
                abi::ON_ABORT => on_abort = Some(start),
                abi::FAULT => fault = Some(start),
                abi::RESULTS => results = Some(start),
                abi::CONTROL => control = Some(start),
                abi::ON_EFFECT => on_effect = Some(start),
                abi::PROBE => probe = Some(start),
                abi::ON_LOG_END => on_log_end = Some(start),
                abi::LEDGER => ledger = Some(start.0.wrapping_sub(elf.entry())),
                abi::ERRAND => errand = Some(start.0.wrapping_sub(elf.entry())),
                abi::PROGRESS => progress = Some(start),
                abi::PROGRAM => program = Some(start),
                abi::COPIES => copies = Some(start),
                abi::IDENTITY => identity = Some(start),
                _ if name == abi::Export::Trap.symbol() => trap = Some(start),
                _ => {}
            }
            if symbol.kind() == SymbolKind::Text && symbol.size() > 0 {
                let offset = name.as_ptr().addr() - image.as_ptr().addr();
                let (size, is_local) = (symbol.size(), symbol.is_local());
                functions.push(FunctionSymbol {
                    start,
                    size,
                    is_local,
                    name: offset..offset + name.len(),
                });
            }
        }
        functions.sort_by_key(|symbol| symbol.start);
        Ok(Self {
            path: path.to_owned(),
            entry_point: FileAddress(elf.entry()),
            graph_hash: hash.and_then(|hash| bytes_at(&elf, hash, 32)?.try_into().ok()),
            functions,
            on_abort,
            fault,
            results,
            control,
            trap,
            on_log_end,
            on_effect,
            probe,
            identity,
            progress,
            program,
            copies,
            is_debug: program.is_none_or(|start| {
                let flag = FileAddress(start.0 + offset_of!(layout::Program, debug) as u64);
                bytes_at(&elf, flag, 1) != Some(&[0])
            }),
            hooks: ledger
                .zip(errand)
                .map(|(ledger, errand)| Hooks { ledger, errand }),
            version,
            image,
        })
    }

    /// What a source file that did not build has: no code and no symbols.
    pub fn absent(source: &Path) -> Result<Self> {
        Ok(Self {
            path: source.to_owned(),
            image: memmap2::MmapMut::map_anon(0)?.make_read_only()?,
            entry_point: FileAddress(0),
            graph_hash: None,
            functions: Vec::new(),
            on_abort: None,
            on_effect: None,
            probe: None,
            fault: None,
            results: None,
            control: None,
            trap: None,
            on_log_end: None,
            identity: None,
            progress: None,
            program: None,
            copies: None,
            is_debug: true,
            hooks: None,
            version: None,
        })
    }

    /// Whether the path now leads to another build.
    pub fn was_replaced(&self) -> bool {
        version_of(&self.path) != self.version
    }

    /// The file's first bytes, which hold its build id.
    pub fn headers(&self) -> &[u8] {
        &self.image[..self.image.len().min(IDENTITY_SIZE)]
    }

    pub fn is_same_build(&self, other: &Self) -> bool {
        self.headers() == other.headers() && self.graph_hash == other.graph_hash
    }

    pub fn name(&self, symbol: &FunctionSymbol) -> &str {
        str::from_utf8(&self.image[symbol.name.clone()]).unwrap_or_default()
    }

    /// The position in `functions` of the one that holds an address.
    pub fn function_index_at(&self, address: FileAddress) -> Option<usize> {
        let index = self
            .functions
            .partition_point(|symbol| symbol.start <= address)
            .checked_sub(1)?;
        let symbol = &self.functions[index];
        (address.0 - symbol.start.0 < symbol.size).then_some(index)
    }

    /// The machine code of a function.
    pub fn code(&self, symbol: &FunctionSymbol) -> &[u8] {
        let elf = Elf::parse(&self.image).ok();
        elf.and_then(|elf| bytes_at(&elf, symbol.start, symbol.size))
            .unwrap_or_default()
    }

    /// The directory in which the compiler ran.
    pub fn build_directory(&self) -> Option<PathBuf> {
        let dwarf = self.dwarf().ok()?;
        let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
        Some(std::ffi::OsStr::from_bytes(unit.comp_dir?.slice()).into())
    }

    /// The address of each row of the line table that has a source line.
    pub fn line_rows(&self) -> Result<Vec<FileAddress>> {
        let context = addr2line::Context::from_dwarf(self.dwarf()?)?;
        let rows = context.find_location_range(0, u64::MAX)?;
        let with_line = rows.filter(|(_, _, location)| location.line.is_some());
        Ok(with_line
            .map(|(address, ..)| FileAddress(address))
            .collect())
    }

    fn dwarf(&self) -> Result<Dwarf<'_>> {
        resid_system::dwarf_of(&self.image).ok_or_else(|| Error::NotAProgram(self.path.clone()))
    }
}

fn bytes_at<'a>(elf: &Elf<'a>, address: FileAddress, size: u64) -> Option<&'a [u8]> {
    let mut loaded = elf.sections().filter(|section| section.address() != 0);
    loaded.find_map(|section| section.data_range(address.0, size).ok().flatten())
}

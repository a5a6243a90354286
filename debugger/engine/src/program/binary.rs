//! The executable file: its symbols, its graph's hash, and the little that we need of its DWARF.

use std::ffi::CStr;
use std::mem::offset_of;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gimli::{AttributeValue, DebugAbbrev, DebugInfo, LittleEndian};

use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, ReadRef, SymbolKind};
use resid_graph::{Contents, Digests};
use resid_runtime::abi;
use resid_runtime::layout::{self, IDENTITY_SIZE};

use super::image::Image;
use crate::target::Hooks;
use crate::{Error, Result};

type Elf<'a> = ElfFile64<'a, object::LittleEndian, Image<'a>>;

/// More than the first entry of the DWARF takes, with its two paths.
const ROOT_ENTRY_ROOM: u64 = 10_000;

/// An address as the linker assigned it. Plain `u64` addresses are those of the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileAddress(pub u64);

pub(crate) struct FunctionSymbol {
    pub start: FileAddress,
    pub size: u64,
    pub is_local: bool,
    /// Where its name starts among those of the symbols.
    name: u32,
}

pub(crate) struct Binary {
    pub path: PathBuf,
    pub contents: Arc<Contents>,
    pub entry_point: FileAddress,
    pub graph_hash: Option<[u8; 32]>,
    pub graph_digests: Option<Digests>,
    /// By address.
    pub functions: Vec<FunctionSymbol>,
    /// Where those names lie in the file.
    names: Range<usize>,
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
        let contents = Contents::open(contents).map_err(Error::file(path))?;
        let elf = Elf::parse(Image(&contents)).map_err(|_| Error::NotAProgram(path.to_owned()))?;
        let (mut hash, mut on_abort, mut fault, mut results) = (None, None, None, None);
        let (mut on_effect, mut probe) = (None, None);
        let (mut control, mut trap, mut on_log_end) = (None, None, None);
        let (mut ledger, mut errand, mut identity) = (None, None, None);
        let (mut progress, mut program, mut copies) = (None, None, None);
        let (mut functions, mut digests) = (Vec::with_capacity(elf.elf_symbol_table().len()), None);
        let names = elf.section_by_index(elf.elf_symbol_table().string_section());
        let (first, size) = names
            .ok()
            .and_then(|it| it.file_range())
            .unwrap_or_default();
        let names = first as usize..first.saturating_add(size) as usize;
        let texts = contents.get(names.clone()).unwrap_or_default();
        for symbol in elf.symbols().filter(|symbol| !symbol.is_undefined()) {
            let offset = symbol.elf_symbol().st_name.get(object::LittleEndian);
            let start = FileAddress(symbol.address());
            let is_ours = texts
                .get(offset as usize..)
                .is_some_and(|it| it.starts_with(b"resid_"));
            match if is_ours { name_at(texts, offset) } else { "" } {
                resid_graph::HASH_SYMBOL => hash = Some(start),
                resid_graph::DIGESTS_SYMBOL => digests = place_in_file(&elf, start, symbol.size()),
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
                name if name == abi::Export::Trap.symbol() => trap = Some(start),
                _ => {}
            }
            if symbol.kind() == SymbolKind::Text && symbol.size() > 0 {
                let (size, is_local) = (symbol.size(), symbol.is_local());
                functions.push(FunctionSymbol {
                    start,
                    size,
                    is_local,
                    name: offset,
                });
            }
        }
        functions.sort_unstable_by_key(|symbol| (symbol.start, symbol.name));
        let binary = Arc::clone(&contents);
        Ok(Self {
            path: path.to_owned(),
            entry_point: FileAddress(elf.entry()),
            graph_hash: hash.and_then(|hash| bytes_at(&elf, hash, 32)?.try_into().ok()),
            graph_digests: digests.map(|bytes| Digests { binary, bytes }),
            names,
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
            contents: Arc::clone(&contents),
        })
    }

    /// What a source file that did not build has: no code and no symbols.
    pub fn absent(source: &Path) -> Result<Self> {
        Ok(Self {
            path: source.to_owned(),
            contents: Contents::of(memmap2::MmapMut::map_anon(0)?.make_read_only()?),
            entry_point: FileAddress(0),
            graph_hash: None,
            graph_digests: None,
            names: 0..0,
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
        let start = 0..self.contents.size().min(IDENTITY_SIZE);
        self.contents.get(start).unwrap_or_default()
    }

    /// Opens the graph that lies beside it.
    pub fn open_graph(&self) -> Result<resid_graph::Graph> {
        let digests = self.graph_digests.clone();
        Ok(resid_explain::open_graph(
            &self.path,
            self.graph_hash,
            digests,
        )?)
    }

    pub fn image(&self) -> Image<'_> {
        Image(&self.contents)
    }

    pub fn is_same_build(&self, other: &Self) -> bool {
        self.headers() == other.headers() && self.graph_hash == other.graph_hash
    }

    pub fn name(&self, symbol: &FunctionSymbol) -> &str {
        name_at(self.symbol_names(), symbol.name)
    }

    /// The position in `functions` of each of these local symbols, which come in order of address.
    pub fn find_in_order<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<Vec<u32>> {
        let (texts, mut rest) = (self.symbol_names(), (0..).zip(&self.functions));
        let find = |name| {
            let found = rest.find(|(_, it)| it.is_local && name_at(texts, it.name) == name);
            Some(found?.0)
        };
        names.map(find).collect()
    }

    fn symbol_names(&self) -> &[u8] {
        self.contents.get(self.names.clone()).unwrap_or_default()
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
        let elf = Elf::parse(self.image()).ok();
        elf.and_then(|elf| bytes_at(&elf, symbol.start, symbol.size))
            .unwrap_or_default()
    }

    /// The directory in which the compiler ran.
    pub fn build_directory(&self) -> Option<PathBuf> {
        let elf = Elf::parse(self.image()).ok()?;
        // The unit's first entry is enough, so it is cut short, and its length is made to say so.
        let (start, size) = elf.section_by_name(".debug_info")?.file_range()?;
        let mut head = self
            .image()
            .read_bytes_at(start, size.min(ROOT_ENTRY_ROOM))
            .ok()?
            .to_vec();
        let (length, rest) = head.split_first_chunk_mut()?;
        *length = u32::from_le_bytes(*length)
            .min(rest.len() as u32)
            .to_le_bytes();
        let units = DebugInfo::new(&head, LittleEndian);
        let abbreviations = elf.section_by_name(".debug_abbrev")?.data().ok()?;
        let abbreviations = DebugAbbrev::new(abbreviations, LittleEndian);
        let unit = units.units().next().ok()??;
        let abbreviations = unit.abbreviations(&abbreviations).ok()?;
        let root = unit.entry(&abbreviations, unit.root_offset()).ok()?;
        match root.attr_value(gimli::DW_AT_comp_dir)? {
            AttributeValue::String(path) => Some(std::ffi::OsStr::from_bytes(path.slice()).into()),
            _ => None,
        }
    }

    /// The address of each row of the line table that has a source line.
    pub fn line_rows(&self) -> Result<Vec<FileAddress>> {
        let dwarf = resid_system::dwarf_of(self.contents.all());
        let dwarf = dwarf.ok_or_else(|| Error::NotAProgram(self.path.clone()))?;
        let context = addr2line::Context::from_dwarf(dwarf)?;
        let rows = context.find_location_range(0, u64::MAX)?;
        let with_line = rows.filter(|(_, _, location)| location.line.is_some());
        Ok(with_line
            .map(|(address, ..)| FileAddress(address))
            .collect())
    }
}

fn name_at(names: &[u8], offset: u32) -> &str {
    let name = CStr::from_bytes_until_nul(names.get(offset as usize..).unwrap_or_default());
    name.ok()
        .and_then(|it| it.to_str().ok())
        .unwrap_or_default()
}

fn bytes_at<'a>(elf: &Elf<'a>, address: FileAddress, size: u64) -> Option<&'a [u8]> {
    elf.data().0.get(place_in_file(elf, address, size)?)
}

fn place_in_file(elf: &Elf, address: FileAddress, size: u64) -> Option<Range<usize>> {
    let mut loaded = elf.sections().filter(|section| section.address() != 0);
    loaded.find_map(|section| {
        let ((start, room), offset) = (
            section.file_range()?,
            address.0.checked_sub(section.address())?,
        );
        (offset.checked_add(size)? <= room).then_some(())?;
        let start = start.checked_add(offset)?;
        Some(start as usize..start.checked_add(size)? as usize)
    })
}

//! Writes a lowered program as an ELF object.
//!
//! Invariant: all code is one section and all data another, so the linker keeps what only DWARF
//! refers to, and an address in either is an offset from its start.

use crate::artifact::{Lowered, Target};
use crate::{dwarf, unwind};
use gimli::write::{Address, EhFrame, EndianVec, RelocateWriter, RelocationTarget, Sections};
use gimli::{LittleEndian, SectionId as DwarfSectionId};
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, elf};
use object::{SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use resid_graph::{Graph, HASH_SYMBOL};
use resid_runtime::{abi, layout};
use rustc_hash::FxHashMap;
use std::path::Path;

const ALIGNMENT: u64 = 16;

/// The sections that gimli's addresses count from.
#[derive(Clone, Copy)]
pub(crate) enum Base {
    Code,
    Data,
}

impl Base {
    /// The address at this offset.
    pub(crate) fn plus(self, offset: u64) -> Address {
        Address::Symbol {
            symbol: self as usize,
            addend: offset as i64,
        }
    }
}

/// The object file, but for the hash of the graph.
pub(crate) fn write(lowered: &Lowered, graph: &Graph, build_dir: &Path) -> Writer {
    let mut writer = Writer::new();
    writer.add_functions(lowered);
    writer.add_data(lowered);
    writer.add_relocations(lowered);
    writer.add_unwind_table(lowered);
    if lowered.debug {
        let mut sections = Sections::new(DwarfSection::new());
        let mut unit = dwarf::describe(lowered, graph, &writer.starts, build_dir);
        unit.write(&mut sections).expect("the unit is well formed");
        writer.add_dwarf(&sections);
    }
    writer
}

pub(crate) struct Writer {
    object: Object<'static>,
    code: SectionId,
    data: SectionId,
    /// Each function's offset in `code`.
    starts: Vec<u64>,
    imports: FxHashMap<&'static str, SymbolId>,
}

impl Writer {
    fn new() -> Self {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        // Without this section, linkers make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        Self {
            code: object.section_id(StandardSection::Text),
            data: object.section_id(StandardSection::Data),
            object,
            starts: Vec::new(),
            imports: FxHashMap::default(),
        }
    }

    fn add_functions(&mut self, lowered: &Lowered) {
        for function in &lowered.functions {
            let start = self
                .object
                .append_section_data(self.code, &function.bytes, ALIGNMENT);
            self.starts.push(start);
            self.object.add_symbol(Symbol {
                kind: SymbolKind::Text,
                scope: SymbolScope::Compilation,
                ..symbol(
                    &function.symbol,
                    SymbolSection::Section(self.code),
                    start,
                    function.bytes.len(),
                )
            });
        }
    }

    fn add_data(&mut self, lowered: &Lowered) {
        let section = SymbolSection::Section(self.data);
        self.object
            .append_section_data(self.data, &lowered.data.bytes, ALIGNMENT);
        let (start, size) = (lowered.data.program.into(), size_of::<layout::Program>());
        self.object
            .add_symbol(symbol(abi::PROGRAM, section, start, size));
    }

    /// The object file's bytes.
    pub fn finish(mut self, graph_hash: Option<[u8; 32]>) -> Vec<u8> {
        // In writable data, so that a core file holds the hash of the program that left it.
        if let Some(hash) = graph_hash {
            let section = SymbolSection::Section(self.data);
            let start = self.object.append_section_data(self.data, &hash, ALIGNMENT);
            self.object
                .add_symbol(symbol(HASH_SYMBOL, section, start, hash.len()));
        }
        self.object.write().expect("the object is well formed")
    }

    fn add_relocations(&mut self, lowered: &Lowered) {
        for (index, function) in lowered.functions.iter().enumerate() {
            for relocation in &function.relocations {
                let offset = self.starts[index] + u64::from(relocation.offset);
                let (symbol, base) = self.resolve(relocation.target);
                // This kind reaches the C library's functions too, and is plain for all else.
                let kind = match relocation.target {
                    Target::Runtime(_) => elf::R_X86_64_PLT32,
                    _ => elf::R_X86_64_PC32,
                };
                self.relocate(self.code, offset, kind, (symbol, base + relocation.addend));
            }
        }
        for &(offset, target) in &lowered.data.pointers {
            let target = self.resolve(target);
            self.relocate(self.data, offset.into(), elf::R_X86_64_64, target);
        }
    }

    fn add_unwind_table(&mut self, lowered: &Lowered) {
        let addresses = self.starts.iter().map(|&start| Base::Code.plus(start));
        let table = unwind::table(lowered.functions.iter().zip(addresses));
        let mut frames = EhFrame(DwarfSection::new());
        table
            .write_eh_frame(&mut frames)
            .expect("the table is well formed");
        let kind = SectionKind::ReadOnlyData;
        let section = self
            .object
            .add_section(Vec::new(), b".eh_frame".into(), kind);
        self.fill(section, &frames.0, 8, &FxHashMap::default());
    }

    fn add_dwarf(&mut self, sections: &Sections<DwarfSection>) {
        let mut ids = FxHashMap::default();
        let mut written = Vec::new();
        let Ok(()) = sections.for_each(|id, contents| {
            if !contents.bytes.slice().is_empty() {
                let section =
                    self.object
                        .add_section(Vec::new(), id.name().into(), SectionKind::Debug);
                ids.insert(id, section);
                written.push((section, contents));
            }
            Ok::<_, std::convert::Infallible>(())
        });
        for (section, contents) in written {
            self.fill(section, contents, 1, &ids);
        }
    }

    fn fill(
        &mut self,
        section: SectionId,
        contents: &DwarfSection,
        alignment: u64,
        ids: &FxHashMap<DwarfSectionId, SectionId>,
    ) {
        self.object
            .append_section_data(section, contents.bytes.slice(), alignment);
        for relocation in &contents.relocations {
            let target = match relocation.target {
                RelocationTarget::Section(id) => ids[&id],
                RelocationTarget::Symbol(base) if base == Base::Code as usize => self.code,
                RelocationTarget::Symbol(_) => self.data,
            };
            let kind = match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => elf::R_X86_64_PC32,
                (None, 4) => elf::R_X86_64_32,
                (None, _) => elf::R_X86_64_64,
            };
            let target = (self.object.section_symbol(target), relocation.addend);
            self.relocate(section, relocation.offset as u64, kind, target);
        }
    }

    /// A symbol, and the target's offset from it.
    fn resolve(&mut self, target: Target) -> (SymbolId, i64) {
        match target {
            Target::Function(index) => (
                self.object.section_symbol(self.code),
                self.starts[index as usize] as i64,
            ),
            Target::Data(offset) => (self.object.section_symbol(self.data), offset.into()),
            Target::Runtime(name) => {
                let import = || {
                    self.object.add_symbol(Symbol {
                        kind: SymbolKind::Text,
                        scope: SymbolScope::Dynamic,
                        ..symbol(name, SymbolSection::Undefined, 0, 0)
                    })
                };
                (*self.imports.entry(name).or_insert_with(import), 0)
            }
        }
    }

    fn relocate(&mut self, section: SectionId, offset: u64, r_type: u32, target: (SymbolId, i64)) {
        let (symbol, addend) = target;
        let flags = RelocationFlags::Elf { r_type };
        self.object
            .add_relocation(
                section,
                Relocation {
                    offset,
                    symbol,
                    addend,
                    flags,
                },
            )
            .expect("x86-64 has this kind of relocation");
    }
}

/// A global data symbol.
fn symbol(name: &str, section: SymbolSection, value: u64, size: usize) -> Symbol {
    Symbol {
        name: name.into(),
        value,
        size: size as u64,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}

/// What gimli has written of one section.
#[derive(Clone)]
struct DwarfSection {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl DwarfSection {
    fn new() -> Self {
        Self {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        }
    }
}

impl RelocateWriter for DwarfSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

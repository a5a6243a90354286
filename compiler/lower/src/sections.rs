//! Adds what gimli wrote to an object: the unwind table and DWARF, with their relocations.

use gimli::write::{Address, DwarfUnit, EhFrame, EndianVec, FrameTable};
use gimli::write::{RelocateWriter, RelocationTarget, Sections};
use gimli::{LittleEndian, SectionId as DwarfSectionId};
use object::write::{Object, Relocation, SectionId, StandardSection};
use object::{RelocationFlags, SectionKind, elf};
use rustc_hash::FxHashMap;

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

/// `cranelift-object` can write this table too, but with relocations in read-only data, and without
/// epilogues.
pub(crate) fn add_unwind_table(object: &mut Object, table: &FrameTable) {
    let mut frames = EhFrame(Written::new());
    table
        .write_eh_frame(&mut frames)
        .expect("the table is well formed");
    let section = object.add_section(Vec::new(), b".eh_frame".into(), SectionKind::ReadOnlyData);
    frames.0.fill(object, section, 8, &FxHashMap::default());
}

pub(crate) fn add_dwarf(object: &mut Object, units: impl Iterator<Item = DwarfUnit>) {
    let mut sections = Sections::new(Written::new());
    for mut unit in units {
        unit.write(&mut sections).expect("the unit is well formed");
    }
    let mut ids = FxHashMap::default();
    let mut written = Vec::new();
    let Ok(()) = sections.for_each(|id, contents| {
        if !contents.bytes.slice().is_empty() {
            let section = object.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
            ids.insert(id, section);
            written.push((section, contents));
        }
        Ok::<_, std::convert::Infallible>(())
    });
    for (section, contents) in written {
        contents.fill(object, section, 1, &ids);
    }
}

/// What gimli has written of one section.
#[derive(Clone)]
struct Written {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl Written {
    fn new() -> Self {
        Self {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        }
    }

    fn fill(
        &self,
        object: &mut Object,
        section: SectionId,
        alignment: u64,
        ids: &FxHashMap<DwarfSectionId, SectionId>,
    ) {
        object.append_section_data(section, self.bytes.slice(), alignment);
        let code = object.section_id(StandardSection::Text);
        let data = object.section_id(StandardSection::Data);
        for relocation in &self.relocations {
            let target = match relocation.target {
                RelocationTarget::Section(id) => ids[&id],
                RelocationTarget::Symbol(base) if base == Base::Code as usize => code,
                RelocationTarget::Symbol(_) => data,
            };
            let r_type = match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => elf::R_X86_64_PC32,
                (None, 4) => elf::R_X86_64_32,
                (None, _) => elf::R_X86_64_64,
            };
            let relocation = Relocation {
                offset: relocation.offset as u64,
                symbol: object.section_symbol(target),
                addend: relocation.addend,
                flags: RelocationFlags::Elf { r_type },
            };
            object
                .add_relocation(section, relocation)
                .expect("x86-64 has this kind of relocation");
        }
    }
}

impl RelocateWriter for Written {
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

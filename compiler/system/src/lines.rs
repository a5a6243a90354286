//! The source lines of addresses in a binary, from its DWARF.

use std::fmt;

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

/// The bytes of a DWARF section.
pub type Section<'a> = EndianSlice<'a, LittleEndian>;

/// A line of a function, which may have been inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub function: String,
    /// Without its folder.
    pub file: String,
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{} in {}", self.file, self.line, self.function)
    }
}

/// The DWARF of an ELF file, which is empty if it has none.
pub fn dwarf_of(image: &[u8]) -> Option<Dwarf<Section<'_>>> {
    let elf = ElfFile64::<object::LittleEndian>::parse(image).ok()?;
    let Ok(dwarf) = Dwarf::load(|id| {
        let section = elf.section_by_name(id.name());
        let data = section.and_then(|section| section.data().ok());
        Ok::<_, std::convert::Infallible>(Section::new(data.unwrap_or_default(), LittleEndian))
    });
    Some(dwarf)
}

/// The lines of a pc and its callers, innermost first, with the calls that were inlined among them.
/// Addresses that have no line are left out.
pub fn source_lines(image: &[u8], addresses: &[u64]) -> Vec<SourceLine> {
    let Some(Ok(context)) = dwarf_of(image).map(addr2line::Context::from_dwarf) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for &address in addresses {
        let Ok(mut frames) = context.find_frames(address).skip_all_loads() else {
            continue;
        };
        while let Ok(Some(frame)) = frames.next() {
            lines.extend(line_of(frame));
        }
    }
    lines
}

fn line_of(frame: addr2line::Frame<Section>) -> Option<SourceLine> {
    let location = frame.location?;
    Some(SourceLine {
        function: frame.function?.raw_name().ok()?.into_owned(),
        file: location.file?.rsplit('/').next()?.to_owned(),
        line: location.line?,
    })
}

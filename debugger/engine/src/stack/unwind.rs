//! Steps from one machine frame to its caller.
//!
//! Resid functions keep a frame pointer, so at their calls and anchors two words give the caller.
//! Anywhere else the call frame information of the binary or library does.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use gimli::{BaseAddresses, CfaRule, EhFrame, EhFrameHdr, EvaluationResult, LittleEndian};
use gimli::{EndianSlice, RegisterRule, UnwindContext, UnwindExpression, UnwindSection};
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment};
use rustc_hash::FxHashMap;

use crate::program::Program;
use crate::target::{Mapping, Target, map_file};
use crate::x86_64::{FRAME_POINTER, RETURN_ADDRESS, RETURN_ADDRESS_OFFSET, STACK_POINTER};

const WORD: usize = size_of::<u64>();
const WINDOW: usize = 256 << 10;
const PAGE: usize = 4096;

type Section<'a> = EhFrame<EndianSlice<'a, LittleEndian>>;

/// The registers of one machine frame, by DWARF number. In outer frames only some are meaningful.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    registers: [u64; 17],
    /// Whether the pc is a return address, rather than where the frame was interrupted.
    pub is_calling: bool,
    /// How many of the calls that are inlined at the pc have been passed.
    pub outwards: usize,
}

impl Cursor {
    pub fn innermost(target: &dyn Target, is_calling: bool) -> Self {
        Self {
            registers: target.registers().by_dwarf_number(),
            is_calling,
            outwards: 0,
        }
    }

    pub fn out_of_inlined_call(&self) -> Self {
        Self {
            outwards: self.outwards + 1,
            ..*self
        }
    }

    /// The caller that frame pointers lead to, of which only these registers are known.
    fn calling_from(&self, pc: u64, frame_pointer: u64, stack_pointer: u64) -> Self {
        let mut registers = self.registers;
        registers[usize::from(FRAME_POINTER.0)] = frame_pointer;
        registers[usize::from(RETURN_ADDRESS.0)] = pc;
        registers[usize::from(STACK_POINTER.0)] = stack_pointer;
        Self {
            registers,
            is_calling: true,
            outwards: 0,
        }
    }

    fn get(&self, register: gimli::Register) -> Option<u64> {
        self.registers.get(usize::from(register.0)).copied()
    }

    pub fn pc(&self) -> u64 {
        self.registers[usize::from(RETURN_ADDRESS.0)]
    }

    pub fn frame_pointer(&self) -> u64 {
        self.registers[usize::from(FRAME_POINTER.0)]
    }

    pub fn stack_pointer(&self) -> u64 {
        self.registers[usize::from(STACK_POINTER.0)]
    }

    /// An address inside the instruction that the frame is at.
    pub fn inside(&self) -> u64 {
        self.pc().wrapping_sub(self.is_calling.into())
    }
}

/// Why a frame has no caller.
#[derive(Clone, Copy)]
pub(super) enum End {
    Outermost,
    /// The stack cannot be read, or makes no sense.
    Lost,
}

/// Unwinds one stopped program.
#[derive(Default)]
pub(super) struct Unwinder {
    mappings: OnceCell<Vec<Mapping>>,
    libraries: RefCell<FxHashMap<PathBuf, Option<Mmap>>>,
    /// The last page of the stack that was read, and its address.
    page: RefCell<Option<(u64, Box<[u8; PAGE]>)>>,
    /// The same for the much larger part that `leap` reads at once.
    window: RefCell<(u64, Vec<u8>)>,
}

impl Unwinder {
    /// The caller of a frame. `has_frame_pointer` says that the frame is known to be set up.
    pub fn caller(
        &self,
        program: &Program,
        target: &dyn Target,
        frame: &Cursor,
        has_frame_pointer: bool,
    ) -> Result<Cursor, End> {
        let described = (!has_frame_pointer).then(|| self.by_description(program, target, frame));
        let caller = match described.flatten() {
            Some(Some(caller)) if caller.pc() == 0 => return Err(End::Outermost),
            Some(caller) => caller,
            None if has_frame_pointer => self.by_frame_pointer(target, frame),
            None => self
                .as_leaf(program, target, frame)
                .or_else(|| self.by_frame_pointer(target, frame)),
        };
        // Only the frame of a signal may lead to another stack. This also ends any cycle.
        let is_sound =
            |caller: &Cursor| caller.stack_pointer() > frame.stack_pointer() || !caller.is_calling;
        caller.filter(is_sound).ok_or(End::Lost)
    }

    /// The frame so many further out, if all on the way wait for calls in code that `frames_at` knows.
    /// That gives the number of frames at a return address, inlined ones included.
    pub fn leap(
        &self,
        target: &dyn Target,
        from: &Cursor,
        distance: usize,
        mut frames_at: impl FnMut(u64) -> Option<usize>,
    ) -> Option<Cursor> {
        let (window_start, window) = &mut *self.window.borrow_mut();
        let (mut pc, mut base, mut top) = (from.pc(), from.frame_pointer(), from.stack_pointer());
        let mut left = from.is_calling.then_some(distance + from.outwards)?;
        let mut frames = frames_at(pc)?;
        while let Some(further) = left.checked_sub(frames) {
            let offset = |start: u64| base.wrapping_sub(start) as usize;
            if window
                .get(offset(*window_start)..)
                .is_none_or(|rest| rest.len() < 2 * WORD)
            {
                *window_start = base;
                window.resize(WINDOW, 0);
                target
                    .read(base, window)
                    .inspect_err(|_| window.clear())
                    .ok()?;
            }
            let (words, _) = window[offset(*window_start)..].as_chunks();
            let above = Some(base + 2 * WORD as u64).filter(|&above| above > top)?;
            let returns_to = u64::from_le_bytes(words[1]);
            if returns_to != pc {
                (pc, frames) = (returns_to, frames_at(returns_to)?);
            }
            (base, top, left) = (u64::from_le_bytes(words[0]), above, further);
        }
        Some(Cursor {
            outwards: left,
            ..from.calling_from(pc, base, top)
        })
    }

    pub fn forget_stack(&mut self) {
        self.page.take();
        self.window.take();
    }

    fn word(&self, target: &dyn Target, address: u64) -> Option<u64> {
        let (start, offset) = (address & !(PAGE as u64 - 1), address as usize % PAGE);
        let mut page = self.page.borrow_mut();
        if page.as_ref().is_none_or(|(cached, _)| *cached != start) {
            let mut bytes = Box::new([0; PAGE]);
            target.read(start, &mut bytes[..]).ok()?;
            *page = Some((start, bytes));
        }
        Some(u64::from_le_bytes(
            *page.as_ref()?.1[offset..].first_chunk()?,
        ))
    }

    fn by_frame_pointer(&self, target: &dyn Target, frame: &Cursor) -> Option<Cursor> {
        let base = frame.frame_pointer();
        let slot = base.checked_add(RETURN_ADDRESS_OFFSET)?;
        let top = slot.checked_add(WORD as u64)?;
        Some(frame.calling_from(self.word(target, slot)?, self.word(target, base)?, top))
    }

    /// The caller of an interrupted frame that has pushed nothing. The C library leaves such code
    /// undescribed around the system call that makes a child.
    fn as_leaf(&self, program: &Program, target: &dyn Target, frame: &Cursor) -> Option<Cursor> {
        let top = Some(frame.stack_pointer()).filter(|_| !frame.is_calling)?;
        let mut registers = frame.registers;
        registers[usize::from(RETURN_ADDRESS.0)] = self.word(target, top)?;
        registers[usize::from(STACK_POINTER.0)] = top.checked_add(size_of::<u64>() as u64)?;
        let caller = Cursor {
            registers,
            is_calling: true,
            outwards: 0,
        };
        self.by_description(program, target, &caller)
            .map(|_| caller)
    }

    /// `None` if nothing describes the frame, and `Some(None)` if its caller cannot be read. The
    /// outermost frame's caller has a pc of zero.
    fn by_description(
        &self,
        program: &Program,
        target: &dyn Target,
        frame: &Cursor,
    ) -> Option<Option<Cursor>> {
        let pc = frame.inside();
        if let Some(caller) =
            self.by_image(target, frame, program.binary.image(), program.in_file(pc).0)
        {
            return Some(caller);
        }
        let mappings = self.mappings.get_or_init(|| target.mappings());
        let mapping = mappings
            .iter()
            .find(|mapping| mapping.addresses.contains(&pc))?;
        let mut libraries = self.libraries.borrow_mut();
        let library = libraries
            .entry(mapping.path.clone())
            .or_insert_with(|| map_file(&mapping.path).ok());
        let image = library.as_ref()?;
        let address = address_of_offset(image, pc - mapping.addresses.start + mapping.offset)?;
        self.by_image(target, frame, &**image, address)
    }

    fn by_image<'a>(
        &self,
        target: &dyn Target,
        frame: &Cursor,
        image: impl object::ReadRef<'a>,
        address: u64,
    ) -> Option<Option<Cursor>> {
        let elf = ElfFile64::<object::LittleEndian, _>::parse(image).ok()?;
        let (frames, index) = (
            elf.section_by_name(".eh_frame")?,
            elf.section_by_name(".eh_frame_hdr")?,
        );
        let bases = BaseAddresses::default()
            .set_eh_frame(frames.address())
            .set_eh_frame_hdr(index.address());
        let section = Section::new(frames.data().ok()?, LittleEndian);
        let index = EhFrameHdr::new(index.data().ok()?, LittleEndian)
            .parse(&bases, 8)
            .ok()?;
        let entry = index
            .table()?
            .fde_for_address(&section, &bases, address, Section::cie_from_offset)
            .ok()?;
        let mut context = UnwindContext::new();
        let row = entry
            .unwind_info_for_address(&section, &bases, &mut context, address)
            .ok()?;
        let compute = |expression, base| {
            self.compute(
                target,
                frame,
                &section,
                entry.cie().encoding(),
                expression,
                base,
            )
        };
        let caller = || {
            let base = match *row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } => {
                    frame.get(register)?.wrapping_add_signed(offset)
                }
                CfaRule::Expression(expression) => compute(expression, None)?,
            };
            let mut registers = frame.registers;
            registers[usize::from(STACK_POINTER.0)] = base;
            registers[usize::from(RETURN_ADDRESS.0)] = 0;
            for (register, rule) in row.registers() {
                let Some(value) = registers.get_mut(usize::from(register.0)) else {
                    continue;
                };
                *value = match *rule {
                    RegisterRule::Offset(offset) => {
                        self.word(target, base.wrapping_add_signed(offset))?
                    }
                    RegisterRule::ValOffset(offset) => base.wrapping_add_signed(offset),
                    RegisterRule::Register(other) => frame.get(other)?,
                    RegisterRule::Expression(expression) => {
                        self.word(target, compute(expression, Some(base))?)?
                    }
                    RegisterRule::ValExpression(expression) => compute(expression, Some(base))?,
                    _ => continue,
                };
            }
            Some(Cursor {
                registers,
                is_calling: !entry.is_signal_trampoline(),
                outwards: 0,
            })
        };
        Some(caller())
    }

    /// Evaluates a DWARF expression, such as those that describe the frame of a signal.
    fn compute(
        &self,
        target: &dyn Target,
        frame: &Cursor,
        section: &Section,
        encoding: gimli::Encoding,
        expression: UnwindExpression<usize>,
        base: Option<u64>,
    ) -> Option<u64> {
        let mut evaluation = expression.get(section).ok()?.evaluation(encoding);
        if let Some(base) = base {
            evaluation.set_initial_value(base);
        }
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(gimli::Value::Generic(frame.get(register)?))
                }
                EvaluationResult::RequiresMemory { address, .. } => evaluation
                    .resume_with_memory(gimli::Value::Generic(self.word(target, address)?)),
                _ => return None,
            };
        }
        evaluation.value_result()?.to_u64(u64::MAX).ok()
    }
}

/// The address that the linker gave to a byte of the file.
fn address_of_offset(image: &[u8], offset: u64) -> Option<u64> {
    let elf = ElfFile64::<object::LittleEndian>::parse(image).ok()?;
    elf.segments().find_map(|segment| {
        let (start, size) = segment.file_range();
        let within = offset.checked_sub(start).filter(|&within| within < size)?;
        Some(segment.address() + within)
    })
}

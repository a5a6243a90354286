//! DWARF: C99 units, which gdb and lldb both read without a script.
//!
//! Invariant: everything is named as in the source, so each copy of a function answers to that
//! function's name, and no variable has a location before it has its value. In optimised code only
//! known values are given, since no other is certain.

mod entries;
mod lines;
mod objects;
mod outline;
mod types;

use crate::artifact::{Function, Lowered};
use crate::sections::Base;
use entries::Entries;
use gimli::write::{AttributeValue, DwarfUnit, Expression, Location, LocationList};
use gimli::write::{Range, RangeList, UnitEntryId};
use gimli::{Encoding, Format};
use lines::Lines;
use outline::{Outline, Scope};
use resid_graph::{Code, Graph, InlinedCall, NodeId, Op, TypeId, Value};
use rustc_hash::FxHashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use types::TypeEntries;

const ENCODING: Encoding = Encoding {
    format: Format::Dwarf32,
    version: 5,
    address_size: 8,
};

/// A unit is held whole, at many times its size, until it is written. So a large program has several.
const FUNCTIONS_PER_UNIT: usize = 500;

/// Describes a program whose functions start at these offsets of its code.
pub(crate) fn describe<'a>(
    lowered: &'a Lowered,
    graph: &'a Graph,
    starts: &'a [u64],
    build_dir: &'a Path,
) -> impl Iterator<Item = DwarfUnit> {
    let functions = lowered.functions.chunks(FUNCTIONS_PER_UNIT);
    (functions.zip(starts.chunks(FUNCTIONS_PER_UNIT))).filter_map(|(functions, starts)| {
        let mut unit = Describer {
            graph,
            constants: &lowered.data.constants,
            base: starts[0],
            entries: Entries(DwarfUnit::new(ENCODING)),
            lines: Lines::new(graph, ENCODING, build_dir),
            types: TypeEntries::new(graph),
            abstract_functions: FxHashMap::default(),
        };
        let mut end = None;
        for (function, &start) in functions.iter().zip(starts) {
            if let Some(index) = function.edges {
                unit.function(graph.code(index), function, start);
                end = Some(start + function.bytes.len() as u64);
            }
        }
        Some(unit.finish(end?, build_dir))
    })
}

struct Describer<'a> {
    graph: &'a Graph,
    constants: &'a [(NodeId, u32)],
    /// The offset in the program's code at which the unit starts, and from which its lists count.
    base: u64,
    entries: Entries,
    lines: Lines<'a>,
    types: TypeEntries<'a>,
    /// What the inlined calls of each written function refer to.
    abstract_functions: FxHashMap<NodeId, UnitEntryId>,
}

/// Where one function and its variables are.
struct Frame {
    /// Offsets in the program's code.
    code: std::ops::Range<u64>,
    /// The offset in the program's code from which the formals are in their slots.
    body: u64,
    /// From the frame's address, which unlike the frame pointer holds still in an epilogue.
    slots: FxHashMap<NodeId, i64>,
    /// Whether known values may be written. One that came from a grant must not reach a binary that is shipped.
    shows_values: bool,
}

impl Describer<'_> {
    fn finish(mut self, end: u64, build_dir: &Path) -> DwarfUnit {
        let root = self.entries.root();
        let producer = concat!("residc ", env!("CARGO_PKG_VERSION"));
        self.entries
            .set_text(root, gimli::DW_AT_producer, producer.as_bytes());
        // Both debuggers show variables for C, and neither does for a language that it does not know.
        self.entries.set(
            root,
            gimli::DW_AT_language,
            AttributeValue::Language(gimli::DW_LANG_C99),
        );
        self.entries.set_text(
            root,
            gimli::DW_AT_name,
            self.graph.sources()[0].path.as_bytes(),
        );
        self.entries.set_text(
            root,
            gimli::DW_AT_comp_dir,
            build_dir.as_os_str().as_bytes(),
        );
        self.entries.set_extent(root, self.base..end);
        self.entries.0.unit.line_program = self.lines.finish();
        self.entries.0
    }

    fn function(&mut self, code: &Code, function: &Function, start: u64) {
        let outline = Outline::new(self.graph, code);
        match code.is_optimised {
            true => self.lines.add_optimised(code, start),
            false => self.lines.add(code, &outline, start),
        }

        let depth = i64::from(crate::arch::frame_depth(function));
        let slots = code
            .slots
            .iter()
            .map(|slot| (slot.variable, i64::from(slot.offset) - depth));
        let frame = Frame {
            code: start..start + u64::from(code.size()),
            body: start + u64::from(outline.body_start().unwrap_or(code.size())),
            slots: slots.collect(),
            shows_values: !(code.is_optimised && self.graph.has_granted_values()),
        };
        // A scope without code has no entry, and then neither have those inside it.
        let mut blocks = Vec::with_capacity(outline.scopes.len());
        for scope in &outline.scopes {
            let block = match blocks.get(scope.parent) {
                None => Some(self.subprogram(code, &frame)),
                Some(&Some(parent)) if !scope.ranges.is_empty() => {
                    Some(self.block(parent, scope, start))
                }
                Some(_) => None,
            };
            blocks.push(block);
            if let Some(block) = block {
                scope
                    .variables
                    .iter()
                    .for_each(|&variable| self.variable(block, variable, &frame));
            }
        }
    }

    fn subprogram(&mut self, code: &Code, frame: &Frame) -> UnitEntryId {
        let name = function_name(self.graph, code);
        let entry = self
            .entries
            .add_named(self.entries.root(), gimli::DW_TAG_subprogram, name);
        self.declare(entry, code.function);
        self.entries
            .set(entry, gimli::DW_AT_prototyped, AttributeValue::FlagPresent);
        self.entries.set_extent(entry, frame.code.clone());
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.entries.set(
            entry,
            gimli::DW_AT_frame_base,
            AttributeValue::Exprloc(base),
        );

        let result = self.graph.ty(code.function);
        // Given any other result's type, `finish` would show a wrong value.
        if result != TypeId::VOID && !code.is_optimised && self.types.is_returned_as_in_c(result) {
            let ty = self.types.entry(&mut self.entries, result);
            self.entries.set_type(entry, ty);
        }
        entry
    }

    fn block(&mut self, parent: UnitEntryId, scope: &Scope, start: u64) -> UnitEntryId {
        let entry = match scope.inlined {
            Some(inlined) => self.inlined_call(parent, inlined),
            None => self.entries.add(parent, gimli::DW_TAG_lexical_block),
        };
        let ranges = scope.ranges.iter().map(|range| Range::OffsetPair {
            begin: start - self.base + u64::from(range.start),
            end: start - self.base + u64::from(range.end),
        });
        let ranges = RangeList(ranges.collect());
        let ranges = self.entries.0.unit.ranges.add(ranges);
        self.entries.set(
            entry,
            gimli::DW_AT_ranges,
            AttributeValue::RangeListRef(ranges),
        );
        if scope.is_round {
            // gdb drops a block that declares nothing.
            let label = self
                .entries
                .add_named(entry, gimli::DW_TAG_label, "<round>");
            let address = Base::Code.plus(start + u64::from(scope.ranges[0].start));
            self.entries
                .set(label, gimli::DW_AT_low_pc, AttributeValue::Address(address));
        }
        entry
    }

    fn inlined_call(&mut self, parent: UnitEntryId, inlined: InlinedCall) -> UnitEntryId {
        let origin = AttributeValue::UnitRef(self.abstract_function(inlined.function));
        let file = AttributeValue::FileIndex(Some(self.lines.file(inlined.call)));
        let position = self.graph.position(inlined.call);
        let entries = &mut self.entries;
        let entry = entries.add(parent, gimli::DW_TAG_inlined_subroutine);
        entries.set(entry, gimli::DW_AT_abstract_origin, origin);
        entries.set(entry, gimli::DW_AT_call_file, file);
        entries.set_number(entry, gimli::DW_AT_call_line, position.line.into());
        entries.set_number(entry, gimli::DW_AT_call_column, position.column.into());
        entry
    }

    fn abstract_function(&mut self, function: NodeId) -> UnitEntryId {
        let written = self.graph.origin(function);
        if let Some(&entry) = self.abstract_functions.get(&written) {
            return entry;
        }
        let (root, name) = (self.entries.root(), self.graph.function_name(function));
        let entry = (self.entries).add_named(root, gimli::DW_TAG_subprogram, &name);
        self.declare(entry, function);
        let inlined = AttributeValue::Inline(gimli::DW_INL_inlined);
        self.entries.set(entry, gimli::DW_AT_inline, inlined);
        self.abstract_functions.insert(written, entry);
        entry
    }

    fn variable(&mut self, block: UnitEntryId, variable: NodeId, frame: &Frame) {
        let tag = match self.graph.op(variable) {
            Op::Param => gimli::DW_TAG_formal_parameter,
            _ => gimli::DW_TAG_variable,
        };
        let entry = self
            .entries
            .add_named(block, tag, self.graph.name_text(variable));
        self.declare(entry, variable);
        let ty = self.types.entry(&mut self.entries, self.graph.ty(variable));
        self.entries.set_type(entry, ty);

        let value = self.graph.value(variable).filter(|_| frame.shows_values);
        if let Some(constant) = value.and_then(inline_constant) {
            self.entries.set(entry, gimli::DW_AT_const_value, constant);
        } else if let Some(location) = self.location(variable, frame) {
            self.entries.set(entry, gimli::DW_AT_location, location);
        }
    }

    fn location(&mut self, variable: NodeId, frame: &Frame) -> Option<AttributeValue> {
        let mut place = Expression::new();
        if let Ok(index) = self
            .constants
            .binary_search_by_key(&variable, |constant| constant.0)
        {
            place.op_addr(Base::Data.plus(self.constants[index].1.into()));
            // lldb takes a bare address for a static variable, and leaves it out of the locals.
            return self.location_within(frame.code.clone(), place);
        }
        place.op_fbreg(*frame.slots.get(&variable)?);
        match self.graph.op(variable) {
            Op::Param | Op::Capture => self.location_within(frame.body..frame.code.end, place),
            _ => Some(AttributeValue::Exprloc(place)),
        }
    }

    fn location_within(
        &mut self,
        code: std::ops::Range<u64>,
        data: Expression,
    ) -> Option<AttributeValue> {
        let location = Location::OffsetPair {
            begin: code.start - self.base,
            end: code.end - self.base,
            data,
        };
        let lists = &mut self.entries.0.unit.locations;
        (!code.is_empty())
            .then(|| AttributeValue::LocationListRef(lists.add(LocationList(vec![location]))))
    }

    fn declare(&mut self, entry: UnitEntryId, node: NodeId) {
        let file = AttributeValue::FileIndex(Some(self.lines.file(node)));
        self.entries.set(entry, gimli::DW_AT_decl_file, file);
        self.entries
            .set_number(entry, gimli::DW_AT_decl_line, self.graph.line(node).into());
    }
}

/// The source's name for a function, or for a lambda its symbol.
fn function_name<'a>(graph: &'a Graph, code: &'a Code) -> &'a str {
    graph
        .name(code.function)
        .map_or(&code.symbol, |name| graph.text(name))
}

/// The values that are written into the entry; all others lie in the program's data.
fn inline_constant(value: &Value) -> Option<AttributeValue> {
    match *value {
        Value::Bool(truth) => Some(AttributeValue::Udata(truth.into())),
        Value::Int(number) => Some(AttributeValue::Sdata(number)),
        Value::UInt(number) => Some(AttributeValue::Udata(number)),
        _ => None,
    }
}

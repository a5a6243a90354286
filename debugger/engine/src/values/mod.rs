//! Reads values, wherever they are: in the program's memory, in a register, or in the graph.
//!
//! Invariants: a value is read one layer at a time, and only as far as it is shown. Nothing in memory
//! is trusted: a length, tag or pointer that makes no sense spoils that one part, which says why.

mod decode;
mod load;
mod moved;
mod shared;
mod shares;
mod text;

use std::cell::RefCell;
use std::ops::Range;

use resid_graph::layout::Scalar;
use resid_graph::{Graph, NodeId, Shape, Type, TypeId, Types, Value};
use rustc_hash::FxHashMap;

pub(crate) use moved::moved_reason;

use crate::data::Place;
use crate::program::Program;
use crate::target::{Memory, Process, Target};
use crate::{Children, Datum, Interrupter, Style};

/// How the key of an entry is written, as the entry's name.
const KEY_STYLE: Style = Style {
    radix: 10,
    limit: 80,
};

/// A failure is the reason that shows between `<` and `>`.
type Read<T> = Result<T, String>;

/// Memory is read in blocks, none of which crosses a page.
const BLOCK_SIZE: usize = 1024;
type Block = [u8; BLOCK_SIZE];

/// Reads values at one stop.
pub(crate) struct Reader<'a> {
    program: &'a Program,
    memory: Option<&'a dyn Memory>,
    interrupter: Option<&'a Interrupter>,
    /// Memory that has been read, by its aligned address.
    blocks: RefCell<FxHashMap<u64, Box<Block>>>,
}

/// The outermost layer of a value.
enum Contents {
    /// A number or a `Bool`; or text or a collection that the graph or the evaluator holds.
    Whole(Value),
    Text {
        bytes: Run,
        is_ascii: bool,
    },
    List(Run),
    Map(Run),
    /// The fields of a record, or the payloads of the variant with this index.
    Members(u32, Vec<Datum>),
    /// The checked code of a closure, and its captures.
    Closure(NodeId, Vec<Datum>),
}

/// What a child is to the value that holds it.
pub(crate) enum Part {
    /// A field, a capture, or a payload of this variant.
    Member(u32),
    Element,
    /// What lies under this key.
    Entry(Value),
}

/// Items that lie one after another in memory, unless their source says otherwise.
#[derive(Clone, Copy)]
struct Run {
    start: u64,
    len: usize,
    stride: usize,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Direct,
    /// Some lie in this trie instead, where the first has this key.
    Patched {
        root: u64,
        first: u64,
    },
    /// They are the bytes of the joined text at `start`.
    Joined,
}

impl Contents {
    /// The number of elements, entries or members.
    fn len(&self) -> usize {
        match self {
            Self::Whole(Value::Map(map)) => map.len(),
            Self::Whole(value) => value.parts().len(),
            Self::Text { .. } => 0,
            Self::List(run) | Self::Map(run) => run.len,
            Self::Members(_, members) | Self::Closure(_, members) => members.len(),
        }
    }

    fn is_map(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Whole(Value::Map(_)))
    }

    /// An element of a list, or a member, of a value of this type.
    fn part(&self, reader: &Reader, ty: TypeId, index: usize) -> Option<Datum> {
        let ty = reader.graph().types.part(ty, 0, index);
        match self {
            Self::Whole(value) => value
                .parts()
                .get(index)
                .map(|part| Datum::known(ty, part.clone())),
            Self::List(run) => (index < run.len).then(|| reader.inside_item(*run, index, ty, 0)),
            Self::Members(_, members) | Self::Closure(_, members) => members.get(index).cloned(),
            Self::Text { .. } | Self::Map(_) => None,
        }
    }
}

impl Datum {
    pub(crate) fn known(ty: TypeId, value: Value) -> Self {
        Self {
            ty,
            place: Place::Known(value),
        }
    }

    pub(crate) fn stored(ty: TypeId, address: u64) -> Self {
        Self {
            ty,
            place: Place::Memory(address),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program, memory: Option<&'a dyn Memory>) -> Self {
        Self {
            program,
            memory,
            interrupter: None,
            blocks: RefCell::default(),
        }
    }

    /// Lets a pause cancel long reads and evaluations.
    pub fn interruptible(self, interrupter: &'a Interrupter) -> Self {
        Self {
            interrupter: Some(interrupter),
            ..self
        }
    }

    pub fn program(&self) -> &'a Program {
        self.program
    }

    pub fn graph(&self) -> &'a Graph {
        &self.program.graph
    }

    /// Whether the user wants the work in progress to end.
    pub fn is_interrupted(&self) -> bool {
        self.interrupter
            .is_some_and(Interrupter::is_pause_requested)
    }

    /// How many parts a value has.
    pub fn children(&self, datum: &Datum) -> Children {
        match self.open(datum) {
            Ok(contents) if contents.len() == 0 => Children::None,
            Ok(Contents::Members(_, members) | Contents::Closure(_, members)) => {
                Children::Named(members.len())
            }
            Ok(contents) => Children::Indexed(contents.len()),
            Err(_) => Children::None,
        }
    }

    /// Those of these parts that exist, each with its name. An entry of a map is named by its key.
    pub fn parts(&self, datum: &Datum, indices: Range<usize>) -> Vec<(String, Datum)> {
        let Ok(contents) = self.open(datum) else {
            return Vec::new();
        };
        let types = &self.graph().types;
        let indices = indices.start..indices.end.min(contents.len());
        if contents.is_map() {
            let entries = indices
                .clone()
                .zip(self.entries(&contents, datum.ty, indices));
            let name = |(index, [key, value]): (usize, [Datum; 2])| match types[datum.ty] {
                Type::Set(_) => (format!("[{index}]"), key),
                _ => (format!("[{}]", self.text(&key, KEY_STYLE)), value),
            };
            return entries.map(name).collect();
        }
        let named = |index| {
            let name = match contents {
                Contents::Whole(_) | Contents::List(_) => format!("[{index}]"),
                _ => self
                    .member_name(&contents, datum.ty, index)
                    .map_or_else(|| index.to_string(), str::to_owned),
            };
            Some((name, contents.part(self, datum.ty, index)?))
        };
        indices.filter_map(named).collect()
    }

    /// The part at a position among `parts`.
    pub fn child(&self, datum: &Datum, position: usize) -> Option<(Part, Datum)> {
        let (_, child) = self
            .parts(datum, position..position.checked_add(1)?)
            .pop()?;
        let part = match self.open(datum).ok()? {
            Contents::Members(variant, _) => Part::Member(variant),
            Contents::Closure(..) => Part::Member(0),
            map if map.is_map() => {
                let [key, _] = self.entries(&map, datum.ty, position..position + 1).pop()?;
                Part::Entry(self.load_whole(&key).ok()?)
            }
            _ => Part::Element,
        };
        Some((part, child))
    }

    /// The number of elements, entries or members.
    pub fn length(&self, datum: &Datum) -> Option<usize> {
        Some(self.open(datum).ok()?.len())
    }

    /// The variant of a sum; zero for a record.
    pub fn variant(&self, datum: &Datum) -> Option<u32> {
        match self.open(datum) {
            Ok(Contents::Members(variant, _)) => Some(variant),
            _ => None,
        }
    }

    /// A field or a payload.
    pub fn member(&self, datum: &Datum, index: usize) -> Option<Datum> {
        self.open(datum).ok()?.part(self, datum.ty, index)
    }

    /// The name of a field or a capture.
    fn member_name(&self, contents: &Contents, ty: TypeId, index: usize) -> Option<&'a str> {
        let graph = self.graph();
        match contents {
            Contents::Closure(code, _) => graph
                .captures(*code)
                .get(index)
                .map(|&it| graph.name_text(it)),
            _ => graph.types.fields(ty).get(index).map(|field| &*field.name),
        }
    }

    /// The keys and values at these positions of a map's order.
    fn entries(&self, map: &Contents, ty: TypeId, positions: Range<usize>) -> Vec<[Datum; 2]> {
        let (key_type, value_type) = self.entry_types(ty);
        match map {
            Contents::Whole(Value::Map(map)) => {
                let entries = map
                    .iter()
                    .skip(positions.start)
                    .take(positions.len())
                    .cloned();
                entries
                    .map(|(key, value)| {
                        [Datum::known(key_type, key), Datum::known(value_type, value)]
                    })
                    .collect()
            }
            &Contents::Map(run) => {
                let order = self.canonical_order(run, ty).unwrap_or_default();
                let index = |position| order.get(position).copied().unwrap_or(position);
                positions
                    .map(|position| self.stored_entry(run, ty, index(position)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn entry_types(&self, map: TypeId) -> (TypeId, TypeId) {
        match self.graph().types[map] {
            Type::Map(key, value) => (key, value),
            _ => (self.graph().types.part(map, 0, 0), TypeId::VOID),
        }
    }

    fn stored_entry(&self, run: Run, map: TypeId, index: usize) -> [Datum; 2] {
        let (key, value) = self.entry_types(map);
        let layout = self.program.layouts().entry(key, value);
        [(key, layout.key), (value, layout.value)]
            .map(|(ty, offset)| self.inside_item(run, index, ty, offset))
    }

    /// The value at an offset in an element or an entry.
    fn inside_item(&self, run: Run, index: usize, ty: TypeId, offset: usize) -> Datum {
        let place = match self.item_address(run, index) {
            Ok(item) => Place::Memory(item.wrapping_add(offset as u64)),
            Err(reason) => Place::Unavailable(reason),
        };
        Datum { ty, place }
    }

    /// The number that orders a stored entry by insertion.
    fn stamp(&self, run: Run, index: usize) -> Read<i64> {
        Ok(self.word(self.item_address(run, index)?)? as i64)
    }
}

/// The result of the call that has just returned: in a register if it has one leaf, else in a buffer.
pub(crate) fn returned(program: &Program, process: &Process, ty: TypeId) -> crate::Result<Datum> {
    let register = |bits: u64| Place::Register(u128::from(bits).to_le_bytes());
    let place = match (&program.layouts()[ty].leaves[..], program.binary.results) {
        ([], _) => register(0),
        ([leaf], _) if matches!(leaf.scalar, Scalar::Float32 | Scalar::Float64) => {
            register(process.float_result()?)
        }
        ([_], _) => Place::Register(process.registers().wide_result().to_le_bytes()),
        (_, Some(buffer)) => Place::Memory(program.loaded(buffer)),
        (_, None) => Place::Unavailable("the program has no buffer for results".to_owned()),
    };
    Ok(Datum { ty, place })
}

/// A type as a program would write it; for a record or a sum, its whole declaration.
pub(crate) fn definition(types: &Types, ty: TypeId) -> String {
    let body = match types.shape(ty) {
        None => return types.text(ty),
        Some(Shape::Record(fields)) => {
            let fields = fields
                .iter()
                .map(|field| format!("{} {}; ", types.text(field.ty), field.name));
            format!("{{ {}}}", fields.collect::<String>())
        }
        Some(Shape::Sum(variants)) => {
            let variants = variants.iter().map(|variant| {
                let payloads: Vec<_> = variant
                    .payloads
                    .iter()
                    .map(|&payload| types.text(payload))
                    .collect();
                match payloads.is_empty() {
                    true => variant.name.clone(),
                    false => format!("{}({})", variant.name, payloads.join(", ")),
                }
            });
            variants.collect::<Vec<_>>().join(" | ")
        }
    };
    format!("type {} = {body}", types.text(ty))
}

//! Lays out static data: constants, and the descriptors of types.
//!
//! Invariant: each datum is written once, in order of first use, so equal programs give equal bytes.

mod descriptors;
mod frames;

use crate::artifact::{Data, Target};
use crate::constant::{self, KnownLeaf};
use crate::plan::Plan;
use crate::symbol::{Datum, Known, Routine};
use indexmap::IndexSet;
use num_bigint::{BigInt, Sign};
use resid_graph::layout::Scalar;
use resid_graph::{NodeId, Type, TypeId, Value};
use resid_runtime::abi::Part;
use resid_runtime::layout::{
    Closure, Header, List, MOVED_TAG, Map, Moved, Number, Program, STATIC_COUNT, Slice, Text,
    Variant,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::mem::offset_of;

const WORD: usize = 8;

/// The data so far, and the functions that it or any code refers to.
pub(crate) struct Statics<'g> {
    plan: &'g Plan<'g>,
    data: Data,
    offsets: FxHashMap<Datum<'g>, usize>,
    /// For `Program::stretches`: a function, an offset in it, and a holding.
    stretches: Vec<(Target, u32, Option<Target>)>,
    /// By their position in the program.
    pub routines: IndexSet<Routine, FxBuildHasher>,
    /// The largest part of the runtime that is needed.
    pub part: Part,
}

impl<'g> Statics<'g> {
    pub fn new(plan: &'g Plan<'g>) -> Self {
        Self {
            plan,
            data: Data::default(),
            offsets: FxHashMap::default(),
            stretches: Vec::new(),
            routines: IndexSet::default(),
            part: Part::Core,
        }
    }

    pub fn finish(mut self) -> Data {
        self.put_stretches();
        self.data
    }

    /// A function, which this puts in line to be generated.
    pub fn routine(&mut self, routine: Routine) -> Target {
        Target::Function(self.routines.insert_full(routine).0 as u32)
    }

    pub fn datum(&mut self, datum: Datum<'g>) -> Target {
        let known = self.offsets.get(&datum).copied();
        let offset = known.unwrap_or_else(|| {
            let offset = self.write(datum);
            self.offsets.insert(datum, offset);
            offset
        });
        Target::Data(offset as u32)
    }

    /// Writes what the runtime starts from.
    pub fn add_program(&mut self) {
        let graph = self.plan.graph;
        let entries = &graph.program.entries;
        let at = self.reserve(size_of::<Program>());
        self.put_word(
            at + offset_of!(Program, debug),
            self.plan.options.debug.into(),
        );
        let table = self.put_slice(at + offset_of!(Program, entries), entries.len(), WORD);
        for (position, &entry) in entries.iter().enumerate() {
            let thunk = self.routine(Routine::Entry(graph.code_of(entry)));
            self.put_address(table + position * WORD, thunk);
        }
        self.put_address(at + offset_of!(Program, code), Target::Function(0));
        self.data.program = at as u32;
    }

    /// Writes the value of each known variable, for debuggers that do not read the graph.
    pub fn add_known_variables(&mut self) {
        let (plan, graph) = (self.plan, self.plan.graph);
        let nodes = graph
            .residual_functions()
            .iter()
            .flat_map(|&code| graph.descendants(code));
        for variable in nodes.filter(|&node| plan.is_shown(node)) {
            if let Some(value) = graph.value(variable) {
                let at = self.reserve(plan.layouts[graph.ty(variable)].size as usize);
                self.put_value(at, value, graph.ty(variable));
                self.data.constants.push((variable, at as u32));
            }
        }
        self.data.constants.sort_unstable();
    }

    fn reserve(&mut self, size: usize) -> usize {
        let at = self.data.bytes.len();
        self.data.bytes.resize(at + size.next_multiple_of(WORD), 0);
        at
    }

    fn put(&mut self, at: usize, bytes: &[u8]) {
        self.data.bytes[at..][..bytes.len()].copy_from_slice(bytes);
    }

    fn put_word(&mut self, at: usize, word: usize) {
        self.put(at, &word.to_le_bytes());
    }

    fn put_address(&mut self, at: usize, target: Target) {
        self.data.pointers.push((at as u32, target));
    }

    fn put_datum(&mut self, at: usize, datum: Datum<'g>) {
        let target = self.datum(datum);
        self.put_address(at, target);
    }

    /// Writes a `Slice` of new items, and gives the offset of the first.
    fn put_slice(&mut self, at: usize, count: usize, stride: usize) -> usize {
        let start = self.reserve(count * stride);
        if count > 0 {
            self.put_address(
                at + offset_of!(Slice<u8>, start),
                Target::Data(start as u32),
            );
            self.put_word(at + offset_of!(Slice<u8>, len), count);
        }
        start
    }

    fn put_name(&mut self, at: usize, name: &str) {
        let start = self.put_slice(at, name.len(), 1);
        self.put(start, name.as_bytes());
    }

    fn put_value(&mut self, at: usize, value: &'g Value, ty: TypeId) {
        let plan = self.plan;
        for (leaf, known) in plan.layouts[ty]
            .leaves
            .iter()
            .zip(constant::leaves(plan, value, ty))
        {
            let at = at + leaf.offset as usize;
            let size = match leaf.scalar {
                Scalar::Bits(bytes) => bytes as usize,
                Scalar::Float32 => 4,
                Scalar::Float64 | Scalar::Pointer => WORD,
            };
            match known {
                KnownLeaf::Bits(bits) => self.put(at, &bits.to_le_bytes()[..size]),
                KnownLeaf::Object(known) => self.put_datum(at, Datum::Object(known)),
            }
        }
    }

    fn write(&mut self, datum: Datum<'g>) -> usize {
        match datum {
            Datum::Descriptor(ty) => self.descriptor(ty),
            Datum::Object(known) => self.known_object(known),
            Datum::Text(text) => self.text(text.as_bytes()),
            Datum::BareVariant(tag) => self.object(size_of::<Header>(), tag),
            Datum::BareClosure(code) => self.closure(code, &[]),
            Datum::ClosureShape(code) => {
                let at = self.reserve(size_of::<Variant>());
                self.put_body(at, &self.plan.closure_body(code));
                at
            }
            Datum::Moved(line) => {
                let at = self.object(size_of::<Moved>(), MOVED_TAG);
                self.put_word(at + offset_of!(Moved, line), line as usize);
                at
            }
        }
    }
}

/// Objects.
impl<'g> Statics<'g> {
    fn object(&mut self, size: usize, tag: u32) -> usize {
        let at = self.reserve(size);
        self.put(at + offset_of!(Header, count), &STATIC_COUNT.to_le_bytes());
        self.put(at + offset_of!(Header, tag), &tag.to_le_bytes());
        at
    }

    fn known_object(&mut self, Known { value, ty }: Known<'g>) -> usize {
        match value {
            Value::Text(text) => self.text(text.as_bytes()),
            Value::List(elements) => self.list(elements, ty),
            Value::Map(map) => self.map(map, ty),
            Value::Record(fields) => self.aggregate(ty, 0, fields),
            Value::Variant(tag, payloads) => self.aggregate(ty, *tag, payloads),
            Value::Closure(code, captures) => {
                self.closure(self.plan.graph.code_of(*code), captures)
            }
            Value::Dec(number) => self.number(number.coefficient(), number.exponent()),
            _ => self.number(&value.to_bigint().expect("no other value is boxed"), 0),
        }
    }

    fn text(&mut self, bytes: &[u8]) -> usize {
        let at = self.object(size_of::<Text>() + bytes.len() + 1, 0);
        let ascii = bytes.iter().take_while(|byte| byte.is_ascii()).count();
        self.put_word(at + offset_of!(Text, len), bytes.len());
        self.put_word(at + offset_of!(Text, ascii), ascii);
        self.put_word(at + offset_of!(Text, capacity), bytes.len());
        let start = at + size_of::<Text>();
        self.put_address(at + offset_of!(Text, data), Target::Data(start as u32));
        self.put(start, bytes);
        at
    }

    fn list(&mut self, elements: &'g [Value], ty: TypeId) -> usize {
        let element_type = self.plan.graph.types.part(ty, 0, 0);
        let stride = self.plan.layouts[element_type].size as usize;
        let at = self.object(size_of::<List>() + elements.len() * stride, 0);
        let start = at + size_of::<List>();
        self.put_word(at + offset_of!(List, len), elements.len());
        self.put_address(at + offset_of!(List, data), Target::Data(start as u32));
        self.put_word(at + offset_of!(List, capacity), elements.len());
        self.put_word(at + offset_of!(List, direct), elements.len());
        for (position, element) in elements.iter().enumerate() {
            self.put_value(start + position * stride, element, element_type);
        }
        at
    }

    fn map(&mut self, map: &'g resid_graph::Map, ty: TypeId) -> usize {
        let (key_type, value_type) = match self.plan.graph.types[ty] {
            Type::Map(key, value) => (key, value),
            _ => (self.plan.graph.types.part(ty, 0, 0), TypeId::VOID),
        };
        let entry = self.plan.layouts.entry(key_type, value_type);
        let at = self.object(size_of::<Map>(), 0);
        let start = self.reserve(map.len() * entry.stride);
        self.put_address(at + offset_of!(Map, entries), Target::Data(start as u32));
        for field in [
            offset_of!(Map, len),
            offset_of!(Map, capacity),
            offset_of!(Map, next_stamp),
        ] {
            self.put_word(at + field, map.len());
        }
        for (stamp, (key, value)) in map.iter().enumerate() {
            let at = start + stamp * entry.stride;
            self.put_word(at, stamp);
            self.put_value(at + entry.key, key, key_type);
            self.put_value(at + entry.value, value, value_type);
        }
        at
    }

    fn aggregate(&mut self, ty: TypeId, tag: u32, parts: &'g [Value]) -> usize {
        let body = &self.plan.layouts[ty].bodies[tag as usize];
        let at = self.object(body.size as usize, tag);
        for (member, part) in body.members.iter().zip(parts) {
            self.put_value(at + member.offset as usize, part, member.ty);
        }
        at
    }

    fn closure(&mut self, code: NodeId, captures: &'g [Value]) -> usize {
        let (graph, body) = (self.plan.graph, self.plan.closure_body(code));
        let at = self.object(body.size as usize, code.0);
        let routine = self.routine(Routine::Resid(code));
        self.put_address(at + offset_of!(Closure, code), routine);
        self.put_datum(at + offset_of!(Closure, shape), Datum::ClosureShape(code));
        let captures = graph.captures(code).iter().zip(captures);
        let stored = captures.filter(|&(&capture, _)| graph.value(capture).is_none());
        for (member, (_, value)) in body.members.iter().zip(stored) {
            self.put_value(at + member.offset as usize, value, member.ty);
        }
        at
    }

    fn number(&mut self, number: &BigInt, exponent: i64) -> usize {
        let limbs = number.iter_u64_digits();
        let at = self.object(size_of::<Number>() + limbs.len() * WORD, 0);
        self.put_word(at + offset_of!(Number, len), limbs.len());
        self.put_word(
            at + offset_of!(Number, negative),
            (number.sign() == Sign::Minus).into(),
        );
        self.put(at + offset_of!(Number, exponent), &exponent.to_le_bytes());
        for (position, limb) in limbs.enumerate() {
            self.put(
                at + size_of::<Number>() + position * WORD,
                &limb.to_le_bytes(),
            );
        }
        at
    }
}

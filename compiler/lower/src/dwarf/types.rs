//! Resid's types as C types, exact to the byte.
//!
//! Invariant, on which the plugins' formatters rely: each type is a typedef with its Resid name, of
//! a typedef named `resid_KIND_WIDTH_ID`, of what is stored. An object is stored as a reference,
//! since debuggers look through one unasked, to a typedef of that name with `_object` added, since
//! gdb may show a formatter only the object. A sum or a closure is a `tag` and an anonymous union
//! with a struct for each case that has members; payloads are named `_0`, `_1` and so on.

use super::entries::Entries;
use super::objects::{self, MOVED_CASE, TAG_OFFSET};
use gimli::write::UnitEntryId;
use resid_graph::layout::{Body, Layouts, Scalar, Storage};
use resid_graph::{Code, Graph, Op, Type, TypeId};
use resid_runtime::layout::{Closure, Header};
use rustc_hash::FxHashMap;

/// The entries of the types that have been asked for.
pub(super) struct TypeEntries<'a> {
    graph: &'a Graph,
    layouts: Layouts,
    entries: FxHashMap<TypeId, UnitEntryId>,
    /// The code of closures, by the types of their parameters and result.
    closures: FxHashMap<(Vec<TypeId>, TypeId), Vec<&'a Code>>,
}

/// A variant of a sum, or one code of a closure type.
struct Case<'a> {
    name: &'a str,
    /// What the tag reads: the name, and for a lambda ` at FILE:LINE`.
    label: String,
    tag: u32,
    member_names: Vec<String>,
    body: Body,
}

impl<'a> TypeEntries<'a> {
    pub(super) fn new(graph: &'a Graph) -> Self {
        let mut closures = FxHashMap::<_, Vec<_>>::default();
        let all_code = (0..graph.code_count()).map(|index| graph.code(index));
        for code in all_code.filter(|code| graph.op(code.function) == Op::ClosureCode) {
            let params = graph
                .params(code.function)
                .iter()
                .map(|&param| graph.ty(param));
            closures
                .entry((params.collect(), graph.ty(code.function)))
                .or_default()
                .push(code);
        }
        Self {
            graph,
            layouts: Layouts::new(&graph.types),
            entries: FxHashMap::default(),
            closures,
        }
    }

    /// Whether a result of this type is where a debugger looks for that of a C function.
    pub(super) fn is_returned_as_in_c(&self, ty: TypeId) -> bool {
        let layout = &self.layouts[ty];
        match layout.leaves[..] {
            [] => true,
            [leaf] => layout.storage != Storage::Float || !matches!(leaf.scalar, Scalar::Bits(_)),
            _ => false,
        }
    }

    /// The entry of a type, which is added on first use.
    pub(super) fn entry(&mut self, entries: &mut Entries, ty: TypeId) -> UnitEntryId {
        if let Some(&entry) = self.entries.get(&ty) {
            return entry;
        }
        let name = self.graph.types.text(ty);
        let layout = &self.layouts[ty];
        let marker = format!(
            "resid_{}_{}_{}",
            kind_name(layout.storage),
            layout.width,
            ty.0
        );
        let object = layout.is_boxed().then(|| format!("{marker}_object"));
        let marker = entries.add_named(entries.root(), gimli::DW_TAG_typedef, &marker);
        let entry = entries.add_around(gimli::DW_TAG_typedef, &name, marker);
        // Before the inside, which may hold the type itself.
        self.entries.insert(ty, entry);

        let mut stored = self.inside(entries, ty, &name);
        if let Some(object) = object {
            stored = entries.add_around(gimli::DW_TAG_typedef, &object, stored);
            // gdb's `finish` names the type by what the reference points to.
            stored = entries.add_around(gimli::DW_TAG_typedef, &name, stored);
            stored = entries.add_around(gimli::DW_TAG_reference_type, "", stored);
            entries.set_number(stored, gimli::DW_AT_byte_size, size_of::<usize>() as u64);
        }
        entries.set_type(marker, stored);
        entry
    }

    /// The entry of a stored value, or of the object that it points to.
    fn inside(&mut self, entries: &mut Entries, ty: TypeId, name: &str) -> UnitEntryId {
        let layout = &self.layouts[ty];
        let size = layout.size as usize;
        let inside = match layout.storage {
            Storage::Void => entries.add_sized(gimli::DW_TAG_structure_type, name, 0),
            Storage::Bool => entries.add_base(name, gimli::DW_ATE_boolean, size),
            Storage::Int | Storage::File => entries.add_base(name, gimli::DW_ATE_signed, size),
            Storage::UInt => entries.add_base(name, gimli::DW_ATE_unsigned, size),
            Storage::Float => float(entries, name, size),
            Storage::Str | Storage::Bytes => objects::text(entries, name),
            Storage::WideInt | Storage::WideUInt | Storage::Dec => objects::number(entries, name),
            Storage::List => {
                let element = self.graph.types.element(ty).expect("a list has elements");
                let element = self.entry(entries, element);
                objects::list(entries, name, element)
            }
            Storage::Map | Storage::Set => self.map(entries, ty, name),
            Storage::FlatRecord | Storage::Record => self.record(entries, ty, name),
            Storage::FlatSum | Storage::Sum => self.sum(entries, ty, name),
            Storage::Closure => self.closure(entries, ty, name),
        };
        // lldb merges types whose name, size and place agree, as namesakes from two files might.
        if matches!(self.graph.types[ty], Type::Named { .. }) || self.layouts[ty].is_boxed() {
            entries.set_number(inside, gimli::DW_AT_decl_line, ty.0.into());
        }
        inside
    }

    fn map(&mut self, entries: &mut Entries, ty: TypeId, name: &str) -> UnitEntryId {
        let (key, value) = match self.graph.types[ty] {
            Type::Map(key, value) => (key, Some(value)),
            _ => (
                self.graph.types.element(ty).expect("a set has elements"),
                None,
            ),
        };
        let layout = self.layouts.entry(key, value.unwrap_or(TypeId::VOID));
        let key = self.entry(entries, key);
        let value = value.map(|value| self.entry(entries, value));
        objects::map(entries, name, layout, key, value)
    }

    fn record(&mut self, entries: &mut Entries, ty: TypeId, name: &str) -> UnitEntryId {
        let body = self.layouts[ty].bodies[0].clone();
        let entry = match self.layouts[ty].is_boxed() {
            true => objects::start(entries, name, body.size as usize).0,
            false => entries.add_sized(gimli::DW_TAG_structure_type, name, body.size as usize),
        };
        for (field, member) in self.graph.types.fields(ty).iter().zip(&body.members) {
            let field_type = self.entry(entries, member.ty);
            entries.add_member(entry, &field.name, field_type, member.offset as usize);
        }
        entry
    }

    fn sum(&mut self, entries: &mut Entries, ty: TypeId, name: &str) -> UnitEntryId {
        let layout = &self.layouts[ty];
        let variants = self.graph.types.variants(ty).iter().zip(&layout.bodies);
        let cases = (0..).zip(variants).map(|(tag, (variant, body))| Case {
            name: &variant.name,
            label: variant.name.clone(),
            tag,
            member_names: (0..body.members.len())
                .map(|index| format!("_{index}"))
                .collect(),
            body: body.clone(),
        });
        let least_size = if layout.is_boxed() {
            size_of::<Header>()
        } else {
            layout.size as usize
        };
        self.tagged(entries, (ty, name), least_size, &cases.collect::<Vec<_>>())
    }

    fn closure(&mut self, entries: &mut Entries, ty: TypeId, name: &str) -> UnitEntryId {
        let graph = self.graph;
        let Type::Closure { params, result } = &graph.types[ty] else {
            unreachable!("only a closure is stored as one");
        };
        let all_code = self
            .closures
            .get(&(params.clone(), *result))
            .into_iter()
            .flatten();
        let cases = all_code.map(|&code| {
            let captures = graph.captures(code.function).iter().copied();
            let stored: Vec<_> = captures
                .filter(|&capture| graph.value(capture).is_none())
                .collect();
            let types: Vec<_> = stored.iter().map(|&capture| graph.ty(capture)).collect();
            let path = &graph.source(graph.span(code.function).file).path;
            Case {
                name: &code.symbol,
                label: format!("{} at {path}:{}", code.symbol, graph.line(code.function)),
                tag: code.function.0,
                member_names: stored
                    .iter()
                    .map(|&capture| graph.name_text(capture).into())
                    .collect(),
                body: self.layouts.closure(&types),
            }
        });
        self.tagged(
            entries,
            (ty, name),
            size_of::<Closure>(),
            &cases.collect::<Vec<_>>(),
        )
    }

    /// A tag and the union of the cases.
    fn tagged(
        &mut self,
        entries: &mut Entries,
        (ty, name): (TypeId, &str),
        least_size: usize,
        cases: &[Case],
    ) -> UnitEntryId {
        let size = cases
            .iter()
            .map(|case| case.body.size as usize)
            .fold(least_size, usize::max);
        let entry = entries.add_sized(gimli::DW_TAG_structure_type, name, size);
        let tags = cases.iter().map(|case| (case.label.as_str(), case.tag));
        let (tag, offset) = match self.layouts[ty].is_boxed() {
            true => (
                entries.add_enumeration(size_of::<u32>(), tags.chain([MOVED_CASE])),
                TAG_OFFSET,
            ),
            false => (entries.add_enumeration(size_of::<u8>(), tags), 0),
        };
        entries.add_member(entry, "tag", tag, offset);

        let members = cases.iter().flat_map(|case| &case.body.members);
        let Some(start) = members.map(|member| member.offset as usize).min() else {
            return entry;
        };
        let union = entries.add_sized(gimli::DW_TAG_union_type, "", size - start);
        for case in cases.iter().filter(|case| !case.body.members.is_empty()) {
            let inside = self.case(entries, case, start);
            entries.add_member(union, case.name, inside, 0);
        }
        entries.add_member(entry, "", union, start);
        entry
    }

    /// The members of a case, as a struct that begins at offset `start` of the whole.
    fn case(&mut self, entries: &mut Entries, case: &Case, start: usize) -> UnitEntryId {
        let entry = entries.add_sized(
            gimli::DW_TAG_structure_type,
            "",
            case.body.size as usize - start,
        );
        let mut members: Vec<_> = case.body.members.iter().zip(&case.member_names).collect();
        members.sort_by_key(|(member, _)| member.offset);
        for (member, name) in members {
            let member_type = self.entry(entries, member.ty);
            entries.add_member(entry, name, member_type, member.offset as usize - start);
        }
        entry
    }
}

fn float(entries: &mut Entries, name: &str, size: usize) -> UnitEntryId {
    match size {
        2 => entries.add_base("_Float16", gimli::DW_ATE_float, size),
        // lldb would read a float of this size as an x87 number, and so show a wrong value.
        16 => {
            let entry = entries.add_sized(gimli::DW_TAG_structure_type, name, size);
            let bits = entries.add_base("UInt(128)", gimli::DW_ATE_unsigned, size);
            entries.add_member(entry, "bits", bits, 0);
            entry
        }
        _ => entries.add_base(name, gimli::DW_ATE_float, size),
    }
}

fn kind_name(storage: Storage) -> &'static str {
    match storage {
        Storage::Void => "void",
        Storage::Bool => "bool",
        Storage::Int => "int",
        Storage::UInt => "uint",
        Storage::Float => "float",
        Storage::File => "file",
        Storage::FlatRecord | Storage::Record => "record",
        Storage::FlatSum | Storage::Sum => "sum",
        Storage::Str => "str",
        Storage::Bytes => "bytes",
        Storage::List => "list",
        Storage::Map => "map",
        Storage::Set => "set",
        Storage::Closure => "closure",
        Storage::WideInt | Storage::WideUInt => "wide",
        Storage::Dec => "dec",
    }
}

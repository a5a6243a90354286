//! Where the parts of each type lie in memory: `resid_runtime::layout`, applied to a graph's types.
//!
//! Invariant: a layout depends only on the type's structure, never on the order of the table, so
//! the compiler and the debugger arrive at the same one.

use crate::{Shape, Type, TypeId, Types};
use resid_runtime::layout::{Closure, EntryLayout, Header, MAX_FLAT_SIZE};
use std::ops::Range;

pub use resid_runtime::layout::Kind as Storage;

/// A value with more leaves than this would crowd the registers, and is boxed.
const MAX_FLAT_LEAVES: usize = 12;
const WORD: u32 = 8;

/// What one register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// So many bytes of bits: an integer, `Bool`, `File`, a tag, `Float(16)` or `Float(128)`.
    Bits(u32),
    Float32,
    Float64,
    /// A counted object.
    Pointer,
}

/// A scalar or a pointer inside a stored value or an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
    /// Its own type; for a tag, the sum's.
    pub ty: TypeId,
    /// Whether it lies in a flat sum, and so is zero, or null, under some variants.
    pub optional: bool,
}

/// A field, a payload or a capture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub ty: TypeId,
    /// From the start of the flat value, or of the object, header included.
    pub offset: u32,
    /// Which of the leaves of a flat value are this member's. Empty in an object.
    pub leaves: Range<usize>,
}

/// The inside of a record, a variant or a closure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// The size of the object, a multiple of 8, or of the flat value.
    pub size: u32,
    pub members: Vec<Member>,
    /// Every pointer in the object. Empty in a flat value.
    pub pointers: Vec<Leaf>,
}

/// How values of a type are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub storage: Storage,
    /// The bits of an integer or a float, or the digits of a `Dec`; else zero.
    pub width: u32,
    /// The size of a stored value, which is also its stride in a list.
    pub size: u32,
    pub align: u32,
    /// The registers of a stored value, by offset. The first of a flat sum is its one-byte tag.
    pub leaves: Vec<Leaf>,
    /// One for a record, and one for each variant of a sum.
    pub bodies: Vec<Body>,
}

impl Layout {
    /// Whether a stored value is a pointer to an object.
    pub fn is_boxed(&self) -> bool {
        self.storage as u32 >= Storage::Record as u32
    }

    /// The leaves that are counted.
    pub fn pointers(&self) -> impl Iterator<Item = Leaf> {
        self.leaves
            .iter()
            .copied()
            .filter(|leaf| leaf.scalar == Scalar::Pointer)
    }

    fn empty(storage: Storage) -> Self {
        Self {
            storage,
            width: 0,
            size: 0,
            align: 1,
            leaves: Vec::new(),
            bodies: Vec::new(),
        }
    }

    fn single(ty: TypeId, storage: Storage, width: u32, scalar: Scalar) -> Self {
        let size = match scalar {
            Scalar::Bits(bytes) => bytes,
            Scalar::Float32 => 4,
            Scalar::Float64 | Scalar::Pointer => WORD,
        };
        let leaves = vec![Leaf {
            offset: 0,
            scalar,
            ty,
            optional: false,
        }];
        Self {
            storage,
            width,
            size,
            align: size.min(WORD),
            leaves,
            bodies: Vec::new(),
        }
    }

    /// Adds a member at the end of a flat value.
    fn push(&mut self, ty: TypeId, inner: &Layout) -> Member {
        let offset = self.size.next_multiple_of(inner.align);
        let first = self.leaves.len();
        let in_sum = self.storage == Storage::FlatSum;
        self.leaves.extend(inner.leaves.iter().map(|&leaf| Leaf {
            offset: offset + leaf.offset,
            optional: leaf.optional || in_sum,
            ..leaf
        }));
        self.size = offset + inner.size;
        self.align = self.align.max(inner.align);
        Member {
            ty,
            offset,
            leaves: first..self.leaves.len(),
        }
    }
}

/// The layout of every type in a table; index it by `TypeId`. Types that never run are `Void`.
#[derive(Clone, Debug)]
pub struct Layouts(Vec<Layout>);

impl std::ops::Index<TypeId> for Layouts {
    type Output = Layout;
    fn index(&self, ty: TypeId) -> &Layout {
        &self.0[ty.index()]
    }
}

impl Layouts {
    /// Lays out every type of the table.
    pub fn new(types: &Types) -> Self {
        let recursive = Cycles::find(types);
        let mut stored = Stored {
            types,
            recursive,
            layouts: vec![None; types.ids().len()],
        };
        types.ids().for_each(|ty| stored.settle(ty));
        let mut layouts = Self(stored.layouts.into_iter().flatten().collect());
        for ty in types.ids() {
            if matches!(layouts[ty].storage, Storage::Record | Storage::Sum) {
                let object = |members: Vec<TypeId>| layouts.object(size_of::<Header>(), &members);
                layouts.0[ty.index()].bodies = member_types(types, ty).map(object).collect();
            }
        }
        layouts
    }

    /// A closure object that stores these captures: those of its code that have no value.
    pub fn closure(&self, captures: &[TypeId]) -> Body {
        self.object(size_of::<Closure>(), captures)
    }

    /// The entries of a map, or of a set if the values are `Void`.
    pub fn entry(&self, key: TypeId, value: TypeId) -> EntryLayout {
        EntryLayout::new(self[key].size as usize, self[value].size as usize)
    }

    fn object(&self, fixed_size: usize, members: &[TypeId]) -> Body {
        let mut whole = Layout {
            size: fixed_size as u32,
            ..Layout::empty(Storage::Record)
        };
        let place = |&ty| Member {
            leaves: 0..0,
            ..whole.push(ty, &self[ty])
        };
        let members = members.iter().map(place).collect();
        let pointers = whole.pointers().collect();
        Body {
            size: whole.size.next_multiple_of(WORD),
            members,
            pointers,
        }
    }
}

/// The fields of a record, or the payloads of each variant of a sum.
fn member_types(types: &Types, ty: TypeId) -> impl Iterator<Item = Vec<TypeId>> {
    let record = matches!(types.shape(ty), Some(Shape::Record(_)));
    let fields = record.then(|| types.fields(ty).iter().map(|field| field.ty).collect());
    fields.into_iter().chain(
        types
            .variants(ty)
            .iter()
            .map(|variant| variant.payloads.clone()),
    )
}

/// Works out stored values, which never needs the inside of an object.
struct Stored<'a> {
    types: &'a Types,
    recursive: Vec<bool>,
    layouts: Vec<Option<Layout>>,
}

impl Stored<'_> {
    fn settle(&mut self, ty: TypeId) {
        if self.layouts[ty.index()].is_some() {
            return;
        }
        let boxed = |storage, width| Layout::single(ty, storage, width, Scalar::Pointer);
        let bits =
            |storage, width: u32| Layout::single(ty, storage, width, Scalar::Bits(width / 8));
        let layout = match self.types[ty] {
            Type::None | Type::Void | Type::Open { .. } | Type::Count(_) => {
                Layout::empty(Storage::Void)
            }
            Type::Bool => Layout::single(ty, Storage::Bool, 0, Scalar::Bits(1)),
            Type::File => Layout::single(ty, Storage::File, 0, Scalar::Bits(WORD)),
            Type::Int(integer) => match (integer.signed, integer.bits) {
                (true, width @ ..=128) => bits(Storage::Int, width.max(8)),
                (false, width @ ..=128) => bits(Storage::UInt, width.max(8)),
                (true, width) => boxed(Storage::WideInt, width),
                (false, width) => boxed(Storage::WideUInt, width),
            },
            Type::Float(32) => Layout::single(ty, Storage::Float, 32, Scalar::Float32),
            Type::Float(64) => Layout::single(ty, Storage::Float, 64, Scalar::Float64),
            Type::Float(width) => bits(Storage::Float, width.max(8)),
            Type::Dec(digits) => boxed(Storage::Dec, digits),
            Type::Str(_) | Type::StrBuf(_) => boxed(Storage::Str, 0),
            Type::Bytes(_) | Type::BytesBuf(_) => boxed(Storage::Bytes, 0),
            Type::List(..) | Type::ListBuf(..) => boxed(Storage::List, 0),
            Type::Map(..) => boxed(Storage::Map, 0),
            Type::Set(_) => boxed(Storage::Set, 0),
            Type::Closure { .. } => boxed(Storage::Closure, 0),
            Type::Named { declaration, .. } => {
                let sum = matches!(self.types.shape(ty), Some(Shape::Sum(_)));
                // A cycle is cut at its declared types, so an `Option` of one stays flat.
                let cut = self.recursive[ty.index()] && declaration.is_some();
                let flat = if cut { None } else { self.flat(ty, sum) };
                flat.unwrap_or_else(|| boxed(if sum { Storage::Sum } else { Storage::Record }, 0))
            }
        };
        self.layouts[ty.index()] = Some(layout);
    }

    /// The flat form, if it is small enough.
    fn flat(&mut self, ty: TypeId, sum: bool) -> Option<Layout> {
        u8::try_from(self.types.variants(ty).len()).ok()?;
        let mut whole = match sum {
            true => Layout::single(ty, Storage::FlatSum, 0, Scalar::Bits(1)),
            false => Layout::empty(Storage::FlatRecord),
        };
        let mut slots: Vec<Member> = Vec::new();
        for member_types in member_types(self.types, ty) {
            let mut unused = slots.clone();
            let mut body = Body::default();
            for member in member_types {
                if let Some(shared) = unused.iter().position(|slot| slot.ty == member) {
                    body.members.push(unused.remove(shared));
                    continue;
                }
                self.settle(member);
                slots.push(whole.push(member, self.layouts[member.index()].as_ref()?));
                body.members.extend(slots.last().cloned());
                if whole.size as usize > MAX_FLAT_SIZE || whole.leaves.len() > MAX_FLAT_LEAVES {
                    return None;
                }
            }
            whole.bodies.push(body);
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        whole
            .bodies
            .iter_mut()
            .for_each(|body| body.size = whole.size);
        Some(whole)
    }
}

/// Finds the types that contain themselves, by Tarjan's search for strongly connected components.
struct Cycles<'a> {
    types: &'a Types,
    /// The lowest position on `open` that each visited type reaches; `DONE` once it has left.
    reach: Vec<Option<usize>>,
    open: Vec<TypeId>,
    recursive: Vec<bool>,
}

impl Cycles<'_> {
    const DONE: usize = usize::MAX;

    fn find(types: &Types) -> Vec<bool> {
        let count = types.ids().len();
        let (reach, recursive) = (vec![None; count], vec![false; count]);
        let mut search = Cycles {
            types,
            reach,
            open: Vec::new(),
            recursive,
        };
        for ty in types.ids() {
            search.visit(ty);
        }
        search.recursive
    }

    fn visit(&mut self, ty: TypeId) -> usize {
        if let Some(reach) = self.reach[ty.index()] {
            return reach;
        }
        let position = self.open.len();
        self.open.push(ty);
        self.reach[ty.index()] = Some(position);
        let members = member_types(self.types, ty).flatten();
        let lowest = members
            .map(|member| self.visit(member))
            .min()
            .unwrap_or(Self::DONE);
        self.recursive[ty.index()] = lowest <= position;
        if lowest < position {
            self.reach[ty.index()] = Some(lowest);
            return lowest;
        }
        for closed in self.open.drain(position..) {
            self.reach[closed.index()] = Some(Self::DONE);
        }
        Self::DONE
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Field, NodeId, Variant};

    fn named(types: &mut Types, name: &str, declaration: Option<NodeId>) -> TypeId {
        types.intern(Type::Named {
            name: name.to_owned(),
            declaration,
            args: Vec::new(),
        })
    }

    fn record(fields: &[TypeId]) -> Shape {
        Shape::Record(
            fields
                .iter()
                .map(|&ty| Field {
                    name: String::new(),
                    ty,
                })
                .collect(),
        )
    }

    fn sum(variants: &[&[TypeId]]) -> Shape {
        let variant = |payloads: &&[_]| Variant {
            name: String::new(),
            payloads: payloads.to_vec(),
        };
        Shape::Sum(variants.iter().map(variant).collect())
    }

    fn offsets(body: &Body) -> Vec<u32> {
        body.members.iter().map(|member| member.offset).collect()
    }

    #[test]
    fn variants_share_slots_of_one_type_only() {
        let mut types = Types::default();
        let ink = named(&mut types, "Ink", Some(NodeId(0)));
        let (int, text) = (TypeId::INT, TypeId::STR);
        types.set_shape(ink, sum(&[&[], &[int], &[text, int, int]]));
        let layout = &Layouts::new(&types)[ink];
        assert_eq!((layout.storage, layout.size), (Storage::FlatSum, 32));
        assert_eq!(offsets(&layout.bodies[1]), [8]);
        assert_eq!(offsets(&layout.bodies[2]), [16, 8, 24]);
        assert!(layout.pointers().eq([layout.leaves[2]]) && layout.leaves[2].optional);
    }

    #[test]
    fn a_cycle_boxes_its_declared_types_and_nothing_around_them() {
        let mut types = Types::default();
        let [holder, node, edge] =
            ["Holder", "Node", "Edge"].map(|name| named(&mut types, name, Some(NodeId(0))));
        let option = named(&mut types, "Option", None);
        types.set_shape(holder, record(&[node]));
        types.set_shape(node, record(&[TypeId::BOOL, option]));
        types.set_shape(option, sum(&[&[], &[edge]]));
        types.set_shape(edge, record(&[node]));
        let layouts = Layouts::new(&types);
        let boxed = [holder, node, edge, option].map(|ty| layouts[ty].is_boxed());
        assert_eq!(boxed, [false, true, true, false]);
        let body = &layouts[node].bodies[0];
        assert_eq!(
            (body.size, offsets(body), body.pointers[0].offset),
            (32, vec![8, 16], 24)
        );
    }

    #[test]
    fn a_record_is_boxed_beyond_the_flat_size() {
        for (fields, boxed) in [(8, false), (9, true)] {
            let mut types = Types::default();
            let row = named(&mut types, "Row", Some(NodeId(0)));
            types.set_shape(row, record(&vec![TypeId::FLOAT; fields]));
            assert_eq!(Layouts::new(&types)[row].is_boxed(), boxed);
        }
    }
}

//! Types, interned, and the fields and variants of the named ones.

use crate::{NodeId, Simple, TypeId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

const MAX_TEXT_BYTES: usize = 1000;

/// The signedness and width of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct IntType {
    pub signed: bool,
    pub bits: u32,
}

/// A type. Aliases, constraints, `ISize` and `USize` are gone after checking.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// The node has no type, or its type could not be found.
    None,
    Void,
    Bool,
    Int(IntType),
    /// Its width in bits.
    Float(u32),
    /// Its significant digits.
    Dec(u32),
    /// With a capacity, if fixed; so are the next five.
    Str(Option<u32>),
    Bytes(Option<u32>),
    StrBuf(Option<u32>),
    BytesBuf(Option<u32>),
    List(TypeId, Option<u32>),
    ListBuf(TypeId, Option<u32>),
    Map(TypeId, TypeId),
    Set(TypeId),
    Closure {
        params: Vec<TypeId>,
        result: TypeId,
    },
    File,
    /// A record or a sum, `Option` and `Result` included; see `Types::shape`. The declaration tells
    /// namesakes apart, and is absent for the predeclared ones.
    Named {
        name: String,
        declaration: Option<NodeId>,
        args: Vec<TypeId>,
    },
    /// For `check` alone, never on code that runs: a type parameter `T`, or a type such as `Int(N)`
    /// that is not concrete yet.
    Open {
        name: String,
        args: Vec<TypeId>,
    },
    /// A number as the argument of a type.
    Count(u32),
}

/// What a named type is made of.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Record(Vec<Field>),
    Sum(Vec<Variant>),
}

/// A field of a record.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: TypeId,
}

/// A variant of a sum.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Variant {
    pub name: String,
    pub payloads: Vec<TypeId>,
}

/// The table of types. After checking, every concrete named type in it has its shape.
#[derive(Clone, Debug)]
pub struct Types {
    interned: IndexSet<Type, FxBuildHasher>,
    shapes: FxHashMap<TypeId, Shape>,
}

impl Type {
    /// The types that it is written with.
    pub fn arguments(&self) -> Vec<TypeId> {
        match self {
            Type::List(element, _) | Type::ListBuf(element, _) | Type::Set(element) => {
                vec![*element]
            }
            Type::Map(key, value) => vec![*key, *value],
            Type::Closure { params, result } => [params, &[*result][..]].concat(),
            Type::Named { args, .. } | Type::Open { args, .. } => args.clone(),
            _ => Vec::new(),
        }
    }
}

impl Shape {
    /// The type of every field or payload.
    pub fn parts(&self) -> Vec<TypeId> {
        match self {
            Shape::Record(fields) => fields.iter().map(|field| field.ty).collect(),
            Shape::Sum(variants) => {
                let payloads = variants.iter().flat_map(|variant| &variant.payloads);
                payloads.copied().collect()
            }
        }
    }
}

/// The types that every table begins with.
impl TypeId {
    pub const NONE: Self = Self(0);
    pub const VOID: Self = Self(1);
    pub const BOOL: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const FLOAT: Self = Self(4);
    pub const STR: Self = Self(5);
    pub const FILE: Self = Self(6);
    const INT_LIST: Self = Self(7);
    const STR_LIST: Self = Self(8);
}

impl Default for Types {
    fn default() -> Self {
        // In the order of the constants of `TypeId`.
        let common = [
            Type::None,
            Type::Void,
            Type::Bool,
            Type::Int(IntType {
                signed: true,
                bits: 64,
            }),
            Type::Float(64),
            Type::Str(None),
            Type::File,
            Type::List(TypeId::INT, None),
            Type::List(TypeId::STR, None),
        ];
        Self {
            interned: common.into_iter().collect(),
            shapes: FxHashMap::default(),
        }
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;
    fn index(&self, id: TypeId) -> &Type {
        &self.interned[id.index()]
    }
}

impl Types {
    /// The id of a type.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        TypeId::new(self.interned.insert_full(ty).0)
    }

    /// The id of a type in a builtin's signature; the first, where a parameter takes two.
    pub fn simple(&mut self, simple: Simple) -> TypeId {
        match simple {
            Simple::Void => TypeId::VOID,
            Simple::Bool => TypeId::BOOL,
            Simple::Int => TypeId::INT,
            Simple::Float => TypeId::FLOAT,
            Simple::Str | Simple::TextOrBytes | Simple::PathOrFile => TypeId::STR,
            Simple::File => TypeId::FILE,
            Simple::IntList | Simple::AnyBytes => TypeId::INT_LIST,
            Simple::StrList => TypeId::STR_LIST,
            Simple::ByteList => {
                let (signed, bits) = (false, 8);
                let byte = self.intern(Type::Int(IntType { signed, bits }));
                self.intern(Type::List(byte, None))
            }
        }
    }

    /// Whether an argument of this type is the [`Simple::alternative`] of its parameter.
    pub fn is_alternative(&self, ty: TypeId) -> bool {
        !matches!(self[ty], Type::Str(_) | Type::List(TypeId::INT, _))
    }

    /// Every type so far; each comes after its arguments.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = TypeId> + use<> {
        (0..self.interned.len()).map(TypeId::new)
    }

    /// Records what a named type is made of.
    pub fn set_shape(&mut self, id: TypeId, shape: Shape) {
        self.shapes.insert(id, shape);
    }

    /// What a named type is made of.
    pub fn shape(&self, id: TypeId) -> Option<&Shape> {
        self.shapes.get(&id)
    }

    /// The fields of a record; none for another type.
    pub fn fields(&self, id: TypeId) -> &[Field] {
        match self.shape(id) {
            Some(Shape::Record(fields)) => fields,
            _ => &[],
        }
    }

    /// The variants of a sum; none for another type.
    pub fn variants(&self, id: TypeId) -> &[Variant] {
        match self.shape(id) {
            Some(Shape::Sum(variants)) => variants,
            _ => &[],
        }
    }

    /// The signedness and width, if it is an integer type.
    pub fn integer(&self, id: TypeId) -> Option<IntType> {
        match self[id] {
            Type::Int(integer) => Some(integer),
            _ => None,
        }
    }

    /// The type of the elements of a list, a list builder or a set.
    pub fn element(&self, id: TypeId) -> Option<TypeId> {
        match self[id] {
            Type::List(element, _) | Type::ListBuf(element, _) | Type::Set(element) => {
                Some(element)
            }
            _ => None,
        }
    }

    /// The type as a program would write it; empty for `Type::None`. Types share their parts, so the
    /// full text can be huge: arguments past `MAX_TEXT_BYTES` read `..`.
    pub fn text(&self, id: TypeId) -> String {
        let mut text = String::new();
        self.write(id, &mut text, 0);
        text
    }

    /// `depth` counts the closure types around this one, whose own text follows it.
    fn write(&self, id: TypeId, out: &mut String, depth: usize) {
        if out.len() + depth * " closure()".len() > MAX_TEXT_BYTES {
            return out.push_str("..");
        }
        let unless = |usual, width: u32| Some(width).filter(|&width| width != usual);
        let (name, args, count) = match &self[id] {
            Type::None => return,
            Type::Count(count) => return out.push_str(&count.to_string()),
            Type::Void => ("Void", vec![], None),
            Type::Bool => ("Bool", vec![], None),
            Type::File => ("File", vec![], None),
            Type::Int(IntType { signed: true, bits }) => ("Int", vec![], unless(64, *bits)),
            Type::Int(IntType { bits, .. }) => ("UInt", vec![], unless(64, *bits)),
            Type::Float(bits) => ("Float", vec![], unless(64, *bits)),
            Type::Dec(digits) => ("Dec", vec![], unless(34, *digits)),
            Type::Str(capacity) => ("Str", vec![], *capacity),
            Type::Bytes(capacity) => ("Bytes", vec![], *capacity),
            Type::StrBuf(capacity) => ("StrBuf", vec![], *capacity),
            Type::BytesBuf(capacity) => ("BytesBuf", vec![], *capacity),
            Type::List(element, capacity) => ("List", vec![*element], *capacity),
            Type::ListBuf(element, capacity) => ("ListBuf", vec![*element], *capacity),
            Type::Map(key, value) => ("Map", vec![*key, *value], None),
            Type::Set(element) => ("Set", vec![*element], None),
            Type::Named { name, args, .. } | Type::Open { name, args } => {
                (name.as_str(), args.clone(), None)
            }
            Type::Closure { params, result } => {
                self.write(*result, out, depth + 1);
                (" closure", params.clone(), None)
            }
        };
        out.push_str(name);
        if args.is_empty() && count.is_none() && !matches!(self[id], Type::Closure { .. }) {
            return;
        }
        out.push('(');
        let mut separator = "";
        for arg in args {
            out.push_str(std::mem::replace(&mut separator, ", "));
            self.write(arg, out, depth);
        }
        if let Some(count) = count {
            out.extend([separator, &count.to_string()]);
        }
        out.push(')');
    }
}

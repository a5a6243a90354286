//! Types, interned, and the fields and variants of the named ones.

use crate::{NodeId, Simple, TypeId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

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
    pub(crate) fn arguments(&self) -> Vec<TypeId> {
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
    pub(crate) fn parts(&self) -> Vec<TypeId> {
        match self {
            Shape::Record(fields) => fields.iter().map(|field| field.ty).collect(),
            Shape::Sum(variants) => {
                let payloads = variants.iter().flat_map(|variant| &variant.payloads);
                payloads.copied().collect()
            }
        }
    }
}

impl TypeId {
    pub const NONE: Self = Self(0);
    pub const VOID: Self = Self(1);
    pub const BOOL: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const FLOAT: Self = Self(4);
    pub const STR: Self = Self(5);
    pub const FILE: Self = Self(6);
    pub const INT_LIST: Self = Self(7);
    pub const STR_LIST: Self = Self(8);
}

impl From<Simple> for TypeId {
    fn from(simple: Simple) -> Self {
        match simple {
            Simple::Void => Self::VOID,
            Simple::Bool => Self::BOOL,
            Simple::Int => Self::INT,
            Simple::Float => Self::FLOAT,
            Simple::Str => Self::STR,
            Simple::File => Self::FILE,
            Simple::IntList => Self::INT_LIST,
            Simple::StrList => Self::STR_LIST,
        }
    }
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

    /// The type as a program would write it; empty for `Type::None`.
    pub fn text(&self, id: TypeId) -> String {
        match &self[id] {
            Type::None => String::new(),
            Type::Void => "Void".to_owned(),
            Type::Bool => "Bool".to_owned(),
            Type::File => "File".to_owned(),
            Type::Count(count) => count.to_string(),
            Type::Int(IntType { signed, bits }) => {
                let name = if *signed { "Int" } else { "UInt" };
                self.applied(name, &[], Some(*bits).filter(|&bits| bits != 64))
            }
            Type::Float(bits) => self.applied("Float", &[], Some(*bits).filter(|&bits| bits != 64)),
            Type::Dec(digits) => {
                self.applied("Dec", &[], Some(*digits).filter(|&digits| digits != 34))
            }
            Type::Str(capacity) => self.applied("Str", &[], *capacity),
            Type::Bytes(capacity) => self.applied("Bytes", &[], *capacity),
            Type::StrBuf(capacity) => self.applied("StrBuf", &[], *capacity),
            Type::BytesBuf(capacity) => self.applied("BytesBuf", &[], *capacity),
            Type::List(element, capacity) => self.applied("List", &[*element], *capacity),
            Type::ListBuf(element, capacity) => self.applied("ListBuf", &[*element], *capacity),
            Type::Map(key, value) => self.applied("Map", &[*key, *value], None),
            Type::Set(element) => self.applied("Set", &[*element], None),
            Type::Named { name, args, .. } | Type::Open { name, args } => {
                self.applied(name, args, None)
            }
            Type::Closure { params, result } => {
                let params: Vec<_> = params.iter().map(|&param| self.text(param)).collect();
                format!("{} closure({})", self.text(*result), params.join(", "))
            }
        }
    }

    fn applied(&self, name: &str, args: &[TypeId], count: Option<u32>) -> String {
        let mut args: Vec<_> = args.iter().map(|&arg| self.text(arg)).collect();
        args.extend(count.map(|count| count.to_string()));
        if args.is_empty() {
            return name.to_owned();
        }
        format!("{name}({})", args.join(", "))
    }
}

//! A known value together with its type, as the runtime's printer and key order see it.

use super::Value;
use crate::{Graph, Shape as Declared, Type, TypeId, Types};
use resid_runtime::view::{Shape, View};
use resid_runtime::{number, show, text};

/// A value and its type.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    types: &'a Types,
    pub ty: TypeId,
    pub value: &'a Value,
}

impl<'a> Typed<'a> {
    /// A value of this type.
    pub fn new(types: &'a Types, ty: TypeId, value: &'a Value) -> Self {
        Self { types, ty, value }
    }

    /// Its outermost layer, which borrows from the value and not from this handle.
    pub fn into_shape(self) -> Shape<'a> {
        match (self.value, &self.types[self.ty]) {
            (_, Type::File) => Shape::Opaque("<file>".into()),
            (Value::Closure(..), _) => Shape::Opaque("<closure>".into()),
            (Value::Bool(flag), _) => Shape::Bool(*flag),
            (Value::Int(number), _) => Shape::Int((*number).into()),
            (Value::UInt(number), _) => Shape::UInt((*number).into()),
            (Value::Float(number), Type::Float(..64)) => Shape::Float32(*number as f32),
            (Value::Float(number), _) => Shape::Float(*number),
            (Value::Wide(_) | Value::Quad(_) | Value::Dec(_), _) => Shape::Number,
            (Value::Text(text), Type::Bytes(_) | Type::BytesBuf(_)) => {
                Shape::Bytes(text.as_bytes().into())
            }
            (Value::Text(text), _) => Shape::Str(text.as_bytes().into()),
            (Value::List(_), _) => Shape::List,
            (Value::Map(_), Type::Set(_)) => Shape::Set,
            (Value::Map(_), _) => Shape::Map,
            (Value::Record(_), Type::Named { name, .. }) => Shape::Record(name),
            (Value::Variant(tag, _), _) => {
                let variant = self.types.variants(self.ty).get(*tag as usize);
                Shape::Variant(variant.map_or("", |variant| &variant.name))
            }
            (Value::Void | Value::Record(_), _) => Shape::Opaque("void".into()),
        }
    }
}

impl Value {
    /// The value as an f-string would nest it, without `Show` instances, and cut short with `...`
    /// after about `limit` bytes. The cost follows the limit, however large the value.
    pub fn show(&self, graph: &Graph, ty: TypeId, limit: usize) -> String {
        let text = show::preview(Typed::new(&graph.types, ty, self), limit);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// The same with `"` and `\` escaped in each text, so that a reader can tell where that ends.
    pub fn quote(&self, graph: &Graph, ty: TypeId, limit: usize) -> String {
        let typed = Typed::new(&graph.types, ty, self);
        let text = show::preview(Quoted { typed, limit }, limit);
        String::from_utf8_lossy(&text).into_owned()
    }
}

/// A value whose texts are escaped, and each cut at `limit` bytes before that.
struct Quoted<'a> {
    typed: Typed<'a>,
    limit: usize,
}

impl<'a> View for Quoted<'a> {
    type Parts = Box<dyn Iterator<Item = Self> + 'a>;

    fn shape(&self) -> Shape<'_> {
        match self.typed.into_shape() {
            Shape::Str(bytes) => {
                let kept = text::fit(&bytes, self.limit.min(bytes.len()) as i64);
                let cut = if kept.len() < bytes.len() { "..." } else { "" };
                let kept = String::from_utf8_lossy(kept);
                let kept = kept.replace('\\', "\\\\").replace('"', "\\\"");
                Shape::Opaque(format!("\"{kept}\"{cut}").into())
            }
            shape => shape,
        }
    }

    fn parts(&self) -> Self::Parts {
        let limit = self.limit;
        Box::new(self.typed.parts().map(move |typed| Self { typed, limit }))
    }

    fn field_name(&self, index: usize) -> &str {
        self.typed.field_name(index)
    }

    fn number_text(&self, radix: u32) -> String {
        self.typed.number_text(radix)
    }
}

impl Types {
    /// The type of a value's part: an element, a field, or a payload of the given variant. The parts
    /// of a map are each key and then its value.
    pub fn part(&self, whole: TypeId, variant: u32, index: usize) -> TypeId {
        let part = match (&self[whole], self.shape(whole)) {
            (&Type::Map(key, value), _) => Some([key, value][index % 2]),
            (_, Some(Declared::Record(fields))) => fields.get(index).map(|field| field.ty),
            (_, Some(Declared::Sum(variants))) => variants
                .get(variant as usize)
                .and_then(|it| it.payloads.get(index).copied()),
            _ => self.element(whole),
        };
        part.unwrap_or(TypeId::NONE)
    }
}

impl<'a> View for Typed<'a> {
    type Parts = Box<dyn Iterator<Item = Self> + 'a>;

    fn shape(&self) -> Shape<'_> {
        self.into_shape()
    }

    fn parts(&self) -> Self::Parts {
        let Self { types, ty, value } = *self;
        let variant = if let Value::Variant(tag, _) = value {
            *tag
        } else {
            0
        };
        let typed = move |(index, part)| Self::new(types, types.part(ty, variant, index), part);
        match (value, &types[ty]) {
            (Value::Map(map), Type::Set(_)) => {
                Box::new(map.iter().map(move |(key, _)| typed((0, key))))
            }
            (Value::Map(map), _) => Box::new(
                map.iter()
                    .flat_map(|(key, value)| [(0, key), (1, value)])
                    .map(typed),
            ),
            _ => Box::new(value.parts().iter().enumerate().map(typed)),
        }
    }

    fn field_name(&self, index: usize) -> &str {
        self.types
            .fields(self.ty)
            .get(index)
            .map_or("", |field| &field.name)
    }

    fn number_text(&self, radix: u32) -> String {
        match (self.value, &self.types[self.ty]) {
            (Value::Wide(number), _) => number.to_str_radix(radix),
            (Value::Quad(bits), _) => number::quad_text(**bits),
            (Value::Dec(number), Type::Dec(digits)) => number.text(*digits),
            _ => String::new(),
        }
    }
}

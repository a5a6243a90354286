//! One way to look at a value, wherever it lives: in a program's heap, in the compiler, or in the
//! memory of a debugged process. Printing and key order are written once against it.

use alloc::borrow::Cow;
use alloc::string::String;

/// The outermost layer of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape<'a> {
    Bool(bool),
    Int(i128),
    UInt(u128),
    Float(f64),
    /// Also a `Float(16)`, widened.
    Float32(f32),
    /// An integer beyond 128 bits, a `Dec` or a `Float(128)`: see [`View::number_text`].
    Number,
    Str(Cow<'a, [u8]>),
    Bytes(Cow<'a, [u8]>),
    /// Text that stands for the value as it is, such as `<closure>`.
    Opaque(Cow<'a, str>),
    List,
    Set,
    Map,
    /// A record with this type name.
    Record(&'a str),
    /// The variant with this name.
    Variant(&'a str),
}

/// A cheap handle to a value and its type.
pub trait View: Sized {
    type Parts: Iterator<Item = Self>;

    fn shape(&self) -> Shape<'_>;

    /// Elements, fields or payloads; for a map, each key and then its value. Maps and sets give
    /// theirs in canonical order. Asked only of shapes that have parts.
    fn parts(&self) -> Self::Parts;

    /// The name of a record's field.
    fn field_name(&self, index: usize) -> &str;

    /// The text of a [`Shape::Number`]; only an integer heeds the radix. It is the view that calls
    /// the `number` module, so that a program without such types does not link it.
    fn number_text(&self, radix: u32) -> String;
}

impl Shape<'_> {
    /// Whether values of this shape hold other values.
    pub fn has_parts(&self) -> bool {
        matches!(
            self,
            Shape::List | Shape::Set | Shape::Map | Shape::Record(_) | Shape::Variant(_)
        )
    }
}

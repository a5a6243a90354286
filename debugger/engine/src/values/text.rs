//! Writes values with the runtime's own printer, by giving it a view that reads as it goes.

use std::borrow::Cow;
use std::rc::Rc;

use resid_graph::{Type, TypeId, Typed, Value};
use resid_runtime::number::Width;
use resid_runtime::show;
use resid_runtime::view::{Shape, View};

use super::{Contents, Reader, Run};
use crate::stack::Activation;
use crate::{Datum, Location, Style};

/// The most that one value is written at, whatever its style allows.
const MAX_LIMIT: usize = 64 << 20;

impl Reader<'_> {
    /// The name and the text of each argument of a frame.
    pub fn arguments(&self, frame: Activation, style: Style) -> Vec<(String, String)> {
        let (program, graph) = (self.program, self.graph());
        let params = graph.params(frame.function(program)).iter();
        let argument = |&param| {
            let text = self.text(&frame.datum(program, param), style);
            (graph.name_text(param).to_owned(), text)
        };
        params
            .filter(|&&it| !graph.is_hidden(it))
            .map(argument)
            .collect()
    }

    /// The start of a value, as far as it fits.
    pub(super) fn preview(&self, datum: &Datum, style: Style) -> String {
        let style = Style {
            limit: style.limit.min(MAX_LIMIT),
            ..style
        };
        String::from_utf8_lossy(&show::preview(Shown::new(self, datum, style), style.limit))
            .into_owned()
    }
}

/// A value whose outermost layer has been read.
#[derive(Clone)]
struct Shown<'a> {
    reader: &'a Reader<'a>,
    style: Style,
    ty: TypeId,
    /// Absent if the value is written as its label alone.
    contents: Option<Rc<Contents>>,
    label: String,
}

impl<'a> Shown<'a> {
    fn new(reader: &'a Reader<'a>, datum: &Datum, style: Style) -> Self {
        let graph = reader.graph();
        let contents = reader.open(datum).and_then(|contents| match contents {
            // A few bytes more than can show, so that the printer sees that there are more.
            Contents::Text { bytes, .. } => {
                let len = bytes
                    .len
                    .min(style.limit.max(show::LEAST_LEAF) + char::MAX.len_utf8());
                Ok(Contents::Whole(Value::bytes(
                    reader.bytes(Run { len, ..bytes })?,
                )))
            }
            other => Ok(other),
        });
        let (contents, label) = match contents {
            Err(reason) => (None, format!("<{reason}>")),
            Ok(Contents::Closure(code, captures)) => {
                let label = format!("<lambda at {}>", Location::of(graph, code));
                (
                    (!captures.is_empty()).then_some(Contents::Closure(code, captures)),
                    label,
                )
            }
            Ok(Contents::Whole(value)) => {
                match in_radix(&value, &graph.types[datum.ty], style.radix) {
                    Some(digits) => (None, digits),
                    None => (Some(Contents::Whole(value)), String::new()),
                }
            }
            Ok(other) => (Some(other), String::new()),
        };
        Self {
            reader,
            style,
            ty: datum.ty,
            contents: contents.map(Rc::new),
            label,
        }
    }

    fn typed(&self) -> Option<Typed<'_>> {
        match self.contents.as_deref()? {
            Contents::Whole(value) => Some(Typed::new(&self.reader.graph().types, self.ty, value)),
            _ => None,
        }
    }
}

/// An integer with a prefix, unless the radix is 10. As in gdb, a negative one shows its bits.
fn in_radix(value: &Value, ty: &Type, radix: u32) -> Option<String> {
    let (prefix, &Type::Int(integer)) = (
        ["0b", "0o", "0x"][[2, 8, 16].iter().position(|&it| it == radix)?],
        ty,
    ) else {
        return None;
    };
    let bits = Width {
        bits: integer.bits,
        signed: false,
    }
    .wrap(value.to_bigint()?);
    Some(format!("{prefix}{}", bits.to_str_radix(radix)))
}

impl<'a> View for Shown<'a> {
    type Parts = Box<dyn Iterator<Item = Self> + 'a>;

    fn shape(&self) -> Shape<'_> {
        let types = &self.reader.graph().types;
        match (self.contents.as_deref(), &types[self.ty]) {
            (Some(Contents::Whole(value)), _) => Typed::new(types, self.ty, value).into_shape(),
            (Some(Contents::List(_)), _) => Shape::List,
            (Some(Contents::Map(_)), Type::Set(_)) => Shape::Set,
            (Some(Contents::Map(_)), _) => Shape::Map,
            (Some(Contents::Closure(..)), _) => Shape::Record(&self.label),
            (Some(&Contents::Members(variant, _)), Type::Named { name, .. }) => {
                let variant = types.variants(self.ty).get(variant as usize);
                variant.map_or(Shape::Record(name), |variant| Shape::Variant(&variant.name))
            }
            _ => Shape::Opaque(Cow::Borrowed(&self.label)),
        }
    }

    fn parts(&self) -> Self::Parts {
        let Self {
            reader, style, ty, ..
        } = *self;
        let Some(contents) = self.contents.clone() else {
            return Box::new(std::iter::empty());
        };
        let types = &reader.graph().types;
        let show = move |datum: Datum| Shown::new(reader, &datum, style);
        if contents.is_map() {
            // Each entry takes three characters or more.
            let entries = reader.entries(&contents, ty, 0..contents.len().min(style.limit / 3 + 2));
            let width = if matches!(types[ty], Type::Set(_)) {
                1
            } else {
                2
            };
            return Box::new(
                entries
                    .into_iter()
                    .flat_map(move |entry| entry.into_iter().take(width))
                    .map(show),
            );
        }
        Box::new(
            (0..)
                .map_while(move |index| contents.part(reader, ty, index))
                .map(show),
        )
    }

    fn field_name(&self, index: usize) -> &str {
        let name = self
            .contents
            .as_deref()
            .and_then(|it| self.reader.member_name(it, self.ty, index));
        name.unwrap_or_default()
    }

    fn number_text(&self, radix: u32) -> String {
        self.typed()
            .map(|number| number.number_text(radix))
            .unwrap_or_default()
    }
}

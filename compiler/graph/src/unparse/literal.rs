//! Known values in the notation of source, which differs from how they print: text is escaped,
//! floats have a point, and records name their fields with a dot.

use crate::{Graph, NodeId, Type, TypeId, Typed, Value};
use resid_runtime::text::fit;
use resid_runtime::view::{Shape, View};

const CUT: &str = "...";
const CLOSURE_ROOM: usize = 32;

/// The value in about `limit` bytes, with closures left unsaid.
pub(super) fn text(graph: &Graph, ty: TypeId, value: &Value, limit: usize) -> String {
    with_closures(graph, ty, value, limit, &|_, _| format!("lambda({CUT})"))
}

/// The same, where `closure` words a closure from its code and the text of each capture.
pub(super) fn with_closures(
    graph: &Graph,
    ty: TypeId,
    value: &Value,
    limit: usize,
    closure: &dyn Fn(NodeId, Vec<String>) -> String,
) -> String {
    let mut literal = Literal {
        graph,
        closure,
        limit,
        text: String::new(),
    };
    literal.value(Typed::new(&graph.types, ty, value));
    literal.text
}

/// Text as it stands between double quotes.
pub(super) fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' | '\n' | '\t' | '\r' => text.extend(character.escape_default()),
                '\0'..' ' | '\x7f' => text.push_str(&format!("\\x{:02x}", character as u8)),
                _ => text.push(character),
            }
        }
        text.push_str(&chunk.invalid().escape_ascii().to_string());
    }
    text
}

struct Literal<'a> {
    graph: &'a Graph,
    closure: &'a dyn Fn(NodeId, Vec<String>) -> String,
    limit: usize,
    text: String,
}

impl Literal<'_> {
    fn value(&mut self, typed: Typed<'_>) {
        let graph = self.graph;
        let room = self.limit.saturating_sub(self.text.len());
        let ty = &graph.types[typed.ty];
        let leaf = match (typed.value, typed.into_shape()) {
            (Value::Closure(code, captured), _) => self.closure(*code, captured, room),
            (_, Shape::Float(number)) => float(number.to_string()),
            (_, Shape::Float32(number)) => float(number.to_string()),
            (Value::Dec(_), _) => typed.number_text(10) + "m",
            (_, Shape::Str(bytes)) if matches!(ty, Type::StrBuf(_)) => {
                format!("StrBuf().push({})", quoted(&bytes, room))
            }
            (_, Shape::Str(bytes)) => quoted(&bytes, room),
            (Value::List(items), _) if matches!(ty, Type::ListBuf(..)) && items.is_empty() => {
                "ListBuf()".to_owned()
            }
            (_, shape) if shape.has_parts() => return self.parts(typed, &shape),
            (value, _) => value.show(graph, typed.ty, room),
        };
        self.text.push_str(&leaf);
    }

    fn closure(&self, code: NodeId, captured: &[Value], room: usize) -> String {
        // Each level gives up some room, which ends a chain of closures that capture each other.
        let mut room = room.saturating_sub(CLOSURE_ROOM);
        let captures = self.graph.captures(code).iter().zip(captured);
        let texts = captures.map(|(&capture, value)| {
            let ty = self.graph.ty(capture);
            let text = match room {
                0 => CUT.to_owned(),
                _ => with_closures(self.graph, ty, value, room, self.closure),
            };
            room = room.saturating_sub(text.len());
            text
        });
        (self.closure)(code, texts.collect())
    }

    fn parts(&mut self, typed: Typed<'_>, shape: &Shape<'_>) {
        let (name, opening, closing) = match *shape {
            Shape::List => ("", "[", "]"),
            Shape::Record(name) => (name, " {", "}"),
            Shape::Variant(name) if typed.value.parts().is_empty() => (name, "", ""),
            Shape::Variant(name) => (name, "(", ")"),
            _ => ("", "{", "}"),
        };
        self.text.extend([name, opening]);
        for (position, part) in typed.parts().enumerate() {
            self.text.push_str(match position {
                0 => "",
                _ if *shape == Shape::Map && position % 2 == 1 => ": ",
                _ => ", ",
            });
            if self.text.len() > self.limit {
                self.text.push_str(CUT);
                break;
            }
            if let Shape::Record(_) = shape {
                self.text.extend([".", typed.field_name(position), " = "]);
            }
            self.value(part);
        }
        self.text.push_str(closing);
    }
}

fn quoted(bytes: &[u8], room: usize) -> String {
    let kept = fit(bytes, room as i64);
    let cut = if kept.len() < bytes.len() { CUT } else { "" };
    format!("\"{}\"{cut}", escaped(kept))
}

/// Rust's digits have no exponent, as the language demands.
fn float(digits: String) -> String {
    match digits.as_str() {
        "inf" => "(1.0 / 0.0)".to_owned(),
        "-inf" => "(-1.0 / 0.0)".to_owned(),
        "NaN" => "(0.0 / 0.0)".to_owned(),
        _ if digits.contains('.') => digits,
        _ => digits + ".0",
    }
}

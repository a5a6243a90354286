//! The one printer of values. It keeps its own stack, so a chain of any length prints.

use crate::view::{Shape, View};
use crate::{float, text};
use alloc::vec::Vec;
use core::convert::Infallible;

const CUT: &[u8] = b"...";

/// Appends a value as it appears inside another: text is quoted.
///
/// `custom` sees the value and each part of it first. It may append the result of a `Show`
/// instance and answer `true`, or end the printing with an error.
pub fn show<V: View, E>(
    value: V,
    out: &mut Vec<u8>,
    custom: impl FnMut(&V, &mut Vec<u8>) -> Result<bool, E>,
) -> Result<(), E> {
    Printer {
        out,
        end: usize::MAX,
        open: Vec::new(),
    }
    .print(value, custom)
}

/// A value in about `limit` bytes, without `Show` instances. What is left out reads `...`, and is
/// never looked at; brackets still close.
pub fn preview<V: View>(value: V, limit: usize) -> Vec<u8> {
    let mut out = Vec::new();
    let printer = Printer {
        out: &mut out,
        end: limit,
        open: Vec::new(),
    };
    let Ok(()) = printer.print(value, |_, _| Ok::<_, Infallible>(false));
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Brackets {
    List,
    Set,
    Map,
    Record,
    Variant,
}

/// A value whose parts are being printed.
struct Open<V: View> {
    value: V,
    brackets: Brackets,
    parts: V::Parts,
    printed: usize,
}

struct Printer<'a, V: View> {
    out: &'a mut Vec<u8>,
    /// The size of `out` at which parts begin to be left out.
    end: usize,
    open: Vec<Open<V>>,
}

impl<V: View> Printer<'_, V> {
    fn print<E>(
        mut self,
        value: V,
        mut custom: impl FnMut(&V, &mut Vec<u8>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let mut next = Some(value);
        while let Some(value) = next {
            if !custom(&value, self.out)?
                && let Some(brackets) = self.begin(&value)
            {
                self.open.push(Open {
                    parts: value.parts(),
                    value,
                    brackets,
                    printed: 0,
                });
            }
            next = self.advance();
        }
        Ok(())
    }

    /// Prints a value without parts, or the opening of one with them.
    fn begin(&mut self, value: &V) -> Option<Brackets> {
        let (opening, brackets) = match value.shape() {
            Shape::List => ("[", Brackets::List),
            Shape::Set => ("{", Brackets::Set),
            Shape::Map => ("{", Brackets::Map),
            Shape::Record(name) => (name, Brackets::Record),
            Shape::Variant(name) => (name, Brackets::Variant),
            leaf => {
                self.leaf(value, leaf);
                return None;
            }
        };
        self.out.extend_from_slice(opening.as_bytes());
        Some(brackets)
    }

    fn leaf(&mut self, value: &V, shape: Shape<'_>) {
        let room = self.end.saturating_sub(self.out.len());
        let out = &mut *self.out;
        match shape {
            Shape::Bool(flag) => out.extend_from_slice(if flag { b"true" } else { b"false" }),
            Shape::Int(number) => write_integer(number, out),
            Shape::UInt(number) => out.extend(itoa::Buffer::new().format(number).as_bytes()),
            Shape::Float(number) => out.extend(float::text(number).as_bytes()),
            Shape::Float32(number) => out.extend(float::text32(number).as_bytes()),
            Shape::Number => {
                let digits = value.number_text(10);
                write_cut(digits.as_bytes(), room, out, |kept, out| out.extend(kept));
            }
            Shape::Str(bytes) => write_cut(&bytes, room, out, write_quoted),
            Shape::Bytes(bytes) => write_cut(&bytes, room, out, write_byte_literal),
            Shape::Opaque(text) => out.extend(text.as_bytes()),
            _ => {}
        }
    }

    /// Closes what is finished, and gives the next part to print after writing what precedes it.
    fn advance(&mut self) -> Option<V> {
        while let Some(open) = self.open.last_mut() {
            if let Some(part) = open.parts.next() {
                let full = self.out.len() >= self.end;
                let separator = open.separator();
                self.out.extend_from_slice(separator.as_bytes());
                open.printed += 1;
                if !full {
                    if open.brackets == Brackets::Record {
                        self.out
                            .extend(open.value.field_name(open.printed - 1).as_bytes());
                        self.out.extend_from_slice(b": ");
                    }
                    return Some(part);
                }
                self.out.extend_from_slice(CUT);
            }
            self.out.extend_from_slice(open.closing().as_bytes());
            self.open.pop();
        }
        None
    }
}

impl<V: View> Open<V> {
    fn separator(&self) -> &'static str {
        match (self.brackets, self.printed) {
            (Brackets::Record, 0) => " { ",
            (Brackets::Variant, 0) => "(",
            (_, 0) => "",
            (Brackets::Map, printed) if printed % 2 == 1 => ": ",
            _ => ", ",
        }
    }

    fn closing(&self) -> &'static str {
        match (self.brackets, self.printed) {
            (Brackets::List, _) => "]",
            (Brackets::Set | Brackets::Map, _) => "}",
            (Brackets::Record, 0) => " {}",
            (Brackets::Record, _) => " }",
            (Brackets::Variant, 0) => "",
            (Brackets::Variant, _) => ")",
        }
    }
}

/// Appends an integer in decimal.
#[inline]
pub fn write_integer(number: i128, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = match i64::try_from(number) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(number),
    };
    out.extend_from_slice(digits.as_bytes());
}

/// How much of a long leaf shows even when there is no room left.
pub const LEAST_LEAF: usize = 40;

fn write_cut(bytes: &[u8], room: usize, out: &mut Vec<u8>, write: fn(&[u8], &mut Vec<u8>)) {
    let kept = text::fit(bytes, room.max(LEAST_LEAF).min(bytes.len()) as i64);
    write(kept, out);
    if kept.len() < bytes.len() {
        out.extend_from_slice(CUT);
    }
}

fn write_quoted(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(bytes);
    out.push(b'"');
}

fn write_byte_literal(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(b"b\"");
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b' '..=b'~' => out.push(byte),
            _ => out.extend(b"\\x".iter().chain(&text::hex_digits(byte))),
        }
    }
    out.push(b'"');
}

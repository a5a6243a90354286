//! Builtins on `List(UInt(8))`.

use super::{Operation, Outcome};
use resid_graph::{Builtin, Value};
use resid_runtime::bytes::{ByteList, Run};
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

/// A known list, and a tally of the bytes that are read from it.
struct Tallied<'a> {
    elements: &'a [Value],
    read: &'a Cell<usize>,
}

impl ByteList for Tallied<'_> {
    fn length(&self) -> usize {
        self.elements.len()
    }

    fn read(&self, positions: Range<usize>) -> Cow<'_, [u8]> {
        self.read.set(self.read.get() + positions.len());
        low_bytes(&self.elements[positions]).into()
    }
}

/// The low byte of each integer.
pub(super) fn low_bytes(elements: &[Value]) -> Vec<u8> {
    let byte = |element: &Value| element.to_i128().unwrap_or(0) as u8;
    elements.iter().map(byte).collect()
}

impl Operation<'_> {
    /// How far a search goes shows only afterwards, so these pay last. A list's size bounds the debt.
    pub(super) fn byte_list(&mut self, builtin: Builtin, inputs: &[Value]) -> Outcome {
        use Value::{Int, List};
        let (list, from, count, rest) = match inputs {
            [Value::Text(text)] => return self.new_byte_list(text.as_bytes()),
            [List(list), Int(from), Int(count), rest @ ..] => (list, *from, *count, rest),
            _ => return Err(self.invalid()),
        };
        let read = &Cell::new(0);
        let tallied = |elements| Tallied { elements, read };
        let list = tallied(list);
        let run = self.or_abort(Run::new(&list, from, count))?;
        let result = match (builtin, rest) {
            (Builtin::BytesRange, []) => self.new_byte_list(&run.bytes())?,
            (Builtin::StrFromBytes, []) => self.new_text(&run.text())?,
            (Builtin::Crc32c, [Int(state)]) => Int(run.crc32c(*state)),
            (Builtin::BytesFind, [List(needle)]) => {
                Int(run.find(&tallied(needle).read(0..needle.len())))
            }
            (Builtin::BytesCompare, [List(other), Int(from), Int(count)]) => {
                let other = tallied(other);
                Int(run.compare(&self.or_abort(Run::new(&other, *from, *count))?))
            }
            _ => return Err(self.invalid()),
        };
        self.budget.scan(2 * read.get())?;
        Ok(result)
    }

    fn new_byte_list(&mut self, bytes: &[u8]) -> Outcome {
        self.build_parts(bytes.len())?;
        let element = |&byte: &u8| Value::UInt(byte.into());
        Ok(Value::list(bytes.iter().map(element)))
    }
}

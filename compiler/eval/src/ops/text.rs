//! Builtins on text and bytes.

use super::{Operation, Outcome};
use resid_graph::{Builtin, Value};
use resid_runtime::text::{self, Text};
use resid_runtime::{float, order, regex, sequence};
use std::mem;

/// What compiling a regular expression can cost, as bytes scanned.
const REGEX_COST: usize = 1 << 14;

impl Operation<'_> {
    /// A builtin whose first input is text.
    pub(super) fn text(&mut self, builtin: Builtin, inputs: &mut [Value]) -> Outcome {
        match (builtin, inputs) {
            (Builtin::Append, [text, Value::Text(piece)]) => self.append(text, piece.as_bytes()),
            (Builtin::AppendChar, [text, Value::Int(code)]) => {
                self.append(text, text::encode(*code, &mut [0; 4]))
            }
            (Builtin::AppendByte, [text, Value::Int(byte)]) => self.append(text, &[*byte as u8]),
            (_, [Value::Text(text)]) => self.of_text(builtin, text),
            (_, [Value::Text(text), Value::Int(number)]) => {
                self.of_text_and_int(builtin, text, *number)
            }
            (_, [Value::Text(text), Value::Text(other)]) => {
                self.of_texts(builtin, text.as_bytes(), other.as_bytes())
            }
            (Builtin::StrSlice, [Value::Text(text), Value::Int(start), Value::Int(end)]) => {
                self.new_text(&text.as_bytes()[text.indexed().slice(*start, *end)])
            }
            (Builtin::StrIndexOf, [Value::Text(text), Value::Text(needle), Value::Int(from)]) => {
                let found = text.indexed().index_of(needle.as_bytes(), *from);
                let scanned = text
                    .indexed()
                    .slice(*from, if found < 0 { i64::MAX } else { found });
                self.budget.scan(scanned.len() + needle.as_bytes().len())?;
                Ok(Value::Int(found))
            }
            (Builtin::StrReplace, [Value::Text(text), Value::Text(old), Value::Text(new)]) => {
                let (text, old, new) = (text.as_bytes(), old.as_bytes(), new.as_bytes());
                self.budget.scan(text.len() + old.len())?;
                self.budget
                    .build(text.len() + text::occurrences(text, old).saturating_mul(new.len()))?;
                Ok(Value::bytes(text::replace(text, old, new)))
            }
            _ => Err(self.invalid()),
        }
    }

    /// Pieces of text with a separator between them.
    pub(super) fn join(&mut self, pieces: &[Value], separator: &[u8]) -> Outcome {
        let pieces = pieces.iter().map(|piece| match piece {
            Value::Text(piece) => Ok(piece.as_bytes()),
            _ => Err(self.invalid()),
        });
        let pieces: Vec<&[u8]> = pieces.collect::<Result<_, _>>()?;
        self.budget.scan(pieces.len())?;
        self.budget.build(
            pieces
                .iter()
                .map(|piece| piece.len() + separator.len())
                .sum(),
        )?;
        Ok(Value::bytes(pieces.join(separator)))
    }

    pub(super) fn new_text(&mut self, bytes: &[u8]) -> Outcome {
        self.budget.build(size_of::<Text>() + bytes.len())?;
        Ok(Value::bytes(bytes))
    }

    fn append(&mut self, value: &mut Value, piece: &[u8]) -> Outcome {
        let size = value.own_size();
        let Value::Text(text) = value else {
            return Err(self.invalid());
        };
        self.budget.check_size(size + piece.len())?;
        self.budget.build(piece.len())?;
        self.unshare(text, size)?.append(piece);
        Ok(mem::take(value))
    }

    fn of_text(&mut self, builtin: Builtin, text: &Text) -> Outcome {
        let bytes = text.as_bytes();
        match builtin {
            Builtin::StrLen => return Ok(Value::Int(text.count() as i64)),
            Builtin::ByteLen => return Ok(Value::Int(bytes.len() as i64)),
            _ => self.budget.scan(bytes.len())?,
        }
        match builtin {
            Builtin::StrTrim => self.new_text(text::trim(bytes)),
            Builtin::StrToUpper => self.new_text(&text::to_upper(bytes)),
            Builtin::StrToLower => self.new_text(&text::to_lower(bytes)),
            Builtin::StrReverse => self.new_text(&text::reverse(bytes)),
            Builtin::StrSha256 => self.new_text(&text::sha256_hex(bytes)),
            Builtin::BytesUnpad => self.new_text(self.or_abort(text::unpad(bytes))?),
            Builtin::StrIsInt => Ok(Value::Bool(text::parse_int(bytes).is_some())),
            Builtin::StrParseInt => Ok(Value::Int(text::parse_int(bytes).unwrap_or(0))),
            Builtin::StrIsFloat => Ok(Value::Bool(float::parse(bytes).is_some())),
            Builtin::StrParseFloat => Ok(Value::Float(float::parse(bytes).unwrap_or(0.0))),
            Builtin::StrHash => Ok(Value::Int(order::hash(bytes) as i64)),
            _ => Err(self.invalid()),
        }
    }

    fn of_text_and_int(&mut self, builtin: Builtin, text: &Text, number: i64) -> Outcome {
        let bytes = text.as_bytes();
        match builtin {
            Builtin::StrCharAt => Ok(Value::Int(text.indexed().char_at(number))),
            Builtin::CharAtChecked => self
                .or_abort(text.indexed().char_at_checked(number))
                .map(Value::Int),
            Builtin::ByteAt => {
                let position = self.or_abort(sequence::position(number, bytes.len()))?;
                Ok(Value::Int(bytes[position].into()))
            }
            Builtin::StrFit => self.new_text(text::fit(bytes, number)),
            Builtin::StrRepeat => {
                self.budget
                    .build(bytes.len().saturating_mul(number.max(0) as usize))?;
                self.or_abort(text::repeat(bytes, number)).map(Value::bytes)
            }
            Builtin::BytesResize => {
                self.budget.build(bytes.len().max(number.max(0) as usize))?;
                Ok(Value::bytes(text::resize(bytes, number)))
            }
            _ => Err(self.invalid()),
        }
    }

    fn of_texts(&mut self, builtin: Builtin, text: &[u8], other: &[u8]) -> Outcome {
        self.budget.scan(match builtin {
            Builtin::StrStartsWith | Builtin::StrEndsWith => text.len().min(other.len()),
            Builtin::RegexMatches => REGEX_COST.saturating_mul(text.len() / 16 + 1),
            _ => text.len() + other.len(),
        })?;
        match builtin {
            Builtin::StrContains => Ok(Value::Bool(text::contains(text, other))),
            Builtin::StrStartsWith => Ok(Value::Bool(text.starts_with(other))),
            Builtin::StrEndsWith => Ok(Value::Bool(text.ends_with(other))),
            Builtin::StrCount => Ok(Value::Int(text::occurrences(text, other) as i64)),
            Builtin::RegexMatches => self.or_abort(regex::matches(text, other)).map(Value::Bool),
            Builtin::StrSplit => {
                let pieces = text::occurrences(text, other) + 1;
                self.budget
                    .build(text.len() + pieces * (size_of::<Value>() + size_of::<Text>()))?;
                Ok(Value::list(text::split(text, other).map(Value::bytes)))
            }
            _ => Err(self.invalid()),
        }
    }
}

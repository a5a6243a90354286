//! Format specs: the flags after the `:` of an f-string hole, and the text that they give.

mod flags;
mod parse;

pub use flags::Spec;
pub use parse::{Class, SpecError};

use crate::view::{Shape, View};
use crate::{float, show, text};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use flags::{Align, Case, Sign, Style};

impl Spec {
    /// Appends the text of a whole hole. `custom` is as for [`show::show`].
    pub fn format<V: View, E>(
        &self,
        value: V,
        out: &mut Vec<u8>,
        custom: impl FnMut(&V, &mut Vec<u8>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let start = out.len();
        let number = self.number_text(&value);
        if let Some(number) = &number {
            self.write_number(number, out);
        } else if let Shape::Str(bytes) = value.shape() {
            out.extend_from_slice(&bytes);
        } else {
            show::show(value, out, custom)?;
        }
        match self.case {
            Some(Case::Upper) => out[start..].make_ascii_uppercase(),
            Some(Case::Lower) => out[start..].make_ascii_lowercase(),
            None => {}
        }
        self.pad(
            out,
            start,
            if number.is_some() {
                Align::Right
            } else {
                Align::Left
            },
        );
        Ok(())
    }

    /// The value in the chosen radix or style, if it is a number.
    fn number_text<V: View>(&self, value: &V) -> Option<String> {
        Some(match value.shape() {
            Shape::Int(number) => self.integer_text(number < 0, number.unsigned_abs()),
            Shape::UInt(number) => self.integer_text(false, number),
            Shape::Float(number) => self.float_text(number, |scale| float::text(number * scale)),
            Shape::Float32(number) => {
                self.float_text(number.into(), |scale| float::text32(number * scale as f32))
            }
            Shape::Number => value.number_text(self.radix.unwrap_or(10)),
            _ => return None,
        })
    }

    fn integer_text(&self, negative: bool, magnitude: u128) -> String {
        let sign = if negative { "-" } else { "" };
        match self.radix {
            Some(2) => format!("{sign}{magnitude:b}"),
            Some(8) => format!("{sign}{magnitude:o}"),
            Some(_) => format!("{sign}{magnitude:x}"),
            None => [sign, itoa::Buffer::new().format(magnitude)].concat(),
        }
    }

    /// `shortest` gives the plain form of the number times a scale, in the number's own type.
    fn float_text(&self, number: f64, shortest: impl Fn(f64) -> String) -> String {
        match (self.style, self.precision.map(usize::from)) {
            (None, None) => shortest(1.0),
            (None | Some(Style::Decimal), digits) => float::fixed(number, digits.unwrap_or(0)),
            (Some(Style::Scientific), digits) => float::scientific(number, digits.unwrap_or(0)),
            (Some(Style::Percent), None) => shortest(100.0) + "%",
            (Some(Style::Percent), Some(digits)) => float::fixed(number * 100.0, digits) + "%",
        }
    }

    fn write_number(&self, number: &str, out: &mut Vec<u8>) {
        let number = if self.trim {
            float::trim_fraction(number)
        } else {
            number
        };
        let (negative, mut rest) = text::split_sign(number.as_bytes());
        match self.sign {
            _ if negative => out.push(b'-'),
            Some(Sign::Plus) => out.push(b'+'),
            Some(Sign::Space) => out.push(b' '),
            Some(Sign::Minus) | None => {}
        }
        if self.group {
            let whole;
            (whole, rest) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_digit()).count());
            for (number, digits) in whole.rchunks(3).rev().enumerate() {
                if number > 0 {
                    out.push(b',');
                }
                out.extend_from_slice(digits);
            }
        }
        out.extend_from_slice(rest);
    }

    /// Pads the text that begins at `start`.
    fn pad(&self, out: &mut Vec<u8>, mut start: usize, default: Align) {
        let Some(width) = self.width else { return };
        let missing = usize::from(width).saturating_sub(text::count(&out[start..]));
        let before = match self.align.unwrap_or(default) {
            _ if self.align.is_none() && self.fill == Some('0') => {
                start += usize::from(matches!(out[start..], [b'-' | b'+', ..]));
                missing
            }
            Align::Left => 0,
            Align::Right => missing,
            Align::Center => missing / 2,
        };
        let mut buffer = [0; 4];
        let fill = self.fill.unwrap_or(' ').encode_utf8(&mut buffer).as_bytes();
        for _ in 0..missing {
            out.extend_from_slice(fill);
        }
        let text_and_before = out.len() - (missing - before) * fill.len();
        out[start..text_and_before].rotate_right(before * fill.len());
    }
}

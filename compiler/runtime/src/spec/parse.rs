//! Reads format specs, and says why one is malformed or does not suit its value (E0413).

use super::flags::{Align, Case, Sign, Spec, Style};
use alloc::string::String;
use core::fmt;

const MAX_WIDTH: usize = 255;
const MAX_PRECISION: usize = 9999;

/// The kinds of type that take different flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    /// A float of at most 64 bits.
    Float,
    Float128,
    Dec,
    /// `Str`, `Str(N)` and `Bool`.
    Text,
    Other,
}

/// What is wrong with a spec. `Display` gives the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpecError {
    UnknownFlag(String),
    TooLarge {
        what: &'static str,
        limit: usize,
    },
    Repeated(&'static str),
    Conflict(&'static str, &'static str),
    WrongType {
        flags: &'static str,
        takes: &'static str,
    },
}

impl SpecError {
    /// The next step, for a diagnostic's hint.
    pub fn help(&self) -> &'static str {
        match self {
            SpecError::UnknownFlag(_) => {
                "separate flags with commas, as in `{x:width 8, .2}`; the others are left, right, \
                 center, fill '*', zero, plus, space, minus, hex, oct, bin, upper, lower, group, \
                 decimal, scientific, percent, auto and trim"
            }
            SpecError::TooLarge { .. } => "use a smaller number",
            SpecError::Repeated(_) | SpecError::Conflict(..) => "keep one of them",
            SpecError::WrongType { .. } => "remove the flag, or convert the value",
        }
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SpecError::UnknownFlag(flag) => write!(f, "unknown format flag `{flag}`"),
            SpecError::TooLarge { what, limit } => write!(f, "the {what} can be at most {limit}"),
            SpecError::Repeated(what) => write!(f, "the format spec gives the {what} twice"),
            SpecError::Conflict(a, b) => write!(f, "{a} cannot be combined with {b}"),
            SpecError::WrongType { flags, takes } => write!(f, "{flags} applies only to {takes}"),
        }
    }
}

impl Spec {
    /// Reads the text between a hole's `:` and its `}`.
    pub fn parse(text: &str) -> Result<Spec, SpecError> {
        let mut spec = Spec::default();
        let mut rest = text.trim_ascii_start();
        while !rest.is_empty() {
            let (flag, after) = match quoted_fill(rest) {
                Some((fill, after)) => {
                    spec.fill = Some(fill);
                    ("", after)
                }
                None => rest.split_once(',').unwrap_or((rest, "")),
            };
            spec.add(flag.trim_ascii())?;
            rest = after.trim_ascii_start();
        }
        spec.check_conflicts()?;
        Ok(spec)
    }

    /// Checks that every flag suits a value of this class.
    pub fn check(&self, class: Class) -> Result<(), SpecError> {
        let number = !matches!(class, Class::Text | Class::Other);
        let (float, dec) = (class == Class::Float, class == Class::Dec);
        let floats = "floats of at most 64 bits";
        let cased = class == Class::Text || self.radix.is_some();
        let rules = [
            (self.sign.is_some() && !number, "a sign flag", "numbers"),
            (self.group && !number, "`group`", "numbers"),
            (
                self.radix.is_some() && class != Class::Integer,
                "a radix",
                "integers",
            ),
            (
                self.case.is_some() && !cased,
                "a case flag",
                "`Str`, `Bool`, or digits in a radix",
            ),
            (
                self.precision.is_some() && !float && !dec,
                "a precision",
                floats,
            ),
            (self.style.is_some() && !float, "a float style", floats),
            (self.trim && !dec, "`trim`", "`Dec`"),
        ];
        match rules.into_iter().find(|&(broken, ..)| broken) {
            Some((_, flags, takes)) => Err(SpecError::WrongType { flags, takes }),
            None => Ok(()),
        }
    }

    fn check_conflicts(&self) -> Result<(), SpecError> {
        if self.radix.is_some() && self.group {
            Err(SpecError::Conflict("a radix", "`group`"))
        } else if self.radix.is_some() && self.case == Some(Case::Lower) {
            Err(SpecError::Conflict("a radix", "`lower`"))
        } else if self.trim && self.precision.is_some() {
            Err(SpecError::Conflict("`trim`", "a precision"))
        } else {
            Ok(())
        }
    }

    fn add(&mut self, flag: &str) -> Result<(), SpecError> {
        match flag {
            "" | "auto" => {}
            "left" => agree(&mut self.align, Align::Left, "alignment")?,
            "right" => agree(&mut self.align, Align::Right, "alignment")?,
            "center" => agree(&mut self.align, Align::Center, "alignment")?,
            "zero" => self.fill = Some('0'),
            "plus" => once(&mut self.sign, Sign::Plus, "sign")?,
            "space" => once(&mut self.sign, Sign::Space, "sign")?,
            "minus" => once(&mut self.sign, Sign::Minus, "sign")?,
            "hex" => agree(&mut self.radix, 16, "radix")?,
            "oct" => agree(&mut self.radix, 8, "radix")?,
            "bin" => agree(&mut self.radix, 2, "radix")?,
            "upper" => agree(&mut self.case, Case::Upper, "case")?,
            "lower" => agree(&mut self.case, Case::Lower, "case")?,
            "group" => self.group = true,
            "decimal" => self.style = Some(Style::Decimal),
            "scientific" => self.style = Some(Style::Scientific),
            "percent" => self.style = Some(Style::Percent),
            "trim" | "." => self.trim = true,
            _ => self.add_with_argument(flag)?,
        }
        Ok(())
    }

    fn add_with_argument(&mut self, flag: &str) -> Result<(), SpecError> {
        let argument = |word| flag.strip_prefix(word).map(str::trim_ascii_start);
        let number = |digits: &str, what, limit| {
            if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(SpecError::UnknownFlag(flag.into()));
            }
            let number = digits
                .parse::<usize>()
                .ok()
                .filter(|&number| number <= limit);
            number.ok_or(SpecError::TooLarge { what, limit })
        };
        if let Some(fill) = argument("fill ") {
            self.fill = Some(
                fill.parse()
                    .map_err(|_| SpecError::UnknownFlag(flag.into()))?,
            );
            Ok(())
        } else if let Some(digits) = argument("precision").or(argument(".")) {
            let precision = number(digits, "precision", MAX_PRECISION)?;
            once(&mut self.precision, precision as u16, "precision")
        } else {
            let width = number(argument("width").unwrap_or(flag), "width", MAX_WIDTH)?;
            once(&mut self.width, width as u8, "width")
        }
    }
}

/// A leading `fill 'c'`, whose character may be a comma or a space, and the flags after it.
fn quoted_fill(text: &str) -> Option<(char, &str)> {
    let mut rest = text.strip_prefix("fill")?.trim_ascii_start().chars();
    let quote = rest.next().filter(|quote| matches!(quote, '\'' | '"'))?;
    let fill = rest.next()?;
    let after = rest.as_str().strip_prefix(quote)?.trim_ascii_start();
    (after.is_empty() || after.starts_with(',')).then_some((fill, after))
}

fn once<T>(slot: &mut Option<T>, value: T, what: &'static str) -> Result<(), SpecError> {
    slot.replace(value)
        .map_or(Ok(()), |_| Err(SpecError::Repeated(what)))
}

/// Like [`once`], but saying the same thing again is allowed.
fn agree<T: PartialEq>(
    slot: &mut Option<T>,
    value: T,
    what: &'static str,
) -> Result<(), SpecError> {
    if slot.as_ref() == Some(&value) {
        Ok(())
    } else {
        once(slot, value, what)
    }
}

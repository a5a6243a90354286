//! Classes of characters: `[a-z]`, `[:alpha:]` and `\d`. Those with names are ASCII.

use super::source::{Source, fault};
use crate::abort::Abort;
use alloc::vec::Vec;
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

/// The class that POSIX gives this name.
fn named(name: &str) -> Option<ClassUnicode> {
    let ranges: &[(char, char)] = match name {
        "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
        "alpha" => &[('A', 'Z'), ('a', 'z')],
        "blank" => &[('\t', '\t'), (' ', ' ')],
        "cntrl" => &[('\0', '\x1f'), ('\x7f', '\x7f')],
        "digit" => &[('0', '9')],
        "graph" => &[('!', '~')],
        "lower" => &[('a', 'z')],
        "print" => &[(' ', '~')],
        "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
        "space" => &[('\t', '\r'), (' ', ' ')],
        "upper" => &[('A', 'Z')],
        "word" => &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
        "xdigit" => &[('0', '9'), ('A', 'F'), ('a', 'f')],
        _ => return None,
    };
    let range = |&(first, last)| ClassUnicodeRange::new(first, last);
    Some(ClassUnicode::new(ranges.iter().map(range)))
}

/// The characters from one to another.
pub fn range(first: char, last: char, ignores_case: bool) -> ClassUnicode {
    let mut class = ClassUnicode::new([ClassUnicodeRange::new(first, last)]);
    if ignores_case {
        class.case_fold_simple();
    }
    class
}

fn negated_if(is_negated: bool, mut class: ClassUnicode) -> ClassUnicode {
    if is_negated {
        class.negate();
    }
    class
}

/// Reads `\d` or its like, if one comes next.
pub fn shorthand(source: &mut Source) -> Option<ClassUnicode> {
    let &['\\', letter, ..] = source.rest() else {
        return None;
    };
    let class = named(match letter {
        'd' | 'D' => "digit",
        's' | 'S' => "space",
        'w' | 'W' => "word",
        _ => return None,
    })?;
    source.offset += 2;
    Some(negated_if(letter.is_ascii_uppercase(), class))
}

/// Reads `[:alpha:]` or its like, if one comes next.
fn posix(source: &mut Source, ignores_case: bool) -> Result<Option<ClassUnicode>, Abort> {
    let start = source.offset;
    if source.eat("[:") {
        let is_negated = source.eat("^");
        let name = source.take_while(char::is_ascii_alphabetic);
        if source.eat(":]") {
            let is_any_letter = ignores_case && matches!(name.as_str(), "lower" | "upper");
            return match named(if is_any_letter { "alpha" } else { &name }) {
                Some(class) => Ok(Some(negated_if(is_negated, class))),
                None => fault("unknown class name", start),
            };
        }
    }
    source.offset = start;
    Ok(None)
}

/// Reads a class whose `[` has just been read.
pub fn bracketed(source: &mut Source, ignores_case: bool) -> Result<ClassUnicode, Abort> {
    let start = source.offset - 1;
    let is_negated = source.eat("^");
    let mut ranges = Vec::new();
    // A `]` that comes first stands for itself.
    loop {
        let member = match posix(source, ignores_case)?.or_else(|| shorthand(source)) {
            Some(class) => class,
            None => character_or_range(source, start, ignores_case)?,
        };
        ranges.extend(member.iter().copied());
        if source.eat("]") {
            return Ok(negated_if(is_negated, ClassUnicode::new(ranges)));
        }
    }
}

fn character_or_range(
    source: &mut Source,
    class_start: usize,
    ignores_case: bool,
) -> Result<ClassUnicode, Abort> {
    let character = |source: &mut Source| match source.take() {
        None => fault("the class is not closed", class_start),
        Some('\\') => source.escaped_character(),
        Some(character) => Ok(character),
    };
    let start = source.offset;
    let first = character(source)?;
    let last = match source.rest() {
        ['-', ']', ..] | ['-', '\\', 'd' | 'D' | 's' | 'S' | 'w' | 'W', ..] => first,
        ['-', ..] => {
            source.offset += 1;
            character(source)?
        }
        _ => first,
    };
    if last < first {
        return fault("the range is backwards", start);
    }
    Ok(range(first, last, ignores_case))
}

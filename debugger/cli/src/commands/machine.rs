//! Registers, memory and instructions.

use resid_engine::{Debugger, Instruction};

use super::{Context, words};
use crate::error::{Error, Result};
use crate::screen::{FAINT, FOLDED, FUNCTION, HERE, NAME, PLACE, paint};
use crate::show;

const MAX_ITEMS: usize = 1 << 16;
const MAX_STRING_BYTES: usize = 200;
const ROW_BYTES: usize = 16;
const ROW_ITEMS: usize = 8;

/// How `x` reads memory, in gdb's letters.
#[derive(Clone, Copy)]
pub(super) struct Format {
    count: usize,
    letter: char,
    /// The bytes of one item.
    size: usize,
}

impl Format {
    const FIRST: Self = Self {
        count: 1,
        letter: 'x',
        size: 4,
    };

    /// This format with the changes in `text`, such as `4xg`.
    fn changed_by(mut self, text: &str) -> Result<Self> {
        let letters = text.trim_start_matches(|c: char| c.is_ascii_digit());
        self.count = words::count(&text[..text.len() - letters.len()])?;
        if self.count > MAX_ITEMS {
            return Err(Error::Arguments(format!(
                "the count is at most {MAX_ITEMS}"
            )));
        }
        for letter in letters.chars() {
            match letter {
                'b' => self.size = 1,
                'h' => self.size = 2,
                'w' => self.size = 4,
                'g' => self.size = 8,
                'c' => (self.letter, self.size) = (letter, 1),
                'x' | 'd' | 'u' | 'o' | 't' | 's' | 'i' => self.letter = letter,
                _ => {
                    let wanted = "a count, then one of x d u o t c s i, then one of b h w g";
                    return Err(words::expected(wanted, text));
                }
            }
        }
        Ok(self)
    }

    fn item(self, bytes: &[u8]) -> String {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        let (value, bits) = (u64::from_le_bytes(word), bytes.len() * 8);
        match self.letter {
            'd' => ((value << (64 - bits)).cast_signed() >> (64 - bits)).to_string(),
            'u' => value.to_string(),
            'o' => format!("{value:#o}"),
            't' => format!("{value:0bits$b}"),
            'c' => format!("'{}'", bytes.escape_ascii()),
            _ => format!("0x{value:0digits$x}", digits = bits / 4),
        }
    }
}

pub(super) fn register(debugger: &Debugger, name: &str) -> Result<u64> {
    let wanted = match name {
        "pc" => "rip",
        "sp" => "rsp",
        "fp" => "rbp",
        _ => name,
    };
    let found = debugger
        .registers()?
        .into_iter()
        .find(|&(name, _)| name == wanted);
    let (_, value) = found.ok_or_else(|| {
        let name = words::shortened(name);
        Error::Refused(format!(
            "there is no register `{name}`\nhelp: `info registers` lists them"
        ))
    })?;
    Ok(value)
}

pub(super) fn registers(context: &mut Context, arguments: &str) -> Result {
    let debugger = &*context.debugger;
    let names = arguments
        .split_whitespace()
        .map(|name| name.trim_start_matches('$'));
    let chosen = names.map(|name| Ok((name, register(debugger, name)?)));
    let registers = match arguments {
        "" => debugger.registers()?,
        _ => chosen.collect::<Result<_>>()?,
    };
    for (name, value) in registers {
        let meaning = symbolic(debugger, value).unwrap_or_else(|| value.cast_signed().to_string());
        let name = paint(NAME, format!("{name:<8}"));
        context
            .screen
            .line(format!("{name} {value:<#18x}  {meaning}"))?;
    }
    Ok(())
}

/// `SYMBOL+0xOFFSET`, for an address in the program's code.
fn symbolic(debugger: &Debugger, address: u64) -> Option<String> {
    let (symbol, offset) = debugger.symbol_at(address)?;
    Some(format!("{}+{offset:#x}", paint(FUNCTION, symbol)))
}

fn literal(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Reads a number, `$REGISTER`, or a variable, which stands for where it is stored; each perhaps
/// with an offset.
pub(super) fn address(context: &mut Context, text: &str) -> Result<u64> {
    let text = words::required("an address", text)?.trim_start_matches(['*', '&']);
    let offset = text.rfind(['+', '-']).filter(|&at| at > 0).and_then(|at| {
        let distance = literal(text[at + 1..].trim())?;
        let is_back = text[at..].starts_with('-');
        Some((
            text[..at].trim(),
            if is_back {
                distance.wrapping_neg()
            } else {
                distance
            },
        ))
    });
    let (base, offset) = offset.unwrap_or((text, 0));
    let base = match (literal(base), base.strip_prefix('$')) {
        (Some(number), _) => number,
        (None, Some(name)) => register(context.debugger, name)?,
        (None, None) => {
            let value = context.debugger.evaluate(context.view.frame, base)?;
            let problem = "is not in the program's memory\nhelp: `print` shows its value";
            value
                .address
                .ok_or_else(|| Error::Refused(format!("`{base}` {problem}")))?
        }
    };
    Ok(base.wrapping_add(offset))
}

pub(super) fn examine(context: &mut Context, arguments: &str) -> Result {
    let (changes, place) = words::split_format(arguments);
    let last = context.view.examined;
    let format = match last {
        Some((_, format)) if arguments.is_empty() => format,
        Some((_, format)) => format.changed_by(changes)?,
        None => Format::FIRST.changed_by(changes)?,
    };
    let start = match last {
        Some((next, _)) if place.is_empty() => next,
        _ => address(context, place)?,
    };
    let next = match format.letter {
        'i' => examine_instructions(context, start, format.count)?,
        's' => examine_strings(context, start, format.count)?,
        _ => examine_numbers(context, start, format)?,
    };
    context.view.examined = Some((next, format));
    Ok(())
}

/// Like its two siblings, it gives the address after the last item.
fn examine_numbers(context: &mut Context, start: u64, format: Format) -> Result<u64> {
    let wanted = format.count * format.size;
    let bytes = context.debugger.read_memory(start, wanted)?;
    let mut address = start;
    for row in bytes.chunks(ROW_BYTES.min(ROW_ITEMS * format.size)) {
        let items: Vec<_> = row
            .chunks_exact(format.size)
            .map(|item| format.item(item))
            .collect();
        memory_line(context, address, &items.join("  "))?;
        address = address.wrapping_add(row.len() as u64);
    }
    if bytes.len() < wanted {
        return Err(resid_engine::Error::from(resid_engine::Unreadable { address }).into());
    }
    Ok(address)
}

fn examine_strings(context: &mut Context, mut address: u64, count: usize) -> Result<u64> {
    for _ in 0..count {
        let bytes = context.debugger.read_memory(address, MAX_STRING_BYTES)?;
        let (text, more, length) = match bytes.iter().position(|&byte| byte == 0) {
            Some(end) => (&bytes[..end], "", end + 1),
            None => (&bytes[..], "...", bytes.len()),
        };
        let text = String::from_utf8_lossy(text);
        memory_line(context, address, &format!("{text:?}{more}"))?;
        address = address.wrapping_add(length as u64);
    }
    Ok(address)
}

fn examine_instructions(context: &mut Context, start: u64, count: usize) -> Result<u64> {
    if context.debugger.symbol_at(start).is_none() {
        let problem =
            format!("{start:#x} is outside the program's own code\nhelp: `x/xb` shows bytes");
        return Err(Error::Refused(problem));
    }
    let mut instructions = context.debugger.disassemble(start, 0..count as i64 + 1);
    let next = instructions.pop().map_or(start, |next| next.address);
    show_instructions(context, &instructions)?;
    Ok(next)
}

fn memory_line(context: &mut Context, address: u64, text: &str) -> Result {
    let address = paint(FAINT, format!("{address:#x}:"));
    context.screen.line(format!("{address}  {text}"))
}

pub(super) fn disassemble(context: &mut Context, arguments: &str) -> Result {
    // gdb's `/s` and `/m` ask for the source, which is always shown.
    let (_, what) = words::split_format(arguments);
    let copies = if what.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        context.debugger.disassemble_function(what)?
    } else {
        let inside = match what {
            "" => context.debugger.frame(context.view.frame)?.pc,
            _ => address(context, what)?,
        };
        vec![context.debugger.disassemble_around(inside)?]
    };
    for instructions in copies {
        if let Some((symbol, _)) = instructions.first().and_then(|first| first.symbol.as_ref()) {
            context
                .screen
                .line(format!("{}:", paint(FUNCTION, symbol)))?;
        }
        show_instructions(context, &instructions)?;
    }
    Ok(())
}

/// Puts each run of instructions under the node that it computes.
fn show_instructions(context: &mut Context, instructions: &[Instruction]) -> Result {
    let debugger = &*context.debugger;
    let pc = match context.view.frame {
        0 => debugger.last_stop().map(|stop| stop.pc),
        index => debugger.frame(index).ok().map(|frame| frame.pc),
    };
    for run in instructions.chunk_by(|a, b| a.node == b.node) {
        if let Some((node, location)) = &run[0].node {
            let graph = debugger.graph();
            let title = paint(FOLDED, format!("#{} {}", node.0, graph.kind(*node).name()));
            let place = paint(PLACE, format!("{location}:{}", location.column));
            let text = show::excerpt(graph.source_text(*node));
            context.screen.line(format!("{title}  {place}  {text}"))?;
        }
        for instruction in run {
            let is_here = Some(instruction.address) == pc;
            let arrow = if is_here {
                paint(HERE, "=>")
            } else {
                "  ".to_owned()
            };
            let offset = instruction.symbol.as_ref().map_or(0, |&(_, offset)| offset);
            let address = format!(
                "{:#x} {:<9}",
                instruction.address,
                format!("<+{offset:#x}>")
            );
            let address = paint(FAINT, address);
            context
                .screen
                .line(format!("{arrow} {address} {}", instruction.text))?;
        }
    }
    Ok(())
}

//! The builtins that read standard input and print.

use super::descriptor::{self, Errno};
use super::list::Ints;
use super::streams::{BUFFER_SIZE, fail, flush, print, write_error};
use super::text::{OwnedText, TextRef};
use super::{Global, control, gate};
use crate::layout::Effect;
use crate::recording::Tag;
use alloc::vec::Vec;
use core::cell::RefCell;

struct Input {
    block: Vec<u8>,
    /// How much of it has been taken.
    start: usize,
}

static INPUT: Global<RefCell<Input>> = Global(RefCell::new(Input {
    block: Vec::new(),
    start: 0,
}));

impl Input {
    /// The bytes not yet taken; empty only at the end of the input.
    #[inline]
    fn fill(&mut self) -> &[u8] {
        if self.start == self.block.len() {
            self.read_block();
        }
        &self.block[self.start..]
    }

    #[cold]
    fn read_block(&mut self) {
        flush();
        let mut block = core::mem::take(&mut self.block);
        block.clear();
        self.start = 0;
        self.block = gate::answer(Tag::Input, || {
            match descriptor::read(libc::STDIN_FILENO, &mut block, BUFFER_SIZE) {
                // `<&-` and `nohup` say in this way that there is no input.
                Ok(_) | Err(Errno(libc::EBADF)) => block,
                Err(error) => fail(b"read standard input", error),
            }
        });
    }

    fn byte(&mut self) -> Option<u8> {
        let byte = *self.fill().first()?;
        self.start += 1;
        Some(byte)
    }

    fn line(&mut self) -> OwnedText {
        let mut line = Vec::new();
        loop {
            let rest = self.fill();
            let end = memchr::memchr(b'\n', rest).map(|found| found + 1);
            let piece = &rest[..end.unwrap_or(rest.len())];
            let (len, is_last) = (piece.len(), end.is_some() || rest.is_empty());
            let text = if is_last && line.is_empty() {
                Some(without_nul(piece))
            } else {
                line.extend_from_slice(piece);
                is_last.then(|| without_nul(&line))
            };
            self.start += len;
            if let Some(text) = text {
                return text;
            }
        }
    }
}

/// Text never holds NUL.
fn without_nul(bytes: &[u8]) -> OwnedText {
    if memchr::memchr(0, bytes).is_none() {
        return bytes.into();
    }
    let kept: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    OwnedText::from(&kept[..])
}

#[unsafe(no_mangle)]
extern "C" fn resid_print(text: TextRef) -> bool {
    control::announce_print(Effect::Print, &text);
    gate::effect(Tag::Print, &[&text], || print(&[&text]))
}

#[unsafe(no_mangle)]
extern "C" fn resid_println(text: TextRef) -> bool {
    control::announce_print(Effect::PrintLine, &text);
    gate::effect(Tag::Println, &[&text], || print(&[&text, b"\n"]))
}

#[unsafe(no_mangle)]
extern "C" fn resid_print_bytes(list: Ints) -> bool {
    let bytes = list.low_bytes();
    control::announce_print(Effect::Print, &bytes);
    gate::effect(Tag::PrintBytes, &[&bytes], || print(&[&bytes]))
}

#[unsafe(no_mangle)]
extern "C" fn resid_eprintln(text: TextRef) -> bool {
    control::announce_print(Effect::ErrorLine, &text);
    gate::effect(Tag::Eprintln, &[&text], || {
        flush();
        write_error(&[&*text, b"\n"].concat());
    });
    true
}

#[unsafe(no_mangle)]
extern "C" fn resid_read_byte() -> i64 {
    gate::counted(|| INPUT.borrow_mut().byte()).map_or(-1, i64::from)
}

#[unsafe(no_mangle)]
extern "C" fn resid_read_line() -> OwnedText {
    gate::counted(|| INPUT.borrow_mut().line())
}

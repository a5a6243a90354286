//! Listing and selecting frames.

use std::ops::Range;

use resid_engine::{Debugger, Frame};

use super::{Context, data, words};
use crate::error::{Error, Result};
use crate::screen::{FAINT, paint};
use crate::show;

/// How many frames a plain `bt` lists. A stack can hold millions.
const USUAL_FRAMES: usize = 200;

pub(super) fn backtrace(context: &mut Context, arguments: &str) -> Result {
    let (with_locals, count) = match words::split_first(arguments) {
        ("full" | "-full", count) => (true, count),
        _ => (false, arguments),
    };
    context.debugger.frame(0)?;
    let wanted = wanted_frames(context.debugger, count)?;
    for index in wanted.clone() {
        let Ok(frame) = context.debugger.frame(index) else {
            break;
        };
        context.screen.line(numbered(context.debugger, &frame))?;
        if with_locals {
            for variable in data::locals_of(context.debugger, index)? {
                let text = show::variable(&variable);
                context.screen.line(format!("        {text}"))?;
            }
        }
    }
    let cut = if context.debugger.frame(wanted.end).is_ok() {
        "(more frames follow: `bt N` lists N of them, and `bt -N` the outermost)"
    } else if context.debugger.is_stack_cut() {
        "(the rest of the stack cannot be read)"
    } else {
        return Ok(());
    };
    context.screen.line(paint(FAINT, cut))
}

fn wanted_frames(debugger: &Debugger, count: &str) -> Result<Range<usize>> {
    if count.is_empty() {
        return Ok(0..USUAL_FRAMES);
    }
    let count: isize = words::number("a count", count)?;
    if count >= 0 {
        return Ok(0..count.unsigned_abs());
    }
    let depth = debugger.frame_count()?;
    Ok(depth.saturating_add_signed(count)..depth)
}

fn numbered(debugger: &Debugger, frame: &Frame) -> String {
    format!("#{:<2} {}", frame.index, show::frame(debugger, frame))
}

pub(super) fn frame(context: &mut Context, arguments: &str) -> Result {
    match arguments {
        "" => select(context, context.view.frame),
        _ => select(context, words::number("a frame's number", arguments)?),
    }
}

pub(super) fn up(context: &mut Context, arguments: &str) -> Result {
    let current = context.debugger.frame(context.view.frame)?.index;
    let wanted = current.saturating_add(words::count(arguments)?);
    if context.debugger.frame(wanted).is_ok() {
        return select(context, wanted);
    }
    match context.debugger.frame_count()? - 1 {
        outermost if outermost > current => select(context, outermost),
        _ => Err(Error::Refused("this is the outermost frame".to_owned())),
    }
}

pub(super) fn down(context: &mut Context, arguments: &str) -> Result {
    match context.debugger.frame(context.view.frame)?.index {
        0 => Err(Error::Refused("this is the innermost frame".to_owned())),
        current => select(context, current.saturating_sub(words::count(arguments)?)),
    }
}

fn select(context: &mut Context, index: usize) -> Result {
    let frame = context.debugger.frame(index)?;
    context.view.select(index);
    context.screen.line(numbered(context.debugger, &frame))?;
    show::source_around(context, &frame, 0)
}

pub(super) fn describe(context: &mut Context, _: &str) -> Result {
    let frame = context.debugger.frame(context.view.frame)?;
    context.screen.line(numbered(context.debugger, &frame))?;
    let (pc, node) = (frame.pc, frame.node.0);
    context.screen.line(match frame.is_compile_time {
        true => format!("node #{node}, in a call that was folded at {pc:#x}"),
        false => format!("node #{node}, pc {pc:#x}"),
    })
}

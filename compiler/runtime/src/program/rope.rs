//! Joining, cutting and searching long text without copying it.
//!
//! Joined text that a program holds is a *rope* of three parts: a short front and a short back,
//! which take small additions at the cost of a short copy, around a tree. The tree's nodes have two
//! parts whose heights differ by at most one, and its leaves are whole or slices. Invariant: a
//! program never holds a node, so only a rope is ever flattened, and a tree stays balanced.

use super::costs::{self, SMALL_SIZE};
use super::text::{OwnedText, TextRef, UNCOUNTED, overlap};
use super::{copies, short};
use crate::abort::Abort;
use crate::{sequence, text};
use core::ops::Range;

/// The most bytes of a rope's front or back.
const MAX_END_SIZE: usize = 128;
/// Text that may be written to takes a copy of a piece of up to so many times its own size.
const COPY_RATIO: usize = 4;

type Part = Option<OwnedText>;

/// `target + piece`, where the piece stays its holder's and may be the target itself.
#[inline]
pub fn concat(target: OwnedText, piece: TextRef) -> OwnedText {
    if piece.len() > short::MAX_SIZE || !target.has_room(piece.len()) || target.borrow().is(piece) {
        return concat_with_calls(target, piece);
    }
    // SAFETY: there is room, and the piece is another text.
    unsafe { target.put(piece.short_bytes(), piece.is_plain()) }
}

/// Apart, so that the commonest case need save no registers.
#[inline(never)]
fn concat_with_calls(target: OwnedText, piece: TextRef) -> OwnedText {
    let is_copied = target.is_writable() || target.borrow().len() <= SMALL_SIZE;
    if is_copied && (1..=SMALL_SIZE).contains(&piece.len()) && !target.borrow().is(piece) {
        return target.append_text(piece);
    }
    concat_other(target, piece.share())
}

/// Appends bytes that lie outside the target. `plain` vouches for ASCII.
#[inline]
pub fn extend(target: OwnedText, bytes: &[u8], plain: bool) -> OwnedText {
    if target.is_writable() || target.borrow().len() <= SMALL_SIZE {
        return target.append(bytes, plain);
    }
    let piece = OwnedText::with_capacity(bytes.len()).append(bytes, plain);
    concat_other(target, piece)
}

#[inline(never)]
fn concat_other(left: OwnedText, right: OwnedText) -> OwnedText {
    let (left_len, right_len) = (left.borrow().len(), right.borrow().len());
    let (shorter, longer) = (left_len.min(right_len), left_len.max(right_len));
    if shorter == 0 && (right_len == 0 || right_len > SMALL_SIZE) {
        let (kept, empty) = if right_len == 0 {
            (left, right)
        } else {
            (right, left)
        };
        empty.release();
        return kept;
    }
    let grows_in_place = left.is_writable() && right_len <= COPY_RATIO * left_len;
    if longer > SMALL_SIZE && !grows_in_place {
        let inherited = take_upkeep(left.borrow()) + take_upkeep(right.borrow());
        let upkeep = inherited + costs::JOIN + shorter.min(SMALL_SIZE);
        if upkeep < longer {
            let rope = join_ropes(left, right);
            rope.borrow().shared().upkeep = upkeep;
            return rope;
        }
    }
    let whole = left.reserve(right_len).append_text(right.borrow());
    right.release();
    whole
}

fn take_upkeep(text: TextRef) -> usize {
    match text.is_joined() {
        true => core::mem::take(&mut text.shared().upkeep),
        false => 0,
    }
}

fn join_ropes(left: OwnedText, right: OwnedText) -> OwnedText {
    let known_count = |text: TextRef| match text.is_joined() {
        true => text.shared().code_points,
        false => text.count(),
    };
    let count = match first_byte(right.borrow()) {
        0x80..=0xbf => UNCOUNTED,
        _ => known_count(left.borrow()).saturating_add(known_count(right.borrow())),
    };
    let parts = if right.borrow().len() <= MAX_END_SIZE {
        let [front, tree, back] = into_parts(left);
        match merge(back, Some(right)) {
            Ok(back) => [front, tree, back],
            Err([back, right]) => [front, join_parts(tree, back), right],
        }
    } else if left.borrow().len() <= MAX_END_SIZE {
        let [front, tree, back] = into_parts(right);
        match merge(Some(left), front) {
            Ok(front) => [front, tree, back],
            Err([left, front]) => [left, join_parts(front, tree), back],
        }
    } else {
        let ([front, a, b], [c, d, back]) = (into_parts(left), into_parts(right));
        [front, join_parts(join_parts(a, b), join_parts(c, d)), back]
    };
    rope(parts, count)
}

fn rope(parts: [Part; 3], count: usize) -> OwnedText {
    let tallest = parts.iter().flatten().map(height).max().unwrap_or(0);
    OwnedText::joined(parts, count, tallest + 1)
}

fn first_byte(text: TextRef) -> u8 {
    match text.is_joined() {
        true => (text.parts().into_iter().flatten().next()).map_or(0, first_byte),
        false => text[0],
    }
}

/// The parts of joined text; any other is the middle of three.
fn into_parts(text: OwnedText) -> [Part; 3] {
    if !text.borrow().is_joined() {
        return [None, Some(text), None];
    }
    let parts = text.borrow().parts().map(|part| part.map(TextRef::share));
    text.release();
    parts
}

/// Two ends of ropes as one, if that is short enough.
fn merge(left: Part, right: Part) -> Result<Part, [Part; 2]> {
    match (left, right) {
        (Some(left), Some(right)) if left.borrow().len() + right.borrow().len() <= MAX_END_SIZE => {
            let both = left.append_text(right.borrow());
            right.release();
            Ok(Some(both))
        }
        (only, None) | (None, only) => Ok(only),
        (left, right) => Err([left, right]),
    }
}

fn join_parts(left: Part, right: Part) -> Part {
    match (left, right) {
        (Some(left), Some(right)) => Some(join_trees(left, right)),
        (left, right) => left.or(right),
    }
}

fn height(tree: &OwnedText) -> usize {
    match tree.borrow().is_joined() {
        true => tree.borrow().shared().height,
        false => 0,
    }
}

fn node(left: OwnedText, right: OwnedText) -> OwnedText {
    let count = left.borrow().count() + right.borrow().count();
    rope([Some(left), Some(right), None], count)
}

fn halves(node: OwnedText) -> (OwnedText, OwnedText) {
    match into_parts(node) {
        [Some(left), Some(right), None] => (left, right),
        _ => unreachable!("only a node is taller than another tree"),
    }
}

/// It costs as many nodes as the heights differ by.
fn join_trees(left: OwnedText, right: OwnedText) -> OwnedText {
    if height(&left) > height(&right) + 1 {
        let (outer, inner) = halves(left);
        balance(outer, join_trees(inner, right))
    } else if height(&right) > height(&left) + 1 {
        let (inner, outer) = halves(right);
        balance(join_trees(left, inner), outer)
    } else {
        node(left, right)
    }
}

/// One tree of two whose heights differ by at most two.
fn balance(left: OwnedText, right: OwnedText) -> OwnedText {
    if height(&left) > height(&right) + 1 {
        let (outer, inner) = halves(left);
        if height(&outer) >= height(&inner) {
            return node(outer, node(inner, right));
        }
        let (first, second) = halves(inner);
        node(node(outer, first), node(second, right))
    } else if height(&right) > height(&left) + 1 {
        let (inner, outer) = halves(right);
        if height(&outer) >= height(&inner) {
            return node(node(left, inner), outer);
        }
        let (first, second) = halves(inner);
        node(node(left, first), node(second, outer))
    } else {
        node(left, right)
    }
}

/// Where a code point of counted text lies, or at the count the end.
struct Spot {
    /// The whole text that has it, and its position there.
    base: TextRef,
    position: usize,
    /// Its offset in bytes, in the text that was asked.
    offset: usize,
}

fn locate(mut text: TextRef, mut position: usize) -> Spot {
    let mut passed = 0;
    while text.is_joined() {
        let mut parts = text.parts().into_iter().flatten().peekable();
        while let Some(part) = parts.next() {
            text = part;
            if parts.peek().is_none() || position < part.count() {
                break;
            }
            position -= part.count();
            passed += part.len();
        }
    }
    let (base, skipped) = text.base();
    let position = skipped + position;
    let start = text.as_ptr().addr() - base.as_ptr().addr();
    Spot {
        base,
        position,
        offset: passed + base.indexed().offset(position) - start,
    }
}

/// The code point at an index, which is checked as a list's is.
#[inline]
pub fn char_at(text: TextRef, index: i64) -> Result<i64, Abort> {
    if text.is_whole() {
        return text.indexed().char_at_checked(index);
    }
    let position = sequence::position(index, text.count())?;
    text.charge(costs::READ);
    let Spot { base, position, .. } = locate(text, position);
    base.indexed().char_at_checked(position as i64)
}

/// The code points at these positions of text that has been counted.
#[inline(always)]
pub fn slice(text: TextRef, positions: Range<usize>) -> OwnedText {
    if text.is_plain() && positions.len() <= SMALL_SIZE {
        return text.part(&text[positions]);
    }
    slice_other(text, positions)
}

#[inline(never)]
fn slice_other(text: TextRef, positions: Range<usize>) -> OwnedText {
    text.charge(costs::JOIN);
    if !text.is_joined() || positions.len() == text.count() {
        return cut(text, positions).unwrap_or_else(|| OwnedText::with_capacity(0));
    }
    let [start, end] = [positions.start, positions.end].map(|at| locate(text, at).offset);
    if end - start <= SMALL_SIZE {
        copies::count(end - start);
        return OwnedText::from(&*text.read(start..end));
    }
    let rope = rope(cut_parts(text, &positions), positions.len());
    // Only the greater part is likely to take the old text's place.
    if 2 * (end - start) > text.len() {
        rope.borrow().shared().upkeep = take_upkeep(text);
    }
    rope
}

/// The code points at these positions of a tree, as a tree, if there are any.
fn cut(tree: TextRef, positions: Range<usize>) -> Part {
    if positions.is_empty() {
        return None;
    }
    if positions.len() == tree.count() {
        return Some(tree.share());
    }
    if tree.is_joined() {
        let [left, right, _] = cut_parts(tree, &positions);
        return join_parts(left, right);
    }
    let (base, skipped) = tree.base();
    let positions = skipped + positions.start..skipped + positions.end;
    let [start, end] = [positions.start, positions.end].map(|at| base.indexed().offset(at));
    Some(base.slice(start..end, positions))
}

fn cut_parts(text: TextRef, positions: &Range<usize>) -> [Part; 3] {
    let mut start = 0;
    text.parts().map(|part| {
        let (part, count) = (part?, part?.count());
        start += count;
        cut(part, overlap(positions, start - count, count))
    })
}

/// `str_trim`.
pub fn trim(text: TextRef) -> OwnedText {
    if text.len() <= SMALL_SIZE {
        return text.part(text::trim(&text));
    }
    let is_kept = |&position: &usize| {
        let code = char_at(text, position as i64).unwrap_or(0);
        !u8::try_from(code).is_ok_and(text::is_space)
    };
    let count = text.count();
    let start = (0..count).find(is_kept).unwrap_or(count);
    let end = (start..count).rfind(is_kept).map_or(start, |last| last + 1);
    slice(text, start..end)
}

/// How many bytes after an offset the needle first starts. The cost follows that distance.
pub fn find(text: TextRef, needle: &[u8], offset: usize) -> Option<usize> {
    let mut reach = MAX_END_SIZE + needle.len();
    loop {
        let end = match text.is_joined() {
            true => text.len().min(offset + reach),
            false => text.len(),
        };
        let found = text::find(&text.read(offset..end), needle);
        if found.is_some() || end == text.len() {
            return found;
        }
        reach *= 2;
    }
}

/// `str_index_of`.
pub fn index_of(text: TextRef, needle: &[u8], from: i64) -> i64 {
    if text.is_whole() {
        return text.indexed().index_of(needle, from);
    }
    let from = from.max(0);
    if from as usize > text.count() {
        return -1;
    }
    let start = locate(text, from as usize).offset;
    let passed = |distance| text::count(&text.read(start..start + distance)) as i64;
    find(text, needle, start).map_or(-1, |distance| from + passed(distance))
}

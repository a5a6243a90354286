//! The rules of lists that do not depend on how elements are stored: bounds, and sorting.

use crate::abort::Abort;
use alloc::vec::Vec;
use core::ops::Range;

/// The position that `xs[index]` reads.
#[inline]
pub fn position(index: i64, length: usize) -> Result<usize, Abort> {
    match usize::try_from(index) {
        Ok(position) if position < length => Ok(position),
        _ => Err(Abort::index(index, length)),
    }
}

/// The positions of a slice, which clamps and is empty when backwards.
#[inline]
pub fn clamp(start: i64, end: i64, length: usize) -> Range<usize> {
    let limit = |bound: i64| (bound.max(0) as usize).min(length);
    limit(start)..limit(end).max(limit(start))
}

/// The positions that `xs.fill(from, count, v)` replaces.
pub fn fill_range(from: i64, count: i64, length: usize) -> Result<Range<usize>, Abort> {
    let end = i128::from(from) + i128::from(count);
    if from < 0 || from as usize > length {
        Err(Abort::index(from, length))
    } else if count < 0 || end > length as i128 {
        Err(Abort::index(end, length))
    } else {
        Ok(from as usize..end as usize)
    }
}

/// How many elements `xs.grow(count, v)` appends.
pub fn grow_count(count: i64, length: usize) -> Result<usize, Abort> {
    usize::try_from(count).map_err(|_| Abort::index(count, length))
}

/// Sorts stably; `after(a, b)` says whether `a` belongs strictly after `b`.
///
/// Programs can see which pairs are compared, through NaN or a comparator that prints or is
/// inconsistent. So this is the language's bottom-up merge, and not the standard library's sort.
pub fn merge_sort<T: Copy, E>(
    items: &mut [T],
    mut after: impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    let mut left = Vec::new();
    let mut width = 1;
    while width < items.len() {
        for run in items.chunks_mut(2 * width).filter(|run| run.len() > width) {
            left.clear();
            left.extend_from_slice(&run[..width]);
            merge(&left, run, &mut after)?;
        }
        width *= 2;
    }
    Ok(())
}

/// Merges `left`, a copy of the start of `run`, with the rest of `run`.
fn merge<T: Copy, E>(
    left: &[T],
    run: &mut [T],
    after: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    let (mut out, mut right) = (0, left.len());
    for &item in left {
        while right < run.len() && after(item, run[right])? {
            run[out] = run[right];
            out += 1;
            right += 1;
        }
        run[out] = item;
        out += 1;
    }
    Ok(())
}

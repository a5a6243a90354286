//! Memory for objects: free lists by size for small ones, the C library for the rest.
//!
//! Invariant: a block is given back with the size that it was asked for. Generated code pops and
//! pushes the lists itself, so nothing is counted on that path; leaks are found by subtraction.

use super::{Global, fatal};
use crate::layout::{MAX_LENGTH, MAX_SMALL_SIZE, free_list_offset};
use alloc::vec::Vec;
use core::cell::Cell;
use core::ptr::{self, NonNull};

const WORD: usize = 8;
/// How many bytes of blocks an empty list is given at once.
const BATCH_SIZE: usize = 16 << 10;
/// The most that is taken from the C library at once, to be cut into batches.
const MAX_CHUNK_SIZE: usize = 32 << 20;
/// Runs of memory from this size up are worth backing with huge pages.
pub const HUGE_SIZE: usize = 4 << 20;
const PAGE_SIZE: usize = 4 << 10;

type Link = Option<NonNull<u8>>;

#[unsafe(export_name = "resid_free_lists")]
static FREE_LISTS: Global<[Cell<Link>; MAX_SMALL_SIZE / WORD + 1]> =
    Global([const { Cell::new(None) }; _]);

/// Blocks made so far, whether in use or on a list.
static BLOCKS: Global<Cell<usize>> = Global(Cell::new(0));

/// The part of the newest chunk that no batch has taken, and that chunk's whole size.
static CHUNK: Global<Cell<(*mut u8, usize, usize)>> = Global(Cell::new((ptr::null_mut(), 0, 0)));

/// Has the C library keep what is freed, up to the limits that it would reach by itself in time. A large
/// buffer that is built again and again would otherwise get fresh pages each time.
pub fn prepare() {
    // SAFETY: these change only a policy.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, MAX_CHUNK_SIZE as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * MAX_CHUNK_SIZE as i32);
    }
}

fn free_list(size: usize) -> Option<&'static Cell<Link>> {
    free_list_offset(size).map(|offset| &FREE_LISTS[offset / WORD])
}

fn next(block: NonNull<u8>) -> Link {
    // SAFETY: the first word of a free block links to the next.
    unsafe { block.cast().read() }
}

/// A block of `size` bytes, which is not zero.
#[inline]
pub fn allocate(size: usize) -> *mut u8 {
    let Some(list) = free_list(size) else {
        BLOCKS.set(BLOCKS.get() + 1);
        return system_allocate(size);
    };
    let block = list.get().unwrap_or_else(|| new_batch(size));
    list.set(next(block));
    block.as_ptr()
}

/// The vector's memory, as a block of its length, which is above `MAX_SMALL_SIZE`.
pub fn adopt(bytes: Vec<u8>) -> *mut u8 {
    assert!(bytes.len() > MAX_SMALL_SIZE);
    BLOCKS.set(BLOCKS.get() + 1);
    // Vectors and large blocks both come from `malloc`.
    bytes.leak().as_mut_ptr()
}

/// A chain of fresh blocks, in the order of their addresses.
#[cold]
fn new_batch(size: usize) -> NonNull<u8> {
    let size = size.next_multiple_of(WORD);
    let count = BATCH_SIZE / size;
    let batch = cut_batch();
    BLOCKS.set(BLOCKS.get() + count);
    let mut head = ptr::null_mut();
    for position in (0..count).rev() {
        // SAFETY: the batch has room for `count` blocks of at least a word.
        unsafe {
            let block = batch.add(position * size);
            block.cast::<*mut u8>().write(head);
            head = block;
        }
    }
    NonNull::new(head).unwrap_or_else(|| fatal::out_of_memory())
}

fn cut_batch() -> *mut u8 {
    let (mut start, mut left, mut size) = CHUNK.get();
    if left == 0 {
        size = (2 * size).clamp(4 * BATCH_SIZE, MAX_CHUNK_SIZE);
        (start, left) = (system_allocate(size), size);
    }
    CHUNK.set((start.wrapping_add(BATCH_SIZE), left - BATCH_SIZE, size));
    start
}

/// Gives a block back.
///
/// # Safety
/// It came from `allocate` with this size, and is not used again.
#[inline]
pub unsafe fn deallocate(block: *mut u8, size: usize) {
    match free_list(size) {
        // SAFETY: the block is ours again, and holds at least a word.
        Some(list) => unsafe {
            block
                .cast::<Link>()
                .write(list.replace(NonNull::new(block)))
        },
        None => {
            BLOCKS.set(BLOCKS.get() - 1);
            // SAFETY: large blocks come from `malloc`.
            unsafe { libc::free(block.cast()) }
        }
    }
}

/// A larger block that starts with the same bytes.
///
/// # Safety
/// As for `deallocate`.
pub unsafe fn grow(block: *mut u8, size: usize, new_size: usize) -> *mut u8 {
    // SAFETY: a large block came from `malloc`; a small one fits in the new block.
    unsafe {
        if free_list(size).is_none() {
            return granted(libc::realloc(block.cast(), new_size), new_size);
        }
        let larger = allocate(new_size);
        larger.copy_from_nonoverlapping(block, size);
        deallocate(block, size);
        larger
    }
}

/// The size of an object with `count` items after its fixed part.
pub fn object_size(fixed: usize, count: usize, item: usize) -> usize {
    let size = count
        .checked_mul(item)
        .and_then(|items| items.checked_add(fixed));
    size.filter(|&size| count <= MAX_LENGTH && size <= isize::MAX as usize)
        .unwrap_or_else(|| fatal::out_of_memory())
}

/// How many blocks are in use.
pub fn live_blocks() -> usize {
    let length = |list: &Cell<Link>| core::iter::successors(list.get(), |&at| next(at)).count();
    BLOCKS.get() - FREE_LISTS.iter().map(length).sum::<usize>()
}

fn system_allocate(size: usize) -> *mut u8 {
    // SAFETY: any size may be asked for.
    granted(unsafe { libc::malloc(size) }, size)
}

fn granted(block: *mut libc::c_void, size: usize) -> *mut u8 {
    if block.is_null() {
        fatal::out_of_memory();
    }
    if size >= HUGE_SIZE {
        prefer_huge_pages(block, size);
    }
    block.cast()
}

/// Spares most of the page faults of filling this memory.
pub fn prefer_huge_pages(start: *mut libc::c_void, size: usize) {
    // Advice for only part of a mapping would split it, and `realloc` could no longer move it whole.
    let before = start.addr() % PAGE_SIZE;
    // SAFETY: advice changes no contents.
    unsafe {
        libc::madvise(
            start.wrapping_byte_sub(before),
            before + size,
            libc::MADV_HUGEPAGE,
        )
    };
}

#[unsafe(no_mangle)]
extern "C" fn resid_allocate(size: usize) -> *mut u8 {
    allocate(size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_deallocate(block: *mut u8, size: usize) {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe { deallocate(block, size) }
}

/// Serves the runtime's own vectors and tables, which are not objects.
struct System;

#[cfg_attr(resid_program, global_allocator)]
#[used]
static SYSTEM: System = System;

// SAFETY: `malloc` aligns to 16 bytes, the most that any type in the runtime asks for.
unsafe impl core::alloc::GlobalAlloc for System {
    unsafe fn alloc(&self, layout: core::alloc::Layout) -> *mut u8 {
        system_allocate(layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: core::alloc::Layout) {
        // SAFETY: the block came from `malloc`.
        unsafe { libc::free(block.cast()) }
    }

    unsafe fn realloc(&self, block: *mut u8, _: core::alloc::Layout, size: usize) -> *mut u8 {
        // SAFETY: the block came from `malloc`.
        granted(unsafe { libc::realloc(block.cast(), size) }, size)
    }
}

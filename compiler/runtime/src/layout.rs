//! How values lie in memory: the one description that code, DWARF and the debugger share.
//!
//! Take offsets with `core::mem::offset_of!`. Nothing needs more than 8-byte alignment.
//!
//! A *stored value* is what a variable, field or element holds: a scalar, a flat record or sum, or
//! a pointer to an object. Invariants:
//! - Every object starts with a [`Header`]. To retain it, add one to the count. To release it,
//!   subtract one, and call `resid_free` if that leaves zero. A count of one means unshared.
//! - Constants are counted like any object, from [`STATIC_COUNT`], so they lie in writable data.
//! - A flat sum is a one-byte tag at offset 0 and a row of slots, which variants share only where
//!   their payloads have one type. Slots that the variant does not use hold zero bits. So its
//!   pointers are retained and released without looking at the tag, skipping those that are null.
//! - The tag of a text, a list or a map is its [`Form`]. Only one that is whole and unshared may be
//!   written to, and the bytes or elements at a `data` that is not null never move while it is held.

use crate::recording::Seal;
use core::mem::size_of;
use core::sync::atomic::{AtomicI64, AtomicU64};

/// The count that an object in the binary's data starts with.
pub const STATIC_COUNT: u32 = 1 << 30;
/// The tag of a [`Moved`] marker, and of no other object.
pub const MOVED_TAG: u32 = u32::MAX;
/// The largest flat value in bytes, and the size of `resid_results`.
pub const MAX_FLAT_SIZE: usize = 64;
/// The most elements or bytes that an object holds. The compiler drops checks on the strength of it.
pub const MAX_LENGTH: usize = 1 << 48;
/// The largest object that comes from a free list.
pub const MAX_SMALL_SIZE: usize = 256;
/// A list that has grown has room for at least so many elements.
pub const LEAST_CAPACITY: usize = 4;
/// A slice keeps a larger block only if that is at most so many times its own size.
pub const MAX_WASTE_FACTOR: usize = 4;
/// A value that reaches more bytes than this is moved out of its variable, not copied.
pub const LARGE_VALUE_SIZE: usize = 1024;

/// The start of every object. In a boxed record or sum, the fields follow.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// How many references there are.
    pub count: u32,
    /// A sum's variant, a closure's `ClosureCode` node, a [`Form`] or [`MOVED_TAG`]; otherwise zero.
    pub tag: u32,
}

/// How a text, a list or a map keeps its contents.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// In storage of its own, as every constant does.
    Whole,
    /// In a run of a whole one's storage. It is a [`SharedText`] or a [`Derived`] list.
    Slice,
    /// As a whole one with some items replaced or added. It is a [`Derived`] list or map.
    Patched,
    /// As other texts, one after another. It is a [`SharedText`].
    Joined,
}

/// `Str`, `Str(N)`, `Bytes`, `Bytes(N)` and their builders. If it is whole the bytes follow, and then
/// a NUL, which neither `len` nor `capacity` counts, so that any debugger can show them. A program
/// holds text of up to [`MAX_SMALL_SIZE`] bytes only in that form.
#[repr(C)]
#[derive(Debug)]
pub struct Text {
    pub header: Header,
    /// The length in bytes.
    pub len: usize,
    /// So many leading bytes at `data` are known to be ASCII; zero is always allowed. Below it, a
    /// code point is the byte at its position; if it equals `len`, that is the number of code points.
    pub ascii: usize,
    /// Room for bytes; `len` in a constant, and in text that is not whole.
    pub capacity: usize,
    /// What the runtime has noted on demand, such as an index of code points. Null in a constant.
    pub notes: *mut u8,
    /// The first byte, or null if the text is joined.
    pub data: *mut u8,
}

/// Text that is a slice, or joined.
#[repr(C)]
#[derive(Debug)]
pub struct SharedText {
    pub text: Text,
    /// What a debugger finds where whole text has its bytes: a word in angle brackets, and a NUL.
    pub label: [u8; 16],
    /// The texts that are joined, or the one that is sliced. Each is counted, unless it is null.
    pub parts: [*mut Text; 3],
    /// The number of code points, or all ones if it is not known.
    pub code_points: usize,
    /// In a slice, how many code points of the whole text come before it.
    pub skipped: usize,
    /// The most joined texts on a way down from this one, itself included.
    pub height: usize,
    /// What being joined has cost so far, in bytes that could have been copied meanwhile.
    pub upkeep: usize,
}

/// `List(T)`, `List(T, N)` and their builders. Elements are stored values, one after another.
#[repr(C)]
#[derive(Debug)]
pub struct List {
    pub header: Header,
    pub len: usize,
    /// The first element, or null if the list is patched. In a whole list it lies after this struct,
    /// and after any room at the front.
    pub data: *mut u8,
    /// Room for elements from `data` on; `len` in a constant, and in a list that is not whole.
    pub capacity: usize,
    /// How many elements can be read at `data`: `len`, or zero if the list is patched.
    pub direct: usize,
    /// How many bytes slices have copied out of a whole list, so as not to keep it alive.
    pub copied: usize,
}

/// A [`List`] or a [`Map`] that is not whole.
#[repr(C)]
#[derive(Debug)]
pub struct Derived<T> {
    pub object: T,
    pub changes: Changes,
}

/// How a list or a map differs from its base. Its *items* are its elements or its entries.
///
/// Item `i` is that of the patch with the key `first + i`, or without one item `i` at `unpatched`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Changes {
    pub first: u64,
    /// Counted, unless it is null.
    pub patches: *mut Patch,
    /// Where item zero lies in the base, or would if the base reached so far.
    pub unpatched: *mut u8,
    /// A whole list or map, which is counted.
    pub base: *mut Header,
    /// What being patched has cost so far, in bytes that could have been copied meanwhile.
    pub upkeep: usize,
    /// The type of the list or map.
    pub descriptor: *const Descriptor,
}

/// A node of a trie of items, which versions share. The keys below it differ from its own only in
/// the lowest `header.tag` bits. If that is zero an item follows. Else [`Patch::WIDTH`] pointers do,
/// each counted or null, among which the highest [`Patch::DIGIT_BITS`] of those bits choose.
#[repr(C)]
#[derive(Debug)]
pub struct Patch {
    pub header: Header,
    pub key: u64,
}

impl Patch {
    pub const DIGIT_BITS: u32 = 3;
    pub const WIDTH: usize = 1 << Self::DIGIT_BITS;

    /// Which pointer leads towards a key, in a node whose tag is not zero.
    #[inline]
    pub const fn digit(key: u64, tag: u32) -> usize {
        key.unbounded_shr(tag.wrapping_sub(Self::DIGIT_BITS)) as usize % Self::WIDTH
    }
}

/// `Map(K, V)`, and `Set(T)` as a map whose values have no size.
///
/// Canonical order is by the key's rank, and between equal ranks by the entry's stamp.
#[repr(C)]
#[derive(Debug)]
pub struct Map {
    pub header: Header,
    pub len: usize,
    /// `len` entries without gaps, in no particular order; see [`EntryLayout`]. Null if it is patched.
    pub entries: *mut u8,
    /// Room for entries; `len` in a constant, and in a map that is patched.
    pub capacity: usize,
    /// Further from zero than every entry's stamp; in a constant, `len`.
    pub next_stamp: i64,
    /// The runtime's way to find a key, made on demand. Null in a constant.
    pub table: *mut u8,
}

/// An entry of a [`Map`]: at offset 0 an `i64` stamp that gives the order of insertion, then key and value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryLayout {
    pub key: usize,
    pub value: usize,
    pub stride: usize,
}

impl EntryLayout {
    /// The layout for keys and values of these stored sizes.
    pub const fn new(key_size: usize, value_size: usize) -> Self {
        let key = size_of::<u64>();
        let value = key + key_size.next_multiple_of(8);
        Self {
            key,
            value,
            stride: value + value_size.next_multiple_of(8),
        }
    }
}

/// An integer of more than 128 bits, or a `Dec`: magnitude times ten to the exponent.
/// The magnitude follows as `u64` limbs, lowest first, without leading zeros.
#[repr(C)]
#[derive(Debug)]
pub struct Number {
    pub header: Header,
    /// The number of limbs.
    pub len: usize,
    /// One below zero, else zero.
    pub negative: u64,
    /// Zero for an integer.
    pub exponent: i64,
}

/// A function value. The captures follow.
#[repr(C)]
#[derive(Debug)]
pub struct Closure {
    pub header: Header,
    /// Called by generated code alone.
    pub code: *const u8,
    /// The object's size and pointers, for freeing it. Its name and fields may be empty.
    pub shape: *const Variant,
}

/// A constant that takes the place of an object which was handed on to be updated.
#[repr(C)]
#[derive(Debug)]
pub struct Moved {
    pub header: Header,
    /// The line that moved it.
    pub line: u64,
}

/// A run of items in the binary's data. `start` may be null if there are none.
#[repr(C)]
#[derive(Debug)]
pub struct Slice<T> {
    pub start: *const T,
    pub len: usize,
}

/// What a [`Descriptor`] describes.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    /// One byte, 0 or 1.
    Bool,
    /// Up to 128 bits.
    Int,
    /// Up to 128 bits.
    UInt,
    /// IEEE bits of any of the four widths.
    Float,
    /// A handle of 64 bits, which is not counted.
    File,
    FlatRecord,
    FlatSum,
    /// This kind and all that follow are stored as a pointer.
    Record,
    Sum,
    Str,
    Bytes,
    List,
    Map,
    Set,
    Closure,
    WideInt,
    WideUInt,
    Dec,
}

/// Gives the `Show` text of the stored value, which it borrows. The caller owns the text.
pub type ShowThunk = unsafe extern "C" fn(value: *const u8) -> *mut Text;
/// Compares two stored values, which it borrows.
pub type CompareThunk = unsafe extern "C" fn(left: *const u8, right: *const u8) -> i64;
/// Calls the closure, which it consumes, and stores the result at `out`.
pub type RegionThunk = unsafe extern "C" fn(closure: *mut Closure, out: *mut u8);
/// Runs `main` or a test block, and gives the exit status.
pub type EntryThunk = unsafe extern "C" fn() -> i64;

/// A type, as static data that drives the runtime's generic operations. Unused parts are zero.
#[repr(C)]
#[derive(Debug)]
pub struct Descriptor {
    pub kind: Kind,
    /// The bits of an integer or a float, or the digits of a `Dec`.
    pub width: u32,
    /// The size of a stored value, which is also its stride in a list.
    pub size: usize,
    /// Every pointer in a stored value. A type stored as a pointer lists itself, at offset 0.
    pub pointers: Slice<Field>,
    /// A sum's variants, or one for a record, named after the type.
    pub variants: Slice<Variant>,
    /// The elements of a list, or the keys of a map or set.
    pub element: *const Descriptor,
    /// The values of a map; null for a set.
    pub value: *const Descriptor,
    /// The program's `Show` instance for the type.
    pub show: Option<ShowThunk>,
}

/// A record, a variant, or a closure's captures. Offsets count from the start of the flat value,
/// or of the object, header included.
#[repr(C)]
#[derive(Debug)]
pub struct Variant {
    /// The size of the object, a multiple of 8. Unused in a flat type.
    pub size: usize,
    /// Every pointer in the object, those inside flat fields too. Unused in a flat type.
    pub pointers: Slice<Field>,
    pub fields: Slice<Field>,
    pub name: Slice<u8>,
}

/// A stored value inside another value.
#[repr(C)]
#[derive(Debug)]
pub struct Field {
    pub offset: usize,
    pub descriptor: *const Descriptor,
    /// Empty, except for the field of a record.
    pub name: Slice<u8>,
}

/// What generated code tells the runtime, under the symbol `resid_program`.
#[repr(C)]
#[derive(Debug)]
pub struct Program {
    /// One in a debug build, which writes unbuffered; else zero.
    pub debug: u64,
    /// The first runs, unless the environment variable `RESID_TEST` gives another's position.
    pub entries: Slice<EntryThunk>,
    /// In order of address. Each reaches to the next.
    pub stretches: Slice<Stretch>,
    /// Where generated code starts.
    pub code: *const u8,
}

/// Where each call that may abort was written. So many [`AbortPlace`]s follow, in order, and then
/// their names. It holds no address, so none of its pages is touched before an abort.
#[repr(C)]
#[derive(Debug)]
pub struct AbortPlaces {
    /// The size of all generated code.
    pub code_size: u32,
    pub count: u32,
}

/// One call of the runtime.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct AbortPlace {
    /// Where it returns to, from the start of generated code.
    pub offset: u32,
    pub line: u32,
    pub column: u32,
    /// Where the names of its file and function start among all names. Each ends in a zero byte.
    pub names: u32,
}

/// Code whose frame holds the same at every call that may clean it up.
#[repr(C)]
#[derive(Debug)]
pub struct Stretch {
    pub function: *const u8,
    /// Where it starts, from the start of the function.
    pub offset: usize,
    /// The innermost, or null.
    pub held: *const Holding,
}

/// Something in a frame that must be cleaned up.
#[repr(C)]
#[derive(Debug)]
pub struct Holding {
    /// From the frame pointer.
    pub offset: isize,
    /// The type of the stored value to release, or null for a file to close.
    pub ty: *const Descriptor,
    /// The next one outwards, or null.
    pub next: *const Holding,
}

/// Where a debug build leaves the operands of an operation that is about to abort.
#[repr(C)]
#[derive(Debug)]
pub struct Fault {
    /// The failing node's id plus one; zero if nothing was stored.
    pub node: u64,
    /// Each scalar input as a stored value, at the start of its cell.
    pub operands: [[u8; 16]; 3],
    /// The message of the abort that is ending the program, for those who read its core file.
    pub message: Slice<u8>,
}

/// The block through which a debugger steers the program. It starts as zeros.
#[repr(C)]
#[derive(Debug)]
pub struct Control {
    /// A debug build *ticks* on entering a function, at each round of a loop, and on coming back
    /// from a call of itself: it subtracts one, wrapping, and at zero it calls `resid_trap`.
    pub countdown: u64,
    /// The debugger's number for the tick at which `countdown` reaches zero; zero if none cares.
    pub alarm: u64,
    /// The gate's log, or null while effects are not recorded.
    pub log: *mut Log,
    /// How much of the log this process has written or replayed.
    pub log_position: u64,
    /// On writing the log this far the gate calls `resid_trap`, and the debugger must move it on.
    pub log_alarm: u64,
    /// One in a copy of the program, which never acts: it calls `resid_on_log_end` instead.
    pub replaying: u64,
}

/// Why the runtime calls `resid_on_effect`.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Print,
    /// A line end follows what is printed, here and in the next.
    PrintLine,
    ErrorLine,
    /// Anything but a print. Its address is null.
    Other,
}

impl Effect {
    pub fn of(number: u64) -> Self {
        let prints = [Self::Print, Self::PrintLine, Self::ErrorLine];
        let print = prints.into_iter().find(|&it| it as u64 == number);
        print.unwrap_or(Self::Other)
    }
}

/// The first argument of `resid_probe`. Unless it says otherwise, two texts follow.
#[repr(u64)]
#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// Of one text, in code points.
    Length,
    /// -1, 0 or 1.
    Compare,
    Contains,
    StartsWith,
    EndsWith,
    /// `(map, key, size of the key, size of a value)`: the address of the key's value, or null. The
    /// key is an integer, or text if its size is given as zero.
    Find,
}

/// What `resid_probe` gives if it could answer only by changing something, or slowly.
pub const DOUBT: i64 = i64::MIN;

/// Why the runtime calls `resid_on_abort`.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halting {
    /// An abort that ends the program.
    Abort,
    /// An abort that a `spawn` will catch.
    CaughtAbort,
    /// A replay has completed the last effect of a run that was ended from outside.
    RecordingEnds,
    /// Beyond that, it needs an answer. The message names the effect.
    NotRecorded,
    /// It differs from its recording. The message says how.
    Diverged,
}

impl Halting {
    pub fn of(number: u64) -> Option<Self> {
        use Halting::*;
        let all = [Abort, CaughtAbort, RecordingEnds, NotRecorded, Diverged];
        all.into_iter().find(|&it| it as u64 == number)
    }
}

/// Which program a binary holds, for its recordings. The graph file may follow.
#[repr(C)]
#[derive(Debug)]
pub struct Origin {
    /// Zeros in a build without a graph.
    pub program: [u8; 32],
    /// The hash of the graph file.
    pub build: [u8; 32],
    /// Not zero only in a binary that has no file of its own, and so no graph beside it.
    pub graph_size: u64,
}

/// How far a run has come. The hashes are kept only while a log is written or read.
#[repr(C)]
#[derive(Debug)]
pub struct Progress {
    /// How many effects are complete.
    pub effects: u64,
    /// The running hash without the effect whose number is `hashed_effect`, and with it.
    pub old_hash: u64,
    pub hash: u64,
    pub hashed_effect: u64,
    /// The descriptor of the file that the run is recorded to, or -1.
    pub file: i64,
    /// The bytes of that file that `unwritten` is to follow; zero while either is changing.
    pub written: u64,
    pub unwritten: Slice<u8>,
}

/// The effects that are complete, by the fields of a [`Progress`].
pub fn seal_of(effects: u64, hashed_effect: u64, [old_hash, hash]: [u64; 2]) -> Seal {
    let hash = if effects < hashed_effect {
        old_hash
    } else {
        hash
    };
    Seal { effects, hash }
}

/// The results of effects, in a mapping that a program shares with its checkpoints. A ring of
/// `capacity` bytes follows, in which position `p` lies at `p % capacity`.
#[repr(C, align(4096))] // So that the ring can be freed page by page.
#[derive(Debug)]
pub struct Log {
    pub capacity: u64,
    /// How many bytes have ever been written. A process that is behind it replays.
    pub end: u64,
}

/// All that a debugger has put into the program, which undoes it if the debugger is killed.
#[repr(C)]
#[derive(Debug)]
pub struct Ledger {
    /// A [`Hold`].
    pub hold: AtomicU64,
    /// The program's own registers during an errand, in the order of a signal's context.
    pub registers: [AtomicU64; 18],
    /// Takes the result of an errand that changes no mapping.
    pub result: AtomicU64,
    /// The signals that the debugger is keeping from the program, with number 1 in the lowest bit.
    pub signals: AtomicU64,
    /// One while the gate writes to the log. If recording ends meanwhile, the gate unmaps it.
    pub is_logging: AtomicU64,
    pub log: Added,
    /// The code that tests conditions.
    pub stubs: Added,
}

/// A mapping that a debugger has added.
#[repr(C)]
#[derive(Debug)]
pub struct Added {
    /// The result of the last `mmap` or `munmap`, so positive just while the mapping exists.
    pub address: AtomicI64,
    pub size: AtomicU64,
}

/// Whether a debugger may attach.
#[repr(u64)]
#[derive(Clone, Copy, Debug)]
pub enum Hold {
    /// Not yet: the program could not survive its death.
    Starting,
    Free,
    /// One has, or the program has yet to clear up after it.
    Held,
}

/// The size of the code of `resid_errand`.
pub const ERRAND_SIZE: usize = 48;
/// `resid_identity` is a copy of so many of the binary's first bytes, which hold its build id.
pub const IDENTITY_SIZE: usize = 1024;

/// The offset in `resid_free_lists` of the list for objects of this size, if they have one.
///
/// A list's head is null or a free block, whose first word points to the next. Generated code may
/// pop a block, and push one of the same size whose fields it has released.
pub const fn free_list_offset(size: usize) -> Option<usize> {
    if size <= MAX_SMALL_SIZE {
        Some(size.next_multiple_of(8))
    } else {
        None
    }
}

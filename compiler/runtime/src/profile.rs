//! What a program notes for a profiler: which calls of the runtime have copied how many bytes.

/// How many of the innermost calls in generated code tell one copier from another.
pub const COPIER_DEPTH: usize = 4;
/// The most copiers that are told apart.
pub const COPIERS: usize = 4096;

/// The runtime's variable `resid_copies`. A profiler fills it with zeros, and then turns it on.
#[repr(C)]
#[derive(Debug)]
pub struct Copies {
    /// Unless this is zero, copies are counted.
    pub is_on: u64,
    /// How many bytes may be copied before the next sample.
    pub credit: i64,
    /// The bytes of all samples, also of those that found no room.
    pub total: u64,
    /// A hash table.
    pub copiers: [Copier; COPIERS],
}

/// The calls that led to some copies.
#[repr(C)]
#[derive(Debug)]
pub struct Copier {
    /// Return addresses from the start of generated code, innermost first, and then zeros.
    pub calls: [u32; COPIER_DEPTH],
    /// Zero in a free place.
    pub bytes: u64,
}

//! What the caller chooses about a build.

/// How to build.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Gives the code slots, anchors and DWARF.
    pub debug: bool,
    /// From 0 to 3. It never changes what a debugger sees.
    pub opt_level: u8,
}

//! What reduction is asked to do, and what it has to say.

use resid_graph::{Diagnostic, Family};

/// The steps that a whole program may spend, unless `--reduce-budget` says otherwise.
pub const DEFAULT_FUEL: u64 = 16_000_000;

/// How to reduce.
#[derive(Clone, Debug)]
pub struct Options {
    /// Without it nothing is replaced, but nodes still get their states, reasons and seq edges.
    pub enabled: bool,
    /// Whether facts may drop checks and choose branches.
    pub facts: bool,
    /// The steps that the whole program may spend; `None` is unbounded.
    pub fuel: Option<u64>,
    /// The providers that the compiler may ask: `Environment` and `Filesystem`.
    pub grants: Vec<Family>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            enabled: true,
            facts: true,
            fuel: Some(DEFAULT_FUEL),
            grants: Vec::new(),
        }
    }
}

/// What reduction has to say.
#[derive(Debug, Default)]
pub struct Outcome {
    pub errors: Vec<Diagnostic>,
    /// Whole lines for standard error: `[comptime_print] ..` and `note: reduce: ..`.
    pub messages: Vec<String>,
}

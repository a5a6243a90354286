//! What reduction is asked to do, and what it has to say.

use resid_eval::Supervisor;
use resid_graph::{Diagnostic, Family, Graph, NodeId};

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

/// What the tool that runs reduction adds to it.
#[derive(Clone, Copy, Default)]
pub struct Aids<'a> {
    /// Hears of long evaluations, and may end the build in one.
    pub supervisor: Option<&'a dyn Supervisor>,
    pub inputs_behind: Option<InputsBehind>,
    /// The command that opens the debugger at a failure of this build.
    pub debug_command: Option<&'a str>,
}

/// Finds the inputs that a node waits for, also in other functions, each with the words for it.
pub type InputsBehind = fn(&Graph, NodeId) -> Vec<(NodeId, String)>;

/// What reduction has to say.
#[derive(Debug, Default)]
pub struct Outcome {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Whole lines for standard error: `[comptime_print] ..` and `note: reduce: ..`.
    pub messages: Vec<String>,
    /// The calls that a preview gave up, and that a build would go on with.
    pub cut_short: Vec<NodeId>,
}

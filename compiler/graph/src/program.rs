//! The roots of the graph: which functions make up the program, before and after reduction.

use crate::{NodeId, TypeId};

/// What a build is to run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Entry {
    #[default]
    Main,
    /// Every test block of the main file.
    AllTests,
    /// The test block with this title.
    Test(String),
}

/// The graph's roots. `check` fills in all but `residual`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Program {
    /// The `Unit` of each file, the main file first.
    pub units: Vec<NodeId>,
    /// Every checked, concrete `Function`, reachable or not. Closures' code hangs under these.
    pub functions: Vec<NodeId>,
    /// Functions without parameters at which a run starts: `main`, or test blocks, which are `Void`
    /// and named by their titles.
    pub entries: Vec<NodeId>,
    /// The `Function` that prints a type, for each printed type that has a `Show` instance.
    pub shows: Vec<(TypeId, NodeId)>,
    /// A `Unit` whose operands are the functions and closures that need machine code. Everything
    /// that they call, build or print with is among them, once passed through `Graph::code_of`.
    pub residual: Option<NodeId>,
}

impl Program {
    /// The checked function that prints this type, if the program has one.
    pub fn show_instance(&self, ty: TypeId) -> Option<NodeId> {
        let found = self.shows.iter().find(|(shown, _)| *shown == ty);
        found.map(|&(_, function)| function)
    }
}

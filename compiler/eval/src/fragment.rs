//! Runs one expression of a function alone, in view of a debugger.

use crate::machine::{Machine, Session};
use crate::{Budget, Checkpoint, Halt, Observer, prepare};
use resid_graph::{Graph, NodeId, Value};
use std::sync::Arc;

/// An expression, and the variables around it. It runs as the outermost frame, which belongs to its
/// function and begins with a stop. In it, and in all that it calls, `rt` has no effect.
#[derive(Clone)]
pub struct Fragment {
    /// The checked function that it stands in.
    pub function: NodeId,
    /// The statement that it stands in.
    pub statement: NodeId,
    pub root: NodeId,
    /// What it reads of any other variable must have a value in the graph.
    pub variables: Vec<(NodeId, Value)>,
    pub budget: Budget,
}

impl Fragment {
    /// Runs it from its start, or from a checkpoint of an earlier run.
    pub fn run(
        &self,
        graph: &Graph,
        from: Option<&Checkpoint>,
        observer: &mut dyn Observer,
    ) -> Result<Value, Halt> {
        self.run_in(graph, &mut Session::default(), from, observer)
    }

    pub(crate) fn run_in(
        &self,
        graph: &Graph,
        session: &mut Session,
        from: Option<&Checkpoint>,
        observer: &mut dyn Observer,
    ) -> Result<Value, Halt> {
        let mut budget = self.budget.clone();
        let mut machine = Machine::new(graph, session, &mut budget).observed_by(observer);
        let result = match from {
            Some(checkpoint) => machine.resume(checkpoint),
            None => {
                let (variables, values): (Vec<_>, _) = self.variables.iter().cloned().unzip();
                let routine =
                    prepare::fragment(graph, self.function, &variables, self.statement, self.root);
                machine.run_fragment(Arc::new(routine), values)
            }
        };
        result.inspect_err(|halt| machine.report_failure(halt))
    }
}

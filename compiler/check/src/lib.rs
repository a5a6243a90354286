//! Gives each node of a parsed graph its meaning: a type, a def, an op and inputs.
//!
//! `modules` indexes the declarations, and `program` goes through them. A body is checked in one
//! walk (`statement`, `expression`, `call`) that passes expected types down and spells out whatever
//! is implicit. A generic body is checked once with its parameters opaque, and again in each copy
//! (`generic`). The passes of `flow` then read the ops: effects, capabilities, builders, tail calls.
//!
//! Invariant: a faulty expression has the type `TypeId::NONE`, which fits everywhere, so one fault
//! gives one error.

mod behavior;
mod call;
mod checker;
mod constraint;
mod emit;
mod expression;
mod flow;
mod generic;
mod modules;
mod program;
mod report;
mod scope;
mod signature;
mod statement;
mod types;
mod uncovered;

use checker::Checker;
use resid_graph::{Diagnostic, Entry, Graph, NodeId};

/// Checks a program, whose main file is the first of `units`, and fills `Graph::program`. The errors
/// are in source order, and the nodes that they blame are `invalid`.
pub fn check(graph: &mut Graph, units: &[NodeId], entry: Entry) -> Vec<Diagnostic> {
    graph.program.units = units.to_vec();
    let mut checker = Checker::new(graph, false);
    checker.check_program(&entry);
    checker.into_errors()
}

/// Checks one parsed expression in the scope of a function of a checked graph, which may have been
/// read from its file. It gives a new `Function` whose formals are `variables` and whose body is the
/// expression. Private functions of every module can be called, and capabilities are not checked.
pub fn check_expression(
    graph: &mut Graph,
    expression: NodeId,
    function: NodeId,
    variables: &[NodeId],
) -> Result<NodeId, Vec<Diagnostic>> {
    let mut checker = Checker::new(graph, true);
    let checked = checker.check_typed_expression(expression, function, variables);
    let errors = checker.into_errors();
    if errors.is_empty() {
        Ok(checked)
    } else {
        Err(errors)
    }
}

//! What each pass makes of a program, as text.

use crate::compile::{self, Workbench};
use crate::error::LowerError;
use crate::options::Options;
use crate::ownership::{self, Ownership};
use crate::plan::Plan;
use crate::symbol::{Routine, Symbol};
use crate::{arch, schedule};
use resid_graph::{Graph, NodeId};

/// A stage of lowering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// What becomes of each parameter, the last reads, and the updates of shared values.
    Ownership,
    /// Every step, with its takes, borrows, retains and releases.
    Schedule,
    /// Cranelift's IR, before Cranelift has changed it.
    Emission,
}

/// The result of a pass for each residual function, whether or not it would get code of its own.
pub fn print_pass(graph: &Graph, options: &Options, pass: Pass) -> Result<String, LowerError> {
    let plan = Plan::new(graph, *options);
    let ownership = Ownership::new(&plan);
    let shared = ownership::shared_updates(&ownership);
    let print = |&function: &NodeId| {
        let text = match pass {
            Pass::Ownership => Ok(ownership::text(&ownership, function, &shared)),
            Pass::Schedule => compile::schedule(&ownership, function)
                .map(|(schedule, abandoned)| schedule::text(&plan, &schedule, &abandoned)),
            Pass::Emission => emission(&ownership, function),
        };
        let name = schedule::name(graph, function);
        let text = text.map_err(|violation| LowerError::of(name, violation.into()))?;
        Ok(format!("function {name}\n{text}"))
    };
    let mut functions = graph.residual_functions().to_vec();
    functions.sort_by_key(|&function| graph.span(function).start);
    functions.iter().map(print).collect()
}

fn emission<'g>(
    ownership: &'g Ownership<'g>,
    function: NodeId,
) -> Result<String, schedule::Violation> {
    let (mut bench, target) = (Workbench::new(), arch::target(ownership.plan.options));
    let emitted = bench.emit(ownership, &*target, Routine::Resid(function))?;
    let mut text = bench.context.func.display().to_string();
    for (position, symbol) in emitted.symbols.iter().enumerate() {
        let name = match symbol {
            Symbol::Export(export) => export.symbol().to_owned(),
            Symbol::Routine(routine) => format!("{routine:?}"),
            _ => continue,
        };
        text = text.replace(&format!("u0:{position} "), &format!("{name} "));
    }
    Ok(text)
}

//! Generates every function that the program needs, in parallel.
//!
//! Work goes in waves: one is compiled, its references are resolved in order, and the functions
//! that they name for the first time are the next. So the result never depends on scheduling, and
//! a function that is inlined everywhere gets no code.

use crate::arch::{self, Assembled};
use crate::artifact::{Function, Lowered, Relocation, Target};
use crate::compile::Workbench;
use crate::data::Statics;
use crate::error::LowerError;
use crate::ownership::Ownership;
use crate::places;
use crate::symbol::{Routine, Symbol};
use rayon::prelude::*;
use resid_graph::{Code, NodeId};
use rustc_hash::FxHashMap;

/// Enough for the deepest nesting that a program may have. Untouched pages cost nothing.
const WORKER_STACK_SIZE: usize = 256 << 20;
/// More threads would gain little, and each reserves a stack.
const MAX_WORKERS: usize = 8;
/// What a function leaves behind is much smaller once its references are resolved.
const MAX_WAVE: usize = 512;

pub(crate) fn workers() -> Result<rayon::ThreadPool, LowerError> {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = processors.min(MAX_WORKERS);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(resid_graph::fitting_stack_size(WORKER_STACK_SIZE, threads))
        .build()
        .map_err(|error| LowerError::Threads(error.to_string()))
}

/// The program, and the lowered edges of each function that has code. It must run on the `workers`.
pub(crate) fn program<'g>(
    ownership: &'g Ownership<'g>,
) -> Result<(Lowered, Vec<Code>), LowerError> {
    let plan = ownership.plan;
    let (graph, debug) = (plan.graph, plan.options.debug);
    let names = graph
        .residual_functions()
        .iter()
        .copied()
        .zip(graph.symbols())
        .collect();
    let target = arch::target(plan.options);
    let mut statics = Statics::new(plan);
    if debug {
        let all = graph.residual_functions().iter();
        statics
            .routines
            .extend(all.map(|&function| Routine::Resid(function)));
        statics.add_known_variables();
    }
    statics.add_program();

    let (mut functions, mut all_edges) = (Vec::new(), Vec::new());
    while functions.len() < statics.routines.len() {
        let wave: Vec<_> = statics.routines[functions.len()..]
            .iter()
            .take(MAX_WAVE)
            .copied()
            .collect();
        let compile = |bench: &mut Workbench, &routine| bench.compile(ownership, &*target, routine);
        let compiled: Vec<_> = wave.par_iter().map_init(Workbench::new, compile).collect();
        for (routine, result) in wave.into_iter().zip(compiled) {
            let symbol = symbol(routine, &names);
            let compiled = result.map_err(|failure| LowerError::of(&symbol, failure))?;
            statics.add_frames(functions.len(), &compiled.frames);
            let edges = compiled.edges.as_ref().map(|_| all_edges.len());
            all_edges.extend(compiled.edges.map(|edges| Code {
                symbol: symbol.clone(),
                ..edges
            }));
            functions.push(resolve(&mut statics, symbol, edges, compiled.assembled));
        }
    }
    let parts = vec![statics.part];
    Ok((
        Lowered {
            debug,
            functions,
            data: statics.finish(),
            parts,
        },
        all_edges,
    ))
}

/// No function of a program may begin with `resid_`.
fn symbol(routine: Routine, names: &FxHashMap<NodeId, String>) -> String {
    match routine {
        Routine::Resid(function) => names[&function].clone(),
        Routine::Entry(function) => format!("resid_enter_{}", names[&function]),
        Routine::Callback(function) => format!("resid_call_back_{}", names[&function]),
        Routine::Place(list) => format!("resid_place_{}", list.0),
        Routine::Rearrange(list) => format!("resid_rearrange_{}", list.0),
        Routine::Element(list) => format!("resid_element_{}", list.0),
        Routine::Free(ty) => format!("resid_free_{}", ty.0),
        Routine::FailIndex => "resid_out_of_bounds".to_owned(),
        Routine::Region(result) => format!("resid_region_{}", result.0),
    }
}

fn resolve<'g>(
    statics: &mut Statics<'g>,
    symbol: String,
    edges: Option<usize>,
    assembled: Assembled<'g>,
) -> Function {
    let references = assembled.references.iter();
    let fallible_calls = references
        .filter(|reference| places::may_abort(reference.1))
        .map(|reference| reference.0)
        .collect();
    let relocation = |(offset, symbol, addend)| {
        let target = match symbol {
            Symbol::Routine(routine) => statics.routine(routine),
            Symbol::Data(datum) => statics.datum(datum),
            Symbol::Export(export) => {
                statics.part = statics.part.max(export.part());
                Target::Runtime(export.symbol())
            }
            Symbol::Variable(name) => Target::Runtime(name),
            Symbol::Anchor(_) => unreachable!("anchors have become nops"),
        };
        Relocation {
            offset,
            target,
            addend,
        }
    };
    Function {
        symbol,
        edges,
        fallible_calls,
        relocations: assembled.references.into_iter().map(relocation).collect(),
        bytes: assembled.bytes,
        unwind: assembled.unwind,
    }
}

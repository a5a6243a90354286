//! Generates every function that the program needs, in parallel.
//!
//! Work goes in waves: one is compiled, its references are resolved in order, and the functions
//! that they name for the first time are the next. So the result never depends on scheduling, and
//! a function that is inlined everywhere gets no code.

use crate::arch::{self, Assembled};
use crate::artifact::{Function, Lowered, Relocation, Target};
use crate::data::Statics;
use crate::plan::Plan;
use crate::symbol::{Routine, Symbol};
use crate::{LowerError, edges, emit};
use cranelift_codegen::Context;
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilderContext;
use rayon::prelude::*;
use resid_graph::{Code, NodeId};
use rustc_hash::FxHashMap;

/// Enough for the deepest nesting that a program may have. Untouched pages cost nothing.
const WORKER_STACK_SIZE: usize = 256 << 20;
/// More threads would gain little, and each reserves a stack.
const MAX_WORKERS: usize = 8;

/// What a thread reuses from one function to the next.
type Workbench = (Context, FunctionBuilderContext);

/// The program, and in a debug build the lowered edges of each residual function.
pub(crate) fn program<'g>(plan: &'g Plan<'g>) -> Result<(Lowered, Vec<Code>), LowerError> {
    let (graph, debug) = (plan.graph, plan.options.debug);
    let names = graph
        .residual_functions()
        .iter()
        .copied()
        .zip(graph.symbols())
        .collect();
    let [careful, quick] = [false, true].map(|hurries| arch::target(plan.options, hurries));
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = processors.min(MAX_WORKERS);
    let workers = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(resid_graph::fitting_stack_size(WORKER_STACK_SIZE, threads))
        .build()
        .map_err(|error| LowerError::Threads(error.to_string()))?;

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
            .copied()
            .collect();
        let workbench = || (Context::new(), FunctionBuilderContext::new());
        let compile = |bench: &mut Workbench, &routine| {
            let hurries = matches!(routine, Routine::Resid(it) if !plan.deserves_effort(it));
            compile(
                plan,
                if hurries { &*quick } else { &*careful },
                bench,
                routine,
            )
        };
        let compiled: Vec<_> =
            workers.install(|| wave.par_iter().map_init(workbench, compile).collect());
        for (routine, result) in wave.into_iter().zip(compiled) {
            let symbol = symbol(routine, &names);
            let (assembled, edges) = result.map_err(|cause| LowerError::Codegen {
                function: symbol.clone(),
                cause: cause.to_string(),
            })?;
            all_edges.extend(edges.map(|edges| Code {
                symbol: symbol.clone(),
                ..edges
            }));
            functions.push(resolve(&mut statics, symbol, assembled));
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

fn compile<'g>(
    plan: &'g Plan<'g>,
    target: &dyn TargetIsa,
    (context, builder): &mut Workbench,
    routine: Routine,
) -> Result<(Assembled<'g>, Option<Code>), arch::Failure> {
    context.clear();
    let emitted = emit::routine(plan, routine, &mut context.func, builder, target);
    let assembled = arch::assemble(context, target, &emitted.symbols)?;
    let edges = match routine {
        Routine::Resid(function) if plan.options.debug => {
            Some(edges::of(plan.graph, function, &assembled, &emitted.slots))
        }
        _ => None,
    };
    Ok((assembled, edges))
}

/// No function of a program may begin with `resid_`.
fn symbol(routine: Routine, names: &FxHashMap<NodeId, String>) -> String {
    match routine {
        Routine::Resid(function) => names[&function].clone(),
        Routine::Entry(function) => format!("resid_enter_{}", names[&function]),
        Routine::Callback(function) => format!("resid_call_back_{}", names[&function]),
        Routine::Place(list) => format!("resid_place_{}", list.0),
        Routine::Element => "resid_element".to_owned(),
        Routine::Region(result) => format!("resid_region_{}", result.0),
    }
}

fn resolve<'g>(statics: &mut Statics<'g>, symbol: String, assembled: Assembled<'g>) -> Function {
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
        relocations: assembled.references.into_iter().map(relocation).collect(),
        bytes: assembled.bytes,
        unwind: assembled.unwind,
    }
}

//! Finds the instructions by which the calls of some functions return.
//!
//! A call that ends in a tail call returns from another function. All of that chain have the same
//! caller, so the caller's frame pointer tells the return of one call from those of all others.

use resid_graph::{NodeId, Op};
use rustc_hash::FxHashSet;

use crate::formula::{Formula, Scalar};
use crate::program::Program;
use crate::x86_64::{self, Epilogue};

/// The frame pointer of the caller, in a stub at an anchor or an epilogue.
pub(crate) fn saved_frame_pointer() -> Formula {
    Formula::Load(Formula::FramePointer.into(), 0, Scalar::WORD)
}

/// The epilogues of this checked function, and of all that it may hand its frame on to.
pub(crate) fn exits_of(program: &Program, function: NodeId) -> Vec<Epilogue> {
    let graph = &program.graph;
    let mut chain = FxHashSet::from_iter([function]);
    let (mut pending, mut has_closures) = (vec![function], false);
    while let Some(next) = pending.pop() {
        // Reduction may have resolved the call of a closure.
        let copies = program.copies(|it| it == next);
        let nodes = copies.flat_map(|index| graph.descendants(graph.code_function(index)));
        for call in nodes.filter(|&node| graph.is_tail_call(node)) {
            let callees = match (graph.op(call), graph.def(call)) {
                (Op::Call, Some(callee)) => vec![callee],
                (Op::CallClosure, _) if !std::mem::replace(&mut has_closures, true) => {
                    let closures = program.copies(|it| graph.op(it) == Op::ClosureCode);
                    closures.map(|index| graph.code_function(index)).collect()
                }
                _ => Vec::new(),
            };
            let callees = callees.into_iter().map(|callee| graph.checked(callee));
            pending.extend(callees.filter(|&callee| chain.insert(callee)));
        }
    }
    let copies = program.copies(|function| chain.contains(&function));
    copies.flat_map(|index| epilogues(program, index)).collect()
}

/// Those of the code with this index in `Graph::code`.
fn epilogues(program: &Program, index: usize) -> Vec<Epilogue> {
    let (binary, start) = (&program.binary, program.code_start(index));
    let Some(symbol) = binary.function_index_at(start) else {
        return Vec::new();
    };
    let ranges = &program.graph.code(index).ranges;
    let instruction_before = |offset: usize| {
        let later = ranges.partition_point(|range| range.start as usize <= offset);
        ranges[..later].last().map_or(0, |it| it.start as usize)
    };
    let code = binary.code(&binary.functions[symbol]);
    x86_64::epilogues(code, program.loaded(start), instruction_before)
}

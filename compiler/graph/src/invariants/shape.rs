//! Checks that each node has the inputs and the def that [`Op`] promises for its op.
//!
//! Walks over a graph rely on those promises, and the compiler keeps them. But a checksum only
//! shows that a file is as someone wrote it, so a graph that no binary vouches for is checked.

use crate::{Builtin, Graph, NodeId, Op, Type, TypeId};
use rustc_hash::FxHashSet;

/// A node that breaks the promises of its op, in a graph whose edges are known to be in order.
pub(super) fn misshapen_node(graph: &Graph) -> Option<NodeId> {
    let lacks_body = |&node: &NodeId| graph.op(node).is_function() && graph.inputs(node).is_empty();
    if let Some(function) = graph.ids().find(lacks_body) {
        return Some(function);
    }
    // In a program with errors, a node that failed checking can stand anywhere.
    graph.program.residual?;
    let checked = graph.program.functions.iter();
    let mut functions = checked.chain(graph.residual_functions());
    functions.find_map(|&function| misshapen_within(graph, function))
}

fn misshapen_within(graph: &Graph, function: NodeId) -> Option<NodeId> {
    if !is_function(graph, function) {
        return Some(function);
    }
    // Inputs form a tree. Shared ones could make a walk take exponential time.
    let mut seen = FxHashSet::default();
    graph.descendants(function).find(|&node| {
        let is_shared = !graph.inputs(node).is_empty() && !seen.insert(node);
        is_shared || !has_its_inputs(graph, node) || !has_its_def(graph, node)
    })
}

/// Whether a node is a function, and so is the general body that stands for it.
fn is_function(graph: &Graph, node: NodeId) -> bool {
    graph.op(node).is_function() && graph.op(graph.code_of(node)).is_function()
}

fn has_its_def(graph: &Graph, node: NodeId) -> bool {
    let def = graph.def(node);
    match graph.op(node) {
        Op::Local => def.is_some_and(|def| graph.op(def).is_variable()),
        Op::Call | Op::MakeClosure => def.is_some_and(|def| is_function(graph, def)),
        Op::Sort { .. } => def.is_none_or(|def| is_function(graph, def)),
        _ => true,
    }
}

/// Whether a node is an expression or a statement, as opposed to a part of one.
fn is_code(graph: &Graph, node: NodeId) -> bool {
    use Op::*;
    let op = graph.op(node);
    let is_declaration = matches!(op, None | Function | ClosureCode | Param | Capture);
    let is_part = matches!(
        op,
        FieldInit(_) | Arm | Pattern(_) | Wildcard | Binder | FieldBinder(_)
    );
    !is_declaration && !is_part
}

fn has_its_inputs(graph: &Graph, node: NodeId) -> bool {
    use Op::*;
    let (inputs, types) = (graph.inputs(node), &graph.types);
    let all_are =
        |nodes: &[NodeId], test: &dyn Fn(Op) -> bool| nodes.iter().all(|&it| test(graph.op(it)));
    let are_code = |nodes: &[NodeId]| nodes.iter().all(|&it| is_code(graph, it));
    let has_field = |ty, index: u32| (index as usize) < types.fields(ty).len();
    match (graph.op(node), inputs) {
        (Function | ClosureCode, [formals @ .., body]) => {
            all_are(formals, &|op| matches!(op, Param | Capture)) && is_code(graph, *body)
        }
        (Param | Capture | Local | Wildcard | Binder | FieldBinder(_) | Break | Continue, []) => {
            true
        }
        (Const | FoldedCall | Call | MakeClosure | Join | List | Set | Block, _)
        | (Pass | Runtime | Unary(_) | Convert | Sort { .. } | Spawn | Format | Try, [_])
        | (FieldInit(_) | Bind | Discard | RequireKnown | ComptimePrint, [_])
        | (Binary(_) | And | Or | OrElse | While | Constraint, [_, _])
        | (CallClosure | ValueBlock, [_, ..])
        | (If, [_, _] | [_, _, _])
        | (Select, [_] | [_, _])
        | (Return, [] | [_]) => are_code(inputs),
        (Builtin(builtin), _) => are_code(inputs) && suits_builtin(graph, node, builtin),
        (Map, _) => are_code(inputs) && inputs.len().is_multiple_of(2),
        (Record, _) => all_are(
            inputs,
            &|op| matches!(op, FieldInit(index) if has_field(graph.ty(node), index)),
        ),
        (Field(index), &[record]) => are_code(inputs) && has_field(graph.ty(record), index),
        (Variant(tag), _) => are_code(inputs) && has_variant(graph, graph.ty(node), tag),
        (Is | Unwrap, &[subject, pattern]) => {
            is_code(graph, subject) && can_match(graph, pattern, subject)
        }
        (Match, [subject, arms @ ..]) => {
            let is_arm = |&arm: &NodeId| match (graph.op(arm), graph.inputs(arm)) {
                (Arm, &[pattern, _]) => can_match(graph, pattern, *subject),
                _ => false,
            };
            is_code(graph, *subject) && arms.iter().all(is_arm)
        }
        (Arm, &[_, body]) => is_code(graph, body),
        (Pattern(_), _) => all_are(inputs, &|op| op == Binder),
        (Unpack, [record, binders @ ..]) => {
            is_code(graph, *record) && all_are(binders, &|op| matches!(op, FieldBinder(_)))
        }
        (ForRange { .. }, &[start, end, binder, body]) => {
            graph.op(binder) == Binder && are_code(&[start, end, body])
        }
        (ForEach, &[list, binder, body]) => graph.op(binder) == Binder && are_code(&[list, body]),
        (With, [files @ .., body]) => all_are(files, &|op| op == Bind) && is_code(graph, *body),
        _ => false,
    }
}

fn has_variant(graph: &Graph, sum: TypeId, tag: u32) -> bool {
    (tag as usize) < graph.types.variants(sum).len()
}

fn can_match(graph: &Graph, pattern: NodeId, subject: NodeId) -> bool {
    match graph.op(pattern) {
        Op::Pattern(tag) => has_variant(graph, graph.ty(subject), tag),
        op => op == Op::Wildcard,
    }
}

fn suits_builtin(graph: &Graph, node: NodeId, builtin: Builtin) -> bool {
    let count = graph.inputs(node).len();
    match (builtin, builtin.signature()) {
        (_, Some(signature)) => count == signature.params.len(),
        (Builtin::ListSlice, _) => count == 3,
        (Builtin::Append, _) => count == 2,
        (Builtin::Wrap, _) => matches!(graph.types[graph.ty(node)], Type::Int(_)),
        // A method has at least its receiver.
        _ => count > 0 || !builtin.name().contains('.'),
    }
}

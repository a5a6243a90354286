//! Which parts of the source get a colour, and which a value beside them.

use std::cmp::Reverse;

use resid_graph::{Graph, Kind, NodeId, Op, State, TypeId};

use super::pane::{Cost, Mark};
use crate::forms::only_holds;

/// The class of a node that is not known, yet has no code: it ran while compiling, or never runs.
pub(super) const GONE: &str = "gone";
/// The value beside an expression is cut to so many characters.
const LONGEST_VALUE: usize = 28;

/// The marks of each file, in the order that a pane needs.
pub(super) fn marks(graph: &Graph) -> Vec<Vec<Mark>> {
    let has_code = nodes_with_code(graph);
    let is_spelled_out = nodes_spelled_out(graph);
    let mut files: Vec<_> = graph.sources().iter().map(|_| Vec::new()).collect();
    let units = graph.program.units.iter();
    let mut pending = Vec::from_iter(units.map(|&unit| (unit, false, false)));
    while let Some((node, is_within_value, is_within_gone)) = pending.pop() {
        let value = match is_within_value || is_spelled_out[node.index()] {
            true => None,
            false => value_beside(graph, node),
        };
        let class = match graph.state(node) {
            _ if graph.kind(node) == Kind::Unit => None,
            _ if !graph.errors(node).is_empty() => Some(State::Invalid.into()),
            state if state != State::Invalid && !runs(graph.kind(node)) => None,
            State::Residual | State::Effect if !has_code[node.index()] => Some(GONE),
            State::Known if is_within_gone && is_spelled_out[node.index()] => Some(GONE),
            state => Some(state.into()),
        };
        let is_within_value = is_within_value || value.is_some();
        let is_gone = class.map_or(is_within_gone, |class| class == GONE);
        let inner = graph.operands(node).iter().rev();
        let inner = inner.filter(|&&operand| !is_part_of(graph, operand, node));
        pending.extend(inner.map(|&operand| (operand, is_within_value, is_gone)));

        let span = graph.span(node);
        files[span.file.index()].push(Mark {
            node,
            bytes: span.start as usize..span.end as usize,
            class,
            value,
            cost: Cost::default(),
        });
    }
    for marks in &mut files {
        marks.sort_by_key(|mark| (mark.bytes.start, Reverse(mark.bytes.end)));
    }
    files
}

/// Whether such a node is something that runs, as opposed to a declaration or a mere container.
pub(super) fn runs(kind: Kind) -> bool {
    use Kind::*;
    let is_type = matches!(
        kind,
        Ty | RecordType | SField | SumType | Variant | AliasType | ConstraintType
    );
    let is_declaration = matches!(
        kind,
        Import | Alias | Annotation | Caps | Cap | Instance | BDecl | Proto
    );
    !(is_type || is_declaration || matches!(kind, Unit | Sandbox | Block | BExpr))
}

/// Whether an operand is just a word of its user: a type, or the `args` of `args.count()`.
fn is_part_of(graph: &Graph, operand: NodeId, user: NodeId) -> bool {
    let is_word = match graph.kind(operand) {
        Kind::Ty => true,
        Kind::Ref => graph.op(operand) == Op::None && graph.op(user) != Op::None,
        _ => false,
    };
    is_word && graph.state(operand) != State::Invalid
}

/// By node: whether the residual program holds it or something within it, in any copy.
fn nodes_with_code(graph: &Graph) -> Vec<bool> {
    // Nothing was dropped from a program that was not reduced.
    let mut has_code = vec![graph.program.residual.is_none(); graph.len()];
    for &function in graph.residual_functions() {
        for node in graph.descendants(function) {
            has_code[graph.origin(node).index()] = true;
        }
    }
    for node in graph.ids() {
        let mut operands = graph.operands(node).iter();
        has_code[node.index()] |= operands.any(|operand| has_code[operand.index()]);
    }
    has_code
}

/// By node: whether its text already says what its value is, as that of `[1, -2]` does.
fn nodes_spelled_out(graph: &Graph) -> Vec<bool> {
    let mut is_spelled_out = vec![false; graph.len()];
    for node in graph.ids() {
        let mut operands = graph.operands(node).iter();
        is_spelled_out[node.index()] =
            only_holds(graph, node) && operands.all(|it| is_spelled_out[it.index()]);
    }
    is_spelled_out
}

fn value_beside(graph: &Graph, node: NodeId) -> Option<String> {
    use Kind::*;
    // These repeat the value of an expression in them, or have none worth reading.
    let is_silent = matches!(
        graph.kind(node),
        Bind | RBind | Ret | Arm | FInit | FPart | Named | Fn | Lambda | LetPat | BExpr
    );
    let ty = graph.ty(node);
    let value = graph
        .value(node)
        .filter(|_| !is_silent && ty != TypeId::VOID)?;
    let text = crate::escaped(&value.quote(graph, ty, LONGEST_VALUE));
    Some(match text.char_indices().nth(LONGEST_VALUE) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    })
}

//! The range of an operation's result, from those of its operands alone.

use resid_graph::{BinaryOp, Builtin, Graph, NodeId, Range, TypeId};

const LAST_CODE_POINT: i128 = char::MAX as i128;

/// Every value of a type, if that is an integer of up to 64 bits. Wider ones get no facts.
pub fn of_type(graph: &Graph, ty: TypeId) -> Option<Range> {
    Range::of_type(graph.types.integer(ty)?)
}

/// The same for the type of a node.
pub fn possible(graph: &Graph, node: NodeId) -> Option<Range> {
    of_type(graph, graph.ty(node))
}

/// The exact results of an operator. They lie outside `possible` only where a check would abort.
pub fn of_operator(op: BinaryOp, left: Range, right: Range, possible: Range) -> Option<Range> {
    // A left shift loses bits without a check.
    let is_exact = |exact: &Range| op != BinaryOp::ShiftLeft || exact.is_within(possible);
    left.apply(op, right).filter(is_exact)
}

/// The results of a builtin that gives an integer.
pub fn of_builtin(builtin: Builtin, operands: &[Option<Range>]) -> Option<Range> {
    use Builtin::*;
    Some(match (builtin, operands) {
        (ListLen | StrLen | ByteLen | MapLen | StrCount, _) => Range::ANY_LENGTH,
        (ArgsCount, _) => Range::new(0, i32::MAX.into()),
        (StrIndexOf, _) => Range::new(-1, Range::ANY_LENGTH.high),
        (StrCharAt, _) => Range::new(-1, LAST_CODE_POINT),
        (ReadByte, _) => Range::new(-1, 255),
        (RandomByte | ByteAt, _) => Range::new(0, 255),
        (Compare, _) => Range::new(-1, 1),
        (Abs, &[Some(number)]) => Range::new(0, number.magnitude()),
        (Min, &[Some(a), Some(b)]) => Range::new(a.low.min(b.low), a.high.min(b.high)),
        (Max, &[Some(a), Some(b)]) => Range::new(a.low.max(b.low), a.high.max(b.high)),
        (Clamp, &[_, Some(low), Some(high)]) => low.union(high),
        _ => return None,
    })
}

//! Adds the nodes that spell out what is implicit.

use crate::draft::Draft;
use crate::types::former::Former;
use resid_graph::{
    BinaryOp, Builtin, Derive, Flags, Kind, NodeId, Op, Rule, TypeId, UnaryOp, Value,
};

/// Hidden variables, bound in order, so that values can be read twice or out of order.
#[derive(Default)]
pub(crate) struct Temporaries(pub Vec<NodeId>);

pub(crate) fn define_builtin(
    draft: &mut Draft,
    node: NodeId,
    builtin: Builtin,
    ty: TypeId,
    inputs: &[NodeId],
) -> NodeId {
    draft.define(node, Op::Builtin(builtin), ty, inputs)
}

pub(crate) fn define_constant(draft: &mut Draft, node: NodeId, ty: TypeId, value: Value) -> NodeId {
    draft.graph.set_value(node, value);
    draft.define(node, Op::Const, ty, &[])
}

/// Makes a node give `result`, once the temporaries are bound.
pub(crate) fn define_after(
    draft: &mut Draft,
    node: NodeId,
    Temporaries(mut inputs): Temporaries,
    result: NodeId,
) -> NodeId {
    let op = if inputs.is_empty() {
        Op::Pass
    } else {
        Op::ValueBlock
    };
    inputs.push(result);
    draft.define(node, op, draft.ty(result), &inputs)
}

/// A new node at the place of `at`.
pub(crate) fn helper(
    draft: &mut Draft,
    at: NodeId,
    op: Op,
    ty: TypeId,
    inputs: &[NodeId],
) -> NodeId {
    let from = Derive {
        from: at,
        rule: Rule::Elaborate,
    };
    let node = draft.graph.add_helper(from, kind_of(op), op, ty, inputs);
    let name = match op {
        Op::Builtin(builtin) => builtin.name(),
        Op::Binary(operator) => operator.into(),
        Op::Unary(operator) => operator.into(),
        Op::And => "&&",
        _ => return node,
    };
    let name = draft.graph.intern(name);
    draft.graph.set_name(node, Some(name));
    node
}

pub(crate) fn builtin(
    draft: &mut Draft,
    at: NodeId,
    builtin: Builtin,
    ty: TypeId,
    inputs: &[NodeId],
) -> NodeId {
    helper(draft, at, Op::Builtin(builtin), ty, inputs)
}

pub(crate) fn constant(draft: &mut Draft, at: NodeId, ty: TypeId, value: Value) -> NodeId {
    let node = helper(draft, at, Op::Const, ty, &[]);
    draft.graph.set_value(node, value);
    node
}

pub(crate) fn int(draft: &mut Draft, at: NodeId, number: i64) -> NodeId {
    constant(draft, at, TypeId::INT, Value::Int(number))
}

pub(crate) fn text(draft: &mut Draft, at: NodeId, text: &str) -> NodeId {
    constant(draft, at, TypeId::STR, Value::text(text))
}

pub(crate) fn comparison(
    draft: &mut Draft,
    at: NodeId,
    operator: BinaryOp,
    left: NodeId,
    right: NodeId,
) -> NodeId {
    helper(
        draft,
        at,
        Op::Binary(operator),
        TypeId::BOOL,
        &[left, right],
    )
}

pub(crate) fn not(draft: &mut Draft, at: NodeId, condition: NodeId) -> NodeId {
    helper(
        draft,
        at,
        Op::Unary(UnaryOp::Not),
        TypeId::BOOL,
        &[condition],
    )
}

/// A call of a checked function.
pub(crate) fn call_of(
    draft: &mut Draft,
    at: NodeId,
    function: NodeId,
    ty: TypeId,
    arguments: &[NodeId],
) -> NodeId {
    let call = helper(draft, at, Op::Call, ty, arguments);
    draft.graph.set_def(call, Some(function));
    draft.graph.set_name(call, draft.graph.name(function));
    call
}

/// A statement that aborts with the message if the condition holds.
pub(crate) fn abort_if(
    draft: &mut Draft,
    at: NodeId,
    condition: NodeId,
    message: NodeId,
) -> NodeId {
    let abort = builtin(draft, at, Builtin::Abort, TypeId::VOID, &[message]);
    helper(draft, at, Op::If, TypeId::VOID, &[condition, abort])
}

/// The value at another type that is stored alike.
pub(crate) fn viewed_as(draft: &mut Draft, value: NodeId, ty: TypeId) -> NodeId {
    if draft.ty(value) == ty {
        return value;
    }
    helper(draft, value, Op::Pass, ty, &[value])
}

/// A `Str(N)` as a `Str`; any other value as it is.
pub(crate) fn plain_text(draft: &mut Draft, value: NodeId) -> NodeId {
    if draft.types.is_text(draft.ty(value)) {
        viewed_as(draft, value, TypeId::STR)
    } else {
        value
    }
}

/// A list of either kind as a `List(T)`.
pub(crate) fn plain_list(draft: &mut Draft, list: NodeId) -> NodeId {
    let element = draft.types.arguments(draft.ty(list))[0];
    let plain = draft.types.form(Former::List, &[element]);
    viewed_as(draft, list, plain)
}

/// A capacity as an `Int`. In a template, which never runs, any number will do.
pub(crate) fn capacity_value(draft: &mut Draft, at: NodeId, capacity: TypeId) -> NodeId {
    int(draft, at, draft.types.count(capacity).unwrap_or(0).into())
}

/// Binds a value to a hidden variable, and gives the variable.
pub(crate) fn hold(draft: &mut Draft, temporaries: &mut Temporaries, value: NodeId) -> NodeId {
    let variable = helper(draft, value, Op::Bind, draft.ty(value), &[value]);
    temporaries.0.push(variable);
    variable
}

/// Evaluates a value for its effects alone.
pub(crate) fn discarded(draft: &mut Draft, value: NodeId) -> NodeId {
    helper(draft, value, Op::Discard, TypeId::VOID, &[value])
}

/// A new use of a variable.
pub(crate) fn read(draft: &mut Draft, at: NodeId, variable: NodeId) -> NodeId {
    let node = helper(draft, at, Op::Local, draft.ty(variable), &[]);
    draft.graph.set_def(node, Some(variable));
    draft.graph.set_name(node, draft.graph.name(variable));
    node
}

/// Lets a debugger stop before `stop`, if the text of `written` begins a line.
pub(crate) fn stop_if_first_on_line(draft: &mut Draft, written: NodeId, stop: NodeId) {
    let span = draft.graph.span(written);
    let before = &draft.graph.source(span.file).text()[..span.start as usize];
    if before.trim_end_matches([' ', '\t']).ends_with('\n') {
        draft.graph.add_flags(stop, Flags::STOP);
    }
}

/// The construct that a program would write for an op.
fn kind_of(op: Op) -> Kind {
    match op {
        Op::Const => Kind::Lit,
        Op::Local => Kind::Ref,
        Op::Pass | Op::Convert => Kind::Cast,
        Op::Runtime => Kind::Rt,
        Op::Unary(_) => Kind::Un,
        Op::Binary(_) | Op::And | Op::Or => Kind::Bin,
        Op::CallClosure => Kind::CallV,
        Op::Function => Kind::Fn,
        Op::MakeClosure | Op::ClosureCode => Kind::Lambda,
        Op::Capture => Kind::Capture,
        Op::Spawn => Kind::Spawn,
        Op::Join => Kind::FStr,
        Op::Format => Kind::FPart,
        Op::List => Kind::List,
        Op::Record => Kind::Struct,
        Op::FieldInit(_) => Kind::FInit,
        Op::Field(_) => Kind::Field,
        Op::If => Kind::IfX,
        Op::Match => Kind::Match,
        Op::Arm => Kind::Arm,
        Op::Pattern(_) | Op::Wildcard => Kind::Pat,
        Op::Binder => Kind::Name,
        Op::Block => Kind::Block,
        Op::ValueBlock => Kind::BExpr,
        Op::Bind => Kind::Bind,
        Op::Discard => Kind::Discard,
        _ => Kind::Call,
    }
}

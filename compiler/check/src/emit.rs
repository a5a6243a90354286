//! Gives parsed nodes their ops, and adds the nodes that spell out what is implicit.

use crate::checker::Checker;
use resid_graph::{BinaryOp, Builtin, Derive, Kind, NodeId, Op, Rule, TypeId, UnaryOp, Value};

/// Hidden variables, bound in order, so that values can be read twice or out of order.
#[derive(Default)]
pub(crate) struct Temporaries(pub Vec<NodeId>);

impl Checker<'_> {
    /// Says what a node does.
    pub fn define(&mut self, node: NodeId, op: Op, ty: TypeId, inputs: &[NodeId]) -> NodeId {
        self.graph.set_op(node, op);
        self.graph.set_ty(node, ty);
        self.graph.set_inputs(node, inputs);
        node
    }

    pub fn define_builtin(
        &mut self,
        node: NodeId,
        builtin: Builtin,
        ty: TypeId,
        inputs: &[NodeId],
    ) -> NodeId {
        self.define(node, Op::Builtin(builtin), ty, inputs)
    }

    pub fn define_constant(&mut self, node: NodeId, ty: TypeId, value: Value) -> NodeId {
        self.graph.set_value(node, value);
        self.define(node, Op::Const, ty, &[])
    }

    /// Makes a node give `result`, once the temporaries are bound.
    pub fn define_after(
        &mut self,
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
        self.define(node, op, self.ty(result), &inputs)
    }

    /// A new node at the place of `at`.
    pub fn helper(&mut self, at: NodeId, op: Op, ty: TypeId, inputs: &[NodeId]) -> NodeId {
        let from = Derive {
            from: at,
            rule: Rule::Elaborate,
        };
        let node = self.graph.add_helper(from, kind_of(op), op, ty, inputs);
        let name = match op {
            Op::Builtin(builtin) => builtin.name(),
            Op::Binary(operator) => operator.into(),
            Op::Unary(operator) => operator.into(),
            Op::And => "&&",
            _ => return node,
        };
        let name = self.graph.intern(name);
        self.graph.set_name(node, Some(name));
        node
    }

    pub fn builtin(
        &mut self,
        at: NodeId,
        builtin: Builtin,
        ty: TypeId,
        inputs: &[NodeId],
    ) -> NodeId {
        self.helper(at, Op::Builtin(builtin), ty, inputs)
    }

    pub fn constant(&mut self, at: NodeId, ty: TypeId, value: Value) -> NodeId {
        let node = self.helper(at, Op::Const, ty, &[]);
        self.graph.set_value(node, value);
        node
    }

    pub fn int(&mut self, at: NodeId, number: i64) -> NodeId {
        self.constant(at, TypeId::INT, Value::Int(number))
    }

    /// A constant of an integer type that holds it.
    pub fn int_at_type(&mut self, at: NodeId, number: i64, ty: TypeId) -> NodeId {
        let node = self.helper(at, Op::Const, ty, &[]);
        self.integer_constant(node, number.into(), ty)
    }

    pub fn text(&mut self, at: NodeId, text: &str) -> NodeId {
        self.constant(at, TypeId::STR, Value::text(text))
    }

    pub fn comparison(
        &mut self,
        at: NodeId,
        operator: BinaryOp,
        left: NodeId,
        right: NodeId,
    ) -> NodeId {
        self.helper(at, Op::Binary(operator), TypeId::BOOL, &[left, right])
    }

    pub fn not(&mut self, at: NodeId, condition: NodeId) -> NodeId {
        self.helper(at, Op::Unary(UnaryOp::Not), TypeId::BOOL, &[condition])
    }

    /// A call of a checked function.
    pub fn call_of(
        &mut self,
        at: NodeId,
        function: NodeId,
        ty: TypeId,
        arguments: &[NodeId],
    ) -> NodeId {
        let call = self.helper(at, Op::Call, ty, arguments);
        self.graph.set_def(call, Some(function));
        self.graph.set_name(call, self.graph.name(function));
        call
    }

    /// A statement that aborts with the message if the condition holds.
    pub fn abort_if(&mut self, at: NodeId, condition: NodeId, message: NodeId) -> NodeId {
        let abort = self.builtin(at, Builtin::Abort, TypeId::VOID, &[message]);
        self.helper(at, Op::If, TypeId::VOID, &[condition, abort])
    }

    /// The value at another type that is stored alike.
    pub fn viewed_as(&mut self, value: NodeId, ty: TypeId) -> NodeId {
        if self.ty(value) == ty {
            return value;
        }
        self.helper(value, Op::Pass, ty, &[value])
    }

    /// A `Str(N)` as a `Str`; any other value as it is.
    pub fn plain_text(&mut self, value: NodeId) -> NodeId {
        if self.is_text(self.ty(value)) {
            self.viewed_as(value, TypeId::STR)
        } else {
            value
        }
    }

    /// Binds a value to a hidden variable, and gives the variable.
    pub fn hold(&mut self, temporaries: &mut Temporaries, value: NodeId) -> NodeId {
        let variable = self.helper(value, Op::Bind, self.ty(value), &[value]);
        temporaries.0.push(variable);
        variable
    }

    /// Evaluates a value for its effects alone.
    pub fn discarded(&mut self, value: NodeId) -> NodeId {
        self.helper(value, Op::Discard, TypeId::VOID, &[value])
    }

    /// A new use of a variable.
    pub fn read(&mut self, at: NodeId, variable: NodeId) -> NodeId {
        let node = self.helper(at, Op::Local, self.ty(variable), &[]);
        self.graph.set_def(node, Some(variable));
        self.graph.set_name(node, self.graph.name(variable));
        node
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

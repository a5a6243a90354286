//! Walks a function's nodes in the order in which they run, and says what each does.
//!
//! Invariant: a value that `Walk::value` gives is owned or lasting; see `ownership`. Whoever
//! evaluates anything else before using it up must hold it, so that an early return releases it.

mod calls;
mod choices;
mod literals;
mod loops;
mod operations;

use super::frame::Frame;
use super::steps::{Action, BlockId, Schedule, Value};
use super::variables::{Taking, Variables};
use crate::ownership::{Ownership, Place, Point};
use crate::plan::Plan;
use resid_graph::{AnchorKind, Graph, NodeId, Op, TypeId};

pub(super) fn schedule<'g>(ownership: &'g Ownership<'g>, function: NodeId) -> Schedule {
    let plan = ownership.plan;
    let mut walk = Walk {
        plan,
        graph: plan.graph,
        ownership,
        frame: Frame::new(plan, function),
        running: Activation::new(ownership, function, 0),
        callers: Vec::new(),
        inlined_nodes: 0,
    };
    walk.function(function);
    walk.frame.steps.finish()
}

struct Walk<'g> {
    plan: &'g Plan<'g>,
    graph: &'g Graph,
    ownership: &'g Ownership<'g>,
    frame: Frame<'g>,
    running: Activation<'g>,
    /// The functions that the running one is inlined into, outermost first.
    callers: Vec<Activation<'g>>,
    inlined_nodes: usize,
}

/// A function whose body is being walked.
struct Activation<'g> {
    function: NodeId,
    variables: Variables<'g>,
    loops: Vec<Loop>,
    /// Takes the arguments of a new round, if a jump may come back to it.
    head: Option<BlockId>,
    /// The block that takes its result, if it has been inlined other than in tail position.
    exit: Option<BlockId>,
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
struct Loop {
    /// How much is held outside a round.
    depth: usize,
    next: BlockId,
    exit: BlockId,
}

impl<'g> Activation<'g> {
    fn new(ownership: &'g Ownership<'g>, function: NodeId, depth: usize) -> Self {
        Self {
            function,
            variables: Variables::new(ownership, function, depth),
            loops: Vec::new(),
            head: None,
            exit: None,
        }
    }
}

impl Walk<'_> {
    /// Gives the steps of `work` to a node.
    fn at<T>(&mut self, node: NodeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.steps.site;
        self.frame.steps.site.node = node;
        let result = work(self);
        self.frame.steps.site = outer;
        result
    }

    /// Cleans up all that `work` leaves held.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.frame.depth();
        let result = work(self);
        self.frame.close(depth);
        result
    }

    fn peek(&mut self, place: &Place) -> Value {
        self.running.variables.peek(&mut self.frame, place)
    }

    fn take(&mut self, reader: NodeId, place: &Place, taking: Taking) -> Value {
        (self.running.variables).take(&mut self.frame, reader, place, taking)
    }

    fn bind(&mut self, variable: NodeId, value: Value) {
        self.running
            .variables
            .bind(&mut self.frame, variable, value);
    }

    fn settle_all(&mut self, point: Point) {
        self.running.variables.settle_all(&mut self.frame, point);
    }

    /// Adds a step that only a debug build has.
    fn for_debuggers(&mut self, action: Action) {
        if self.plan.options.debug {
            self.frame.steps.act(action, []);
        }
    }

    fn anchor(&mut self, node: NodeId, kind: AnchorKind) {
        self.at(node, |walk| walk.for_debuggers(Action::Anchor(kind)));
    }

    fn stop(&mut self, node: NodeId) {
        if self.graph.is_stop(node) {
            self.anchor(node, AnchorKind::Stop);
        }
    }

    /// Passes the stops and folded calls inside a constant.
    fn pass_absorbed(&mut self, node: NodeId) {
        if self.graph.op(node) == Op::RequireKnown {
            return;
        }
        for &input in self.graph.inputs(node) {
            self.stop(input);
            self.pass_absorbed(input);
        }
        if self.graph.op(node) == Op::FoldedCall {
            self.anchor(node, AnchorKind::FoldedCall);
        }
    }

    /// Runs a node.
    fn value(&mut self, node: NodeId) -> Value {
        self.stop(node);
        if self.graph.op(node).is_constant() {
            if self.plan.options.debug {
                self.pass_absorbed(node);
            }
            // A constant may be shared, so its step is its user's.
            return self.known(node);
        }
        self.at(node, |walk| walk.evaluate(node))
    }

    fn owned_value(&mut self, node: NodeId) -> Value {
        let value = self.value(node);
        self.frame.steps.own(value)
    }

    /// Owns a value, or drops it if the type that is wanted has no room for one.
    fn own_as(&mut self, ty: TypeId, value: Value) -> Value {
        if self.plan.layouts[ty].leaves.is_empty() {
            self.frame.steps.discard(&value);
            return Value::void();
        }
        self.frame.steps.own(value)
    }

    /// Runs a node, and drops its value.
    fn run(&mut self, node: NodeId) {
        let value = self.value(node);
        self.frame.steps.discard(&value);
    }

    fn statements(&mut self, statements: &[NodeId]) {
        statements.iter().for_each(|&statement| self.run(statement));
    }

    /// The value of a constant or of a known variable.
    fn known(&mut self, node: NodeId) -> Value {
        (self.frame.steps).find(Action::Known(node), [], self.graph.ty(node))
    }

    /// The value as this node's, whose type is stored alike. Where control has left there is none.
    fn retyped(&mut self, value: Value, node: NodeId) -> Value {
        let ty = self.graph.ty(node);
        match self.frame.steps.is_reachable() {
            true => Value { ty, ..value },
            false => self.frame.steps.fresh(ty, false),
        }
    }

    fn evaluate(&mut self, node: NodeId) -> Value {
        if let Some(place) = Place::read_by(self.plan, node) {
            return self.take(node, &place, Taking::Ordinary);
        }
        let graph = self.graph;
        match graph.op(node) {
            Op::Local => self.known(self.plan.known_holder(node)),
            Op::Pass | Op::Runtime | Op::FieldInit(_) => {
                let value = self.value(graph.sole_input(node));
                self.retyped(value, node)
            }
            Op::ValueBlock => self.scoped(|walk| {
                let block = graph.sequence(node);
                walk.statements(block.steps);
                walk.value(block.last)
            }),
            Op::If => self.branch_on(node),
            Op::And | Op::Or => self.short_circuit(node),
            Op::Select => self.select(node),
            Op::Match => self.match_arms(node),
            Op::Try => self.try_unwrap(node),
            Op::OrElse => self.fall_back(node),
            Op::List => self.list_literal(node),
            Op::Set | Op::Map => self.map_literal(node),
            Op::Join => self.join_pieces(graph.inputs(node)),
            Op::Format => self.join_pieces(&[node]),
            Op::Call | Op::CallClosure => self.call(node),
            _ if self.statement(node) => Value::void(),
            _ => self.operation(node),
        }
    }

    /// Runs a node that has no value, or says that it is not one.
    fn statement(&mut self, node: NodeId) -> bool {
        let (graph, inputs) = (self.graph, self.graph.inputs(node));
        match graph.op(node) {
            Op::Block => self.scoped(|walk| walk.statements(inputs)),
            Op::Discard | Op::ComptimePrint => self.statements(inputs),
            Op::RequireKnown => {}
            Op::Bind if graph.value(node).is_some() => self.statements(inputs),
            Op::Bind => {
                let value = self.value(graph.sole_input(node));
                let value = self.retyped(value, node);
                self.bind(node, value);
            }
            Op::Unwrap | Op::Unpack => self.take_apart(node),
            Op::With => self.scoped(|walk| walk.with_files(node)),
            Op::Return => self.return_value(inputs.first().copied()),
            Op::While => self.while_loop(node),
            Op::ForRange { .. } => self.scoped(|walk| walk.range_loop(node)),
            Op::ForEach => self.scoped(|walk| walk.list_loop(node)),
            op @ (Op::Break | Op::Continue) => self.leave_round(op == Op::Break),
            _ => return false,
        }
        true
    }

    fn with_files(&mut self, node: NodeId) {
        let with = self.graph.sequence(node);
        for &variable in with.steps {
            self.run(variable);
            let file = self.peek(&Place::whole(variable, TypeId::FILE));
            self.frame.hold_file(file);
        }
        self.run(with.last);
    }
}

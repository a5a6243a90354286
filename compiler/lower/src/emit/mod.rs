//! Writes one function as Cranelift's IR, in one walk over its nodes.
//!
//! A value is one register for each leaf of its layout. Invariants:
//! - A value that `Emitter::value` gives is owned or lasting; see `ownership`. Whoever evaluates
//!   anything else before using it up must hold it, so that an early return releases it.
//! - The walk goes on after control has left, in blocks that nothing reaches and Cranelift drops.
//! - Every instruction carries the node that it belongs to.
//! - The walk is repeated until what it took for granted is so; see `guesses`.

mod aggregates;
mod calls;
mod choices;
mod closures;
mod convert;
mod counting;
mod cuts;
mod findings;
mod glue;
mod guesses;
mod holding;
mod instructions;
mod integers;
mod late_updates;
mod list_facts;
mod lists;
mod loops;
mod maps;
mod number_facts;
mod numbers;
mod operands;
mod patterns;
mod text;

use crate::arch;
use crate::constant::{self, KnownLeaf};
use crate::ownership::{Place, Point};
use crate::plan::Plan;
use crate::symbol::{Datum, Routine, Symbol};
use calls::Activation;
use cranelift_codegen::ir::{Function, StackSlot, Value};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cuts::Cuts;
use findings::{Findings, Meetings};
use guesses::Guesses;
use holding::{Holdings, Taking};
use instructions::Imports;
use loops::Loop;
use number_facts::Origin;
use resid_graph::{AnchorKind, Graph, NodeId, Op, TypeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Leaves = SmallVec<[Value; 2]>;

/// What the IR of a function refers to.
pub(crate) struct Emitted<'g> {
    /// By the number of their external name.
    pub symbols: Vec<Symbol<'g>>,
    /// The variables that debuggers show.
    pub slots: Vec<(NodeId, StackSlot)>,
}

/// Fills an empty function with the routine's IR.
pub(crate) fn routine<'g>(
    plan: &'g Plan<'g>,
    routine: Routine,
    function: &mut Function,
    context: &mut FunctionBuilderContext,
    target: &dyn TargetIsa,
) -> Emitted<'g> {
    let mut guesses = Guesses::default();
    loop {
        let emitted = draft(plan, routine, function, context, target, &mut guesses);
        if guesses.held() {
            return emitted;
        }
        function.clear();
    }
}

/// The IR is right only if the guesses hold.
fn draft<'g>(
    plan: &'g Plan<'g>,
    routine: Routine,
    function: &mut Function,
    context: &mut FunctionBuilderContext,
    target: &dyn TargetIsa,
    guesses: &mut Guesses,
) -> Emitted<'g> {
    let mut emitter = Emitter {
        plan,
        graph: plan.graph,
        builder: FunctionBuilder::new(function, context),
        imports: Imports::default(),
        holdings: Holdings::default(),
        is_reachable: true,
        findings: Findings::default(),
        origins: FxHashMap::default(),
        meetings: Meetings::default(),
        cuts: Cuts::default(),
        guesses,
        sharings: 0,
        activations: Vec::new(),
        inlined_nodes: 0,
        loops: Vec::new(),
        keys: FxHashMap::default(),
        faulting: SmallVec::new(),
    };
    match routine {
        Routine::Resid(function) => emitter.function(function),
        Routine::Entry(function) => emitter.entry_thunk(function),
        Routine::Callback(function) => emitter.callback_thunk(function),
        Routine::Region(result) => emitter.region_thunk(result),
        Routine::Element => emitter.element_routine(),
        Routine::Place(list) => emitter.place_routine(list),
    }
    emitter.finish_blocks();
    emitter.check_cuts();
    emitter.builder.finalize(target.frontend_config());
    Emitted {
        symbols: emitter.imports.symbols.into_iter().collect(),
        slots: emitter.holdings.slots,
    }
}

/// A value in registers.
#[derive(Clone)]
struct Val {
    ty: TypeId,
    leaves: Leaves,
    /// Whether its references must be handed on or released.
    is_owned: bool,
}

impl Val {
    fn void() -> Self {
        Self {
            ty: TypeId::VOID,
            leaves: Leaves::new(),
            is_owned: false,
        }
    }

    fn owned(ty: TypeId, leaves: impl IntoIterator<Item = Value>) -> Self {
        Self {
            ty,
            leaves: leaves.into_iter().collect(),
            is_owned: true,
        }
    }

    /// The register of a scalar or of a pointer.
    fn only(&self) -> Value {
        self.leaves[0]
    }
}

struct Emitter<'g, 'f> {
    plan: &'g Plan<'g>,
    graph: &'g Graph,
    builder: FunctionBuilder<'f>,
    imports: Imports<'g>,
    holdings: Holdings,
    is_reachable: bool,
    findings: Findings,
    origins: FxHashMap<Value, Origin>,
    meetings: Meetings,
    cuts: Cuts,
    guesses: &'f mut Guesses,
    /// Counts the places so far at which a list may have gained a reference.
    sharings: usize,
    /// The function being compiled, and those being inlined into it.
    activations: Vec<Activation<'g>>,
    inlined_nodes: usize,
    loops: Vec<Loop>,
    /// The computed keys of updates whose other inputs are being evaluated.
    keys: FxHashMap<NodeId, Val>,
    /// In a debug build, the inputs of the running operation, to be saved if it aborts.
    faulting: SmallVec<[Val; 3]>,
}

impl<'g> Emitter<'g, '_> {
    fn is_debug(&self) -> bool {
        self.plan.options.debug
    }

    /// Gives the instructions of `work` to a node.
    fn at<T>(&mut self, node: NodeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.builder.srcloc();
        self.builder.set_srcloc(arch::location(node));
        let result = work(self);
        self.builder.set_srcloc(outer);
        result
    }

    fn anchor(&mut self, node: NodeId, kind: AnchorKind) {
        if self.is_debug() {
            self.at(node, |emitter| {
                emitter.call_keeping_registers(Symbol::Anchor(kind))
            });
        }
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
    fn value(&mut self, node: NodeId) -> Val {
        self.stop(node);
        if self.graph.op(node).is_constant() {
            if self.is_debug() {
                self.pass_absorbed(node);
            }
            // A constant may be shared, so its instructions are its user's.
            return self.known(node);
        }
        self.at(node, |emitter| emitter.evaluate(node))
    }

    fn owned_value(&mut self, node: NodeId) -> Val {
        let value = self.value(node);
        self.own(value)
    }

    /// Runs a node, and drops its value.
    fn run(&mut self, node: NodeId) {
        let value = self.value(node);
        self.discard(&value);
    }

    fn statements(&mut self, statements: &[NodeId]) {
        statements.iter().for_each(|&statement| self.run(statement));
    }

    fn evaluate(&mut self, node: NodeId) -> Val {
        if let Some(place) = Place::read_by(self.plan, node) {
            return self.take(node, &place, Taking::Ordinary);
        }
        let graph = self.graph;
        let (op, inputs, ty) = (graph.op(node), graph.inputs(node), graph.ty(node));
        match op {
            Op::Local => self.known(self.plan.known_holder(node)),
            Op::Pass | Op::Runtime | Op::FieldInit(_) => Val {
                ty,
                ..self.value(inputs[0])
            },
            Op::ValueBlock => self.scoped(|emitter| {
                let (&result, statements) = inputs.split_last().expect("it has a result");
                emitter.statements(statements);
                emitter.value(result)
            }),
            Op::If => self.branch_on(node),
            Op::And | Op::Or => self.short_circuit(node),
            Op::Select => self.select(node),
            Op::Match => self.match_arms(node),
            Op::Try => self.try_unwrap(node),
            Op::OrElse => self.fall_back(node),
            Op::List => self.list_literal(node),
            Op::Set | Op::Map => self.map_literal(node),
            Op::Join => self.join_pieces(node),
            Op::Format => self.format(node),
            Op::Call | Op::CallClosure => self.call(node),
            _ if self.statement(node) => Val::void(),
            _ => self.operation(node),
        }
    }

    /// Runs a node that has no value, or says that it is not one.
    fn statement(&mut self, node: NodeId) -> bool {
        let inputs = self.graph.inputs(node);
        match self.graph.op(node) {
            Op::Block => self.scoped(|emitter| emitter.statements(inputs)),
            Op::Discard | Op::ComptimePrint => self.statements(inputs),
            Op::RequireKnown => {}
            Op::Bind if self.graph.value(node).is_some() => self.run(inputs[0]),
            Op::Bind => {
                let value = self.value(inputs[0]);
                self.define(
                    node,
                    Val {
                        ty: self.graph.ty(node),
                        ..value
                    },
                );
                self.settle(Point::Defined(node));
            }
            Op::Unwrap | Op::Unpack => self.take_apart(node),
            Op::With => self.with_files(inputs),
            Op::Return => self.return_value(inputs.first().copied()),
            Op::While => self.while_loop(node),
            Op::ForRange { inclusive } => self.range_loop(node, inclusive),
            Op::ForEach => self.list_loop(node),
            op @ (Op::Break | Op::Continue) => self.leave_round(op == Op::Break),
            _ => return false,
        }
        true
    }

    /// The value of a constant or of a known variable.
    fn known(&mut self, node: NodeId) -> Val {
        let (plan, ty) = (self.plan, self.graph.ty(node));
        let value = plan.graph.value(node).expect("the node is known");
        let leaves = plan.layouts[ty]
            .leaves
            .iter()
            .zip(constant::leaves(plan, value, ty));
        let leaves = leaves.map(|(leaf, known)| match known {
            KnownLeaf::Bits(bits) => self.bits(instructions::register(leaf.scalar), bits),
            KnownLeaf::Object(known) => self.datum(Datum::Object(known)),
        });
        Val {
            ty,
            leaves: leaves.collect(),
            is_owned: false,
        }
    }
}

//! The walk that reduces a function, and the two ways in which it makes nodes.
//!
//! Invariants: each checked node maps to one node of its own, which inherits its stop; a known
//! expression always maps to a constant; and that constant's inputs keep, in order, the stops and
//! folded calls that it absorbed. In a general body an untouched subtree is shared, and the checked
//! nodes learn what became of them. A copy shares nothing but plain constants.

mod accumulate;
mod assume;
mod branch;
mod call;
mod demand;
mod grant;
mod infer;
mod operation;
mod pattern;
mod specialize;
mod split;
mod statement;
mod variable;

use crate::attempt::Attempts;
use crate::classify::{classify, inherit_effects};
use crate::facts::Facts;
use crate::failure::Failures;
use crate::options::{Aids, Options, Outcome};
use crate::scope::Scope;
use crate::specialize::copies::Copies;
use crate::unmet::{self, Unmet};
use resid_graph::{Builtin, Flags, Graph, Kind, NodeId, Op, Reason, Rule, Span, State, Value};

/// What became of a node.
#[derive(Clone)]
pub struct Reduced {
    pub node: NodeId,
    pub facts: Facts,
    /// It depends on an argument that is baked into the current copy.
    pub baked: bool,
    /// Control never passes on from it.
    pub leaves: bool,
}

impl Reduced {
    pub fn plain(node: NodeId) -> Self {
        Self {
            node,
            facts: Facts::default(),
            baked: false,
            leaves: false,
        }
    }
}

/// The nodes of some results.
pub fn nodes_of(results: &[Reduced]) -> Vec<NodeId> {
    results.iter().map(|result| result.node).collect()
}

pub struct Reducer<'a> {
    pub graph: &'a mut Graph,
    pub options: &'a Options,
    aids: Aids<'a>,
    pub scope: Scope,
    pub attempts: Attempts<'a>,
    pub copies: Copies,
    /// Whether the general body at hand gets machine code. Copies for any other would be wasted.
    pub is_reachable: bool,
    /// What each `comptime_print` has to say.
    pub printed: Vec<(Span, String)>,
    pub unmet: Vec<Unmet>,
}

impl<'a> Reducer<'a> {
    pub fn new(graph: &'a mut Graph, options: &'a Options, aids: Aids<'a>, copies: Copies) -> Self {
        Self {
            attempts: Attempts::new(options, aids.supervisor),
            copies,
            is_reachable: true,
            aids,
            scope: Scope::default(),
            printed: Vec::new(),
            unmet: Vec::new(),
            graph,
            options,
        }
    }

    pub fn finish(mut self) -> (Outcome, Failures) {
        let mut failures = self.attempts.failures;
        self.printed.sort_by_key(|(span, _)| *span);
        if !self.attempts.cut_short.is_empty() {
            // A build goes on with those calls, and may yet find the values that are asked for.
            let is_broken = |unmet: &Unmet| self.graph.op(unmet.subject) == Op::Constraint;
            self.unmet.retain(is_broken);
        }
        let outcome = Outcome {
            cut_short: self.attempts.cut_short,
            errors: unmet::errors(self.graph, self.unmet, &mut failures, self.aids),
            warnings: Vec::new(),
            messages: self.printed.into_iter().map(|(_, line)| line).collect(),
        };
        (outcome, failures)
    }

    /// Reduces a function with every parameter unknown.
    pub fn reduce_general_body(&mut self, function: NodeId) {
        self.scope = Scope::general(self.is_fold_function(function));
        let formals = self.graph.formals(function).to_vec();
        for &formal in &formals {
            self.declare(formal, None, Facts::default(), false);
        }
        let general = self.function(function, formals, Rule::Rebuild);
        let general = self.accumulate(general).unwrap_or(general);
        if general != function {
            self.graph.set_general_body(function, general);
        }
    }

    /// Reduces the body of a function whose formals have been declared.
    pub fn function(&mut self, function: NodeId, mut inputs: Vec<NodeId>, rule: Rule) -> NodeId {
        inputs.push(self.reduce(self.graph.body(function)).node);
        if self.scope.is_copy {
            return self.derive(function, rule, &inputs);
        }
        self.rebuild(function, &inputs)
    }

    pub fn reduce(&mut self, node: NodeId) -> Reduced {
        let result = self.dispatch(node);
        if !self.scope.is_copy && result.node != node {
            self.describe(node, result.node);
        }
        result
    }

    fn dispatch(&mut self, node: NodeId) -> Reduced {
        match self.graph.op(node) {
            Op::Const => self.known(node, false),
            Op::Local => self.local(node),
            Op::Runtime => self.runtime(node),
            Op::Call | Op::CallClosure => self.call(node),
            Op::MakeClosure => self.make_closure(node),
            Op::Builtin(verb) if verb.family().is_some() => self.provider_call(node, verb),
            Op::If => self.branch(node),
            Op::And | Op::Or => self.short_circuit(node),
            Op::Match => self.match_arms(node),
            Op::Is | Op::Unwrap => self.test_pattern(node),
            Op::Unpack => self.unpack(node),
            Op::Try => self.try_unwrap(node),
            Op::OrElse => self.fallback(node),
            Op::Block | Op::With => self.block(node),
            Op::ValueBlock => self.value_block(node),
            Op::Bind => self.bind(node),
            Op::While => self.while_loop(node),
            Op::ForRange { .. } => self.range_loop(node),
            Op::ForEach => self.list_loop(node),
            Op::Return | Op::Break | Op::Continue | Op::Builtin(Builtin::Abort) => Reduced {
                leaves: true,
                ..self.statement(node)
            },
            Op::Discard => self.statement(node),
            Op::Constraint => self.constraint(node),
            Op::RequireKnown => self.require_known(node),
            Op::ComptimePrint => self.comptime_print(node),
            _ => self.operation(node),
        }
    }

    /// Lets a node that was replaced say what became of it.
    pub fn describe(&mut self, checked: NodeId, reduced: NodeId) {
        let graph = &mut *self.graph;
        let reason = graph.reason(reduced).map(|reason| match reason {
            Reason::Unknown(Some(dep)) if graph.checked(dep) != checked => {
                Reason::Unknown(Some(graph.checked(dep)))
            }
            other => other,
        });
        graph.set_state(checked, graph.state(reduced));
        graph.set_reason(checked, reason);
        graph.share_value(checked, reduced);
    }

    pub fn reduce_inputs(&mut self, node: NodeId) -> Vec<Reduced> {
        let inputs = self.graph.inputs(node).to_vec();
        inputs.into_iter().map(|input| self.reduce(input)).collect()
    }

    pub fn reduce_subject(&mut self, node: NodeId) -> Reduced {
        self.reduce(self.graph.subject(node))
    }

    /// The value of a result, if it is a constant or a field's initialiser of one.
    pub fn value(&self, result: &Reduced) -> Option<&Value> {
        let op = self.graph.op(result.node);
        let is_expression = op.is_constant() || matches!(op, Op::FieldInit(_));
        self.graph.value(result.node).filter(|_| is_expression)
    }

    pub fn values(&self, results: &[Reduced]) -> Option<Vec<Value>> {
        results
            .iter()
            .map(|result| self.value(result).cloned())
            .collect()
    }

    /// The result that is this constant.
    pub fn known(&self, constant: NodeId, baked: bool) -> Reduced {
        let facts = self
            .graph
            .value(constant)
            .map(Facts::of_value)
            .unwrap_or_default();
        Reduced {
            node: constant,
            facts,
            baked,
            leaves: false,
        }
    }

    /// The same construct over these inputs: the node itself, where it can be shared.
    pub fn rebuild(&mut self, node: NodeId, inputs: &[NodeId]) -> NodeId {
        if self.scope.is_copy || self.graph.inputs(node) != inputs {
            return self.derive(node, Rule::Rebuild, inputs);
        }
        classify(self.graph, node);
        node
    }

    /// A new node that stands for `from`, and does the same over these inputs.
    pub fn derive(&mut self, from: NodeId, rule: Rule, inputs: &[NodeId]) -> NodeId {
        let node = self.graph.add_derived(from, rule, inputs);
        self.settle(node)
    }

    /// The same, with another op.
    pub fn derive_as(&mut self, from: NodeId, rule: Rule, op: Op, inputs: &[NodeId]) -> NodeId {
        let node = self.graph.add_derived(from, rule, inputs);
        self.graph.set_op(node, op);
        self.settle(node)
    }

    /// Gives a new node its effects, state and reason.
    pub fn settle(&mut self, node: NodeId) -> NodeId {
        inherit_effects(self.graph, node);
        classify(self.graph, node);
        node
    }

    /// Replaces a node, whose inputs are all known, by its value.
    pub fn fold(&mut self, from: NodeId, rule: Rule, value: Value) -> NodeId {
        self.graph.set_value(from, value);
        self.graph.set_state(from, State::Known);
        self.graph.set_reason(from, None);
        let absorbed = self.absorbed(self.graph.inputs(from));
        self.constant(from, rule, from, &absorbed)
    }

    /// Replaces a construct that has structure, such as a block or a choice, by the value of the
    /// node `result` within it. The construct stays as an input if a debugger can stop in it.
    pub fn fold_around(&mut self, from: NodeId, rule: Rule, result: NodeId) -> NodeId {
        self.graph.share_value(from, result);
        self.graph.set_state(from, State::Known);
        self.graph.set_reason(from, None);
        let absorbed = self.absorbed(&[from]);
        let constant = self.constant(from, rule, result, &absorbed);
        self.graph.set_flags(constant, Flags::default());
        constant
    }

    /// A constant that stands for `from`, with the value of `holder`.
    pub fn constant(
        &mut self,
        from: NodeId,
        rule: Rule,
        holder: NodeId,
        absorbed: &[NodeId],
    ) -> NodeId {
        let graph = &mut *self.graph;
        let constant = graph.add_derived(from, rule, &[]);
        graph.set_kind(constant, Kind::Lit);
        graph.set_op(constant, Op::Const);
        graph.set_name(constant, None);
        graph.set_def(constant, None);
        graph.set_inputs(constant, absorbed);
        graph.share_value(constant, holder);
        constant
    }

    /// Those of some known nodes that a debug build must still pass.
    pub fn absorbed(&self, known: &[NodeId]) -> Vec<NodeId> {
        let unwrapped = known.iter().map(|&node| match self.graph.op(node) {
            Op::FieldInit(_) => self.graph.sole_input(node),
            _ => node,
        });
        unwrapped.filter(|&node| self.has_anchor(node)).collect()
    }

    pub fn has_anchor(&self, node: NodeId) -> bool {
        let inputs = self.graph.inputs(node);
        self.graph.is_stop(node)
            || match self.graph.op(node) {
                Op::FoldedCall => true,
                Op::Const => !inputs.is_empty(),
                _ => inputs.iter().any(|&input| self.has_anchor(input)),
            }
    }

    /// Notes that the current copy is worth keeping, if a baked-in argument made a rule apply.
    pub fn gain(&mut self, baked: bool) {
        self.scope.has_gained |= baked;
    }
}

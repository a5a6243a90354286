//! One walk over a function, in the order in which it runs.
//!
//! Invariant: a step gives `None` only if control never passes on from it.

use super::ledger::Term;
use super::record::Findings;
use super::summary::{Measures, Summary};
use super::terms::{Condition, Terms};
use crate::interval;
use resid_graph::{Graph, NodeId, Op, TypeId};

/// What a call gives.
pub enum Answer {
    /// No call of the function is known to return.
    Never,
    Unknown,
    /// Anchored at the measures of the arguments.
    Known(Summary),
}

/// The rest of the program, as a walk sees it.
pub trait Callees {
    /// Notes what a call passes. The walk is so many nodes deep.
    fn call(&mut self, callee: NodeId, arguments: Summary, depth: usize) -> Answer;
}

/// What a walk has found.
pub struct Walked {
    pub findings: Findings,
    /// Anchored at the measures of the formals. It is absent if the function never returns.
    pub result: Option<Summary>,
}

struct Walk<'a> {
    graph: &'a Graph,
    measures: &'a Measures,
    callees: &'a mut dyn Callees,
    result_type: TypeId,
    terms: Terms<'a>,
    /// The measures of the formals.
    anchors: Vec<Term>,
    depth: usize,
    result: Option<Summary>,
}

/// The formals whose measures the summary of a call describes.
pub fn passed_formals(graph: &Graph, function: NodeId) -> impl Iterator<Item = NodeId> {
    let params = graph.params(function).iter().copied();
    params.filter(|&param| graph.value(param).is_none())
}

/// Walks a function whose arguments have this summary, or else may be anything.
pub fn walk(
    graph: &Graph,
    measures: &Measures,
    callees: &mut dyn Callees,
    function: NodeId,
    arguments: Option<&Summary>,
) -> Walked {
    let mut walk = Walk {
        graph,
        measures,
        callees,
        result_type: graph.ty(function),
        terms: Terms::new(graph, measures),
        anchors: Vec::new(),
        depth: 0,
        result: None,
    };
    walk.function(function, arguments);
    Walked {
        findings: walk.terms.findings,
        result: walk.result,
    }
}

/// Functions and calls.
impl Walk<'_> {
    fn function(&mut self, function: NodeId, arguments: Option<&Summary>) -> Option<()> {
        let graph = self.graph;
        let passed = match arguments {
            Some(summary) => Some(summary.instantiate(&mut self.terms.ledger, &[])?),
            None => None,
        };
        for formal in passed_formals(graph, function) {
            let ty = graph.ty(formal);
            let term = match &passed {
                Some(terms) => {
                    let own = &terms[self.anchors.len()..];
                    self.measures.build(&mut self.terms.ledger, ty, own)
                }
                None => self.terms.unknown(formal),
            };
            self.terms.bind(formal, term);
            let measures = self.measures.read(&mut self.terms.ledger, ty, term);
            self.anchors.extend(measures);
        }
        let body = graph.body(function);
        let result = self.value(body)?;
        // Only a `Void` function can run off the end of its block.
        if graph.op(body) != Op::Block || self.result_type == TypeId::VOID {
            self.give_result(result);
        }
        Some(())
    }

    fn give_result(&mut self, result: Term) {
        let summary = self.summary(self.result_type, result);
        self.result = Some(match self.result.take() {
            Some(earlier) => earlier.join(&summary),
            None => summary,
        });
    }

    fn summary(&mut self, ty: TypeId, value: Term) -> Summary {
        let own = self.measures.read(&mut self.terms.ledger, ty, value);
        Summary::of(&self.terms.ledger, &self.anchors, &own)
    }

    fn call(&mut self, node: NodeId) -> Option<Term> {
        let graph = self.graph;
        let call = graph.call(node);
        let callee = graph.code_of(call.callee);
        let mut passed = Vec::new();
        for (&argument, &param) in call.arguments.iter().zip(graph.params(callee)) {
            let term = self.value(argument)?;
            if graph.value(param).is_none() {
                passed.extend(
                    self.measures
                        .read(&mut self.terms.ledger, graph.ty(param), term),
                );
            }
        }
        let arguments = Summary::of(&self.terms.ledger, &[], &passed);
        match self.callees.call(callee, arguments, self.depth) {
            Answer::Never => None,
            Answer::Unknown => Some(self.terms.unknown(node)),
            Answer::Known(result) => {
                let terms = result.instantiate(&mut self.terms.ledger, &passed)?;
                Some(
                    self.measures
                        .build(&mut self.terms.ledger, graph.ty(callee), &terms),
                )
            }
        }
    }
}

/// Values.
impl Walk<'_> {
    fn value(&mut self, node: NodeId) -> Option<Term> {
        if self.graph.op(node).is_constant() {
            return Some(self.terms.held_by(node));
        }
        self.depth += 1;
        let term = self.dispatch(node);
        self.depth -= 1;
        term.inspect(|&term| self.terms.note(node, term))
    }

    fn values(&mut self, nodes: &[NodeId]) -> Option<Vec<Term>> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    fn dispatch(&mut self, node: NodeId) -> Option<Term> {
        let graph = self.graph;
        match graph.op(node) {
            Op::Local => Some(self.terms.variable(graph.def(node)?)),
            Op::Bind => {
                let term = self.value(graph.sole_input(node))?;
                self.terms.define(node, term);
                Some(term)
            }
            Op::Pass | Op::FieldInit(_) => self.value(graph.sole_input(node)),
            Op::Block | Op::ValueBlock | Op::Select | Op::With => {
                let mut steps = graph.inputs(node).iter();
                let last = steps.try_fold(Term::ZERO, |_, &step| self.value(step))?;
                Some(match graph.ty(node) {
                    TypeId::VOID | TypeId::NONE => Term::ZERO,
                    _ => last,
                })
            }
            Op::Call => self.call(node),
            Op::Return => {
                let result = self.values(graph.inputs(node))?.pop();
                self.give_result(result.unwrap_or(Term::ZERO));
                None
            }
            Op::Try => {
                self.value(graph.sole_input(node))?;
                let failure = self.terms.ledger.unknown(None);
                self.give_result(failure);
                Some(self.terms.unknown(node))
            }
            Op::Break | Op::Continue => None,
            Op::If => self.choice(node),
            Op::And | Op::Or => self.short_circuit(node),
            Op::Match => self.matching(node),
            Op::OrElse => {
                let or_else = graph.or_else(node);
                self.value(or_else.subject)?;
                self.perhaps(|walk| walk.value(or_else.fallback));
                Some(self.terms.unknown(node))
            }
            Op::While | Op::ForRange { .. } | Op::ForEach => self.repeat(node),
            op => {
                let operands = self.values(graph.inputs(node))?;
                self.terms.operation(node, op, &operands)
            }
        }
    }
}

/// Choices and loops.
impl Walk<'_> {
    /// Walks code that may not run, and then forgets what that has shown.
    fn perhaps<T>(&mut self, run: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.terms.ledger.mark();
        let outcome = run(self);
        self.terms.ledger.forget(mark);
        outcome
    }

    /// Walks the arm that a condition leads to. A missing one does nothing.
    fn arm(&mut self, condition: Term, truth: bool, arm: Option<NodeId>) -> Option<Term> {
        self.terms.assume(condition, truth)?;
        arm.map_or(Some(Term::ZERO), |arm| self.value(arm))
    }

    /// Walks one of the ways in which a node gets its value.
    fn way(
        &mut self,
        node: NodeId,
        run: impl FnOnce(&mut Self) -> Option<Term>,
    ) -> Option<(Term, Summary)> {
        self.perhaps(|walk| {
            let term = run(walk)?;
            Some((term, walk.summary(walk.graph.ty(node), term)))
        })
    }

    /// The value of a node that has come by one of these ways.
    fn merge(&mut self, node: NodeId, ways: Vec<(Term, Summary)>) -> Option<Term> {
        let &(first, _) = ways.first()?;
        if ways.iter().all(|&(term, _)| term == first) {
            return Some(first);
        }
        let summaries = ways.into_iter().map(|(_, summary)| summary);
        let common = summaries.reduce(|common, more| common.join(&more))?;
        let terms = common.instantiate(&mut self.terms.ledger, &self.anchors)?;
        Some(
            self.measures
                .build(&mut self.terms.ledger, self.graph.ty(node), &terms),
        )
    }

    fn choice(&mut self, node: NodeId) -> Option<Term> {
        let choice = self.graph.choice(node);
        let condition = self.value(choice.condition)?;
        let Some(then) = self.way(node, |walk| walk.arm(condition, true, Some(choice.then))) else {
            return self.arm(condition, false, choice.otherwise);
        };
        let otherwise = self.way(node, |walk| walk.arm(condition, false, choice.otherwise));
        if otherwise.is_none() {
            self.terms.assume(condition, true)?;
        }
        self.merge(node, [then].into_iter().chain(otherwise).collect())
    }

    fn short_circuit(&mut self, node: NodeId) -> Option<Term> {
        let (sides, goes_on) = (self.graph.sides(node), self.graph.op(node) == Op::And);
        let left = self.value(sides.left)?;
        match self.perhaps(|walk| walk.arm(left, goes_on, Some(sides.right))) {
            Some(right) => Some(self.terms.condition(Condition::Both(goes_on, left, right))),
            None => self.terms.assume(left, !goes_on).map(|()| left),
        }
    }

    fn matching(&mut self, node: NodeId) -> Option<Term> {
        let graph = self.graph;
        let matching = graph.matching(node);
        self.value(matching.subject)?;
        let bodies = matching.arms.iter().map(|&arm| graph.arm(arm).body);
        let ways = bodies.filter_map(|body| self.way(node, |walk| walk.value(body)));
        let ways = ways.collect();
        self.merge(node, ways)
    }

    /// No variable changes from round to round, so one round stands for all.
    fn repeat(&mut self, node: NodeId) -> Option<Term> {
        let graph = self.graph;
        match graph.op(node) {
            Op::While => {
                let repeated = graph.while_loop(node);
                self.perhaps(|walk| {
                    let condition = walk.value(repeated.condition)?;
                    walk.arm(condition, true, Some(repeated.body))
                })
            }
            Op::ForEach => {
                let repeated = graph.list_loop(node);
                self.value(repeated.list)?;
                self.perhaps(|walk| walk.value(repeated.body))
            }
            _ => {
                let counted = graph.range_loop(node);
                let (start, end) = (self.value(counted.start)?, self.value(counted.end)?);
                self.perhaps(|walk| {
                    if let Some(possible) = interval::possible(graph, counted.start) {
                        let counter = walk.terms.ledger.number(possible);
                        let last = end.plus(-i128::from(!counted.inclusive));
                        walk.terms.ledger.assume_at_most(start, counter)?;
                        walk.terms.ledger.assume_at_most(counter, last)?;
                        let converted = walk.terms.convert(counter, counted.binder)?;
                        walk.terms.bind(counted.binder, converted);
                    }
                    walk.value(counted.body)
                })
            }
        };
        Some(Term::ZERO)
    }
}

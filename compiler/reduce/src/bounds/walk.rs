//! One walk over a function, in the order in which it runs.
//!
//! Invariant: a step gives `None` only if control never passes on from it.

use super::arithmetic::{self, Checked};
use super::builtins;
use super::ledger::{Ledger, Part, Term};
use super::record::Findings;
use super::summary::{Measures, Summary};
use crate::interval;
use resid_graph::{BinaryOp, Fact, Graph, NodeId, Op, Range, TypeId, UnaryOp};
use rustc_hash::FxHashMap;

/// Each link of a chain of `&&` looks at the ones before it, so the look must be bounded.
const CONDITIONS_LOOKED_AT: usize = 24;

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
#[derive(Default)]
pub struct Walked {
    pub findings: Findings,
    /// Anchored at the measures of the formals. It is absent if the function never returns.
    pub result: Option<Summary>,
}

/// How a `Bool` came about.
#[derive(Clone, Copy)]
enum Condition {
    Comparison(Term, BinaryOp, Term),
    Not(Term),
    /// If it has this value, both of these were computed and have it too.
    Both(bool, Term, Term),
}

struct Walk<'a> {
    graph: &'a Graph,
    measures: &'a Measures,
    callees: &'a mut dyn Callees,
    result_type: TypeId,
    ledger: Ledger,
    /// The measures of the formals.
    anchors: Vec<Term>,
    variables: FxHashMap<NodeId, Term>,
    conditions: FxHashMap<Term, Condition>,
    depth: usize,
    walked: Walked,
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
        ledger: Ledger::new(),
        anchors: Vec::new(),
        variables: FxHashMap::default(),
        conditions: FxHashMap::default(),
        depth: 0,
        walked: Walked::default(),
    };
    walk.function(function, arguments);
    walk.walked
}

/// Functions and calls.
impl Walk<'_> {
    fn function(&mut self, function: NodeId, arguments: Option<&Summary>) -> Option<()> {
        let graph = self.graph;
        let passed = match arguments {
            Some(summary) => Some(summary.instantiate(&mut self.ledger, &[])?),
            None => None,
        };
        for formal in passed_formals(graph, function) {
            let ty = graph.ty(formal);
            let term = match &passed {
                Some(terms) => {
                    let own = &terms[self.anchors.len()..];
                    self.measures.build(&mut self.ledger, ty, own)
                }
                None => self.unknown(formal),
            };
            self.bind(formal, term);
            let measures = self.measures.read(&mut self.ledger, ty, term);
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
        self.walked.result = Some(match self.walked.result.take() {
            Some(earlier) => earlier.join(&summary),
            None => summary,
        });
    }

    fn summary(&mut self, ty: TypeId, value: Term) -> Summary {
        let own = self.measures.read(&mut self.ledger, ty, value);
        Summary::of(&self.ledger, &self.anchors, &own)
    }

    fn call(&mut self, node: NodeId) -> Option<Term> {
        let graph = self.graph;
        let call = graph.call(node);
        let callee = graph.code_of(call.callee);
        let mut passed = Vec::new();
        for (&argument, &param) in call.arguments.iter().zip(graph.params(callee)) {
            let term = self.value(argument)?;
            if graph.value(param).is_none() {
                passed.extend(self.measures.read(&mut self.ledger, graph.ty(param), term));
            }
        }
        let arguments = Summary::of(&self.ledger, &[], &passed);
        match self.callees.call(callee, arguments, self.depth) {
            Answer::Never => None,
            Answer::Unknown => Some(self.unknown(node)),
            Answer::Known(result) => {
                let terms = result.instantiate(&mut self.ledger, &passed)?;
                Some(
                    self.measures
                        .build(&mut self.ledger, graph.ty(callee), &terms),
                )
            }
        }
    }
}

/// Values.
impl Walk<'_> {
    fn value(&mut self, node: NodeId) -> Option<Term> {
        if self.graph.op(node).is_constant() {
            return Some(self.held_by(node));
        }
        self.depth += 1;
        let term = self.dispatch(node);
        self.depth -= 1;
        term.inspect(|&term| self.note(node, term))
    }

    fn values(&mut self, nodes: &[NodeId]) -> Option<Vec<Term>> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    fn dispatch(&mut self, node: NodeId) -> Option<Term> {
        let graph = self.graph;
        match graph.op(node) {
            Op::Local => Some(self.variable(graph.def(node)?)),
            Op::Bind => {
                let term = self.value(graph.sole_input(node))?;
                self.variables.insert(node, term);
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
            Op::Break | Op::Continue => None,
            Op::If => self.choice(node),
            Op::And | Op::Or => self.short_circuit(node),
            Op::Match => self.matching(node),
            Op::OrElse => {
                let or_else = graph.or_else(node);
                self.value(or_else.subject)?;
                self.perhaps(|walk| walk.value(or_else.fallback));
                Some(self.unknown(node))
            }
            Op::While | Op::ForRange { .. } | Op::ForEach => self.repeat(node),
            op => {
                let operands = self.values(graph.inputs(node))?;
                self.operation(node, op, &operands)
            }
        }
    }

    /// An op that has evaluated all of its inputs.
    fn operation(&mut self, node: NodeId, op: Op, operands: &[Term]) -> Option<Term> {
        let graph = self.graph;
        let possible = interval::possible(graph, node);
        let mut inputs = graph.inputs(node).iter();
        let on_integers = inputs.all(|&input| interval::possible(graph, input).is_some());
        let ledger = &mut self.ledger;
        Some(match (op, operands, possible) {
            (Op::Binary(op), &[left, right], Some(possible)) if on_integers => {
                let result = arithmetic::calculate(ledger, (left, op, right), possible)?;
                self.passed(node, result)
            }
            (Op::Binary(op), &[left, right], None) if on_integers && op.is_comparison() => {
                self.condition(Condition::Comparison(left, op, right))
            }
            (Op::Unary(UnaryOp::Not), &[operand], _) => self.condition(Condition::Not(operand)),
            (Op::Unary(UnaryOp::Negate), &[operand], Some(possible)) => {
                let Range { low, high } = ledger.range(operand);
                let negated = Some(Range::new(-high, -low));
                ledger.unknown(
                    negated
                        .filter(|it| it.is_within(possible))
                        .or(Some(possible)),
                )
            }
            (Op::Convert, &[number], _) if on_integers => self.convert(number, node)?,
            (Op::Builtin(builtin), ..) => {
                let result = builtins::apply(graph, ledger, (node, builtin), operands)?;
                self.passed(node, result)
            }
            (Op::Sort { .. }, &[list], _) => builtins::as_long_as(ledger, list),
            (Op::List, ..) => ledger.list(Term::constant(operands.len() as i128)),
            (Op::Record, ..) => self.record(node, operands),
            (Op::Field(index), &[record], _) => ledger.part(record, Part::Field(index), possible),
            (Op::Unpack, &[record, ..], _) => self.unpack(node, record),
            (Op::Constraint, &[condition, _], _) => {
                self.assume(condition, true)?;
                Term::ZERO
            }
            (Op::Try, ..) => {
                let failure = ledger.unknown(None);
                self.give_result(failure);
                self.unknown(node)
            }
            _ => self.unknown(node),
        })
    }

    /// An integer of up to 64 bits, converted to the type of a node.
    fn convert(&mut self, number: Term, node: NodeId) -> Option<Term> {
        let wide = self.graph.types.integer(self.graph.ty(node));
        let result = match interval::possible(self.graph, node) {
            Some(possible) => arithmetic::fitted(&mut self.ledger, number, possible)?,
            None => Checked {
                is_safe: wide.is_some() && self.ledger.range(number).low >= 0,
                term: self.unknown(node),
            },
        };
        Some(self.passed(node, result))
    }

    fn record(&mut self, node: NodeId, fields: &[Term]) -> Term {
        let record = self.ledger.unknown(None);
        for (&initialiser, &term) in self.graph.inputs(node).iter().zip(fields) {
            if let Op::FieldInit(index) = self.graph.op(initialiser) {
                self.ledger.set_part(record, Part::Field(index), term);
            }
        }
        record
    }

    fn unpack(&mut self, node: NodeId, record: Term) -> Term {
        for &binder in self.graph.unpack(node).binders {
            if let Op::FieldBinder(index) = self.graph.op(binder) {
                let possible = interval::possible(self.graph, binder);
                let field = self.ledger.part(record, Part::Field(index), possible);
                self.bind(binder, field);
            }
        }
        Term::ZERO
    }

    fn unknown(&mut self, node: NodeId) -> Term {
        self.ledger.unknown(interval::possible(self.graph, node))
    }

    /// The value of a constant or of a variable, if the graph has it.
    fn held_by(&mut self, node: NodeId) -> Term {
        match self.graph.value(node) {
            Some(value) => self
                .measures
                .constant(&mut self.ledger, self.graph.ty(node), value),
            None => self.unknown(node),
        }
    }

    /// Captures and the variables of patterns get their terms when they are first read.
    fn variable(&mut self, variable: NodeId) -> Term {
        self.variables.get(&variable).copied().unwrap_or_else(|| {
            let term = self.held_by(variable);
            self.variables.insert(variable, term);
            term
        })
    }

    fn bind(&mut self, variable: NodeId, term: Term) {
        self.variables.insert(variable, term);
        self.note(variable, term);
    }

    fn passed(&mut self, node: NodeId, result: Checked) -> Term {
        self.walked
            .findings
            .safe
            .extend(result.is_safe.then_some(node));
        result.term
    }

    /// Notes what is known of a node beyond its type.
    fn note(&mut self, node: NodeId, term: Term) {
        let (graph, ledger) = (self.graph, &self.ledger);
        if graph.value(node).is_some() {
            return;
        }
        let mut add = |fact| self.walked.findings.facts.push((node, fact));
        if let Some(possible) = interval::possible(graph, node) {
            let range @ Range { low, high } = ledger.range(term).limited_to(possible);
            if range != possible {
                add(Fact::Range { low, high });
            }
            if range.contains(0) && ledger.is_nonzero(term) {
                add(Fact::Nonzero);
            }
        } else if let Some(length) = ledger.known_part(term, Part::Length) {
            let range = ledger.range(length).limited_to(Range::ANY_LENGTH);
            if range != Range::ANY_LENGTH {
                let (low, high) = (range.low as u64, range.high as u64);
                add(Fact::Length { low, high });
            }
        }
    }
}

/// Choices and loops.
impl Walk<'_> {
    /// Walks code that may not run, and then forgets what that has shown.
    fn perhaps<T>(&mut self, run: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.ledger.mark();
        let outcome = run(self);
        self.ledger.forget(mark);
        outcome
    }

    fn condition(&mut self, condition: Condition) -> Term {
        let term = self.ledger.unknown(None);
        self.conditions.insert(term, condition);
        term
    }

    fn assume(&mut self, condition: Term, truth: bool) -> Option<()> {
        let mut pending = vec![(condition, truth)];
        let mut comparisons = Vec::new();
        for _ in 0..CONDITIONS_LOOKED_AT {
            let Some((condition, truth)) = pending.pop() else {
                break;
            };
            match self.conditions.get(&condition) {
                Some(&Condition::Comparison(left, op, right)) => {
                    comparisons.push((left, if truth { op } else { op.negated() }, right));
                }
                Some(&Condition::Not(inner)) => pending.push((inner, !truth)),
                Some(&Condition::Both(when, left, right)) if when == truth => {
                    pending.extend([(left, truth), (right, truth)]);
                }
                _ => {}
            }
        }
        let mut as_written = comparisons.into_iter().rev();
        as_written.try_for_each(|(left, op, right)| self.ledger.assume(left, op, right))
    }

    /// Walks the arm that a condition leads to. A missing one does nothing.
    fn arm(&mut self, condition: Term, truth: bool, arm: Option<NodeId>) -> Option<Term> {
        self.assume(condition, truth)?;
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
        let terms = common.instantiate(&mut self.ledger, &self.anchors)?;
        Some(
            self.measures
                .build(&mut self.ledger, self.graph.ty(node), &terms),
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
            self.assume(condition, true)?;
        }
        self.merge(node, [then].into_iter().chain(otherwise).collect())
    }

    fn short_circuit(&mut self, node: NodeId) -> Option<Term> {
        let (sides, goes_on) = (self.graph.sides(node), self.graph.op(node) == Op::And);
        let left = self.value(sides.left)?;
        match self.perhaps(|walk| walk.arm(left, goes_on, Some(sides.right))) {
            Some(right) => Some(self.condition(Condition::Both(goes_on, left, right))),
            None => self.assume(left, !goes_on).map(|()| left),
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
                        let counter = walk.ledger.number(possible);
                        let last = end.plus(-i128::from(!counted.inclusive));
                        walk.ledger.assume_at_most(start, counter)?;
                        walk.ledger.assume_at_most(counter, last)?;
                        let converted = walk.convert(counter, counted.binder)?;
                        walk.bind(counted.binder, converted);
                    }
                    walk.value(counted.body)
                })
            }
        };
        Some(Term::ZERO)
    }
}

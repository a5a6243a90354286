//! The terms of one function's nodes: what each operation makes of its operands, and what is noted of it.

use super::arithmetic::{self, Checked};
use super::builtins;
use super::ledger::{Ledger, Part, Term};
use super::record::Findings;
use super::summary::Measures;
use crate::interval;
use resid_graph::{BinaryOp, Fact, Graph, NodeId, Op, Range, UnaryOp};
use rustc_hash::FxHashMap;

/// Each link of a chain of `&&` looks at the ones before it, so the look must be bounded.
const CONDITIONS_LOOKED_AT: usize = 24;

/// How a `Bool` came about.
#[derive(Clone, Copy)]
pub enum Condition {
    Comparison(Term, BinaryOp, Term),
    Not(Term),
    /// If it has this value, both of these were computed and have it too.
    Both(bool, Term, Term),
}

pub struct Terms<'a> {
    graph: &'a Graph,
    measures: &'a Measures,
    pub ledger: Ledger,
    variables: FxHashMap<NodeId, Term>,
    conditions: FxHashMap<Term, Condition>,
    pub findings: Findings,
}

impl<'a> Terms<'a> {
    pub fn new(graph: &'a Graph, measures: &'a Measures) -> Self {
        Self {
            graph,
            measures,
            ledger: Ledger::new(),
            variables: FxHashMap::default(),
            conditions: FxHashMap::default(),
            findings: Findings::default(),
        }
    }

    /// An op that has evaluated all of its inputs.
    pub fn operation(&mut self, node: NodeId, op: Op, operands: &[Term]) -> Option<Term> {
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
            _ => self.unknown(node),
        })
    }

    /// An integer of up to 64 bits, converted to the type of a node.
    pub fn convert(&mut self, number: Term, node: NodeId) -> Option<Term> {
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

    pub fn unknown(&mut self, node: NodeId) -> Term {
        self.ledger.unknown(interval::possible(self.graph, node))
    }

    /// The value of a constant or of a variable, if the graph has it.
    pub fn held_by(&mut self, node: NodeId) -> Term {
        match self.graph.value(node) {
            Some(value) => self
                .measures
                .constant(&mut self.ledger, self.graph.ty(node), value),
            None => self.unknown(node),
        }
    }

    /// Captures and the variables of patterns get their terms when they are first read.
    pub fn variable(&mut self, variable: NodeId) -> Term {
        self.variables.get(&variable).copied().unwrap_or_else(|| {
            let term = self.held_by(variable);
            self.variables.insert(variable, term);
            term
        })
    }

    /// Gives a variable its term, and leaves it to the caller to note that.
    pub fn define(&mut self, variable: NodeId, term: Term) {
        self.variables.insert(variable, term);
    }

    pub fn bind(&mut self, variable: NodeId, term: Term) {
        self.define(variable, term);
        self.note(variable, term);
    }

    fn passed(&mut self, node: NodeId, result: Checked) -> Term {
        self.findings.safe.extend(result.is_safe.then_some(node));
        result.term
    }

    /// Notes what is known of a node beyond its type.
    pub fn note(&mut self, node: NodeId, term: Term) {
        let (graph, ledger) = (self.graph, &self.ledger);
        if graph.value(node).is_some() {
            return;
        }
        let mut add = |fact| self.findings.facts.push((node, fact));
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

    pub fn condition(&mut self, condition: Condition) -> Term {
        let term = self.ledger.unknown(None);
        self.conditions.insert(term, condition);
        term
    }

    pub fn assume(&mut self, condition: Term, truth: bool) -> Option<()> {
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
}

//! Restates a user's expression as a formula, if it only reads values and computes with scalars.
//!
//! Invariant: where a formula gives an answer, the evaluator would give the same one. An operation
//! that might abort, wrap or lose bits gives a doubt instead, and the evaluator is asked.

use std::mem::offset_of;

use resid_graph::layout::{Layouts, Scalar as Leaf, Storage as Kind};
use resid_graph::{BinaryOp, Builtin, Code, Graph, NodeId, Op, SUCCESS_VARIANT};
use resid_graph::{Type, TypeId, UnaryOp, Value};
use resid_runtime::layout::{List, Map, Question, Text};

use super::storage::Storage;
use crate::binding::StopArrival;
use crate::formula::Formula::{Binary, Choice, Constant};
use crate::formula::{Cell, Formula, Scalar};
use crate::program::Program;

/// An expression is left to the evaluator if its formula takes more nodes than this. An operand that
/// is needed twice is translated twice, and so counts twice.
const MOST_NODES: u32 = 1000;

/// Translates expressions for one place in the machine code.
pub(crate) struct Translator<'a> {
    program: &'a Program,
    graph: &'a Graph,
    layouts: &'a Layouts,
    scope: Scope<'a>,
    /// The variables of the patterns that have matched: each with its subject, variant and position.
    binders: Vec<(NodeId, NodeId, u32, usize)>,
    nodes_left: u32,
}

enum Scope<'a> {
    /// The frame at a stop.
    Stop(&'a Code, NodeId),
    /// A call's return, at which the frame's values may be gone. So whatever does not depend on the
    /// result must have been `saved`, as words from this offset to the address in this cell.
    Return {
        result: NodeId,
        saved: Vec<NodeId>,
        place: (Cell, i32),
    },
}

impl<'a> Translator<'a> {
    /// The stop whose anchor is at this address, and a translator for it.
    pub fn at(program: &'a Program, address: u64) -> Option<(StopArrival, Self)> {
        let point = program.code_at(address)?;
        let stop = StopArrival::at(point.code.function, point.anchor()?)?;
        Some((stop, Self::new(program, Scope::Stop(point.code, stop.node))))
    }

    /// The formula of a condition for an epilogue, and the nodes whose values it expects at `place`.
    pub fn at_return(
        program: &'a Program,
        condition: NodeId,
        result: NodeId,
        place: (Cell, i32),
    ) -> Option<(Formula, Vec<NodeId>)> {
        let saved = Vec::new();
        let mut translator = Self::new(
            program,
            Scope::Return {
                result,
                saved,
                place,
            },
        );
        match (translator.formula(condition)?, translator.scope) {
            (formula, Scope::Return { saved, .. }) => Some((formula, saved)),
            (_, Scope::Stop(..)) => None,
        }
    }

    fn new(program: &'a Program, scope: Scope<'a>) -> Self {
        Self {
            program,
            graph: &program.graph,
            layouts: program.layouts(),
            scope,
            binders: Vec::new(),
            nodes_left: MOST_NODES,
        }
    }

    pub fn program(&self) -> &'a Program {
        self.program
    }

    /// The value of a scalar; or for text, the address of its object.
    pub fn formula(&mut self, node: NodeId) -> Option<Formula> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let (graph, scalar) = (self.graph, self.scalar(node));
        if scalar.is_some()
            && let Some(saved) = self.save(node)
        {
            return Some(saved);
        }
        match (graph.op(node), scalar) {
            (_, None) if !self.is_text(node) => None,
            (Op::Pass, _) => self.formula(graph.sole_input(node)),
            (Op::ValueBlock, _) if graph.sequence(node).steps.is_empty() => {
                self.formula(graph.sequence(node).last)
            }
            (Op::If, _) => self.choice(node),
            (Op::Match, _) => {
                let matching = graph.matching(node);
                // The subject may abort, so there must be a test that evaluates it.
                (matching.arms.len() > 1).then(|| self.arms(matching.subject, matching.arms))?
            }
            (Op::OrElse, _) => self.or_else(node),
            (Op::Const | Op::Local | Op::Field(_) | Op::Builtin(Builtin::ListIndex), _) => {
                let storage = self.storage(node)?;
                self.read(storage, node)
            }
            (Op::Builtin(builtin), Some(scalar)) => self.builtin(node, builtin, scalar),
            (_, Some(scalar)) => self.operator(node, scalar),
            (_, None) => None,
        }
    }

    pub(super) fn scalar(&self, node: NodeId) -> Option<Scalar> {
        match self.graph.ty(node) {
            TypeId::BOOL => Some(Scalar::BOOL),
            TypeId::FLOAT => Some(Scalar::Float),
            ty if self.graph.types[ty] == Type::Float(32) => Some(Scalar::Single),
            ty => (self.graph.types.integer(ty))
                .filter(|int| matches!(int.bits, 8 | 16 | 32 | 64 | 128))
                .map(Scalar::Integer),
        }
    }

    fn is_text(&self, node: NodeId) -> bool {
        self.layouts[self.graph.ty(node)].storage == Kind::Str
    }

    fn read(&self, storage: Storage, node: NodeId) -> Option<Formula> {
        match self.scalar(node) {
            Some(scalar) => storage.scalar(scalar),
            None => storage.object(),
        }
    }

    fn input(&mut self, node: NodeId, index: usize) -> Option<Formula> {
        self.formula(*self.graph.inputs(node).get(index)?)
    }

    /// At a return, the word that holds a node which can be computed when the call begins.
    fn save(&mut self, node: NodeId) -> Option<Formula> {
        let (graph, binders) = (self.graph, &self.binders);
        let Scope::Return {
            result,
            saved,
            place,
        } = &mut self.scope
        else {
            return None;
        };
        let is_late = |variable| variable == *result || binders.iter().any(|it| it.0 == variable);
        let locals = graph
            .descendants(node)
            .filter(|&it| graph.op(it) == Op::Local);
        if graph.op(node) == Op::Const || locals.filter_map(|it| graph.def(it)).any(is_late) {
            return None;
        }
        if !saved.contains(&node) {
            saved.push(node);
        }
        let offset = saved.iter().position(|&it| it == node)? * size_of::<u64>();
        Storage::At(place.0.into(), place.1 + offset as i32).scalar(Scalar::WORD)
    }

    fn operator(&mut self, node: NodeId, scalar: Scalar) -> Option<Formula> {
        let graph = self.graph;
        let op = graph.op(node);
        let is_bitwise = matches!(
            op,
            Op::Unary(UnaryOp::Complement) | Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
        );
        if (is_bitwise && scalar.is_wide())
            || (op == Op::Binary(BinaryOp::Remainder) && scalar.is_float())
        {
            return None;
        }
        let first = self.input(node, 0)?;
        let flip =
            |first, bits| Binary(BinaryOp::BitXor, scalar, Box::new([first, Constant(bits)]));
        Some(match (op, scalar) {
            (Op::Unary(UnaryOp::Not), _) => flip(first, 1),
            (Op::Unary(UnaryOp::Negate), _) if scalar.is_float() => flip(first, (-0f64).to_bits()),
            (Op::Unary(UnaryOp::Negate), _) => {
                Binary(BinaryOp::Subtract, scalar, Box::new([Constant(0), first]))
            }
            (Op::Unary(UnaryOp::Complement), Scalar::Integer(int)) => {
                let unused = if int.signed { 0 } else { 64 - int.bits };
                flip(first, u64::MAX >> unused)
            }
            (Op::Binary(op), _) if self.is_text(graph.subject(node)) => {
                return self.compare_texts(node, op, first);
            }
            (Op::Binary(op), _) => {
                let operands = Box::new([first, self.input(node, 1)?]);
                Binary(op, self.scalar(graph.subject(node))?, operands)
            }
            (Op::And, _) => Choice(Box::new([first, self.input(node, 1)?, Constant(0)])),
            (Op::Or, _) => Choice(Box::new([first, Constant(1), self.input(node, 1)?])),
            (Op::Convert, _) => {
                Formula::Convert(self.scalar(graph.subject(node))?, scalar, first.into())
            }
            _ => return None,
        })
    }

    fn compare_texts(&mut self, node: NodeId, op: BinaryOp, left: Formula) -> Option<Formula> {
        let right = self.input(node, 1)?;
        let order = self.ask(Question::Compare, [left, right])?;
        let by_order = Binary(op, Scalar::INT, Box::new([order, Constant(0)]));
        if !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
            return Some(by_order);
        }
        let length = |text| Storage::At(text, offset_of!(Text, len) as i32).scalar(Scalar::WORD);
        let (left, right) = (length(self.input(node, 0)?)?, length(self.input(node, 1)?)?);
        let by_length = Constant((op == BinaryOp::NotEqual).into());
        let are_as_long = left.with(BinaryOp::Equal, right);
        Some(Choice(Box::new([are_as_long, by_order, by_length])))
    }

    fn ask<const N: usize>(&self, question: Question, arguments: [Formula; N]) -> Option<Formula> {
        let function = self.program.loaded(self.program.binary.probe?);
        let arguments = [Constant(question as u64)].into_iter().chain(arguments);
        Some(Formula::Call(function, arguments.collect()))
    }

    fn builtin(&mut self, node: NodeId, builtin: Builtin, scalar: Scalar) -> Option<Formula> {
        let subject = *self.graph.inputs(node).first()?;
        let binary = |op, left, right| Binary(op, scalar, Box::new([left, right]));
        let question = match builtin {
            Builtin::ListLen => return self.length(subject, offset_of!(List, len)),
            Builtin::MapLen => return self.length(subject, offset_of!(Map, len)),
            Builtin::MapContains => return Some(self.find(node)?.with(BinaryOp::NotEqual, 0)),
            Builtin::StrLen => {
                let text = self.formula(subject)?;
                return self.ask(Question::Length, [text]);
            }
            Builtin::Min | Builtin::Max => {
                let op = match builtin {
                    Builtin::Min => BinaryOp::Less,
                    _ => BinaryOp::Greater,
                };
                let is_second = binary(op, self.input(node, 1)?, self.input(node, 0)?);
                let parts = [is_second, self.input(node, 1)?, self.input(node, 0)?];
                return Some(Choice(parts.into()));
            }
            Builtin::Abs if scalar.is_float() => {
                let all_but_sign = u64::MAX >> 1;
                return Some(self.formula(subject)?.with(BinaryOp::BitAnd, all_but_sign));
            }
            Builtin::Abs => {
                let is_negative = binary(BinaryOp::Less, self.formula(subject)?, Constant(0));
                let negated = binary(BinaryOp::Subtract, Constant(0), self.formula(subject)?);
                return Some(Choice(
                    [is_negative, negated, self.formula(subject)?].into(),
                ));
            }
            Builtin::StrContains => Question::Contains,
            Builtin::StrStartsWith => Question::StartsWith,
            Builtin::StrEndsWith => Question::EndsWith,
            _ => return None,
        };
        let texts = [self.formula(subject)?, self.input(node, 1)?];
        self.ask(question, texts)
    }

    fn length(&mut self, collection: NodeId, offset: usize) -> Option<Formula> {
        match self.storage(collection)? {
            Storage::Known(Value::Map(map)) => Some(Constant(map.len() as u64)),
            Storage::Known(list) => Some(Constant(list.parts().len() as u64)),
            stored => stored.word_of_object(offset),
        }
    }

    /// The address of the value that a node looks up in a map or a set, or zero.
    fn find(&mut self, node: NodeId) -> Option<Formula> {
        let (graph, access) = (self.graph, self.graph.access(node));
        let size = |ty| Constant(self.layouts[ty].size.into());
        let key_size = match self.scalar(access.key) {
            None => Constant(0),
            Some(key) if key.is_float() || key.is_wide() => return None,
            Some(_) => size(graph.ty(access.key)),
        };
        let value_size = match graph.types[graph.ty(access.collection)] {
            Type::Map(_, value) => size(value),
            _ => Constant(0),
        };
        let map = self.storage(access.collection)?.object()?;
        let key = self.formula(access.key)?;
        self.ask(Question::Find, [map, key, key_size, value_size])
    }

    fn choice(&mut self, node: NodeId) -> Option<Formula> {
        let choice = self.graph.choice(node);
        let (test, then) = if self.graph.op(choice.condition) == Op::Is {
            let test = self.graph.pattern_test(choice.condition);
            let then = self.matched(test.subject, test.pattern, choice.then)?;
            (self.matches(test.subject, test.pattern)?, then)
        } else {
            (self.formula(choice.condition)?, self.formula(choice.then)?)
        };
        Some(Choice(
            [test, then, self.formula(choice.otherwise?)?].into(),
        ))
    }

    fn arms(&mut self, subject: NodeId, arms: &[NodeId]) -> Option<Formula> {
        let (&first, others) = arms.split_first()?;
        let arm = self.graph.arm(first);
        if others.is_empty() {
            return self.matched(subject, arm.pattern, arm.body);
        }
        match self.matches(subject, arm.pattern)? {
            Constant(0) => self.arms(subject, others),
            Constant(_) => self.matched(subject, arm.pattern, arm.body),
            test => {
                let body = self.matched(subject, arm.pattern, arm.body)?;
                Some(Choice([test, body, self.arms(subject, others)?].into()))
            }
        }
    }

    fn matches(&mut self, subject: NodeId, pattern: NodeId) -> Option<Formula> {
        match self.graph.op(pattern) {
            Op::Pattern(variant) => self.is_variant(subject, variant),
            _ => None,
        }
    }

    fn is_variant(&mut self, subject: NodeId, variant: u32) -> Option<Formula> {
        let layout = &self.layouts[self.graph.ty(subject)];
        Some(match self.storage(subject)?.variant(layout)? {
            Constant(known) => Constant((known == u64::from(variant)).into()),
            stored => stored.with(BinaryOp::Equal, u64::from(variant)),
        })
    }

    /// The formula of `body`, given that the pattern has matched.
    fn matched(&mut self, subject: NodeId, pattern: NodeId, body: NodeId) -> Option<Formula> {
        let outer = self.binders.len();
        if let Op::Pattern(variant) = self.graph.op(pattern) {
            let binders = self.graph.inputs(pattern).iter().enumerate();
            let binders = binders.map(|(index, &binder)| (binder, subject, variant, index));
            self.binders.extend(binders);
        }
        let formula = self.formula(body);
        self.binders.truncate(outer);
        formula
    }

    fn or_else(&mut self, node: NodeId) -> Option<Formula> {
        let parts = self.graph.or_else(node);
        let test = self.is_variant(parts.subject, SUCCESS_VARIANT)?;
        let fallback = self.formula(parts.fallback)?;
        if matches!(test, Constant(0)) {
            return Some(fallback);
        }
        let payload = self.member(parts.subject, SUCCESS_VARIANT, 0)?;
        Some(Choice([test, self.read(payload, node)?, fallback].into()))
    }

    /// Where a variable is, or a part of one.
    pub(super) fn storage(&mut self, node: NodeId) -> Option<Storage> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let graph = self.graph;
        match graph.op(node) {
            Op::Const => Some(Storage::Known(graph.value(node)?.clone())),
            Op::Local => self.variable(graph.def(node)?),
            Op::Pass => self.storage(graph.sole_input(node)),
            Op::Field(index) => self.member(graph.subject(node), 0, index as usize),
            Op::Builtin(Builtin::MapGet) => self.find(node).map(Storage::Found),
            Op::Builtin(Builtin::ListIndex) => {
                let access = graph.access(node);
                let list = self.storage(access.collection)?.object()?;
                let operands = [list, self.formula(access.key)?];
                let stride = self.layouts[graph.ty(node)].size;
                Some(Storage::At(Formula::Element(stride, operands.into()), 0))
            }
            _ => None,
        }
    }

    fn member(&mut self, whole: NodeId, variant: u32, index: usize) -> Option<Storage> {
        let layout = &self.layouts[self.graph.ty(whole)];
        self.storage(whole)?.member(layout, variant, index)
    }

    pub(super) fn variable(&mut self, wanted: NodeId) -> Option<Storage> {
        let graph = self.graph;
        if let Some(&(_, subject, variant, index)) = self.binders.iter().find(|it| it.0 == wanted) {
            return self.member(subject, variant, index);
        }
        let (code, stop) = match self.scope {
            Scope::Stop(code, stop) => (code, stop),
            Scope::Return { result, .. } => {
                return (wanted == result).then(|| self.result(result))?;
            }
        };
        let mut in_scope = graph.variables_in_scope(code.function, stop).into_iter();
        let variable = in_scope.rfind(|&variable| graph.name(variable) == graph.name(wanted))?;
        if let Some(value) = graph.value(variable) {
            return Some(Storage::Known(value.clone()));
        }
        let slot = code.slots.iter().find(|slot| slot.variable == variable)?;
        Some(Storage::At(Formula::FramePointer, slot.offset))
    }

    /// As in `values::returned`.
    fn result(&self, result: NodeId) -> Option<Storage> {
        let address = match &self.layouts[self.graph.ty(result)].leaves[..] {
            [leaf] => Formula::ResultRegister {
                is_float: matches!(leaf.scalar, Leaf::Float32 | Leaf::Float64),
            },
            _ => Constant(self.program.loaded(self.program.binary.results?)),
        };
        Some(Storage::At(address, 0))
    }
}

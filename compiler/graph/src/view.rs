//! Typed views of ops: the inputs of a node by their names, so that only this file knows positions.
//!
//! Invariant: each view is asked only of the ops that it lists, and panics on a node of another shape.

use crate::{Graph, NodeId, Op};

/// A `Binary`, an `And` or an `Or`.
#[derive(Clone, Copy, Debug)]
pub struct Sides {
    pub left: NodeId,
    pub right: NodeId,
}

/// A `Call`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'g> {
    /// The function as the call names it; `Graph::code_of` gives what runs.
    pub callee: NodeId,
    /// One for each parameter, baked in or not.
    pub arguments: &'g [NodeId],
}

/// A `CallClosure`.
#[derive(Clone, Copy, Debug)]
pub struct ClosureCall<'g> {
    pub closure: NodeId,
    pub arguments: &'g [NodeId],
}

/// A `Builtin` that works on its first input, as all of those for lists, maps and text do.
#[derive(Clone, Copy, Debug)]
pub struct Method<'g> {
    pub receiver: NodeId,
    pub arguments: &'g [NodeId],
}

/// A `Builtin` that reads or changes one place of a list, a map or a text.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub collection: NodeId,
    /// Or the index.
    pub key: NodeId,
    /// What a `with` or a map's `insert` puts there.
    pub stored: Option<NodeId>,
}

/// A `ListSlice` or a `StrSlice`.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub whole: NodeId,
    pub from: NodeId,
    pub to: NodeId,
}

/// An `If`.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub condition: NodeId,
    pub then: NodeId,
    pub otherwise: Option<NodeId>,
}

/// A `Select`.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub condition: NodeId,
    pub chosen: Option<NodeId>,
}

/// An `OrElse`.
#[derive(Clone, Copy, Debug)]
pub struct OrElse {
    pub subject: NodeId,
    pub fallback: NodeId,
}

/// An `Is` or an `Unwrap`.
#[derive(Clone, Copy, Debug)]
pub struct PatternTest {
    pub subject: NodeId,
    pub pattern: NodeId,
}

/// A `Match`.
#[derive(Clone, Copy, Debug)]
pub struct Match<'g> {
    pub subject: NodeId,
    pub arms: &'g [NodeId],
}

/// An `Arm`.
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub pattern: NodeId,
    pub body: NodeId,
}

/// An `Unpack`.
#[derive(Clone, Copy, Debug)]
pub struct Unpack<'g> {
    pub record: NodeId,
    pub binders: &'g [NodeId],
}

/// A `ValueBlock`, whose last is its result, or a `With`, whose last is its body.
#[derive(Clone, Copy, Debug)]
pub struct Sequence<'g> {
    pub steps: &'g [NodeId],
    pub last: NodeId,
}

/// A `While`.
#[derive(Clone, Copy, Debug)]
pub struct WhileLoop {
    pub condition: NodeId,
    pub body: NodeId,
}

/// A `ForRange`.
#[derive(Clone, Copy, Debug)]
pub struct RangeLoop {
    pub start: NodeId,
    pub end: NodeId,
    pub inclusive: bool,
    pub binder: NodeId,
    pub body: NodeId,
}

/// A `ForEach`.
#[derive(Clone, Copy, Debug)]
pub struct ListLoop {
    pub list: NodeId,
    pub binder: NodeId,
    pub body: NodeId,
}

/// A `Constraint`.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub condition: NodeId,
    pub message: NodeId,
}

/// Declares the reader of a view: the ops that have it, and how their inputs fill it.
macro_rules! view {
    ($reader:ident -> $view:ty, $ops:pat, $inputs:pat => $fields:expr) => {
        #[doc = concat!("The node as a [`", stringify!($view), "`].")]
        #[inline]
        #[track_caller]
        pub fn $reader(&self, node: NodeId) -> $view {
            match (self.op(node), self.inputs(node)) {
                ($ops, $inputs) => $fields,
                _ => self.misshapen(node, stringify!($view)),
            }
        }
    };
}

impl Graph {
    /// The input of an op that has exactly one, such as `Bind`, `Field`, `Convert` or `Try`.
    #[inline]
    #[track_caller]
    pub fn sole_input(&self, node: NodeId) -> NodeId {
        match self.inputs(node) {
            &[input] => input,
            _ => self.misshapen(node, "node with one input"),
        }
    }

    /// The input that runs first, and that the op looks into or decides on: a condition, the subject
    /// of a pattern, a record, a receiver or a closure.
    #[inline]
    #[track_caller]
    pub fn subject(&self, node: NodeId) -> NodeId {
        match self.inputs(node) {
            &[subject, ..] => subject,
            _ => self.misshapen(node, "node with a subject"),
        }
    }

    /// The inputs after the subject, such as the arms of any choice.
    #[inline]
    pub fn after_subject(&self, node: NodeId) -> &[NodeId] {
        self.inputs(node).get(1..).unwrap_or_default()
    }

    /// The node as a [`Call`].
    #[inline]
    #[track_caller]
    pub fn call(&self, node: NodeId) -> Call<'_> {
        match (self.op(node), self.def(node)) {
            (Op::Call, Some(callee)) => Call {
                callee,
                arguments: self.inputs(node),
            },
            _ => self.misshapen(node, "Call"),
        }
    }

    view!(sides -> Sides, Op::Binary(_) | Op::And | Op::Or,
        &[left, right] => Sides { left, right });
    view!(closure_call -> ClosureCall<'_>, Op::CallClosure,
        &[closure, ref arguments @ ..] => ClosureCall { closure, arguments });
    view!(method -> Method<'_>, Op::Builtin(_),
        &[receiver, ref arguments @ ..] => Method { receiver, arguments });
    view!(access -> Access, Op::Builtin(_),
        &[collection, key, ref rest @ ..] => Access { collection, key, stored: rest.first().copied() });
    view!(slice -> Slice, Op::Builtin(_),
        &[whole, from, to] => Slice { whole, from, to });
    view!(choice -> Choice, Op::If,
        &[condition, then, ref rest @ ..] => Choice { condition, then, otherwise: rest.first().copied() });
    view!(selection -> Selection, Op::Select,
        &[condition, ref rest @ ..] => Selection { condition, chosen: rest.first().copied() });
    view!(or_else -> OrElse, Op::OrElse,
        &[subject, fallback] => OrElse { subject, fallback });
    view!(pattern_test -> PatternTest, Op::Is | Op::Unwrap,
        &[subject, pattern] => PatternTest { subject, pattern });
    view!(matching -> Match<'_>, Op::Match,
        &[subject, ref arms @ ..] => Match { subject, arms });
    view!(arm -> Arm, Op::Arm,
        &[pattern, body] => Arm { pattern, body });
    view!(unpack -> Unpack<'_>, Op::Unpack,
        &[record, ref binders @ ..] => Unpack { record, binders });
    view!(sequence -> Sequence<'_>, Op::ValueBlock | Op::With,
        &[ref steps @ .., last] => Sequence { steps, last });
    view!(while_loop -> WhileLoop, Op::While,
        &[condition, body] => WhileLoop { condition, body });
    view!(range_loop -> RangeLoop, Op::ForRange { inclusive },
        &[start, end, binder, body] => RangeLoop { start, end, inclusive, binder, body });
    view!(list_loop -> ListLoop, Op::ForEach,
        &[list, binder, body] => ListLoop { list, binder, body });
    view!(constraint -> Constraint, Op::Constraint,
        &[condition, message] => Constraint { condition, message });

    #[cold]
    #[track_caller]
    fn misshapen(&self, node: NodeId, view: &str) -> ! {
        panic!("{node}, a {:?}, is no {view}", self.op(node))
    }
}

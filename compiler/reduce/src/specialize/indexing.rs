//! Finds which of a function's integers index which of its lists and strings.
//!
//! `code[pc]` pairs the leaves `pc` and `code`; so does passing them, perhaps as `pc + 1` or inside a
//! record, to a function that pairs them. The answer only guides specialisation, so it may err
//! either way without harm to what the program does.

use super::request::{RECORD_LEVELS, Request, leaf_count, pieces};
use resid_graph::{BinaryOp, Builtin, Graph, NodeId, Op, TypeId, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A longer list or string is data: a copy for each position would cost more than it gains.
const LONGEST_CODE: usize = 1024;

/// Some of a function's first 64 leaves.
type Leaves = u64;

/// A known position in known code.
pub struct Control {
    pub index: usize,
    pub code: usize,
    pub position: i128,
}

/// For each function looked at, its pairs of leaves: the index, then what it indexes.
#[derive(Default)]
pub struct Indexing {
    pairs: FxHashMap<NodeId, BTreeSet<(usize, usize)>>,
}

fn code_length(leaf: &Option<Value>) -> Option<usize> {
    let length = match leaf.as_ref()? {
        Value::List(items) => items.len(),
        Value::Text(text) => text.as_bytes().len(),
        _ => return None,
    };
    (1..=LONGEST_CODE).contains(&length).then_some(length)
}

impl Indexing {
    /// The known integers of a request that index one of its known lists or strings.
    pub fn control(&mut self, graph: &Graph, request: &Request) -> Vec<Control> {
        let as_control = |&(index, code): &(usize, usize)| {
            let position = request.leaves[index].as_ref()?.to_i128()?;
            let length = code_length(&request.leaves[code])?;
            (0..=length as i128).contains(&position).then_some(Control {
                index,
                code,
                position,
            })
        };
        self.pairs_over_code(graph, request)
            .filter_map(as_control)
            .collect()
    }

    /// Whether this leaf, were it known, would be a position in known code.
    pub fn would_control(&mut self, graph: &Graph, request: &Request, leaf: usize) -> bool {
        self.pairs_over_code(graph, request)
            .any(|&(index, _)| index == leaf)
    }

    /// Whether the request has code that its function, or one that it calls, steps through.
    pub fn reads_known_code(&mut self, graph: &Graph, request: &Request) -> bool {
        self.pairs_over_code(graph, request).next().is_some()
    }

    fn pairs_over_code(
        &mut self,
        graph: &Graph,
        request: &Request,
    ) -> impl Iterator<Item = &(usize, usize)> {
        if request
            .leaves
            .iter()
            .any(|leaf| code_length(leaf).is_some())
        {
            self.analyse(graph, request.function);
        }
        let pairs = self.pairs.get(&request.function).into_iter().flatten();
        pairs.filter(|&&(_, code)| code_length(&request.leaves[code]).is_some())
    }

    /// Analyses a function and all that it calls.
    fn analyse(&mut self, graph: &Graph, root: NodeId) {
        let mut calls = Vec::new();
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            if self.pairs.contains_key(&function) {
                continue;
            }
            let flow = Flow::through(graph, function);
            pending.extend(flow.calls.iter().map(|(callee, _)| callee));
            calls.extend(
                flow.calls
                    .into_iter()
                    .map(|(callee, arguments)| (function, callee, arguments)),
            );
            self.pairs.insert(function, flow.pairs);
        }
        // Callees were found after their callers, so going backwards settles most in one round.
        let mut changed = true;
        while changed {
            changed = false;
            for (caller, callee, arguments) in calls.iter().rev() {
                let inner = self.pairs[callee].iter();
                let outer: Vec<_> = inner
                    .flat_map(|&(index, code)| pairs(arguments[index], arguments[code]))
                    .collect();
                for pair in outer {
                    changed |= self.pairs.entry(*caller).or_default().insert(pair);
                }
            }
        }
    }
}

fn members(leaves: Leaves) -> impl Iterator<Item = usize> {
    (0..Leaves::BITS as usize).filter(move |leaf| leaves >> leaf & 1 == 1)
}

/// Code whose index comes from no leaf is paired with itself, which marks it as code all the same.
fn pairs(indices: Leaves, code: Leaves) -> impl Iterator<Item = (usize, usize)> {
    members(code).flat_map(move |code| {
        members(indices)
            .chain([code])
            .map(move |index| (index, code))
    })
}

/// Where a value comes from: for a record, where each field does.
#[derive(Clone)]
enum Origin {
    Leaves(Leaves),
    Fields(Vec<Origin>),
}

impl Origin {
    const NOWHERE: Self = Self::Leaves(0);

    fn leaves(&self) -> Leaves {
        if let Self::Leaves(leaves) = self {
            *leaves
        } else {
            0
        }
    }

    fn field(&self, index: usize) -> Self {
        match self {
            Self::Fields(fields) => fields[index].clone(),
            Self::Leaves(_) => Self::NOWHERE,
        }
    }

    fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Leaves(a), Self::Leaves(b)) => Self::Leaves(a | b),
            (Self::Fields(a), Self::Fields(b)) => {
                Self::Fields(a.into_iter().zip(b).map(|(a, b)| a.union(b)).collect())
            }
            (fields @ Self::Fields(_), _) | (_, fields) => fields,
        }
    }

    /// Cuts off what lies deeper than requests look, so that origins stay small.
    fn cut(self, levels: usize) -> Self {
        match self {
            Self::Fields(_) if levels == 0 => Self::NOWHERE,
            Self::Fields(fields) => Self::Fields(
                fields
                    .into_iter()
                    .map(|field| field.cut(levels - 1))
                    .collect(),
            ),
            leaves => leaves,
        }
    }

    fn of_formal(graph: &Graph, ty: TypeId, levels: usize, first_leaf: usize) -> Self {
        let mut next = first_leaf;
        let of_field = |field: &resid_graph::Field| {
            let origin = Self::of_formal(graph, field.ty, levels - 1, next);
            next += leaf_count(graph, field.ty, levels - 1);
            origin
        };
        match pieces(graph, ty, levels) {
            [] => Self::Leaves(Leaves::checked_shl(1, first_leaf as u32).unwrap_or(0)),
            fields => Self::Fields(fields.iter().map(of_field).collect()),
        }
    }

    fn flatten(&self, graph: &Graph, ty: TypeId, levels: usize, leaves: &mut Vec<Leaves>) {
        let fields = pieces(graph, ty, levels);
        if fields.is_empty() {
            leaves.push(self.leaves());
        }
        for (index, field) in fields.iter().enumerate() {
            self.field(index)
                .flatten(graph, field.ty, levels - 1, leaves);
        }
    }
}

/// One pass over a function.
struct Flow<'a> {
    graph: &'a Graph,
    variables: FxHashMap<NodeId, Origin>,
    pairs: BTreeSet<(usize, usize)>,
    /// Each callee, with the origin of each leaf of its arguments.
    calls: Vec<(NodeId, Vec<Leaves>)>,
}

impl<'a> Flow<'a> {
    fn through(graph: &'a Graph, function: NodeId) -> Self {
        let mut flow = Self {
            graph,
            variables: FxHashMap::default(),
            pairs: BTreeSet::new(),
            calls: Vec::new(),
        };
        let mut first_leaf = 0;
        for &formal in graph.formals(function) {
            let ty = graph.ty(formal);
            flow.variables.insert(
                formal,
                Origin::of_formal(graph, ty, RECORD_LEVELS, first_leaf),
            );
            first_leaf += leaf_count(graph, ty, RECORD_LEVELS);
        }
        flow.origin(graph.body(function));
        flow
    }

    fn origin(&mut self, node: NodeId) -> Origin {
        let graph = self.graph;
        let inputs = graph.inputs(node);
        let mut origins: Vec<_> = inputs.iter().map(|&input| self.origin(input)).collect();
        let union = |origins: Vec<Origin>, skipped| {
            origins
                .into_iter()
                .skip(skipped)
                .fold(Origin::NOWHERE, Origin::union)
        };
        match graph.op(node) {
            Op::Local => {
                let variable = graph
                    .def(node)
                    .and_then(|variable| self.variables.get(&variable));
                return variable.cloned().unwrap_or(Origin::NOWHERE);
            }
            Op::Pass | Op::Convert | Op::FieldInit(_) | Op::Arm | Op::ValueBlock => {
                return origins.pop().unwrap_or(Origin::NOWHERE);
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Subtract) if graph.ty(node) != TypeId::STR => {
                return union(origins, 0);
            }
            Op::If | Op::Match => return union(origins, 1),
            Op::Field(index) => return origins[0].field(index as usize),
            Op::Record => return self.record(inputs, origins),
            Op::Call => return self.call(node, origins),
            Op::Bind => self
                .variables
                .extend(origins.pop().map(|origin| (node, origin))),
            Op::Unpack => self.unpack(&origins[0], graph.unpack(node).binders),
            Op::Builtin(
                Builtin::ListIndex | Builtin::StrCharAt | Builtin::CharAtChecked | Builtin::ByteAt,
            ) => {
                self.pairs
                    .extend(pairs(origins[1].leaves(), origins[0].leaves()));
            }
            _ => {}
        }
        Origin::NOWHERE
    }

    fn record(&self, initialisers: &[NodeId], origins: Vec<Origin>) -> Origin {
        let mut fields = vec![Origin::NOWHERE; origins.len()];
        for (&initialiser, origin) in initialisers.iter().zip(origins) {
            if let Op::FieldInit(index) = self.graph.op(initialiser) {
                fields[index as usize] = origin;
            }
        }
        Origin::Fields(fields).cut(RECORD_LEVELS)
    }

    fn unpack(&mut self, record: &Origin, binders: &[NodeId]) {
        for &binder in binders {
            if let Op::FieldBinder(index) = self.graph.op(binder) {
                self.variables.insert(binder, record.field(index as usize));
            }
        }
    }

    /// Guesses that a result comes from the arguments of its own type, as in `next(pc)`.
    fn call(&mut self, node: NodeId, origins: Vec<Origin>) -> Origin {
        let graph = self.graph;
        let mut leaves = Vec::new();
        let mut result = Origin::NOWHERE;
        for (&argument, origin) in graph.inputs(node).iter().zip(origins) {
            origin.flatten(graph, graph.ty(argument), RECORD_LEVELS, &mut leaves);
            if graph.ty(argument) == graph.ty(node) {
                result = result.union(origin);
            }
        }
        if leaves.iter().any(|&leaves| leaves != 0) {
            self.calls
                .extend(graph.def(node).map(|callee| (callee, leaves)));
        }
        result
    }
}

//! What a call knows about its callee's formals.
//!
//! Records are taken apart, so that their known fields count and can be generalised one by one.
//! The pieces, for all formals in order, are the request's *leaves*.

use crate::facts::{Facts, FieldFacts};
use resid_graph::{Field, Graph, NodeId, Op, TypeId, Value};

/// Records within records are taken apart this many levels deep.
pub const RECORD_LEVELS: usize = 2;
/// A record with more fields stays one leaf.
const MOST_FIELDS: usize = 16;
/// Values that take longer than this to compare count as different.
const COMPARED_BYTES: usize = 1 << 16;

#[derive(Clone)]
pub struct Request {
    /// A checked function, or the code of a lambda.
    pub function: NodeId,
    pub leaves: Vec<Option<Value>>,
}

/// The fields into which a type is taken apart, with so many levels left; none if it is a leaf.
pub fn pieces(graph: &Graph, ty: TypeId, levels: usize) -> &[Field] {
    let fields = graph.types.fields(ty);
    if levels == 0 || fields.len() > MOST_FIELDS {
        &[]
    } else {
        fields
    }
}

pub fn leaf_count(graph: &Graph, ty: TypeId, levels: usize) -> usize {
    let fields = pieces(graph, ty, levels).iter();
    fields
        .map(|field| leaf_count(graph, field.ty, levels - 1))
        .sum::<usize>()
        .max(1)
}

/// Whether two values are certainly the same. Shared parts can make a small value endless to walk.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => a == b,
        (Value::List(a), Value::List(b)) if std::sync::Arc::ptr_eq(a, b) => true,
        (Value::List(a), Value::List(b)) if a.len() != b.len() => false,
        (Value::Map(a), Value::Map(b)) if std::sync::Arc::ptr_eq(a, b) => true,
        _ => {
            let is_shared = !a.parts().is_empty() && std::ptr::eq(a.parts(), b.parts());
            (is_shared || a.size_within(COMPARED_BYTES).is_some()) && a == b
        }
    }
}

pub fn same_leaf(a: &Option<Value>, b: &Option<Value>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => same(a, b),
        _ => a.is_none() && b.is_none(),
    }
}

impl Request {
    /// From the value or else the facts of each formal's argument.
    pub fn new<'a>(
        graph: &Graph,
        function: NodeId,
        arguments: impl Iterator<Item = (Option<&'a Value>, Option<&'a Facts>)>,
    ) -> Self {
        let mut request = Self {
            function,
            leaves: Vec::new(),
        };
        for (&formal, (value, facts)) in graph.formals(function).iter().zip(arguments) {
            request.take_apart(graph, graph.ty(formal), RECORD_LEVELS, value, facts);
        }
        request
    }

    fn take_apart(
        &mut self,
        graph: &Graph,
        ty: TypeId,
        levels: usize,
        value: Option<&Value>,
        facts: Option<&Facts>,
    ) {
        let fields = pieces(graph, ty, levels);
        if fields.is_empty() {
            self.leaves.push(value.cloned());
        }
        for (index, field) in fields.iter().enumerate() {
            let known = facts.and_then(|facts| facts.field(index as u32));
            let value = value
                .map(|record| &record.parts()[index])
                .or(known.and_then(|known| known.value.as_ref()));
            self.take_apart(
                graph,
                field.ty,
                levels - 1,
                value,
                known.map(|known| &known.facts),
            );
        }
    }

    /// Whether a copy could differ from the general body. One of a lambda needs all of its captures,
    /// since it is called without its closure.
    pub fn is_useful(&self, graph: &Graph) -> bool {
        if graph.op(self.function) != Op::ClosureCode {
            return self.leaves.iter().any(Option::is_some);
        }
        let captures = graph.captures(self.function).iter();
        let count = captures
            .map(|&capture| leaf_count(graph, graph.ty(capture), RECORD_LEVELS))
            .sum();
        self.leaves[..count].iter().all(Option::is_some)
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.leaves
            .iter()
            .zip(&other.leaves)
            .all(|(a, b)| same_leaf(a, b))
    }

    /// Forgets the leaves in which `other` differs, and tells whether there were any.
    pub fn generalise(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (leaf, older) in self.leaves.iter_mut().zip(&other.leaves) {
            if leaf.is_some() && !same_leaf(leaf, older) {
                *leaf = None;
                changed = true;
            }
        }
        changed
    }

    /// The value, or else the known fields, of each formal.
    pub fn formals(&self, graph: &Graph) -> Vec<(Option<Value>, Facts)> {
        let mut leaves = self.leaves.iter().cloned();
        let formals = graph.formals(self.function).iter();
        let joined = formals
            .map(|&formal| put_together(graph, graph.ty(formal), RECORD_LEVELS, &mut leaves));
        joined.map(|known| (known.value, known.facts)).collect()
    }
}

fn put_together(
    graph: &Graph,
    ty: TypeId,
    levels: usize,
    leaves: &mut impl Iterator<Item = Option<Value>>,
) -> FieldFacts {
    let fields = pieces(graph, ty, levels).iter();
    let fields: Vec<_> = fields
        .map(|field| put_together(graph, field.ty, levels - 1, leaves))
        .collect();
    if fields.is_empty() {
        return FieldFacts {
            value: leaves.next().flatten(),
            ..FieldFacts::default()
        };
    }
    let values: Option<Vec<_>> = fields.iter().map(|field| field.value.clone()).collect();
    let is_vague = fields
        .iter()
        .all(|field| field.value.is_none() && field.facts.fields.is_none());
    FieldFacts {
        node: None,
        value: values.map(|values| Value::Record(values.into())),
        facts: if is_vague {
            Facts::default()
        } else {
            Facts::of_fields(fields)
        },
    }
}

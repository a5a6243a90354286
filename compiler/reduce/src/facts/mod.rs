//! What is certain about a run-time value: the lattice, and its record in the graph.
//!
//! Invariant: a fact holds on every execution that reaches its node. An absent one claims nothing.

mod assume;
mod checks;
mod infer;

use crate::reducer::Reducer;
use resid_graph::{Fact, NodeId, Range, Value};
use std::rc::Rc;

/// A value with more alternatives than this is simply unknown.
const MOST_CHOICES: usize = 8;
/// Each read of a record would list its fields again, so those of a larger one are not recorded.
const MOST_RECORDED_FIELDS: usize = 64;

#[derive(Clone, Default)]
pub struct Facts {
    range: Option<Range>,
    nonzero: bool,
    /// Of a list.
    length: Option<Range>,
    /// The integer equals the length of the list in this variable.
    length_of: Option<NodeId>,
    /// The integer is less than the length of the list in this variable.
    below_length_of: Option<NodeId>,
    pub truth: Option<bool>,
    pub tag: Option<u32>,
    pub fields: Option<Rc<[FieldFacts]>>,
    /// It is one of these integers or truth values.
    pub choices: Option<Rc<[Value]>>,
}

/// What is certain about one field of a record.
#[derive(Clone, Default)]
pub struct FieldFacts {
    /// The node that filled it, if that is in the same function.
    pub node: Option<NodeId>,
    pub value: Option<Value>,
    pub facts: Facts,
}

impl Facts {
    pub fn of_value(value: &Value) -> Self {
        match value {
            Value::Int(number) => Self::of_range(Range::exactly((*number).into())),
            Value::UInt(number) => Self::of_range(Range::exactly((*number).into())),
            Value::Bool(truth) => Self::of_truth(Some(*truth)),
            Value::List(items) => Self::of_length(Range::exactly(items.len() as i128)),
            Value::Variant(tag, _) => Self {
                tag: Some(*tag),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    pub fn of_truth(truth: Option<bool>) -> Self {
        Self {
            truth,
            ..Self::default()
        }
    }

    pub fn of_fields(fields: impl IntoIterator<Item = FieldFacts>) -> Self {
        Self {
            fields: Some(fields.into_iter().collect()),
            ..Self::default()
        }
    }

    fn of_range(range: Range) -> Self {
        Self {
            range: Some(range),
            ..Self::default()
        }
    }

    fn of_length(length: Range) -> Self {
        Self {
            length: Some(length),
            ..Self::default()
        }
    }

    pub fn field(&self, index: u32) -> Option<&FieldFacts> {
        self.fields.as_ref()?.get(index as usize)
    }

    fn is_nonzero(&self) -> bool {
        self.nonzero || self.range.is_some_and(|range| !range.contains(0))
    }

    /// Notes that an arm of a choice has this value.
    pub fn with_choice(mut self, value: Option<&Value>) -> Self {
        if let Some(value @ (Value::Int(_) | Value::UInt(_) | Value::Bool(_))) = value {
            self.choices = Some([value.clone()].into());
        }
        self
    }

    /// What still holds in another function, where this one's variables mean nothing.
    pub fn without_variables(&self) -> Self {
        Self {
            range: self.range,
            nonzero: self.nonzero,
            length: self.length,
            tag: self.tag,
            ..Self::default()
        }
    }

    /// What holds for a value that is one of two.
    pub fn join(self, other: Self) -> Self {
        fn common<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<T> {
            if a == b { a } else { None }
        }
        let choices = self
            .choices
            .as_deref()
            .zip(other.choices.as_deref())
            .map(|(own, more)| {
                let new = more.iter().filter(|choice| !own.contains(choice));
                own.iter().chain(new).cloned().collect::<Rc<[Value]>>()
            });
        Self {
            range: self.range.zip(other.range).map(|(a, b)| a.union(b)),
            nonzero: self.is_nonzero() && other.is_nonzero(),
            length: self.length.zip(other.length).map(|(a, b)| a.union(b)),
            length_of: common(self.length_of, other.length_of),
            below_length_of: common(self.below_length_of, other.below_length_of),
            truth: common(self.truth, other.truth),
            tag: common(self.tag, other.tag),
            fields: None,
            choices: choices.filter(|choices| choices.len() <= MOST_CHOICES),
        }
    }
}

impl Reducer<'_> {
    /// Stores the facts that say more than the node's type does, and what became of its check.
    pub fn record_facts(&mut self, node: NodeId, facts: &Facts, check: Option<Fact>) {
        let mut recorded = if self.options.facts {
            self.notable(node, facts)
        } else {
            Vec::new()
        };
        recorded.extend(check);
        if !recorded.is_empty() {
            self.graph.set_facts(node, recorded);
        }
    }

    fn notable(&self, node: NodeId, facts: &Facts) -> Vec<Fact> {
        let range = facts
            .range
            .filter(|&range| Some(range) != self.range_of_type(node));
        let length = facts.length.filter(|&length| length != Range::ANY_LENGTH);
        let nonzero = facts.nonzero && facts.range.is_none_or(|range| range.contains(0));
        let fields = facts.fields.as_deref();
        let fields = fields
            .filter(|fields| fields.len() <= MOST_RECORDED_FIELDS)
            .unwrap_or_default();
        let fillers: Option<Vec<_>> = fields.iter().map(|field| field.node).collect();
        let candidates = [
            range.map(|Range { low, high }| Fact::Range { low, high }),
            nonzero.then_some(Fact::Nonzero),
            length.map(|Range { low, high }| Fact::Length {
                low: low as u64,
                high: high as u64,
            }),
            facts.tag.map(Fact::Tag),
            fillers
                .filter(|fillers| !fillers.is_empty())
                .map(Fact::Fields),
        ];
        candidates.into_iter().flatten().collect()
    }

    /// All values of the node's type, if that is an integer of up to 64 bits. Wider ones get no facts.
    fn range_of_type(&self, node: NodeId) -> Option<Range> {
        Range::of_type(self.graph.types.integer(self.graph.ty(node))?)
    }

    /// The values that an integer node may have.
    fn range(&self, node: NodeId, facts: &Facts) -> Option<Range> {
        let possible = self.range_of_type(node)?;
        Some(facts.range.unwrap_or(possible))
    }
}

//! What the walk knows about a run-time value, with which it chooses branches and copies.
//!
//! Invariant: a fact holds on every execution that reaches its node, whatever the function is given,
//! short of what is baked in. An absent one claims nothing. Of these, only tags and fields go into the
//! graph: `bounds` finds closer ranges and lengths once the whole residual program is there.

use resid_graph::{Fact, NodeId, Range, Value};
use std::rc::Rc;

/// A value with more alternatives than this is simply unknown.
const MOST_CHOICES: usize = 8;
/// Each read of a record would list its fields again, so those of a larger one are not recorded.
const MOST_RECORDED_FIELDS: usize = 64;

#[derive(Clone, Default)]
pub struct Facts {
    pub range: Option<Range>,
    /// Of a list.
    pub length: Option<Range>,
    /// The integer equals the length of the list in this variable.
    pub length_of: Option<NodeId>,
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

    pub fn of_range(range: Range) -> Self {
        Self {
            range: Some(range),
            ..Self::default()
        }
    }

    pub fn of_length(length: Range) -> Self {
        Self {
            length: Some(length),
            ..Self::default()
        }
    }

    pub fn field(&self, index: u32) -> Option<&FieldFacts> {
        self.fields.as_ref()?.get(index as usize)
    }

    /// Those that stand in the graph.
    pub fn recorded(&self) -> Vec<Fact> {
        let fields = self.fields.as_deref();
        let fields = fields.filter(|fields| (1..=MOST_RECORDED_FIELDS).contains(&fields.len()));
        let fillers = fields.and_then(|fields| fields.iter().map(|field| field.node).collect());
        let tag = self.tag.map(Fact::Tag);
        tag.into_iter().chain(fillers.map(Fact::Fields)).collect()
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
            length: self.length.zip(other.length).map(|(a, b)| a.union(b)),
            length_of: common(self.length_of, other.length_of),
            truth: common(self.truth, other.truth),
            tag: common(self.tag, other.tag),
            fields: None,
            choices: choices.filter(|choices| choices.len() <= MOST_CHOICES),
        }
    }
}

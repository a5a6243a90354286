//! Names a part of a value, and where a route has found it to come from.

use resid_graph::{Graph, NodeId, SUCCESS_VARIANT, Type, TypeId, Value};

/// How much of a key is written in a path.
const KEY_LETTERS: usize = 40;

/// One step from a value into a part of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Selector {
    /// A field, a capture, or a payload of the variant with the first index.
    Member(u32, usize),
    Index(i64),
    /// What a map holds under a key, or that element of a set.
    Key(Value),
}

impl Selector {
    /// What `Some` or `Ok` holds.
    pub const SUCCESS: Self = Self::Member(SUCCESS_VARIANT, 0);
}

/// The way from a value to a part of it. The first step is stored last.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Path(Vec<Selector>);

impl Path {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn first(&self) -> Option<&Selector> {
        self.0.last()
    }

    /// The path to the same part, from a value that holds this one.
    pub fn behind(mut self, selector: Selector) -> Self {
        self.0.push(selector);
        self
    }

    /// The path to the same part, from where the first step leads.
    pub fn rest(mut self) -> Self {
        self.0.pop();
        self
    }

    /// As it would be written after a value of this type. A payload reads `.Some` or `.Pair.1`.
    pub fn text(&self, graph: &Graph, mut ty: TypeId) -> String {
        let (types, mut text) = (&graph.types, String::new());
        for selector in self.0.iter().rev() {
            ty = match *selector {
                Selector::Member(variant, index) => {
                    let field = types.fields(ty).get(index);
                    match (field, types.variants(ty).get(variant as usize)) {
                        (Some(field), _) => text += &format!(".{}", field.name),
                        (_, Some(it)) if it.payloads.len() == 1 => text += &format!(".{}", it.name),
                        (_, Some(it)) => text += &format!(".{}.{index}", it.name),
                        _ => return text + ".<captured>",
                    }
                    types.part(ty, variant, index)
                }
                Selector::Index(index) => {
                    text += &format!("[{index}]");
                    types.part(ty, 0, 0)
                }
                Selector::Key(ref key) => {
                    let key = key.quote(graph, types.part(ty, 0, 0), KEY_LETTERS);
                    text += &format!("[{key}]");
                    types.part(ty, 0, matches!(types[ty], Type::Map(..)).into())
                }
            };
        }
        text
    }
}

/// The node that a route has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// A variable that got its value at another stop.
    Variable(NodeId),
    /// A call, which returned the value.
    Call(NodeId),
    /// A stop within the statement, such as an arm on a line of its own.
    Inner(NodeId),
    /// The operation that made it.
    Made(NodeId),
    /// An operation that passed on one of several values, and it cannot be told which.
    Undecided(NodeId),
    /// A node whose value never has such a part, so its branch was not taken.
    Impossible(NodeId),
}

impl Next {
    pub fn node(self) -> NodeId {
        match self {
            Self::Variable(node)
            | Self::Call(node)
            | Self::Inner(node)
            | Self::Made(node)
            | Self::Undecided(node)
            | Self::Impossible(node) => node,
        }
    }

    pub fn with(self, path: Path) -> Reached {
        Reached { next: self, path }
    }
}

/// The end of a route, and the path from that node's value to the part.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reached {
    pub next: Next,
    pub path: Path,
}

//! The parts of a program that could not be read, and the errors that may only follow from that.

use resid_graph::{Diagnostic, Graph, Kind, NodeId, Span, words};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Unread {
    /// The text of each `Error` node.
    spans: Vec<Span>,
    /// Any of their words may have been declared there.
    words: FxHashSet<String>,
    /// Whether an instance may be among them.
    has_declaration: bool,
    /// Whether an import has failed, and so any name may have been meant.
    lacks_module: bool,
}

impl Unread {
    pub fn of(graph: &Graph) -> Self {
        let mut unread = Self::default();
        for node in graph.ids() {
            match graph.kind(node) {
                Kind::Error => {
                    unread.spans.push(graph.span(node));
                    let distinct = FxHashSet::from_iter(words(graph.source_text(node)));
                    unread.words.extend(distinct.into_iter().map(str::to_owned));
                }
                Kind::Import => unread.lacks_module |= graph.def(node).is_none(),
                Kind::Unit | Kind::Sandbox => {
                    let mut items = graph.operands(node).iter();
                    unread.has_declaration |= items.any(|&item| graph.kind(item) == Kind::Error);
                }
                _ => {}
            }
        }
        unread.lacks_module |= unread.words.contains("import");
        unread
    }

    pub fn lies_in(&self, outer: Span) -> bool {
        let is_inside =
            |span: &Span| outer.before() <= span.before() && span.after() <= outer.after();
        self.spans.iter().any(is_inside)
    }

    pub fn may_declare(&self, name: &str) -> bool {
        self.lacks_module || self.words.contains(name)
    }

    /// Whether an error is about a name or an instance that the unread text may have given.
    pub fn may_explain(&self, graph: &Graph, node: NodeId, error: &Diagnostic) -> bool {
        use Kind::{Call, Destr, MCall, Name, Ref, Struct, Ty};
        if error.code == "E0226" {
            return self.has_declaration || self.lacks_module;
        }
        let is_unknown = matches!(
            graph.kind(node),
            Ref | Call | MCall | Ty | Struct | Destr | Name
        ) && graph.meaning(node).is_none();
        is_unknown
            && graph
                .name_text(node)
                .split('.')
                .any(|word| self.may_declare(word))
    }
}

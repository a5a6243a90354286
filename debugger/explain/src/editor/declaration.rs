//! What there is to say of a declaration, and the declarations of a file.

use resid_graph::{FileId, Flags, Graph, Kind, NodeId, Span, TypeId};

use super::tree::{extent, items};
use crate::describe::clipped;

/// Of a type's declaration, so many lines are shown.
const HEADING_LINES: usize = 16;
const HEADING_CHARS: usize = 200;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sort {
    Variable,
    Function,
    Record,
    Field,
    Sum,
    Variant,
    /// An alias or a constraint type.
    OtherType,
    TypeParameter,
    Behavior,
    Verb,
    Instance,
    Test,
    Module,
}

/// A parsed node that declares something.
#[derive(Clone, Copy)]
pub struct Declaration<'g> {
    graph: &'g Graph,
    /// That node.
    pub node: NodeId,
}

/// The top-level declarations of a file, in order.
pub fn outline(graph: &Graph, file: FileId) -> Vec<Declaration<'_>> {
    let items = items(graph, file).into_iter();
    let declarations = items.map(|item| Declaration::of(graph, item));
    let is_listed = |it: &Declaration| !matches!(it.sort(), Sort::Variable | Sort::Module);
    declarations.filter(is_listed).collect()
}

impl<'g> Declaration<'g> {
    /// The declaration that this node is.
    pub fn of(graph: &'g Graph, node: NodeId) -> Self {
        Self { graph, node }
    }

    /// What it declares.
    pub fn sort(self) -> Sort {
        let is_upper = self.name().starts_with(char::is_uppercase);
        match self.graph.kind(self.node) {
            Kind::Fn => Sort::Function,
            Kind::RecordType => Sort::Record,
            Kind::SField => Sort::Field,
            Kind::SumType => Sort::Sum,
            Kind::Ty | Kind::Name if is_upper && self.name().len() == 1 => Sort::TypeParameter,
            Kind::Variant | Kind::Ty => Sort::Variant,
            Kind::AliasType | Kind::ConstraintType => Sort::OtherType,
            Kind::BDecl => Sort::Behavior,
            Kind::Proto => Sort::Verb,
            Kind::Instance => Sort::Instance,
            Kind::Test => Sort::Test,
            Kind::Alias | Kind::Import => Sort::Module,
            _ => Sort::Variable,
        }
    }

    /// Its name; a test's title; an instance's behavior with its types.
    pub fn name(self) -> &'g str {
        match (self.graph.kind(self.node), self.graph.operands(self.node)) {
            (Kind::Instance, &[behavior, ..]) => self.graph.source_text(behavior),
            _ => self.graph.name_text(self.node),
        }
    }

    /// All of its text.
    pub fn span(self) -> Span {
        extent(self.graph, self.node)
    }

    /// Its name, or for want of one its start.
    pub fn name_span(self) -> Span {
        let name = self.graph.name_span(self.node);
        name.unwrap_or(self.graph.span(self.node).before())
    }

    /// Its documentation comment.
    pub fn docs(self) -> Option<&'g str> {
        self.graph.docs(self.node)
    }

    /// Whether a run of its file starts here.
    pub fn is_main(self) -> bool {
        self.sort() == Sort::Function && self.name() == "main"
    }

    /// Its fields, variants or verbs.
    pub fn members(self) -> Vec<Self> {
        self.parts(|kind| matches!(kind, Kind::SField | Kind::Variant | Kind::Proto))
    }

    /// The parameters of a function or a verb.
    pub fn parameters(self) -> Vec<Self> {
        self.parts(|kind| kind == Kind::Param)
    }

    /// What stands between the brackets of a function, a verb or a variant, one by one.
    pub fn inputs(self) -> Vec<String> {
        let parts = match self.sort() {
            Sort::Variant => self.parts(|_| true),
            _ => self.parameters(),
        };
        parts.iter().map(|part| self.quoted(part.node)).collect()
    }

    /// What stands before those brackets.
    pub fn lead(self) -> String {
        match (self.sort(), self.graph.operands(self.node)) {
            (Sort::Function | Sort::Verb, &[result, ..]) => {
                format!("{} {}", self.quoted(result), self.name())
            }
            _ => self.name().to_owned(),
        }
    }

    /// It as Resid, on one line and without a body or a value.
    pub fn signature(self) -> String {
        let (graph, name) = (self.graph, self.name());
        match (self.sort(), graph.operands(self.node)) {
            (Sort::Function | Sort::Verb, _) => {
                format!("{}({})", self.lead(), self.inputs().join(", "))
            }
            (Sort::Variable | Sort::Field, &[written, ..]) => {
                format!("{} {name}", self.quoted(written))
            }
            (Sort::Variable, _) if graph.ty(self.node) != TypeId::NONE => {
                format!("{} {name}", graph.types.text(graph.ty(self.node)))
            }
            (Sort::Test, _) => format!("test {name:?}"),
            _ => self.quoted(self.node),
        }
    }

    /// The same with its annotations; or the lines that declare a type or a behavior.
    pub fn heading(self) -> String {
        let graph = self.graph;
        let mut lines = Vec::new();
        if let Sort::Record | Sort::Sum | Sort::OtherType | Sort::Behavior = self.sort() {
            let mut written = graph.source_text(self.node).lines();
            let shown = written.by_ref().take(HEADING_LINES);
            lines.extend(shown.map(|line| clipped(line, HEADING_CHARS)));
            lines.extend(written.next().map(|_| "...".to_owned()));
        } else {
            let annotations = graph.annotations(self.node).iter();
            lines.extend(annotations.map(|&annotation| self.quoted(annotation)));
            let is_public = graph.flags(self.node).contains(Flags::PUBLIC);
            let prefix = if is_public { "pub " } else { "" };
            lines.push(format!("{prefix}{}", self.signature()));
        }
        lines.join("\n")
    }

    fn parts(self, is_wanted: impl Fn(Kind) -> bool) -> Vec<Self> {
        let operands = self.graph.operands(self.node).iter();
        let wanted = operands.filter(|&&operand| is_wanted(self.graph.kind(operand)));
        wanted.map(|&node| Self { node, ..self }).collect()
    }

    fn quoted(self, node: NodeId) -> String {
        clipped(self.graph.source_text(node), HEADING_CHARS)
    }
}

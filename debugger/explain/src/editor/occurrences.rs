//! Each place where a name is written, and the declaration that it means.
//!
//! Invariant: a declaration is a parsed node that has the same name. So the copies, captures and
//! instances that checking makes never show.

use resid_graph::{FileId, Graph, Kind, Name, NodeId, Span, TypeId};
use rustc_hash::FxHashMap;

use super::tree::{item_at, items, touches};

/// A name in the text. One that unpacks a field has two: it uses the field, and declares a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// The identifier alone.
    pub span: Span,
    /// The parsed node whose name it is, or is a part of.
    pub node: NodeId,
    /// Nothing if the name is built in, or unknown.
    pub declaration: Option<NodeId>,
}

impl Occurrence {
    /// Whether the name is declared here.
    pub fn declares(&self) -> bool {
        self.declaration == Some(self.node)
    }

    /// The identifier.
    pub fn text<'g>(&self, graph: &'g Graph) -> &'g str {
        let Span { file, start, end } = self.span;
        &graph.source(file).text()[start as usize..end as usize]
    }
}

/// Every name of the program, in order of place.
pub fn all_occurrences(graph: &Graph) -> Vec<Occurrence> {
    let mut found = Vec::new();
    for file in (0..graph.sources().len()).map(FileId::new) {
        let aliases = aliases(graph, file);
        for item in items(graph, file) {
            found.extend(Reader::new(graph, &aliases).read(item));
        }
    }
    found
}

/// The meanings of the name at a cursor; of an unpacked field, the field first.
pub fn occurrences_at(graph: &Graph, cursor: Span) -> Vec<Occurrence> {
    let Some(item) = item_at(graph, cursor) else {
        return Vec::new();
    };
    let mut found = Reader::new(graph, &aliases(graph, cursor.file)).read(item);
    found.retain(|occurrence| touches(occurrence.span, cursor));
    found
}

/// The file that the import at a cursor brings in.
pub fn imported_at(graph: &Graph, cursor: Span) -> Option<FileId> {
    let import = item_at(graph, cursor).filter(|&item| graph.kind(item) == Kind::Import)?;
    Some(graph.span(graph.def(import)?).file)
}

/// The names after `as` in a file.
fn aliases(graph: &Graph, file: FileId) -> FxHashMap<&str, NodeId> {
    let imports = items(graph, file).into_iter().rev();
    let firsts = imports.filter_map(|item| graph.operands(item).first().copied());
    let aliases = firsts.filter(|&first| graph.kind(first) == Kind::Alias);
    aliases.map(|it| (graph.name_text(it), it)).collect()
}

/// Goes through one declaration.
struct Reader<'a> {
    graph: &'a Graph,
    aliases: &'a FxHashMap<&'a str, NodeId>,
    /// A type parameter is declared where it is first named.
    type_parameters: FxHashMap<Name, NodeId>,
    found: Vec<Occurrence>,
}

impl<'a> Reader<'a> {
    fn new(graph: &'a Graph, aliases: &'a FxHashMap<&'a str, NodeId>) -> Self {
        Self {
            graph,
            aliases,
            type_parameters: FxHashMap::default(),
            found: Vec::new(),
        }
    }

    fn read(mut self, item: NodeId) -> Vec<Occurrence> {
        let graph = self.graph;
        // Annotations come last, so that the signature declares the type parameters.
        let roots = graph.annotations(item).iter().chain([&item]);
        let mut pending = Vec::from_iter(roots.map(|&root| (root, item)));
        while let Some((node, user)) = pending.pop() {
            self.visit(node, user);
            let operands = graph.operands(node).iter().rev();
            pending.extend(operands.map(|&operand| (operand, node)));
        }
        self.found.sort_by_key(|occurrence| occurrence.span);
        self.found
    }

    fn visit(&mut self, node: NodeId, user: NodeId) {
        let graph = self.graph;
        let name = graph.name_text(node);
        let Some(span) = graph.name_span(node).filter(|_| name != "_") else {
            return;
        };
        if let Some(span) = graph.qualifier_span(node) {
            let alias = &name[..(span.end - span.start) as usize];
            self.add(span, node, self.aliases.get(alias).copied());
        }
        let declaration = match (graph.kind(node), graph.kind(user)) {
            (Kind::Name, Kind::Cap) | (Kind::Cap, _) | (_, Kind::Annotation)
                if graph.kind(node) != Kind::Ty =>
            {
                return;
            }
            (Kind::Name, Kind::Import) => self.meaning(node),
            (Kind::Name, Kind::Destr) => {
                self.add(span, node, self.meaning(node));
                Some(node)
            }
            (Kind::Name, Kind::Pat) => Some(node),
            (Kind::Alias, _) => self.aliases.get(name).copied(),
            (Kind::Name | Kind::Ty | Kind::Ref, _) if is_type_parameter(graph, node) => {
                let name = graph.name(node).expect("it is one letter");
                Some(*self.type_parameters.entry(name).or_insert(node))
            }
            (Kind::Ty, Kind::AliasType) if is_only_variant(graph, node) => Some(node),
            (Kind::Ty | Kind::Ref | Kind::Call | Kind::MCall | Kind::Field, _) => {
                self.meaning(node)
            }
            (Kind::Named | Kind::FInit | Kind::Struct | Kind::Pat | Kind::Destr, _) => {
                self.meaning(node)
            }
            _ => Some(node),
        };
        self.add(span, node, declaration);
    }

    fn add(&mut self, span: Span, node: NodeId, declaration: Option<NodeId>) {
        self.found.push(Occurrence {
            span,
            node,
            declaration,
        });
    }

    fn meaning(&self, node: NodeId) -> Option<NodeId> {
        let graph = self.graph;
        let name = graph.name_text(node).rsplit('.').next()?;
        let mut meant = graph.meaning(node)?;
        while graph.kind(meant) == Kind::Capture {
            meant = graph.def(meant)?;
        }
        if graph.kind(meant) == Kind::Unit {
            return self.aliases.get(name).copied();
        }
        // The `value` of a constraint has no declaration: it leads back to some expression.
        let is_implicit = graph.kind(meant) != graph.kind(graph.origin(meant));
        Some(graph.origin(meant)).filter(|&it| !is_implicit && graph.name_text(it) == name)
    }
}

fn is_type_parameter(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.name_text(node).as_bytes(), [b'A'..=b'Z']) && graph.def(node).is_none()
}

/// Whether the `B` of `type A = B(Int);` is a variant, as it names no type.
fn is_only_variant(graph: &Graph, written: NodeId) -> bool {
    graph.ty(written) == TypeId::NONE && graph.def(written).is_none()
}

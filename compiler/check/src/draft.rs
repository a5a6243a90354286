//! What checking produces: the graph's nodes with their meaning, its types, and the errors.
//!
//! It knows nothing of names, scopes, instances or copies. A function that takes only a draft works on
//! nodes that are checked already.

use crate::errors::{Errors, quote};
use crate::types::shapes::Shapes;
use crate::types::table::Types;
use crate::unread::Unread;
use resid_graph::{Diagnostic, Graph, Kind, NodeId, Op, Origin, Span, State, TypeId};

pub(crate) struct Draft<'g> {
    /// Its table of types is in `types` until `finish`.
    pub graph: &'g mut Graph,
    pub types: Types,
    pub shapes: Shapes,
    pub errors: Errors,
    pub unread: Unread,
}

impl<'g> Draft<'g> {
    pub fn new(graph: &'g mut Graph) -> Self {
        Self {
            types: Types::new(std::mem::take(&mut graph.types)),
            shapes: Shapes::default(),
            errors: Errors::default(),
            unread: Unread::default(),
            graph,
        }
    }

    /// Hands the types back to the graph, and gives the errors in source order.
    pub fn finish(self) -> Vec<Diagnostic> {
        self.graph.types = self.types.table;
        self.errors.into_sorted()
    }

    pub fn ty(&self, node: NodeId) -> TypeId {
        self.graph.ty(node)
    }

    pub fn name(&self, node: NodeId) -> String {
        self.graph.name_text(node).to_owned()
    }

    /// Whose code a node is.
    pub fn origin(&self, node: NodeId) -> &Origin {
        &self.graph.source(self.graph.span(node).file).origin
    }

    pub fn operands(&self, node: NodeId) -> Vec<NodeId> {
        self.graph.operands(node).to_vec()
    }

    pub fn operand(&self, node: NodeId, position: usize) -> NodeId {
        self.graph.operands(node)[position]
    }

    pub fn operands_of_kind(&self, node: NodeId, kind: Kind) -> Vec<NodeId> {
        let operands = self.graph.operands(node).iter().copied();
        operands
            .filter(|&operand| self.graph.kind(operand) == kind)
            .collect()
    }

    /// The first line of a declaration, up to its body.
    pub fn header_span(&self, declaration: NodeId) -> Span {
        let span = self.graph.span(declaration);
        let text = self.graph.source_text(declaration);
        let header =
            text[..text.find(['{', '\n']).unwrap_or(text.len())].trim_end_matches([' ', '=']);
        Span {
            end: span.start + header.len() as u32,
            ..span
        }
    }

    /// Says what a node does.
    pub fn define(&mut self, node: NodeId, op: Op, ty: TypeId, inputs: &[NodeId]) -> NodeId {
        self.graph.set_op(node, op);
        self.graph.set_ty(node, ty);
        self.graph.set_inputs(node, inputs);
        node
    }

    /// An error without a code of its own.
    pub fn error(&self, node: NodeId, message: impl Into<String>) -> Diagnostic {
        self.coded("E0001", node, message)
    }

    pub fn coded(
        &self,
        code: &'static str,
        node: NodeId,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(code, self.graph.span(node), message)
    }

    /// Adds the edit that puts an annotation above a declaration.
    pub fn annotating(
        &self,
        error: Diagnostic,
        declaration: NodeId,
        annotation: &str,
    ) -> Diagnostic {
        let span = self.graph.span(declaration);
        let before = &self.graph.source(span.file).text()[..span.start as usize];
        let before = before.strip_suffix("pub ").unwrap_or(before);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        let start = before.len() as u32;
        error.edit(
            Span { start, ..span }.before(),
            format!("{annotation}\n{indent}"),
        )
    }

    /// Records an error and marks its node. Text that is checked again, in copies, is blamed once.
    pub fn report(&mut self, node: NodeId, mut error: Diagnostic) {
        self.graph.set_state(node, State::Invalid);
        self.errors.count += 1;
        if self.unread.may_explain(self.graph, node, &error) {
            let message = "this cannot be checked, as a part of the program could not be read";
            return self.graph.add_error(node, &self.error(node, message));
        }
        // A near name replaces only the name of what is blamed.
        let name = self.graph.name_span(node);
        error.edits.retain_mut(|edit| {
            edit.span != error.span || name.inspect(|&name| edit.span = name).is_some()
        });
        if !self.errors.blamed.insert(error.span) {
            if self.graph.errors(node).is_empty() {
                self.graph.add_error(node, &error);
            }
            return;
        }
        if let Some(bindings) = &self.errors.copy {
            let types: Vec<_> = bindings
                .iter()
                .map(|&(parameter, ty)| {
                    format!("{} = {}", self.types.text(parameter), self.types.text(ty))
                })
                .collect();
            error = error.note(format!("in the copy for `{}`", types.join(", ")));
        }
        self.graph.add_error(node, &error);
        self.errors.list.push(error);
    }

    /// Reports an error that concerns a whole declaration, without quoting all of it.
    pub fn report_on_header(&mut self, declaration: NodeId, error: Diagnostic) {
        self.report(
            declaration,
            Diagnostic {
                span: self.header_span(declaration),
                ..error
            },
        );
    }

    /// Reports an error, and gives the node as a faulty expression.
    pub fn fail(&mut self, node: NodeId, error: Diagnostic) -> NodeId {
        self.report(node, error);
        self.faulty(node)
    }

    /// An expression that has no meaning because of an error that has been reported.
    pub fn faulty(&mut self, node: NodeId) -> NodeId {
        let mut checked = self.operands(node);
        checked.retain(|&operand| self.graph.op(operand) != Op::None);
        self.define(node, Op::None, TypeId::NONE, &checked)
    }

    pub fn any_faulty(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&node| self.ty(node) == TypeId::NONE)
    }

    /// A type in backquotes.
    pub fn quoted(&self, ty: TypeId) -> String {
        quote(&self.types.text(ty))
    }

    /// A node's name in backquotes.
    pub fn quoted_name(&self, node: NodeId) -> String {
        quote(self.graph.name_text(node))
    }
}

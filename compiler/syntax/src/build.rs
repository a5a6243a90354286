//! What the grammar's actions call to add nodes, with the checks that a grammar cannot express.

use std::cell::Cell;
use std::ops::Range;

use resid_graph::{FileId, Flags, Graph, Kind, Literal, NodeId, Span};

use crate::fault::{BAD_REDUCE, Fault, Faults, MAX_NESTING, WRONG_CASE, quote};
use crate::lex::Docs;
use crate::literal::decode;
use crate::mistakes::REDUCE_FORMS;
use crate::token::{Tag, Token};

type Bytes = Range<u32>;

/// What may stand before a declaration.
pub(crate) enum Modifier {
    Public,
    Annotation(NodeId),
    Fold(NodeId),
    Reduce(NodeId, Bytes),
}

/// `Name(..)`, before it is known to be a type or a variant.
pub(crate) struct TypeHead<'s> {
    pub bytes: Bytes,
    pub name: &'s str,
    pub arguments: Vec<NodeId>,
}

/// One list after another.
pub(crate) fn chain<T>(first: impl Into<Vec<T>>, rest: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut list = first.into();
    list.extend(rest);
    list
}

pub(crate) struct Builder<'s, 'g> {
    pub faults: &'g mut Faults,
    graph: &'g mut Graph,
    file: FileId,
    source: &'s str,
    docs: Docs,
    /// The index of this file's first node, and how deep each of its nodes nests.
    first: usize,
    depths: Vec<u32>,
    /// Set when the nesting limit is passed, to cut off the parser's input.
    too_deep: &'g Cell<bool>,
    /// Reused for each node's operands.
    operands: Vec<NodeId>,
}

impl<'s, 'g> Builder<'s, 'g> {
    pub fn new(
        graph: &'g mut Graph,
        file: FileId,
        source: &'s str,
        docs: Docs,
        faults: &'g mut Faults,
        too_deep: &'g Cell<bool>,
    ) -> Self {
        let first = graph.len();
        Builder {
            faults,
            graph,
            file,
            source,
            docs,
            first,
            depths: Vec::new(),
            too_deep,
            operands: Vec::new(),
        }
    }

    pub fn text(&self, bytes: Bytes) -> &'s str {
        &self.source[bytes.start as usize..bytes.end as usize]
    }

    pub fn node(
        &mut self,
        kind: Kind,
        bytes: Bytes,
        operands: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        self.operands.clear();
        self.operands.extend(operands);
        let depth = self
            .operands
            .iter()
            .map(|&operand| self.depth_within(kind, operand))
            .max();
        let depth = depth.unwrap_or(0);
        if depth > MAX_NESTING && !self.too_deep.replace(true) {
            self.faults
                .report(Fault::too_deep(bytes.start..self.end_of_char(bytes.start)));
        }
        self.depths.push(depth);
        let span = Span {
            file: self.file,
            start: bytes.start,
            end: bytes.end,
        };
        self.graph.add_parsed(kind, None, &self.operands, span)
    }

    fn end_of_char(&self, start: u32) -> u32 {
        self.source.ceil_char_boundary(start as usize + 1) as u32
    }

    /// Depth is counted as a reader would: what only wraps another construct adds no level.
    fn depth_within(&self, parent: Kind, operand: NodeId) -> u32 {
        use Kind::*;
        let wraps = match parent {
            Paren | Block => self.graph.kind(operand) != parent,
            BExpr | Arm | Entry | FInit | FPart | Named | LetPat => true,
            Bind | RBind | Discard | EStmt | Ret | Fn | Test | Unit => true,
            _ => false,
        };
        self.depths[operand.index() - self.first] + u32::from(!wraps)
    }

    pub fn named(
        &mut self,
        kind: Kind,
        bytes: Bytes,
        name: &str,
        operands: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let is_identifier = matches!(
            kind,
            Kind::Ty | Kind::Ref | Kind::Call | Kind::Struct | Kind::Pat | Kind::Destr
        );
        let name = match is_identifier && name.contains([' ', '\t', '\n', '/']) {
            true => self.graph.intern(&close_up(name)),
            false => self.graph.intern(name),
        };
        let node = self.node(kind, bytes, operands);
        self.graph.set_name(node, Some(name));
        node
    }

    /// A named node that takes the documentation before it.
    pub fn declaration(
        &mut self,
        kind: Kind,
        bytes: Bytes,
        name: &str,
        operands: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let node = self.named(kind, bytes.clone(), name, operands);
        self.document(node, bytes.start);
        node
    }

    fn document(&mut self, node: NodeId, start: u32) {
        if let Some(docs) = self.docs.remove(&start) {
            self.graph.set_docs(node, docs);
        }
    }

    pub fn unit(&mut self, items: Vec<NodeId>) -> NodeId {
        self.node(Kind::Unit, 0..self.source.len() as u32, items)
    }

    pub fn selective_import(&mut self, bytes: Bytes, path: &str, operands: Vec<NodeId>) -> NodeId {
        let import = self.named(Kind::Import, bytes, path, operands);
        self.graph.add_flags(import, Flags::SELECTIVE);
        import
    }

    pub fn residual(&mut self, binding: NodeId) -> NodeId {
        self.graph.add_flags(binding, Flags::RESIDUAL);
        binding
    }

    /// Applies what stands between `start` and a declaration.
    pub fn modify(&mut self, start: u32, modifiers: Vec<Modifier>, item: NodeId) -> NodeId {
        let folds = modifiers
            .iter()
            .any(|modifier| matches!(modifier, Modifier::Fold(_)));
        let mut annotations = Vec::new();
        for modifier in modifiers {
            match modifier {
                Modifier::Public => self.graph.add_flags(item, Flags::PUBLIC),
                Modifier::Reduce(_, bytes) if folds => {
                    let fault =
                        Fault::new(bytes, "`@reduce` cannot go with `@fold`").code(BAD_REDUCE);
                    self.faults.report(
                        fault.help("`@fold` already lifts the step limit; keep one of them"),
                    );
                }
                Modifier::Annotation(node) | Modifier::Fold(node) | Modifier::Reduce(node, _) => {
                    annotations.push(node);
                }
            }
        }
        if !annotations.is_empty() {
            self.graph.set_annotations(item, annotations);
        }
        self.document(item, start);
        item
    }

    /// The argument of `@reduce`.
    pub fn steps(&mut self, bytes: Bytes, name: &str, count: NodeId, is_count: bool) -> NodeId {
        if name != "steps" || !is_count {
            let fault = Fault::new(bytes.clone(), "malformed `@reduce`");
            self.faults
                .report(fault.code(BAD_REDUCE).help(REDUCE_FORMS));
        }
        self.named(Kind::Named, bytes, name, [count])
    }

    /// Checks the name of a type or a behavior that is being declared.
    pub fn type_name(&mut self, bytes: Bytes, name: &'s str) -> &'s str {
        if name.len() == 1 {
            let message = format!("`{name}` is a type parameter, so it cannot be declared");
            let fault = Fault::new(bytes.clone(), message).code(WRONG_CASE);
            self.faults
                .report(fault.help("use a name of two letters or more"));
        }
        self.refuse_qualifier(bytes, name);
        name
    }

    pub fn variant(&mut self, head: TypeHead) -> NodeId {
        self.refuse_qualifier(head.bytes.clone(), head.name);
        self.declaration(Kind::Variant, head.bytes, head.name, head.arguments)
    }

    fn refuse_qualifier(&mut self, bytes: Bytes, name: &str) {
        if name.contains('.') {
            let message = format!(
                "{} is qualified, so it cannot be declared here",
                quote(name)
            );
            self.faults.report(Fault::new(bytes, message));
        }
    }

    pub fn literal(&mut self, tag: Tag, bytes: Bytes) -> NodeId {
        let node = self.node(Kind::Lit, bytes.clone(), []);
        if let Some(literal) = self.decode(tag, bytes) {
            self.graph.set_literal(node, literal);
        }
        node
    }

    /// The text of a string that is a name: a path or a title.
    pub fn string(&mut self, bytes: Bytes) -> String {
        match self.decode(Tag::Str, bytes) {
            Some(Literal::Str(text)) => text,
            _ => String::new(),
        }
    }

    fn decode(&mut self, tag: Tag, Range { start, end }: Bytes) -> Option<Literal> {
        let literal = decode(Token { tag, start, end }, self.text(start..end));
        literal.map_err(|fault| self.faults.report(fault)).ok()
    }
}

/// A qualified name without the spaces and comments around its dot.
fn close_up(name: &str) -> String {
    let mut words = name.split([' ', '\t', '\n', '/', '.']);
    [words.next(), words.next_back()]
        .map(Option::unwrap_or_default)
        .join(".")
}

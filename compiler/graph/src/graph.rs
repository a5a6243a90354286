//! The graph itself: one table of nodes, with side tables for what only some nodes have.
//!
//! Invariants: nodes are only appended; operands and derive edges point to lower ids; what the
//! parser wrote never changes. Storage is private, so all access is by `NodeId`.

use crate::file::{PackedFacts, Saved};
use crate::names::Names;
use crate::storage::{Edges, Node, Rows, read_field, write_field};
use crate::{
    Capabilities, Check, Code, Derive, Diagnostic, Effects, Fact, FileId, Flags, Kind, Literal,
    Name, NodeId, Op, Position, Program, Provenance, Range, Reason, Rule, Source, Span, State,
    TypeId, Types, Value,
};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// Everything that the compiler knows about a program.
#[derive(Debug, Default)]
pub struct Graph {
    pub types: Types,
    pub program: Program,
    pub(crate) saved: Option<Box<Saved>>,
    pub(crate) file_hash: Option<[u8; 32]>,
    pub(crate) nodes_in_file: usize,
    pub(crate) rows: Rows,
    pub(crate) edges_in_file: usize,
    pub(crate) edges: Vec<NodeId>,
    pub(crate) names: Names,
    pub(crate) sources: Vec<Source>,
    pub(crate) values: Vec<Value>,
    pub(crate) literals: FxHashMap<NodeId, Literal>,
    pub(crate) annotations: FxHashMap<NodeId, Vec<NodeId>>,
    pub(crate) meanings: FxHashMap<NodeId, NodeId>,
    pub(crate) docs: FxHashMap<NodeId, String>,
    pub(crate) errors: FxHashMap<NodeId, Vec<String>>,
    pub(crate) facts: PackedFacts,
    pub(crate) provenances: FxHashMap<NodeId, Provenance>,
    pub(crate) steps_spent: FxHashMap<NodeId, u64>,
    pub(crate) general_bodies: FxHashMap<NodeId, NodeId>,
    pub(crate) code: Vec<Code>,
    pub(crate) code_by_symbol: OnceLock<FxHashMap<String, usize>>,
}

/// Sources and names.
impl Graph {
    /// Adds a file with these saved contents; see `Source::new`.
    pub fn add_source(&mut self, path: &str, contents: &str) -> FileId {
        self.sources.push(Source::new(path, contents));
        FileId::new(self.sources.len() - 1)
    }

    /// Every file, by `FileId`.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// One file.
    pub fn source(&self, file: FileId) -> &Source {
        &self.sources[file.index()]
    }

    /// Whether a node's text is in the standard library.
    pub fn is_in_library(&self, node: NodeId) -> bool {
        self.source(self.span(node).file).is_library()
    }

    /// Says whose code a source file is.
    pub fn set_origin(&mut self, file: FileId, origin: crate::Origin) {
        self.sources[file.index()].origin = origin;
    }

    /// Gives a source file another path, as it has moved since the build.
    pub fn rename_source(&mut self, file: FileId, path: &str) {
        path.clone_into(&mut self.sources[file.index()].path);
    }

    /// The source text of a node.
    pub fn source_text(&self, node: NodeId) -> &str {
        let span = self.span(node);
        self.source(span.file).part(span.start..span.end)
    }

    /// The line on which a node starts.
    pub fn line(&self, node: NodeId) -> u32 {
        let span = self.span(node);
        self.source(span.file).line_of(span.start)
    }

    /// The line and column at which a node starts.
    pub fn position(&self, node: NodeId) -> Position {
        let span = self.span(node);
        self.source(span.file).position(span.start)
    }

    /// The name that has this text, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> Name {
        self.names.intern(text)
    }

    /// The name that has this text, if any node or table uses it.
    pub fn find_name(&self, text: &str) -> Option<Name> {
        self.names.find(text)
    }

    /// The text of a name.
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        self.names.text(name)
    }
}

/// Adding nodes.
impl Graph {
    /// Adds a node as the parser sees it.
    pub fn add_parsed(
        &mut self,
        kind: Kind,
        name: Option<Name>,
        operands: &[NodeId],
        span: Span,
    ) -> NodeId {
        let operands = self.pooled(operands);
        self.push(Node {
            kind,
            name,
            span,
            operands,
            ..Node::BLANK
        })
    }

    /// Takes back the nodes of a parse that has failed, to which nothing else refers.
    pub fn forget_parsed_from(&mut self, first: usize) {
        if let Some(row) = self.row(NodeId::new(first)) {
            let start = self.rows.operands.get(row).start as usize;
            self.edges.truncate(start - self.edges_in_file);
            self.rows.len = row;
        }
        self.literals.retain(|node, _| node.index() < first);
        self.annotations.retain(|node, _| node.index() < first);
        self.docs.retain(|node, _| node.index() < first);
    }

    /// Adds a node that stands for `from`, with its kind, name, span, type, op, def and flags. The
    /// given nodes are both its operands and its inputs.
    pub fn add_derived(&mut self, from: NodeId, rule: Rule, operands: &[NodeId]) -> NodeId {
        let operands = self.pooled(operands);
        self.push(Node {
            operands,
            inputs: operands,
            derive: Some(Derive { from, rule }),
            kind: self.kind(from),
            name: self.name(from),
            span: self.span(from),
            ty: self.ty(from),
            op: self.op(from),
            def: self.def(from),
            flags: self.flags(from),
            ..Node::BLANK
        })
    }

    /// Adds a node at the place of `from` that inherits nothing else: no name, def or flags.
    pub fn add_helper(
        &mut self,
        from: Derive,
        kind: Kind,
        op: Op,
        ty: TypeId,
        operands: &[NodeId],
    ) -> NodeId {
        let operands = self.pooled(operands);
        self.push(Node {
            kind,
            op,
            ty,
            span: self.span(from.from),
            operands,
            inputs: operands,
            derive: Some(from),
            ..Node::BLANK
        })
    }
}

/// Declares the reader and the writer of a field that every node has.
macro_rules! field {
    ($(#[$doc:meta])* $field:ident, $setter:ident: $ty:ty) => {
        $(#[$doc])*
        #[inline]
        pub fn $field(&self, node: NodeId) -> $ty {
            read_field!(self, node, $field)
        }

        #[doc = concat!("Changes what `", stringify!($field), "` gives.")]
        #[inline]
        pub fn $setter(&mut self, node: NodeId, $field: $ty) {
            // Changing a saved node unpacks the file, so it is not done for nothing.
            if self.$field(node) != $field {
                write_field!(self, node, $field, $field);
            }
        }
    };
}

/// The fields of a node.
impl Graph {
    field! {
        /// What the node was written as.
        kind, set_kind: Kind
    }
    field! {
        /// What the node does when it runs.
        op, set_op: Op
    }
    field! {
        /// Its yes-or-no properties.
        flags, set_flags: Flags
    }
    field! {
        /// How much the compiler knows of it.
        state, set_state: State
    }
    field! {
        /// Its name; see `Kind`.
        name, set_name: Option<Name>
    }
    field! {
        /// Its type; for a function, that of the result.
        ty, set_ty: TypeId
    }
    field! {
        /// Its source text, or that of the node that it stands for.
        span, set_span: Span
    }
    field! {
        /// The variable, function, field or type that a use means.
        def, set_def: Option<NodeId>
    }
    field! {
        /// The effect that happens just before this one in its function.
        seq, set_seq: Option<NodeId>
    }
    field! {
        /// The node that it stands for, unless it was parsed.
        derive, set_derive: Option<Derive>
    }
    field! {
        /// Why it waits for run time.
        reason, set_reason: Option<Reason>
    }
    field! {
        /// All that running it may do, callees included. For a function, what calling it may do.
        effects, set_effects: Effects
    }
    field! {
        /// What must be granted to run it.
        capabilities, set_capabilities: Capabilities
    }

    /// The number of nodes.
    #[inline]
    pub fn len(&self) -> usize {
        self.nodes_in_file + self.rows.len
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every node so far.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.len()).map(NodeId::new)
    }

    /// What the node was written with; see `Kind`.
    #[inline]
    pub fn operands(&self, node: NodeId) -> &[NodeId] {
        self.run(read_field!(self, node, operands))
    }

    /// What the node runs on; see `Op`.
    #[inline(always)]
    pub fn inputs(&self, node: NodeId) -> &[NodeId] {
        self.run(read_field!(self, node, inputs))
    }

    /// Changes what `inputs` gives. Inputs that end the operands share their storage.
    pub fn set_inputs(&mut self, node: NodeId, inputs: &[NodeId]) {
        let operands = read_field!(self, node, operands);
        let inputs = if self.run(operands).ends_with(inputs) {
            let len = inputs.len() as u32;
            Edges {
                start: operands.start + operands.len - len,
                len,
            }
        } else {
            self.pooled(inputs)
        };
        write_field!(self, node, inputs, inputs);
    }

    /// The node's name, or `""`.
    #[inline]
    pub fn name_text(&self, node: NodeId) -> &str {
        self.name(node).map_or("", |name| self.text(name))
    }

    /// Sets these flags, and keeps the others.
    pub fn add_flags(&mut self, node: NodeId, flags: Flags) {
        self.set_flags(node, Flags(self.flags(node).0 | flags.0));
    }

    /// Whether a debugger can stop before the node.
    #[inline]
    pub fn is_stop(&self, node: NodeId) -> bool {
        self.flags(node).contains(Flags::STOP)
    }

    /// Whether the node is a call that reuses its caller's frame.
    #[inline]
    pub fn is_tail_call(&self, node: NodeId) -> bool {
        self.flags(node).contains(Flags::TAIL)
    }

    /// The value that the node has on every execution, if the compiler knows it.
    #[inline]
    pub fn value(&self, node: NodeId) -> Option<&Value> {
        let index: Option<u32> = read_field!(self, node, value);
        let index = index? as usize;
        match index.checked_sub(self.values_in_file()) {
            Some(added) => Some(&self.values[added]),
            None => self.saved.as_ref()?.value_at(index),
        }
    }

    /// Changes what `value` gives.
    pub fn set_value(&mut self, node: NodeId, value: Value) {
        let index = self.values_in_file() + self.values.len();
        write_field!(self, node, value, Some(index as u32));
        self.values.push(value);
    }

    /// Gives a node the value of another, stored once.
    pub fn share_value(&mut self, node: NodeId, holder: NodeId) {
        let value: Option<u32> = read_field!(self, holder, value);
        write_field!(self, node, value, value);
    }
}

/// What only some nodes have.
impl Graph {
    /// What a parsed `Lit` was written as. A graph that was opened from its file has none.
    pub fn literal(&self, node: NodeId) -> Option<&Literal> {
        self.literals.get(&node)
    }

    /// Changes what `literal` gives.
    pub fn set_literal(&mut self, node: NodeId, literal: Literal) {
        self.literals.insert(node, literal);
    }

    /// The `Annotation`s before a parsed declaration.
    pub fn annotations(&self, node: NodeId) -> &[NodeId] {
        self.annotations.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Changes what `annotations` gives.
    pub fn set_annotations(&mut self, node: NodeId, annotations: Vec<NodeId>) {
        self.annotations.insert(node, annotations);
    }

    /// What a written name means. That is its def, but for a call of a verb or of a closure, whose
    /// def is what runs. A graph that was opened from its file has only the defs.
    pub fn meaning(&self, node: NodeId) -> Option<NodeId> {
        self.meanings.get(&node).copied().or(self.def(node))
    }

    /// Changes what `meaning` gives.
    pub fn set_meaning(&mut self, node: NodeId, meaning: NodeId) {
        self.meanings.insert(node, meaning);
    }

    /// The documentation comment of a parsed declaration.
    pub fn docs(&self, node: NodeId) -> Option<&str> {
        self.docs.get(&node).map(String::as_str)
    }

    /// Changes what `docs` gives.
    pub fn set_docs(&mut self, node: NodeId, docs: String) {
        self.docs.insert(node, docs);
    }

    /// The errors in what a node was written as, each as `Diagnostic::words` gives it.
    pub fn errors(&self, node: NodeId) -> &[String] {
        let errors = self.errors.get(&self.origin(node));
        errors.map_or(&[], Vec::as_slice)
    }

    /// Adds to what `errors` gives, unless it is there already.
    pub fn add_error(&mut self, node: NodeId, error: &Diagnostic) {
        let words = error.words();
        if !self.errors(node).contains(&words) {
            let written = self.origin(node);
            self.errors.entry(written).or_default().push(words);
        }
    }

    /// What is certain about a run-time value, and what became of its check.
    pub fn facts(&self, node: NodeId) -> Vec<Fact> {
        let added = self.facts.get(node);
        added
            .or_else(|| self.saved.as_ref()?.facts(node))
            .unwrap_or_default()
    }

    /// Changes what `facts` gives.
    pub fn set_facts(&mut self, node: NodeId, facts: Vec<Fact>) {
        self.facts.set(node, &facts);
    }

    /// Adds to what `facts` gives, unless it is there already.
    pub fn add_fact(&mut self, node: NodeId, fact: Fact) {
        let mut facts = self.facts(node);
        if !facts.contains(&fact) {
            facts.push(fact);
            self.set_facts(node, facts);
        }
    }

    /// The values that an integer of up to 64 bits may have, by its value, its facts or its type.
    pub fn range(&self, node: NodeId) -> Option<Range> {
        let possible = Range::of_type(self.types.integer(self.ty(node))?)?;
        let known = self.value(node).and_then(Value::to_i128);
        let found = || {
            self.facts(node).into_iter().find_map(|fact| match fact {
                Fact::Range { low, high } => Some(Range::new(low, high)),
                _ => None,
            })
        };
        Some(known.map(Range::exactly).or_else(found).unwrap_or(possible))
    }

    /// Whether the node's run-time check was proved needless.
    pub fn is_discharged(&self, node: NodeId, check: Check) -> bool {
        let drops = |fact: &Fact| matches!(fact, Fact::Discharged(dropped, _) if *dropped == check);
        self.facts(node).iter().any(drops)
    }

    /// The provider call that gave the node's value under a grant.
    pub fn provenance(&self, node: NodeId) -> Option<&Provenance> {
        self.provenances.get(&node)
    }

    /// The mode, before the umask, of a file that shows this graph's values. What the compiler read
    /// under a grant may be secret.
    pub fn file_mode(&self) -> u32 {
        if self.has_granted_values() {
            0o600
        } else {
            0o666
        }
    }

    /// Whether any value came from a `--grant`, and so may be a secret.
    pub fn has_granted_values(&self) -> bool {
        !self.provenances.is_empty()
    }

    /// Changes what `provenance` gives.
    pub fn set_provenance(&mut self, node: NodeId, provenance: Provenance) {
        self.provenances.insert(node, provenance);
    }

    /// The steps that evaluating a call took, whether it ended or not.
    pub fn steps_spent(&self, node: NodeId) -> Option<u64> {
        let saved = || self.saved.as_ref()?.steps_spent(node);
        self.steps_spent.get(&node).copied().or_else(saved)
    }

    /// Changes what `steps_spent` gives.
    pub fn set_steps_spent(&mut self, node: NodeId, steps: u64) {
        self.steps_spent.insert(node, steps);
    }

    /// The function that runs when this one is called: its general body, if reduction rebuilt it.
    pub fn code_of(&self, function: NodeId) -> NodeId {
        let saved = || self.saved.as_ref()?.general_body(function);
        let added = self.general_bodies.get(&function).copied();
        added.or_else(saved).unwrap_or(function)
    }

    /// Changes what `code_of` gives.
    pub fn set_general_body(&mut self, function: NodeId, general: NodeId) {
        self.general_bodies.insert(function, general);
    }
}

/// Walks along derive edges.
impl Graph {
    /// The node, and then each one that it derives from.
    pub fn derivation(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| Some(self.derive(node)?.from))
    }

    /// The parsed node that this one stands for.
    pub fn origin(&self, node: NodeId) -> NodeId {
        self.derivation(node).last().unwrap_or(node)
    }

    /// The node as it was before reduction; for a function, the one that the evaluator runs.
    pub fn checked(&self, mut node: NodeId) -> NodeId {
        while let Some(derive) = self
            .derive(node)
            .filter(|derive| derive.rule.is_reduction())
        {
            node = derive.from;
        }
        node
    }
}

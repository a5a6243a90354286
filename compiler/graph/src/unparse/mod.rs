//! The residual program as source, for people to read.
//!
//! It shows what runs: known statements, anchors and baked-in arguments are left out, and each copy
//! and lambda is a function under its symbol. It is Resid wherever Resid has a notation. The rest is
//! a value block standing alone, an internal builtin such as `abort`, and `...` in a huge constant.

mod expression;
mod literal;
mod statement;

use crate::{Capabilities, Graph, NodeId, Op, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use statement::is_idle;
use std::collections::BTreeSet;
use std::ops::Range;

const INDENT: &str = "    ";
/// Deeper code is not indented further, which keeps the text linear in the program's size.
const DEEPEST_INDENT: usize = 24;
/// A known variable whose value is longer than this keeps its name.
const LONGEST_INLINED: usize = 32;
/// How much of a baked-in argument the comment on a copy shows.
const BAKED_PREVIEW: usize = 48;

/// The residual program as text, and where each node is in it.
#[derive(Debug, Default)]
pub struct Listing {
    pub text: String,
    /// Byte ranges, which nest. Each comes before those within it.
    pub places: Vec<(NodeId, Range<usize>)>,
}

/// The residual program as source; empty if the graph has none.
pub fn unparse(graph: &Graph) -> String {
    Listing::of(graph).text
}

impl Listing {
    /// The listing of a graph's residual program.
    pub fn of(graph: &Graph) -> Self {
        let functions = graph.residual_functions();
        let mut writer = Writer {
            graph,
            symbols: functions.iter().copied().zip(graph.symbols()).collect(),
            constants: FxHashMap::default(),
            listing: Self::default(),
            depth: 0,
        };
        if !functions.is_empty() {
            writer.declarations();
        }
        for &function in functions {
            writer.function(function);
        }
        writer.listing
    }
}

struct Writer<'a> {
    graph: &'a Graph,
    symbols: FxHashMap<NodeId, String>,
    /// The known values that the current function declares at its top, with their names there.
    constants: FxHashMap<NodeId, String>,
    listing: Listing,
    depth: usize,
}

/// Declarations.
impl Writer<'_> {
    fn declarations(&mut self) {
        let graph = self.graph;
        let declares_type = |&node: &NodeId| {
            use crate::Kind::{AliasType, ConstraintType, RecordType, SumType};
            matches!(
                graph.kind(node),
                RecordType | SumType | AliasType | ConstraintType
            )
        };
        for declaration in graph.ids().filter(declares_type) {
            let text = graph.source_text(declaration).trim_end_matches(';');
            self.node(declaration, |writer| writer.put(text));
            self.put(";\n");
        }
        for &(ty, function) in &graph.program.shows {
            if let Some(symbol) = self.symbols.get(&graph.code_of(function)) {
                self.put(&format!("Show({}) = {symbol};\n", graph.types.text(ty)));
            }
        }
    }

    fn function(&mut self, function: NodeId) {
        let graph = self.graph;
        if !self.listing.text.is_empty() {
            self.put("\n");
        }
        self.describe_copy(function);
        self.requires(graph.capabilities(function));
        self.node(function, |writer| {
            writer.typed(graph.ty(function));
            writer.symbol(function);
            let passed = graph.formals(function).iter().copied();
            let passed = passed.filter(|&formal| graph.value(formal).is_none());
            writer.separated("(", passed, ") ", Self::declare);
            writer.braced(|writer| {
                writer.constants(function);
                writer.body(function);
            });
        });
        self.put("\n");
    }

    fn describe_copy(&mut self, function: NodeId) {
        let graph = self.graph;
        let baked = graph.formals(function).iter().filter_map(|&formal| {
            let value = graph.value(formal)?;
            let text = literal::text(graph, graph.ty(formal), value, BAKED_PREVIEW);
            Some(format!("{} = {text}", graph.name_text(formal)))
        });
        let baked = baked.collect::<Vec<_>>().join(", ");
        if !baked.is_empty() {
            self.put(&format!("// with {baked}\n"));
        }
    }

    fn requires(&mut self, needed: Capabilities) {
        if needed == Capabilities::NONE {
            return;
        }
        self.separated("@requires(", needed.families(), ")\n", |writer, family| {
            writer.put(family.name());
        });
    }

    /// Declares the known values that read better by name.
    fn constants(&mut self, function: NodeId) {
        let graph = self.graph;
        let mut named = BTreeSet::new();
        let mut taken = FxHashSet::default();
        let mut pending = vec![function];
        while let Some(node) = pending.pop() {
            named.extend(self.named_by(node));
            if graph.op(node).is_variable() && graph.value(node).is_none() {
                taken.insert(graph.name_text(node));
            }
            match graph.op(node) {
                Op::Const | Op::FoldedCall => {}
                Op::Call => pending.extend(self.passed(node)),
                _ if is_idle(graph, node) => {}
                _ => pending.extend(graph.inputs(node)),
            }
        }
        self.constants.clear();
        for holder in named {
            // Sibling blocks may have used one name.
            let name = match graph.name_text(holder) {
                name if !graph.is_hidden(holder) && taken.insert(name) => name.to_owned(),
                name => format!("{name}_{}", holder.0),
            };
            self.constants.insert(holder, name);
            self.line(holder, |writer| {
                writer.declare(holder);
                writer.put(" = ");
                writer.value_of(holder);
                writer.put(";");
            });
        }
    }

    /// The holder of a known value that this node would rather name than spell out.
    fn named_by(&self, node: NodeId) -> Option<NodeId> {
        let graph = self.graph;
        let is_long = |value| {
            literal::text(graph, graph.ty(node), value, LONGEST_INLINED).len() > LONGEST_INLINED
        };
        match graph.op(node) {
            Op::Local => graph.def(node).filter(|&def| graph.value(def).is_some()),
            Op::Const => graph
                .def(node)
                .filter(|_| graph.value(node).is_some_and(is_long)),
            // In `[1, 2][i]` or `{}.len()`, nothing would say what type the collection has.
            Op::Builtin(_) => {
                let &first = graph.inputs(node).first()?;
                let is_collection = matches!(graph.value(first)?, Value::List(_) | Value::Map(_));
                (is_collection && graph.op(first).is_constant()).then(|| self.holder(first))
            }
            _ => None,
        }
    }

    /// The arguments of a call, but for those that are baked into its callee.
    fn passed(&self, call: NodeId) -> Vec<NodeId> {
        let graph = self.graph;
        let callee = graph.def(call).map(|callee| graph.code_of(callee));
        let params = callee.map_or(&[][..], |callee| graph.params(callee));
        let pairs = graph.inputs(call).iter().zip(params);
        let passed = pairs.filter(|(_, param)| graph.value(**param).is_none());
        passed.map(|(&argument, _)| argument).collect()
    }

    /// The variable that a constant was read from, or else the constant itself.
    fn holder(&self, constant: NodeId) -> NodeId {
        self.graph.def(constant).unwrap_or(constant)
    }
}

/// Writing text.
impl Writer<'_> {
    fn put(&mut self, text: &str) {
        self.listing.text.push_str(text);
    }

    /// Records that what `write` puts stands for the node.
    fn node(&mut self, node: NodeId, write: impl FnOnce(&mut Self)) {
        let (index, start) = (self.listing.places.len(), self.listing.text.len());
        self.listing.places.push((node, start..start));
        write(self);
        self.listing.places[index].1.end = self.listing.text.len();
    }

    fn new_line(&mut self) {
        self.put("\n");
        self.put(&INDENT.repeat(self.depth.min(DEEPEST_INDENT)));
    }

    fn line(&mut self, node: NodeId, write: impl FnOnce(&mut Self)) {
        self.new_line();
        self.node(node, write);
    }

    /// Braces around the lines that `write` puts.
    fn braced(&mut self, write: impl FnOnce(&mut Self)) {
        self.put("{");
        let start = self.listing.text.len();
        self.depth += 1;
        write(self);
        self.depth -= 1;
        if self.listing.text.len() > start {
            self.new_line();
        }
        self.put("}");
    }

    fn separated<T>(
        &mut self,
        opening: &str,
        items: impl IntoIterator<Item = T>,
        closing: &str,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.put(opening);
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.put(", ");
            }
            write(self, item);
        }
        self.put(closing);
    }

    fn typed(&mut self, ty: TypeId) {
        self.put(&self.graph.types.text(ty));
        self.put(" ");
    }

    fn symbol(&mut self, function: NodeId) {
        let symbol = self.symbols.get(&self.graph.code_of(function));
        let symbol = symbol.map_or(self.graph.name_text(function), String::as_str);
        self.listing.text.push_str(symbol);
    }

    fn declare(&mut self, variable: NodeId) {
        self.node(variable, |writer| {
            writer.typed(writer.graph.ty(variable));
            writer.variable(variable);
        });
    }

    fn variable(&mut self, variable: NodeId) {
        let name = match self.constants.get(&variable) {
            Some(name) => name.clone(),
            None if self.graph.is_hidden(variable) => format!("_{}", variable.0),
            None => self.graph.name_text(variable).to_owned(),
        };
        self.put(&name);
    }
}

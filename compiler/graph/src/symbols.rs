//! Names for the functions of the residual program, in the binary and in listings.
//!
//! Invariant: each is unique, is an identifier, and depends on the graph alone.

use crate::{Graph, Kind, NodeId, Op, Rule, Span};
use rustc_hash::{FxHashMap, FxHashSet};

impl Graph {
    /// The functions and closures that need machine code; none if the program has errors.
    pub fn residual_functions(&self) -> &[NodeId] {
        self.program
            .residual
            .map_or(&[], |root| self.operands(root))
    }

    /// What users call the function that this one is, or is a copy of.
    pub fn function_name(&self, function: NodeId) -> String {
        let written = self.origin(function);
        match self.kind(written) {
            Kind::Lambda => "<lambda>".to_owned(),
            Kind::Spawn => "<spawn>".to_owned(),
            Kind::Test => format!("test {:?}", self.name_text(written)),
            _ => self.name_text(written).to_owned(),
        }
    }

    /// A name for each of `residual_functions`: `pad`, its copy `pad__rs1`, its accumulating worker
    /// `pad__sacc`, a lambda in it `pad__lambda1`, and a namesake or another instance `pad__2`.
    pub fn symbols(&self) -> Vec<String> {
        let mut written = self.program.functions.clone();
        written.sort_by_key(|&function| self.span(function));
        let mut counts = FxHashMap::<String, u32>::default();
        let mut taken = FxHashSet::default();
        let mut symbols = Vec::new();
        for &function in self.residual_functions() {
            let (stem, is_numbered) = self.stem(function, &written);
            let count = counts.entry(stem.clone()).or_default();
            let symbol = loop {
                *count += 1;
                let symbol = match (is_numbered, *count) {
                    (true, _) => format!("{stem}{count}"),
                    (false, 1) => stem.clone(),
                    (false, _) => format!("{stem}__{count}"),
                };
                if taken.insert(symbol.clone()) {
                    break symbol;
                }
            };
            symbols.push(symbol);
        }
        symbols
    }

    /// The start of a function's symbol, and whether even the first such symbol ends in a number.
    fn stem(&self, function: NodeId, written: &[NodeId]) -> (String, bool) {
        let checked = self.checked(function);
        let is_lambda = self.op(checked) == Op::ClosureCode;
        let owner = match is_lambda {
            true => self.last_starting_by(written, self.span(checked)),
            false => checked,
        };
        let name = match self.kind(owner) {
            Kind::Test => "test",
            _ => self.name_text(owner),
        };
        // Instances of one generic function may be named with their types.
        let name = name.replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "_");
        let is_general = self.code_of(checked) == function;
        match self.derive(function).map(|derive| derive.rule) {
            _ if is_lambda => (format!("{name}__lambda"), true),
            Some(Rule::Specialize) => (format!("{name}__rs"), true),
            Some(Rule::Accumulate) if !is_general => (format!("{name}__sacc"), false),
            _ => (name, false),
        }
    }

    /// Functions do not nest, so the last to start before a lambda is the one that holds it.
    fn last_starting_by(&self, written: &[NodeId], inner: Span) -> NodeId {
        let after = written.partition_point(|&function| self.span(function) <= inner);
        written[after.saturating_sub(1)]
    }
}

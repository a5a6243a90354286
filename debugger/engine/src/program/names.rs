//! The names of functions, as users type them and as frames show them: always those of the source.

use std::path::Path;

use resid_graph::{FileId, Kind, NodeId, Rule};

use super::Program;
use crate::{Error, Result};

/// How alike a function's name must be to what was typed, to be suggested.
const SUGGESTION_SIMILARITY: f64 = 0.8;

impl Program {
    /// The checked functions that `NAME`, `FILE:NAME` or `alias.NAME` means: several if it is
    /// generic, or if several files have one.
    pub fn functions_named(&self, typed: &str) -> Result<Vec<NodeId>> {
        let (files, name) = self.split_qualifier(typed)?;
        let named = self
            .written_names()
            .filter(|it| it.1 == name)
            .map(|it| it.0);
        let mut functions =
            Vec::from_iter(named.filter(|&it| files.contains(&self.graph.span(it).file)));
        // The program's own function hides the library's.
        let is_own = |&function: &NodeId| !self.graph.is_in_library(function);
        if functions.iter().any(is_own) {
            functions.retain(is_own);
        }
        if !functions.is_empty() {
            return Ok(functions);
        }
        let scored = self
            .function_names()
            .map(|known| (strsim::jaro_winkler(name, known), known));
        let best = scored
            .filter(|&(score, _)| score >= SUGGESTION_SIMILARITY)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        Err(Error::NoFunction {
            name: typed.to_owned(),
            suggestion: best.map(|(_, near)| near.to_owned()),
        })
    }

    /// The files in which to look for a function, and its plain name.
    fn split_qualifier<'a>(&self, typed: &'a str) -> Result<(Vec<FileId>, &'a str)> {
        if let Some((file, name)) = typed.rsplit_once(':') {
            let file = self.find_file(Path::new(file.trim_matches(['"', '\''])))?;
            return Ok((vec![file], name));
        }
        Ok(match typed.split_once('.') {
            Some((alias, name)) => (self.files_imported_as(alias), name),
            None => (self.files().collect(), typed),
        })
    }

    fn files_imported_as(&self, alias: &str) -> Vec<FileId> {
        let graph = &self.graph;
        let is_alias =
            |&node: &NodeId| graph.kind(node) == Kind::Alias && graph.name_text(node) == alias;
        let declarations = graph
            .program
            .units
            .iter()
            .flat_map(|&unit| graph.operands(unit));
        let imports = declarations.filter(|&&node| graph.operands(node).iter().any(is_alias));
        let units = imports.filter_map(|&import| graph.def(import));
        units.map(|unit| graph.span(unit).file).collect()
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.written_names().map(|(_, name)| name)
    }

    fn written_names(&self) -> impl Iterator<Item = (NodeId, &str)> {
        let names = self.graph.function_names();
        names.map(|(function, name)| (function, name.map_or("", |it| self.graph.text(it))))
    }

    /// The name of the function that this one is, or is a copy of.
    pub fn function_name(&self, function: NodeId) -> String {
        match self.is_typed(function) && self.graph.op(function) == resid_graph::Op::Function {
            true => self
                .graph
                .source(self.graph.span(function).file)
                .path
                .clone(),
            false => self.graph.function_name(function),
        }
    }

    /// The same, with the types of a generic function's instance, as in `last[T = Int]`.
    pub fn instance_name(&self, function: NodeId) -> String {
        let name = self.function_name(function);
        let arguments = self.type_arguments(self.graph.checked(function));
        if arguments.is_empty() {
            return name;
        }
        format!("{name}[{}]", arguments.join(", "))
    }

    /// Whether a checked function is one of the instances of a generic one.
    pub fn is_instance(&self, function: NodeId) -> bool {
        let derive = self.graph.derive(function);
        derive.is_some_and(|derive| derive.rule == Rule::Instantiate)
    }

    /// `T = Int` for each type parameter, which is a single capital in the signature.
    fn type_arguments(&self, function: NodeId) -> Vec<String> {
        let graph = &self.graph;
        if !self.is_instance(function) || graph.kind(function) != Kind::Fn {
            return Vec::new();
        }
        let mut pending = graph.operands(function).to_vec();
        let mut arguments = Vec::new();
        while let Some(node) = pending.pop() {
            match (graph.kind(node), graph.name_text(node)) {
                (Kind::Ty, name) if name.len() == 1 => {
                    arguments.push(format!("{name} = {}", graph.types.text(graph.ty(node))));
                }
                (Kind::Ty | Kind::Param, _) => pending.extend(graph.operands(node)),
                _ => {}
            }
        }
        arguments.sort();
        arguments.dedup();
        arguments
    }
}

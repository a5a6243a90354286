//! What functions are called in frames and breakpoints: always as in the source.

use resid_graph::{Kind, NodeId, Rule};

use super::Program;

impl Program {
    /// The name of the function that this one is, or is a copy of.
    pub fn function_name(&self, function: NodeId) -> String {
        let written = self.graph.origin(function);
        match self.graph.kind(written) {
            Kind::Lambda => "<lambda>".to_owned(),
            Kind::Spawn => "<spawn>".to_owned(),
            Kind::Test => format!("test {:?}", self.graph.name_text(written)),
            _ => self.graph.name_text(written).to_owned(),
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

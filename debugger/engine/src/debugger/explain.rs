//! The facade's explanations: the graph's answers, with the values that a frame has now.

use resid_explain::{WhyHere, query};
use rustc_hash::FxHashMap;

use crate::stack::Activation;
use crate::{Debugger, Result, Style};

/// A live value shares its row with its reason and place.
const IN_A_ROW: Style = Style {
    radix: 10,
    limit: 80,
};

impl Debugger {
    /// What the node of a frame relies on, with the live values of its run-time inputs.
    pub fn why_here(&self, frame: usize) -> Result<WhyHere> {
        let activation = self.activation(frame)?;
        let (program, graph) = (&self.program, self.graph());
        let variables = activation.variables(program).into_iter();
        let by_name = FxHashMap::from_iter(variables.map(|it| (graph.name_text(it), it)));
        let (function, node) = (activation.function(program), activation.node(program));
        let mut answer = resid_explain::why_here(graph, function, node).with_values(|name| {
            let datum = activation.datum(program, *by_name.get(name)?);
            Some(self.render(&datum, IN_A_ROW))
        });
        answer.is_compile_time = matches!(activation, Activation::Folded(_));
        Ok(answer)
    }

    /// The value of a frame's variable and how that came about; for a name that is not in scope
    /// there, what became of each of its declarations. Gives whole lines.
    pub fn why(&self, frame: usize, name: &str) -> Result<String> {
        let graph = self.graph();
        let in_scope = self.scope(frame)?.and_then(|activation| {
            let variables = activation.variables(&self.program).into_iter();
            let variable = variables.rev().find(|&it| graph.name_text(it) == name)?;
            let mut value = self.declared(&activation, variable).text;
            if matches!(activation, Activation::Folded(_)) {
                value += "\nin this call, which ran at compile time; for any other call:";
            }
            Some((variable, value))
        });
        Ok(match in_scope {
            Some((variable, value)) => {
                format!("{name} = {value}\n{}", query::variable(graph, variable))
            }
            None => query::sym(graph, name)?,
        })
    }

    /// The function and the node at an address of the process, and that node's derivation.
    pub fn explain_pc(&self, address: u64) -> String {
        let point = self.program.code_at(address);
        query::pc(self.graph(), address, point.map(|it| (it.code, it.offset)))
    }
}

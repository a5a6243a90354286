//! The facade's explanations: the graph's answers, with the values that a frame has now.

use resid_explain::{WhyHere, query, why_here, why_in_folded_call};
use resid_graph::NodeId;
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
        Ok(self.explain_in(&activation, activation.node(&self.program)))
    }

    /// The same for the frame's node, or for one of its variables if the call ran at compile time.
    fn explain_in(&self, activation: &Activation, subject: NodeId) -> WhyHere {
        let (program, graph) = (&self.program, self.graph());
        let variables = activation.variables(program).into_iter();
        let by_name = FxHashMap::from_iter(variables.map(|it| (graph.name_text(it), it)));
        let (function, stop) = (activation.function(program), activation.node(program));
        let answer = match activation {
            Activation::Folded(_) => why_in_folded_call(graph, function, stop, subject),
            _ => why_here(graph, function, subject),
        };
        answer.with_values(|name| {
            let datum = activation.datum(program, *by_name.get(name)?);
            Some(self.render(&datum, IN_A_ROW))
        })
    }

    /// The value of a frame's variable and how that came about; for a name that is not in scope
    /// there, what became of each of its declarations. Gives whole lines.
    pub fn why(&self, frame: usize, name: &str) -> Result<String> {
        let graph = self.graph();
        let in_scope = self.scope(frame)?.and_then(|activation| {
            let variables = activation.variables(&self.program).into_iter();
            let variable = variables.rev().find(|&it| graph.name_text(it) == name)?;
            let value = self.declared(&activation, variable).text;
            // The graph speaks of calls that wait for run time, which this one did not.
            let is_of_this_call =
                matches!(activation, Activation::Folded(_)) && graph.value(variable).is_none();
            let story = match is_of_this_call {
                true => self.explain_in(&activation, variable).render(false),
                false => query::variable(graph, variable),
            };
            Some(format!("{name} = {value}\n{story}"))
        });
        Ok(match in_scope {
            Some(answer) => answer,
            None => query::sym(graph, name)?,
        })
    }

    /// The function and the node at an address of the process, and that node's derivation.
    pub fn explain_pc(&self, address: u64) -> String {
        let point = self.program.code_at(address);
        query::pc(self.graph(), address, point.map(|it| (it.code, it.offset)))
    }
}

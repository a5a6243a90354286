//! Chooses the checked function that a call or a verb runs, and asks for the copies that this takes.

use super::shows::Shows;
use super::solver::Solver;
use crate::context::Mode;
use crate::copies::{Copies, Request};
use crate::declared::need::{Need, Override};
use crate::declared::reader::TypeReader;
use crate::draft::Draft;
use crate::types::table::Bindings;
use resid_graph::NodeId;

pub(crate) struct Dispatch<'a> {
    pub solver: Solver<'a>,
    /// For the types and functions that `using` names.
    pub reader: TypeReader<'a>,
    pub copies: &'a mut Copies,
    pub shows: &'a mut Shows,
}

impl Dispatch<'_> {
    /// The function that runs when `user` calls this one with these type arguments.
    pub fn instantiate(
        &mut self,
        draft: &mut Draft,
        user: NodeId,
        function: NodeId,
        bindings: &Bindings,
        overrides: Vec<Override>,
    ) -> NodeId {
        let signature = self.solver.signatures.of(draft, function);
        let is_plain = signature.generics.is_empty() && overrides.is_empty();
        if is_plain || self.solver.context.mode == Mode::Template {
            return function;
        }
        let generics = signature.generics.iter();
        let bindings = generics
            .map(|&generic| (generic, draft.types.substitute(generic, bindings)))
            .collect();
        self.copies.copy_for(
            draft,
            user,
            Request {
                function,
                bindings,
                overrides,
            },
        )
    }

    /// The checked function that does a verb; none if it is built in, or is left to each copy.
    pub fn function_for(
        &mut self,
        draft: &mut Draft,
        user: NodeId,
        need: &Need,
        verb: usize,
        replaced: Option<&Override>,
    ) -> Option<NodeId> {
        if let Some((_, function)) = replaced
            .and_then(|replaced| replaced.function)
            .filter(|&(given, _)| given == verb)
        {
            return Some(function);
        }
        let (function, bindings) = self.solver.instance_for(draft, need)?.get(verb)?.clone();
        Some(self.instantiate(draft, user, function, &bindings, Vec::new()))
    }
}

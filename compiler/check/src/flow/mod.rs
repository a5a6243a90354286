//! The passes that read ops once every body has them.

mod authority;
mod calls;
mod grants;
mod linear;
mod tail;

use crate::checker::Checker;
use calls::CallGraph;

impl Checker<'_> {
    /// Gives each node its effects and capabilities, checks them, and marks tail calls.
    pub fn check_flow(&mut self) {
        let roots = [&self.functions[..], &self.templates[..]].concat();
        let grants = self.read_grants();
        let calls = CallGraph::new(self, &roots, &grants);
        calls.annotate(self);
        self.check_authority(&roots, &calls, &grants);
        self.check_default_purity();
        if self.errors.count == 0 {
            tail::mark_tail_calls(self.graph, &calls, &self.functions);
        }
    }

    fn check_default_purity(&mut self) {
        for default in std::mem::take(&mut self.copies.defaults) {
            if let Some(effect) = self.graph.effects(default).builtins().next() {
                let error = self
                    .error(default, "a default must be pure")
                    .label(format!("this calls `{}`", effect.name()))
                    .hint("pass the value at each call instead");
                self.report(default, error);
            }
        }
    }
}

//! The structure of a function as it runs: its parts, and which variables are in scope where.
//!
//! The same answers hold for a checked function in the evaluator and for a reduced one in machine
//! code, which is why debuggers show the same variables in both.

use crate::{Graph, NodeId, Op, Rule};

impl Graph {
    /// The body of a `Function` or a `ClosureCode`.
    pub fn body(&self, function: NodeId) -> NodeId {
        *self.inputs(function).last().expect("a function has a body")
    }

    /// The code that does a function's work: past the wrapper, if it has an accumulating worker.
    pub fn working_code(&self, function: NodeId) -> NodeId {
        let code = self.code_of(function);
        let is_wrapper = self
            .derive(code)
            .is_some_and(|derive| derive.rule == Rule::Accumulate);
        let call = self.inputs(code).last().filter(|_| is_wrapper);
        call.and_then(|&call| self.def(call)).unwrap_or(code)
    }

    /// The captures and then the parameters of a function.
    pub fn formals(&self, function: NodeId) -> &[NodeId] {
        let inputs = self.inputs(function);
        &inputs[..inputs.len() - 1]
    }

    /// The captures of a `ClosureCode`.
    pub fn captures(&self, function: NodeId) -> &[NodeId] {
        let formals = self.formals(function);
        &formals[..formals.partition_point(|&formal| self.op(formal) == Op::Capture)]
    }

    /// The parameters of a function.
    pub fn params(&self, function: NodeId) -> &[NodeId] {
        &self.formals(function)[self.captures(function).len()..]
    }

    /// The node and all that it runs on, each before its inputs, in order.
    pub fn descendants(&self, root: NodeId) -> impl Iterator<Item = NodeId> {
        let mut pending = Vec::with_capacity(64);
        pending.push(root);
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self.inputs(node).iter().rev());
            Some(node)
        })
    }

    /// The nodes from `root` down to `target` along inputs, both included.
    pub fn path(&self, root: NodeId, target: NodeId) -> Option<Vec<NodeId>> {
        let mut path = Vec::new();
        let mut pending = vec![(root, 0)];
        while let Some((node, depth)) = pending.pop() {
            path.truncate(depth);
            path.push(node);
            if node == target {
                return Some(path);
            }
            pending.extend(
                self.inputs(node)
                    .iter()
                    .rev()
                    .map(|&input| (input, depth + 1)),
            );
        }
        None
    }

    /// The variables that a node brings into scope for the inputs that follow it in its user.
    pub fn declared_by(&self, node: NodeId) -> &[NodeId] {
        match self.op(node) {
            Op::Pattern(_) => self.inputs(node),
            Op::Is | Op::Unwrap => self.inputs(self.pattern_test(node).pattern),
            Op::Unpack => self.unpack(node).binders,
            _ => &[],
        }
    }

    /// The variables that a debugger shows just before `target` runs, outermost first.
    pub fn variables_in_scope(&self, function: NodeId, target: NodeId) -> Vec<NodeId> {
        let path = self.path(function, target).unwrap_or_default();
        let mut variables = self.formals(function).to_vec();
        for pair in path.windows(2).skip(1) {
            let (user, inner) = (pair[0], pair[1]);
            let inputs = self.inputs(user);
            let is_else = self.op(user) == Op::If && self.choice(user).otherwise == Some(inner);
            if is_else {
                continue;
            }
            for &earlier in inputs.iter().take_while(|&&input| input != inner) {
                variables.extend(self.op(earlier).is_variable().then_some(earlier));
                variables.extend(self.declared_by(earlier));
            }
        }
        variables.retain(|&variable| !self.is_hidden(variable));
        variables
    }

    /// For the `Abort` of an assertion in a checked function, the condition under which it runs.
    pub fn test_of_abort(&self, function: NodeId, abort: NodeId) -> Option<NodeId> {
        let &[.., user, _] = &self.path(function, abort)?[..] else {
            return None;
        };
        let is_own = self.op(user) == Op::If && self.span(user) == self.span(abort);
        is_own.then(|| self.subject(user))
    }

    /// Whether a variable has no name that the program could use.
    pub fn is_hidden(&self, variable: NodeId) -> bool {
        matches!(self.name_text(variable), "" | "_")
    }
}

//! The rule `specialize`: makes the copies that `crate::specialize` allows, and sends calls to them.

use super::{Reduced, Reducer, nodes_of};
use crate::classify::wait;
use crate::scope::Scope;
use crate::specialize::copies::{Key, Verdict};
use crate::specialize::request::Request;
use resid_graph::{Derive, Flags, Kind, NodeId, Op, Reason, Rule, TypeId, Value};

impl Reducer<'_> {
    /// Redirects a call to a copy, if its known arguments make one worthwhile.
    pub fn specialize(&mut self, call: NodeId, inputs: &[Reduced]) -> Reduced {
        let Some(request) = self.request(call, inputs) else {
            return Reduced::plain(call);
        };
        let (verdict, cut_short) = self.copies.judge(self.graph, request);
        let index = match verdict {
            Verdict::Share(index) => Some(index),
            Verdict::Make(request, key) => Some(self.make_copy(request, key, call)),
            Verdict::Leave => None,
        };
        let redirected = index.and_then(|index| self.redirect(call, inputs, index));
        if let Some(reason) = cut_short {
            wait(self.graph, call, reason);
            wait(self.graph, redirected.unwrap_or(call), reason);
        }
        let Some(redirected) = redirected else {
            return Reduced::plain(call);
        };
        self.gain(inputs.iter().any(|input| input.baked));
        Reduced::plain(self.after_closure(call, redirected))
    }

    /// A run that was too long to evaluate can still lose its dispatch, if it interprets known code.
    /// The calls in its copies would be too long as well, so they are tried only briefly.
    pub fn specialize_long_run(
        &mut self,
        call: NodeId,
        inputs: &[Reduced],
        reason: Reason,
    ) -> Reduced {
        let request = self.request(call, inputs);
        if !request
            .is_some_and(|request| self.copies.indexing.reads_known_code(self.graph, &request))
        {
            return Reduced::plain(call);
        }
        let was_brief = std::mem::replace(&mut self.attempts.is_brief, true);
        let result = self.specialize(call, inputs);
        self.attempts.is_brief = was_brief;
        if !was_brief {
            wait(self.graph, result.node, reason);
        }
        result
    }

    /// What a call knows, if it knows its callee and anything else.
    pub fn request(&self, call: NodeId, inputs: &[Reduced]) -> Option<Request> {
        if !self.is_reachable {
            return None;
        }
        let (function, captured, arguments) = match self.graph.op(call) {
            Op::Call => (self.graph.def(call)?, &[][..], inputs),
            _ => {
                let (closure, arguments) = inputs.split_first()?;
                let Value::Closure(code, captured) = self.value(closure)? else {
                    return None;
                };
                (*code, &captured[..], arguments)
            }
        };
        let captured = captured.iter().map(|value| (Some(value), None));
        let arguments = arguments
            .iter()
            .map(|argument| (self.value(argument), Some(&argument.facts)));
        let request = Request::new(self.graph, function, captured.chain(arguments));
        request.is_useful(self.graph).then_some(request)
    }

    fn make_copy(&mut self, request: Request, key: Key, call: NodeId) -> usize {
        let function = request.function;
        let outer = std::mem::replace(&mut self.scope, Scope::copy());
        let formals = self.bake(&request, call);
        let index = self.copies.open(request, key);
        let copy = self.function(function, formals, Rule::Specialize);
        let inner = std::mem::replace(&mut self.scope, outer);

        // A copy of a lambda is called directly, which is a gain of its own.
        let is_lambda = self.graph.op(function) == Op::ClosureCode;
        self.graph.set_op(copy, Op::Function);
        for call in self.copies.close(copy, inner.has_gained || is_lambda) {
            self.graph.set_def(call, Some(copy));
        }
        index
    }

    /// Declares the formals of a copy. A baked-in one points to the argument that first asked for it.
    fn bake(&mut self, request: &Request, call: NodeId) -> Vec<NodeId> {
        let mut formals = self.graph.formals(request.function).to_vec();
        let captures = self.graph.captures(request.function).len();
        let first_argument = usize::from(self.graph.op(call) == Op::CallClosure);
        for (position, (value, facts)) in request.formals(self.graph).into_iter().enumerate() {
            let is_known = value.is_some();
            let is_baked = is_known || facts.fields.is_some();
            formals[position] = self.declare(formals[position], value, facts, is_baked);
            if is_known {
                let input = position
                    .checked_sub(captures)
                    .map_or(0, |param| param + first_argument);
                self.graph
                    .set_def(formals[position], Some(self.graph.inputs(call)[input]));
            }
        }
        formals
    }

    fn redirect(&mut self, call: NodeId, inputs: &[Reduced], index: usize) -> Option<NodeId> {
        if self.copies.is_discarded(index) {
            return None;
        }
        let first_argument = usize::from(self.graph.op(call) == Op::CallClosure);
        let redirected =
            self.graph
                .add_derived(call, Rule::Specialize, &nodes_of(&inputs[first_argument..]));
        self.graph.set_op(redirected, Op::Call);
        let callee = self.copies.callee_for(index, redirected);
        self.graph.set_def(redirected, Some(callee));
        self.settle(redirected);
        // With every argument known, it waits for whatever stopped its evaluation.
        if self.graph.reason(redirected) == Some(Reason::Unknown(None)) {
            self.graph.set_reason(redirected, self.graph.reason(call));
        }
        Some(redirected)
    }

    /// A direct call has no use for the closure, but a debugger may stop where that was computed.
    fn after_closure(&mut self, call: NodeId, redirected: NodeId) -> NodeId {
        if self.graph.op(call) != Op::CallClosure || !self.has_anchor(self.graph.subject(call)) {
            return redirected;
        }
        let closure = self.dropped(self.graph.subject(call));
        self.clear_stop(redirected);
        self.steps_for(call, &[closure, redirected])
    }

    /// A statement that passes the anchors of a constant.
    pub fn dropped(&mut self, constant: NodeId) -> NodeId {
        self.helper(
            constant,
            Kind::Discard,
            Op::Discard,
            TypeId::VOID,
            &[constant],
        )
    }

    pub fn clear_stop(&mut self, node: NodeId) {
        self.graph
            .set_flags(node, Flags(self.graph.flags(node).0 & !Flags::STOP.0));
    }

    /// A value block that stands for a call, and has its stop.
    pub fn steps_for(&mut self, call: NodeId, steps: &[NodeId]) -> NodeId {
        let block = self.helper(
            call,
            Kind::BExpr,
            Op::ValueBlock,
            self.graph.ty(call),
            steps,
        );
        if self.graph.is_stop(call) {
            self.graph.add_flags(block, Flags::STOP);
        }
        block
    }

    pub fn helper(
        &mut self,
        from: NodeId,
        kind: Kind,
        op: Op,
        ty: TypeId,
        inputs: &[NodeId],
    ) -> NodeId {
        let node = self.graph.add_helper(
            Derive {
                from,
                rule: Rule::Specialize,
            },
            kind,
            op,
            ty,
            inputs,
        );
        self.settle(node)
    }
}

//! The rule `specialize`: copies of a function, reduced under the arguments that a call knows.
//!
//! Specialising a recursion ends for three reasons. The *whistle* blows when a request is an earlier
//! one grown larger, and what grew becomes unknown. A function has a bounded number of copies. And
//! the whole program has a budget. Only *control* values, known positions in known code, are exempt
//! from the first two, since they are finitely many: that is how an interpreter loses its dispatch.

mod indexing;
mod request;
mod split;
mod whistle;

use crate::reducer::{Reduced, Reducer, nodes_of};
use crate::scope::Scope;
use indexing::Indexing;
use request::Request;
use resid_graph::{Derive, Flags, Graph, Kind, NodeId, Op, Reason, Rule, TypeId, Value};
use rustc_hash::FxHashMap;
use whistle::{Allowance, Key, Verdict};

/// One attempt to specialise.
struct Copy {
    request: Request,
    progress: Progress,
}

enum Progress {
    /// Being reduced; these calls wait for its node.
    Open(Vec<NodeId>),
    Kept(NodeId),
    /// Nothing came of its arguments, so the general body serves as well.
    Discarded,
}

/// All attempts so far.
pub struct Copies {
    all: Vec<Copy>,
    by_key: FxHashMap<Key, Vec<usize>>,
    /// The open ones, oldest first.
    open: Vec<usize>,
    indexing: Indexing,
    allowance: Allowance,
}

impl Copies {
    pub fn new(graph: &Graph) -> Self {
        Self {
            all: Vec::new(),
            by_key: FxHashMap::default(),
            open: Vec::new(),
            indexing: Indexing::default(),
            allowance: Allowance::new(graph),
        }
    }

    fn open_requests(&self, function: NodeId) -> impl Iterator<Item = &Request> {
        let newest_first = self
            .open
            .iter()
            .rev()
            .map(|&index| &self.all[index].request);
        newest_first.filter(move |request| request.function == function)
    }
}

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
            self.wait(call, reason);
            self.wait(redirected.unwrap_or(call), reason);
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
            self.wait(result.node, reason);
        }
        result
    }

    /// What a call knows, if it knows its callee and anything else.
    fn request(&self, call: NodeId, inputs: &[Reduced]) -> Option<Request> {
        if !self.is_reachable {
            return None;
        }
        let (function, captured, arguments) = match self.graph.op(call) {
            Op::Call => (self.graph.def(call)?, &[][..], inputs),
            _ => match self.value(&inputs[0])? {
                Value::Closure(code, captured) => (*code, &captured[..], &inputs[1..]),
                _ => return None,
            },
        };
        let captured = captured.iter().map(|value| (Some(value), None));
        let arguments = arguments
            .iter()
            .map(|argument| (self.value(argument), Some(&argument.facts)));
        let request = Request::new(self.graph, function, captured.chain(arguments));
        request.is_useful(self.graph).then_some(request)
    }

    fn make_copy(&mut self, request: Request, key: Key, call: NodeId) -> usize {
        let index = self.copies.all.len();
        let function = request.function;
        let outer = std::mem::replace(&mut self.scope, Scope::copy());
        let formals = self.bake(&request, call);
        self.copies.all.push(Copy {
            request,
            progress: Progress::Open(Vec::new()),
        });
        self.copies.by_key.entry(key).or_default().push(index);
        self.copies.open.push(index);
        let copy = self.function(function, formals, Rule::Specialize);
        self.copies.open.pop();
        let inner = std::mem::replace(&mut self.scope, outer);

        // A copy of a lambda is called directly, which is a gain of its own.
        let is_lambda = self.graph.op(function) == Op::ClosureCode;
        self.graph.set_op(copy, Op::Function);
        let progress = &mut self.copies.all[index].progress;
        let Progress::Open(waiting) = std::mem::replace(progress, Progress::Discarded) else {
            unreachable!("only this function closes a copy");
        };
        if inner.has_gained || is_lambda || !waiting.is_empty() {
            *progress = Progress::Kept(copy);
        }
        for call in waiting {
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
        let copy = &mut self.copies.all[index];
        if matches!(copy.progress, Progress::Discarded) {
            return None;
        }
        let first_argument = usize::from(self.graph.op(call) == Op::CallClosure);
        let redirected =
            self.graph
                .add_derived(call, Rule::Specialize, &nodes_of(&inputs[first_argument..]));
        self.graph.set_op(redirected, Op::Call);
        let callee = match &mut copy.progress {
            Progress::Kept(callee) => *callee,
            Progress::Open(waiting) => {
                waiting.push(redirected);
                copy.request.function
            }
            Progress::Discarded => return None,
        };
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
        if self.graph.op(call) != Op::CallClosure || !self.has_anchor(self.graph.inputs(call)[0]) {
            return redirected;
        }
        let closure = self.dropped(self.graph.inputs(call)[0]);
        self.clear_stop(redirected);
        self.steps_for(call, &[closure, redirected])
    }

    /// A statement that passes the anchors of a constant.
    fn dropped(&mut self, constant: NodeId) -> NodeId {
        self.helper(
            constant,
            Kind::Discard,
            Op::Discard,
            TypeId::VOID,
            &[constant],
        )
    }

    fn clear_stop(&mut self, node: NodeId) {
        self.graph
            .set_flags(node, Flags(self.graph.flags(node).0 & !Flags::STOP.0));
    }

    /// A value block that stands for a call, and has its stop.
    fn steps_for(&mut self, call: NodeId, steps: &[NodeId]) -> NodeId {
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

    fn helper(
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

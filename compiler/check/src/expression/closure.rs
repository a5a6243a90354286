//! Lambdas and regions. Each becomes a function whose first variables are its captures.

use crate::checker::Checker;
use crate::report::counted;
use crate::scope::Frame;
use crate::types::Former;
use resid_graph::{Diagnostic, Flags, Kind, NodeId, Op, TypeId};

impl Checker<'_> {
    pub fn lambda(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let mut params = self.operands(node);
        let body = params.pop().expect("a lambda has a body");
        let mut types = self.expected_arguments(expected, Former::Closure, params.len() + 1);
        if let Some(error) = self.unsuitable_lambda(node, expected, &types) {
            self.report_on_header(node, error);
            types = vec![TypeId::NONE; params.len() + 1];
        }
        for (&param, &ty) in params.iter().zip(&types[1..]) {
            let ty = self.without_holes(ty);
            self.define(param, Op::Param, ty, &[]);
        }
        let (body, frame) = self.framed(node, types[0], |this| {
            this.declare_hiding(&params);
            this.expression(body, types[0])
        });
        // Bindings are stops already; a lone result must be one wherever it stands.
        if let [result] = *self.graph.inputs(body) {
            self.graph.add_flags(result, Flags::STOP);
        }
        let body = if frame.result == TypeId::VOID {
            self.dropped(body)
        } else {
            self.convert(body, frame.result)
        };
        let result = self
            .merge(frame.result, self.ty(body))
            .unwrap_or(frame.result);
        let mut types = vec![result];
        types.extend(params.iter().map(|&param| self.ty(param)));
        let ty = self.form(Former::Closure, &types);
        self.define_closure(node, ty, frame, &params, body);
        self.graph
            .set_ty(self.graph.def(node).expect("it has code"), result);
        node
    }

    fn unsuitable_lambda(
        &self,
        node: NodeId,
        expected: TypeId,
        types: &[TypeId],
    ) -> Option<Diagnostic> {
        let count = self.graph.operands(node).len() - 1;
        Some(
            if expected == TypeId::NONE || (expected == self.hole && count == 0) {
                return None;
            } else if expected == self.hole {
                self.error(node, "the types of this lambda's parameters are not known")
                    .hint("bind it first, as in `Int closure(Int) next = lambda(n) { n + 1 };`")
            } else if self.former(expected) != Some(Former::Closure) {
                self.error(
                    node,
                    format!("expected {}, found a lambda", self.quoted(expected)),
                )
            } else if types.len() != count + 1 {
                self.error(
                    node,
                    format!(
                        "{} takes {}",
                        self.quoted(expected),
                        counted(types.len() - 1, "parameter")
                    ),
                )
                .label(format!("this lambda has {count}"))
            } else if types[1..].contains(&self.hole) {
                self.coded(
                    "E0227",
                    node,
                    "the types of this lambda's parameters cannot be inferred",
                )
                .hint("bind the lambda to a variable of its closure type first")
            } else {
                return None;
            },
        )
    }

    /// Makes `node` the closure over this body.
    fn define_closure(
        &mut self,
        node: NodeId,
        ty: TypeId,
        frame: Frame,
        params: &[NodeId],
        body: NodeId,
    ) {
        let inputs = [&frame.captures, params, &[body]].concat();
        let code = self.helper(frame.owner, Op::ClosureCode, frame.result, &inputs);
        let values = frame.captures.iter().map(|&capture| {
            let outer = self.graph.def(capture).expect("a capture has its variable");
            self.read(node, outer)
        });
        let values: Vec<_> = values.collect();
        self.graph.set_def(node, Some(code));
        self.define(node, Op::MakeClosure, ty, &values);
    }

    pub fn spawn(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let payload = self.region_payload(node, expected);
        let body = self.operand(node, 1);
        let (_, frame) = self.framed(node, payload, |this| this.block(body));
        self.require_return(node, body, payload);
        for &capture in &frame.captures {
            if let (TypeId::FILE, Some(name)) = (self.ty(capture), self.graph.name(capture)) {
                self.context.scope.mark_moved(name, self.operand(node, 0));
            }
        }
        let closure = self.helper(node, Op::MakeClosure, TypeId::NONE, &[]);
        let closure_type = self.form(Former::Closure, &[payload]);
        self.define_closure(closure, closure_type, frame, &[], body);
        self.graph
            .set_kind(self.graph.def(closure).expect("it has code"), Kind::Spawn);
        let ty = self.region_result(payload);
        self.define(node, Op::Spawn, ty, &[closure])
    }

    /// The type of running a region that gives this payload.
    pub fn region_result(&mut self, payload: TypeId) -> TypeId {
        let error = self.named("RegionError", None, &[]);
        self.result(payload, error)
    }

    fn region_payload(&mut self, node: NodeId, expected: TypeId) -> TypeId {
        let payload = self
            .outcome(expected)
            .map_or(self.hole, |(payload, _)| payload);
        let wanted = self.region_result(payload);
        let error = if self.has_hole(payload) || self.merge(wanted, expected).is_none() {
            self.error(
                node,
                "a `spawn` needs a declared type `Result(T, RegionError)`",
            )
            .hint("bind it, as in `Result(Int, RegionError) job = spawn () { return 1; };`")
        } else if payload == TypeId::FILE {
            self.error(node, "a region cannot return a `File`")
                .hint("return what it has read instead")
        } else {
            return payload;
        };
        if expected != TypeId::NONE {
            self.report_on_header(node, error);
        }
        TypeId::NONE
    }
}

//! Lambdas and regions. Each becomes a function whose first variables are its captures.

use super::{Walk, leaving};
use crate::draft::Draft;
use crate::emit;
use crate::errors::counted;
use crate::names::scope::Frame;
use crate::rules::operands::Operands;
use crate::types::former::Former;
use crate::values::convert;
use resid_graph::{Diagnostic, Flags, Kind, NodeId, Op, TypeId};

impl Walk<'_> {
    pub fn lambda(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let mut params = draft.operands(node);
        let body = params.pop().expect("a lambda has a body");
        let mut types = draft
            .types
            .expected_arguments(expected, Former::Closure, params.len() + 1);
        if let Some(error) = unsuitable_lambda(draft, node, expected, &types) {
            draft.report_on_header(node, error);
            types = vec![TypeId::NONE; params.len() + 1];
        }
        for (&param, &ty) in params.iter().zip(&types[1..]) {
            let ty = draft.types.without_holes(ty);
            draft.define(param, Op::Param, ty, &[]);
        }
        let errors = draft.errors.count;
        let (body, frame) = self.framed(node, types[0], |this| {
            this.scope.declare_hiding(draft, &params);
            this.expression(draft, body, types[0])
        });
        // `Int` stands in for what is open, and is then likely to be the cause.
        let open = types[1..].iter().find(|&&it| draft.types.has_hole(it));
        if let Some(&open) = open.filter(|_| draft.errors.count > errors) {
            let message = format!(
                "only {} is known of a parameter of this lambda",
                draft.quoted(open)
            );
            let error = draft.coded("E0227", node, message);
            draft.report_on_header(
                node,
                error.hint("bind the other arguments to variables of their full types first"),
            );
        }
        // Bindings are stops already; a lone result must be one wherever it stands.
        if let [result] = *draft.graph.inputs(body) {
            draft.graph.add_flags(result, Flags::STOP);
        }
        let body = if frame.result == TypeId::VOID {
            convert::dropped(draft, body)
        } else {
            convert::implicitly(draft, body, frame.result)
        };
        let result = draft
            .types
            .merge(frame.result, draft.ty(body))
            .unwrap_or(frame.result);
        let mut types = vec![result];
        types.extend(params.iter().map(|&param| draft.ty(param)));
        let ty = draft.types.form(Former::Closure, &types);
        define_closure(draft, node, ty, frame, &params, body);
        draft
            .graph
            .set_ty(draft.graph.def(node).expect("it has code"), result);
        node
    }

    pub fn spawn(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        let payload = region_payload(draft, node, expected);
        let body = draft.operand(node, 1);
        let (_, frame) = self.framed(node, payload, |this| this.block(draft, body));
        leaving::require_return(draft, node, body, payload);
        for &capture in &frame.captures {
            if let (TypeId::FILE, Some(name)) = (draft.ty(capture), draft.graph.name(capture)) {
                self.scope.mark_moved(name, draft.operand(node, 0));
            }
        }
        let closure = emit::helper(draft, node, Op::MakeClosure, TypeId::NONE, &[]);
        let closure_type = draft.types.form(Former::Closure, &[payload]);
        define_closure(draft, closure, closure_type, frame, &[], body);
        draft
            .graph
            .set_kind(draft.graph.def(closure).expect("it has code"), Kind::Spawn);
        let ty = draft.types.region_result(payload);
        draft.define(node, Op::Spawn, ty, &[closure])
    }
}

fn unsuitable_lambda(
    draft: &Draft,
    node: NodeId,
    expected: TypeId,
    types: &[TypeId],
) -> Option<Diagnostic> {
    let count = draft.graph.operands(node).len() - 1;
    Some(
        if expected == TypeId::NONE || (expected == draft.types.hole && count == 0) {
            return None;
        } else if expected == draft.types.hole {
            draft
                .error(node, "the types of this lambda's parameters are not known")
                .hint("bind it first, as in `Int closure(Int) next = lambda(n) { n + 1 };`")
        } else if draft.types.former(expected) != Some(Former::Closure) {
            draft.error(
                node,
                format!("expected {}, found a lambda", draft.quoted(expected)),
            )
        } else if types.len() != count + 1 {
            draft
                .error(
                    node,
                    format!(
                        "{} takes {}",
                        draft.quoted(expected),
                        counted(types.len() - 1, "parameter")
                    ),
                )
                .label(format!("this lambda has {count}"))
        } else if types[1..].contains(&draft.types.hole) {
            draft
                .coded(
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
    draft: &mut Draft,
    node: NodeId,
    ty: TypeId,
    frame: Frame,
    params: &[NodeId],
    body: NodeId,
) {
    let inputs = [&frame.captures, params, &[body]].concat();
    let code = emit::helper(draft, frame.owner, Op::ClosureCode, frame.result, &inputs);
    let values = frame.captures.iter().map(|&capture| {
        let outer = draft
            .graph
            .def(capture)
            .expect("a capture has its variable");
        emit::read(draft, node, outer)
    });
    let values: Vec<_> = values.collect();
    draft.graph.set_def(node, Some(code));
    draft.define(node, Op::MakeClosure, ty, &values);
}

fn region_payload(draft: &mut Draft, node: NodeId, expected: TypeId) -> TypeId {
    let payload = draft
        .types
        .outcome(expected)
        .map_or(draft.types.hole, |(payload, _)| payload);
    let wanted = draft.types.region_result(payload);
    let error = if draft.types.has_hole(payload) || draft.types.merge(wanted, expected).is_none() {
        draft
            .error(
                node,
                "a `spawn` needs a declared type `Result(T, RegionError)`",
            )
            .hint("bind it, as in `Result(Int, RegionError) job = spawn () { return 1; };`")
    } else if payload == TypeId::FILE {
        draft
            .error(node, "a region cannot return a `File`")
            .hint("return what it has read instead")
    } else {
        return payload;
    };
    if expected != TypeId::NONE {
        draft.report_on_header(node, error);
    }
    TypeId::NONE
}

//! Loops, and the jumps out of them.

use super::Walk;
use crate::draft::Draft;
use crate::emit;
use crate::rules::operands::Operands;
use crate::types::former::Former;
use crate::types::number::Class;
use crate::values::convert;
use resid_graph::{Kind, NodeId, Op, TypeId};

impl Walk<'_> {
    fn loop_body(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let count = |this: &mut Self, change: isize| {
            if let Some(frame) = this.scope.frame() {
                frame.open_loops = frame.open_loops.wrapping_add_signed(change);
            }
        };
        count(self, 1);
        let body = self.nested(draft, node);
        count(self, -1);
        body
    }

    pub fn while_loop(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let inputs = self.scoped(|this| {
            [
                this.test(draft, draft.operand(node, 0)),
                this.loop_body(draft, draft.operand(node, 1)),
            ]
        });
        draft.define(node, Op::While, TypeId::VOID, &inputs)
    }

    pub fn for_loop(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let (variable, mut source) = (draft.operand(node, 0), draft.operand(node, 1));
        let ty = self
            .reader
            .resolve_value_type(draft, draft.operand(variable, 0));
        draft.define(variable, Op::Binder, ty, &[]);
        while draft.graph.kind(source) == Kind::Paren {
            source = draft.operand(source, 0);
        }
        match (draft.graph.kind(source), draft.graph.name_text(source)) {
            (Kind::Bin, operator @ (".." | "..=")) => {
                self.for_range(draft, node, source, operator == "..=")
            }
            _ => self.for_each(draft, node),
        }
    }

    fn for_body(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        self.scoped(|this| {
            this.scope.declare_hiding(draft, &[draft.operand(node, 0)]);
            this.loop_body(draft, draft.operand(node, 2))
        })
    }

    fn for_range(
        &mut self,
        draft: &mut Draft,
        node: NodeId,
        range: NodeId,
        inclusive: bool,
    ) -> NodeId {
        let variable = draft.operand(node, 0);
        if !draft.any_faulty(&[variable]) && !draft.types.is_integer(draft.ty(variable)) {
            let message = format!(
                "a range gives integers, not {}",
                draft.quoted(draft.ty(variable))
            );
            draft.report(variable, draft.error(variable, message));
        }
        let bounds = [0, 1].map(|position| self.integer(draft, draft.operand(range, position)));
        let ty = counter_type(draft, bounds);
        let [start, end] = bounds.map(|bound| convert::cast_number(draft, bound, ty));
        let body = self.for_body(draft, node);
        draft.define(
            node,
            Op::ForRange { inclusive },
            TypeId::VOID,
            &[start, end, variable, body],
        )
    }

    fn for_each(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let variable = draft.operand(node, 0);
        let element = self
            .context
            .unless_number(draft, variable, draft.ty(variable));
        let expected = draft.types.form(Former::List, &[element]);
        let written = draft.operand(node, 1);
        let list = self.expression(draft, written, expected);
        let list = convert::settled_towards(draft, list, expected);
        let element = match draft.types.former(draft.ty(list)) {
            Some(Former::List) => draft.types.arguments(draft.ty(list))[0],
            former => {
                refuse_iteration(draft, list, former);
                TypeId::NONE
            }
        };
        let mut body = self.for_body(draft, node);
        let mut binder = variable;
        if element != draft.ty(variable) {
            binder = emit::helper(draft, variable, Op::Binder, element, &[]);
            let value = emit::read(draft, variable, binder);
            let value = convert::implicitly(draft, value, draft.ty(variable));
            draft.define(variable, Op::Bind, draft.ty(variable), &[value]);
            body = emit::helper(draft, body, Op::Block, TypeId::VOID, &[variable, body]);
        }
        draft.define(node, Op::ForEach, TypeId::VOID, &[list, binder, body])
    }

    pub fn jump(&mut self, draft: &mut Draft, node: NodeId, op: Op, keyword: &str) -> NodeId {
        if self.scope.frame().is_none_or(|frame| frame.open_loops == 0) {
            let error = draft.error(node, format!("`{keyword}` is outside any loop"));
            draft.report(
                node,
                error.hint("leave a function or a region with `return`"),
            );
        }
        draft.define(node, op, TypeId::VOID, &[])
    }
}

/// An integer type that holds both bounds of a range.
fn counter_type(draft: &mut Draft, [start, end]: [NodeId; 2]) -> TypeId {
    let (a, b) = (draft.ty(start), draft.ty(end));
    if draft.any_faulty(&[start, end]) {
        return TypeId::NONE;
    } else if draft.types.widens(b, a) {
        return a;
    } else if draft.types.widens(a, b) {
        return b;
    }
    let (unsigned, signed) = if draft.types.class(a) == Some(Class::Unsigned) {
        (a, end)
    } else {
        (b, start)
    };
    if draft.graph.kind(signed) == Kind::Lit && draft.ty(signed) == TypeId::INT {
        return unsigned;
    }
    let bits = draft
        .types
        .number(unsigned)
        .and_then(|number| number.width)
        .unwrap_or(64);
    draft.types.signed_type_of_at_least(u64::from(bits) + 1)
}

fn refuse_iteration(draft: &mut Draft, source: NodeId, former: Option<Former>) {
    if draft.any_faulty(&[source]) {
        return;
    }
    let error = draft.error(
        source,
        format!("`for` cannot go through {}", draft.quoted(draft.ty(source))),
    );
    let error = error
        .label("expected a list or a range")
        .hint(match former {
            Some(Former::Map) => "go through its `.keys()` or `.values()`",
            Some(Former::Set) => "go through its `.to_list()`",
            Some(Former::Str) => "go through `0..text.len()`, and read with `str_char_at`",
            _ => "a range is written `0..n`",
        });
    draft.report(source, error);
}

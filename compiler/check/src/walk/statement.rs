//! Statements. Each but a block is a place where a debugger can stop.

use super::Walk;
use crate::declared::constructors;
use crate::draft::Draft;
use crate::rules::operands::Operands;
use crate::types::table::Bindings;
use crate::values::{convert, field, pattern};
use crate::{builders, emit};
use resid_graph::{Flags, Kind, NodeId, Op, TypeId};

impl Walk<'_> {
    pub fn block(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let statements = draft.operands(node);
        self.scoped(|this| {
            for &statement in &statements {
                this.statement(draft, statement);
            }
        });
        draft.define(node, Op::Block, TypeId::VOID, &statements)
    }

    pub fn statement(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        match draft.graph.kind(node) {
            Kind::Block => return self.block(draft, node),
            Kind::Bind | Kind::RBind => self.binding(draft, node),
            Kind::Ret => self.return_statement(draft, node),
            Kind::If => self.if_statement(draft, node),
            Kind::LetPat => self.unwrap_statement(draft, node),
            Kind::Destr => self.unpack_statement(draft, node),
            Kind::While => self.while_loop(draft, node),
            Kind::For => self.for_loop(draft, node),
            Kind::With => self.with_statement(draft, node),
            Kind::Brk => self.jump(draft, node, Op::Break, "break"),
            Kind::Cont => self.jump(draft, node, Op::Continue, "continue"),
            _ => {
                let value = self.closed(draft, draft.operand(node, 0));
                builders::refuse_dropped(draft, value);
                draft.define(node, Op::Discard, TypeId::VOID, &[value])
            }
        };
        draft.graph.add_flags(node, Flags::STOP);
        node
    }

    /// The body of a branch or a loop, which is a scope even without braces.
    pub fn nested(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let statement = self.scoped(|this| this.statement(draft, node));
        match draft.graph.op(statement) {
            Op::Bind | Op::Unwrap | Op::Unpack => {
                emit::helper(draft, node, Op::Block, TypeId::VOID, &[statement])
            }
            _ => statement,
        }
    }

    fn binding(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let ty = self
            .reader
            .resolve_value_type(draft, draft.operand(node, 0));
        let written = *draft
            .graph
            .operands(node)
            .last()
            .expect("a binding has a value");
        let mut value = self.converted(draft, written, ty);
        if draft.graph.flags(node).contains(Flags::RESIDUAL) {
            value = emit::helper(draft, value, Op::Runtime, ty, &[value]);
        }
        let value = self.constrained(draft, node, value);
        draft.define(node, Op::Bind, ty, &[value]);
        self.scope.declare(draft, node);
        node
    }

    fn return_statement(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let result = self
            .scope
            .frame()
            .map_or(TypeId::NONE, |frame| frame.result);
        let Some(&written) = draft.graph.operands(node).first() else {
            if !matches!(result, TypeId::VOID | TypeId::NONE) {
                let error = draft.error(
                    node,
                    format!(
                        "this `return` needs a value of type {}",
                        draft.quoted(result)
                    ),
                );
                draft.report(node, error);
            }
            return draft.define(node, Op::Return, TypeId::VOID, &[]);
        };
        let value = self.converted(draft, written, result);
        draft.define(node, Op::Return, TypeId::VOID, &[value])
    }

    /// The condition of a statement; a pattern brings its variables into the current scope.
    pub fn test(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        if draft.graph.kind(node) != Kind::LetPat {
            return self.condition(draft, node);
        }
        let subject = self.closed(draft, draft.operand(node, 1));
        let pattern = pattern::check(draft, draft.operand(node, 0), subject);
        self.scope.declare_hiding(draft, &draft.operands(pattern));
        draft.define(node, Op::Is, TypeId::BOOL, &[subject, pattern])
    }

    fn if_statement(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let parts = draft.operands(node);
        let mut inputs =
            self.scoped(|this| vec![this.test(draft, parts[0]), this.nested(draft, parts[1])]);
        inputs.extend(parts.get(2).map(|&otherwise| self.nested(draft, otherwise)));
        draft.define(node, Op::If, TypeId::VOID, &inputs)
    }

    fn unwrap_statement(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let subject = self.closed(draft, draft.operand(node, 1));
        let pattern = pattern::check(draft, draft.operand(node, 0), subject);
        for variable in draft.operands(pattern) {
            self.scope.declare(draft, variable);
        }
        draft.define(node, Op::Unwrap, TypeId::VOID, &[subject, pattern])
    }

    /// `Pos { row, col } = p;`
    fn unpack_statement(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let mut variables = draft.operands(node);
        let written = variables.pop().expect("it has a record");
        let generic =
            constructors::record_type(draft, self.reader.definitions, self.reader.names, node)
                .unwrap_or(TypeId::NONE);
        let expected = draft.types.substitute(generic, &Bindings::default());
        let record = self.converted(draft, written, expected);
        let record = convert::close(draft, record);
        let ty = draft
            .types
            .merge(expected, draft.ty(record))
            .unwrap_or(TypeId::NONE);
        for &variable in &variables {
            let field = field::find(draft, ty, variable);
            if field.is_none() && ty != TypeId::NONE {
                let error = field::unknown(draft, ty, variable);
                draft.report(variable, error);
            }
            let (index, ty) = field.unwrap_or((0, TypeId::NONE));
            draft.define(variable, Op::FieldBinder(index), ty, &[]);
            self.scope.declare(draft, variable);
        }
        variables.insert(0, record);
        draft.define(node, Op::Unpack, TypeId::VOID, &variables)
    }

    fn with_statement(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let mut inputs = draft.operands(node);
        let body = inputs.pop().expect("`with` has a body");
        let body = self.scoped(|this| {
            for &handle in &inputs {
                this.binding(draft, handle);
                if !matches!(draft.ty(handle), TypeId::FILE | TypeId::NONE) {
                    let message = format!(
                        "`with` binds a `File`, not {}",
                        draft.quoted(draft.ty(handle))
                    );
                    draft.report(
                        handle,
                        draft
                            .error(handle, message)
                            .hint("bind other values before it"),
                    );
                }
            }
            this.nested(draft, body)
        });
        inputs.push(body);
        draft.define(node, Op::With, TypeId::VOID, &inputs)
    }
}

//! Statements. One that does nothing at run time is left out.

use super::Writer;
use crate::{Graph, NodeId, Op, State, TypeId};

/// Whether control just passes through the node.
pub(super) fn is_idle(graph: &Graph, node: NodeId) -> bool {
    let inputs = graph.inputs(node);
    match graph.op(node) {
        Op::Const | Op::FoldedCall | Op::Local | Op::RequireKnown => true,
        Op::Bind | Op::Is | Op::Unwrap | Op::Unpack => graph.state(node) == State::Known,
        Op::Block | Op::Select | Op::Discard | Op::Pass | Op::ComptimePrint => {
            inputs.iter().all(|&input| is_idle(graph, input))
        }
        _ => false,
    }
}

/// What becomes of the value at the end of some statements.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Dropped,
    /// By this node.
    Returned(NodeId),
    /// To this variable.
    Bound(NodeId),
    /// It is the result of a value block.
    Given,
}

impl Writer<'_> {
    pub(super) fn body(&mut self, function: NodeId) {
        let body = self.graph.body(function);
        match self.graph.ty(body) {
            TypeId::VOID => self.statements(body, Ending::Dropped),
            _ => self.statements(body, Ending::Returned(body)),
        }
    }

    /// Writes a node as the last lines of a block, without braces of its own.
    pub(super) fn statements(&mut self, node: NodeId, ending: Ending) {
        let graph = self.graph;
        match (graph.op(node), graph.inputs(node), ending) {
            (Op::Block | Op::ValueBlock | Op::Select, [first @ .., last], _) => {
                first.iter().for_each(|&input| self.statement(input));
                self.statements(*last, ending);
            }
            (Op::Match, &[subject, arm], _) => {
                let arm = graph.arm(arm);
                self.unwrap(node, subject, arm.pattern);
                self.statements(arm.body, ending);
            }
            (Op::Pass, &[value], _) if graph.ty(value) == graph.ty(node) => {
                self.statements(value, ending);
            }
            (Op::Discard, &[value], Ending::Dropped) => self.statements(value, ending),
            (Op::Return, &[value], _) => self.statements(value, Ending::Returned(node)),
            (_, _, Ending::Dropped) => self.statement(node),
            (Op::If, [_, _, _], Ending::Returned(_)) if !self.is_short_choice(node) => {
                self.line(node, |writer| writer.branch(node, ending));
            }
            (_, _, Ending::Returned(by)) => self.line(by, |writer| {
                writer.put("return ");
                writer.expression(node);
                writer.put(";");
            }),
            (_, _, Ending::Bound(variable)) => self.line(variable, |writer| {
                writer.binding(variable, node);
                writer.put(";");
            }),
            (_, _, Ending::Given) => {
                self.new_line();
                self.expression(node);
            }
        }
    }

    fn statement(&mut self, node: NodeId) {
        let graph = self.graph;
        match (graph.op(node), graph.inputs(node)) {
            (Op::Select, inputs) => inputs.iter().for_each(|&input| self.statement(input)),
            (Op::Block | Op::ValueBlock, inputs) if !self.declares(inputs) => {
                inputs.iter().for_each(|&input| self.statement(input));
            }
            _ if is_idle(graph, node) => {}
            (Op::Is | Op::Unwrap, &[subject, pattern]) => self.unwrap(node, subject, pattern),
            (Op::Bind, &[value]) => self.statements(value, Ending::Bound(node)),
            (Op::Return, [_]) => self.statements(node, Ending::Dropped),
            (Op::Discard | Op::Pass | Op::ComptimePrint, &[value]) => self.statement(value),
            _ => self.line(node, |writer| writer.line_of(node)),
        }
    }

    /// Whether any of these statements binds a variable at run time.
    fn declares(&self, statements: &[NodeId]) -> bool {
        statements.iter().any(|&statement| {
            let op = self.graph.op(statement);
            matches!(op, Op::Bind | Op::Unwrap | Op::Unpack) && !is_idle(self.graph, statement)
        })
    }

    fn line_of(&mut self, node: NodeId) {
        let graph = self.graph;
        match (graph.op(node), graph.inputs(node)) {
            (Op::Block | Op::ValueBlock, _) => return self.block(node, Ending::Dropped),
            (Op::If, _) => return self.branch(node, Ending::Dropped),
            (Op::While | Op::ForRange { .. } | Op::ForEach | Op::With, [head @ .., body]) => {
                self.head(graph.op(node), head);
                return self.block(*body, Ending::Dropped);
            }
            (Op::Unpack, [record, binders @ ..]) => {
                self.typed(graph.ty(*record));
                let unknown = binders.iter().copied();
                let unknown = unknown.filter(|&binder| graph.value(binder).is_none());
                self.separated("{ ", unknown, " } = ", Self::binder);
                self.expression(*record);
            }
            (Op::Return, _) => self.put("return"),
            (Op::Break, _) => self.put("break"),
            (Op::Continue, _) => self.put("continue"),
            // At the start of a statement, a brace would open a block.
            (Op::Map | Op::Set, _) => {
                self.put("_ = ");
                self.expression(node);
            }
            _ => self.expression(node),
        }
        self.put(";");
    }

    fn head(&mut self, op: Op, inputs: &[NodeId]) {
        match (op, inputs) {
            (Op::While, _) => self.separated("while (", inputs, ") ", |writer, &condition| {
                writer.expression(condition);
            }),
            (Op::With, _) => self.separated("with (", inputs, ") ", |writer, &binding| {
                writer.binding(binding, writer.graph.sole_input(binding));
            }),
            (_, [sources @ .., variable]) => {
                self.put("for (");
                self.declare(*variable);
                self.put(" in ");
                match *sources {
                    [start, end] => self.range(start, end, op == Op::ForRange { inclusive: true }),
                    _ => self.expression(sources[0]),
                }
                self.put(") ");
            }
            _ => unreachable!("a `for` has a variable"),
        }
    }

    fn binding(&mut self, variable: NodeId, value: NodeId) {
        self.declare(variable);
        self.put(" = ");
        self.expression(value);
    }

    /// Takes apart a subject whose variant is certain, or must be.
    fn unwrap(&mut self, node: NodeId, subject: NodeId, pattern: NodeId) {
        let graph = self.graph;
        let mut binders = graph.inputs(pattern).iter();
        let binds = binders.any(|&binder| graph.value(binder).is_none());
        if !binds && graph.op(node) != Op::Unwrap {
            return self.statement(subject);
        }
        self.line(node, |writer| {
            writer.test(subject, pattern);
            writer.put(";");
        });
    }

    pub(super) fn test(&mut self, subject: NodeId, pattern: NodeId) {
        self.pattern(pattern, self.graph.ty(subject));
        self.put(" = ");
        self.expression(subject);
    }

    pub(super) fn pattern(&mut self, pattern: NodeId, sum: TypeId) {
        let graph = self.graph;
        let Op::Pattern(tag) = graph.op(pattern) else {
            return self.put("_");
        };
        self.put(&graph.types.variants(sum)[tag as usize].name);
        if let binders @ [_, ..] = graph.inputs(pattern) {
            self.separated("(", binders.iter().copied(), ")", Self::binder);
        }
    }

    fn binder(&mut self, binder: NodeId) {
        let is_unused = self.graph.name_text(binder) == "_" || self.graph.value(binder).is_some();
        self.node(binder, |writer| match is_unused {
            true => writer.put("_"),
            false => writer.variable(binder),
        });
    }

    pub(super) fn block(&mut self, node: NodeId, ending: Ending) {
        self.braced(|writer| writer.statements(node, ending));
    }

    pub(super) fn branch(&mut self, node: NodeId, ending: Ending) {
        let graph = self.graph;
        let choice = graph.choice(node);
        self.put("if (");
        self.expression(choice.condition);
        self.put(") ");
        self.block(choice.then, ending);
        let Some(otherwise) = choice.otherwise else {
            return;
        };
        if ending == Ending::Dropped && is_idle(graph, otherwise) {
            return;
        }
        self.put(" else ");
        match graph.op(otherwise) {
            Op::If => self.node(otherwise, |writer| writer.branch(otherwise, ending)),
            _ => self.block(otherwise, ending),
        }
    }
}

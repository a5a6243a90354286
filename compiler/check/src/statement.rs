//! Statements. Each but a block is a place where a debugger can stop.

use crate::checker::Checker;
use crate::types::{Class, Former};
use resid_graph::{Builtin, Diagnostic, Flags, Kind, NodeId, Op, Span, TypeId};

impl Checker<'_> {
    pub fn block(&mut self, node: NodeId) -> NodeId {
        let statements = self.operands(node);
        self.scoped(|this| {
            for &statement in &statements {
                this.statement(statement);
            }
        });
        self.define(node, Op::Block, TypeId::VOID, &statements)
    }

    pub fn statement(&mut self, node: NodeId) -> NodeId {
        match self.graph.kind(node) {
            Kind::Block => return self.block(node),
            Kind::Bind | Kind::RBind => self.binding(node),
            Kind::Ret => self.return_statement(node),
            Kind::If => self.if_statement(node),
            Kind::LetPat => self.unwrap_statement(node),
            Kind::Destr => self.unpack_statement(node),
            Kind::While => self.while_loop(node),
            Kind::For => self.for_loop(node),
            Kind::With => self.with_statement(node),
            Kind::Brk => self.jump(node, Op::Break, "break"),
            Kind::Cont => self.jump(node, Op::Continue, "continue"),
            _ => {
                let value = self.closed(self.operand(node, 0));
                self.refuse_dropped_builder(value);
                self.define(node, Op::Discard, TypeId::VOID, &[value])
            }
        };
        self.graph.add_flags(node, Flags::STOP);
        node
    }

    /// The body of a branch or a loop, which is a scope even without braces.
    fn nested(&mut self, node: NodeId) -> NodeId {
        let statement = self.scoped(|this| this.statement(node));
        match self.graph.op(statement) {
            Op::Bind | Op::Unwrap | Op::Unpack => {
                self.helper(node, Op::Block, TypeId::VOID, &[statement])
            }
            _ => statement,
        }
    }

    fn binding(&mut self, node: NodeId) -> NodeId {
        let ty = self.resolve_value_type(self.operand(node, 0));
        let written = *self
            .graph
            .operands(node)
            .last()
            .expect("a binding has a value");
        let mut value = self.converted(written, ty);
        if self.graph.flags(node).contains(Flags::RESIDUAL) {
            value = self.helper(value, Op::Runtime, ty, &[value]);
        }
        let value = self.constrained(node, value);
        self.define(node, Op::Bind, ty, &[value]);
        self.declare(node);
        node
    }

    fn return_statement(&mut self, node: NodeId) -> NodeId {
        let result = self
            .context
            .scope
            .frame()
            .map_or(TypeId::NONE, |frame| frame.result);
        let Some(&written) = self.graph.operands(node).first() else {
            if !matches!(result, TypeId::VOID | TypeId::NONE) {
                let error = self.error(
                    node,
                    format!(
                        "this `return` needs a value of type {}",
                        self.quoted(result)
                    ),
                );
                self.report(node, error);
            }
            return self.define(node, Op::Return, TypeId::VOID, &[]);
        };
        let value = self.converted(written, result);
        self.define(node, Op::Return, TypeId::VOID, &[value])
    }

    /// Reports a function or a region that must give a value, but can reach its closing brace.
    pub fn require_return(&mut self, owner: NodeId, body: NodeId, result: TypeId) {
        if matches!(result, TypeId::VOID | TypeId::NONE) || self.always_leaves(body) {
            return;
        }
        let span = self.graph.span(body);
        let what = match self.graph.kind(owner) {
            Kind::Spawn => "the region".to_owned(),
            _ => self.quoted_name(owner),
        };
        let error = self
            .error(owner, format!("{what} can end without returning a value"))
            .label(format!("every path must return {}", self.quoted(result)))
            .related(
                Span {
                    start: span.end - 1,
                    ..span
                },
                "this point can be reached",
            )
            .hint(
                "add a `return`; an `if` counts only when it has an `else`, and a loop never does",
            );
        self.report(
            owner,
            Diagnostic {
                span: self.header_span(owner),
                ..error
            },
        );
    }

    fn always_leaves(&self, node: NodeId) -> bool {
        let mut inputs = self.graph.inputs(node).iter();
        match self.graph.op(node) {
            Op::Return | Op::Builtin(Builtin::Abort) => true,
            Op::Block | Op::With | Op::Discard => inputs.any(|&input| self.always_leaves(input)),
            Op::If => inputs.len() == 3 && inputs.skip(1).all(|&branch| self.always_leaves(branch)),
            _ => false,
        }
    }

    /// The condition of a statement; a pattern brings its variables into the current scope.
    fn test(&mut self, node: NodeId) -> NodeId {
        if self.graph.kind(node) != Kind::LetPat {
            return self.condition(node);
        }
        let subject = self.closed(self.operand(node, 1));
        let pattern = self.pattern(self.operand(node, 0), subject);
        self.declare_hiding(&self.operands(pattern));
        self.define(node, Op::Is, TypeId::BOOL, &[subject, pattern])
    }

    fn if_statement(&mut self, node: NodeId) -> NodeId {
        let parts = self.operands(node);
        let mut inputs = self.scoped(|this| vec![this.test(parts[0]), this.nested(parts[1])]);
        inputs.extend(parts.get(2).map(|&otherwise| self.nested(otherwise)));
        self.define(node, Op::If, TypeId::VOID, &inputs)
    }

    fn unwrap_statement(&mut self, node: NodeId) -> NodeId {
        let subject = self.closed(self.operand(node, 1));
        let pattern = self.pattern(self.operand(node, 0), subject);
        for variable in self.operands(pattern) {
            self.declare(variable);
        }
        self.define(node, Op::Unwrap, TypeId::VOID, &[subject, pattern])
    }

    fn loop_body(&mut self, node: NodeId) -> NodeId {
        let count = |this: &mut Self, change: isize| {
            if let Some(frame) = this.context.scope.frame() {
                frame.open_loops = frame.open_loops.wrapping_add_signed(change);
            }
        };
        count(self, 1);
        let body = self.nested(node);
        count(self, -1);
        body
    }

    fn while_loop(&mut self, node: NodeId) -> NodeId {
        let inputs = self.scoped(|this| {
            [
                this.test(this.operand(node, 0)),
                this.loop_body(this.operand(node, 1)),
            ]
        });
        self.define(node, Op::While, TypeId::VOID, &inputs)
    }

    fn for_loop(&mut self, node: NodeId) -> NodeId {
        let (variable, mut source) = (self.operand(node, 0), self.operand(node, 1));
        let ty = self.resolve_value_type(self.operand(variable, 0));
        self.define(variable, Op::Binder, ty, &[]);
        while self.graph.kind(source) == Kind::Paren {
            source = self.operand(source, 0);
        }
        match (self.graph.kind(source), self.graph.name_text(source)) {
            (Kind::Bin, operator @ (".." | "..=")) => {
                self.for_range(node, source, operator == "..=")
            }
            _ => self.for_each(node),
        }
    }

    fn for_body(&mut self, node: NodeId) -> NodeId {
        self.scoped(|this| {
            this.declare_hiding(&[this.operand(node, 0)]);
            this.loop_body(this.operand(node, 2))
        })
    }

    fn for_range(&mut self, node: NodeId, range: NodeId, inclusive: bool) -> NodeId {
        let variable = self.operand(node, 0);
        if !self.any_faulty(&[variable]) && !self.is_integer(self.ty(variable)) {
            let message = format!(
                "a range gives integers, not {}",
                self.quoted(self.ty(variable))
            );
            self.report(variable, self.error(variable, message));
        }
        let bounds = [0, 1].map(|position| self.integer(self.operand(range, position)));
        let ty = self.counter_type(bounds);
        let [start, end] = bounds.map(|bound| self.cast_number(bound, ty));
        let body = self.for_body(node);
        self.define(
            node,
            Op::ForRange { inclusive },
            TypeId::VOID,
            &[start, end, variable, body],
        )
    }

    /// An integer type that holds both bounds of a range.
    fn counter_type(&mut self, [start, end]: [NodeId; 2]) -> TypeId {
        let (a, b) = (self.ty(start), self.ty(end));
        if self.any_faulty(&[start, end]) {
            return TypeId::NONE;
        } else if self.widens(b, a) {
            return a;
        } else if self.widens(a, b) {
            return b;
        }
        let (unsigned, signed) = if self.class(a) == Some(Class::Unsigned) {
            (a, end)
        } else {
            (b, start)
        };
        if self.graph.kind(signed) == Kind::Lit && self.ty(signed) == TypeId::INT {
            return unsigned;
        }
        let bits = self
            .number(unsigned)
            .and_then(|number| number.width)
            .unwrap_or(64);
        self.signed_type_of_at_least(u64::from(bits) + 1)
    }

    fn for_each(&mut self, node: NodeId) -> NodeId {
        let variable = self.operand(node, 0);
        let element = self.unless_number(variable, self.ty(variable));
        let expected = self.form(Former::List, &[element]);
        let written = self.operand(node, 1);
        let list = self.expression(written, expected);
        let list = self.settled_towards(list, expected);
        let element = match self.former(self.ty(list)) {
            Some(Former::List) => self.arguments(self.ty(list))[0],
            former => {
                self.refuse_iteration(list, former);
                TypeId::NONE
            }
        };
        let mut body = self.for_body(node);
        let mut binder = variable;
        if element != self.ty(variable) {
            binder = self.helper(variable, Op::Binder, element, &[]);
            let value = self.read(variable, binder);
            let value = self.convert(value, self.ty(variable));
            self.define(variable, Op::Bind, self.ty(variable), &[value]);
            body = self.helper(body, Op::Block, TypeId::VOID, &[variable, body]);
        }
        self.define(node, Op::ForEach, TypeId::VOID, &[list, binder, body])
    }

    fn refuse_iteration(&mut self, source: NodeId, former: Option<Former>) {
        if self.any_faulty(&[source]) {
            return;
        }
        let error = self.error(
            source,
            format!("`for` cannot go through {}", self.quoted(self.ty(source))),
        );
        let error = error
            .label("expected a list or a range")
            .hint(match former {
                Some(Former::Map) => "go through its `.keys()` or `.values()`",
                Some(Former::Set) => "go through its `.to_list()`",
                Some(Former::Str) => "go through `0..text.len()`, and read with `str_char_at`",
                _ => "a range is written `0..n`",
            });
        self.report(source, error);
    }

    fn with_statement(&mut self, node: NodeId) -> NodeId {
        let mut inputs = self.operands(node);
        let body = inputs.pop().expect("`with` has a body");
        let body = self.scoped(|this| {
            for &handle in &inputs {
                this.binding(handle);
                if !matches!(this.ty(handle), TypeId::FILE | TypeId::NONE) {
                    let message = format!(
                        "`with` binds a `File`, not {}",
                        this.quoted(this.ty(handle))
                    );
                    this.report(
                        handle,
                        this.error(handle, message)
                            .hint("bind other values before it"),
                    );
                }
            }
            this.nested(body)
        });
        inputs.push(body);
        self.define(node, Op::With, TypeId::VOID, &inputs)
    }

    fn jump(&mut self, node: NodeId, op: Op, keyword: &str) -> NodeId {
        if self
            .context
            .scope
            .frame()
            .is_none_or(|frame| frame.open_loops == 0)
        {
            let error = self.error(node, format!("`{keyword}` is outside any loop"));
            self.report(
                node,
                error.hint("leave a function or a region with `return`"),
            );
        }
        self.define(node, op, TypeId::VOID, &[])
    }
}

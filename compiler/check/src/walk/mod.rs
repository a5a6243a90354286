//! The walk over one body: the only part of checking that is mutually recursive.
//!
//! It owns the scope, so it has the statements, and the expressions that declare or name a variable.
//! It hands every other expression to its rule.

mod call;
mod closure;
mod constraint;
mod expression;
mod guesses;
mod leaving;
mod loops;
mod statement;
mod unknown;

use crate::context::{Context, Mode};
use crate::copies::Copies;
use crate::declared::reader::TypeReader;
use crate::declared::signature::{self, Signature};
use crate::draft::Draft;
use crate::emit;
use crate::instances::dispatch::Dispatch;
use crate::instances::shows::Shows;
use crate::instances::solver::Solver;
use crate::names::scope::{Frame, Scope};
use crate::rules::operands::Operands;
use crate::types::table::Bindings;
use guesses::Guesses;
use resid_graph::{Kind, NodeId, Op, TypeId};

pub(crate) struct Walk<'a> {
    context: &'a Context,
    reader: TypeReader<'a>,
    solver: Solver<'a>,
    copies: &'a mut Copies,
    shows: &'a mut Shows,
    scope: Scope,
    guesses: Guesses,
}

impl<'a> Walk<'a> {
    pub fn new(solver: Solver<'a>, copies: &'a mut Copies, shows: &'a mut Shows) -> Self {
        Self {
            context: solver.context,
            reader: solver.context.reader(solver.signatures.definitions),
            solver,
            copies,
            shows,
            scope: Scope::default(),
            guesses: Guesses::default(),
        }
    }

    /// Checks the body of a function whose signature has been read.
    pub fn check_body(&mut self, draft: &mut Draft, function: NodeId) {
        let result = draft.ty(function);
        let mut inputs = draft.operands_of_kind(function, Kind::Param);
        let body = *draft
            .graph
            .operands(function)
            .last()
            .expect("a function has a body");
        self.framed(function, result, |this| {
            for &param in &inputs {
                draft.graph.set_op(param, Op::Param);
                this.scope.declare(draft, param);
            }
            this.block(draft, body);
        });
        leaving::require_return(draft, function, body, result);
        inputs.push(body);
        draft.define(function, Op::Function, result, &inputs);
    }

    pub fn check_defaults(&mut self, draft: &mut Draft, signature: &Signature) {
        for param in &signature.params {
            let Some(default) = signature::default_of(draft, param) else {
                continue;
            };
            // What suits a type parameter is judged at each call.
            let expected = draft.types.substitute(param.ty, &Bindings::default());
            let checked =
                self.check_template(default, |this| this.converted(draft, default, expected));
            self.copies.defaults.push(checked);
        }
    }

    /// Checks an expression that was typed into a debugger, which sees these variables.
    pub fn typed_expression(
        &mut self,
        draft: &mut Draft,
        expression: NodeId,
        variables: &[NodeId],
    ) -> NodeId {
        let (body, _) = self.framed(expression, TypeId::NONE, |this| {
            for &variable in variables {
                this.scope.declare_hiding(draft, &[variable]);
            }
            this.closed(draft, expression)
        });
        body
    }

    /// Checks a default or a constraint where it is declared.
    pub fn check_template(
        &mut self,
        template: NodeId,
        check: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        self.copies.expanding.push(template);
        let checked = check(self);
        self.copies.expanding.pop();
        self.copies.templates.push(checked);
        checked
    }

    /// Checks a copy of a default or a constraint for `user`, with the names of its own module.
    pub fn expand(
        &mut self,
        draft: &mut Draft,
        user: NodeId,
        template: NodeId,
        bindings: Bindings,
        check: impl FnOnce(&mut Walk, &mut Draft, NodeId) -> NodeId,
    ) -> NodeId {
        let Some(copy) = self.copies.copy_template(draft, user, template) else {
            return emit::helper(draft, user, Op::None, TypeId::NONE, &[]);
        };
        let context = Context {
            mode: match self.context.mode {
                Mode::Template => Mode::Template,
                Mode::Plain | Mode::Copy => Mode::Plain,
            },
            bindings,
            needs: self.context.needs.clone(),
            ..Context::of(self.reader.names.modules.module_of(draft, template))
        };
        let solver = Solver {
            context: &context,
            ..self.solver
        };
        let outer = draft.errors.copy.take();
        self.copies.expanding.push(template);
        let checked = check(&mut Walk::new(solver, self.copies, self.shows), draft, copy);
        self.copies.expanding.pop();
        draft.errors.copy = outer;
        checked
    }

    /// Ends the scope of the variables that `work` declares.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.scope.count();
        let result = work(self);
        self.scope.truncate(count);
        result
    }

    /// Checks the inside of a function, lambda or region.
    pub fn framed<T>(
        &mut self,
        owner: NodeId,
        result: TypeId,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Frame) {
        self.scope.open_frame(owner, result);
        let outcome = self.scoped(work);
        (outcome, self.scope.close_frame())
    }
}

impl Operands for Walk<'_> {
    fn expression(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
        self.by_kind(draft, node, expected);
        match crate::validity::unworkable(draft, node, draft.ty(node)) {
            Some(error) => draft.fail(node, error),
            None => node,
        }
    }

    fn suggest(&mut self, draft: &mut Draft, node: NodeId, ty: TypeId) {
        self.guesses.add(draft, node, ty);
    }

    fn guess_for(&self, node: NodeId) -> Option<TypeId> {
        self.guesses.of(node)
    }

    fn default_argument(
        &mut self,
        draft: &mut Draft,
        call: NodeId,
        default: NodeId,
        bindings: &Bindings,
        ty: TypeId,
    ) -> NodeId {
        self.expand(
            draft,
            call,
            default,
            bindings.clone(),
            |walk, draft, copy| walk.converted(draft, copy, ty),
        )
    }

    fn dispatch(&mut self) -> Dispatch<'_> {
        Dispatch {
            solver: self.solver,
            reader: self.reader,
            copies: self.copies,
            shows: self.shows,
        }
    }
}

//! The local variables in scope, and the captures that using them from a closure makes.

use crate::checker::Checker;
use resid_graph::{Name, NodeId, Op, TypeId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Scope {
    locals: Vec<Local>,
    /// The position in `locals` of the innermost of each name.
    visible: FxHashMap<Name, usize>,
    /// The function, and then each lambda or region that is open inside it.
    frames: Vec<Frame>,
}

struct Local {
    name: Name,
    variable: NodeId,
    /// The number of frames that were open when it was declared.
    depth: usize,
    hides: Option<usize>,
    /// The region that took this `File`.
    moved_to: Option<NodeId>,
}

/// A body that `return` and `?` leave.
pub(crate) struct Frame {
    /// The function, lambda or `spawn`.
    pub owner: NodeId,
    pub result: TypeId,
    pub open_loops: usize,
    pub captures: Vec<NodeId>,
    capture_of: FxHashMap<NodeId, NodeId>,
}

impl Scope {
    pub fn frame(&mut self) -> Option<&mut Frame> {
        self.frames.last_mut()
    }

    /// The variable of this name, without capturing it.
    pub fn peek(&self, name: Name) -> Option<NodeId> {
        Some(self.locals[*self.visible.get(&name)?].variable)
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.visible.keys().copied()
    }

    /// Brings a variable into scope, hiding any other of that name.
    pub fn add(&mut self, name: Name, variable: NodeId) {
        let hides = self.visible.insert(name, self.locals.len());
        self.locals.push(Local {
            name,
            variable,
            depth: self.frames.len(),
            hides,
            moved_to: None,
        });
    }

    /// Notes that a region has taken the `File` of this name.
    pub fn mark_moved(&mut self, name: Name, region: NodeId) {
        if let Some(&position) = self.visible.get(&name) {
            self.locals[position].moved_to = Some(region);
        }
    }

    fn truncate(&mut self, count: usize) {
        for local in self.locals.drain(count..).rev() {
            match local.hides {
                Some(outer) => self.visible.insert(local.name, outer),
                None => self.visible.remove(&local.name),
            };
        }
    }
}

impl Checker<'_> {
    /// Ends the scope of the variables that `work` declares.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.context.scope.locals.len();
        let result = work(self);
        self.context.scope.truncate(count);
        result
    }

    /// Checks the inside of a function, lambda or region.
    pub fn framed<T>(
        &mut self,
        owner: NodeId,
        result: TypeId,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Frame) {
        let (captures, capture_of) = Default::default();
        self.context.scope.frames.push(Frame {
            owner,
            result,
            open_loops: 0,
            captures,
            capture_of,
        });
        let outcome = self.scoped(work);
        (
            outcome,
            self.context
                .scope
                .frames
                .pop()
                .expect("it was pushed above"),
        )
    }

    /// Declares a variable, which may not reuse a name that is in scope.
    pub fn declare(&mut self, variable: NodeId) {
        let outer = self
            .graph
            .name(variable)
            .and_then(|name| self.context.scope.peek(name));
        if let Some(outer) = outer {
            self.report_shadowing(variable, outer);
        }
        self.declare_hiding(&[variable]);
    }

    /// Declares the variables of a pattern, a loop or a lambda, which may hide outer ones.
    pub fn declare_hiding(&mut self, variables: &[NodeId]) {
        let first = self.context.scope.locals.len();
        for &variable in variables {
            let Some(name) = self
                .graph
                .name(variable)
                .filter(|_| !self.graph.is_hidden(variable))
            else {
                continue;
            };
            let scope = &self.context.scope;
            if let Some(&sibling) = scope
                .visible
                .get(&name)
                .filter(|&&position| position >= first)
            {
                self.report_shadowing(variable, scope.locals[sibling].variable);
            }
            self.context.scope.add(name, variable);
        }
    }

    fn report_shadowing(&mut self, variable: NodeId, outer: NodeId) {
        let error = self
            .error(
                variable,
                format!("{} is already declared", self.quoted_name(variable)),
            )
            .label("declared again here")
            .related(self.graph.span(outer), "first declared here")
            .hint("nothing is shadowed or assigned twice: give the new value a new name");
        self.report(variable, error);
    }

    /// The variable that the name of `user` means here, captured by each closure on the way in.
    pub fn use_variable(&mut self, user: NodeId) -> Option<NodeId> {
        let scope = &self.context.scope;
        let local = &scope.locals[*scope.visible.get(&self.graph.name(user)?)?];
        let (name, mut variable, depth) = (local.name, local.variable, local.depth);
        if let Some(region) = local.moved_to {
            let error = self
                .error(
                    user,
                    format!(
                        "the file {} was moved into a region",
                        self.quoted_name(user)
                    ),
                )
                .label("used after the move")
                .related(self.graph.span(region), "moved here")
                .hint("open the file again, or use it only inside the region");
            self.report(user, error);
        }
        for level in depth..self.context.scope.frames.len() {
            let known = self.context.scope.frames[level]
                .capture_of
                .get(&variable)
                .copied();
            variable = known.unwrap_or_else(|| {
                let owner = self.context.scope.frames[level].owner;
                let capture = self.helper(owner, Op::Capture, self.ty(variable), &[]);
                self.graph.set_name(capture, Some(name));
                self.graph.set_def(capture, Some(variable));
                let frame = &mut self.context.scope.frames[level];
                frame.captures.push(capture);
                frame.capture_of.insert(variable, capture);
                capture
            });
        }
        Some(variable)
    }
}

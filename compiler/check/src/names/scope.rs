//! The local variables in scope, and the captures that using them from a closure makes.

use crate::draft::Draft;
use crate::emit;
use resid_graph::{Name, NodeId, Op, TypeId};
use rustc_hash::FxHashMap;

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

#[derive(Default)]
pub(crate) struct Scope {
    locals: Vec<Local>,
    /// The position in `locals` of the innermost of each name.
    visible: FxHashMap<Name, usize>,
    /// The function, and then each lambda or region that is open inside it.
    frames: Vec<Frame>,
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

    /// How many variables there are, hidden ones too.
    pub fn count(&self) -> usize {
        self.locals.len()
    }

    pub fn open_frame(&mut self, owner: NodeId, result: TypeId) {
        let (captures, capture_of) = Default::default();
        self.frames.push(Frame {
            owner,
            result,
            open_loops: 0,
            captures,
            capture_of,
        });
    }

    pub fn close_frame(&mut self) -> Frame {
        self.frames.pop().expect("a frame is open")
    }

    /// Forgets all but the first so many variables.
    pub fn truncate(&mut self, count: usize) {
        for local in self.locals.drain(count..).rev() {
            match local.hides {
                Some(outer) => self.visible.insert(local.name, outer),
                None => self.visible.remove(&local.name),
            };
        }
    }

    /// Declares a variable, which may not reuse a name that is in scope.
    pub fn declare(&mut self, draft: &mut Draft, variable: NodeId) {
        let outer = draft.graph.name(variable).and_then(|name| self.peek(name));
        if let Some(outer) = outer {
            report_shadowing(draft, variable, outer);
        }
        self.declare_hiding(draft, &[variable]);
    }

    /// Declares the variables of a pattern, a loop or a lambda, which may hide outer ones.
    pub fn declare_hiding(&mut self, draft: &mut Draft, variables: &[NodeId]) {
        let first = self.locals.len();
        for &variable in variables {
            let Some(name) = draft
                .graph
                .name(variable)
                .filter(|_| !draft.graph.is_hidden(variable))
            else {
                continue;
            };
            if let Some(&sibling) = self
                .visible
                .get(&name)
                .filter(|&&position| position >= first)
            {
                report_shadowing(draft, variable, self.locals[sibling].variable);
            }
            self.add(name, variable);
        }
    }

    /// The variable that the name of `user` means here, captured by each closure on the way in.
    pub fn use_variable(&mut self, draft: &mut Draft, user: NodeId) -> Option<NodeId> {
        let local = &self.locals[*self.visible.get(&draft.graph.name(user)?)?];
        let (name, mut variable, depth) = (local.name, local.variable, local.depth);
        if let Some(region) = local.moved_to {
            let error = draft
                .error(
                    user,
                    format!(
                        "the file {} was moved into a region",
                        draft.quoted_name(user)
                    ),
                )
                .label("used after the move")
                .related(draft.graph.span(region), "moved here")
                .hint("open the file again, or use it only inside the region");
            draft.report(user, error);
        }
        for level in depth..self.frames.len() {
            let known = self.frames[level].capture_of.get(&variable).copied();
            variable = known.unwrap_or_else(|| {
                let owner = self.frames[level].owner;
                let capture = emit::helper(draft, owner, Op::Capture, draft.ty(variable), &[]);
                draft.graph.set_name(capture, Some(name));
                draft.graph.set_def(capture, Some(variable));
                let frame = &mut self.frames[level];
                frame.captures.push(capture);
                frame.capture_of.insert(variable, capture);
                capture
            });
        }
        Some(variable)
    }
}

fn report_shadowing(draft: &mut Draft, variable: NodeId, outer: NodeId) {
    let error = draft
        .error(
            variable,
            format!("{} is already declared", draft.quoted_name(variable)),
        )
        .label("declared again here")
        .related(draft.graph.span(outer), "first declared here")
        .hint("nothing is shadowed or assigned twice: give the new value a new name");
    draft.report(variable, error);
}

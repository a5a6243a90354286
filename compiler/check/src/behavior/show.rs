//! Finds the `Show` instances that printing a type runs, at any depth, and lists them in the program.

use super::Predeclared;
use crate::checker::{Checker, Mode};
use crate::types::Former;
use resid_graph::{NodeId, TypeId};
use rustc_hash::FxHashSet;

impl Checker<'_> {
    /// Notes that `user` prints a value of this type.
    pub fn register_shows(&mut self, user: NodeId, printed: TypeId) {
        let key = (printed, self.context.mode == Mode::Template);
        if !self.behaviors.instances.has_any(Predeclared::Show)
            || self.behaviors.shows.contains_key(&key)
        {
            return;
        }
        let (mut functions, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), vec![printed]);
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty) || self.former(ty) == Some(Former::Closure) {
                continue;
            } else if self.refuse_growing_type(ty) {
                break;
            }
            match self.show_function(user, ty) {
                Some(function) => functions.push(function),
                None if self.former(ty).is_some() => pending.extend(self.arguments(ty)),
                None => pending.extend(self.member_types(ty)),
            }
        }
        self.behaviors.shows.insert(key, functions);
    }

    fn show_function(&mut self, user: NodeId, ty: TypeId) -> Option<NodeId> {
        let need = Predeclared::Show.of(ty);
        if self.count(ty).is_some() || self.instance_for(&need).is_none() {
            return None;
        } else if self.context.mode == Mode::Template {
            return self.function_for(user, &need, 0, None);
        }
        self.graph.program.show_instance(ty).or_else(|| {
            let function = self.function_for(user, &need, 0, None)?;
            self.graph.program.shows.push((ty, function));
            Some(function)
        })
    }

    /// The functions that a `Format` may call.
    pub fn shows_behind(&self, format: NodeId) -> &[NodeId] {
        let printed = self.ty(self.graph.subject(format));
        let found = [false, true]
            .into_iter()
            .find_map(|in_template| self.behaviors.shows.get(&(printed, in_template)));
        found.map_or(&[], Vec::as_slice)
    }
}

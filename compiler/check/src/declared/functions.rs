//! The signatures of declared functions, each read when it is first asked for.

use super::behaviors::Behaviors;
use super::reader::Definitions;
use super::signature::Signature;
use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::type_names;
use crate::written;
use resid_graph::{Kind, NodeId};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

use super::signature;

pub(crate) struct Signatures<'a> {
    pub definitions: &'a Definitions<'a>,
    pub behaviors: &'a Behaviors,
    known: RefCell<FxHashMap<NodeId, Rc<Signature>>>,
}

impl<'a> Signatures<'a> {
    pub fn new(definitions: &'a Definitions<'a>, behaviors: &'a Behaviors) -> Self {
        Self {
            definitions,
            behaviors,
            known: RefCell::default(),
        }
    }

    /// The signature of a declared function.
    pub fn of(&self, draft: &mut Draft, function: NodeId) -> Rc<Signature> {
        if let Some(known) = self.known.borrow().get(&function) {
            return known.clone();
        }
        let annotations = written::annotations(draft, function, "needs").into_iter();
        let needs: Vec<_> = annotations
            .flat_map(|annotation| draft.operands(annotation))
            .collect();
        let mut written = vec![draft.operand(function, 0)];
        let params = draft.operands_of_kind(function, Kind::Param).into_iter();
        written.extend(params.map(|param| draft.operand(param, 0)));
        written.extend(needs.iter().flat_map(|&need| draft.graph.operands(need)));
        let bindings = type_names::parameters_named_in(draft, written);
        let reader = self.definitions.reader_at(draft, function, &bindings);
        let plain = signature::read(draft, reader, function);
        let needs = needs
            .into_iter()
            .filter_map(|need| self.behaviors.resolve_need(draft, reader, need));
        let signature = Rc::new(Signature {
            needs: needs.collect(),
            generics: bindings.iter().map(|&(generic, _)| generic).collect(),
            ..plain
        });
        self.known.borrow_mut().insert(function, signature.clone());
        signature
    }
}

pub(crate) fn check_name(draft: &mut Draft, names: Names, behaviors: &Behaviors, function: NodeId) {
    let name = draft.quoted_name(function);
    let error = if draft.graph.name_text(function).starts_with("resid_") {
        draft
            .coded(
                "E0265",
                function,
                format!("the name {name} begins with `resid_`"),
            )
            .label("this prefix belongs to the runtime")
    } else if let Some(behavior) = behaviors.behavior_with_verb_named_like(draft, names, function) {
        draft
            .coded(
                "E0231",
                function,
                format!("a function cannot be called {name}"),
            )
            .label(format!("{name} is a verb of the behavior `{behavior}`"))
    } else {
        return;
    };
    draft.report_on_header(function, error.hint("give the function another name"));
}

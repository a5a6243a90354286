//! Keeps one instance for each behavior and type.
//!
//! An instance that is generic in a width covers only the widths at which its functions' needs are
//! met. That depends on other instances, so such a pair is judged once all are declared.

use super::instance::Instance;
use super::{Need, Predeclared};
use crate::checker::Checker;
use crate::types::{Bindings, Class};
use resid_graph::{Diagnostic, NodeId, Type, TypeId};

impl Checker<'_> {
    /// Why the next instance cannot stand beside the earlier ones.
    pub(super) fn conflict(&mut self, node: NodeId, need: &Need) -> Option<Diagnostic> {
        if need.predeclared() == Some(Predeclared::Show) && self.is_scalar(need.args[0]) {
            let message = format!("`{}` cannot be replaced", self.need_text(need));
            let hint = "numbers, `Bool` and `Str` always print alike: wrap the value in a record";
            return Some(self.error(node, message).hint(hint));
        }
        let mut undecided = Vec::new();
        for position in self.rivals_of(need) {
            let rival = self.behaviors.instances.all[position].clone();
            if !self.has_open_width(need) && !self.has_open_width(&rival.need) {
                return Some(self.overlap(node, need, &rival));
            }
            undecided.push((self.behaviors.instances.all.len(), position));
        }
        self.behaviors.instances.sharing_widths.extend(undecided);
        None
    }

    pub(super) fn refuse_shared_widths(&mut self) {
        for (later, earlier) in std::mem::take(&mut self.behaviors.instances.sharing_widths) {
            let pair = [later, earlier].map(|at| self.behaviors.instances.all[at].clone());
            let [a, b] = pair.each_ref().map(|instance| self.opened(&instance.need));
            let both = a.args.iter().zip(&b.args);
            let args = both.map(|(&a, &b)| self.filled(a, b)).collect();
            if self.share_a_width(&pair, Need { args, ..a }) {
                let [later, earlier] = pair;
                let error = self.overlap(later.node, &later.need, &earlier);
                self.report_on_header(later.node, error);
            }
        }
    }

    /// The positions of the declared instances whose types can be those of the need.
    fn rivals_of(&mut self, need: &Need) -> Vec<usize> {
        let open = self.opened(need);
        if !open.args.iter().any(|&arg| self.has_hole(arg)) {
            return self.candidates_for(need);
        }
        let all = self.behaviors.instances.by_behavior.get(&need.behavior);
        let mut rivals = all.cloned().unwrap_or_default();
        rivals.retain(|&position| {
            let rival = self.behaviors.instances.all[position].need.clone();
            self.matching(&rival.args, &open.args).is_some()
        });
        rivals
    }

    /// The need with holes for its parameters.
    fn opened(&mut self, need: &Need) -> Need {
        self.substitute_need(need, &Bindings::default())
    }

    fn has_open_width(&self, need: &Need) -> bool {
        need.args.iter().any(|&arg| self.open_class(arg).is_some())
    }

    /// The class of `Int(N)`, `UInt(N)` or `Float(N)`.
    fn open_class(&self, ty: TypeId) -> Option<Class> {
        let class = Class::of(self.former(ty)?)?;
        let is_open = matches!(self.graph.types[ty], Type::Open { .. });
        (is_open && class != Class::Dec).then_some(class)
    }

    /// Whether both instances apply to `common` at some choice of its open widths.
    fn share_a_width(&mut self, pair: &[Instance; 2], common: Need) -> bool {
        if !pair
            .iter()
            .all(|instance| self.may_cover(instance, &common))
        {
            return false;
        }
        let mut args = common.args.iter().enumerate();
        let open = args.find_map(|(at, &arg)| Some((at, self.former(arg)?, self.open_class(arg)?)));
        let Some((position, former, class)) = open else {
            return true;
        };
        class.bit_widths().any(|width| {
            let mut narrowed = common.clone();
            let width = self.intern(Type::Count(width));
            narrowed.args[position] = self.form(former, &[width]);
            self.share_a_width(pair, narrowed)
        })
    }

    /// Whether no need of the instance's functions rules out the widths that `common` fixes.
    fn may_cover(&mut self, instance: &Instance, common: &Need) -> bool {
        let mut functions = instance.functions.iter().enumerate();
        functions.all(|(verb, &function)| {
            let (signature, wanted) = (self.signature(function), self.verb_types(common, verb));
            let patterns: Vec<_> = signature.types().collect();
            let bindings = self.matching(&patterns, &wanted).unwrap_or_default();
            let widths = bindings.iter().filter(|(_, ty)| self.count(*ty).is_some());
            let widths: Bindings = widths.copied().collect();
            signature.needs.iter().all(|need| {
                let names_width = self.substitute_need(need, &widths) != self.opened(need);
                let need = self.substitute_need(need, &bindings);
                !names_width || self.may_be_met(&need)
            })
        })
    }

    fn may_be_met(&mut self, need: &Need) -> bool {
        if need.args.iter().any(|&arg| self.has_hole(arg)) {
            need.predeclared().is_some() || !self.rivals_of(need).is_empty()
        } else {
            self.meets(need)
        }
    }

    fn overlap(&self, node: NodeId, need: &Need, rival: &Instance) -> Diagnostic {
        let (text, other) = (self.need_text(need), self.need_text(&rival.need));
        let error = if rival.need == *need {
            self.error(node, format!("the instance `{text}` is declared twice"))
        } else {
            let message = format!("the instances `{text}` and `{other}` overlap");
            self.coded("E0225", node, message)
        };
        error
            .related(self.header_span(rival.node), "the other instance")
            .hint("there is one instance for each behavior and type: remove one")
    }
}

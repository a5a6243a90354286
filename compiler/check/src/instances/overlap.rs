//! Keeps one instance for each behavior and type, at each level.
//!
//! An instance that is generic in a width covers only the widths at which its functions' needs are
//! met. That depends on other instances, so such a pair is judged once all are declared.

use super::solver::Solver;
use super::table::{Instance, Instances};
use crate::declared::behaviors::Behaviors;
use crate::declared::need::{self, Need, Predeclared};
use crate::draft::Draft;
use crate::types::number::Class;
use crate::types::table::{Bindings, Types};
use resid_graph::{Diagnostic, NodeId, Type, TypeId};

/// Why the next instance cannot stand beside the earlier ones, or else the positions of those with
/// which it may share a width.
pub(crate) fn conflict(
    draft: &mut Draft,
    solver: Solver,
    instance: &Instance,
) -> Result<Vec<usize>, Box<Diagnostic>> {
    let (behaviors, instances) = (solver.signatures.behaviors, solver.instances);
    let (node, need) = (instance.node, &instance.need);
    if need.predeclared() == Some(Predeclared::Show) && draft.types.is_scalar(need.args[0]) {
        let message = format!(
            "`{}` cannot be replaced",
            behaviors.need_text(&draft.types, need)
        );
        let hint = "numbers, `Bool` and `Str` always print alike: wrap the value in a record";
        return Err(draft.error(node, message).hint(hint).into());
    }
    let mut undecided = Vec::new();
    for position in rivals_of(&mut draft.types, instances, need) {
        let rival = &instances.all[position];
        if rival.level != instance.level {
            continue;
        }
        if !has_open_width(&draft.types, need) && !has_open_width(&draft.types, &rival.need) {
            return Err(overlap(draft, behaviors, node, need, rival).into());
        }
        undecided.push(position);
    }
    Ok(undecided)
}

/// Judges pairs of positions, later and earlier, that may or may not cover a common width.
pub(crate) fn refuse_shared_widths(draft: &mut Draft, solver: Solver, pairs: &[(usize, usize)]) {
    for &(later, earlier) in pairs {
        let pair = [later, earlier].map(|at| solver.instances.all[at].clone());
        let [a, b] = pair
            .each_ref()
            .map(|instance| opened(&mut draft.types, &instance.need));
        let both = a.args.iter().zip(&b.args);
        let args = both.map(|(&a, &b)| draft.types.filled(a, b)).collect();
        if share_a_width(draft, solver, &pair, Need { args, ..a }) {
            let [later, earlier] = pair;
            let error = overlap(
                draft,
                solver.signatures.behaviors,
                later.node,
                &later.need,
                &earlier,
            );
            draft.report_on_header(later.node, error);
        }
    }
}

/// The positions of the declared instances whose types can be those of the need.
fn rivals_of(types: &mut Types, instances: &Instances, need: &Need) -> Vec<usize> {
    let open = opened(types, need);
    if !open.args.iter().any(|&arg| types.has_hole(arg)) {
        return instances.candidates_for(types, need);
    }
    let all = instances.by_behavior.get(&need.behavior);
    let mut rivals = all.cloned().unwrap_or_default();
    rivals.retain(|&position| {
        let rival = instances.all[position].need.clone();
        types.matching(&rival.args, &open.args).is_some()
    });
    rivals
}

/// The need with holes for its parameters.
fn opened(types: &mut Types, need: &Need) -> Need {
    need::substitute(types, need, &Bindings::default())
}

fn has_open_width(types: &Types, need: &Need) -> bool {
    need.args
        .iter()
        .any(|&arg| open_class(types, arg).is_some())
}

/// The class of `Int(N)`, `UInt(N)` or `Float(N)`.
fn open_class(types: &Types, ty: TypeId) -> Option<Class> {
    let class = Class::of(types.former(ty)?)?;
    let is_open = matches!(types[ty], Type::Open { .. });
    (is_open && class != Class::Dec).then_some(class)
}

/// Whether both instances apply to `common` at some choice of its open widths.
fn share_a_width(draft: &mut Draft, solver: Solver, pair: &[Instance; 2], common: Need) -> bool {
    if !pair
        .iter()
        .all(|instance| may_cover(draft, solver, instance, &common))
    {
        return false;
    }
    let mut args = common.args.iter().enumerate();
    let open = args.find_map(|(at, &arg)| {
        Some((at, draft.types.former(arg)?, open_class(&draft.types, arg)?))
    });
    let Some((position, former, class)) = open else {
        return true;
    };
    class.bit_widths().any(|width| {
        let mut narrowed = common.clone();
        let width = draft.types.intern(Type::Count(width));
        narrowed.args[position] = draft.types.form(former, &[width]);
        share_a_width(draft, solver, pair, narrowed)
    })
}

/// Whether no need of the instance's functions rules out the widths that `common` fixes.
fn may_cover(draft: &mut Draft, solver: Solver, instance: &Instance, common: &Need) -> bool {
    let mut functions = instance.functions.iter().enumerate();
    functions.all(|(verb, &function)| {
        let (signature, wanted) = (
            solver.signatures.of(draft, function),
            solver
                .signatures
                .behaviors
                .verb_types(&mut draft.types, common, verb),
        );
        let patterns: Vec<_> = signature.types().collect();
        let bindings = draft.types.matching(&patterns, &wanted).unwrap_or_default();
        let widths = bindings
            .iter()
            .filter(|(_, ty)| draft.types.count(*ty).is_some());
        let widths: Bindings = widths.copied().collect();
        signature.needs.iter().all(|need| {
            let names_width =
                need::substitute(&mut draft.types, need, &widths) != opened(&mut draft.types, need);
            let need = need::substitute(&mut draft.types, need, &bindings);
            !names_width || may_be_met(draft, solver, &need)
        })
    })
}

fn may_be_met(draft: &mut Draft, solver: Solver, need: &Need) -> bool {
    if need.args.iter().any(|&arg| draft.types.has_hole(arg)) {
        need.predeclared().is_some()
            || !rivals_of(&mut draft.types, solver.instances, need).is_empty()
    } else {
        solver.meets(draft, need)
    }
}

fn overlap(
    draft: &Draft,
    behaviors: &Behaviors,
    node: NodeId,
    need: &Need,
    rival: &Instance,
) -> Diagnostic {
    let (text, other) = (
        behaviors.need_text(&draft.types, need),
        behaviors.need_text(&draft.types, &rival.need),
    );
    let error = if rival.need == *need {
        draft.error(node, format!("the instance `{text}` is declared twice"))
    } else {
        let message = format!("the instances `{text}` and `{other}` overlap");
        draft.coded("E0225", node, message)
    };
    error
        .related(draft.header_span(rival.node), "the other instance")
        .hint("there is one instance for each behavior and type: remove one")
}

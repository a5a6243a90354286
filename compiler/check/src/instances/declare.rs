//! Reads the instances that a program declares, and checks them against their behavior.

use super::solver::Solver;
use super::table::{Instance, Instances, Level};
use crate::context::Context;
use crate::declared::behaviors::{Behaviors, VerbId};
use crate::declared::functions::Signatures;
use crate::declared::need::{self, Need};
use crate::draft::Draft;
use crate::errors::listed;
use crate::names::lookup::Names;
use crate::names::type_names;
use resid_graph::{Kind, NodeId, Origin, Rule};

use super::overlap;

/// The instances of a program.
pub(crate) fn read_instances(draft: &mut Draft, signatures: &Signatures) -> Instances {
    let mut instances = Instances::default();
    let mut sharing_widths = Vec::new();
    let context = Context::default();
    for &node in &signatures.definitions.modules.declarations {
        if draft.graph.kind(node) != Kind::Instance {
            continue;
        }
        let solver = Solver {
            instances: &instances,
            signatures,
            context: &context,
        };
        let Some(instance) = read_instance(draft, solver, node) else {
            continue;
        };
        match overlap::conflict(draft, solver, &instance) {
            Ok(rivals) => {
                let position = instances.all.len();
                sharing_widths.extend(rivals.into_iter().map(|rival| (position, rival)));
                instances.add(&draft.types, instance);
            }
            Err(error) => draft.report_on_header(node, *error),
        }
    }
    let solver = Solver {
        instances: &instances,
        signatures,
        context: &context,
    };
    overlap::refuse_shared_widths(draft, solver, &sharing_widths);
    instances
}

fn read_instance(draft: &mut Draft, solver: Solver, node: NodeId) -> Option<Instance> {
    let written = draft.operand(node, 0);
    let bindings = type_names::parameters_named_in(draft, draft.operands(written));
    let reader = solver
        .signatures
        .definitions
        .reader_at(draft, node, &bindings);
    let need = solver
        .signatures
        .behaviors
        .resolve_need(draft, reader, written)?;
    let functions = instance_functions(draft, solver, reader.names, node, &need);
    let level = match draft.origin(node) {
        Origin::Application => Level::Application,
        _ => Level::Library,
    };
    if level == Level::Library && !is_own(draft, node, &need) {
        let text = solver.signatures.behaviors.need_text(&draft.types, &need);
        let error = draft
            .coded("E0224", node, format!("a library cannot declare `{text}`"))
            .label("it owns neither the behavior nor the type")
            .hint("declare it in the application, or wrap the value in a type of this package");
        draft.report_on_header(node, error);
    }
    Some(Instance {
        node,
        need,
        level,
        functions: functions.unwrap_or_default(),
    })
}

/// Whether the package of an instance declares its behavior, or some part of its types.
fn is_own(draft: &Draft, instance: NodeId, need: &Need) -> bool {
    let mut declarations = Vec::from_iter(draft.graph.def(draft.operand(instance, 0)));
    let mut pending = need.args.clone();
    while let Some(ty) = pending.pop() {
        declarations.extend(draft.types.declaration_of(ty));
        pending.extend(draft.types[ty].arguments());
    }
    let package = draft.origin(instance);
    declarations
        .into_iter()
        .any(|declaration| draft.origin(declaration) == package)
}

/// The function for each verb, each checked against the verb's types.
fn instance_functions(
    draft: &mut Draft,
    solver: Solver,
    names: Names,
    node: NodeId,
    need: &Need,
) -> Option<Vec<NodeId>> {
    let verbs: Vec<_> = solver.signatures.behaviors.all[need.behavior]
        .verbs
        .iter()
        .map(|(name, _)| name.clone())
        .collect();
    let mut chosen = vec![None; verbs.len()];
    for choice in draft.operands(node).into_iter().skip(1) {
        let (verb, reference) = match draft.graph.kind(choice) {
            Kind::FInit => (
                verbs
                    .iter()
                    .position(|verb| verb == draft.graph.name_text(choice)),
                draft.operand(choice, 0),
            ),
            _ if verbs.len() == 1 => (Some(0), choice),
            _ => break,
        };
        let (behaviors, behavior) = (solver.signatures.behaviors, need.behavior);
        let declared =
            verb.and_then(|verb| behaviors.declaration_of(draft.graph, VerbId { behavior, verb }));
        if let Some(declaration) = declared.filter(|_| choice != reference) {
            draft.graph.set_meaning(choice, declaration);
        }
        if verb.is_none_or(|verb| chosen[verb].replace(reference).is_some()) {
            let fault = if verb.is_some() {
                "is given twice"
            } else {
                "is not a verb of this behavior"
            };
            let error = draft.error(choice, format!("{} {fault}", draft.quoted_name(choice)));
            draft.report(
                choice,
                error.hint(format!("name each of {} once", listed(&verbs))),
            );
            return None;
        }
    }
    let Some(references) = chosen.into_iter().collect::<Option<Vec<_>>>() else {
        let form: Vec<_> = verbs.iter().map(|verb| format!(".{verb} = f")).collect();
        let error = draft.error(node, format!("this instance must give {}", listed(&verbs)));
        draft.report(
            node,
            error.hint(format!(
                "write `{} = {{ {} }};`",
                solver.signatures.behaviors.need_text(&draft.types, need),
                form.join(", ")
            )),
        );
        return None;
    };
    let functions: Vec<_> = references
        .into_iter()
        .enumerate()
        .map(|(verb, reference)| {
            let function = names.function_named(draft, reference)?;
            if solver.fit(draft, function, need, verb).is_none() {
                let error = solver.unfit(draft, reference, function, need, verb);
                draft.report(reference, error);
                return None;
            }
            Some(function)
        })
        .collect();
    functions.into_iter().collect()
}

/// Notes in the graph each instance that replaces one of a lower level. A built-in one has no node, so
/// the edge says only that there was one.
pub(crate) fn record_replacements(draft: &mut Draft, behaviors: &Behaviors, instances: &Instances) {
    for instance in &instances.all {
        let is_lower = |&rival: &usize| instances.all[rival].level < instance.level;
        let rivals = instances.candidates_for(&mut draft.types, &instance.need);
        if need::has_built_in(&draft.types, &instance.need) || rivals.iter().any(is_lower) {
            let name = draft
                .graph
                .intern(&behaviors.need_text(&draft.types, &instance.need));
            let replacement = draft.graph.add_derived(instance.node, Rule::Replaces, &[]);
            draft.graph.set_name(replacement, Some(name));
            draft
                .graph
                .set_def(replacement, instance.functions.first().copied());
        }
    }
}

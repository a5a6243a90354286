//! Gives each node of a parsed graph its meaning: a type, a def, an op and inputs.
//!
//! The declarations are read first (`names`, `declared`, `instances`). A body is then checked in one
//! `walk` that passes expected types down, while its `rules` spell out whatever is implicit. A generic
//! body is checked once with its parameters opaque, and again in each of its `copies`. The passes of
//! `flow` then read the ops. docs/architecture.md gives the order in which these import each other.
//!
//! Invariant: a faulty expression has the type `TypeId::NONE`, which fits everywhere, so one fault
//! gives one error.

mod bodies;
mod builders;
mod context;
mod copies;
mod declared;
mod draft;
mod emit;
mod entry;
mod errors;
mod flow;
mod instances;
mod names;
mod rules;
mod types;
mod unread;
mod validity;
mod values;
pub mod vocabulary;
mod walk;
mod written;

use bodies::Bodies;
use declared::behaviors::Behaviors;
use declared::functions::Signatures;
use declared::reader::Definitions;
use draft::Draft;
use names::lookup::Names;
use resid_graph::{Diagnostic, Entry, Graph, NodeId, Op};
use unread::Unread;

/// Checks a program, whose main file is the first of `units`, and fills `Graph::program`. The errors
/// are in source order, and the nodes that they blame are `invalid`.
pub fn check(graph: &mut Graph, units: &[NodeId], entry: Entry) -> Vec<Diagnostic> {
    graph.program.units = units.to_vec();
    let mut draft = Draft::new(graph);
    draft.unread = Unread::of(draft.graph);
    with_declarations(&mut draft, |draft, mut bodies| {
        let signatures = bodies.signatures;
        let modules = signatures.definitions.modules;
        instances::declare::record_replacements(draft, signatures.behaviors, bodies.instances);
        for module in 0..units.len() {
            Names::new(modules, module).check_imports(draft);
        }
        bodies.check_declarations(draft);
        bodies.check_copies(draft);
        draft.graph.program.entries = entry::entries(draft, signatures, &entry);
        flow::check(
            draft,
            modules,
            &bodies.shows,
            &bodies.copies,
            &bodies.functions,
        );
        validity::complete_shapes(draft);
        validity::refuse_closure_keys(draft, draft.graph.ids());
        copies::retire_templates(draft, bodies.copies.templates);
        draft.graph.program.functions = bodies.functions;
    });
    draft.finish()
}

/// The same for a program that already has these errors, from its parsing. They stay in source order.
pub fn check_loaded(
    graph: &mut Graph,
    units: &[NodeId],
    entry: Entry,
    errors: &mut Vec<Diagnostic>,
) {
    let has_others = !errors.is_empty();
    errors.extend(check(graph, units, entry));
    if has_others {
        errors.sort_by_key(|error| error.span);
    }
}

/// Checks one parsed expression in the scope of a function of a checked graph, which may have been
/// read from its file. It gives a new `Function` whose formals are `variables` and whose body is the
/// expression. Private functions of every module can be called, and capabilities are not checked.
pub fn check_expression(
    graph: &mut Graph,
    expression: NodeId,
    function: NodeId,
    variables: &[NodeId],
) -> Result<NodeId, Vec<Diagnostic>> {
    let mut draft = Draft::new(graph);
    let checked = with_declarations(&mut draft, |draft, mut bodies| {
        let context = context::of_checked_function(draft, bodies.signatures, function);
        let body = bodies
            .walk(&context)
            .typed_expression(draft, expression, variables);
        bodies.check_copies(draft);
        validity::complete_shapes(draft);
        validity::refuse_closure_keys(draft, Vec::from_iter(draft.graph.descendants(body)));
        let inputs = [variables, &[body]].concat();
        emit::helper(draft, expression, Op::Function, draft.ty(body), &inputs)
    });
    let errors = draft.finish();
    if errors.is_empty() {
        Ok(checked)
    } else {
        Err(errors)
    }
}

/// Reads the declarations of `Graph::program`'s units, which never change after that.
fn with_declarations<T>(draft: &mut Draft, work: impl FnOnce(&mut Draft, Bodies) -> T) -> T {
    let modules = names::index(draft);
    let definitions = Definitions::new(&modules);
    declared::members::read_types(draft, &definitions);
    let mut behaviors = Behaviors::default();
    behaviors.declare_all(draft, &definitions);
    let signatures = Signatures::new(&definitions, &behaviors);
    let instances = instances::declare::read_instances(draft, &signatures);
    work(draft, Bodies::new(&signatures, &instances))
}

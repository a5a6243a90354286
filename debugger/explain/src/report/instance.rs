//! Which instance a verb, an operator, a hole or a generic call chose.

use std::cell::OnceCell;

use resid_graph::{Graph, Kind, NodeId, Op, Rule};
use rustc_hash::FxHashMap;

use crate::describe::{Place, excerpt};
use crate::forms::{construct, parts};

/// How far under an operator checking puts the call of its instance, at most.
const IMPLICIT_LEVELS: usize = 4;

/// The program's declarations of instances, found on first need.
#[derive(Default)]
pub(super) struct Instances(OnceCell<Declared>);

#[derive(Default)]
struct Declared {
    /// For each parsed function, the declarations that name it.
    by_function: FxHashMap<NodeId, Vec<NodeId>>,
    /// For a declaration that overrides a built-in instance, the node that records this.
    overrides: FxHashMap<NodeId, NodeId>,
}

impl Instances {
    fn declared(&self, graph: &Graph) -> &Declared {
        self.0.get_or_init(|| {
            let mut declared = Declared::default();
            for node in graph
                .saved_ids()
                .filter(|&it| graph.kind(it) == Kind::Instance)
            {
                if let Some(derive) = graph.derive(node) {
                    declared.overrides.insert(derive.from, node);
                    continue;
                }
                for &given in graph.operands(node).iter().skip(1) {
                    let reference = graph.operands(given).first().copied().unwrap_or(given);
                    if let Some(function) = graph.def(reference) {
                        declared.by_function.entry(function).or_default().push(node);
                    }
                }
            }
            declared
        })
    }

    /// The node that records that a declaration overrides a built-in instance.
    pub fn overriding(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let is_instance = graph.kind(node) == Kind::Instance;
        is_instance.then(|| self.declared(graph).overrides.get(&node).copied())?
    }

    /// What an operation came to mean, if the source does not say.
    pub fn choice(&self, graph: &Graph, operation: NodeId) -> Option<String> {
        let callee = match graph.op(operation) {
            Op::Call | Op::Sort { .. } => graph.def(operation)?,
            Op::Format => graph
                .program
                .show_instance(graph.ty(*graph.inputs(operation).first()?))?,
            _ => return built_in_choice(graph, operation),
        };
        let (checked, function) = (graph.checked(callee), graph.origin(callee));
        let written = graph.name_text(graph.origin(operation));
        let is_named = written.rsplit('.').next() == Some(graph.name_text(function));
        if is_named && checked == function || graph.kind(function) != Kind::Fn {
            return None;
        }
        let is_override = graph.derivation(operation).any(|form| {
            graph
                .derive(form)
                .is_some_and(|derive| derive.rule == Rule::Replaces)
        });
        let declarations = (!is_named).then(|| self.declared(graph).by_function.get(&function));
        let signature = signature(graph, callee);
        Some(match declarations.flatten().map(Vec::as_slice) {
            _ if is_override => format!("chose the instance {signature}, which `using` names"),
            Some(&[only]) => {
                let (text, place) = (excerpt(graph, only), Place::of(graph, only));
                format!("chose the instance {signature}, by `{text}` at {place}")
            }
            _ => format!(
                "chose the instance {signature} at {}",
                Place::of(graph, function)
            ),
        })
    }
}

/// A call by name that checking spelled out without any function of the program.
fn built_in_choice(graph: &Graph, operation: NodeId) -> Option<String> {
    let written = graph.origin(operation);
    let is_call = matches!(graph.kind(written), Kind::Call | Kind::MCall);
    let is_spelled_out =
        graph.op(operation) == Op::Pass && !implicit_parts(graph, operation, operation).is_empty();
    let name = graph.name_text(written);
    (is_call && is_spelled_out).then(|| format!("chose the built-in `{name}`"))
}

/// The call that checking put under a verb or an operator, to reach the instance that it chose.
pub(super) fn implicit_call(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let mut level = vec![node];
    for _ in 0..IMPLICIT_LEVELS {
        level = Vec::from_iter(
            level
                .iter()
                .flat_map(|&user| implicit_parts(graph, user, node)),
        );
        let is_call = |&&part: &&NodeId| graph.op(construct(graph, part)) == Op::Call;
        if let Some(&call) = level.iter().find(is_call) {
            return Some(call);
        }
    }
    None
}

/// Those parts of `user` that checking made for `whole`.
fn implicit_parts(graph: &Graph, user: NodeId, whole: NodeId) -> Vec<NodeId> {
    let mut parts = parts(graph, user);
    parts.retain(|&part| {
        let derive = graph.derive(graph.checked(part));
        derive.is_some_and(|derive| derive.from == graph.checked(whole))
    });
    parts
}

/// Such as `largest(List(Int))`. An instance of a generic function also gets its node, as two can
/// differ in nothing but a `using`.
pub(super) fn signature(graph: &Graph, function: NodeId) -> String {
    let params = graph.inputs(function).iter().copied();
    let params = params.filter(|&input| graph.op(input) == Op::Param);
    let types = Vec::from_iter(params.map(|param| graph.types.text(graph.ty(param)))).join(", ");
    let (checked, written) = (graph.checked(function), graph.origin(function));
    let name = graph.name_text(written);
    if checked == written {
        format!("{name}({types})")
    } else {
        format!("{name}({types}) {checked}")
    }
}

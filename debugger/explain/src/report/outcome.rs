//! What became of a node in one body, in words: by which rule, from what, or why not.

use resid_graph::{Graph, NodeId, Op, Provenance, Reason, Rule, State, TypeId};
use serde::Serialize;

use super::instance::{implicit_call, signature};
use super::{Depth, Link, Reporter};
use crate::advice::explanation;
use crate::bodies::{construct, folding, is_copy};
use crate::cause::Cause;
use crate::describe::{Described, brief, counted, value_text};
use crate::here::status;
use crate::known::{Known, folded_how, reliance};
use crate::sharing;

/// A longer derivation or chain is cut, unless all of it is asked for.
const ROWS_SHOWN: usize = 12;

#[derive(Default, Serialize)]
pub(super) struct Outcome {
    /// Which body this is, unless it is the only one and a general one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Each form that the node then took.
    pub forms: Vec<Link>,
    /// Whole sentences.
    pub remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tail_call: Option<bool>,
    /// The known values that it came from or relies on, nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<Known>,
    #[serde(skip)]
    pub omitted_known: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
}

impl Reporter<'_> {
    /// The outcome of a node whose last form is `result`, or which was dropped.
    pub(super) fn outcome(
        &mut self,
        node: NodeId,
        result: Option<NodeId>,
        body: Option<String>,
        depth: Depth,
    ) -> Outcome {
        let graph = self.graph;
        let mut outcome = Outcome {
            body,
            ..Outcome::default()
        };
        let Some(result) = result else {
            outcome.remarks.push("dropped: it can never run".to_owned());
            return outcome;
        };
        outcome.forms = later_forms(graph, node, result);
        if graph.op(result).is_function() {
            outcome.remarks = self.function_remarks(result);
            return outcome;
        }
        let call = implicit_call(graph, result);
        let doer = call.filter(|_| graph.op(construct(graph, result)) == Op::Pass);
        outcome
            .remarks
            .extend(verdict(graph, doer.unwrap_or(result), depth));
        outcome.remarks.extend(rewrites(graph, result));
        outcome
            .remarks
            .extend(sharing::remarks(&mut self.bodies, result));
        if let Some(call) = call {
            let written = graph.checked(result);
            outcome.forms.extend(later_forms(graph, written, call));
        }
        self.add_call(&mut outcome, call.unwrap_or(result));
        if depth == Depth::Full && !matches!(graph.op(result), Op::Block | Op::None) {
            outcome.known = reliance(&mut self.bodies, result, &[]).known;
            outcome.known.retain(|known| known.node != result);
            let shown = self.limits.or(ROWS_SHOWN);
            outcome.omitted_known = outcome.known.len().saturating_sub(shown);
            outcome.known.truncate(shown);
            if graph.reason(result).is_some() {
                outcome.causes = self.causes.causes(&mut self.bodies, result, shown);
            }
        }
        outcome
    }

    /// Such as `the general body of pad` or `the copy pad__rs1 (left = true)`.
    pub(super) fn body_label(&self, function: NodeId) -> String {
        let graph = self.graph;
        let name = graph.name_text(graph.origin(function));
        if is_copy(graph, function) {
            let symbol = self.symbol(function).unwrap_or(name);
            return format!("the copy {symbol} ({})", baked_arguments(graph, function));
        }
        if graph.derive(graph.checked(function)).is_some() {
            return format!("the instance {}", signature(graph, function));
        }
        format!("the general body of {name}")
    }

    fn function_remarks(&self, function: NodeId) -> Vec<String> {
        let graph = self.graph;
        let mut remarks = Vec::new();

        if graph
            .derive(function)
            .is_some_and(|it| it.rule == Rule::Accumulate)
        {
            remarks.push("became a worker that appends to its text in place (accumulate)".into());
        }
        match self.symbol(function) {
            Some(symbol) => remarks.push(format!("runs at run time, as `{symbol}`")),
            None if graph.program.residual.is_none() => {}
            None => remarks.push("has no machine code: no call of it is left".to_owned()),
        }
        remarks
    }

    /// Says which code a call reaches, what evaluating it cost, and whether it is a tail call.
    fn add_call(&self, outcome: &mut Outcome, result: NodeId) {
        let graph = self.graph;
        let call = construct(graph, result);
        outcome.steps = graph
            .derivation(result)
            .find_map(|it| graph.steps_spent(it));
        outcome.remarks.extend(self.instances.choice(graph, call));
        let callee = graph.def(call).filter(|_| graph.op(call) == Op::Call);
        if let Some(copy) = callee.filter(|&callee| is_copy(graph, callee)) {
            outcome
                .remarks
                .push(format!("calls {}", self.body_label(copy)));
        }
        if let Some(steps) = outcome.steps {
            let spent = counted(steps, "step");
            outcome.remarks.push(format!("budget spent: {spent}"));
        }
        if matches!(graph.op(call), Op::Call | Op::CallClosure) {
            let is_tail = graph.is_tail_call(call);
            outcome.tail_call = Some(is_tail);
            outcome.remarks.push(String::from(match is_tail {
                true => "a tail call: it reuses its caller's frame",
                false => "not a tail call",
            }));
        }
    }
}

/// The nodes after `node` on the way to `result`, oldest first.
fn later_forms(graph: &Graph, node: NodeId, result: NodeId) -> Vec<Link> {
    let later = graph.derivation(result).take_while(|&form| form != node);
    let mut forms = Vec::from_iter(later.map(|form| Link {
        relation: match graph.derive(form).map(|derive| derive.rule) {
            Some(Rule::Instantiate) => "instantiated as",
            Some(Rule::Replaces) => "replaced by",
            Some(Rule::Elaborate) => "elaborated as",
            _ => "reduced to",
        },
        node: Described::of(graph, form),
    }));
    forms.reverse();
    forms
}

/// Whether the node is known, and how; or what it waits for.
fn verdict(graph: &Graph, node: NodeId, depth: Depth) -> Option<String> {
    let value = value_text(graph, node);
    let is = value.map_or("is done".to_owned(), |value| format!("is {value}"));
    if let Some(provenance) = graph.provenance(node) {
        let call = provider_call(graph, provenance);
        return Some(format!(
            "{is}: the compiler asked {call} under a grant (eval)"
        ));
    }
    if let Some(derive) = folding(graph, node) {
        if depth == Depth::Brief && derive.rule == Rule::Known {
            return None;
        }
        let how = folded_how(derive.rule);
        return Some(format!("{is}: {how} ({})", derive.rule.name()));
    }
    let is_baked = graph.op(node) == Op::Param && graph.state(node) == State::Known;
    match (graph.state(node), graph.reason(node)) {
        (State::Invalid, _) => Some("has an error, which `residc` reports".to_owned()),
        _ if is_baked => Some(format!("{is}: baked into this copy (specialize)")),
        (_, Some(Reason::Unknown(_) | Reason::Effect(_)) | None) if depth == Depth::Brief => None,
        (_, Some(_)) if depth == Depth::Brief => Some(explanation(graph, node).0),
        (State::Known, _) if graph.op(node) == Op::Const => Some(format!("{is}, as written")),
        (State::Known, _) => Some(format!("{is} at compile time")),
        _ => Some(format!("is left for run time: {}", status(graph, node))),
    }
}

/// The rules that changed a node without making it a constant.
fn rewrites(graph: &Graph, node: NodeId) -> impl Iterator<Item = String> {
    let forms = graph.derivation(node);
    let forms = forms.filter(|&form| !graph.op(form).is_constant());
    let rewrite = |form| {
        let rule = graph.derive(form)?.rule;
        let what = match (rule, graph.op(form)) {
            (Rule::Select, _) => "its choice was made at compile time",
            (Rule::Concat, _) => "the known pieces at its end were joined",
            (Rule::Comptime, _) => "it was reported while compiling, and prints nothing later",
            (Rule::Accumulate, Op::Call) => "calls the worker that appends in place",
            (Rule::Accumulate, _) => "appends in place",
            (Rule::Specialize, Op::ValueBlock) => "split into a call for each known case",
            _ => return None,
        };
        Some(format!("{what} ({})", rule.name()))
    };
    forms.filter_map(rewrite).take(1)
}

fn provider_call(graph: &Graph, provenance: &Provenance) -> String {
    let arguments = provenance.arguments.iter();
    let arguments = arguments.map(|argument| brief(graph, argument, TypeId::STR));
    let arguments = Vec::from_iter(arguments).join(", ");
    format!("{}({arguments})", provenance.verb.name())
}

/// Such as `left = true, width = 8`.
fn baked_arguments(graph: &Graph, copy: NodeId) -> String {
    let formals = graph.inputs(copy).iter().copied();
    let formals = formals.filter(|&formal| graph.op(formal).is_variable());
    let baked = formals.filter_map(|formal| {
        let name = graph.name_text(formal);
        value_text(graph, formal).map(|value| format!("{name} = {value}"))
    });
    let baked = Vec::from_iter(baked).join(", ");
    if baked.is_empty() {
        return "what its callers know".to_owned();
    }
    baked
}

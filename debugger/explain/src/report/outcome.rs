//! What became of a node in one body, in words: by which rule, from what, or why not.

use resid_graph::{Graph, Kind, NodeId, Op, Provenance, Reason, Rule, State, TypeId};
use serde::Serialize;

use super::code::baked_formals;
use super::ingredient::{Mention, made_from};
use super::instance::implicit_call;
use super::{Depth, Link, Reporter};
use crate::advice::explanation;
use crate::body::Gap;
use crate::cause::Cause;
use crate::describe::{Described, brief, counted, encloses, excerpt, state_name, value_text};
use crate::forms::{construct, folding, is_copy};
use crate::known::{Known, folded_how, reliance};
use crate::waiting::{reason, status};

/// A longer derivation or chain is cut, unless all of it is asked for.
const ROWS_SHOWN: usize = 12;
/// The state of a node that a body has lost.
const DROPPED: &str = "dropped";
/// The state of a node that would wait, but whose code the program does without.
const NO_CODE: &str = "no-code";

#[derive(Default, Serialize)]
pub(super) struct Outcome {
    /// Which body this is, unless it is the only one and a general one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// What is baked into that body.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baked: Vec<Baked>,
    /// The node's last form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<NodeId>,
    /// The state of that, or `DROPPED` or `NO_CODE`.
    state: &'static str,
    /// Each form that the node then took.
    pub forms: Vec<Link>,
    /// Whole sentences.
    pub remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tail_call: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    made_from: Vec<Mention>,
    /// Of a function: the calls that reach this body, and those that were folded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Mention>,
    /// The known values that it came from or relies on, nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<Known>,
    #[serde(skip)]
    pub omitted_known: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub more_causes: bool,
}

/// An argument that is part of a copy.
#[derive(Serialize)]
pub(super) struct Baked {
    /// The copy's parameter.
    id: NodeId,
    /// Such as `left = true`.
    text: String,
    /// The first call that gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Mention>,
}

impl Outcome {
    /// The outcome of a node in a body that has lost it.
    pub(super) fn dropped(graph: &Graph, gap: Option<Gap>) -> Self {
        let (decider, why) = match gap {
            Some(Gap::RuledOut(subject)) => {
                let text = excerpt(graph, subject);
                let why = match value_text(graph, subject) {
                    Some(value) => format!("this branch can never run, as `{text}` is {value}"),
                    None => format!("this branch can never run, given the facts on `{text}`"),
                };
                (Some(subject), why)
            }
            Some(Gap::After(exit)) => {
                let text = excerpt(graph, exit);
                (
                    Some(exit),
                    format!("it can never run, as `{text}` always leaves"),
                )
            }
            Some(Gap::SharedLambda) | None => (None, "it can never run".to_owned()),
        };
        Self {
            made_from: Vec::from_iter(decider.map(|node| Mention::of(graph, node))),
            ..Self::saying(DROPPED, format!("dropped: {why}"))
        }
    }

    fn saying(state: &'static str, remark: String) -> Self {
        Self {
            state,
            remarks: vec![remark],
            ..Self::default()
        }
    }
}

impl Reporter<'_> {
    /// The outcome of a node whose last form is `result`, which lies in this code if that is known.
    pub(super) fn outcome(
        &mut self,
        node: NodeId,
        result: NodeId,
        code: Option<NodeId>,
        depth: Depth,
    ) -> Outcome {
        let graph = self.graph;
        let waits = matches!(graph.state(result), State::Residual | State::Effect);
        let is_function = graph.op(result).is_function();
        let code = code.filter(|_| !self.explains_unused_code);
        let left_out =
            code.filter(|&code| (waits || is_function) && self.codes.is_left_out(graph, code));
        let mut outcome = Outcome {
            result: Some(result),
            state: left_out.map_or(state_name(graph.state(result)), |_| NO_CODE),
            forms: later_forms(graph, node, result),
            ..Outcome::default()
        };
        if is_function {
            outcome.remarks = self.codes.remarks(graph, result);
            if depth == Depth::Full {
                let calls = self.causes.callers(graph).calls_of(result).iter();
                outcome.calls = calls.map(|&call| Mention::of(graph, call)).collect();
            }
            return outcome;
        }
        let call = implicit_call(graph, result);
        let doer = call.filter(|_| graph.op(construct(graph, result)) == Op::Pass);
        outcome.remarks.extend(match left_out {
            Some(code) => (depth == Depth::Full).then(|| left_no_code(graph, code)),
            None => verdict(graph, doer.unwrap_or(result), depth),
        });
        outcome.remarks.extend(rewrites(graph, result));
        outcome
            .remarks
            .extend(self.shared.remarks(&mut self.bodies, result));
        if let Some(call) = call {
            let written = graph.checked(result);
            outcome.forms.extend(later_forms(graph, written, call));
        }
        self.add_call(&mut outcome, call.unwrap_or(result));
        if depth == Depth::Full && graph.op(result) != Op::Block {
            self.add_sources(&mut outcome, result);
            if waits && left_out.is_none() {
                let steps = self.limits.or(ROWS_SHOWN);
                (outcome.causes, outcome.more_causes) =
                    self.causes.causes(&mut self.bodies, result, steps);
            }
        }
        outcome
    }

    /// The outcome of a node that no body holds. It may lie within a function that has some.
    pub(super) fn outcome_outside_bodies(
        &mut self,
        node: NodeId,
        has_bodies: bool,
        depth: Depth,
    ) -> Option<Outcome> {
        let graph = self.graph;
        if self.codes.is_in_attempt(graph, node) {
            let remark = "left no code: it belongs to a copy that was tried and dropped";
            return Some(Outcome::saying(NO_CODE, remark.to_owned()));
        }
        if graph.op(node) != Op::None {
            return Some(self.outcome(node, node, None, depth));
        }
        let waits = matches!(graph.state(node), State::Residual | State::Effect);
        if depth == Depth::Brief || !waits || graph.kind(node) == Kind::Unit {
            return None;
        }
        if !has_bodies && graph.program.residual.is_some() && is_in_function(graph, node) {
            let remark = "left no code: no call gives this generic function its types";
            return Some(Outcome::saying(NO_CODE, remark.to_owned()));
        }
        let state = state_name(graph.state(node));
        Some(Outcome {
            result: Some(node),
            made_from: made_from(&mut self.bodies, &mut self.causes, node),
            ..Outcome::saying(state, "does not run by itself".to_owned())
        })
    }

    /// Says of which body an outcome speaks.
    pub(super) fn name_body(&self, outcome: &mut Outcome, function: NodeId, depth: Depth) {
        let graph = self.graph;
        outcome.body = Some(self.codes.label(graph, function));
        if is_copy(graph, function) && depth == Depth::Full {
            let call = self.causes.callers(graph).calls_of(function).first();
            let baked = |(id, text)| Baked {
                id,
                text,
                call: call.map(|&call| Mention::of(graph, call)),
            };
            outcome.baked = Vec::from_iter(baked_formals(graph, function).into_iter().map(baked));
        }
    }

    fn add_sources(&mut self, outcome: &mut Outcome, result: NodeId) {
        outcome.made_from = made_from(&mut self.bodies, &mut self.causes, result);
        if !self.limits.without_known {
            outcome.known = reliance(&mut self.bodies, result, &[]).known;
            outcome.known.retain(|known| known.node != result);
            let shown = self.limits.or(ROWS_SHOWN);
            outcome.omitted_known = outcome.known.len().saturating_sub(shown);
            outcome.known.truncate(shown);
        }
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
                .push(format!("calls {}", self.codes.label(graph, copy)));
        }
        outcome
            .remarks
            .extend(missed_copy(graph, call).map(str::to_owned));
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

/// Why a call has less baked in than it knows, if that is not also why it waits.
fn missed_copy(graph: &Graph, call: NodeId) -> Option<&'static str> {
    match graph
        .reason(call)
        .filter(|&it| Some(it) != reason(graph, call))?
    {
        Reason::Whistle => Some("is the next round of a loop that run-time data ends"),
        _ => Some("gets no copy of its own: the budget for specialised copies ran out"),
    }
}

fn left_no_code(graph: &Graph, code: NodeId) -> String {
    let function = match graph.name_text(graph.origin(code)) {
        "" => "this lambda".to_owned(),
        name => format!("`{name}`"),
    };
    format!("left no code here: each call of {function}, if any, was folded or goes to a copy")
}

fn is_in_function(graph: &Graph, node: NodeId) -> bool {
    let mut declarations = graph
        .program
        .units
        .iter()
        .flat_map(|&it| graph.operands(it));
    declarations.any(|&it| graph.kind(it) == Kind::Fn && encloses(graph.span(it), graph.span(node)))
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
    match (graph.state(node), reason(graph, node)) {
        (State::Invalid, _) => Some("has an error".to_owned()),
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

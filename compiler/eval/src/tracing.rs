//! Makes the trace of an evaluation that has failed: its stack, and the operands that were at fault.

use crate::machine::Session;
use crate::{Budget, Control, Fragment, Frame, Frames, Halt, Observer, Reading};
use resid_graph::{Builtin, Ending, Graph, NodeId, Op, Trace, TracedCall};
use resid_graph::{TypeId, UnaryOp, Value};

/// How many frames are kept at each end of a deep stack.
const INNER_FRAMES: usize = 5;
const OUTER_FRAMES: usize = 3;
const MOST_OPERANDS: usize = 8;
const VALUE_BYTES: usize = 60;
const MESSAGE_BYTES: usize = 1024;

/// The trace of a halt among these frames. Its operands and its host are yet to be filled in.
pub(crate) fn outline(
    graph: &Graph,
    root: NodeId,
    frames: Frames,
    outside: usize,
    halt: &Halt,
) -> Option<Trace> {
    let ending = match halt {
        Halt::Abort { message, .. } => {
            Ending::Abort(message[..message.floor_char_boundary(MESSAGE_BYTES)].to_owned())
        }
        Halt::Loop => Ending::Loop,
        Halt::Budget(kind) => Ending::Budget(*kind),
        Halt::Ended => Ending::Interrupt,
        _ => return None,
    };
    let count = frames.len().saturating_sub(outside);
    let calls = frames.iter().rev().take(count).enumerate();
    let calls = calls.filter(|&(index, _)| index < INNER_FRAMES || index + OUTER_FRAMES >= count);
    let call = |(index, frame): (usize, Frame)| TracedCall {
        index: index as u64,
        function: frame.function(),
        node: frame.node(),
        arguments: arguments(graph, frame),
    };
    Some(Trace {
        ending,
        root,
        host: root,
        place: frames.top().map_or(root, |frame| frame.node()),
        operands: Vec::new(),
        calls: calls.map(call).collect(),
        steps: frames.steps(),
        costs: Vec::new(),
    })
}

fn arguments(graph: &Graph, frame: Frame) -> String {
    let params = graph.params(frame.function()).iter();
    let argument = |&param: &NodeId| {
        let value = match frame.variable(param) {
            Some(Reading::Value(value)) if is_whole(&value) => {
                value.quote(graph, graph.ty(param), VALUE_BYTES)
            }
            _ => "<moved>".to_owned(),
        };
        format!("{} = {value}", graph.name_text(param))
    };
    let shown = params.filter(|&&param| !graph.is_hidden(param));
    Vec::from_iter(shown.map(argument)).join(", ")
}

/// Whether nothing has been moved out of as much of a value as is shown.
fn is_whole(value: &Value) -> bool {
    let mut parts = vec![value];
    for position in 0..VALUE_BYTES {
        match parts.get(position).copied() {
            Some(Value::Void) => return false,
            Some(Value::Record(inner) | Value::Variant(_, inner)) => parts.extend(&inner[..]),
            _ => {}
        }
    }
    true
}

/// Runs a fragment that is known to fail, now keeping the values of its variables.
pub(crate) fn run(graph: &Graph, session: &mut Session, fragment: &Fragment) -> Option<Trace> {
    let mut tracer = Tracer {
        graph,
        fragment: Some(fragment),
        trace: None,
    };
    fragment.run_in(graph, session, None, &mut tracer).err()?;
    tracer.trace
}

struct Tracer<'a> {
    graph: &'a Graph,
    /// Absent if no trace is wanted.
    fragment: Option<&'a Fragment>,
    trace: Option<Trace>,
}

impl Observer for Tracer<'_> {
    fn enter(&mut self, _: Frames, _: bool) -> Control {
        Control::Recall
    }

    fn stop(&mut self, _: Frames, _: bool) -> Control {
        Control::Continue
    }

    fn leave(&mut self, _: Frames, _: NodeId, _: &Value) -> Control {
        Control::Continue
    }

    fn interrupted(&mut self) -> bool {
        false
    }

    fn fail(&mut self, frames: Frames, halt: &Halt) {
        let (graph, Some(fragment), Some(frame)) = (self.graph, self.fragment, frames.top()) else {
            return;
        };
        self.trace = outline(graph, fragment.root, frames, 1, halt);
        let Some(trace) = &mut self.trace else { return };
        trace.host = fragment.function;
        let &Halt::Abort { node, .. } = halt else {
            return;
        };
        // In a copy, only the reduced node has its operands' values.
        let is_root = frames.len() == 1 && node == graph.checked(fragment.root);
        let failed = if is_root { fragment.root } else { node };
        // An operand took no more than the whole did, unless it never ran.
        let budget = Budget::new(frames.steps() + (1 << 20), 1 << 30, 1 << 20);
        for operand in telling_operands(graph, frame.function(), failed) {
            let text = graph.source_text(operand);
            let value = value_of(graph, frame, operand, budget.clone());
            let value = value.map(|value| value.quote(graph, graph.ty(operand), VALUE_BYTES));
            let mut shown = trace.operands.iter();
            let is_new = shown.all(|&(other, _)| graph.source_text(other) != text);
            let value = value.filter(|value| is_new && value != text);
            trace.operands.extend(value.map(|value| (operand, value)));
        }
    }
}

/// The nodes whose values tell why one failed. A test is plainly false, so its operands stand for it.
fn telling_operands(graph: &Graph, function: NodeId, failed: NodeId) -> Vec<NodeId> {
    let checked = graph.checked(failed);
    let test = match graph.op(failed) {
        Op::Constraint => Some(graph.constraint(checked).condition),
        Op::Builtin(Builtin::Abort) => graph.test_of_abort(function, checked),
        Op::Unwrap => return vec![graph.subject(failed)],
        _ => return Vec::from_iter(graph.inputs(failed).iter().copied().take(MOST_OPERANDS)),
    };
    let (mut pending, mut operands) = (Vec::from_iter(test), Vec::new());
    while let Some(node) = pending.pop().filter(|_| operands.len() < MOST_OPERANDS) {
        let held = graph.def(node).filter(|&it| {
            graph.op(it) == Op::Bind && graph.is_hidden(it) && graph.ty(it) == TypeId::BOOL
        });
        match (graph.op(node), held) {
            (Op::Local, Some(variable)) => pending.push(graph.sole_input(variable)),
            (Op::Binary(op), _) if !op.is_comparison() => operands.push(node),
            (Op::Binary(_) | Op::And | Op::Or | Op::Unary(UnaryOp::Not), _) => {
                pending.extend(graph.inputs(node).iter().rev());
            }
            _ => operands.push(node),
        }
    }
    operands
}

/// No variable ever changes, so an operand can be evaluated again.
fn value_of(graph: &Graph, frame: Frame, operand: NodeId, budget: Budget) -> Option<Value> {
    if let Some(value) = graph.value(operand) {
        return Some(value.clone());
    }
    let mut variables = Vec::new();
    for node in graph.descendants(operand) {
        match (graph.op(node), graph.def(node)) {
            (Op::Try | Op::Return | Op::Break | Op::Continue, _) => return None,
            (Op::Local, Some(variable)) => match frame.variable(variable)? {
                Reading::Value(value) => variables.push((variable, value)),
                Reading::Moved(_) => return None,
            },
            _ => {}
        }
    }
    let fragment = Fragment {
        function: frame.function(),
        statement: operand,
        root: operand,
        variables,
        budget,
    };
    let mut nobody = Tracer {
        graph,
        fragment: None,
        trace: None,
    };
    fragment.run(graph, None, &mut nobody).ok()
}

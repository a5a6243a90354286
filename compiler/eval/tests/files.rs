//! What the evaluator does for each program in `files`.
//!
//! Each call in `main`, whose arguments must be literals, is printed with its result and its cost.
//! The option `steps N` sets the budget of each; `trace` prints what a debugger sees of it instead.

use resid_eval::{Budget, Control, Evaluator, Frames, Halt, Observer, replay};
use resid_file_tests::{Case, check_files};
use resid_graph::{Graph, NodeId, Op, Rule, Value};

const STEPS: u64 = 1_000_000;
const BYTES: u64 = 1 << 24;
const DEPTH: usize = 1000;
const SHOWN_BYTES: usize = 200;

struct Tracer<'a> {
    graph: &'a Graph,
    text: &'a mut String,
}

impl Tracer<'_> {
    fn say(&mut self, frames: Frames<'_>, event: &str) -> Control {
        *self.text += &format!("{}: {event}\n", frames.len());
        Control::Continue
    }
}

impl Observer for Tracer<'_> {
    fn enter(&mut self, frames: Frames<'_>, is_tail: bool) -> Control {
        let name = self.graph.name_text(frames.top().unwrap().function());
        let verb = if is_tail { "jump to" } else { "enter" };
        self.say(frames, &format!("{verb} {name}"))
    }

    fn stop(&mut self, frames: Frames<'_>, is_round: bool) -> Control {
        let text = self.graph.source_text(frames.top().unwrap().node());
        let verb = if is_round { "round" } else { "stop" };
        self.say(frames, &format!("{verb} {}", text.lines().next().unwrap()))
    }

    fn leave(&mut self, frames: Frames<'_>, function: NodeId, result: &Value) -> Control {
        let result = result.show(self.graph, self.graph.ty(function), SHOWN_BYTES);
        self.say(frames, &format!("leave with {result}"))
    }

    fn interrupted(&mut self) -> bool {
        false
    }
}

fn outcome(graph: &Graph, call: NodeId, steps: u64) -> String {
    let literal = |&argument: &NodeId| graph.value(argument).expect("a literal").clone();
    let arguments = graph.call(call).arguments.iter().map(literal).collect();
    let mut budget = Budget::new(steps, BYTES, DEPTH);
    let result = match Evaluator::default().apply(graph, call, arguments, &mut budget) {
        Ok(value) => format!("= {}", value.show(graph, graph.ty(call), SHOWN_BYTES)),
        Err(Halt::Abort { message, node }) => {
            format!("aborts at `{}`: {message}", graph.source_text(node))
        }
        Err(halt) => format!("halts: {halt:?}"),
    };
    let (text, spent) = (graph.source_text(call), budget.spent());
    format!("{text} {result}; {spent} steps\n")
}

fn evaluated(case: &Case) -> String {
    let mut graph = case.valid();
    let nodes = graph.descendants(graph.program.entries[0]);
    let calls = Vec::from_iter(nodes.filter(|&node| graph.op(node) == Op::Call));
    let steps = case
        .options()
        .find_map(|it| it.strip_prefix("steps ")?.parse().ok());
    let mut text = String::new();
    for call in calls {
        if case.options().any(|option| option == "trace") {
            let folded = graph.add_derived(call, Rule::Beta, &[]);
            let (graph, text) = (&graph, &mut text);
            replay(graph, folded, &mut Tracer { graph, text }).unwrap();
        } else {
            text += &outcome(&graph, call, steps.unwrap_or(STEPS));
        }
    }
    text
}

#[test]
fn each_file_is_evaluated_as_its_comments_say() {
    check_files("tests/files", evaluated);
}

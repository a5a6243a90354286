//! The invariants hold for every fixture, and the checker notices when each one is broken.

use resid_graph::{Derive, Graph, NodeId, Op, Problem, Reason, Rule, State};
use resid_graph::{graph_path, violations};
use resid_test_support::{Fixture, Scratch};

use crate::{PRICE, graph_tool};

#[track_caller]
fn assert_sound(build: &Scratch) {
    let report = graph_tool(build, &["--check"]).success();
    assert!(report.ends_with(", 0 violation(s)\n"), "{report}");
}

#[test]
fn every_fixture_is_sound() {
    for fixture in Fixture::all("") {
        println!("{}", fixture.path.display());
        assert_sound(&fixture.build(&[]));
        assert_sound(&fixture.build(&["--profile", "check", "--no-reduce"]));
    }
}

#[test]
fn the_graph_of_a_program_with_errors_is_sound() {
    let faults = ["Int n = true;", "Int n = ;", "known(rt 1);", "missing(1);"];
    for fault in faults {
        let scratch = Scratch::default();
        let source = format!("Int main() {{ {fault} return 0; }}");
        scratch.compile(&source, &["--profile", "check"]).failure(1);
        assert_sound(&scratch);
        graph_tool(&scratch, &["--html", "app.html"]).success();
    }
}

/// Damages a sound graph, and expects the checker to blame the node that `damage` gives.
#[track_caller]
fn assert_found(problem: &str, damage: impl FnOnce(&mut Graph) -> NodeId) {
    let build = Scratch::built(PRICE, &[]);
    let path = graph_path(&build.join("app"));
    let mut graph = Graph::open(&path).unwrap();
    let blamed = damage(&mut graph);
    let mut bytes = Vec::new();
    graph.encode_to(&mut bytes).unwrap();
    let expected = format!("  {blamed} {}: {problem}", graph.kind(blamed).name());
    drop(graph);
    std::fs::write(&path, bytes).unwrap();

    let run = graph_tool(&build, &["--check"]);
    assert_eq!(run.status, 1);
    assert!(run.stdout.contains(&expected), "no `{expected}` in {run:?}");
}

/// The first node of the residual `main` that has this op.
fn in_main(graph: &Graph, op: Op) -> NodeId {
    let mut nodes = graph.descendants(graph.residual_functions()[0]);
    nodes.find(|&node| graph.op(node) == op).unwrap()
}

#[test]
fn a_cycle_is_found() {
    assert_found("closes a cycle", |graph| {
        let effect = in_main(graph, Op::Call);
        graph.set_seq(effect, Some(effect));
        effect
    });
}

#[test]
fn a_node_without_what_its_op_needs_is_found() {
    assert_found("is in the residual program, but cannot run", |graph| {
        let read = in_main(graph, Op::Local);
        graph.set_def(read, None);
        read
    });
}

#[test]
fn a_node_without_an_origin_is_found() {
    assert_found("was not parsed", |graph| {
        let call = in_main(graph, Op::Call);
        graph.set_derive(call, None);
        call
    });
}

/// A file cannot hold these faults, since reading one drops such edges.
#[test]
fn edges_that_point_forwards_or_nowhere_are_found() {
    let build = Scratch::built(PRICE, &["--profile", "check"]);
    let mut graph = Graph::open(&graph_path(&build.join("app"))).unwrap();
    let (call, from) = (in_main(&graph, Op::Call), graph.program.residual.unwrap());
    let (rule, beyond) = (Rule::Rebuild, NodeId::new(graph.len() + 1));
    graph.set_derive(call, Some(Derive { from, rule }));
    let added = graph.add_derived(call, rule, &[beyond]);
    let found = violations(&graph).into_iter();
    let found: Vec<_> = found.map(|it| (it.node, it.problem)).collect();
    let expected = [
        (call, Problem::LateOrigin(from)),
        (added, Problem::LateOperand(beyond)),
        (added, Problem::Dangling(beyond)),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_lost_statement_is_found() {
    assert_found("is neither known, lowered nor replaced", |graph| {
        let block = in_main(graph, Op::Block);
        let mut statements = graph.inputs(block).to_vec();
        let printing = statements.remove(statements.len() - 2);
        graph.set_inputs(block, &statements);
        graph.origin(printing)
    });
}

#[test]
fn a_call_of_a_function_without_code_is_found() {
    assert_found("needs", |graph| {
        let call = in_main(graph, Op::Call);
        graph.set_def(call, Some(graph.checked(graph.def(call).unwrap())));
        call
    });
}

#[test]
fn a_missing_reason_is_found() {
    assert_found("waits for run time without a reason", |graph| {
        let read = in_main(graph, Op::Local);
        graph.set_reason(read, None);
        read
    });
}

#[test]
fn a_known_node_with_a_reason_is_found() {
    assert_found("has a reason, but does not wait", |graph| {
        let constant = in_main(graph, Op::Const);
        graph.set_reason(constant, Some(Reason::Loop));
        constant
    });
}

#[test]
fn a_known_node_without_a_value_is_found() {
    assert_found("is known, but has no value", |graph| {
        let read = in_main(graph, Op::Local);
        graph.set_state(read, State::Known);
        read
    });
}

#[test]
fn an_effect_that_follows_a_constant_is_found() {
    assert_found("has a seq edge", |graph| {
        let effect = in_main(graph, Op::Builtin(resid_graph::Builtin::Println));
        graph.set_seq(effect, Some(in_main(graph, Op::Const)));
        effect
    });
}

#[test]
fn code_for_a_node_outside_the_residual_program_is_found() {
    assert_found("has code for", |graph| {
        let block = in_main(graph, Op::Block);
        let statements = graph.inputs(block)[1..].to_vec();
        graph.set_inputs(block, &statements);
        graph.residual_functions()[0]
    });
}

#[test]
fn a_statement_without_code_is_found() {
    assert_found("is in the residual program, but has no code", |graph| {
        let block = in_main(graph, Op::Block);
        let mut statements = graph.inputs(block).to_vec();
        let unreduced = graph.origin(statements[statements.len() - 2]);
        statements.push(unreduced);
        graph.set_inputs(block, &statements);
        graph.inputs(unreduced)[0]
    });
}

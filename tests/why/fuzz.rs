//! A garbled graph file is refused. With its checksum mended, it is refused or it answers.
//!
//! Runs are seeded. For a longer one, set `RESID_FUZZ_ROUNDS=100`; `RESID_FUZZ_SEED` picks other cases.

use fastrand::Rng;
use resid_explain::query;
use resid_graph::{Graph, Op};
use resid_test_support::{Runs, Scratch, fuzz_cases, fuzz_seed};

use crate::compatibility::saved_graph;

/// Gives a file the checksum of what it now holds.
pub fn reseal(bytes: &mut [u8]) {
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = blake3::hash(body).into();
    }
}

/// Garbled forms of a good file.
fn garbled(cases: u64) -> impl Iterator<Item = Vec<u8>> {
    let mut random = Rng::with_seed(fuzz_seed());
    let good = std::fs::read(saved_graph()).unwrap();
    (0..fuzz_cases(cases)).filter_map(move |_| {
        let mut bytes = good.clone();
        for _ in 0..random.choice([1, 2, 8, 40]).unwrap() {
            garble(&mut bytes, &mut random);
        }
        match random.u8(..40) {
            0 => bytes.truncate(random.usize(..bytes.len())),
            1 => bytes.insert(random.usize(..bytes.len()), random.u8(..)),
            _ => {}
        }
        (bytes != good).then_some(bytes)
    })
}

fn garble(bytes: &mut [u8], random: &mut Rng) {
    let at = random.usize(..bytes.len());
    bytes[at] = match random.u8(..4) {
        0 => random.u8(..),
        1 => random.choice([0, 1, 0x7f, 0x80, 0xff]).unwrap(),
        2 => bytes[at] ^ 1 << random.u8(..8),
        _ => bytes[at.saturating_sub(random.usize(1..9))],
    };
}

#[test]
fn any_damage_is_refused() {
    let scratch = Scratch::default();
    for bytes in garbled(500) {
        assert!(Graph::open(&scratch.write("graph", bytes)).is_err());
    }
}

#[test]
fn a_forged_file_is_refused_or_answers() {
    let scratch = Scratch::default();
    let mut opened = 0;
    for mut bytes in garbled(60) {
        reseal(&mut bytes);
        if let Ok(graph) = Graph::open(&scratch.write("app.resid-graph.cbor", bytes)) {
            ask_everything(&graph);
            run_the_tools(&scratch);
            opened += 1;
        }
    }
    assert!(opened > 0, "no case got past the frame of the file");
}

/// Gives a few nodes the op, the inputs, the def or the type of another, or a stray input.
fn rewire(graph: &mut Graph, random: &mut Rng) {
    let runs = Vec::from_iter(graph.ids().filter(|&node| graph.op(node) != Op::None));
    for _ in 0..random.usize(1..4) {
        let [node, other] = [(); 2].map(|()| runs[random.usize(..runs.len())]);
        let mut inputs = graph.inputs(node).to_vec();
        match random.u8(..7) {
            0 => graph.set_op(node, graph.op(other)),
            1 => graph.set_def(node, random.bool().then_some(other)),
            2 => graph.set_ty(node, graph.ty(other)),
            3 => graph.share_value(node, other),
            4 => inputs = graph.inputs(other).to_vec(),
            5 => inputs.insert(random.usize(..=inputs.len()), other),
            _ => inputs.truncate(inputs.len().saturating_sub(1)),
        }
        graph.set_inputs(node, &inputs);
    }
}

#[test]
fn a_rewired_graph_is_refused_or_answers() {
    let (scratch, mut random) = (Scratch::default(), Rng::with_seed(fuzz_seed()));
    let mut refused = 0;
    for _ in 0..fuzz_cases(40) {
        let mut graph = Graph::open(&saved_graph()).unwrap();
        rewire(&mut graph, &mut random);
        let mut bytes = Vec::new();
        graph.encode_to(&mut bytes).unwrap();
        scratch.write("app.resid-graph.cbor", bytes);
        let run = scratch.tool("resid-why").arg("app").run();
        if run.stderr.contains("do not form a program") {
            let mut check = scratch.tool("resid-graph");
            assert_eq!(check.args(["app", "--check"]).run().status, 1);
            refused += 1;
        } else {
            run_the_tools(&scratch);
        }
    }
    assert!(refused > 0, "no case broke the graph");
}

fn run_the_tools(scratch: &Scratch) {
    let uses = [
        "resid-why app --json",
        "resid-why app --summary",
        "resid-why app pad --all",
        "resid-why app main --all",
        "resid-graph app",
        "resid-graph app --check",
        "resid-graph app --json",
        "resid-graph app --html app.html",
    ];
    for line in uses {
        let (name, arguments) = line.split_once(' ').unwrap();
        let run = scratch.tool(name).args(arguments.split(' ')).run();
        assert!(run.status <= 1, "{line}: {}", run.stderr);
    }
}

fn ask_everything(graph: &Graph) {
    for node in graph.ids() {
        let answer = query::node(graph, node.0).unwrap();
        assert!(answer.starts_with(&format!("{node} ")), "{answer}");
    }
    let name = graph.name_text(graph.ids().last().unwrap());
    for name in ["main", "pad", "cost", "text", name] {
        _ = query::sym(graph, name);
    }
    _ = query::at(graph, &format!("{}:20", graph.sources()[0].path));
    query::lowered(graph, None).unwrap();
    graph.encode_to(std::io::sink()).unwrap();
}

//! A garbled graph file is refused. With its checksum mended, it is refused or it answers.
//!
//! Runs are seeded. For a longer one, set `RESID_FUZZ_ROUNDS=100`; `RESID_FUZZ_SEED` picks other cases.

use fastrand::Rng;
use resid_explain::{node_line, query};
use resid_graph::Graph;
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

/// The page is left out: its listing of the residual program trusts each op to have its inputs.
fn run_the_tools(scratch: &Scratch) {
    let uses = [
        "resid-why app --json",
        "resid-why app --summary",
        "resid-graph app",
        "resid-graph app --check",
        "resid-graph app --json",
    ];
    for line in uses {
        let (name, arguments) = line.split_once(' ').unwrap();
        let run = scratch.tool(name).args(arguments.split(' ')).run();
        assert!(run.status <= 1, "{line}: {}", run.stderr);
    }
}

fn ask_everything(graph: &Graph) {
    for node in graph.ids() {
        assert!(
            query::node(graph, node.0)
                .unwrap()
                .starts_with(&node_line(graph, node))
        );
    }
    let name = graph.name_text(graph.ids().last().unwrap());
    for name in ["main", "pad", "cost", "text", name] {
        _ = query::sym(graph, name);
    }
    _ = query::at(graph, &format!("{}:20", graph.sources()[0].path));
    query::lowered(graph, None).unwrap();
    graph.encode_to(std::io::sink()).unwrap();
}

//! What `residc fmt` keeps, on every fixture, on generated programs, and with comments anywhere.

#[path = "property/typed/mod.rs"]
#[allow(dead_code)]
mod typed;

use resid_graph::{Entry, Graph, Kind, NodeId};
use resid_test_support::{Fixture, fuzz_cases, fuzz_seed, repository};

fn formatted(text: &str) -> String {
    let result = resid_syntax::format(&mut Graph::default(), "", text);
    result.unwrap_or_else(|errors| panic!("{errors:?} in:\n{text}"))
}

/// All that is known of each checked node, but for its span and what quotes the source.
fn meaning(text: &str) -> Option<Vec<String>> {
    let mut graph = Graph::default();
    let file = graph.add_source("", text);
    let parsed =
        Some(resid_syntax::parse_file(&mut graph, file)).filter(|it| it.errors.is_empty())?;
    resid_check::check(&mut graph, &[parsed.unit], Entry::Main);
    let row = |node: NodeId| {
        let is_written = graph.kind(node) == Kind::Lit && graph.derive(node).is_none();
        let literal = is_written.then(|| graph.source_text(node));
        let edges = (graph.operands(node), graph.inputs(node), graph.def(node));
        let what = (
            graph.kind(node),
            graph.op(node),
            graph.name_text(node),
            graph.ty(node),
        );
        format!(
            "{what:?} {edges:?} {:?} {literal:?} {:?}",
            graph.flags(node),
            graph.docs(node)
        )
    };
    Some(graph.ids().map(row).collect())
}

/// Without white space and commas, two texts with the same tokens and comments are equal.
fn squeezed(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || letter == ',', "")
}

#[track_caller]
fn assert_kept(text: &str) {
    let Some(before) = meaning(text) else { return };
    let once = formatted(text);
    assert!(squeezed(&once) == squeezed(text), "{text}\nbecame\n{once}");
    assert!(meaning(&once) == Some(before), "{text}\nbecame\n{once}");
    assert_eq!(formatted(&once), once, "from\n{text}");
}

fn fixtures() -> Vec<String> {
    let files = resid_load::source_files(&repository().join("fixtures"), |_| false).unwrap();
    assert!(files.len() > 100);
    files
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

#[test]
fn every_fixture_keeps_its_graph_and_comments() {
    fixtures().iter().for_each(|text| assert_kept(text));
}

#[test]
fn generated_programs_keep_theirs() {
    for seed in 0..fuzz_cases(8) as u64 {
        let first = fuzz_seed() + 5 * seed;
        assert_kept(&typed::batch(first..first + 5, typed::Aborts::Sometimes));
    }
}

#[test]
fn comments_and_line_breaks_may_stand_anywhere() {
    const FILLINGS: [&str; 8] = [
        "\n",
        "\n\n\n",
        " /* a */ ",
        " // b\n",
        "\n/* c\n */",
        "\n\n// d\n\n",
        "\t",
        "/* e */\n",
    ];
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    let fixtures = fixtures();
    for _ in 0..fuzz_cases(150) {
        let mut text = random.choice(&fixtures).unwrap().clone();
        let mut graph = Graph::default();
        let file = graph.add_source("", &text);
        text = graph.source(file).text().to_owned();
        resid_syntax::parse_file(&mut graph, file);
        let mut edges = Vec::from_iter(
            graph
                .ids()
                .flat_map(|it| [graph.span(it).start, graph.span(it).end]),
        );
        edges.retain(|_| random.u8(..12) == 0);
        let in_text = |edge: u32| {
            let strings = graph.ids().filter(|&it| graph.kind(it) == Kind::FStr);
            strings
                .map(|it| graph.span(it))
                .any(|span| span.start < edge && edge < span.end)
        };
        edges.sort_unstable();
        for &edge in edges.iter().rev().filter(|&&edge| !in_text(edge)) {
            text.insert_str(edge as usize, random.choice(FILLINGS).unwrap());
        }
        assert_kept(&text);
    }
}

#[test]
fn the_style_is_that_of_the_sample() {
    let sample = Fixture::named("formatting/sample");
    insta::assert_snapshot!(formatted(&sample.source()));
}

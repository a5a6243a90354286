//! DOT, as Graphviz reads it.

use resid_test_support::{Runs, Scratch, command};
use serde_json::Value;

use crate::{PRICE, graph_tool, named};

/// Graphviz's own account of the drawing.
fn drawn(build: &Scratch, arguments: &[&str]) -> Value {
    let dot = graph_tool(build, arguments).success();
    let run = command("dot").arg("-Tjson").run_with_input(dot.as_bytes());
    assert_eq!(run.stderr, "");
    serde_json::from_str(&run.success()).unwrap()
}

fn items<'a>(drawing: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    drawing[key].as_array().into_iter().flatten()
}

/// The text that is drawn in a box or on an edge.
fn label(item: &Value) -> String {
    let lines = items(item, "_ldraw_").filter_map(|step| step["text"].as_str());
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_call_graph_has_an_edge_for_each_call() {
    let drawing = drawn(&Scratch::built(PRICE, &["--profile", "check"]), &["--dot"]);
    let name = |end: &Value| label(&drawing["objects"][end.as_u64().unwrap() as usize]);
    let edges = items(&drawing, "edges").map(|edge| [name(&edge["tail"]), name(&edge["head"])]);
    assert_eq!(
        edges.collect::<Vec<_>>(),
        [["main", "pad"], ["main", "tax_rate"]]
    );
}

#[test]
fn a_neighbourhood_shows_states_edges_and_text_as_it_is() {
    let build = Scratch::built(PRICE, &["--profile", "check"]);
    let graph = build.graph();
    let root = graph["roots"]["residual"][0].to_string();
    let drawing = drawn(&build, &["--node", &root, "--depth", "4"]);
    let has_box = |text: &str, fill: &str| {
        items(&drawing, "objects").any(|it| label(it).contains(text) && it["fillcolor"] == fill)
    };
    assert!(has_box("= 19\nInt\nknown\napp.resid:", "palegreen"));
    assert!(has_box("effect(args.count)", "lightpink"));
    assert!(has_box("bind total", "moccasin"));
    assert!(has_box(
        r#"</script><img src=x> \"\\N &lt; {{data}} é"#,
        "palegreen"
    ));
    assert!(items(&drawing, "edges").any(|it| it["style"] == "dotted" && label(it) == "rebuild"));

    let call = named(&graph, "call", "tax_rate")["id"].to_string();
    let near = drawn(&build, &["--node", &call, "--depth", "1"]);
    let styles: Vec<_> = items(&near, "edges")
        .map(|it| it["style"].as_str())
        .collect();
    assert_eq!(items(&near, "objects").count(), 3);
    assert!(styles.contains(&None) && styles.contains(&Some("dashed")));
    let alone = drawn(&build, &["--node", &call, "--depth", "0"]);
    assert_eq!(items(&alone, "objects").count(), 1);
}

//! Updates that cannot be done in place: the notes, `why` and the JSON say the same.

use resid_test_support::marked_line;

use crate::build::{Build, assert_has, each};

const PROGRAM: &str = r#"List(Int) logged(List(Int) seen, Int n) {
    if (n == 0) { return seen; }
    List(Int) more = seen.concat([n]); // @update
    println(f"had {seen}"); // @later
    return logged(more, n - 1);
}
List(Int) zeroed(List(Int) cells, Int at) { return cells.with(at, 0); } // @helper
Int probed(List(Int) board, Int n) {
    if (n == 0) { return 0; }
    List(Int) trial = zeroed(board, n); // @call
    return trial.sum() + probed(board, n - 1); // @again
}
List(Int) quiet(List(Int) list, Int n) { return n == 0 ? list : quiet(list.concat([n]), n - 1); }
Int once(List(Int) pair) { return pair.with(0, 1).sum() + pair.sum(); } // @once
Int often(List(Int) both) { return both.with(0, 1).sum() + both.sum(); } // @often
Int main() {
    Int n = rt 1;
    List(Int) base = [n, n];
    for (Int i in 0..n) { println(f"{base.with(i, 5)}"); } // @round
    List(Int) held = [n, 2];
    Int closure(Int) change = lambda(k) { held.with(k, 7).sum() }; // @capture
    List(List(Int)) rows = [[n], [2]];
    for (Int j in 0..n) { println(f"{(rt change)(j)} {often([j])} {rows[j].with(0, 3)}"); } // @part
    println(f"{logged([n], n)} {probed([n, n], n)} {quiet([n], n)} {once([n])}");
    return 0;
}
"#;

/// Each copy that repeats: its place, that of the use that keeps the old value, and words of its advice.
const COPIES: [(&str, &str, &str); 6] = [
    ("@update", "@later", "before the update"),
    ("@call", "@again", "before the update"),
    ("@often", "@often", "before the update"),
    ("@round", "@round", "as a tail call"),
    ("@capture", "@capture", "as an argument"),
    ("@part", "@part", "take it out first"),
];

#[test]
fn those_that_repeat_are_listed_with_both_places_and_advice() {
    let build = Build::of(PROGRAM, &[]);
    let text = build.text(&["--kind", "copy"]);
    let lines = Vec::from_iter(text.lines());
    assert_eq!(lines.len(), 3 * COPIES.len(), "{text}");
    let data = build.json(&["--kind", "copy"]);
    assert_eq!(each(&data, "code"), ["copy"; COPIES.len()]);
    for (index, (site, keeper, advice)) in COPIES.into_iter().enumerate() {
        let note = &lines[3 * index..];
        assert!(
            note[0].starts_with(&format!("{}:", build.place(site))),
            "{text}"
        );
        assert_has(note[1], &[&format!("at {}:", build.place(keeper))]);
        assert_has(note[2], &["to avoid it: ", advice]);
        let related = &data[index]["relatedInformation"][0]["location"];
        assert_eq!(
            related["range"]["start"]["line"],
            marked_line(PROGRAM, keeper) - 1
        );
    }
    assert_has(
        &text,
        &[&format!(
            "`cells.with(at, 0)` at {}",
            build.place("@helper")
        )],
    );
    assert_eq!(build.json(&["--summary"])["notes"]["copy"], COPIES.len());
}

#[test]
fn why_and_the_json_tell_of_one_that_does_not_repeat_too() {
    let build = Build::of(PROGRAM, &[]);
    let said = "`pair.with(0, 1)` cannot update in place: `pair` at";
    assert_has(&build.text(&["pair"]), &[said]);
    assert_has(&build.text(&["--at", &build.place("@once")]), &[said]);
    assert_has(
        &build
            .scratch
            .debug(&["break once", "run", "why pair"])
            .success(),
        &[said],
    );
    assert!(!build.text(&["list"]).contains("in place"));

    let graph = build.scratch.graph();
    let nodes = graph["nodes"].as_array().unwrap();
    let line = |id: &serde_json::Value| &nodes[id.as_u64().unwrap() as usize]["span"][1];
    let at_call = nodes
        .iter()
        .filter(|it| it["span"][1] == marked_line(PROGRAM, "@call"));
    let mut facts = at_call.filter_map(|it| it["facts"].as_array()).flatten();
    let copy = facts.find(|fact| fact["kind"] == "copy").unwrap();
    assert_eq!(copy["tag"], "later-use");
    assert_eq!(*line(&copy["update"]), marked_line(PROGRAM, "@helper"));
    assert_eq!(*line(&copy["later_use"]), marked_line(PROGRAM, "@again"));
}

#[test]
fn a_program_without_copies_is_told_from_a_graph_that_cannot_say() {
    let none = Build::of("Int main() { return [rt 1].with(0, 0)[0]; }", &[]);
    assert_has(&none.text(&["--kind", "copy"]), &["no copies"]);
    let refusal = Build::checked(PROGRAM).ask(&["--kind", "copy"]).failure(1);
    assert_has(&refusal, &["without `--profile check`"]);
}

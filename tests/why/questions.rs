//! Questions by name, place and node.

use std::collections::BTreeSet;

use resid_explain::{query, why_here};
use resid_test_support::{Fixture, Runs, Scratch};

use crate::build::{Build, assert_has, each};

const PROGRAM: &str = r#"/// Doubles a number.
Int twice(Int n) { return n * 2; }
Str pad(Str text, Bool left) {
    if (left) {
        return " " + text; // @left
    }
    return text + " ";
}
Int down(Int k) { return k == 0 ? 0 : down(k - 1); } // @tail
Int main() {
    Int base = twice(21); // @base

    Str word = rt "a";
    println(pad(word, true) + pad(word, false));
    return down(base + twice(str_len(word)));
}
"#;

#[test]
fn a_name_gives_its_value_its_derivation_and_its_uses() {
    let build = Build::checked(PROGRAM);
    let answer = build.text(&["base"]);
    let node_line = format!("bind base: Int known = 42 @ {}:5\n", build.place("@base"));
    let count = "1 use(s): 1 known, 0 residual or effect";
    assert_has(
        &answer,
        &[&node_line, "Int base = twice(21);", "beta", count],
    );
    let function = build.text(&["twice"]);
    let count = "2 use(s): 1 known, 1 residual or effect";
    assert_has(
        &function,
        &["/// Doubles a number.", "budget spent: 1 step", count],
    );
}

#[test]
fn a_label_is_asked_by_name_or_by_place() {
    let build = Build::checked(PROGRAM);
    assert_eq!(build.text(&["--label", "word"]), build.text(&["word"]));
    let place = build.place("@base");
    assert_eq!(
        build.text(&["--label", &place]),
        build.text(&["--at", &place])
    );
}

#[test]
fn a_value_keeps_to_its_line() {
    let build = Build::checked(r#"Int main() { Str s = "a\n" + "\x1b"; print(s); return 0; }"#);
    let answer = build.text(&["s"]);
    assert_has(&answer, &[r#"bind s: Str known = "a\n\u{1b}" @"#]);
    assert!(
        !answer.contains('\x1b') && !answer.contains("a\n"),
        "{answer}"
    );
}

#[test]
fn quotes_within_a_value_are_escaped() {
    let build = Build::checked(r#"Int main() { List(Str) s = ["a\", \"b" + "\\"]; return 0; }"#);
    assert_eq!(build.json(&["s"])["nodes"][0]["value"], r#"["a\", \"b\\"]"#);
}

#[test]
fn each_copy_is_listed_apart_with_its_baked_in_arguments() {
    let build = Build::checked(PROGRAM);
    let copies = [
        "the copy pad__rs1 (left = true)",
        "the copy pad__rs2 (left = false)",
    ];
    assert_has(&build.text(&["pad"]), &copies);
    assert_has(
        &build.text(&["pad"]),
        &[&format!("calls {}", copies[1]), "no machine code"],
    );
    let outcomes = &build.json(&["--at", &build.place("@left")])["nodes"][0]["outcomes"];
    assert_eq!(each(outcomes, "body")[1..], copies);
    assert_has(&outcomes[2]["remarks"].to_string(), &["dropped"]);
}

#[test]
fn a_call_says_whether_it_is_a_tail_call() {
    let build = Build::checked(PROGRAM);
    let is_tail = |name| {
        build.json(&[name])["nodes"][0]["uses"]["nodes"][0]["outcomes"][0]["tail_call"].take()
    };
    assert_eq!(
        (is_tail("down"), is_tail("twice")),
        (true.into(), false.into())
    );
}

#[test]
fn a_node_leads_backwards_and_forwards_along_derive_edges() {
    let build = Build::checked(PROGRAM);
    let place = format!("{}:16", build.place("@base"));
    let call = &build.json(&["--at", &place])["nodes"][0];
    assert_eq!(call["text"], "twice(21)");
    let (call, constant) = (&call["id"], &call["outcomes"][0]["forms"][0]["id"]);
    let constant_line = format!("#{constant} lit: Int known = 42 <- beta #{call} @ {place}\n");
    let forwards = build.text(&["--node", &call.to_string()]);
    assert_has(
        &forwards,
        &[&format!("  reduced to {constant_line}"), " fn twice"],
    );
    let backwards = build.text(&["--node", &format!("#{constant}")]);
    assert!(backwards.starts_with(&constant_line), "{backwards}");
    assert_has(&backwards, &[&format!("  from #{call} call twice")]);
}

#[test]
fn a_line_lists_the_nodes_that_the_graph_has_there() {
    let build = Build::checked(PROGRAM);
    let place = build.place("@tail");
    let ids =
        |nodes: &[serde_json::Value]| BTreeSet::from_iter(nodes.iter().map(|it| it["id"].as_u64()));
    let mut expected = build.scratch.graph()["nodes"].as_array().unwrap().clone();
    expected.retain(|it| it["derive"].is_null() && format!("app.resid:{}", it["span"][1]) == place);
    let listed = build.json(&["--at", &place]);
    assert_eq!(ids(listed["nodes"].as_array().unwrap()), ids(&expected));
    assert_eq!(
        build.json(&["--at", &place, "--max", "1"])["omitted"],
        expected.len() - 1
    );
}

#[test]
fn a_verb_says_which_instance_it_chose() {
    let build = Build::checked(
        "behavior Cost(T) { Int cost(T item); }
         Int int_cost(Int n) { return n; }
         Int text_cost(Str s) { return str_len(s); }
         Cost(Int) = int_cost;
         Cost(Str) = text_cost;
         @needs(Cost(T)) Int doubled(T item) { return 2 * cost(item); } // @generic
         Int main() {
             Int direct = cost(\"ab\"); // @direct
             return doubled(rt 1) + doubled(rt \"a\");
         }",
    );
    let direct = build.text(&["--at", &build.place("@direct")]);
    assert!(
        direct.contains("instance text_cost(Str)") && !direct.contains("int_cost"),
        "{direct}"
    );
    let both = [
        "instance int_cost(Int)",
        "instance text_cost(Str)",
        "instantiated as",
    ];
    assert_has(&build.text(&["--at", &build.place("@generic")]), &both);
    assert_has(&build.text(&["cost"]), &both[..2]);
}

#[test]
fn holes_operators_and_overrides_say_theirs_too() {
    let build = Build::checked(
        "type Pos = { Int row; };
         Str pos_text(Pos p) { return \"pos\"; }
         Bool same_row(Pos a, Pos b) { return a.row == b.row; }
         Int backwards(Int a, Int b) { return b - a; }
         Show(Pos) = pos_text; // @declared
         Eq(Pos) = same_row;
         Int main() {
             Pos p = Pos { .row = rt 1 };
             println(f\"{p}\"); // @hole
             Bool differs = p != p; // @operator
             Int order = compare(p.row, 2, using = backwards); // @using
             return compare(p.row, 2); // @built-in
         }",
    );
    let answers = [
        ("@declared", "replaces the built-in instance"),
        ("@hole", "by `Show(Pos) = pos_text;`"),
        ("@operator", "by `Eq(Pos) = same_row;`"),
        ("@using", "backwards(Int, Int), which `using` names"),
        ("@built-in", "chose the built-in `compare`"),
    ];
    for (marker, answer) in answers {
        assert_has(&build.text(&["--at", &build.place(marker)]), &[answer]);
    }
}

#[test]
fn what_is_not_there_gets_a_message_and_a_status() {
    let build = Build::checked(PROGRAM);
    let refusals: [(&[&str], i32, &str); 8] = [
        (&["twise"], 1, "did you mean `twice`?"),
        (&["--node", "999999"], 1, "no node #999999"),
        (&["--at", "other.resid:1"], 1, "the program has app.resid"),
        (&["--at", "app.resid:999"], 1, "has no line 999"),
        (&["--at", "app.resid"], 2, "write FILE:LINE"),
        (&["--at", "app.resid:0"], 2, "counted from 1"),
        (&["--node", "x"], 2, "a node's number"),
        (&["base", "--summary"], 2, "cannot be used with"),
    ];
    for (arguments, status, message) in refusals {
        assert_has(&build.ask(arguments).failure(status), &[message]);
    }
    let blank = format!(
        "app.resid:{}",
        PROGRAM.lines().position(str::is_empty).unwrap() + 1
    );
    assert_eq!(
        build.text(&["--at", &blank]),
        format!("no nodes start on {blank}\n")
    );
}

#[test]
fn a_failed_build_shows_its_invalid_nodes() {
    let scratch = Scratch::default();
    let source = "Int main() { Int n = missing; return n; }";
    scratch.compile(source, &["--profile", "check"]).failure(1);
    let answer = scratch
        .tool("resid-why")
        .args(["app", "--at", "app.resid:1"])
        .run();
    assert_has(
        &answer.success(),
        &[
            "ref missing invalid",
            "error[E0001]: unknown name `missing`",
        ],
    );
}

#[test]
fn every_line_and_every_instruction_of_every_fixture_has_an_answer() {
    for fixture in Fixture::all("programs") {
        let build = fixture.build(&[]);
        let graph = resid_graph::Graph::open(&resid_graph::graph_path(&build.join("app"))).unwrap();
        let source = &graph.sources()[0];
        let assert_sound = |answer: String| {
            let longest = answer.lines().map(str::len).max().unwrap();
            assert!(longest < 600 + 2 * source.path.len(), "{answer}");
            assert!(!answer.contains("not reduced"), "{answer}");
        };
        for line in 1..=source.line_count() {
            assert_sound(query::at(&graph, &format!("{}:{line}", source.path)).unwrap());
        }
        for code in (0..graph.code_count()).map(|index| graph.code(index)) {
            for node in BTreeSet::from_iter(code.ranges.iter().map(|range| range.node)) {
                assert_sound(why_here(&graph, code.function, node).render(true));
            }
        }
    }
}

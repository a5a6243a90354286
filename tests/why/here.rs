//! `why-here`: what it lists, what it leaves out, and that every front end gets the same text.

use object::{Object, ObjectSymbol};
use resid_graph::{AnchorKind, Graph};
use serde_json::Value;

use crate::build::{Build, assert_has, each};

/// The linked address of each stop on the marked line, by the symbol that holds it.
fn stops(build: &Build, marker: &str) -> Vec<(String, String)> {
    let graph = Graph::open(&build.graph_path()).unwrap();
    let image = std::fs::read(build.scratch.join("app")).unwrap();
    let binary = object::File::parse(&*image).unwrap();
    let mut stops = Vec::new();
    for code in (0..graph.code_count()).map(|index| graph.code(index)) {
        let mut symbols = binary.symbols().filter(ObjectSymbol::is_local);
        let start = symbols.find(|it| it.name() == Ok(&code.symbol)).unwrap();
        let anchor = code.anchors.iter().find(|anchor| {
            let place = format!("app.resid:{}", graph.line(anchor.node));
            anchor.kind == AnchorKind::Stop && place == build.place(marker)
        });
        let address = anchor.map(|it| format!("{:#x}", start.address() + u64::from(it.offset)));
        stops.extend(address.map(|address| (code.symbol.clone(), address)));
    }
    stops
}

#[track_caller]
fn answer_at(build: &Build, marker: &str) -> Value {
    let stops = stops(build, marker);
    assert_eq!(stops.len(), 1, "{stops:?}");
    build.json(&["--pc", &stops[0].1])
}

/// Each known value as `VALUE TEXT RULE`.
fn known(answer: &Value) -> Vec<String> {
    let [values, texts, rules] = ["value", "text", "rule"].map(|it| each(&answer["known"], it));
    let row = |index| format!("{} {} {}", values[index], texts[index], rules[index]);
    (0..values.len()).map(row).collect()
}

const PRICE: &str = r#"Int tax_rate(Int region) { return 16 + region; }
@requires(args)
Int main() {
    Int rate = tax_rate(3); // @folded
    Int units = args.count();
    Int unrelated = 1234 + 1;
    Int total = units * (100 + rate); // @total
    Int doubled = total + total;
    println(f"{doubled} in all"); // @print
    return unrelated - 1235;
}
"#;

#[test]
fn lists_known_values_nearest_first_and_then_inputs_with_their_causes() {
    let build = Build::of(PRICE, &[]);
    let answer = answer_at(&build, "@total");
    let expected = [
        "119 100 + rate fold",
        "19 rate known",
        "19 tax_rate(3) beta",
    ];
    assert_eq!(known(&answer), expected);
    assert_eq!(answer["subject"]["status"], "residual, waits for units");
    assert_eq!(each(&answer["inputs"], "variable"), ["units"]);
    assert_eq!(each(&answer["inputs"], "reason"), ["effect(args.count)"]);

    let through_bindings = answer_at(&build, "@print");
    assert_eq!(known(&through_bindings), expected);
    let inputs = each(&through_bindings["inputs"], "variable");
    assert_eq!(inputs, ["doubled", "total", "units"]);

    let folded = answer_at(&build, "@folded");
    assert_eq!(known(&folded), ["19 tax_rate(3) beta"]);
    assert_eq!(folded["subject"]["status"], "known = 19");
}

#[test]
fn the_prompt_and_the_plugins_get_the_same_text() {
    let build = Build::of(PRICE, &[]);
    let address = &stops(&build, "@total")[0].1;
    let for_plugins = build.text(&["--pc", address, "--value", "units=1"]);
    assert_has(&for_plugins, &["units = 1"]);
    let stop = format!("break {}", build.place("@total"));
    let session = build.scratch.debug(&[&stop, "run", "why-here", "why rate"]);
    assert_has(&session.success(), &[&for_plugins, "rate = 19\n", "beta"]);
}

#[test]
fn lists_no_constant_that_the_node_does_not_use() {
    let build = Build::of(
        r#"type Pos = { Int row; Int col; Int age; };
Int scaled(Int n) { return n * (7000 + 1); }
Int main() {
    Int n = rt 1;
    Int used = 2 + 3;
    Int unused = 7000 + 2;
    Pos p = Pos { .row = used + 1, .col = unused + 1, .age = n };
    Int chosen = used > 0 ? n : unused; // @branch
    Int called = scaled(n); // @call
    Int field = n + p.row; // @field
    Bool both = (used < 0 && unused > 0) == (n > 0); // @logic
    Option(Int) some = Some(used);
    Int payload = n + (some else { unused }); // @fallback
    return 0;
}
"#,
        &[],
    );
    for marker in ["@branch", "@call", "@field", "@logic", "@fallback"] {
        let rows = known(&answer_at(&build, marker)).join("\n");
        assert!(!rows.contains("700"), "{marker}:\n{rows}");
        assert_eq!(rows.contains("5 2 + 3 fold"), marker != "@call", "{rows}");
    }
}

#[test]
fn passes_through_baked_in_arguments_and_names_the_conditions_that_selected_the_code() {
    let build = Build::of(
        r#"Int fee(Int cents, Int zone, Bool free) {
    if (free) { return 0; }
    if (zone > 1) {
        return cents * zone; // @far
    }
    return cents;
}
Int main() {
    Int zone = 1 + 2;
    return fee(rt 0, zone, false);
}
"#,
        &[],
    );
    let answer = answer_at(&build, "@far");
    let rows = known(&answer);
    let through_the_call = [
        "3 zone known",
        "3 Int zone specialize",
        "3 zone known",
        "3 1 + 2 fold",
    ];
    assert_eq!(rows[..4], through_the_call);
    let all = answer["known"].as_array().unwrap().iter();
    let conditions = Value::from_iter(all.filter(|it| it["condition"] == true).cloned());
    assert_eq!(each(&conditions, "text"), ["zone > 1", "free"]);
    assert_eq!(each(&conditions, "value"), ["true", "false"]);
}

#[test]
fn reaches_through_loop_variables_patterns_and_captures() {
    let build = Build::of(
        r#"Int main() {
    Int n = rt 2;
    Int rounds = 1 + 2;
    for (Int i in 0..rounds) {
        println(f"{i}"); // @loop
    }
    Option(Int) found = Some(n + rounds);
    if (Some(v) = found) {
        println(f"{v}"); // @pattern
    }
    Int closure(Int) add = lambda(k) {
        k + rounds + n // @lambda
    };
    return add(n) - 7;
}
"#,
        &[],
    );
    for marker in ["@loop", "@pattern", "@lambda"] {
        let rows = known(&answer_at(&build, marker));
        assert!(rows.contains(&"3 1 + 2 fold".into()), "{marker}: {rows:?}");
    }
}

#[test]
fn what_checking_adds_is_not_passed_off_as_source_text() {
    let build = Build::of(
        "type Stage = { Int closure(Int) apply; };
Int padded(Int n, Int margin = 2 + 2) { return n + margin; }
Int main() {
    Stage stage = Stage { .apply = lambda(k) { k + 1 } };
    return stage.apply(least(8, 9)) - padded(5); // @call
}
",
        &[],
    );
    let rows = known(&answer_at(&build, "@call"));
    let about = |text: &str| Vec::from_iter(rows.iter().filter(|row| row.contains(text)));
    assert_eq!(
        about(" stage.apply(least(8, 9)) beta"),
        ["9 stage.apply(least(8, 9)) beta"]
    );
    assert_eq!(about("<closure> stage.apply").len(), 0, "{rows:?}");
    assert!(
        about(" least(8, 9) ")
            .iter()
            .all(|row| row.starts_with("8 ")),
        "{rows:?}"
    );
    assert_eq!(about("2 + 2"), ["4 2 + 2 fold"]);
}

#[test]
fn a_long_list_is_cut_with_a_count_unless_all_is_asked_for() {
    let count = 40;
    let chain = (1..=count).map(|k| format!("    Int v{k} = v{} + ({k} + 1);\n", k - 1));
    let source = format!(
        "Int main() {{\n    Int v0 = rt 0;\n{}    return v{count}; // @last\n}}\n",
        String::from_iter(chain)
    );
    let build = Build::of(&source, &[]);
    let address = &stops(&build, "@last")[0].1;
    let (cut, all) = (
        build.text(&["--pc", address]),
        build.text(&["--pc", address, "--all"]),
    );
    assert_eq!(all.matches(" fold ").count(), count);
    let hidden = count + 1 - cut.matches(" fold ").count();
    assert_has(&cut, &[&format!("and {hidden} more; `why-here --all`")]);
    assert!(!all.contains("more;"), "{all}");
}

#[test]
fn in_a_call_that_ran_at_compile_time_nothing_waits() {
    let build = Build::of(
        "Int area(Int side) {
    Int border = 2 * 3;
    Int inner = side * side;
    return inner + border; // @inside
}
Int main() { return area(4) - 22; }
",
        &[],
    );
    let stop = format!("break {}", build.place("@inside"));
    let commands = [
        &stop,
        "run",
        "why-here",
        "why side",
        "why inner",
        "why border",
    ];
    let session = build.scratch.debug(&commands).success();
    let truths = [
        "border = 2 * 3",
        "inner = 16  from side * side",
        "side = 4    argument",
        "an argument of this call, which ran at compile time",
    ];
    assert_has(&session, &truths);
    for falsehood in ["residual", "unknown", "waits", "run time"] {
        assert!(!session.contains(falsehood), "{session}");
    }
}

#[test]
fn the_text_gives_each_value_once_and_leaves_what_the_source_shows_to_all() {
    let build = Build::of(
        "Int tax(Int region) { return 16 + region; }
Int padded(Int n, Int margin = 4) { return n + margin; }
Int fee(Int cents, Int zone) {
    return cents * (zone + 1); // @copy
}
Int main() {
    Int n = rt 1;
    Int width = 40;
    Int rate = tax(3);
    Int alias = rate;
    Int sum = n * alias + n * rate + width + [7, 8][n] + padded(n) + 5; // @sum
    Int plain = n + 1; // @plain
    return fee(n, 2) + sum + plain;
}
",
        &[],
    );
    let rows = |marker, flags: &[&str]| {
        let address = &stops(&build, marker)[0].1;
        let text = build.text(&[&["--pc", address], flags].concat());
        let rows = text.lines().skip(2).take_while(|it| it.starts_with(' '));
        let words = rows.map(|row| row.split('#').next().unwrap().split_whitespace());
        let mut rows = Vec::from_iter(words.map(|it| Vec::from_iter(it).join(" ")));
        rows.sort();
        rows
    };
    let expected = [
        "19 alias = rate = tax(3) beta",
        "4 margin literal",
        "40 width known",
    ];
    assert_eq!(rows("@sum", &[]), expected);
    assert_eq!(rows("@copy", &[]), ["2 zone specialize", "3 zone + 1 fold"]);
    assert_has(&rows("@plain", &[])[0], &["only literals"]);
    let all = rows("@sum", &["--all"]).join("\n");
    assert_has(&all, &["5 5 literal", "19 alias known", "[7, 8]"]);
}

#[test]
fn an_address_needs_the_binary_of_this_graph() {
    let build = Build::of(PRICE, &[]);
    let address = &stops(&build, "@total")[0].1;
    assert_has(&build.ask(&["--pc", "0x1"]).failure(1), &["no node at 0x1"]);
    build.ask(&["--pc", "here"]).failure(2);
    build
        .scratch
        .compile(PRICE, &["--profile", "check"])
        .success();
    assert_has(
        &build.ask(&["--pc", address]).failure(1),
        &["different build"],
    );
    std::fs::remove_file(build.scratch.join("app")).unwrap();
    assert_has(
        &build.ask(&["--pc", address]).failure(1),
        &["need the binary"],
    );
}

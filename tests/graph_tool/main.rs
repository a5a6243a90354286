//! `resid-graph`, and the listing of the residual program.

mod agreement;
mod browser;
mod check;
mod dot;
mod json;
mod listing;
mod navigation;
mod page;

use resid_test_support::{Run, Runs, Scratch};

/// A program with a folded call, a specialised copy, a lambda, an effect and awkward text.
const PRICE: &str = r#"/// The tax of a region, in percent.
Int tax_rate(Int region) { return region == 3 ? 19 : 7; }

Str pad(Str text, Bool wide) {
    if (wide) { return text + "  "; }
    return text;
}

@requires(args)
Int main() {
    Int rate = tax_rate(3); // @rate
    Int units = args.count(); // @units
    Int total = units * (100 + rate); // @total
    Str odd = "</script><img src=x> \"\\N &lt; {{data}} é" + "\n";
    Int closure(Int) twice = rt lambda(n) { tax_rate(n) * units };
    println(pad(f"{twice(total)}{odd}", true));
    return 0;
}
"#;

fn graph_tool(build: &Scratch, arguments: &[&str]) -> Run {
    build.tool("resid-graph").arg("app").args(arguments).run()
}

/// The first node of the JSON with this kind and name.
#[track_caller]
fn named<'a>(graph: &'a serde_json::Value, kind: &str, name: &str) -> &'a serde_json::Value {
    let mut nodes = graph["nodes"].as_array().unwrap().iter();
    let found = nodes.find(|node| node["kind"] == kind && node["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} is named {name}"))
}

#[test]
fn the_call_graph_is_that_of_the_source() {
    let scratch = Scratch::default();
    scratch.write("app.resid", PRICE);
    let listed = scratch.tool("resid-graph").arg("app.resid").run().success();
    let expected = "main\n  -> pad\n  -> tax_rate\npad\n  (no calls)\ntax_rate\n  (no calls)\n";
    assert_eq!(listed, expected);
}

#[test]
fn generic_functions_comparators_and_namesakes_are_in_the_call_graph() {
    let scratch = Scratch::default();
    scratch.write(
        "lib.resid",
        "Int one() { return 1; }\npub Int two() { return one() + 1; }",
    );
    let source = r#"import "lib.resid";
        Int one() { return two() - 1; }
        Int by_size(Int a, Int b) { return a - b; }
        T first(List(T) items) { return items[one() - 1]; }
        Int main() { return first(sort([1, 0], using = by_size)) + str_len(first([""])); }"#;
    scratch.compile(source, &["--profile", "check"]).success();
    insta::assert_snapshot!(graph_tool(&scratch, &[]).success(), @r"
    by_size
      (no calls)
    first
      -> one (app.resid)
    main
      -> by_size
      -> first
    one (app.resid)
      -> two
    one (lib.resid)
      (no calls)
    two
      -> one (lib.resid)
    ");
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let build = Scratch::built(PRICE, &["--profile", "check"]);
    assert!(
        graph_tool(&build, &["--node", "99999"])
            .failure(1)
            .contains("99999")
    );
    assert!(
        graph_tool(&build, &["--html", "no/such/page.html"])
            .failure(1)
            .contains("no/such")
    );
    assert!(
        graph_tool(&build, &["--html", "app.resid"])
            .failure(1)
            .contains("overwritten")
    );
    assert_eq!(
        std::fs::read_to_string(build.join("app.resid")).unwrap(),
        PRICE
    );
    for usage in [
        &["--json", "--check"][..],
        &["--depth", "3"],
        &["--node", "x"],
    ] {
        graph_tool(&build, usage).failure(2);
    }
    let missing = build.tool("resid-graph").arg("other").run().failure(1);
    assert!(missing.contains("cannot find other"), "{missing}");
}

//! Each rule leaves its derive edge, and each wait its reason.

use crate::reduced::Reduced;

const GCD: &str = "Int gcd(Int a, Int b) { return b == 0 ? a : gcd(b, a % b); }";

#[test]
fn known_beta_and_eval_chain_through_a_rebuilt_node() {
    let reduced = Reduced::new(
        GCD,
        r#"Int w = str_len("graph"); println(f"{gcd(w, 35) + n}");"#,
    );
    assert_eq!(reduced.value("eval", r#"str_len("graph")"#), "5");
    assert_eq!(reduced.value("known", "w"), "5");
    assert_eq!(reduced.value("beta", "gcd(w, 35)"), "5");
    let folded = reduced.derived("beta", "gcd(w, 35)")[0];
    let rebuilt = reduced.node(&folded["derive"]["from"]);
    assert_eq!(rebuilt["derive"]["rule"], "rebuild");
    assert_eq!(
        rebuilt["derive"]["from"],
        reduced.parsed("gcd(w, 35)")["id"]
    );
    assert_eq!(reduced.derived("rebuild", "gcd(w, 35) + n").len(), 1);
    assert!(reduced.functions("gcd").is_empty());
}

#[test]
fn comptime_reports_at_build_time_and_keeps_run_time_work() {
    let reduced = Reduced::new(
        "",
        r#"comptime_print(12 * 12); comptime_print(println("ran"));"#,
    );
    let lines: Vec<_> = reduced
        .messages
        .lines()
        .filter(|line| line.starts_with("[comptime"))
        .collect();
    assert_eq!(
        lines,
        ["[comptime_print] 144", "[comptime_print] <residual>"]
    );
    assert_eq!(
        reduced.derived("comptime", "comptime_print(12 * 12)").len(),
        1
    );
    assert_eq!(reduced.run().stdout, "ran\n");
}

#[test]
fn accumulate_makes_a_worker_and_leaves_the_start_value_alone() {
    let declarations = r#"Str dots(Int k, Str out) { if (k == 0) { return out; } return dots(k - 1, out + "."); }"#;
    let reduced = Reduced::new(
        declarations,
        r#"Str start = f"{n}"; println(dots(n + 2, start)); println(start);"#,
    );
    assert_eq!(reduced.run().stdout, "1...\n1\n");
    assert_eq!(reduced.derived("accumulate", r#"out + ".""#).len(), 1);
    let symbols: Vec<_> = reduced
        .functions("dots")
        .iter()
        .map(|function| function["lowered"][0]["symbol"].clone())
        .collect();
    assert!(
        symbols.contains(&"dots".into()) && symbols.contains(&"dots__sacc".into()),
        "{symbols:?}"
    );
}

#[test]
fn each_wait_has_its_reason() {
    let statements = r#"@residual Int r = 2; Int k = n - 1; Int h = rt 64; println("hi"); if (n > 5) { _ = 1 / 0; }"#;
    let reduced = Reduced::new("Int twice(Int p) { return p * 2; }", statements);
    assert_eq!(reduced.reason("args.count()"), "effect(args.count)");
    assert_eq!(reduced.reason(r#"println("hi")"#), "effect(stdout)");
    assert_eq!(reduced.reason("rt 64"), "annotated");
    assert_eq!(reduced.reason("1 / 0"), "effect(abort)");
    let difference = reduced.parsed("n - 1");
    assert_eq!(
        reduced.text(reduced.node(&difference["reason"]["dep"])),
        "n"
    );
    assert_eq!(
        reduced.parsed("Int p")["reason"],
        serde_json::json!({ "kind": "unknown" })
    );
    let binding = reduced
        .nodes()
        .find(|node| node["kind"] == "bind" && node["name"] == "r")
        .unwrap();
    assert_eq!(binding["reason"]["kind"], "annotated");
}

#[test]
fn seq_edges_count_a_branch_as_one_effect() {
    let branch = r#"if (n > 0) { print("a"); print("b"); } else { print("c"); }"#;
    let reduced = Reduced::new("", &format!("{branch}\nprint(\"d\");"));
    let before = |text| reduced.text(reduced.node(&reduced.parsed(text)["seq"]));
    assert!(reduced.parsed("args.count()")["seq"].is_null());
    assert_eq!(before(r#"print("a")"#), "args.count()");
    assert_eq!(before(r#"print("b")"#), r#"print("a")"#);
    assert_eq!(before(r#"print("c")"#), "args.count()");
    assert_eq!(before(r#"print("d")"#), branch);
}

#[test]
fn a_certain_abort_happens_at_run_time_after_earlier_output() {
    let reduced = Reduced::new(
        GCD,
        r#"println("before"); _ = [1, 2][gcd(4, 6)]; println("after");"#,
    );
    let run = reduced.run();
    assert_eq!((run.stdout.as_str(), run.status), ("before\n", 134));
}

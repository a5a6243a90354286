//! Facts drop the checks that cannot fail, and only those.

use crate::reduced::{Reduced, program};
use resid_test_support::Scratch;

const FUNCTIONS: &str = r#"
Int masked(Int a) { return (a & 255) + 1; }
Int open(Int b) { return b + 1; }
Int guarded(Int c) { if (c != 0) { return 60 / c; } return 61 / c; }
Int early(Int d) { if (d <= 0) { return 0; } return d - 1; }
Int asserted(Int e) { assert(e > 0 && e < 9); return e * e; }
Int negative(Int f, Int g) { return g != 0 ? f / g : 0; }
Void each(List(Int) ws) { for (Int k in 0..ws.len()) { print(f"{ws[k]}"); } }
Void beyond(List(Int) xs) { for (Int j in 0..=xs.len()) { print(f"{xs[j]}"); } }
Int other(List(Int) ys, List(Int) zs, Int i) { return i >= 0 && i < ys.len() ? ys[i] + zs[i] : 0; }
"#;

const CALLS: &str =
    "_ = masked(n) + open(n) + guarded(n) + early(n) + asserted(n) + negative(n, n);
    _ = other([n], [n], n); each([n]); beyond([n]);";

/// The records of checks on this text, as `kind tag`.
fn checks(reduced: &Reduced, text: &str) -> Vec<String> {
    let nodes = reduced.nodes().filter(|node| reduced.text(node) == text);
    let facts = nodes.filter_map(|node| node["facts"].as_array()).flatten();
    let checks = facts.filter(|fact| fact["kind"] == "check" || fact["kind"] == "discharged");
    checks
        .map(|fact| {
            format!(
                "{} {}",
                fact["kind"].as_str().unwrap(),
                fact["tag"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn each_check_is_recorded_as_dropped_or_kept() {
    let reduced = Reduced::new(FUNCTIONS, CALLS);
    let expected = [
        ("(a & 255) + 1", "discharged overflow"),
        ("b + 1", "check overflow"),
        ("60 / c", "discharged division"),
        ("61 / c", "check division"),
        ("d - 1", "discharged overflow"),
        ("e * e", "discharged overflow"),
        ("f / g", "check division"),
        ("ws[k]", "discharged bounds"),
        ("xs[j]", "check bounds"),
        ("ys[i]", "discharged bounds"),
        ("zs[i]", "check bounds"),
    ];
    for (text, record) in expected {
        assert_eq!(checks(&reduced, text), [record], "{text}");
    }
    assert_eq!(reduced.run().status, 134);
}

#[test]
fn no_facts_keeps_every_check() {
    let reduced = Reduced::built(
        Scratch::default(),
        &program(FUNCTIONS, CALLS),
        &["--no-facts"],
    );
    assert_eq!(checks(&reduced, "(a & 255) + 1"), ["check overflow"]);
    assert!(
        reduced
            .nodes()
            .all(|node| !node["facts"].to_string().contains("discharged"))
    );
}

#[test]
fn all_five_kinds_are_recorded() {
    let declarations = "type Pos = { Int row; Int col; };
        Int f(Int k) { if (k == 0) { return 0; } _ = Pos {.row = k, .col = k & 3}; _ = Some(k); return [k, k].len(); }";
    let reduced = Reduced::new(declarations, "_ = f(n);");
    let kinds: Vec<_> = reduced
        .nodes()
        .filter_map(|node| node["facts"].as_array())
        .flatten()
        .map(|fact| &fact["kind"])
        .collect();
    for kind in ["range", "nonzero", "length", "tag", "fields"] {
        assert!(kinds.iter().any(|found| *found == kind), "{kind}");
    }
}

#[test]
fn facts_choose_arms_but_the_condition_still_runs() {
    let declarations = r#"Int say(Int k) { println("asked"); return k; }"#;
    let statements = r#"if ((say(n) & 7) < 8) { println("small"); } else { println("large"); }
        println(match (Some(say(n))) { Some(v) => f"{v}", None => "none" });"#;
    let reduced = Reduced::new(declarations, statements);
    assert_eq!(reduced.run().stdout, "asked\nsmall\nasked\n1\n");
    assert!(!reduced.has_code_for(r#"println("large")"#));
}

//! An abort says where it is, alike in every build.

use resid_test_support::{BUILDS, Runs, Scratch};

use crate::ABORTED;

const BARE: &[&str] = &["--profile", "release", "--no-graph"];

/// Each aborts at its `^`, in the function that is named, if its number is the program's input.
const FAILURES: [(&str, &str); 12] = [
    (
        "f0",
        "Int f0(Int n) { return 1 + (^n * 9223372036854775807); }",
    ),
    ("f1", "Int f1(Int n) { return 1 + ^7 / (n - 2); }"),
    (
        "f2",
        "Int f2(Int n) { List(Int) xs = [n, n]; return 1 + ^xs[n]; }",
    ),
    (
        "f3",
        "Int f3(Int n) { List(Int) xs = [n]; return (^xs.with(n, 1)).sum(); }",
    ),
    (
        "f4",
        "Int f4(Int n) { Str é = \"é\"; ^assert(n == 0, é); return 0; }",
    ),
    (
        "f5",
        "Int f5(Int n) { return 1 + (Int)(^(Int(8))(n * 100)); }",
    ),
    (
        "scaled",
        "Int scaled(Int n, Int by) { return ^n * by; } Int f6(Int n) { return scaled(n, 1) + scaled(n, 9223372036854775807); }",
    ),
    (
        "<lambda>",
        "Int f7(Int n) { Int closure(Int) part = lambda(k) { ^k / (n - 2) }; return part(rt 1); }",
    ),
    ("f8", "Int f8(Int n) { return n + ^1 / 0; }"),
    (
        "down",
        "Int down(Int n, Int k) { return k == 0 ? ^n / k : 1 + down(n, k - 1) % 7; } Int f9(Int n) { return down(n, n * 50); }",
    ),
    (
        "f10",
        "Int f10(Int n) { return (^[n].fill(0, 5, 1)).len(); }",
    ),
    (
        "order",
        "Int order(Int a, Int b) { return ^a / (b - b); } Int f11(Int n) { return sort([n, 1, 2], using = order)[0]; }",
    ),
];

#[test]
fn the_place_is_that_of_the_failing_expression() {
    let mut source = String::from_iter(FAILURES.map(|(_, text)| text.replace('^', "") + "\n"));
    source += "Int main() { Int chosen = resid_read_line().len(); Int n = rt 2;\n";
    for case in 0..FAILURES.len() {
        source += &format!("if (chosen == {case}) {{ return f{case}(n); }}\n");
    }
    source += "return 0; }";
    for flags in BUILDS.into_iter().chain([BARE]) {
        let scratch = Scratch::built(&source, flags);
        for (case, (function, text)) in FAILURES.into_iter().enumerate() {
            let run = scratch.app().run_with_input("x".repeat(case).as_bytes());
            let errors = run.failure(ABORTED);
            let column = text.chars().position(|it| it == '^').unwrap() + 1;
            let place = format!("  at app.resid:{}:{column} in {function}", case + 1);
            assert!(errors.starts_with("resid: abort: "), "{errors}");
            assert_eq!(Vec::from_iter(errors.lines().skip(1)), [place], "{flags:?}");
        }
    }
}

#[test]
fn the_file_is_named_from_the_root_files_folder() {
    let scratch = Scratch::default();
    let main = "import \"lib/first.resid\"; Int main() { return first(rt 0); }";
    scratch.write("my project/src/app.resid", main);
    let first = "import \"../../é.resid\"; pub Int first(Int n) { return last(n); }";
    scratch.write("my project/src/lib/first.resid", first);
    scratch.write(
        "my project/é.resid",
        "pub Int last(Int n) { return 1 / n; }",
    );
    for line in [
        "residc run './my project/src/app.resid'",
        "residc run \"$PWD/my project/src/app.resid\"",
        "cd my*/src/lib; residc run ../app.resid",
    ] {
        assert_eq!(
            scratch.shell(line).failure(ABORTED),
            "resid: abort: integer division by zero\n  at ../é.resid:1:30 in last\n"
        );
    }
}

#[test]
fn a_shipped_binary_holds_no_source_text_or_granted_value() {
    let source = "// confidential remark
        @requires(environment) Int main() {
            Str wording = \"confidential wording\";
            Int pin = environment.get(\"PIN\").len() * 1234567891011;
            return (rt 2) / (pin % 7 + wording.len());
        }";
    let scratch = Scratch::default();
    scratch.write("app.resid", source);
    let build = "PIN=x residc app.resid -o app --profile release --grant environment";
    let dump = format!("{build} && readelf --debug-dump=info app && strings app");
    let shown = scratch.shell(&dump).success();
    assert!(shown.contains(": pin\n"), "{shown}");
    assert!(!shown.contains("confidential") && !shown.contains("1234567891011"));
    let bare = format!("{build} --no-graph && readelf -SsW app");
    let shown = scratch.shell(&bare).success();
    assert!(!shown.contains(".debug_") && !shown.contains("resid_graph_hash"));
}

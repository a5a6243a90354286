//! The notes: their list, filters and summary, and their form as LSP diagnostics.

use resid_test_support::{Runs, Scratch, marked_line};

use crate::build::{Build, assert_has, each};

const PROGRAM: &str = r#"Int endless(Int k) { return 1 + endless(k); }
Int down(Int n) { return n == 0 ? 0 : 1 + down(n - 1); }
Int walk(Int i, Int n) { return i >= 90 ? n : walk(i + 2, n); } // @whistle
@requires(args)
Int main() {
    Int n = args.count(); // @provider-call
    Str crab = "🦀" + rt "é"; // @rt-binding
    Int deep = down(200000); // @budget
    if (n > 9) { return endless(2); } // @loop
    return walk(0, n);
}
"#;
const KINDS: [&str; 5] = ["whistle", "provider-call", "rt-binding", "budget", "loop"];

#[test]
fn each_kind_is_listed_at_its_place_counted_and_filtered() {
    let build = Build::checked(PROGRAM);
    assert_eq!(each(&build.json(&[]), "code"), KINDS);
    let summary = build.text(&["--summary"]);
    assert!(summary.starts_with("residual summary:\n"), "{summary}");
    for kind in KINDS {
        let note = build.text(&["--kind", kind]);
        assert!(
            note.starts_with(&build.place(&format!("@{kind}"))),
            "{note}"
        );
        assert_eq!(note.matches("to fold it:").count(), 1, "{note}");
        assert_has(&summary, &[&format!("  {kind}: 1\n")]);
        assert_eq!(build.json(&["--summary"])["notes"][kind], 1);
    }
    assert_eq!(
        each(&build.json(&["--max", "2"]), "code"),
        ["rt-binding", "loop"]
    );
    assert_has(&build.text(&["--max", "2"]), &["and 3 more"]);
    build.ask(&["--kind", "other"]).failure(2);
}

#[test]
fn diagnostics_count_from_zero_in_utf16_and_escape_their_uri() {
    let scratch = Scratch::default();
    scratch.write("my café/app.resid", PROGRAM);
    let flags = ["my café/app.resid", "-o", "app", "--profile", "check"];
    scratch.tool("residc").args(flags).run().success();
    let mut why = scratch.tool("resid-why");
    let text = why
        .args(["app", "--json", "--kind", "rt-binding"])
        .run()
        .success();
    let note = &serde_json::from_str::<serde_json::Value>(&text).unwrap()[0];
    let line = marked_line(PROGRAM, "@rt-binding") - 1;
    let (before, _) = PROGRAM
        .lines()
        .nth(line)
        .unwrap()
        .split_once("rt ")
        .unwrap();
    assert_eq!(note["range"]["start"]["line"], line);
    assert_eq!(
        note["range"]["start"]["character"],
        before.encode_utf16().count()
    );
    let uri = note["uri"].as_str().unwrap();
    assert!(
        uri.starts_with("file:///") && uri.ends_with("/my%20caf%C3%A9/app.resid"),
        "{uri}"
    );
    assert_eq!(
        (&note["severity"], &note["source"]),
        (&4.into(), &"resid-why".into())
    );
}

#[test]
fn files_are_matched_by_whole_parts_of_their_paths() {
    let scratch = Scratch::default();
    scratch.write("a/util.resid", "pub Int one() { return rt 1; }");
    scratch.write("b/util.resid", "pub Int two() { return rt 2; }");
    let main =
        r#"import "a/util.resid"; import "b/util.resid"; Int main() { return one() + two(); }"#;
    scratch.compile(main, &["--profile", "check"]).success();
    let ask = |file| {
        scratch
            .tool("resid-why")
            .args(["app", "--file", file])
            .run()
    };
    let notes = ask("b/util.resid").success();
    assert!(notes.contains("rt 2") && !notes.contains("rt 1"), "{notes}");
    assert_has(&ask("./app.resid").success(), &["no residual notes match"]);
    assert_has(
        &ask("util.resid").failure(1),
        &["several", "a/util.resid, b/util.resid"],
    );
    assert_has(&ask("til.resid").failure(1), &["no source file matches"]);
}

#[test]
fn a_program_without_notes_says_so() {
    let build = Build::checked("Int main() { return 1 - 1; }");
    assert_eq!(build.text(&[]), "fully reduced: no residual notes\n");
    assert_eq!(build.text(&["--json"]), "[]\n");
}

#[test]
fn what_a_user_can_act_on_comes_first() {
    let build = Build::checked(
        r#"Int endless(Int k) { return 1 + endless(k); }
        @requires(args, environment)
        Int main() {
            Int n = args.count() + rt 1 + str_len(environment.get("HOME"));
            return n > 9 ? endless(2) : 0;
        }"#,
    );
    let notes = build.text(&[]);
    let headlines = notes.lines().filter(|line| !line.starts_with(' '));
    let texts = Vec::from_iter(headlines.map(|line| line.rsplit(": ").next().unwrap()));
    assert_eq!(
        texts,
        [
            "endless(2)",
            r#"environment.get("HOME")"#,
            "rt 1",
            "args.count()"
        ]
    );
}

#[test]
fn an_ordinary_loop_over_run_time_data_gets_no_whistle_note() {
    let loops = [
        "Int f(Int i, Int n) { return i >= n ? i : f(i + 2, n); }",
        "Int f(Int i, Int n) { if (n == 0) { return i; } return f(i + 1, n - 1); }",
        "Int f(Int i, Int n) { return match (n > i ? Some(i) : None) { Some(k) => f(i + 1, n), None => i }; }",
        "Int f(Int i, Int n) { return i >= n ? i : g(i + 1, n); } Int g(Int i, Int n) { return f(i + 1, n); }",
    ];
    for function in loops {
        let build = Build::checked(&format!("{function} Int main() {{ return f(0, rt 9); }}"));
        assert_eq!(each(&build.json(&[]), "code"), ["rt-binding"], "{function}");
        let causes = &build.json(&["n"])["nodes"][0]["outcomes"].to_string();
        assert!(!causes.contains("keeps growing"), "{causes}");
    }
}

//! The server outlasts endless evaluations, nonsense and a long day.

use resid_test_support::{Fixture, assert_holds, fuzz_cases, fuzz_seed};
use serde_json::json;

use crate::client::Editor;
use crate::{APP, SHOP};

#[test]
fn an_endless_evaluation_is_cut_short_and_nothing_is_performed() {
    let source = r#"@fold Int spin(Int n) { return n < 0 ? 0 : spin(n + 1); }
        @requires(filesystem) Int main() { filesystem.write_all("made", "x"); return spin(0) + 0; }"#;
    let mut editor = Editor::on(&[
        (APP, source),
        (
            "resid.toml",
            "package.name = 'a'\nreduce.budget = 'unbounded'",
        ),
    ]);
    for _ in 0..20 {
        editor.replace(APP, "+ 0", "+ 0 + 0");
    }
    let found = editor.diagnostics(APP);
    assert_eq!(found.len(), 1, "{found:?}");
    assert_holds(&found[0], &["4 budget «spin(0)»", "takes too long"]);
    assert!(!editor.scratch.join("made").exists());
}

#[test]
fn bad_requests_get_errors_and_the_end_is_orderly() {
    let mut editor = Editor::on(&[(APP, SHOP)]);
    assert_eq!(
        editor
            .try_ask("textDocument/nothing", json!({}))
            .unwrap_err()
            .code,
        -32601
    );
    assert_eq!(
        editor
            .try_ask("textDocument/hover", json!({ "position": 3 }))
            .unwrap_err()
            .code,
        -32602
    );
    editor.tell("textDocument/didChange", json!(7));
    let mut far = editor.at_byte(APP, 0);
    far["position"] = json!({ "line": u32::MAX, "character": u32::MAX });
    assert!(editor.ask("textDocument/hover", far).is_null());
    editor.ask("shutdown", json!(null));
    editor.tell("exit", json!(null));
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn no_damage_to_a_text_makes_an_analysis_or_a_request_fail() {
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    for name in ["behaviors", "grammar", "generics", "constraints", "regions"] {
        let source = Fixture::named(&format!("language/{name}")).source();
        let mut editor = Editor::on(&[(APP, &source)]);
        for _ in 0..fuzz_cases(25) {
            let start = source.floor_char_boundary(random.usize(..source.len()));
            let end = source.floor_char_boundary(start + random.usize(..12));
            let scrap = random
                .choice(["", "{", "}", "(", "\"", ";", ".", "x", "Int ", "/*"])
                .unwrap();
            editor.replace(
                APP,
                &editor.text(APP),
                &[&source[..start], scrap, &source[end..]].concat(),
            );
            let found = editor.diagnostics(APP).join("\n");
            assert!(
                !found.contains("a fault of its own"),
                "{found}\n{}",
                editor.text(APP)
            );
            for method in ["hover", "completion", "signatureHelp", "definition"] {
                editor.ask(
                    &format!("textDocument/{method}"),
                    editor.at_byte(APP, start),
                );
            }
            for method in ["documentSymbol", "codeAction", "formatting"] {
                editor.ask(&format!("textDocument/{method}"), editor.whole(APP));
            }
        }
    }
}

#[test]
fn memory_does_not_grow_over_ten_thousand_edits() {
    let mut editor = Editor::on(&[(APP, "Int f(Int n0) { return 6 * 7; }")]);
    let mut kilobytes_after = |edits: std::ops::Range<u32>| {
        for edit in edits {
            editor.replace(APP, &format!("n{edit})"), &format!("n{})", edit + 1));
            editor.settle(APP);
        }
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
        let resident = status
            .split("RssAnon:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next();
        resident.unwrap().parse::<u64>().unwrap()
    };
    let (warm, late) = (kilobytes_after(0..1000), kilobytes_after(1000..10_000));
    assert!(late < warm + 4000, "{warm} kB, and then {late} kB");
}

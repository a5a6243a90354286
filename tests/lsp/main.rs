//! `residc lsp`, as an editor meets it. VS Code's own tests are with the extension.

mod client;
mod endurance;
mod errors;
mod names;
mod typing;

use client::{Editor, offset};
use resid_test_support::{Runs, Scratch, assert_holds, command, repository, tool_path};
use serde_json::json;

const APP: &str = "app.resid";

const SHOP: &str = r#"/// What one unit costs.
Int price(Int units) { return units > 9 ? 20 : 25; }

@requires(args)
Int main() {
    Str note = "😀```"; Int bulk = price(12) * 2;
    Int asked = price(args.count());
    return bulk + asked + note.len();
}

test "cheap in bulk" { assert(price(10) < 25); }
"#;

fn hover(editor: &mut Editor, piece: &str) -> String {
    editor.settle(APP);
    let answer = editor.ask("textDocument/hover", editor.at(APP, piece));
    answer["contents"]["value"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

/// The text with its inlay hints in place.
fn hinted(editor: &mut Editor) -> String {
    let mut text = editor.text(APP);
    for hint in editor.settle(APP).as_array().unwrap().iter().rev() {
        text.insert_str(
            offset(&text, &hint["position"]),
            &format!("⟨{}⟩", hint["label"].as_str().unwrap()),
        );
    }
    text
}

#[test]
fn hover_and_hints_give_values_and_reasons_whatever_the_line_ends() {
    for source in [SHOP.to_owned(), SHOP.replace('\n', "\r\n")] {
        let mut editor = Editor::on(&[(APP, &source)]);
        assert_holds(&hover(&mut editor, "Int bu‸lk"), &["Int bulk", "40"]);
        assert_holds(
            &hover(&mut editor, "pr‸ice(12)"),
            &["Int price(Int units)", "What one unit costs.", "20", "beta"],
        );
        assert_holds(
            &hover(&mut editor, "Int as‸ked"),
            &["Int asked", "root cause", "args.count"],
        );
        assert_holds(&hover(&mut editor, "args.co‸unt"), &["Int args.count()"]);
        assert_holds(&hover(&mut editor, "Str n‸ote"), &["````text", "😀```"]);
        assert_holds(
            &hinted(&mut editor),
            &["price(12) * 2⟨⇒ 40⟩;", "note.len()⟨⇒ 4⟩;"],
        );
        editor.replace(APP, "* 2", "* 3");
        assert_holds(&hinted(&mut editor), &["price(12) * 3⟨⇒ 60⟩;"]);
    }
}

#[test]
fn the_rest_of_a_file_with_a_syntax_error_is_still_explained() {
    let source = format!(
        "Int broken() {{ return 1 +; }}\nInt user() {{ return broken() + 2 * 3; }}\n{SHOP}"
    );
    let mut editor = Editor::on(&[(APP, &source)]);
    assert_holds(&hinted(&mut editor), &["price(12) * 2⟨⇒ 40⟩;"]);
    assert_holds(
        &hover(&mut editor, "bro‸ken() + "),
        &["Int broken()", "until the errors"],
    );
}

#[test]
fn symbols_and_lenses_list_what_is_declared() {
    let other = "type Ink = Dry | PaleGrey(Int);";
    let mut editor = Editor::on(&[(APP, SHOP), ("closed é/ink.resid", other)]);
    let symbols = editor.ask("textDocument/documentSymbol", editor.whole(APP));
    let names = Vec::from_iter(symbols.as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["price", "main", "cheap in bulk"]);
    let found = editor.ask("workspace/symbol", json!({ "query": "pgrey" }));
    assert_eq!(
        editor.shown(&found[0]["location"]),
        "closed é/ink.resid: type Ink = Dry | «PaleGrey»(Int);"
    );
    let lenses = editor.ask("textDocument/codeLens", editor.whole(APP));
    let commands = lenses.as_array().unwrap().iter().map(|it| &it["command"]);
    let lenses = Vec::from_iter(
        commands.map(|it| format!("{} {}", it["title"], it["arguments"][0]["test"])),
    );
    assert_eq!(
        lenses,
        [
            r#""Run" null"#,
            r#""Debug" null"#,
            r#""Run" "cheap in bulk""#,
            r#""Debug" "cheap in bulk""#
        ]
    );
}

#[test]
fn formatting_keeps_line_ends_and_leaves_a_broken_text_alone() {
    let mut editor = Editor::on(&[(APP, "// 😀\r\nInt main(){return 0;}\r\n")]);
    let edits = editor.ask("textDocument/formatting", editor.whole(APP));
    editor.apply(&json!({ "changes": { editor.uri(APP): edits } }));
    assert_eq!(
        editor.text(APP),
        "// 😀\r\nInt main() {\r\n    return 0;\r\n}\r\n"
    );
    editor.replace(APP, "0;", "0 +;");
    assert!(
        editor
            .ask("textDocument/formatting", editor.whole(APP))
            .is_null()
    );
}

/// The manual's own lines set it up.
#[test]
fn neovim_shows_errors_hovers_and_renames() {
    let manual = std::fs::read_to_string(repository().join("docs/language-server.md")).unwrap();
    let setup = manual
        .split("```lua\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let scratch = Scratch::default();
    scratch.write("init.lua", setup);
    scratch.write(APP, SHOP.replace("+ asked", "+ askd").replace('\n', "\r\n"));
    let path = format!(
        "{}:{}",
        tool_path("residc").with_file_name("").display(),
        std::env::var("PATH").unwrap()
    );
    let script = repository().join("tests/lsp/neovim.lua");
    let mut neovim = command("nvim");
    neovim
        .current_dir(scratch.path())
        .env("PATH", path)
        .env("HOME", scratch.path());
    neovim
        .env_remove("XDG_CACHE_HOME")
        .args(["--headless", "-n", "-u", "init.lua", APP, "-S"])
        .arg(script);
    assert_holds(
        &neovim.run().success(),
        &["E0001 unknown name `askd`", "errors: 0", "Int bulk", "40"],
    );
    let saved = std::fs::read_to_string(scratch.join(APP)).unwrap();
    assert_eq!(
        saved,
        SHOP.replace(" bulk =", " lot =")
            .replace("bulk +", "lot +")
            .replace('\n', "\r\n")
    );
}

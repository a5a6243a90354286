//! Definitions, references and renames.

use resid_test_support::{Fixture, Runs, Scratch, assert_holds};
use serde_json::{Value, json};

use crate::APP;
use crate::client::{Editor, bytes};

const GEO: &str = "type Pos = { Int row; };\npub Int top(Pos p) { Pos { row } = p; return row; }";
const USER: &str = "import \"geo.resid\" as geo; import \"regex.resid\";
Int twice(Int n) { return 2 * n; }
Int main() { Int n = geo.top(geo.Pos {.row = regex_groups(regex(\"a\"))}); Int m = 1; return twice(n) + m; }";
const CLOSED: &str =
    "import \"../geo.resid\" (top, Pos);\nInt other(Pos p) { return p.top() + p.row; }";

fn editor() -> Editor {
    Editor::on(&[
        (APP, USER),
        ("geo.resid", GEO),
        ("more/closed.resid", CLOSED),
    ])
}

fn with(mut parameters: Value, key: &str, value: Value) -> Value {
    parameters[key] = value;
    parameters
}

#[test]
fn definitions_lead_into_imports_and_the_library() {
    let mut editor = editor();
    let mut definition = |piece| {
        let location = editor.ask("textDocument/definition", editor.at(APP, piece));
        editor.shown(&location)
    };
    assert_holds(&definition("geo.t‸op"), &["geo.resid: pub Int «top»("]);
    assert_holds(
        &definition("{.r‸ow"),
        &["geo.resid: type Pos = { Int «row»; }"],
    );
    assert_holds(&definition("g‸eo.Pos"), &["as «geo»;"]);
    assert_holds(&definition("\"ge‸o.resid\""), &["geo.resid: «»type"]);
    assert_holds(&definition("twice(n‸)"), &["Int «n» = geo"]);
    let library = definition("regex_gr‸oups");
    assert_holds(&library, &["regex.resid: pub Int «regex_groups»(Regex re)"]);
    let copy = library.split(':').next().unwrap();
    editor.open(copy);
    let inner = editor.ask(
        "textDocument/definition",
        editor.at(copy, "regex_groups(Reg‸ex"),
    );
    assert_holds(&editor.shown(&inner), &["type «Regex» ="]);
}

#[test]
fn references_and_renames_reach_files_that_are_closed() {
    let mut editor = editor();
    let asked = with(
        editor.at(APP, "geo.t‸op"),
        "context",
        json!({ "includeDeclaration": false }),
    );
    let found = editor.ask("textDocument/references", asked);
    let found = Vec::from_iter(found.as_array().unwrap().iter().map(|it| editor.shown(it)));
    assert_eq!(found.len(), 3);
    assert_holds(
        &found.join("\n"),
        &["geo.«top»(", "(«top», Pos)", "p.«top»()"],
    );
    let edit = editor.ask(
        "textDocument/rename",
        with(editor.at(APP, "{.r‸ow"), "newName", json!("é")),
    );
    editor.apply(&edit);
    for (name, text) in [
        (APP, USER),
        ("geo.resid", GEO),
        ("more/closed.resid", CLOSED),
    ] {
        assert_eq!(editor.text(name), text.replace("row", "é"));
    }
}

#[test]
fn a_rename_that_would_change_the_program_is_refused() {
    let mut editor = editor();
    let refusals = [
        ("Int m‸ =", "n", "already declared"),
        ("Int m‸ =", "return", "error"),
        ("Int m‸ =", "a b", "not a name"),
        ("tw‸ice(n)", "Twice", "error"),
        ("regex_gr‸oups", "groups", "standard library"),
        ("In‸t main", "Whole", "built in"),
        ("Int ma‸in", "start", "keeps its name"),
    ];
    for (piece, new, why) in refusals {
        let asked = with(editor.at(APP, piece), "newName", json!(new));
        assert_holds(
            &editor
                .try_ask("textDocument/rename", asked)
                .unwrap_err()
                .message,
            &[why],
        );
    }
    let mut editor = Editor::on(&[(
        APP,
        "Int f(Int a) { for (Int b in 0..2) { return a; } return 0; }",
    )]);
    let asked = with(editor.at(APP, "Int b‸"), "newName", json!("a"));
    assert_holds(
        &editor
            .try_ask("textDocument/rename", asked)
            .unwrap_err()
            .message,
        &["something else"],
    );
}

/// A use that was missed would make the rename fail its own check, or the program its build.
#[test]
fn every_function_type_and_member_of_the_language_fixtures_can_be_renamed() {
    for name in ["behaviors", "functions", "generics", "control"] {
        let fixture = Fixture::named(&format!("language/{name}"));
        let mut editor = Editor::on(&[(APP, &fixture.source())]);
        let count = declarations(&mut editor).len();
        assert!(count > 3, "{name}");
        for index in 0..count {
            let (symbol, text) = (declarations(&mut editor).remove(index), editor.text(APP));
            let old = bytes(&text, &symbol["selectionRange"]);
            if !["", "main", "Option", "Result", "Some", "None", "Ok", "Err"]
                .contains(&&text[old.clone()])
            {
                let new = json!(format!("{}_", &text[old.clone()]));
                let edit = editor.try_ask(
                    "textDocument/rename",
                    with(editor.at_byte(APP, old.start), "newName", new),
                );
                editor.apply(&edit.unwrap_or_else(|error| panic!("{name}: {symbol}: {error:?}")));
            }
        }
        let build = Scratch::built(&editor.text(APP), &[]);
        let expected = fixture.build(&[]).app().run();
        assert_eq!(
            build.app().run().stdout.replace('_', ""),
            expected.stdout.replace('_', ""),
            "{name}"
        );
    }
}

fn declarations(editor: &mut Editor) -> Vec<Value> {
    let symbols = editor.ask("textDocument/documentSymbol", editor.whole(APP));
    let with_members =
        |it: &Value| [std::slice::from_ref(it), it["children"].as_array().unwrap()].concat();
    symbols
        .as_array()
        .unwrap()
        .iter()
        .flat_map(with_members)
        .collect()
}

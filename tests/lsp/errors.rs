//! Errors, warnings and hints as the text changes, and their quick fixes.

use resid_test_support::assert_holds;

use crate::APP;
use crate::client::Editor;

#[test]
fn errors_follow_unsaved_edits_across_imports_and_packages() {
    let (main, lib) = ("app/src/main.resid", "lib é/src/main.resid");
    let mut editor = Editor::on(&[
        (
            main,
            "import \"lib\";\r\nInt main() { /* 😀 */ return work(1); }",
        ),
        (
            "app/resid.toml",
            "[package]\nname = \"app\"\n[dependencies.lib]\npath = \"../lib é\"\ncapabilities = []\n",
        ),
        (lib, "pub Int work(Int n) { return n; }"),
        ("lib é/resid.toml", "[package]\nname = \"lib\""),
    ]);
    assert!(editor.diagnostics(main).is_empty());
    editor.replace(lib, "return n;", "return n + args.count();");
    assert_holds(
        &editor.diagnostics(lib).join("\n"),
        &["1 E0218 «args.count()»"],
    );
    editor.open(lib);
    editor.replace(lib, "Int n) { return n + args.count();", ") { return 0;");
    assert_eq!(
        editor.diagnostics(main),
        ["1 E0001 «work(1)» `work` takes 0 arguments"]
    );
    assert!(editor.diagnostics(lib).is_empty());
    editor.replace("app/resid.toml", "../lib é", "../gone");
    assert_holds(
        &editor.diagnostics("app/resid.toml").join("\n"),
        &["«[dependencies.lib]\n» there is no folder"],
    );
}

#[test]
fn reduction_adds_errors_warnings_and_hints() {
    let source = "Int spin(Int n) { return n < 0 ? 0 : spin(n + 1); }
        List(Int) grow(List(Int) xs, Int n) {
            List(Int) more = xs.with(0, n);
            return n == xs[0] ? more : grow(more, n - 1);
        }
        @requires(args) Int main() { Int long = spin(0); return grow([1], args.count()).len() + long / (2 - 2) + 1 / 0; }";
    let mut editor = Editor::on(&[(APP, source)]);
    let found = editor.diagnostics(APP).join("\n");
    assert_holds(
        &found,
        &[
            "2 W0901 «1 / 0»",
            "4 copy «xs.with(0, n)»",
            "4 budget «spin(0)»",
        ],
    );
    editor.replace(
        APP,
        "return grow([1]",
        "known(args.count()); return grow([1]",
    );
    assert_holds(&editor.diagnostics(APP).join("\n"), &["1 E0901"]);
}

#[test]
fn each_quick_fix_mends_its_error() {
    let faults = [
        ("Int f(Int total) { return totl; }", "Change to `total`"),
        (
            "Int f(List(Int) xs) { return xs.lenn(); }",
            "Change to `len`",
        ),
        (
            "type Pos = { Int row; }; Int f(Pos p) { return p.rwo; }",
            "Change to `row`",
        ),
        (
            "@requires(args) Int f() { return args.cont(); }",
            "Change to `count`",
        ),
        ("@requires(clok) Int f() { return 0; }", "Change to `clock`"),
        ("Int f(String s) { return 0; }", "Change to `Str`"),
        ("Int f(int n) { return n; }", "Change to `Int`"),
        ("Int f() {\n    Int n = 1\n    return n;\n}", "Add `;`"),
        (
            "/// Docs.\npub Int f() { return args.count(); }",
            "Add `@requires(args)`",
        ),
        (
            "@requires(clock) Int f() { return args.count(); }",
            "Change to `@requires(args, clock)`",
        ),
        ("Bool f(T a) { return a == a; }", "Add `@needs(Eq(T))`"),
        (
            "import \"other.resid\"; Int f() { return hidden(); }",
            "Add `pub`",
        ),
    ];
    for (source, title) in faults {
        let mut editor =
            Editor::on(&[(APP, source), ("other.resid", "Int hidden() { return 1; }")]);
        assert_eq!(editor.diagnostics(APP).len(), 1, "{source}");
        let fixes = editor.ask("textDocument/codeAction", editor.whole(APP));
        assert_eq!(fixes[0]["title"], title);
        editor.apply(&fixes[0]["edit"]);
        assert!(editor.diagnostics(APP).is_empty(), "{}", editor.text(APP));
    }
}

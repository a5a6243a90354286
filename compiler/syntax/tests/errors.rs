//! What each kind of mistake is told.

use std::fmt::Write;

use resid_graph::Graph;

/// Each source, followed by its errors as `code «blamed text» message (hint)`.
fn report(sources: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut out = String::new();
    for source in sources {
        let source = source.as_ref();
        let mut graph = Graph::default();
        let file = graph.add_source("test.resid", source);
        writeln!(out, "{source}").unwrap();
        let errors = resid_syntax::parse_file(&mut graph, file).errors;
        assert!(!errors.is_empty(), "{source}");
        for error in errors {
            let blamed = &source[error.span.start as usize..error.span.end as usize];
            let hint = error
                .hint
                .map(|hint| format!(" ({hint})"))
                .unwrap_or_default();
            writeln!(out, "    {} «{blamed}» {}{hint}", error.code, error.message).unwrap();
        }
    }
    out
}

fn report_bodies(bodies: &[&str]) -> String {
    report(bodies.iter().map(|body| format!("Int f() {{ {body} }}")))
}

#[test]
fn literals() {
    let errors = report_bodies(&[
        "3e8;",
        "1_000;",
        "0XFF;",
        "0b12;",
        "7u8;",
        "2.max();",
        ".5;",
        "'ab';",
        "'a;\n",
        "a $$ b;",
        r#""\u00e9";"#,
        r#""\0";"#,
        r#""\x80";"#,
        r#""\x4";"#,
        r#""open;"#,
        "/* open",
        r#"f"}";"#,
        r#"f"{x";"#,
        r#"f"{}";"#,
        r#"f"{x y}";"#,
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn habits_from_other_languages() {
    let errors = report_bodies(&[
        "n = 1;",
        "xs[0] = 1;",
        "if (n = 1) { }",
        "n += 1;",
        "n++;",
        "p->row;",
        "Ink::Dry;",
        "Int n;",
        "let n = 1;",
        "List<Int> xs = [];",
        "Int[] xs = [];",
        "for (Int i = 0; i < n; i++) { }",
        "Int g() { }",
        "lambda(Int n) { n };",
        "Int if = 1;",
        "if x { }",
        "Int n = if (c) { return 1; } else { 2 };",
        "Int n = if (Some(v) = e) { v } else { 2 };",
        "match e { Dry => { a(); b(); } };",
        "match n { 1 => a };",
        "match e { Some(Ok(v)) => a };",
        "match e { Dry => a }\n return 0;",
        "match e { Dry => a Wet => b };",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn wrong_case() {
    let errors = report([
        "int main() { }",
        "Int Main() { }",
        "Int f(string s) { }",
        "Int f(Int N) { }",
        "Int f() { int n = 1; }",
        "Int f() { Int Total = 1; }",
        "Int f() { List(int) xs = []; }",
        "type pos = Int;",
        "type T = Int;",
        "type Ink = Dry | wet;",
        "type Pos = { Int Row; };",
        "type Pos = { Row: Int };",
        "Int f() { match e { Some(V) => 1 }; }",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn declarations() {
    let errors = report([
        "@inline Int f() { }",
        "@link(\"m\") Int f() { }",
        "@pure Int f() { }",
        "@reduce Int f() { }",
        "@reduce(steps = -1) Int f() { }",
        "@reduce(fuel = 1) Int f() { }",
        "@fold @reduce(steps = 1) Int f() { }",
        "device Uart { }",
        "fn main() { }",
        "struct Pos { Int row; }",
        "Int limit = 10;",
        "println(\"hi\");",
        "type Aa = Int\nInt f() { }",
        "Int f() { if (c) { }\nInt g() { }",
        "Int f() { g(1; }",
        "Int f() { } }",
        "Int f() {",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn independent_errors_are_all_reported() {
    let errors = report([
        "Int f(Int) { n += 1; if (a b) { c = 1; } else { g(; } return 3e8; }\ntype Aa = ;\nInt g() { Int n = 1\n Int m = 2; return \"\\q\"; }",
    ]);
    insta::assert_snapshot!(errors);
}

//! Each builtin gives the reference's result, both folded and at run time.
//!
//! In a file of `fixtures/builtins`, a line `EXPRESSION  =>  TEXT` is a case, and the other lines are
//! declarations. `TEXT` is what an f-string prints, or `abort: MESSAGE`.

use resid_graph::Builtin;
use resid_test_support::{BUILDS, Runs, Scratch, repository};
use std::fmt::Write;

const ARROW: &str = "  =>  ";

fn table(name: &str) -> String {
    let path = repository().join(format!("fixtures/builtins/{name}.cases"));
    std::fs::read_to_string(path).unwrap()
}

fn cases(table: &str) -> Vec<(&str, &str)> {
    let lines = table.lines();
    lines.filter_map(|line| line.split_once(ARROW)).collect()
}

/// Prints a line for each case. It compiles only if every case that does not abort folds.
fn program(table: &str) -> String {
    let declarations: Vec<_> = table.lines().filter(|line| !line.contains(ARROW)).collect();
    let mut source = declarations.join("\n");
    let mut main = String::new();
    for (number, (expression, expected)) in cases(table).into_iter().enumerate() {
        let call = format!("case_{number}()");
        writeln!(source, "\nStr {call} {{ return f\"{{ {expression} }}\"; }}").unwrap();
        let statements = if expected.starts_with("abort: ") {
            format!(
                "Result(Str, RegionError) result = spawn () {{ return {call}; }};
                 println(match result {{ Ok(text) => text, Err(e) => \"abort: \" + e.message }});"
            )
        } else {
            format!("known({call}); println({call});")
        };
        writeln!(main, "{{ {statements} }}").unwrap();
    }
    format!("{source}\nInt main() {{\n{main}return 0;\n}}\n")
}

fn check(name: &str) {
    let table = table(name);
    let cases = cases(&table);
    let unreduced_release: &[&str] = &["--profile", "release", "--no-reduce"];
    for flags in BUILDS.into_iter().chain([unreduced_release]) {
        let scratch = Scratch::built(&program(&table), flags);
        let output = scratch.app().run().success();
        let wrong: Vec<_> = (cases.iter().zip(output.lines()))
            .filter(|((_, expected), actual)| expected != actual)
            .collect();
        assert!(wrong.is_empty(), "{flags:?}: {wrong:#?}");
        assert_eq!(output.lines().count(), cases.len());
    }
}

#[test]
fn strings() {
    check("strings");
}

#[test]
fn numbers() {
    check("numbers");
}

#[test]
fn lists() {
    check("lists");
}

#[test]
fn maps() {
    check("maps");
}

#[test]
fn printing() {
    check("printing");
}

#[test]
fn extended() {
    check("extended");
}

#[test]
fn bytes() {
    check("bytes");
}

#[test]
fn regex() {
    check("regex");
}

#[test]
fn crypto() {
    check("crypto");
}

#[test]
fn http() {
    check("http");
}

/// Those with effects never fold by themselves; `providers.rs` has their tests.
#[test]
fn every_pure_builtin_has_a_case() {
    let library = resid_load::library::MODULES
        .iter()
        .map(|module| module.text);
    let tables = ["strings", "numbers", "bytes"].map(table).concat() + &String::from_iter(library);
    for builtin in Builtin::callable().filter(|builtin| builtin.effect().is_none()) {
        let call = format!("{}(", builtin.name());
        assert!(tables.contains(&call), "no case calls {call})");
    }
}

//! `--grant` lets the compiler answer read-only providers.

use crate::reduced::Reduced;
use resid_test_support::Scratch;

const READ: &str = r#"filesystem.read_all("motto.txt")"#;

fn built(statements: &str, flags: &[&str]) -> Reduced {
    let scratch = Scratch::default();
    scratch.write("motto.txt", "early");
    let source =
        format!("@requires(filesystem, environment)\nInt main() {{\n{statements}\nreturn 0;\n}}\n");
    let reduced = Reduced::built(scratch, &source, flags);
    reduced.scratch.write("motto.txt", "late");
    reduced
}

#[test]
fn without_the_grant_the_call_waits_for_it() {
    let reduced = built(&format!("print({READ});"), &["--grant", "environment"]);
    assert_eq!(reduced.reason(READ), "capability(filesystem)");
    assert_eq!(reduced.run().stdout, "late");
}

#[test]
fn with_the_grant_the_answer_is_known_and_has_provenance() {
    let statements = format!(r#"print({READ}); _ = environment.get("NO_COLOR");"#);
    let reduced = built(
        &statements,
        &["--grant", "filesystem", "--grant", "environment"],
    );
    assert_eq!(reduced.value("eval", READ), r#""early""#);
    assert_eq!(
        reduced.value("eval", r#"environment.get("NO_COLOR")"#),
        r#""1""#
    );
    assert_eq!(
        reduced.derived("eval", READ)[0]["provider"]["verb"],
        "filesystem.read_all"
    );
    assert_eq!(reduced.run().stdout, "early");
}

#[test]
fn no_file_is_read_if_the_program_can_write_or_it_is_a_device() {
    let grant = ["--grant", "filesystem"];
    let writer = built(
        &format!(r#"filesystem.write_all("motto.txt", "own"); print({READ});"#),
        &grant,
    );
    assert_eq!(writer.reason(READ), "effect(filesystem.read_all)");
    assert_eq!(writer.run().stdout, "own");
    let device = r#"filesystem.read_all("/dev/stdin")"#;
    assert_eq!(
        built(&format!("print({device});"), &grant).reason(device),
        "effect(filesystem.read_all)"
    );
}

#[test]
fn specialize_crosses_a_provider_call_but_beta_does_not() {
    let scratch = Scratch::default();
    scratch.write("motto.txt", "early");
    let source = r#"@requires(filesystem) Str load(Str name) { return filesystem.read_all(name + ".txt"); }
        @requires(filesystem) Int main() { print(load("motto")); return 0; }"#;
    let reduced = Reduced::built(scratch, source, &["--grant", "filesystem"]);
    assert!(reduced.derived("beta", r#"load("motto")"#).is_empty());
    assert_eq!(reduced.baked("load"), [r#"name = "motto""#]);
    std::fs::remove_file(reduced.scratch.join("motto.txt")).unwrap();
    assert_eq!(reduced.run().stdout, "early");
}

//! The `residc` command: its options, files, imports and messages.

mod evaluation;
mod faults;
mod formatting;
mod packages;
mod surroundings;
mod testing;

use std::fs;
use std::os::unix::fs::symlink;

use resid_test_support::{Run, Runs, Scratch, command, tool};

const HELLO: &str = "Int main() {\n    println(\"hello\");\n    return 0;\n}\n";
const GRAPH: &str = "app.resid-graph.cbor";

fn residc(scratch: &Scratch, arguments: &[&str]) -> Run {
    scratch.tool("residc").args(arguments).run()
}

/// Every file of the folder, with its bytes.
fn contents(scratch: &Scratch) -> Vec<(String, Vec<u8>)> {
    let entries = scratch.path().read_dir().unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                fs::read(entry.path()).unwrap_or_default(),
            )
        })
        .collect();
    files.sort();
    files
}

fn names(scratch: &Scratch) -> Vec<String> {
    contents(scratch)
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn each_profile_writes_its_own_files() {
    let scratch = Scratch::default();
    assert_eq!(
        scratch.compile(HELLO, &["--profile", "check"]).success(),
        "check: ok\n"
    );
    assert_eq!(names(&scratch), ["app.resid", GRAPH]);
    assert_eq!(scratch.compile(HELLO, &[]).success(), "wrote app\n");
    assert_eq!(names(&scratch), ["app", "app.resid", GRAPH]);
    scratch
        .compile(HELLO, &["--profile", "release", "-O3", "--no-graph"])
        .success();
    assert_eq!(names(&scratch), ["app", "app.resid"]);
    assert_eq!(scratch.app().run().success(), "hello\n");
    residc(&scratch, &["app.resid"]).success();
    assert!(scratch.join("a.out").is_file());
}

#[test]
fn equal_input_gives_equal_bytes() {
    let scratch = Scratch::built(HELLO, &[]);
    let first = contents(&scratch);
    scratch.compile(HELLO, &[]).success();
    assert!(first == contents(&scratch));
}

#[test]
fn bad_usage_has_status_two() {
    let cases: [&[&str]; 7] = [
        &[],
        &["run"],
        &["a.resid", "-O4"],
        &["a.resid", "--profile", "fast"],
        &["a.resid", "--grant", "clock"],
        &["a.resid", "--reduce-budget", "lots"],
        &["test", "a.resid", "--filter", "("],
    ];
    for arguments in cases {
        assert!(!tool("residc").args(arguments).run().failure(2).is_empty());
    }
}

#[test]
fn every_tool_has_a_version_examples_and_manuals() {
    for name in ["residc", "resid-why", "resid-graph", "resid-debug"] {
        assert_eq!(
            tool(name).arg("--version").run().success(),
            format!("{name} {}\n", env!("CARGO_PKG_VERSION"))
        );
        assert!(
            tool(name)
                .arg("--help")
                .run()
                .success()
                .contains("Examples:")
        );
        let page = tool(name).arg("--man").run().success();
        assert!(
            page.contains(&format!(".TH {name} 1")) && page.contains("Examples:"),
            "{page}"
        );
        let completions = tool(name).args(["--completions", "bash"]).run().success();
        let script = format!("{completions}\ncomplete -p {name}");
        let loaded = command("bash").run_with_input(script.as_bytes()).success();
        assert!(loaded.starts_with("complete "), "{loaded}");
    }
}

#[test]
fn run_passes_on_arguments_input_and_status_and_leaves_nothing() {
    let scratch = Scratch::default();
    let source = r#"@requires(args) Int main() {
        for (Int i in 1..args.count()) { println(f"[{args.get(i)}]"); }
        print(resid_read_line());
        return 7;
    }"#;
    scratch.write("app.resid", source);
    let mut command = scratch.tool("residc");
    command.env("TMPDIR", scratch.path()).args([
        "run",
        "--no-reduce",
        "app.resid",
        "--help",
        "",
        "-o",
        "a b",
    ]);
    let run = command.run_with_input(b"typed\n");
    assert_eq!(
        (run.stdout.as_str(), run.status),
        ("[--help]\n[]\n[-o]\n[a b]\ntyped\n", 7)
    );
    assert_eq!(names(&scratch), ["app.resid"]);
}

#[test]
fn errors_are_rendered_alike_however_the_file_was_saved() {
    let source = "Int main() {\n\tInt größe = 3e8;\n\tgröße += 1;\n\treturn max(1, 2;\n}";
    let errors = Scratch::default().compile(source, &[]).failure(1);
    insta::assert_snapshot!(errors);
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert_eq!(Scratch::default().compile(&windows, &[]).failure(1), errors);
}

#[test]
fn errors_stay_short() {
    let long = "x".repeat(100_000);
    let source = format!("Int main() {{ Str s = \"{long}\"; return {long}; }}");
    let errors = Scratch::default().compile(&source, &[]).failure(1);
    assert!(
        errors.contains(&format!("app.resid:1:{}", source.rfind(&long).unwrap() + 1)),
        "{errors}"
    );
    assert!(errors.len() < 3000, "{errors}");
}

#[test]
fn a_check_build_saves_the_graph_of_a_wrong_program() {
    for source in ["Int main() { return 1 +; }", "Int main() { return true; }"] {
        let scratch = Scratch::default();
        scratch.compile(source, &["--profile", "check"]).failure(1);
        assert!(!scratch.invalid_spans().is_empty());
    }
}

#[test]
fn unreadable_sources_are_refused_with_the_cause() {
    let scratch = Scratch::default();
    scratch.write("latin.resid", b"// one\n// caf\xe9\n");
    fs::File::create(scratch.join("huge.resid"))
        .unwrap()
        .set_len((64 << 20) + 1)
        .unwrap();
    for (file, cause) in [
        ("absent.resid", "No such file"),
        (".", "no resid.toml"),
        ("latin.resid", "line 2 is not UTF-8"),
        ("huge.resid", "64 MB"),
    ] {
        let error = residc(&scratch, &[file]).failure(1);
        assert!(error.contains(file) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_real_file_is_one_module_and_imports_may_cycle() {
    let scratch = Scratch::default();
    scratch.write(
        "été x/even.resid",
        "import \"odd.resid\"; pub Bool even(Int n) { return n == 0 || odd(n - 1); }",
    );
    scratch.write(
        "été x/odd.resid",
        "import \"./even.resid\"; pub Bool odd(Int n) { return n != 0 && even(n - 1); }",
    );
    symlink("été x/even.resid", scratch.join("link.resid")).unwrap();
    let main = "import \"link.resid\"; import \"été x/../été x/even.resid\";\nInt main() { return even(4) ? 0 : 1; }";
    scratch.compile(main, &[]).success();
    scratch.app().run().success();
    assert_eq!(scratch.graph()["source"].as_array().unwrap().len(), 3);
}

#[test]
fn missing_modules_are_named() {
    let scratch = Scratch::default();
    scratch.write("geo.resid", "");
    let errors = scratch
        .compile(
            "import \"geo\";\nimport \"other.resid\";\nimport \"lib/a.resid\";\n",
            &[],
        )
        .failure(1);
    insta::assert_snapshot!(errors);
}

#[test]
fn the_reduced_program_can_be_dumped() {
    let scratch = Scratch::built(
        "Int sq(Int n) { return n * n; }\nInt main() { return sq(12) - rt 144; }",
        &["--dump-reduced", "left.resid"],
    );
    assert!(
        !fs::read_to_string(scratch.join("left.resid"))
            .unwrap()
            .contains("sq(12)")
    );
    residc(&scratch, &["run", "left.resid"]).success();
}

#[test]
fn an_error_far_along_a_line_has_one_place() {
    let source = format!(
        "Int main() {{ {} return missing; }}",
        "print(\"x\"); ".repeat(30)
    );
    let errors = Scratch::default().compile(&source, &[]).failure(1);
    let column = source.find("missing").unwrap() + 1;
    assert!(
        errors.contains(&format!("--> app.resid:1:{column}\n  |\n1 | ...")),
        "{errors}"
    );
}

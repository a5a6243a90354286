//! The command line: targets, scripts, the program's arguments and input, and exit statuses.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use resid_test_support::{Run, Runs, Scratch};

use crate::{SHOP, assert_has, shell, with_lines};

const ECHO: &str = r#"@requires(args) Int main() {
    for (Int i in 1..args.count()) { println(f"[{args.get(i)}]"); }
    print(resid_read_line());
    return 0;
}"#;

fn debug(scratch: &Scratch, arguments: &[&str]) -> Run {
    scratch.tool("resid-debug").args(arguments).run()
}

#[test]
fn arguments_reach_the_program_exactly() {
    let build = Scratch::built(ECHO, &[]);
    let given = [
        "-batch", "-ex", "run", "--args", "app", "", "a b", "-ex", "--help", "--", "$HOME",
    ];
    let expected = "[]\n[a b]\n[-ex]\n[--help]\n[--]\n[$HOME]\nProgram exited with code 0\n";
    assert_eq!(debug(&build, &given).success(), expected);

    build.write("in put", "typed\n");
    let typed = build
        .debug(&[r#"run '' "a b" c\ d '<' #1 *"#, "run <'in put' > out"])
        .success();
    let arguments = "[]\n[a b]\n[c d]\n[<]\n[#1]\n[*]\n";
    assert!(typed.starts_with(arguments), "{typed}");
    let written = std::fs::read_to_string(build.join("out")).unwrap();
    assert_eq!(written, format!("{arguments}typed\n"));
    for line in ["run >> out", "run a 2>&1"] {
        assert_has(&build.debug(&[line]).failure(1), "is not supported");
    }
}

#[test]
fn scripts_run_in_order_and_the_last_command_gives_the_status() {
    let build = Scratch::built(SHOP, &[]);
    build.write("two", "# a comment\n\necho two");
    let run = debug(
        &build,
        &[
            "app",
            "--batch",
            "-ex",
            "echo one",
            "-x",
            "two",
            "-ex",
            "echo three",
        ],
    );
    assert_eq!(run.success(), "one\ntwo\nthree\n");
    assert_eq!(build.debug(&["nonsense", "echo on"]).success(), "on\n");
    assert_has(
        &build.debug(&["echo on", "nonsense"]).failure(1),
        "no command",
    );
    let without_input = debug(&build, &["app", "-ex", "node 999999"]);
    assert_has(&without_input.failure(1), "999999");
    assert_eq!(build.debug(&["quit 3", "echo never"]).failure(3), "");
    assert_has(&build.debug(&["run"]).success(), "exited with code 7");
}

#[test]
fn a_command_file_ends_at_its_first_error_and_names_the_line() {
    let build = Scratch::built(SHOP, &[]);
    build.write("bad", "echo before\nnext\necho after\n");
    let run = build.debug(&["source bad"]);
    assert_eq!(run.stdout, "before\n");
    assert_has(&run.failure(1), "bad:2: the program is not running");
    build.write("loop", "source loop\n");
    assert_has(
        &build.debug(&["source loop"]).failure(1),
        "nested more than",
    );
    assert_has(
        &build.debug(&["source absent"]).failure(1),
        "cannot read absent",
    );
}

#[test]
fn a_source_file_is_built_first_and_again_after_an_edit() {
    let scratch = Scratch::default();
    scratch.write("app.resid", SHOP);
    let mut debugger = scratch.tool("resid-debug");
    debugger.args(["app.resid", "-ex", "break square", "-ex", "run"]);
    debugger
        .env("TMPDIR", scratch.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut debugger = debugger.spawn().unwrap();
    let mut lines = BufReader::new(debugger.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|line| line.contains("square(n = 12)")));
    scratch.write("app.resid", SHOP.replace("square(12)", "square(13)"));
    debugger.stdin.take().unwrap().write_all(b"run\n").unwrap();
    let rest: String = lines.collect();
    assert_has(&rest, "The program has changed");
    assert_has(&rest, "square(n = 13)");
    assert!(debugger.wait().unwrap().success());
    assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
}

#[test]
fn one_test_block_can_be_debugged() {
    let source = "test \"first\" { println(\"wrong\"); }\ntest \"second\" {\n    Int n = rt 3;\n    \
        expect(n).toEqual(4); // @fails\n}\n";
    let scratch = Scratch::default();
    scratch.write("t.resid", source);
    let text = debug(
        &scratch,
        &[
            "--test", "second", "t.resid", "--batch", "-ex", "run", "-ex", "p n",
        ],
    );
    let text = text.success();
    assert!(text.starts_with("Abort: expectation failed"), "{text}");
    assert_has(&text, &with_lines(source, "t.resid:@fails"));
    assert!(!text.contains("// expect"), "{text}");
    assert!(text.ends_with("n = 3\n"), "{text}");
    assert_has(
        &debug(&scratch, &["--test", "third", "t.resid"]).failure(1),
        "no test called \"third\"",
    );
}

#[test]
fn a_target_that_cannot_be_debugged_gets_a_remedy() {
    let refusal = |scratch: &Scratch| {
        let message = scratch.debug(&["info"]).failure(1);
        assert_has(&message, "help: ");
        message
    };
    let release = Scratch::built(SHOP, &["--profile", "release", "--no-graph"]);
    assert_has(&refusal(&release), "--no-graph");
    let (build, other) = (Scratch::built(SHOP, &[]), Scratch::built(ECHO, &[]));
    let graph = "app.resid-graph.cbor";
    let whole = std::fs::read(build.join(graph)).unwrap();
    build.write(graph, &whole[..whole.len() / 2]);
    assert_has(&refusal(&build), graph);
    std::fs::copy(other.join(graph), build.join(graph)).unwrap();
    assert_has(&refusal(&build), graph);
    std::fs::remove_file(build.join(graph)).unwrap();
    assert_has(&refusal(&build), graph);
    build.write("app", "#!/bin/sh\n");
    refusal(&build);
    build.write("wrong.resid", "Int main() { return true; }");
    assert!(
        debug(&build, &["wrong.resid"])
            .failure(1)
            .starts_with("error[E0")
    );
}

#[test]
fn the_prompt_opens_without_a_program() {
    let build = Scratch::built(SHOP, &[]);
    let text = shell(&build, "resid-debug", "run\nfile app\nrun\n");
    assert_has(&text, "error: no program is open");
    assert_has(&text, "exited with code 7");
}

#[test]
fn bad_usage_has_status_two() {
    let scratch = Scratch::default();
    let cases: [&[&str]; 4] = [&["-ex"], &["a", "b"], &["-p", "me"], &["--test", "t"]];
    for arguments in cases {
        assert_has(&debug(&scratch, arguments).failure(2), "--help");
    }
}

#[test]
fn a_closed_pipe_ends_the_debugger_quietly() {
    let build = Scratch::built(SHOP, &[]);
    assert_eq!(
        shell(&build, "yes help | resid-debug app | head -1", ""),
        "(resid) help\n"
    );
}

#[test]
fn what_does_not_suit_the_target_is_refused_with_advice() {
    let build = Scratch::built(ECHO, &[]);
    assert_has(&debug(&build, &["app", "3"]).failure(2), "--args TARGET");
    for host in ["--gdb", "--quiet"] {
        let mut debugger = build.tool("resid-debug");
        debugger.env("XDG_CACHE_HOME", build.path());
        debugger.args([host, "--batch", "--test", "first", "app"]);
        assert_has(&debugger.run().failure(1), "only from a `.resid` file");
    }
}

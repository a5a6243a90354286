//! What a TARGET can be, and the remedy for each graph that cannot be used.

use std::fs;

use resid_test_support::{Runs, Scratch, tool};

use crate::build::{Build, assert_has};

const PROGRAM: &str = "Int main() { Int answer = 6 * 7; return answer - 42; }";

#[test]
fn a_source_file_a_link_and_the_graph_file_give_the_same_answer() {
    let build = Build::of(PROGRAM, &[]);
    build.scratch.write("app.resid", PROGRAM);
    std::os::unix::fs::symlink("app", build.scratch.join("link")).unwrap();
    for target in ["app.resid", "link", "app.resid-graph.cbor"] {
        let answer = build
            .scratch
            .tool("resid-why")
            .args([target, "answer"])
            .run();
        assert_eq!(answer.success(), build.text(&["answer"]));
    }
    build.scratch.write("app.resid", "Int main() { return x; }");
    let failed = build
        .scratch
        .tool("resid-why")
        .arg("app.resid")
        .run()
        .failure(1);
    assert!(failed.starts_with("error[E0"), "{failed}");
}

#[test]
fn both_the_tool_and_the_debugger_give_the_remedy() {
    let build = Build::of(PROGRAM, &[]);
    let path = build.graph_path();
    let good = fs::read(&path).unwrap();
    let hash = blake3::hash(&good).to_hex();
    build.text(&["--hash", &hash]);
    let assert_refused = |cause: &str| {
        assert_has(
            &build.ask(&["--hash", &hash]).failure(1),
            &[cause, "\nhelp: "],
        );
        assert_has(
            &build.scratch.debug(&["info"]).failure(1),
            &[cause, "\nhelp: "],
        );
    };
    fs::write(&path, &good[..good.len() / 2]).unwrap();
    assert_refused("is damaged");
    fs::write(&path, "").unwrap();
    assert_refused("not a Resid graph");
    fs::copy(
        Build::checked("Int main() { return 0; }").graph_path(),
        &path,
    )
    .unwrap();
    assert_refused("different build");
    fs::remove_file(&path).unwrap();
    assert_refused("is missing");
    fs::create_dir(&path).unwrap();
    assert_refused("not a regular file");
    fs::remove_dir(&path).unwrap();
    build
        .scratch
        .compile(PROGRAM, &["--profile", "release", "--no-graph"])
        .success();
    assert_refused("--no-graph");
}

#[test]
fn a_path_that_leads_nowhere_is_a_failure_and_no_path_is_bad_usage() {
    let missing = Scratch::default().tool("resid-why").arg("nothing").run();
    assert_has(&missing.failure(1), &["cannot find nothing"]);
    assert_has(&tool("resid-why").run().failure(2), &["Examples:"]);
    let version = tool("resid-why").arg("--version").run().success();
    assert_eq!(
        version,
        format!("resid-why {}\n", env!("CARGO_PKG_VERSION"))
    );
}

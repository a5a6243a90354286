//! Which file on disk counts as a program's source, when folders move and files look alike.

use std::fs;

use resid_test_support::{Runs, Scratch};

use crate::{assert_has, shell};

const MAIN: &str = "import \"../lib/two.resid\";\nInt main() {\n    return two() - 2;\n}\n";
const LIBRARY: &str = "pub Int two() {\n    return rt 2;\n}\n";

/// `old/out/app`, built from `old/src` and `old/lib`, and lookalikes of those under `other`.
fn project(build: &str) -> Scratch {
    let scratch = Scratch::default();
    for folder in ["old", "other"] {
        scratch.write(&format!("{folder}/src/main.resid"), MAIN);
        scratch.write(&format!("{folder}/lib/two.resid"), LIBRARY);
    }
    fs::create_dir(scratch.join("old/out")).unwrap();
    assert_has(&shell(&scratch, build, ""), "wrote");
    scratch
}

fn stop_at(scratch: &Scratch, folder: &str, source: &str) -> resid_test_support::Run {
    let location = format!("break {}:2", scratch.join(source).display());
    let mut debugger = scratch.tool("resid-debug");
    debugger.args(["--batch", &format!("{folder}/out/app"), "-ex", &location]);
    debugger
        .args(["-ex", "run", "-ex", "info sources", "-ex", "bt"])
        .run()
}

const BUILDS: [&str; 3] = [
    "residc old/src/main.resid -o old/out/app",
    "residc \"$PWD/old/src/main.resid\" -o old/out/app",
    "cd old/out && residc ../src/main.resid -o app",
];

#[test]
fn sources_are_found_where_the_project_has_been_moved_or_copied_to() {
    for build in BUILDS {
        for change in ["cp -r old new", "mv old new"] {
            let scratch = project(build);
            shell(&scratch, change, "");
            let text = stop_at(&scratch, "new", "new/lib/two.resid").success();
            assert_has(&text, "new/src/main.resid:3");
            assert!(
                !text.contains("old/") && !text.contains("no longer"),
                "{text}"
            );
            let refused = stop_at(&scratch, "new", "other/lib/two.resid").failure(1);
            assert_has(&refused, "has no source file");
        }
    }
}

#[test]
fn a_lookalike_stands_in_only_for_a_file_that_is_gone() {
    let scratch = project(BUILDS[0]);
    scratch.write("old/out/src/main.resid", MAIN);
    scratch.write("old/out/lib/two.resid", LIBRARY);
    for lookalike in ["other/lib/two.resid", "old/out/lib/two.resid"] {
        let refused = stop_at(&scratch, "old", lookalike).failure(1);
        assert_has(&refused, "has no source file");
    }
    fs::remove_file(scratch.join("old/lib/two.resid")).unwrap();
    let text = stop_at(&scratch, "old", "other/lib/two.resid").success();
    assert_has(&text, "Breakpoint 1, two()");
}

//! Whatever goes wrong in a build, the sources and the old binary and graph stay as they were.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use resid_test_support::{Runs, Scratch, Terminal, command, tool_path};

use crate::{HELLO, contents, names, residc};

#[test]
fn output_never_replaces_a_source() {
    let scratch = Scratch::built(HELLO, &[]);
    scratch.write("other.resid", "");
    fs::hard_link(scratch.join("app.resid"), scratch.join("twin")).unwrap();
    let before = contents(&scratch);
    for flags in [
        ["-o", "./app.resid"],
        ["-o", "twin"],
        ["-o", "other.resid"],
        ["--dump-reduced", "app.resid"],
    ] {
        let error = residc(&scratch, &["app.resid", flags[0], flags[1]]).failure(1);
        assert!(error.contains("is a source file"), "{error}");
    }
    assert!(before == contents(&scratch));
}

#[test]
fn an_output_that_cannot_be_written_is_explained() {
    let scratch = Scratch::built(HELLO, &[]);
    assert!(
        residc(&scratch, &["app.resid", "-o", "."])
            .failure(1)
            .contains("is a folder")
    );
    assert!(
        residc(&scratch, &["app.resid", "-o", "no/app"])
            .failure(1)
            .contains("cannot write no/app: No such file")
    );
}

/// A built program whose source has since changed.
fn outdated() -> Scratch {
    let scratch = Scratch::built(HELLO, &[]);
    scratch.write("app.resid", HELLO.replace("hello", "changed"));
    scratch
}

/// Puts a script called `cc` in the folder, and gives a `PATH` on which it comes first.
fn path_with_linker(scratch: &Scratch, script: &str) -> String {
    let cc = scratch.write("cc", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(cc, Permissions::from_mode(0o755)).unwrap();
    format!(
        "{}:{}",
        scratch.path().display(),
        std::env::var("PATH").unwrap()
    )
}

/// Builds again through a shell line in which `"$@"` is the build. Gives its errors, after checking
/// its status and that no file changed.
#[track_caller]
fn failed_rebuild(scratch: &Scratch, line: &str, status: i32) -> String {
    let before = contents(scratch);
    let mut shell = command("sh");
    shell
        .current_dir(scratch.path())
        .env("TMPDIR", scratch.path());
    shell.args(["-c", line, "sh"]).arg(tool_path("residc"));
    let errors = shell.args(["app.resid", "-o", "app"]).run().failure(status);
    assert!(before == contents(scratch), "{line}: {:?}", names(scratch));
    errors
}

#[test]
fn a_linker_that_is_killed_fails_or_is_interrupted() {
    let linkers = [
        ("kill -KILL $$", 1, "SIGKILL"),
        (
            "echo 'No space left on device' >&2; exit 1",
            1,
            "No space left",
        ),
        ("kill -INT $PPID $$", 130, ""),
        ("kill -TERM $PPID", 143, ""),
    ];
    for (script, status, cause) in linkers {
        let scratch = outdated();
        let line = format!("PATH='{}' exec \"$@\"", path_with_linker(&scratch, script));
        let errors = failed_rebuild(&scratch, &line, status);
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_missing_linker() {
    let errors = failed_rebuild(&outdated(), "PATH=. exec \"$@\"", 1);
    assert!(errors.contains("install a C compiler"), "{errors}");
}

/// A limit on the size of files fails a write as a full disk does: first the graph's, then later ones.
#[test]
fn a_full_disk() {
    let scratch = outdated();
    let graph_blocks = scratch.join(crate::GRAPH).metadata().unwrap().len() / 512;
    for blocks in [1, graph_blocks + 2] {
        let line = format!("ulimit -f {blocks}; exec \"$@\"");
        let errors = failed_rebuild(&scratch, &line, 1);
        assert!(
            errors.contains("File too large") && errors.contains("room"),
            "{errors}"
        );
    }
}

#[test]
fn a_full_disk_keeps_the_old_listing() {
    let scratch = outdated();
    scratch.write("app.resid", HELLO.replace("hello", &"long".repeat(500)));
    scratch.write("left", "the old listing");
    let line = "ulimit -f 1; exec \"$@\" --dump-reduced left";
    let errors = failed_rebuild(&scratch, line, 1);
    assert!(errors.contains("cannot write left: File too"), "{errors}");
}

#[test]
fn an_unwritable_folder() {
    let scratch = outdated();
    let set_mode =
        |mode| fs::set_permissions(scratch.path(), Permissions::from_mode(mode)).unwrap();
    // Root writes anywhere, unless it gives that right up.
    let line = match nix::unistd::geteuid().is_root() {
        true => "exec setpriv --bounding-set -dac_override --inh-caps -dac_override \"$@\"",
        false => "exec \"$@\"",
    };
    set_mode(0o555);
    let errors = failed_rebuild(&scratch, line, 1);
    set_mode(0o755);
    assert!(
        errors.contains("cannot write app: permission denied"),
        "{errors}"
    );
}

#[test]
fn a_slow_build_shows_its_phase_on_a_terminal_and_ctrl_c_ends_it() {
    let scratch = outdated();
    let path = path_with_linker(&scratch, "exec cat /dev/tty");
    let before = contents(&scratch);
    let mut terminal = Terminal::start(&scratch, "residc", |command| {
        command.env("PATH", path).args(["app.resid", "-o", "app"])
    });
    terminal.expect("linking (");
    terminal.press("\x03");
    assert_eq!(terminal.status(), 130);
    assert!(before == contents(&scratch), "{:?}", names(&scratch));
}

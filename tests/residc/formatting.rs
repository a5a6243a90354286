//! `residc fmt` as a command. `tests/formatting.rs` has its properties on all fixtures.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use resid_test_support::{Runs, Scratch, assert_holds, repository};

use crate::{HELLO, names, residc};

const UNTIDY: &str = "Int main( ){println(\"hello\")\n;\treturn 0;}";

#[test]
fn a_folder_is_checked_and_then_formatted_but_for_what_is_broken() {
    let scratch = Scratch::default();
    let (untidy, tidy) = (
        scratch.write("a é/one.resid", UNTIDY),
        scratch.write("tidy.resid", HELLO),
    );
    let broken = scratch.write("a é/broken.resid", "Int main( ){return 0}");
    let inode = tidy.metadata().unwrap().ino();
    let check = residc(&scratch, &["fmt", "--check", "."]);
    assert_eq!(
        (check.stdout.as_str(), check.status),
        ("a é/one.resid\n", 1)
    );
    assert_eq!(fs::read_to_string(&untidy).unwrap(), UNTIDY);
    assert_holds(
        &residc(&scratch, &["fmt", "absent.resid", "."]).failure(1),
        &["absent.resid", "expected `;`", "broken.resid:1"],
    );
    assert_eq!(fs::read_to_string(untidy).unwrap(), HELLO);
    assert_eq!(fs::read_to_string(broken).unwrap(), "Int main( ){return 0}");
    assert_eq!(tidy.metadata().unwrap().ino(), inode);
    let piped = scratch
        .tool("residc")
        .args(["fmt", "-"])
        .run_with_input(UNTIDY.as_bytes());
    assert_eq!(piped.success(), HELLO);
}

#[test]
fn a_file_keeps_its_line_ends_mark_mode_and_link() {
    let scratch = Scratch::default();
    let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let file = scratch.write("real.resid", as_saved(UNTIDY));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.resid", scratch.join("link.resid")).unwrap();
    residc(&scratch, &["fmt", "link.resid"]).success();
    assert_eq!(fs::read_to_string(&file).unwrap(), as_saved(HELLO));
    assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);
    assert!(scratch.join("link.resid").is_symlink());
}

#[test]
fn a_failed_write_leaves_the_file_as_it_was() {
    let scratch = Scratch::default();
    let text = UNTIDY.repeat(100);
    let file = scratch.write("app.resid", &text);
    assert_holds(
        &scratch
            .shell("ulimit -f 1; residc fmt app.resid")
            .failure(1),
        &["cannot write app.resid"],
    );
    assert_eq!(fs::read_to_string(file).unwrap(), text);
    assert_eq!(names(&scratch), ["app.resid"]);
}

#[test]
fn the_library_is_in_the_one_style() {
    let mut residc = Scratch::default().tool("residc");
    residc
        .current_dir(repository())
        .args(["fmt", "--check", "compiler/load/library"])
        .run()
        .success();
}

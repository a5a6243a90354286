//! Whole programs print what they should, however they are built.

use resid_test_support::{BUILDS, Fixture};

fn check_folder(folder: &str) {
    for fixture in Fixture::all(folder) {
        for flags in BUILDS {
            println!("{} {flags:?}", fixture.path.display());
            fixture.assert_behaves(&fixture.build(flags));
        }
    }
}

#[test]
fn first() {
    check_folder("programs/first");
}

#[test]
fn core() {
    check_folder("programs/core");
}

#[test]
fn extended() {
    check_folder("programs/extended");
}

#[test]
fn ownership() {
    check_folder("ownership");
}

//! What each pass makes of the programs in `files`.
//!
//! The options are the pass (`ownership`, `schedule` or `emission`), `debug`, `inlining` and `no facts`.

use resid_file_tests::{Case, check_files};
use resid_lower::{Options, Pass, print_pass};

fn printed(case: &Case) -> String {
    let has = |wanted| case.options().any(|option| option == wanted);
    let mut graph = case.valid();
    let reduction = resid_reduce::Options {
        facts: !has("no facts"),
        ..Default::default()
    };
    assert!(
        resid_reduce::reduce(&mut graph, &reduction)
            .errors
            .is_empty()
    );
    let options = Options {
        debug: has("debug"),
        opt_level: if has("inlining") { 2 } else { 1 },
    };
    let pass = case.options().find_map(|option| match option {
        "ownership" => Some(Pass::Ownership),
        "schedule" => Some(Pass::Schedule),
        "emission" => Some(Pass::Emission),
        _ => None,
    });
    print_pass(&graph, &options, pass.expect("the file names a pass")).unwrap()
}

#[test]
fn each_file_is_lowered_as_its_comments_say() {
    check_files("tests/files", printed);
}

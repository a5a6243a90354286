//! `residc --dump-reduced`. The compiler itself is the oracle: a listing must run as its program does.

use resid_test_support::{Fixture, Scratch};

use crate::PRICE;

const DUMP: [&str; 4] = ["--profile", "check", "--dump-reduced", "left.resid"];

#[test]
fn a_listing_shows_only_what_is_left_to_run() {
    let build = Scratch::built(PRICE, &DUMP);
    insta::assert_snapshot!(std::fs::read_to_string(build.join("left.resid")).unwrap());
}

#[test]
fn listings_compile_and_behave_as_their_programs() {
    // Those that leave nothing for which the language lacks a notation.
    let larger = [
        "calculator",
        "crc32",
        "routes",
        "sales_report",
        "stack_vm",
        "thermometer",
    ];
    let larger = larger.map(|name| Fixture::named(&format!("programs/core/{name}")));
    for fixture in Fixture::all("programs/first").into_iter().chain(larger) {
        println!("{}", fixture.path.display());
        let scratch = Scratch::default();
        let path = scratch.join("left.resid");
        fixture.build(&[&DUMP[..3], &[path.to_str().unwrap()]].concat());
        let listing = std::fs::read_to_string(path).unwrap();
        fixture.assert_behaves(&Scratch::built(&listing, &["--no-reduce"]));
    }
}

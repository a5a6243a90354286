//! What can be learnt of a release build's own code, with no twin.

mod aborts;
mod inspecting;
mod others;
mod profiling;

use resid_test_support::{Fixture, Scratch, marked_line};

const RELEASE: &[&str] = &["--profile", "release"];
const ABORTED: i32 = 134;

fn source() -> String {
    Fixture::named("optimised/shares").source()
}

/// `app.resid:LINE` for a marker.
fn at(marker: &str) -> String {
    format!("app.resid:{}", marked_line(&source(), marker))
}

/// The fixture's release build, and an `input` on which it aborts.
fn shares() -> Scratch {
    let scratch = Scratch::built(&source(), RELEASE);
    scratch.write("input", "\n");
    scratch
}

/// The same, with the `core` of that abort.
fn dumped() -> Scratch {
    let scratch = shares();
    scratch
        .shell("gdb -nx --batch -ex 'run < input' -ex 'gcore core' app")
        .success();
    scratch
}

//! No program falls off a cost cliff: ten times the size takes under twenty times the work.
//!
//! Work is the number of instructions that Valgrind counts, so a busy machine changes nothing.

use resid_test_support::{Fixture, Runs, Scratch, command};

const SMALL: u64 = 2_000;
const LARGE: u64 = 10 * SMALL;
const MAX_GROWTH: u64 = 20;

/// Each line that a run prints, and the instructions since the line before.
fn work_by_line(build: &Scratch, size: u64) -> Vec<(String, u64)> {
    let counts = build.join(&format!("counts{size}"));
    let mut valgrind = command("valgrind");
    valgrind
        .args(["--quiet", "--tool=callgrind", "--dump-before=resid_println"])
        .arg(format!("--callgrind-out-file={}", counts.display()))
        .arg(build.join("app"))
        .arg(size.to_string());
    let output = valgrind.run().success();
    let counted = |(part, line): (usize, &str)| {
        let dump = std::fs::read_to_string(counts.with_extension(part.to_string())).unwrap();
        let total = dump.lines().find_map(|it| it.strip_prefix("totals: "));
        (line.to_owned(), total.unwrap().parse().unwrap())
    };
    (1..).zip(output.lines()).map(counted).collect()
}

fn assert_no_cliffs(profile: &str) {
    let mut cliffs = Vec::new();
    for fixture in Fixture::all("growth") {
        let build = fixture.build(&["--profile", profile]);
        fixture.assert_behaves(&build);

        let mut app = command(build.join("app"));
        app.arg(LARGE.to_string()).env("RESID_COUNT_LEAKS", "1");
        let name = fixture.path.display();
        assert_eq!(app.run().stderr, "resid: 0 objects leaked\n", "{name}");

        let [small, large] = [SMALL, LARGE].map(|size| work_by_line(&build, size));
        assert_eq!(large.len(), fixture.companion("out").lines().count());
        for ((_, few), (line, many)) in small.into_iter().zip(large) {
            if many >= MAX_GROWTH * few {
                cliffs.push(format!("{name}, `{line}`: {few}, then {many}\n"));
            }
        }
    }
    assert!(cliffs.is_empty(), "{}", cliffs.concat());
}

#[test]
fn work_follows_size_in_a_release_build() {
    assert_no_cliffs("release");
}

#[test]
fn work_follows_size_in_a_debug_build() {
    assert_no_cliffs("debug");
}

/// Copying any of these collections for each version would take a hundred times the limit.
#[test]
fn old_versions_take_little_memory() {
    for name in ["list_versions", "text_versions", "map_versions"] {
        let build = Fixture::named(&format!("growth/{name}")).build(&["--profile", "release"]);
        let mut shell = command("sh");
        shell.args(["-c", "ulimit -v 400000; exec ./app 100000"]);
        shell.current_dir(build.path()).run().success();
    }
}

/// The wholes come to four gigabytes.
#[test]
fn a_small_slice_lets_go_of_a_large_whole() {
    let source = r#"
        type Kept = { List(Int) numbers; Str text; };

        List(Kept) gather(List(Kept) kept, Int left) {
            if (left == 0) { return kept; }
            List(Int) numbers = [left].grow(250000, 1);
            Str text = str_repeat(f"{left % 10}", 2000000);
            List(Int) changed = numbers.with(5, 2);
            Str longer = text + "!";
            Kept part = Kept {
                .numbers = changed[1..][..400],
                .text = str_slice(str_slice(longer, 1, 1900000), 5, 3000),
            };
            return gather(kept.concat([part]), left - numbers[1] * (text.len() / 2000000));
        }

        Int main() { println(f"{gather([], rt 1000).len()}"); return 0; }"#;
    let scratch = Scratch::built(source, &["--profile", "release"]);
    let mut shell = command("sh");
    shell.args(["-c", "ulimit -v 200000; exec ./app"]);
    assert_eq!(shell.current_dir(scratch.path()).run().success(), "1000\n");
}

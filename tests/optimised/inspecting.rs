//! `resid-debug`, `resid-why` and `resid-graph` on optimised code.

use resid_test_support::{Fixture, Runs, assert_holds};
use serde_json::Value;

use crate::{RELEASE, at, dumped, shares};

/// Begins a script that has `app` wait for its line, as `$!`.
const WAITING: &str = "export XDG_CACHE_HOME=$PWD/cache; mkfifo feed
    ./app < feed 2> errors & exec 3> feed
    until grep -q '^0 0x0' /proc/$!/syscall; do sleep 0.05; done\n";

#[test]
fn a_core_shows_inlined_frames_and_known_values_with_no_twin() {
    let scratch = dumped();
    let commands =
        "--batch -ex bt -ex 'print surcharge + 1' -ex why-here -ex 'up 2' -ex 'why rate'";
    for target in ["app", ""] {
        let line = format!("XDG_CACHE_HOME=$PWD/cache resid-debug {target} --core core {commands}");
        assert_holds(
            &scratch.shell(&line).success(),
            &[
                "optimised code",
                "Abort: integer division by zero",
                "`(total + surcharge) / people` failed",
                &format!(
                    "#0  share(total = <optimised out>, people = <optimised out>, fee = 19) at {} [inlined]\n\
                     #1  bill(units = <optimised out>, rate = 19) at {} [inlined]\n\
                     #2  main() at {}\n",
                    at("@share"),
                    at("@bill"),
                    at("@main")
                ),
                "surcharge + 1 = 1901",
                "1900",
                "rate = 19",
                "tax_rate(3)",
            ],
        );
        assert!(!scratch.join("cache").exists());
    }
}

#[test]
fn a_session_goes_between_the_core_and_the_twin() {
    let commands = ["core core", "break share", "run < input", "core core", "bt"];
    assert_holds(
        &dumped().debug(&commands).success(),
        &[
            "total = <optimised out>",
            "debug twin runs in its place",
            "share(total = 238, people = 0, fee = 19)",
            "#1  bill(units = <optimised out>",
        ],
    );
}

#[test]
fn an_attached_process_shows_its_frames_and_runs_on_to_its_abort() {
    let script = "(until grep -q '#1' transcript; do sleep 0.05; done; echo >&3) &
        resid-debug app -p $app --batch -ex bt -ex continue -ex bt -ex detach > transcript
        wait $app; echo status $?; cat transcript errors";
    let scratch = shares();
    scratch.write("transcript", "");
    assert_holds(
        &scratch
            .shell(&format!("{WAITING} app=$!; {script}"))
            .success(),
        &[
            "status 134",
            &format!("#0  wait_for_units() at {} [inlined]", at("@read")),
            &format!("#1  main() at {}", at("@wait")),
            "Abort: integer division by zero",
            &format!(
                "#1  bill(units = <optimised out>, rate = 19) at {}",
                at("@bill")
            ),
            &format!("  at {}:16 in share", at("@share")),
        ],
    );
    assert!(!scratch.join("cache").exists());
}

#[test]
fn what_needs_statements_or_history_is_refused_with_the_way() {
    let commands = [
        "next",
        "step",
        "finish",
        "until",
        "break share",
        "reverse-next",
        "history",
        "record",
        "record save saved",
    ];
    let scratch = shares();
    scratch.write("commands", commands.join("\n"));
    let script = "resid-debug -p $! < commands; echo abc >&3; wait $!";
    let run = scratch.shell(&format!("{WAITING}{script}"));
    let ways = run.stderr.lines().filter(|line| {
        line.starts_with("help: ") && line.contains("`run`") && line.contains("`replay`")
    });
    assert_eq!(ways.count(), commands.len(), "{run:?}");
    assert!(run.success().ends_with("832\n"));
}

#[test]
fn the_graph_names_the_calls_that_an_address_was_inlined_through() {
    let scratch = shares();
    let graph = scratch.graph();
    let nodes = graph["nodes"].as_array().unwrap();
    let mut divisions = nodes.iter().filter(|node| node["name"] == "/");
    let range = divisions.find_map(|node| node["lowered"].get(0)).unwrap();
    assert_eq!(range["symbol"], "main");
    assert_eq!(range["inlined"].as_array().unwrap().len(), 2);

    let main = scratch.shell("nm app | grep ' main$'").success();
    let address = u64::from_str_radix(&main[..16], 16).unwrap() + range["start"].as_u64().unwrap();
    let why = |options: &str| {
        let line = format!("resid-why app --pc {address:#x} {options}");
        scratch.shell(&line).success()
    };
    let outer = format!("bill is inlined into main at {}", at("@main"));
    let inner = format!("share is inlined into bill at {}", at("@bill"));
    assert_holds(&why(""), &[&at("@share"), "1900", &inner, &outer]);
    assert_holds(&why("--depth 1"), &[&at("@bill"), "19", &outer]);
    assert!(!why("--depth 0").contains("inlined"));
    let answer: Value = serde_json::from_str(&why("--json")).unwrap();
    assert_eq!(answer["inlined"][1]["id"], range["inlined"][1]);
}

#[test]
fn the_edges_of_every_program_are_sound() {
    for fixture in Fixture::all("programs") {
        let build = fixture.build(RELEASE);
        let mut check = build.tool("resid-graph");
        check.args(["app", "--check"]).run().success();
    }
}

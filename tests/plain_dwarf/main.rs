//! What gdb and lldb show of a debug build with no script at all.

use regex::Regex;
use resid_test_support::{
    Fixture, Host, Runs, Scratch, command, llvm_program, marked_line, repository,
};

/// Runs a debugger, and gives what follows each `MARK` in its output.
fn session(host: Host, build: &Scratch, commands: &[&str]) -> Vec<String> {
    let spelled = commands.iter().map(|&line| match line {
        "LOCALS" => host.pick("info locals", "frame variable --no-args"),
        "ARGS" => host.pick("info args", "frame variable --no-locals"),
        "FRAME" => host.pick("frame", "frame info"),
        _ => line,
    });
    host.sections(build, &spelled.collect::<Vec<_>>())
}

/// Each `name = number` in a text, sorted.
fn numbers(text: &str) -> Vec<String> {
    let pattern = Regex::new(r"(?m)^(?:\(.*?\) )?(\w+ = -?\d+)$").unwrap();
    let found = pattern.captures_iter(text).map(|it| it[1].to_owned());
    let mut found: Vec<_> = found.collect();
    found.sort();
    found
}

#[track_caller]
fn assert_at(text: &str, fixture: &Fixture, marker: &str) {
    let line = marked_line(&fixture.source(), marker);
    let pattern = Regex::new(&format!(r"\.resid:{line}\b")).unwrap();
    assert!(pattern.is_match(text), "not at {marker}: {text}");
}

#[test]
fn llvm_finds_no_fault() {
    let own = ["copies", "large", "steps", "tail_calls", "values"];
    let own = own.map(|name| Fixture::named(&format!("dwarf/{name}")));
    for fixture in Fixture::all("programs").into_iter().chain(own) {
        for profile in ["debug", "release"] {
            let build = fixture.build(&["--profile", profile]);
            let mut dwarfdump = command(llvm_program("llvm-dwarfdump"));
            let report = dwarfdump.arg("--verify").arg(build.join("app")).run();
            let report = report.stderr.clone() + &report.success();
            assert!(!report.contains("warning"), "{report}");
        }
    }
}

#[test]
fn a_folded_line_stops_and_no_variable_shows_before_it_is_bound() {
    let fixture = Fixture::named("dwarf/copies");
    let build = fixture.build(&[]);
    let look = ["MARK", "FRAME", "LOCALS"];
    let commands = [
        &["b main", "run"],
        &look[..],
        &["next"],
        &look,
        &["next"],
        &look,
    ]
    .concat();
    for host in Host::BOTH {
        let stops = session(host, &build, &commands);
        assert_at(&stops[0], &fixture, "@folded");
        assert_eq!(numbers(&stops[0]), [""; 0]);
        assert_at(&stops[1], &fixture, "@input");
        assert_eq!(numbers(&stops[1]), ["rate = 42"]);
        assert_eq!(numbers(&stops[2]), ["input = 5", "rate = 42"]);
    }
}

#[test]
fn a_function_stops_in_each_copy_with_its_baked_in_arguments() {
    let fixture = Fixture::named("dwarf/copies");
    let build = fixture.build(&[]);
    let look = ["next", "MARK", "ARGS", "LOCALS", "bt", "MARK"];
    let commands = [&["b scale", "run"], &look[..], &["continue"], &look].concat();
    for host in Host::BOTH {
        let stops = session(host, &build, &commands);
        assert_eq!(numbers(&stops[0]), ["factor = 2", "step = 20", "value = 5"]);
        assert_eq!(
            numbers(&stops[2]),
            ["factor = 42", "step = 420", "value = 5"]
        );
        assert_at(&stops[2], &fixture, "@scaled");
        assert_at(&stops[2], &fixture, "scale(rate");
        assert!(!stops[2].contains("__rs"), "{}", stops[2]);
    }
}

#[test]
fn siblings_keep_their_own_variables_and_a_loop_stops_every_round() {
    let fixture = Fixture::named("dwarf/copies");
    let build = fixture.build(&[]);
    let [note, looping, last] = ["@second_note", "@loop", "@last"].map(|it| fixture.break_at(it));
    let mut commands = vec![&*note, &looping, &last, "run", "MARK", "LOCALS"];
    commands.extend(["continue", "MARK", "FRAME", "LOCALS"].repeat(5));
    for host in Host::BOTH {
        let stops = session(host, &build, &commands);
        assert!(
            numbers(&stops[0]).contains(&"note = 6".to_owned()),
            "{stops:?}"
        );
        for stop in &stops[1..5] {
            assert_at(stop, &fixture, "@loop");
            assert_eq!(numbers(stop), numbers(&stops[5]));
        }
        assert_at(&stops[5], &fixture, "@last");
    }
}

#[test]
fn next_over_a_tail_call_shows_the_new_arguments() {
    let fixture = Fixture::named("dwarf/tail_calls");
    let build = fixture.build(&[]);
    let stop = fixture.break_at("@few");
    for host in Host::BOTH {
        let commands = [&*stop, "run", "next", "MARK", "FRAME", "ARGS"];
        let stops = session(host, &build, &commands);
        assert_at(&stops[0], &fixture, "@some");
        let expected = "a = 2, b = 3, c = 4, d = 5, e = 6, f = 7, g = 8, n = 1, total = 2";
        assert_eq!(numbers(&stops[0]).join(", "), expected);
    }
}

#[test]
fn a_caller_that_tail_calls_with_stack_arguments_shows_its_variables() {
    let source = "Int leaf(Int n) { return n * 2; }
        Int wide(Int a, Int b, Int c, Int d, Int e, Int f, Int g, Int h) { return a + b + c + d + e + f + g + h; }
        Int caller(Int x) {
            Int mine = x + 100;
            Int got = leaf(mine);
            return wide(x, mine, got, x, x, x, x, x);
        }
        Int main() { Int result = caller(rt 41); return result - result; }";
    let build = Scratch::built(source, &[]);
    for host in Host::BOTH {
        let stops = session(
            host,
            &build,
            &["b leaf", "run", "up", "MARK", "ARGS", "LOCALS"],
        );
        assert_eq!(numbers(&stops[0]), ["mine = 141", "x = 41"], "{host:?}");
    }
}

/// The first number that a pattern captures in each of its matches.
fn lines(text: &str, pattern: &str) -> Vec<usize> {
    let pattern = Regex::new(pattern).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|it| it[1].parse().unwrap()).collect()
}

#[test]
fn step_visits_the_statements_that_resid_debug_does() {
    let fixture = Fixture::named("dwarf/steps");
    let build = fixture.build(&[]);
    let end = marked_line(&fixture.source(), "@end");
    let up_to_end = |mut visited: Vec<usize>| {
        visited.truncate(visited.iter().position(|&line| line == end).unwrap());
        visited
    };
    let commands = [&["b main", "run"], &["step"; 36][..]].concat();
    let expected = up_to_end(lines(&build.debug(&commands).stdout, r"(?m)^> +(\d+)"));

    let gdb = Host::Gdb.debug(&build, &commands);
    assert_eq!(up_to_end(lines(&gdb, r"(?m)^(\d+)\t")), expected);

    // lldb also stops on coming back to a statement that it has already shown.
    let lldb = Host::Lldb.debug(&build, &commands);
    let mut awaited = expected.iter().peekable();
    let mut shown = Vec::new();
    for line in up_to_end(lines(&lldb, r"frame #0: .*\.resid:(\d+)")) {
        assert!(
            awaited.next_if_eq(&&line).is_some() || shown.contains(&line),
            "{lldb}"
        );
        shown.push(line);
    }
    assert_eq!(awaited.next(), None);
}

#[test]
fn finish_shows_a_result_only_if_it_is_right() {
    let fixture = Fixture::named("dwarf/steps");
    let build = fixture.build(&[]);
    let mut commands = vec!["b area", "b half", "b dots", "run", "MARK", "FRAME", "MARK"];
    commands.extend(["continue"; 3]);
    commands.extend(["MARK", "finish", "continue", "MARK", "finish"]);
    for host in Host::BOTH {
        let stops = session(host, &build, &commands);
        assert_at(&stops[0], &fixture, "@dots");
        assert!(
            stops[2].contains(host.pick("$1 = 6", "$0 = 6")),
            "{}",
            stops[2]
        );
        assert!(!stops[3].contains('$'), "{}", stops[3]);
    }
}

#[test]
fn the_backtrace_is_right_at_every_instruction() {
    let fixture = Fixture::named("dwarf/tail_calls");
    let script = repository().join("tests/plain_dwarf/walk.py");
    for profile in ["debug", "release"] {
        let build = fixture.build(&["--profile", profile]);
        for host in Host::BOTH {
            let printed = host.debug(&build, &["b resid_enter_main", "run", &host.load(&script)]);
            assert!(!printed.contains("wrong at"), "{host:?}: {printed}");
            let (_, walked) = printed.split_once("\nwalked ").expect(&printed);
            assert!(walked.contains("many"), "{host:?}: {walked}");
        }
    }
}

#[test]
fn values_of_every_kind_can_be_read() {
    let fixture = Fixture::named("dwarf/values");
    let build = fixture.build(&[]);
    let stop = fixture.break_at("@end");
    for host in Host::BOTH {
        let stops = session(host, &build, &[&stop, "run", "MARK", "LOCALS"]);
        let shown = stops[0].split_whitespace().collect::<Vec<_>>().join(" ");
        let expected = [
            "flag = true",
            "huge = 3802951800684688204490109616128",
            "known_int = -42",
            "known_ratio = 0.30000000000000004",
            "known_huge = 1237940039285380274899124224",
            host.pick("pos = {row = 1, col = 3}", "pos = (row = 1, col = 3)"),
            host.pick(
                "known_pos = {row = 7, col = 8}",
                "known_pos = (row = 7, col = 8)",
            ),
            host.pick("{tag = Some, {Some = {_0 = 9}}}", "Some = (_0 = 9)"),
            "\"café 3\"",
            "\"ab\"",
            host.pick("items = {1, 2, 3}", "len = 3"),
        ];
        assert!(!shown.contains("error"), "{host:?}: {shown}");
        for text in expected {
            assert!(shown.contains(text), "{host:?} lacks `{text}`: {shown}");
        }
    }
}

#[test]
fn collections_that_share_storage_show_nothing_wrong() {
    let fixture = Fixture::named("dwarf/shared");
    let build = fixture.build(&[]);
    let stop = fixture.break_at("@end");
    let mut commands = vec![&*stop, "run"];
    for command in ["p slice", "p rest", "p patched", "p changed", "p joined"] {
        commands.extend(["MARK", command]);
    }
    let shown = session(Host::Gdb, &build, &commands);
    assert!(shown[0].contains("items = {2, 3, 7"), "{}", shown[0]);
    assert!(shown[1].contains("items = \"3456789"), "{}", shown[1]);
    for (shown, state) in shown[2..]
        .iter()
        .zip(["<patched>", "<patched>", "<joined>"])
    {
        assert!(shown.contains(state) && !shown.contains("items"), "{shown}");
    }
}

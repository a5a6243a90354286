//! `resid why-here` and its siblings.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use resid_test_support::{Fixture, Host, Runs, Scratch, marked_line};

use crate::session;

const PRICE: &str = r#"Int tax_rate(Int region) { return region == 3 ? 19 : 7; }

Int share(Int total, Int people) {
    return total / people; // @share
}

Int main() {
    Int rate = tax_rate(3);
    Int units = str_len(resid_read_line()) + 2;
    List(Str) tags = [f"t{units}"];
    Int total = units * (100 + rate) + tags.len(); // @total
    return share(total, units - 2) + 1; // @call
}
"#;

fn break_at(marker: &str) -> String {
    format!("b app.resid:{}", marked_line(PRICE, marker))
}

/// What resid-debug prints for the last command, after the others.
fn own_answer(build: &Scratch, commands: &[&str]) -> String {
    let before = build.debug(&commands[..commands.len() - 1]).success();
    build.debug(commands).success()[before.len()..].to_owned()
}

/// Runs the program with no input.
fn run(host: Host) -> &'static str {
    host.pick("run < /dev/null", "process launch -i /dev/null")
}

#[test]
fn answers_are_those_of_resid_debug_and_follow_the_selected_frame() {
    let build = Scratch::built(PRICE, &[]);
    let (total, share) = (break_at("@total"), break_at("@share"));
    let here = own_answer(&build, &[&total, "run", "why-here"]);
    assert!(
        here.contains("119") && here.contains(r#"tags = ["t2"]"#),
        "{here}"
    );
    let caller = own_answer(&build, &[&share, "run", "up", "why-here"]);
    let why = |words: &[&str]| {
        build
            .tool("resid-why")
            .arg("app")
            .args(words)
            .run()
            .success()
    };
    for host in Host::BOTH {
        let load = host.load_plugin();
        let mut commands = vec![&*load, "MARK", "resid info", "MARK", "resid why rate"];
        commands.extend([
            "MARK",
            "resid node 9",
            "MARK",
            "help resid",
            "help resid why-here",
        ]);
        commands.extend([
            "MARK",
            &total,
            &share,
            run(host),
            "MARK",
            "resid why-here",
            "MARK",
        ]);
        commands.extend(["continue", "up", "MARK", "resid why-here"]);
        let shown = session(host, &build, &commands);
        assert!(shown[0].contains("hash matches"), "{}", shown[0]);
        assert_eq!(shown[1], why(&["rate"]));
        assert_eq!(shown[2], why(&["--node", "9"]));
        assert!(
            shown[3].contains("Usage: resid why-here [--all]"),
            "{}",
            shown[3]
        );
        assert_eq!(shown[5], here, "{host:?}");
        assert_eq!(shown[7], caller, "{host:?}");
    }
}

#[test]
fn an_abort_in_a_core_file_is_explained_from_the_nearest_resid_frame() {
    let build = Scratch::built(PRICE, &[]);
    Host::Gdb.debug(&build, &[run(Host::Gdb), "gcore core"]);
    for host in Host::BOTH {
        let open = host.pick("core-file core", "target create --core core app");
        let shown = session(host, &build, &[open, "MARK", "resid why-here"]);
        for text in [
            "in share, the nearest Resid frame",
            "total = 239",
            "people = 0",
        ] {
            assert!(shown[0].contains(text), "{host:?} lacks `{text}`");
        }
    }
}

#[test]
fn an_attached_process_is_explained() {
    let source = "Int main() {\n Int n = rt 6 * 7;\n println(\"ready\");\n \
                  return n + str_len(resid_read_line());\n}";
    let build = Scratch::built(source, &[]);
    for host in Host::BOTH {
        let mut app = Command::new(build.join("app"));
        let mut app = app
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(app.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        let attach = format!("attach {}", app.id());
        let shown = session(host, &build, &[&attach, "MARK", "resid why-here", "detach"]);
        drop(app.stdin.take());
        assert_eq!(app.wait().unwrap().code(), Some(42));
        assert!(
            shown[0].contains("in main, the nearest Resid frame"),
            "{}",
            shown[0]
        );
    }
}

/// Expects one line of error, with these words, from the last command.
#[track_caller]
fn assert_refuses(build: &Scratch, commands: &[&str], words: &str, adjust: impl Fn(&mut Command)) {
    for host in Host::BOTH {
        let load = host.load_plugin();
        let spelled = commands
            .iter()
            .map(|&it| if it == "run" { run(host) } else { it });
        let mut debugger =
            host.command(build, &Vec::from_iter([&*load].into_iter().chain(spelled)));
        adjust(debugger.arg("app"));
        let errors = debugger.run().stderr;
        let lines: Vec<_> = errors
            .lines()
            .filter(|it| !it.starts_with("warning"))
            .collect();
        assert!(
            lines.len() == 1 && lines[0].contains(words),
            "{host:?}: {errors}"
        );
    }
}

#[test]
fn misuse_gets_one_clear_line() {
    let build = Scratch::built(PRICE, &[]);
    assert_refuses(&build, &["resid why-here"], "not stopped", |_| {});
    assert_refuses(&build, &["resid why"], "usage: resid why NAME", |_| {});
    assert_refuses(&build, &["resid why nothing"], "nothing", |_| {});
    assert_refuses(
        &build,
        &["b _start", "run", "resid why-here"],
        "Resid code",
        |_| {},
    );
    assert_refuses(&build, &["resid info"], "cannot run gone", |it| {
        _ = it.env("RESID_WHY", "gone")
    });
}

#[test]
fn a_missing_or_foreign_graph_gets_one_clear_line() {
    let build = Scratch::built(PRICE, &[]);
    let other = Scratch::built("Int main() { return 0; }", &[]);
    let graph = "app.resid-graph.cbor";
    std::fs::copy(other.join(graph), build.join(graph)).unwrap();
    assert_refuses(
        &build,
        &["b main", "run", "resid why-here"],
        "different build",
        |_| {},
    );
    std::fs::remove_file(build.join(graph)).unwrap();
    assert_refuses(&build, &["resid node 1"], "is missing", |_| {});
    let release = Scratch::built(PRICE, &["--profile", "release", "--no-graph"]);
    assert_refuses(&release, &["resid info"], "--no-graph", |_| {});
}

#[test]
fn a_copy_is_explained_with_its_baked_in_argument() {
    let fixture = Fixture::named("dwarf/copies");
    let build = fixture.build(&[]);
    let stop = fixture.break_at("@scaled");
    let questions = ["why-here --all", "why step", "why rate"];
    let expected = questions.map(|it| own_answer(&build, &[&stop, "run", "continue", it]));
    assert!(expected[0].contains("420") && expected[1].starts_with("step = 420"));
    for host in Host::BOTH {
        let commands = [&*stop, "run", "continue", "MARK", "resid why-here --all"];
        let more = ["MARK", "resid why step", "MARK", "resid why rate"];
        let shown = session(host, &build, &[&commands[..], &more].concat());
        assert_eq!(shown, expected, "{host:?}");
    }
}

//! However a file was saved or named, every tool gives the same lines and columns.

use std::os::unix::fs::symlink;

use resid_test_support::{Runs, Scratch};

use crate::{assert_has, shell};

const SOURCE: &str = "Int main() {\n\tInt größe = 6 * 7;\n\tStr é = \"ü\"; Int n = rt größe;\n\
    \tprintln(f\"{é}{n}\");\n\treturn 0;\n}\n";
const COMMANDS: &str =
    "break app.resid:3:15\nrun\nwhy-here\nlist\nnext\nprint größe + n\ncontinue\n";

fn answers(save: fn(&str) -> String) -> String {
    let build = Scratch::built(&save(SOURCE), &[]);
    build.write("commands", save(COMMANDS));
    let tools = "resid-debug app --batch -x commands; resid-why app --at app.resid:3:15";
    let graph = build.graph();
    // A unit spans its whole file, with or without the last line end.
    let nodes = graph["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|node| node["kind"] != "unit");
    let spans: Vec<_> = nodes.map(|node| node["span"].to_string()).collect();
    shell(&build, tools, "") + &spans.concat()
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    let plain = answers(str::to_owned);
    assert_has(&plain, "app.resid:3:15");
    assert_has(&plain, "größe + n = 84");
    assert_has(&plain, "ü42\nProgram exited with code 0");
    assert_eq!(
        answers(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        plain
    );
    assert_eq!(answers(|text| text.trim_end().replace('\n', "\r")), plain);
}

#[test]
fn piped_commands_may_come_from_windows() {
    let build = Scratch::built(SOURCE, &[]);
    let windows = format!("\u{feff}{}", COMMANDS.replace('\n', "\r\n"));
    let piped = |commands| shell(&build, "resid-debug app", commands);
    assert_eq!(piped(&windows), piped(COMMANDS));
}

#[test]
fn paths_may_hold_spaces_accents_and_links() {
    let scratch = Scratch::default();
    scratch.write("mes données/café noir.resid", SOURCE);
    symlink("mes données", scratch.join("lien")).unwrap();
    let mut residc = scratch.tool("residc");
    residc
        .args(["lien/café noir.resid", "-o", "mes données/à voir"])
        .run()
        .success();
    symlink("mes données/à voir", scratch.join("app")).unwrap();
    let locations = [
        "café noir.resid:4",
        "\"café noir.resid\":4",
        "'mes données/café noir.resid:4' if n > 0",
        "./lien/café noir.resid:4 if n > 0",
    ];
    for location in locations {
        let text = scratch
            .debug(&[&format!("break {location}"), "run"])
            .success();
        assert_has(&text, "Breakpoint 1, main() at lien/café noir.resid:4");
    }
}

#[test]
fn a_file_or_an_alias_chooses_between_functions_of_one_name() {
    let scratch = Scratch::default();
    scratch.write("lib/two.resid", "pub Int pick() { return 2; }");
    let source = "import \"lib/two.resid\" as other;
        Int pick() { return 1; }
        Int main() { return pick() + other.pick() + pick(); }";
    scratch.compile(source, &[]).success();
    let stops = |location: &str| {
        let commands = [
            &format!("break {location}"),
            "ignore 1 9",
            "run",
            "info breakpoints",
        ];
        scratch.debug(&commands).success()
    };
    assert_has(&stops("pick"), "hit 3 times");
    assert_has(&stops("app.resid:pick"), "hit 2 times");
    assert_has(&stops("two.resid:pick"), "hit 1 time");
    assert_has(&stops("other.pick"), "hit 1 time");
    for (location, problem) in [
        ("absent.resid:pick", "no source file absent.resid"),
        ("two.resid:main", "no function `two.resid:main`"),
        ("another.pick", "did you mean `pick`?"),
        ("app.resid", "is not a location"),
    ] {
        let refused = scratch.debug(&[&format!("break {location}")]);
        assert_has(&refused.failure(1), problem);
    }
}

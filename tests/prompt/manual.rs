//! The manual says what the tools do.

use resid_test_support::{Runs, Scratch, command, repository, tool};

use crate::{shell, steady};

fn page(name: &str) -> String {
    std::fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

/// A row of the manual's tables for each command that `help` lists.
fn rows_of_help() -> Vec<String> {
    let help = tool("resid-debug")
        .args(["--batch", "-ex", "help"])
        .run()
        .success();
    let entry = regex::Regex::new(r"(?m)^  (\S.*?)  +(\S.*?)(?:  \((.*)\))?$").unwrap();
    let row = |entry: regex::Captures| {
        let short = entry.get(3).map_or(String::new(), |short| {
            format!("`{}` ", short.as_str().replace(", ", "`, `"))
        });
        format!(
            "| `{}` | {short}| {} |",
            entry[1].replace('|', "\\|"),
            &entry[2]
        )
    };
    entry.captures_iter(&help).map(row).collect()
}

#[test]
fn the_reference_lists_exactly_the_commands() {
    let manual = page("debugger.md");
    let (_, reference) = manual.split_once("\n## Commands\n").unwrap();
    let rows: Vec<_> = reference
        .lines()
        .filter(|line| line.starts_with("| `"))
        .collect();
    let expected = rows_of_help();
    assert!(
        rows == expected,
        "the rows should be:\n{}",
        expected.join("\n")
    );
}

/// Each `console` block of the tutorial goes on from the one before.
#[test]
fn the_tutorial_is_a_true_transcript() {
    let tutorial = page("tutorial.md");
    let blocks = tutorial.split("```console\n").skip(1);
    let shown: String = blocks
        .map(|block| block.split_once("```").unwrap().0)
        .collect();
    let scratch = Scratch::default();
    let mut copy = command("cp");
    copy.arg("-r")
        .arg(repository().join("fixtures/programs/core/."))
        .arg(scratch.path());
    copy.run().success();
    for step in format!("\n{shown}").split("\n$ ").skip(1) {
        let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
        let typed = expected
            .lines()
            .filter_map(|line| line.strip_prefix("(resid) "));
        let input: String = typed.flat_map(|command| [command, "\n"]).collect();
        let actual = shell(&scratch, line, &input);
        assert!(
            steady(actual.trim_end()) == steady(expected.trim_end()),
            "`{line}` prints:\n{actual}"
        );
    }
}

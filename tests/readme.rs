//! The README's first command prints what the README shows, and the manual's links lead somewhere.

use regex::Regex;
use resid_test_support::{Runs, command, repository, tool_path};

fn readme() -> String {
    std::fs::read_to_string(repository().join("README.md")).unwrap()
}

/// The first fenced block in this language.
fn block(page: &str, language: &str) -> String {
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

#[test]
fn the_first_command_prints_the_transcript() {
    let script = block(&readme(), "sh");
    let (main_job, _) = script.split_once("tests/run").unwrap();
    let main_job = main_job.replace("cargo run --bin resid-debug --", "\"$0\"");
    let mut shell = command("sh");
    shell.args(["-c", &main_job]).arg(tool_path("resid-debug"));
    let output = shell.current_dir(repository()).run().success();

    // Node numbers change with the compiler.
    let numbers = Regex::new(r"#\d+").unwrap();
    let [output, shown] =
        [output, block(&readme(), "text")].map(|text| numbers.replace_all(&text, "#").into_owned());
    let mut printed = output.lines();
    for line in shown.lines().filter(|line| line.trim() != "...") {
        assert!(printed.any(|it| it == line), "`{line}` is not in\n{output}");
    }
}

#[test]
fn every_link_between_pages_leads_to_a_file() {
    let docs = repository().join("docs").read_dir().unwrap();
    let pages = (docs.map(|entry| entry.unwrap().path()))
        .filter(|path| path.is_file())
        .chain(["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name)));
    let link = Regex::new(r"\]\(([\w./-]+\.\w+)[#)]").unwrap();
    for page in pages {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = page.with_file_name(&found[1]);
            assert!(target.exists(), "{}: {}", page.display(), &found[1]);
        }
    }
}

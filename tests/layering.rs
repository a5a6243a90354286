//! The layout that docs/architecture.md describes holds: who depends on whom, and module headers.

use resid_test_support::{Runs, command, repository};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The direct dependencies of each of our crates, leaving out those of its tests.
fn dependencies() -> BTreeMap<String, BTreeSet<String>> {
    let mut cargo = command(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let json = cargo.current_dir(repository()).run().success();
    let metadata: Value = serde_json::from_str(&json).unwrap();
    let name = |item: &Value| item["name"].as_str().unwrap().to_owned();
    let packages = metadata["packages"].as_array().unwrap().iter();
    packages
        .map(|package| {
            let all = package["dependencies"].as_array().unwrap().iter();
            let used = all.filter(|dependency| dependency["kind"] != "dev");
            (name(package), used.map(name).collect())
        })
        .collect()
}

/// The files of the checkout that match these Git patterns, with their text.
fn files(patterns: &[&str]) -> Vec<(String, String)> {
    let mut git = command("git");
    git.args(["ls-files", "--"]).args(patterns);
    let listing = git.current_dir(repository()).run().success();
    assert!(!listing.is_empty(), "nothing matches {patterns:?}");
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let paths = listing.lines();
    paths.map(|path| (path.to_owned(), read(path))).collect()
}

#[test]
fn each_crate_uses_only_the_layers_below_it() {
    let allowed = BTreeMap::from([
        ("runtime", ""),
        ("system", ""),
        ("graph", "runtime"),
        ("syntax", "runtime graph"),
        ("check", "runtime graph syntax"),
        ("eval", "runtime graph"),
        ("reduce", "runtime graph eval"),
        ("lower", "runtime graph"),
        ("driver", "runtime graph syntax check reduce lower system"),
        ("explain", "runtime graph system"),
        ("engine", "runtime graph syntax check eval explain system"),
        ("cli", "graph explain engine system"),
        ("dap", "explain engine cli system"),
        ("test-support", ""),
    ]);
    for (name, dependencies) in dependencies() {
        let Some(name) = name.strip_prefix("resid-") else {
            continue;
        };
        let ours = dependencies.iter();
        for used in ours.filter_map(|used| used.strip_prefix("resid-")) {
            let is_allowed = allowed[name].split(' ').any(|below| below == used);
            assert!(is_allowed, "{name} must not depend on {used}");
        }
    }
}

#[test]
fn only_lower_knows_cranelift() {
    let users: Vec<_> = dependencies()
        .into_iter()
        .filter(|(_, used)| used.iter().any(|name| name.starts_with("cranelift")))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(users, ["resid-lower"]);
}

#[test]
fn only_the_engine_calls_ptrace() {
    for (path, text) in files(&["*/src/*.rs", "src/*.rs"]) {
        let is_allowed = path.starts_with("debugger/engine/src/");
        assert!(is_allowed || !text.contains("ptrace::"), "{path}");
    }
}

#[test]
fn every_module_begins_with_its_job() {
    for (path, text) in files(&["*.rs"]) {
        assert!(text.starts_with("//!"), "{path} has no header");
    }
}

//! The layout that docs/architecture.md describes holds: which crates and modules import which, and module headers.

use resid_test_support::{Runs, command, repository};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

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
        ("cli", "runtime graph explain engine system"),
        ("dap", "explain engine cli system"),
        ("test-support", ""),
        ("file-tests", "graph syntax check explain"),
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

/// The paths that a `use` tree or a plain path names, each as its words.
fn paths<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<Vec<&'a str>> {
    let mut found = Vec::new();
    if tokens.next_if_eq(&"{").is_some() {
        while tokens.next_if_eq(&"}").is_none() && tokens.peek().is_some() {
            found.extend(paths(tokens));
            tokens.next_if_eq(&",");
        }
    } else if let Some(word) = tokens.next() {
        found = match tokens.next_if_eq(&"::") {
            Some(_) => paths(tokens),
            None => vec![Vec::new()],
        };
        found.iter_mut().for_each(|path| path.insert(0, word));
    }
    found
}

/// For each module of a crate that has a file, those others of which it names an item.
fn imports(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let module = |path: &str| {
        let stem = path.strip_prefix(folder).unwrap().trim_end_matches(".rs");
        let stem = stem.trim_end_matches("/mod").trim_end_matches("/lib");
        format!("crate{}", stem.replace('/', "::"))
    };
    let files = files(&[&format!("{folder}/*.rs")]).into_iter();
    let modules = BTreeMap::from_iter(files.map(|(path, text)| (module(&path), text)));
    let token = regex::Regex::new(r#"//.*|"(\\.|[^"\\\n])*"|\w+|::|\S"#).unwrap();
    let used_by = |(name, text): (&String, &String)| {
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let mut tokens = token.find_iter(code).map(|it| it.as_str()).peekable();
        let mut used = BTreeSet::new();
        while tokens.peek().is_some() {
            // Only a path enters braces, so that those of a block are passed over.
            if tokens.next_if_eq(&"{").is_none() {
                let named = paths(&mut tokens).into_iter().filter(|path| path.len() > 1);
                used.extend(named.map(|path| resolved(name, &path, &modules)));
            }
        }
        used.remove(name);
        (name.clone(), used)
    };
    modules.iter().map(used_by).collect()
}

/// The module in which a path ends. A path that starts outside the crate stays where it is written.
fn resolved(from: &str, path: &[&str], modules: &BTreeMap<String, String>) -> String {
    let mut module = from.to_owned();
    for &step in path {
        module = match step {
            "crate" => step.to_owned(),
            "self" => module,
            "super" => module.rsplit_once("::").unwrap().0.to_owned(),
            _ if modules.contains_key(&format!("{module}::{step}")) => format!("{module}::{step}"),
            _ => break,
        };
    }
    module
}

/// The modules that lie on a cycle of imports, or between two, with what they import of each other.
fn tangle(mut imports: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    loop {
        let before = imports.clone();
        let is_imported = |name: &String| before.values().any(|used| used.contains(name));
        imports.retain(|name, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && is_imported(name)
        });
        if imports == before {
            return imports;
        }
    }
}

/// The crates whose modules import each other in no cycle.
const ACYCLIC: &[&str] = &[
    "compiler/lower/src",
    "compiler/reduce/src",
    "compiler/runtime/src",
];

#[test]
fn imports_between_modules_run_one_way() {
    for folder in ACYCLIC {
        let imports = imports(folder);
        assert!(imports.values().any(|used| !used.is_empty()), "{folder}");
        let tangle = tangle(imports);
        assert!(tangle.is_empty(), "{folder} has a cycle: {tangle:#?}");
    }
}

#[test]
fn a_cycle_of_imports_would_be_found() {
    let mut imports = imports("compiler/reduce/src");
    let facts = imports.get_mut("crate::facts").unwrap();
    facts.insert("crate::walk::branch".to_owned());
    assert!(tangle(imports).contains_key("crate::walk"));
}

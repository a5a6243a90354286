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
        ("load", "graph syntax system"),
        ("check", "runtime graph syntax"),
        ("eval", "runtime graph"),
        ("reduce", "runtime graph eval"),
        ("lower", "runtime graph"),
        (
            "driver",
            "runtime graph syntax load check reduce lower lsp explain system",
        ),
        ("lsp", "graph syntax load check reduce lower explain"),
        ("explain", "runtime graph system"),
        (
            "engine",
            "runtime graph syntax load check eval explain system",
        ),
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

/// The paths that one file names.
#[derive(Default)]
struct Names<'a> {
    used: Vec<Vec<&'a str>>,
    /// Those that it hands on with `pub use`.
    exported: Vec<Vec<&'a str>>,
}

impl<'a> Names<'a> {
    fn of(text: &'a str) -> Self {
        let token = r#"//.*|"(\\.|[^"\\\n])*"|pub(\(\w+\))? use\b|\w+|::|\S"#;
        let token = regex::Regex::new(token).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let mut tokens = token.find_iter(code).map(|it| it.as_str()).peekable();
        let mut names = Self::default();
        while let Some(&next) = tokens.peek() {
            if next.starts_with("pub") && next.ends_with(" use") {
                tokens.next();
                names.exported.extend(paths(&mut tokens));
            } else if tokens.next_if_eq(&"{").is_none() {
                // Only a path enters braces, so that those of a block are passed over.
                names.used.extend(paths(&mut tokens));
            }
        }
        names
    }

    fn export_of(&self, name: &str) -> Option<&Vec<&'a str>> {
        self.exported.iter().find(|it| it.last() == Some(&name))
    }
}

/// For each module of a crate that has a file, those others that define an item which it names.
fn imports(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let module = |path: &str| {
        let stem = path.strip_prefix(folder).unwrap().trim_end_matches(".rs");
        let stem = stem.trim_end_matches("/mod").trim_end_matches("/lib");
        format!("crate{}", stem.replace('/', "::"))
    };
    let files = files(&[&format!("{folder}/*.rs")]);
    let modules = files.iter().map(|(at, text)| (module(at), Names::of(text)));
    let modules = BTreeMap::from_iter(modules);
    let used_by = |(name, names): (&String, &Names)| {
        let is_item = |path: &&Vec<&str>| path.len() > 1 || names.export_of(path[0]).is_some();
        let items = names.used.iter().filter(is_item);
        let mut used = BTreeSet::from_iter(items.map(|path| resolved(name, path, &modules)));
        used.remove(name);
        (name.clone(), used)
    };
    modules.iter().map(used_by).collect()
}

/// The module that defines what a path names. One that starts outside the crate stays where it is written.
fn resolved(from: &str, path: &[&str], modules: &BTreeMap<String, Names>) -> String {
    let mut module = from.to_owned();
    for &step in path {
        module = match step {
            "crate" => step.to_owned(),
            "self" => module,
            "super" => module.rsplit_once("::").unwrap().0.to_owned(),
            _ if modules.contains_key(&format!("{module}::{step}")) => format!("{module}::{step}"),
            _ => match modules[&module].export_of(step) {
                Some(export) => return resolved(&module, export, modules),
                None => break,
            },
        };
    }
    module
}

/// The same between a crate's outermost modules, each with all that is in its folder.
fn outermost(imports: &BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    let top = |name: &String| name.split("::").nth(1).unwrap_or(name).to_owned();
    let mut merged = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, used) in imports {
        let others = used.iter().map(top).filter(|other| *other != top(name));
        merged.entry(top(name)).or_default().extend(others);
    }
    merged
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
    "compiler/check/src",
    "compiler/load/src",
    "compiler/lower/src",
    "compiler/lsp/src",
    "compiler/reduce/src",
    "compiler/runtime/src",
    "debugger/engine/src",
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
fn imports_between_the_folders_of_the_checker_and_the_engine_run_one_way() {
    for folder in ["compiler/check/src", "debugger/engine/src"] {
        let tangle = tangle(outermost(&imports(folder)));
        assert!(tangle.is_empty(), "{tangle:#?}");
    }
}

#[test]
fn a_cycle_of_imports_would_be_found() {
    let mut imports = imports("compiler/reduce/src");
    let facts = imports.get_mut("crate::facts").unwrap();
    facts.insert("crate::walk::branch".to_owned());
    assert!(tangle(imports).contains_key("crate::walk"));
}

#[test]
fn an_import_through_pub_use_counts_for_the_module_that_defines_the_item() {
    let imports = imports("debugger/engine/src");
    assert!(imports["crate::run::runner"].contains("crate::stream::machine"));
    assert!(imports["crate::run::runner"].contains("crate::error"));
}

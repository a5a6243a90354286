//! `resid-debug --script`, `--lldb` and `--gdb`, as after an installation.

use std::path::Path;
use std::process::Command;

use resid_test_support::{Host, Runs, Scratch, repository};

const SOURCE: &str = "@requires(args)\nInt main() {\n List(Str) words = [args.get(1)];\n \
                      return words.len() + 6 * 7;\n}\n";

/// With a home whose path needs quoting, and no other way to find `resid-why`.
fn resid_debug(scratch: &Scratch) -> Command {
    let mut command = scratch.tool("resid-debug");
    command.env("HOME", scratch.join("it's my hôme"));
    command.env_remove("XDG_CACHE_HOME").env_remove("RESID_WHY");
    command
        .env("LC_ALL", "C.UTF-8")
        .env_remove("DEBUGINFOD_URLS");
    command
}

#[test]
fn every_script_of_the_checkout_is_unpacked() {
    let scratch = Scratch::default();
    for (host, name) in [("lldb", "resid.py"), ("gdb", "resid_gdb.py")] {
        let printed = resid_debug(&scratch)
            .args(["--script", host])
            .run()
            .success();
        let script = Path::new(printed.trim_end());
        assert!(
            script.ends_with(name) && script.starts_with(scratch.path()),
            "{printed}"
        );
        let mut diff = resid_test_support::command("diff");
        diff.args(["-r", "--exclude=__pycache__", "--exclude=resid-why"]);
        diff.arg(repository().join("lldb-scripts"))
            .arg(script.parent().unwrap());
        diff.run().success();
        // The next call must repair this.
        std::fs::write(script, "damaged").unwrap();
    }
}

#[test]
fn a_source_file_is_built_and_debugged_with_the_plugin() {
    let scratch = Scratch::default();
    scratch.write("my app.resid", SOURCE);
    for host in Host::BOTH {
        let mut command = resid_debug(&scratch);
        command.args([host.pick("--gdb", "--lldb"), "--batch"]);
        if host == Host::Lldb {
            // Containers often refuse to turn address randomisation off.
            command.args(["-ex", "settings set target.disable-aslr false"]);
        }
        for line in ["b main", "run", "next", "resid why-here"] {
            command.args(["-ex", line]);
        }
        let printed = command
            .args(["--args", "my app.resid", "a b"])
            .run()
            .success();
        assert!(
            printed.contains(r#"words = ["a b"]"#),
            "{host:?}: {printed}"
        );
        assert!(printed.contains("6 * 7"), "{host:?}: {printed}");
    }
}

#[test]
fn accents_tabs_and_other_line_ends_work_in_the_c_locale() {
    let scratch = Scratch::default();
    let source = SOURCE.replace("words", "wörter").replace("\n ", "\n\t");
    let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    scratch.write("dé jà/mön app.resid", saved);
    for host in Host::BOTH {
        let mut command = resid_debug(&scratch);
        command.env("LC_ALL", "C");
        command.args([host.pick("--gdb", "--lldb"), "--batch"]);
        if host == Host::Lldb {
            command.args(["-ex", "settings set target.disable-aslr false"]);
        }
        let locals = host.pick("info locals", "v");
        for line in ["b main", "run", "next", locals, "resid why-here"] {
            command.args(["-ex", line]);
        }
        command.args(["--args", "dé jà/mön app.resid", "é"]);
        let printed = command.run().success();
        let shown = printed.matches(r#"wörter = ["é"]"#).count();
        assert_eq!(shown, 2, "{host:?}: {printed}");
    }
}

#[test]
fn what_is_missing_is_named() {
    let scratch = Scratch::built(SOURCE, &[]);
    let mut bare = resid_test_support::command("env");
    bare.arg("PATH=/nowhere")
        .env("XDG_CACHE_HOME", scratch.path());
    bare.arg(resid_test_support::tool_path("resid-debug"))
        .args(["--gdb", "app"]);
    assert!(bare.run().failure(1).contains("cannot start gdb"));

    let mut blocked = resid_debug(&scratch);
    blocked
        .env("XDG_CACHE_HOME", scratch.join("app"))
        .args(["--script", "gdb"]);
    assert!(blocked.run().failure(1).contains("XDG_CACHE_HOME"));
}

#[test]
fn names_that_the_binary_also_uses_mislead_neither_plugin() {
    let source = "Int _start(Int n) { return n; }
        Int twice(Int resid_graph_hash) {
            Int _start = resid_graph_hash * 2;
            return _start + 6 * 7;
        }
        Int main() { return twice(_start(rt 4)); }";
    let build = Scratch::built(source, &[]);
    for host in Host::BOTH {
        let commands = [
            &*host.load_plugin(),
            "b twice",
            "run",
            "next",
            "resid why-here",
        ];
        let printed = host.debug(&build, &commands);
        assert!(printed.contains("_start = 8"), "{host:?}: {printed}");
    }
}

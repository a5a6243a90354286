//! Manifests, dependencies, their ceilings and their instances.

use resid_test_support::{Runs, Scratch, assert_holds, repository};

const MAIN: &str = "app/src/main.resid";
const USES_LIB: &str = "[dependencies.lib]\npath = \"../lib\"\n";

/// Writes a package with this further text in its manifest.
fn package(scratch: &Scratch, name: &str, manifest: &str, root: &str) {
    scratch.write(
        &format!("{name}/resid.toml"),
        format!("[package]\nname = \"{name}\"\n{manifest}"),
    );
    scratch.write(&format!("{name}/src/main.resid"), root);
}

/// `app`, which imports `lib`.
fn pair(manifest: &str, app: &str, lib: &str) -> Scratch {
    let scratch = Scratch::default();
    package(
        &scratch,
        "app",
        &format!("{USES_LIB}{manifest}"),
        &format!("import \"lib\";\n{app}"),
    );
    package(&scratch, "lib", "", lib);
    scratch
}

#[test]
fn every_tool_finds_the_package_from_a_folder_or_a_file() {
    let app = "import \"lib/more.resid\";\nInt main() { Int sum = one() + two(); println(f\"{sum}\"); return 0; }";
    let scratch = pair("", app, "pub Int one() { return 1; }");
    scratch.write(
        "lib/src/more.resid",
        "import \"deep-er\"; pub Int two() { return 2 * half(); }",
    );
    scratch.write(
        "lib/resid.toml",
        "\u{feff}[package]\r\nname = 'lib'\r\n[dependencies]\r\nx = { path = '../a é' }\r\n",
    );
    scratch.write(
        "a é/resid.toml",
        "[package]\nname = \"deep-er\"\nroot = \"it.resid\"\nlicense = \"MIT\"",
    );
    scratch.write("a é/it.resid", "pub Int half() { return 1; }");
    for line in [
        "residc run app",
        "cd app; residc run .",
        "cd app/src; residc run main.resid",
        "ln -s app/src/main.resid m.resid; residc run m.resid",
    ] {
        assert_eq!(scratch.shell(line).success(), "3\n", "{line}");
    }
    scratch.write("app/src/module.resid", "pub Int alone() { return 0; }");
    assert_holds(
        &scratch
            .shell("resid-debug --batch app/src/module.resid -ex run")
            .success(),
        &["3\n"],
    );
    let tools = "cd app; resid-debug --batch . -ex 'break half' -ex run -ex bt; resid-why . sum; resid-graph . --check";
    assert_holds(
        &scratch.shell(tools).success(),
        &[
            "half() at ../a é/it.resid:1",
            "two() at ../lib/src/more.resid",
            "sum",
        ],
    );
}

#[test]
fn a_package_runs_the_tests_of_all_its_files() {
    let scratch = pair(
        "",
        "Int main() { return 0; }",
        "test \"not ours\" { assert(false); }",
    );
    scratch.write("app/src/a_test.resid", "test \"fine\" { assert(true); }");
    scratch.write("app/src/sub/b_test.resid", "Int main() { return 3; }");
    let run = scratch.shell("cd app; residc test . --format tap");
    assert_holds(
        &run.stdout,
        &[
            "1..2",
            "ok 1 - src/a_test.resid: fine",
            "not ok 2 - src/sub/b_test.resid",
        ],
    );
    assert_eq!(run.status, 1);
    let debugged = scratch
        .shell("resid-debug --batch --test fine app -ex run")
        .success();
    assert_holds(&debugged, &["exited"]);
    scratch.write("app/src/sub/b_test.resid", "Int main() { return nothing; }");
    let broken = scratch.shell("residc test app");
    assert_holds(&broken.stdout, &["fine"]);
    assert_holds(&broken.failure(2), &["unknown name `nothing`"]);
    let mut example = scratch.tool("residc");
    example
        .arg("test")
        .arg(repository().join("fixtures/packages/quotes"))
        .run()
        .success();
}

#[test]
fn a_ceiling_bounds_a_dependency_and_its_calls_into_the_library() {
    let app = "@requires(args, clock) Int main() { return work(); }";
    let lib = |body: &str| {
        format!(
            "import \"clock.resid\";\npub Int work() {{ return {body}; }}\n\
        @requires(filesystem) test \"its own\" {{ filesystem.exists(\"x\"); }}"
        )
    };
    let ceiling = "capabilities = [\"clock(readonly)\"]\n[capabilities]\ngrant = [\"clock\"]";
    let check =
        |manifest, body| pair(manifest, app, &lib(body)).shell("residc app --profile check");
    check(ceiling, "clock_now_seconds()").success();
    assert_holds(
        &check(ceiling, "clock_sleep_ms(1)").failure(1),
        &[
            "E0211",
            "the manifest allows this package only `clock(readonly)`",
        ],
    );
    assert_holds(
        &check("capabilities = []", "args.count()").failure(1),
        &["E0218"],
    );
    assert_holds(
        &check("capabilities = [\"args\"]", "0").failure(1),
        &["resid.toml:3", "`args`, which `app` does not grant"],
    );
}

#[test]
fn a_dependency_map_stands_in_for_the_manifest() {
    let scratch = pair(
        "",
        "Int main() { return work(); }",
        "pub Int work() { return 5; }",
    );
    scratch.write("app/resid.toml", "not read");
    scratch.write("map", "@devices::lib\nlib::lib/src/main.resid::\n");
    assert_eq!(
        scratch
            .shell(&format!("residc {MAIN} -depmap map -o out && ./out"))
            .status,
        5
    );
    scratch.write(
        "lib/src/main.resid",
        "pub Int work() { return args.count(); }",
    );
    assert_holds(
        &scratch
            .shell(&format!("residc {MAIN} -depmap map"))
            .failure(1),
        &["E0218"],
    );
}

#[test]
fn the_applications_instance_replaces_a_librarys_everywhere() {
    let lib = r#"type Tag = { Int n; }; Str plain(Tag tag) { return "lib"; } Show(Tag) = plain;
        pub Str shown() { return f"{[Tag {.n = 1}]}"; }"#;
    let main = "Int main() { println(shown()); return 0; }";
    assert_eq!(
        pair("", main, lib).shell("residc run app").success(),
        "[lib]\n"
    );
    let own = format!("Str fancy(Tag tag) {{ return \"app\"; }} Show(Tag) = fancy; {main}");
    assert_eq!(
        pair("", &own, lib).shell("residc run app").success(),
        "[app]\n"
    );
    let scratch = pair("", main, lib);
    scratch.write("lib/tests/own.resid", format!("import \"lib\"; {own}"));
    assert_eq!(
        scratch.shell("residc run lib/tests/own.resid").success(),
        "[app]\n"
    );
    let foreign = format!("{lib} Int code(List(Int) xs) {{ return 0; }} Hash(List(Int)) = code;");
    assert_holds(
        &pair("", main, &foreign).shell("residc run app").failure(1),
        &["E0224", "Hash(List(Int))"],
    );
}

#[test]
fn the_manifests_budget_holds_unless_an_option_outranks_it() {
    let app = "Int main() { known(down(500)); return 0; }";
    let scratch = pair(
        "[reduce]\nbudget = 1_00",
        app,
        "pub Int down(Int n) { return n == 0 ? 0 : down(n - 1); }",
    );
    assert_holds(&scratch.shell("residc run app").failure(1), &["E0901"]);
    scratch
        .shell("residc run --reduce-budget unbounded app")
        .success();
}

#[test]
fn a_faulty_manifest_is_named_with_its_line_and_the_next_step() {
    let faults = [
        ("version = bare", "not valid"),
        (
            "[dependencies.x]\nversion = \"1.0\"",
            "from a registry is not implemented",
        ),
        ("[dependencies.x]\npath = \"../gone\"", "there is no folder"),
        ("[dependencies.x]\npath = \"src\"", "has no resid.toml"),
        (
            "[dependencies.x]\npath = \"../twin\"",
            "two packages are called `app`",
        ),
        (
            "[signing]\nrequire_signatures = true",
            "signing is not implemented",
        ),
        ("[native.m]\npath = \"m.so\"", "native modules"),
        (
            "[capabilities]\ngrant = [\"files\"]",
            "unknown capability `files`",
        ),
        ("root = \"gone.resid\"", "does not exist"),
    ];
    let scratch = Scratch::default();
    package(&scratch, "twin", "", "");
    scratch.write("twin/resid.toml", "[package]\nname = \"app\"");
    for (manifest, problem) in faults {
        package(&scratch, "app", manifest, "Int main() { return 0; }");
        assert_holds(
            &scratch.shell("residc app").failure(1),
            &["app/resid.toml:", problem, "help: "],
        );
    }
}

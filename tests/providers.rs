//! The providers and the standard streams, against real files and processes.

use resid_test_support::{Runs, Scratch, command};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

/// A release build, which buffers its output, of a `main` with these statements.
fn built(statements: &str) -> Scratch {
    let grants = "@requires(args, environment, filesystem, process, clock)";
    let source = format!("{grants} Int main() {{ {statements} return 0; }}");
    Scratch::built(&source, &["--profile", "release"])
}

/// A program that prints the value of each expression on a line.
fn printing(rows: &[(&str, &str)]) -> Scratch {
    let line = |(expression, _): &(&str, &str)| format!("println(f\"{{{expression}}}\");\n");
    built(&rows.iter().map(line).collect::<String>())
}

#[track_caller]
fn assert_rows(output: &str, rows: &[(&str, &str)]) {
    let found: Vec<_> = rows.iter().map(|row| row.0).zip(output.lines()).collect();
    assert_eq!(found, rows);
}

#[test]
fn arguments_and_environment_are_empty_when_absent() {
    let rows = [
        ("args.count()", "3"),
        ("args.get(2)", "né e"),
        ("[args.get(3), args.get(-1)]", r#"["", ""]"#),
        (r#"environment.get("SHADE")"#, "teal"),
        (
            r#"[environment.get("UNSET_SHADE"), environment.get("")]"#,
            r#"["", ""]"#,
        ),
    ];
    let run = printing(&rows)
        .app()
        .args(["a", "né e"])
        .env("SHADE", "teal")
        .run();
    assert_rows(&run.success(), &rows);
}

#[test]
fn files_are_written_and_read_back() {
    let rows = [
        (r#"filesystem.create_dir("a/b c/é")"#, "true"),
        (r#"filesystem.create_dir("a/b c/")"#, "true"),
        (r#"filesystem.write_all("a/f", "longer text")"#, "true"),
        (r#"filesystem.write_bytes("a/f", [104, 361])"#, "true"),
        (r#"filesystem.append_hex("a/f", "00Ff")"#, "true"),
        (r#"filesystem.append_bytes("a/f", [-2])"#, "true"),
        (r#"filesystem.read_bytes("a/f")"#, "[104, 105, 0, 255, 254]"),
        (r#"filesystem.read_all("a/f")"#, "hi"),
        (r#"filesystem.write_hex("a/f", "616263")"#, "true"),
        (r#"filesystem.sha256("a/f")[..4]"#, "[186, 120, 22, 191]"),
        (r#"sort(filesystem.list_dir("a"))"#, r#"["b c", "f"]"#),
        (
            r#"[filesystem.exists("a/f"), filesystem.is_dir("a/f")]"#,
            "[true, false]",
        ),
    ];
    assert_rows(&printing(&rows).app().run().success(), &rows);
}

#[test]
fn files_are_read_and_written_at_positions_and_renamed() {
    let rows = [
        (r#"filesystem.write_at("f", 2, [7, 8])"#, "true"),
        (
            r#"filesystem.append_bytes("f", filesystem.read_bytes_u8("f"))"#,
            "true",
        ),
        (r#"filesystem.read_range_u8("f", 3, 4)"#, "[8, 0, 0, 7]"),
        (r#"filesystem.read_range_u8("f", 9, 4)"#, "[]"),
        (
            r#"[filesystem.rename("f", "g"), filesystem.rename("f", "g")]"#,
            "[true, false]",
        ),
        (
            r#"[filesystem.size("g"), filesystem.size("f"), filesystem.size(".")]"#,
            "[8, -1, -1]",
        ),
        (
            r#"abs(filesystem.modified_ms("g") / 1000 - clock.now_sec()) < 999"#,
            "true",
        ),
        (r#"filesystem.modified_ms("f")"#, "-1"),
        (r#"filesystem.create_dir("d/e")"#, "true"),
        (
            r#"[filesystem.remove("d"), filesystem.remove("d/e"), filesystem.remove("g")]"#,
            "[false, true, true]",
        ),
        (
            r#"[environment.has("PATH"), environment.has("UNSET_SHADE")]"#,
            "[true, false]",
        ),
    ];
    assert_rows(&printing(&rows).app().run().success(), &rows);
}

#[test]
fn handles_write_and_read_in_pieces() {
    let scratch = built(
        r#"File out = filesystem.create("f");
        List(UInt(8)) packed = [4, 5];
        println(f"{filesystem.write_handle(out, [1, 2, 3])} {filesystem.write_handle(out, packed)} {filesystem.size(out)}");
        println(f"{filesystem.read_some(out, 1)} {filesystem.is_open(out)} {filesystem.size(out)}");
        println(f"{filesystem.is_open(filesystem.create_new("dangling"))} {filesystem.is_open(filesystem.create_new("g"))}");
        File in_ = filesystem.open("f");
        println(f"{filesystem.read_some(in_, 2)} {filesystem.read_at(in_, 3, 9)} {filesystem.read_at(in_, -1, 9)}");
        println(f"{filesystem.write_handle(in_, [1])} {filesystem.read_some(in_, 99999999999)}");"#,
    );
    symlink("nowhere", scratch.join("dangling")).unwrap();
    let expected = "true true 5\n[] false -1\nfalse true\n[1, 2] [4, 5] []\nfalse [3, 4, 5]\n";
    assert_eq!(scratch.app().run().success(), expected);
}

#[test]
fn failures_are_results_and_change_nothing() {
    let rows = [
        (
            r#"[filesystem.read_all("gone"), filesystem.read_all(".")]"#,
            r#"["", ""]"#,
        ),
        (
            r#"[filesystem.read_bytes("gone"), filesystem.sha256("gone")]"#,
            "[[], []]",
        ),
        (r#"filesystem.list_dir("kept")"#, "[]"),
        (r#"filesystem.write_all("gone/f", "x")"#, "false"),
        (r#"filesystem.write_all("/dev/full", "x")"#, "false"),
        (r#"filesystem.write_hex("kept", "abc")"#, "false"),
        (r#"filesystem.write_hex("kept", "+1")"#, "false"),
        (
            r#"[filesystem.create_dir("kept"), filesystem.create_dir("")]"#,
            "[false, false]",
        ),
        (r#"filesystem.write_secret("link", [1])"#, "false"),
        (r#"filesystem.read_all("link")"#, "as it was"),
    ];
    let scratch = printing(&rows);
    symlink(scratch.write("kept", "as it was"), scratch.join("link")).unwrap();
    assert_rows(&scratch.app().run().success(), &rows);
}

#[test]
fn a_secret_is_private_even_where_a_file_was_not() {
    let scratch = built(r#"filesystem.write_secret("key", [1, 2]);"#);
    let key = scratch.write("key", "readable by all");
    fs::set_permissions(&key, fs::Permissions::from_mode(0o644)).unwrap();
    scratch.app().run().success();
    assert_eq!(
        fs::metadata(&key).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(fs::read(&key).unwrap(), [1, 2]);
}

#[test]
fn a_folder_of_many_files_is_listed_whole() {
    let scratch = built(r#"print(f"{filesystem.list_dir("many").len()}");"#);
    for number in 0..3000 {
        scratch.write(&format!("many/a fairly long name {number}"), "");
    }
    assert_eq!(scratch.app().run().success(), "3000");
}

#[test]
fn a_closed_handle_never_becomes_another_file() {
    let scratch = built(
        r#"File first = filesystem.open("one");
           println(filesystem.read_handle(first) + filesystem.read_handle(first));
           println(f"{filesystem.close(first)}");
           with (File second = filesystem.open("two")) {
               println(f"{filesystem.close(first)} [{filesystem.read_handle(first)}]");
               println(filesystem.read_handle(second));
           }
           println(f"{filesystem.close(filesystem.open("gone"))}");"#,
    );
    scratch.write("one", "1");
    scratch.write("two", "2");
    assert_eq!(
        scratch.app().run().success(),
        "11\ntrue\nfalse []\n2\nfalse\n"
    );
}

#[test]
fn a_process_gives_its_status() {
    let rows = [
        (r#"process.run("  test  1 = 1")"#, "0"),
        (r#"process.run("sh seven")"#, "7"),
        (r#"process.run("sh killed")"#, "-1"),
        (r#"process.run("./gone")"#, "127"),
        (r#"process.run(" ")"#, "-1"),
    ];
    let scratch = printing(&rows);
    scratch.write("seven", "exit 7");
    scratch.write("killed", "kill -9 $$");
    assert_rows(&scratch.app().run().success(), &rows);
}

#[test]
fn the_clocks_tell_the_time_and_sleep() {
    let scratch = built(
        r#"Int before = clock.monotonic_ns();
           Int left = clock.sleep_ns(2000000);
           Bool slept = clock.monotonic_ns() - before >= 2000000;
           print(f"{left} {slept} {clock.sleep_ns(-1)};{clock.now_sec()};{clock.now_ns()}");"#,
    );
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap();
    let (before, output, after) = (now(), scratch.app().run().success(), now());
    let parts: Vec<_> = output.split(';').collect();
    assert_eq!(parts[0], "0 true -1");
    assert!((before.as_secs()..=after.as_secs()).contains(&parts[1].parse().unwrap()));
    assert!((before.as_nanos()..=after.as_nanos()).contains(&parts[2].parse().unwrap()));
}

#[test]
fn lines_and_bytes_share_one_input() {
    let rows = [
        ("resid_read_byte()", "97"),
        ("str_len(resid_read_line())", "100001"),
        ("resid_read_line()", "last"),
        ("[resid_read_line()]", r#"[""]"#),
        ("resid_read_byte()", "-1"),
    ];
    let input = format!("a{}\nlast", "é".repeat(100_000));
    assert_rows(
        &printing(&rows)
            .app()
            .run_with_input(input.as_bytes())
            .success(),
        &rows,
    );
}

#[test]
fn the_output_buffer_never_shows() {
    let scratch = built(
        r#"print("1"); eprintln("2"); print("3"); process.run("echo 4");
           print("5"); filesystem.write_all("/dev/stdout", "6"); print_bytes([55]);
           print(str_repeat("8", 100000)); print("9"); assert(args.count() == 0, "10");"#,
    );
    let mut shell = command("sh");
    shell
        .args(["-c", "exec ./app > both 2>&1"])
        .current_dir(scratch.path());
    shell.run().failure(134);
    let expected = format!(
        "12\n34\n567{}9resid: abort: assertion failed: 10\n",
        "8".repeat(100_000)
    );
    assert!(
        fs::read_to_string(scratch.join("both"))
            .unwrap()
            .starts_with(&expected)
    );
}

//! Programs and tools do their job, or say why not, whatever streams, signals and limits they inherit.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use resid_test_support::{BUILDS, Runs, Scratch, tool_path};

use crate::{GRAPH, HELLO, names, residc};

const TOOLS: [&str; 4] = ["residc", "resid-debug", "resid-why", "resid-graph"];
const TESTED: &str = "test \"first\" { print(\"half \" + str_from_code(27) + \"]\"); }
    test \"second\" { expect(1).toEqual(1); }";

fn main_with(statements: &str) -> String {
    format!(
        "@requires(args, environment, filesystem, process) Int main() {{ {statements} return 0; }}"
    )
}

/// Returns once the process has ended, or one of its threads waits in `poll`.
fn wait_until_polling(child: &mut Child) {
    let polls = |task: fs::DirEntry| {
        let call = fs::read_to_string(task.path().join("syscall")).unwrap_or_default();
        call.starts_with(&format!("{} ", nix::libc::SYS_poll))
    };
    while child.try_wait().unwrap().is_none() {
        let tasks = fs::read_dir(format!("/proc/{}/task", child.id()));
        if tasks.unwrap().flatten().any(polls) {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// What the command prints to a small non-blocking pipe that is read only once it is full, given
/// input that comes late through another.
fn run_non_blocking(mut command: Command, input: &str) -> String {
    let (stdin, mut feeder) = std::io::pipe().unwrap();
    let (mut reader, stdout) = std::io::pipe().unwrap();
    fcntl(&stdin, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    fcntl(&stdout, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    fcntl(&stdout, FcntlArg::F_SETPIPE_SZ(4096)).unwrap();
    let mut child = command.stdin(stdin).stdout(stdout).spawn().unwrap();
    command.stdin(Stdio::null()).stdout(Stdio::null());
    wait_until_polling(&mut child);
    feeder.write_all(input.as_bytes()).unwrap();
    drop(feeder);
    wait_until_polling(&mut child);
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    assert!(child.wait().unwrap().success());
    output
}

#[test]
fn a_program_waits_for_non_blocking_streams() {
    let source = main_with(
        "Str line = resid_read_line();
         for (Int at in 0..20000) { print(f\"{at} {line}\"); }",
    );
    let expected: String = (0..20000).map(|at| format!("{at} late\n")).collect();
    for flags in &BUILDS[..2] {
        let scratch = Scratch::built(&source, flags);
        assert!(run_non_blocking(Command::new(scratch.join("app")), "late\n") == expected);
    }
}

#[test]
fn the_tools_wait_for_non_blocking_streams() {
    let scratch = Scratch::built(&main_with(&"println(args.get(1));".repeat(200)), &[]);
    let runs: [(&str, &[&str], &str); 3] = [
        ("resid-graph", &["app", "--json"], ""),
        (
            "residc",
            &["app.resid", "--dump-reduced", "/dev/stdout"],
            "",
        ),
        ("resid-debug", &["app"], "help\nhelp\nhelp\n"),
    ];
    for (name, arguments, input) in runs {
        let usual = scratch
            .tool(name)
            .args(arguments)
            .run_with_input(input.as_bytes());
        let mut tool = Command::new(tool_path(name));
        tool.current_dir(scratch.path()).args(arguments);
        assert!(usual.stdout.len() > 4096, "{name} would not fill the pipe");
        assert_eq!(run_non_blocking(tool, input), usual.success());
    }
}

#[test]
fn a_failed_write_or_read_ends_a_program_even_in_a_region() {
    let source = main_with(
        "Result(Int, RegionError) job = spawn () { println(\"lost\"); return resid_read_byte(); };
         eprintln(\"went on\");",
    );
    for flags in &BUILDS[..2] {
        let scratch = Scratch::built(&source, flags);
        assert_eq!(
            scratch.shell("./app > /dev/full").failure(1),
            "resid: cannot write to standard output: No space left on device\n"
        );
        assert_eq!(
            scratch.shell("./app < .").failure(1),
            "resid: cannot read standard input: Is a directory\n"
        );
        assert_eq!(scratch.shell("./app <&-").success(), "lost\n");
    }
}

#[test]
fn a_closed_pipe_ends_a_program_quietly() {
    let scratch = Scratch::built(&main_with("while (true) { println(\"y\"); }"), &[]);
    for start in ["./app", "env --block-signal=PIPE ./app"] {
        let line = format!("set -o pipefail; {start} | head -1");
        assert_eq!(scratch.shell(&line).failure(141), "");
    }
}

#[test]
fn a_failed_write_fails_every_tool() {
    let scratch = Scratch::built(HELLO, &[]);
    scratch.write("tested.resid", TESTED);
    let helps = TOOLS.map(|name| format!("{name} --help"));
    let jobs = [
        "residc app.resid -o app",
        "residc test tested.resid --format json",
        "residc test tested.resid --format tap",
        "residc test tested.resid",
        "resid-why app",
        "resid-graph app",
        "resid-debug app --batch -ex help",
        "resid-debug --man",
    ];
    for job in helps.iter().map(String::as_str).chain(jobs) {
        let errors = scratch.shell(&format!("{job} > /dev/full")).failure(1);
        assert!(
            errors.contains("No space left on device"),
            "{job}: {errors}"
        );
    }
}

/// A library in place of the C library's own functions makes the system fail.
#[test]
fn failures_of_close_and_getrandom_are_not_hidden() {
    let scratch = Scratch::built(
        &main_with(
            "println(f\"{filesystem.write_all(\"a\", \"x\")} {filesystem.write_secret(\"b\", [1])}\");
             println(f\"{resid_crypto_random_byte()}\");",
        ),
        &[],
    );
    scratch.write(
        "failing.c",
        "#include <errno.h>
         int close(int file) { errno = EIO; return -1; }
         long getrandom(void *out, long size, int flags) { errno = ENOSYS; return -1; }",
    );
    scratch
        .shell("cc -shared -fPIC failing.c -o failing.so")
        .success();
    let run = scratch.shell("LD_PRELOAD=./failing.so exec ./app");
    assert_eq!(run.stdout, "false false\n");
    assert!(
        run.failure(134)
            .contains("the system gives no random bytes")
    );
}

#[test]
fn a_secret_is_not_written_to_a_pipe() {
    let source = main_with("println(f\"{filesystem.write_secret(\"pipe\", [1])}\");");
    let line = "mkfifo -m 644 pipe; ./app; exec 3<> pipe; ./app; stat -c %a pipe";
    let printed = Scratch::built(&source, &[]).shell(line).success();
    assert_eq!(printed, "false\nfalse\n644\n");
}

#[test]
fn files_that_hold_granted_values_are_private() {
    let scratch = Scratch::default();
    scratch.write(
        "app.resid",
        main_with("println(environment.get(\"HOME\"));"),
    );
    for (grant, mode) in [("--grant environment", 0o600), ("", 0o644)] {
        let line = format!(
            "umask 022; residc app.resid -o app --dump-reduced left {grant} &&
             resid-graph app --html page.html"
        );
        scratch.shell(&line).success();
        for name in [GRAPH, "left", "page.html"] {
            let found = scratch.join(name).metadata().unwrap().permissions().mode();
            assert_eq!(found & 0o777, mode, "{name}");
        }
    }
}

#[test]
fn ignored_signals_change_nothing() {
    let scratch = Scratch::default();
    scratch.write("hang_up", "kill -HUP $PPID; exit 7");
    let source = main_with("println(f\"{process.run(\"sh hang_up\")}\");");
    scratch.write("app.resid", source);
    let line = "residc app.resid -o app > /dev/null
        for job in ./app 'residc run app.resid' 'resid-debug app.resid --batch -ex start'; do
            env --ignore-signal=CHLD,HUP $job || exit
        done";
    let printed = scratch.shell(line).success();
    assert!(
        printed.starts_with("7\n7\n") && printed.contains("main"),
        "{printed}"
    );
}

#[test]
fn reservations_fit_the_limits_on_memory() {
    let scratch = Scratch::default();
    scratch.write("app.resid", HELLO);
    for limit in [
        "-v 3500000",
        "-v 1300000",
        "-v 400000",
        "-d 500000",
        "-d 150000",
    ] {
        let line = format!(
            "set -e; ulimit {limit}; residc app.resid -o app; ./app; residc run app.resid
             resid-why app; resid-graph app; resid-debug app --batch -ex run"
        );
        let printed = scratch.shell(&line).success();
        assert_eq!(printed.matches("hello\n").count(), 3, "{limit}: {printed}");
    }
}

#[test]
fn a_limit_on_file_size_fails_a_write_and_leaves_nothing() {
    let source =
        main_with("println(f\"{filesystem.write_all(\"big\", str_repeat(\"x\", 9000))}\");");
    let scratch = Scratch::built(&source, &[]);
    assert_eq!(
        scratch.shell("ulimit -f 4; ./app | cat").success(),
        "false\n"
    );
    let before = names(&scratch);
    let errors = scratch
        .shell("ulimit -f 4; TMPDIR=. residc run app.resid")
        .failure(1);
    assert!(errors.contains("File too large"), "{errors}");
    assert_eq!(names(&scratch), before);
}

#[test]
fn a_temporary_folder_that_forbids_running_is_named() {
    let scratch = Scratch::default();
    scratch.write("app.resid", HELLO);
    fs::create_dir(scratch.join("locked")).unwrap();
    for job in [
        "residc run app.resid",
        "resid-debug app.resid --batch -ex run",
    ] {
        let line = format!(
            "TMPDIR=$PWD/locked unshare --map-root-user --mount \
             sh -c 'mount -t tmpfs -o noexec none locked && {job}'"
        );
        let errors = scratch.shell(&line).failure(1);
        for part in ["/locked", "`noexec`", "set TMPDIR"] {
            assert!(errors.contains(part), "{errors}");
        }
    }
}

#[test]
fn a_path_to_standard_output_adds_to_it() {
    let scratch = Scratch::default();
    scratch.write("app.resid", HELLO);
    let line = "set -e; ln -s /proc/self/fd/1 stdout; residc app.resid -o app --dump-reduced left
        { echo before; residc app.resid -o app --dump-reduced stdout; } > both
        residc app.resid -o stdout > piped; cmp app piped; test -L stdout";
    scratch.shell(line).success();
    let text = |name| fs::read_to_string(scratch.join(name)).unwrap();
    assert_eq!(text("both"), format!("before\n{}wrote app\n", text("left")));
}

#[test]
fn half_an_escape_sequence_hides_no_result() {
    let scratch = Scratch::default();
    scratch.write("tested.resid", TESTED);
    assert_eq!(
        residc(&scratch, &["test", "tested.resid", "--format", "tap"]).success(),
        "TAP version 13\n1..2\n# half \nok 1 - first\nok 2 - second\n"
    );
}

#[test]
fn every_tool_takes_an_extension_in_capitals() {
    let scratch = Scratch::default();
    scratch.write("APP.RESID", HELLO);
    let line =
        "set -e; resid-why APP.RESID; resid-graph APP.RESID; resid-debug APP.RESID --batch -ex run";
    assert!(scratch.shell(line).success().contains("hello\n"));
    let errors = scratch
        .shell("cp APP.RESID b.resid; residc b.resid -o APP.RESID")
        .failure(1);
    assert!(errors.contains("is a source file"), "{errors}");
}

#[test]
fn a_session_keeps_the_files_that_it_opened() {
    let scratch = Scratch::built(HELLO, &[]);
    let line = "mkfifo commands; resid-debug app < commands > transcript & exec 3> commands
        echo 'break main' >&3; until grep -q Breakpoint transcript; do sleep 0.05; done
        cp app.resid app.resid-graph.cbor; cp app.resid app
        printf 'list main\\ndisassemble main\\n' >&3; exec 3>&-; wait $! && cat transcript";
    let transcript = scratch.shell(line).success();
    assert!(
        transcript.contains("println(\"hello\")") && transcript.contains("push"),
        "{transcript}"
    );
}

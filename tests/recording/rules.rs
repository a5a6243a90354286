//! A recording may hold secrets, and asking for one never changes what the program does.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use resid_test_support::Scratch;

use crate::{assert_holds, built, replay};

const GREETS: &str = "println(\"hello\");";

#[test]
fn a_recording_is_private_and_never_takes_the_place_of_a_file() {
    let scratch = built(GREETS);
    scratch
        .shell("umask 0; RESID_RECORD=run.rec ./app >&- || true")
        .success();
    let mode = scratch
        .join("run.rec")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    assert!(
        replay(&scratch, &[])
            .success()
            .contains("Bad file descriptor")
    );

    scratch.write("kept", "as it was");
    let refusals = [
        ("RESID_RECORD=kept", "File exists"),
        ("ln -s absent link; RESID_RECORD=link", "File exists"),
        ("RESID_RECORD=no/folder", "No such file"),
        ("RESID_RECORD=new RESID_RECORD_LIMIT=lots", "is not a size"),
    ];
    for (request, reason) in refusals {
        let run = scratch.shell(&format!("{request} ./app"));
        assert_holds(&run.stderr, &["resid: not recording to ", reason]);
        assert_eq!(run.stderr.lines().count(), 1);
        assert_eq!(run.success(), "hello\n");
    }
    assert_eq!(
        fs::read_to_string(scratch.join("kept")).unwrap(),
        "as it was"
    );
    assert!(!scratch.join("absent").exists() && !scratch.join("new").exists());
}

#[test]
fn children_are_recorded_only_if_the_path_names_the_process() {
    let scratch = built("if (args.count() == 1) { process.run(\"./app child\"); }");
    for (path, count) in [("one.rec", "1\n"), ("each-%p.rec", "2\n")] {
        let run = scratch.shell(&format!(
            "rm -f *.rec; RESID_RECORD={path} ./app; ls *.rec | wc -l"
        ));
        assert_eq!(run.stderr, "");
        assert_eq!(run.success(), count);
    }
}

#[test]
fn a_build_without_a_graph_declines() {
    let source = "Int main() { println(\"hello\"); return 0; }";
    let scratch = Scratch::built(source, &[]);
    scratch
        .compile(source, &["--profile", "release", "--no-graph"])
        .success();
    assert!(!scratch.join("app.resid-graph.cbor").exists());
    let run = scratch.shell("RESID_RECORD=run.rec ./app");
    assert_holds(
        &run.stderr,
        &["resid: not recording to run.rec: ", "--no-graph"],
    );
    assert_eq!(run.success(), "hello\n");
    assert!(scratch.debug(&["run"]).failure(1).contains("`--no-graph`"));
    assert!(
        scratch
            .compile(source, &["--no-graph"])
            .failure(1)
            .contains("--profile release")
    );
}

/// The kernel tells a program that its ids differ just as it tells a set-id one.
#[test]
fn a_program_with_more_rights_than_its_caller_declines() {
    let scratch = built(GREETS);
    scratch.write(
        "secure.c",
        "unsigned long getauxval(unsigned long type) { return type == 23; /* AT_SECURE */ }",
    );
    let line = "cc -shared -fPIC secure.c -o secure.so && LD_PRELOAD=./secure.so RESID_RECORD=run.rec ./app";
    let run = scratch.shell(line);
    assert!(
        run.stderr.contains("more rights than its caller"),
        "{}",
        run.stderr
    );
    assert!(!scratch.join("run.rec").exists());
}

#[test]
fn a_replay_runs_under_a_filter() {
    let scratch = built(GREETS);
    scratch.shell("RESID_RECORD=run.rec ./app").success();
    let line =
        "mkfifo commands; resid-debug --replay run.rec < commands > transcript & exec 3> commands
        echo start >&3; until grep -q 'main()' transcript; do sleep 0.05; done
        for child in $(pgrep -P $!); do grep -h Seccomp_filters /proc/$child/status; done | sort -u
        grep Seccomp_filters /proc/self/status; exec 3>&-; wait";
    let printed = scratch.shell(line).success();
    let counts: Vec<u32> = printed
        .lines()
        .map(|line| line.split('\t').nth(1).unwrap().parse().unwrap())
        .collect();
    assert_eq!(counts, [counts[1] + 1, counts[1]], "{printed}");
}

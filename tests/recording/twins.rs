//! A release build is debugged by running its twin, which is built from the graph alone.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use resid_test_support::{Fixture, Scratch};

use crate::{RELEASE, assert_holds, built};

#[test]
fn every_command_gives_what_it_gives_on_a_debug_build() {
    let fixture = Fixture::named("programs/first/shipping");
    let commands = [
        "break percent",
        "run 3 120 500",
        "bt",
        "finish",
        "info locals",
        "delete",
        "break 68",
        "continue",
        "why total",
        "list",
        "reverse-next",
        "history",
        "continue",
        "continue",
    ];
    let [debug, release] = [&[], RELEASE].map(|flags| {
        let scratch = Scratch::built(&fixture.source(), flags);
        fs::remove_file(scratch.join("app.resid")).unwrap();
        scratch.debug(&commands).success()
    });
    let (notice, rest) = release.split_once('\n').unwrap();
    assert_eq!(
        notice,
        "app is a release build, so its debug twin runs in its place."
    );
    assert_eq!(rest, debug);
}

#[test]
fn a_twin_has_the_name_and_the_granted_values_of_its_original() {
    let scratch = Scratch::default();
    let source = "@requires(args, environment) Int main() { println(args.get(0) + environment.get(\"SHADE\")); return 0; }";
    scratch.write("app.resid", source);
    let line = "SHADE=' teal' residc app.resid -o app --profile release --grant environment; resid-debug app --batch -ex run";
    let expected = format!("{} teal\n", scratch.join("app").display());
    assert!(scratch.shell(line).success().contains(&expected));
}

#[test]
fn twins_are_kept_in_a_private_bounded_cache_and_follow_a_rebuild() {
    let scratch = built("println(\"first\");");
    for number in 0..20 {
        scratch.write(&format!("cache/resid/twins/old{number}/twin"), "");
    }
    let line = "export XDG_CACHE_HOME=$PWD/cache
        resid-debug app --batch; PATH=${PATH%%:*} resid-debug app --batch -ex run
        mkfifo commands; resid-debug app < commands > transcript & exec 3> commands
        until grep -q twin transcript; do sleep 0.05; done
        sed -i s/first/second/ app.resid; residc app.resid -o app --profile release
        echo run >&3; exec 3>&-; wait; cat transcript";
    assert_holds(
        &scratch.shell(line).success(),
        &["first\n", "loaded again", "second\n"],
    );
    let kept: Vec<_> = scratch
        .join("cache/resid/twins")
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert_eq!(kept.len(), 16);
    let modes = kept
        .iter()
        .map(|folder| folder.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.filter(|&mode| mode == 0o700).count(), 2);
}

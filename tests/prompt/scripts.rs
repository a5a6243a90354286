//! What scripts written for gdb rely on: `commands`, `show`, and settings that change nothing.

use resid_test_support::Scratch;

use crate::{SHOP, assert_has, shell, transcript, with_lines};

const COUNTING: &str = "Int main() {
    for (Int i in 0..rt 3000) {
        Int twice = i * 2; // @round
    }
    return 0; // @end
}";

/// What a command file prints for `COUNTING`.
fn script(commands: &str) -> String {
    let build = Scratch::built(COUNTING, &[]);
    build.write("commands", with_lines(COUNTING, commands));
    shell(&build, "resid-debug app --batch -x commands", "")
}

#[test]
fn a_silent_list_that_continues_runs_at_every_hit() {
    let text = script("b @round\ncommands\n  silent\n\n  p i\n  c\n  echo never\nend\nrun");
    let printed: String = (0..3000)
        .map(|i| format!("${} = i = {i}\n", i + 1))
        .collect();
    let (_, after_announcement) = text.split_once('\n').unwrap();
    assert_eq!(after_announcement, printed + "Program exited with code 0\n");
}

#[test]
fn a_list_follows_its_stop_and_can_be_listed_and_removed() {
    let session = transcript(
        SHOP,
        "tb @fee
        b @add
        commands 1-2
        echo hello
        brake
        end
        info breakpoints
        run
        c
        commands
        end
        c",
    );
    assert_has(&session, "error: there is no command `brake`");
    assert_has(&session, "in total\n    > echo hello\n(resid) run");
    assert_eq!(session.matches("\nhello\n(resid) c").count(), 2);
    assert_eq!(session.matches("\nhello\n").count(), 2, "{session}");
}

#[test]
fn a_failure_ends_a_list_and_an_unfinished_one_is_refused() {
    let failed = script("b @round\ncommands\np nothing\nc\nend\nrun");
    assert_eq!(failed.matches("Breakpoint 1, ").count(), 1, "{failed}");
    assert_has(&script("b @round\ncommands\nrun"), "has no `end`");
    assert_has(&script("commands"), "there is no breakpoint yet");
}

#[test]
fn going_back_passes_a_count_of_hits_and_says_what_it_does_not_count() {
    let text = script("b @end\nrun\nb @round\nrc 3\np i\necho then\nignore 2 5\nrc\np i");
    let (counted, ignored) = text.split_once("then\n").unwrap();
    assert!(counted.ends_with("i = 2997\n"), "{counted}");
    assert!(!counted.contains("note:"), "{counted}");
    assert_has(ignored, "apply only forwards");
    assert!(ignored.ends_with("i = 2996\n"), "{ignored}");
}

#[test]
fn settings_are_shown_as_they_were_set() {
    let settings = [
        "set width 0",
        "set height unlimited",
        "set print pretty on",
        "set args a 'b c' < input",
        "set env A=1",
        "set env A=2",
        "set env B",
        "set history-limit 64M",
        "set stop-on-abort all",
        // Another program keeps them.
        "file app",
        "show",
        "show arg",
    ];
    assert_eq!(
        Scratch::built(COUNTING, &[]).debug(&settings).success(),
        "args: a 'b c' < input\ncwd: the debugger's\nenvironment: A=2, no B\n\
         history-limit: 64M\nstep-into-library: off\nstop-on-abort: all\nargs: a 'b c' < input\n"
    );
}

#[test]
fn functions_are_listed_once_each_as_they_were_written() {
    let source = "T same(T value) { return value; } // @same
        Int sum(Int a, // @sum
                Int b = 2) { return a + b; }
        Int main() { return same(true) ? same(sum(1)) : 0; }";
    let session = transcript(source, "info functions s\ninfo functions zz");
    let same = "functions s\napp.resid:@same: T same(T value)\napp.resid:@sum: Int sum(Int a,";
    assert_has(&session, &with_lines(source, same));
    assert_has(&session, "Int b = 2)\n(resid)");
    assert_has(&session, "No function has `zz` in its name.");
}

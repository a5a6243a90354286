//! History keeps within its memory limit, and says so.

use crate::Program;

/// The megabytes that `info history` reports.
#[track_caller]
fn megabytes_used(printed: &str) -> u64 {
    let pattern = regex::Regex::new(r"History takes (\d+)(M|K| byte)").unwrap();
    let found = pattern.captures(printed).expect(printed);
    let amount: u64 = found[1].parse().unwrap();
    if &found[2] == "M" {
        amount
    } else {
        amount >> 10
    }
}

const READER: &str = r#"
@requires(filesystem)
Int gather(Int round, Int total) {
    if (round == 60) {
        return total; // @done
    }
    Int size = str_len(filesystem.read_all("megabyte"));
    return gather(round + 1, total + size); // @again
}
@requires(filesystem)
Int main() {
    Int total = gather(rt 0, 0); // @first
    return total & 0;
}"#;

fn reader() -> Program {
    let program = Program::new(READER);
    program.scratch.write("megabyte", "x".repeat(1 << 20));
    program
}

#[test]
fn the_oldest_effects_go_at_the_limit() {
    let printed = reader().check(&[
        ("set history-limit 20M", ""),
        ("tbreak @done", ""),
        ("run", "history has reached its memory limit"),
        ("info history", "Its oldest part has been dropped"),
        (
            "reverse-next 2",
            "gather(round = 59, total = 61865984) at @again",
        ),
        ("rc", "Older history was dropped"),
        ("frame", "Start of history, gather("),
        (
            "advance @done",
            "gather(round = 60, total = 62914560) at @done",
        ),
    ]);
    assert!(megabytes_used(&printed) <= 20, "{printed}");
}

#[test]
fn within_the_limit_all_is_kept() {
    let printed = reader().check(&[
        ("tbreak @done", ""),
        ("run", "at @done"),
        ("info history", "History takes"),
        ("rc", "Start of history, main() at @first"),
        (
            "advance @done",
            "gather(round = 60, total = 62914560) at @done",
        ),
        ("set history-limit 20M", ""),
        ("info history", "Its oldest part has been dropped"),
    ]);
    assert!(megabytes_used(&printed) >= 60, "{printed}");
    assert!(
        !printed.contains("has reached its memory limit"),
        "{printed}"
    );
}

#[test]
fn recording_can_be_turned_on_midway() {
    reader().check(&[
        ("set history-limit off", ""),
        ("tbreak @again if round == 50", ""),
        ("run", "gather(round = 50,"),
        ("set history-limit 1G", ""),
        ("advance @done", "gather(round = 60,"),
        (
            "rc",
            "Start of history, gather(round = 50, total = 52428800) at @again",
        ),
        ("origin total", "before the recorded history begins"),
    ]);
}

#[test]
fn record_stops_and_starts_as_in_gdb() {
    reader().check(&[
        ("tbreak @again if round == 2", ""),
        ("run", "gather(round = 2,"),
        ("record stop", ""),
        ("info history", "History is off"),
        ("record full", ""),
        ("next", "gather(round = 3,"),
        ("rc", "Start of history, gather(round = 2,"),
        ("record banana", "`banana` is not `full`, `stop` or `save`"),
    ]);
}

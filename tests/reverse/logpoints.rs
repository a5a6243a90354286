//! Logpoints whose values are captured inside the program.

use crate::Program;

const ROUNDS: &str = r#"
type Point = { Int x; Float y; };
type Tag = { Str name; Option(Str) note; Point at; };
type Chain = End | Link(Int, Chain);
Int twice(Int n) { return n * 2; }
Int visit(Int at, List(Int) seen, Chain chain) {
    if (at == 7) { return 0; }
    Tag tag = Tag {.name = f"é{at}", .note = at % 2 == 0 ? Some("even") : None, .at = Point {.x = at, .y = 0.5}};
    Map(Str, Int) ages = {"a": at};
    Str large = str_repeat("x", at * 100000);
    UInt(128) vast = u128(at) << 100;
    Bool is_shown = at % 3 == 0; // @log
    if (is_shown) { println(f"printed {at}"); }
    return visit(at + 1, seen.concat([at]), Link(at, chain));
}
Int main() { return visit(rt 0, rt [9], rt End); }"#;

/// With history off, nothing is captured: each hit is a stop.
#[test]
fn captured_messages_are_those_of_a_stop_and_keep_their_place_in_the_output() {
    let program = Program::new(ROUNDS);
    for message in [
        "{at} {at > 2} {u8(at)} {f32(tag.at.y)} {at:hex} {twice(at)} {{}}",
        "{tag} {tag.name} {tag.note} {tag.at} {seen} {seen[at]} {vast}",
        r#"{ages.get("a") else { 0 }} {6 / (at - 2)} {str_to_upper(large) == large}"#,
        "{ages} {chain}",
    ] {
        let logpoint = format!("logpoint @log {message}");
        let [captured, stopped] = ["1G", "off"].map(|limit| {
            let limit = format!("set history-limit {limit}");
            program.debug(&[&limit, &logpoint, "run", "info breakpoints"])
        });
        assert_eq!(captured, stopped);
        assert!(captured.contains("hit 7 times"), "{captured}");
    }
}

/// A stop for each would take most of a minute.
#[test]
fn no_message_is_lost_when_the_buffer_fills() {
    let program = Program::new(
        "Int count(Int at) {
             if (at == 300000) { return 0; }
             return count(at + 1); // @log
         }
         Int main() { return count(rt 0); }",
    );
    let printed = program.debug(&["logpoint @log {at}", "run"]);
    let numbers = printed.lines().filter_map(|line| line.parse::<u32>().ok());
    assert!(numbers.eq(0..300_000));
}

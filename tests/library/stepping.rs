//! Steps pass over the library, in machine code and in calls that ran at compile time alike.

use resid_test_support::{Scratch, assert_holds, marked_line};

const SOURCE: &str = r#"import "regex.resid";
Str louder(Str word) {
    return str_to_upper(word); // @louder
}
Int main() {
    Str text = TEXT;
    Str loud = regex_replace_with(regex("[a-z]+"), text, lambda(m) { // @call
        louder(regex_text(m, text)) + "!" // @closure
    });
    println(loud); // @after
    return 0;
}"#;

fn in_each_build(check: impl Fn(&Scratch)) {
    for text in ["\"a b\"", "rt \"a b\""] {
        check(&Scratch::built(&SOURCE.replace("TEXT", text), &[]));
    }
}

/// The marker or else the file of each stop, after a first one at the call.
fn stops(scratch: &Scratch, commands: &[&str]) -> String {
    let start = format!("break app.resid:{}", marked_line(SOURCE, "@call"));
    let transcript = scratch
        .debug(&[&[&start, "run", "delete"], commands].concat())
        .success();
    let current = transcript.lines().filter(|line| line.starts_with('>'));
    let markers = current.map(|line| line.split_once("// @").map_or("library", |it| it.1));
    let words = markers.map(|marker| marker.split(' ').next().unwrap());
    Vec::from_iter(words).join(" ")
}

#[test]
fn a_step_stops_only_in_the_programs_own_closures() {
    in_each_build(|scratch| {
        let forth = "call closure louder closure louder after";
        assert_eq!(stops(scratch, &["step"; 5]), forth);
        assert_eq!(
            stops(
                scratch,
                &["next", "reverse-step", "reverse-step", "reverse-step"]
            ),
            "call after louder closure louder"
        );
        assert_eq!(stops(scratch, &["step", "next"]), "call closure after");
    });
}

#[test]
fn the_library_is_entered_and_shown_when_asked() {
    in_each_build(|scratch| {
        assert_eq!(
            stops(scratch, &["set step-into-library on", "step"]),
            "call library"
        );
        assert_eq!(
            stops(scratch, &["break regex_text", "continue", "step"]),
            "call library louder"
        );
        let transcript = scratch.debug(&["break regex_text", "run", "bt"]).success();
        let shown = [
            "<library>/regex.resid:",
            "return str_slice(s, m.start, m.end);",
            "regex_splice(",
            "main()",
        ];
        assert_holds(&transcript, &shown);
    });
}

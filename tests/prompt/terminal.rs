//! The prompt on a real terminal: editing, colour, Ctrl-C, and sharing it with the program.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use resid_test_support::{Scratch, Terminal};

use crate::{SHOP, assert_has, with_lines};

const PROMPT: &str = "(resid) ";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const UP: &str = "\x1b[A";

fn open(build: &Scratch, arguments: &[&str]) -> Terminal {
    let mut terminal = Terminal::start(build, "resid-debug", |command| command.args(arguments));
    terminal.expect(PROMPT);
    terminal
}

/// Presses these keys and Enter, and gives the answer.
#[track_caller]
fn enter(terminal: &mut Terminal, keys: &str) -> String {
    terminal.press(&format!("{keys}\r"));
    terminal.expect("\n");
    terminal.expect(PROMPT)
}

#[test]
fn a_stop_is_underlined_and_folded_values_stand_beside_it() {
    let build = Scratch::built(SHOP, &[]);
    let mut terminal = open(&build, &["app"]);
    let stop = enter(&mut terminal, "start");
    assert_has(&stop, "Int fee = square(12); // @fee  // square(12) = 144");
    assert!(!stop.contains('^'), "{stop}");
    assert_has(&terminal.printed(), "\x1b[4mInt fee = square(12);\x1b[0m");
    terminal.press(CTRL_D);
    assert_eq!(terminal.status(), 0);
}

#[test]
fn no_color_is_obeyed() {
    let build = Scratch::built(SHOP, &[]);
    let mut terminal = Terminal::start(&build, "resid-debug", |command| {
        command.arg("app").env("NO_COLOR", "1")
    });
    terminal.expect(PROMPT);
    assert_has(&enter(&mut terminal, "start"), "^^^^");
    enter(&mut terminal, "nonsense");
    let colour = regex::Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    assert!(
        !colour.is_match(&terminal.printed()),
        "{:?}",
        terminal.printed()
    );
}

#[test]
fn tab_completes_commands_files_functions_variables_and_fields() {
    let build = Scratch::built(SHOP, &[]);
    build.write("my commands", "echo sourced");
    let mut terminal = open(&build, &["app"]);
    assert_has(&enter(&mut terminal, "tbr\t squ\t"), "in square");
    assert_has(
        &enter(&mut terminal, &with_lines(SHOP, "b ap\t@add")),
        "in total",
    );
    enter(&mut terminal, "run");
    enter(&mut terminal, "c");
    assert_has(&enter(&mut terminal, "p item.na\t"), "item.name = \"ink\"");
    assert_has(&enter(&mut terminal, "p 1 + su\t"), "1 + sum = 1");
    assert_has(&enter(&mut terminal, "i lo\t"), "item = Item {");
    assert_has(&enter(&mut terminal, "sou\t my\t"), "sourced");
    terminal.press("dis\t");
    let choices = terminal.expect(PROMPT);
    assert!(
        choices.contains("disassemble") && choices.contains("display"),
        "{choices}"
    );
}

#[test]
fn history_lasts_and_an_empty_line_repeats_a_step() {
    let build = Scratch::built(SHOP, &[]);
    let mut terminal = open(&build, &["app"]);
    enter(&mut terminal, "start");
    enter(&mut terminal, "next 2");
    assert_has(
        &enter(&mut terminal, ""),
        &with_lines(SHOP, "app.resid:@due"),
    );
    enter(&mut terminal, "p 6 * 7");
    assert_eq!(enter(&mut terminal, ""), PROMPT);
    terminal.press(CTRL_D);
    assert_eq!(terminal.status(), 0);
    assert_has(&enter(&mut open(&build, &["app"]), UP), "6 * 7 = 42");
}

const WAITER: &str = r#"Int spin(Int n) { return n < 0 ? n : spin(n + 1); }
Int main() {
    println("name?");
    Str name = resid_read_line();
    print("hello, " + name); // @greet
    return name == "stop\n" ? 0 : spin(rt 0);
}"#;

#[test]
fn the_program_owns_the_terminal_until_ctrl_c_stops_it() {
    let build = Scratch::built(WAITER, &[]);
    let mut terminal = open(&build, &["app"]);
    terminal.press(&format!("nonsense{CTRL_C}"));
    terminal.expect("\n");
    terminal.expect(PROMPT);
    terminal.press("run\r");
    terminal.expect("name?");
    terminal.press(CTRL_C);
    assert_has(&terminal.expect(PROMPT), "Paused, main()");
    terminal.press("continue\r");
    terminal.expect("\n");
    terminal.press("Ada\r");
    terminal.expect("hello, Ada");
    terminal.press(CTRL_C);
    assert_has(&terminal.expect(PROMPT), "Paused, ");
    assert_has(&enter(&mut terminal, "kill"), "Killed process");
}

#[test]
fn ctrl_c_cuts_a_long_command_short() {
    let build = Scratch::built(WAITER, &[]);
    build.write("name", "Ada\n");
    let mut terminal = open(&build, &["app", "-ex", "tbreak spin", "-ex", "run < name"]);
    terminal.press("next 1000000000\r");
    terminal.expect("spin(n = 3)");
    terminal.press(CTRL_C);
    terminal.expect(PROMPT);
    assert_has(&enter(&mut terminal, "p n > 2"), "n > 2 = true");
}

#[test]
fn ctrl_c_stops_inside_a_build_that_would_never_end_and_a_signal_ends_it() {
    let build = Scratch::default();
    build.write("app.resid", SHOP);
    let mut terminal = open(&build, &["app.resid"]);
    let endless = "@fold Int spin(Int n) { return spin(n + 1); } Int main() { return spin(0); }";
    build.write("app.resid", endless);
    terminal.press("run\r");
    terminal.expect("evaluating `spin(0)` at app.resid:1: ");
    terminal.press(CTRL_C);
    assert_has(
        &terminal.expect("Paused, spin(n = "),
        "the build was interrupted",
    );
    terminal.expect(PROMPT);
    assert_has(&enter(&mut terminal, "next"), "spin(n = ");
    assert_has(&enter(&mut terminal, "p n > 1000"), "n > 1000 = true");

    build.write("app.resid", format!("{endless}\n"));
    terminal.press("run\r");
    terminal.expect("evaluating `spin(0)` at app.resid:1: ");
    kill(Pid::from_raw(terminal.process_id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(terminal.status(), 128 + Signal::SIGTERM as i32);
}

#[test]
fn a_signal_that_ends_the_debugger_frees_an_attached_program_and_restores_the_terminal() {
    use std::io::{BufRead, BufReader, Write};

    let build = Scratch::built(WAITER, &[]);
    for signal in [Signal::SIGTERM, Signal::SIGHUP] {
        let mut app = std::process::Command::new(build.join("app"));
        let mut app = app
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(app.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        assert_eq!(output.next().unwrap(), "name?");
        let mut terminal = open(&build, &["-p", &app.id().to_string()]);
        enter(&mut terminal, &with_lines(WAITER, "break @greet"));
        if signal == Signal::SIGHUP {
            terminal.press("continue\r");
            terminal.expect("\n");
        }
        kill(Pid::from_raw(terminal.process_id() as i32), signal).unwrap();
        terminal.expect("Detached from process");
        assert_eq!(terminal.status(), 128 + signal as i32);
        assert!(terminal.is_cooked());
        app.stdin.take().unwrap().write_all(b"stop\n").unwrap();
        assert_eq!(output.next().unwrap(), "hello, stop");
        assert!(app.wait().unwrap().success());
    }
}

#[test]
fn lines_that_are_typed_ahead_or_pasted_all_run() {
    let build = Scratch::built(SHOP, &[]);
    let mut terminal = Terminal::start(&build, "resid-debug", |command| command.arg("app"));
    terminal.press("p 1 + 1\rp 2 + 2\r");
    terminal.expect("2 + 2 = 4");
    terminal.expect(PROMPT);
    terminal.press("start\rnext\rp fee\r");
    terminal.expect("fee = 144");
    terminal.expect(PROMPT);
    terminal.press("\x1b[200~p 3 + 3\r\rp 4 + 4\r\x1b[201~\r");
    terminal.expect("3 + 3 = 6");
    terminal.expect("4 + 4 = 8");
}

//! Line editing on a real terminal, which is left as it was found.

use resid_test_support::{Fixture, Runs, Scratch, Terminal, command, marked_line};

fn running(source: &str) -> (Terminal, Scratch) {
    let scratch = Scratch::default();
    scratch.write("app.resid", source);
    (
        Terminal::start(&scratch, "residc", |it| it.args(["run", "app.resid"])),
        scratch,
    )
}

/// The second prompt is drawn only once the terminal is raw.
fn type_at_prompt(terminal: &mut Terminal, keys: &str) {
    terminal.expect("> \r> ");
    terminal.press(keys);
}

#[test]
fn keys_edit_recall_and_complete() {
    let (mut terminal, _scratch) = running(&Fixture::named("library/lines").source());
    let cases = [
        ("né😀x\x7f\x1b[D\x1b[Do\r", r#"Line("noé😀")"#),
        ("one two\x17\x01\x19 \x05\x08\r", r#"Line("two one")"#),
        ("\x1b[A\x1b[A\x1b[A\x0e\x1bb\x0b\r", r#"Line("two ")"#),
        ("kept\x10\x0e\x01\x1b[3~\x06\x14\r", r#"Line("pet")"#),
        ("p\t\r", r#"Line("pear")"#),
        ("a\t\t\r", "apple  apply"),
        ("gone\x03", "Interrupted"),
        ("\x04", "Eof"),
    ];
    for (keys, shown) in cases {
        type_at_prompt(&mut terminal, keys);
        terminal.expect(shown);
        if shown.starts_with("apple") {
            terminal.expect(r#"Line("appl")"#);
        }
    }
    assert_eq!(terminal.status(), 0);
    assert!(terminal.is_cooked());
}

#[test]
fn every_end_of_the_program_restores_the_terminal() {
    let source = r#"Int deep(Int n) { return deep(n + 1) + 1; }
        @requires(terminal) Int main() {
            resid_term_raw();
            println(f"{resid_term_cols()}x{resid_term_rows()} {resid_term_is_tty(0)}");
            Int key = resid_read_byte();
            assert(key != 'a');
            return key == 'o' ? deep(key) : 0;
        }"#;
    for (end, status) in [
        ("r", 0),
        ("a", 134),
        ("o", 134),
        ("-TERM", 143),
        ("-SEGV", 139),
    ] {
        let (mut terminal, _scratch) = running(source);
        terminal.expect("120x50 true");
        assert!(!terminal.is_cooked());
        match end.starts_with('-') {
            true => {
                _ = command("kill")
                    .args([end, &terminal.process_id().to_string()])
                    .run()
            }
            false => terminal.press(end),
        }
        assert_eq!(terminal.status(), status, "{end}");
        assert!(terminal.is_cooked(), "{end}");
    }
}

#[test]
fn the_debugger_takes_the_terminal_at_a_stop_and_gives_the_program_its_modes_back() {
    let source = r#"@requires(terminal) Int main() {
        resid_term_raw();
        println("reading"); // @raw
        Int sum = resid_read_byte() + resid_read_byte();
        return sum; // @read
    }"#;
    let scratch = Scratch::built(source, &[]);
    let [raw, read] = ["@raw", "@read"].map(|it| format!("break {}", marked_line(source, it)));
    let commands = [&raw, &read, "run", "continue", "print sum"];
    let mut terminal = Terminal::start(&scratch, "resid-debug", |it| {
        it.args(["--batch", "app"])
            .args(commands.iter().flat_map(|it| ["-ex", it]))
    });
    terminal.expect("reading\r\n");
    terminal.press("\x03\x04");
    terminal.expect("= 7");
    // The program is killed at its stop, and so restores nothing itself.
    terminal.status();
    assert!(terminal.is_cooked());
}

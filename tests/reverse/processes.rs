//! Attached programs go back too, and no checkpoint outlives the debugger.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use resid_test_support::Terminal;

use crate::Program;

const ECHO: &str = r#"
Int churn(Int at, Int state) {
    if (at == 0) { return state; }
    return churn(at - 1, (state * 31 + at) & 0xFFFFFF);
}
Int serve(Int count) {
    println(f"ready {count}");
    Str line = resid_read_line();
    if (line == "") { return count; } // @read
    Int state = churn(rt 20000000, count);
    return serve(count + 1 + (state & 0)); // @again
}
Int main() {
    return serve(rt 0);
}"#;

/// The ids of the processes that run this program.
fn processes(program: &Program) -> Vec<u32> {
    let binary = program.scratch.join("app").canonicalize().unwrap();
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    let running = entries.filter(|it| {
        it.path()
            .join("exe")
            .read_link()
            .is_ok_and(|exe| exe == binary)
    });
    running
        .filter_map(|it| it.file_name().to_str()?.parse().ok())
        .collect()
}

/// The kernel ends the copies of a killed debugger in its own time.
#[track_caller]
fn assert_left(program: &Program, expected: &[u32]) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while processes(program) != expected && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(processes(program), expected);
}

fn end(debugger: &mut Terminal, ending: Option<Signal>) {
    match ending {
        Some(signal) => kill(Pid::from_raw(debugger.process_id() as i32), signal).unwrap(),
        None => debugger.press("quit\n"),
    }
    debugger.status();
}

#[test]
fn no_copy_of_a_launched_program_outlives_the_debugger() {
    let program = Program::new(ECHO);
    program.scratch.write("input", "a\nb\n");
    for ending in [None, Some(Signal::SIGTERM), Some(Signal::SIGKILL)] {
        let commands = ["tbreak @again if count == 1", "run < input", "reverse-next"];
        let options = commands
            .iter()
            .flat_map(|it| ["-ex".to_owned(), program.expand(it)]);
        let mut debugger = Terminal::start(&program.scratch, "resid-debug", |it| {
            it.arg("app").args(options)
        });
        debugger.expect("(resid) ");
        assert!(processes(&program).len() > 2);
        end(&mut debugger, ending);
        assert_left(&program, &[]);
    }
}

/// The program, started by itself and waiting for its first line.
struct Server(Child, BufReader<std::process::ChildStdout>);

impl Server {
    fn start(program: &Program) -> Self {
        let mut command = Command::new(program.scratch.join("app"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self(child, output);
        server.expect("ready 0\n");
        server
    }

    fn send_line(&mut self) {
        self.0.stdin.as_mut().unwrap().write_all(b"line\n").unwrap();
    }

    #[track_caller]
    fn expect(&mut self, expected: &str) {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        assert_eq!(line, expected);
    }

    fn debugger(&self, program: &Program) -> Terminal {
        let options = ["-p".to_owned(), self.0.id().to_string()];
        let mut debugger = Terminal::start(&program.scratch, "resid-debug", |it| it.args(options));
        debugger.expect("(resid) ");
        debugger
    }

    /// Ends its input, and gives its status, which is the number of lines that it has read.
    fn finish(mut self) -> Option<i32> {
        drop(self.0.stdin.take());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn an_attached_program_goes_back_to_the_attaching_and_is_freed_in_the_present() {
    let program = Program::new(ECHO);
    let mut server = Server::start(&program);
    server.send_line();
    server.expect("ready 1\n");
    let mut debugger = server.debugger(&program);
    server.send_line();
    server.send_line();
    debugger.press(&program.expand("tbreak @again if count == 2\n"));
    debugger.expect("(resid) ");
    debugger.press("continue\n");
    debugger.expect("serve(count = 2)");
    debugger.expect("(resid) ");
    debugger.press("rc\n");
    debugger.expect("Start of history, serve(count = 1)");
    debugger.expect("(resid) ");
    debugger.press("detach\n");
    server.expect("ready 2\n");
    server.expect("ready 3\n");

    let id = server.0.id();
    assert_eq!(processes(&program), [id]);
    let read = |file: &str| std::fs::read_to_string(format!("/proc/{id}/{file}")).unwrap();
    assert_eq!(read(&format!("task/{id}/children")), "");
    assert!(!read("maps").contains("rw-s"), "{}", read("maps"));
    assert_eq!(server.finish(), Some(3));
}

#[test]
fn an_attached_program_outlives_a_killed_debugger_but_its_copies_do_not() {
    let program = Program::new(ECHO);
    let mut server = Server::start(&program);
    let mut debugger = server.debugger(&program);
    debugger.press("continue\n");
    server.send_line();
    server.expect("ready 1\n");
    assert!(processes(&program).len() > 1);
    end(&mut debugger, Some(Signal::SIGKILL));
    assert_left(&program, &[server.0.id()]);
    server.send_line();
    server.expect("ready 2\n");
    assert_eq!(server.finish(), Some(2));
}

#[test]
fn the_next_debugger_clears_away_the_traps_of_a_killed_one() {
    let program = Program::new(ECHO);
    let mut server = Server::start(&program);
    let mut killed = server.debugger(&program);
    killed.press(&program.expand("logpoint @again passed\n"));
    killed.expect("(resid) ");
    killed.press("set history-limit off\n");
    killed.expect("(resid) ");
    killed.press("continue\n");
    server.send_line();
    // The program now waits for input, and so does not meet the trap and remove it itself.
    server.expect("ready 1\n");
    end(&mut killed, Some(Signal::SIGKILL));

    let mut next = server.debugger(&program);
    next.press("tbreak serve\n");
    next.expect("(resid) ");
    next.press("continue\n");
    server.send_line();
    next.expect("Breakpoint 1, serve(count = 2)");
    end(&mut next, None);
    server.expect("ready 2\n");
    assert_eq!(server.finish(), Some(2));
}

#[test]
fn an_attached_program_outlives_a_debugger_that_is_killed_between_two_hits() {
    let program = Program::new(ECHO);
    for _ in 0..8 {
        let mut server = Server::start(&program);
        let mut debugger = server.debugger(&program);
        for command in ["set history-limit off\n", "logpoint churn at={at}\n"] {
            debugger.press(command);
            debugger.expect("(resid) ");
        }
        debugger.press("continue\n");
        server.send_line();
        debugger.expect("at=19999990");
        end(&mut debugger, Some(Signal::SIGKILL));
        server.expect("ready 1\n");
        assert_eq!(server.finish(), Some(1));
    }
}

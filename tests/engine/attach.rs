//! Taking over a running program and letting it go whole, and reading one from its core file.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::Signal;
use resid_engine::{Debugger, Interrupter, Motion, Options, State, StopReason};
use resid_test_support::{Runs, Scratch, command, tool_path};

use crate::aborts::abort_of;
use crate::process::SPINNING;
use crate::session::{Session, assignments, eventually, send, state_of, when};

/// A program that runs by itself, and is killed when the test ends.
pub struct Free(pub Child);

impl Free {
    pub fn start(scratch: &Scratch) -> Self {
        let mut app = Command::new(scratch.join("app"));
        Self(
            app.stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    fn read_line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        line
    }

    pub fn ask(&mut self, line: &str) -> String {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
        self.read_line()
    }
}

impl Drop for Free {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub const ECHO: &str = "
Int serve(Int served) {
    Str line = resid_read_line(); // @read
    print(f\"{served} {line}\"); // @answer
    return line == \"\" ? served : serve(served + 1);
}
Int main() { return serve(0); }";

#[test]
fn a_busy_program_is_whole_after_a_hundred_visits() {
    let mut session = Session::new(
        "Bool sums_agree(Int n, Int sum) {
             if (n % 4096 == 0 && resid_crypto_random_byte() > 255) { return false; }
             if (sum * 2 != n * (n - 1)) { return false; } // @check
             return n == 1000000 ? sums_agree(0, 0) : sums_agree(n + 1, sum + n);
         }
         Int main() { println(\"ready\"); return sums_agree(rt 0, 0) ? 0 : 1; }",
    );
    let mut program = Free::start(&session.scratch);
    program.read_line();

    session.break_with("@check", when("n % 7 == 3"));
    for visit in 0..100 {
        session.debugger.attach(program.0.id()).unwrap();
        let motions = [Motion::Continue, Motion::Next, Motion::StepInstruction];
        for motion in &motions[..visit % 4] {
            session.go(motion.clone());
        }
        assert!(
            ["sums_agree", "main"]
                .map(String::from)
                .ends_with(&session.backtrace())
        );
        session.debugger.detach().unwrap();
    }

    let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", program.0.id()));
    assert_eq!(children.unwrap_or_default(), "");
    assert_eq!(program.0.try_wait().unwrap(), None);
}

#[test]
fn a_program_that_waits_for_input_loses_none() {
    let mut session = Session::new(ECHO);
    let mut program = Free::start(&session.scratch);
    assert_eq!(program.ask("one"), "0 one\n");
    eventually("it waits for input", || {
        state_of(program.0.id()) == Some('S')
    });
    let mut debugger =
        Debugger::open_process(program.0.id(), resid::build, Interrupter::default()).unwrap();
    assert_eq!(
        debugger.frame(0).unwrap().location.line,
        session.line("@read")
    );
    assert_eq!(debugger.evaluate(0, "served").unwrap().text, "1");
    let refusal = session.debugger.attach(program.0.id()).unwrap_err();
    assert!(
        refusal.to_string().contains("already tracing it"),
        "{refusal}"
    );
    debugger
        .add_breakpoint(session.spec("@answer"), Options::default())
        .unwrap();
    writeln!(program.0.stdin.as_mut().unwrap(), "two").unwrap();
    debugger.resume(Motion::Continue).unwrap();
    debugger.wait().unwrap();
    assert_eq!(debugger.evaluate(0, "line.len()").unwrap().text, "4");
    drop(debugger);
    assert_eq!(program.read_line(), "1 two\n");
    assert_eq!(program.ask("three"), "2 three\n");
}

#[test]
fn an_attached_program_outlives_a_debugger_that_is_killed() {
    let session = Session::new(ECHO);
    let mut program = Free::start(&session.scratch);
    assert_eq!(program.ask("one"), "0 one\n");
    let mut prompt = Command::new(tool_path("resid-debug"));
    let set_breakpoint = format!("break {}", session.line("@answer"));
    prompt.args([
        "-p",
        &program.0.id().to_string(),
        "-ex",
        &set_breakpoint,
        "-ex",
        "continue",
    ]);
    let mut prompt = Free(
        prompt
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    while !prompt.read_line().contains("Breakpoint 1") {}
    eventually("it waits for input again", || {
        state_of(program.0.id()) == Some('S')
    });
    drop(prompt);
    assert_eq!(program.ask("two"), "1 two\n");
    assert_eq!(program.ask("three"), "2 three\n");
}

#[test]
fn a_refused_attach_says_why() {
    let mut session = Session::new(SPINNING);
    let mut ended = Command::new("true").spawn().unwrap();
    ended.wait().unwrap();
    let other = Free(Command::new("sleep").arg("600").spawn().unwrap());
    for (pid, cause) in [(ended.id(), "no such process"), (other.0.id(), "residc")] {
        let refusal = session.debugger.attach(pid).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_stopped_program_stays_stopped() {
    let mut session = Session::new(ECHO);
    let mut program = Free::start(&session.scratch);
    program.ask("one");
    let pid = program.0.id();
    send(pid, Signal::SIGSTOP);
    eventually("it stops", || state_of(pid) == Some('T'));
    session.debugger.attach(pid).unwrap();
    session.debugger.detach().unwrap();
    eventually("it stops again", || state_of(pid) == Some('T'));
    send(pid, Signal::SIGCONT);
    assert_eq!(program.ask("two"), "1 two\n");
}

pub const CRASHING: &str = "
Int pick(List(Str) words, Int at) {
    Int limit = 6 * 7;
    return words[at].len() + limit; // @fails
}
Int main() { return pick([\"static\", f\"heap {rt 1}\"], rt 2) + 1; }";

/// The core file of `app`'s death. gdb writes it, since the system may send its own anywhere.
pub fn dump_core(scratch: &Scratch) -> PathBuf {
    let mut gdb = command("gdb");
    gdb.current_dir(scratch.path()).args([
        "-nx",
        "--batch",
        "-ex",
        "run",
        "-ex",
        "gcore core",
        "app",
    ]);
    gdb.run().success();
    scratch.join("core")
}

#[test]
fn a_core_file_gives_the_abort_frames_values_and_why() {
    let mut session = Session::new(CRASHING);
    let core = dump_core(&session.scratch);
    assert!(
        core.metadata().unwrap().len() < 50 << 20,
        "the unused stack was dumped"
    );
    let abort = abort_of(session.debugger.load_core(&core).unwrap());
    assert_eq!(abort.message, "list index out of bounds: index 2, length 2");
    assert_eq!(
        assignments(&abort.operands),
        ["words = [\"static\", \"heap 1\"]", "at = 2"]
    );
    session.assert_at("@fails");
    assert_eq!(session.backtrace(), ["pick", "main"]);
    assert_eq!(session.print("words[1].len() + limit"), "48");
    assert!(
        session
            .debugger
            .why_here(0)
            .unwrap()
            .render(true)
            .contains("at = 2")
    );
    for (motion, cause) in [
        (Motion::Next, "cannot run"),
        (Motion::ReverseNext, "no history"),
    ] {
        let refusal = session.debugger.resume(motion).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }

    let alone = Debugger::open_core(&core, resid::build, Interrupter::default()).unwrap();
    assert_eq!(alone.state(), State::Core);
    assert!(matches!(
        alone.last_stop().unwrap().reason,
        StopReason::Abort(_)
    ));
    let refusal = Session::new(ECHO).debugger.load_core(&core).unwrap_err();
    assert!(refusal.to_string().contains("another program"), "{refusal}");
}

//! Core files and processes whose binary is gone, whose pages are few, or whose stack is deep.

use std::path::PathBuf;

use resid_engine::{Debugger, Interrupter};
use resid_test_support::{Runs, Scratch, command};

use crate::attach::{CRASHING, ECHO, Free};
use crate::session::Session;

/// The core file that gdb writes of a running program.
fn core_of(scratch: &Scratch, program: &Free) -> PathBuf {
    let mut gdb = command("gdb");
    let pid = program.0.id().to_string();
    gdb.args(["-nx", "--batch", "-p", &pid, "-ex", "gcore core"]);
    gdb.current_dir(scratch.path()).run().success();
    scratch.join("core")
}

#[test]
fn a_core_without_file_pages_is_known_by_its_own_binary_alone() {
    let mut session = Session::new(ECHO);
    let mut program = Free::start(&session.scratch);
    program.ask("one");
    std::fs::write(format!("/proc/{}/coredump_filter", program.0.id()), "0x3").unwrap();
    let core = core_of(&session.scratch, &program);
    session.debugger.load_core(&core).unwrap();
    assert_eq!(session.print("served"), "1");
    let mut lookalike = Session::new(&ECHO.replace("+ 1", "+ 2"));
    let refusal = lookalike.debugger.load_core(&core).unwrap_err();
    assert!(refusal.to_string().contains("another program"), "{refusal}");
}

#[test]
fn a_kept_binary_serves_for_a_process_and_its_core_after_a_rebuild() {
    let scratch = Scratch::built(ECHO, &[]);
    let mut program = Free::start(&scratch);
    program.ask("one");
    for (from, to) in [
        ("app", "kept"),
        ("app.resid-graph.cbor", "kept.resid-graph.cbor"),
    ] {
        std::fs::copy(scratch.join(from), scratch.join(to)).unwrap();
    }
    scratch.compile(CRASHING, &[]).success();
    let core = core_of(&scratch, &program);
    let mut session = Session::open(scratch, "kept", resid_engine::Entry::Main);
    session.debugger.attach(program.0.id()).unwrap();
    assert_eq!(session.backtrace(), ["serve"]);
    session.debugger.load_core(&core).unwrap();
    assert_eq!(session.print("served"), "1");

    session.scratch.compile(ECHO, &[]).success();
    Debugger::open_core(&core, resid::build, Interrupter::default()).unwrap();
}

#[test]
fn a_core_holds_a_stack_that_is_a_million_deep() {
    let mut session = Session::new(
        "Int dive(Int depth, Str text) {
             if (depth == 0) {
                 print(resid_read_line());
                 return resid_read_line().len();
             }
             Int deeper = dive(depth - 1, text);
             return (deeper * 3 + depth + text.len()) % 1000;
         }
         Int main() { return dive(rt 1000000, f\"{rt 1}\") + 1; }",
    );
    let mut program = Free::start(&session.scratch);
    program.ask("one");
    let core = core_of(&session.scratch, &program);
    session.debugger.load_core(&core).unwrap();
    assert_eq!(session.print("depth"), "0");
    let outermost = session.debugger.frames(1_000_000..usize::MAX).unwrap();
    let names: Vec<_> = outermost.iter().map(|frame| &*frame.function).collect();
    assert_eq!(names, ["dive", "main"]);
}

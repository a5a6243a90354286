//! Launching, pausing, signals, input, children, and the ways of ending.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;
use resid_engine::{Event, Exit, Launch, Motion, State, StopReason};
use resid_test_support::{Scratch, tool_path};

use crate::session::{Session, eventually, send, state_of, when};

pub const SPINNING: &str = "
Int spin(Int round) {
    Str text = f\"{round}\"; // @spin
    return round < 0 ? text.len() : spin(round + 1);
}
Int main() {
    Int start = rt 0; // @start
    return spin(start) + 1;
}";

const SLEEPING: &str = "
@requires(clock)
Int main() {
    println(\"asleep\"); // @start
    _ = clock.sleep_ns(600000000000); // @sleep
    return 0;
}";

const COUNTING: &str = "
Int main() {
    for (Int i in 0..3) {
        println(f\"{i}\"); // @print
    }
    return 9;
}";

#[test]
fn arguments_environment_and_input_arrive_as_given() {
    let mut session = Session::new(
        "@requires(args, environment)
         Int main() {
             for (Int i in 1..args.count()) { println(f\"<{args.get(i)}>\"); }
             print(environment.get(\"COLOUR\") + resid_read_line());
             return 0;
         }",
    );
    let mut launch = session.settings();
    launch.arguments = ["", "a b", "\"$HOME\" *"].map(Into::into).to_vec();
    launch
        .environment
        .push(("COLOUR".into(), Some("teal".into())));
    launch.stdin = Some(session.scratch.write("input", " line\nmore\n"));
    session.debugger.launch(&launch).unwrap();
    assert_eq!(session.run_to_end(), Exit::Code(0));
    assert_eq!(session.output(), "<>\n<a b>\n<\"$HOME\" *>\nteal line\n");
}

fn refusal(session: &mut Session, launch: &Launch) -> String {
    session.debugger.launch(launch).unwrap_err().to_string()
}

#[test]
fn a_launch_that_fails_says_why() {
    let mut session = Session::new(COUNTING);
    let mut launch = session.settings();
    launch.stdin = Some("no such input".into());
    assert!(refusal(&mut session, &launch).contains("no such input"));
    let (app, launch) = (session.scratch.join("app"), session.settings());
    std::fs::set_permissions(&app, PermissionsExt::from_mode(0o644)).unwrap();
    assert!(refusal(&mut session, &launch).contains("not executable"));
    std::fs::remove_file(&app).unwrap();
    assert!(refusal(&mut session, &launch).contains("cannot open"));
    assert_eq!(session.debugger.state(), State::Idle);
}

/// Continues, and does something on another thread once the program is in this state.
fn continue_while(session: &mut Session, state: char, action: impl FnOnce() + Send) -> Event {
    let pid = session.pid();
    session.debugger.resume(Motion::Continue).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the program goes on", || state_of(pid) == Some(state));
            action();
        });
        session.wait()
    })
}

#[test]
fn a_pause_stops_a_busy_loop_at_a_statement_and_a_blocked_call_at_once() {
    for (source, state, function) in [(SPINNING, 'R', "spin"), (SLEEPING, 'S', "main")] {
        let mut session = Session::new(source);
        session.run_to("@start");
        session.go(Motion::Next);
        let (pid, interrupter) = (session.pid(), session.interrupter.clone());
        let ways: [&(dyn Fn() + Sync); 2] =
            [&|| interrupter.pause(), &|| send(pid, Signal::SIGINT)];
        for pause in ways {
            let Event::Stopped(stop) = continue_while(&mut session, state, pause) else {
                panic!()
            };
            assert!(matches!(stop.reason, StopReason::Paused));
            let frame = stop.frame.unwrap();
            assert_eq!(
                (&*frame.function, frame.is_at_statement),
                (function, state == 'R')
            );
        }
    }
}

#[test]
fn a_pause_runs_through_the_first_allocation_to_a_statement() {
    let mut session = Session::new(SPINNING);
    session.run_to("@spin");
    session.debugger.resume(Motion::Continue).unwrap();
    session.interrupter.pause();
    let stop = session.wait_for_stop();
    assert!(matches!(stop.reason, StopReason::Paused));
    assert!(stop.frame.unwrap().is_at_statement);
    assert_eq!(session.print("text"), "\"0\"");
}

#[test]
fn a_breakpoint_that_overtakes_a_pause_says_so() {
    let mut session = Session::new(COUNTING);
    session.break_at("for (");
    assert!(!session.run().follows_pause);
    let id = session.break_at("@print");
    send(session.pid(), Signal::SIGINT);
    let stop = session.go(Motion::Continue);
    assert!(matches!(stop.reason, StopReason::Breakpoint(ids) if ids == [id]));
    assert!(stop.follows_pause);
}

#[test]
fn ctrl_c_is_not_lost_while_the_program_makes_a_system_call_for_us() {
    let mut session = Session::new(COUNTING);
    session.run_to("@print");
    send(session.pid(), Signal::SIGINT);
    // The first condition has the program map memory for it, as a checkpoint has it fork.
    session.break_with("@print", when("i < 0"));
    assert!(matches!(
        session.go(Motion::Continue).reason,
        StopReason::Paused
    ));
    assert_eq!(session.run_to_end(), Exit::Code(9));
    assert_eq!(session.output(), "0\n1\n2\n");
}

#[test]
fn breakpoints_come_and_go_while_the_program_runs() {
    let mut session = Session::new(SPINNING);
    session.run_to("@start");
    let interrupter = session.interrupter.clone();
    assert!(matches!(
        continue_while(&mut session, 'R', || interrupter.wake()),
        Event::Woken
    ));
    assert_eq!(session.debugger.state(), State::Running);
    let id = session.break_at("@spin");
    assert!(matches!(session.wait_for_stop().reason, StopReason::Breakpoint(ids) if ids == [id]));
}

#[test]
fn a_long_compile_time_run_can_be_paused() {
    let mut session = Session::new(
        "Int fib(Int n) {
             return n < 2 ? n : fib(n - 1) + fib(n - 2); // @fib
         }
         Int main() { return fib(80) == 0 ? 1 : 0; }",
    );
    session.run_to("@fib");
    session.break_with("@fib", when("n < 0"));
    let interrupter = session.interrupter.clone();
    let Event::Stopped(stop) = continue_while(&mut session, 't', || {
        // A pause that comes before the run has begun would prove less, but is no failure.
        std::thread::sleep(std::time::Duration::from_millis(50));
        interrupter.pause();
    }) else {
        panic!()
    };
    assert!(matches!(stop.reason, StopReason::Paused) && stop.frame.unwrap().is_compile_time);
}

#[test]
fn harmless_signals_pass_and_do_not_repeat_a_hit() {
    let mut session = Session::new(COUNTING);
    session.break_at("@print");
    session.launch();
    for (round, signal) in [Signal::SIGCHLD, Signal::SIGWINCH, Signal::SIGCONT]
        .into_iter()
        .enumerate()
    {
        session.go(Motion::Continue);
        assert_eq!(session.print("i"), round.to_string());
        send(session.pid(), signal);
    }
    assert_eq!(session.run_to_end(), Exit::Code(9));
    assert_eq!(session.output(), "0\n1\n2\n");
}

#[test]
fn other_signals_stop_the_program_and_then_reach_it() {
    let mut session = Session::new(COUNTING);
    session.break_at("@print");
    for (name, number) in [("TERM", 15), ("USR1", 10), ("SEGV", 11), ("RTMIN+2", 36)] {
        session.run();
        let sent = Command::new("sh")
            .arg("-c")
            .arg(format!("kill -{number} {}", session.pid()))
            .status();
        assert!(sent.unwrap().success());
        let stop = session.go(Motion::Continue);
        assert!(
            matches!(&stop.reason, StopReason::Signal(signal) if signal.number == number),
            "{name}: {stop:?}"
        );
        assert_eq!(session.debugger.breakpoints()[0].hits, 1);
        // The runtime's handler takes one SIGSEGV, in case the stack has overflowed.
        if name != "SEGV" {
            assert_eq!(session.run_to_end().code(), 128 + number);
        }
    }
}

#[test]
fn a_program_that_is_killed_from_outside_is_reported_and_reaped() {
    let mut session = Session::new(COUNTING);
    session.run_to("@print");
    let pid = session.pid();
    send(pid, Signal::SIGKILL);
    assert_eq!(session.run_to_end().code(), 137);
    session.launch();
    assert_eq!(state_of(pid), None);
}

#[test]
fn children_run_untouched_also_during_a_step() {
    let mut session = Session::new(
        "@requires(args, process)
         Int main() {
             if (args.count() > 1) { return 4; } // @start
             Int missing = process.run(\"no-such-program\"); // @missing
             Int twin = process.run(\"./app child\"); // @twin
             Int again = process.run(\"./app child\"); // @again
             return missing + twin + again; // @end
         }",
    );
    session.break_at("@start");
    session.run();
    for marker in ["@missing", "@twin", "@again"] {
        session.go_to(Motion::Next, marker);
    }
    let end = session.line("@end");
    while session
        .go(Motion::StepInstruction)
        .frame
        .unwrap()
        .location
        .line
        != end
    {}
    assert_eq!(
        session.variables(0),
        ["missing = 127", "twin = 4", "again = 4"]
    );
}

/// The processes that run this binary and have not ended.
fn processes_of(scratch: &Scratch) -> usize {
    let app = scratch.join("app").canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter(|entry| {
            entry
                .path()
                .join("exe")
                .read_link()
                .is_ok_and(|exe| exe == app)
        })
        .count()
}

#[test]
fn no_way_of_ending_leaves_a_process() {
    let mut session = Session::new(SPINNING);
    session.run_to("@spin");
    let first = session.pid();
    session.run_to("@spin");
    let second = session.pid();
    session.debugger.kill().unwrap();
    session.run_to("@spin");
    let third = session.pid();
    let Session {
        debugger, scratch, ..
    } = session;
    drop(debugger);
    assert_eq!([first, second, third].map(state_of), [None; 3]);
    assert_eq!(processes_of(&scratch), 0);

    let mut prompt = Command::new(tool_path("resid-debug"));
    prompt
        .current_dir(scratch.path())
        .args(["--batch", "app", "-ex", "run"]);
    let mut prompt = prompt
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the program has a checkpoint", || {
        processes_of(&scratch) > 1
    });
    prompt.kill().unwrap();
    prompt.wait().unwrap();
    eventually("the program dies with its debugger", || {
        processes_of(&scratch) == 0
    });
}

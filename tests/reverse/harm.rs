//! However the debugger ends, an attached program runs on and keeps nothing of it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use resid_test_support::{fuzz_cases, fuzz_seed, tool_path};

use crate::Program;

/// Checks its own work and its effects until the file `stop` appears, and then waits for a line.
const WORKER: &str = r#"
Int mix(Int state, Int at) {
    return (state * 31 + at) % 1009; // @mix
}
Int churn(Int at, List(Int) cells) {
    if (at == 30000) { return cells.sum(); }
    Int slot = at % cells.len(); // @slot
    return churn(at + 1, cells.with(slot, mix(cells[slot], at)));
}
@requires(filesystem, clock, process)
Bool work(Int round, Int sum) {
    if (filesystem.exists("stop")) { return true; } // @round
    if (churn(0, [0].grow(255, rt 1)) != sum) { return false; }
    if (str_len(filesystem.read_all("data")) != 100000) { return false; } // @read
    if (clock.sleep_ns(200000) != 0) { return false; }
    if (round % 8 == 0 && process.run("true") != 0) { return false; }
    return work(round + 1, sum);
}
@requires(filesystem, clock, process)
Int main() {
    println("started");
    println(f"sound: {work(0, churn(0, [0].grow(255, rt 1)))}");
    print(resid_read_line()); // @last
    return 7;
}"#;

/// For each kind of session: the commands that begin it, and those that it then repeats.
const SESSIONS: [(&[&str], &[&str]); 18] = [
    (&[], &["print 1"]),
    (&["continue"], &[]),
    (&["set history-limit 2M", "continue"], &[]),
    (&["break @slot if at < 0", "continue"], &[]),
    (
        &["set history-limit off", "logpoint @mix {at}", "continue"],
        &[],
    ),
    (&["logpoint @slot {at} {cells[0]}", "continue"], &[]),
    (
        &[
            "break @slot if at < 0 || str_contains(\"some text\", \"!\")",
            "continue",
        ],
        &[],
    ),
    (
        &["break @round"],
        &[
            "continue",
            "calls mix if result == at",
            "goto 1",
            "goto end",
        ],
    ),
    (
        &["break @round"],
        &["continue", "hits @slot print at", "printed x"],
    ),
    (&["break @slot if at % 997 == 5"], &["continue"]),
    (&[], &["stepi 40", "nexti 9", "step-node 3"]),
    (&["tbreak @read", "continue"], &["stepi 150"]),
    (&["break @mix"], &["continue", "finish", "next", "step"]),
    (
        &["break @round"],
        &[
            "continue",
            "reverse-next",
            "next",
            "reverse-continue",
            "continue",
        ],
    ),
    (
        &["break @mix if at == 77"],
        &["continue", "up", "history 3", "origin at", "continue"],
    ),
    (
        &["break @read"],
        &["continue", "set history-limit off", "set history-limit 1G"],
    ),
    (
        &["break @slot if at == 9"],
        &["continue", "stepi", "detach", "attach PID"],
    ),
    (
        &["break @slot if at < 0", "break @round"],
        &["continue", "rs 3", "rf", "c"],
    ),
];
/// The same for a release build.
const OPTIMISED_SESSIONS: [(&[&str], &[&str]); 5] = [
    (&["profile"], &[]),
    (&[], &["bt"]),
    (&["continue"], &[]),
    (&[], &["stepi 40", "nexti 9", "step-node 3"]),
    (&[], &["stepi", "detach", "attach PID"]),
];
const REPEATS: usize = 6;

#[track_caller]
fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn status_file(pid: u32, name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap()
}

fn children(pid: u32) -> Vec<u32> {
    let ids = status_file(pid, &format!("task/{pid}/children"));
    ids.split_whitespace()
        .map(|id| id.parse().unwrap())
        .collect()
}

fn send(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

/// A process whose lines can be read, and that is killed when the test ends.
struct Talker(Child, BufReader<ChildStdout>);

impl Talker {
    fn start(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self(child, output)
    }

    fn say(&mut self, line: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn hear(&mut self) -> String {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line
    }

    /// Gives what came up to the line with this text.
    #[track_caller]
    fn expect(&mut self, wanted: &str) -> String {
        let mut heard = String::new();
        loop {
            let line = self.hear();
            assert!(!line.is_empty(), "no {wanted:?} in:\n{heard}");
            heard += &line;
            if line.contains(wanted) {
                return heard;
            }
        }
    }

    /// Has a debugger obey the commands, and gives its answers.
    fn obey(&mut self, program: &Program, commands: &[&str]) -> String {
        commands.iter().for_each(|it| self.say(&program.expand(it)));
        self.say("print 6 * 7");
        self.expect("6 * 7 = 42")
    }
}

impl Drop for Talker {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Runs what follows as the first process of a pid namespace, as in a container.
const CONTAINER: &[&str] = &["unshare", "--map-root-user", "--pid", "--kill-child"];
const PLAINLY: &[&str] = &["env"];

struct Worker<'a> {
    program: &'a Program,
    process: Talker,
    pid: u32,
}

impl<'a> Worker<'a> {
    fn start(program: &'a Program, launcher: &[&str]) -> Self {
        _ = std::fs::remove_file(program.scratch.join("stop"));
        program.scratch.write("data", "x".repeat(100_000));
        let mut command = Command::new(launcher[0]);
        command.args(&launcher[1..]).arg("./app");
        let mut process = Talker::start(command.current_dir(program.scratch.path()));
        process.expect("started");
        let pid = match launcher {
            CONTAINER => children(process.0.id())[0],
            _ => process.0.id(),
        };
        Self {
            program,
            process,
            pid,
        }
    }

    fn debugger(&self) -> Talker {
        let mut command = Command::new(tool_path("resid-debug"));
        Talker::start(
            command
                .args(["-p", &self.pid.to_string()])
                .stderr(Stdio::null()),
        )
    }

    fn is_traced(&self) -> bool {
        !status_file(self.pid, "status").contains("TracerPid:\t0\n")
    }

    /// The log, and the code that tests conditions.
    fn added_mappings(&self) -> Vec<String> {
        let maps = status_file(self.pid, "maps");
        let is_added = |line: &&str| {
            line.contains(" rw-s ") || line.contains(" r-xp ") && line.trim_end().ends_with(" 0")
        };
        maps.lines().filter(is_added).map(str::to_owned).collect()
    }

    #[track_caller]
    fn stop_working(&mut self) {
        self.program.scratch.write("stop", "");
        assert_eq!(self.process.hear(), "sound: true\n");
    }

    /// Asserts, while it waits for its line, that it has nothing of a debugger; then lets it end.
    #[track_caller]
    fn finish_clean(mut self) {
        eventually("it has no child", || children(self.pid).is_empty());
        eventually("it has no mapping", || self.added_mappings().is_empty());
        self.process.say("bye");
        assert_eq!(self.process.hear(), "bye\n");
        assert_eq!(self.process.0.wait().unwrap().code(), Some(7));
    }
}

#[test]
fn a_program_outlives_a_debugger_that_is_killed_at_any_moment() {
    kill_debuggers(&Program::new(WORKER), &SESSIONS);
}

#[test]
fn so_does_a_release_build() {
    let program = Program::new(WORKER);
    let flags = ["--profile", "release"];
    program.scratch.compile(WORKER, &flags).success();
    kill_debuggers(&program, &OPTIMISED_SESSIONS);
}

fn kill_debuggers(program: &Program, sessions: &[(&[&str], &[&str])]) {
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    for case in 0..fuzz_cases(2 * sessions.len() as u64) as usize {
        let (first, repeated) = sessions[case % sessions.len()];
        let commands = [first, &repeated.repeat(REPEATS)].concat();
        let launcher = [PLAINLY, CONTAINER][case / sessions.len() % 2];
        // The last command of a short session is the one that lasts.
        let begun = random.usize(..=commands.len() * 2).min(commands.len());
        let delay = Duration::from_micros(2f64.powf(4.0 + random.f64() * 13.0) as u64);
        println!("case {case}: {launcher:?}, {delay:?} into command {begun} of {commands:?}");

        let mut worker = Worker::start(program, launcher);
        let mut debugger = worker.debugger();
        eventually("it is attached", || worker.is_traced());
        for command in commands {
            debugger.say(
                &program
                    .expand(command)
                    .replace("PID", &worker.pid.to_string()),
            );
        }
        for _ in 0..begun {
            debugger.expect("(resid) ");
        }
        std::thread::sleep(delay);
        drop(debugger);
        worker.stop_working();
        worker.finish_clean();
    }
}

#[test]
fn a_waiting_program_clears_up_without_being_woken() {
    let program = Program::new(WORKER);
    let mut worker = Worker::start(&program, PLAINLY);
    let mut debugger = worker.debugger();
    debugger.obey(
        &program,
        &["break @slot if at < 0", "tbreak @round", "continue"],
    );
    debugger.say("continue");
    worker.stop_working();
    assert_eq!(worker.added_mappings().len(), 2);
    drop(debugger);
    worker.finish_clean();
}

#[test]
fn detaching_at_any_instruction_leaves_nothing() {
    let program = Program::new(WORKER);
    let mut worker = Worker::start(&program, CONTAINER);
    let mut debugger = worker.debugger();
    let attach = format!("attach {}", worker.pid);
    // Some of these stop halfway through an entry of the log.
    for steps in (1..400).step_by(12) {
        let steps = format!("stepi {steps}");
        debugger.obey(&program, &["tbreak @round", "continue", &steps, "detach"]);
        eventually("it has no mapping", || worker.added_mappings().is_empty());
        debugger.obey(&program, &[&attach]);
    }
    debugger.obey(&program, &["detach"]);
    worker.stop_working();
    worker.finish_clean();
}

#[test]
fn a_program_in_a_container_goes_back_and_ends() {
    let program = Program::new(WORKER);
    let mut worker = Worker::start(&program, CONTAINER);
    let mut debugger = worker.debugger();
    let commands = [
        "break @read",
        "continue",
        "continue 40",
        "reverse-continue",
        "delete",
        "info history",
    ];
    let answers = debugger.obey(&program, &commands);
    assert!(answers.contains("is in the past"), "{answers}");
    debugger.say("continue");
    worker.stop_working();
    worker.process.say("bye");
    debugger.expect("exited with code 7");
    assert_eq!(worker.process.0.wait().unwrap().code(), Some(7));
}

#[test]
fn signals_that_were_kept_back_arrive_however_the_debugger_ends() {
    let program = Program::new(WORKER);
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        for ending in ["detach", "set history-limit off"] {
            let mut worker = Worker::start(&program, &["env", "--default-signal"]);
            let mut debugger = worker.debugger();
            debugger.obey(&program, &["next"]);
            send(worker.pid, Signal::SIGWINCH);
            send(worker.pid, signal);
            // Both commands have the program make system calls, at which the signals come to light.
            debugger.obey(&program, &[ending]);
            drop(debugger);
            assert_eq!(
                worker.process.0.wait().unwrap().signal(),
                Some(signal as i32)
            );
        }
    }
}

#[test]
fn a_program_that_inherited_blocked_signals_can_be_paused() {
    let program = Program::new(WORKER);
    let mut worker = Worker::start(&program, &["env", "--block-signal"]);
    let mut debugger = worker.debugger();
    debugger.obey(&program, &["next"]);
    debugger.say("continue");
    worker.stop_working();
    send(debugger.0.id(), Signal::SIGINT);
    debugger.expect("Paused");
    drop(debugger);
    worker.finish_clean();
}

#[test]
fn sigterm_ends_a_debugger_whose_output_nobody_reads() {
    let program = Program::new(WORKER);
    let mut worker = Worker::start(&program, PLAINLY);
    let mut debugger = worker.debugger();
    debugger.say(&program.expand("logpoint @mix {str_repeat(\"x\", 900)}"));
    debugger.say("continue");
    let threads = format!("/proc/{}/task", debugger.0.id());
    eventually("the pipe is full", || {
        let mut threads = std::fs::read_dir(&threads).unwrap().flatten();
        let call = |thread: std::fs::DirEntry| std::fs::read(thread.path().join("syscall"));
        threads.any(|thread| call(thread).is_ok_and(|call| call.starts_with(b"1 0x1 ")))
            && worker.is_traced()
            && !worker.added_mappings().is_empty()
    });
    send(debugger.0.id(), Signal::SIGTERM);
    eventually("it ends", || debugger.0.try_wait().unwrap().is_some());
    assert_eq!(debugger.0.wait().unwrap().code(), Some(143));
    worker.stop_working();
    worker.finish_clean();
}

#[test]
fn going_back_uses_the_checkpoints_that_were_not_killed() {
    let program = Program::new(WORKER);
    let worker = Worker::start(&program, PLAINLY);
    let mut debugger = worker.debugger();
    debugger.obey(&program, &["break @read", "continue"]);
    let checkpoints = || {
        let is_frozen = |&pid: &u32| status_file(pid, "status").contains("(tracing stop)");
        Vec::from_iter(children(worker.pid).into_iter().filter(is_frozen))
    };
    while checkpoints().len() < 3 {
        debugger.obey(&program, &["continue 5"]);
    }
    let now = debugger.obey(&program, &["continue 2", "print round"]);
    let round = regex::Regex::new(r"= round = (\d+)").unwrap();
    let now: u64 = round.captures(&now).unwrap()[1].parse().unwrap();
    checkpoints()[1..]
        .iter()
        .for_each(|&pid| send(pid, Signal::SIGKILL));
    let answers = debugger.obey(&program, &["reverse-continue", "print round"]);
    assert!(
        answers.contains(&format!("= round = {}\n", now - 1)),
        "{answers}"
    );
}

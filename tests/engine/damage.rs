//! Damaged binaries, graphs, core files and memory give messages, and never a panic or a hang.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;

use resid_engine::{Debugger, Entry, Interrupter, Options, Result, Spec};
use resid_test_support::{Runs, Scratch, command, fuzz_cases, fuzz_seed};

use crate::attach::{CRASHING, dump_core};
use crate::session::Session;

const ROUNDS: u64 = 80;

fn open(path: &Path) -> Result<Debugger> {
    Debugger::open(path, Entry::Main, resid::build, Interrupter::default())
}

/// Looks at all that there is to see. Errors are fine.
fn inspect(debugger: &mut Debugger) {
    for frame in debugger.frames(0..20).unwrap_or_default() {
        for variable in debugger.variables(frame.index).unwrap_or_default() {
            debugger.children(&variable.datum, 0..20);
            let _ = debugger.evaluate(frame.index, &format!("f\"{{{}}}\"", variable.name));
        }
        let _ = debugger.why_here(frame.index);
        debugger.disassemble(frame.pc, -5..5);
    }
}

#[test]
fn a_program_that_cannot_be_debugged_is_refused_with_a_remedy() {
    let scratch = Scratch::built(CRASHING, &[]);
    let (app, graph) = (scratch.join("app"), scratch.join("app.resid-graph.cbor"));
    let assert_refused = |cause: &str| {
        let refusal = open(&app).err().expect(cause).to_string();
        assert!(
            refusal.contains(cause) && refusal.contains("help:"),
            "{refusal}"
        );
    };
    let (binary, first_graph) = (fs::read(&app).unwrap(), fs::read(&graph).unwrap());
    fs::write(&graph, &first_graph[..first_graph.len() / 2]).unwrap();
    assert_refused("graph");
    fs::remove_file(&graph).unwrap();
    assert_refused("graph");
    scratch.compile("Int main() { return 0; }", &[]).success();
    command("strip").arg(&app).run().success();
    assert_refused("stripped");
    fs::write(&app, &binary).unwrap();
    assert_refused("graph");
    fs::write(&app, &binary[..binary.len() / 2]).unwrap();
    assert_refused("not a program");
    scratch
        .compile(CRASHING, &["--profile", "release", "--no-graph"])
        .success();
    assert_refused("--no-graph");
}

#[test]
fn a_corrupt_binary_can_be_looked_at() {
    let scratch = Scratch::built(CRASHING, &[]);
    let app = scratch.join("app");
    let sound = fs::read(&app).unwrap();
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    let mut opened = 0;
    for _ in 0..fuzz_cases(ROUNDS) {
        let mut bytes = sound.clone();
        // Debug information, symbols and section headers come last.
        for _ in 0..20 {
            let distance = 1 << random.usize(8..15);
            bytes[random.usize(sound.len() - distance..sound.len())] = random.u8(..);
        }
        fs::write(&app, bytes).unwrap();
        let Ok(mut debugger) = open(&app) else {
            continue;
        };
        opened += 1;
        let _ = debugger.add_breakpoint(Spec::Function("pick".to_owned()), Options::default());
        let _ = (
            debugger.summary(),
            debugger.disassemble_function("pick"),
            debugger.sources(),
        );
    }
    assert!(opened > 0);
}

#[test]
fn a_corrupt_core_file_can_be_looked_at() {
    let mut session = Session::new(CRASHING);
    let core = dump_core(&session.scratch);
    let file = fs::File::options().write(true).open(&core).unwrap();
    let sound = fs::read(&core).unwrap();
    let (words, _) = sound.as_chunks::<8>();
    let used: Vec<_> = (0..words.len())
        .filter(|&index| words[index] != [0; 8])
        .collect();
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    for _ in 0..fuzz_cases(ROUNDS) {
        let spoilt: Vec<_> = (0..used.len() / 50)
            .map(|_| used[random.usize(..used.len())])
            .collect();
        for &index in &spoilt {
            file.write_all_at(&[random.u8(..)], (index * 8 + random.usize(..8)) as u64)
                .unwrap();
        }
        if session.debugger.load_core(&core).is_ok() {
            inspect(&mut session.debugger);
            session.debugger.kill().unwrap();
        }
        for index in spoilt {
            file.write_all_at(&words[index], index as u64 * 8).unwrap();
        }
    }
    file.set_len(100).unwrap();
    let refusal = session.debugger.load_core(&core).unwrap_err();
    assert!(refusal.to_string().contains("not a core file"), "{refusal}");
}

#[test]
fn garbage_in_memory_spoils_only_what_it_touches() {
    let mut session = Session::new(
        "type Tree = Leaf | Fork(Tree, Tree);
         Int look(List(Str) words, Tree tree, Map(Int, Str) names, Int closure() later, Int(256) wide, Int sound) {
             return sound; // @stop
         }
         Int main() {
             Int n = rt 1;
             Tree tree = Fork(Fork(Leaf, Leaf), n > 0 ? Leaf : Fork(Leaf, Leaf));
             return look([f\"{n}\"], tree, {n: \"one\"}, lambda() { n }, i256(n), n) + 1;
         }",
    );
    session.debugger.set_history_limit(0).unwrap();
    session.run_to("@stop");
    let memory = fs::File::options()
        .write(true)
        .open(format!("/proc/{}/mem", session.pid()))
        .unwrap();
    let word = |debugger: &Debugger, address| {
        u64::from_le_bytes(
            debugger
                .read_memory(address, 8)
                .unwrap()
                .try_into()
                .unwrap(),
        )
    };
    let variables = session.debugger.variables(0).unwrap();
    let slots: Vec<_> = variables[..5]
        .iter()
        .map(|it| it.address.unwrap())
        .collect();
    let objects: Vec<_> = slots
        .iter()
        .map(|&slot| word(&session.debugger, slot))
        .collect();
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    for _ in 0..fuzz_cases(ROUNDS) {
        let object = objects[random.usize(..objects.len())];
        let address = object + 8 * random.u64(..5);
        let garbage = [random.u64(..), random.u64(..300), u64::MAX, objects[0]][random.usize(..4)];
        let before = word(&session.debugger, address);
        memory
            .write_all_at(&garbage.to_le_bytes(), address)
            .unwrap();
        inspect(&mut session.debugger);
        memory.write_all_at(&before.to_le_bytes(), address).unwrap();
    }
    memory
        .write_all_at(&objects[1].to_le_bytes(), objects[1] + 8)
        .unwrap();
    memory.write_all_at(&8u64.to_le_bytes(), slots[0]).unwrap();
    let variables = session.variables(0);
    assert_eq!(variables[0], "words = <cannot read memory at 0x8>");
    assert!(variables[1].starts_with("tree = Fork(Fork(Fork(") && variables[1].contains("..."));
    assert_eq!(variables[5], "sound = 1");
    assert!(session.refusal("[tree]").contains("contains itself"));
}

#[test]
fn a_broken_stack_is_announced() {
    let mut session = Session::new(CRASHING);
    session.run_to("@fails");
    let registers = session.debugger.registers().unwrap();
    let (_, frame_pointer) = registers
        .into_iter()
        .find(|&(name, _)| name == "rbp")
        .unwrap();
    let memory = fs::File::options()
        .write(true)
        .open(format!("/proc/{}/mem", session.pid()))
        .unwrap();
    memory.write_all_at(&[0x55; 16], frame_pointer).unwrap();
    session.go(resid_engine::Motion::StepInstruction);
    assert_eq!(session.backtrace(), ["pick"]);
    assert!(session.debugger.is_stack_cut());
}

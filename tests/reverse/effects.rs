//! Replay repeats no effect, and sees what the first pass saw.

use crate::Program;

const EFFECTS: &str = r#"
@requires(clock, filesystem, process)
Int main() {
    Str line = resid_read_line();
    Int now = clock.now_ns();
    List(Int) noise = [resid_crypto_random_byte(), resid_crypto_random_byte(), resid_crypto_random_byte()];
    Str note = filesystem.read_all("note");
    _ = filesystem.write_all("note", "overwritten");
    _ = filesystem.append_bytes("appended", [33]);
    Int status = process.run("mktemp -p children");
    println("first pass");
    Str seen = f"{str_trim(line)} {now} {noise} {note} {status}";
    Str later = resid_read_line(); // @present
    println(f"live again {str_trim(later)}");
    return 0;
}"#;

fn prepared() -> Program {
    let program = Program::new(EFFECTS);
    program.scratch.write("input", "one\ntwo\nthree\n");
    program.scratch.write("note", "original");
    std::fs::create_dir(program.scratch.join("children")).unwrap();
    program
}

#[track_caller]
fn assert_each_effect_happened_once(program: &Program, printed: &str) {
    let scratch = &program.scratch;
    assert_eq!(printed.matches("first pass").count(), 1, "{printed}");
    assert_eq!(printed.matches("live again two").count(), 1, "{printed}");
    assert_eq!(std::fs::read(scratch.join("appended")).unwrap(), b"!");
    assert_eq!(scratch.join("children").read_dir().unwrap().count(), 1);
}

#[test]
fn a_second_pass_sees_the_same_world_and_leaves_it_alone() {
    let program = prepared();
    let again = ["rc", "advance @present", "print seen"];
    let stepwise = ["rc", "next 8", "reverse-step", "step", "next", "print seen"];
    let first = ["tbreak @present", "run < input", "print seen"];
    let printed = program.debug(&[&first[..], &again, &stepwise, &["continue"]].concat());
    let seen: Vec<_> = printed
        .lines()
        .filter_map(|it| Some(it.split_once(" = seen = ")?.1))
        .collect();
    assert_eq!(seen, [seen[0]; 3], "{printed}");
    assert!(
        seen[0].contains("\"one ") && seen[0].ends_with("original 0\""),
        "{printed}"
    );
    assert!(printed.contains("exited with code 0"), "{printed}");
    assert_each_effect_happened_once(&program, &printed);
}

#[test]
fn detaching_from_the_past_goes_on_from_the_present() {
    let program = prepared();
    let printed = program.debug(&["tbreak @present", "run < input", "rc", "next", "detach"]);
    assert_each_effect_happened_once(&program, &printed);
}

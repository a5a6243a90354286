//! The programs of `fixtures/language` go through the reference, and behave alike in every build.
//!
//! Each says in comments what it must do: `// => text` is the next line of its output, and
//! `// aborts: message` is how it ends.

use resid_test_support::{BUILDS, Fixture, Runs, Scratch, command};

const ABORT_STATUS: i32 = 134;

/// What follows the marker on each line that has it.
fn marked<'s>(source: &'s str, marker: &str) -> Vec<&'s str> {
    source
        .lines()
        .filter_map(|line| Some(line.split_once(marker)?.1))
        .collect()
}

fn check(name: &str) {
    let fixture = Fixture::named(&format!("language/{name}"));
    let source = fixture.source();
    for flags in BUILDS {
        let build = fixture.build(flags);
        let run = command(build.join("app"))
            .current_dir(fixture.folder())
            .run();
        let context = format!("{flags:?}\nstderr: {}", run.stderr);
        assert_eq!(
            Vec::from_iter(run.stdout.lines()),
            marked(&source, "// => "),
            "{context}"
        );
        match marked(&source, "// aborts: ")[..] {
            [] => assert_eq!(run.status, 0, "{context}"),
            [message] => assert!(
                run.failure(ABORT_STATUS)
                    .starts_with(&format!("resid: abort: {message}")),
                "{context}"
            ),
            _ => panic!("a program can abort only once"),
        }
        let mut check = build.tool("resid-graph");
        check.args(["app", "--check"]).run().success();
    }
}

macro_rules! fixtures {
    ($($name:ident)*) => {
        $(#[test] fn $name() { check(stringify!($name)); })*
    };
}

fixtures! {
    behaviors builders constraints control decisions expectations fixed_capacity functions generics grammar
    inference lexical modules numbers regions tail_calls type_arguments wide_numbers
}

/// The saved graph has no literals, and lacks the copies that the program did not ask for.
#[test]
fn a_debugger_expression_makes_new_copies_from_the_saved_graph() {
    let source = r#"
        type Boxed(T) = { T item; };
        @needs(Show(T)) Str boxed_text(Boxed(T) boxed) { return f"{{\t{boxed.item}"; }
        Show(Boxed(T)) = boxed_text;
        @needs(Ord(T)) T larger(T a, T b, Int(8) times = -2) { return times < 0 && a < b ? b : a; }
        Int main() { return larger(rt 0, 0); }
    "#;
    let commands = [
        "break larger",
        "run",
        r#"print f"{Boxed {.item = larger(1.5, 2.5)}} {(T)b}".len()"#,
    ];
    let transcript = Scratch::built(source, &[]).debug(&commands).success();
    assert!(
        transcript
            .trim_end()
            .ends_with(&format!("= {}", "{\t2.5 0".len())),
        "{transcript}"
    );
}

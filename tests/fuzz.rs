//! Garbled programs and commands get a message, never a panic or a hang.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use resid_test_support::{Fixture, Runs, Scratch, fuzz_cases, fuzz_seed, marked_line, tool};

fn config(cases: u64) -> Config {
    Config {
        cases: fuzz_cases(cases) as u32,
        rng_seed: RngSeed::Fixed(fuzz_seed()),
        max_shrink_iters: 50,
        failure_persistence: None,
        ..Config::default()
    }
}

/// Pieces of Resid, and of things that are not.
fn fragment() -> impl Strategy<Value = &'static str> {
    let fragments = r#"( ) { } [ ] ; , . .. ..= ? : = => == + - * / % << ! & | @ _ " ' \ f" r" b" {{ /* // /// é 🦀
        if else match for in while break return type import pub as with spawn sandbox test rt lambda closure
        where using behavior true None Some(1) Ok Int Str Float Bool Void List(Int) Int(8) T main x 0 1 -1 2.5 7m
        99999999999999999999 0x 'a' "s" f"{1:hex}" [] {} #location @fold @residual @requires(args) known todo()"#;
    select(fragments.split_whitespace().collect::<Vec<_>>())
}

/// A fixture with a few of its tokens replaced by fragments, by others of its own, or by nothing.
fn garbled_program() -> impl Strategy<Value = String> {
    let mut sources: Vec<String> = Fixture::all("programs")
        .iter()
        .map(Fixture::source)
        .collect();
    sources.retain(|source| !source.contains("import \""));
    let token = regex::Regex::new(r#"//.*|"[^"{]*"|\w+|\S"#).unwrap();
    let edit = (any::<Index>(), any::<Index>(), fragment(), 0..6);
    (select(sources), prop::collection::vec(edit, 1..3)).prop_map(move |(mut source, edits)| {
        for (target, donor, fragment, way) in edits {
            let tokens: Vec<_> = token.find_iter(&source).collect();
            let target = target.get(&tokens);
            // A word of the same case mostly still parses, and so reaches the later phases.
            let class = |text: &str| {
                text.chars()
                    .next()
                    .map(|c| (c.is_uppercase(), c.is_alphabetic(), c.is_numeric()))
            };
            let peers: Vec<_> = tokens
                .iter()
                .filter(|peer| class(peer.as_str()) == class(target.as_str()))
                .collect();
            let replacement = match way {
                0 => String::new(),
                1 => format!("{fragment} {}", target.as_str()),
                2 => fragment.to_owned(),
                _ => donor.get(&peers).as_str().to_owned(),
            };
            source.replace_range(target.range(), &replacement);
        }
        source
    })
}

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(fragment(), 0..12).prop_map(|fragments| fragments.join(" "))
}

/// Text is refused with a coded error, or else it builds.
fn assert_compiler_answers(source: &str) {
    let scratch = Scratch::default();
    let build =
        |profile| scratch.compile(source, &["--profile", profile, "--reduce-budget", "100000"]);
    let checked = build("check");
    if checked.status == 0 {
        build("debug").success();
    } else {
        let errors = checked.failure(1);
        assert!(errors.contains("error[E0"), "{errors}");
    }
}

/// A program with many kinds of value in scope at `@stop`, which folded and live calls both reach.
const DEBUGGED: &str = r#"type Pos = { Int row; Int col; };
Int work(Int x, Str s, List(Int) xs, Pos p) {
    Map(Str, Int) m = {"a": x};
    Option(Int) o = x > 1 ? Some(x) : None;
    Int closure(Int) f = lambda(y) { x + y };
    Float r = 2.5;
    return x < 1 || x > 9 ? f(p.row) : 1 + work(x - 1, s + "é", xs.concat([x]), p); // @stop
}
Int main() {
    Int folded = work(2, "s", [1], Pos {.row = 1, .col = 2});
    return work(rt 3, rt "t", rt [4, 5], rt Pos {.row = folded, .col = 0});
}"#;

/// Mostly well-formed, and often well-typed.
fn expression() -> impl Strategy<Value = String> {
    let leaves = r#"x s xs p m o f r work main p.row 0 1 -1 64 9223372036854775807 2.5 7m "a" 'a' true None []"#;
    let leaf = select(leaves.split(' ').collect::<Vec<_>>()).prop_map(str::to_owned);
    let shapes = [
        "A + B",
        "A - B",
        "A * B",
        "A / B",
        "A % B",
        "A << B",
        "A == B",
        "A < B",
        "A && B",
        "-A",
        "(A)",
        "A[B]",
        "A[B..]",
        "A..B",
        "A(B)",
        "f(A)",
        "work(A, s, xs, p)",
        "[A, B]",
        "{A: B}",
        "Some(A)",
        "A?",
        "A else { B }",
        "A.len()",
        "A.concat(B)",
        "(Int(8))A",
        "(Float)A",
        "x > 1 ? A : B",
        "f\"{A}{B:hex}\"",
        "rt A",
        "println(A)",
        "lambda(y) { A }",
        "match A { Some(v) => v, _ => B }",
        "Pos {.row = A, .col = B}",
        "{ return A; }",
    ];
    leaf.prop_recursive(3, 8, 2, move |inner| {
        (select(shapes.to_vec()), inner.clone(), inner)
            .prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b))
    })
}

/// Every command that `help` lists, but those that end the prompt, take the lines after them, or
/// reach outside the scratch folder.
fn command_names() -> Vec<String> {
    let help = tool("resid-debug")
        .args(["--batch", "-ex", "help"])
        .run()
        .success();
    let name = regex::Regex::new(r"(?m)^  ([a-z-]+( [a-z-]+)?)").unwrap();
    let names = name.captures_iter(&help).map(|found| found[1].to_owned());
    let left_out = [
        "quit", "attach", "run", "start", "set args", "set cwd", "commands", "source", "file",
        "core",
    ];
    names
        .filter(|name| !left_out.contains(&name.as_str()))
        .collect()
}

fn command_line() -> impl Strategy<Value = String> {
    let words = "1 2 7 0 -1 99 4294967296 18446744073709551615 1-3 3-1 1,5 , - work main x xs s p.row app.resid:7 \
        app.resid:7:5 app.resid: :7 *0 *0x1 0x $pc $sp+8 $ /x /4xg /3i /s /99999 / if --all full all off 1M # {x} { \" é";
    let word = select(words.split(' ').collect::<Vec<_>>());
    let arguments = prop_oneof![
        6 => prop::collection::vec(word, 0..3).prop_map(|words| words.join(" ")),
        1 => soup(),
        1 => expression(),
    ];
    let names = command_names();
    let uses = vec![
        "print",
        "print",
        "print/x",
        "ptype",
        "display",
        "break work if",
        "condition 1",
    ];
    prop_oneof![
        4 => select(names.clone()),
        6 => (select(names), arguments).prop_map(|(name, arguments)| format!("{name} {arguments}")),
        6 => (select(uses), expression()).prop_map(|(name, text)| format!("{name} {text}")),
        1 => soup().prop_map(|text| format!("print {text}")),
        1 => "[b-df-pt-z!-/][ -~é\t]{0,12}",
    ]
}

/// A few commands at a fresh stop, in a compile-time frame or a real one.
fn visit() -> impl Strategy<Value = String> {
    let stop = marked_line(DEBUGGED, "@stop");
    let lines = prop::collection::vec(command_line(), 0..16);
    (select(vec!["s == \"sé\"", "s == \"té\""]), lines).prop_map(move |(condition, lines)| {
        format!(
            "delete\nbreak {stop} if {condition}\nrun\n{}\n",
            lines.join("\n")
        )
    })
}

/// After any commands, the debugger is still there and the program still gives its result.
fn assert_debugger_survives(commands: &str) {
    let build = Scratch::built(DEBUGGED, &[]);
    let status = build.app().run().status;
    let input = format!("{commands}delete\nrun\n");
    let mut debugger = build.tool("resid-debug");
    let run = debugger.arg("app").run_with_input(input.as_bytes());
    let ending = format!("Program exited with code {status}\n(resid) \n");
    assert!(
        run.status == 0 && run.stdout.ends_with(&ending),
        "{}",
        run.stderr
    );
}

proptest! {
    #![proptest_config(config(10))]

    #[test]
    fn debugger_commands(visits in prop::collection::vec(visit(), 1..12)) {
        assert_debugger_survives(&visits.concat());
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn garbled_programs(source in garbled_program()) {
        assert_compiler_answers(&source);
    }

    #[test]
    fn random_text(top in soup(), body in soup()) {
        assert_compiler_answers(&format!("Int main() {{ {body} }}\n{top}"));
    }
}

//! A long evaluation can be seen into.

use resid_test_support::{Runs, Scratch, Terminal, assert_holds};

const FUNCTIONS: &str = "
    Int wander(Int at, Int steps) { return at == 0 ? steps : wander((at + 2) % 1000, steps + 1); }
    Int distance(Int start) { return 1 + wander(start, 0); }";

#[test]
fn ctrl_c_prints_the_stack_of_the_call_that_progress_names() {
    let scratch = Scratch::default();
    let main = "@fold Int far() { return 1 + distance(7); } Int main() { return far(); }";
    scratch.write("app.resid", format!("{FUNCTIONS}\n{main}"));
    let mut terminal =
        Terminal::start(&scratch, "residc", |it| it.args(["app.resid", "-o", "app"]));
    terminal.expect("evaluating `far()` at app.resid:4: ");
    terminal.expect("steps so far, in `wander`");
    terminal.press("\x03");
    let frames = [
        "E0905",
        "#0 wander(at = ",
        "#1 distance(start = 7)",
        "#2 far()",
    ];
    assert_holds(&terminal.expect("#3 main"), &frames);
    assert_eq!(terminal.status(), 130);
    assert!(!scratch.join("app").exists());
}

#[test]
fn a_call_that_is_over_its_budget_says_what_took_the_steps() {
    let scratch = Scratch::default();
    let main = "Int main() { return distance(7); }";
    let built = scratch.compile(&format!("{FUNCTIONS}\n{main}"), &[]);
    assert_holds(
        &built.stderr,
        &["`distance(7)`", "steps went to `wander` (100%)"],
    );
    let notes = scratch.shell("resid-why app --kind budget").success();
    assert_holds(&notes, &["distance(7)", "steps went to `wander` (100%)"]);
}

#[test]
fn the_endless_message_of_a_certain_abort_does_not_hold_up_the_build() {
    let main = r#"Int main() { todo(f"{distance(7)}"); }"#;
    let built = Scratch::default().compile(&format!("{FUNCTIONS}\n{main}"), &[]);
    assert_holds(&built.stderr, &["W0901", "known only at run time"]);
    built.success();
}

#[test]
fn an_abort_behind_a_guard_that_is_half_known_gets_no_warning() {
    let source = "Int gap(List(Int) a, List(Int) b) {
            if (a.len() == 0 || b.len() == 0) { return 0; }
            return a[0] - b[0];
        }
        Int main() { return gap(rt [1], []); }";
    let warns = |text: &str| {
        Scratch::default()
            .compile(text, &[])
            .stderr
            .contains("W0901")
    };
    assert!(!warns(source));
    assert!(warns(&source.replace("||", "&&")));
}

#[test]
fn a_long_chain_of_known_updates_is_folded_only_in_part() {
    let size_of_graph = |length: usize| {
        let link = |at: usize| format!("List(Int) l{} = l{at}.concat([{at}]);\n", at + 1);
        let links = String::from_iter((0..length).map(link));
        let end = format!("println(f\"{{l{length}.sum()}}\"); return 0;");
        let build = Scratch::built(
            &format!("Int main() {{ List(Int) l0 = [];\n{links}{end} }}"),
            &[],
        );
        assert_eq!(
            build.app().run().success(),
            format!("{}\n", length * (length - 1) / 2)
        );
        build.join("app.resid-graph.cbor").metadata().unwrap().len()
    };
    assert!(size_of_graph(3000) < 2 * size_of_graph(1500));
}

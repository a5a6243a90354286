//! Specialised copies, the whistle, and interpreters that compile away.

use crate::reduced::Reduced;
use resid_test_support::{Fixture, Scratch};

#[test]
fn a_known_flag_leaves_no_test_and_equal_requests_share() {
    let declarations = r#"Str pad(Str s, Bool left) { return left ? " " + s : s + " "; }"#;
    let reduced = Reduced::new(
        declarations,
        r#"Str s = f"{n}"; println(pad(s, true)); println(pad(s + s, true));"#,
    );
    assert_eq!(reduced.baked("pad"), ["left = true"]);
    assert_eq!(
        reduced.functions("pad")[0]["lowered"][0]["symbol"],
        "pad__rs1"
    );
    assert_eq!(
        reduced.derived("specialize", "pad(s, true)")[0]["def"],
        reduced.functions("pad")[0]["id"]
    );
    assert!(!reduced.has_code_for("left"));
}

#[test]
fn the_whistle_generalises_what_grows() {
    let declarations = "Int walk(Int i, Int stride, Int end) { return i >= end ? i : walk(i + stride, stride, end); }";
    let reduced = Reduced::new(declarations, r#"println(f"{walk(0, 2, n + 8)}");"#);
    assert_eq!(reduced.baked("walk"), ["i = 0, stride = 2", "stride = 2"]);
    assert!(
        reduced
            .nodes()
            .any(|node| node["reason"]["kind"] == "whistle")
    );
}

#[test]
fn a_countdown_unrolls_within_eight_copies() {
    let declarations =
        "Int power(Int base, Int k) { return k == 0 ? 1 : base * power(base, k - 1); }";
    let short = Reduced::new(declarations, r#"println(f"{power(n + 1, 3)}");"#);
    assert_eq!(short.baked("power"), ["k = 0", "k = 1", "k = 2", "k = 3"]);
    let long = Reduced::new(declarations, r#"println(f"{power(n + 1, 40)}");"#);
    assert!(
        long.baked("power")
            .iter()
            .filter(|baked| !baked.is_empty())
            .count()
            <= 8
    );
    assert!(long.nodes().any(|node| node["reason"]["detail"] == "specs"));
}

#[test]
fn a_known_call_with_effects_and_a_known_closure_are_specialised() {
    let declarations = r#"Void greet(Int hour) { println(hour < 12 ? "morning" : "day"); }
        Int twice(Int closure(Int) f, Int x) { return f(f(x)); }"#;
    let statements = r#"greet(9); Int gap = 5; println(f"{twice(lambda(x) { x + gap * 2 }, n)}");"#;
    let reduced = Reduced::new(declarations, statements);
    assert_eq!(reduced.baked("greet"), ["hour = 9"]);
    assert!(!reduced.has_code_for("hour < 12") && !reduced.has_code_for("gap * 2"));
    assert!(!reduced.derived("specialize", "f(x)").is_empty());
}

#[test]
fn a_choice_of_known_arguments_splits_the_call_and_keeps_the_order() {
    let declarations = r#"Int say(Int k) { println(f"{k}"); return k; }
        Int mix(Int a, Int mode, Int b) { return mode == 1 ? a + b : a - b; }"#;
    let reduced = Reduced::new(
        declarations,
        r#"println(f"{mix(say(n), say(n + 1) > 5 ? 1 : 2, say(n + 2))}");"#,
    );
    assert_eq!(reduced.baked("mix"), ["mode = 1", "mode = 2"]);
}

#[test]
fn the_stack_machine_neither_fetches_nor_dispatches() {
    let fixture = Fixture::named("programs/core/stack_vm");
    let reduced = Reduced::built(Scratch::default(), &fixture.source(), &[]);
    fixture.assert_behaves(&reduced.scratch);
    assert!(reduced.functions("execute").len() > 30);
    assert!(
        reduced
            .baked("execute")
            .iter()
            .all(|baked| baked.contains("pc = "))
    );
    assert!(!reduced.has_code_for("code[pc]") && !reduced.has_code_for("op"));
    let unreduced = Reduced::built(Scratch::default(), &fixture.source(), &["--no-reduce"]);
    assert!(unreduced.has_code_for("code[pc]"));
}

#[test]
fn an_interpreter_with_its_state_in_a_record_and_helpers_loses_its_dispatch() {
    let declarations = "type Machine = { Str code; Int pc; Int acc; };
        Int fetch(Machine m) { return str_char_at(m.code, m.pc); }
        Int go(Machine m, Int pc, Int acc) { return run(Machine {.code = m.code, .pc = pc, .acc = acc}); }
        Int run(Machine m) {
            Int op = str_char_at(m.code, m.pc);
            if (op == '+') { return go(m, m.pc + 1, m.acc + 1); }
            if (op == '*') { return go(m, m.pc + 1, m.acc * 2); }
            if (op == '?') { return go(m, m.acc < 100000 ? 0 : m.pc + 1, m.acc); }
            return m.acc;
        }";
    let statements = r#"println(f"{run(Machine {.code = "++*+*+++*+*?+", .pc = 0, .acc = n})}");"#;
    assert!(!Reduced::new(declarations, statements).has_code_for("str_char_at(m.code, m.pc)"));
}

#[test]
fn a_known_table_does_not_unroll_a_loop_over_other_data() {
    let declarations = "Int sum(List(Int) table, List(Int) data, Int at, Int total) {
        return at == data.len() ? total : sum(table, data, at + 1, total + table[data[at]]); }";
    let statements = r#"println(f"{sum([0].grow(40, 2), [n, n], 0, 0)}");"#;
    assert_eq!(
        Reduced::new(declarations, statements)
            .functions("sum")
            .len(),
        2
    );
}

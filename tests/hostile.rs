//! Large programs build and run, computations without end stay residual, and input past a limit is
//! refused. Nothing makes the compiler panic, or print more than a person can read.

use resid_test_support::{Run, Runs, Scratch};

const LONGEST_LINE: usize = 1000;
const PROFILES: [&[&str]; 2] = [&[], &["--profile", "release"]];

/// A program whose `main` has a run-time `n` of 1.
fn program(declarations: &str, statements: &str) -> String {
    format!("{declarations}\nInt main() {{\nInt n = rt 1;\n{statements}\nreturn 0;\n}}\n")
}

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[track_caller]
fn compile(source: &str, flags: &[&str]) -> (Scratch, Run) {
    let scratch = Scratch::default();
    let build = scratch.compile(source, flags);
    let longest = build.stderr.lines().map(str::len).max().unwrap_or(0);
    assert!(longest <= LONGEST_LINE, "a line of {longest} bytes");
    (scratch, build)
}

#[track_caller]
fn assert_prints(declarations: &str, statements: &str, expression: &str, expected: usize) {
    let statements = format!("{statements}\nprintln(f\"{{{expression}}}\");");
    for flags in PROFILES {
        let (scratch, build) = compile(&program(declarations, &statements), flags);
        build.success();
        assert_eq!(scratch.app().run().success(), format!("{expected}\n"));
    }
}

/// The call is never made at run time, so the program ends if the compiler does.
#[track_caller]
fn assert_stays_residual(declarations: &str, call: &str) {
    let statements = format!("if (n == 2) {{ println(f\"{{{call}}}\"); }}");
    let (scratch, build) = compile(&program(declarations, &statements), &[]);
    assert!(build.stderr.contains("note: reduce: "), "{}", build.stderr);
    build.success();
    assert_eq!(scratch.app().run().success(), "");
}

#[track_caller]
fn assert_refused(source: &str, limit: &str) {
    let message = compile(source, &[]).1.failure(1);
    assert!(message.contains(limit), "{message}");
    assert!(message.len() < 2 * LONGEST_LINE, "{message}");
}

#[test]
fn a_long_known_list() {
    let list = joined(100_000, ", ", |i| i.to_string());
    assert_prints("", &format!("List(Int) xs = [{list}];"), "xs[n + 7]", 8);
}

#[test]
fn a_long_run_time_list() {
    let list = joined(5000, ", ", |i| format!("n + {i}"));
    assert_prints("", &format!("List(Int) xs = [{list}];"), "xs[4000]", 4001);
}

#[test]
fn thousands_of_bindings() {
    let numbers = joined(3000, "\n", |i| format!("Int v{} = v{i} + n;", i + 1));
    assert_prints("", &format!("Int v0 = n;\n{numbers}"), "v3000", 3001);
}

#[test]
fn thousands_of_counted_bindings_with_early_exits() {
    let texts = joined(2000, "\n", |i| {
        format!("Str v{i} = f\"{{n + {i}}}\"; if (v{i} == \"\") {{ return 1; }}")
    });
    assert_prints("", &texts, "v0.len() + v1999.len()", 5);
}

#[test]
fn a_long_operator_chain() {
    let sum = joined(9000, " + ", |_| "n".into());
    assert_prints("", &format!("Int sum = {sum};"), "sum", 9000);
}

#[test]
fn a_long_else_if_chain() {
    let arms = joined(4000, " else ", |i| {
        format!("if (x == {i}) {{ return {}; }}\n", i * 2)
    });
    let function = format!("Int pick(Int x) {{ {arms} return 0; }}");
    assert_prints(&function, "", "pick(n + 3998) + pick(3)", 8004);
}

#[test]
fn a_hundred_parameters() {
    let params = joined(100, ", ", |i| format!("Int p{i}"));
    let rotated = joined(100, ", ", |i| format!("p{}", (i + 1) % 100));
    let function = format!(
        "Int turn(Int left, {params}) {{ return left == 0 ? p0 : turn(left - 1, {rotated}); }}"
    );
    let arguments = joined(100, ", ", |i| i.to_string());
    assert_prints(&function, "", &format!("turn(n * 1042, {arguments})"), 42);
}

#[test]
fn types_with_tens_of_thousands_of_members() {
    const COUNT: usize = 40_000;
    let types = format!(
        "type Row = {{ {} }}; type Tag = {};",
        joined(COUNT, " ", |i| format!("Tag field{i};")),
        joined(COUNT, " | ", |i| format!("Tag{i}")),
    );
    let statements = format!(
        "Row row = Row {{ {} }}; List(Tag) tags = [{}];",
        joined(COUNT, ", ", |i| format!(".field{i} = rt Tag{i}")),
        joined(COUNT, ", ", |i| format!("row.field{i}")),
    );
    let (_, build) = compile(&program(&types, &statements), &["--profile", "check"]);
    build.success();
}

#[test]
fn a_long_chain_of_calls_that_each_ask_for_a_copy() {
    let functions = joined(1500, "\n", |i| {
        let next = format!("f{}", i + 1);
        format!(
            "Int f{i}(Int k, Int x) {{ return x == 0 ? {next}(k * 2 % 97, x) : {next}(k + 1, x); }}"
        )
    });
    let functions = functions + "\nInt f1500(Int k, Int x) { return k; }";
    assert_prints(&functions, "", "f0(0, n)", 1500);
}

#[test]
fn computations_without_end() {
    let count = "Int up(Int i) { return up(wrapping_add(i, 1)); }";
    assert_stays_residual(count, "up(0)");
    let dive = "Int dive(Int i) { return dive(i + 1) + 1; }";
    assert_stays_residual(dive, "dive(0)");
    let spin = "Int spin() { while (true) { continue; } return 0; }";
    assert_stays_residual(spin, "spin()");
}

#[test]
fn many_computations_without_end() {
    let calls = joined(2000, " + ", |i| format!("up({i})"));
    assert_stays_residual("Int up(Int i) { return up(i + 1); }", &calls);
}

#[test]
fn values_that_explode() {
    assert_stays_residual("", "str_repeat(\"ab\", 1000000000000)");
    assert_stays_residual("", "[0].grow(1000000000000, 1)");
    let text = "Str twice(Str s, Int k) { return k == 0 ? s : twice(s + s, k - 1); }";
    assert_stays_residual(text, "twice(\"a\", 60)");
    let tree = "type Tree = Leaf | Fork(Tree, Tree);
        Tree grown(Tree t, Int k) { return k == 0 ? t : grown(Fork(t, t), k - 1); }";
    assert_stays_residual(tree, "grown(Leaf, 80)");
}

#[test]
fn a_value_that_nests_too_deep_to_save() {
    let chain = "type Chain = End | Link(Chain);
        @reduce(steps = unbounded)
        Chain linked(Int k, Chain rest) { return k == 0 ? rest : linked(k - 1, Link(rest)); }
        Bool is_end(Chain chain) { return match chain { End => true, _ => false }; }";
    assert_stays_residual(chain, "is_end(rt linked(600000, End))");
}

#[test]
fn bindings_that_double_a_value() {
    let doubled = joined(60, "\n", |i| format!("Str s{} = s{i} + s{i};", i + 1));
    let function = format!("Int huge() {{ Str s0 = \"a\";\n{doubled}\nreturn s60.len(); }}");
    assert_stays_residual(&function, "huge()");
}

#[test]
fn specialisations_that_multiply() {
    let function = "Int walk(Int a, Int b, Str path, Int x) {
        if (x == 0) { return a + b + path.len(); }
        return walk(a + 1, b, path + \"l\", x - 1) + walk(a, b - 1, path + \"r\", x - 1);
    }";
    assert_prints(function, "", "walk(0, 0, \"\", n + 9)", 10 * 1024);
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = format!("Int x = {}1{};", "(".repeat(200_000), ")".repeat(200_000));
    assert_refused(&program("", &deep), "10,000");
    let chain = format!("Int x = {};", joined(200_000, " + ", |_| "n".into()));
    assert_refused(&program("", &chain), "10,000");
    let arms = joined(20_000, " else ", |_| "if (n == 0) { return 1; }".into());
    assert_refused(&program("", &arms), "10,000");
    let digits = format!("Int x = {};", "7".repeat(1_000_000));
    assert_refused(&program("", &digits), "10,000");
    assert_refused(&" ".repeat(65 << 20), "64 MB");
}

#[test]
fn an_error_on_a_huge_line_shows_only_its_part() {
    let list = joined(100_000, ", ", |i| i.to_string());
    let source = program("", &format!("List(Int) xs = [{list}, missing];"));
    assert_refused(&source, "missing");
}

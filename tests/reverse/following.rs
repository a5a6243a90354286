//! `origin` through parts of values, `watch`, and `history` with expressions.

use crate::Program;

const SHOP: &str = r#"
type Line = { Str name; Int cents; };
type Till = { Map(Str, Int) prices; List(Line) lines; Int limit; };
Option(Int) cents_of(Int at) {
    if (at < 0) { return None; }
    return Some(at * 25); // @priced
}
Option(Line) line_of(Int at) {
    Int cents = cents_of(at)?; // @tried
    return Some(Line {.name = f"n{at}", .cents = cents}); // @line
}
Till add(Till till, Line line) {
    Map(Str, Int) prices = till.prices.insert(line.name, line.cents); // @insert
    return Till {.prices = prices, .lines = till.lines.concat([line]), .limit = till.limit}; // @till
}
Till ring(Int at, Till till) {
    if (at == 40) { return till; } // @round
    Line line = line_of(at) else { Line {.name = "", .cents = 0} }; // @bind
    return ring(at + 1, add(till, line)); // @again
}
Int main() {
    Till till = ring(START, Till {.prices = {}, .lines = [], .limit = 900}); // @call
    Option(Line) none = line_of(START - 1);
    return till.limit & 0; // @last
}"#;

fn shop(start: &str) -> &'static str {
    SHOP.replace("START", start).leak()
}

/// The same run at run time, and in compile-time frames.
fn shops() -> [Program; 2] {
    [Program::new(shop("(rt 0)")), Program::new(shop("0"))]
}

#[test]
fn origin_follows_an_element_to_the_expression_that_computed_it() {
    for program in shops() {
        program.check(&[
            ("tbreak @last", ""),
            ("run", "main() at @last"),
            ("origin till.lines[7].cents", "main() at @call"),
            ("origin", "ring(at = 40,"),
            ("origin", "ring(at = 7,"),
            ("origin", "at @till"),
            ("origin", "at @again"),
            ("origin", "at @bind"),
            ("origin", "line_of(at = 7) at @line"),
            ("origin", "line_of(at = 7) at @tried"),
            ("origin", "`at * 25`"),
            ("frame", "cents_of(at = 7) at @priced"),
            ("origin", "the trail of that value ends here"),
        ]);
    }
}

#[test]
fn origin_all_lists_the_hops_and_stays() {
    for (program, ending) in shops()
        .iter()
        .zip(["that computed it", "the compiler folded"])
    {
        program.check(&[
            ("tbreak @last", ""),
            ("run", "main() at @last"),
            ("origin --all till.prices.get(\"n3\")", "= Some(75)"),
            ("", "@insert in add"),
            ("", "@priced in cents_of"),
            ("", ending),
            ("origin --all till.limit", "@round in ring"),
            ("", "@call in main"),
            ("", "`900`; that is a literal"),
            ("origin --all none", "@tried in line_of"),
            ("", "It comes from `None`"),
            ("frame", "main() at @last"),
        ]);
    }
}

#[test]
fn origin_tells_equal_values_apart_and_ends_at_an_effect() {
    let program = Program::new(
        r#"
List(Int) wipe(List(Int) cells, Int at) {
    if (at == 6) { return cells; }
    return wipe(cells.with(at, 0), at + 1); // @wipe
}
@requires(args)
Option(Int) counted() { return Some(args.count()); }
@requires(args)
Int main() {
    List(Int) cells = wipe([0, 0, 0, 0, 0, 0], rt 0);
    Int count = match counted() { None => 0, Some(n) => n, };
    for (Int each in [5, count + 4, 5]) {
        println(f"{each}"); // @each
    }
    return cells[2]; // @last
}"#,
    );
    program.check(&[
        ("break @each", ""),
        ("ignore 1 1", ""),
        ("run", "main() at @each"),
        ("origin --all each", "`count + 4`"),
        ("origin --all count", "`args.count()`; that effect read it"),
        ("origin cells[2]", ""),
        ("origin", ""),
        ("origin", "at = 2) at @wipe"),
    ]);
}

#[test]
fn origin_passes_the_rounds_that_moved_a_list_and_follows_a_sort() {
    let program = Program::new(
        r#"
List(Int) fill(List(Int) cells, Int at) {
    if (at == 3000) { return cells; }
    List(Int) more = cells.concat([at * -2]); // @push
    return fill(more, at + 1);
}
Int main() {
    List(Int) sorted = sort(fill([], rt 0));
    return sorted[0] & 0; // @last
}"#,
    );
    program.check(&[
        ("tbreak @last", ""),
        ("run", ""),
        ("origin sorted[50]", "[2949]`"),
        ("origin", ""),
        ("origin", ""),
        ("origin", "at = 2949) at @push"),
    ]);
}

#[test]
fn origin_of_a_parameter_is_the_tail_call_and_no_block_among_its_arguments() {
    let source = r#"
Int count(Int at, Int sum) {
    if (at == 3) {
        return sum; // @done
    }
    return count(at + 1, if (at > 0) { // @again
        Int twice = at * 2;
        sum + twice // @inner
    } else { sum });
}
Int main() { return count(0, 0) & 0; }"#;
    for program in Program::both_ways(source) {
        program.check(&[
            ("break @done", ""),
            ("run", ""),
            ("origin sum", "count(at = 2, sum = 2) at @again"),
            ("origin", "count(at = 2, sum = 2) at @inner"),
        ]);
    }
}

const WATCHED: &str = r#"
Int climb(Int at, Int best, Str name) {
    if (at == 30) { return best; } // @round
    Int tens = at / 10;
    return climb(at + 1, at % 7 == 6 ? at : best, at == 20 ? "late" : name); // @again
}
Int main() {
    for (Int time in 0..2) {
        Int best = climb(0, 0, "early"); // @call
        println(f"{best}"); // @after
    }
    return 0;
}"#;

#[test]
fn a_watchpoint_stops_in_the_round_of_a_change_in_both_directions() {
    for program in Program::both_ways(WATCHED) {
        program.check(&[
            ("tbreak @again", ""),
            ("run", "climb(at = 0,"),
            ("watch best", "Watchpoint 2 on best"),
            ("continue", "old = 0\n  new = 6\nclimb(at = 7,"),
            ("continue", "old = 6\n  new = 13\nclimb(at = 14,"),
            ("rc", "old = 13\n  new = 6\nclimb(at = 13,"),
            ("rc", "old = 6\n  new = 0\nclimb(at = 6,"),
            ("delete", ""),
            ("next 2", "at @again"),
            ("watch tens", ""),
            (
                "continue",
                "new = 1\nclimb(at = 10, best = 6, name = \"early\") at @again",
            ),
            ("delete", ""),
            ("watch name", ""),
            ("continue", "new = \"late\"\nclimb(at = 21,"),
            ("continue", "has left its loop.\nmain() at @after"),
            ("info breakpoints", "No breakpoints"),
        ]);
    }
}

#[test]
fn history_gives_a_table_of_expressions() {
    for program in Program::both_ways(WATCHED) {
        let table =
            "round  tens  max(at, 10)\n  ...\n   -2  0     10\n   -1  1     10\n  now  1     11\n";
        program.check(&[
            ("break @again if at == 11", ""),
            ("run", ""),
            ("history 3 tens, max(at, 10)", table),
        ]);
    }
}

#[test]
fn printed_values_have_numbers_and_long_ones_show_every_field() {
    let program = Program::new(
        r#"
type Wide = { List(Int) cells; Str text; Int last; };
Int main() {
    Wide wide = Wide {.cells = [7].grow(rt 4000, 1), .text = str_repeat("ab", 3000), .last = 42};
    Option(Wide) held = Some(wide);
    Dec(1000000) one = rt 1m;
    Dec(1000000) third = one / 3m;
    println("next"); // @here
    return wide.last & 0;
}"#,
    );
    let printed = program.check(&[
        ("tbreak @here", ""),
        ("run", ""),
        ("print wide", "$1 = wide = Wide { cells: [7, 1,"),
        ("", "\"..., last: 42 }"),
        ("print held", "last: 42 })"),
        ("next", ""),
        (
            "print $1.cells[0] + $1.last",
            "$3 = $1.cells[0] + $1.last = 49",
        ),
        ("print f\"$1 {$ + 1}\"", "= \"$1 50\""),
        ("info locals", "third = 0.3333"),
        ("print $9", "there is no value `$9`"),
    ]);
    assert!(printed.lines().all(|line| line.len() < 1200), "{printed}");
}

//! `origin`, `history`, and values that were moved.

use crate::Program;

const LOOP: &str = r#"
Int settle(Int at, Int balance) {
    if (at == 6) {
        return balance; // @done
    }
    Int fee = at == 3 ? 1000 : 1; // @fee
    Int left = balance - fee; // @left
    return carry(at + 1, left); // @carry
}
Int carry(Int at, Int balance) {
    return settle(at, balance); // @settle
}
Int main() {
    Int rate = 2 + 3;
    Int balance = settle(0, 100); // @call
    return balance * rate & 0; // @last
}"#;

#[test]
fn origin_walks_a_value_to_its_source() {
    for program in Program::both_ways(LOOP) {
        program.check(&[
            ("break @carry if at == 4", ""),
            ("run", "settle(at = 4, balance = -903)"),
            ("origin left", "settle(at = 4, balance = -903) at @left"),
            ("break @fee", ""),
            ("origin balance", "carry(at = 4, balance = -903) at @settle"),
            ("origin balance", "settle(at = 3, balance = 97) at @carry"),
            ("origin fee", "settle(at = 3, balance = 97) at @fee"),
            ("rc", "settle(at = 2,"),
            ("rc", "settle(at = 1,"),
            ("rc", "settle(at = 0,"),
            ("origin at", "main() at @call"),
        ]);
    }
}

#[test]
fn origin_of_a_folded_value_is_its_derivation() {
    Program::new(LOOP).check(&[
        ("tbreak @last", ""),
        ("run", "main() at @last"),
        ("origin rate", "2 + 3"),
        ("frame", "main() at @last"),
    ]);
}

#[test]
fn origin_finds_loop_variables_patterns_and_captures() {
    let program = Program::new(
        r#"
Int closure(Int) adder(Int step) {
    return lambda(n) { // @make
        n + step // @add
    };
}
Int main() {
    Int closure(Int) by_two = adder(rt 2);
    Int closure(Int) by_nine = adder(rt 9);
    for (Int round in 0..rt 3) { // @loop
        if (Some(half) = rt Some(round * 10)) { // @pattern
            println(f"{by_two(half)}"); // @use
        }
    }
    return by_nine(0) & 0;
}"#,
    );
    program.check(&[
        ("tbreak @use if round == 2", ""),
        ("run", "main() at @use"),
        ("origin half", "main() at @pattern"),
        ("origin round", "main() at @loop"),
        ("next", "main() at @pattern"),
        ("print round", "round = 2"),
        ("advance @add", "(n = 20) at @add"),
        ("origin step", "adder(step = 2) at @make"),
    ]);
}

#[test]
fn history_lists_the_rounds_of_the_tail_loop() {
    for program in Program::both_ways(LOOP) {
        let printed = program.debug(&["break @done", "run", "history 3", "history 99", "frame"]);
        let rounds = printed.lines().filter(|line| line.ends_with(')'));
        let rounds: Vec<_> = rounds
            .filter_map(|line| Some(line.trim().split_once("  ")?.1))
            .collect();
        let newest = [
            "settle(at = 5, balance = -904)",
            "carry(at = 6, balance = -905)",
            "settle(at = 6, balance = -905)",
        ];
        assert_eq!(rounds.len(), 3 + 13, "{printed}");
        assert_eq!(rounds[..3], newest, "{printed}");
        assert_eq!(rounds[3], "settle(at = 0, balance = 100)", "{printed}");
        assert!(printed.contains(&program.expand("#0  settle(at = 6, balance = -905) at @done")));
    }
}

#[test]
fn a_moved_value_is_recovered_when_it_is_printed() {
    let program = Program::new(
        r#"
type Book = { List(Int) pages; Int number; };
List(Int) fill(List(Int) list, Int count) {
    if (list.len() == count) { return list; }
    return fill(list.concat([list.len()]), count);
}
List(Int) stamp(List(Int) list) {
    List(Int) stamped = list.with(0, -2);
    return stamped; // @inside
}
Int main() {
    List(Int) before = fill([], rt 5000);
    List(Int) after = before.with(7, -1);
    Book book = Book {.pages = stamp(after), .number = 4};
    List(Int) torn = book.pages.with(1, -3);
    return torn[2] & 0; // @last
}"#,
    );
    program.check(&[
        ("break @inside", ""),
        ("break @last", ""),
        ("run", "at @inside"),
        ("print list[0..9]", "[0, 1, 2, 3, 4, 5, 6, -1, 8]"),
        ("up", ""),
        ("print after[0] + before[7]", "= 7\n"),
        ("continue", "at @last"),
        ("info locals", "before = <moved at line"),
        ("print before", "before = [0, 1, 2, 3, 4, 5, 6, 7, 8,"),
        ("print book", "Book { pages: [-2, 1, 2, 3, 4, 5, 6, -1,"),
        ("continue", "exited with code 0"),
    ]);
}

//! `goto` and `bookmark`.

use crate::Program;
use crate::queries::LEDGER;

#[test]
fn after_goto_every_command_works_as_at_any_stop() {
    for program in Program::both_ways(LEDGER) {
        let printed = program.check(&[
            ("tbreak @sum", ""),
            ("run", "main() at @sum"),
            ("calls fib", "5 calls"),
            ("goto 4", "fib(n = 0) at @base"),
            ("bt", "fib(n = 2) at @both"),
            ("finish", "Returned 0"),
            ("bookmark returned", "Bookmark returned at @both"),
            ("printed 75", "1 of 9 prints"),
            ("goto 1", "@amount"),
            ("print cents", "75"),
            ("reverse-finish", "main() at @total"),
            ("goto returned", "fib(n = 2) at @both"),
            ("finish", "Returned 1"),
            ("goto start", "main() at @fee"),
            ("goto end", "as far as the program has run"),
            ("bookmark", "main() at @sum"),
            ("continue", "returned\n"),
            ("goto returned", "exited with code 0"),
            ("goto end", "fib(n = 2) at @both"),
            ("run", "main() at @last"),
            ("goto returned", "no bookmark `returned`"),
        ]);
        assert_eq!(printed.matches("row 1: 75").count(), 2, "once for each run");
    }
}

#[test]
fn an_abort_is_a_moment_like_any_other() {
    let program = Program::new(
        "Int share(Int left, Int people) {
             return left / people; // @share
         }
         Int main() { return share(6, rt 2) + share(6, rt 0); }",
    );
    let abort = "Abort: integer division by zero\nshare(left = 6, people = 0) at @share";
    program.check(&[
        ("run", abort),
        ("bookmark crash", "Bookmark crash at @share"),
        ("goto start", "main()"),
        ("goto crash", abort),
        ("continue", "exited with code 134"),
        ("goto end", abort),
        ("calls share", "2 calls"),
        ("goto 1", "share(left = 6, people = 2)"),
        ("goto crash", abort),
        ("continue", "exited with code 134"),
    ]);
}

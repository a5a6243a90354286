//! `print`: any pure expression, in the scope of a frame, without disturbing the program.

use resid_engine::{CompletionKind, Exit};

use crate::session::{Session, in_both_builds};

const SHOP: &str = "
type Item = { Str name; Int cents; };
Int total(List(Item) items, Int at) {
    return at == items.len() ? 0 : items[at].cents + total(items, at + 1);
}
Int unused(Int n) { return n * 3; }
T first(List(T) items) { return items[0]; }
Int forever(Int n) { return forever(n + 1); }
Int loud(Int n) { println(\"loud\"); return n; }
Int main() {
    Int count = rt 2;
    List(Item) items = [Item {.name = \"tea\", .cents = 150 * count}, Item {.name = \"jam\", .cents = 99}];
    println(f\"{total(items, 0)}\"); // @stop
    return 0;
}";

#[test]
fn any_pure_expression_has_a_value() {
    in_both_builds(SHOP, |session| {
        session.run_to("@stop");
        for (expression, value) in [
            ("items[count - 1].name", "\"jam\""),
            ("total(items, 0) * count", "798"),
            ("count.unused()", "6"),
            ("first(items).cents", "300"),
            ("first([1.5])", "1.5"),
            ("f\"{items[0].cents:hex, 5}\"", "\"  12c\""),
            (
                "Item {.name = str_to_upper(\"é\"), .cents = count}",
                "Item { name: \"É\", cents: 2 }",
            ),
            ("match (Some(count)) { Some(n) => n + 1, None => 0 }", "3"),
            (
                "if (count > 1) { Int k = count * 2; k * k } else { 0 }",
                "16",
            ),
            ("{count: true}[3] else { false }", "false"),
            ("sort([3, count, 1])", "[1, 2, 3]"),
        ] {
            assert_eq!(session.print(expression), value, "{expression}");
        }
    });
}

#[test]
fn a_bad_expression_is_refused_and_the_program_is_unharmed() {
    let mut session = Session::new(SHOP);
    session.run_to("@stop");
    for (expression, complaint) in [
        ("", "an expression is needed"),
        ("count +", "expected"),
        ("cuont", "cuont"),
        ("count + \"a\"", "Str"),
        ("items[5]", "index 5, length 2"),
        ("total(items, 3)", "aborts at app.resid:"),
        ("loud(1)", "must be pure"),
        ("forever(0)", "budget of 16000000 steps"),
        ("str_repeat(\"ab\", 9999999999)", "budget"),
    ] {
        let refusal = session.refusal(expression);
        assert!(refusal.contains(complaint), "{expression}: {refusal}");
    }
    assert_eq!(session.run_to_end(), Exit::Code(0));
    assert_eq!(session.output(), "399\n");
}

#[test]
fn functions_can_be_called_before_the_program_runs() {
    assert_eq!(Session::new(SHOP).print("unused(14)"), "42");
}

#[test]
fn names_and_fields_complete() {
    let mut session = Session::new(SHOP);
    session.run_to("@stop");
    let mut complete = |typed| {
        let completions = session.debugger.complete_expression(0, typed).into_iter();
        completions.map(|it| (it.text, it.kind)).collect::<Vec<_>>()
    };
    assert_eq!(
        complete("1 + co"),
        [("count".to_owned(), CompletionKind::Variable)]
    );
    assert_eq!(
        complete("tot"),
        [("total".to_owned(), CompletionKind::Function)]
    );
    assert_eq!(
        complete("2 * items[0].c"),
        [("cents".to_owned(), CompletionKind::Field)]
    );
}

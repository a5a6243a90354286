//! Completion and signature help, in text that is not finished.

use serde_json::Value;

use crate::APP;
use crate::client::Editor;

const SOURCE: &str = r#"import "regex.resid" as re;
type Item = { Str name; Int cents; };
type Order = { List(Item) items; Int closure(Int, Str) fee; };
type Ink = Dry | Grey(Int);
behavior Cost(T) { Int cost(T thing); }
/// All of it.
Int total(Order order, Int tax = 0) { return tax; }
Int other(Str elsewhere) { return 0; }
Int work(Order order) {
    Int before = 1;
    // here
    Int closure(Item) pick = lambda(item) { item.cents };
    return before;
}"#;

/// Types in the place of `old`, and asks at the cursor in that, both at once and after the analysis.
fn typed(old: &str, typing: &str, method: &str) -> [Value; 2] {
    let mut editor = Editor::on(&[(APP, SOURCE)]);
    editor.settle(APP);
    editor.replace(APP, old, &typing.replace('‸', ""));
    let at = editor.at_byte(APP, SOURCE.find(old).unwrap() + typing.find('‸').unwrap());
    let at_once = editor.ask(method, at.clone());
    editor.settle(APP);
    [at_once, editor.ask(method, at)]
}

#[test]
fn completion_offers_what_fits_the_place() {
    let cases = [
        (
            "// here",
            "be‸",
            "before order total Grey Item println cost re return",
            "pick elsewhere regex",
        ),
        (
            "// here",
            "order.‸",
            "items fee total work cost",
            "other before len",
        ),
        (
            "// here",
            "println(f\"{order.items[0].na‸",
            "name cents",
            "items",
        ),
        (
            "// here",
            "order.items[1..].concat([]).‸",
            "len concat with",
            "name",
        ),
        ("// here", "order.items[0].name.‸", "len other", "concat"),
        (
            "// here",
            "Item i = Item {.name = \"\", .‸};",
            "cents",
            "items",
        ),
        (
            "// here",
            "re.‸",
            "regex_split RegexMatch",
            "regex_cut total",
        ),
        ("// here", "re.Reg‸", "Regex", "total"),
        ("// here", "filesystem.‸", "read_all rename", "count"),
        ("// here", "expect(1).‸", "toEqual", "total"),
        ("// here", "// order.‸", "", "items total"),
        ("// here", "println(\"order.‸", "", "items total"),
        ("item.cents", "item.‸", "name cents", "items"),
        ("/// All of it.", "@requires(‸)", "args network", "total"),
    ];
    for (old, typing, wanted, unwanted) in cases {
        for answer in typed(old, typing, "textDocument/completion") {
            let items = answer["items"].as_array().unwrap();
            let is_offered = |word: &str| items.iter().any(|item| item["label"] == word);
            assert!(
                wanted.split_whitespace().all(is_offered),
                "{typing}: {answer}"
            );
            assert!(!unwanted.split(' ').any(is_offered), "{typing}: {answer}");
        }
    }
}

#[test]
fn signature_help_marks_the_argument_that_is_being_written() {
    let cases = [
        (
            "total(order, other(\"a,\"), ‸",
            "Int total(Order order, Int tax = 0)",
        ),
        (
            "total(order, [1, 2‸",
            "Int total(Order order, «Int tax = 0»)",
        ),
        ("order.total(‸)", "Int total(Order order, «Int tax = 0»)"),
        ("order.fee(1, ‸", "Int fee(Int, «Str»)"),
        ("Ink ink = Grey(‸", "Grey(«Int»)"),
        ("re.regex(‸", "Regex regex(«Str p»)"),
        ("args.get(‸", "Str args.get(«Int»)"),
    ];
    for (typing, expected) in cases {
        for answer in typed("// here", typing, "textDocument/signatureHelp") {
            let signature = &answer["signatures"][0];
            let mut label = signature["label"].as_str().expect(typing).to_owned();
            let active = &signature["parameters"]
                [answer["activeParameter"].as_u64().unwrap() as usize]["label"];
            for (end, mark) in [(1, '»'), (0, '«')] {
                active[end]
                    .as_u64()
                    .inspect(|&at| label.insert(at as usize, mark));
            }
            assert_eq!(label, expected);
        }
    }
}

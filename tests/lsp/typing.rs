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
        assert_offers(old, typing, wanted, unwanted);
    }
}

fn assert_offers(old: &str, typing: &str, wanted: &str, unwanted: &str) {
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

#[test]
fn completion_knows_what_the_unfinished_declaration_binds() {
    let cases = [
        (
            "return match Some(order) { Some(o) => o.‸, None => 0 };",
            "items",
            "name",
        ),
        (
            "return match Some(order) { Some(found) => fo‸ };",
            "found",
            "pick",
        ),
        (
            "Int closure(Item) f = lambda(it) { it.‸ };",
            "cents",
            "items eq hash allocate",
        ),
        ("_ = (Some(order) else { order }).‸", "items show", "name"),
        (
            "Int n = if (true) { Item i = order.items[0]; i.‸",
            "cents",
            "items",
        ),
        ("Int n = before > 0 ? (order).‸", "items", "name"),
        (
            "for (Item i in order.items) {\n        if (i.‸",
            "cents",
            "items",
        ),
        (
            "for (Item i in order.items) {\n        println(f\"{i.‸",
            "cents",
            "items",
        ),
        ("Item i = order.items[0]\n    i.‸", "cents", "items"),
        (
            "return 0;\n}\nInt late(Item i) {\n    return i.‸",
            "cents",
            "items",
        ),
        (
            "Ink ink = Dry; return match ink { Dry => 1, ‸ };",
            "Grey _",
            "Some before",
        ),
        ("before.‸", "eq compare hash", "allocate"),
    ];
    for (typing, wanted, unwanted) in cases {
        assert_offers("// here", typing, wanted, unwanted);
    }
}

#[test]
fn an_import_is_offered_the_files_beside_it() {
    let mut editor = Editor::on(&[(APP, "import \"\";"), ("prices.resid", "")]);
    let answer = editor.ask("textDocument/completion", editor.at(APP, "\"‸\";"));
    let items = answer["items"].as_array().unwrap();
    let has = |name: &str| items.iter().any(|item| item["label"] == name);
    assert!(
        has("prices.resid") && has("regex.resid") && !has(APP),
        "{answer}"
    );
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
        ("total(tax = ‸", "Int total(Order order, «Int tax = 0»)"),
        (
            "order.items.with(0, ‸",
            "List(T) with(Int index, «T element»)",
        ),
        (
            "sort([1], ‸",
            "List(T) sort(List(T) list, «using = compare»)",
        ),
        (
            "expect(1).toSatisfy(‸",
            "toSatisfy(«Bool closure(T) predicate»)",
        ),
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

//! Getting around the page: history, search, files and the keyboard.

use resid_test_support::{Scratch, marked_line};
use serde_json::{Value, json};

use crate::PRICE;
use crate::page::{assert_details, browse, click_in};

fn price() -> Scratch {
    Scratch::built(PRICE, &["--profile", "check"])
}

#[test]
fn back_and_forward_undo_every_search_and_click() {
    let build = price();
    let mut browser = browse(&build);
    let visited = [
        browser.seen(),
        click_in(&mut browser, PRICE, "@rate", "tax_rate("),
        click_in(&mut browser, PRICE, "@total", " * "),
        browser.click("control('args.count()')"),
        browser.search("pad"),
        browser.click("control('pad__rs1')"),
        browser.search("odd"),
        {
            browser.press("ArrowUp");
            browser.press("ArrowUp")
        },
    ];
    // The keyboard comes back to the link that was followed, where it had not been on arrival.
    let view =
        |seen: &Value| ["address", "source", "residual", "details"].map(|it| seen[it].clone());
    for earlier in visited.iter().rev().skip(1) {
        assert_eq!(view(&browser.travel(-1)), view(earlier));
    }
    for later in &visited[1..] {
        assert_eq!(view(&browser.travel(1)), view(later));
    }
}

#[test]
fn search_finds_lines_names_copies_and_files_and_tells_namesakes_apart() {
    let build = Scratch::default();
    build.write(
        "a/util.resid",
        "Int helper() { return rt 1; }\npub Int one() { return helper(); }",
    );
    build.write(
        "b/util.resid",
        "\nInt helper() { return rt 2; }\npub Int two() { return helper(); }",
    );
    let main = "import \"a/util.resid\";\nimport \"b/util.resid\";
Int pick(Int n, Bool low) { return low ? n : 9; }
Int main() { return pick(one(), true) + two(); }";
    build.compile(main, &["--profile", "check"]).success();
    let mut browser = browse(&build);
    let files = json!(["app.resid", "a/util.resid", "b/util.resid"]);
    assert_eq!(browser.evaluate("texts('#files a')"), files);

    let namesakes = ["a/util.resid:1", "b/util.resid:2"];
    assert_details(&browser.search("ELP"), &namesakes, &[]);
    browser.press("ArrowDown");
    let second = browser.press("Enter");
    assert_eq!(second["source"], "Int helper() { return rt 2; }");
    assert_eq!(
        (&second["file"], &second["focus"]),
        (&files[2], &"source".into())
    );
    assert_eq!(
        browser.search("3")["source"],
        "Int two() { return helper(); }"
    );

    assert_details(&browser.search("util.resid:2"), &["2 matches"], &[]);
    assert_eq!(browser.search("a/util.resid:1:23")["source"], "rt 1");
    assert_details(&browser.search("pick__rs1"), &["(low = true)"], &[]);
    assert_eq!(browser.search("b/util")["file"], files[2]);
    assert_eq!(browser.click("control('a/util')")["file"], files[1]);
    assert_eq!(
        browser.press("ArrowDown")["source"],
        "Int helper() { return rt 1; }"
    );

    let failures = [
        ("nothing", "No name, copy or file matches nothing"),
        ("app.resid:99", "app.resid has lines 1 to 4"),
        ("other.resid:1", "No file matches other.resid"),
        ("#99999", "There is no node #99999"),
    ];
    for (query, message) in failures {
        assert_details(&browser.search(query), &[message], &[]);
    }
    let stale = browser.evaluate("visit('#%zz')");
    assert_details(&stale, &["There is no node"], &[]);
}

#[test]
fn keys_move_through_both_panes() {
    let build = price();
    let mut browser = browse(&build);
    browser.search(&marked_line(PRICE, "@total").to_string());
    let keys = ["ArrowRight", "ArrowRight", "u", "ArrowUp", "ArrowDown", "o"];
    let (product, binding) = ("units * (100 + rate)", "Int total = units * (100 + rate);");
    let before = "Int units = args.count();";
    assert_eq!(
        keys.map(|key| browser.press(key)["source"].take()),
        [product, "units", product, before, binding, binding]
    );
    let next = browser.press("ArrowDown")["source"].to_string();
    assert!(next.contains("Int closure(Int) twice"), "{next}");
}

#[test]
fn the_keyboard_and_the_theme_keep_their_place() {
    let build = price();
    let mut browser = browse(&build);
    let light = browser.search("total");
    assert_ne!(browser.press("t")["background"], light["background"]);
    assert_eq!(browser.press("Enter")["focus"], "units");
    let followed = browser.press("Enter");
    assert_eq!(followed["source"], "Int units = args.count();");
    assert_eq!(followed["focus"], "args.count()");
    assert_eq!(browser.reload(), followed);
    assert_eq!(browser.travel(-1)["focus"], "units");

    browser.press("Escape");
    browser.press("o");
    let moved = browser.press("ArrowRight");
    assert_eq!(moved["focus"], "residual");
    assert_eq!(browser.reload(), moved);
    assert_eq!(browser.press("ArrowRight")["residual"], "units");
}

//! What the page shows, in headless Chromium.

use resid_graph::{Fact, Graph, Keeper, Sharing};
use resid_test_support::{Fixture, Scratch, marked_line};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::{PRICE, graph_tool};

/// Writes the page of a build, and opens it.
pub fn browse(build: &Scratch) -> Browser {
    graph_tool(build, &["--html", "app.html"]).success();
    let page = std::fs::read_to_string(build.join("app.html")).unwrap();
    assert!(page.contains("default-src 'none'"), "it must load nothing");
    let mut browser = Browser::start();
    browser.open(&build.join("app.html"));
    browser
}

/// Clicks this text on the line that holds the marker.
#[track_caller]
pub fn click_in(browser: &mut Browser, source: &str, marker: &str, text: &str) -> Value {
    browser.click(&format!("piece({}, {text:?})", marked_line(source, marker)))
}

#[track_caller]
pub fn assert_details(seen: &Value, present: &[&str], absent: &[&str]) {
    let details = seen["details"].as_str().unwrap();
    for phrase in present {
        assert!(details.contains(phrase), "no `{phrase}` in:\n{details}");
    }
    for phrase in absent {
        assert!(!details.contains(phrase), "`{phrase}` in:\n{details}");
    }
}

/// The page of a program in `fixtures/explain`.
struct Page {
    browser: Browser,
    source: String,
    _build: Scratch,
}

impl Page {
    fn of(name: &str) -> Self {
        let fixture = Fixture::named(&format!("explain/{name}"));
        let build = fixture.build(&["--profile", "check"]);
        Self {
            browser: browse(&build),
            source: fixture.source(),
            _build: build,
        }
    }

    #[track_caller]
    fn click(&mut self, marker: &str, text: &str) -> Value {
        click_in(&mut self.browser, &self.source, marker, text)
    }

    fn texts(&mut self, selector: &str) -> Value {
        self.browser.evaluate(&format!("texts({selector:?})"))
    }
}

const ROOTS: &str = ".cause li:last-child code";

#[test]
fn the_panes_hold_the_program_and_select_together() {
    let flags = ["--profile", "check", "--dump-reduced", "left.resid"];
    let build = Scratch::built(PRICE, &flags);
    let mut browser = browse(&build);
    let listing = std::fs::read_to_string(build.join("left.resid")).unwrap();
    assert_eq!(browser.evaluate("text('source')"), PRICE.trim_end());
    assert_eq!(browser.evaluate("text('residual')"), listing.trim_end());
    let [rate, total] = ["@rate", "@total"].map(|marker| marked_line(PRICE, marker));
    let values = browser.evaluate(&format!("[values({rate}), values({total})]"));
    assert_eq!(values, json!([["19"], ["119"]]));

    let waiting = click_in(&mut browser, PRICE, "@total", " * ");
    assert_eq!(waiting["source"], "units * (100 + rate)");
    assert_eq!(waiting["residual"], "units * 119");
    assert_eq!(
        browser.click("control('args.count()')")["source"],
        "args.count()"
    );
    let awkward = click_in(&mut browser, PRICE, "Str odd", "odd");
    assert_details(&awkward, &[r#"</script><img src=x> \"\\N"#], &[]);
    assert_eq!(browser.evaluate("document.images.length"), 0);
}

#[test]
fn it_says_why_a_value_waits() {
    let mut page = Page::of("causes");
    page.click("Int double_it", " * ");
    assert_eq!(page.texts(ROOTS), json!(["rt 5"]));
    assert_details(&page.click("Int next", "next"), &[], &["stdout"]);
    assert_eq!(page.texts(ROOTS), json!(["args.count()"]));
    page.click("Int both", "both");
    let three = json!(["args.count()", "rt 5", r#"environment.get("HOME")"#]);
    assert_eq!(page.texts(ROOTS), three);
    let dropped = page.click("if (debug)", "3");
    assert_details(&dropped, &["dropped", "debug is false"], &["--no-reduce"]);
}

#[test]
fn it_says_what_a_value_was_folded_from() {
    let mut page = Page::of("folds");
    page.click("Int rc", "rc");
    let row = page.browser.click("control('row2')");
    assert_details(&row, &["1 + 1"], &["col"]);
    page.click("Int d =", "d");
    assert_eq!(page.texts(".tree code"), json!(["pad(10)", "10", "4"]));
    page.click("Int viaf", "viaf");
    assert_eq!(page.texts(".tree > ul > li > a .tag"), json!(["beta"]));
    for text in ["tax_rate", " + "] {
        let gone = page.click("Int tax_rate", text);
        assert_details(&gone, &["left no code"], &["known arguments"]);
    }
    let block = page.click("Int blk", "blk");
    assert_details(&block, &["{ Int t = g * 2; t + 1 }"], &["bexpr"]);

    let mut page = Page::of("choices");
    page.click("Int delay", "delay");
    let parts = page.texts(".tree > ul > li > ul > li > a code");
    assert_eq!(parts, json!(["mode", "Slow(n) => n * 100"]));
}

#[test]
fn it_tells_copies_and_instances_apart() {
    let mut page = Page::of("copies");
    let generic = page.click("T largest", " < ");
    assert_details(&generic, &["largest(Float, Float)"], &["--no-reduce"]);
    assert_eq!(page.texts(ROOTS), json!(["args.count()", "args.get(0)"]));
    let scale = page.click("Int scale", "scale");
    assert_details(&scale, &["runs at run time, as scale"], &["the copy"]);
    let copies = [
        "pad__rs1 (width = 10, left = true)",
        "pad__rs2 (width = 20, left = false)",
    ];
    assert_details(&page.click("Str pad", "pad"), &copies, &[]);
    let call = page
        .browser
        .click("control('width = 20').nextElementSibling");
    assert_eq!(call["source"], "pad(name, 20, false)");
}

#[test]
fn it_says_why_an_update_copies() {
    let source = "Int main() {
    List(Int) old = [rt 1];
    List(Int) new = old.concat([2]); // @update
    return old[0] + new[1];
}";
    let build = Scratch::built(source, &["--profile", "check"]);
    let path = resid_graph::graph_path(&build.join("app"));
    let mut graph = Graph::open(&path).unwrap();
    let written = |text| {
        graph
            .ids()
            .find(|&it| graph.source_text(it) == text)
            .unwrap()
    };
    let sharing = Sharing {
        update: written("old.concat([2])"),
        later_use: written("old[0]"),
        keeper: Keeper::LaterUse,
    };
    let forms = Vec::from_iter(graph.ids().filter(|&it| graph.origin(it) == sharing.update));
    for form in forms {
        graph.add_fact(form, Fact::Shared(sharing));
    }
    graph
        .encode_to(std::fs::File::create(path).unwrap())
        .unwrap();
    let update = click_in(&mut browse(&build), source, "@update", "concat");
    assert_details(&update, &["cannot update in place", "app.resid:4"], &[]);
}

#[test]
fn an_invalid_node_shows_its_error() {
    let build = Scratch::default();
    let source = "Int main() {\n    Str s = 1 + 2;\n    return missing;\n}";
    build.compile(source, &["--profile", "check"]).failure(1);
    let mut browser = browse(&build);
    let errors = ["expected `Str`, found `Int`", "unknown name `missing`"];
    assert_details(&browser.seen(), &errors, &[]);
    let clicked = click_in(&mut browser, source, "missing", "missing");
    assert_details(&clicked, &errors[1..], &errors[..1]);
}

#[test]
fn every_cut_list_opens() {
    let count = 40;
    let each = |item: &dyn Fn(usize) -> String| String::from_iter((1..=count).map(item));
    let source = format!(
        "Int same(Int n) {{ return n; }}\nInt main() {{\n    Int v0 = rt 0;\n{}    \
         Int last = v{count};\n    List(Int) many = [0{}];\n    return last + many[v0];\n}}\n",
        each(&|k| format!("    Int v{k} = v{} + 1;\n", k - 1)),
        each(&|k| format!(", same(rt {k})")),
    );
    let build = Scratch::built(&source, &["--profile", "check"]);
    let mut browser = browse(&build);
    let lists = [
        ("Int last", "last", ".cause a", count + 2),
        ("List(Int) many", "many", ".cause", count),
        ("List(Int) many", "[", ".tree > ul > li > a", count + 1),
        ("Int same", "same", ".calls a", count),
    ];
    for (marker, text, rows, whole) in lists {
        let length = format!("texts({rows:?}).length");
        click_in(&mut browser, &source, marker, text);
        assert!(
            browser.evaluate(&length).as_u64() < Some(whole as u64),
            "{rows}"
        );
        browser.evaluate("openAll()");
        assert_eq!(browser.evaluate(&length), whole, "{rows}");
    }
}

#[test]
fn all_text_has_a_contrast_of_four_and_a_half_in_both_themes() {
    let failed = Scratch::default();
    let source = "Int main() { return missing; }";
    failed.compile(source, &["--profile", "check"]).failure(1);
    let mut pages = [
        browse(&Scratch::built(PRICE, &["--profile", "check"])),
        browse(&failed),
    ];
    for browser in &mut pages {
        for _theme in 0..2 {
            for query in ["main", "tax_rate", "total", "a"] {
                browser.search(query);
                browser.press("Enter");
                let lowest = browser.evaluate("lowestContrast()");
                assert!(lowest[0].as_f64().unwrap() >= 4.5, "{lowest}");
            }
            browser.press("t");
        }
    }
}

#[test]
fn a_page_of_ten_thousand_lines_lays_out_only_what_is_in_view() {
    let function = |n| {
        format!(
            "Int f{n}(Int n) {{\n    return f{}(n + 2 * {n});\n}}\n\n",
            n + 1
        )
    };
    let mut source: String = (0..2500).map(function).collect();
    source += "Int f2500(Int n) { return n; }\nInt main() { return f0(rt 1); }\n";
    let build = Scratch::built(&source, &["--profile", "check"]);
    let mut browser = browse(&build);
    browser.search("f2400");
    let [.., seen] = ["ArrowDown", "ArrowRight", "ArrowRight"].map(|key| browser.press(key));
    assert_eq!(seen["source"], "n + 2 * 2400");
    assert_eq!(seen["residual"], "n + 4800");
    assert_details(&seen, &["rt 1 is marked"], &[]);
    assert_eq!(browser.evaluate("selectionIsInView()"), true);
    assert!(browser.evaluate("linesLaidOut()").as_u64().unwrap() < 2000);
}

#[test]
fn a_box_of_the_flame_graph_leads_to_the_reason() {
    let build = Fixture::named("optimised/costly").build(&["--profile", "release"]);
    build.debug(&["profile --html app.html 20000000"]).success();
    let mut browser = Browser::start();
    browser.open(&build.join("app.html"));
    let seen = browser.click("document.querySelector('#flames a[title*=\"state * by\"]')");
    assert_details(&seen, &["state * by", "args.get(1)"], &[]);
}

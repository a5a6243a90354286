//! The page, in headless Chromium.

use resid_test_support::{Runs, Scratch, command, marked_line};
use serde_json::{Value, json};

use crate::{PRICE, graph_tool};

/// Writes the page, runs `steps` in it as a function's body, and gives what that returns. The steps
/// may use what `user.js` defines.
fn browse(build: &Scratch, steps: &str) -> Value {
    graph_tool(build, &["--html", "app.html"]).success();
    let page = std::fs::read_to_string(build.join("app.html")).unwrap();
    assert!(page.contains("default-src 'none'"), "it must load nothing");
    let user = include_str!("user.js");
    let script =
        format!("<script type=module>{user}\nperform(async () => {{ {steps} }});</script>");
    let path = build.write("driven.html", page + &script);

    let mut chromium = command("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    chromium.args([
        "--disable-sync",
        "--window-size=1400,900",
        "--virtual-time-budget=5000",
    ]);
    // Chromium's sandbox refuses to run as root.
    chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!(
        "--user-data-dir={}",
        build.join("profile").display()
    ));
    let dom = chromium.arg("--dump-dom").arg(path).run().success();
    let (_, result) = dom.split_once("<xmp>").expect("the steps did not end");
    let result: Value = serde_json::from_str(result.split_once("</xmp>").unwrap().0).unwrap();
    assert_eq!(result["errors"], json!([]));
    result["answer"].clone()
}

#[track_caller]
fn assert_mentions(text: &Value, phrases: &[&str]) {
    for phrase in phrases {
        assert!(
            text.as_str().unwrap().contains(phrase),
            "no `{phrase}` in {text}"
        );
    }
}

#[test]
fn the_page_shows_the_program_and_explains_it() {
    let flags = ["--profile", "check", "--dump-reduced", "left.resid"];
    let build = Scratch::built(PRICE, &flags);
    let [rate, total] = ["@rate", "@total"].map(|marker| marked_line(PRICE, marker));
    let seen = browse(
        &build,
        &format!(
            r#"const seen = {{ source: text("source"), residual: text("residual") }};
            seen.images = document.images.length;
            seen.values = [values({rate}), values({total})];
            seen.folded = click({rate}, "tax_rate(");
            seen.waiting = click({total}, " * ");
            seen.linked = await follow("args.count()");
            press("/"); enter("{total}");
            seen.keys = ["ArrowRight", "ArrowRight", "u", "ArrowUp", "ArrowDown", "o", "ArrowDown"].map(press);
            seen.backgrounds = [background(), press("t") && background()];
            return seen;"#
        ),
    );
    let listing = std::fs::read_to_string(build.join("left.resid")).unwrap();
    assert_eq!(seen["source"], PRICE.trim_end());
    assert_eq!(seen["residual"], listing.trim_end());
    assert_eq!(seen["images"], 0);
    assert_eq!(seen["values"], json!([["19"], ["119"]]));

    assert_mentions(
        &seen["folded"]["details"],
        &["tax_rate(3)", "known", "= 19", "beta"],
    );
    assert_eq!(seen["waiting"]["source"], "units * (100 + rate)");
    assert_eq!(seen["waiting"]["residual"], "units * 119");
    assert_mentions(
        &seen["waiting"]["details"],
        &["WAITS FOR", "effect(args.count)", "rebuild"],
    );
    assert_eq!(seen["linked"]["source"], "args.count()");

    let keys = seen["keys"].as_array().unwrap().iter();
    let selected: Vec<_> = keys.map(|it| it["source"].as_str().unwrap()).collect();
    let (product, binding) = ("units * (100 + rate)", "Int total = units * (100 + rate);");
    let before = "Int units = args.count();";
    assert_eq!(
        selected[..6],
        [product, "units", product, before, binding, binding]
    );
    assert!(
        selected[6].starts_with("Int closure(Int) twice"),
        "{selected:?}"
    );
    assert_ne!(seen["backgrounds"][0], seen["backgrounds"][1]);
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
    let seen = browse(
        &Scratch::built(&source, &["--profile", "check"]),
        r#"press("/"); enter("f2400"); press("ArrowDown"); press("ArrowRight");
        return { ...press("ArrowRight"), inView: selectionIsInView(), laidOut: linesLaidOut() };"#,
    );
    assert_eq!(seen["source"], "n + 2 * 2400");
    assert_eq!(seen["residual"], "n + 4800");
    assert_eq!(seen["inView"], true);
    assert!(seen["laidOut"].as_u64().unwrap() < 2000, "{seen}");
}

//! The page and `resid-why --json` say the same of every node of every fixture.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use resid_test_support::{Runs, Scratch, repository};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::graph_tool;

/// A browser has the same deadline as any other process of a test.
const PAGES_PER_BROWSER: usize = 5;

/// Fills the details as an address does, but spares the browser an entry of history for each node.
const SHOW: &str = "window.show = (id) => present(async () => ({ content: await reportView(await reportOn(id)) }));";

fn sources_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let sources = paths.flat_map(|path| match path.extension() {
        None if path.is_dir() => sources_under(&path),
        Some(extension) if extension == "resid" => vec![path],
        _ => Vec::new(),
    });
    sources.collect()
}

/// The reports that a page holds.
fn reports_in(page: &str) -> Vec<Value> {
    let blocks = page.split(r#"<script type="text/plain">"#).skip(1);
    let reports = blocks.flat_map(|block| {
        let packed = STANDARD.decode(block.split_once('<').unwrap().0).unwrap();
        let json = miniz_oxide::inflate::decompress_to_vec(&packed).unwrap();
        nodes_of(serde_json::from_slice(&json).unwrap())
    });
    reports.collect()
}

fn nodes_of(mut answer: Value) -> Vec<Value> {
    std::mem::take(answer["nodes"].as_array_mut().unwrap())
}

/// The reports of `resid-why`, without the flat lists for which the page has its tree. It is asked
/// backwards, so that an answer that depends on an earlier question shows. The library's nodes are
/// left out, as they are the same in each program that imports it.
fn reports_of_the_tool(build: &Scratch) -> Vec<Value> {
    let graph = resid_graph::Graph::open(&resid_graph::graph_path(&build.join("app"))).unwrap();
    let own = graph.ids().rev().filter(|&node| !graph.is_in_library(node));
    let ids = Vec::from_iter(own.map(|node| node.0.to_string()));
    let mut why = build.tool("resid-why");
    why.args(["app", "--json", "--max", "1000000"]);
    for some in ids.chunks(1000) {
        why.arg("--node").arg(some.join(","));
    }
    let mut reports = nodes_of(serde_json::from_str(&why.run().success()).unwrap());
    for report in &mut reports {
        for outcome in report["outcomes"].as_array_mut().unwrap() {
            outcome.as_object_mut().unwrap().remove("known");
        }
    }
    reports.reverse();
    reports
}

/// What the page must show of a report.
fn summary(report: &Value) -> Value {
    let map = |list: &Value, item: &dyn Fn(&Value) -> Value| {
        Value::from_iter(list.as_array().into_iter().flatten().map(item))
    };
    let ids = |list: &Value| map(list, &|it| it["id"].clone());
    let after = |start: &str, text: &Value| {
        let text = format!("{start}{}", text.as_str()?);
        // Pairs of backticks become a typeface.
        let marks = text.matches('`').count() / 2 * 2;
        Some(text.replacen('`', "", marks))
    };
    let cause = |it: &Value| {
        let sentences = [after("", &it["why"]), after("To fold it: ", &it["advice"])];
        json!([sentences, ids(&it["chain"])])
    };
    let outcome = |it: &Value| {
        json!({
            "body": it["body"].as_str().map(|body| format!("in {body}")),
            "remarks": map(&it["remarks"], &|remark| after("", remark).into()),
            "made_from": ids(&it["made_from"]),
            "calls": ids(&it["calls"]),
            "causes": map(&it["causes"], &cause),
        })
    };
    json!({
        "text": report["text"],
        "errors": map(&report["errors"], &Value::clone),
        "outcomes": map(&report["outcomes"], &outcome),
    })
}

/// Compares the data of each page, and what Chromium makes of it, for these folders of `fixtures/`.
fn assert_agreement(is_chosen: impl Fn(&str) -> bool) {
    let folders = repository().join("fixtures").read_dir().unwrap();
    let folders = folders.map(Result::unwrap);
    let folders = folders.filter(|it| is_chosen(it.file_name().to_str().unwrap()));
    let sources = Vec::from_iter(folders.flat_map(|folder| sources_under(&folder.path())));
    assert!(!sources.is_empty());
    for some in sources.chunks(PAGES_PER_BROWSER) {
        let mut browser = Browser::start();
        some.iter().for_each(|it| assert_agrees(&mut browser, it));
    }
}

fn assert_agrees(browser: &mut Browser, source: &Path) {
    let build = Scratch::default();
    // Only a debug build knows of copies, and only a check build keeps a program with errors.
    for profile in ["debug", "check"] {
        let flags = ["--profile", profile, "-o", "app"];
        if build.tool("residc").arg(source).args(flags).run().status == 0 {
            break;
        }
    }
    graph_tool(&build, &["--html", "app.html"]).success();
    let expected = reports_of_the_tool(&build);
    let page = std::fs::read_to_string(build.join("app.html")).unwrap();
    let held = reports_in(&page);
    let ids = Vec::from_iter(
        expected
            .iter()
            .map(|it| it["id"].as_u64().unwrap() as usize),
    );

    let (before, after) = page.rsplit_once("</script>").unwrap();
    browser.open(&build.write("driven.html", format!("{before}{SHOW}</script>{after}")));
    let shown = browser.evaluate(&format!("summaries({ids:?})"));
    for (position, (&id, report)) in ids.iter().zip(&expected).enumerate() {
        assert_eq!(&held[id], report, "{source:?}");
        assert_eq!(shown[position], summary(report), "#{id} of {source:?}");
    }
}

/// The folders that have a test of their own, so that the tests can run side by side.
const LARGE: [&str; 2] = ["programs", "language"];

#[test]
fn on_the_programs() {
    assert_agreement(|folder| folder == LARGE[0]);
}

#[test]
fn on_the_language() {
    assert_agreement(|folder| folder == LARGE[1]);
}

#[test]
fn on_all_other_fixtures() {
    assert_agreement(|folder| !LARGE.contains(&folder));
}

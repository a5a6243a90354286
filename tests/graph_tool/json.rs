//! The stable form for scripts.

use object::{Object, ObjectSymbol};
use resid_test_support::{Fixture, Scratch, marked_line};
use serde_json::json;
use std::collections::BTreeSet;

use crate::{PRICE, named};

const REQUIRED: &str = "id kind type knowledge deps effects capabilities span hash";
const OPTIONAL: &str = "name value def seq provider derive docs reason facts lowered location";

#[test]
fn every_node_has_the_promised_form() {
    let build = Fixture::named("programs/core/calculator").build(&[]);
    let graph = build.graph();
    let image = std::fs::read(build.join("app")).unwrap();
    let binary = object::read::elf::ElfFile64::<object::Endianness>::parse(&*image).unwrap();
    for (id, node) in graph["nodes"].as_array().unwrap().iter().enumerate() {
        let fields = node.as_object().unwrap();
        let is_promised = |key| {
            REQUIRED
                .split(' ')
                .chain(OPTIONAL.split(' '))
                .any(|it| it == key)
        };
        assert!(
            REQUIRED.split(' ').all(|key| fields.contains_key(key)),
            "{node}"
        );
        assert!(fields.keys().all(|key| is_promised(key.as_str())), "{node}");
        assert_eq!(node["id"], id);
        assert_eq!(
            node["knowledge"] == "known",
            node["value"].is_string(),
            "{node}"
        );
        assert_eq!(
            node["knowledge"] == "known",
            node["reason"].is_null(),
            "{node}"
        );
        assert_eq!(node["hash"].as_str().unwrap().len(), 64);
        for range in node["lowered"].as_array().into_iter().flatten() {
            let symbol = binary.symbol_by_name(range["symbol"].as_str().unwrap());
            assert!(range["start"].as_u64() < range["end"].as_u64(), "{node}");
            assert!(
                range["end"].as_u64().unwrap() <= symbol.unwrap().size(),
                "{node}"
            );
        }
    }
}

#[test]
fn nodes_say_what_the_compiler_knew() {
    let graph = Scratch::built(PRICE, &[]).graph();
    let hash = blake3::hash(PRICE.as_bytes()).to_string();
    assert_eq!(
        graph["source"],
        json!([{ "path": "app.resid", "hash": hash }])
    );
    assert_eq!(
        named(&graph, "fn", "tax_rate")["docs"],
        "The tax of a region, in percent."
    );

    let call = named(&graph, "call", "tax_rate");
    let line = marked_line(PRICE, "@rate");
    assert_eq!(call["value"], "19");
    assert_eq!(call["span"], json!([0, line, 16, line, 27]));
    assert_eq!(call["def"], named(&graph, "fn", "tax_rate")["id"]);
    let beta = json!({ "from": call["id"], "rule": "beta" });
    assert!(
        graph["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|node| node["derive"] == beta)
    );

    let count = named(&graph, "mcall", "count");
    assert_eq!(
        count["reason"],
        json!({ "kind": "effect", "detail": "args.count" })
    );
    assert_eq!(count["capabilities"], json!(["args"]));
    let units = named(&graph, "bind", "units");
    assert_eq!(
        units["reason"],
        json!({ "kind": "unknown", "dep": count["id"] })
    );
    assert_eq!(units["location"]["symbol"], "main");
}

#[test]
fn generic_copies_and_replaced_instances_say_where_they_came_from() {
    let source = r#"type Tile = { Int edge; };
        Str tile_text(Tile tile) { return "tile"; }
        Show(Tile) = tile_text; // @instance
        Int backwards(Int a, Int b) { return b - a; }
        T same(T value) { return value; } // @generic
        Int main() {
            println(f"{same(Tile {.edge = rt 1})}");
            return compare(rt 1, 1, using = backwards); // @using
        }"#;
    let scratch = Scratch::default();
    scratch.compile(source, &["--profile", "check"]).success();
    let graph = scratch.graph();
    let origin_lines = |rule: &str| -> BTreeSet<usize> {
        let nodes = graph["nodes"].as_array().unwrap();
        let edges = nodes.iter().map(|node| &node["derive"]);
        let origins = edges
            .filter(|edge| edge["rule"] == rule)
            .map(|edge| &nodes[edge["from"].as_u64().unwrap() as usize]);
        origins
            .map(|node| node["span"][1].as_u64().unwrap() as usize)
            .collect()
    };
    let line = |marker| marked_line(source, marker);
    assert_eq!(origin_lines("instantiate"), [line("@generic")].into());
    assert_eq!(
        origin_lines("replaces"),
        [line("@instance"), line("@using")].into()
    );
}

//! The graph file: standard CBOR, the same on each build, and all of the graph.

use std::fs;

use ciborium::Value as Cbor;
use resid_graph::{FileError, Graph, Kind, NodeId, Value};
use resid_test_support::Fixture;

use crate::build::Build;

fn entry<'a>(map: &'a Cbor, key: &str) -> &'a Cbor {
    let mut entries = map.as_map().unwrap().iter();
    &entries.find(|(it, _)| it.as_text() == Some(key)).unwrap().1
}

/// The numbers of a column, read as `docs/graph.md` says.
fn column(column: &Cbor) -> Vec<usize> {
    let [width, bytes] = &column.as_array().unwrap()[..] else {
        panic!("{column:?} is no column");
    };
    let width = width.as_integer().unwrap().try_into().unwrap();
    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    bytes
        .as_bytes()
        .unwrap()
        .chunks(width)
        .map(number)
        .collect()
}

fn encoded(graph: &Graph) -> Vec<u8> {
    let mut bytes = Vec::new();
    let hash = graph.encode_to(&mut bytes).unwrap().hash;
    assert_eq!(blake3::hash(&bytes), hash);
    bytes
}

#[test]
fn a_plain_decoder_reads_one_item_that_agrees_with_the_json() {
    let scratch = Fixture::named("programs/first/loan").build(&[]);
    let bytes = fs::read(scratch.join("app.resid-graph.cbor")).unwrap();
    let mut rest = &bytes[..];
    let file: Cbor = ciborium::from_reader(&mut rest).unwrap();
    assert_eq!((rest.len(), entry(&file, "version")), (0, &3.into()));
    let checksum = blake3::hash(&bytes[..bytes.len() - 32]);
    assert_eq!(
        entry(&file, "checksum").as_bytes().unwrap(),
        checksum.as_bytes()
    );

    let forms = entry(&file, "forms").as_array().unwrap();
    let kinds = column(entry(entry(&file, "nodes"), "form")).into_iter();
    let kinds = Vec::from_iter(kinds.map(|form| entry(&forms[form], "kind").as_text().unwrap()));
    assert_eq!(kinds, crate::build::each(&scratch.graph()["nodes"], "kind"));
}

#[test]
fn each_build_gives_the_same_bytes_and_reading_loses_none_of_them() {
    for fixture in Fixture::all("programs") {
        let [first, second] = [(); 2].map(|()| fixture.build(&[]));
        let paths = [&first, &second].map(|build| build.join("app.resid-graph.cbor"));
        let bytes = fs::read(&paths[0]).unwrap();
        assert!(bytes == fs::read(&paths[1]).unwrap(), "{fixture:?}");
        assert!(
            bytes == encoded(&Graph::open(&paths[0]).unwrap()),
            "{fixture:?}"
        );
    }
}

#[test]
fn equal_subgraphs_hash_alike_and_no_others() {
    let build = Build::checked(
        "Int f(Int x, Int y) { return (x + 1) * (x + 1) * (x + 2) * (y + 1) * (x - 1); }
         Int(8) g(Int(8) x) { return (x + 1); }
         Int main() { return 0; }",
    );
    let graph = Graph::open(&build.graph_path()).unwrap();
    let is_sum = |&node: &NodeId| graph.kind(node) == Kind::Paren && graph.derive(node).is_none();
    let all = graph.node_hashes();
    let mut hashes = Vec::from_iter(graph.ids().filter(is_sum).map(|it| all[it.index()]));
    assert_eq!((hashes.len(), hashes[0]), (6, hashes[1]));
    hashes.sort();
    hashes.dedup();
    assert_eq!(hashes.len(), 5);
}

#[test]
fn an_opened_graph_can_be_changed_and_keeps_shared_values_shared() {
    let build = Build::checked("Int main() { return 1 + 2; }");
    let mut graph = Graph::open(&build.graph_path()).unwrap();
    let (saved, span) = (NodeId(0), graph.span(NodeId(0)));
    let added = graph.add_parsed(Kind::List, None, &[saved], span);
    let doubled = |value: Value, _| Value::list([value.clone(), value]);
    graph.set_value(added, (0..100).fold(Value::text("leaf"), doubled));
    graph.set_def(saved, Some(added));
    let reopened = Graph::open(&build.scratch.write("other", encoded(&graph))).unwrap();
    assert_eq!(
        (reopened.def(saved), reopened.operands(added)),
        (Some(added), &[saved][..])
    );
    let innermost = (0..100).fold(reopened.value(added).unwrap(), |value, _| &value.parts()[1]);
    assert_eq!(*innermost, Value::text("leaf"));
}

#[test]
fn a_later_format_is_told_from_damage() {
    let build = Build::checked("Int main() { return 0; }");
    let mut bytes = fs::read(build.graph_path()).unwrap();
    let version = bytes.windows(7).position(|key| key == b"version").unwrap() + 7;
    bytes[version] += 1;
    let open = |bytes: &[u8]| Graph::open(&build.scratch.write("other", bytes));
    assert!(matches!(open(&bytes), Err(FileError::Checksum)));
    crate::fuzz::reseal(&mut bytes);
    assert!(matches!(open(&bytes), Err(FileError::Newer(4))));
}

//! The formatters.

use std::collections::BTreeSet;

use object::{Object, ObjectSymbol};
use regex::Regex;
use resid_graph::{AnchorKind, Graph, graph_path};
use resid_test_support::{Fixture, Host, Runs, Scratch, marked_line};

use crate::session;

/// Long values are cut at different places, so only their starts are compared.
const COMPARED: usize = 150;

/// Each `name = value` in a text, without the type that lldb puts first. It ends at a closure's
/// captures, since only resid-debug lists those that are constants.
pub fn variables(text: &str) -> BTreeSet<String> {
    let pattern = Regex::new(r"(?m)^(?:\(.*?\) )?(\w+ = .*?(?:<lambda at .*?>|$))").unwrap();
    let found = pattern.captures_iter(text);
    found
        .map(|it| it[1].chars().take(COMPARED).collect())
        .collect()
}

/// A breakpoint on each statement that has code, for resid-debug, gdb and lldb.
fn every_statement(build: &Scratch) -> [BTreeSet<String>; 3] {
    let graph = Graph::open(&graph_path(&build.join("app"))).unwrap();
    let image = std::fs::read(build.join("app")).unwrap();
    let binary = object::read::elf::ElfFile64::<object::Endianness>::parse(&*image).unwrap();
    let address_of = |name: &str| binary.symbol_by_name(name).unwrap().address() as i64;
    let [mut own, mut gdb, mut lldb] = Default::default();
    for code in (0..graph.code_count()).map(|index| graph.code(index)) {
        for anchor in code
            .anchors
            .iter()
            .filter(|it| it.kind != AnchorKind::FoldedCall)
        {
            let address = address_of(&code.symbol) + i64::from(anchor.offset);
            let path = &graph.source(graph.span(anchor.node).file).path;
            let at = graph.position(anchor.node);
            BTreeSet::insert(&mut own, format!("break {path}:{}:{}", at.line, at.column));
            let distance = address - address_of("_start");
            BTreeSet::insert(&mut gdb, format!("break *((char *) _start + {distance})"));
            BTreeSet::insert(&mut lldb, format!("breakpoint set -s app -a {address}"));
        }
    }
    [own, gdb, lldb]
}

/// Compares all variables at each of the first stops that are not in compile-time frames.
fn assert_agree(name: &str, flags: &[&str], stops: usize) {
    let fixture = Fixture::named(name);
    let build = fixture.build(flags);
    let [own, gdb, lldb] = every_statement(&build);
    let run = format!("run {}", fixture.arguments().join(" "));

    let mut commands: Vec<_> = own.iter().map(String::as_str).chain([&*run]).collect();
    commands.extend(["info args", "info locals", "continue"].repeat(stops));
    let printed = build.debug(&commands).stdout;
    let headings = Regex::new(r"(?m)^Breakpoint \d+, ").unwrap();
    let is_real = |stop: &&str| !stop.lines().next().unwrap().ends_with("[compile time]");
    let real = headings.split(&printed).skip(1).take(stops).filter(is_real);
    let expected: Vec<_> = real.map(variables).collect();
    assert!(expected.len() > 10, "{printed}");

    for (host, breakpoints) in [(Host::Gdb, gdb), (Host::Lldb, lldb)] {
        let look = host.pick(&["info args", "info locals"][..], &["frame variable"]);
        let breakpoints = breakpoints.iter().map(String::as_str);
        let mut commands: Vec<_> = breakpoints.chain([&*run]).collect();
        commands.extend(
            [&["MARK"], look, &["MARK", "continue"]]
                .concat()
                .repeat(expected.len()),
        );
        let sections = session(host, &build, &commands);
        assert_eq!(sections.len(), 2 * expected.len());
        for (stop, (shown, expected)) in sections.iter().step_by(2).zip(&expected).enumerate() {
            assert_eq!(&variables(shown), expected, "{host:?}, stop {stop}");
        }
    }
}

#[test]
fn values_of_every_kind_agree_at_each_statement() {
    assert_agree("dwarf/values", &[], 60);
}

#[test]
fn copies_and_tail_calls_agree_at_each_statement() {
    assert_agree("dwarf/copies", &[], 40);
    assert_agree("dwarf/tail_calls", &[], 40);
}

#[test]
fn whole_programs_agree_at_each_statement() {
    assert_agree("programs/first/shipping", &[], 150);
    assert_agree("programs/core/thermometer", &[], 150);
    assert_agree("programs/extended/key_exchange", &["--no-reduce"], 60);
}

#[test]
fn collections_that_share_storage_show_whole() {
    let fixture = Fixture::named("dwarf/shared");
    let build = fixture.build(&[]);
    let stop = fixture.break_at("@end");
    let own = build.debug(&[&stop, "run", "info locals"]).stdout;
    for text in [
        "slice = [2, 3, 7, 7, ",
        "patched = [-1, -2, 2, 30, 7, 7, ",
        "rest = \"3456789é0123",
        "joined = \"<<3456789é0123",
        "8: \"eight\"",
    ] {
        assert!(own.contains(text), "`{text}` is not in {own}");
    }
    for host in Host::BOTH {
        let locals = host.pick("info locals", "frame variable");
        let shown = session(host, &build, &[&stop, "run", "MARK", locals]);
        assert_eq!(variables(&shown[0]), variables(&own), "{host:?}");
    }
}

#[test]
fn huge_moved_and_damaged_values_are_summarised() {
    let fixture = Fixture::named("dwarf/large");
    let build = fixture.build(&[]);
    let moved = format!(
        "old = <moved at line {}>",
        marked_line(&fixture.source(), "@move")
    );
    for host in Host::BOTH {
        let locals = host.pick("info locals", "frame variable");
        let element = host.pick(
            "output million.data[999999]",
            "frame variable million[999999]",
        );
        let damage = host.pick(
            "set var million.len = 1L << 44",
            "expr million.len = 1L << 44",
        );
        let stop = fixture.break_at("@end");
        let commands = [
            &*stop, "run", "MARK", locals, "MARK", element, "MARK", damage, locals,
        ];
        let shown = session(host, &build, &commands);
        assert!(shown[0].len() < 2000, "{}", shown[0]);
        for text in ["million = [1, 2, 3, 7, 7, ", "7, ...]", "abab\"...", &moved] {
            assert!(shown[0].contains(text), "{host:?} lacks `{text}`");
        }
        assert!(shown[1].trim_end().ends_with('7'), "{}", shown[1]);
        assert!(shown[2].contains("million = <unreadable: "), "{}", shown[2]);
        assert!(shown[2].contains("seed = [1, 2, 3]"), "{}", shown[2]);
    }
}

#[test]
fn gdb_gives_a_front_end_children_on_demand() {
    let fixture = Fixture::named("dwarf/large");
    let build = fixture.build(&[]);
    let requests = [
        &Host::Gdb.load_plugin(),
        &fixture.break_at("@end"),
        "-enable-pretty-printing",
        "-exec-run",
        "-var-create list * million",
        "-var-list-children --all-values list 2 4",
    ];
    let mut gdb = resid_test_support::command("gdb");
    gdb.args(["--nx", "--interpreter=mi"])
        .arg(build.join("app"));
    let printed = gdb
        .run_with_input((requests.join("\n") + "\n").as_bytes())
        .success();
    let child = Regex::new(r#"exp="(\[\d+\])",numchild="0",value="(\d+)""#).unwrap();
    let children = child
        .captures_iter(&printed)
        .map(|it| format!("{} {}", &it[1], &it[2]));
    assert_eq!(
        children.collect::<Vec<_>>(),
        ["[2] 3", "[3] 7"],
        "{printed}"
    );
}

//! Random programs over random types, rich in sharing: they update values at any depth, keep and
//! read the old versions, and leave early by `return`, `?`, `break` and aborts.
//!
//! A program is a few types and functions, named after its seed, and an entry that turns three
//! numbers into text. Programs know nothing of each other, so many can share one file and one build.
//! Invariant: each ends soon. Calls are charged to an allowance, and values grow only by addition.

mod expressions;
mod statements;
mod types;
mod updates;
mod writer;

use writer::Writer;

const PRELUDE: &str = r#"type Byte = UInt(8);
type Tree = Leaf(Int) | Node(Forest);
type Forest = List(Tree);
Int weigh(Tree tree, Int depth) {
    return match tree {
        Leaf(n) => n & 255,
        Node(kids) => depth == 0 || kids.len() == 0 ? kids.len()
            : kids.len() + 3 * weigh(kids[0], depth - 1) + 5 * weigh(kids[kids.len() - 1], depth - 1),
    };
}
Str tree_text(Tree tree) { return f"<{weigh(tree, 3)}>"; }
Show(Tree) = tree_text;
Str seen(Str text) { return text.len() <= 40 ? text : f"{text.len()}#{hash(text)}"; }
Map(Int, V) by_number(Map(Int, V) m, Int n, V v) { return n <= 0 ? m : by_number(m.insert(n, v), n - 1, v); }
Map(Str, V) by_text(Map(Str, V) m, Int n, V v) { return n <= 0 ? m : by_text(m.insert(f"{n}", v), n - 1, v); }
Set(Int) numbers(Set(Int) s, Int n) { return n <= 0 ? s : numbers(s.insert(n), n - 1); }
Void report(Int seed, Str closure() run) {
    Result(Str, RegionError) outcome = spawn () { return (rt run)(); };
    println(f"{seed}: {outcome}");
}
Void try_inputs(Int seed, Str closure(Int, Int, Int) program) {
    for (Int n in 0..4) { report(seed, lambda() { program(n, 7 - 3 * n, n * n * 21 + 2) }); }
}
"#;

/// Whether programs may abort. Those that may also catch aborts.
#[derive(Clone, Copy, PartialEq)]
pub enum Aborts {
    Never,
    Sometimes,
}

/// One file with the programs of these seeds. It runs each once on known numbers, which is work for
/// the evaluator unless the program prints or spawns, and then on several that are not known.
pub fn batch(seeds: impl Iterator<Item = u64>, aborts: Aborts) -> String {
    let (mut programs, mut calls) = (String::new(), String::new());
    for seed in seeds {
        programs += &Writer::new(seed, aborts == Aborts::Sometimes).program();
        calls += &format!(
            "    report({seed}, lambda() {{ p{seed}(2, 1, 86) }});\n    \
             try_inputs(rt {seed}, rt lambda(a, b, c) {{ p{seed}(a, b, c) }});\n"
        );
    }
    format!(
        "{PRELUDE}{programs}Int main() {{\n{calls}    println(\"all cases ran\");\n    return 0;\n}}\n"
    )
}

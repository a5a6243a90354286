//! Random runs of reads, updates, pushes and pops on one list, which test what code remembers of it.
//!
//! Few indices are in play, so they meet often. In a template `$I` is one, `$V` a value and `@` the list.

use fastrand::Rng;
use std::fmt::Write;

const FUNCTIONS: usize = 24;
const STEPS: usize = 12;

const INDICES: &[&str] = &["0", "1", "2", "2", "i", "i", "@.len() - 1"];
const VALUES: &[&str] = &["7", "i", "seen", "seen + 1", "@[$I]", "@[$I]", "@.len()"];
const UPDATES: &[&str] = &[
    "@.with($I, $V)",
    "@.with($I, $V)",
    "@.concat([$V])",
    "@.concat([$V]).concat([$V])",
    "@[..@.len() - 1].concat([$V])",
    "@[..2].concat([$V])",
    "@[..i].concat([$V]).concat([$V])",
    "@[1..].concat([$V])",
    "@.grow(1, $V)",
    "$V > 5 ? @.concat([$V]) : @.with($I, $V)",
];

fn filled(random: &mut Rng, templates: &[&str], list: &str) -> String {
    let mut text = random.choice(templates).unwrap().to_string();
    for (mark, choices) in [("$V", VALUES), ("$I", INDICES)] {
        while text.contains(mark) {
            text = text.replacen(mark, random.choice(choices).unwrap(), 1);
        }
    }
    text.replace('@', list)
}

fn function(random: &mut Rng, number: usize) -> String {
    let mut text = format!("Str f{number}(List(Int) l0, Int i, Int s0, Int rounds) {{\n");
    text += "    if (rounds == 0) { return f\"{l0} {s0}\"; }\n";
    let mut reads = 0;
    for step in 0..STEPS {
        let (list, seen) = (format!("l{step}"), format!("s{reads}"));
        let mut next = |templates| filled(random, templates, &list).replace("seen", &seen);
        let (read, update) = (next(VALUES), next(UPDATES));
        reads += 1;
        writeln!(text, "    Int s{reads} = ({seen} * 3 + {read}) % 1009;").unwrap();
        writeln!(text, "    List(Int) l{} = {update};", step + 1).unwrap();
    }
    text + &format!("    return f{number}(l{STEPS}, i, s{reads}, rounds - 1);\n}}\n")
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = String::from_iter((0..FUNCTIONS).map(|number| function(&mut random, number)));
    text += "Int main() {\n";
    for number in 0..FUNCTIONS {
        // The last index is out of bounds.
        for index in [1, 2, 40] {
            let call = format!("f{number}([rt 4, 5, 6], rt {index}, rt 1, rt 3)");
            let name = format!("r{number}_{index}");
            writeln!(
                text,
                "    Result(Str, RegionError) {name} = spawn () {{ return {call}; }};"
            )
            .unwrap();
            writeln!(text, "    println(f\"{name}: {{{name}}}\");").unwrap();
        }
    }
    text + "    println(\"all cases ran\");\n    return 0;\n}\n"
}

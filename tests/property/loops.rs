//! Random tail loops over lists, which test the checks that facts discharge. Each loop comes with two
//! others, which give a number and a list, and all three call each other. Counters stray to the ends of their lists and of `Int`.
//!
//! In a template `$N` is a number, `$L` a list and `$C` a condition; `$n` and `$l` are variables.

use fastrand::Rng;
use std::fmt::Write;

const FUNCTIONS: usize = 12;
const CALLS: usize = 6;

const PRELUDE: &str = "\
type Ints = List(Int);
type Cursor = { Ints items; Int at; };
Cursor moved(Cursor c) { return c.at >= c.items.len() ? c : Cursor {.at = c.at + 1, .items = c.items}; }
Int top(Ints xs) { return xs[xs.len() - 1]; }
Ints pop(Ints xs) { return xs[..xs.len() - 1]; }
Ints same(Ints xs) { return xs; }
Ints longer(Ints xs, Ints ys) { if (xs.len() > ys.len()) { return xs; } return ys; }
Int lesser(Int a, Int b) { if (a < b) { return a; } return b; }
Int total(Ints xs, Int at, Int sum) { if (at >= xs.len()) { return sum; } return total(xs, at + 1, sum ^ xs[at]); }
Ints zeroed(Ints xs, Int at) { if (at < 0 || at >= xs.len()) { return xs; } return zeroed(xs.with(at, 0), at - 2); }
";

const CONSTANTS: &[&str] = &["0", "0", "1", "1", "2", "3", "(-1)"];
const EXTREMES: &[&str] = &[
    "281474976710656",
    "4611686018427387904",
    "9223372036854775806",
    "(-9223372036854775807)",
];
const NUMBERS: &[&str] = &[
    "$n",
    "$n",
    "$n + 1",
    "$n + 1",
    "$n - 1",
    "$n + $N",
    "$n - $N",
    "$n * $N",
    "$n * 65536",
    "$n / 2",
    "$n % 3",
    "$N / $n",
    "$N % $n",
    "$n >> 1",
    "$n << 31",
    "$n & 3",
    "$l.len()",
    "$l.len() - 1",
    "$l.len() - $n",
    "$l[$n]",
    "$l[$N]",
    "top($L)",
    "lesser($N, $N)",
    "total($L, 0, 0)",
    "$C ? $N : $N",
    "min($n, $N)",
    "max($n, $N)",
    "-$n",
    "$N % $l.len()",
    "$N & $l.len()",
    "i64(u8($n))",
    "i64(wrapping_i8($N))",
    "moved(Cursor {.items = $l, .at = $n}).at",
    "GROUP_number(fuel - 2, $l, $l, $n, $N)",
    "GROUP_number(fuel - 2, xs, ys, i, j)",
];
const LISTS: &[&str] = &[
    "$l",
    "$l",
    "pop($l)",
    "pop($L)",
    "$l[..$N]",
    "$l[$N..]",
    "$L.concat([$N])",
    "$l.with($n, $N)",
    "$L.with(0, $N)",
    "same($L)",
    "longer($L, $L)",
    "zeroed($L, $n)",
    "$C ? $L : $L",
    "$l[$n..$n]",
    "$l.grow($n % 3, 1)",
    "$l.concat($l[..2])",
    "GROUP_list(fuel - 2, $l, $L, $n, $n)",
    "GROUP_list(fuel - 2, xs, ys, i, j)",
];
const CONDITIONS: &[&str] = &[
    "$n < $N",
    "$n <= $N",
    "$n > $N",
    "$n >= $N",
    "$n == $N",
    "$n != $N",
    "$n < $l.len()",
    "$n <= $l.len()",
    "$n >= $l.len()",
    "$n == $l.len()",
    "$l.len() != $l.len()",
    "$n >= 0",
    "$n < 0",
    "$C && $C",
    "$C || $C",
    "!$C",
];
const NEXT_ROUND: &str = "return SELF(fuel - 1, $L, $L, $N, $N);";
const STATEMENTS: &[&str] = &[
    "Int NUMBER = $N;",
    "Ints LIST = $L;",
    "Ints LIST = pop($l);",
    "if ($C) { return RESULT; }",
    "if (i == xs.len()) { return RESULT; }",
    "if (i < xs.len() && j < 3) { return SELF(fuel - 1, xs, ys, i + 1, j + xs[i]); }",
    "assert($C || $C);",
    "if ($C) { NEXT }",
    "if (i < xs.len()) { println(f\"{xs[i]}\"); }",
    "if (j >= 0 && j <= ys.len()) { println(f\"{ys[j]}\"); }",
    "if (fuel > 2) { return SELF(fuel - 1, xs, ys, i - 2, j * 1073741824); }",
    "println(f\"{i / 2} {j % 3} {j * 4096}\");",
    "if ($C) { println(f\"{$N}\"); } else { println(f\"{top($l)}\"); }",
    "for (Int COUNTER in ($n % 4)..lesser($l.len(), $N)) { println(f\"{$l[COUNTER]}\"); }",
    "for (Int COUNTER in 0..=$l.len()) { if ($C) { break; } println(f\"{$l[COUNTER]}\"); }",
];

struct Generator {
    rng: Rng,
    numbers: Vec<String>,
    lists: Vec<String>,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.rng.choice(choices).unwrap()
    }

    fn expand(&mut self, template: &str, depth: usize) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            let inner = match hole {
                "N" if self.rng.u8(..4) == 0 => self.constant(),
                "N" if depth > 0 => self.pick(NUMBERS),
                "L" if depth > 0 => self.pick(LISTS),
                "C" if depth > 0 => self.pick(CONDITIONS),
                "C" => CONDITIONS[0],
                _ => {
                    let is_number = hole.eq_ignore_ascii_case("n");
                    let variables = if is_number {
                        &self.numbers
                    } else {
                        &self.lists
                    };
                    text = text + self.rng.choice(variables).unwrap() + rest;
                    continue;
                }
            };
            let inner = self.expand(inner, depth.saturating_sub(1));
            write!(text, "({inner}){rest}").unwrap();
        }
        text
    }

    fn constant(&mut self) -> &'static str {
        let is_extreme = self.rng.u8(..6) == 0;
        self.pick(if is_extreme { EXTREMES } else { CONSTANTS })
    }

    /// Three loops, and an entry that starts one with known counters or with any.
    fn group(&mut self, name: &str) -> String {
        let mut text = self.function("Str", "GROUP_round", "f\"{$N} {$L}\"");
        text += &self.function("Int", "GROUP_number", "$N");
        text += &self.function("Ints", "GROUP_list", "$L");
        let starts = [
            "a",
            "xs.len()",
            "xs.len() - 1",
            "a & 3",
            "b & 0",
            "0",
            "rt 0",
        ];
        let (i, j) = (self.pick(&starts), self.pick(&starts));
        writeln!(
            text,
            "Str GROUP(Ints xs, Ints ys, Int a, Int b) {{ return GROUP_round(rt 5, xs, ys, {i}, {j}); }}"
        )
        .unwrap();
        text.replace("GROUP", name)
    }

    fn function(&mut self, ty: &str, name: &str, result: &str) -> String {
        self.numbers = vec!["i".into(), "j".into()];
        self.lists = vec!["xs".into(), "ys".into()];
        let last = self.expand(result, 0);
        let mut text = format!(
            "{ty} {name}(Int fuel, Ints xs, Ints ys, Int i, Int j) {{\n    \
             if (fuel <= 0) {{ return {last}; }}\n"
        );
        for position in 0..self.rng.usize(1..5) {
            let (template, depth) = (self.pick(STATEMENTS), self.rng.usize(1..3));
            let filled = template
                .replace("NEXT", NEXT_ROUND)
                .replace("RESULT", result);
            let mut named = self.expand(&filled, depth);
            let variable = format!("v{position}");
            for placeholder in ["NUMBER", "LIST", "COUNTER"] {
                named = named.replace(placeholder, &variable);
            }
            writeln!(text, "    {named}").unwrap();
            if template.contains("NUMBER") {
                self.numbers.push(variable);
            } else if template.contains("LIST") {
                self.lists.push(variable);
            }
        }
        writeln!(text, "    {}\n}}", self.expand(NEXT_ROUND, 1)).unwrap();
        text.replace("SELF", name)
    }

    fn list(&mut self) -> String {
        let elements: Vec<_> = (0..self.rng.usize(1..9)).map(|_| self.constant()).collect();
        // One that is built at run time is unshared, and so is updated in place.
        format!("[rt {}]", elements.join(", "))
    }

    fn call(&mut self, name: &str, case: usize) -> String {
        let (xs, ys, a, b) = (self.list(), self.list(), self.constant(), self.constant());
        let outcome = format!("{name}_{case}");
        format!(
            "    Result(Str, RegionError) {outcome} = spawn () {{ return {name}({xs}, {ys}, rt {a}, rt {b}); }};\n    \
             println(f\"{outcome}: {{{outcome}}}\");\n"
        )
    }
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        numbers: Vec::new(),
        lists: Vec::new(),
    };
    let (mut functions, mut calls) = (String::new(), String::new());
    for name in (0..FUNCTIONS).map(|index| format!("f{index}")) {
        functions += &generator.group(&name);
        calls.extend((0..CALLS).map(|case| generator.call(&name, case)));
    }
    format!(
        "{PRELUDE}{functions}Int main() {{\n{calls}    println(\"all cases ran\");\n    return 0;\n}}\n"
    )
}

//! Conditions and hit counts that are pre-checked inside the program agree with the evaluator.
//!
//! The oracle evaluates each random condition at every round, where no pre-check is involved.

use fastrand::Rng;
use resid_engine::{
    Debugger, Entry, Event, Interrupter, Launch, Motion, Options, Spec, StopReason,
};
use resid_test_support::{Scratch, fuzz_cases, fuzz_seed, marked_line};

const ROUNDS: usize = 12;
const CONDITIONS: u64 = 120;

/// Each round gives every type another value, the extremes among them.
const PROBE: &str = r#"
type Pair = { Int(16) low; Float ratio; };
type Tree = { Int size; List(Pair) pairs; Option(Tree) rest; };
type Shape = Dot | Line(Int) | Label(Str, Int(16));
type Chain = End | Link(Int, Chain);

Map(Int, Int) squares(Int n) {
    if (n == 0) { return {0: 0}; }
    return squares(n - 1).insert(n, n * n);
}

Int probe(Int at, List(Int) edges, List(Float) floats) {
    if (at == edges.len()) { return 0; }
    Int a = edges[at];
    Int b = edges[(at * 5 + 3) % edges.len()];
    Int(8) tiny = wrapping_i8(a);
    Int(32) half = wrapping_i32(b);
    UInt wide = wrapping_u64(a);
    UInt(8) byte = wrapping_u8(b);
    UInt(32) word = wrapping_u32(a);
    Float x = floats[at % floats.len()];
    Pair pair = Pair {.low = wrapping_i16(b), .ratio = floats[(at + 3) % floats.len()]};
    Bool flag = at % 3 == 0;
    Int(128) long = i128(a) * (at % 3);
    UInt(128) vast = u128(wide) + byte;
    Float(32) single = f32(x / 3.0);
    Int folded = 6 * 7;
    Tree tree = Tree {.size = b, .pairs = [pair, pair], .rest = None};
    Str name = ["", "a", "ab", "b", "é", "long enough to be hashed", "ébé"][at % 7];
    Str line = f"{name}{at % 2}a";
    Str known = "ab";
    Option(Int) maybe = at % 2 == 0 ? Some(b) : None;
    Shape shape = at % 3 == 0 ? Dot : at % 3 == 1 ? Line(a) : Label(name, pair.low);
    Chain chain = at % 2 == 0 ? End : Link(a, Link(b, End));
    Map(Str, Int) counts = {"a": 1, "long enough to be hashed": a}.insert(line, b);
    Map(Int, Str) names = {7: "b"}.insert(at, name);
    Map(Int, Int) first = squares(rt 300);
    Map(Int, Int) patched = first.insert(at * 40, b).remove(2);
    Set(Int(8)) seen = {i8(1), tiny};
    return probe(at + 1 + 0 * first.len(), edges, floats); // @probe
}

Int main() {
    List(Int) edges = [0, 1, -1, 2, 7, 63, 127, -128, 65536, -2147483648, 9223372036854775807, -9223372036854775807 - 1];
    return probe(rt 0, rt edges, rt [0.0, -0.0, 1.5, -300.25, 1.0 / 0.0, 0.0 / 0.0, 9223372036854775808.0]);
}"#;

const SIGNED: &[&str] = &[
    "at",
    "a",
    "b",
    "tiny",
    "half",
    "long",
    "pair.low",
    "folded",
    "edges.len()",
    "edges[at]",
    "edges[tiny]",
    "tree.size",
    "tree.pairs[at % 3].low",
    "str_len(name)",
    "line.len()",
    "(maybe else { a })",
    "(counts.get(name) else { 0 })",
    "(patched.get(at) else { -1 })",
    "(match shape { Line(n) => n, Label(text, _) => str_len(text), Dot => 2 })",
    "(match chain { End => 0, Link(n, rest) => match rest { Link(m, _) => m, _ => n } })",
];
const UNSIGNED: &[&str] = &["wide", "byte", "word", "vast"];
const FLOATS: &[&str] = &[
    "x",
    "single",
    "f32(b)",
    "pair.ratio",
    "floats[at]",
    "2.5",
    "0.0",
];
const TEXTS: &[&str] = &[
    "name",
    "line",
    "known",
    r#""a""#,
    r#""é""#,
    r#"(names.get(at % 8) else { "ab" })"#,
    "(match shape { Label(text, _) => text, _ => line })",
];
const TRUTHS: &[&str] = &[
    "flag",
    "counts.contains(name)",
    r#"counts.contains("long enough to be hashed")"#,
    "patched.contains(a)",
    "seen.contains(i8(-1))",
    "(match maybe { Some(n) => n > 0, None => flag })",
    "(match tree.rest { Some(_) => true, None => false })",
];
const TEXT_TESTS: &[&str] = &["str_contains", "str_starts_with", "str_ends_with"];
const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];
const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%", "&", "|", "^"];

#[derive(Clone, Copy)]
enum Family {
    Signed,
    Unsigned,
    Float,
}

/// Makes well-typed conditions.
struct Generator(Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn family(&mut self) -> Family {
        self.pick(&[
            Family::Signed,
            Family::Signed,
            Family::Unsigned,
            Family::Float,
        ])
    }

    fn condition(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.0.u8(..if depth == 0 { 6 } else { 10 }) {
            0 => self.pick(TRUTHS).to_owned(),
            1 => {
                let (left, right) = (self.pick(TEXTS), self.pick(TEXTS));
                match self.0.bool() {
                    true => format!("({left} {} {right})", self.pick(COMPARISONS)),
                    false => format!("{}({left}, {right})", self.pick(TEXT_TESTS)),
                }
            }
            2..6 => {
                let family = self.family();
                let (left, right) = (self.number(family, depth), self.number(family, inner));
                format!("({left} {} {right})", self.pick(COMPARISONS))
            }
            6 => format!("!{}", self.condition(inner)),
            _ => {
                let (left, right) = (self.condition(inner), self.condition(inner));
                format!("({left} {} {right})", self.pick(&["&&", "||", "==", "!="]))
            }
        }
    }

    fn number(&mut self, family: Family, depth: u32) -> String {
        let (leaves, casts, operators) = match family {
            Family::Signed => (SIGNED, &["i128", "i8", "i16", "i32", "i64"][..], ARITHMETIC),
            Family::Unsigned => (
                UNSIGNED,
                &["u128", "u8", "u16", "u32", "u64"][..],
                ARITHMETIC,
            ),
            Family::Float => (FLOATS, &["f32", "f64"][..], &ARITHMETIC[..5]),
        };
        let Some(inner) = depth.checked_sub(1) else {
            return self.pick(leaves).to_owned();
        };
        let operand = self.number(family, inner);
        match (self.0.u8(..13), family) {
            (0, _) => format!("(-{operand})"),
            (1, _) => {
                let from = self.family();
                format!("{}({})", self.pick(casts), self.number(from, inner))
            }
            (2, _) => {
                let (cast, other) = (casts[casts.len() - 1], self.number(family, inner));
                format!(
                    "({} ? {cast}({operand}) : {cast}({other}))",
                    self.condition(0)
                )
            }
            (3, Family::Signed | Family::Unsigned) => format!("(~{operand})"),
            (4, Family::Signed | Family::Unsigned) => {
                let count = self.pick(&["3", "at", "b", "byte"]);
                format!("({operand} {} {count})", self.pick(&["<<", ">>"]))
            }
            (6, _) => format!("abs({operand})"),
            (7, _) => {
                let (cast, other) = (self.pick(casts), self.number(family, inner));
                format!(
                    "{}({cast}({operand}), {cast}({other}))",
                    self.pick(&["min", "max"])
                )
            }
            (5, _) => format!("({operand} {} {})", self.pick(operators), self.0.u8(..4)),
            _ => format!(
                "({operand} {} {})",
                self.pick(operators),
                self.number(family, inner)
            ),
        }
    }
}

struct Subject {
    debugger: Debugger,
    line: u32,
    _build: Scratch,
}

impl Subject {
    fn new(source: &str) -> Self {
        let build = Scratch::built(source, &[]);
        let opened = Debugger::open(
            &build.join("app"),
            Entry::Main,
            resid::build,
            Interrupter::default(),
        );
        let line = marked_line(source, "// @probe") as u32;
        Self {
            debugger: opened.unwrap(),
            line,
            _build: build,
        }
    }

    fn add(&mut self, options: Options) -> u32 {
        let spec = Spec::Line {
            file: "app.resid".into(),
            line: self.line,
            column: None,
        };
        let added = self.debugger.add_breakpoint(spec, options.clone());
        added
            .unwrap_or_else(|error| panic!("{options:?}: {error}"))
            .id
    }

    /// Repeats a motion to the end of the run or of history. Gives the round of each stop, and
    /// whether the condition failed there.
    fn stops(
        &mut self,
        motion: &Motion,
        mut at_each: impl FnMut(&mut Debugger),
    ) -> Vec<(usize, bool)> {
        let debugger = &mut self.debugger;
        let mut stops = Vec::new();
        loop {
            debugger.resume(motion.clone()).unwrap();
            let mut events = std::iter::repeat_with(|| debugger.wait().unwrap());
            let ending = events.find(|event| !matches!(event, Event::Log(_)));
            let has_failed = match ending.unwrap() {
                Event::Stopped(stop) => match stop.reason {
                    StopReason::Breakpoint(_) => false,
                    StopReason::ConditionFailed(..) => true,
                    StopReason::HistoryStart { .. } => return stops,
                    other => panic!("{other:?}"),
                },
                _ => return stops,
            };
            stops.push((
                debugger.evaluate(0, "at").unwrap().text.parse().unwrap(),
                has_failed,
            ));
            at_each(debugger);
        }
    }

    fn run(&mut self, at_each: impl FnMut(&mut Debugger)) -> Vec<(usize, bool)> {
        self.debugger.launch(&Launch::default()).unwrap();
        self.stops(&Motion::Continue, at_each)
    }

    /// What each condition gives in each round; `None` where it aborts.
    fn verdicts(&mut self, conditions: &[String]) -> Vec<Vec<Option<bool>>> {
        let mut verdicts = vec![Vec::new(); conditions.len()];
        let id = self.add(Options::default());
        let rounds = self.run(|debugger| {
            for (condition, verdicts) in conditions.iter().zip(&mut verdicts) {
                verdicts.push(
                    debugger
                        .evaluate(0, condition)
                        .ok()
                        .map(|it| it.text == "true"),
                );
            }
        });
        assert_eq!(rounds.len(), ROUNDS);
        self.debugger.remove_breakpoint(id).unwrap();
        verdicts
    }
}

/// A hit condition, and the hits that it selects.
type HitRule = (Option<&'static str>, fn(usize) -> bool);
const HIT_RULES: [HitRule; 5] = [
    (None, |_| true),
    (None, |_| true),
    (Some("2"), |hit| hit == 2),
    (Some(">= 3"), |hit| hit >= 3),
    (Some("% 2"), |hit| hit % 2 == 0),
];

fn expected_stops(verdicts: &[Option<bool>], counts: fn(usize) -> bool) -> Vec<(usize, bool)> {
    let mut hits = 0;
    let stop = |(round, &verdict): (usize, &Option<bool>)| {
        hits += usize::from(verdict == Some(true));
        verdict
            .is_none_or(|holds| holds && counts(hits))
            .then_some((round, verdict.is_none()))
    };
    verdicts.iter().enumerate().filter_map(stop).collect()
}

#[test]
fn random_conditions_stop_where_the_evaluator_says() {
    let seed = fuzz_seed();
    let mut generator = Generator(Rng::with_seed(seed));
    let by_hand = [
        "a + b > 0",
        "a / b < 0",
        "a % b != 0",
        "tiny * tiny > 9",
        "wide - byte > 0",
        "x != x",
    ];
    let mut conditions: Vec<_> = by_hand.map(str::to_owned).into();
    conditions.resize_with(fuzz_cases(CONDITIONS) as usize, || generator.condition(2));

    let mut subject = Subject::new(PROBE);
    let verdicts = subject.verdicts(&conditions);
    for kind in [None, Some(false), Some(true)] {
        let count = verdicts.iter().flatten().filter(|&&it| it == kind).count();
        assert!(
            count > conditions.len() / 2,
            "only {count} verdicts are {kind:?}"
        );
    }
    for (index, (condition, verdicts)) in conditions.iter().zip(&verdicts).enumerate() {
        let (hit_condition, counts) = generator.pick(&HIT_RULES);
        let id = subject.add(Options {
            condition: Some(condition.clone()),
            hit_condition: hit_condition.map(str::to_owned),
            ..Options::default()
        });
        let context = format!("RESID_FUZZ_SEED={seed}: {condition}, hits {hit_condition:?}");
        assert_eq!(
            subject.run(|_| {}),
            expected_stops(verdicts, counts),
            "{context}"
        );
        let hits = verdicts.iter().filter(|&&it| it == Some(true)).count();
        assert_eq!(
            subject.debugger.breakpoints()[0].hits,
            hits as u64,
            "{context}"
        );
        if index % 5 == 0 {
            let mut backwards = subject.stops(&Motion::ReverseContinue, |_| {});
            backwards.reverse();
            assert_eq!(backwards, expected_stops(verdicts, |_| true), "{context}");
        }
        subject.debugger.remove_breakpoint(id).unwrap();
    }
}

#[test]
fn a_condition_reads_the_elements_of_a_list_that_is_patched() {
    let mut subject = Subject::new(
        "Int count(List(Int) base, Int at) {
             if (at == 20) { return 0; }
             List(Int) changed = base.with(3, at);
             return count(base, at + changed.len() / 5000); // @probe
         }
         Int main() { return count([rt 7].grow(4999, 7), 0); }",
    );
    subject.add(Options {
        condition: Some("changed[3] == 12 && changed[4] == 7".to_owned()),
        ..Options::default()
    });
    assert_eq!(subject.run(|_| {}), [(12, false)]);
}

/// A trap for each round would take the better part of an hour.
#[test]
fn misses_cost_no_stop() {
    let mut subject = Subject::new(
        "Int count(Int at, Float half) {
             if (at == 40000000) { return 0; }
             return count(at + 1, half + 0.5); // @probe
         }
         Int main() { return count(rt 0, rt 0.0); }",
    );
    for (condition, hit_condition, round) in [
        (Some("at == 30000000"), None, 30_000_000),
        (
            Some("at % 7 == 3 && half > 15000000.0"),
            Some("2"),
            30_000_008,
        ),
        (None, Some("30000001"), 30_000_000),
    ] {
        let id = subject.add(Options {
            condition: condition.map(str::to_owned),
            hit_condition: hit_condition.map(str::to_owned),
            ..Options::default()
        });
        assert_eq!(subject.run(|_| {}), [(round, false)], "{condition:?}");
        subject.debugger.remove_breakpoint(id).unwrap();
    }
}

/// As above. Each condition alone would cost a stop for each round, if no stub could test it.
#[test]
fn misses_on_text_variants_and_maps_cost_no_stop() {
    let mut subject = Subject::new(
        r#"type Token = Word(Str) | Number(Int);
         Int count(Int at, Str text, Map(Str, Int) ages, Token token) {
             if (at == 20000000) { return 0; }
             Bool is_last = at == 19999998; // @probe
             if (is_last) { return count(at + 1, "a needle", ages.insert("eve", 5), Word(text)); }
             return count(at + 1, text, ages, token);
         }
         Int main() { return count(rt 0, rt "hé", rt ({"adam": 3}), rt Number(1)); }"#,
    );
    let conditions = [
        r#"text == "a needle""#,
        "text.len() > 2",
        r#"str_starts_with(text, "a ")"#,
        r#"str_contains(text, "need")"#,
        r#"ages.contains("eve")"#,
        r#"(ages.get("eve") else { 0 }) == 5"#,
        r#"(match token { Word(word) => word != "", Number(_) => false })"#,
    ];
    subject.add(Options {
        condition: Some(conditions.join(" || ")),
        ..Options::default()
    });
    assert_eq!(subject.run(|_| {}), [(19_999_999, false)]);
}

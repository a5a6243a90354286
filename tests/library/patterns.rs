//! Random patterns find what the `regex` crate finds, where the two dialects agree.

use std::fmt::Write;

use resid_test_support::{Runs, Scratch, fuzz_cases, fuzz_seed};

use crate::RELEASE;

const SEARCHER: &str = r#"import "regex.resid";
Int main() {
    List(Str) fields = str_split(resid_read_line(), "\t");
    if (fields.len() < 3) { return 0; }
    for (RegexMatch m in regex_captures_all(regex(fields[0]), fields[1])) { print(f"{m.groups}"); }
    println("");
    return main();
}"#;

fn pattern(random: &mut fastrand::Rng, depth: u32) -> String {
    const ATOMS: [&str; 10] = [
        "a", "b", "é", ".", "[ab]", "[^a]", "[a-é]", "(?i:É)", "^", "$",
    ];
    const COUNTS: [&str; 7] = ["*", "+", "?", "*?", "{2}", "{1,2}?", "{0,}"];
    let mut part = || pattern(&mut random.fork(), depth.saturating_sub(1));
    if depth == 0 {
        return random.choice(ATOMS).unwrap().to_owned();
    }
    let (first, second) = (part(), part());
    match random.u8(..4) {
        0 => format!("({first}|{second})"),
        1 => format!("(?:{first}){}{second}", random.choice(COUNTS).unwrap()),
        2 => format!("({first}){}", random.choice(COUNTS).unwrap()),
        _ => first + &second,
    }
}

fn assert_same_captures(cases: impl Iterator<Item = (String, String)>) {
    let (mut input, mut expected) = (String::new(), Vec::new());
    for (pattern, text) in cases {
        writeln!(input, "{pattern}\t{text}\t").unwrap();
        let position = |offset: usize| text[..offset].chars().count() as i64;
        let span = |it: regex::Match| [position(it.start()), position(it.end())];
        let groups = |all: regex::Captures| {
            let spans = all.iter().flat_map(|group| group.map_or([-1, -1], span));
            format!("{:?}", Vec::from_iter(spans))
        };
        let oracle = regex::Regex::new(&pattern).unwrap();
        expected.push(String::from_iter(oracle.captures_iter(&text).map(groups)));
    }
    let searcher = Scratch::built(SEARCHER, RELEASE);
    let found = searcher.app().run_with_input(input.as_bytes()).success();
    assert_eq!(found.lines().count(), expected.len());
    for ((case, found), expected) in input.lines().zip(found.lines()).zip(expected) {
        assert_eq!(found, expected, "{case}");
    }
}

#[test]
fn captures_are_at_the_same_code_points() {
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    assert_same_captures((0..fuzz_cases(500)).map(|case| {
        let pattern = pattern(&mut random, case as u32 % 4);
        let letters = (0..case % 9).map(|_| random.choice(['a', 'b', 'é', '😀']).unwrap());
        (pattern, String::from_iter(letters))
    }));
}

/// Such words are looked for a thousand bytes at a time, so the gaps put them across that border.
#[test]
fn no_match_that_starts_with_a_word_is_skipped() {
    const WORDS: [&str; 5] = ["abc", "bca", "abcab", "éab", "cabéca"];
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    assert_same_captures((0..fuzz_cases(300)).map(|case| {
        let words = Vec::from_iter((0..=case % 3).map(|_| random.choice(WORDS).unwrap()));
        let start = random.choice(["", "", "", "^", "(?i)"]).unwrap();
        let rest = pattern(&mut random, case as u32 % 2);
        let text = (0..8).map(|_| {
            let gap = random.choice([0..1, 0..3, 1015..1030]).unwrap();
            "-".repeat(random.usize(gap)) + random.choice(WORDS).unwrap()
        });
        let text = String::from_iter(text);
        (format!("{start}({}){rest}", words.join("|")), text)
    }));
}

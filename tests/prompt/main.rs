//! The `resid-debug` prompt, as a user meets it.

mod commands;
mod compile_time;
mod files;
mod large;
mod manual;
mod moved;
mod options;
mod scripts;
mod terminal;

use resid_test_support::{Runs, Scratch, command, marked_line, tool_path};

/// Folded calls, a tail loop and a little of each kind of value.
const SHOP: &str = r#"type Item = { Str name; Int cents; };

Int square(Int n) {
    Int area = n * n; // @square
    return area;
}

Int total(List(Item) items, Int at, Int sum) {
    if (at == items.len()) { return sum; } // @round
    Item item = items[at];
    return total(items, at + 1, sum + item.cents); // @add
}

@requires(args)
Int main() {
    Int fee = square(12); // @fee
    // @blank
    Int given = args.count();
    List(Item) items = [Item {.name = "ink", .cents = given}, Item {.name = "pen", .cents = 250}];
    Int sum = total(items, rt 0, rt 0); // @sum
    println(f"due: {sum + fee}"); // @due
    return given + 6;
}
"#;

/// Replaces each `@marker` that a comment of `source` holds by the number of its line.
fn with_lines(source: &str, text: &str) -> String {
    let marker = regex::Regex::new(r"@[a-z]+").unwrap();
    let line =
        |found: &regex::Captures| marked_line(source, &format!("// {}", &found[0])).to_string();
    marker.replace_all(text, line).into_owned()
}

/// What a shell command prints, errors included, with the tools on its `PATH`.
fn shell(scratch: &Scratch, line: &str, input: &str) -> String {
    let tools = tool_path("residc").with_file_name("");
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let mut shell = command("sh");
    shell.current_dir(scratch.path()).env("PATH", path);
    shell.args(["-c", &format!("exec 2>&1; {line}")]);
    shell.run_with_input(input.as_bytes()).stdout
}

/// The commands and their answers for a program, with what differs between runs blanked out.
fn transcript(source: &str, commands: &str) -> String {
    let scratch = Scratch::built(source, &[]);
    let lines: Vec<_> = commands.lines().map(str::trim).collect();
    let input = with_lines(source, &lines.join("\n"));
    steady(&shell(&scratch, "resid-debug app", &input))
}

/// Hides addresses, process ids and node numbers.
fn steady(text: &str) -> String {
    let changing = [
        (r"0x[0-9a-f]{6,}", "ADDRESS"),
        (r"process \d+", "process PID"),
        (r"(?m)([^\n])#\d+ *", "$1#N "),
        (r"(?m)^#\d+ ([a-z]+[ :])", "#N $1"),
        (r"(?m) +$", ""),
    ];
    changing
        .iter()
        .fold(text.to_owned(), |text, (pattern, blank)| {
            let pattern = regex::Regex::new(pattern).unwrap();
            pattern.replace_all(&text, *blank).into_owned()
        })
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

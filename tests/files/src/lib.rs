//! Tests one pass on source files that state, in comments, what it must print.
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// check: TEXT` | a line after that of the last `check` holds TEXT, in which `...` is any text |
//! | `// not: TEXT` | no line between those of the `check` before and the `check` after holds it |
//! | `// never: TEXT` | no line at all holds it |
//! | `// with: WORDS` | options, which the test of each crate defines |
//!
//! `RESID_SHOW=NAME cargo test -- --nocapture` shows what is printed for the file of that name.

use resid_graph::{Diagnostic, Entry, Graph, NodeId, Op, on_large_stack};
use std::path::Path;

/// One source file.
pub struct Case {
    name: String,
    source: String,
}

impl Case {
    /// The rest of each `// with:` comment.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        let directives = self.directives();
        directives.filter_map(|(_, verb, text)| (verb == "with").then_some(text))
    }

    /// The graph after checking, and the errors.
    pub fn checked(&self) -> (Graph, Vec<Diagnostic>) {
        let mut graph = Graph::default();
        let file = graph.add_source(&self.name, &self.source);
        let resid_syntax::Parsed { unit, errors } = resid_syntax::parse_file(&mut graph, file);
        assert!(errors.is_empty(), "{}: {errors:#?}", self.name);
        let errors = resid_check::check(&mut graph, &[unit], Entry::Main);
        (graph, errors)
    }

    /// The graph of a program that must have no errors.
    pub fn valid(&self) -> Graph {
        let (graph, errors) = self.checked();
        assert!(errors.is_empty(), "{}", error_lines(&graph, &errors));
        graph
    }

    /// Each as its line, its verb and its text.
    fn directives(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        (1..).zip(self.source.lines()).filter_map(|(number, line)| {
            let (verb, text) = line.split_once("// ")?.1.split_once(": ")?;
            let is_known = ["check", "not", "never", "with"].contains(&verb);
            is_known.then_some((number, verb, text.trim()))
        })
    }

    /// The first expectation that the printed text does not meet.
    fn fault(&self, printed: &str) -> Option<String> {
        let all = Vec::from_iter(printed.lines());
        let (mut rest, mut forbidden, mut checks) = (&all[..], Vec::new(), 0);
        let first_among = |lines: &[&str], forbidden: &[(usize, &str)]| {
            let is_there = |(_, text): &&(usize, &str)| lines.iter().any(|line| holds(line, text));
            let (number, text) = forbidden.iter().find(is_there)?;
            Some(format!("{}:{number}: found {text}", self.name))
        };
        for (number, verb, text) in self.directives() {
            let fault = match verb {
                "check" => {
                    let Some(found) = rest.iter().position(|line| holds(line, text)) else {
                        return Some(format!("{}:{number}: missing {text}", self.name));
                    };
                    let fault = first_among(&rest[..found], &std::mem::take(&mut forbidden));
                    (rest, checks) = (&rest[found + 1..], checks + 1);
                    fault
                }
                "never" => first_among(&all, &[(number, text)]),
                _ => {
                    forbidden.extend((verb == "not").then_some((number, text)));
                    None
                }
            };
            if fault.is_some() {
                return fault;
            }
        }
        let is_idle = (checks == 0).then(|| format!("{} has no `check`", self.name));
        first_among(rest, &forbidden).or(is_idle)
    }
}

fn holds(line: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split("...");
    let rest = pieces.try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some()
}

/// Holds what `print` gives for each `.resid` file in a folder of the crate against the file's comments.
pub fn check_files(folder: &str, print: impl Fn(&Case) -> String + Sync) {
    let entries = Path::new(folder).read_dir().unwrap();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|it| it == "resid"));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no programs");
    let mut faults = Vec::new();
    for path in paths {
        let case = Case {
            name: path.file_name().unwrap().display().to_string(),
            source: std::fs::read_to_string(&path).unwrap(),
        };
        let printed = on_large_stack(|| print(&case));
        if std::env::var("RESID_SHOW").is_ok_and(|shown| case.name.starts_with(&shown)) {
            println!("{printed}");
        }
        faults.extend(case.fault(&printed));
    }
    let faults = faults.join("\n");
    assert!(
        faults.is_empty(),
        "{faults}\nRESID_SHOW=NAME shows what a file gave"
    );
}

/// Each error as `CODE LINE: MESSAGE`.
pub fn error_lines(graph: &Graph, errors: &[Diagnostic]) -> String {
    let line = |error: &Diagnostic| {
        let line = graph.source(error.span.file).line_of(error.span.start);
        format!("{} {line}: {}\n", error.code, error.message)
    };
    errors.iter().map(line).collect()
}

/// A node as its source text, its op, its flags, and the line that every tool prints for it.
pub fn node_line(graph: &Graph, node: NodeId) -> String {
    let text = graph.source_text(node).lines().next().unwrap_or_default();
    let stop = if graph.is_stop(node) { " stop" } else { "" };
    let tail = if graph.is_tail_call(node) {
        " tail"
    } else {
        ""
    };
    let line = resid_explain::node_line(graph, node);
    format!("`{text}` {:?}{stop}{tail} {line}\n", graph.op(node))
}

/// All that a function runs, each node after its inputs, as by `node_line`.
pub fn outline(graph: &Graph, node: NodeId) -> String {
    let inputs = graph.inputs(node).iter();
    let mut text = String::from_iter(inputs.map(|&input| outline(graph, input)));
    if graph.op(node) != Op::Block {
        text += &node_line(graph, node);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::Case;

    #[test]
    fn each_directive_can_fail() {
        let meets = |source: &str| {
            let (name, source) = (String::new(), source.to_owned());
            Case { name, source }
                .fault("one 1\ntwo 2\nthree 3")
                .is_none()
        };
        assert!(meets(
            "// check: o...1\n// not: one\n// check: three\n// not: two"
        ));
        assert!(!meets("// check: two\n// check: one"));
        assert!(!meets("// check: 1...one"));
        assert!(!meets("// check: one\n// not: two\n// check: three"));
        assert!(!meets("// check: one\n// not: three"));
        assert!(!meets("// check: three\n// never: one"));
        assert!(!meets("// never: four"));
    }
}

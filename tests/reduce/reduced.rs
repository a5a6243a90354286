//! A built program with its graph.

use resid_test_support::{Run, Runs, Scratch};
use serde_json::Value;

pub struct Reduced {
    pub scratch: Scratch,
    /// What the compiler printed to standard error.
    pub messages: String,
    source: String,
    graph: Value,
}

/// A program whose `main` has these statements and a run-time `n` of 1, after these declarations.
pub fn program(declarations: &str, statements: &str) -> String {
    format!(
        "{declarations}\n@requires(args)\nInt main() {{\nInt n = args.count();\n{statements}\nreturn 0;\n}}\n"
    )
}

impl Reduced {
    /// Builds a program, and requires that it behaves as it does unreduced.
    #[track_caller]
    pub fn new(declarations: &str, statements: &str) -> Self {
        let source = program(declarations, statements);
        let reduced = Self::built(Scratch::default(), &source, &[]);
        assert_eq!(
            reduced.run(),
            Scratch::built(&source, &["--no-reduce"]).app().run()
        );
        reduced
    }

    /// Builds a program, and requires that its graph is sound.
    #[track_caller]
    pub fn built(scratch: Scratch, source: &str, flags: &[&str]) -> Self {
        let build = scratch.compile(source, flags);
        let messages = build.stderr.clone();
        build.success();
        scratch
            .tool("resid-graph")
            .args(["app", "--check"])
            .run()
            .success();
        Self {
            graph: scratch.graph(),
            scratch,
            messages,
            source: source.to_owned(),
        }
    }

    pub fn run(&self) -> Run {
        self.scratch.app().run()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Value> {
        self.graph["nodes"].as_array().unwrap().iter()
    }

    pub fn node(&self, id: &Value) -> &Value {
        &self.graph["nodes"][id.as_u64().unwrap() as usize]
    }

    /// The source text of a node, up to the end of its first line.
    pub fn text(&self, node: &Value) -> String {
        let span = |index: usize| node["span"][index].as_u64().unwrap() as usize;
        let line = self.source.lines().nth(span(1) - 1).unwrap_or_default();
        let end = if span(3) == span(1) {
            span(4) - 1
        } else {
            usize::MAX
        };
        line.chars().take(end).skip(span(2) - 1).collect()
    }

    /// The outermost parsed node with this text.
    #[track_caller]
    pub fn parsed(&self, text: &str) -> &Value {
        let found = self
            .nodes()
            .filter(|node| node["derive"].is_null() && self.text(node) == text);
        found
            .last()
            .unwrap_or_else(|| panic!("no node reads `{text}`"))
    }

    /// The nodes that a rule made for this text.
    pub fn derived(&self, rule: &str, text: &str) -> Vec<&Value> {
        self.nodes()
            .filter(|node| node["derive"]["rule"] == rule && self.text(node) == text)
            .collect()
    }

    /// The value to which a rule reduced this text, which the parsed node must also show.
    #[track_caller]
    pub fn value(&self, rule: &str, text: &str) -> &str {
        let derived = self.derived(rule, text);
        let node = derived
            .last()
            .unwrap_or_else(|| panic!("`{rule}` did not apply to `{text}`"));
        assert_eq!(self.parsed(text)["knowledge"], "known");
        assert_eq!(self.parsed(text)["value"], node["value"]);
        node["value"].as_str().unwrap()
    }

    /// The reason of the parsed node with this text, as `kind` or `kind(detail)`.
    #[track_caller]
    pub fn reason(&self, text: &str) -> String {
        let reason = &self.parsed(text)["reason"];
        let kind = reason["kind"].as_str().unwrap_or("none");
        reason["detail"]
            .as_str()
            .map_or(kind.to_owned(), |detail| format!("{kind}({detail})"))
    }

    /// The functions of this name that have machine code.
    pub fn functions(&self, name: &str) -> Vec<&Value> {
        let has_code = |node: &&Value| {
            node["kind"] == "fn" && node["name"] == name && !node["lowered"].is_null()
        };
        self.nodes().filter(has_code).collect()
    }

    /// Whether any machine code computes this text.
    pub fn has_code_for(&self, text: &str) -> bool {
        self.nodes().any(|node| {
            node["knowledge"] != "known" && !node["lowered"].is_null() && self.text(node) == text
        })
    }

    /// The baked-in arguments of each function of this name, as `name = value`.
    pub fn baked(&self, name: &str) -> Vec<String> {
        let of_copy = |copy: &Value| {
            let formals = copy["deps"]
                .as_array()
                .unwrap()
                .iter()
                .map(|id| self.node(id));
            let known =
                formals.filter(|node| node["kind"] == "param" && node["knowledge"] == "known");
            let shown = known.map(|node| {
                format!(
                    "{} = {}",
                    node["name"].as_str().unwrap(),
                    node["value"].as_str().unwrap()
                )
            });
            shown.collect::<Vec<_>>().join(", ")
        };
        let mut copies: Vec<_> = self.functions(name).into_iter().map(of_copy).collect();
        copies.sort();
        copies
    }
}

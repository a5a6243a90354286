//! A program that has been built and whose source is gone, and the ways to ask about it.

use std::path::PathBuf;

use resid_test_support::{Run, Runs, Scratch, marked_line};
use serde_json::Value;

pub struct Build {
    pub scratch: Scratch,
    source: String,
}

impl Build {
    /// A debug build.
    #[track_caller]
    pub fn of(source: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::built(source, flags);
        std::fs::remove_file(scratch.join("app.resid")).unwrap();
        let source = source.to_owned();
        Self { scratch, source }
    }

    /// A build that has a graph and no binary, which is quicker.
    #[track_caller]
    pub fn checked(source: &str) -> Self {
        Self::of(source, &["--profile", "check"])
    }

    pub fn graph_path(&self) -> PathBuf {
        resid_graph::graph_path(&self.scratch.join("app"))
    }

    /// `FILE:LINE` of the line with this marker.
    #[track_caller]
    pub fn place(&self, marker: &str) -> String {
        format!("app.resid:{}", marked_line(&self.source, marker))
    }

    pub fn ask(&self, arguments: &[&str]) -> Run {
        let mut why = self.scratch.tool("resid-why");
        why.arg("app").args(arguments).run()
    }

    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        self.ask(arguments).success()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }
}

/// One field of each object in an array, as text.
#[track_caller]
pub fn each<'a>(objects: &'a Value, field: &str) -> Vec<&'a str> {
    let objects = objects.as_array().map_or(&[][..], Vec::as_slice);
    objects
        .iter()
        .map(|it| it[field].as_str().unwrap())
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "`{piece}` is not in:\n{text}");
    }
}

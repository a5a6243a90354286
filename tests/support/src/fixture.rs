//! The programs under `fixtures/`, each with its `.out` and perhaps `.args`, `.in` and `.exit`.

use crate::{Runs, Scratch, command, tool};
use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

/// The number of the one line that contains `marker`.
#[track_caller]
pub fn marked_line(source: &str, marker: &str) -> usize {
    let numbered = (1..).zip(source.lines());
    let found: Vec<_> = numbered.filter(|(_, line)| line.contains(marker)).collect();
    assert_eq!(
        found.len(),
        1,
        "`{marker}` must be on exactly one line: {found:?}"
    );
    found[0].0
}

/// A program with its expected behaviour.
#[derive(Clone, Debug)]
pub struct Fixture {
    pub path: PathBuf,
}

impl Fixture {
    /// The fixture at a path such as `programs/first/loan`.
    pub fn named(name: &str) -> Self {
        Self {
            path: repository()
                .join("fixtures")
                .join(name)
                .with_extension("resid"),
        }
    }

    /// Every program with an `.out` under a folder of `fixtures/`, sorted.
    pub fn all(folder: &str) -> Vec<Self> {
        let mut folders = vec![repository().join("fixtures").join(folder)];
        let mut found = Vec::new();
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().unwrap() {
                let path = entry.unwrap().path();
                if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension == "out") {
                    found.push(path.with_extension("resid"));
                }
            }
        }
        assert!(!found.is_empty(), "no fixtures in {folder}");
        found.sort();
        found.into_iter().map(|path| Self { path }).collect()
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap()
    }

    pub fn source(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    /// The command that sets a breakpoint on the marked line, in resid-debug, gdb and lldb alike.
    #[track_caller]
    pub fn break_at(&self, marker: &str) -> String {
        let file = self.path.file_name().unwrap().display();
        format!("b {file}:{}", marked_line(&self.source(), marker))
    }

    /// The text of the file beside it with this extension; empty if there is none.
    pub fn companion(&self, extension: &str) -> String {
        std::fs::read_to_string(self.path.with_extension(extension)).unwrap_or_default()
    }

    /// Its arguments, one for each line of `.args`.
    pub fn arguments(&self) -> Vec<String> {
        self.companion("args").lines().map(str::to_owned).collect()
    }

    /// Builds it as `app` in a new scratch folder.
    #[track_caller]
    pub fn build(&self, flags: &[&str]) -> Scratch {
        let scratch = Scratch::default();
        let mut residc = tool("residc");
        residc
            .arg(&self.path)
            .arg("-o")
            .arg(scratch.join("app"))
            .args(flags);
        residc.run().success();
        scratch
    }

    /// Runs a build of it in its own folder, and compares output and status with what is expected.
    #[track_caller]
    pub fn assert_behaves(&self, build: &Scratch) {
        let mut app = command(build.join("app"));
        app.current_dir(self.folder()).args(self.arguments());
        let run = app.run_with_input(self.companion("in").as_bytes());
        let status = self.companion("exit").trim().parse().unwrap_or(0);
        let context = format!("{}\nstderr: {}", self.path.display(), run.stderr);
        assert_eq!(run.stdout, self.companion("out"), "{context}");
        assert_eq!(run.status, status, "{context}");
    }
}

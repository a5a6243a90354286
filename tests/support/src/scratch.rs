//! A folder in which a test writes, builds and debugs programs.

use crate::{Run, Runs, command, tool, tool_path};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The flags of the three builds that must behave alike.
pub const BUILDS: [&[&str]; 3] = [
    &["--profile", "debug"],
    &["--profile", "release"],
    &["--no-reduce"],
];

/// A temporary folder, removed when dropped.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Scratch {
    /// A folder with `app.resid`, built as `app` with these flags.
    #[track_caller]
    pub fn built(source: &str, flags: &[&str]) -> Self {
        let scratch = Self::default();
        scratch.compile(source, flags).success();
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// One of the four tools, to run in this folder.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = tool(name);
        command.current_dir(self.path());
        command
    }

    /// Runs lines of bash in this folder, with the tools first on the `PATH`.
    pub fn shell(&self, lines: &str) -> Run {
        let tools = tool_path("residc").with_file_name("");
        let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
        let mut bash = command("bash");
        bash.current_dir(self.path()).env("PATH", path);
        bash.args(["-c", lines]).run()
    }

    /// Writes `app.resid` and tries to build it as `app`.
    pub fn compile(&self, source: &str, flags: &[&str]) -> Run {
        self.write("app.resid", source);
        self.tool("residc")
            .args(["app.resid", "-o", "app"])
            .args(flags)
            .run()
    }

    /// `app`, to run in this folder.
    pub fn app(&self) -> Command {
        let mut command = command(self.join("app"));
        command.current_dir(self.path());
        command
    }

    /// Runs commands on `app` in `resid-debug --batch`.
    pub fn debug(&self, commands: &[&str]) -> Run {
        let options = commands.iter().flat_map(|command| ["-ex", command]);
        self.tool("resid-debug")
            .args(["--batch", "app"])
            .args(options)
            .run()
    }

    /// The spans of the `invalid` nodes in the graph of `app`.
    #[track_caller]
    pub fn invalid_spans(&self) -> Vec<serde_json::Value> {
        let graph = self.graph();
        let nodes = graph["nodes"].as_array().unwrap().iter();
        let invalid = nodes.filter(|node| node["knowledge"] == "invalid");
        invalid.map(|node| node["span"].clone()).collect()
    }

    /// The graph of `app`, from `resid-graph --json`.
    #[track_caller]
    pub fn graph(&self) -> serde_json::Value {
        let json = self
            .tool("resid-graph")
            .args(["app", "--json"])
            .run()
            .success();
        serde_json::from_str(&json).unwrap()
    }
}

//! Runs the real gdb and lldb, without the user's own settings.

use crate::{Runs, Scratch, command, repository, tool_path};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A debugger other than ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Gdb,
    Lldb,
}

/// The first on the `PATH` of an LLVM program, such as `lldb`, and its numbered forms.
pub fn llvm_program(name: &str) -> PathBuf {
    let numbered = (16..40).rev().map(|version| format!("{name}-{version}"));
    let path = std::env::var_os("PATH").unwrap();
    let names = std::iter::once(name.to_owned()).chain(numbered);
    let mut candidates =
        names.flat_map(|name| std::env::split_paths(&path).map(move |folder| folder.join(&name)));
    let found = candidates.find(|candidate| candidate.is_file());
    found.unwrap_or_else(|| panic!("the tests need {name} on the PATH"))
}

impl Host {
    pub const BOTH: [Host; 2] = [Host::Gdb, Host::Lldb];

    /// Whichever of the two is meant for this debugger.
    pub fn pick<T>(self, gdb: T, lldb: T) -> T {
        match self {
            Host::Gdb => gdb,
            Host::Lldb => lldb,
        }
    }

    /// The command that loads a Python file.
    pub fn load(self, script: &Path) -> String {
        format!(
            "{} {}",
            self.pick("source", "command script import"),
            script.display()
        )
    }

    /// The command that loads the checkout's plugin.
    pub fn load_plugin(self) -> String {
        self.load(
            &repository()
                .join("lldb-scripts")
                .join(self.pick("resid_gdb.py", "resid.py")),
        )
    }

    /// The debugger in batch mode, to run these commands in a folder. It goes on after an error.
    pub fn command(self, folder: &Scratch, commands: &[&str]) -> Command {
        let mut host = command(self.pick(PathBuf::from("gdb"), llvm_program("lldb")));
        host.current_dir(folder.path())
            .env("RESID_WHY", tool_path("resid-why"));
        host.env("PYTHONDONTWRITEBYTECODE", "1")
            .env("LC_ALL", "C.UTF-8")
            .env_remove("DEBUGINFOD_URLS");
        match self {
            Host::Gdb => {
                host.args(["--batch", "--nx", "-iex", "set debug-file-directory"]);
                host.args(commands.iter().flat_map(|line| ["-ex", line]));
            }
            Host::Lldb => {
                // Containers often refuse to turn address randomisation off.
                let settings = "settings set target.disable-aslr false\n\
                    settings set symbols.enable-external-lookup false\n\
                    settings set stop-line-count-before 0\n\
                    settings set stop-line-count-after 0\n";
                folder.write("settings.lldb", settings);
                folder.write("commands.lldb", commands.join("\n") + "\n");
                host.args([
                    "--batch",
                    "--no-lldbinit",
                    "--source-quietly",
                    "-S",
                    "settings.lldb",
                ]);
                host.args(["-o", "command source --stop-on-error false --stop-on-continue false -s false commands.lldb"]);
            }
        }
        host
    }

    /// All that the debugger prints for these commands on `app`, with its errors last.
    pub fn debug(self, build: &Scratch, commands: &[&str]) -> String {
        let run = self.command(build, commands).arg("app").run();
        let printed = run.stdout + &run.stderr;
        assert!(
            run.status <= 1 && !printed.contains("Traceback"),
            "{self:?}: {printed}"
        );
        printed
    }

    /// Runs commands on `app`, and gives the output from each `MARK` among them up to the next.
    pub fn sections(self, build: &Scratch, commands: &[&str]) -> Vec<String> {
        let mark = self.pick("echo <mark>\\n", "script print('<' + 'mark>')");
        let spelled = commands
            .iter()
            .map(|&line| if line == "MARK" { mark } else { line });
        let printed = self.debug(build, &spelled.collect::<Vec<_>>());
        println!("{self:?}: {printed}");
        let is_echo = |line: &&str| line.starts_with("(lldb) ");
        let lines: Vec<_> = printed.lines().filter(|line| !is_echo(line)).collect();
        let text = lines.join("\n") + "\n";
        text.split("<mark>\n").skip(1).map(str::to_owned).collect()
    }
}

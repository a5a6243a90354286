//! The command line of the prompt.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use resid_engine::{Build, Entry};

/// gdb writes these long options with one dash.
const GDB_OPTIONS: [&str; 6] = ["-ex", "-batch", "-args", "-core", "-quiet", "-nx"];

/// What to debug, and the commands to begin with.
#[derive(Args)]
#[group(id = "prompt")]
pub struct Arguments {
    /// A debug or release build, or a `.resid` file, which is built first
    pub target: Option<PathBuf>,
    /// Debug TARGET with these arguments; all that follows goes to the program
    #[arg(long = "args", value_names = ["TARGET", "ARGS"], num_args = 1..)]
    #[arg(allow_hyphen_values = true, conflicts_with = "target")]
    pub command_line: Vec<OsString>,
    /// The commands to begin with.
    #[command(flatten)]
    pub script: Script,
    /// Exit after the commands, with status 1 if the last one failed
    #[arg(long)]
    pub batch: bool,
    /// Attach to a running program
    #[arg(short, long, value_name = "PID", conflicts_with_all = ["core", "test"])]
    pub pid: Option<u32>,
    /// Inspect a core file
    #[arg(long, value_name = "FILE", conflicts_with = "test")]
    pub core: Option<PathBuf>,
    /// Replay a run that was recorded with RESID_RECORD=PATH
    #[arg(long, value_name = "PATH", conflicts_with_all = ["pid", "core", "test", "command_line"])]
    pub replay: Option<PathBuf>,
    /// Debug the test block with this name, in a `.resid` file
    #[arg(long, value_name = "NAME", requires = "target")]
    pub test: Option<String>,
    /// Do not print the greeting
    #[arg(short, long, alias = "nx")]
    pub quiet: bool,
}

impl Arguments {
    /// The target, however it was given, and the program's own arguments.
    pub fn program(&self) -> Option<(PathBuf, &[OsString])> {
        match self.command_line.split_first() {
            Some((target, arguments)) => Some((target.into(), arguments)),
            None => Some((self.target.clone()?, &[])),
        }
    }

    /// `main`, or the chosen test block.
    pub fn entry(&self) -> Entry {
        self.test.clone().map_or(Entry::Main, Entry::Test)
    }

    /// Runs the commands and then the prompt. `build` compiles a target that is a `.resid` file.
    pub fn run(self, build: Build) -> ExitCode {
        crate::prompt::run(self, build)
    }
}

/// Rewrites `-ex` and its like as `--ex`, up to the program's own arguments.
pub fn with_gdb_spellings(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    for argument in &mut arguments {
        if let Some(option) = GDB_OPTIONS.iter().find(|&option| argument == option) {
            *argument = format!("-{option}").into();
        }
        if argument == "--args" || argument == "--" {
            break;
        }
    }
    arguments
}

/// The `-ex` and `-x` options, in the order in which they were given, which a derive would lose.
pub struct Script(pub Vec<Step>);

/// One `-ex` or `-x`.
pub enum Step {
    /// A command.
    Command(String),
    /// A file of commands.
    File(PathBuf),
}

impl Args for Script {
    fn augment_args(command: Command) -> Command {
        let line = Arg::new("ex").long("ex").value_name("CMD");
        let line = line.help("Run a command; may be repeated, and written `-ex`");
        let file = Arg::new("x").short('x').long("command").value_name("FILE");
        let file = file.help("Run the commands in a file; may be repeated");
        command.arg(line.action(ArgAction::Append)).arg(
            file.action(ArgAction::Append)
                .value_parser(value_parser!(PathBuf)),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Script {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let lines = matches.get_many("ex").into_iter().flatten().cloned();
        let files = matches.get_many("x").into_iter().flatten().cloned();
        let mut steps: Vec<_> = positions("ex").zip(lines.map(Step::Command)).collect();
        steps.extend(positions("x").zip(files.map(Step::File)));
        steps.sort_by_key(|&(position, _)| position);
        Ok(Self(steps.into_iter().map(|(_, step)| step).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

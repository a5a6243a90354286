//! The command line of `residc`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use regex::Regex;
use resid_graph::{Entry, Family};
use resid_load::{Budget, Project};

use crate::error::Error;
use crate::pipeline::{Build, Profile};
use crate::supervision::Supervision;
use crate::testing::Format;

const EXAMPLES: &str = "\
Examples:
  residc app.resid -o app                    build `app`, and the graph that debuggers read
  residc app.resid -o app --profile release  build the fastest `app`
  residc app.resid --profile check           only look for errors
  residc run app.resid 3 120                 build it and run it with two arguments
  residc fmt .                               format the files in this folder
  residc run .                               run the package in this folder
  residc test stack.resid --filter '^pop'    run the tests whose names begin with `pop`";

/// Compiles a Resid program, running as much of it as it can while compiling
#[derive(Parser)]
#[command(name = "residc", version, after_help = EXAMPLES, args_override_self = true)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
pub struct Residc {
    #[command(subcommand)]
    pub(crate) task: Option<Task>,
    /// The program's main file, or the folder of a package
    #[arg(required = true)]
    pub(crate) file: Option<PathBuf>,
    /// Where the program goes; its graph goes to OUT.resid-graph.cbor
    #[arg(short, long, value_name = "OUT", default_value = "a.out")]
    pub(crate) output: PathBuf,
    /// What to build
    #[arg(long, value_enum, default_value_t = Profile::Debug)]
    pub(crate) profile: Profile,
    /// Leave the graph, and all that serves debuggers, out of a release build
    #[arg(long)]
    pub(crate) no_graph: bool,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Subcommand)]
pub(crate) enum Task {
    /// Build a program and run it, leaving no files behind
    Run {
        /// How to build it
        #[arg(long, default_value = "release", value_parser = runnable_profile())]
        profile: Profile,
        #[command(flatten)]
        settings: Settings,
        /// The program's main file or package, and then its arguments; options for residc go before them
        #[arg(value_names = ["FILE", "ARGS"], required = true, num_args = 1.., trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Run the test blocks of a file or a package, each in a process of its own
    Test {
        /// The file that holds the tests, or the folder of a package
        file: PathBuf,
        /// Skip the tests whose names this does not match
        #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
        filter: Option<Regex>,
        /// Name the tests, and run none
        #[arg(long)]
        list: bool,
        /// The form of the report
        #[arg(long, value_enum, default_value_t = Format::Pretty)]
        format: Format,
        #[command(flatten)]
        supervision: Supervision,
        /// How to build them
        #[arg(long, default_value = "release", value_parser = runnable_profile())]
        profile: Profile,
        #[command(flatten)]
        settings: Settings,
    },
    /// Write source files again in the one style
    Fmt {
        /// Files, and folders in which to find them; `-` formats standard input to standard output
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Change nothing: name the files that would change, and fail if there are any
        #[arg(long)]
        check: bool,
    },
    /// Serve an editor over the Language Server Protocol, on standard input and output
    Lsp {
        /// Changes nothing; some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

/// The options that every kind of build takes.
#[derive(Args)]
pub(crate) struct Settings {
    /// How hard to optimise machine code, from 0 to 3, which is the same as 2 [default: 0 in debug, 2 in release]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    opt_level: Option<u8>,
    /// Leave everything to run time
    #[arg(long)]
    no_reduce: bool,
    /// Keep every overflow, division and bounds check
    #[arg(long)]
    no_facts: bool,
    /// The steps that the whole program may take at compile time
    #[arg(long, value_name = "N|unbounded")]
    reduce_budget: Option<Budget>,
    /// Let the compiler answer read-only calls of this provider; may be repeated
    #[arg(long, value_name = "FAMILY", value_parser = grantable_family())]
    grant: Vec<Family>,
    /// Take the dependencies from this map, and read no manifest; also `-depmap`
    #[arg(long, value_name = "MAP")]
    depmap: Option<PathBuf>,
    /// Write what is left for run time to PATH, as source
    #[arg(long, value_name = "PATH")]
    dump_reduced: Option<PathBuf>,
}

impl Settings {
    /// The options outrank the manifest.
    pub fn build(self, target: &Path, entry: Entry, profile: Profile) -> Result<Build, Error> {
        let project = match &self.depmap {
            Some(_) if target.is_dir() => return Err(Error::DepmapOfFolder),
            Some(map) => Project::with_depmap(target, map)?,
            None => Project::find(target)?,
        };
        let usual = Build::new(project, entry, profile);
        let reduce = resid_reduce::Options {
            enabled: !self.no_reduce,
            facts: !self.no_facts,
            fuel: self.reduce_budget.map_or(usual.reduce.fuel, |it| it.0),
            grants: self.grant,
        };
        Ok(Build {
            has_depmap: self.depmap.is_some(),
            opt_level: self.opt_level,
            reduce,
            dump_reduced: self.dump_reduced,
            ..usual
        })
    }
}

impl Residc {
    /// The command line with `-depmap` spelled as clap takes it, except in a program's own arguments.
    pub fn respell(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
        let typed = Vec::from_iter(arguments);
        let mut spelled = typed.clone();
        for argument in spelled.iter_mut().filter(|argument| *argument == "-depmap") {
            *argument = "--depmap".into();
        }
        if spelled != typed
            && let Ok(Self {
                task: Some(Task::Run { command, .. }),
                ..
            }) = Self::try_parse_from(&spelled)
        {
            let ours = typed.len() - command.len();
            spelled[ours..].clone_from_slice(&typed[ours..]);
        }
        spelled
    }
}

fn grantable_family() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(["environment", "filesystem"]).try_map(|name| name.parse::<Family>())
}

fn runnable_profile() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(["release", "debug"])
        .try_map(|name| clap::ValueEnum::from_str(&name, false))
}

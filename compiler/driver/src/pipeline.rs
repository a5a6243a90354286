//! The phases of a build, in order.

use std::ffi::OsStr;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use resid_graph::{Entry, Graph};
use resid_load::{Loaded, Project, Sources, load};
use resid_lower::Lowered;
use resid_runtime::abi::RECORD_VARIABLE;

use crate::error::Error;
use crate::interrupt;
use crate::output;
use crate::render::render_errors;
use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Profile {
    /// The fastest program, and its graph
    Release,
    /// A program to debug, and its graph
    Debug,
    /// The graph alone, even if the program has errors
    Check,
}

/// What to build, and how.
#[derive(Clone)]
pub(crate) struct Build {
    pub project: Project,
    /// Whether the dependencies came from a map, which other tools would not find.
    pub has_depmap: bool,
    pub entry: Entry,
    pub profile: Profile,
    pub opt_level: Option<u8>,
    pub reduce: resid_reduce::Options,
    pub dump_reduced: Option<PathBuf>,
}

/// A program that exists only while this is open.
pub(crate) struct Executable {
    file: File,
    /// The names of its entries: `main`, or the titles of its tests.
    pub entries: Vec<String>,
}

impl Executable {
    pub fn command(&self, name: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(self.path());
        command.arg0(name);
        command
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
    }
}

impl Build {
    /// A build with the project's own settings.
    pub fn new(project: Project, entry: Entry, profile: Profile) -> Self {
        let mut reduce = resid_reduce::Options::default();
        if let Some(budget) = project.budget {
            reduce.fuel = budget.0;
        }
        Self {
            project,
            has_depmap: false,
            entry,
            profile,
            opt_level: None,
            reduce,
            dump_reduced: None,
        }
    }

    /// Writes the profile's files at `output`. A tool also gets the graph of a build in which an
    /// evaluation failed, so that it can open there.
    pub fn write(&self, output: &Path, with_graph: bool, report: &Report) -> Result<(), Error> {
        let mut program = self.load(report)?;
        output::check_destination(output, &program.files)?;
        let analysed = self.analyse(&mut program, report);
        let is_opened =
            report.is_for_tool() && analysed.is_err() && program.graph.failure_of_build().is_some();
        if is_opened {
            interrupt::ignore();
        } else if analysed.is_err() {
            interrupt::obey();
        }
        if self.profile == Profile::Check || is_opened {
            report.phase("saving the graph");
            output::write(output, &program.graph, None, true)?;
            return analysed;
        }
        analysed?;
        let lowered = self.lower(&mut program.graph, report)?;
        let written = output::write(output, &program.graph, Some(&lowered), with_graph);
        if !report.is_for_tool() {
            // The process is about to end, which frees them far sooner.
            std::mem::forget((program, lowered));
        }
        written
    }

    /// Builds a program that is only to be run. It carries its graph if asked to, or if it will record.
    pub fn executable(&self, with_graph: bool, report: &Report) -> Result<Executable, Error> {
        let with_graph = with_graph || std::env::var_os(RECORD_VARIABLE).is_some();
        let mut program = self.load(report)?;
        self.analyse(&mut program, report)
            .inspect_err(|_| interrupt::obey())?;
        let graph = &mut program.graph;
        let lowered = self.lower(graph, report)?;
        Ok(Executable {
            file: output::link_unnamed(graph, &lowered, with_graph)?,
            entries: graph
                .program
                .entries
                .iter()
                .map(|&entry| graph.name_text(entry).to_owned())
                .collect(),
        })
    }

    fn load(&self, report: &Report) -> Result<Loaded, Error> {
        report.phase("parsing");
        Ok(load(&self.project, &Sources::default())?)
    }

    /// Checks and reduces, and reports what they find.
    fn analyse(&self, program: &mut Loaded, report: &Report) -> Result<(), Error> {
        let Loaded {
            graph,
            units,
            errors,
            ..
        } = program;
        report.phase("checking");
        resid_check::check_loaded(graph, units, self.entry.clone(), errors);
        report.phase("reducing");
        let enabled = self.reduce.enabled && errors.is_empty();
        let outcome = resid_reduce::reduce_with(
            graph,
            &resid_reduce::Options {
                enabled,
                ..self.reduce.clone()
            },
            resid_reduce::Aids {
                supervisor: Some(report),
                inputs_behind: Some(resid_explain::inputs_behind),
                debug_command: self.debug_command().as_deref(),
            },
        );
        outcome
            .messages
            .iter()
            .for_each(|message| report.say(message));
        if !outcome.warnings.is_empty() {
            report.say(&render_errors(graph, &outcome.warnings));
        }
        errors.extend(outcome.errors);
        if !errors.is_empty() {
            report.say(&render_errors(graph, errors));
            return Err(Error::Rejected);
        }
        let main = self.project.main.display().to_string();
        match &self.entry {
            Entry::Test(title) if graph.program.entries.is_empty() => Err(Error::NoSuchTest {
                target: main,
                title: title.clone(),
            }),
            _ if graph.program.entries.is_empty() => Err(Error::NoTests(main)),
            _ => self.dump(program),
        }
    }

    /// The command that builds the same in the debugger, if one does.
    fn debug_command(&self) -> Option<String> {
        let source = self.project.main.to_string_lossy();
        let is_alike =
            self.entry == Entry::Main && self.reduce.grants.is_empty() && !self.has_depmap;
        is_alike.then(|| shell_words::join(["resid-debug", &source]))
    }

    fn dump(&self, program: &Loaded) -> Result<(), Error> {
        match &self.dump_reduced {
            Some(path) if program.files.contains(path) => Err(Error::OverSource(path.clone())),
            Some(path) => output::write_listing(path, &program.graph),
            None => Ok(()),
        }
    }

    fn lower(&self, graph: &mut Graph, report: &Report) -> Result<Lowered, Error> {
        let debug = self.profile == Profile::Debug;
        let opt_level = self.opt_level.unwrap_or(if debug { 0 } else { 2 });
        report.phase("generating code");
        let lowered = resid_lower::lower(graph, &resid_lower::Options { debug, opt_level })?;
        report.phase("linking");
        Ok(lowered)
    }
}

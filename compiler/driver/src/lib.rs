//! The compiler as a whole: it reads a program's files, runs the phases, renders what they report,
//! and puts the results in place. Call it inside `resid_graph::on_large_stack`.

mod arguments;
mod error;
mod formatting;
mod interrupt;
mod listing;
mod output;
mod pipeline;
mod render;
mod report;
mod suites;
mod supervision;
mod testing;
mod twin;

pub use arguments::Residc;
pub use interrupt::install as heed_signals;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

use resid_graph::Entry;

use arguments::Task;
use error::Error;
use pipeline::{Build, Profile};
use report::Report;
use suites::Suites;

/// The status of `residc test` when some tests could not run; 1 means that one failed.
const TESTS_NOT_RUN: u8 = 2;

/// Makes a debug build of `source` at `output`, for a tool that was given a `.resid` file or a package. Any other
/// file is taken for a saved graph, whose twin is built. Gives the compiler's notes, or its errors,
/// as plain text.
pub fn build_for_debugging(source: &Path, output: &Path, entry: Entry) -> Result<String, String> {
    let report = Report::keeping();
    let built = report.with_progress(|| match resid_graph::is_source_path(source) {
        true => {
            let project = suites::project_with(source, &entry)?;
            Build::new(project, entry, Profile::Debug).write(output, true, &report)
        }
        false => twin::write(source, output),
    });
    let built = built.map_err(|error| explain(&error, &report));
    let text = report.into_text().trim_end().to_owned();
    if built.is_ok() { Ok(text) } else { Err(text) }
}

impl Residc {
    /// Does what the command line asks.
    pub fn run(self) -> ExitCode {
        let report = Report::default();
        let failure = match self.task {
            Some(Task::Test { .. }) => ExitCode::from(TESTS_NOT_RUN),
            _ => ExitCode::FAILURE,
        };
        // Without the handlers a signal still ends the build, only less tidily.
        _ = interrupt::install();
        self.perform(&report).unwrap_or_else(|error| {
            explain(&error, &report);
            match error {
                Error::Output(_) => ExitCode::FAILURE,
                _ => failure,
            }
        })
    }

    fn perform(self, report: &Report) -> Result<ExitCode, Error> {
        match self.task {
            None => {
                let target = self.file.unwrap_or_default();
                let build = self.settings.build(&target, Entry::Main, self.profile)?;
                if self.no_graph && self.profile != Profile::Release {
                    return Err(Error::NeedsGraph);
                }
                report.with_progress(|| build.write(&self.output, !self.no_graph, report))?;
                match self.profile {
                    Profile::Check => output::print("check: ok\n")?,
                    // The line would become part of the program.
                    _ if output::stream_at(&self.output).is_some() => {}
                    _ => output::print(&format!("wrote {}\n", self.output.display()))?,
                }
                Ok(ExitCode::SUCCESS)
            }
            Some(Task::Fmt { paths, check }) => Ok(formatting::format_all(&paths, check, report)),
            Some(Task::Lsp { .. }) => Ok(resid_lsp::serve()?),
            Some(Task::Run {
                profile,
                settings,
                command,
            }) => {
                let build = settings.build(command[0].as_ref(), Entry::Main, profile)?;
                Err(become_program(&build, &command[1..], report))
            }
            Some(Task::Test {
                file,
                filter,
                list,
                format,
                supervision,
                profile,
                settings,
            }) => {
                let suites = Suites::of(&file, settings.build(&file, Entry::AllTests, profile)?)?;
                if list {
                    listing::list_tests(&suites, filter.as_ref(), format, report)?;
                    return Ok(ExitCode::SUCCESS);
                }
                let built = suites.build(supervision.needs_graph(), report)?;
                let passed = testing::run_tests(
                    &suites.name,
                    &built,
                    filter.as_ref(),
                    format,
                    &supervision,
                )?;
                Ok(match (built.len() == suites.all.len(), passed) {
                    (false, _) => ExitCode::from(TESTS_NOT_RUN),
                    (true, false) => ExitCode::FAILURE,
                    (true, true) => ExitCode::SUCCESS,
                })
            }
        }
    }
}

/// Replaces this process, so that the program's signals and status are its own.
fn become_program(build: &Build, arguments: &[OsString], report: &Report) -> Error {
    match report.with_progress(|| build.executable(false, report)) {
        Ok(program) => Error::Start(
            program
                .command(build.project.main.with_extension(""))
                .args(arguments)
                .exec(),
        ),
        Err(error) => error,
    }
}

fn explain(error: &Error, report: &Report) {
    if !matches!(error, Error::Rejected) {
        report.say(&render::render_failure(&error.to_string()));
    }
}

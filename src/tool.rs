//! What the command lines of the four tools have in common.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;

use clap::{Arg, ArgAction, Command, Parser, value_parser};
use clap_complete::Shell;
use resid_graph::Spoilt;
use resid_system::Stream;

/// Parses a tool's command line and runs it on a large stack. Every tool also answers
/// `--completions SHELL` and `--man` from its own definition, so those cannot lag behind it.
pub fn run_tool<Tool: Parser + Send>(
    arguments: impl IntoIterator<Item = OsString>,
    run: impl FnOnce(Tool) -> ExitCode + Send,
) -> ExitCode {
    resid_system::settle_signals();
    let mut command = with_manuals(Tool::command());
    let matches = match command.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(usage) => return answer_usage(&usage),
    };
    let mut manual = Vec::new();
    let written = if let Some(&shell) = matches.get_one::<Shell>("completions") {
        let name = command.get_name().to_owned();
        clap_complete::generate(shell, &mut command, name, &mut manual);
        Ok(())
    } else if matches.get_flag("man") {
        clap_mangen::Man::new(command).render(&mut manual)
    } else {
        return match Tool::from_arg_matches(&matches) {
            Ok(tool) => unless_spoilt(|| resid_graph::on_large_stack(|| run(tool))),
            Err(usage) => answer_usage(&usage),
        };
    };
    status_of(written.and_then(|()| Stream::Output.write_all(&manual)))
}

/// A file that is read in parts may turn out to be damaged in the middle of any command.
fn unless_spoilt(work: impl FnOnce() -> ExitCode) -> ExitCode {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let spoilt = panic
            .downcast::<Spoilt>()
            .unwrap_or_else(|other| resume_unwind(other));
        Stream::complain(format_args!("error: {spoilt}"));
        ExitCode::FAILURE
    })
}

/// Prints the help, the version or what is wrong with a command line. clap's own way to do so
/// ignores a failed write.
pub fn answer_usage(usage: &clap::Error) -> ExitCode {
    let text = usage.render().ansi().to_string();
    if !usage.use_stderr() {
        return status_of(Stream::Output.write_styled(&text));
    }
    Stream::complain(text.trim_end());
    ExitCode::from(usage.exit_code() as u8)
}

fn status_of(written: io::Result<()>) -> ExitCode {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Stream::complain(format_args!("error: cannot write the output: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn with_manuals(command: Command) -> Command {
    let completions = Arg::new("completions")
        .long("completions")
        .value_name("SHELL")
        .value_parser(value_parser!(Shell))
        .help("Print this tool's completions for a shell");
    let man = Arg::new("man")
        .long("man")
        .action(ArgAction::SetTrue)
        .help("Print this tool's man page");
    command.args([completions.exclusive(true), man.exclusive(true)])
}

//! What the command lines of the four tools have in common.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{Arg, ArgAction, Command, Parser, value_parser};
use clap_complete::Shell;

/// Parses a tool's command line and runs it on a large stack. Every tool also answers
/// `--completions SHELL` and `--man` from its own definition, so those cannot lag behind it.
pub fn run_tool<Tool: Parser + Send>(
    arguments: impl IntoIterator<Item = OsString>,
    run: impl FnOnce(Tool) -> ExitCode + Send,
) -> ExitCode {
    let mut command = with_manuals(Tool::command());
    let parsed = command.try_get_matches_from_mut(arguments);
    let matches = parsed.unwrap_or_else(|error| error.exit());
    let mut manual = Vec::new();
    let written = if let Some(&shell) = matches.get_one::<Shell>("completions") {
        let name = command.get_name().to_owned();
        clap_complete::generate(shell, &mut command, name, &mut manual);
        Ok(())
    } else if matches.get_flag("man") {
        clap_mangen::Man::new(command).render(&mut manual)
    } else {
        let tool = Tool::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        return resid_graph::on_large_stack(|| run(tool));
    };
    match written.and_then(|()| std::io::stdout().write_all(&manual)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cannot write the output: {error}");
            ExitCode::FAILURE
        }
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

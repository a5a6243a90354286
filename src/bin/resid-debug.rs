//! The debugger: its prompt, its adapter for editors, and the way into lldb and gdb.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use resid::Host;

const EXAMPLES: &str = "\
Examples:
  resid-debug app.resid                          build it, then open the prompt
  resid-debug --args ./app 3 120                 debug a build, with two arguments
  resid-debug app --batch -ex 'break 12' -ex run -ex why-here
                                                 explain line 12, then exit
  resid-debug -p 4242                            attach to a running program
  resid-debug app --core core                    see how it ended
  resid-debug --replay crash.rec app             step through a recorded run
  resid-debug --test 'pops in order' stack.resid debug one test block
  resid-debug --lldb app                         use lldb, with `resid why-here` added

At the prompt, `help` lists the commands.";

const STRAY_ADVICE: &str = "help: `--args TARGET ARGS...` passes arguments to the program, \
    `--core FILE` opens a core file, and `-p PID` attaches\n\nFor more information, try '--help'.";

/// Debugs a Resid program as it was written, however much of it ran while compiling
#[derive(Parser)]
#[command(name = "resid-debug", version, after_help = EXAMPLES)]
struct ResidDebug {
    #[command(flatten)]
    prompt: resid_cli::Arguments,
    /// Speak the Debug Adapter Protocol on standard input and output, for an editor
    #[arg(long, exclusive = true)]
    dap: bool,
    /// Start lldb instead, with the Resid plugin loaded
    #[arg(long, conflicts_with_all = ["gdb", "replay"])]
    lldb: bool,
    /// Start gdb instead, with the Resid plugin loaded
    #[arg(long, conflicts_with = "replay")]
    gdb: bool,
    /// Print the path of a debugger's plugin, to load it yourself
    #[arg(long = "script", value_name = "DEBUGGER", exclusive = true)]
    plugin: Option<Host>,
    #[arg(long = resid::BUILD_OPTION, hide = true, requires = "target")]
    build_to: Option<PathBuf>,
    /// Words after the target, taken only so that they can be refused with advice.
    #[arg(hide = true)]
    stray: Vec<OsString>,
}

impl ResidDebug {
    fn run(self) -> ExitCode {
        if let Some(word) = self.stray.first() {
            let problem = format!(
                "unexpected argument '{}' after the target\n{STRAY_ADVICE}\n",
                word.display()
            );
            return resid::answer_usage(&clap::Error::raw(ErrorKind::UnknownArgument, problem));
        }
        if let (Some(source), Some(output)) = (&self.prompt.target, &self.build_to) {
            return resid::serve_build(source, output, self.prompt.entry());
        }
        if self.dap {
            return resid_dap::serve(resid::build_interruptibly);
        }
        match self.plugin {
            Some(host) => host.print_script(),
            None if self.lldb => Host::Lldb.launch(&self.prompt),
            None if self.gdb => Host::Gdb.launch(&self.prompt),
            None => self.prompt.run(resid::build_interruptibly),
        }
    }
}

fn main() -> ExitCode {
    let arguments = resid_cli::with_gdb_spellings(std::env::args_os());
    resid::run_tool(arguments, ResidDebug::run)
}

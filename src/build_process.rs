//! Builds a `.resid` file for the debugger in a process of its own.
//!
//! A build can take any time, as `@fold` lifts the step limit, and the debugger has to outlive
//! Ctrl-C. Only a process can be ended at any point, and it takes the compiler's memory with it.
//!
//! Invariant: that process never outlives the debugger, and writes only beside its output.

use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use resid_graph::Entry;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The hidden option of `resid-debug` that makes it call [`serve_build`] with this output path.
pub const BUILD_OPTION: &str = "build-to";

/// The prompt and the adapter both handle these, so they stay in force after a build.
const SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
/// How long a signal may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

/// As [`build`](crate::build), but a signal ends it. Ctrl-C in a long evaluation leaves a graph that
/// opens there. Only `resid-debug` can call this.
pub fn build_interruptibly(source: &Path, output: &Path, entry: Entry) -> Result<String, String> {
    let mut compiler = Command::new("/proc/self/exe");
    compiler.arg0("resid-debug").stdin(Stdio::null());
    compiler.arg(format!("--{BUILD_OPTION}")).arg(output);
    if let Entry::Test(title) = entry {
        compiler.arg(format!("--test={title}"));
    }
    compiler.arg("--").arg(source);
    compiler.env("TMPDIR", output.parent().unwrap_or(output));
    match run_unless_signalled(&mut compiler) {
        Ok(None) => Err("error: the build was interrupted".to_owned()),
        Ok(Some((status, text))) if status.success() => Ok(text),
        Ok(Some((status, text))) if status.code() == Some(1) => Err(text),
        Ok(Some((status, _))) => Err(format!("error: the compiler ended with {status}")),
        Err(cause) => Err(format!("error: cannot run the compiler: {cause}")),
    }
}

/// The other side of [`build_interruptibly`]: it prints the notes or the errors.
pub fn serve_build(source: &Path, output: &Path, entry: Entry) -> ExitCode {
    prctl::set_pdeathsig(Signal::SIGKILL).expect("the signal is valid");
    // Without the handlers a signal still ends the build, only with nothing to show.
    _ = resid_driver::heed_signals();
    let (status, text) = match crate::build(source, output, entry) {
        Ok(notes) => (ExitCode::SUCCESS, notes),
        Err(errors) => (ExitCode::FAILURE, errors),
    };
    _ = resid_system::Stream::Output.write_all(text.as_bytes());
    status
}

/// The command's status and output, or nothing if a signal came first.
fn run_unless_signalled(command: &mut Command) -> io::Result<Option<(ExitStatus, String)>> {
    let signalled = Arc::new(AtomicUsize::new(0));
    let hooks: Vec<_> = resid_system::heeded(SIGNALS)
        .map(|signal| flag::register_usize(signal, signalled.clone(), signal as usize))
        .collect();
    let outcome = run_until(command, &signalled);
    for hook in hooks {
        low_level::unregister(hook?);
    }
    // A terminal's Ctrl-C may reach the command before it reaches us.
    Ok(outcome?.filter(|(status, _)| status.signal() != Some(SIGINT)))
}

fn run_until(
    command: &mut Command,
    signalled: &AtomicUsize,
) -> io::Result<Option<(ExitStatus, String)>> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let stdout = child.stdout.take().expect("it is piped");
    let (sender, printed) = channel();
    std::thread::spawn(move || sender.send(io::read_to_string(stdout)));
    loop {
        match signalled.swap(0, SeqCst) as i32 {
            0 => {}
            // It ends by itself, once it has saved where it is.
            SIGINT => kill(Pid::from_raw(child.id() as i32), Signal::SIGINT)?,
            _ => break,
        }
        match printed.recv_timeout(PATIENCE) {
            Ok(text) => return Ok(Some((child.wait()?, text?))),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    child.kill()?;
    child.wait().map(|_| None)
}

//! The commands that open, start and end the program.

use std::path::{Path, PathBuf};

use resid_engine::{Debugger, Entry, Motion, State};

use super::Prompt;
use crate::arguments::Arguments;
use crate::commands::{View, announce_breakpoint, words};
use crate::error::{Error, Result};
use crate::show;

impl Prompt {
    /// Opens what the command line names.
    pub(super) fn open_from(&mut self, arguments: &Arguments) -> Result {
        if let Some(recording) = &arguments.replay {
            return self.open_recording(recording, arguments.target.as_deref());
        }
        if let Some((target, program_arguments)) = arguments.program() {
            self.launch.arguments = program_arguments.to_vec();
            let open = match arguments.pid.is_some() || arguments.core.is_some() {
                true => Debugger::open_as_built,
                false => Debugger::open,
            };
            let interrupter = self.interrupter.clone();
            self.adopt(open(&target, arguments.entry(), self.build, interrupter)?)?;
        }
        match (arguments.pid, &arguments.core) {
            (Some(pid), _) => self.attach_to(pid),
            (_, Some(core)) => self.load_core(core),
            (None, None) => Ok(()),
        }
    }

    /// Closes the program that is open, and goes on with this one.
    pub(super) fn adopt(&mut self, mut debugger: Debugger) -> Result {
        if let Some(previous) = &self.debugger {
            debugger.set_abort_filter(previous.abort_filter());
            debugger.set_history_limit(previous.history().limit)?;
        }
        self.release()?;
        self.debugger = Some(debugger);
        self.view = View::default();
        self.show_build_notes()?;
        match self.context()?.debugger.has_failed_build() {
            true => self.run(""),
            false => Ok(()),
        }
    }

    fn show_build_notes(&mut self) -> Result {
        let context = self.context()?;
        if context.debugger.has_failed_build() {
            // It may have been Ctrl-C that ended the build.
            context.screen.forget_interrupt();
        }
        match context.debugger.build_notes() {
            "" => Ok(()),
            notes => context.screen.line(notes),
        }
    }

    /// Closes the program. A launched process is killed, and an attached one goes on.
    pub(super) fn release(&mut self) -> Result {
        if self.debugger.as_ref().is_some_and(Debugger::is_attached) {
            self.detach("")?;
        }
        self.debugger = None;
        Ok(())
    }

    pub(crate) fn file(&mut self, arguments: &str) -> Result {
        let (target, interrupter) = (words::path(arguments)?, self.interrupter.clone());
        self.adopt(Debugger::open(
            &target,
            Entry::Main,
            self.build,
            interrupter,
        )?)
    }

    pub(crate) fn run(&mut self, arguments: &str) -> Result {
        self.launch(arguments)?;
        self.travel(Motion::Continue).map(drop)
    }

    pub(crate) fn start(&mut self, arguments: &str) -> Result {
        self.launch(arguments)?;
        self.travel(Motion::Step).map(drop)
    }

    /// The last launch, changed as these arguments and redirections say.
    pub(super) fn launch_with(&self, arguments: &str) -> Result<resid_engine::Launch> {
        let mut launch = self.launch.clone();
        if !arguments.is_empty() {
            let mut given = Invocation::parse(arguments)?;
            // A redirection alone, as in `run < input`, keeps the arguments.
            if given.arguments.is_empty() {
                given.arguments = std::mem::take(&mut launch.arguments);
            }
            given.apply_to(&mut launch);
        }
        Ok(launch)
    }

    pub(super) fn launch(&mut self, arguments: &str) -> Result {
        let launch = self.launch_with(arguments)?;
        if self.context()?.debugger.is_replay()
            && (launch.stdin.is_some() || !launch.arguments.is_empty())
        {
            let problem = "a replay has the arguments and the input that were recorded\n\
                           help: use `run` alone, after `set args` alone if need be";
            return Err(Error::Refused(problem.to_owned()));
        }
        let was_optimised = self.context()?.debugger.is_optimised();
        let is_renewed = self.context()?.debugger.launch(&launch)?;
        self.launch = launch;
        if is_renewed {
            self.screen.forget_interrupt();
            if !was_optimised {
                self.screen
                    .line("The program has changed, and was loaded again.")?;
            }
            self.show_build_notes()?;
            for breakpoint in self.context()?.debugger.breakpoints() {
                announce_breakpoint(&mut self.screen, &breakpoint)?;
            }
        }
        let mut context = self.context()?;
        let files: Vec<_> = context
            .debugger
            .sources()
            .iter()
            .map(|source| source.file)
            .collect();
        files
            .into_iter()
            .try_for_each(|file| show::warn_if_edited(&mut context, file))
    }

    pub(crate) fn set_arguments(&mut self, arguments: &str) -> Result {
        Invocation::parse(arguments)?.apply_to(&mut self.launch);
        Ok(())
    }

    pub(crate) fn set_environment(&mut self, arguments: &str) -> Result {
        let (name, value) = match arguments.split_once(|c: char| c == '=' || c.is_whitespace()) {
            Some((name, _)) if name.is_empty() => return Err(words::expected("a name", name)),
            Some((name, _)) => {
                let value = arguments[name.len()..].trim_start();
                let value = value.strip_prefix('=').unwrap_or(value).trim_start();
                (name, Some(words::unquoted(value).into()))
            }
            None => (words::required("a name", arguments)?, None),
        };
        self.launch.environment.retain(|(other, _)| other != name);
        self.launch.environment.push((name.into(), value));
        Ok(())
    }

    pub(crate) fn set_directory(&mut self, arguments: &str) -> Result {
        self.launch.directory = Some(words::path(arguments)?);
        Ok(())
    }

    pub(crate) fn attach(&mut self, arguments: &str) -> Result {
        self.attach_to(words::number("a process id", arguments)?)
    }

    fn attach_to(&mut self, pid: u32) -> Result {
        match &mut self.debugger {
            Some(debugger) => drop(debugger.attach(pid)?),
            None => {
                self.debugger = Some(Debugger::open_process(
                    pid,
                    self.build,
                    self.interrupter.clone(),
                )?)
            }
        }
        self.screen.line(format!("Attached to process {pid}."))?;
        self.show_last_stop()
    }

    pub(crate) fn core(&mut self, arguments: &str) -> Result {
        self.load_core(&words::path(arguments)?)
    }

    fn load_core(&mut self, path: &Path) -> Result {
        match &mut self.debugger {
            Some(debugger) => drop(debugger.load_core(path)?),
            None => {
                self.debugger = Some(Debugger::open_core(
                    path,
                    self.build,
                    self.interrupter.clone(),
                )?)
            }
        }
        self.show_last_stop()
    }

    fn show_last_stop(&mut self) -> Result {
        let mut context = self.context()?;
        if context.debugger.is_optimised() {
            context.screen.line(
                "This is optimised code: it shows frames, known values and `why-here`, but no run-time values.",
            )?;
        }
        let stop = context.debugger.last_stop().cloned();
        stop.map_or(Ok(()), |stop| show::stop(&mut context, &stop))
    }

    pub(crate) fn detach(&mut self, _: &str) -> Result {
        self.end_process(Debugger::detach, "Detached from")
    }

    pub(crate) fn kill(&mut self, _: &str) -> Result {
        self.end_process(Debugger::kill, "Killed")
    }

    fn end_process(
        &mut self,
        end: fn(&mut Debugger) -> resid_engine::Result<()>,
        verb: &str,
    ) -> Result {
        let context = self.context()?;
        let (state, pid) = (context.debugger.state(), context.debugger.process_id());
        end(context.debugger)?;
        context.view.select(0);
        context.screen.line(match pid {
            Some(pid) if state != State::Core => format!("{verb} process {pid}."),
            _ if state == State::Core => "Closed the core file.".to_owned(),
            _ => "Ended the evaluation.".to_owned(),
        })
    }
}

/// A shell's other redirections, which must not pass for arguments or for names of files.
const OTHER_REDIRECTIONS: [&str; 8] = [">>", ">&", "<<", "<&", "0<", "1>", "2>", "&>"];

/// The program's arguments and redirections, quoted as for a shell. Nothing is expanded.
#[derive(Default)]
struct Invocation {
    arguments: Vec<std::ffi::OsString>,
    stdin: Option<PathBuf>,
    stdout: Option<PathBuf>,
}

impl Invocation {
    fn parse(mut text: &str) -> Result<Self> {
        let mut invocation = Self::default();
        while !text.is_empty() {
            if OTHER_REDIRECTIONS.iter().any(|it| text.starts_with(it)) {
                let wanted = "supported; quote it to pass it as an argument";
                return Err(words::expected(wanted, words::split_first(text).0));
            }
            let redirection = text.chars().next().filter(|first| "<>".contains(*first));
            if redirection.is_some() {
                text = words::required("a file", text[1..].trim_start())?;
            }
            let (quoted, rest) = words::split_first(text);
            let word = unquote(quoted)?;
            match redirection {
                Some('<') => invocation.stdin = Some(word.into()),
                Some(_) => invocation.stdout = Some(word.into()),
                None => invocation.arguments.push(word.into()),
            }
            text = rest;
        }
        Ok(invocation)
    }

    fn apply_to(self, launch: &mut resid_engine::Launch) {
        launch.arguments = self.arguments;
        launch.stdin = self.stdin;
        launch.stdout = self.stdout;
    }
}

fn unquote(word: &str) -> Result<String> {
    // The empty quotes keep a leading `#` from starting a comment.
    match shell_words::split(&format!("''{word}")) {
        Ok(parts) => Ok(parts.concat()),
        Err(_) => Err(Error::Arguments("a quote is not closed".to_owned())),
    }
}

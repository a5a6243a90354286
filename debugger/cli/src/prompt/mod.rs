//! The prompt: it owns the debugger, reads commands from options, files and the user, and carries
//! out their motions.

mod breakpoint_commands;
mod input;
mod profile;
mod program;
mod recordings;
mod settings;
mod signals;

use std::path::Path;
use std::process::ExitCode;

use resid_engine::{Build, Debugger, Event, Interrupter, Launch, Motion, Stop, StopReason};

use crate::arguments::{Arguments, Step};
use crate::commands::{self, Action, Command, Context, Repeat, View, words};
use crate::error::{Error, Result};
use crate::screen::{ERROR, FAINT, Screen, paint};
use crate::show;
use breakpoint_commands::{Draft, Due};
use input::{Input, Typed};
use signals::Signals;

/// How deeply command files may run one another.
const MAX_FILE_DEPTH: usize = 16;

const PROMPT: &str = "(resid) ";
/// Asks for the next line of a breakpoint's commands.
const DRAFT_PROMPT: &str = "(or `end`) > ";

pub(crate) struct Prompt {
    debugger: Option<Debugger>,
    view: View,
    screen: Screen,
    /// How `run` starts the program.
    launch: Launch,
    build: Build,
    interrupter: Interrupter,
    signals: Signals,
    file_depth: usize,
    /// Present between `commands` and `end`.
    draft: Option<Draft>,
    /// Set by each motion, and taken once its command is over.
    due: Option<Due>,
    /// Set once the prompt is to end.
    status: Option<u8>,
}

/// Does what the command line asks.
pub(crate) fn run(arguments: Arguments, build: Build) -> ExitCode {
    let input = Input::default();
    let outcome = Prompt::new(build, &input).and_then(|mut prompt| {
        prompt.open_from(&arguments)?;
        Ok(prompt.converse(arguments, input))
    });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        complain(&error);
        1
    }))
}

fn complain(error: &Error) {
    let text = error.to_string();
    let text = match error {
        // The reader has had enough, as `head` does.
        Error::Output(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => return,
        // The compiler's messages come with their own headings.
        _ if text.starts_with("error") => text,
        _ => format!("{}: {text}", paint(ERROR, "error")),
    };
    resid_system::Stream::complain(text);
}

impl Prompt {
    fn new(build: Build, input: &Input) -> Result<Self> {
        let interrupter = Interrupter::default();
        let signals = Signals::watch(interrupter.clone(), input.closer()).map_err(Error::Setup)?;
        Ok(Self {
            debugger: None,
            view: View::default(),
            screen: Screen::stdout(signals.interrupted.clone()),
            launch: Launch::default(),
            build,
            interrupter,
            signals,
            file_depth: 0,
            draft: None,
            due: None,
            status: None,
        })
    }

    /// Runs the script and then the user's commands, and gives the exit status.
    fn converse(mut self, arguments: Arguments, mut input: Input) -> u8 {
        let mut has_failed = (self.debugger.as_ref()).is_some_and(Debugger::has_failed_build);
        for step in &arguments.script.0 {
            if self.ending().is_none() {
                has_failed = !self.attempt(|prompt| match step {
                    Step::Command(line) => prompt.execute(line),
                    Step::File(path) => prompt.execute_file(path),
                });
            }
        }
        has_failed |= !self.attempt(Self::close_draft);
        if !arguments.batch {
            let is_heard = self.attempt(|prompt| {
                let was_used = prompt.interact(&mut input, arguments.quiet)?;
                // With no input at all, the options were the whole session, as under `--batch`.
                has_failed &= !was_used;
                Ok(())
            });
            has_failed |= !is_heard;
        }
        self.attempt(Self::release);
        self.ending().unwrap_or(has_failed.into())
    }

    /// The exit status, once `quit` or a signal has asked the prompt to end.
    fn ending(&self) -> Option<u8> {
        self.signals.fatal_status().or(self.status)
    }

    /// Reports a failure of `work`, and says whether it succeeded.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result) -> bool {
        self.screen.forget_interrupt();
        let Err(error) = work(self) else { return true };
        complain(&error);
        if matches!(error, Error::Output(_)) {
            self.status = Some(1);
        }
        false
    }

    /// Runs the user's commands, and says whether there were any.
    fn interact(&mut self, input: &mut Input, is_quiet: bool) -> Result<bool> {
        if input.is_terminal() && !is_quiet && self.ending().is_none() {
            let greeting = "`help` lists the commands; `why-here` explains a stop.";
            self.screen.line(paint(FAINT, greeting))?;
        }
        let (mut repeated, mut was_used) = (String::new(), false);
        while self.ending().is_none() {
            let (debugger, frame) = (&mut self.debugger, self.view.frame);
            let complete = |typed: &str| crate::complete::complete(debugger.as_mut(), frame, typed);
            let prompt = self.draft.as_ref().map_or(PROMPT, |_| DRAFT_PROMPT);
            let typed = input.read(prompt, complete).map_err(Error::Setup)?;
            let Some(Typed { line, width }) = typed else {
                break;
            };
            self.screen.width = width.unwrap_or(self.screen.width);
            let line = if line.trim().is_empty() {
                repeated
            } else {
                line
            };
            self.attempt(|prompt| prompt.execute(&line));
            repeated = match self.draft {
                Some(_) => String::new(),
                None => repetition(&line),
            };
            was_used = true;
        }
        Ok(was_used)
    }

    fn execute(&mut self, line: &str) -> Result {
        if let Some(draft) = self.draft.take() {
            return self.add_to_draft(draft, line);
        }
        let outcome = self.obey(line).and_then(|()| self.run_due_commands());
        // A failure cancels the lists that were still to run.
        self.due = None;
        outcome
    }

    fn obey(&mut self, line: &str) -> Result {
        let Some((command, arguments)) = commands::parse(line)? else {
            return Ok(());
        };
        self.perform(command, arguments)
            .map_err(|error| command.explain(error))
    }

    fn perform(&mut self, command: &Command, arguments: &str) -> Result {
        if command.spans_run && self.context()?.debugger.awaits_replay() {
            self.launch("")?;
        }
        match &command.action {
            Action::Say(say) => say(&mut self.screen, arguments),
            Action::Inspect(inspect) => inspect(&mut self.context()?, arguments),
            Action::Move(choose) => {
                let motion = choose(&mut self.context()?, arguments)?;
                motion.map_or(Ok(()), |motion| self.travel(motion).map(drop))
            }
            Action::Step(motion) => {
                for _ in 0..words::count(arguments)? {
                    if !self.travel(motion.clone())? {
                        break;
                    }
                }
                Ok(())
            }
            Action::Own(act) => act(self, arguments),
        }
    }

    /// Runs a file's commands, up to the first that fails.
    fn execute_file(&mut self, path: &Path) -> Result {
        if self.file_depth == MAX_FILE_DEPTH {
            let problem = format!("command files are nested more than {MAX_FILE_DEPTH} deep");
            return Err(Error::Refused(problem));
        }
        let contents = std::fs::read_to_string(path).map_err(|cause| Error::CommandFile {
            path: path.to_owned(),
            cause,
        })?;
        let commands = resid_graph::Source::new("", &contents);
        self.file_depth += 1;
        let outcome = (1..)
            .zip(commands.text().lines())
            .try_for_each(|(line, text)| {
                if self.ending().is_some() {
                    return Ok(());
                }
                self.execute(text).map_err(|cause| match cause {
                    Error::InCommandFile { .. } | Error::Output(_) => cause,
                    _ => Error::InCommandFile {
                        path: path.to_owned(),
                        line,
                        cause: Box::new(cause),
                    },
                })
            });
        self.file_depth -= 1;
        outcome.and(self.close_draft())
    }

    fn context(&mut self) -> Result<Context<'_>> {
        Ok(Context {
            debugger: self.debugger.as_mut().ok_or(Error::NoProgram)?,
            view: &mut self.view,
            screen: &mut self.screen,
        })
    }

    /// Moves the program and reports its stop. Says whether the motion simply reached its end.
    fn travel(&mut self, motion: Motion) -> Result<bool> {
        let ends_at_breakpoint = motion == Motion::ReverseContinue;
        let stop = self.move_program(motion)?;
        let due = stop.as_ref().map(|stop| Due::at(&self.view, stop));
        let is_silent = self.due.insert(due.unwrap_or_default()).is_silent;
        let Some(stop) = stop else {
            return Ok(false);
        };
        if stop.follows_pause {
            self.screen.forget_interrupt();
        }
        if self.screen.is_terminal() && follows_key(&stop) {
            self.screen.write("\n")?;
        }
        if !is_silent {
            show::stop(&mut self.context()?, &stop)?;
        }
        Ok(match stop.reason {
            StopReason::Step => true,
            StopReason::Breakpoint(_) | StopReason::Changed(_) => ends_at_breakpoint,
            _ => false,
        })
    }

    /// Sees a motion to its stop, or else reports the program's end.
    fn move_program(&mut self, motion: Motion) -> Result<Option<Box<Stop>>> {
        let interrupter = self.interrupter.clone();
        let context = self.context()?;
        context.screen.check_interrupt()?;
        context.debugger.resume(motion)?;
        context.view.select(0);
        loop {
            match context.debugger.wait()? {
                Event::Log(mut message) => {
                    while let Some(next) = context.debugger.next_log() {
                        message.push('\n');
                        message += &next;
                    }
                    // The motion must be seen to its end, whatever becomes of the message.
                    if context.screen.line(message).is_err() {
                        interrupter.pause();
                    }
                }
                Event::Woken => {}
                Event::Exited(exit) => return show::exit(context.screen, exit).map(|()| None),
                Event::Stopped(stop) => return Ok(Some(stop)),
            }
        }
    }

    pub(crate) fn source(&mut self, arguments: &str) -> Result {
        self.execute_file(&words::path(arguments)?)
    }

    pub(crate) fn quit(&mut self, arguments: &str) -> Result {
        self.status = Some(match arguments {
            "" => 0,
            _ => words::number("an exit status", arguments)?,
        });
        Ok(())
    }
}

/// Whether a key such as Ctrl-C led to the stop, so that a terminal has echoed `^C`.
fn follows_key(stop: &Stop) -> bool {
    match stop.reason {
        StopReason::Signal(signal) => ["SIGTSTP", "SIGQUIT"].contains(&signal.name),
        _ => stop.follows_pause,
    }
}

/// What an empty line means after this one.
fn repetition(line: &str) -> String {
    let Ok(Some((command, _))) = commands::parse(line) else {
        return String::new();
    };
    match command.repeat {
        Repeat::Never => String::new(),
        Repeat::Same => line.to_owned(),
        Repeat::Onward => command.name.to_owned(),
    }
}

//! The prompt's commands for an editor's console, which owns the program and moves it itself.

use resid_engine::{Debugger, Frame, Motion};

use crate::commands::{self, Action, Context, View};
use crate::error::{Error, Result};
use crate::screen::{ProgressSink, Screen, Target};

/// Runs command lines on a borrowed debugger. It remembers such things as where `list` left off.
pub struct Interpreter {
    view: View,
    /// The frame of the last command. Once the editor shows another, `list` starts afresh.
    place: Option<Frame>,
    progress: Option<ProgressSink>,
}

/// The answer to one command line.
#[derive(Debug)]
pub struct Reply {
    /// Plain text, in whole lines.
    pub text: String,
    /// Those lines, from 0, that stand for moments.
    pub links: Vec<(usize, Target)>,
    /// How the command wants the program moved. Nothing has moved yet.
    pub motion: Option<Motion>,
}

impl Interpreter {
    /// `progress` gets a line each second from a command that takes long.
    pub fn new(progress: impl Fn(&str) + 'static) -> Self {
        Self {
            view: View::default(),
            place: None,
            progress: Some(std::rc::Rc::new(progress)),
        }
    }

    /// Runs one line with `frame` selected. Commands that start or end a program are refused.
    pub fn execute(
        &mut self,
        debugger: &mut Debugger,
        frame: usize,
        line: &str,
    ) -> Result<Reply, Error> {
        let mut screen = Screen::in_memory(self.progress.clone());
        let place = debugger.frame(frame).ok();
        if place != self.place {
            self.view.select(frame);
            self.place = place;
        }
        self.view.frame = frame;
        let mut context = Context {
            debugger,
            view: &mut self.view,
            screen: &mut screen,
        };
        let motion = match commands::parse(line)? {
            Some((command, arguments)) => {
                perform(&mut context, command, arguments).map_err(|error| command.explain(error))?
            }
            None => None,
        };
        Ok(Reply {
            links: std::mem::take(&mut screen.links),
            text: screen.into_text(),
            motion,
        })
    }
}

fn perform(
    context: &mut Context,
    command: &commands::Command,
    arguments: &str,
) -> Result<Option<Motion>> {
    match &command.action {
        Action::Say(say) => say(context.screen, arguments).map(|()| None),
        Action::Inspect(inspect) => inspect(context, arguments).map(|()| None),
        Action::Move(choose) => choose(context, arguments),
        Action::Step(motion) if arguments.is_empty() => Ok(Some(motion.clone())),
        Action::Step(_) => Err(Error::OnlyAtPrompt(format!("{} N", command.name))),
        Action::Own(_) => Err(Error::OnlyAtPrompt(command.name.to_owned())),
    }
}

/// Whether the line begins with a command's whole name or short form.
pub fn is_command(line: &str) -> bool {
    commands::named_exactly(line).is_some()
}

/// The name of the command that `line` would run, if the line may just as well be about a variable
/// that is not in scope, as `d` or `u+1` may, and so must not be obeyed on a guess: the command
/// changes something, or the line is one letter.
pub fn doubtful_command(line: &str) -> Option<&'static str> {
    let (word, command) = commands::named_exactly(line)?;
    let only_shows =
        matches!(command.action, Action::Say(_) | Action::Inspect(_)) && !command.alters;
    let is_ambiguous = !line.contains(char::is_whitespace) && Debugger::is_variable_name(word);
    (is_ambiguous && (!only_shows || line.len() == 1)).then_some(command.name)
}

/// The words that can finish a command line, and the byte of `typed` at which they start.
pub fn complete(debugger: &mut Debugger, frame: usize, typed: &str) -> (usize, Vec<String>) {
    crate::complete::complete(Some(debugger), frame, typed)
}

//! What a command is, and how a typed line finds one.
//!
//! Invariant: `table` is the only list of commands. Running, completion and `help` all read it, and
//! a test compares the manual with `help`.

mod backwards;
mod breakpoints;
mod data;
mod follow;
mod graph;
mod help;
mod listing;
mod machine;
mod motion;
mod queries;
mod settings;
mod stack;
mod table;
pub(crate) mod words;

use std::collections::HashMap;

use resid_engine::{Debugger, FileId, Motion};

use crate::error::{Error, Result};
use crate::prompt::Prompt;
use crate::screen::Screen;

pub(crate) use backwards::history_limit;
pub(crate) use breakpoints::{announce as announce_breakpoint, chosen as chosen_breakpoints};
pub(crate) use data::show_displays;
pub use follow::describe_hop;
pub use queries::describe_row;
pub(crate) use settings::abort_choice;

/// How alike a mistyped word and a command must be for the command to be suggested.
const LIKENESS: f64 = 0.82;

pub(crate) struct Command {
    /// One word, or two as in `info locals`.
    pub name: &'static str,
    /// Other forms of its last word. They win over prefixes of other commands.
    pub aliases: &'static [&'static str],
    /// Its arguments, as `help` shows them.
    pub pattern: &'static str,
    pub takes: Takes,
    pub repeat: Repeat,
    pub summary: &'static str,
    pub action: Action,
    /// Whether it changes breakpoints or displays when it is given no arguments.
    pub alters: bool,
    /// Whether it is about the whole run, so that a recording is launched for it if need be.
    pub spans_run: bool,
}

/// What completes a command's arguments.
#[derive(Clone, Copy)]
pub(crate) enum Takes {
    Other,
    Command,
    Expression,
    Location,
    Path,
}

/// What an empty line does after a command.
#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    Never,
    Same,
    /// Runs it without arguments, which goes on from where it left off.
    Onward,
}

/// What a command does with its arguments.
pub(crate) enum Action {
    /// Needs no program.
    Say(fn(&mut Screen, &str) -> Result),
    /// Leaves the program where it is.
    Inspect(fn(&mut Context, &str) -> Result),
    /// Chooses a motion, if one is needed, which the front end carries out.
    Move(fn(&mut Context, &str) -> Result<Option<Motion>>),
    /// A motion that the argument, if any, repeats.
    Step(Motion),
    /// Starts or ends a program, or the prompt itself.
    Own(fn(&mut Prompt, &str) -> Result),
}

/// What a command works on.
pub(crate) struct Context<'a> {
    pub debugger: &'a mut Debugger,
    pub view: &'a mut View,
    pub screen: &'a mut Screen,
}

/// What the user is looking at.
#[derive(Default)]
pub(crate) struct View {
    /// The index of the selected frame.
    pub frame: usize,
    /// The lines that `list` showed last.
    listed: Option<(FileId, std::ops::RangeInclusive<u32>)>,
    /// Where `x` left off, and its format.
    examined: Option<(u64, machine::Format)>,
    displays: data::Displays,
    /// What `commands` gave each breakpoint, by its id.
    breakpoint_commands: HashMap<u32, Vec<String>>,
}

impl View {
    /// Selects a frame, around which `list` starts afresh.
    pub fn select(&mut self, frame: usize) {
        self.frame = frame;
        self.listed = None;
    }

    pub fn commands_of(&self, breakpoint: u32) -> &[String] {
        let lines = self.breakpoint_commands.get(&breakpoint);
        lines.map_or(&[], Vec::as_slice)
    }

    pub fn set_commands(&mut self, breakpoint: u32, lines: Vec<String>) {
        self.breakpoint_commands.insert(breakpoint, lines);
    }
}

impl Command {
    pub fn usage(&self) -> String {
        let is_attached = self.pattern.is_empty() || self.pattern.starts_with("[/");
        let gap = if is_attached { "" } else { " " };
        format!("{}{gap}{}", self.name, self.pattern)
    }

    /// Adds this command's usage to a complaint about its arguments.
    pub fn explain(&self, error: Error) -> Error {
        match error {
            Error::Arguments(problem) => Error::Usage {
                problem,
                usage: self.usage(),
            },
            other => other,
        }
    }

    /// Its first word if it has two, else nothing; and its last word.
    fn words(&self) -> (&'static str, &'static str) {
        self.name.split_once(' ').unwrap_or(("", self.name))
    }

    fn is_called(&self, word: &str) -> bool {
        self.words().1 == word || self.aliases.contains(&word)
    }
}

/// The command of a line and its arguments; nothing for a blank line or a comment.
pub(crate) fn parse(line: &str) -> Result<Option<(&'static Command, &str)>> {
    let line = line.trim();
    if line.is_empty() || line.starts_with('#') {
        return Ok(None);
    }
    let (command, arguments) = resolve(line)?;
    if command.pattern.is_empty() && !arguments.is_empty() {
        let problem = format!("`{}` takes no arguments", command.name);
        return Err(Error::Refused(problem));
    }
    Ok(Some((command, arguments)))
}

/// The command that a line begins with, and the rest of the line.
pub(crate) fn resolve(line: &str) -> Result<(&'static Command, &str)> {
    let (word, rest) = split_name(line);
    let command = find("", word)?;
    if rest.is_empty() || family(command.name).next().is_none() {
        return Ok((command, rest));
    }
    let (word, rest) = split_name(rest);
    Ok((find(command.name, word)?, rest))
}

/// The word that begins a line and its command, if it is a whole name or a short form.
pub(crate) fn named_exactly(line: &str) -> Option<(&str, &'static Command)> {
    let (word, _) = split_name(line.trim());
    Some((word, family("").find(|command| command.is_called(word))?))
}

/// The words that can follow `before`, which is nothing or a word such as `info`.
pub(crate) fn words_after(before: &str) -> Vec<&'static str> {
    let first = match before {
        "" => Some(""),
        _ => find("", before).ok().map(|command| command.name),
    };
    let commands = first.into_iter().flat_map(family);
    commands.map(|command| command.words().1).collect()
}

/// A name ends where `p/x` and `b*0x10` end theirs.
fn split_name(line: &str) -> (&str, &str) {
    let is_name_letter = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let end = match line.find(|letter| !is_name_letter(letter)) {
        Some(0) => line.find(char::is_whitespace),
        end => end,
    };
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    (word, rest.trim_start())
}

/// The commands whose first word is `first`; for nothing, those of one word.
fn family(first: &str) -> impl Iterator<Item = &'static Command> {
    let commands = table::GROUPS.iter().flat_map(|group| group.commands);
    commands.filter(move |command| command.words().0 == first)
}

fn find(first: &str, word: &str) -> Result<&'static Command> {
    if let Some(command) = family(first).find(|command| command.is_called(word)) {
        return Ok(command);
    }
    let typed = words::shortened(format!("{first} {word}").trim());
    let begun = family(first).filter(|command| command.words().1.starts_with(word));
    match begun.collect::<Vec<_>>()[..] {
        [command] => Ok(command),
        [] => Err(Error::UnknownCommand {
            advice: advice(first, &words::shortened(word)),
            typed,
        }),
        ref several => {
            let names: Vec<_> = several.iter().map(|command| command.name).collect();
            let meanings = names.join(", ");
            Err(Error::AmbiguousCommand { typed, meanings })
        }
    }
}

fn advice(first: &str, word: &str) -> String {
    let instead = match (first, word) {
        ("", "dprintf") => "`logpoint` prints at a line, and `display` at every stop",
        ("", "end" | "silent") => "it belongs in a breakpoint's list, which `commands` begins",
        ("", "thread") | ("info", "threads") => "a Resid program has one thread; `bt` shows it",
        ("", "unset") => "`set environment NAME` removes a variable, and `set args` the arguments",
        ("", "printf" | "output") => "`print` takes an f-string, as in `print f\"{n:hex}\"`",
        ("", "rwatch" | "awatch") => "`watch` stops where a value changes",
        ("", "catch") => "aborts stop the program by themselves; see `help set stop-on-abort`",
        ("", "jump" | "return") => "a program cannot be changed, but `reverse-next` goes back",
        _ => return nearest_name(first, word),
    };
    instead.to_owned()
}

fn nearest_name(first: &str, word: &str) -> String {
    let likeness = |command: &Command| strsim::jaro_winkler(word, command.words().1);
    let nearest = family(first).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|command| likeness(command) >= LIKENESS) {
        Some(command) => format!("did you mean `{}`?", command.name),
        None if first.is_empty() => {
            "`help` lists the commands, and `print` shows an expression".to_owned()
        }
        None => format!("`help {first}` lists its forms"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_of(line: &str) -> &'static str {
        resolve(line).unwrap().0.name
    }

    #[test]
    fn each_name_and_short_form_means_its_own_command() {
        for command in table::GROUPS.iter().flat_map(|group| group.commands) {
            let (first, last) = command.words();
            for word in command.aliases.iter().chain([&last]) {
                assert_eq!(name_of(format!("{first} {word}").trim()), command.name);
            }
        }
    }

    #[test]
    fn short_forms_mean_what_they_do_in_gdb() {
        let habits = "r=run,c=continue,n=next,s=step,si=stepi,ni=nexti,fin=finish,u=until,\
            adv=advance,k=kill,q=quit,rc=reverse-continue,rn=reverse-next,rs=reverse-step,\
            b=break,br=break,tb=tbreak,d=delete,del=delete,dis=disable,en=enable,cond=condition,\
            i b=info breakpoints,where=backtrace,bt=backtrace,f=frame,l=list,p=print,p/x=print,\
            disas=disassemble,i r=info registers,i lo=info locals,i s=info stack,cont=continue";
        for (typed, meant) in habits.split(',').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(name_of(typed), meant);
        }
    }
}

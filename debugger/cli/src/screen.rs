//! Where commands write, and the styles that they use.
//!
//! Text always carries colour codes, which are stripped here unless it goes to a terminal.

use std::fmt::Display;
use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anstyle::{AnsiColor, Style};
use resid_engine::Query;
use resid_system::Stream;

use crate::error::{Error, Result};

pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const FOLDED: Style = AnsiColor::Green.on_default();
pub(crate) const FUNCTION: Style = AnsiColor::Yellow.on_default();
pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const HERE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const NAME: Style = AnsiColor::Cyan.on_default();
pub(crate) const NOTE: Style = AnsiColor::Magenta.on_default();
pub(crate) const PLACE: Style = AnsiColor::Blue.on_default().bold();

const CLEAR_LINE: &str = "\r\x1b[K";

/// The width that is assumed where there is no terminal to ask.
const DEFAULT_WIDTH: usize = 120;

/// `text` in a style.
pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Such as `1 hit` or `2 hits`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    match count.to_string().as_str() {
        "1" => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

pub(crate) struct Screen {
    sink: Sink,
    /// In columns.
    pub width: usize,
    /// Set by Ctrl-C, which cuts a long answer short.
    interrupted: Arc<AtomicBool>,
    /// Whether a terminal's last line is one of progress, which the next replaces.
    shows_progress: bool,
    /// The lines of collected text, from 0, that stand for moments.
    pub links: Vec<(usize, Target)>,
}

/// The moment that a line of an answer stands for.
#[derive(Clone, Debug)]
pub enum Target {
    /// The row of a query that has this number.
    Row(Query, u64),
    /// What [`Debugger::hop_of_trail`](resid_engine::Debugger::hop_of_trail) knows by this number.
    Hop(usize),
}

enum Sink {
    Stdout,
    Text(String, Option<ProgressSink>),
}

/// Is told at once how far a long command has come.
pub(crate) type ProgressSink = Rc<dyn Fn(&str)>;

impl Screen {
    pub fn stdout(interrupted: Arc<AtomicBool>) -> Self {
        Self {
            sink: Sink::Stdout,
            width: DEFAULT_WIDTH,
            interrupted,
            shows_progress: false,
            links: Vec::new(),
        }
    }

    /// A screen that collects plain text.
    pub fn in_memory(progress: Option<ProgressSink>) -> Self {
        Self {
            sink: Sink::Text(String::new(), progress),
            width: DEFAULT_WIDTH,
            interrupted: Arc::default(),
            shows_progress: false,
            links: Vec::new(),
        }
    }

    /// Notes what a line will stand for, which lies so many after the next to be written.
    pub fn link(&mut self, ahead: usize, target: Target) {
        if let Sink::Text(text, _) = &self.sink {
            self.links.push((text.lines().count() + ahead, target));
        }
    }

    pub fn into_text(self) -> String {
        match self.sink {
            Sink::Text(text, _) => text,
            Sink::Stdout => String::new(),
        }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.sink, Sink::Stdout) && Stream::Output.is_terminal()
    }

    pub fn has_colour(&self) -> bool {
        matches!(self.sink, Sink::Stdout) && Stream::Output.has_colour()
    }

    /// Writes the text and a line end.
    pub fn line(&mut self, text: impl Display) -> Result {
        self.write(&format!("{text}\n"))
    }

    pub fn write(&mut self, text: &str) -> Result {
        self.check_interrupt()?;
        match &mut self.sink {
            Sink::Stdout => Stream::Output.write_styled(text).map_err(Error::Output),
            Sink::Text(collected, _) => {
                collected.extend(anstream::adapter::strip_str(text));
                Ok(())
            }
        }
    }

    /// Says how far a long command has come. That is no part of its answer.
    pub fn progress(&mut self, text: &str) {
        match &self.sink {
            Sink::Text(_, progress) => progress.iter().for_each(|report| report(text)),
            Sink::Stdout if Stream::Error.is_terminal() => {
                _ = write!(Stream::Error, "{CLEAR_LINE}{text}");
                self.shows_progress = true;
            }
            Sink::Stdout => Stream::complain(text),
        }
    }

    pub fn end_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            _ = write!(Stream::Error, "{CLEAR_LINE}");
        }
    }

    /// Fails, once, if Ctrl-C has been pressed.
    pub fn check_interrupt(&self) -> Result {
        match self.interrupted.swap(false, SeqCst) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    /// Drops a Ctrl-C that has already had its effect.
    pub fn forget_interrupt(&self) {
        self.interrupted.store(false, SeqCst);
    }
}

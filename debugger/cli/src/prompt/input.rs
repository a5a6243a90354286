//! Reads the user's lines, with editing, history and completion on a terminal.
//!
//! Reading happens on a thread of its own, so that a signal can end the wait. That thread reads
//! only when asked to, so the input is the program's while it runs; and it sends each Tab to the
//! debugger's thread, which alone can answer.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::termios::{self, SetArg};
use resid_system::{Stream, Waiting};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::complete::Choices;
use crate::screen::{HEADING, paint};

const HISTORY_LINES: usize = 1000;
/// An editor turns this on while it reads.
const END_BRACKETED_PASTE: &str = "\x1b[?2004l";

pub(super) struct Typed {
    pub line: String,
    /// The terminal's width, if there is one.
    pub width: Option<usize>,
}

enum Message {
    /// A line, or the end of the input.
    Read(io::Result<Option<Typed>>),
    Complete(String, Sender<Choices>),
    Close,
}

pub(super) struct Input {
    sender: Sender<Message>,
    messages: Receiver<Message>,
    /// Asks the reading thread, once there is one, for a line after this prompt.
    requests: Option<Sender<&'static str>>,
    /// The lines of the last entry that are yet to be given out. A pasted one can have many.
    unread: VecDeque<Typed>,
}

impl Default for Input {
    fn default() -> Self {
        let (sender, messages) = channel();
        Self {
            sender,
            messages,
            requests: None,
            unread: VecDeque::new(),
        }
    }
}

impl Input {
    pub fn is_terminal(&self) -> bool {
        io::stdin().is_terminal()
    }

    /// A function with which another thread can end the input.
    pub fn closer(&self) -> impl FnOnce() + Send + use<> {
        let sender = self.sender.clone();
        move || _ = sender.send(Message::Close)
    }

    /// Shows the prompt and waits for a line; nothing at the end of the input.
    pub fn read(
        &mut self,
        prompt: &'static str,
        complete: impl FnMut(&str) -> Choices,
    ) -> io::Result<Option<Typed>> {
        if self.unread.is_empty()
            && let Some(Typed { line, width }) = self.read_entry(prompt, complete)?
        {
            // Only Enter alone repeats a command, and not a blank line of a paste.
            let lines = line.lines().filter(|line| !line.trim().is_empty());
            let typed = |line: &str| Typed {
                line: line.to_owned(),
                width,
            };
            self.unread.extend(lines.map(typed));
            return Ok(self.unread.pop_front().or_else(|| Some(typed(""))));
        }
        Ok(self.unread.pop_front())
    }

    fn read_entry(
        &mut self,
        prompt: &'static str,
        mut complete: impl FnMut(&str) -> Choices,
    ) -> io::Result<Option<Typed>> {
        let modes = termios::tcgetattr(io::stdin()).ok();
        let _blocking = self.is_terminal().then(Blocking::begin);
        let requests = match &self.requests {
            Some(requests) => requests,
            None => self.requests.insert(self.start_reader()?),
        };
        _ = requests.send(prompt);
        loop {
            match self.messages.recv() {
                Ok(Message::Read(typed)) => return typed,
                Ok(Message::Complete(typed, answer)) => _ = answer.send(complete(&typed)),
                Ok(Message::Close) | Err(_) => break,
            }
        }
        // The editor is left in the middle of a line, so its changes to the terminal are undone here.
        if let Some(modes) = modes {
            _ = termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &modes);
            _ = Stream::Output.write_styled(&format!("{END_BRACKETED_PASTE}\n"));
        }
        Ok(None)
    }

    fn start_reader(&self) -> io::Result<Sender<&'static str>> {
        let mut reader = match self.is_terminal() {
            true => Reader::editor(self.sender.clone()).map_err(io::Error::other)?,
            false => Reader::Plain(io::stdin().as_fd().try_clone_to_owned()?.into()),
        };
        let (requests, requested) = channel();
        let sender = self.sender.clone();
        std::thread::Builder::new().spawn(move || {
            for prompt in requested {
                _ = sender.send(Message::Read(reader.read(prompt)));
            }
        })?;
        Ok(requests)
    }
}

/// Makes the terminal wait for keys while the editor reads it, even if another program has left it
/// non-blocking. Holds the mode to put back.
struct Blocking(Option<OFlag>);

impl Blocking {
    fn begin() -> Self {
        let mode = fcntl(io::stdin(), FcntlArg::F_GETFL).map(OFlag::from_bits_retain);
        let mode = mode.ok().filter(|mode| mode.contains(OFlag::O_NONBLOCK));
        _ = mode.map(|mode| fcntl(io::stdin(), FcntlArg::F_SETFL(mode - OFlag::O_NONBLOCK)));
        Self(mode)
    }
}

impl Drop for Blocking {
    fn drop(&mut self) {
        _ = self
            .0
            .map(|mode| fcntl(io::stdin(), FcntlArg::F_SETFL(mode)));
    }
}

enum Reader {
    Editor(Box<Editor<Completions, FileHistory>>),
    Plain(File),
}

impl Reader {
    fn editor(sender: Sender<Message>) -> rustyline::Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .completion_show_all_if_ambiguous(true)
            .max_history_size(HISTORY_LINES)?
            .auto_add_history(true);
        let mut editor = Editor::with_config(config.build())?;
        editor.set_helper(Some(Completions(sender)));
        // History is a convenience: there is none at first, and the home folder may be read-only.
        _ = history_path().map(|path| editor.load_history(&path));
        Ok(Self::Editor(Box::new(editor)))
    }

    fn read(&mut self, prompt: &str) -> io::Result<Option<Typed>> {
        match self {
            Self::Editor(editor) => read_edited(editor, prompt),
            Self::Plain(file) => read_plain(file, prompt),
        }
    }
}

fn history_path() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".resid_history"))
}

fn read_edited(
    editor: &mut Editor<Completions, FileHistory>,
    prompt: &str,
) -> io::Result<Option<Typed>> {
    let line = loop {
        match editor.readline(&(prompt, paint(HEADING, prompt))) {
            Ok(line) => break line,
            // Ctrl-C drops the line, as do bytes that are not UTF-8.
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {}
            Err(ReadlineError::Eof) => return Ok(None),
            Err(error) => return Err(io::Error::other(error)),
        }
    };
    _ = history_path().map(|path| editor.append_history(&path));
    let width = editor.dimensions().map(|(columns, _)| columns.into());
    Ok(Some(Typed { line, width }))
}

/// Echoes the line after the prompt, so that the output reads as a transcript.
#[allow(clippy::unbuffered_bytes)] // A buffer would take input that is meant for the program.
fn read_plain(file: &mut File, prompt: &str) -> io::Result<Option<Typed>> {
    let echo = |text: &str| _ = Stream::Output.write_all(text.as_bytes());
    echo(prompt);
    let mut bytes = Vec::new();
    for byte in Waiting(file).bytes() {
        bytes.push(byte?);
        if bytes.ends_with(b"\n") {
            break;
        }
    }
    let text = String::from_utf8_lossy(&bytes);
    let line = text.trim_start_matches('\u{feff}').trim_end().to_owned();
    echo(&format!("{line}\n"));
    Ok((!bytes.is_empty()).then_some(Typed { line, width: None }))
}

/// Answers Tab by asking the debugger's thread.
struct Completions(Sender<Message>);

impl rustyline::completion::Completer for Completions {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<Choices> {
        let (answer, answered) = channel();
        _ = self
            .0
            .send(Message::Complete(line[..cursor].to_owned(), answer));
        Ok(answered.recv().unwrap_or_default())
    }
}

impl rustyline::hint::Hinter for Completions {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Completions {}
impl rustyline::validate::Validator for Completions {}
impl rustyline::Helper for Completions {}

//! Where a launched program reads and writes: the debug console, or a terminal of the client's.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use dap::types::{OutputEventCategory, RunInTerminalRequestArgumentsKind as TerminalKind};
use resid_engine::{Console, Launch, OutputStream};

use crate::client::Client;
use crate::configuration::ConsoleKind;
use crate::empty_input::EmptyInput;
use crate::failure::{Failure, Result};
use crate::inbox::Inbox;
use crate::moments::{LinkedOutput, Moments};
use crate::terminal::Terminal;

const NO_INPUT: &str = "note: the program asked for input, and found its end, as the debug console has none to give\n\
    help: in the launch configuration, set `console` to \"integratedTerminal\", or `stdin` to a file";

#[derive(Default)]
pub(super) struct Streams {
    pub can_open_terminal: bool,
    /// It serves one run after another.
    terminal: Option<Terminal>,
    /// Present until the user has been told that the program read it.
    empty_input: Option<EmptyInput>,
}

impl Streams {
    /// Gets a console ready. The run before may still be using it. With `moments`, its lines are links.
    pub fn open(
        &mut self,
        kind: ConsoleKind,
        client: &Client,
        inbox: &mut Inbox,
        moments: Option<Moments>,
    ) -> Result<Console> {
        let kind = match kind {
            ConsoleKind::DebugConsole => return Ok(debug_console(client.clone(), moments)),
            _ if !self.can_open_terminal => {
                return Err(Failure::Terminal("the editor offers none".to_owned()));
            }
            ConsoleKind::IntegratedTerminal => TerminalKind::Integrated,
            ConsoleKind::ExternalTerminal => TerminalKind::External,
        };
        let terminal = match self.terminal.take() {
            Some(earlier) if earlier.device.exists() => {
                earlier.discard_input().map_err(terminal_failure)?;
                earlier
            }
            _ => Terminal::open(kind, client, inbox).map_err(terminal_failure)?,
        };
        Ok(Console::Device(
            self.terminal.insert(terminal).device.clone(),
        ))
    }

    /// Gives a launch that has no input one that notices when it is read.
    pub fn watch_input(&mut self, launch: &mut Launch) -> Result<()> {
        self.empty_input = None;
        if launch.stdin.is_none() && matches!(launch.console, Console::Piped(_)) {
            let input = EmptyInput::new().map_err(resid_engine::Error::from)?;
            launch.stdin = Some(self.empty_input.insert(input).path());
        }
        Ok(())
    }

    /// Says, once in a run, how to give input to a program that has looked for some.
    pub fn advise_on_input(&mut self, client: &Client) {
        if self.empty_input.take_if(|it| it.has_been_read()).is_some() {
            client.say(NO_INPUT);
        }
    }

    /// Leaves the terminal, if there is one, to a program that has been let go.
    pub fn leave_to(&mut self, process: u32) -> Result<()> {
        let terminal = self.terminal.take();
        terminal.map_or(Ok(()), |it| it.leave_to(process).map_err(terminal_failure))
    }
}

fn terminal_failure(error: io::Error) -> Failure {
    Failure::Terminal(error.to_string())
}

fn debug_console(client: Client, moments: Option<Moments>) -> Console {
    let linked = moments.map(|moments| Mutex::new(LinkedOutput::new(client.clone(), moments)));
    Console::Piped(Arc::new(move |stream, text| {
        let category = match stream {
            OutputStream::Stdout => OutputEventCategory::Stdout,
            OutputStream::Stderr => OutputEventCategory::Stderr,
        };
        match &linked {
            Some(linked) => {
                let mut linked = linked.lock().unwrap_or_else(PoisonError::into_inner);
                linked.forward(stream, category, text)
            }
            None => client.output(category, text),
        }
    }))
}

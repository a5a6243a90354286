//! Borrows one of the client's terminals for the program.
//!
//! The terminal runs only a small shell that names its device and then waits. The program stays our
//! child, so tracing it needs no more rights than usual, and no shell sees its arguments.
//!
//! Invariant: that shell ends when the [`Terminal`] is dropped, even if the adapter is killed, or
//! with the program if that was let go. What was typed for one run reaches nothing else.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use dap::reverse_requests::{ReverseCommand, RunInTerminalRequestArguments};
use dap::types::RunInTerminalRequestArgumentsKind as Kind;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::Mode;
use nix::sys::termios::{FlushArg, tcflush};
use tempfile::TempDir;

use crate::client::Client;
use crate::inbox::{Inbox, Message};

const PATIENCE: Duration = Duration::from_secs(30);

/// Beside it lie two FIFOs: `name` takes the device's name, and `hold` has nothing to read until we
/// close it, or name a freed program to wait for. Both are opened with `<>` first, since that does
/// not block if we have gone. Last it reads away all input, which the user's shell would run.
const HOLDER: &str = r#"
trap '' INT
cd "${0%/*}" || exit
exec 4<>hold 3<hold 4>&-
tty 1<>name
if read -r freed <&3; then
    trap 'kill -INT "$freed"' INT
    while [ -e "/proc/$freed/exe" ]; do sleep 1; done
    trap '' INT
fi
exec 2>/dev/null
modes=$(stty -g) || exit 0
stty -icanon -echo min 0 time 1 && cat >/dev/null
stty "$modes"
exit 0
"#;

pub struct Terminal {
    pub device: PathBuf,
    hold: File,
}

impl Terminal {
    pub fn open(kind: Kind, client: &Client, inbox: &mut Inbox) -> io::Result<Self> {
        let folder = TempDir::with_prefix("resid-terminal-")?;
        let [script, name, hold] = ["holder", "name", "hold"].map(|file| folder.path().join(file));
        std::fs::write(&script, HOLDER)?;
        let (name_pipe, hold_pipe) = (make_fifo(&name)?, make_fifo(&hold)?);

        let command = [Path::new("/bin/sh"), &script];
        let seq = client.request(ReverseCommand::RunInTerminal(
            RunInTerminalRequestArguments {
                kind: Some(kind),
                title: Some("Resid".to_owned()),
                args: command.map(|word| word.display().to_string()).to_vec(),
                ..RunInTerminalRequestArguments::default()
            },
        ));
        let is_reply =
            |message: &Message| matches!(message, Message::Reply(it) if it.request_seq == seq);
        let Some(Message::Reply(reply)) = inbox.wait_for(is_reply, PATIENCE) else {
            return Err(io::Error::other("the editor did not answer"));
        };
        if !reply.success {
            return Err(io::Error::other(
                reply.message.as_deref().unwrap_or("the editor refused"),
            ));
        }
        Ok(Self {
            device: read_device(&name_pipe)?,
            hold: hold_pipe,
        })
    }

    /// Drops what was typed and has not been read.
    pub fn discard_input(&self) -> io::Result<()> {
        let mut options = File::options();
        options.read(true).custom_flags(OFlag::O_NOCTTY.bits());
        Ok(tcflush(options.open(&self.device)?, FlushArg::TCIFLUSH)?)
    }

    /// Keeps the terminal open, and from the user's shell, for as long as this process runs.
    pub fn leave_to(mut self, process: u32) -> io::Result<()> {
        self.hold.write_all(format!("{process}\n").as_bytes())
    }
}

fn make_fifo(path: &Path) -> io::Result<File> {
    nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
    File::options().read(true).write(true).open(path)
}

fn read_device(pipe: &File) -> io::Result<PathBuf> {
    let timeout = PollTimeout::try_from(PATIENCE).map_err(io::Error::other)?;
    if poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], timeout)? == 0 {
        return Err(io::Error::other("the editor did not run our command"));
    }
    let mut name = String::new();
    BufReader::new(pipe).read_line(&mut name)?;
    if !name.starts_with('/') {
        return Err(io::Error::other(
            "the editor ran our command without a terminal",
        ));
    }
    Ok(name.trim_end().into())
}

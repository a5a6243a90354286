//! A real pseudo-terminal, at which a test types as a user would.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::{Scratch, tool_path};

const DEADLINE_MILLISECONDS: u16 = 60_000;
const SIZE: Winsize = Winsize {
    ws_row: 50,
    ws_col: 120,
    ws_xpixel: 0,
    ws_ypixel: 0,
};

/// One of the four tools on a terminal of its own. Dropping it kills the tool.
pub struct Terminal {
    keyboard: File,
    child: Child,
    /// All that was printed, control codes included.
    printed: Vec<u8>,
    /// How much of the plain text `expect` has passed.
    seen: usize,
}

impl Terminal {
    /// Starts a tool in a folder, which is also its home. `setup` adds arguments and the like.
    pub fn start(
        scratch: &Scratch,
        tool: &str,
        setup: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        let pty = openpty(&SIZE, None).unwrap();
        // A copy is closed on exec, unlike the descriptors that `openpty` gives.
        let (keyboard, screen) = (
            pty.master.try_clone().unwrap(),
            pty.slave.try_clone().unwrap(),
        );
        drop(pty);
        // As in a new terminal, even if the tests themselves run in the background or under `nohup`.
        let mut command = Command::new("env");
        command
            .args(["--default-signal", "setsid", "--ctty"])
            .arg(tool_path(tool));
        command
            .current_dir(scratch.path())
            .env("HOME", scratch.path());
        command.env("TERM", "xterm").env_remove("NO_COLOR");
        command.stdin(screen.try_clone().unwrap());
        command.stdout(screen.try_clone().unwrap()).stderr(screen);
        Self {
            child: setup(&mut command).spawn().unwrap(),
            keyboard: keyboard.into(),
            printed: Vec::new(),
            seen: 0,
        }
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for this text, and gives the plain text since the last wait, up to the end of it.
    #[track_caller]
    pub fn expect(&mut self, wanted: &str) -> String {
        loop {
            let plain = anstream::adapter::strip_str(&self.printed()).to_string();
            let fresh = plain[self.seen..].replace('\r', "");
            if let Some(start) = plain[self.seen..].find(wanted) {
                let passed = &plain[self.seen..self.seen + start + wanted.len()];
                self.seen += passed.len();
                return passed.replace('\r', "");
            }
            assert!(self.receive(), "expected {wanted:?}, but got:\n{fresh}");
        }
    }

    /// All that was printed so far, with its control codes.
    pub fn printed(&self) -> String {
        let whole_letters = self.printed.utf8_chunks().map(|chunk| chunk.valid());
        whole_letters.collect()
    }

    /// Whether the terminal is in its ordinary mode, in which it echoes and reads whole lines.
    pub fn is_cooked(&self) -> bool {
        let modes = tcgetattr(&self.keyboard).unwrap().local_flags;
        modes.contains(LocalFlags::ICANON | LocalFlags::ECHO)
    }

    /// Waits for the tool to end, and gives its status as a shell reports it.
    #[track_caller]
    pub fn status(&mut self) -> i32 {
        while self.receive() {}
        let status = self.child.wait().unwrap();
        status
            .code()
            .unwrap_or_else(|| 128 + status.signal().unwrap())
    }

    /// Reads more output; false once nothing has the terminal open.
    #[track_caller]
    fn receive(&mut self) -> bool {
        let mut waiting = [PollFd::new(self.keyboard.as_fd(), PollFlags::POLLIN)];
        let ready = poll(&mut waiting, DEADLINE_MILLISECONDS).unwrap();
        assert!(
            ready > 0,
            "the terminal went quiet after:\n{}",
            self.printed()
        );
        let mut buffer = [0; 65536];
        let count = self.keyboard.read(&mut buffer).unwrap_or(0);
        self.printed.extend(&buffer[..count]);
        count > 0
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

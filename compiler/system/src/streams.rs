//! Streams that wait when their descriptor is non-blocking.
//!
//! Invariant: the descriptor's mode is never changed, since other processes share it.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// How long an ending tool waits for the reader of its output to take any.
const PATIENCE_MS: u16 = 500;

/// A reader or a writer that never fails with `WouldBlock`.
pub struct Waiting<T>(pub T);

impl<T: AsFd> Waiting<T> {
    fn retry<R>(
        &mut self,
        ready: PollFlags,
        mut attempt: impl FnMut(&mut T) -> io::Result<R>,
    ) -> io::Result<R> {
        loop {
            match attempt(&mut self.0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    poll(&mut [PollFd::new(self.0.as_fd(), ready)], PollTimeout::NONE)?;
                }
                outcome => return outcome,
            }
        }
    }
}

impl<T: Read + AsFd> Read for Waiting<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(PollFlags::POLLIN, |reader| reader.read(buffer))
    }
}

impl<T: Write + AsFd> Write for Waiting<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(PollFlags::POLLOUT, |writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry(PollFlags::POLLOUT, T::flush)
    }
}

/// Standard output or standard error. It has no buffer, so each write reports its own failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    /// The stream that leads to this file. Opening the file again would write over its text.
    pub fn leading_to(file: &Metadata) -> Option<Self> {
        [Self::Output, Self::Error].into_iter().find(|stream| {
            let status = nix::sys::stat::fstat(stream);
            status.is_ok_and(|own| (own.st_dev, own.st_ino) == (file.dev(), file.ino()))
        })
    }

    pub fn is_terminal(self) -> bool {
        self.as_fd().is_terminal()
    }

    /// Whether the user wants colour here.
    pub fn has_colour(self) -> bool {
        let choice = match self {
            Self::Output => AutoStream::choice(&io::stdout()),
            Self::Error => AutoStream::choice(&io::stderr()),
        };
        choice != ColorChoice::Never
    }

    /// Writes text that may hold colour codes, without them unless they are wanted.
    pub fn write_styled(mut self, text: &str) -> io::Result<()> {
        if self.has_colour() {
            return self.write_all(text.as_bytes());
        }
        // Line by line, so that half an escape sequence takes no later line with it.
        let lines = text.split_inclusive('\n');
        let plain: String = lines.flat_map(anstream::adapter::strip_str).collect();
        self.write_all(plain.as_bytes())
    }

    /// Writes a styled line to standard error. If that fails, there is nobody left to tell.
    pub fn complain(line: impl std::fmt::Display) {
        _ = Self::Error.write_styled(&format!("{line}\n"));
    }
}

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        static HANDLES: LazyLock<(io::Stdout, io::Stderr)> =
            LazyLock::new(|| (io::stdout(), io::stderr()));
        match self {
            Self::Output => HANDLES.0.as_fd(),
            Self::Error => HANDLES.1.as_fd(),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let write = |stream: &mut Self| Ok(nix::unistd::write(stream, bytes)?);
        Waiting(*self).retry(PollFlags::POLLOUT, write)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Discards from now on what goes to a stream whose reader has stopped reading, and frees any thread
/// that is stuck writing to it. A tool that a signal has told to end calls this until it has.
pub fn drop_stalled_output() {
    for stream in [Stream::Output, Stream::Error] {
        let mut writable = [PollFd::new(stream.as_fd(), PollFlags::POLLOUT)];
        if poll(&mut writable, PATIENCE_MS) == Ok(0)
            && let Ok(nowhere) = File::options().write(true).open("/dev/null")
        {
            _ = match stream {
                Stream::Output => nix::unistd::dup2_stdout(nowhere),
                Stream::Error => nix::unistd::dup2_stderr(nowhere),
            };
            crate::signals::interrupt_threads();
        }
    }
}

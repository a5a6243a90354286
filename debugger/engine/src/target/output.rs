//! Forwards a program's piped output, in whole lines where it can.
//!
//! Invariant: after [`Forwarder::flush`], the sink has all that the program has written, and
//! no character is split between two calls of the sink.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// How long the start of a line, such as a prompt, waits for its end.
const PATIENCE: Duration = Duration::from_millis(50);
/// The capacity of a pipe, so one read takes all that is waiting.
const CHUNK: usize = 1 << 16;

/// Which of its streams the program wrote to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// Receives the program's output, on any thread.
pub type OutputSink = Arc<dyn Fn(OutputStream, &str) + Send + Sync>;

pub(super) struct Forwarder(Arc<Stream>);

struct Stream {
    name: OutputStream,
    pipe: PipeReader,
    sink: OutputSink,
    /// Its lock also orders the reads.
    held: Mutex<Held>,
}

/// What has been read but not yet forwarded.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    /// When they must go, even if their line has not ended.
    deadline: Option<Instant>,
    /// Whether the pipe has ended, or is no longer ours to read.
    is_closed: bool,
}

impl Forwarder {
    /// Forwards what is written to the returned pipe, until its last writer closes it.
    pub fn start(name: OutputStream, sink: OutputSink) -> io::Result<(Self, PipeWriter)> {
        let (pipe, writer) = io::pipe()?;
        let stream = Arc::new(Stream {
            name,
            pipe,
            sink,
            held: Mutex::default(),
        });
        let forwarded = Arc::clone(&stream);
        std::thread::Builder::new().spawn(move || forwarded.forward_until_closed())?;
        Ok((Self(stream), writer))
    }

    pub fn flush(&self) {
        self.0.forward(&mut self.0.lock(), true);
    }

    /// Hands the pipe to a process that discards what comes, and ends when the writers do. With no
    /// reader, the program would die of SIGPIPE.
    pub fn release(self) -> io::Result<()> {
        let mut held = self.0.lock();
        self.0.forward(&mut held, true);
        held.is_closed = true;
        let mut reader = Command::new("/bin/cat")
            .stdin(self.0.pipe.try_clone()?)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .current_dir("/")
            .process_group(0)
            .spawn()?;
        std::thread::Builder::new().spawn(move || reader.wait())?;
        Ok(())
    }
}

impl Stream {
    fn lock(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn forward_until_closed(&self) {
        let mut timeout = PollTimeout::NONE;
        loop {
            self.is_readable(timeout);
            let mut held = self.lock();
            let is_due = held.deadline.is_some_and(|at| at <= Instant::now());
            self.forward(&mut held, is_due);
            if held.is_closed {
                return;
            }
            // `poll` counts whole milliseconds, and must not return early.
            let left = held.deadline.map(|at| at - Instant::now());
            timeout = left.map(|left| left.as_millis() as u16 + 1).into();
        }
    }

    fn is_readable(&self, timeout: PollTimeout) -> bool {
        loop {
            match poll(
                &mut [PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN)],
                timeout,
            ) {
                Err(Errno::EINTR) => {}
                ready => return ready != Ok(0),
            }
        }
    }

    /// Passes on whole lines, and if they are due also the whole characters after them.
    fn forward(&self, held: &mut Held, is_due: bool) {
        if !held.is_closed && self.is_readable(PollTimeout::ZERO) {
            let mut chunk = [0; CHUNK];
            let count = (&self.pipe).read(&mut chunk).unwrap_or(0);
            held.bytes.extend_from_slice(&chunk[..count]);
            held.is_closed = count == 0;
        }
        let end = if held.is_closed {
            held.bytes.len()
        } else if is_due {
            whole_characters(&held.bytes)
        } else {
            let last = held.bytes.iter().rposition(|&byte| byte == b'\n');
            last.map_or(0, |last| last + 1)
        };
        if end > 0 {
            (self.sink)(self.name, &String::from_utf8_lossy(&held.bytes[..end]));
            held.bytes.drain(..end);
            held.deadline = None;
        }
        if is_due || held.bytes.is_empty() {
            held.deadline = None;
        } else {
            held.deadline.get_or_insert(Instant::now() + PATIENCE);
        }
    }
}

/// The length of `bytes` without a last character whose end has yet to come.
fn whole_characters(bytes: &[u8]) -> usize {
    let tail = bytes
        .utf8_chunks()
        .last()
        .map_or(&[][..], |it| it.invalid());
    match str::from_utf8(tail) {
        Err(error) if error.error_len().is_none() => bytes.len() - tail.len(),
        _ => bytes.len(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_character_waits_for_its_end() {
        let pieces = Arc::new(Mutex::new(Vec::new()));
        let collected = Arc::clone(&pieces);
        let sink = move |_, text: &str| collected.lock().unwrap().push(text.to_owned());
        let (forwarder, mut pipe) = Forwarder::start(OutputStream::Stdout, Arc::new(sink)).unwrap();
        for byte in "é🦀".bytes().chain([0xff]) {
            pipe.write_all(&[byte]).unwrap();
            forwarder.flush();
        }
        assert_eq!(*pieces.lock().unwrap(), ["é", "🦀", "\u{fffd}"]);
    }
}

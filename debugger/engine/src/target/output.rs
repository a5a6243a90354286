//! Forwards a program's piped output, in whole lines where it can.
//!
//! Invariant: after [`Forwarder::flush`], the sink has all that the program has written.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, PoisonError};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// How long the start of a line, such as a prompt, waits for its end.
const PATIENCE_MS: u8 = 50;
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
    /// Read but not yet forwarded. Its lock also orders the reads.
    held: Mutex<Vec<u8>>,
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
        self.0.forward(false);
    }
}

enum Left {
    Nothing,
    PartOfLine,
    Closed,
}

impl Stream {
    fn forward_until_closed(&self) {
        let mut timeout = PollTimeout::NONE;
        loop {
            let more_came = self.is_readable(timeout);
            timeout = match self.forward(more_came) {
                Left::Nothing => PollTimeout::NONE,
                Left::PartOfLine => PATIENCE_MS.into(),
                Left::Closed => return,
            };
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

    fn forward(&self, whole_lines: bool) -> Left {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let mut closed = false;
        if self.is_readable(PollTimeout::ZERO) {
            let mut chunk = [0; CHUNK];
            let count = (&self.pipe).read(&mut chunk).unwrap_or(0);
            held.extend_from_slice(&chunk[..count]);
            closed = count == 0;
        }
        let end = if whole_lines && !closed {
            held.iter()
                .rposition(|&byte| byte == b'\n')
                .map_or(0, |last| last + 1)
        } else {
            held.len()
        };
        if end > 0 {
            (self.sink)(self.name, &String::from_utf8_lossy(&held[..end]));
            held.drain(..end);
        }
        match (closed, held.is_empty()) {
            (true, _) => Left::Closed,
            (false, true) => Left::Nothing,
            (false, false) => Left::PartOfLine,
        }
    }
}

//! Reads the client's messages on a thread of its own, so that they arrive while the program runs.
//!
//! Invariant: the engine is woken after each message is queued, so none waits for the program.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use resid_engine::Interrupter;
use serde::Deserialize;
use serde_json::{Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::failure::{Failure, Result};
use crate::framing;
use crate::protocol::is_empty_table;

/// What the session has to deal with next.
pub enum Message {
    Request(Request),
    Reply(Reply),
    /// The client has gone, or a signal has told us to.
    Closed,
}

impl Message {
    pub fn is_request(&self, commands: &[&str]) -> bool {
        matches!(self, Self::Request(request) if commands.contains(&request.command.as_str()))
    }
}

/// A request, or a frame that should have been one. Either gets one response.
pub struct Request {
    pub seq: i64,
    pub command: String,
    /// An empty object if the client left them out.
    pub arguments: Result<Value>,
}

/// The client's answer to a request of ours.
#[derive(Deserialize)]
pub struct Reply {
    pub request_seq: i64,
    pub success: bool,
    pub message: Option<String>,
}

/// The session's end of the queue.
pub struct Inbox {
    receiver: Receiver<Message>,
    /// What came while another message was awaited.
    set_aside: VecDeque<Message>,
    pending: Pending,
}

/// How far each unanswered request has come, by its number.
#[derive(Clone, Default)]
struct Pending(Arc<Mutex<HashMap<i64, Progress>>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Queued,
    Evaluating,
    Cancelled,
}

impl Pending {
    fn lock(&self) -> MutexGuard<'_, HashMap<i64, Progress>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inbox {
    /// Starts listening to standard input, and for the signals that end a process.
    pub fn open(interrupter: &Interrupter) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let pending = Pending::default();
        let post = Post {
            sender,
            interrupter: interrupter.clone(),
            pending: pending.clone(),
        };
        post.clone().close_on_signal()?;
        thread::Builder::new().spawn(move || post.read_until_closed())?;
        Ok(Self {
            receiver,
            set_aside: VecDeque::new(),
            pending,
        })
    }

    /// The next message, if one is waiting.
    pub fn poll(&mut self) -> Option<Message> {
        self.set_aside
            .pop_front()
            .or_else(|| self.receiver.try_recv().ok())
    }

    /// Waits for the next message.
    pub fn wait(&mut self) -> Message {
        self.poll()
            .unwrap_or_else(|| self.receiver.recv().unwrap_or(Message::Closed))
    }

    /// Takes one message ahead of the others. It waits only so long, and not for a client that leaves.
    pub fn wait_for(
        &mut self,
        is_wanted: impl Fn(&Message) -> bool,
        patience: Duration,
    ) -> Option<Message> {
        let deadline = Instant::now() + patience;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let message = self.receiver.recv_timeout(left).ok()?;
            if is_wanted(&message) {
                return Some(message);
            }
            let is_leaving =
                matches!(message, Message::Closed) || message.is_request(&["disconnect"]);
            self.set_aside.push_back(message);
            if is_leaving {
                return None;
            }
        }
    }

    /// Notes that work on a request begins, unless it has been cancelled.
    pub fn begin(&self, seq: i64, command: &str) -> Result<()> {
        match self.pending.lock().get_mut(&seq) {
            Some(Progress::Cancelled) => return Err(Failure::Cancelled),
            Some(progress)
                if matches!(
                    command,
                    "evaluate" | "locations" | "resid/origin" | "resid/list" | "resid/goto"
                ) =>
            {
                *progress = Progress::Evaluating
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes that work on a request is over. If it failed after being cancelled, that is why.
    pub fn finish<T>(&self, seq: i64, outcome: Result<T>) -> Result<T> {
        match self.pending.lock().remove(&seq) {
            Some(Progress::Cancelled) => outcome.or(Err(Failure::Cancelled)),
            _ => outcome,
        }
    }
}

/// The listening threads' end of the queue.
#[derive(Clone)]
struct Post {
    sender: Sender<Message>,
    interrupter: Interrupter,
    pending: Pending,
}

impl Post {
    /// Ending in order takes our traps out of an attached program, and removes a temporary build.
    fn close_on_signal(self) -> io::Result<()> {
        let (mut raised, raise) = std::os::unix::net::UnixStream::pair()?;
        for signal in resid_system::heeded([SIGHUP, SIGINT, SIGTERM]) {
            signal_hook::low_level::pipe::register(signal, raise.try_clone()?)?;
        }
        thread::Builder::new().spawn(move || {
            if raised.read_exact(&mut [0]).is_ok() {
                self.deliver(Message::Closed);
                loop {
                    resid_system::drop_stalled_output();
                    thread::sleep(Duration::from_millis(50));
                }
            }
        })?;
        Ok(())
    }

    fn read_until_closed(&self) {
        let mut input = io::BufReader::new(resid_system::Waiting(io::stdin()));
        while let Some(frame) = framing::read(&mut input) {
            let message = match frame {
                Ok(body) => decode(&body),
                Err(fault) => unreadable(fault.to_string()),
            };
            if let Message::Request(request) = &message {
                self.track(request);
            }
            self.deliver(message);
        }
        self.deliver(Message::Closed);
    }

    /// A `cancel` must overtake the request that it names, so it acts here.
    fn track(&self, request: &Request) {
        let mut pending = self.pending.lock();
        if let ("cancel", Ok(arguments)) = (request.command.as_str(), &request.arguments)
            && let Some(seq) = arguments["requestId"].as_i64()
            && let Some(progress) = pending.get_mut(&seq)
            && std::mem::replace(progress, Progress::Cancelled) == Progress::Evaluating
        {
            self.interrupter.pause();
        }
        pending.insert(request.seq, Progress::Queued);
    }

    fn deliver(&self, message: Message) {
        if self.sender.send(message).is_ok() {
            self.interrupter.wake();
        }
    }
}

fn decode(body: &[u8]) -> Message {
    let message: Value = match serde_json::from_slice(body) {
        Ok(message) => message,
        Err(error) => return unreadable(format!("a message is not JSON: {error}")),
    };
    if message["type"] == "response"
        && let Ok(reply) = Reply::deserialize(&message)
    {
        return Message::Reply(reply);
    }
    let (seq, command) = (message["seq"].as_i64(), message["command"].as_str());
    let is_request = message["type"] == "request" && seq.is_some() && command.is_some();
    Message::Request(Request {
        seq: seq.unwrap_or(0),
        command: command.unwrap_or_default().to_owned(),
        arguments: match &message["arguments"] {
            _ if !is_request => Err(Failure::Malformed(
                "a request needs the `type` \"request\", a `seq` and a `command`".to_owned(),
            )),
            none if none.is_null() || is_empty_table(none) => Ok(json!({})),
            arguments => Ok(arguments.clone()),
        },
    })
}

fn unreadable(cause: String) -> Message {
    Message::Request(Request {
        seq: 0,
        command: String::new(),
        arguments: Err(Failure::Malformed(cause)),
    })
}

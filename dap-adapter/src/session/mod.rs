//! One debug session: its state, its loop, and the table from requests to their handlers.
//!
//! The handlers are in this folder, by topic. Invariant: each request gets one response, and the
//! events that it causes follow that response.

mod breakpoint_table;
mod breakpoints;
mod console;
mod follow;
mod hover;
mod lifecycle;
mod lists;
mod machine;
mod motion;
mod sources;
mod stack;
mod streams;
mod variables;
mod why;

use std::time::Duration;

use resid_cli::Interpreter;
use resid_engine::{AbortFilter, Build, Debugger, Interrupter, Location, Query, State};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::client::Client;
use crate::configuration::Configuration;
use crate::failure::{Failure, Result};
use crate::handles::Handles;
use crate::inbox::{Inbox, Message, Request};
use crate::moments::Moments;
use crate::protocol::parse;
use crate::units::Units;

/// A Resid program has one thread.
const THREAD: i64 = 1;
/// How long the first breakpoints wait for a `launch` that may be on its way.
const LAUNCH_GRACE: Duration = Duration::from_millis(300);

pub struct Session {
    client: Client,
    inbox: Inbox,
    interrupter: Interrupter,
    build: Build,
    /// Events to send once the current request has its response.
    deferred: Vec<Value>,

    units: Units,
    is_initialized: bool,
    has_awaited_launch: bool,
    is_configured: bool,
    is_disconnected: bool,
    phase: Phase,

    /// Dropping it kills a launched program, and frees an attached one.
    debugger: Option<Debugger>,
    configuration: Option<Configuration>,
    streams: streams::Streams,
    interpreter: Interpreter,
    breakpoints: breakpoint_table::Table,
    aborts: AbortFilter,
    sources: sources::Sources,
    containers: Handles<variables::Container>,
    locations: Handles<Location>,
    ways: follow::Ways,
    moments: Moments,
    /// The list that the user saw last. Following a link may have run another query since.
    listed: Option<Query>,
}

/// How far the program has come, as the client knows it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// There is none yet, or it waits for `configurationDone`.
    Held,
    /// It is on its way to its first statement, where it will stop.
    Entering,
    Started,
    /// The client has been sent `terminated`.
    Terminated,
}

/// The arguments of a request that needs none.
type NoArguments = IgnoredAny;

impl Session {
    pub fn new(build: Build) -> std::io::Result<Self> {
        let interrupter = Interrupter::default();
        let client = Client::default();
        let console = client.clone();
        Ok(Self {
            client,
            inbox: Inbox::open(&interrupter)?,
            interrupter,
            build,
            deferred: Vec::new(),
            units: Units::default(),
            is_initialized: false,
            has_awaited_launch: false,
            is_configured: false,
            is_disconnected: false,
            phase: Phase::Held,
            debugger: None,
            configuration: None,
            streams: streams::Streams::default(),
            interpreter: Interpreter::new(move |progress| console.say(progress)),
            breakpoints: breakpoint_table::Table::default(),
            aborts: AbortFilter::default(),
            sources: sources::Sources::default(),
            containers: Handles::new("variables reference"),
            locations: Handles::new("location reference"),
            ways: follow::Ways::new(),
            moments: Moments::default(),
            listed: None,
        })
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// Serves requests, and between them lets a running program run.
    pub fn run(mut self) {
        while !self.is_disconnected {
            let message = match self.state() {
                State::Running => self.inbox.poll(),
                _ => Some(self.inbox.wait()),
            };
            match message {
                Some(Message::Request(request)) => {
                    self.let_launch_overtake(&request);
                    self.serve(request);
                }
                Some(Message::Reply(_)) => {}
                Some(Message::Closed) => return,
                None => {
                    self.follow_program();
                    self.send_deferred();
                }
            }
        }
    }

    /// Some clients send `launch` just behind their first breakpoints, and take the first answer on
    /// those as final. Others hold it back until they have that answer, so the wait is short.
    fn let_launch_overtake(&mut self, request: &Request) {
        if self.debugger.is_none()
            && request.command == "setBreakpoints"
            && !std::mem::replace(&mut self.has_awaited_launch, true)
            && let Some(Message::Request(start)) = self
                .inbox
                .wait_for(|next| next.is_request(&["launch", "attach"]), LAUNCH_GRACE)
        {
            self.serve(start);
        }
    }

    fn send_deferred(&mut self) {
        for event in self.deferred.drain(..) {
            self.client.event(event);
        }
    }

    fn serve(
        &mut self,
        Request {
            seq,
            command,
            arguments,
        }: Request,
    ) {
        self.sources.forget_disk();
        let outcome = self
            .inbox
            .begin(seq, &command)
            .and_then(|()| self.dispatch(&command, arguments?));
        self.client
            .respond(seq, &command, self.inbox.finish(seq, outcome));
        self.send_deferred();
    }

    fn dispatch(&mut self, command: &str, arguments: Value) -> Result<Value> {
        match command {
            "initialize" => self.call(Self::initialize, arguments),
            "disconnect" => self.call(Self::disconnect, arguments),
            _ if !self.is_initialized => Err(Failure::NotInitialized),
            "launch" => self.call(Self::launch, arguments),
            "attach" => self.call(Self::attach, arguments),
            "configurationDone" => self.call(Self::configuration_done, arguments),
            "restart" => self.call(Self::restart, arguments),
            "terminate" => self.call(Self::terminate, arguments),
            // The inbox has already acted on it.
            "cancel" => Ok(Value::Null),

            "setBreakpoints" => self.call(Self::set_breakpoints, arguments),
            "setFunctionBreakpoints" => self.call(Self::set_function_breakpoints, arguments),
            "setInstructionBreakpoints" => self.call(Self::set_instruction_breakpoints, arguments),
            "setExceptionBreakpoints" => self.call(Self::set_exception_breakpoints, arguments),
            "dataBreakpointInfo" => self.call(Self::data_breakpoint_info, arguments),
            "setDataBreakpoints" => self.call(Self::set_data_breakpoints, arguments),
            "breakpointLocations" => self.call(Self::breakpoint_locations, arguments),

            "continue" => self.call(Self::continue_, arguments),
            "next" => self.call(Self::next, arguments),
            "stepIn" => self.call(Self::step_in, arguments),
            "stepOut" => self.call(Self::step_out, arguments),
            "stepBack" => self.call(Self::step_back, arguments),
            "reverseContinue" => self.call(Self::reverse_continue, arguments),
            "pause" => self.call(Self::pause, arguments),

            "threads" => self.call(Self::threads, arguments),
            "stackTrace" => self.call(Self::stack_trace, arguments),
            "stepInTargets" => self.call(Self::step_in_targets, arguments),
            "exceptionInfo" => self.call(Self::exception_info, arguments),
            "scopes" => self.call(Self::scopes, arguments),
            "variables" => self.call(Self::variables, arguments),
            "setVariable" | "setExpression" => Err(Failure::Assignment),
            "evaluate" => self.call(Self::evaluate, arguments),
            "completions" => self.call(Self::completions, arguments),

            "source" => self.call(Self::source, arguments),
            "loadedSources" => self.call(Self::loaded_sources, arguments),
            "locations" => self.call(Self::locations, arguments),
            "disassemble" => self.call(Self::disassemble, arguments),
            "readMemory" => self.call(Self::read_memory, arguments),
            "resid/foldedValues" => self.call(Self::folded_values, arguments),
            "resid/origin" => self.call(Self::go_to_origin, arguments),
            "resid/list" => self.call(Self::list, arguments),
            "resid/goto" => self.call(Self::go_to, arguments),
            _ => Err(Failure::Unsupported(command.to_owned())),
        }
    }

    fn call<Arguments: DeserializeOwned, Body: Serialize>(
        &mut self,
        handler: fn(&mut Self, Arguments) -> Result<Body>,
        arguments: Value,
    ) -> Result<Value> {
        Ok(json!(handler(self, parse(arguments)?)?))
    }

    /// Queues an event behind the response to the current request.
    fn announce(&mut self, event: impl Serialize) {
        self.deferred.push(json!(event));
    }

    fn state(&self) -> State {
        self.debugger.as_ref().map_or(State::Idle, Debugger::state)
    }

    fn debugger(&self) -> Result<&Debugger> {
        self.debugger.as_ref().ok_or(Failure::NoProgram)
    }

    fn debugger_mut(&mut self) -> Result<&mut Debugger> {
        self.debugger.as_mut().ok_or(Failure::NoProgram)
    }

    fn is_without_debugging(&self) -> bool {
        self.configuration
            .as_ref()
            .is_some_and(Configuration::is_without_debugging)
    }

    /// Ends the life of every id that describes the program where it was.
    fn lapse_handles(&mut self) {
        self.containers.lapse();
        self.locations.lapse();
        self.ways.clear();
    }
}

fn check_thread(id: i64) -> Result<()> {
    if id == THREAD {
        Ok(())
    } else {
        Err(Failure::NoThread(id))
    }
}

//! The beginning and the end of a session.
//!
//! `launch` and `attach` get hold of the program at once, so that their responses carry any error.
//! Invariant: it moves only when `configurationDone` has come too, in whichever order.

use dap::events::{Event, ProcessEventBody, ThreadEventBody};
use dap::requests::{DisconnectArguments, PathFormat};
use dap::types::{Capabilities, OutputEventCategory, ProcessEventStartMethod, ThreadEventReason};
use resid_engine::{Debugger, Entry, Exit, Motion, State, read_source};
use serde::Deserialize;
use serde_json::Value;

use super::{NoArguments, Phase, Session, THREAD, breakpoints};
use crate::configuration::{
    AttachArguments, AttachTarget, Configuration, ConsoleKind, LaunchArguments,
};
use crate::diagnostics::{Diagnostic, paragraphs};
use crate::failure::{Failure, Result};
use crate::protocol::{self, InitializeArguments, Source};
use crate::units::Units;

#[derive(Deserialize)]
pub(super) struct RestartArguments {
    /// The newest arguments of `launch` or `attach`.
    arguments: Option<Value>,
}

impl Session {
    pub(super) fn initialize(&mut self, client: InitializeArguments) -> Result<Capabilities> {
        if self.is_initialized {
            return Err(Failure::AlreadyInitialized);
        }
        if !matches!(client.path_format, None | Some(PathFormat::Path)) {
            return Err(Failure::PathFormat);
        }
        self.units = Units {
            first_line: client.lines_start_at1.unwrap_or(true).into(),
            first_column: client.columns_start_at1.unwrap_or(true).into(),
        };
        self.streams.can_open_terminal = client.supports_run_in_terminal_request == Some(true);
        self.is_initialized = true;
        self.announce(Event::Initialized);
        Ok(capabilities())
    }

    pub(super) fn launch(&mut self, arguments: Value) -> Result<()> {
        self.start_first(Configuration::launch(arguments)?)
    }

    pub(super) fn attach(&mut self, arguments: Value) -> Result<()> {
        self.start_first(Configuration::attach(arguments)?)
    }

    pub(super) fn configuration_done(&mut self, _: NoArguments) -> Result<()> {
        self.is_configured = true;
        self.bind_breakpoints();
        self.release()
    }

    /// VS Code takes an error response as the end of a session that it then cannot end. So a restart
    /// that fails is reported as output.
    pub(super) fn restart(&mut self, restart: RestartArguments) -> Result<()> {
        let old = self.configuration.clone().ok_or(Failure::NoProgram)?;
        let new = match (old, restart.arguments) {
            (same, None) => Ok(same),
            (Configuration::Launch(_), Some(new)) => Configuration::launch(new),
            (Configuration::Attach(_), Some(new)) => Configuration::attach(new),
        };
        if let Err(failure) = new.and_then(|configuration| self.start(configuration)) {
            self.client.alert(&format!("cannot restart: {failure}"));
        }
        // A failed build leaves the old run as it was, but a later failure leaves none.
        if self.state() == State::Idle {
            self.report_end(None);
        }
        Ok(())
    }

    pub(super) fn terminate(&mut self, _: NoArguments) -> Result<()> {
        if self.state() != State::Idle {
            self.debugger_mut()?.kill()?;
        }
        self.report_end(None);
        Ok(())
    }

    pub(super) fn disconnect(&mut self, arguments: DisconnectArguments) -> Result<()> {
        self.is_disconnected = true;
        let Some(mut debugger) = self.debugger.take() else {
            return Ok(());
        };
        self.report_end(None);
        match arguments
            .terminate_debuggee
            .unwrap_or(!debugger.is_attached())
        {
            _ if debugger.state() == State::Idle || debugger.is_replay() => Ok(()),
            true => Ok(debugger.kill()?),
            false => {
                let process = debugger.process_id();
                debugger.detach()?;
                process.map_or(Ok(()), |process| self.streams.leave_to(process))
            }
        }
    }

    /// Tells the client, once, that debugging is over.
    pub(super) fn report_end(&mut self, exit: Option<Exit>) {
        self.lapse_handles();
        if let Some(exit) = exit {
            self.client.say(&self.describe_exit(exit));
            self.announce(Event::Exited(dap::events::ExitedEventBody {
                exit_code: exit.code().into(),
            }));
        }
        if std::mem::replace(&mut self.phase, Phase::Terminated) != Phase::Terminated {
            self.announce(Event::Terminated(None));
        }
    }

    fn describe_exit(&self, exit: Exit) -> String {
        let test = match &self.configuration {
            Some(Configuration::Launch(launch)) => launch.test.as_ref(),
            _ => None,
        };
        match (test, exit) {
            (Some(title), Exit::Code(0)) => format!("Test {title:?} passed"),
            (Some(title), _) => format!("Test {title:?} failed"),
            (None, Exit::Code(code)) => format!("Program exited with code {code}"),
            (None, Exit::Signal(signal)) => {
                format!("Program exited with code {} ({})", exit.code(), signal.name)
            }
        }
    }

    fn start_first(&mut self, configuration: Configuration) -> Result<()> {
        if self.debugger.is_some() {
            return Err(Failure::AlreadyStarted);
        }
        self.start(configuration)
    }

    fn start(&mut self, configuration: Configuration) -> Result<()> {
        let (opened, start_method) = match &configuration {
            Configuration::Launch(launch) => (
                self.open_by_launch(launch, configuration.has_links()),
                ProcessEventStartMethod::Launch,
            ),
            Configuration::Attach(attach) => {
                (self.open_by_attach(attach), ProcessEventStartMethod::Attach)
            }
        };
        let mut debugger = opened.map_err(|failure| self.show_compile_errors(failure))?;
        if debugger.has_failed_build() {
            self.show_compile_errors(failure_of_build(&debugger));
        } else if !debugger.build_notes().is_empty() {
            self.client.say(debugger.build_notes());
        }
        self.sources.load(&debugger, &self.client);
        debugger.set_abort_filter(self.aborts);
        self.announce(Event::Process(ProcessEventBody {
            name: debugger.binary().display().to_string(),
            system_process_id: debugger.process_id().map(Into::into),
            is_local_process: Some(true),
            start_method: Some(start_method),
            pointer_size: Some(64),
        }));
        // Some clients know of no thread that they have not been told of.
        self.announce(Event::Thread(ThreadEventBody {
            reason: ThreadEventReason::Started,
            thread_id: THREAD,
        }));
        let is_restart = self.configuration.is_some();
        let awaits_breakpoints = is_restart && configuration.configures_on_restart();
        if is_restart {
            self.report_running();
        }
        self.debugger = Some(debugger);
        self.configuration = Some(configuration);
        self.phase = Phase::Held;
        self.lapse_handles();
        self.listed = None;
        // An editor that saves for a restart would send the lines that this shifts too late.
        if awaits_breakpoints {
            self.is_configured = false;
            self.announce(Event::Initialized);
            return Ok(());
        }
        self.bind_breakpoints();
        self.release()
    }

    fn open_by_launch(&mut self, launch: &LaunchArguments, has_links: bool) -> Result<Debugger> {
        let (build, interrupter) = (self.build, self.interrupter.clone());
        let mut debugger = match (launch.recording(), launch.target()) {
            (Some(path), target) => {
                Debugger::open_recording(&path, target.as_deref(), build, interrupter)?
            }
            (None, Some(target)) => Debugger::open(&target, launch.entry(), build, interrupter)?,
            (None, None) => return Err(Failure::LaunchTarget),
        };
        if debugger.has_failed_build() && launch.no_debug == Some(true) {
            return Err(failure_of_build(&debugger));
        }
        let moments = has_links.then(|| self.moments.clone());
        let kind = launch.console.unwrap_or(ConsoleKind::DebugConsole);
        let mut launch =
            launch.to_launch(
                self.streams
                    .open(kind, &self.client, &mut self.inbox, moments)?,
            );
        self.let_go();
        self.moments.lapse();
        self.streams.watch_input(&mut launch)?;
        debugger.launch(&launch)?;
        Ok(debugger)
    }

    fn open_by_attach(&mut self, attach: &AttachArguments) -> Result<Debugger> {
        let (target, interrupter) = (attach.target()?, self.interrupter.clone());
        self.let_go();
        self.moments.lapse();
        Ok(match (target, &attach.program) {
            (AttachTarget::Process(pid), program) => {
                match (
                    Debugger::open_process(pid, self.build, interrupter.clone()),
                    program,
                ) {
                    // After a rebuild, only a kept copy still has the process's graph beside it.
                    (Err(resid_engine::Error::Graph(_)), Some(program)) => {
                        let mut debugger =
                            Debugger::open_as_built(program, Entry::Main, self.build, interrupter)?;
                        debugger.attach(pid)?;
                        debugger
                    }
                    (opened, _) => opened?,
                }
            }
            (AttachTarget::Core(core), None) => Debugger::open_core(core, self.build, interrupter)?,
            (AttachTarget::Core(core), Some(program)) => {
                let mut debugger =
                    Debugger::open_as_built(program, Entry::Main, self.build, interrupter)?;
                debugger.load_core(core)?;
                debugger
            }
        })
    }

    /// Ends the run before a restart.
    fn let_go(&mut self) {
        self.debugger = None;
        self.breakpoints.unbind();
    }

    /// Diagnostics need a fixed-width font, so they go to the console, and a dialog gets their start.
    fn show_compile_errors(&self, failure: Failure) -> Failure {
        let Failure::Engine(resid_engine::Error::Build(report)) = &failure else {
            return failure;
        };
        let Some(first) = paragraphs(report).find_map(|text| Diagnostic::parse(&text)) else {
            return failure;
        };
        for text in paragraphs(report) {
            match Diagnostic::parse(&text) {
                Some(error) => self.show_with_link(error),
                None => self.client.output(OutputEventCategory::Stderr, &text),
            }
        }
        Failure::Compile {
            headline: first.headline,
        }
    }

    fn show_with_link(&self, error: Diagnostic) {
        let source = read_source(&error.path);
        let text = source.as_ref().and_then(|source| source.line(error.line));
        self.client.event(protocol::Event::Output {
            category: OutputEventCategory::Stderr,
            output: error.text,
            source: Some(Source::at(&error.path)),
            line: Some(self.units.line_out(error.line)),
            column: Some(
                self.units
                    .column_out(text.unwrap_or_default(), error.column),
            ),
        });
    }

    /// Lets the held program go, if the client is ready too.
    fn release(&mut self) -> Result<()> {
        let Some(configuration) = &self.configuration else {
            return Ok(());
        };
        if !self.is_configured || self.phase != Phase::Held {
            return Ok(());
        }
        let stops = configuration.stops_on_entry() || self.state() == State::Core;
        self.phase = if stops {
            Phase::Entering
        } else {
            Phase::Started
        };
        match (configuration, self.debugger()?.last_stop().cloned()) {
            _ if !stops => self.resume(Motion::Continue),
            (Configuration::Attach(_), Some(stop)) => {
                self.report_stop(stop);
                Ok(())
            }
            _ => self.resume(Motion::Step),
        }
    }
}

fn failure_of_build(debugger: &Debugger) -> Failure {
    resid_engine::Error::Build(debugger.build_notes().to_owned()).into()
}

fn capabilities() -> Capabilities {
    const YES: Option<bool> = Some(true);
    Capabilities {
        supports_configuration_done_request: YES,
        supports_restart_request: YES,
        supports_terminate_request: YES,
        support_terminate_debuggee: YES,
        supports_cancel_request: YES,

        supports_function_breakpoints: YES,
        supports_instruction_breakpoints: YES,
        supports_conditional_breakpoints: YES,
        supports_hit_conditional_breakpoints: YES,
        supports_log_points: YES,
        supports_data_breakpoints: YES,
        supports_breakpoint_locations_request: YES,
        exception_breakpoint_filters: Some(breakpoints::exception_filters()),
        supports_exception_info_request: YES,

        supports_step_back: YES,
        supports_stepping_granularity: YES,
        supports_step_in_targets_request: YES,

        supports_delayed_stack_trace_loading: YES,
        supports_evaluate_for_hovers: YES,
        supports_clipboard_context: YES,
        supports_value_formatting_options: YES,
        supports_completions_request: YES,
        completion_trigger_characters: Some(vec![".".to_owned()]),
        supports_loaded_sources_request: YES,
        supports_disassemble_request: YES,
        supports_read_memory_request: YES,
        ..Capabilities::default()
    }
}

//! Moves the program, and reports what comes of it.
//!
//! A request only names the motion. The session's loop runs it after the response has gone.

use dap::events::{ContinuedEventBody, Event, StoppedEventBody};
use dap::requests::{ContinueArguments, NextArguments, PauseArguments, StepInArguments};
use dap::types::{SteppingGranularity, StoppedEventReason};
use resid_engine::{Motion, State, Stop, StopReason};

use super::{Phase, Session, THREAD, check_thread};
use crate::failure::{Failure, Result};
use crate::protocol::ContinueResponse;

/// The requests.
impl Session {
    pub(super) fn continue_(&mut self, arguments: ContinueArguments) -> Result<ContinueResponse> {
        self.move_thread(arguments.thread_id, Motion::Continue)?;
        Ok(ContinueResponse {
            all_threads_continued: true,
        })
    }

    pub(super) fn next(&mut self, arguments: NextArguments) -> Result<()> {
        let motion = match arguments.granularity {
            Some(SteppingGranularity::Instruction) => Motion::NextInstruction,
            _ => Motion::Next,
        };
        self.move_thread(arguments.thread_id, motion)
    }

    pub(super) fn step_in(&mut self, arguments: StepInArguments) -> Result<()> {
        let motion = match (arguments.target_id, arguments.granularity) {
            (Some(id), _) => {
                let mut calls = self.debugger()?.step_targets()?.into_iter();
                let call = calls.find(|call| i64::from(call.node.0) == id);
                Motion::StepInto(
                    call.ok_or(Failure::Lapsed {
                        kind: "step-in target",
                        id,
                    })?
                    .node,
                )
            }
            (None, Some(SteppingGranularity::Instruction)) => Motion::StepInstruction,
            (None, _) => Motion::Step,
        };
        self.move_thread(arguments.thread_id, motion)
    }

    pub(super) fn step_out(&mut self, arguments: ContinueArguments) -> Result<()> {
        // Stepping out of the outermost frame runs the program to its end, as in other debuggers.
        match self.move_thread(arguments.thread_id, Motion::Finish(0)) {
            Err(Failure::Engine(resid_engine::Error::Outermost)) => self.resume(Motion::Continue),
            outcome => outcome,
        }
    }

    pub(super) fn step_back(&mut self, arguments: NextArguments) -> Result<()> {
        self.move_thread(arguments.thread_id, Motion::ReverseNext)
    }

    pub(super) fn reverse_continue(&mut self, arguments: ContinueArguments) -> Result<()> {
        self.move_thread(arguments.thread_id, Motion::ReverseContinue)
    }

    pub(super) fn pause(&mut self, arguments: PauseArguments) -> Result<()> {
        check_thread(arguments.thread_id)?;
        if self.debugger()?.state() == State::Running {
            self.interrupter.pause();
        }
        Ok(())
    }

    fn move_thread(&mut self, thread: i64, motion: Motion) -> Result<()> {
        check_thread(thread)?;
        self.resume(motion)
    }
}

/// Following the program.
impl Session {
    pub(super) fn resume(&mut self, motion: Motion) -> Result<()> {
        let debugger = self.debugger.as_mut().ok_or(Failure::NoProgram)?;
        match self.phase {
            Phase::Held => return Err(Failure::NotConfigured),
            Phase::Terminated => return Err(Failure::Ended),
            Phase::Entering | Phase::Started => debugger.resume(motion)?,
        }
        self.lapse_handles();
        Ok(())
    }

    /// Lets the program run until it has something to report, or a request comes.
    pub(super) fn follow_program(&mut self) {
        let Some(debugger) = &mut self.debugger else {
            return;
        };
        let event = debugger.wait();
        self.sources.forget_disk();
        self.streams.advise_on_input(&self.client);
        match event {
            Ok(resid_engine::Event::Woken) => {}
            Ok(resid_engine::Event::Log(message)) => self.client.say(&message),
            Ok(resid_engine::Event::Exited(exit)) => self.report_end(Some(exit)),
            Ok(resid_engine::Event::Stopped(stop)) => self.report_stop(*stop),
            Err(error) => self.report_failed_motion(&error.to_string()),
        }
    }

    /// Tells the client that the program moves, where the request does not imply it.
    pub(super) fn report_running(&mut self) {
        self.announce(Event::Continued(ContinuedEventBody {
            thread_id: THREAD,
            all_threads_continued: Some(true),
        }));
    }

    pub(super) fn report_stop(&mut self, stop: Stop) {
        let is_pause = matches!(
            stop.reason,
            StopReason::Paused | StopReason::RecordingEnd(_)
        );
        if self.is_without_debugging() && !is_pause && self.resume(Motion::Continue).is_ok() {
            return;
        }
        if let (Some(debugger), Some(frame)) = (&self.debugger, &stop.frame) {
            self.sources
                .warn_if_edited(debugger, frame.location.file, &self.client);
        }
        let is_entry = std::mem::replace(&mut self.phase, Phase::Started) == Phase::Entering;
        let mut event = match stop.reason {
            StopReason::Step | StopReason::Paused if is_entry => stopped("entry", None),
            StopReason::Step | StopReason::Returned(_) => stopped("step", None),
            StopReason::Paused => stopped("pause", None),
            StopReason::Breakpoint(bindings) => self.stopped_at_breakpoints(&bindings),
            StopReason::Changed(change) => {
                let (old, new) = (change.old, change.new);
                let text = format!("{} was {old}, and is {new}", change.expression);
                self.client.say(&text);
                StoppedEventBody {
                    text: Some(text),
                    hit_breakpoint_ids: Some(self.breakpoints.describe_hit(&[change.id]).0),
                    ..stopped("data breakpoint", None)
                }
            }
            StopReason::WatchEnded(_) => {
                let note = "a data breakpoint is deleted, as the program has left its loop";
                self.client.say(note);
                stopped("step", Some("Paused outside the watched loop"))
            }
            StopReason::ConditionFailed(binding, cause) => {
                let text = format!("the breakpoint's condition could not be evaluated: {cause}");
                self.client.say(&text);
                StoppedEventBody {
                    text: Some(text),
                    ..self.stopped_at_breakpoints(&[binding])
                }
            }
            StopReason::Abort(abort) => StoppedEventBody {
                text: Some(abort.message),
                ..stopped("exception", Some("Paused on abort"))
            },
            StopReason::Signal(signal) => StoppedEventBody {
                text: Some(signal.name.to_owned()),
                ..stopped("exception", Some("Paused on signal"))
            },
            StopReason::Stuck(text) => StoppedEventBody {
                text: Some(text),
                ..stopped("exception", Some("Paused where the evaluation is stuck"))
            },
            StopReason::Evaluated(result) => {
                if let Some(result) = result {
                    self.client
                        .say(&format!("{} = {}", result.name, result.text));
                }
                if self.state() == State::Idle {
                    return self.report_end(None);
                }
                stopped("step", None)
            }
            StopReason::RecordingEnd(text) => {
                self.client.say(&text);
                StoppedEventBody {
                    text: Some(text),
                    ..stopped("pause", Some("Paused at the end of the recording"))
                }
            }
            StopReason::HistoryStart { is_cut } => {
                if is_cut {
                    self.client.say("older history was dropped at the memory limit; `set history-limit` raises it");
                }
                stopped("entry", Some("Paused at the start of history"))
            }
        };
        if stop.is_unrecorded {
            event.description = Some("Paused beyond the recording".to_owned());
        }
        self.announce(Event::Stopped(event));
        // A temporary breakpoint has gone by now.
        self.follow_engine_breakpoints();
    }

    fn stopped_at_breakpoints(&self, bindings: &[u32]) -> StoppedEventBody {
        let (ids, reason) = self.breakpoints.describe_hit(bindings);
        StoppedEventBody {
            hit_breakpoint_ids: Some(ids),
            ..stopped(reason, None)
        }
    }

    /// The client believes that the program runs, so it must hear of a stop or of the end.
    fn report_failed_motion(&mut self, cause: &str) {
        self.client.say(&format!("error: {cause}"));
        if self.state() == State::Idle {
            self.report_end(None);
        } else {
            self.phase = Phase::Started;
            let event = StoppedEventBody {
                text: Some(cause.to_owned()),
                ..stopped("pause", Some("Paused on an error"))
            };
            self.announce(Event::Stopped(event));
        }
    }
}

/// The reason is text, because the `dap` crate misspells those of two words.
fn stopped(reason: &str, description: Option<&str>) -> StoppedEventBody {
    StoppedEventBody {
        reason: StoppedEventReason::String(reason.to_owned()),
        description: description.map(str::to_owned),
        thread_id: Some(THREAD),
        all_threads_stopped: Some(true),
        preserve_focus_hint: None,
        text: None,
        hit_breakpoint_ids: None,
    }
}

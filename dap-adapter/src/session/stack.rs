//! Threads, frames, and what is known of the place where the program stopped.

use dap::requests::{ExceptionInfoArguments, StackTraceArguments, StepInTargetsArguments};
use dap::responses::{ExceptionInfoResponse, ThreadsResponse};
use dap::types::{self, ExceptionBreakMode, ExceptionDetails, StackFramePresentationhint, Thread};
use resid_engine::{Abort, Debugger, Frame, StopReason};
use serde_json::{Value, json};

use super::{NoArguments, Session, THREAD, check_thread};
use crate::failure::{Failure, Result};
use crate::protocol::{StackFrame, StepInTarget};
use crate::units::{LARGEST_PAGE, page, reference_to};

/// How far past a page the stack is unwound to count it. An overflow has millions of frames.
const LOOK_AHEAD: usize = 10_000;

/// The engine's index for a frame's id. Without an id it is the innermost.
pub(super) fn frame_index(id: impl Into<Option<i64>>) -> Result<usize> {
    let id = id.into().unwrap_or(1);
    usize::try_from(id.saturating_sub(1)).or(Err(Failure::Lapsed { kind: "frame", id }))
}

impl Session {
    pub(super) fn threads(&mut self, _: NoArguments) -> Result<ThreadsResponse> {
        Ok(ThreadsResponse {
            threads: vec![Thread {
                id: THREAD,
                name: "main".to_owned(),
            }],
        })
    }

    pub(super) fn stack_trace(&mut self, arguments: StackTraceArguments) -> Result<Value> {
        check_thread(arguments.thread_id)?;
        let debugger = self.debugger()?;
        let page = page(arguments.start_frame, arguments.levels)?;
        let frames = debugger.frames(page.clone())?;
        let mut described: Vec<_> = frames
            .iter()
            .map(|frame| self.describe_frame(debugger, frame))
            .collect();

        // The protocol allows a total that grows as the client pages on.
        let horizon = page.end.saturating_add(LOOK_AHEAD);
        let mut total = if debugger.frame(horizon).is_ok() {
            horizon
        } else {
            debugger.frame_count()?
        };
        if frames.len() == LARGEST_PAGE && total > page.end {
            described.push(label(
                page.end,
                "more frames follow; `bt -20` in the console shows the outermost",
            ));
        } else if debugger.is_stack_cut() {
            if page.contains(&total) {
                described.push(label(total, "the rest of the stack cannot be read"));
            }
            total += 1;
        }
        Ok(json!({ "stackFrames": described, "totalFrames": total }))
    }

    fn describe_frame(&self, debugger: &Debugger, frame: &Frame) -> StackFrame {
        let range = self.units.range(debugger, &frame.location);
        let mark = match (frame.is_compile_time, frame.is_inlined) {
            (true, _) => " [compile time]",
            (_, true) => " [inlined]",
            _ => "",
        };
        StackFrame {
            frame: types::StackFrame {
                id: frame.index as i64 + 1,
                name: format!("{}{mark}", frame.function),
                line: range.line,
                column: range.column,
                instruction_pointer_reference: Some(reference_to(frame.pc)),
                ..types::StackFrame::default()
            },
            source: Some(self.sources.describe(debugger, frame.location.file)),
        }
    }

    pub(super) fn step_in_targets(&mut self, arguments: StepInTargetsArguments) -> Result<Value> {
        let debugger = self.debugger()?;
        let is_innermost = debugger.frame(frame_index(arguments.frame_id)?)?.index == 0;
        let calls = if is_innermost {
            debugger.step_targets()?
        } else {
            Vec::new()
        };
        let targets = calls.into_iter().map(|call| StepInTarget {
            id: call.node.0.into(),
            range: self.units.range(debugger, &call.location),
            label: call.label,
        });
        Ok(json!({ "targets": targets.collect::<Vec<_>>() }))
    }

    pub(super) fn exception_info(
        &mut self,
        arguments: ExceptionInfoArguments,
    ) -> Result<ExceptionInfoResponse> {
        check_thread(arguments.thread_id)?;
        match self.debugger()?.last_stop().map(|stop| &stop.reason) {
            Some(StopReason::Abort(abort)) => Ok(describe_abort(abort)),
            Some(StopReason::Stuck(cause)) => Ok(ExceptionInfoResponse {
                exception_id: "stuck".to_owned(),
                description: Some(cause.clone()),
                break_mode: ExceptionBreakMode::Always,
                details: None,
            }),
            Some(StopReason::Signal(signal)) => Ok(ExceptionInfoResponse {
                exception_id: signal.name.to_owned(),
                description: Some(format!("the program received signal {}", signal.number)),
                break_mode: ExceptionBreakMode::Always,
                details: None,
            }),
            _ => Err(Failure::NoException),
        }
    }
}

/// A line of the call stack that is not a frame.
fn label(index: usize, text: &str) -> StackFrame {
    let frame = types::StackFrame {
        id: index as i64 + 1,
        name: text.to_owned(),
        presentation_hint: Some(StackFramePresentationhint::Label),
        ..types::StackFrame::default()
    };
    StackFrame {
        frame,
        source: None,
    }
}

fn describe_abort(abort: &Abort) -> ExceptionInfoResponse {
    let expression = abort
        .expression
        .iter()
        .map(|(text, _)| format!("in {text}"));
    let operands = abort
        .operands
        .iter()
        .map(|operand| format!("  {} = {}", operand.name, operand.text));
    let context: Vec<_> = expression.chain(operands).collect();
    ExceptionInfoResponse {
        exception_id: "abort".to_owned(),
        description: Some(abort.message.clone()),
        break_mode: if abort.is_caught {
            ExceptionBreakMode::Always
        } else {
            ExceptionBreakMode::Unhandled
        },
        details: Some(ExceptionDetails {
            message: Some(abort.message.clone()),
            // Of the details, this is the one that editors show.
            stack_trace: Some(context.join("\n")),
            ..ExceptionDetails::default()
        }),
    }
}

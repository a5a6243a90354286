//! The requests that set breakpoints, or ask where they can be.

use dap::requests::{
    SetExceptionBreakpointsArguments, SetFunctionBreakpointsArguments,
    SetInstructionBreakpointsArguments,
};
use dap::types::ExceptionBreakpointsFilter;
use resid_engine::{AbortFilter, Location, Options};
use serde_json::{Value, json};

use super::Session;
use super::breakpoint_table::Place;
use crate::failure::{Failure, Result};
use crate::protocol::{BreakpointLocationsArguments, SetBreakpointsArguments, Source};

const UNCAUGHT: &str = "abort";
const CAUGHT: &str = "caught";

pub(super) fn exception_filters() -> Vec<ExceptionBreakpointsFilter> {
    let filter = |id: &str, label: &str, description: &str, is_on| ExceptionBreakpointsFilter {
        filter: id.to_owned(),
        label: label.to_owned(),
        description: Some(description.to_owned()),
        default: Some(is_on),
        ..ExceptionBreakpointsFilter::default()
    };
    let default = AbortFilter::default();
    vec![
        filter(
            UNCAUGHT,
            "Aborts",
            "Stop where the program is about to abort",
            default.uncaught,
        ),
        filter(
            CAUGHT,
            "Aborts inside spawn",
            "Stop also at an abort that a spawn will catch",
            default.caught,
        ),
    ]
}

/// Editors send a field that the user has cleared as empty text.
pub(super) fn options(
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
) -> Options {
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    Options {
        condition: given(condition),
        hit_condition: given(hit_condition),
        log_message: given(log_message),
        is_temporary: false,
    }
}

impl Session {
    pub(super) fn set_breakpoints(&mut self, arguments: SetBreakpointsArguments) -> Result<Value> {
        let SetBreakpointsArguments {
            source,
            breakpoints,
            lines,
        } = arguments;
        let place = |line, column| Place::Line {
            source: source.clone(),
            line,
            column,
        };
        let wanted = match breakpoints {
            Some(breakpoints) => breakpoints
                .into_iter()
                .map(|it| {
                    (
                        place(it.line, it.column),
                        options(it.condition, it.hit_condition, it.log_message),
                    )
                })
                .collect(),
            None => lines
                .into_iter()
                .flatten()
                .map(|line| (place(line, None), Options::default()))
                .collect(),
        };
        // The file and the compiled text that stands in for it are two documents to the client.
        let document = |source: &Source| source.reference().ok_or_else(|| source.path.clone());
        self.replace_breakpoints(wanted, |place| {
            matches!(place, Place::Line { source: other, .. } if document(other) == document(&source))
        })
    }

    pub(super) fn set_function_breakpoints(
        &mut self,
        arguments: SetFunctionBreakpointsArguments,
    ) -> Result<Value> {
        let wanted = arguments.breakpoints.into_iter();
        let wanted = wanted.map(|it| {
            (
                Place::Function(it.name),
                options(it.condition, it.hit_condition, None),
            )
        });
        self.replace_breakpoints(wanted.collect(), |place| {
            matches!(place, Place::Function(_))
        })
    }

    pub(super) fn set_instruction_breakpoints(
        &mut self,
        arguments: SetInstructionBreakpointsArguments,
    ) -> Result<Value> {
        let wanted = arguments.breakpoints.into_iter().map(|it| {
            let place = Place::Instruction {
                reference: it.instruction_reference,
                offset: it.offset,
            };
            (place, options(it.condition, it.hit_condition, None))
        });
        self.replace_breakpoints(wanted.collect(), |place| {
            matches!(place, Place::Instruction { .. })
        })
    }

    pub(super) fn set_exception_breakpoints(
        &mut self,
        arguments: SetExceptionBreakpointsArguments,
    ) -> Result<Value> {
        let is_on = |filter| arguments.filters.iter().any(|chosen| chosen == filter);
        self.aborts = AbortFilter {
            uncaught: is_on(UNCAUGHT),
            caught: is_on(CAUGHT),
        };
        if let Some(debugger) = &mut self.debugger {
            debugger.set_abort_filter(self.aborts);
        }
        let verdict = |filter: &String| match filter.as_str() {
            UNCAUGHT | CAUGHT => json!({ "verified": true }),
            _ => {
                json!({ "verified": false, "reason": "failed", "message": Failure::NoFilter(filter.clone()).to_string() })
            }
        };
        Ok(json!({ "breakpoints": arguments.filters.iter().map(verdict).collect::<Vec<_>>() }))
    }

    pub(super) fn breakpoint_locations(
        &mut self,
        arguments: BreakpointLocationsArguments,
    ) -> Result<Value> {
        let end_line = arguments.end_line.unwrap_or(arguments.line);
        let lines = self.units.line_in(arguments.line)?..=self.units.line_in(end_line)?;
        // Editors ask about every file that has a breakpoint, also before the launch.
        let Ok(document) = self.document(&arguments.source) else {
            return Ok(json!({ "breakpoints": [] }));
        };
        let debugger = self.debugger()?;
        let asked = (arguments.line, arguments.column.unwrap_or(0))
            ..=(end_line, arguments.end_column.unwrap_or(i64::MAX));
        // In an edited text, those lines may have been anywhere.
        let compiled = if document.is_as_compiled() {
            lines
        } else {
            1..=u32::MAX
        };
        let start = |location: &Location| {
            let line = self
                .units
                .line_out(document.own_line(debugger, location.line)?);
            Some((line, self.units.range(debugger, location).column))
        };
        let starts: Vec<_> = debugger
            .breakpoint_locations(document.file, compiled)
            .iter()
            .filter_map(start)
            .filter(|start| asked.contains(start))
            .map(|(line, column)| json!({ "line": line, "column": column }))
            .collect();
        Ok(json!({ "breakpoints": starts }))
    }
}

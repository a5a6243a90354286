//! Replacements for the `dap` crate's types that are wrong or out of date; all others are used as is.
//!
//! The crate writes `Source`, `SourceBreakpoint`, `Breakpoint` and `ContinueResponse` in snake_case,
//! which spoils every type that holds one, and it predates location references and the places of
//! hovers. A type that only
//! needs such a field added wraps the crate's own, in which that field stays empty.

use dap::types::{self, BreakpointEventReason, OutputEventCategory};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::Result;

/// Reads the arguments of a request. An error names the one that is wrong.
pub fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    Ok(serde_path_to_error::deserialize(arguments)?)
}

/// Whether a value may be Lua's empty table, which its clients send as either `[]` or `{}`.
pub fn is_empty_table(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty())
}

/// The crate's own insists on `adapterID`, which simple clients leave out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InitializeArguments {
    pub lines_start_at1: Option<bool>,
    pub columns_start_at1: Option<bool>,
    pub path_format: Option<dap::requests::PathFormat>,
    pub supports_run_in_terminal_request: Option<bool>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub name: Option<String>,
    pub path: Option<String>,
    pub source_reference: Option<i64>,
    pub origin: Option<String>,
}

impl Source {
    pub fn at(path: &std::path::Path) -> Self {
        Self {
            name: path.file_name().map(|name| name.display().to_string()),
            path: Some(path.display().to_string()),
            ..Self::default()
        }
    }

    /// Its `sourceReference`, of which 0 means none.
    pub fn reference(&self) -> Option<i64> {
        self.source_reference.filter(|&reference| reference > 0)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceArguments {
    pub source: Option<Source>,
    pub source_reference: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceBreakpoint {
    pub line: i64,
    pub column: Option<i64>,
    pub condition: Option<String>,
    pub hit_condition: Option<String>,
    pub log_message: Option<String>,
}

#[derive(Deserialize)]
pub struct SetBreakpointsArguments {
    pub source: Source,
    pub breakpoints: Option<Vec<SourceBreakpoint>>,
    /// What old clients send in place of `breakpoints`.
    pub lines: Option<Vec<i64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BreakpointLocationsArguments {
    pub source: Source,
    pub line: i64,
    pub column: Option<i64>,
    pub end_line: Option<i64>,
    pub end_column: Option<i64>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Breakpoint {
    pub id: i64,
    pub verified: bool,
    pub message: Option<String>,
    /// `pending` or `failed`, if it is not verified.
    pub reason: Option<&'static str>,
    pub source: Option<Source>,
    pub line: Option<i64>,
    pub column: Option<i64>,
    pub instruction_reference: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "event", content = "body", rename_all = "camelCase")]
pub enum Event {
    Breakpoint {
        reason: BreakpointEventReason,
        breakpoint: Breakpoint,
    },
    Output {
        category: OutputEventCategory,
        output: String,
        source: Option<Source>,
        line: Option<i64>,
        column: Option<i64>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContinueResponse {
    pub all_threads_continued: bool,
}

/// A run of text in the client's units. It is part of several types.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Range {
    pub line: i64,
    pub column: i64,
    pub end_line: i64,
    pub end_column: i64,
}

#[derive(Serialize)]
pub struct StackFrame {
    #[serde(flatten)]
    pub frame: types::StackFrame,
    pub source: Option<Source>,
}

#[derive(Serialize)]
pub struct DisassembledInstruction {
    #[serde(flatten)]
    pub instruction: types::DisassembledInstruction,
    pub location: Option<Source>,
    #[serde(flatten)]
    pub range: Option<Range>,
}

#[derive(Serialize)]
pub struct StepInTarget {
    pub id: i64,
    pub label: String,
    #[serde(flatten)]
    pub range: Range,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Variable {
    #[serde(flatten)]
    pub variable: types::Variable,
    pub declaration_location_reference: Option<i64>,
    pub value_location_reference: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvaluateArguments {
    pub expression: String,
    pub frame_id: Option<i64>,
    pub context: Option<types::EvaluateArgumentsContext>,
    pub format: Option<types::ValueFormat>,
    /// With `line` and `column`, where a hovered expression stands.
    pub source: Option<Source>,
    pub line: Option<i64>,
    pub column: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocationsArguments {
    pub location_reference: i64,
}

#[derive(Serialize)]
pub struct LocationsResponse {
    pub source: Source,
    #[serde(flatten)]
    pub range: Range,
}

//! Following an entry of the Variables view: back to its origin, or with a data breakpoint.
//!
//! A client names an entry by its container and its name, so the way to each entry that it has been
//! given is kept until the program moves.

use std::collections::HashMap;

use resid_engine::ValueOrigin;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use super::breakpoint_table::Place;
use super::breakpoints::options;
use super::stack::frame_index;
use crate::failure::{Failure, Result};

/// How to come by a value again.
#[derive(Clone)]
pub(super) struct Way {
    pub frame: usize,
    pub expression: String,
    /// On from that, by position, through parts that no expression names.
    pub children: Vec<usize>,
    /// An expression that changes whenever the value does, if there is one.
    pub watched: Option<String>,
}

impl Way {
    pub fn named(frame: usize, expression: String) -> Self {
        Self {
            frame,
            watched: Some(expression.clone()),
            expression,
            children: Vec::new(),
        }
    }
}

/// The way to each entry, by its container's reference and its name.
pub(super) type Ways = HashMap<(i64, String), Way>;

/// The arguments of `dataBreakpointInfo`, and of `resid/origin`. Without a container, the name is
/// an expression.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EntryArguments {
    variables_reference: Option<i64>,
    name: String,
    frame_id: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct SetDataBreakpointsArguments {
    breakpoints: Vec<DataBreakpoint>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DataBreakpoint {
    /// The frame's index, a space, and the expression.
    data_id: String,
    condition: Option<String>,
    hit_condition: Option<String>,
}

impl Session {
    fn way_to(&self, entry: EntryArguments) -> Result<Way> {
        let Some(container) = entry.variables_reference.filter(|&it| it > 0) else {
            return Ok(Way::named(frame_index(entry.frame_id)?, entry.name));
        };
        let way = self.ways.get(&(container, entry.name.clone()));
        way.cloned().ok_or(Failure::NotAVariable(entry.name))
    }

    /// Goes one hop back, and says what the value is there.
    pub(super) fn go_to_origin(&mut self, entry: EntryArguments) -> Result<Value> {
        let way = self.way_to(entry)?;
        let debugger = self.debugger_mut()?;
        let text = match debugger.origin(way.frame, &way.expression, &way.children)? {
            ValueOrigin::Earlier(hop, motion) => {
                self.resume(motion)?;
                self.report_running();
                resid_cli::describe_hop(&hop)
            }
            ValueOrigin::Folded(variable) => {
                debugger.why(way.frame, debugger.graph().name_text(variable))?
            }
        };
        Ok(json!({ "text": text.trim_end() }))
    }

    pub(super) fn data_breakpoint_info(&mut self, entry: EntryArguments) -> Result<Value> {
        let way = self.way_to(entry).ok();
        Ok(match way.and_then(|way| Some((way.frame, way.watched?))) {
            Some((frame, expression)) => json!({
                "dataId": format!("{frame} {expression}"),
                "description": expression,
                "accessTypes": ["write"],
            }),
            None => json!({ "dataId": null, "description": "no expression names it" }),
        })
    }

    pub(super) fn set_data_breakpoints(
        &mut self,
        arguments: SetDataBreakpointsArguments,
    ) -> Result<Value> {
        let wanted = arguments.breakpoints.into_iter().map(|it| {
            let parts = it.data_id.split_once(' ');
            let parts = parts.and_then(|(frame, text)| Some((frame.parse().ok()?, text)));
            let (frame, text) = parts.unwrap_or((0, &it.data_id));
            let expression = text.trim().to_owned();
            let place = Place::Data { frame, expression };
            (place, options(it.condition, it.hit_condition, None))
        });
        self.replace_breakpoints(wanted.collect(), |place| {
            matches!(place, Place::Data { .. })
        })
    }
}

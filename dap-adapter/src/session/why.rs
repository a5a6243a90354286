//! The `Why here` scope as a tree, and the folded values that an editor shows beside the code.
//!
//! A known value opens to those that it was derived from, and a run-time input to the chain of what
//! it waits for. Each entry links to its source.

use resid_engine::{Debugger, FoldedValue, NodeId};
use resid_explain::{Input, Known};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Session;
use super::stack::frame_index;
use super::variables::{Container, plain};
use crate::failure::Result;
use crate::protocol::{Range, Source, Variable};

/// How many known values are listed before the rest are put under one entry.
const KNOWN_AT_ONCE: usize = 50;
/// How many of the values behind a folded one its hover names.
const CAUSES_IN_HOVER: usize = 8;

/// An entry of the tree that can be opened.
#[derive(Clone)]
pub(super) enum Branch {
    Here { frame: usize },
    Known(Vec<Known>),
    Waiting(NodeId),
}

/// The arguments of `resid/foldedValues`, a request of our own.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FoldedValuesArguments {
    source: Source,
    line: i64,
    end_line: i64,
    /// Its function is shown as the copy that is running.
    frame_id: Option<i64>,
}

#[derive(Serialize)]
struct Folded {
    #[serde(flatten)]
    range: Range,
    expression: String,
    value: String,
    /// What its rule did, in words.
    how: Option<&'static str>,
    /// The value's own rule, then those of the folded values that it came from.
    derivation: Vec<Derived>,
}

#[derive(Serialize)]
struct Derived {
    expression: String,
    value: String,
    rule: &'static str,
    place: String,
}

impl Session {
    pub(super) fn open_why(&mut self, branch: Branch) -> Result<Vec<Variable>> {
        match branch {
            Branch::Here { frame } => {
                let answer = self.debugger()?.why_here(frame)?;
                let subject = answer.subject;
                let status = format!("{} · {}", subject.status, subject.text);
                let mut entries = vec![self.entry(subject.node, "here", status, None)?];
                let is_more = answer.known.len() > answer.telling.len();
                entries.extend(self.known_entries(answer.telling)?);
                for input in answer.inputs {
                    entries.push(self.input_entry(input, answer.is_compile_time)?);
                }
                if is_more {
                    let all = format!("all {} known values", answer.known.len());
                    entries.push(self.group_entry("--all", all, answer.known));
                }
                Ok(entries)
            }
            Branch::Known(known) => self.known_entries(known),
            Branch::Waiting(node) => {
                let chain = resid_explain::waits_for(self.debugger()?.graph(), node).into_iter();
                chain
                    .map(|step| self.entry(step.node, &step.text, step.reason, None))
                    .collect()
            }
        }
    }

    fn known_entries(&mut self, mut known: Vec<Known>) -> Result<Vec<Variable>> {
        let rest = known.split_off(known.len().min(KNOWN_AT_ONCE));
        let mut entries = known
            .into_iter()
            .map(|known| self.known_entry(known))
            .collect::<Result<Vec<_>>>()?;
        if !rest.is_empty() {
            entries.push(self.group_entry(
                "...",
                format!("{} more known values", rest.len()),
                rest,
            ));
        }
        Ok(entries)
    }

    fn group_entry(&mut self, name: &str, summary: String, known: Vec<Known>) -> Variable {
        let mut group = plain(name, summary);
        group.variable.variables_reference =
            self.containers.add(Container::Why(Branch::Known(known)));
        group
    }

    fn known_entry(&mut self, known: Known) -> Result<Variable> {
        let causes = resid_explain::derived_from(self.debugger()?.graph(), known.node);
        let role = if known.is_condition {
            ", chose this code"
        } else {
            ""
        };
        let labels = known.labels();
        let (name, others) = labels.split_first().expect("a value has a label");
        let value = Some(known.value.as_str()).filter(|value| value != name);
        let words = value.into_iter().chain(others.iter().copied());
        let value = Vec::from_iter(words.chain([known.rule])).join(" · ") + role;
        let mut entry = self.entry(
            known.node,
            name,
            value,
            (!causes.is_empty()).then_some(Branch::Known(causes)),
        )?;
        entry.variable.type_field = Some(known.type_name);
        Ok(entry)
    }

    fn input_entry(&mut self, input: Input, is_compile_time: bool) -> Result<Variable> {
        let when = if is_compile_time {
            "this call"
        } else {
            "run time"
        };
        let value = match input.value {
            Some(value) => format!("{value} · {when}, {}", input.reason),
            None => format!("{when}, {}", input.reason),
        };
        self.entry(
            input.node,
            &input.text,
            value,
            (input.cause != input.node).then_some(Branch::Waiting(input.node)),
        )
    }

    /// The place is written out as well as linked, for clients that have no links.
    fn entry(
        &mut self,
        node: NodeId,
        name: &str,
        value: String,
        branch: Option<Branch>,
    ) -> Result<Variable> {
        let location = self.debugger()?.location_of(node);
        let file = location.file_name.rsplit('/').next().unwrap_or_default();
        let mut entry = plain(name, format!("{value} · {file}:{}", location.line));
        entry.variable.variables_reference =
            branch.map_or(0, |branch| self.containers.add(Container::Why(branch)));
        entry.value_location_reference = Some(self.locations.add(location));
        entry.declaration_location_reference = entry.value_location_reference;
        Ok(entry)
    }

    pub(super) fn folded_values(&mut self, arguments: FoldedValuesArguments) -> Result<Value> {
        let document = self.document(&arguments.source)?;
        let lines = self.units.line_in(arguments.line)?..=self.units.line_in(arguments.end_line)?;
        let frame = arguments.frame_id.map(frame_index).transpose()?;
        let debugger = self.debugger()?;
        // Beside edited text they would stand in the wrong places.
        let found = if document.is_as_compiled() {
            debugger.folded_values(frame, document.file, lines)
        } else {
            Vec::new()
        };
        let values: Vec<_> = found
            .into_iter()
            .map(|folded| self.describe_folded(debugger, folded))
            .collect();
        Ok(json!({ "values": values }))
    }

    fn describe_folded(&self, debugger: &Debugger, folded: FoldedValue) -> Folded {
        let graph = debugger.graph();
        let own = Known::of(graph, folded.node);
        let how = own.as_ref().and_then(|own| own.how(graph));
        let causes = resid_explain::derived_from(graph, folded.node).into_iter();
        let causes = causes.filter(|cause| cause.how(graph).is_some());
        let derivation = own
            .into_iter()
            .chain(causes.take(CAUSES_IN_HOVER))
            .map(|known| Derived {
                place: debugger.location_of(known.node).to_string(),
                expression: known.text,
                value: known.value,
                rule: known.rule,
            });
        Folded {
            range: self.units.range(debugger, &folded.location),
            expression: folded.expression,
            value: folded.value,
            how,
            derivation: derivation.collect(),
        }
    }
}

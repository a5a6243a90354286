//! The client's breakpoints. They outlive the engine's: they can come before there is a program, and
//! are bound again after a restart.
//!
//! Invariant: ids are unique across kinds, and whenever a breakpoint no longer is what the client
//! was last told, the client is told again.

use std::collections::HashMap;

use dap::types::BreakpointEventReason;
use resid_engine::{Debugger, Freshness, Options, Spec};
use serde_json::{Value, json};

use super::Session;
use crate::failure::{Failure, Result};
use crate::protocol::{Breakpoint, Event, Source};
use crate::units::{address_of, reference_to};

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    last_id: i64,
}

struct Entry {
    place: Place,
    options: Options,
    /// The engine's id for it, if it is bound.
    binding: Option<u32>,
    /// What the client was last told.
    told: Breakpoint,
}

/// A location in the client's terms.
#[derive(PartialEq)]
pub(super) enum Place {
    Line {
        source: Source,
        line: i64,
        column: Option<i64>,
    },
    Function(String),
    Instruction {
        reference: String,
        offset: Option<i64>,
    },
}

impl Table {
    /// Notes that the engine which held them has gone.
    pub fn unbind(&mut self) {
        self.entries
            .iter_mut()
            .for_each(|entry| entry.binding = None);
    }

    /// The client's ids for these breakpoints of the engine, and the reason to give for the stop.
    pub fn describe_hit(&self, bindings: &[u32]) -> (Vec<i64>, &'static str) {
        let is_hit = |entry: &&Entry| entry.binding.is_some_and(|id| bindings.contains(&id));
        let hit = || self.entries.iter().filter(is_hit);
        let reason = match hit().next().map(|entry| &entry.place) {
            Some(Place::Function(_)) => "function breakpoint",
            Some(Place::Instruction { .. }) => "instruction breakpoint",
            _ => "breakpoint",
        };
        (hit().map(|entry| entry.told.id).collect(), reason)
    }

    fn new_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    fn new_entry(&mut self, place: Place, options: Options) -> Entry {
        Entry {
            place,
            options,
            binding: None,
            told: Breakpoint {
                id: self.new_id(),
                ..Breakpoint::default()
            },
        }
    }
}

/// Keeping the client, the table and the engine in step.
impl Session {
    /// Replaces one set. An entry that is asked for again keeps its id and its count of hits.
    pub(super) fn replace_breakpoints(
        &mut self,
        wanted: Vec<(Place, Options)>,
        is_in_set: impl Fn(&Place) -> bool,
    ) -> Result<Value> {
        let mut old: Vec<_> = self
            .breakpoints
            .entries
            .extract_if(.., |entry| is_in_set(&entry.place))
            .collect();
        let mut answers = Vec::new();
        for (place, options) in wanted {
            let mut entry = match old
                .iter()
                .position(|entry| entry.place == place && entry.options == options)
            {
                Some(index) => old.swap_remove(index),
                None => self.breakpoints.new_entry(place, options),
            };
            self.bind(&mut entry);
            answers.push(entry.told.clone());
            self.breakpoints.entries.push(entry);
        }
        for binding in old.iter().filter_map(|entry| entry.binding) {
            self.debugger_mut()?.remove_breakpoint(binding)?;
        }
        Ok(json!({ "breakpoints": answers }))
    }

    /// Binds every breakpoint in a new run.
    pub(super) fn bind_breakpoints(&mut self) {
        for mut entry in std::mem::take(&mut self.breakpoints.entries) {
            let told = entry.told.clone();
            self.bind(&mut entry);
            if entry.told != told {
                self.announce_breakpoint(BreakpointEventReason::Changed, &entry);
            }
            self.breakpoints.entries.push(entry);
        }
    }

    /// Tells the client of breakpoints that a console command has made, or that have gone.
    pub(super) fn follow_engine_breakpoints(&mut self) {
        let actual = self.debugger.iter().flat_map(Debugger::breakpoints);
        let mut actual: HashMap<_, _> = actual
            .map(|breakpoint| (breakpoint.id, breakpoint))
            .collect();
        for entry in std::mem::take(&mut self.breakpoints.entries) {
            match entry.binding.map(|binding| actual.remove(&binding)) {
                Some(None) => self.announce_breakpoint(BreakpointEventReason::Removed, &entry),
                _ => self.breakpoints.entries.push(entry),
            }
        }
        for made in actual.into_values() {
            let id = self.breakpoints.new_id();
            let Ok(told) = self.describe_breakpoint(id, &made) else {
                continue;
            };
            let entry = Entry {
                place: place_of(made.spec, &told),
                options: made.options,
                binding: Some(made.id),
                told,
            };
            self.announce_breakpoint(BreakpointEventReason::New, &entry);
            self.breakpoints.entries.push(entry);
        }
    }

    fn announce_breakpoint(&mut self, reason: BreakpointEventReason, entry: &Entry) {
        self.announce(Event::Breakpoint {
            reason,
            breakpoint: entry.told.clone(),
        });
    }

    fn bind(&mut self, entry: &mut Entry) {
        if entry.binding.is_some() {
            return;
        }
        entry.told = self.try_to_bind(entry).unwrap_or_else(|failure| {
            let (reason, message) = match failure {
                Failure::NoProgram => (
                    "pending",
                    "the program has not been launched yet".to_owned(),
                ),
                _ => ("failed", failure.to_string()),
            };
            let line = match entry.place {
                Place::Line { line, .. } => Some(line),
                _ => None,
            };
            Breakpoint {
                id: entry.told.id,
                reason: Some(reason),
                message: Some(message),
                line,
                ..Breakpoint::default()
            }
        });
    }

    fn try_to_bind(&mut self, entry: &mut Entry) -> Result<Breakpoint> {
        if self.is_without_debugging() {
            return Err(Failure::NoDebug);
        }
        let spec = match &entry.place {
            Place::Line {
                source,
                line,
                column,
            } => {
                let (file, line) = (self.find_source(source)?, self.units.line_in(*line)?);
                let source = self.debugger()?.source(file);
                let text = source.text.line(line).unwrap_or_default();
                Spec::Line {
                    file: source.path,
                    line,
                    column: column.map(|column| self.units.column_in(text, column)),
                }
            }
            Place::Function(name) => Spec::Function(name.trim().to_owned()),
            Place::Instruction { reference, offset } => {
                Spec::Address(address_of(reference, *offset)?)
            }
        };
        let made = self
            .debugger_mut()?
            .add_breakpoint(spec, entry.options.clone())?;
        entry.binding = Some(made.id);
        let mut told = self.describe_breakpoint(entry.told.id, &made)?;
        // With a column, an editor would mark it as a breakpoint inside the line.
        if matches!(entry.place, Place::Line { column: None, .. }) {
            told.column = None;
        }
        Ok(told)
    }

    fn describe_breakpoint(
        &self,
        id: i64,
        breakpoint: &resid_engine::Breakpoint,
    ) -> Result<Breakpoint> {
        let debugger = self.debugger()?;
        let bound = breakpoint.bound.as_ref().ok();
        let location = bound.and_then(|bound| bound.location.as_ref());
        let range = location.map(|location| self.units.range(debugger, location));
        // It may also have been saved anew during the run.
        let has_changed =
            |file| self.sources.is_stale(file) || debugger.freshness(file) == Freshness::Edited;
        let message = match location {
            Some(location) if has_changed(location.file) => {
                Some("the file has changed since the program was built; this line is in the text that was compiled".to_owned())
            }
            Some(location) if bound.is_some_and(|bound| bound.has_moved) => {
                Some(format!("moved to line {}, the next that has a statement", location.line))
            }
            _ => breakpoint.bound.as_ref().err().cloned(),
        };
        Ok(Breakpoint {
            id,
            verified: bound.is_some(),
            message,
            reason: bound.is_none().then_some("failed"),
            source: location.map(|location| self.sources.describe(debugger, location.file)),
            line: range.as_ref().map(|range| range.line),
            column: range.as_ref().map(|range| range.column),
            instruction_reference: bound
                .and_then(|bound| bound.addresses.first().copied().map(reference_to)),
        })
    }
}

/// Files a breakpoint of the console under the set in which the client will send it back.
fn place_of(spec: Spec, told: &Breakpoint) -> Place {
    match spec {
        Spec::Line { .. } => Place::Line {
            source: told.source.clone().unwrap_or_default(),
            line: told.line.unwrap_or_default(),
            column: told.column,
        },
        Spec::Function(name) => Place::Function(name),
        Spec::Address(address) => Place::Instruction {
            reference: reference_to(address),
            offset: None,
        },
    }
}

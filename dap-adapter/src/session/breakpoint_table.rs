//! The client's breakpoints. They outlive the engine's: they can come before there is a program, and
//! are bound again after a restart.
//!
//! Invariant: ids are unique across kinds, and whenever a breakpoint no longer is what the client
//! was last told, the client is told again. It is told in the lines of the text that it named, so an
//! edit never drags a breakpoint off its statement.

use std::collections::BTreeMap;

use dap::types::{BreakpointEventReason, OutputEventCategory};
use resid_engine::{Debugger, Error, Options, Spec};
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
    binding: Option<Binding>,
    /// What the client was last told.
    told: Breakpoint,
}

/// An entry's breakpoint in the engine.
struct Binding {
    id: u32,
    spec: Spec,
    is_enabled: bool,
}

impl Binding {
    fn of(breakpoint: &resid_engine::Breakpoint) -> Self {
        Self {
            id: breakpoint.id,
            spec: breakpoint.spec.clone(),
            is_enabled: breakpoint.is_enabled,
        }
    }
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
    Data {
        frame: usize,
        expression: String,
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
        let is_hit = |entry: &&Entry| {
            entry
                .binding
                .as_ref()
                .is_some_and(|it| bindings.contains(&it.id))
        };
        let hit = || self.entries.iter().filter(is_hit);
        let reason = match hit().next().map(|entry| &entry.place) {
            Some(Place::Function(_)) => "function breakpoint",
            Some(Place::Instruction { .. }) => "instruction breakpoint",
            Some(Place::Data { .. }) => "data breakpoint",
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
    /// Replaces one set. An entry that is asked for again keeps its id and its count of hits, also
    /// if an edit has shifted its line.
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
            let spec = self.spec_of(&place).ok();
            let is_same = |entry: &Entry| match &entry.binding {
                Some(binding) => Some(&binding.spec) == spec.as_ref(),
                None => entry.place == place,
            };
            let kept = old
                .iter()
                .position(|it| it.options == options && is_same(it));
            let mut entry = match kept {
                Some(index) => Entry {
                    place,
                    ..old.swap_remove(index)
                },
                None => self.breakpoints.new_entry(place, options),
            };
            self.bind(&mut entry);
            answers.push(entry.told.clone());
            self.breakpoints.entries.push(entry);
        }
        for binding in old.into_iter().filter_map(|entry| entry.binding) {
            self.debugger_mut()?.remove_breakpoint(binding.id)?;
        }
        Ok(json!({ "breakpoints": answers }))
    }

    /// Binds every breakpoint that is not bound.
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

    /// Tells the client of breakpoints that a console command has made or switched, or that have gone.
    pub(super) fn follow_engine_breakpoints(&mut self) {
        let actual = self.debugger.iter().flat_map(Debugger::breakpoints);
        let mut actual: BTreeMap<_, _> = actual
            .map(|breakpoint| (breakpoint.id, breakpoint))
            .collect();
        for mut entry in std::mem::take(&mut self.breakpoints.entries) {
            if let Some(binding) = &entry.binding {
                let Some(now) = actual.remove(&binding.id) else {
                    self.announce_breakpoint(BreakpointEventReason::Removed, &entry);
                    continue;
                };
                if now.is_enabled != binding.is_enabled {
                    self.bind(&mut entry);
                    self.announce_breakpoint(BreakpointEventReason::Changed, &entry);
                }
            }
            self.breakpoints.entries.push(entry);
        }
        for made in actual.into_values() {
            let id = self.breakpoints.new_id();
            let Ok(told) = self.describe_breakpoint(id, &made, None) else {
                continue;
            };
            let Some(place) = place_of(made.spec.clone(), &told) else {
                continue;
            };
            let entry = Entry {
                binding: Some(Binding::of(&made)),
                place,
                options: made.options,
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

    /// Binds an entry unless it is bound, and notes what the client is to be told.
    fn bind(&mut self, entry: &mut Entry) {
        let failure = match self.try_to_bind(entry) {
            Ok(told) => {
                entry.told = told;
                return;
            }
            Err(failure) => failure,
        };
        let (reason, message) = match failure {
            Failure::NoProgram => (
                "pending",
                "the program has not been launched yet".to_owned(),
            ),
            Failure::EditedLine => ("pending", failure.to_string()),
            _ => ("failed", failure.to_string()),
        };
        let (source, line) = match &entry.place {
            Place::Line { source, line, .. } => (Some(source.clone()), Some(*line)),
            _ => (None, None),
        };
        // An editor only turns the dot grey, and the program then runs past it.
        if is_mistyped(&failure) && entry.told.message.as_ref() != Some(&message) {
            self.announce(Event::Output {
                category: OutputEventCategory::Important,
                output: format!("the breakpoint {} is not set: {message}\n", entry.place),
                source,
                line,
                column: None,
            });
        }
        entry.told = Breakpoint {
            id: entry.told.id,
            reason: Some(reason),
            message: Some(message),
            line,
            ..Breakpoint::default()
        };
    }

    fn try_to_bind(&mut self, entry: &mut Entry) -> Result<Breakpoint> {
        let actual = match (&entry.binding, &entry.place) {
            (Some(binding), _) => self.debugger_mut()?.breakpoint(binding.id)?,
            (None, Place::Data { frame, expression }) => {
                (self.debugger_mut()?).add_watch(*frame, expression, entry.options.clone())?
            }
            (None, _) => {
                let spec = self.spec_of(&entry.place)?;
                self.debugger_mut()?
                    .add_breakpoint(spec, entry.options.clone())?
            }
        };
        entry.binding = Some(Binding::of(&actual));
        let Place::Line {
            source,
            line,
            column,
        } = &entry.place
        else {
            return self.describe_breakpoint(entry.told.id, &actual, None);
        };
        let mut told = self.describe_breakpoint(entry.told.id, &actual, Some(source))?;
        told.line = told.line.or(Some(*line));
        // With a column, an editor would mark it as a breakpoint inside the line.
        told.column = column.and(told.column);
        Ok(told)
    }

    /// A place in the engine's terms, which are those of the compiled text.
    pub(super) fn spec_of(&mut self, place: &Place) -> Result<Spec> {
        if self.is_without_debugging() {
            return Err(Failure::NoDebug);
        }
        Ok(match place {
            Place::Line {
                source,
                line,
                column,
            } => {
                let (document, debugger) = (self.document(source)?, self.debugger()?);
                let line = document.compiled_line(debugger, self.units.line_in(*line)?);
                let line = line.ok_or(Failure::EditedLine)?;
                let source = debugger.source(document.file);
                let text = source.text.line(line).unwrap_or_default();
                Spec::Line {
                    file: source.path,
                    line,
                    column: column.map(|column| self.units.column_in(text, column)),
                }
            }
            Place::Function(name) => Spec::Function(name.trim().to_owned()),
            Place::Data { expression, .. } => Spec::Watch(expression.clone()),
            Place::Instruction { reference, offset } => {
                Spec::Address(address_of(reference, *offset)?)
            }
        })
    }

    /// Describes a breakpoint as it stands in the client's source, or else in the compiled text.
    fn describe_breakpoint(
        &mut self,
        id: i64,
        breakpoint: &resid_engine::Breakpoint,
        source: Option<&Source>,
    ) -> Result<Breakpoint> {
        let bound = breakpoint.bound.as_ref().ok();
        let mut told = Breakpoint {
            id,
            verified: bound.is_some() && breakpoint.is_enabled,
            message: breakpoint.bound.as_ref().err().cloned(),
            reason: bound.is_none().then_some("failed"),
            instruction_reference: bound
                .and_then(|bound| bound.addresses.first().copied().map(reference_to)),
            ..Breakpoint::default()
        };
        if let Some(location) = bound.and_then(|bound| bound.location.as_ref()) {
            let source = match source {
                Some(source) => source.clone(),
                None => self.sources.describe(self.debugger()?, location.file),
            };
            let (document, debugger) = (self.document(&source)?, self.debugger()?);
            let line = document.own_line(debugger, location.line);
            told.line = line.map(|line| self.units.line_out(line));
            told.column = Some(self.units.range(debugger, location).column);
            told.message = if !document.is_as_compiled() {
                Some("the file has changed since the program was built; this stops in the text that was compiled".to_owned())
            } else if bound.is_some_and(|bound| bound.has_moved) {
                Some(format!(
                    "moved to line {}, the next that has a statement",
                    location.line
                ))
            } else {
                None
            };
            told.source = Some(
                match document.is_as_compiled() && source.reference().is_none() {
                    true => self.sources.describe(debugger, location.file),
                    false => source,
                },
            );
        }
        if !breakpoint.is_enabled {
            let remedy = format!("`enable {}` in the console turns it on", breakpoint.id);
            told.message = Some(format!("disabled; {remedy}"));
        }
        Ok(told)
    }
}

/// Whether the fault lies in the condition, hit count or message that the user typed.
fn is_mistyped(failure: &Failure) -> bool {
    matches!(
        failure,
        Failure::Engine(
            Error::Expression(_) | Error::NotACondition { .. } | Error::BadHitCondition(_)
        )
    )
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Line { line, .. } => write!(formatter, "on line {line}"),
            Self::Function(name) => write!(formatter, "in `{name}`"),
            Self::Data { expression, .. } => write!(formatter, "on `{expression}`"),
            Self::Instruction { reference, .. } => write!(formatter, "at {reference}"),
        }
    }
}

/// Files a breakpoint of the console under the set in which the client will send it back. A
/// client cannot be given a data breakpoint, so a watchpoint stays the console's own.
fn place_of(spec: Spec, told: &Breakpoint) -> Option<Place> {
    Some(match spec {
        Spec::Watch(_) => return None,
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
    })
}

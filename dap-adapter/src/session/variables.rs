//! Scopes, variables and their parts. A value is read only as far as the client opens it.

use std::ops::Range;

use dap::requests::{ScopesArguments, VariablesArguments};
use dap::responses::ScopesResponse;
use dap::types::{
    self, Scope, ScopePresentationhint, ValueFormat, VariablePresentationHint,
    VariablePresentationHintAttributes as Attribute, VariablesArgumentsFilter as Filter,
};
use resid_engine::{Children, Role, StopReason, Style};
use serde_json::{Value, json};

use super::follow::Way;
use super::stack::frame_index;
use super::{Session, why};
use crate::failure::Result;
use crate::moments::Moments;
use crate::protocol::Variable;
use crate::units::{page, reference_to};

/// The most parts in one response, which is soon written. More are listed in stretches.
const MOST_PARTS: usize = 5000;
const MOST_STRETCHES: usize = 1000;

/// What a variables reference stands for.
#[derive(Clone)]
pub(super) enum Container {
    Arguments {
        frame: usize,
    },
    Locals {
        frame: usize,
    },
    Registers,
    Parts(Box<Found>),
    /// Those at these positions.
    Stretch(Box<Found>, Range<usize>),
    /// A value that was handed on to be updated. Opening it goes back in time to fetch it.
    Moved {
        frame: usize,
        path: String,
    },
    Why(why::Branch),
}

/// A value, and how to come by it again.
#[derive(Clone)]
pub(super) struct Found {
    pub variable: resid_engine::Variable,
    /// Absent for the result of a call.
    pub way: Option<Way>,
}

impl Found {
    pub fn by_name(variable: resid_engine::Variable, frame: usize) -> Self {
        Self {
            way: Some(Way::named(frame, variable.name.clone())),
            variable,
        }
    }

    /// An expression that gives it in its frame, if there is one.
    fn path(&self) -> Option<&Way> {
        self.way.as_ref().filter(|way| way.children.is_empty())
    }

    /// Resid can name a field or a list's element, but not a payload or a map's entry.
    fn part(&self, position: usize, variable: resid_engine::Variable) -> Self {
        let (name, whole_type) = (&variable.name, &self.variable.type_name);
        let is_simple = |letter: char| letter.is_alphanumeric() || "_.[]".contains(letter);
        let whole = self
            .path()
            .map(|way| match way.expression.chars().all(is_simple) {
                true => way.expression.clone(),
                false => format!("({})", way.expression),
            });
        let step = match name.chars().next() {
            Some('[') if whole_type.starts_with("List(") => Some(name.clone()),
            Some('[' | '0'..='9') => None,
            _ if whole_type.contains(" closure(") => None,
            _ => Some(format!(".{name}")),
        };
        let key = name.strip_prefix('[').and_then(|key| key.strip_suffix(']'));
        let key = key.filter(|key| whole_type.starts_with("Map(") && !key.contains("..."));
        let way = self.way.as_ref().map(|way| match (whole, step) {
            (Some(whole), Some(step)) => Way::named(way.frame, whole + &step),
            (whole, _) => Way {
                children: [&way.children[..], &[position]].concat(),
                watched: whole.zip(key).map(|(map, key)| format!("{map}.get({key})")),
                ..way.clone()
            },
        });
        Self { variable, way }
    }
}

pub(super) fn style_of(format: Option<ValueFormat>) -> Style {
    let is_hex = format.is_some_and(|format| format.hex == Some(true));
    Style {
        radix: if is_hex { 16 } else { 10 },
        ..Style::default()
    }
}

impl Session {
    pub(super) fn scopes(&mut self, arguments: ScopesArguments) -> Result<ScopesResponse> {
        let frame = self.debugger()?.frame(frame_index(arguments.frame_id)?)?;
        let variables = self.debugger()?.variables(frame.index)?;
        let mut scope = |name: &str, presentation_hint, container| Scope {
            name: name.to_owned(),
            presentation_hint,
            expensive: matches!(container, Container::Registers),
            variables_reference: self.containers.add(container),
            ..Scope::default()
        };
        let mut scopes = vec![
            scope(
                "Locals",
                Some(ScopePresentationhint::Locals),
                Container::Locals { frame: frame.index },
            ),
            scope(
                "Arguments",
                Some(ScopePresentationhint::Arguments),
                Container::Arguments { frame: frame.index },
            ),
            scope(
                "Why here",
                None,
                Container::Why(why::Branch::Here { frame: frame.index }),
            ),
        ];
        // Editors open the first scope unasked, so it should not be the empty one.
        if !variables.is_empty() && variables.iter().all(|it| it.role == Role::Argument) {
            scopes.swap(0, 1);
        }
        if frame.index == 0 && !frame.is_compile_time {
            scopes.push(scope(
                "Registers",
                Some(ScopePresentationhint::Registers),
                Container::Registers,
            ));
        }
        Ok(ScopesResponse { scopes })
    }

    pub(super) fn variables(&mut self, arguments: VariablesArguments) -> Result<Value> {
        let reference = arguments.variables_reference;
        if Moments::is_one(reference) {
            let mut link = plain("moment", String::new());
            link.value_location_reference = Some(reference);
            return Ok(json!({ "variables": [link] }));
        }
        let container = self.containers.get(reference)?.clone();
        let mut page = page(arguments.start, arguments.count)?;
        if arguments.count.unwrap_or(0) == 0 {
            page.end = usize::MAX;
        }
        let style = style_of(arguments.format);
        let is_indexed = matches!(&container, Container::Parts(whole) if matches!(whole.variable.children, Children::Indexed(_)));
        let variables = match arguments.filter {
            Some(Filter::Indexed) if !is_indexed => Vec::new(),
            Some(Filter::Named) if is_indexed => Vec::new(),
            _ => self.contents(reference, container, page, style)?,
        };
        Ok(json!({ "variables": variables }))
    }

    fn contents(
        &mut self,
        reference: i64,
        container: Container,
        page: Range<usize>,
        style: Style,
    ) -> Result<Vec<Variable>> {
        let on_page = |all: Vec<Variable>| all.into_iter().skip(page.start).take(page.len());
        let mut found = match container {
            Container::Parts(whole) => return self.parts(reference, &whole, page, style),
            Container::Stretch(whole, stretch) => {
                let end = stretch.end.min(stretch.start.saturating_add(page.end));
                let positions = stretch.start.saturating_add(page.start)..end;
                return self.parts(reference, &whole, positions, style);
            }
            Container::Registers => return Ok(on_page(self.registers()?).collect()),
            Container::Why(branch) => return Ok(on_page(self.open_why(branch)?).collect()),
            Container::Arguments { frame } => {
                self.frame_variables(frame, |role| role == Role::Argument)?
            }
            Container::Locals { frame } => {
                let mut locals = Vec::from_iter(self.returned_value(frame)?);
                locals.extend(self.frame_variables(frame, |role| role != Role::Argument)?);
                locals
            }
            Container::Moved { frame, path } => {
                let recovered = self.debugger_mut()?.evaluate(frame, &path)?;
                vec![Found::by_name(recovered, frame)]
            }
        };
        found.truncate(page.end);
        found.drain(..page.start.min(found.len()));
        self.hand_out(reference, found, style)
    }

    /// Describes the entries of a container, and remembers the way to each.
    fn hand_out(
        &mut self,
        reference: i64,
        found: Vec<Found>,
        style: Style,
    ) -> Result<Vec<Variable>> {
        let describe = |found: Found| {
            let key = (reference, found.variable.name.clone());
            self.ways.extend(found.way.clone().map(|way| (key, way)));
            self.describe_variable(found, style)
        };
        found.into_iter().map(describe).collect()
    }

    fn frame_variables(&self, frame: usize, is_wanted: fn(Role) -> bool) -> Result<Vec<Found>> {
        let variables = self.debugger()?.variables(frame)?.into_iter();
        let wanted = variables.filter(|variable| is_wanted(variable.role));
        Ok(wanted.map(|it| Found::by_name(it, frame)).collect())
    }

    /// The result of the call that was just stepped out of.
    fn returned_value(&self, frame: usize) -> Result<Option<Found>> {
        let reason = self.debugger()?.last_stop().map(|stop| &stop.reason);
        let (0, Some(StopReason::Returned(Some(result)))) = (frame, reason) else {
            return Ok(None);
        };
        let mut variable = result.clone();
        variable.name = "(returned)".to_owned();
        let way = None;
        Ok(Some(Found { variable, way }))
    }

    /// The parts at these positions; or if they are too many for one response, stretches of them.
    fn parts(
        &mut self,
        reference: i64,
        whole: &Found,
        mut positions: Range<usize>,
        style: Style,
    ) -> Result<Vec<Variable>> {
        if let Children::Indexed(count) | Children::Named(count) = whole.variable.children {
            positions.end = positions.end.min(count);
        }
        if positions.len() > MOST_PARTS {
            let size = 10_usize.pow(((positions.len() - 1) / MOST_STRETCHES).ilog10() + 1);
            let stretch = |start: usize| {
                let stretch = start..positions.end.min(start + size);
                let mut entry = plain(&format!("[{stretch:?}]"), String::new());
                let container = Container::Stretch(Box::new(whole.clone()), stretch);
                entry.variable.variables_reference = self.containers.add(container);
                entry
            };
            return Ok(positions.clone().step_by(size).map(stretch).collect());
        }
        let parts = (self.debugger()?).children(&whole.variable.datum, positions.clone());
        let found = positions.zip(parts).map(|(at, part)| whole.part(at, part));
        self.hand_out(reference, found.collect(), style)
    }

    fn registers(&self) -> Result<Vec<Variable>> {
        let describe = |(name, value)| {
            let mut register = plain(name, reference_to(value));
            register.variable.memory_reference = Some(reference_to(value));
            register
        };
        Ok(self
            .debugger()?
            .registers()?
            .into_iter()
            .map(describe)
            .collect())
    }

    pub(super) fn describe_variable(&mut self, found: Found, style: Style) -> Result<Variable> {
        let debugger = self.debugger()?;
        let (variable, path) = (&found.variable, found.path().cloned());
        let value = match style == Style::default() {
            true => variable.text.clone(),
            false => debugger.render(&variable.datum, style),
        };
        let moved = path.clone().filter(|_| debugger.is_moved(&variable.datum));
        let mut attributes = vec![Attribute::ReadOnly];
        attributes.extend(variable.is_constant.then_some(Attribute::Constant));
        let mut described = types::Variable {
            name: variable.name.clone(),
            value,
            type_field: Some(variable.type_name.clone()),
            presentation_hint: Some(VariablePresentationHint {
                attributes: Some(attributes),
                lazy: moved.is_some().then_some(true),
                ..VariablePresentationHint::default()
            }),
            evaluate_name: path.map(|way| way.expression),
            memory_reference: variable.address.map(reference_to),
            ..types::Variable::default()
        };
        let declaration = variable
            .declaration
            .clone()
            .map(|location| self.locations.add(location));
        // The protocol's counts are 32-bit.
        let counted = |count: usize| Some(count.min(i32::MAX as usize) as _);
        match variable.children {
            Children::None => {}
            Children::Named(count) => described.named_variables = counted(count),
            Children::Indexed(count) => described.indexed_variables = counted(count),
        }
        described.variables_reference = match (moved, variable.children) {
            (Some(way), _) => self.containers.add(Container::Moved {
                frame: way.frame,
                path: way.expression,
            }),
            (None, Children::None | Children::Named(0) | Children::Indexed(0)) => 0,
            (None, _) => self.containers.add(Container::Parts(Box::new(found))),
        };
        Ok(Variable {
            variable: described,
            declaration_location_reference: declaration,
            value_location_reference: None,
        })
    }
}

/// An entry that is only text.
pub(super) fn plain(name: &str, value: String) -> Variable {
    let hint = VariablePresentationHint {
        attributes: Some(vec![Attribute::ReadOnly]),
        ..VariablePresentationHint::default()
    };
    let variable = types::Variable {
        name: name.to_owned(),
        value,
        presentation_hint: Some(hint),
        ..types::Variable::default()
    };
    Variable {
        variable,
        ..Variable::default()
    }
}

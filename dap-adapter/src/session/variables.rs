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

use super::stack::frame_index;
use super::{Session, why};
use crate::failure::Result;
use crate::protocol::Variable;
use crate::units::{LARGEST_PAGE, page, reference_to};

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
    pub frame: usize,
    /// An expression that gives it in that frame, if there is one.
    pub path: Option<String>,
}

impl Found {
    pub fn by_name(variable: resid_engine::Variable, frame: usize) -> Self {
        Self {
            path: Some(variable.name.clone()),
            variable,
            frame,
        }
    }

    /// Resid can name a field or a list's element, but not a payload or a map's entry.
    fn part(&self, variable: resid_engine::Variable) -> Self {
        let step = match variable.name.chars().next() {
            Some('[') if self.variable.type_name.starts_with("List(") => {
                Some(variable.name.clone())
            }
            Some('[' | '0'..='9') => None,
            _ if self.variable.type_name.contains(" closure(") => None,
            _ => Some(format!(".{}", variable.name)),
        };
        let is_simple = |path: &str| {
            path.chars()
                .all(|letter| letter.is_alphanumeric() || "_.[]".contains(letter))
        };
        let path = self
            .path
            .as_ref()
            .zip(step)
            .map(|(path, step)| match is_simple(path) {
                true => format!("{path}{step}"),
                false => format!("({path}){step}"),
            });
        Self {
            variable,
            frame: self.frame,
            path,
        }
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
        let container = self.containers.get(arguments.variables_reference)?.clone();
        let page = page(arguments.start, arguments.count)?;
        let style = style_of(arguments.format);
        let is_indexed = matches!(&container, Container::Parts(whole) if matches!(whole.variable.children, Children::Indexed(_)));
        let variables = match arguments.filter {
            Some(Filter::Indexed) if !is_indexed => Vec::new(),
            Some(Filter::Named) if is_indexed => Vec::new(),
            _ => self.contents(container, page, style)?,
        };
        Ok(json!({ "variables": variables }))
    }

    fn contents(
        &mut self,
        container: Container,
        page: Range<usize>,
        style: Style,
    ) -> Result<Vec<Variable>> {
        let all = match container {
            Container::Parts(whole) => return self.parts(&whole, page, style),
            Container::Arguments { frame } => {
                self.frame_variables(frame, |role| role == Role::Argument, style)?
            }
            Container::Locals { frame } => {
                let mut locals = Vec::from_iter(self.returned_value(frame, style)?);
                locals.extend(self.frame_variables(frame, |role| role != Role::Argument, style)?);
                locals
            }
            Container::Registers => self.registers()?,
            Container::Moved { frame, path } => {
                let recovered = self.debugger_mut()?.evaluate(frame, &path)?;
                vec![self.describe_variable(Found::by_name(recovered, frame), style)?]
            }
            Container::Why(branch) => self.open_why(branch)?,
        };
        Ok(all.into_iter().skip(page.start).take(page.len()).collect())
    }

    fn frame_variables(
        &mut self,
        frame: usize,
        is_wanted: fn(Role) -> bool,
        style: Style,
    ) -> Result<Vec<Variable>> {
        let variables = self.debugger()?.variables(frame)?.into_iter();
        let wanted = variables.filter(|variable| is_wanted(variable.role));
        wanted
            .map(|variable| self.describe_variable(Found::by_name(variable, frame), style))
            .collect()
    }

    /// The result of the call that was just stepped out of.
    fn returned_value(&mut self, frame: usize, style: Style) -> Result<Option<Variable>> {
        let reason = self.debugger()?.last_stop().map(|stop| &stop.reason);
        let (0, Some(StopReason::Returned(Some(result)))) = (frame, reason) else {
            return Ok(None);
        };
        let mut variable = result.clone();
        variable.name = "(returned)".to_owned();
        self.describe_variable(
            Found {
                variable,
                frame,
                path: None,
            },
            style,
        )
        .map(Some)
    }

    fn parts(&mut self, whole: &Found, page: Range<usize>, style: Style) -> Result<Vec<Variable>> {
        let parts = self
            .debugger()?
            .children(&whole.variable.datum, page.clone())
            .into_iter();
        let mut parts = parts
            .map(|part| self.describe_variable(whole.part(part), style))
            .collect::<Result<Vec<_>>>()?;
        if let Children::Indexed(count) = whole.variable.children
            && parts.len() == LARGEST_PAGE
            && count > page.end
        {
            parts.push(plain("...", format!("{} more", count - page.end)));
        }
        Ok(parts)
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
        let Found {
            variable,
            frame,
            path,
        } = &found;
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
            evaluate_name: path.clone(),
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
            (Some(path), _) => self.containers.add(Container::Moved {
                frame: *frame,
                path,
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

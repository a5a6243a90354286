//! Making records and variants, and taking records apart.
//!
//! A generic one takes its type arguments from the expected type, and else from its parts.

use super::TAKE_PAYLOAD;
use crate::call::Argument;
use crate::call::Clues;
use crate::checker::Checker;
use crate::modules::Space;
use crate::report::{counted, listed};
use crate::types::Bindings;
use resid_graph::{Diagnostic, Field, NodeId, Op, Shape, Type, TypeId};
use rustc_hash::FxHashMap;

impl Checker<'_> {
    pub fn fields(&mut self, ty: TypeId) -> Option<Vec<Field>> {
        match &*self.shape(ty)? {
            Shape::Record(fields) => Some(fields.clone()),
            Shape::Sum(_) => None,
        }
    }

    /// Like `field_index`, and makes the field the def of `user`.
    pub fn find_field(&mut self, ty: TypeId, user: NodeId) -> Option<(u32, TypeId)> {
        let (index, field) = self.field_index(ty, user)?;
        self.graph
            .set_def(user, self.member_declaration(ty, index as usize));
        Some((index, field))
    }

    /// The position and type of the field that `user` names.
    pub fn field_index(&mut self, ty: TypeId, user: NodeId) -> Option<(u32, TypeId)> {
        let Shape::Record(fields) = &*self.shape(ty)? else {
            return None;
        };
        let index = self.member_position(ty, &self.name(user))?;
        Some((index as u32, fields[index].ty))
    }

    fn unknown_field(&mut self, ty: TypeId, user: NodeId) -> Diagnostic {
        let name = self.name(user);
        let error = self.error(
            user,
            format!(
                "{} has no field {}",
                self.quoted(ty),
                self.quoted_name(user)
            ),
        );
        match self.fields(ty) {
            Some(fields) => {
                let names = || fields.iter().map(|field| &field.name);
                self.with_near_name(
                    error.hint(format!("it has {}", listed(names()))),
                    &name,
                    names(),
                )
            }
            None if self.outcome(ty).is_some() => error.hint(TAKE_PAYLOAD),
            None if matches!(name.as_str(), "len" | "length" | "size") => {
                error.hint("call `.len()`")
            }
            None => error.hint("only a record has fields"),
        }
    }

    pub fn field(&mut self, node: NodeId) -> NodeId {
        let record = self.closed(self.operand(node, 0));
        match self.find_field(self.ty(record), node) {
            Some((index, ty)) => self.define(node, Op::Field(index), ty, &[record]),
            None if self.any_faulty(&[record]) => self.faulty(node),
            None => {
                let error = self.unknown_field(self.ty(record), node);
                self.fail(node, error)
            }
        }
    }

    /// The record type that `user` names, over its own parameters.
    fn record_type(&mut self, user: NodeId) -> Option<TypeId> {
        let name = self.name(user);
        let ty = if let Some(declaration) = self.lookup(Space::Type, user).map(|item| item.node) {
            self.graph.set_def(user, Some(declaration));
            let parameters = self.parameters_of(declaration);
            self.declared_type(declaration, &parameters)
        } else if Self::predeclared_arity(&name) == Some(0) {
            self.named(&name, None, &[])
        } else {
            let error = self.unknown_type(user, &name);
            self.report_on_header(user, error);
            return None;
        };
        let is_record = matches!(self.shape(ty).as_deref(), Some(Shape::Record(_)));
        if !is_record && ty != TypeId::NONE {
            self.report_on_header(
                user,
                self.error(user, format!("{} is not a record", self.quoted_name(user))),
            );
        }
        is_record.then_some(ty)
    }

    pub fn record(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let inits = self.operands(node);
        let generic = self.record_type(node);
        let mut set_by = FxHashMap::default();
        let mut parts = Vec::new();
        let errors = self.errors.count;
        for &init in &inits {
            let found =
                generic.and_then(|generic| self.initialised_field(generic, init, &mut set_by));
            let (index, ty) = found.unwrap_or((0, TypeId::NONE));
            self.graph.set_op(init, Op::FieldInit(index));
            parts.push((Argument::Written(self.operand(init, 0)), ty));
        }
        if let Some(generic) = generic.filter(|_| self.errors.count == errors) {
            self.require_all_fields(node, generic, &set_by);
        }
        let (values, ty) = self.construct(generic.unwrap_or(TypeId::NONE), &parts, expected);
        for (&init, value) in inits.iter().zip(values) {
            self.define(init, self.graph.op(init), self.ty(value), &[value]);
        }
        self.define(node, Op::Record, ty, &inits)
    }

    fn initialised_field(
        &mut self,
        record: TypeId,
        init: NodeId,
        set_by: &mut FxHashMap<u32, NodeId>,
    ) -> Option<(u32, TypeId)> {
        let Some((index, ty)) = self.find_field(record, init) else {
            let error = self.unknown_field(record, init);
            self.report(init, error);
            return None;
        };
        if let Some(earlier) = set_by.insert(index, init) {
            let error = self
                .error(
                    init,
                    format!("the field {} is set twice", self.quoted_name(init)),
                )
                .related(self.graph.span(earlier), "first set here");
            self.report(init, error);
        }
        Some((index, ty))
    }

    fn require_all_fields(
        &mut self,
        node: NodeId,
        record: TypeId,
        set_by: &FxHashMap<u32, NodeId>,
    ) {
        let fields = (0..).zip(self.fields(record).unwrap_or_default());
        let missing: Vec<_> = fields
            .filter(|(index, _)| !set_by.contains_key(index))
            .map(|(_, field)| field.name)
            .collect();
        if !missing.is_empty() {
            let error = self.error(
                node,
                format!(
                    "this {} does not set {}",
                    self.quoted_name(node),
                    listed(missing)
                ),
            );
            self.report(node, error.hint("a record literal sets every field"));
        }
    }

    /// Checks the parts of a record or a variant, and gives them with the type of the whole.
    fn construct(
        &mut self,
        generic: TypeId,
        parts: &[(Argument, TypeId)],
        expected: TypeId,
    ) -> (Vec<NodeId>, TypeId) {
        let mut bindings = Bindings::default();
        self.bind(generic, expected, &mut bindings);
        let clues = Clues {
            result: generic,
            expected,
            needs: &[],
        };
        let values = self.infer_from_arguments(parts, &mut bindings, clues);
        let is_faulty = self.any_faulty(&values) && self.traits(generic).has_parameter;
        let converted = values.into_iter().zip(parts).map(|(value, &(_, pattern))| {
            let ty = self.substitute(pattern, &bindings);
            self.convert(value, ty)
        });
        let values = converted.collect();
        (
            values,
            if is_faulty {
                TypeId::NONE
            } else {
                self.substitute(generic, &bindings)
            },
        )
    }

    /// Checks a `Ref` or a `Call` as a variant, if its name is one.
    pub fn variant(&mut self, node: NodeId, expected: TypeId) -> Option<NodeId> {
        let written = self.name(node);
        let name = written
            .rsplit('.')
            .next()
            .filter(|name| name.starts_with(char::is_uppercase))?;
        let generic = self.sum_with_variant(node, name, expected)?;
        let Shape::Sum(variants) = &*self.shape(generic)? else {
            return None;
        };
        let index = self.member_position(generic, name)?;
        let (payloads, arguments) = (&variants[index].payloads, self.operands(node));
        if payloads.len() != arguments.len() {
            self.check_unused_arguments(&arguments);
            let message = format!(
                "{} has {}",
                self.quoted_name(node),
                counted(payloads.len(), "payload")
            );
            let error = self
                .error(node, message)
                .label(format!("it has {} here", arguments.len()));
            return Some(self.fail(node, error));
        }
        let parts: Vec<_> = arguments
            .into_iter()
            .map(Argument::Written)
            .zip(payloads.iter().copied())
            .collect();
        let (values, ty) = self.construct(generic, &parts, expected);
        self.graph
            .set_def(node, self.member_declaration(generic, index));
        Some(self.define(node, Op::Variant(index as u32), ty, &values))
    }

    /// The sum that has this variant, over its own parameters.
    fn sum_with_variant(&mut self, user: NodeId, name: &str, expected: TypeId) -> Option<TypeId> {
        // Fields are in lower case, so only a variant can have this name.
        let is_expected = self.member_position(expected, &self.name(user)).is_some();
        let declaration = match self.graph.types[expected] {
            Type::Named { declaration, .. } if is_expected => declaration,
            _ => {
                // `Ok(x)` keeps its meaning beside a declared `Ok` that has no payload.
                let is_predeclared =
                    matches!(name, "Some" | "Ok" | "Err") && self.graph.operands(user).len() == 1;
                let declared = self.lookup(Space::Variant, user);
                declared
                    .filter(|item| !is_predeclared || self.graph.operands(item.node).len() == 1)
                    .map(|item| item.owner)
            }
        };
        if let Some(declaration) = declaration {
            let parameters = self.parameters_of(declaration);
            return Some(self.declared_type(declaration, &parameters));
        }
        let generic = match name {
            "Some" | "None" => {
                let payload = self.parameter("T");
                self.option(payload)
            }
            "Ok" | "Err" => {
                let (payload, error) = (self.parameter("T"), self.parameter("E"));
                self.result(payload, error)
            }
            _ => return None,
        };
        Some(generic)
    }

    /// `Pos { row, col } = p;`
    pub fn unpack_statement(&mut self, node: NodeId) -> NodeId {
        let mut variables = self.operands(node);
        let written = variables.pop().expect("it has a record");
        let generic = self.record_type(node).unwrap_or(TypeId::NONE);
        let expected = self.substitute(generic, &Bindings::default());
        let record = self.converted(written, expected);
        let record = self.close(record);
        let ty = self
            .merge(expected, self.ty(record))
            .unwrap_or(TypeId::NONE);
        for &variable in &variables {
            let field = self.find_field(ty, variable);
            if field.is_none() && ty != TypeId::NONE {
                let error = self.unknown_field(ty, variable);
                self.report(variable, error);
            }
            let (index, ty) = field.unwrap_or((0, TypeId::NONE));
            self.define(variable, Op::FieldBinder(index), ty, &[]);
            self.declare(variable);
        }
        variables.insert(0, record);
        self.define(node, Op::Unpack, TypeId::VOID, &variables)
    }
}

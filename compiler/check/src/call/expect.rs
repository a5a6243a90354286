//! `expect(v).matcher(..)`, spelled out as a test and an abort.

use super::Site;
use crate::behavior::Predeclared;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::modules::Space;
use crate::types::{Class, Former};
use resid_graph::{BinaryOp, Builtin, FAILURE_VARIANT, Kind, NodeId, Op, TypeId, UnaryOp, Value};

const MATCHERS: &[&str] = &[
    "toEqual",
    "toBe",
    "toNotEqual",
    "toBeTrue",
    "toBeFalse",
    "toBeNull",
    "toHaveLength",
    "toContain",
    "toBeCloseTo",
    "toMatch",
    "toSatisfy",
    "toThrow",
];

/// An expectation while it is spelled out. Its values are held, as the message reads them again.
struct Expectation {
    node: NodeId,
    steps: Temporaries,
    actual: NodeId,
    expected: Option<NodeId>,
}

impl Checker<'_> {
    /// Checks a method call as an expectation, if its receiver is the builtin `expect`.
    pub(super) fn expectation(&mut self, site: &Site, receiver: NodeId) -> Option<NodeId> {
        let name = self
            .graph
            .name(receiver)
            .filter(|_| self.graph.kind(receiver) == Kind::Call)?;
        let is_hidden = self
            .context
            .scope
            .peek(name)
            .is_some_and(|local| self.is_callable(self.ty(local)));
        if self.graph.text(name) != "expect"
            || is_hidden
            || !self.namesakes(Space::Function, name).is_empty()
        {
            return None;
        }
        let node = site.node;
        let subject = Site {
            node: receiver,
            receiver: None,
            arguments: self.operands(receiver),
            expected: self.hole,
        };
        let Some(value) = self
            .written_arguments(&subject)
            .map(|[written]| self.closed(written))
        else {
            return Some(self.faulty_call(site));
        };
        if self.any_faulty(&[value]) {
            return Some(self.faulty_call(site));
        }
        let mut steps = Temporaries::default();
        let actual = self.hold(&mut steps, value);
        let mut expectation = Expectation {
            node,
            steps,
            actual,
            expected: None,
        };
        let Some(holds) = self.matcher(site, &mut expectation) else {
            return Some(self.faulty(node));
        };
        let (fails, message) = (self.not(node, holds), self.failure_message(&expectation));
        let test = self.abort_if(node, fails, message);
        Some(self.define_after(node, expectation.steps, test))
    }

    fn failure_message(
        &mut self,
        &Expectation {
            node,
            actual,
            expected,
            ..
        }: &Expectation,
    ) -> NodeId {
        let mut pieces = vec![self.text(node, &format!("expectation failed: {}", self.name(node)))];
        let shows_actual = !self.is_callable(self.ty(actual));
        for (label, variable) in [
            ("actual:  ", shows_actual.then_some(actual)),
            ("expected:", expected),
        ] {
            if let Some(variable) = variable {
                let value = self.read(node, variable);
                pieces.extend([
                    self.text(node, &format!("\n    {label} ")),
                    self.formatted(node, value),
                ]);
            }
        }
        self.helper(node, Op::Join, TypeId::STR, &pieces)
    }

    /// Holds what is expected, and gives a use of it.
    fn expecting(&mut self, expectation: &mut Expectation, value: NodeId) -> NodeId {
        let variable = self.hold(&mut expectation.steps, value);
        expectation.expected = Some(variable);
        self.read(expectation.node, variable)
    }

    /// Checks the only argument, which is what is expected.
    fn expected_argument(
        &mut self,
        site: &Site,
        expectation: &mut Expectation,
        ty: TypeId,
    ) -> Option<NodeId> {
        let value = self.builtin_arguments(site, &[ty])?[0];
        Some(self.expecting(expectation, value))
    }

    /// The condition under which the expectation holds.
    fn matcher(&mut self, site: &Site, expectation: &mut Expectation) -> Option<NodeId> {
        let (node, matcher) = (site.node, self.name(site.node));
        let actual = self.read(node, expectation.actual);
        let ty = self.ty(actual);
        let (former, args) = (self.former(ty), self.arguments(ty));
        let (builtin, wanted) = match (matcher.as_str(), former) {
            ("toEqual" | "toBe", _) => return self.equals(site, expectation, actual),
            ("toNotEqual", _) => {
                return self
                    .equals(site, expectation, actual)
                    .map(|equal| self.not(node, equal));
            }
            ("toBeTrue" | "toBeFalse", _) if ty == TypeId::BOOL => {
                let [] = self.written_arguments(site)?;
                let wanted = self.constant(node, ty, Value::Bool(matcher == "toBeTrue"));
                let wanted = self.expecting(expectation, wanted);
                return Some(self.comparison(node, BinaryOp::Equal, actual, wanted));
            }
            ("toBeNull", _) if matches!(self.outcome(ty), Some((_, None))) => {
                return self
                    .written_arguments(site)
                    .map(|[]| self.is_failure(actual));
            }
            ("toThrow", Some(Former::Closure)) if args.len() == 1 => {
                let [] = self.written_arguments(site)?;
                let result = self.region_result(args[0]);
                let outcome = self.helper(node, Op::Spawn, result, &[actual]);
                return Some(self.is_failure(outcome));
            }
            ("toSatisfy", _) => {
                let predicate = self.form(Former::Closure, &[TypeId::BOOL, ty]);
                let predicate = self.builtin_arguments(site, &[predicate])?[0];
                return Some(self.helper(
                    node,
                    Op::CallClosure,
                    TypeId::BOOL,
                    &[predicate, actual],
                ));
            }
            ("toBeCloseTo", Some(Former::Float)) => {
                return self.is_close(site, expectation, actual);
            }
            ("toHaveLength", Some(Former::List)) => (Builtin::ListLen, TypeId::INT),
            ("toHaveLength", Some(Former::Str)) => (Builtin::StrLen, TypeId::INT),
            ("toHaveLength", Some(Former::Map | Former::Set)) => (Builtin::MapLen, TypeId::INT),
            ("toContain", Some(Former::List)) => (Builtin::ListContains, args[0]),
            ("toContain", Some(Former::Map | Former::Set)) => (Builtin::MapContains, args[0]),
            ("toContain", Some(Former::Str)) => (Builtin::StrContains, TypeId::STR),
            ("toMatch", Some(Former::Str)) => (Builtin::RegexMatches, TypeId::STR),
            _ => return self.refuse_matcher(site, ty),
        };
        let actual = self.plain_text(actual);
        let wanted = self.expected_argument(site, expectation, wanted)?;
        if matcher != "toHaveLength" {
            return Some(self.builtin(node, builtin, TypeId::BOOL, &[actual, wanted]));
        }
        let length = self.builtin(node, builtin, TypeId::INT, &[actual]);
        Some(self.comparison(node, BinaryOp::Equal, length, wanted))
    }

    fn refuse_matcher(&mut self, site: &Site, ty: TypeId) -> Option<NodeId> {
        let (name, quoted) = (self.name(site.node), self.quoted_name(site.node));
        let error = match MATCHERS.contains(&name.as_str()) {
            true => self.error(
                site.node,
                format!("{quoted} does not apply to {}", self.quoted(ty)),
            ),
            false => self.with_near_name(
                self.error(site.node, format!("unknown matcher {quoted}")),
                &name,
                MATCHERS,
            ),
        };
        self.fail_call(site, error);
        None
    }

    /// Equality by `Eq`, and for a type without one, by printed form.
    fn equals(
        &mut self,
        site: &Site,
        expectation: &mut Expectation,
        mut actual: NodeId,
    ) -> Option<NodeId> {
        let (node, [written]) = (site.node, self.written_arguments(site)?);
        let mut wanted = self.expression(written, self.ty(actual));
        match self.common_number(self.ty(actual), self.ty(wanted)) {
            Some(ty) => {
                [actual, wanted] = [actual, wanted].map(|value| self.cast_number(value, ty))
            }
            None => wanted = self.convert(wanted, self.ty(actual)),
        }
        let wanted = self.expecting(expectation, wanted);
        let need = Predeclared::Eq.of(self.ty(actual));
        if self.meets(&need) {
            return Some(self.apply_verb(node, &need, 0, None, &[actual, wanted]));
        }
        let [actual, wanted] = [actual, wanted].map(|value| self.formatted(node, value));
        Some(self.comparison(node, BinaryOp::Equal, actual, wanted))
    }

    fn is_close(
        &mut self,
        site: &Site,
        expectation: &mut Expectation,
        actual: NodeId,
    ) -> Option<NodeId> {
        let (node, [wanted, digits]) = (site.node, self.written_arguments(site)?);
        let wanted = self.converted(wanted, TypeId::FLOAT);
        let wanted = self.expecting(expectation, wanted);
        let actual = self.cast_number(actual, TypeId::FLOAT);
        let difference = self.helper(
            node,
            Op::Binary(BinaryOp::Subtract),
            TypeId::FLOAT,
            &[actual, wanted],
        );
        let distance = self.builtin(node, Builtin::Abs, TypeId::FLOAT, &[difference]);
        let digits = self.closed(digits);
        let tolerance = if self.class(self.ty(digits)) == Some(Class::Float) {
            self.cast_number(digits, TypeId::FLOAT)
        } else {
            // There is no `pow`, and reading `0.5e-3` rounds exactly.
            let digits = self.convert(digits, TypeId::INT);
            let exponent = self.helper(node, Op::Unary(UnaryOp::Negate), TypeId::INT, &[digits]);
            let pieces = [self.text(node, "0.5e"), self.formatted(node, exponent)];
            let text = self.helper(node, Op::Join, TypeId::STR, &pieces);
            self.builtin(node, Builtin::StrParseFloat, TypeId::FLOAT, &[text])
        };
        Some(self.comparison(node, BinaryOp::Less, distance, tolerance))
    }

    /// Whether an `Option` or a `Result` is `None` or `Err`.
    fn is_failure(&mut self, outcome: NodeId) -> NodeId {
        let ty = self.ty(outcome);
        let error = self.outcome(ty).and_then(|(_, error)| error);
        let binders =
            Vec::from_iter(error.map(|error| self.helper(outcome, Op::Binder, error, &[])));
        let [failure, success] = [
            (Op::Pattern(FAILURE_VARIANT), &binders[..]),
            (Op::Wildcard, &[]),
        ]
        .map(|(op, inputs)| {
            let pattern = self.helper(outcome, op, ty, inputs);
            let answer = self.constant(outcome, TypeId::BOOL, Value::Bool(op != Op::Wildcard));
            self.helper(outcome, Op::Arm, TypeId::BOOL, &[pattern, answer])
        });
        self.helper(
            outcome,
            Op::Match,
            TypeId::BOOL,
            &[outcome, failure, success],
        )
    }
}

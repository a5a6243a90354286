//! An expression of a given type. Each is a name, a call or in brackets, so it can stand anywhere.

use super::types::{BOOL, INT, STR, Shape, Ty, applied};
use super::writer::Writer;

/// Lengths on both sides of those at which the runtime changes how it shares.
const SIZES: &[usize] = &[3, 9, 20, 40, 70, 140, 300];

impl Writer {
    pub fn expression(&mut self, ty: Ty, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            let variable = self.variable(ty).filter(|_| !self.one_in(6));
            return variable.unwrap_or_else(|| self.construction(ty, 0));
        };
        let written = match self.rng.u8(..16) {
            0..=3 => self.variable(ty),
            4..=6 => self.projection(ty, inner),
            7..=8 => self.call(ty, None, inner),
            9 => {
                let condition = self.expression(BOOL, inner);
                let [then, otherwise] = [(); 2].map(|()| self.expression(ty, inner));
                Some(format!("({condition} ? {then} : {otherwise})"))
            }
            10..=13 => self.variable(ty).map(|old| self.update(ty, &old, inner)),
            _ => None,
        };
        written.unwrap_or_else(|| self.construction(ty, depth))
    }

    /// One that is cheap enough to be written several times.
    pub fn key(&mut self, ty: Ty) -> String {
        let depth = usize::from(self.one_in(4));
        let number = self.allowing(0, |this| this.expression(INT, depth));
        match (ty, self.rng.u8(..4)) {
            (STR, 0) => self.allowing(0, |this| this.expression(STR, 0)),
            (STR, _) => format!("f\"{{{number} & 3}}\""),
            (_, 0) => format!("({number} & 63)"),
            _ => format!("({number} & 3)"),
        }
    }

    /// A position in a list that is not empty; or, at a risk, any small number.
    pub fn position(&mut self, list: &str) -> String {
        match self.rng.u8(..4) {
            _ if self.dares() => format!("({} * 5)", self.key(INT)),
            0 => "0".to_owned(),
            1 => format!("({list}.len() - 1)"),
            _ => format!("({} % {list}.len())", self.key(INT)),
        }
    }

    pub fn size(&mut self) -> usize {
        self.pick(SIZES)
    }

    /// A small value that shares nothing with any variable but numbers.
    pub fn fresh(&mut self, ty: Ty) -> String {
        let numbers = self
            .variables
            .iter()
            .filter(|it| it.1 == INT)
            .cloned()
            .collect();
        let all = std::mem::replace(&mut self.variables, numbers);
        let text = self.construction(ty, 0);
        self.variables = all;
        text
    }

    /// A value that is built on the spot.
    pub fn construction(&mut self, ty: Ty, depth: usize) -> String {
        let (name, inner) = (self.types.name(ty), depth.saturating_sub(1));
        match self.types.shape(ty) {
            Shape::Int => self.number(depth),
            Shape::Bool => self.condition(depth),
            Shape::Byte => format!("wrapping_u8({})", self.expression(INT, inner)),
            Shape::Str => self.text(depth),
            Shape::List(element) => {
                let count = self.rng.usize(1..=2 + depth.min(1));
                format!("[{}]", self.expressions(&vec![element; count], inner))
            }
            Shape::Map(key, value) => {
                format!("({{{}: {}}})", self.key(key), self.expression(value, inner))
            }
            Shape::Set => format!("({{{}, 9}})", self.key(INT)),
            Shape::Option(payload) => {
                let present = format!("Some({})", self.expression(payload, inner));
                match self.one_in(2) {
                    true => format!("({} ? {present} : None)", self.condition(0)),
                    false => present,
                }
            }
            Shape::Record(mut fields) => {
                self.rng.shuffle(&mut fields);
                let field = |(field, ty)| format!(".{field} = {}", self.expression(ty, inner));
                let fields = Vec::from_iter(fields.into_iter().map(field));
                format!("({name} {{{}}})", fields.join(", "))
            }
            Shape::Sum(variants) => {
                let choices = if depth == 0 {
                    &variants[..1]
                } else {
                    &variants
                };
                match self.pick(choices) {
                    (variant, payloads) if payloads.is_empty() => variant,
                    (variant, payloads) => {
                        format!("{variant}({})", self.expressions(&payloads, inner))
                    }
                }
            }
            Shape::Closure(param, result) => self.scoped(|this| {
                this.context.is_in_lambda = true;
                let param = this.declare(param);
                // With a second call, closures that wrap closures would take exponential time.
                let body = this.allowing(1, |this| this.expression(result, inner + 1));
                format!("as_{name}(lambda({param}) {{ {body} }})")
            }),
        }
    }

    fn expressions(&mut self, types: &[Ty], depth: usize) -> String {
        Vec::from_iter(types.iter().map(|&ty| self.expression(ty, depth))).join(", ")
    }

    fn number(&mut self, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return self
                .pick(&["0", "1", "2", "3", "5", "33", "(-1)"])
                .to_owned();
        };
        let ty = self.any_type();
        match (self.types.shape(ty), self.rng.u8(..4)) {
            (_, 0) => {
                let number = self.expression(INT, inner);
                self.update(INT, &number, inner)
            }
            (Shape::List(_) | Shape::Map(..) | Shape::Set | Shape::Str, 1 | 2) => {
                format!("{}.len()", self.expression(ty, inner))
            }
            (Shape::Str, _) => format!(
                "str_char_at({}, {})",
                self.expression(ty, inner),
                self.key(INT)
            ),
            _ => format!("hash(f\"{{{}}}\")", self.expression(ty, inner)),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let (ty, inner) = (self.any_type(), depth.saturating_sub(1));
        match (
            self.types.shape(ty),
            if depth == 0 { 3 } else { self.rng.u8(..4) },
        ) {
            (_, 0) => {
                let [left, right] = [(); 2].map(|()| self.expression(BOOL, depth));
                format!("({left} {} {right})", self.pick(&["&&", "||"]))
            }
            (Shape::Map(key, _), 1) => {
                format!("{}.contains({})", self.expression(ty, inner), self.key(key))
            }
            (Shape::Set, 1) => {
                format!("{}.contains({})", self.expression(ty, inner), self.key(INT))
            }
            (Shape::Str, 1) => format!(
                "({} < {})",
                self.expression(ty, inner),
                self.expression(ty, inner)
            ),
            _ => {
                let test = self.pick(&["== 0", "!= 1", "< 2", "> 0"]);
                format!("(({} & 3) {test})", self.expression(INT, depth.min(1)))
            }
        }
    }

    fn text(&mut self, depth: usize) -> String {
        match (depth.checked_sub(1), self.rng.bool()) {
            (Some(inner), true) => {
                let ty = self.any_type();
                format!("seen(f\"{{{}}}\")", self.expression(ty, inner))
            }
            (_, true) => format!("f\"n{{{}}}\"", self.expression(INT, 0)),
            _ => self
                .pick(&["\"\"", "\"1\"", "\"word\"", "\"né €\""])
                .to_owned(),
        }
    }

    /// A call of an earlier function or of a closure, which is given `old` if it takes its own type.
    pub fn call(&mut self, ty: Ty, old: Option<&str>, depth: usize) -> Option<String> {
        let functions = self
            .functions
            .iter()
            .filter(|it| it.result == ty && !self.context.is_in_lambda);
        let mut callees = Vec::from_iter(
            functions.map(|it| (it.name.clone(), it.params.clone(), it.rounds, it.cost)),
        );
        for (name, own) in &self.variables {
            if let Shape::Closure(param, result) = self.types.shape(*own) {
                callees.extend((result == ty).then(|| (name.clone(), vec![param], None, 1)));
            }
        }
        let (name, params, rounds, cost) = self.rng.choice(callees)?;
        if !self.affords(cost) {
            return None;
        }
        let mut old = old.map(str::to_owned);
        let argument = |param| {
            old.take_if(|_| param == ty)
                .unwrap_or_else(|| self.expression(param, depth))
        };
        let mut arguments = Vec::from_iter(params.into_iter().map(argument));
        if let Some(rounds) = rounds {
            // A count that is not known keeps the reducer from unrolling the loop.
            arguments.push(format!("({rounds} - ({} & 1))", self.key(INT)));
        }
        Some(format!("{name}({})", arguments.join(", ")))
    }

    /// A part of some larger value.
    fn projection(&mut self, ty: Ty, depth: usize) -> Option<String> {
        let wholes = self.types.used.iter().copied();
        let wholes =
            Vec::from_iter(wholes.filter(|&it| self.types.shape(it).parts().contains(&ty)));
        let whole = self.rng.choice(wholes)?;
        let shape = self.types.shape(whole);
        if let Shape::List(_) = shape {
            let list = self.variable(whole)?;
            let (position, fallback) = (self.position(&list), self.expression(ty, 0));
            return Some(format!(
                "({list}.len() > 0 ? {list}[{position}] : {fallback})"
            ));
        }
        let subject = self.expression(whole, depth);
        Some(match shape {
            Shape::Map(key, _) => {
                format!(
                    "({subject}[{}] else {{ {} }})",
                    self.key(key),
                    self.expression(ty, depth)
                )
            }
            Shape::Option(_) if self.context.result == whole && !self.context.is_in_lambda => {
                format!("({subject}?)")
            }
            Shape::Option(_) => format!("({subject} else {{ {} }})", self.expression(ty, depth)),
            Shape::Record(mut fields) => {
                fields.retain(|field| field.1 == ty);
                format!("{subject}.{}", self.pick(&fields).0)
            }
            Shape::Sum(variants) => {
                self.arms(&subject, &variants, |this, _, _| this.expression(ty, depth))
            }
            Shape::Closure(param, _) if self.affords(1) => {
                format!("{subject}({})", self.expression(param, depth))
            }
            _ => return None,
        })
    }

    /// A `match`. Each arm is written from its variant and the variables of its payloads.
    pub fn arms(
        &mut self,
        subject: &str,
        variants: &[(String, Vec<Ty>)],
        mut body: impl FnMut(&mut Self, &str, &[(String, Ty)]) -> String,
    ) -> String {
        let arm = |(variant, payloads): &(String, Vec<Ty>)| {
            self.scoped(|this| {
                let binders = Vec::from_iter(payloads.iter().map(|&ty| (this.declare(ty), ty)));
                let names = Vec::from_iter(binders.iter().map(|it| it.0.clone()));
                format!(
                    "{} => {}",
                    applied(variant, &names),
                    body(this, variant, &binders)
                )
            })
        };
        let arms = Vec::from_iter(variants.iter().map(arm));
        format!("(match ({subject}) {{ {} }})", arms.join(", "))
    }
}

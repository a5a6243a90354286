//! Statements, functions and the whole program.

use super::types::{BOOL, INT, STR, Shape, Ty};
use super::writer::{Function, Writer};

/// What the calls in one function may cost, over all of its rounds.
const HELPER_ALLOWANCE: usize = 80;
const ENTRY_ALLOWANCE: usize = 400;

impl Writer {
    /// Its types, its helpers, and its entry `Str pSEED(Int, Int, Int)`.
    pub fn program(mut self) -> String {
        let mut text = self.types.declarations.clone();
        for _ in 0..self.rng.usize(1..=2) {
            text += &self.scoped(Self::helper);
        }
        text + &self.entry()
    }

    /// A plain function, a loop of tail calls, or a recursion that comes back to its old values.
    fn helper(&mut self) -> String {
        let result = self.any_type();
        let mut params = vec![result];
        for _ in 0..self.rng.usize(..3) {
            let param = [result, INT, self.any_type()];
            params.push(self.pick(&param));
        }
        self.rng.shuffle(&mut params);
        let name = format!("p{}f{}", self.seed, self.functions.len());
        let rounds = self.pick(&[None, None, Some(3), Some(8), Some(30)]);
        let allowance = HELPER_ALLOWANCE / rounds.unwrap_or(1);
        (self.context.result, self.allowance) = (result, allowance);

        let names = Vec::from_iter(params.iter().map(|&ty| self.declare(ty)));
        let typed = params.iter().zip(&names);
        let mut formals =
            Vec::from_iter(typed.map(|(&ty, it)| format!("{} {it}", self.types.name(ty))));
        let mut body = String::new();
        if rounds.is_some() {
            formals.push("Int rounds".to_owned());
            body = format!("    if (rounds <= 0) {{ return {}; }}\n", self.returned());
            self.variables.push(("rounds".to_owned(), INT));
        }
        let count = self.rng.usize(..3);
        body += &self.statements(count, 1);
        let mut end = None;
        if rounds.is_some() {
            let next = |(&ty, old): (&Ty, &String)| match self.rng.u8(..4) {
                0 => self.expression(ty, 0),
                _ => self.update(ty, old, 1),
            };
            let next = Vec::from_iter(params.iter().zip(&names).map(next)).join(", ");
            let call = format!("{name}({next}, rounds - 1)");
            match self.one_in(3) {
                true => body += &format!("    {}\n", self.binding(result, call)),
                false => end = Some(call),
            }
        }
        let end = end.unwrap_or_else(|| self.returned());
        let (ty, formals) = (self.types.name(result), formals.join(", "));
        let text = format!("{ty} {name}({formals}) {{\n{body}    return {end};\n}}\n");
        let cost = rounds.unwrap_or(1) * (1 + allowance - self.allowance);
        self.functions.push(Function {
            name,
            params,
            result,
            rounds,
            cost,
        });
        text
    }

    /// It prints some of its variables last. The others die early, and can be updated in place.
    fn entry(&mut self) -> String {
        (self.context.result, self.allowance) = (STR, ENTRY_ALLOWANCE);
        let [a, b, c] = [(); 3].map(|()| self.declare(INT));
        let mut body = String::new();
        for ty in self.types.used.clone() {
            let mut value = self.construction(ty, 1);
            if self.one_in(2) {
                value = self.enlarged(ty, &value);
            }
            body += &format!("    {}\n", self.binding(ty, value));
        }
        for function in self.functions.clone() {
            body += &self.statements(1, 2);
            let old = self.variable(function.result);
            let others = std::mem::replace(&mut self.functions, vec![function.clone()]);
            let call = self.call(function.result, old.as_deref(), 0);
            self.functions = others;
            body.extend(call.map(|call| format!("    {}\n", self.binding(function.result, call))));
        }
        body += &self.statements(2, 2);
        let mut shown = String::new();
        for (position, (name, ty)) in self.variables.clone().into_iter().skip(3).rev().enumerate() {
            let value = match self.types.shape(ty) {
                _ if position > 1 && !self.one_in(3) => continue,
                Shape::Closure(param, _) => format!("{name}({})", self.fresh(param)),
                _ => name,
            };
            shown += &format!("{{seen(f\"{{{value}}}\")}} ");
        }
        let seed = self.seed;
        format!("Str p{seed}(Int {a}, Int {b}, Int {c}) {{\n{body}    return f\"{shown}\";\n}}\n")
    }

    fn returned(&mut self) -> String {
        let ty = self.context.result;
        match self.variable(ty) {
            Some(old) if self.one_in(2) => self.update(ty, &old, 1),
            _ => self.expression(ty, 1),
        }
    }

    fn binding(&mut self, ty: Ty, value: String) -> String {
        format!("{} {} = {value};", self.types.name(ty), self.declare(ty))
    }

    fn statements(&mut self, count: usize, depth: usize) -> String {
        (0..count)
            .map(|_| format!("    {}\n", self.statement(depth)))
            .collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let ty = self.any_type();
        let Some(old) = self.variable(ty) else {
            let value = self.expression(ty, 2);
            return self.binding(ty, value);
        };
        let value = match (self.rng.u8(..16), self.types.shape(ty)) {
            (0, _) => return self.exit(),
            (1, _) if depth > 0 => return self.scoped(|this| this.repetition(ty, &old, depth - 1)),
            (2..=5, _) if self.has_effects && depth > 0 => return self.region(ty, &old, depth - 1),
            (6, _) if self.has_effects => return format!("println(seen(f\"{{{old}}}\"));"),
            (7, Shape::Record(fields)) if !self.variables.contains(&fields[0]) => {
                let names = Vec::from_iter(fields.iter().map(|it| it.0.clone())).join(", ");
                self.variables.extend(fields);
                return format!("{} {{ {names} }} = {old};", self.types.name(ty));
            }
            (7, Shape::Option(payload)) => {
                return self.scoped(|this| {
                    format!(
                        "if (Some({}) = {old}) {{ {} }}",
                        this.declare(payload),
                        this.exit()
                    )
                });
            }
            (8..=10, _) => self.expression(ty, 2),
            _ => self.update(ty, &old, 1),
        };
        self.binding(ty, value)
    }

    /// A way out, under a condition.
    fn exit(&mut self) -> String {
        let condition = format!(
            "{} && {}",
            self.expression(BOOL, 1),
            self.expression(BOOL, 0)
        );
        let way = match self.rng.u8(..3) {
            _ if self.dares() => return format!("assert(!({condition}), \"a guess\");"),
            0 if self.context.is_in_loop => "break".to_owned(),
            1 if self.context.is_in_loop => "continue".to_owned(),
            _ => format!("return {}", self.returned()),
        };
        format!("if ({condition}) {{ {way}; }}")
    }

    fn repetition(&mut self, ty: Ty, old: &str, depth: usize) -> String {
        let head = match self.types.shape(ty) {
            Shape::List(element) => {
                format!(
                    "{} {} in {old}[..3]",
                    self.types.name(element),
                    self.declare(element)
                )
            }
            _ => format!("Int {} in 0..3", self.declare(INT)),
        };
        self.context.is_in_loop = true;
        format!(
            "for ({head}) {{\n{}    {}\n    }}",
            self.statements(1, depth),
            self.exit()
        )
    }

    /// A step that may fail while it holds new versions, and then falls back on an old one.
    fn region(&mut self, ty: Ty, old: &str, depth: usize) -> String {
        let body = self.scoped(|this| {
            this.context.result = ty;
            this.context.is_in_loop = false;
            this.context.risk = this.context.risk.min(2);
            let first = this.update(ty, old, 1);
            let first = this.binding(ty, first);
            let (more, exit) = (this.statements(1, depth), this.exit());
            format!(
                "    {first}\n{more}    {exit}\n    return {};",
                this.returned()
            )
        });
        let (outcome, name) = (self.new_name(), self.types.name(ty));
        let fallback = self.expression(ty, 0);
        let chosen = self.binding(ty, format!("{outcome} else {{ {fallback} }}"));
        format!(
            "Result({name}, RegionError) {outcome} = spawn () {{\n{body}\n    }};\n    {chosen}"
        )
    }
}

//! Writes a random, well-typed program that always ends, by filling in templates.

use crate::templates::{Language, Templates};
use fastrand::Rng;
use std::fmt::Write;

const FUNCTIONS: usize = 10;
const DEPTH: usize = 3;

struct Function {
    name: String,
    result: &'static str,
    params: Vec<&'static str>,
}

struct Generator {
    rng: Rng,
    templates: Templates,
    /// Only earlier ones are called, so there is no recursion but the counted kind.
    functions: Vec<Function>,
    variables: Vec<(String, &'static str)>,
    names: usize,
    result: &'static str,
}

pub fn program(language: Language, seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        templates: Templates::new(language),
        functions: Vec::new(),
        variables: Vec::new(),
        names: 0,
        result: "Int",
    };
    let mut source = generator.templates.prelude.clone();
    for _ in 0..FUNCTIONS {
        source += &generator.function();
    }
    source + &generator.main()
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> &'static str {
        if self.rng.bool() {
            "Int"
        } else {
            self.pick(&self.templates.types())
        }
    }

    fn declare(&mut self, ty: &'static str) -> String {
        self.names += 1;
        self.variables.push((format!("v{}", self.names), ty));
        format!("v{}", self.names)
    }

    /// A plain function, or one that goes round a few times by tail calls.
    fn function(&mut self) -> String {
        let name = format!("f{}", self.functions.len());
        self.result = self.any_type();
        let params: Vec<_> = (0..self.rng.usize(1..5)).map(|_| self.any_type()).collect();
        let declared: Vec<_> = params
            .iter()
            .map(|ty| format!("{ty} {}", self.declare(ty)))
            .collect();
        let mut body = self.statements(DEPTH);
        let end = self.expression(self.result, DEPTH);
        let mut rounds = "";
        if self.rng.u8(..3) == 0 {
            let next: Vec<_> = params.iter().map(|ty| self.expression(ty, 2)).collect();
            body += &format!(
                "    if (rounds > 0) {{ return {name}({}, rounds - 1); }}\n",
                next.join(", ")
            );
            rounds = ", Int rounds = 3";
        }
        let text = format!(
            "{} {name}({}{rounds}) {{\n{body}    return {end};\n}}\n",
            self.result,
            declared.join(", ")
        );
        self.variables.clear();
        self.functions.push(Function {
            name,
            result: self.result,
            params,
        });
        text
    }

    fn statements(&mut self, depth: usize) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.usize(1..5) {
            let statement = if depth == 0 || self.rng.bool() {
                let ty = self.any_type();
                let value = self.expression(ty, depth);
                format!("{ty} {} = {value};", self.declare(ty))
            } else {
                let template = self.pick(&self.templates.statements());
                self.fill(template, "Int", depth - 1)
            };
            writeln!(text, "    {statement}").unwrap();
        }
        text
    }

    fn expression(&mut self, ty: &'static str, depth: usize) -> String {
        let variables: Vec<_> = self
            .variables
            .iter()
            .filter(|(_, own)| *own == ty)
            .cloned()
            .collect();
        let callees: Vec<_> = (0..self.functions.len())
            .filter(|&index| self.functions[index].result == ty)
            .collect();
        if depth == 0 || self.rng.u8(..6) == 0 {
            if !variables.is_empty() && self.rng.u8(..4) > 0 {
                return self.pick(&variables).0;
            }
            return self.pick(&self.templates.literals(ty)).to_owned();
        }
        if !callees.is_empty() && self.rng.u8(..12) == 0 {
            let callee = self.pick(&callees);
            let params = self.functions[callee].params.clone();
            let arguments: Vec<_> = params
                .iter()
                .map(|ty| self.expression(ty, depth - 1))
                .collect();
            return format!("{}({})", self.functions[callee].name, arguments.join(", "));
        }
        let template = self.pick(&self.templates.expressions(ty));
        format!("({})", self.fill(template, ty, depth - 1))
    }

    /// Fills in a template; see `templates` for its marks. Its variables end with it.
    fn fill(&mut self, template: &'static str, own: &'static str, depth: usize) -> String {
        let outer = self.variables.len();
        let mut text = String::new();
        let mut rest = template;
        let mut pending = Vec::new();
        while let Some(at) = rest.find(['$', '#', '`']) {
            text += &rest[..at];
            let after = &rest[at + 1..];
            let (word, tail) = after.split_at(
                after
                    .find(|c: char| !c.is_alphanumeric())
                    .unwrap_or(after.len()),
            );
            match (&rest[at..=at], word) {
                ("$", "T") => text += &self.expression(own, depth),
                ("$", "Result") => text += &self.expression(self.result, depth),
                ("$", "Any") => {
                    let ty = self.pick(&self.templates.printable_types());
                    text += &self.expression(ty, depth);
                }
                ("$", "Block") => text += &self.block(depth),
                ("$", "Last") => text += &self.variables.last().unwrap().0,
                ("$", ty) => text += &self.expression(ty, depth),
                ("#", ty) => {
                    text += &self.declare(ty);
                    pending.extend(self.variables.pop());
                }
                (_, "in") => self.variables.append(&mut pending),
                _ => self.variables.truncate(outer),
            }
            rest = tail;
        }
        self.variables.truncate(outer);
        text + rest
    }

    fn block(&mut self, depth: usize) -> String {
        let outer = self.variables.len();
        let statements = self.statements(depth);
        self.variables.truncate(outer);
        format!("{{\n{statements}    }}")
    }

    /// Calls each function with known, run-time and mixed arguments. A `spawn` catches each abort,
    /// except in the last call.
    fn main(&mut self) -> String {
        let mut text = "Int main() {\n".to_owned();
        let mut last_call = String::new();
        for index in 0..self.functions.len() {
            let Function {
                name,
                result,
                params,
            } = &self.functions[index];
            let (name, result, params) = (name.clone(), *result, params.clone());
            let arguments: Vec<_> = params.iter().map(|ty| self.expression(ty, 0)).collect();
            for (case, hidden_share) in [0.0, 0.5, 1.0].into_iter().enumerate() {
                let hide = |argument: &String| match self.rng.f32() < hidden_share {
                    true => format!("rt ({argument})"),
                    false => argument.clone(),
                };
                last_call = format!(
                    "{name}({})",
                    arguments.iter().map(hide).collect::<Vec<_>>().join(", ")
                );
                let shown = if result == "Step" {
                    format!("{last_call}(7)")
                } else {
                    last_call.clone()
                };
                let outcome = format!("{name}_{case}");
                writeln!(text, "    Result(Str, RegionError) {outcome} = spawn () {{ return f\"{{{shown}}}\"; }};").unwrap();
                writeln!(text, "    println(f\"{outcome}: {{{outcome}}}\");").unwrap();
            }
        }
        text + &format!(
            "    println(\"all cases ran\");\n    _ = {last_call};\n    return 0;\n}}\n"
        )
    }
}

//! Goes through a program's declarations, and finds where it starts.

use crate::checker::{Checker, Context, Mode};
use crate::modules::Space;
use crate::signature::Signature;
use crate::types::Bindings;
use resid_graph::{Diagnostic, Entry, Flags, Kind, NodeId, Op, Span, TypeId};

impl Checker<'_> {
    pub fn check_program(&mut self, entry: &Entry) {
        for module in 0..self.graph.program.units.len() {
            self.check_imports(module);
        }
        for declaration in self.modules.declarations.clone() {
            match self.graph.kind(declaration) {
                Kind::Fn => self.check_function(declaration),
                Kind::Test => self.check_test(declaration),
                Kind::BDecl | Kind::Instance => {}
                _ => self.check_type_declaration(declaration),
            }
        }
        self.check_copies();
        self.graph.program.entries = self.entries(entry);
        self.check_flow();
        self.complete_shapes();
        self.refuse_closure_keys(self.graph.ids());
        self.retire_templates();
        self.graph.program.functions = std::mem::take(&mut self.functions);
    }

    fn check_function(&mut self, function: NodeId) {
        self.check_function_name(function);
        let signature = self.signature(function);
        let is_generic = !signature.generics.is_empty();
        let context = |this: &Self, mode| Context {
            mode,
            function: Some(function),
            bindings: signature.opaque_bindings(),
            needs: signature.needs.clone(),
            ..Context::of(this.module_of(function))
        };
        self.within(context(self, Mode::Template), |this| {
            this.check_defaults(&signature)
        });
        let mode = if is_generic {
            Mode::Template
        } else {
            Mode::Plain
        };
        self.within(context(self, mode), |this| this.check_body(function));
    }

    fn check_function_name(&mut self, function: NodeId) {
        let name = self.quoted_name(function);
        let error = if self.graph.name_text(function).starts_with("resid_") {
            self.coded(
                "E0265",
                function,
                format!("the name {name} begins with `resid_`"),
            )
            .label("this prefix belongs to the runtime")
        } else if let Some(behavior) = self.behavior_with_verb_named_like(function) {
            self.coded(
                "E0231",
                function,
                format!("a function cannot be called {name}"),
            )
            .label(format!("{name} is a verb of the behavior `{behavior}`"))
        } else {
            return;
        };
        self.report_on_header(function, error.hint("give the function another name"));
    }

    fn check_defaults(&mut self, signature: &Signature) {
        for param in &signature.params {
            let Some(default) = self.default_of(param) else {
                continue;
            };
            // What suits a type parameter is judged at each call.
            let expected = self.substitute(param.ty, &Bindings::default());
            let checked = self.check_template(default, |this| this.converted(default, expected));
            self.copies.defaults.push(checked);
        }
    }

    /// Checks the body of a function whose signature has been read.
    pub fn check_body(&mut self, function: NodeId) {
        let errors = self.errors.count;
        let result = self.ty(function);
        let mut inputs = self.operands_of_kind(function, Kind::Param);
        let body = *self
            .graph
            .operands(function)
            .last()
            .expect("a function has a body");
        self.framed(function, result, |this| {
            for &param in &inputs {
                this.graph.set_op(param, Op::Param);
                this.declare(param);
            }
            this.block(body);
        });
        self.require_return(function, body, result);
        inputs.push(body);
        self.define(function, Op::Function, result, &inputs);
        if self.errors.count == errors {
            self.check_builders(function);
        }
        if self.errors.count != errors {
            self.copies.faulty_templates.insert(function);
        }
        match self.context.mode {
            Mode::Template => self.templates.push(function),
            Mode::Plain | Mode::Copy => self.functions.push(function),
        }
    }

    fn check_test(&mut self, test: NodeId) {
        self.graph.set_ty(test, TypeId::VOID);
        self.within(Context::of(self.module_of(test)), |this| {
            this.check_body(test)
        });
    }

    fn entries(&mut self, entry: &Entry) -> Vec<NodeId> {
        let mut tests = self.modules.declarations.clone();
        tests.retain(|&node| self.graph.kind(node) == Kind::Test && self.module_of(node) == 0);
        match entry {
            Entry::Main => Vec::from_iter(self.main(!tests.is_empty())),
            Entry::AllTests => tests,
            Entry::Test(title) => Vec::from_iter(
                tests
                    .into_iter()
                    .find(|&test| self.graph.name_text(test) == title),
            ),
        }
    }

    fn main(&mut self, has_tests: bool) -> Option<NodeId> {
        let name = self.graph.intern("main");
        let Some(main) = self
            .visible(0, Space::Function, name)
            .first()
            .map(|item| item.node)
        else {
            let unit = self.graph.program.units[0];
            let start = Span {
                end: 0,
                ..self.graph.span(unit)
            };
            let error =
                Diagnostic::new("E0001", start, "the program has no `main`").hint(if has_tests {
                    "run its test blocks with `residc test`, or add `Int main() { return 0; }`"
                } else {
                    "add `Int main() { return 0; }`"
                });
            self.report(unit, error);
            return None;
        };
        let signature = self.signature(main);
        let gives_int = matches!(signature.result, TypeId::INT | TypeId::NONE);
        if gives_int && signature.params.is_empty() && signature.generics.is_empty() {
            return Some(main);
        }
        let error = self
            .error(main, "`main` must be declared as `Int main()`")
            .hint("it returns the exit status, and reads its arguments with `args.get(i)`");
        self.report_on_header(main, error);
        None
    }

    /// Takes the ops from code that never runs. Its types and defs stay, for the tools.
    fn retire_templates(&mut self) {
        let mut pending = std::mem::take(&mut self.templates);
        while let Some(node) = pending.pop() {
            pending.extend(self.graph.inputs(node));
            pending.extend(
                self.graph
                    .def(node)
                    .filter(|_| self.graph.op(node) == Op::MakeClosure),
            );
            self.define(node, Op::None, self.ty(node), &[]);
            self.graph
                .set_flags(node, Flags(self.graph.flags(node).0 & !Flags::STOP.0));
        }
    }

    /// See `check_expression`.
    pub fn check_typed_expression(
        &mut self,
        expression: NodeId,
        function: NodeId,
        variables: &[NodeId],
    ) -> NodeId {
        self.context = self.context_of(function);
        let (body, _) = self.framed(expression, TypeId::NONE, |this| {
            for &variable in variables {
                this.declare_hiding(&[variable]);
            }
            this.closed(expression)
        });
        self.check_copies();
        self.complete_shapes();
        self.refuse_closure_keys(Vec::from_iter(self.graph.descendants(body)));
        let inputs = [variables, &[body]].concat();
        self.helper(expression, Op::Function, self.ty(body), &inputs)
    }

    /// The context of a checked function. A copy's type arguments are read back from its types.
    fn context_of(&mut self, function: NodeId) -> Context {
        let declared = self.graph.origin(function);
        let mut context = Context::of(self.module_of(declared));
        if declared != function && self.graph.kind(declared) == Kind::Fn {
            let actual = self.graph.params(function).iter().chain([&function]);
            let actual: Vec<_> = actual.map(|&node| self.ty(node)).collect();
            for (pattern, actual) in self.signature(declared).types().zip(actual) {
                self.bind(pattern, actual, &mut context.bindings);
            }
            context.function = Some(declared);
        }
        context
    }
}

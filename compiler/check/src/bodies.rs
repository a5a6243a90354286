//! Starts a walk for each body of a program, and for each copy that the walks ask for.

use crate::builders;
use crate::context::{Context, Mode};
use crate::copies::Copies;
use crate::declared::functions::{self, Signatures};
use crate::declared::{need, signature};
use crate::draft::Draft;
use crate::instances::shows::Shows;
use crate::instances::solver::Solver;
use crate::instances::table::Instances;
use crate::walk::Walk;
use crate::written;
use resid_graph::{Kind, NodeId, TypeId};

pub(crate) struct Bodies<'a> {
    pub signatures: &'a Signatures<'a>,
    pub instances: &'a Instances,
    pub copies: Copies,
    pub shows: Shows,
    /// The concrete functions checked so far.
    pub functions: Vec<NodeId>,
}

impl<'a> Bodies<'a> {
    pub fn new(signatures: &'a Signatures<'a>, instances: &'a Instances) -> Self {
        Self {
            signatures,
            instances,
            copies: Copies::default(),
            shows: Shows::default(),
            functions: Vec::new(),
        }
    }

    pub fn walk<'w>(&'w mut self, context: &'w Context) -> Walk<'w> {
        let solver = Solver {
            instances: self.instances,
            signatures: self.signatures,
            context,
        };
        Walk::new(solver, &mut self.copies, &mut self.shows)
    }

    pub fn check_declarations(&mut self, draft: &mut Draft) {
        let modules = self.signatures.definitions.modules;
        for &declaration in &modules.declarations {
            let top_level = Context::of(modules.module_of(draft, declaration));
            match draft.graph.kind(declaration) {
                Kind::Fn => self.check_function(draft, declaration, top_level),
                Kind::Test => {
                    draft.graph.set_ty(declaration, TypeId::VOID);
                    self.check_body(draft, declaration, &top_level);
                }
                Kind::ConstraintType => {
                    let context = Context {
                        mode: Mode::Template,
                        bindings: written::opaque_parameters(draft, declaration),
                        ..top_level
                    };
                    self.walk(&context)
                        .check_constraint_type(draft, declaration);
                }
                _ => {}
            }
        }
    }

    fn check_function(&mut self, draft: &mut Draft, function: NodeId, top_level: Context) {
        let names = top_level.reader(self.signatures.definitions).names;
        functions::check_name(draft, names, self.signatures.behaviors, function);
        let signature = self.signatures.of(draft, function);
        let mut context = Context {
            mode: Mode::Template,
            function: Some(function),
            bindings: signature.opaque_bindings(),
            needs: signature.needs.clone(),
            ..top_level
        };
        self.walk(&context).check_defaults(draft, &signature);
        if signature.generics.is_empty() {
            context.mode = Mode::Plain;
        }
        self.check_body(draft, function, &context);
    }

    /// Checks every copy that has been asked for, and those that they ask for.
    pub fn check_copies(&mut self, draft: &mut Draft) {
        let definitions = self.signatures.definitions;
        while let Some((copy, request)) = self.copies.next_unchecked() {
            let generic = self.signatures.of(draft, request.function);
            let needs = generic
                .needs
                .iter()
                .map(|need| need::substitute(&mut draft.types, need, &request.bindings));
            let context = Context {
                mode: Mode::Copy,
                function: Some(request.function),
                needs: needs.collect(),
                bindings: request.bindings.clone(),
                overrides: request.overrides,
                ..Context::of(definitions.modules.module_of(draft, request.function))
            };
            draft.errors.copy = Some(request.bindings);
            signature::read(draft, context.reader(definitions), copy);
            self.check_body(draft, copy, &context);
            draft.errors.copy = None;
        }
    }

    fn check_body(&mut self, draft: &mut Draft, function: NodeId, context: &Context) {
        let errors = draft.errors.count;
        self.walk(context).check_body(draft, function);
        if draft.errors.count == errors {
            builders::check(draft, function);
        }
        if draft.errors.count != errors {
            self.copies.faulty_templates.insert(function);
        }
        match context.mode {
            Mode::Template => self.copies.templates.push(function),
            Mode::Plain | Mode::Copy => self.functions.push(function),
        }
    }
}

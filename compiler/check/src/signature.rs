//! What a function takes, gives and needs, read from its declaration when it is first asked for.

use crate::behavior::Need;
use crate::checker::{Checker, Context};
use crate::types::Bindings;
use resid_graph::{Diagnostic, Kind, NodeId, Span, TypeId};
use std::rc::Rc;

#[derive(Debug)]
pub(crate) struct Signature {
    pub params: Vec<Param>,
    pub result: TypeId,
    /// Its type parameters; none unless it is generic.
    pub generics: Vec<TypeId>,
    pub needs: Vec<Need>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Param {
    pub ty: TypeId,
    /// Its `Param` node, which has its name and default. Builtins and closures have none.
    pub declaration: Option<NodeId>,
}

impl Signature {
    /// A signature without names, defaults or type parameters.
    pub fn plain(params: impl IntoIterator<Item = TypeId>, result: TypeId) -> Self {
        let params = params
            .into_iter()
            .map(|ty| Param {
                ty,
                declaration: None,
            })
            .collect();
        Self {
            params,
            result,
            generics: Vec::new(),
            needs: Vec::new(),
        }
    }

    /// The parameters' types, and then the result's.
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        self.params
            .iter()
            .map(|param| param.ty)
            .chain([self.result])
    }

    /// Each type parameter standing for itself.
    pub fn opaque_bindings(&self) -> Bindings {
        self.generics
            .iter()
            .map(|&generic| (generic, generic))
            .collect()
    }
}

impl Checker<'_> {
    /// The signature of a declared function.
    pub fn signature(&mut self, function: NodeId) -> Rc<Signature> {
        if let Some(known) = self.signatures.get(&function) {
            return known.clone();
        }
        let context = Context {
            declares_parameters: true,
            ..Context::of(self.module_of(function))
        };
        let signature = Rc::new(self.within(context, |this| {
            let mut signature = this.read_signature(function);
            for annotation in this.annotations(function, "needs") {
                let written = this.operands(annotation);
                signature.needs.extend(
                    written
                        .into_iter()
                        .filter_map(|need| this.resolve_need(need)),
                );
            }
            signature.generics = this
                .context
                .bindings
                .iter()
                .map(|&(generic, _)| generic)
                .collect();
            signature
        }));
        self.signatures.insert(function, signature.clone());
        signature
    }

    /// Gives a function or a verb, and its parameters, their types in the current context.
    pub fn read_signature(&mut self, function: NodeId) -> Signature {
        let result = self.resolve_type(self.operand(function, 0));
        self.graph.set_ty(function, result);
        let mut signature = Signature::plain([], result);
        for param in self.operands_of_kind(function, Kind::Param) {
            let ty = self.resolve_value_type(self.operand(param, 0));
            self.graph.set_ty(param, ty);
            signature.params.push(Param {
                ty,
                declaration: Some(param),
            });
        }
        signature
    }

    /// The first line of a declaration, up to its body.
    pub fn header_span(&self, declaration: NodeId) -> Span {
        let span = self.graph.span(declaration);
        let text = self.graph.source_text(declaration);
        let header =
            text[..text.find(['{', '\n']).unwrap_or(text.len())].trim_end_matches([' ', '=']);
        Span {
            end: span.start + header.len() as u32,
            ..span
        }
    }

    /// Reports an error that concerns a whole declaration, without quoting all of it.
    pub fn report_on_header(&mut self, declaration: NodeId, error: Diagnostic) {
        self.report(
            declaration,
            Diagnostic {
                span: self.header_span(declaration),
                ..error
            },
        );
    }
}

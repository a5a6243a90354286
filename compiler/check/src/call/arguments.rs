//! Matches arguments to parameters, and fills in defaults.

use crate::behavior::Need;
use crate::checker::Checker;
use crate::report::{counted, listed};
use crate::signature::{Param, Signature};
use crate::types::Bindings;
use resid_graph::{Diagnostic, Kind, NodeId, TypeId};

/// A call as it was written.
pub(crate) struct Site {
    pub node: NodeId,
    /// The checked value before the dot, if it is the first argument.
    pub receiver: Option<NodeId>,
    /// Not checked yet.
    pub arguments: Vec<NodeId>,
    pub expected: TypeId,
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Written(NodeId),
    Checked(NodeId),
}

/// A signature at one call.
pub(crate) struct Applied {
    /// One for each parameter, at its type.
    pub values: Vec<NodeId>,
    pub bindings: Bindings,
    pub result: TypeId,
    pub needs: Vec<Need>,
    /// The `using = ..` argument.
    pub using: Option<NodeId>,
}

impl Checker<'_> {
    /// Checks a call against a signature. `None` means that an error has been reported.
    pub fn apply(
        &mut self,
        site: &Site,
        signature: &Signature,
        declaration: Option<NodeId>,
    ) -> Option<Applied> {
        let mut written = site.arguments.clone();
        let using = written.pop_if(|&mut last| {
            self.graph.kind(last) == Kind::Using && !signature.needs.is_empty()
        });
        let slots = match self.fill_slots(site, &written, signature) {
            Ok(slots) => slots,
            Err((blamed, error)) => {
                let related = declaration
                    .map(|declaration| (self.header_span(declaration), "declared here".to_owned()));
                self.report(
                    blamed,
                    Diagnostic {
                        related: Vec::from_iter(related),
                        ..*error
                    },
                );
                self.check_unused_arguments(&written);
                return None;
            }
        };
        let given = slots
            .iter()
            .zip(&signature.params)
            .filter_map(|(&slot, param)| Some((slot?, param.ty)));
        let given: Vec<_> = given.collect();
        let mut bindings = Bindings::default();
        let clues = self.clues(site, signature);
        let checked = self.infer_from_arguments(&given, &mut bindings, clues);
        if !signature.generics.is_empty() {
            let patterns: Vec<_> = checked
                .iter()
                .zip(&given)
                .map(|(&value, &(_, pattern))| (value, pattern))
                .collect();
            self.finish_inference(site, &signature.generics, clues, &patterns, &mut bindings)?;
        }
        let mut checked = checked.into_iter();
        let mut values = Vec::new();
        for (slot, param) in slots.into_iter().zip(&signature.params) {
            let ty = self.substitute(param.ty, &bindings);
            values.push(match slot.and_then(|_| checked.next()) {
                Some(value) => self.convert(value, ty),
                None => {
                    let default = self
                        .default_of(param)
                        .expect("only a default fills an empty slot");
                    self.expand(site.node, default, bindings.clone(), |this, copy| {
                        this.converted(copy, ty)
                    })
                }
            });
        }
        let result = self.substitute(signature.result, &bindings);
        let needs = signature
            .needs
            .iter()
            .map(|need| self.substitute_need(need, &bindings))
            .collect();
        Some(Applied {
            values,
            bindings,
            result,
            needs,
            using,
        })
    }

    pub fn default_of(&self, param: &Param) -> Option<NodeId> {
        self.graph.operands(param.declaration?).get(1).copied()
    }

    /// The argument for each parameter; none where the default is to be used.
    fn fill_slots(
        &mut self,
        site: &Site,
        written: &[NodeId],
        signature: &Signature,
    ) -> Result<Vec<Option<Argument>>, (NodeId, Box<Diagnostic>)> {
        let params = &signature.params;
        let (named, positional): (Vec<_>, Vec<_>) = written
            .iter()
            .partition(|&&node| self.graph.kind(node) == Kind::Named);
        if let Some(&using) = positional
            .iter()
            .find(|&&node| self.graph.kind(node) == Kind::Using)
        {
            return Err((using, self.misplaced_using(using).into()));
        }
        let positional = positional.into_iter().map(Argument::Written);
        let mut slots: Vec<_> = site
            .receiver
            .map(Argument::Checked)
            .into_iter()
            .chain(positional)
            .map(Some)
            .collect();
        let given = slots.len() + named.len();
        if slots.len() > params.len() {
            return Err((
                site.node,
                self.wrong_count(site, params.len(), given).into(),
            ));
        }
        slots.resize(params.len(), None);
        for node in named {
            let position = self
                .parameter_named(node, params)
                .map_err(|error| (node, error))?;
            if slots[position]
                .replace(Argument::Written(self.operand(node, 0)))
                .is_some()
            {
                let error = self.error(
                    node,
                    format!("the argument {} is given twice", self.quoted_name(node)),
                );
                return Err((
                    node,
                    error
                        .hint("positional arguments fill parameters from the left")
                        .into(),
                ));
            }
        }
        let missing = params
            .iter()
            .zip(&slots)
            .filter(|(param, slot)| slot.is_none() && self.default_of(param).is_none());
        let missing: Vec<_> = missing.map(|(param, _)| param.declaration).collect();
        if missing.is_empty() {
            return Ok(slots);
        }
        let names: Vec<_> = missing
            .into_iter()
            .flatten()
            .map(|param| self.name(param))
            .collect();
        let error = self.wrong_count(site, params.len(), given);
        Err((
            site.node,
            if names.is_empty() {
                error
            } else {
                error.label(format!("it lacks {}", listed(names)))
            }
            .into(),
        ))
    }

    fn parameter_named(
        &mut self,
        node: NodeId,
        params: &[Param],
    ) -> Result<usize, Box<Diagnostic>> {
        let declared = || params.iter().filter_map(|param| param.declaration);
        if let Some(position) =
            declared().position(|param| self.graph.name(param) == self.graph.name(node))
        {
            self.graph.set_def(node, params[position].declaration);
            return Ok(position);
        }
        let names = || declared().map(|param| self.graph.name_text(param));
        let error = self.error(
            node,
            format!("there is no parameter {}", self.quoted_name(node)),
        );
        let error = error.hint(match declared().next() {
            Some(_) => format!("the parameters are {}", listed(names())),
            None => "give the arguments by position".to_owned(),
        });
        Err(self
            .with_near_name(error, self.graph.name_text(node), names())
            .into())
    }

    pub fn wrong_count(&self, site: &Site, wanted: usize, given: usize) -> Diagnostic {
        let callee = match self.graph.name(site.node) {
            Some(_) => self.quoted_name(site.node),
            None => "this closure".to_owned(),
        };
        let error = self.error(
            site.node,
            format!("{callee} takes {}", counted(wanted, "argument")),
        );
        let with_receiver = if site.receiver.is_some() {
            ", counting the receiver"
        } else {
            ""
        };
        error.label(format!("it has {given} here{with_receiver}"))
    }

    pub fn misplaced_using(&self, node: NodeId) -> Diagnostic {
        self.error(node, "`using` does not apply here")
            .hint("it is the last argument of `sort`, of a verb, or of a function with `@needs`")
    }

    /// Finds the errors in the arguments of a call that cannot be made.
    pub fn check_unused_arguments(&mut self, arguments: &[NodeId]) {
        for &argument in arguments {
            match self.graph.kind(argument) {
                Kind::Using => {}
                Kind::Named => _ = self.expression(self.operand(argument, 0), TypeId::NONE),
                _ => _ = self.expression(argument, TypeId::NONE),
            }
        }
    }
}

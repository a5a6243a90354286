//! The behaviors, predeclared and declared, with their verbs.

use super::members;
use super::need::{Need, Predeclared};
use super::reader::{Definitions, TypeReader};
use super::signature::Signature;
use crate::draft::Draft;
use crate::errors::counted;
use crate::names::lookup::Names;
use crate::names::modules::Space;
use crate::types::table::{Bindings, Types};
use crate::written;
use resid_graph::{Graph, Kind, NodeId, TypeId};
use rustc_hash::FxHashMap;
use std::rc::Rc;

use super::signature;
use strum::VariantArray;

#[derive(Clone, Copy)]
pub(crate) struct VerbId {
    pub behavior: usize,
    pub verb: usize,
}

pub(crate) struct Behavior {
    pub name: String,
    /// A predeclared one has none.
    declaration: Option<NodeId>,
    pub params: Vec<TypeId>,
    /// Each is generic over `params`, and needs the behavior itself.
    pub verbs: Vec<(String, Rc<Signature>)>,
}

#[derive(Default)]
pub(crate) struct Behaviors {
    pub all: Vec<Behavior>,
    by_declaration: FxHashMap<NodeId, usize>,
    by_verb_declaration: FxHashMap<NodeId, VerbId>,
}

impl Behaviors {
    /// The predeclared behaviors, and those that the program declares.
    pub fn declare_all(&mut self, draft: &mut Draft, definitions: &Definitions) {
        let t = draft.types.parameter("T");
        for &predeclared in Predeclared::VARIANTS {
            let verbs = predeclared.verbs(t).into_iter();
            let verbs = verbs.map(|(name, count, result)| {
                (name.to_owned(), Signature::plain(vec![t; count], result))
            });
            self.add(
                <&str>::from(predeclared).to_owned(),
                None,
                vec![t],
                verbs.collect(),
            );
        }
        for &declaration in &definitions.modules.declarations {
            if draft.graph.kind(declaration) == Kind::BDecl {
                self.declare(draft, definitions, declaration);
            }
        }
    }

    fn declare(&mut self, draft: &mut Draft, definitions: &Definitions, declaration: NodeId) {
        members::check_parameter_list(draft, declaration);
        let behavior = self.all.len();
        self.by_declaration.insert(declaration, behavior);
        let bindings = written::opaque_parameters(draft, declaration);
        let reader = definitions.reader_at(draft, declaration, &bindings);
        let mut verbs = Vec::new();
        for proto in draft.operands_of_kind(declaration, Kind::Proto) {
            self.by_verb_declaration.insert(
                proto,
                VerbId {
                    behavior,
                    verb: verbs.len(),
                },
            );

            verbs.push((draft.name(proto), signature::read(draft, reader, proto)));
        }
        let params = written::parameters_of(draft, declaration);
        self.add(draft.name(declaration), Some(declaration), params, verbs);
    }

    fn add(
        &mut self,
        name: String,
        declaration: Option<NodeId>,
        params: Vec<TypeId>,
        verbs: Vec<(String, Signature)>,
    ) {
        let need = Need {
            behavior: self.all.len(),
            args: params.clone(),
        };
        let generic = |signature| {
            Rc::new(Signature {
                generics: params.clone(),
                needs: vec![need.clone()],
                ..signature
            })
        };
        let verbs = verbs
            .into_iter()
            .map(|(name, signature)| (name, generic(signature)))
            .collect();
        self.all.push(Behavior {
            name,
            declaration,
            params,
            verbs,
        });
    }

    /// The verb that the name of `user` means.
    pub fn verb_named(&self, draft: &mut Draft, names: Names, user: NodeId) -> Option<VerbId> {
        let declared = names
            .lookup(draft, Space::Verb, user)
            .and_then(|item| self.verb_of(item.node));
        declared.or_else(|| self.predeclared_verb(draft.graph.name_text(user)))
    }

    pub fn verb_of(&self, declaration: NodeId) -> Option<VerbId> {
        self.by_verb_declaration.get(&declaration).copied()
    }

    /// The inverse of `verb_of`.
    pub fn declaration_of(&self, graph: &Graph, id: VerbId) -> Option<NodeId> {
        let behavior = &self.all[id.behavior];
        let operands = graph.operands(behavior.declaration?);
        operands.get(behavior.params.len() + id.verb).copied()
    }

    fn predeclared_verb(&self, name: &str) -> Option<VerbId> {
        (0..Predeclared::VARIANTS.len()).find_map(|behavior| {
            let verb = self.all[behavior]
                .verbs
                .iter()
                .position(|(verb, _)| verb == name)?;
            Some(VerbId { behavior, verb })
        })
    }

    /// The name of the behavior that has a verb with this function's name, in its module.
    pub fn behavior_with_verb_named_like(
        &self,
        draft: &Draft,
        names: Names,
        function: NodeId,
    ) -> Option<String> {
        let declared = names.visible(draft.graph, Space::Verb, draft.graph.name(function)?);
        let declared = declared.first().and_then(|item| self.verb_of(item.node));
        let verb = declared.or_else(|| self.predeclared_verb(draft.graph.name_text(function)))?;
        Some(self.all[verb.behavior].name.clone())
    }

    /// Reads a need, which is written like a type.
    pub fn resolve_need(
        &self,
        draft: &mut Draft,
        reader: TypeReader,
        node: NodeId,
    ) -> Option<Need> {
        let args: Vec<_> = draft
            .operands(node)
            .into_iter()
            .map(|arg| reader.resolve_argument(draft, arg))
            .collect();
        let name = draft.name(node);
        let declaration = reader
            .names
            .lookup(draft, Space::Behavior, node)
            .map(|item| item.node);
        draft.graph.set_def(node, declaration);
        let declared =
            declaration.and_then(|declaration| self.by_declaration.get(&declaration).copied());
        let predeclared = Predeclared::VARIANTS
            .iter()
            .position(|&known| <&str>::from(known) == name);
        let Some(behavior) = declared.or(predeclared) else {
            let error = reader
                .names
                .hidden_name(draft, Space::Behavior, node)
                .unwrap_or_else(|| {
                    let error = draft
                        .error(
                            node,
                            format!("unknown behavior {}", draft.quoted_name(node)),
                        )
                        .label("not declared");
                    draft.errors.with_near_name(
                        error,
                        &name,
                        self.all.iter().map(|behavior| &behavior.name),
                    )
                });
            draft.report(node, error);
            return None;
        };
        let arity = self.all[behavior].params.len();
        if args.len() != arity {
            let error = draft.error(
                node,
                format!(
                    "{} takes {}",
                    draft.quoted_name(node),
                    counted(arity, "type argument")
                ),
            );
            draft.report(node, error.label(format!("it has {} here", args.len())));
        }
        (args.len() == arity && !args.contains(&TypeId::NONE)).then_some(Need { behavior, args })
    }

    /// The parameter types and then the result type of a verb, at a need's types.
    pub fn verb_types(&self, types: &mut Types, need: &Need, verb: usize) -> Vec<TypeId> {
        let behavior = &self.all[need.behavior];
        let bindings: Bindings = behavior
            .params
            .iter()
            .copied()
            .zip(need.args.iter().copied())
            .collect();
        let signature = behavior.verbs[verb].1.clone();
        signature
            .types()
            .map(|ty| types.substitute(ty, &bindings))
            .collect()
    }

    /// A need as a program writes it.
    pub fn need_text(&self, types: &Types, need: &Need) -> String {
        let args: Vec<_> = need.args.iter().map(|&arg| types.text(arg)).collect();
        format!("{}({})", self.all[need.behavior].name, args.join(", "))
    }

    /// A verb as a function would declare it at a need's types.
    pub fn verb_text(&self, types: &mut Types, need: &Need, verb: usize) -> String {
        let mut types: Vec<_> = self
            .verb_types(types, need, verb)
            .into_iter()
            .map(|ty| types.text(ty))
            .collect();
        let result = types.pop().unwrap_or_default();
        format!(
            "{result} {}({})",
            self.all[need.behavior].verbs[verb].0,
            types.join(", ")
        )
    }
}

//! Behaviors and their verbs. A *need* is a behavior at some types, which an instance may meet.
//!
//! Every choice is made here, so a verb becomes a plain call, or the operation that is built in.

mod instance;
mod overlap;
mod search;
mod show;
mod using;
mod verb;

pub(crate) use using::Override;

use crate::checker::Checker;
use crate::modules::Space;
use crate::report::counted;
use crate::signature::Signature;
use crate::types::Bindings;
use instance::Instances;
use resid_graph::{Kind, NodeId, TypeId};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use strum::VariantArray;

/// The behaviors that need no declaration, which come first in `Behaviors::all`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
pub(crate) enum Predeclared {
    Eq,
    Ord,
    Show,
    Bounded,
    Hash,
    Serialize,
    Allocator,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Need {
    /// A position in `Behaviors::all`.
    behavior: usize,
    args: Vec<TypeId>,
}

#[derive(Clone, Copy)]
pub(crate) struct VerbId {
    behavior: usize,
    verb: usize,
}

struct Behavior {
    name: String,
    params: Vec<TypeId>,
    /// Each is generic over `params`, and needs the behavior itself.
    verbs: Vec<(String, Rc<Signature>)>,
}

#[derive(Default)]
pub(crate) struct Behaviors {
    all: Vec<Behavior>,
    by_declaration: FxHashMap<NodeId, usize>,
    by_verb_declaration: FxHashMap<NodeId, VerbId>,
    instances: Instances,
    /// The `Show` functions that printing a type may call; in a template, the generic originals.
    shows: FxHashMap<(TypeId, bool), Vec<NodeId>>,
}

impl Predeclared {
    /// The need for this behavior at a type.
    pub fn of(self, ty: TypeId) -> Need {
        Need {
            behavior: self as usize,
            args: vec![ty],
        }
    }

    /// Each verb's name, number of parameters, which are all `T`, and result.
    fn verbs(self, t: TypeId) -> Vec<(&'static str, usize, TypeId)> {
        match self {
            Self::Eq => vec![("eq", 2, TypeId::BOOL)],
            Self::Ord => vec![
                ("compare", 2, TypeId::INT),
                ("least", 2, t),
                ("greatest", 2, t),
            ],
            Self::Show => vec![("show", 1, TypeId::STR)],
            Self::Bounded => vec![("min", 0, t), ("max", 0, t)],
            Self::Hash => vec![("hash", 1, TypeId::INT)],
            Self::Serialize => vec![("serialize", 1, TypeId::STR)],
            Self::Allocator => vec![("allocate", 0, t)],
        }
    }
}

impl Need {
    pub fn predeclared(&self) -> Option<Predeclared> {
        Predeclared::VARIANTS.get(self.behavior).copied()
    }
}

impl Checker<'_> {
    pub fn declare_behaviors(&mut self) {
        let t = self.parameter("T");
        for &predeclared in Predeclared::VARIANTS {
            let verbs = predeclared.verbs(t).into_iter();
            let verbs = verbs.map(|(name, count, result)| {
                (name.to_owned(), Signature::plain(vec![t; count], result))
            });
            self.add_behavior(
                <&str>::from(predeclared).to_owned(),
                vec![t],
                verbs.collect(),
            );
        }
        let declarations = self.modules.declarations.clone();
        for &declaration in &declarations {
            if self.graph.kind(declaration) == Kind::BDecl {
                self.declare_behavior(declaration);
            }
        }
        for &declaration in &declarations {
            if self.graph.kind(declaration) == Kind::Instance {
                self.declare_instance(declaration);
            }
        }
        self.refuse_shared_widths();
    }

    fn declare_behavior(&mut self, declaration: NodeId) {
        self.check_parameter_list(declaration);
        let behavior = self.behaviors.all.len();
        self.behaviors.by_declaration.insert(declaration, behavior);
        let mut verbs = Vec::new();
        for proto in self.operands_of_kind(declaration, Kind::Proto) {
            self.behaviors.by_verb_declaration.insert(
                proto,
                VerbId {
                    behavior,
                    verb: verbs.len(),
                },
            );
            let context = self.declaration_context(declaration);
            verbs.push((
                self.name(proto),
                self.within(context, |this| this.read_signature(proto)),
            ));
        }
        let params = self.parameters_of(declaration);
        self.add_behavior(self.name(declaration), params, verbs);
    }

    fn add_behavior(&mut self, name: String, params: Vec<TypeId>, verbs: Vec<(String, Signature)>) {
        let need = Need {
            behavior: self.behaviors.all.len(),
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
        self.behaviors.all.push(Behavior {
            name,
            params,
            verbs,
        });
    }

    /// The verb that the name of `user` means.
    pub fn verb_named(&mut self, user: NodeId) -> Option<VerbId> {
        let declared = self
            .lookup(Space::Verb, user)
            .and_then(|item| self.verb_of(item.node));
        declared.or_else(|| self.predeclared_verb(self.graph.name_text(user)))
    }

    pub fn verb_of(&self, declaration: NodeId) -> Option<VerbId> {
        self.behaviors
            .by_verb_declaration
            .get(&declaration)
            .copied()
    }

    fn predeclared_verb(&self, name: &str) -> Option<VerbId> {
        (0..Predeclared::VARIANTS.len()).find_map(|behavior| {
            let verb = self.behaviors.all[behavior]
                .verbs
                .iter()
                .position(|(verb, _)| verb == name)?;
            Some(VerbId { behavior, verb })
        })
    }

    /// The name of the behavior that has a verb with this function's name, in its module.
    pub fn behavior_with_verb_named_like(&mut self, function: NodeId) -> Option<String> {
        let declared = self.visible(
            self.module_of(function),
            Space::Verb,
            self.graph.name(function)?,
        );
        let declared = declared.first().and_then(|item| self.verb_of(item.node));
        let verb = declared.or_else(|| self.predeclared_verb(self.graph.name_text(function)))?;
        Some(self.behaviors.all[verb.behavior].name.clone())
    }

    /// Reads a need, which is written like a type.
    pub fn resolve_need(&mut self, node: NodeId) -> Option<Need> {
        let args: Vec<_> = self
            .operands(node)
            .into_iter()
            .map(|arg| self.resolve_argument(arg))
            .collect();
        let name = self.name(node);
        let declaration = self.lookup(Space::Behavior, node).map(|item| item.node);
        self.graph.set_def(node, declaration);
        let declared = declaration
            .and_then(|declaration| self.behaviors.by_declaration.get(&declaration).copied());
        let predeclared = Predeclared::VARIANTS
            .iter()
            .position(|&known| <&str>::from(known) == name);
        let Some(behavior) = declared.or(predeclared) else {
            let error = self.hidden_name(Space::Behavior, node).unwrap_or_else(|| {
                let error = self
                    .error(node, format!("unknown behavior {}", self.quoted_name(node)))
                    .label("not declared");
                self.with_near_name(
                    error,
                    &name,
                    self.behaviors.all.iter().map(|behavior| &behavior.name),
                )
            });
            self.report(node, error);
            return None;
        };
        let arity = self.behaviors.all[behavior].params.len();
        if args.len() != arity {
            let error = self.error(
                node,
                format!(
                    "{} takes {}",
                    self.quoted_name(node),
                    counted(arity, "type argument")
                ),
            );
            self.report(node, error.label(format!("it has {} here", args.len())));
        }
        (args.len() == arity && !args.contains(&TypeId::NONE)).then_some(Need { behavior, args })
    }

    pub fn substitute_need(&mut self, need: &Need, bindings: &Bindings) -> Need {
        Need {
            behavior: need.behavior,
            args: need
                .args
                .iter()
                .map(|&arg| self.substitute(arg, bindings))
                .collect(),
        }
    }

    /// The parameter types and then the result type of a verb, at a need's types.
    fn verb_types(&mut self, need: &Need, verb: usize) -> Vec<TypeId> {
        let behavior = &self.behaviors.all[need.behavior];
        let bindings: Bindings = behavior
            .params
            .iter()
            .copied()
            .zip(need.args.iter().copied())
            .collect();
        let signature = behavior.verbs[verb].1.clone();
        signature
            .types()
            .map(|ty| self.substitute(ty, &bindings))
            .collect()
    }

    /// A need as a program writes it.
    fn need_text(&self, need: &Need) -> String {
        let args: Vec<_> = need
            .args
            .iter()
            .map(|&arg| self.graph.types.text(arg))
            .collect();
        format!(
            "{}({})",
            self.behaviors.all[need.behavior].name,
            args.join(", ")
        )
    }

    /// A verb as a function would declare it at a need's types.
    fn verb_text(&mut self, need: &Need, verb: usize) -> String {
        let mut types: Vec<_> = self
            .verb_types(need, verb)
            .into_iter()
            .map(|ty| self.graph.types.text(ty))
            .collect();
        let result = types.pop().unwrap_or_default();
        format!(
            "{result} {}({})",
            self.behaviors.all[need.behavior].verbs[verb].0,
            types.join(", ")
        )
    }
}

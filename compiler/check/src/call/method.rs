//! `x.m(..)`: a provider's verb, a module's function, a built-in method, a verb, a user function or
//! a closure in a field, whichever applies first.

use super::Site;
use super::builder::BUILDER_METHODS;
use super::collection::{LIST_METHODS, MAP_METHODS, SET_METHODS};
use crate::checker::Checker;
use crate::modules::{ModuleId, Space};
use crate::report::listed;
use crate::types::{Bindings, Former};
use resid_graph::{Builtin, Diagnostic, Family, Kind, NodeId, Op, TypeId};

impl Checker<'_> {
    pub fn method_call(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let mut arguments = self.operands(node);
        let written = arguments.remove(0);
        let mut site = Site {
            node,
            receiver: None,
            arguments,
            expected,
        };
        if let Some(call) = self
            .call_in_namespace(&site, written)
            .or_else(|| self.expectation(&site, written))
        {
            return call;
        }
        // These give back their receiver's type, so it can take the expected one.
        let continues = matches!(self.graph.name_text(node), "push" | "push_char" | "insert")
            && (self.is_builder(expected)
                || matches!(self.former(expected), Some(Former::Map | Former::Set)));
        let receiver = self.expression(written, if continues { expected } else { self.hole });
        if self.any_faulty(&[receiver]) {
            return self.faulty_call(&site);
        }
        let is_opaque = self.was_opaque(receiver);
        if let Some(call) = (!is_opaque)
            .then(|| self.own_method(&site, receiver))
            .flatten()
        {
            return call;
        }
        let has_fallback = !is_opaque && self.has_late_method(node, receiver);
        site.receiver = Some(receiver);
        if let Some(verb) = self
            .verb_named(node)
            .filter(|&verb| !has_fallback || self.verb_accepts(verb, receiver))
        {
            return self.call_verb(&site, verb);
        }
        let function = self.lookup(Space::Function, node).map(|item| item.node);
        if let Some(function) =
            function.filter(|&function| !has_fallback || self.accepts(function, receiver))
        {
            return self.call_function(&site, function);
        }
        site.receiver = None;
        self.close(receiver);
        if has_fallback {
            return self
                .late_method(&site, receiver)
                .unwrap_or_else(|| self.faulty(node));
        }
        let error = self.unknown_method(node, self.ty(receiver));
        self.fail_call(&site, error)
    }

    /// A call through an import alias or a provider, unless a variable hides that name.
    fn call_in_namespace(&mut self, site: &Site, receiver: NodeId) -> Option<NodeId> {
        let name = self
            .graph
            .name(receiver)
            .filter(|_| self.graph.kind(receiver) == Kind::Ref)?;
        if self.context.scope.peek(name).is_some() {
            return None;
        }
        Some(match self.aliased_module(self.context.module, name) {
            Some(module) => self.call_in_module(site, receiver, module),
            None => self.call_provider(site, receiver, self.graph.text(name).parse().ok()?),
        })
    }

    fn call_in_module(&mut self, site: &Site, alias: NodeId, module: ModuleId) -> NodeId {
        let name = self.graph.name(site.node).expect("a method has a name");
        self.graph
            .set_def(alias, Some(self.graph.program.units[module]));
        if let Some(function) = self.exported(module, Space::Function, name).first() {
            return self.call_function(site, function.node);
        }
        if let Some(verb) = self
            .exported(module, Space::Verb, name)
            .first()
            .and_then(|item| self.verb_of(item.node))
        {
            return self.call_verb(site, verb);
        }
        let message = format!(
            "the module {} does not export {}",
            self.quoted_name(alias),
            self.quoted_name(site.node)
        );
        let error = self.error(site.node, message);
        let error = match self
            .namesakes(Space::Function, name)
            .iter()
            .find(|item| item.module == module)
        {
            Some(private) => error
                .related(self.header_span(private.node), "this is private")
                .hint("write `pub` before its declaration"),
            None => {
                self.with_near_name(error, self.graph.text(name), self.names_in(Space::Function))
            }
        };
        self.fail_call(site, error)
    }

    fn call_provider(&mut self, site: &Site, provider: NodeId, family: Family) -> NodeId {
        let name = format!("{}.{}", family.name(), self.graph.name_text(site.node));
        if let Some(builtin) = Builtin::named(&name) {
            return self.fixed_builtin(site, builtin).unwrap_or(site.node);
        }
        let error = self
            .reserved_name(provider, family.name())
            .unwrap_or_else(|| {
                let verbs = || {
                    Builtin::callable()
                        .filter(|verb| verb.family() == Some(family))
                        .map(Builtin::name)
                };
                let error = self.error(site.node, format!("unknown provider verb `{name}`"));
                self.with_near_name(
                    error.hint(format!("it has {}", listed(verbs()))),
                    &name,
                    verbs(),
                )
            });
        self.fail_call(site, error)
    }

    /// Whether a function's first parameter takes this value.
    fn accepts(&mut self, function: NodeId, value: NodeId) -> bool {
        let Some(first) = self
            .signature(function)
            .params
            .first()
            .map(|param| param.ty)
        else {
            return false;
        };
        let wanted = self.substitute(first, &Bindings::default());
        self.merge(wanted, self.ty(value)).is_some()
    }

    /// Whether the receiver has one of the methods that a user function of that name would hide.
    fn has_late_method(&mut self, node: NodeId, receiver: NodeId) -> bool {
        let ty = self.ty(receiver);
        let name = self.name(node);
        match self.former(ty) {
            Some(Former::List) => matches!(name.as_str(), "contains" | "reverse" | "sum"),
            _ => self
                .field_index(ty, node)
                .is_some_and(|(_, field)| self.is_callable(field)),
        }
    }

    fn late_method(&mut self, site: &Site, receiver: NodeId) -> Option<NodeId> {
        let (node, ty) = (site.node, self.ty(receiver));
        if let Some((index, field)) = self.field_index(ty, node) {
            let closure = self.helper(node, Op::Field(index), field, &[receiver]);
            self.graph.set_name(closure, self.graph.name(node));
            self.end_at_callee(closure, self.graph.span(receiver).end);
            self.find_field(ty, closure);
            return Some(self.call_closure(site, closure));
        }
        let element = self.arguments(ty)[0];
        let (builtin, params, result) = match self.graph.name_text(node) {
            "contains" if self.is_searchable(element) => {
                (Builtin::ListContains, vec![element], TypeId::BOOL)
            }
            "sum" if matches!(element, TypeId::INT | TypeId::FLOAT) => {
                (Builtin::ListSum, vec![], element)
            }
            "reverse" => (Builtin::ListReverse, vec![], ty),
            _ => return Some(self.fail_call(site, self.unsuitable_elements(node, ty))),
        };
        let inputs = [vec![receiver], self.builtin_arguments(site, &params)?].concat();
        Some(self.define_builtin(node, builtin, result, &inputs))
    }

    /// The error for `contains` or `sum` on a list whose elements do not allow it.
    fn unsuitable_elements(&self, node: NodeId, list: TypeId) -> Diagnostic {
        let takes = match self.graph.name_text(node) {
            "sum" => "`Int` or `Float`",
            _ => "integers up to 64 bits, `Float` or `Str`",
        };
        let message = format!("{} has no {}", self.quoted(list), self.quoted_name(node));
        self.error(node, message).hint(format!(
            "it is for lists of {takes}; write a function for others"
        ))
    }

    /// Whether a list of this type has `contains`. For a type parameter, each copy decides.
    fn is_searchable(&self, element: TypeId) -> bool {
        let is_narrow = self.is_integer(element)
            && self
                .number(element)
                .is_some_and(|number| number.width <= Some(64));
        is_narrow || self.is_parameter(element) || matches!(element, TypeId::FLOAT | TypeId::STR)
    }

    fn unknown_method(&mut self, node: NodeId, ty: TypeId) -> Diagnostic {
        if let Some(error) = self.hidden_name(Space::Function, node) {
            return error;
        }
        let name = self.name(node);
        let error = self.error(
            node,
            format!(
                "{} has no method {}",
                self.quoted(ty),
                self.quoted_name(node)
            ),
        );
        let text_builtin = [name.clone(), format!("str_{name}")]
            .into_iter()
            .find(|name| Builtin::named(name).is_some());
        if let Some(builtin) = text_builtin.filter(|builtin| self.is_text(ty) || *builtin == name) {
            return error.hint(format!(
                "a builtin function is not a method: call `{builtin}(value)`"
            ));
        } else if self.field_index(ty, node).is_some() {
            return error.hint("it is a field, and holds no closure: leave out the brackets");
        }
        let methods = match self.former(ty) {
            Some(Former::List) => LIST_METHODS,
            Some(Former::Map) => MAP_METHODS,
            Some(Former::Set) => SET_METHODS,
            _ if self.is_builder(ty) => BUILDER_METHODS,
            _ => &[],
        };
        let error = match super::advice_for_missing(&name).filter(|_| !self.is_builder(ty)) {
            Some(advice) => return error.hint(advice),
            None if methods.is_empty() => error,
            None => error.hint(format!("it has {}", listed(methods))),
        };
        let declared = self
            .names_in(Space::Function)
            .chain(self.names_in(Space::Verb));
        self.with_near_name(error, &name, declared.chain(methods.iter().copied()))
    }
}

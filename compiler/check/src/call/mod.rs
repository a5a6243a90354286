//! Calls: of closures, user functions, verbs and builtins, in that order of precedence.

mod arguments;
mod arithmetic;
mod builder;
mod builtin;
mod collection;
mod expect;
mod inference;
mod method;

pub(crate) use arguments::{Argument, Site};
pub(crate) use inference::Clues;

use crate::checker::Checker;
use crate::modules::Space;
use crate::signature::Signature;
use crate::types::Former;
use builtin::Intrinsic;
use resid_graph::{Diagnostic, NodeId, Op, Span, TypeId};

impl Checker<'_> {
    pub fn call(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let site = Site {
            node,
            receiver: None,
            arguments: self.operands(node),
            expected,
        };
        let name = self.graph.name(node).expect("a call has a name");
        if let Some(local) = self
            .context
            .scope
            .peek(name)
            .filter(|&local| self.is_callable(self.ty(local)))
        {
            let variable = self.use_variable(node).unwrap_or(local);
            let closure = self.read(node, variable);
            self.end_at_callee(closure, self.graph.span(node).start);
            return self.call_closure(&site, closure);
        }
        if let Some(function) = self.lookup(Space::Function, node) {
            return self.call_function(&site, function.node);
        }
        if let Some(intrinsic) = Intrinsic::named(self.graph.text(name), site.arguments.len()) {
            // A user function takes over a builtin's name in every module.
            return match self.namesakes(Space::Function, name).first() {
                Some(function) => self.call_function(&site, function.node),
                None => self.call_intrinsic(&site, intrinsic),
            };
        }
        if let Some(verb) = self.verb_named(node) {
            return self.call_verb(&site, verb);
        }
        self.variant(node, expected).unwrap_or_else(|| {
            let error = self.unknown_function(node);
            self.fail_call(&site, error)
        })
    }

    /// Cuts the arguments from the span of a closure that a call names, at or after this byte.
    fn end_at_callee(&mut self, closure: NodeId, from: u32) {
        let (span, name) = (self.graph.span(closure), self.graph.name_text(closure));
        let rest = &self.graph.source(span.file).text()[from as usize..span.end as usize];
        let end = rest
            .find(name)
            .map_or(span.end, |at| from + (at + name.len()) as u32);
        self.graph.set_span(closure, Span { end, ..span });
    }

    fn is_callable(&self, ty: TypeId) -> bool {
        ty == TypeId::NONE || self.former(ty) == Some(Former::Closure)
    }

    pub fn call_of_value(&mut self, node: NodeId) -> NodeId {
        let mut arguments = self.operands(node);
        let closure = self.closed(arguments.remove(0));
        self.call_closure(
            &Site {
                node,
                receiver: None,
                arguments,
                expected: self.hole,
            },
            closure,
        )
    }

    fn call_closure(&mut self, site: &Site, closure: NodeId) -> NodeId {
        let ty = self.ty(closure);
        if ty == TypeId::NONE {
            return self.faulty_call(site);
        } else if !self.is_callable(ty) {
            let error = self.error(site.node, format!("{} cannot be called", self.quoted(ty)));
            return self.fail_call(site, error.hint("only a function or a closure can"));
        }
        let types = self.arguments(ty);
        let Some(arguments) = self.plain_arguments(site, &types[1..]) else {
            return self.faulty(site.node);
        };
        self.define(
            site.node,
            Op::CallClosure,
            types[0],
            &[&[closure], &arguments[..]].concat(),
        )
    }

    fn call_function(&mut self, site: &Site, function: NodeId) -> NodeId {
        let signature = self.signature(function);
        self.graph.set_def(site.node, Some(function));
        let Some(applied) = self.apply(site, &signature, Some(function)) else {
            let result = if signature.generics.is_empty() {
                signature.result
            } else {
                TypeId::NONE
            };
            self.faulty(site.node);
            self.graph.set_ty(site.node, result);
            return site.node;
        };
        let mut overrides = Vec::new();
        let chosen = applied
            .using
            .and_then(|using| self.read_override(using, &applied.needs, 0));
        for need in &applied.needs {
            match chosen
                .clone()
                .filter(|chosen| chosen.need == *need)
                .or_else(|| self.override_for(site.node, need))
            {
                Some(replaced) if replaced.changes_anything() => overrides.push(replaced),
                _ if self.meets(need) || (applied.using.is_some() && chosen.is_none()) => {}
                _ => {
                    let error = self.unmet_need(site.node, need);
                    return self.fail(
                        site.node,
                        error.related(self.header_span(function), "needed by this function"),
                    );
                }
            }
        }
        if applied.using.is_some() && chosen.is_none() {
            return self.faulty(site.node);
        }
        let callee = self.instantiate(site.node, function, &applied.bindings, overrides);
        self.graph.set_def(site.node, Some(callee));
        self.define(site.node, Op::Call, applied.result, &applied.values)
    }

    /// Checks positional arguments against fixed types.
    fn plain_arguments(&mut self, site: &Site, params: &[TypeId]) -> Option<Vec<NodeId>> {
        let signature = Signature::plain(params.iter().copied(), TypeId::VOID);
        Some(self.apply(site, &signature, None)?.values)
    }

    /// Reports a call that cannot be made, and the errors in its arguments.
    fn fail_call(&mut self, site: &Site, error: Diagnostic) -> NodeId {
        self.report(site.node, error);
        self.faulty_call(site)
    }

    fn faulty_call(&mut self, site: &Site) -> NodeId {
        self.check_unused_arguments(&site.arguments);
        self.faulty(site.node)
    }

    fn unknown_function(&mut self, node: NodeId) -> Diagnostic {
        let (name, quoted) = (self.name(node), self.quoted_name(node));
        let hidden = [Space::Function, Space::Variant, Space::Verb]
            .into_iter()
            .find_map(|space| self.hidden_name(space, node));
        if let Some(error) = hidden {
            return error;
        }
        if let Some(local) = self
            .graph
            .name(node)
            .and_then(|name| self.context.scope.peek(name))
        {
            return self
                .error(
                    node,
                    format!(
                        "{quoted} is {}, which cannot be called",
                        self.quoted(self.ty(local))
                    ),
                )
                .related(self.graph.span(local), "declared here");
        }
        if self.lookup(Space::Type, node).is_some() {
            return self
                .error(node, format!("the type {quoted} cannot be called"))
                .hint(format!("a record is written `{name} {{.field = value}}`"));
        }
        let error = self
            .error(node, format!("unknown function {quoted}"))
            .label("not declared");
        if let Some(advice) = advice_for_missing(&name) {
            return error.hint(advice);
        }
        let declared = [Space::Function, Space::Variant, Space::Verb]
            .into_iter()
            .flat_map(|space| self.names_in(space));
        let error = self.with_near_name(error, &name, declared.chain(Intrinsic::names()));
        match self.reserved_name(node, &name) {
            Some(reserved) if error.hint.is_none() || reserved.code != error.code => reserved,
            _ => error,
        }
    }
}

/// What to write for a function or a method that other languages have.
fn advice_for_missing(name: &str) -> Option<&'static str> {
    Some(match name {
        "format" | "to_string" | "str" => "make text with an f-string: `f\"{value}\"`",
        "IntToString" | "UIntToString" | "FloatToString" | "BoolToString" => {
            "it is no longer part of the language; write `f\"{n}\"`"
        }
        "len" | "length" | "size" => {
            "the length of a list, a map, a set or a `Str` is `value.len()`"
        }
        "exit" => "return the exit status from `main`",
        "map" | "filter" | "fold" | "pow" | "floor" | "sin" | "cos" | "log" => {
            "there is no such builtin: programs write their own"
        }
        "push" | "append" => "append to a list with `xs.concat([x])`, or use a `ListBuf`",
        "unwrap" | "is_some" | "is_none" | "is_ok" => {
            "take the payload with `?`, `else { .. }`, `match` or `if (Some(v) = e)`"
        }
        "Int" | "Float" | "UInt" => "convert with a cast, as in `(Int)x`",
        _ => return None,
    })
}

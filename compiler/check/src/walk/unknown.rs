//! The errors for names that mean nothing where they stand.

use crate::draft::Draft;
use crate::errors::listed;
use crate::names::lookup::Names;
use crate::names::modules::Space;
use crate::names::scope::Scope;
use crate::names::uncovered;
use crate::rules::builtins::forms::{
    self, BUILDER_METHODS, LIST_METHODS, MAP_METHODS, SET_METHODS,
};
use crate::rules::builtins::intrinsic::Intrinsic;
use crate::types::former::Former;
use crate::values::field;
use resid_graph::{Builtin, Diagnostic, NodeId, TypeId};

pub(crate) fn value(draft: &mut Draft, names: Names, scope: &Scope, node: NodeId) -> Diagnostic {
    let (name, quoted) = (draft.name(node), draft.quoted_name(node));
    if names.lookup(draft, Space::Function, node).is_some() {
        return draft
            .error(node, format!("the function {quoted} is not a value"))
            .hint(format!(
                "call it, or wrap it as in `lambda(x) {{ {name}(x) }}`"
            ));
    }
    if names.lookup(draft, Space::Type, node).is_some() {
        return draft.error(node, format!("the type {quoted} is not a value"));
    }
    if let Some(error) = names
        .hidden_name(draft, Space::Variant, node)
        .or_else(|| uncovered::reserved_name(draft, node, &name))
    {
        return error;
    }
    let error = draft
        .error(node, format!("unknown name {quoted}"))
        .label("not in scope here");
    if matches!(name.as_str(), "null" | "nil") {
        return error.hint("there is no null: use an `Option` and `None`");
    }
    let locals = scope.names().map(|local| draft.graph.text(local));
    let providers = resid_graph::Family::ALL.iter().map(|family| family.name());
    let words = ["true", "false", "None"].into_iter().chain(providers);
    draft.errors.with_near_name(
        error,
        &name,
        locals
            .chain(names.modules.names_in(draft.graph, Space::Variant))
            .chain(words),
    )
}

pub(crate) fn function(draft: &mut Draft, names: Names, scope: &Scope, node: NodeId) -> Diagnostic {
    let (name, quoted) = (draft.name(node), draft.quoted_name(node));
    let hidden = [Space::Function, Space::Variant, Space::Verb]
        .into_iter()
        .find_map(|space| names.hidden_name(draft, space, node));
    if let Some(error) = hidden {
        return error;
    }
    if let Some(local) = draft.graph.name(node).and_then(|name| scope.peek(name)) {
        return draft
            .error(
                node,
                format!(
                    "{quoted} is {}, which cannot be called",
                    draft.quoted(draft.ty(local))
                ),
            )
            .related(draft.graph.span(local), "declared here");
    }
    if names.lookup(draft, Space::Type, node).is_some() {
        return draft
            .error(node, format!("the type {quoted} cannot be called"))
            .hint(format!("a record is written `{name} {{.field = value}}`"));
    }
    let error = draft
        .error(node, format!("unknown function {quoted}"))
        .label("not declared");
    if let Some(advice) = advice_for_missing(&name) {
        return error.hint(advice);
    }
    let declared = [Space::Function, Space::Variant, Space::Verb]
        .into_iter()
        .flat_map(|space| names.modules.names_in(draft.graph, space));
    let error = draft
        .errors
        .with_near_name(error, &name, declared.chain(Intrinsic::names()));
    match uncovered::reserved_name(draft, node, &name) {
        Some(reserved) if error.hint.is_none() || !uncovered::may_be_misspelt(&name) => reserved,
        _ => error,
    }
}

pub(crate) fn method(draft: &mut Draft, names: Names, node: NodeId, ty: TypeId) -> Diagnostic {
    if let Some(error) = names.hidden_name(draft, Space::Function, node) {
        return error;
    }
    let name = draft.name(node);
    let error = draft.error(
        node,
        format!(
            "{} has no method {}",
            draft.quoted(ty),
            draft.quoted_name(node)
        ),
    );
    let text_builtin = [name.clone(), format!("str_{name}")]
        .into_iter()
        .find(|name| Builtin::named(name).is_some());
    if let Some(builtin) =
        text_builtin.filter(|builtin| draft.types.is_text(ty) || *builtin == name)
    {
        return error.hint(format!(
            "a builtin function is not a method: call `{builtin}(value)`"
        ));
    } else if field::position(draft, ty, node).is_some() {
        return error.hint("it is a field, and holds no closure: leave out the brackets");
    }
    let methods = match draft.types.former(ty) {
        Some(Former::List) => LIST_METHODS,
        Some(Former::Map) => MAP_METHODS,
        Some(Former::Set) => SET_METHODS,
        _ if draft.types.is_builder(ty) => BUILDER_METHODS,
        _ => &[],
    };
    let methods = &forms::names(methods)[..];
    let error = match advice_for_missing(&name).filter(|_| !draft.types.is_builder(ty)) {
        Some(advice) => return error.hint(advice),
        None if methods.is_empty() => error,
        None => error.hint(format!("it has {}", listed(methods))),
    };
    let declared = names
        .modules
        .names_in(draft.graph, Space::Function)
        .chain(names.modules.names_in(draft.graph, Space::Verb));
    draft
        .errors
        .with_near_name(error, &name, declared.chain(methods.iter().copied()))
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

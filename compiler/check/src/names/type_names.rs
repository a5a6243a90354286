//! Which words name a type, and what to say of one that does not.

use super::lookup::Names;
use super::uncovered;
use crate::draft::Draft;
use crate::names::modules::Space;
use crate::types::table::Bindings;
use resid_graph::{Diagnostic, Kind, NodeId};

pub(crate) const BUILT_IN: [&str; 22] = [
    "Void",
    "Bool",
    "File",
    "Int",
    "UInt",
    "ISize",
    "USize",
    "Float",
    "Dec",
    "Str",
    "Bytes",
    "StrBuf",
    "BytesBuf",
    "List",
    "ListBuf",
    "Map",
    "Set",
    "Option",
    "Result",
    "SourceLoc",
    "RegionError",
    "Range",
];

/// Whether a name is that of a type parameter.
pub(crate) fn is_parameter_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'A'..=b'Z'])
}

/// The type parameters that these written types declare by naming them, each standing for itself.
pub(crate) fn parameters_named_in(draft: &mut Draft, mut pending: Vec<NodeId>) -> Bindings {
    let mut bindings = Bindings::default();
    pending.reverse();
    while let Some(written) = pending.pop() {
        let (name, args) = (
            draft.graph.name_text(written),
            draft.graph.operands(written),
        );
        pending.extend(args.iter().rev());
        if args.is_empty() && draft.graph.kind(written) != Kind::Lit && is_parameter_name(name) {
            let parameter = draft.types.parameter(name);
            if !bindings.contains(&(parameter, parameter)) {
                bindings.push((parameter, parameter));
            }
        }
    }
    bindings
}

/// Whether `type A = B(..);` declares the one variant `B`, as that names no other type.
pub(crate) fn is_sum_of_one(draft: &Draft, names: Names, declaration: NodeId) -> bool {
    if draft.graph.kind(declaration) != Kind::AliasType {
        return false;
    }
    let right = draft.operands_of_kind(declaration, Kind::Ty)[0];
    draft.graph.name(right) == draft.graph.name(declaration) || !names_a_type(draft, names, right)
}

/// Whether the head of a written type means anything in its module.
fn names_a_type(draft: &Draft, names: Names, written: NodeId) -> bool {
    let name = draft.graph.name(written).expect("a type has a name");
    let text = draft.graph.text(name);
    let is_known = text == "closure"
        || text.contains('.')
        || is_parameter_name(text)
        || BUILT_IN.contains(&text);
    is_known
        || !names.visible(draft.graph, Space::Type, name).is_empty()
        || uncovered::reserved_name(draft, written, draft.graph.text(name))
            .is_some_and(|_| has_count(draft, written))
}

fn has_count(draft: &Draft, written: NodeId) -> bool {
    !draft.operands_of_kind(written, Kind::Lit).is_empty()
}

pub(crate) fn unknown_type(draft: &Draft, names: Names, node: NodeId, name: &str) -> Diagnostic {
    if let Some(error) = names
        .hidden_name(draft, Space::Type, node)
        .or_else(|| uncovered::reserved_name(draft, node, name))
    {
        return error;
    }
    let usual = match name {
        "Range" => return misplaced_range(draft, node),
        "String" => "Str",
        "Integer" | "Long" | "Char" => "Int",
        "Double" => "Float",
        "Boolean" => "Bool",
        "Array" | "Vector" => "List(T)",
        _ => "",
    };
    let error = draft
        .error(node, format!("unknown type {}", draft.quoted_name(node)))
        .label("not declared");
    if !usual.is_empty() {
        let error = error.hint(format!("did you mean `{usual}`?"));
        return error.edit(draft.graph.span(node), usual.trim_end_matches("(T)"));
    }
    draft.errors.with_near_name(
        error,
        name,
        names
            .modules
            .names_in(draft.graph, Space::Type)
            .chain(BUILT_IN),
    )
}

pub(crate) fn misplaced_range(draft: &Draft, node: NodeId) -> Diagnostic {
    draft
        .error(node, "a range is not a value")
        .label("it can only stand in a `for` or a slice")
        .hint("keep its two bounds instead")
}

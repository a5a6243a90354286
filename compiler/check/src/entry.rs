//! Finds where a program starts.

use crate::declared::functions::Signatures;
use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::modules::Space;
use resid_graph::{Diagnostic, Entry, Kind, NodeId, Span, TypeId};

pub(crate) fn entries(draft: &mut Draft, signatures: &Signatures, entry: &Entry) -> Vec<NodeId> {
    let mut tests = signatures.definitions.modules.declarations.clone();
    tests.retain(|&node| {
        draft.graph.kind(node) == Kind::Test
            && signatures.definitions.modules.module_of(draft, node) == 0
    });
    match entry {
        Entry::Main => Vec::from_iter(main(draft, signatures, !tests.is_empty())),
        Entry::AllTests => tests,
        Entry::Test(title) => Vec::from_iter(
            tests
                .into_iter()
                .find(|&test| draft.graph.name_text(test) == title),
        ),
    }
}

fn main(draft: &mut Draft, signatures: &Signatures, has_tests: bool) -> Option<NodeId> {
    let name = draft.graph.intern("main");
    let names = Names::new(signatures.definitions.modules, 0);
    let Some(main) = names
        .visible(draft.graph, Space::Function, name)
        .first()
        .map(|item| item.node)
    else {
        if draft.unread.may_declare("main") {
            return None;
        }
        let unit = draft.graph.program.units[0];
        let start = Span {
            end: 0,
            ..draft.graph.span(unit)
        };
        let error =
            Diagnostic::new("E0001", start, "the program has no `main`").hint(if has_tests {
                "run its test blocks with `residc test`, or add `Int main() { return 0; }`"
            } else {
                "add `Int main() { return 0; }`"
            });
        draft.report(unit, error);
        return None;
    };
    let signature = signatures.of(draft, main);
    let gives_int = matches!(signature.result, TypeId::INT | TypeId::NONE);
    if gives_int && signature.params.is_empty() && signature.generics.is_empty() {
        return Some(main);
    }
    let error = draft
        .error(main, "`main` must be declared as `Int main()`")
        .hint("it returns the exit status, and reads its arguments with `args.get(i)`");
    draft.report_on_header(main, error);
    None
}

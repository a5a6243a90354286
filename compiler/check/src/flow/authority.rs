//! Checks that each function, sandbox and region is granted all that it uses.

use super::calls::CallGraph;
use super::grants::{Ceiling, Grants, written};
use crate::draft::Draft;
use crate::instances::shows::Shows;
use crate::written;
use resid_graph::{Capabilities, Diagnostic, Kind, NodeId, Op, TypeId};
use rustc_hash::FxHashSet;

/// A chain of calls in a note is cut after so many.
const CHAIN_SHOWN: usize = 8;

/// A place that needs authority.
#[derive(Clone, Copy)]
struct Use {
    node: NodeId,
    needs: Capabilities,
    /// The function that needs it; none for a provider's verb or a region.
    callee: Option<NodeId>,
}

/// What is known of the whole program.
#[derive(Clone, Copy)]
pub(super) struct Authority<'a> {
    pub calls: &'a CallGraph,
    pub grants: &'a Grants,
    pub shows: &'a Shows,
}

impl Authority<'_> {
    pub fn check(self, draft: &mut Draft, roots: &[NodeId]) {
        for &function in roots {
            if draft.graph.op(function) == Op::Function
                && !self.grants.faulty.contains(&draft.graph.origin(function))
            {
                self.check_function(draft, function);
            }
        }
    }

    /// The uses in a body and its lambdas, in order. A region is one use, of its whole list.
    fn uses(self, draft: &Draft, body: NodeId) -> Vec<Use> {
        let (mut uses, mut pending) = (Vec::new(), vec![body]);
        while let Some(node) = pending.pop() {
            let calling = |&callee: &NodeId| Use {
                node,
                needs: self.calls.need(callee),
                callee: Some(callee),
            };
            if let Some(list) = self.region_list(draft, node) {
                uses.push(Use {
                    node,
                    needs: list,
                    callee: None,
                });
                continue;
            }
            match draft.graph.op(node) {
                Op::Builtin(builtin) => uses.push(Use {
                    node,
                    needs: builtin.capabilities(),
                    callee: None,
                }),
                Op::Call | Op::Sort { .. } => {
                    uses.extend(draft.graph.def(node).iter().map(calling))
                }
                Op::Format => uses.extend(self.shows.behind(draft.graph, node).iter().map(calling)),
                Op::MakeClosure => pending.extend(draft.graph.def(node)),
                _ => {}
            }
            pending.extend(draft.graph.inputs(node).iter().rev());
        }
        uses.retain(|found| {
            found.needs != Capabilities::NONE || draft.graph.op(found.node) == Op::Spawn
        });
        uses
    }

    /// The list of a `spawn` that the program wrote, unless that is faulty.
    fn region_list(self, draft: &Draft, node: NodeId) -> Option<Capabilities> {
        (draft.graph.op(node) == Op::Spawn)
            .then(|| self.grants.listed(draft.graph.origin(node)))
            .flatten()
    }

    fn check_function(self, draft: &mut Draft, function: NodeId) {
        let declared = draft.graph.origin(function);
        let listed = self.grants.listed(declared);
        let ceiling = self.grants.ceilings.get(&declared).copied();
        let granted = listed
            .or(ceiling.map(|ceiling| ceiling.allows))
            .unwrap_or_default();
        let mut uses = self.uses(draft, function);
        if let Some(ceiling) = ceiling {
            let reported = check_against_ceiling(draft, declared, listed, ceiling);
            uses.retain(|&found| self.is_under_ceiling(draft, found, ceiling, reported));
        }
        for &found in &uses {
            self.check_region(draft, found, granted);
        }
        uses.retain(|found| {
            !granted.covers(found.needs) && draft.graph.op(found.node) != Op::Spawn
        });
        // A copy runs its caller's instances, so the caller answers for them.
        if let Some(&first) = uses.first().filter(|_| declared == function) {
            let all = uses.iter().fold(granted, |all, found| all | found.needs);
            let missing = lacking(granted, first.needs);
            let message = format!(
                "{} is not granted `{}`",
                describe(draft, function),
                written(missing)
            );
            let error = self.needy_use(draft, "E0219", first, missing, message);
            let annotation = format!("@requires({})", written(all));
            let error = match crate::written::annotations(draft, function, "requires")[..] {
                [first, ..] => error
                    .hint(format!("change its list to `{annotation}`"))
                    .edit(draft.graph.span(first), annotation),
                [] => {
                    let error = error.hint(format!("add `{annotation}` before it"));
                    draft.annotating(error, function, &annotation)
                }
            };
            draft.report(
                first.node,
                error.related(draft.header_span(function), "in this function"),
            );
        }
    }

    /// Reports a use that the sandbox forbids, unless the function's header has been blamed for it.
    fn is_under_ceiling(
        self,
        draft: &mut Draft,
        found: Use,
        ceiling: Ceiling,
        reported: Capabilities,
    ) -> bool {
        let missing = lacking(ceiling.allows | reported, found.needs);
        if missing == Capabilities::NONE || draft.graph.op(found.node) == Op::Spawn {
            return ceiling.allows.covers(found.needs) || draft.graph.op(found.node) == Op::Spawn;
        }
        let has_family = missing
            .families()
            .all(|family| ceiling.allows.covers(Capabilities::readonly(family)));
        let (code, message) = match found.callee {
            Some(_) => (
                "E0211",
                format!(
                    "this call needs `{}`, which the sandbox does not allow",
                    written(missing)
                ),
            ),
            None if has_family => (
                "E0212",
                format!("the sandbox allows `{}` only for reading", written(missing)),
            ),
            None => (
                "E0218",
                format!("the sandbox does not allow `{}`", written(missing)),
            ),
        };
        let error = self.needy_use(draft, code, found, missing, message);
        draft.report(found.node, in_sandbox(draft, error, ceiling));
        false
    }

    /// If the use is a region, checks its list against its parent's grant, and its inside against its list.
    fn check_region(self, draft: &mut Draft, region: Use, granted: Capabilities) {
        if draft.graph.op(region.node) != Op::Spawn {
            return;
        }
        let list = draft.operand(region.node, 0);
        let excess = lacking(granted, region.needs);
        if excess != Capabilities::NONE {
            let error = draft
                .coded(
                    "E0214",
                    list,
                    format!(
                        "this region lists `{}`, which its parent does not have",
                        written(excess)
                    ),
                )
                .hint(
                    "grant it to the function or region around this one, or take it off the list",
                );
            draft.report(list, error);
        }
        for found in self.uses(draft, draft.graph.subject(region.node)) {
            let missing = lacking(region.needs, found.needs);
            if draft.graph.op(found.node) == Op::Spawn {
                self.check_region(draft, found, region.needs);
            } else if missing != Capabilities::NONE {
                let code = if found.callee.is_some() {
                    "E0215"
                } else {
                    "E0214"
                };
                let error = self
                    .needy_use(
                        draft,
                        code,
                        found,
                        missing,
                        format!("the region is not granted `{}`", written(missing)),
                    )
                    .related(draft.graph.span(list), "this is all that it has")
                    .hint(format!(
                        "write `spawn ({})`",
                        written(region.needs | missing)
                    ));
                draft.report(found.node, error);
            }
        }
    }

    /// An error that blames a use, with the chain of calls that leads to the need.
    fn needy_use(
        self,
        draft: &Draft,
        code: &'static str,
        found: Use,
        missing: Capabilities,
        message: String,
    ) -> Diagnostic {
        let error = draft
            .coded(code, found.node, message)
            .label(format!("this needs `{}`", written(missing)));
        match found.callee.filter(|_| draft.errors.are_explained()) {
            Some(callee) => error.note(self.chain(draft, callee, missing)),
            None => error,
        }
    }

    fn chain(self, draft: &Draft, mut function: NodeId, missing: Capabilities) -> String {
        let mut text = draft.quoted_name(function);
        let mut seen = FxHashSet::from_iter([function]);
        while seen.len() <= CHAIN_SHOWN {
            let joint = if seen.len() == 1 { "" } else { ", which" };
            let uses = self.uses(draft, function).into_iter();
            let mut relevant = uses.filter(|found| found.needs & missing != Capabilities::NONE);
            let Some(next) =
                relevant.find(|found| found.callee.is_none_or(|callee| !seen.contains(&callee)))
            else {
                return format!("{text}{joint} declares it in its `@requires`");
            };
            match (next.callee, draft.graph.op(next.node)) {
                (Some(callee), _) => function = callee,
                (None, Op::Builtin(verb)) => {
                    return format!("{text}{joint} calls `{}`", verb.name());
                }
                (None, _) => return format!("{text}{joint} gives it to a region"),
            }
            text = format!("{text}{joint} calls {}", draft.quoted_name(function));
            seen.insert(function);
        }
        format!("{text}, and so on")
    }
}

/// The families of `needs` that a grant does not cover, in the mode that is needed.
fn lacking(granted: Capabilities, needs: Capabilities) -> Capabilities {
    let each = needs
        .families()
        .map(|family| needs & Capabilities::readwrite(family));
    each.filter(|&need| !granted.covers(need))
        .fold(Capabilities::NONE, |all, need| all | need)
}

fn describe(draft: &Draft, function: NodeId) -> String {
    match draft.graph.kind(function) {
        Kind::Test => format!("the test {}", draft.quoted_name(function)),
        _ => draft.quoted_name(function),
    }
}

/// Reports what a function's header asks beyond its sandbox, and gives that.
fn check_against_ceiling(
    draft: &mut Draft,
    function: NodeId,
    listed: Option<Capabilities>,
    ceiling: Ceiling,
) -> Capabilities {
    let files = Capabilities::readonly(resid_graph::Family::Filesystem);
    let params = draft.operands_of_kind(function, Kind::Param);
    let file = params
        .into_iter()
        .find(|&param| draft.ty(param) == TypeId::FILE && !ceiling.allows.covers(files));
    let excess = lacking(ceiling.allows, listed.unwrap_or_default());
    let (blamed, excess, what) = match file {
        _ if excess != Capabilities::NONE => (
            written::annotations(draft, function, "requires")[0],
            excess,
            "asks for",
        ),
        Some(param) => (param, files, "takes a `File`, which needs"),
        None => return Capabilities::NONE,
    };
    let message = format!(
        "{} {what} `{}`, above its sandbox",
        describe(draft, function),
        written(excess)
    );
    let error = in_sandbox(draft, draft.coded("E0212", blamed, message), ceiling);
    draft.report(blamed, error);
    excess
}

fn in_sandbox(draft: &Draft, error: Diagnostic, ceiling: Ceiling) -> Diagnostic {
    let (who, hint) = match ceiling.is_of_package {
        true => (
            "the manifest allows this package",
            "widen the dependency's `capabilities` in resid.toml, and `grant` with it",
        ),
        false => (
            "this allows",
            "widen that list, or do this outside and pass in the result",
        ),
    };
    let allowed = match written(ceiling.allows) {
        list if list.is_empty() => format!("{who} nothing"),
        list => format!("{who} only `{list}`"),
    };
    error
        .related(draft.header_span(ceiling.set_by), allowed)
        .hint(hint)
}

//! Checks that each function, sandbox and region is granted all that it uses.

use super::calls::CallGraph;
use super::grants::{Ceiling, Grants, written};
use crate::checker::Checker;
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
struct Authority<'a> {
    calls: &'a CallGraph,
    grants: &'a Grants,
}

/// The families of `needs` that a grant does not cover, in the mode that is needed.
fn lacking(granted: Capabilities, needs: Capabilities) -> Capabilities {
    let each = needs
        .families()
        .map(|family| needs & Capabilities::readwrite(family));
    each.filter(|&need| !granted.covers(need))
        .fold(Capabilities::NONE, |all, need| all | need)
}

impl Checker<'_> {
    pub(super) fn check_authority(&mut self, roots: &[NodeId], calls: &CallGraph, grants: &Grants) {
        let authority = Authority { calls, grants };
        for &function in roots {
            if self.graph.op(function) == Op::Function
                && !grants.faulty.contains(&self.graph.origin(function))
            {
                self.check_function_authority(function, authority);
            }
        }
    }

    /// The uses in a body and its lambdas, in order. A region is one use, of its whole list.
    fn uses(&self, body: NodeId, authority: Authority) -> Vec<Use> {
        let (mut uses, mut pending) = (Vec::new(), vec![body]);
        while let Some(node) = pending.pop() {
            let calling = |&callee: &NodeId| Use {
                node,
                needs: authority.calls.need(callee),
                callee: Some(callee),
            };
            if let Some(list) = self.region_list(node, authority) {
                uses.push(Use {
                    node,
                    needs: list,
                    callee: None,
                });
                continue;
            }
            match self.graph.op(node) {
                Op::Builtin(builtin) => uses.push(Use {
                    node,
                    needs: builtin.capabilities(),
                    callee: None,
                }),
                Op::Call | Op::Sort { .. } => uses.extend(self.graph.def(node).iter().map(calling)),
                Op::Format => uses.extend(self.shows_behind(node).iter().map(calling)),
                Op::MakeClosure => pending.extend(self.graph.def(node)),
                _ => {}
            }
            pending.extend(self.graph.inputs(node).iter().rev());
        }
        uses.retain(|found| {
            found.needs != Capabilities::NONE || self.graph.op(found.node) == Op::Spawn
        });
        uses
    }

    /// The list of a `spawn` that the program wrote, unless that is faulty.
    fn region_list(&self, node: NodeId, authority: Authority) -> Option<Capabilities> {
        (self.graph.op(node) == Op::Spawn)
            .then(|| authority.grants.listed(self.graph.origin(node)))
            .flatten()
    }

    fn check_function_authority(&mut self, function: NodeId, authority: Authority) {
        let declared = self.graph.origin(function);
        let listed = authority.grants.listed(declared);
        let ceiling = authority.grants.ceilings.get(&declared).copied();
        let granted = listed
            .or(ceiling.map(|ceiling| ceiling.allows))
            .unwrap_or_default();
        let mut uses = self.uses(function, authority);
        if let Some(ceiling) = ceiling {
            let reported = self.check_against_ceiling(declared, listed, ceiling);
            uses.retain(|&found| self.is_under_ceiling(found, ceiling, reported, authority));
        }
        for &found in &uses {
            self.check_region(found, granted, authority);
        }
        uses.retain(|found| !granted.covers(found.needs) && self.graph.op(found.node) != Op::Spawn);
        // A copy runs its caller's instances, so the caller answers for them.
        if let Some(&first) = uses.first().filter(|_| declared == function) {
            let all = uses.iter().fold(granted, |all, found| all | found.needs);
            let missing = lacking(granted, first.needs);
            let message = format!(
                "{} is not granted `{}`",
                self.describe(function),
                written(missing)
            );
            let error = self.needy_use("E0219", first, missing, message, authority);
            let error = match listed {
                Some(_) => error.hint(format!("change its list to `@requires({})`", written(all))),
                None => error.hint(format!("add `@requires({})` before it", written(all))),
            };
            self.report(
                first.node,
                error.related(self.header_span(function), "in this function"),
            );
        }
    }

    fn describe(&self, function: NodeId) -> String {
        match self.graph.kind(function) {
            Kind::Test => format!("the test {}", self.quoted_name(function)),
            _ => self.quoted_name(function),
        }
    }

    /// Reports what a function's header asks beyond its sandbox, and gives that.
    fn check_against_ceiling(
        &mut self,
        function: NodeId,
        listed: Option<Capabilities>,
        ceiling: Ceiling,
    ) -> Capabilities {
        let files = Capabilities::readonly(resid_graph::Family::Filesystem);
        let params = self.operands_of_kind(function, Kind::Param);
        let file = params
            .into_iter()
            .find(|&param| self.ty(param) == TypeId::FILE && !ceiling.allows.covers(files));
        let excess = lacking(ceiling.allows, listed.unwrap_or_default());
        let (blamed, excess, what) = match file {
            _ if excess != Capabilities::NONE => (
                self.annotations(function, "requires")[0],
                excess,
                "asks for",
            ),
            Some(param) => (param, files, "takes a `File`, which needs"),
            None => return Capabilities::NONE,
        };
        let message = format!(
            "{} {what} `{}`, above its sandbox",
            self.describe(function),
            written(excess)
        );
        let error = self.in_sandbox(self.coded("E0212", blamed, message), ceiling);
        self.report(blamed, error);
        excess
    }

    /// Reports a use that the sandbox forbids, unless the function's header has been blamed for it.
    fn is_under_ceiling(
        &mut self,
        found: Use,
        ceiling: Ceiling,
        reported: Capabilities,
        authority: Authority,
    ) -> bool {
        let missing = lacking(ceiling.allows | reported, found.needs);
        if missing == Capabilities::NONE || self.graph.op(found.node) == Op::Spawn {
            return ceiling.allows.covers(found.needs) || self.graph.op(found.node) == Op::Spawn;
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
        let error = self.needy_use(code, found, missing, message, authority);
        self.report(found.node, self.in_sandbox(error, ceiling));
        false
    }

    fn in_sandbox(&self, error: Diagnostic, ceiling: Ceiling) -> Diagnostic {
        let allowed = match written(ceiling.allows) {
            list if list.is_empty() => "this allows nothing".to_owned(),
            list => format!("this allows only `{list}`"),
        };
        error
            .related(self.header_span(ceiling.set_by), allowed)
            .hint("widen that list, or do this outside and pass in the result")
    }

    /// If the use is a region, checks its list against its parent's grant, and its inside against its list.
    fn check_region(&mut self, region: Use, granted: Capabilities, authority: Authority) {
        if self.graph.op(region.node) != Op::Spawn {
            return;
        }
        let list = self.operand(region.node, 0);
        let excess = lacking(granted, region.needs);
        if excess != Capabilities::NONE {
            let error = self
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
            self.report(list, error);
        }
        for found in self.uses(self.graph.subject(region.node), authority) {
            let missing = lacking(region.needs, found.needs);
            if self.graph.op(found.node) == Op::Spawn {
                self.check_region(found, region.needs, authority);
            } else if missing != Capabilities::NONE {
                let code = if found.callee.is_some() {
                    "E0215"
                } else {
                    "E0214"
                };
                let error = self
                    .needy_use(
                        code,
                        found,
                        missing,
                        format!("the region is not granted `{}`", written(missing)),
                        authority,
                    )
                    .related(self.graph.span(list), "this is all that it has")
                    .hint(format!(
                        "write `spawn ({})`",
                        written(region.needs | missing)
                    ));
                self.report(found.node, error);
            }
        }
    }

    /// An error that blames a use, with the chain of calls that leads to the need.
    fn needy_use(
        &self,
        code: &'static str,
        found: Use,
        missing: Capabilities,
        message: String,
        authority: Authority,
    ) -> Diagnostic {
        let error = self
            .coded(code, found.node, message)
            .label(format!("this needs `{}`", written(missing)));
        match found.callee.filter(|_| self.explains_errors()) {
            Some(callee) => error.note(self.chain(callee, missing, authority)),
            None => error,
        }
    }

    fn chain(&self, mut function: NodeId, missing: Capabilities, authority: Authority) -> String {
        let mut text = self.quoted_name(function);
        let mut seen = FxHashSet::from_iter([function]);
        while seen.len() <= CHAIN_SHOWN {
            let joint = if seen.len() == 1 { "" } else { ", which" };
            let uses = self.uses(function, authority).into_iter();
            let mut relevant = uses.filter(|found| found.needs & missing != Capabilities::NONE);
            let Some(next) =
                relevant.find(|found| found.callee.is_none_or(|callee| !seen.contains(&callee)))
            else {
                return format!("{text}{joint} declares it in its `@requires`");
            };
            match (next.callee, self.graph.op(next.node)) {
                (Some(callee), _) => function = callee,
                (None, Op::Builtin(verb)) => {
                    return format!("{text}{joint} calls `{}`", verb.name());
                }
                (None, _) => return format!("{text}{joint} gives it to a region"),
            }
            text = format!("{text}{joint} calls {}", self.quoted_name(function));
            seen.insert(function);
        }
        format!("{text}, and so on")
    }
}

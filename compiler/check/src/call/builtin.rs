//! The functions that need no declaration: the table of builtins, and those that checking spells out.

use super::Site;
use super::arithmetic::Arithmetic;
use crate::behavior::Predeclared;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::types::Former;
use resid_graph::{Builtin, Kind, NodeId, Op, TypeId, Value};

#[derive(Clone, Copy)]
pub(super) enum Intrinsic {
    /// A row of the table that has a signature.
    Fixed(Builtin),
    Arithmetic(Arithmetic),
    Assert,
    /// With the start of its message.
    Abort(&'static str),
    /// A statement of this op over any value.
    Directive(Op),
    Sort,
    Builder(Former),
    /// The older builder, whose handle is the text so far.
    TextNew,
    TextAppend(Builtin, TypeId),
    TextAppendSlice,
    TextFinish,
    Expect,
}

const SPELLED_OUT: &[(&str, Intrinsic)] = &[
    ("assert", Intrinsic::Assert),
    ("rt_assert", Intrinsic::Assert),
    ("todo", Intrinsic::Abort("not yet implemented")),
    ("unimplemented", Intrinsic::Abort("not implemented")),
    ("known", Intrinsic::Directive(Op::RequireKnown)),
    ("rt_known", Intrinsic::Directive(Op::Discard)),
    ("comptime_print", Intrinsic::Directive(Op::ComptimePrint)),
    ("sort", Intrinsic::Sort),
    ("StrBuf", Intrinsic::Builder(Former::StrBuf)),
    ("BytesBuf", Intrinsic::Builder(Former::BytesBuf)),
    ("ListBuf", Intrinsic::Builder(Former::ListBuf)),
    ("str_sb_new", Intrinsic::TextNew),
    (
        "str_sb_append",
        Intrinsic::TextAppend(Builtin::Append, TypeId::STR),
    ),
    (
        "str_sb_append_cp",
        Intrinsic::TextAppend(Builtin::AppendChar, TypeId::INT),
    ),
    ("str_sb_append_slice", Intrinsic::TextAppendSlice),
    ("str_sb_finish", Intrinsic::TextFinish),
    ("expect", Intrinsic::Expect),
];

impl Intrinsic {
    /// What a call of this name with so many arguments is.
    pub fn named(name: &str, arguments: usize) -> Option<Self> {
        let spelled_out = SPELLED_OUT
            .iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, intrinsic)| intrinsic);
        spelled_out
            .or_else(|| Builtin::named(name).map(Self::Fixed))
            .or_else(|| Arithmetic::named(name, arguments).map(Self::Arithmetic))
    }

    /// The common names, for hints.
    pub fn names<'n>() -> impl Iterator<Item = &'n str> {
        let spelled_out = SPELLED_OUT.iter().map(|&(name, _)| name);
        spelled_out
            .chain(Builtin::callable().map(|builtin| builtin.name()))
            .chain(["abs", "min", "max", "clamp"])
    }
}

impl Checker<'_> {
    pub(super) fn call_intrinsic(&mut self, site: &Site, intrinsic: Intrinsic) -> NodeId {
        let node = site.node;
        let defined = match intrinsic {
            Intrinsic::Fixed(builtin) => self.fixed_builtin(site, builtin),
            Intrinsic::Arithmetic(arithmetic) => self.arithmetic(site, arithmetic),
            Intrinsic::Assert => self.assertion(site),
            Intrinsic::Abort(prefix) => self.unfinished(site, prefix),
            Intrinsic::Directive(op) => self.written_arguments(site).map(|[written]| {
                let value = self.closed(written);
                self.refuse_dropped_builder(value);
                self.define(node, op, TypeId::VOID, &[value])
            }),
            Intrinsic::Sort => self.sort(site),
            Intrinsic::Builder(former) => self
                .written_arguments(site)
                .map(|[]| self.new_builder(site, former)),
            Intrinsic::TextNew => self
                .written_arguments(site)
                .map(|[]| self.define_constant(node, TypeId::STR, Value::text(""))),
            Intrinsic::TextAppend(builtin, piece) => {
                let inputs = self.builtin_arguments(site, &[TypeId::STR, piece]);
                inputs.map(|inputs| self.define_builtin(node, builtin, TypeId::STR, &inputs))
            }
            Intrinsic::TextAppendSlice => self
                .builtin_arguments(site, &[TypeId::STR, TypeId::STR, TypeId::INT, TypeId::INT])
                .map(|inputs| {
                    let piece = self.builtin(node, Builtin::StrSlice, TypeId::STR, &inputs[1..]);
                    self.define_builtin(node, Builtin::Append, TypeId::STR, &[inputs[0], piece])
                }),
            Intrinsic::TextFinish => {
                let inputs = self.builtin_arguments(site, &[TypeId::STR]);
                inputs.map(|inputs| self.define(node, Op::Pass, TypeId::STR, &inputs))
            }
            Intrinsic::Expect => {
                let error = self.error(node, "`expect(..)` is not a value");
                Some(self.fail_call(
                    site,
                    error.hint("follow it with a matcher, as in `expect(v).toEqual(w)`"),
                ))
            }
        };
        defined.unwrap_or_else(|| self.faulty(node))
    }

    /// The arguments, not yet checked, if there are exactly so many.
    pub(super) fn written_arguments<const N: usize>(&mut self, site: &Site) -> Option<[NodeId; N]> {
        self.require_count(site, N)
            .then(|| site.arguments[..].try_into().ok())
            .flatten()
    }

    fn require_count(&mut self, site: &Site, wanted: usize) -> bool {
        if site.arguments.len() != wanted {
            self.fail_call(site, self.wrong_count(site, wanted, site.arguments.len()));
        }
        site.arguments.len() == wanted
    }

    /// Checks arguments against fixed types. Where a builtin takes a `Str`, a `Str(N)` will do.
    pub(super) fn builtin_arguments(
        &mut self,
        site: &Site,
        params: &[TypeId],
    ) -> Option<Vec<NodeId>> {
        self.require_count(site, params.len()).then_some(())?;
        Some(
            site.arguments
                .iter()
                .zip(params)
                .map(|(&written, &ty)| self.builtin_argument(written, ty))
                .collect(),
        )
    }

    pub(super) fn builtin_argument(&mut self, written: NodeId, ty: TypeId) -> NodeId {
        let value = self.expression(written, ty);
        match self.former(self.ty(value)) {
            Some(Former::Str) if ty == TypeId::STR => self.viewed_as(value, ty),
            _ => self.convert(value, ty),
        }
    }

    pub(super) fn fixed_builtin(&mut self, site: &Site, builtin: Builtin) -> Option<NodeId> {
        let signature = builtin
            .signature()
            .expect("programs call only builtins that have one");
        let params: Vec<_> = signature.params.iter().map(|&param| param.into()).collect();
        let inputs = self.builtin_arguments(site, &params)?;
        Some(self.define_builtin(site.node, builtin, signature.result.into(), &inputs))
    }

    /// `todo` and `unimplemented`, which end a path even if their argument is faulty.
    fn unfinished(&mut self, site: &Site, prefix: &str) -> Option<NodeId> {
        let message = match site.arguments[..] {
            [] => self.text(site.node, prefix),
            _ => {
                let detail = self.builtin_arguments(site, &[TypeId::STR])?[0];
                self.prefixed(site.node, prefix, detail)
            }
        };
        Some(self.define_builtin(site.node, Builtin::Abort, TypeId::VOID, &[message]))
    }

    fn prefixed(&mut self, at: NodeId, prefix: &str, detail: NodeId) -> NodeId {
        let prefix = self.text(at, &format!("{prefix}: "));
        self.helper(at, Op::Join, TypeId::STR, &[prefix, detail])
    }

    fn assertion(&mut self, site: &Site) -> Option<NodeId> {
        let node = site.node;
        let (mut condition, mut detail) = match site.arguments[..] {
            [written] => {
                let quoted = self.graph.source_text(written).to_owned();
                (self.condition(written), self.text(node, &quoted))
            }
            _ => self
                .builtin_arguments(site, &[TypeId::BOOL, TypeId::STR])
                .map(|inputs| (inputs[0], inputs[1]))?,
        };
        let mut temporaries = Temporaries::default();
        if !self.can_be_skipped(detail) {
            let held = [condition, detail].map(|value| self.hold(&mut temporaries, value));
            [condition, detail] = held.map(|variable| self.read(node, variable));
        }
        let (fails, message) = (
            self.not(node, condition),
            self.prefixed(node, "assertion failed", detail),
        );
        let abort = self.builtin(node, Builtin::Abort, TypeId::VOID, &[message]);
        if temporaries.0.is_empty() {
            return Some(self.define(node, Op::If, TypeId::VOID, &[fails, abort]));
        }
        let test = self.helper(node, Op::If, TypeId::VOID, &[fails, abort]);
        Some(self.define_after(node, temporaries, test))
    }

    /// Whether nobody can tell if a message was evaluated, so that only a failure need pay for it.
    fn can_be_skipped(&self, message: NodeId) -> bool {
        self.graph
            .descendants(message)
            .all(|node| match self.graph.op(node) {
                Op::Const | Op::Pass | Op::Field(_) | Op::Join => true,
                Op::Local => !self.is_builder(self.ty(node)),
                Op::Format => self.shows_behind(node).is_empty(),
                _ => false,
            })
    }

    fn sort(&mut self, site: &Site) -> Option<NodeId> {
        let (written, using) = match site.arguments[..] {
            [list, using] if self.graph.kind(using) == Kind::Using => (list, Some(using)),
            _ => (self.written_arguments::<1>(site)?[0], None),
        };
        let list = self.expression(written, site.expected);
        let list = self.settled_towards(list, site.expected);
        if self.former(self.ty(list)) != Some(Former::List) {
            if !self.any_faulty(&[list]) {
                self.report(
                    list,
                    self.error(
                        list,
                        format!("`sort` takes a list, not {}", self.quoted(self.ty(list))),
                    ),
                );
            }
            return None;
        }
        let list = self.plain_list(list);
        let need = Predeclared::Ord.of(self.arguments(self.ty(list))[0]);
        let replaced = self.chosen_for(site.node, &need, 0, using)?;
        let reverse = replaced.as_ref().is_some_and(|replaced| replaced.reverse);
        let comparator = self.function_for(site.node, &need, 0, replaced.as_ref());
        self.graph.set_def(site.node, comparator);
        Some(self.define(site.node, Op::Sort { reverse }, self.ty(list), &[list]))
    }
}

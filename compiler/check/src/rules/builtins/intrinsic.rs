//! The functions that need no declaration: the table of builtins, and those that checking spells out.

use super::arithmetic::{self, Arithmetic};
use super::builder;
use crate::builders;
use crate::declared::need::Predeclared;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::errors::listed;
use crate::instances::shows::Shows;
use crate::instances::using;
use crate::names::uncovered;
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::types::former::Former;
use crate::values::convert;
use resid_graph::{Builtin, Family, Kind, NodeId, Op, Simple, TypeId, Value};

#[derive(Clone, Copy)]
pub(crate) enum Intrinsic {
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
    /// Pushes what this builtin gives for the further arguments on a builder of bytes.
    BytesAppend(Builtin),
    Expect,
}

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
    (
        "resid_bytes_append",
        Intrinsic::BytesAppend(Builtin::BytesRange),
    ),
    (
        "resid_bytes_append_str",
        Intrinsic::BytesAppend(Builtin::BytesOfStr),
    ),
    ("expect", Intrinsic::Expect),
];

pub(crate) fn call(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    intrinsic: Intrinsic,
) -> NodeId {
    let node = site.node;
    let defined = match intrinsic {
        Intrinsic::Fixed(builtin) => fixed_builtin(draft, operands, site, builtin),
        Intrinsic::Arithmetic(arithmetic) => arithmetic::call(draft, operands, site, arithmetic),
        Intrinsic::Assert => assertion(draft, operands, site),
        Intrinsic::Abort(prefix) => unfinished(draft, operands, site, prefix),
        Intrinsic::Directive(op) => {
            site::written_arguments(draft, operands, site).map(|[written]| {
                let value = operands.closed(draft, written);
                builders::refuse_dropped(draft, value);
                draft.define(node, op, TypeId::VOID, &[value])
            })
        }
        Intrinsic::Sort => sort(draft, operands, site),
        Intrinsic::Builder(former) => site::written_arguments(draft, operands, site)
            .map(|[]| builder::new(draft, site, former)),
        Intrinsic::TextNew => site::written_arguments(draft, operands, site)
            .map(|[]| emit::define_constant(draft, node, TypeId::STR, Value::text(""))),
        Intrinsic::TextAppend(builtin, piece) => {
            let inputs = site::builtin_arguments(draft, operands, site, &[TypeId::STR, piece]);
            inputs.map(|inputs| emit::define_builtin(draft, node, builtin, TypeId::STR, &inputs))
        }
        Intrinsic::TextAppendSlice => site::builtin_arguments(
            draft,
            operands,
            site,
            &[TypeId::STR, TypeId::STR, TypeId::INT, TypeId::INT],
        )
        .map(|inputs| {
            let piece = emit::builtin(draft, node, Builtin::StrSlice, TypeId::STR, &inputs[1..]);
            emit::define_builtin(
                draft,
                node,
                Builtin::Append,
                TypeId::STR,
                &[inputs[0], piece],
            )
        }),
        Intrinsic::TextFinish => {
            let inputs = site::builtin_arguments(draft, operands, site, &[TypeId::STR]);
            inputs.map(|inputs| draft.define(node, Op::Pass, TypeId::STR, &inputs))
        }
        Intrinsic::BytesAppend(source) => append_bytes(draft, operands, site, source),
        Intrinsic::Expect => {
            let error = draft.error(node, "`expect(..)` is not a value");
            Some(site::fail_call(
                draft,
                operands,
                site,
                error.hint("follow it with a matcher, as in `expect(v).toEqual(w)`"),
            ))
        }
    };
    defined.unwrap_or_else(|| draft.faulty(node))
}

fn fixed_builtin(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    builtin: Builtin,
) -> Option<NodeId> {
    let signature = builtin
        .signature()
        .expect("programs call only builtins that have one");
    site::require_count(draft, operands, site, signature.params.len()).then_some(())?;
    let arguments = site.arguments.iter().zip(signature.params);
    let inputs =
        arguments.map(|(&written, &param)| fixed_argument(draft, operands, written, param));
    let inputs = Vec::from_iter(inputs);
    let result = draft.types.simple(signature.result);
    Some(emit::define_builtin(
        draft, site.node, builtin, result, &inputs,
    ))
}

fn fixed_argument(
    draft: &mut Draft,
    operands: &mut impl Operands,
    written: NodeId,
    param: Simple,
) -> NodeId {
    let usual = draft.types.simple(param);
    let Some(other) = param.alternative().map(|other| draft.types.simple(other)) else {
        return site::builtin_argument(draft, operands, written, usual);
    };
    // To a call the expected type is only a hint, but it would bind the elements of a literal.
    let is_call = matches!(draft.graph.kind(written), Kind::Call | Kind::MCall);
    let expected = if is_call { usual } else { draft.types.hole };
    let value = operands.expression(draft, written, expected);
    match draft.ty(value) == other {
        true => value,
        false => site::passed_to_builtin(draft, value, usual),
    }
}

fn append_bytes(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    source: Builtin,
) -> Option<NodeId> {
    let signature = source.signature().expect("a source of bytes has one");
    let list = draft.types.simple(signature.result);
    let byte = draft.types.arguments(list);
    let builder = draft.types.form(Former::ListBuf, &byte);
    let mut params = vec![builder];
    params.extend(
        signature
            .params
            .iter()
            .map(|&param| draft.types.simple(param)),
    );
    let inputs = site::builtin_arguments(draft, operands, site, &params)?;
    let bytes = emit::builtin(draft, site.node, source, list, &inputs[1..]);
    let op = Op::Builtin(Builtin::ListConcat);
    Some(draft.define(site.node, op, builder, &[inputs[0], bytes]))
}

pub(crate) fn call_provider(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    provider: NodeId,
    family: Family,
) -> NodeId {
    let name = format!("{}.{}", family.name(), draft.graph.name_text(site.node));
    if let Some(builtin) = Builtin::named(&name) {
        return fixed_builtin(draft, operands, site, builtin).unwrap_or(site.node);
    }
    let error = uncovered::reserved_name(draft, provider, family.name()).unwrap_or_else(|| {
        let verbs = || {
            Builtin::callable()
                .filter(|verb| verb.family() == Some(family))
                .map(Builtin::name)
        };
        let error = draft.error(site.node, format!("unknown provider verb `{name}`"));
        if matches!(family, Family::Network | Family::Terminal) {
            return error.hint(format!("it has only plain functions: {}", listed(verbs())));
        }
        draft.errors.with_near_name(
            error.hint(format!("it has {}", listed(verbs()))),
            &name,
            verbs(),
        )
    });
    site::fail_call(draft, operands, site, error)
}

/// `todo` and `unimplemented`, which end a path even if their argument is faulty.
fn unfinished(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    prefix: &str,
) -> Option<NodeId> {
    let message = match site.arguments[..] {
        [] => emit::text(draft, site.node, prefix),
        _ => {
            let detail = site::builtin_arguments(draft, operands, site, &[TypeId::STR])?[0];
            prefixed(draft, site.node, prefix, detail)
        }
    };
    Some(emit::define_builtin(
        draft,
        site.node,
        Builtin::Abort,
        TypeId::VOID,
        &[message],
    ))
}

fn prefixed(draft: &mut Draft, at: NodeId, prefix: &str, detail: NodeId) -> NodeId {
    let prefix = emit::text(draft, at, &format!("{prefix}: "));
    emit::helper(draft, at, Op::Join, TypeId::STR, &[prefix, detail])
}

fn assertion(draft: &mut Draft, operands: &mut impl Operands, site: &Site) -> Option<NodeId> {
    let node = site.node;
    let (mut condition, mut detail) = match site.arguments[..] {
        [written] => {
            let quoted = draft.graph.source_text(written).to_owned();
            (
                operands.condition(draft, written),
                emit::text(draft, node, &quoted),
            )
        }
        _ => site::builtin_arguments(draft, operands, site, &[TypeId::BOOL, TypeId::STR])
            .map(|inputs| (inputs[0], inputs[1]))?,
    };
    let mut temporaries = Temporaries::default();
    if !can_be_skipped(draft, operands.dispatch().shows, detail) {
        let held = [condition, detail].map(|value| emit::hold(draft, &mut temporaries, value));
        [condition, detail] = held.map(|variable| emit::read(draft, node, variable));
    }
    let (fails, message) = (
        emit::not(draft, node, condition),
        prefixed(draft, node, "assertion failed", detail),
    );
    let abort = emit::builtin(draft, node, Builtin::Abort, TypeId::VOID, &[message]);
    if temporaries.0.is_empty() {
        return Some(draft.define(node, Op::If, TypeId::VOID, &[fails, abort]));
    }
    let test = emit::helper(draft, node, Op::If, TypeId::VOID, &[fails, abort]);
    Some(emit::define_after(draft, node, temporaries, test))
}

/// Whether nobody can tell if a message was evaluated, so that only a failure need pay for it.
fn can_be_skipped(draft: &Draft, shows: &Shows, message: NodeId) -> bool {
    draft
        .graph
        .descendants(message)
        .all(|node| match draft.graph.op(node) {
            Op::Const | Op::Pass | Op::Field(_) | Op::Join => true,
            Op::Local => !draft.types.is_builder(draft.ty(node)),
            Op::Format => shows.behind(draft.graph, node).is_empty(),
            _ => false,
        })
}

fn sort(draft: &mut Draft, operands: &mut impl Operands, site: &Site) -> Option<NodeId> {
    let (written, using) = match site.arguments[..] {
        [list, using] if draft.graph.kind(using) == Kind::Using => (list, Some(using)),
        _ => (
            site::written_arguments::<1>(draft, operands, site)?[0],
            None,
        ),
    };
    let list = operands.expression(draft, written, site.expected);
    let list = convert::settled_towards(draft, list, site.expected);
    if draft.types.former(draft.ty(list)) != Some(Former::List) {
        if !draft.any_faulty(&[list]) {
            draft.report(
                list,
                draft.error(
                    list,
                    format!("`sort` takes a list, not {}", draft.quoted(draft.ty(list))),
                ),
            );
        }
        return None;
    }
    let list = emit::plain_list(draft, list);
    let need = Predeclared::Ord.of(draft.types.arguments(draft.ty(list))[0]);
    let replaced = using::chosen_for(draft, &mut operands.dispatch(), site.node, &need, 0, using)?;
    let reverse = replaced.as_ref().is_some_and(|replaced| replaced.reverse);
    let comparator =
        operands
            .dispatch()
            .function_for(draft, site.node, &need, 0, replaced.as_ref());
    draft.graph.set_def(site.node, comparator);
    Some(draft.define(site.node, Op::Sort { reverse }, draft.ty(list), &[list]))
}

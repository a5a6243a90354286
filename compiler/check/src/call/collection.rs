//! The methods of text, lists, maps and sets that no verb or user function can hide.

use super::Site;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::types::Former;
use resid_graph::{Builtin, NodeId, Op, TypeId};

pub(super) const LIST_METHODS: &[&str] = &[
    "len", "concat", "with", "fill", "grow", "contains", "reverse", "sum",
];
pub(super) const MAP_METHODS: &[&str] = &[
    "len", "get", "insert", "remove", "contains", "keys", "values",
];
pub(super) const SET_METHODS: &[&str] = &[
    "len",
    "insert",
    "remove",
    "contains",
    "to_list",
    "union",
    "intersection",
    "difference",
];

impl Checker<'_> {
    /// Checks a call of a method that the receiver's type has built in, if it has one of this name.
    pub(super) fn own_method(&mut self, site: &Site, receiver: NodeId) -> Option<NodeId> {
        let (node, ty) = (site.node, self.ty(receiver));
        let former = self.former(ty)?;
        match self.name(node).as_str() {
            _ if self.is_builder(ty) => self.builder_method(site, receiver, former),
            "concat" if former == Former::List => Some(self.concat(site, receiver).unwrap_or(node)),
            "capacity" if self.capacity(ty).is_some() => Some(self.capacity_method(site, receiver)),
            _ => self.plain_method(site, receiver),
        }
    }

    /// A method that is one builtin. What the receiver's type leaves open, as in `[].grow(n, false)`,
    /// comes from the expected type and then from the arguments.
    fn plain_method(&mut self, site: &Site, receiver: NodeId) -> Option<NodeId> {
        let node = site.node;
        let ty = self.filled(self.ty(receiver), site.expected);
        let (builtin, params, _) = self.method_types(node, ty)?;
        let arguments = match builtin {
            Builtin::ListWith => self
                .written_arguments(site)
                .map(|[at, value]| vec![self.integer(at), self.converted(value, params[1])]),
            _ => self.builtin_arguments(site, &params),
        };
        let Some(arguments) = arguments else {
            self.close(receiver);
            return Some(node);
        };
        let implied = self.receiver_implied_by(builtin, ty, &arguments);
        let ty = self.filled(ty, implied);
        self.settled_towards(receiver, ty);

        let (_, params, result) = self.method_types(node, self.ty(receiver))?;
        let mut inputs = vec![match builtin {
            Builtin::StrLen | Builtin::ByteLen => self.viewed_as(receiver, TypeId::STR),
            _ => receiver,
        }];
        if let (Builtin::ListWith, &[index, value]) = (builtin, &arguments[..]) {
            inputs.extend([index, self.require(value, params[1])]);
            return Some(self.define_indexing(node, builtin, result, inputs));
        }
        for (argument, param) in arguments.into_iter().zip(params) {
            inputs.push(self.require(argument, param));
        }
        Some(self.define_builtin(node, builtin, result, &inputs))
    }

    /// The builtin, the further parameters and the result of the method that `call` names.
    fn method_types(&mut self, call: NodeId, ty: TypeId) -> Option<(Builtin, Vec<TypeId>, TypeId)> {
        let (args, int, bool) = (self.arguments(ty), TypeId::INT, TypeId::BOOL);
        let is_fixed = self.capacity(ty).is_some();
        Some(match (self.former(ty)?, self.name(call).as_str()) {
            (Former::Str, "len") => (Builtin::StrLen, vec![], int),
            (Former::Bytes, "len") => (Builtin::ByteLen, vec![], int),
            (Former::List, "len") => (Builtin::ListLen, vec![], int),
            (Former::List, "with") => (Builtin::ListWith, vec![int, args[0]], ty),
            (Former::List, "fill") => (Builtin::ListFill, vec![int, int, args[0]], ty),
            (Former::List, "grow") if !is_fixed => (Builtin::ListGrow, vec![int, args[0]], ty),
            (Former::Map | Former::Set, "len") => (Builtin::MapLen, vec![], int),
            (Former::Map | Former::Set, "contains") => (Builtin::MapContains, vec![args[0]], bool),
            (Former::Map | Former::Set, "insert") => (Builtin::MapInsert, args, ty),
            (Former::Map | Former::Set, "remove") => (Builtin::MapRemove, vec![args[0]], ty),
            (Former::Map, "get") => (Builtin::MapGet, vec![args[0]], self.option(args[1])),
            (Former::Map, "keys") | (Former::Set, "to_list") => (
                Builtin::MapKeys,
                vec![],
                self.form(Former::List, &args[..1]),
            ),
            (Former::Map, "values") => (
                Builtin::MapValues,
                vec![],
                self.form(Former::List, &args[1..]),
            ),
            (Former::Set, "union") => (Builtin::SetUnion, vec![ty], ty),
            (Former::Set, "intersection") => (Builtin::SetIntersection, vec![ty], ty),
            (Former::Set, "difference") => (Builtin::SetDifference, vec![ty], ty),
            _ => return None,
        })
    }

    /// What a method's arguments say about the type of its receiver.
    fn receiver_implied_by(
        &mut self,
        builtin: Builtin,
        ty: TypeId,
        arguments: &[NodeId],
    ) -> TypeId {
        let mut given: Vec<_> = arguments.iter().map(|&value| self.ty(value)).collect();
        given.retain(|&given| given != TypeId::VOID && !self.is_builder(given));
        if given.len() < arguments.len() {
            return ty;
        }
        match (builtin, self.former(ty), &given[..]) {
            (Builtin::SetUnion | Builtin::SetIntersection | Builtin::SetDifference, _, &[set]) => {
                set
            }
            (_, Some(former @ (Former::List | Former::Set)), &[.., element]) => {
                self.form(former, &[element])
            }
            (_, Some(Former::Map), &[key]) => self.form(Former::Map, &[key, self.hole]),
            (_, Some(Former::Map), &[key, value]) => self.form(Former::Map, &[key, value]),
            _ => ty,
        }
    }

    fn capacity_method(&mut self, site: &Site, receiver: NodeId) -> NodeId {
        let (Some([]), Some(capacity)) = (
            self.written_arguments(site),
            self.capacity(self.ty(receiver)),
        ) else {
            return site.node;
        };
        let steps = Temporaries(vec![self.discarded(receiver)]);
        let capacity = self.capacity_value(site.node, capacity);
        self.define_after(site.node, steps, capacity)
    }

    fn concat(&mut self, site: &Site, receiver: NodeId) -> Option<NodeId> {
        let [written] = self.written_arguments(site)?;
        let element = self.arguments(self.ty(receiver))[0];
        let plain = self.form(Former::List, &[element]);
        let plain = self.filled(plain, site.expected);
        let more = self.converted(written, plain);
        let list = self.settled_towards(receiver, self.ty(more));
        let list = self.plain_list(list);
        let more = self.settled_towards(more, self.ty(list));
        let (builtin, more) = match (self.graph.op(more), self.graph.inputs(more)) {
            // `xs.concat([x])` is how programs append, so it must not build a list each time.
            (Op::List, &[only]) => {
                self.define(more, Op::None, self.ty(more), &[]);
                (Builtin::ListPush, only)
            }
            _ => (Builtin::ListConcat, more),
        };
        Some(self.define_builtin(site.node, builtin, self.ty(list), &[list, more]))
    }
}

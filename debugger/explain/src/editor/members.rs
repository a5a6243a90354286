//! What can be named at a cursor, and after a point there. The text at the cursor need not be in the graph.

use resid_graph::{Builtin, Graph, Kind, NodeId, Span, Step, Type, TypeId};

use super::declaration::{Declaration, Sort};
use super::scope::variables_at;
use super::tree::{items, path_to};

/// The built-in methods that give their receiver's type.
const KEEPING_TYPE: [&str; 12] = [
    "concat",
    "with",
    "fill",
    "grow",
    "reverse",
    "insert",
    "remove",
    "union",
    "intersection",
    "difference",
    "push",
    "push_char",
];

/// The type before the point, if the cursor is in the name of a field or a method.
pub fn subject_at(graph: &Graph, cursor: Span) -> Option<TypeId> {
    let member = *path_to(graph, cursor).last()?;
    let is_member = matches!(graph.kind(member), Kind::Field | Kind::MCall);
    let subject = graph.operands(member).first().filter(|_| is_member)?;
    Some(graph.ty(*subject)).filter(|&ty| ty != TypeId::NONE)
}

/// The declarations in scope at a cursor.
pub struct Surroundings<'g> {
    graph: &'g Graph,
    /// The innermost variable first, and the top-level ones last.
    pub in_scope: Vec<Declaration<'g>>,
}

impl<'g> Surroundings<'g> {
    /// `visible` has the top-level declarations that the cursor's file sees.
    pub fn at(graph: &'g Graph, cursor: Span, visible: &[NodeId]) -> Self {
        let firsts = items(graph, cursor.file).into_iter();
        let firsts = firsts.filter_map(|item| graph.operands(item).first().copied());
        let aliases = firsts.filter(|&first| graph.kind(first) == Kind::Alias);
        let nodes = variables_at(graph, cursor)
            .into_iter()
            .chain(aliases)
            .chain(visible.iter().copied());
        let in_scope = nodes.map(|node| Declaration::of(graph, node)).collect();
        Self { graph, in_scope }
    }

    /// The innermost declaration of a name, among those of these sorts.
    pub fn named(&self, name: &str, sorts: &[Sort]) -> Option<Declaration<'g>> {
        let mut all = self.in_scope.iter().copied();
        all.find(|it| it.name() == name && sorts.contains(&it.sort()))
    }

    /// The type of an expression, as far as names and declared results tell it.
    pub fn type_of(&self, steps: &[Step]) -> Option<TypeId> {
        let (graph, types) = (self.graph, &self.graph.types);
        let declared = |name, sort| Some(graph.ty(self.named(name, &[sort])?.node));
        let mut ty = TypeId::NONE;
        for step in steps {
            ty = match step {
                Step::Text => TypeId::STR,
                Step::Name(name) => declared(name, Sort::Variable)?,
                Step::Call(name) => {
                    declared(name, Sort::Function).or_else(|| self.builtin_result(name))?
                }
                Step::Index => types.element(ty)?,
                Step::Field(name) => {
                    let concrete = types.fields(ty).iter().find(|field| field.name == *name);
                    let open = || self.fields_of(ty).into_iter().find(|it| it.name() == name);
                    concrete
                        .map(|it| it.ty)
                        .or_else(|| Some(graph.ty(open()?.node)))?
                }
                Step::Method(name) => (self.result_elsewhere(ty, name))
                    .or_else(|| declared(name, Sort::Function))
                    .or(KEEPING_TYPE.contains(&name.as_str()).then_some(ty))?,
            };
        }
        Some(ty).filter(|&ty| ty != TypeId::NONE)
    }

    /// The fields of a declared record.
    pub fn fields_of(&self, ty: TypeId) -> Vec<Declaration<'g>> {
        let Type::Named {
            declaration: Some(record),
            ..
        } = self.graph.types[ty]
        else {
            return Vec::new();
        };
        let mut members = Declaration::of(self.graph, record).members();
        members.retain(|member| member.sort() == Sort::Field);
        members
    }

    /// The functions and verbs whose first parameter may take this type.
    pub fn taking(&self, ty: TypeId) -> Vec<Declaration<'g>> {
        let types = &self.graph.types;
        let head = |ty| types.text(ty).split('(').next().map(str::to_owned);
        let takes = |parameter: &Declaration| {
            let wanted = self.graph.ty(parameter.node);
            let is_open = |part: TypeId| matches!(types[part], Type::Open { .. });
            let parts = types[wanted].arguments();
            match parts.is_empty() {
                true => wanted == ty || is_open(wanted),
                false => wanted == ty || parts.into_iter().any(is_open) && head(wanted) == head(ty),
            }
        };
        let all = self.in_scope.iter().copied();
        all.filter(|it| it.parameters().first().is_some_and(takes))
            .collect()
    }

    fn builtin_result(&self, name: &str) -> Option<TypeId> {
        let types = &self.graph.types;
        let (lead, _) = Builtin::named(name)?.written()?;
        let result = lead.strip_suffix(name)?.trim_end();
        types.ids().find(|&ty| types.text(ty) == result)
    }

    /// What the method gives where the program already calls it on this type.
    fn result_elsewhere(&self, receiver: TypeId, method: &str) -> Option<TypeId> {
        let graph = self.graph;
        let name = graph.find_name(method)?;
        let call = graph.ids().find(|&node| {
            graph.name(node) == Some(name)
                && graph.kind(node) == Kind::MCall
                && graph
                    .operands(node)
                    .first()
                    .is_some_and(|&it| graph.ty(it) == receiver)
        });
        Some(graph.ty(call?)).filter(|&ty| ty != TypeId::NONE)
    }
}

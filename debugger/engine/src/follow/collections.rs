//! Says from which of its inputs an operation on lists, maps or sets, or a `min` or the like, has
//! taken a part.

use resid_graph::{Builtin, NodeId, Op, Value};

use super::path::{Path, Selector};
use super::scope::Scope;

/// Where a part of an operation's result comes from.
pub(super) enum Taken {
    /// It is this part of this input.
    From(NodeId, Path),
    /// The operation made it.
    New,
}

/// Nothing, if a value that decides it cannot be had.
pub(super) fn taken(scope: &Scope, node: NodeId, path: Path) -> Option<Taken> {
    let graph = scope.atlas.graph;
    match (graph.op(node), path.first().cloned()) {
        (Op::Builtin(Builtin::ListIndex), _) => {
            let access = graph.access(node);
            let index = Selector::Index(scope.integer(access.key)?);
            Some(Taken::From(access.collection, path.behind(index)))
        }
        (Op::Builtin(Builtin::MapGet), first) => {
            if first.is_none() && scope.variant(node)? != resid_graph::SUCCESS_VARIANT {
                return Some(Taken::New);
            }
            let access = graph.access(node);
            let key = Selector::Key(scope.value(access.key)?);
            Some(Taken::From(access.collection, path.rest().behind(key)))
        }
        (Op::Builtin(Builtin::Min | Builtin::Max | Builtin::Clamp), _) => {
            // Each keeps its earlier input at a tie.
            let (result, mut inputs) = (scope.value(node)?, graph.inputs(node).iter());
            let kept = inputs.find(|&&input| scope.value(input).as_ref() == Some(&result));
            Some(Taken::From(*kept?, path))
        }
        (_, Some(Selector::Index(index))) => element(scope, node, index, path.rest()),
        (_, Some(Selector::Key(key))) => entry(scope, node, key, path.rest()),
        _ => Some(Taken::New),
    }
}

fn element(scope: &Scope, node: NodeId, index: i64, rest: Path) -> Option<Taken> {
    use Builtin::{ListConcat, ListFill, ListGrow, ListPush, ListReverse, ListSlice, ListWith};
    let graph = scope.atlas.graph;
    let of = |list, index| Taken::From(list, rest.clone().behind(Selector::Index(index)));
    let stored_if = |is_stored, stored, list| match is_stored {
        true => Taken::From(stored, rest.clone()),
        false => of(list, index),
    };
    // A large list is moved into its update, and then only the result still has a length.
    let length_before = |list, added: &dyn Fn() -> Option<i64>| {
        (scope.length(list)).or_else(|| Some(scope.length(node)? - added()?))
    };
    Some(match (graph.op(node), graph.inputs(node)) {
        (Op::List, elements) => Taken::From(*elements.get(index as usize)?, rest.clone()),
        (Op::Builtin(ListWith), &[list, at, stored]) => {
            stored_if(scope.integer(at)? == index, stored, list)
        }
        (Op::Builtin(ListPush), &[list, stored]) => {
            stored_if(index >= length_before(list, &|| Some(1))?, stored, list)
        }
        (Op::Builtin(ListGrow), &[list, count, stored]) => {
            let length = length_before(list, &|| scope.integer(count))?;
            stored_if(index >= length, stored, list)
        }
        (Op::Builtin(ListFill), &[list, from, count, stored]) => {
            let (from, count) = (scope.integer(from)?, scope.integer(count)?);
            let filled = from..from.saturating_add(count);
            stored_if(filled.contains(&index), stored, list)
        }
        (Op::Builtin(ListConcat), &[front, back]) => {
            match length_before(front, &|| scope.length(back))? {
                length if index < length => of(front, index),
                length => of(back, index - length),
            }
        }
        (Op::Builtin(ListSlice), &[list, from, _]) => {
            of(list, scope.integer(from)?.max(0).checked_add(index)?)
        }
        (Op::Builtin(ListReverse), &[list]) => of(list, scope.length(list)? - 1 - index),
        (Op::Builtin(Builtin::MapValues), &[map]) => {
            let Value::Map(entries) = &scope.value(map)? else {
                return None;
            };
            let (key, _) = entries.iter().nth(index as usize)?;
            Taken::From(map, rest.clone().behind(Selector::Key(key.clone())))
        }
        (Op::Sort { reverse }, &[list]) => {
            let (sorted, given) = (scope.value(node)?, scope.value(list)?);
            let wanted = sorted.parts().get(index as usize)?;
            let places = |list: &Value| -> Vec<usize> {
                let parts = list.parts().iter().enumerate();
                Vec::from_iter(parts.filter(|(_, it)| *it == wanted).map(|(at, _)| at))
            };
            // Sorting is stable, so equal elements keep their order.
            let rank = places(&sorted).binary_search(&(index as usize)).ok()?;
            let before = places(&given);
            let place = before.get(rank).filter(|_| !reverse || before.len() == 1)?;
            of(list, *place as i64)
        }
        _ => Taken::New,
    })
}

fn entry(scope: &Scope, node: NodeId, key: Value, rest: Path) -> Option<Taken> {
    use Builtin::{MapInsert, MapRemove, SetDifference, SetIntersection, SetUnion};
    let graph = scope.atlas.graph;
    let of = |map| Taken::From(map, rest.clone().behind(Selector::Key(key.clone())));
    Some(match (graph.op(node), graph.inputs(node)) {
        (op @ (Op::Map | Op::Set), inputs) => {
            for entry in inputs.rchunks(if op == Op::Map { 2 } else { 1 }) {
                if scope.value(*entry.first()?)? == key {
                    return Some(Taken::From(*entry.last()?, rest));
                }
            }
            return None;
        }
        (Op::Builtin(MapInsert), &[map, at, ref stored @ ..]) => match scope.value(at)? == key {
            true => Taken::From(*stored.first().unwrap_or(&at), rest.clone()),
            false => of(map),
        },
        (Op::Builtin(MapRemove | SetDifference | SetIntersection), &[map, _]) => of(map),
        (Op::Builtin(SetUnion), &[left, right]) => {
            let Value::Map(elements) = &scope.value(left)? else {
                return None;
            };
            let found = elements.get(graph.types.keys(graph.ty(left)), &key);
            of(if found.is_some() { left } else { right })
        }
        _ => Taken::New,
    })
}

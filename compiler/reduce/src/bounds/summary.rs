//! What is known about some values, in a form that outlives their path: at a call, a return or a join.
//!
//! A value is summed up by its *measures*: itself if it is an integer, its length, or those of its
//! fields. A summary has a range for each, and orders among them and some *anchors*: measures that
//! both sides of the call or the join can name.

use super::ledger::{Ledger, Part, Term};
use crate::interval;
use resid_graph::{Graph, Range, Type, TypeId, Value};

/// Records are looked into this many levels deep, and only so far along.
const RECORD_LEVELS: usize = 2;
const FIELDS_LOOKED_AT: usize = 16;
const MEASURES_PER_TYPE: usize = 8;
/// Only so many of the first measures, and of the first anchors, are ordered.
const ORDERED: usize = 10;

/// An integer within a value.
pub struct Measure {
    path: Vec<Part>,
    pub possible: Range,
}

/// The measures of each type.
pub struct Measures(Vec<Vec<Measure>>);

impl Measures {
    pub fn new(graph: &Graph) -> Self {
        let types = graph.types.ids();
        let of_type = |ty| {
            let mut found = Vec::new();
            find_measures(graph, ty, &mut Vec::new(), &mut found);
            found
        };
        Self(types.map(of_type).collect())
    }

    pub fn of(&self, ty: TypeId) -> &[Measure] {
        &self.0[ty.index()]
    }

    /// The term of each measure of a value.
    pub fn read(&self, ledger: &mut Ledger, ty: TypeId, value: Term) -> Vec<Term> {
        let read = |measure: &Measure| match measure.path.split_last() {
            None => value,
            Some((&last, above)) => {
                let holder = descend(ledger, value, above);
                ledger.part(holder, last, Some(measure.possible))
            }
        };
        self.of(ty).iter().map(read).collect()
    }

    /// A new value whose measures are these terms.
    pub fn build(&self, ledger: &mut Ledger, ty: TypeId, terms: &[Term]) -> Term {
        let value = ledger.unknown(None);
        for (measure, &term) in self.of(ty).iter().zip(terms) {
            let Some((&last, above)) = measure.path.split_last() else {
                return term;
            };
            let holder = descend(ledger, value, above);
            ledger.set_part(holder, last, term);
        }
        value
    }

    /// The term of a known value.
    pub fn constant(&self, ledger: &mut Ledger, ty: TypeId, value: &Value) -> Term {
        let term = |measure: &Measure| match measured(value, &measure.path) {
            Some(number) => Term::constant(number),
            None => ledger.number(measure.possible),
        };
        let terms = Vec::from_iter(self.of(ty).iter().map(term));
        self.build(ledger, ty, &terms)
    }
}

fn find_measures(graph: &Graph, ty: TypeId, path: &mut Vec<Part>, found: &mut Vec<Measure>) {
    if found.len() == MEASURES_PER_TYPE {
        return;
    }
    if let Some(possible) = interval::of_type(graph, ty) {
        let path = path.clone();
        found.push(Measure { path, possible });
    } else if let Type::List(..) | Type::ListBuf(..) | Type::Str(_) = graph.types[ty] {
        found.push(Measure {
            path: [path, &[Part::Length][..]].concat(),
            possible: Range::ANY_LENGTH,
        });
    } else if path.len() < RECORD_LEVELS {
        for (index, field) in (0..).zip(graph.types.fields(ty)).take(FIELDS_LOOKED_AT) {
            path.push(Part::Field(index));
            find_measures(graph, field.ty, path, found);
            path.pop();
        }
    }
}

fn descend(ledger: &mut Ledger, value: Term, path: &[Part]) -> Term {
    let parts = path.iter();
    parts.fold(value, |whole, &part| ledger.part(whole, part, None))
}

/// The length of text is left unknown, as counting it takes time.
fn measured(value: &Value, path: &[Part]) -> Option<i128> {
    match (path, value) {
        ([], _) => value.to_i128(),
        ([Part::Length], Value::List(items)) => Some(items.len() as i128),
        ([Part::Field(index), rest @ ..], _) => measured(value.parts().get(*index as usize)?, rest),
        _ => None,
    }
}

/// How one measure stands to another, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Less,
    AtMost,
    Unknown,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Summary {
    ranges: Vec<Range>,
    /// One for each of `pairs`.
    orders: Vec<Order>,
}

/// The terms that are ordered, anchors first, and the number of anchors among them.
fn ordered(anchors: &[Term], own: &[Term]) -> (Vec<Term>, usize) {
    let [anchors, own] = [anchors, own].map(|terms| &terms[..terms.len().min(ORDERED)]);
    match own {
        [] => (Vec::new(), 0),
        _ => ([anchors, own].concat(), anchors.len()),
    }
}

/// Each two positions among so many that are not both of anchors.
fn pairs(count: usize, anchors: usize) -> impl Iterator<Item = (usize, usize)> {
    let all = (0..count).flat_map(move |lesser| (0..count).map(move |greater| (lesser, greater)));
    all.filter(move |&(lesser, greater)| lesser != greater && lesser.max(greater) >= anchors)
}

impl Summary {
    /// What the ledger knows about some measures.
    pub fn of(ledger: &Ledger, anchors: &[Term], own: &[Term]) -> Self {
        let (terms, anchors) = ordered(anchors, own);
        let ceilings = Vec::from_iter(terms.iter().map(|&term| ledger.ceilings(term)));
        let order = |(lesser, greater): (usize, usize)| match ledger
            .excess_under(&ceilings[lesser], terms[greater])
        {
            ..0 => Order::Less,
            0 => Order::AtMost,
            _ => Order::Unknown,
        };
        Self {
            ranges: own.iter().map(|&term| ledger.range(term)).collect(),
            orders: pairs(terms.len(), anchors).map(order).collect(),
        }
    }

    /// New terms of which this summary holds. One that equals an anchor is that anchor.
    pub fn instantiate(&self, ledger: &mut Ledger, anchors: &[Term]) -> Option<Vec<Term>> {
        let mut own = Vec::from_iter(self.ranges.iter().map(|&range| ledger.number(range)));
        let (mut terms, anchors) = ordered(anchors, &own);
        let orders = pairs(terms.len(), anchors).zip(&self.orders);
        let known = Vec::from_iter(orders.filter(|(_, order)| **order != Order::Unknown));
        for &((anchor, position), _) in known.iter().filter(|((lesser, _), _)| *lesser < anchors) {
            if known.iter().any(|(pair, _)| *pair == (position, anchor)) {
                ledger.assume_within(terms[anchor], self.ranges[position - anchors])?;
                terms[position] = terms[anchor];
                own[position - anchors] = terms[anchor];
            }
        }
        for ((lesser, greater), &order) in known {
            let gap = i128::from(order == Order::Less);
            ledger.assume_at_most(terms[lesser].plus(gap), terms[greater])?;
        }
        Some(own)
    }

    /// What holds of both.
    pub fn join(mut self, other: &Self) -> Self {
        for (range, &more) in self.ranges.iter_mut().zip(&other.ranges) {
            *range = range.union(more);
        }
        for (order, &more) in self.orders.iter_mut().zip(&other.orders) {
            *order = more.max(*order);
        }
        self
    }

    /// Moves each bound that has moved since `earlier` on to the next rung of its ladder.
    pub fn widen(&mut self, earlier: &Self, ladders: &[Ladder]) {
        for ((range, earlier), ladder) in self.ranges.iter_mut().zip(&earlier.ranges).zip(ladders) {
            if range.low < earlier.low {
                let rungs = ladder.rungs().filter(|&rung| rung <= range.low);
                range.low = rungs.max().unwrap_or(range.low);
            }
            if range.high > earlier.high {
                let rungs = ladder.rungs().filter(|&rung| rung >= range.high);
                range.high = rungs.min().unwrap_or(range.high);
            }
        }
    }
}

/// The few bounds to which a measure that keeps growing is widened, so that it soon stops.
pub struct Ladder {
    pub possible: Range,
    /// The least and the greatest constant that the measure is compared with.
    pub compared: Option<Range>,
}

impl Ladder {
    fn rungs(&self) -> impl Iterator<Item = i128> {
        let longest = Range::ANY_LENGTH.high;
        let ends = self.compared.into_iter().chain([self.possible]);
        let rungs = ends.flat_map(|range| [range.low, range.high]);
        let rungs = rungs.chain([0, -longest, longest]);
        rungs.filter(|&rung| self.possible.contains(rung))
    }
}

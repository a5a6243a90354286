//! What a function's frame holds at each call in it, by offsets, for the runtime to clean up.

use crate::arch::Assembled;
use crate::emit::Locations;
use resid_graph::TypeId;

/// Empty for most functions.
#[derive(Default)]
pub(crate) struct FrameTable {
    pub holdings: Vec<Holding>,
    /// In order: an offset in the code, and the first holding from there on. The last has none.
    pub stretches: Vec<(u32, Option<usize>)>,
}

/// As `resid_runtime::layout::Holding`, with a position in the table for `next`.
pub(crate) struct Holding {
    pub offset: i32,
    pub ty: Option<TypeId>,
    pub next: Option<usize>,
}

impl FrameTable {
    pub fn new(assembled: &Assembled, locations: &Locations) -> Self {
        if locations.holdings.is_empty() {
            return Self::default();
        }
        let holdings = locations.holdings.iter().map(|holding| Holding {
            offset: assembled.slot_offset(holding.slot),
            ty: holding.ty,
            next: holding.next,
        });
        let located = assembled.ranges.iter().filter(|it| !it.0.is_empty());
        let mut stretches: Vec<_> = located
            .filter_map(|(bytes, number)| Some((bytes.start, locations.get(*number)?.held)))
            .chain([(assembled.bytes.len() as u32, None)])
            .collect();
        stretches.dedup_by_key(|stretch| stretch.1);
        Self {
            holdings: holdings.collect(),
            stretches,
        }
    }
}

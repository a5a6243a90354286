//! Tables whose entries are made when they are first asked for, and then kept. One that is hardly used
//! takes hardly any memory.

use std::ops::Range;
use std::sync::OnceLock;

use elsa::sync::FrozenMap;

/// The length of a block, which is the least of an array that is made at once.
pub(super) const BLOCK: usize = 2048;
const GROUP: usize = 32;

type Group<T> = Box<[OnceLock<T>; GROUP]>;

#[derive(Debug)]
pub(super) struct OnDemand<T>(Vec<OnceLock<Group<T>>>);

impl<T> OnDemand<T> {
    pub fn new(len: usize) -> Self {
        Self(Vec::from_iter(
            (0..len.div_ceil(GROUP)).map(|_| OnceLock::new()),
        ))
    }

    #[inline]
    pub fn get(&self, index: usize, make: impl FnOnce() -> T) -> &T {
        let group =
            self.0[index / GROUP].get_or_init(|| Box::new([const { OnceLock::new() }; GROUP]));
        group[index % GROUP].get_or_init(make)
    }
}

/// A long array, of which any run can be asked for.
pub(super) struct Pieces<T> {
    pub len: usize,
    blocks: OnDemand<Box<[T]>>,
    /// The runs that lie in more than one block.
    others: FrozenMap<Range<usize>, Box<[T]>>,
}

impl<T> Pieces<T> {
    pub fn new(len: usize) -> Self {
        Self {
            len,
            blocks: OnDemand::new(len.div_ceil(BLOCK)),
            others: FrozenMap::new(),
        }
    }

    /// A run, which must lie inside. `make` gives that, or one around it.
    #[inline]
    pub fn get(&self, run: Range<usize>, make: impl FnOnce(Range<usize>) -> Vec<T>) -> &[T] {
        let (number, offset) = (run.start / BLOCK, run.start % BLOCK);
        if run.is_empty() {
            return &[];
        }
        if offset + run.len() > BLOCK {
            let known = self.others.get(&run);
            return known.unwrap_or_else(|| self.others.insert(run.clone(), make(run).into()));
        }
        let block = number * BLOCK..self.len.min((number + 1) * BLOCK);
        &self.blocks.get(number, || make(block).into())[offset..][..run.len()]
    }
}

impl<T> std::fmt::Debug for Pieces<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} in pieces", self.len)
    }
}

//! Brings values from their homes to where an instruction needs them, and results back.

use super::encoder::{Binary, Encoder};
use super::homes::{Home, Homes};
use super::operand::{Address, Place, RAX, RCX, Register, Width, XMM14, XMM15};
use crate::symbol::Symbol;
use cranelift_codegen::ir::{Function, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Copies that happen as if at once, each to a place of its own.
pub(super) type Moves = SmallVec<[(Place, Home); 8]>;

/// A function that is being written. None of its methods but `combine` changes the flags.
pub(super) struct Writer<'f, 'g> {
    pub function: &'f Function,
    pub homes: &'f Homes,
    pub out: Encoder<'f, 'g>,
    /// While moves are made: the source of each that is pending, and how many read each place.
    sources: FxHashMap<Place, Place>,
    readers: FxHashMap<Place, u32>,
}

impl<'f, 'g> Writer<'f, 'g> {
    /// Each block has the label of its own number.
    pub fn new(function: &'f Function, symbols: &'f [Symbol<'g>], homes: &'f Homes) -> Self {
        Self {
            function,
            homes,
            out: Encoder::new(symbols, function.dfg.num_blocks()),
            sources: FxHashMap::default(),
            readers: FxHashMap::default(),
        }
    }

    pub fn width(&self, value: Value) -> Width {
        Width::of(self.function.dfg.value_type(value)).expect("it would have got no home")
    }

    /// The value, if an instruction can hold it.
    pub fn small_constant(&self, value: Value) -> Option<i32> {
        match self.homes.of(value) {
            Home::Constant(constant) => constant.try_into().ok(),
            _ => None,
        }
    }

    pub fn fetch(&mut self, to: Register, value: Value) {
        self.put(to.into(), self.homes.of(value));
    }

    /// May use `rax`, for a constant or an address on its way to memory.
    pub fn put(&mut self, to: Place, from: Home) {
        match (to, from) {
            (_, Home::Nowhere) => unreachable!("a value that is used has a home"),
            (_, Home::In(from)) => self.out.copy(to, from),
            (Place::Register(to), Home::Constant(constant)) => self.out.load_constant(to, constant),
            (Place::Register(to), Home::Address(address)) => self.out.load_address(to, address),
            (Place::Memory(_), _) => {
                self.put(RAX.into(), from);
                self.out.copy(to, RAX);
            }
        }
    }

    /// A place that holds the value: its own, or else the spare.
    pub fn place(&mut self, value: Value, spare: Register) -> Place {
        match self.homes.of(value) {
            Home::In(place) => place,
            _ => self.register(value, spare).into(),
        }
    }

    /// The same for a register.
    pub fn register(&mut self, value: Value, spare: Register) -> Register {
        if let Home::In(Place::Register(own)) = self.homes.of(value) {
            return own;
        }
        self.fetch(spare, value);
        spare
    }

    /// The address at an offset from a value. It may use `rcx`.
    pub fn address(&mut self, base: Value, offset: i32) -> Option<Address> {
        let Home::Address(address) = self.homes.of(base) else {
            return Some(Address::new(self.register(base, RCX), offset));
        };
        let offset = address.offset.checked_add(offset)?;
        Some(Address { offset, ..address })
    }

    /// The register in which to make a result: its own, unless that holds an operand which is read
    /// after the register has been written.
    pub fn target(&self, result: Value, read_later: Option<Value>) -> Register {
        let home = self.homes.of(result);
        match home {
            Home::In(Place::Register(own))
                if read_later.is_none_or(|it| self.homes.of(it) != home) =>
            {
                own
            }
            _ if self.function.dfg.value_type(result).is_float() => XMM15,
            _ => RAX,
        }
    }

    /// Takes a result to its home.
    pub fn deliver(&mut self, result: Value, from: Register) {
        if let Home::In(home) = self.homes.of(result) {
            self.out.copy(home, from);
        }
    }

    /// Applies an operation to a register and a value. It may use `rcx`.
    pub fn combine(&mut self, operation: Binary, width: Width, to: Register, value: Value) {
        if let Some(constant) = self.small_constant(value) {
            return (self.out).binary_constant(operation, width, to.into(), constant);
        }
        let with = self.place(value, RCX);
        self.out.binary(operation, width, to, with);
    }

    pub fn move_all(&mut self, moves: &[(Place, Home)]) {
        if let [(to, from)] = *moves {
            return self.put(to, from);
        }
        for &(to, from) in moves {
            if let Home::In(from) = from
                && from != to
            {
                self.sources.insert(to, from);
                *self.readers.entry(from).or_default() += 1;
            }
        }
        if !self.sources.is_empty() {
            moves.iter().for_each(|&(to, _)| self.move_chain(to));
            moves.iter().for_each(|&(to, _)| self.move_cycle(to));
        }
        // These read no place, so they can wait until theirs has been read.
        for &(to, from) in moves.iter().filter(|it| !matches!(it.1, Home::In(_))) {
            self.put(to, from);
        }
    }

    /// Fills a place that nothing is left to read, and then each that this frees.
    fn move_chain(&mut self, mut to: Place) {
        while !self.readers.contains_key(&to)
            && let Some(from) = self.take_source(to)
        {
            self.out.copy(to, from);
            to = from;
        }
    }

    fn move_cycle(&mut self, first: Place) {
        if self.sources.contains_key(&first) {
            self.out.copy(XMM14, first);
        }
        let mut to = first;
        while let Some(from) = self.take_source(to) {
            (self.out).copy(to, if from == first { XMM14.into() } else { from });
            to = from;
        }
    }

    fn take_source(&mut self, to: Place) -> Option<Place> {
        let from = self.sources.remove(&to)?;
        let left = self.readers.remove(&from)? - 1;
        self.readers.extend((left > 0).then_some((from, left)));
        Some(from)
    }
}

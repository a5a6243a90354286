//! Resolves a location that a user names to the stops that it means, and those to addresses.
//!
//! Invariant: a binding is defined by stops in the source. It therefore holds in every copy of a
//! function, and in the evaluator where the function has no machine code.

use std::path::PathBuf;

use resid_graph::{Anchor, AnchorKind, NodeId};

use crate::program::{FileAddress, Program, Reach, SourceStop};
use crate::{Error, Location, Result, x86_64};

/// A location, as a user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spec {
    /// The first statement on a line, or on the next line that has one. On a loop, every round.
    Line {
        /// Its path, the tail of its path, or any other way to it.
        file: PathBuf,
        /// From 1.
        line: u32,
        /// Chooses among the statements of the line. From 1, in code points.
        column: Option<u32>,
    },
    /// The start of each call of the functions with this name, which `FILE:` or a module's `alias.`
    /// may precede.
    Function(String),
    /// An instruction of the binary.
    Address(u64),
    /// The rounds of a loop in which this expression changes. Only
    /// [`Debugger::add_watch`](crate::Debugger::add_watch) makes one.
    Watch(String),
}

impl Spec {
    /// Reads `FILE:LINE[:COLUMN]`, `LINE` in `default_file`, `[FILE:]FUNCTION` or `*ADDRESS`.
    pub fn parse(text: &str, default_file: &str) -> Result<Self> {
        let text = text.trim();
        let bad = || Error::BadLocation(text.to_owned());
        if let Some(address) = text.strip_prefix('*').map(str::trim) {
            let parsed = address
                .strip_prefix("0x")
                .map_or_else(|| address.parse(), |hex| u64::from_str_radix(hex, 16));
            return parsed.map(Self::Address).map_err(|_| bad());
        }
        let (before, last) = text.rsplit_once(':').unwrap_or((default_file, text));
        let Ok(number) = last.parse() else {
            let is_function = last.splitn(2, '.').all(is_name) && !last.ends_with(".resid");
            return is_function
                .then(|| Self::Function(text.to_owned()))
                .ok_or_else(bad);
        };
        let with_line = before
            .rsplit_once(':')
            .and_then(|(file, line)| Some((file, line.parse().ok()?)));
        let (file, line, column) = with_line.map_or((before, number, None), |(file, line)| {
            (file, line, Some(number))
        });
        if line == 0 || file.is_empty() {
            return Err(bad());
        }
        Ok(Self::Line {
            file: file.trim_matches(['"', '\'']).into(),
            line,
            column,
        })
    }
}

fn is_name(word: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    word.starts_with(|first: char| !first.is_numeric()) && word.chars().all(is_letter)
}

/// Where a breakpoint ended up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bound {
    /// Absent for an address in the runtime.
    pub location: Option<Location>,
    /// The function that holds it.
    pub function: String,
    /// Whether it lies on a later line than was asked for. Users must be told.
    pub has_moved: bool,
    /// One for each copy of the code. With none, it stops only in compile-time frames.
    pub addresses: Vec<u64>,
}

/// A place that the program has come to, in machine code or in the evaluator.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    /// Absent in the evaluator.
    pub address: Option<FileAddress>,
    pub stop: Option<StopArrival>,
}

#[derive(Clone, Copy)]
pub(crate) struct StopArrival {
    /// As it runs, so perhaps a copy.
    pub function: NodeId,
    pub node: NodeId,
    /// Whether it is a loop that has ended a round.
    pub is_round: bool,
}

impl StopArrival {
    /// The stop that a frame of the evaluator is at.
    pub fn of(frame: resid_eval::Frame, is_round: bool) -> Self {
        Self {
            function: frame.function(),
            node: frame.node(),
            is_round,
        }
    }

    /// The stop that an anchor of this function marks, unless it marks a folded call.
    pub fn at(function: NodeId, anchor: Anchor) -> Option<Self> {
        (anchor.kind != AnchorKind::FoldedCall).then_some(Self {
            function,
            node: anchor.node,
            is_round: anchor.kind == AnchorKind::Round,
        })
    }

    /// Whether an activation begins with it.
    pub fn is_first(self, program: &Program) -> bool {
        !self.is_round && program.is_first_stop(self.function, self.node)
    }
}

#[derive(Default)]
pub(crate) struct Binding {
    /// For an address, the node there, if any.
    pub stops: Vec<SourceStop>,
    kind: BindingKind,
    /// Where machine code passes one of the stops.
    pub addresses: Vec<FileAddress>,
    /// The anchors of the folded calls that may pass one.
    pub folded_calls: Vec<FileAddress>,
    pub reach: Reach,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum BindingKind {
    #[default]
    EveryPass,
    /// A function that begins with a loop is entered only once.
    NoRounds,
    Address,
}

impl Binding {
    pub fn resolve(program: &Program, spec: &Spec) -> Result<Self> {
        match spec {
            Spec::Line { file, line, column } => {
                let stops = program.stops_for_line(program.find_file(file)?, *line, *column)?;
                Ok(Self::of_stops(program, stops))
            }
            Spec::Function(name) => {
                let functions = program.functions_named(name)?.into_iter();
                let stops: Vec<_> = functions
                    .filter_map(|function| program.stops_of(function).next())
                    .collect();
                if stops.is_empty() {
                    return Err(Error::EmptyFunction(name.clone()));
                }
                Ok(Self::new(program, stops, BindingKind::NoRounds))
            }
            Spec::Address(address) => Self::of_address(program, *address),
            Spec::Watch(text) => Err(Error::BadLocation(text.clone())),
        }
    }

    pub fn of_stops(program: &Program, stops: Vec<SourceStop>) -> Self {
        Self::new(program, stops, BindingKind::EveryPass)
    }

    fn new(program: &Program, stops: Vec<SourceStop>, kind: BindingKind) -> Self {
        let graph = &program.graph;
        let reach = program.reach(stops.iter().map(|stop| stop.function));
        let mut binding = Self {
            stops,
            kind,
            ..Self::default()
        };
        for index in program.copies(|function| reach.includes(function)) {
            let function = graph.code_function(index);
            for (address, anchor) in program.anchors_of(index) {
                if let Some(stop) = StopArrival::at(function, anchor) {
                    binding
                        .addresses
                        .extend(binding.position_of(program, stop).map(|_| address));
                } else if reach.includes_folded(graph, anchor.node) {
                    binding.folded_calls.push(address);
                }
            }
        }
        Self { reach, ..binding }
    }

    /// Takes an address of the process, or one from before the binary was loaded.
    fn of_address(program: &Program, address: u64) -> Result<Self> {
        let binary = &program.binary;
        let starts_instruction = |&candidate: &FileAddress| {
            binary.function_index_at(candidate).is_some_and(|index| {
                let symbol = &binary.functions[index];
                x86_64::decode(binary.code(symbol), symbol.start.0)
                    .any(|found| found.address() == candidate.0)
            })
        };
        let mut candidates = [program.in_file(address), FileAddress(address)].into_iter();
        let found = candidates
            .find(starts_instruction)
            .ok_or(Error::NotAnInstruction(address))?;
        let point = program.code_at(program.loaded(found));
        let stop = point.map(|point| SourceStop {
            function: point.site().function,
            node: point.node(),
        });
        Ok(Self {
            stops: stop.into_iter().collect(),
            kind: BindingKind::Address,
            addresses: vec![found],
            ..Self::default()
        })
    }

    /// If the program has come to this binding, the position in `stops` that it has come to.
    pub fn hit(&self, program: &Program, arrival: Arrival) -> Option<usize> {
        match self.kind {
            BindingKind::Address => {
                (arrival.address == self.addresses.first().copied()).then_some(0)
            }
            _ => self.position_of(program, arrival.stop?),
        }
    }

    /// The same for a stop.
    pub fn position_of(&self, program: &Program, arrival: StopArrival) -> Option<usize> {
        if arrival.is_round && self.kind == BindingKind::NoRounds {
            return None;
        }
        let graph = &program.graph;
        let (function, written) = (graph.checked(arrival.function), graph.origin(arrival.node));
        self.stops
            .iter()
            .position(|stop| stop.function == function && graph.origin(stop.node) == written)
    }

    pub fn describe(&self, program: &Program, spec: &Spec) -> Bound {
        let addresses: Vec<_> = self
            .addresses
            .iter()
            .map(|&address| program.loaded(address))
            .collect();
        let location = self
            .stops
            .first()
            .map(|stop| Location::of(&program.graph, stop.node));
        let function = match self.stops.first() {
            Some(stop) => program.function_name(stop.function),
            None => addresses
                .iter()
                .filter_map(|&at| Some(program.symbol_at(at)?.0))
                .collect(),
        };
        let has_moved =
            matches!((spec, &location), (Spec::Line { line, .. }, Some(at)) if at.line != *line);
        Bound {
            location,
            function,
            has_moved,
            addresses,
        }
    }
}

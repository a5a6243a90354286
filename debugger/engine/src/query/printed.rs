//! Gives a verdict on each print: whether its stream holds the text in what this print added to it.

use std::collections::VecDeque;

use memchr::memmem::Finder;
use resid_runtime::layout::Effect;

use super::rows::Query;
use super::verdicts::{NO, Sifter, Verdicts, YES};
use crate::formula::{Formula, Step};
use crate::probe::{self, Probe, Records, Workspace};
use crate::program::Program;
use crate::replay::{Tour, Traveller};
use crate::stream::{Event, Flow, Needs, Pace, Scene, Streamed, Visitor};
use crate::target::{Memory, Process, Target};
use crate::{OutputStream, Result};

/// The verdicts are handed on once there are so many. A print that may have begun the text waits for
/// no more than this many on the other stream.
const MOST_HELD: usize = 1 << 16;

/// A probe that takes these steps at each print.
pub(super) fn at_prints(program: &Program, steps: Vec<Step>) -> Option<Probe> {
    let is_print = Formula::Argument(1);
    let hook = program.loaded(program.binary.on_effect?);
    Some(Probe::new(hook, Some(vec![Step::If(is_print, steps)])))
}

/// What the effect that a process is announcing prints, and where.
pub(super) fn output(process: &Process, effect: Effect) -> Result<Option<(OutputStream, Vec<u8>)>> {
    let [_, start, length, ..] = process.registers().arguments();
    let mut bytes = vec![0; length as usize];
    process.read(start, &mut bytes)?;
    Ok(complete(effect, bytes))
}

fn complete(effect: Effect, mut bytes: Vec<u8>) -> Option<(OutputStream, Vec<u8>)> {
    if effect != Effect::Print {
        bytes.push(b'\n');
    }
    match effect {
        Effect::Print | Effect::PrintLine => Some((OutputStream::Stdout, bytes)),
        Effect::ErrorLine => Some((OutputStream::Stderr, bytes)),
        Effect::Other => None,
    }
}

pub(super) struct Printed<'a> {
    finder: Finder<'a>,
    /// On the prints from number `first` on.
    verdicts: Vec<u8>,
    first: u64,
    streams: [Tail; 2],
    /// If only one stream counts: that, and how many more of its lines do.
    lines_left: Option<(OutputStream, u64)>,
}

/// The end of one stream, as far as it is the beginning of the text.
#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    /// The number of the print that each of those comes from.
    prints: VecDeque<u64>,
}

impl<'a> Printed<'a> {
    pub fn new(text: &'a [u8], query: &Query) -> Self {
        Self {
            finder: Finder::new(text),
            verdicts: Vec::new(),
            first: 0,
            streams: Default::default(),
            lines_left: match *query {
                Query::Line { stream, number, .. } => Some((stream, number)),
                _ => None,
            },
        }
    }

    fn add(&mut self, (stream, printed): (OutputStream, Vec<u8>)) {
        if let Some((wanted, left)) = &mut self.lines_left {
            if stream != *wanted || *left == 0 {
                return self.verdicts.push(NO);
            }
            *left = left.saturating_sub(memchr::memchr_iter(b'\n', &printed).count() as u64);
        }
        let (text, number) = (self.finder.needle(), self.first + self.held());
        let Tail { bytes, prints } = &mut self.streams[stream as usize];
        bytes.extend(printed);
        // The tail is shorter than the text, so whatever is found ends in this print.
        let found = self.finder.find(bytes);
        self.verdicts.push(if found.is_some() { YES } else { NO });
        for &earlier in prints.iter().skip(found.unwrap_or(usize::MAX)) {
            if let Some(index) = earlier.checked_sub(self.first) {
                self.verdicts[index as usize] = YES;
            }
        }
        let nearest = bytes.len().saturating_sub(text.len() - 1);
        let mut starts = memchr::memchr_iter(text[0], &bytes[nearest..]).map(|at| nearest + at);
        let start = starts
            .find(|&at| text.starts_with(&bytes[at..]))
            .unwrap_or(bytes.len());
        bytes.drain(..start);
        prints.drain(..start.min(prints.len()));
        prints.resize(bytes.len(), number);
    }
}

impl Visitor for Printed<'_> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        if let (Event::Effect(effect), Some(process)) = (event, scene.process())
            && let Some(printed) = output(process, effect)?
        {
            self.add(printed);
        }
        Ok(Flow::Skip)
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let [effect, start, length] = [0, 1, 2].map(Formula::Argument);
        let record = [probe::put(effect), probe::put_bytes(start, length)].concat();
        Needs::of(at_prints(program, probe::recorded(record)))
    }

    fn pace(&mut self, _: &Process) -> Pace {
        match self.verdicts.len() > 2 * MOST_HELD {
            true => Pace::Halt,
            false => Pace::Run,
        }
    }

    fn collect(&mut self, workspace: &mut Workspace) -> Result<()> {
        let mut records = Records::take(workspace)?;
        while !records.is_empty() {
            if let Some(printed) = complete(Effect::of(records.word()), records.bytes().to_vec()) {
                self.add(printed);
            }
        }
        Ok(())
    }
}

impl Sifter for Printed<'_> {
    fn held(&self) -> u64 {
        self.verdicts.len() as u64
    }

    fn is_repeatable(&self) -> bool {
        self.lines_left.is_none() && self.streams.iter().all(|tail| tail.bytes.is_empty())
    }

    fn take<'t>(
        &mut self,
        _: &mut Tour<'t>,
        _: &Traveller<'t>,
        is_over: bool,
    ) -> Streamed<Vec<Verdicts>> {
        let waiting = self.streams.iter().filter_map(|tail| tail.prints.front());
        let first_open = waiting.min().filter(|_| !is_over);
        let settled = first_open.map_or(self.held(), |open| open.saturating_sub(self.first));
        let settled = (settled as usize).max(self.verdicts.len().saturating_sub(MOST_HELD));
        self.first += settled as u64;
        Ok(vec![Verdicts::of(self.verdicts.drain(..settled).collect())])
    }
}

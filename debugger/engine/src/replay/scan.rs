//! Replays one window of history, and notes the last wanted stop in it.

use resid_graph::NodeId;
use rustc_hash::FxHashMap;

use super::control::ControlBlock;
use super::folded::{self, FoldedStop};
use super::moment::{Moment, Spot};
use super::travel::{Journey, Traveller};
use super::wanted::{Found, Wanted};
use crate::binding::StopArrival;
use crate::formula::Step;
use crate::program::Program;
use crate::stack::Depth;
use crate::stream::{Caller, Ending, Evaluation, Event, Flow, FrameId, Needs, Position};
use crate::stream::{Scene, Stream, Streamed, Visitor};
use crate::{Error, Interrupter, Result};

/// The visitor of a search backwards, which serves all of its windows.
pub(super) struct Scanner<'a> {
    interrupter: &'a Interrupter,
    control: ControlBlock,
    wanted: &'a Wanted<'a>,
    /// The anchors that the clauses need.
    anchors: Vec<u64>,
    /// A folded call always runs alike, so it is searched once for each frame that it may replace.
    folded: FxHashMap<(NodeId, Option<Caller>), Option<FoldedStop>>,
    scan: Scan,
    patience: usize,
}

#[derive(Default)]
pub(super) struct Scan {
    pub found: Option<Found>,
    /// How often a trap fired.
    pub arrivals: usize,
    /// The tick at which there had been too many, if the window was not finished.
    pub given_up_at: Option<u64>,
}

impl<'a> Scanner<'a> {
    pub fn new<'t: 'a>(
        traveller: &Traveller<'t>,
        control: ControlBlock,
        wanted: &'a Wanted<'a>,
    ) -> Self {
        Self {
            interrupter: traveller.interrupter,
            control,
            wanted,
            anchors: wanted.anchors(traveller.program),
            folded: FxHashMap::default(),
            scan: Scan::default(),
            patience: 0,
        }
    }

    /// Whether nothing could be found.
    pub fn is_idle(&self) -> bool {
        self.anchors.is_empty() && self.wanted.stopping().next().is_none()
    }

    /// Scans from the start of the stretch `from` to `end`, unless more than `patience` traps fire.
    pub fn scan(
        &mut self,
        traveller: &mut Traveller,
        from: u64,
        end: Moment,
        includes_end: bool,
        patience: usize,
    ) -> Streamed<Scan> {
        (self.scan, self.patience) = (Scan::default(), patience);
        let mut journey = Journey::begin(self.control, traveller.copy_at(from)?, end)?;
        let mut stream = Stream::new(traveller.program, self.interrupter);
        let position = &mut Position::default();
        while stream.pump(&mut journey, position, self)? == Ending::Halted {
            if !journey.way.is_near {
                self.scan.given_up_at = Some(self.control.now(&journey.copy.process)?);
                return Ok(std::mem::take(&mut self.scan));
            }
            self.patience = usize::MAX;
        }
        if includes_end && journey.has_arrived() {
            stream.finish(&mut journey, position, self, &[])?;
        }
        Ok(std::mem::take(&mut self.scan))
    }

    fn moment(scene: &Scene) -> Result<Moment> {
        let process = scene.process().ok_or(Error::Diverged)?;
        Moment::of(scene.program, process)
    }

    fn arrive(&mut self, stop: Option<StopArrival>, scene: &Scene) -> Result<Flow> {
        if let Some(reason) = self.wanted.judge(stop, scene) {
            let (moment, path) = (Self::moment(scene)?, Vec::new());
            self.scan.found = Some(Found {
                spot: Spot { moment, path },
                frame: FrameId::new(scene.caller(), &[], false),
                stop,
                reason,
            });
        }
        self.scan.arrivals += 1;
        Ok(match self.scan.arrivals > self.patience {
            true => Flow::Halt,
            false => Flow::Go,
        })
    }

    fn search_folded(&mut self, call: NodeId, scene: &Scene) -> Streamed<()> {
        let caller = scene.caller();
        let mut frames = self.wanted.clauses.iter().flat_map(|clause| &clause.frame);
        let replaced = frames.any(|frame| frame.caller == caller).then_some(caller);
        if !self.folded.contains_key(&(call, replaced)) {
            let evaluation = Evaluation::whole(scene.program, self.interrupter, call, caller);
            let last = folded::last_in(evaluation, self.wanted)?;
            self.folded.insert((call, replaced), last);
        }
        if let Some(last) = self.folded[&(call, replaced)].clone() {
            self.scan.found = Some(last.found_at(Self::moment(scene)?, caller));
        }
        Ok(())
    }
}

impl Visitor for Scanner<'_> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        Ok(match event {
            Event::Stop(stop) => self.arrive(Some(stop), scene)?,
            Event::Instruction if scene.is_in_resid_code() => self.arrive(None, scene)?,
            Event::FoldedCall { call, .. } => {
                self.search_folded(call, scene)?;
                Flow::Skip
            }
            _ => Flow::Go,
        })
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let stopping = self.wanted.stopping();
        let probes = stopping.flat_map(|entry| entry.probes(program, &Step::Trap, |_, _| None));
        Needs {
            sweep: self.anchors.clone(),
            ..Needs::of(probes)
        }
    }

    fn deepest(&self) -> Option<Depth> {
        self.wanted.deepest()
    }
}

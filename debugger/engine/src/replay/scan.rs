//! Replays one window of history, and notes the last wanted stop in it.
//!
//! Calls too deep to hold a wanted frame run at full speed, with only the breakpoints in place.

use resid_graph::{AnchorKind, NodeId};
use rustc_hash::FxHashMap;

use super::Instance;
use super::folded::{self, FoldedStop};
use super::moment::{Approach, Moment, Spot};
use super::passing::Passing;
use super::travel::{Replayed, Traveller};
use super::wanted::{Caller, Found, FrameId, Wanted};
use crate::breakpoints::{Arrival, Breakpoints, StopArrival, Surroundings};
use crate::program::Program;
use crate::stack::{Activation, MachineStack, ReturnPoint};
use crate::target::{Halt, Patch, Process, Target};
use crate::values::Reader;

/// What holds for all the windows of one search.
pub(super) struct Scanner<'a> {
    program: &'a Program,
    wanted: &'a Wanted<'a>,
    /// The anchors that the clauses need.
    anchors: Vec<u64>,
    /// A folded call always runs alike, so it is searched once for each frame that it may replace.
    folded: FxHashMap<(NodeId, Option<Caller>), Option<FoldedStop>>,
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
    pub fn new(program: &'a Program, wanted: &'a Wanted<'a>) -> Self {
        Self {
            program,
            wanted,
            anchors: wanted.anchors(program),
            folded: FxHashMap::default(),
        }
    }

    /// Whether nothing could be found.
    pub fn is_idle(&self) -> bool {
        let mut bindings = self
            .wanted
            .breakpoints
            .into_iter()
            .flat_map(Breakpoints::bindings);
        self.anchors.is_empty() && bindings.next().is_none()
    }

    /// Scans from the start of the stretch `from` to `end`, unless more than `patience` traps fire.
    pub fn scan(
        &mut self,
        traveller: &mut Traveller,
        from: u64,
        end: Moment,
        includes_end: bool,
        patience: usize,
    ) -> Replayed<Scan> {
        let control = traveller.recording.control;
        let mut copy = traveller.copy_at(from)?;
        let mut way = Approach::begin(control, &mut copy.process, end)?;
        let for_breakpoints = self.breakpoint_patches(&mut copy)?;
        let (mut passing, mut armed): (Option<Passing>, _) = (None, None);
        let mut scan = Scan::default();
        loop {
            if armed.replace((way.is_near, passing)) != Some((way.is_near, passing)) {
                let traps = passing
                    .as_ref()
                    .map_or(&self.anchors[..], |call| std::slice::from_ref(&call.trap));
                let traps = traps.iter().map(|&address| (address, Patch::Trap));
                traveller.arm(
                    &mut copy,
                    &way,
                    traps.chain(for_breakpoints.iter().copied()).collect(),
                )?;
            }
            let halt = traveller.run(&mut copy, &mut way)?;
            let registers = copy.process.registers();
            match halt {
                Some(Halt::Arrived) => {}
                Some(_) => continue,
                None if includes_end
                    && end.point.is_some_and(|point| point.is_reached(&registers)) =>
                {
                    let found = self.judge(traveller, &copy.process, &MachineStack::default())?;
                    scan.found = found
                        .filter(|found| found.spot.path.is_empty())
                        .or(scan.found);
                    return Ok(scan);
                }
                None => return Ok(scan),
            }
            if let Some(call) = &mut passing
                && !call.goes_on(self.program, &mut copy.process)?
            {
                passing = None;
            }
            if !self.program.is_resid_code(registers.pc()) {
                continue;
            }
            let stack = MachineStack::default();
            scan.found = self.judge(traveller, &copy.process, &stack)?.or(scan.found);
            passing =
                passing.or_else(|| self.call_to_pass(&copy.process, &stack).map(Passing::until));
            scan.arrivals += 1;
            if scan.arrivals > patience && !way.is_near {
                scan.given_up_at = Some(control.now(&copy.process)?);
                return Ok(scan);
            }
        }
    }

    fn breakpoint_patches(&self, copy: &mut Instance) -> Replayed<Vec<(u64, Patch)>> {
        let Some(breakpoints) = self.wanted.breakpoints else {
            return Ok(Vec::new());
        };
        let mut patches = copy
            .prechecks
            .install(self.program, &mut copy.process, breakpoints)?;
        let folded_calls = breakpoints
            .bindings()
            .flat_map(|binding| &binding.folded_calls);
        patches.extend(folded_calls.map(|&address| (self.program.loaded(address), Patch::Trap)));
        Ok(patches)
    }

    /// If the copy is too deep for any clause, the return by which it comes back far enough.
    fn call_to_pass(&self, process: &Process, stack: &MachineStack) -> Option<ReturnPoint> {
        let lowest = self.wanted.lowest_caller();
        let frame = |index| stack.get(self.program, process, index);
        let index = (0..).find(|&index| Caller::new(frame(index + 1)).height() >= lowest)?;
        Some(frame(index).filter(|_| index > 0)?.resumes)
    }

    /// What is wanted of the place that the copy has come to; in a folded call, the last such stop.
    fn judge(
        &mut self,
        traveller: &Traveller,
        process: &Process,
        stack: &MachineStack,
    ) -> Replayed<Option<Found>> {
        let (program, wanted) = (self.program, self.wanted);
        let pc = process.registers().pc();
        let (Some(point), Some(frame)) = (program.code_at(pc), stack.get(program, process, 0))
        else {
            return Ok(None);
        };
        let caller = Caller::new(stack.get(program, process, 1));
        let moment = || -> Replayed<_> {
            let tick = traveller.recording.control.now(process)?;
            Ok(Moment {
                tick,
                point: Some(frame.resumes),
            })
        };
        let mut stop = None;
        match point.anchor() {
            Some(anchor) if anchor.kind == AnchorKind::FoldedCall => {
                if let Some(inner) = self.last_in_folded(traveller, anchor.node, caller)? {
                    return Ok(Some(inner.found_at(moment()?, caller)));
                }
            }
            Some(anchor) => {
                let is_round = anchor.kind == AnchorKind::Round;
                stop = Some(StopArrival {
                    function: point.code.function,
                    node: anchor.node,
                    is_round,
                });
            }
            None => {}
        }
        let reader = Reader::new(program, Some(process));
        let at = Surroundings {
            reader: &reader,
            frame: Some(Activation::Machine(frame)),
        };
        let arrival = Arrival {
            address: Some(program.in_file(pc)),
            stop,
        };
        let reason = wanted
            .breakpoints
            .and_then(|all| all.judge_in_reverse(program, arrival, at));
        let is_included = stop.is_some_and(|stop| wanted.includes(program, caller, &[], stop))
            && wanted.test.is_none_or(|test| test(at));
        if reason.is_none() && !is_included {
            return Ok(None);
        }
        Ok(Some(Found {
            spot: Spot {
                moment: moment()?,
                path: Vec::new(),
            },
            frame: FrameId {
                caller,
                within: Vec::new(),
            },
            stop,
            reason,
        }))
    }

    fn last_in_folded(
        &mut self,
        traveller: &Traveller,
        call: NodeId,
        caller: Caller,
    ) -> Replayed<Option<FoldedStop>> {
        let mut frames = self.wanted.clauses.iter().flat_map(|clause| &clause.frame);
        let key = (
            call,
            frames.any(|frame| frame.caller == caller).then_some(caller),
        );
        if let Some(known) = self.folded.get(&key) {
            return Ok(known.clone());
        }
        let last = folded::last_in(traveller, call, caller, self.wanted)?;
        self.folded.insert(key, last.clone());
        Ok(last)
    }
}

//! Goes back for some arrivals, by their numbers, and follows each call to its return.
//!
//! Stubs count down the arrivals in between and pass the returns of other frames, so only what is
//! wanted costs a stop.

use std::iter::Peekable;
use std::time::{Duration, Instant};

use resid_graph::{BinaryOp, NodeId};
use resid_runtime::layout::{Effect, Halting};

use super::printed;
use super::pulse::Pulse;
use super::reading::{CallSites, Draft, IN_A_ROW};
use super::rows::{CallEnd, Detail};
use super::subject::{Kind, Subject};
use crate::binding::StopArrival;
use crate::data::Place;
use crate::expression::Surroundings;
use crate::formula::{Cell, Formula, Step};
use crate::probe::{self, Probe, Workspace};
use crate::program::Program;
use crate::replay::{Here, Leg, Mark, Moment, Tour, TourEnd, Traveller};
use crate::stack::Depth;
use crate::stream::{Evaluation, Event, Flow, Needs, Pace, Returned, Scene, Streamed, Visitor};
use crate::target::{Memory, Process, Target};
use crate::{Datum, Error, Result};

/// Holds how many arrivals are to pass.
const UNWANTED: Cell = Cell::of_visitor(0);
/// Holds the frame pointer of the caller of the innermost call that is awaited.
const AWAITED: Cell = Cell::of_visitor(1);

/// With so many calls open it takes no more, and leaves them for another tour.
const MOST_OPEN: usize = 1 << 16;
/// A leg after the last milestone.
const LAST_LEG: u64 = 1 << 22;
/// After a pause, results are awaited only so long.
const PATIENCE: Duration = Duration::from_millis(300);

/// The start of a tick's stretch, and the counts up to there.
#[derive(Clone, Copy)]
pub(super) struct Milestone {
    pub tick: u64,
    pub arrivals: u64,
    pub rows: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To fill `matches`.
    Decide,
    /// The same, and to count all the arrivals that follow.
    Count,
    /// To fill `drafts`.
    Read,
    /// The same, with no results or calling lines.
    Locate,
}

pub(super) struct Collector<'a, 'p, Wanted: Iterator<Item = u64>> {
    subject: &'a Subject,
    purpose: Purpose,
    pulse: &'a Pulse<'p>,
    /// The numbers of the arrivals that it has yet to come to, in order.
    pub wanted: Peekable<Wanted>,
    pub seen: u64,
    /// Those wanted arrivals for which the condition holds.
    pub matches: Vec<u64>,
    pub drafts: Vec<Draft>,
    /// Outermost first.
    open: Vec<Open>,
    /// Off in a leg that holds nothing that is wanted.
    is_counting: bool,
    /// Whether there have been too many open calls.
    is_closed: bool,
    lent: u64,
    /// Of the machine, at the folded call that is being evaluated.
    moment: Option<Moment>,
    call_sites: CallSites,
}

/// A wanted call that has yet to return.
struct Open {
    ordinal: u64,
    script: usize,
    frame: Frame,
    /// The values that the condition reads beside the result, if it has to be evaluated.
    kept: Option<Vec<(NodeId, Datum)>>,
    /// Its position in `drafts`.
    draft: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Frame {
    /// By the frame pointer of its caller.
    Machine(u64),
    Folded(Depth),
}

impl<'a, 'p, Wanted: Iterator<Item = u64>> Collector<'a, 'p, Wanted> {
    pub fn new(
        subject: &'a Subject,
        purpose: Purpose,
        pulse: &'a Pulse<'p>,
        wanted: Wanted,
    ) -> Self {
        Self {
            subject,
            purpose,
            pulse,
            wanted: wanted.peekable(),
            seen: 0,
            matches: Vec::new(),
            drafts: Vec::new(),
            open: Vec::new(),
            is_counting: true,
            is_closed: false,
            lent: 0,
            moment: None,
            call_sites: CallSites::default(),
        }
    }

    /// Visits all that is wanted, starting afresh from a milestone wherever no call is open.
    pub fn tour<'t>(
        &mut self,
        traveller: &mut Traveller<'t>,
        horizon: Option<&'t Mark>,
        milestones: &[Milestone],
    ) -> Streamed<()> {
        if let Some((trial, horizon)) = traveller.trial().zip(horizon) {
            return self.follow_trial(trial.up_to(&horizon.spot.path));
        }
        while let Some(&first) = self.wanted.peek() {
            let start = milestones.partition_point(|it| it.arrivals <= first).max(1) - 1;
            let mut tour = Tour::begin(traveller, milestones[start].tick, horizon)?;
            self.is_closed = false;
            if let Some(end) = self.follow(&mut tour, &milestones[start..])? {
                let end = match end {
                    TourEnd::Horizon => CallEnd::Running,
                    _ => CallEnd::Never,
                };
                self.abandon(|_| true, &end);
                if self.next_wanted().is_some() {
                    return Err(Error::Diverged.into());
                }
            }
        }
        Ok(())
    }

    /// The same in a trial, which has no milestones.
    fn follow_trial(&mut self, trial: Evaluation) -> Streamed<()> {
        let end = match trial.until {
            Some((_, false)) => CallEnd::Never,
            _ => CallEnd::Running,
        };
        self.moment = Some(Moment::OF_TRIAL);
        while self.wanted.peek().is_some() {
            (self.seen, self.is_closed) = (0, false);
            self.call_sites = CallSites::default();
            trial.run(self)?;
            self.abandon(|_| true, &end);
            if self.next_wanted().is_some() {
                return Err(Error::Diverged.into());
            }
        }
        Ok(())
    }

    /// Runs from the first of these milestones for as long as that is of use.
    fn follow(
        &mut self,
        tour: &mut Tour,
        mut milestones: &[Milestone],
    ) -> Streamed<Option<TourEnd>> {
        let mut last_wanted = Instant::now();
        loop {
            let (here, next) = (milestones.first(), milestones.get(1));
            self.seen = here.map_or(self.seen, |here| here.arrivals);
            let is_in_leg = |wanted| next.is_none_or(|next| wanted < next.arrivals);
            let is_counting = self.next_wanted().is_some_and(is_in_leg);
            if std::mem::replace(&mut self.is_counting, is_counting) != is_counting {
                tour.rearm();
            }
            if self.pulse.deadline.get().is_some()
                && !is_counting
                && last_wanted.elapsed() > PATIENCE
            {
                self.abandon(|_| true, &CallEnd::Unknown);
            }
            if !is_counting && self.open.is_empty() {
                return Ok(None);
            }
            let ticks = here
                .zip(next)
                .map_or(LAST_LEG, |(here, next)| next.tick - here.tick);
            match tour.run(ticks, self)? {
                Leg::Done => milestones = milestones.get(1..).unwrap_or_default(),
                Leg::Halted => return Ok(None),
                Leg::End(end) => return Ok(Some(end)),
            }
            if is_counting {
                last_wanted = Instant::now();
            }
            self.pulse.beat()?;
        }
    }

    fn next_wanted(&mut self) -> Option<u64> {
        self.wanted.peek().copied().filter(|_| !self.is_closed)
    }

    fn is_finished(&mut self) -> bool {
        self.purpose != Purpose::Count && self.next_wanted().is_none() && self.open.is_empty()
    }

    fn is_looking(&mut self) -> bool {
        self.purpose == Purpose::Count || (self.is_counting && self.next_wanted().is_some())
    }

    fn reads_rows(&self) -> bool {
        matches!(self.purpose, Purpose::Read | Purpose::Locate)
    }

    fn awaits_results(&self) -> bool {
        match self.purpose {
            Purpose::Decide | Purpose::Count => self.subject.needs_result,
            Purpose::Read => matches!(self.subject.kind, Kind::Calls(_)),
            Purpose::Locate => false,
        }
    }

    /// Counts an arrival, and gives its number if it is wanted.
    fn count(&mut self) -> Option<u64> {
        let ordinal = self.seen;
        self.seen += 1;
        self.next_wanted()?;
        self.wanted.next_if_eq(&ordinal)
    }

    fn moment(&self, scene: &Scene) -> Result<Moment> {
        match scene.process() {
            Some(process) => Moment::of(scene.program, process),
            None => self.moment.ok_or(Error::Diverged),
        }
    }

    fn arrive(&mut self, stop: StopArrival, scene: &Scene) -> Result<()> {
        let subject = self.subject;
        let index = subject.binding.position_of(scene.program, stop);
        let Some((index, ordinal)) = index.and_then(|index| Some((index, self.count()?))) else {
            return Ok(());
        };
        let frame = match scene.process() {
            Some(process) => Frame::Machine(process.word(process.registers().frame_pointer())?),
            None => Frame::Folded(scene.depth()),
        };
        let mut open = Open {
            ordinal,
            script: index,
            frame,
            kept: None,
            draft: None,
        };
        if self.reads_rows() {
            open.draft = Some(self.drafts.len());
            self.drafts.push(self.read(&open, scene)?);
        }
        // A row is known to match, and its condition is of interest only where it fails.
        let script = &subject.scripts[index];
        match &script.condition {
            _ if self.reads_rows() && !subject.has_failed.get() => {}
            None => self.matches.push(ordinal),
            Some(condition) if subject.needs_result => {
                let variables = condition.variables(&scene.program.graph);
                open.kept = Some(scene.inspect(|at| keep(&variables, script.result, at)));
            }
            Some(condition) => {
                let evaluate = |at: Surroundings| {
                    subject.judge(at.reader, condition.evaluate(at.reader, at.frame))
                };
                self.decide(&open, scene.inspect(evaluate));
            }
        }
        if self.awaits_results() {
            self.open.push(open);
            self.is_closed = self.open.len() >= MOST_OPEN && self.purpose != Purpose::Count;
        }
        Ok(())
    }

    fn read(&self, open: &Open, scene: &Scene) -> Result<Draft> {
        let (subject, moment) = (self.subject, self.moment(scene)?);
        let draft = Draft::read(moment, scene, Some(&subject.scripts[open.script]))?;
        Ok(match scene.stack() {
            _ if !self.awaits_results() => draft,
            Some(stack) => {
                let follows = self.open.last().is_some_and(|it| it.frame == open.frame);
                draft.of_machine_call(subject, scene, Here::at(&stack, moment, &[], 0), follows)
            }
            None => draft.of_call(scene.program, self.call_sites.innermost()),
        })
    }

    fn print(&mut self, effect: Effect, text: &[u8], scene: &Scene) -> Result<()> {
        let (Some(process), Some(stack)) = (scene.process(), scene.stack()) else {
            return Ok(());
        };
        if let Some(output) = printed::output(process, effect)?
            && self.count().is_some()
        {
            let moment = self.moment(scene)?;
            let (draft, here) = (
                Draft::read(moment, scene, None)?,
                Here::at(&stack, moment, &[], 0),
            );
            self.drafts.push(draft.of_print(here, text, output));
        }
        Ok(())
    }

    fn decide(&mut self, open: &Open, (holds, failure): (bool, Option<String>)) {
        match open.draft {
            Some(index) => self.drafts[index].row.failure = failure,
            None => self.matches.extend(holds.then_some(open.ordinal)),
        }
    }

    fn leave(&mut self, result: Returned, scene: &Scene) -> Result<()> {
        let (program, subject) = (scene.program, self.subject);
        let machine = scene
            .process()
            .map(|it| Frame::Machine(it.registers().frame_pointer()));
        let left = machine.or(scene.depth_left().map(Frame::Folded));
        let reader = &scene.reader();
        while let Some(open) = self.open.pop_if(|open| Some(open.frame) == left) {
            let script = &subject.scripts[open.script];
            let ty = program
                .graph
                .ty(subject.binding.stops[open.script].function);
            let result = result.datum(program, ty)?;
            if let Some(index) = open.draft {
                let text = result.as_ref().map(|datum| reader.text(datum, IN_A_ROW));
                self.drafts[index].row.detail = Detail::Call(CallEnd::Returned(text));
            }
            if let (Some(kept), Some(condition)) = (&open.kept, &script.condition) {
                let value = condition.evaluate_with(reader, &|wanted| {
                    let found = kept.iter().find(|(variable, _)| *variable == wanted);
                    found.map(|(_, datum)| datum.clone()).or(result.clone())
                });
                self.decide(&open, subject.judge(reader, value));
            }
        }
        Ok(())
    }

    /// Gives up the innermost open calls, as far as their frames are `gone`.
    fn abandon(&mut self, is_gone: impl Fn(Frame) -> bool, end: &CallEnd) {
        while let Some(open) = self.open.pop_if(|open| is_gone(open.frame)) {
            if let Some(index) = open.draft {
                self.drafts[index].row.detail = Detail::Call(end.clone());
            }
        }
    }

    fn meet(&mut self, call: NodeId, scene: &Scene) -> Result<Flow> {
        let subject = self.subject;
        if !self.is_looking()
            || !subject
                .binding
                .reach
                .includes_folded(&scene.program.graph, call)
        {
            return Ok(Flow::Skip);
        }
        let next = self.next_wanted().unwrap_or(u64::MAX);
        if let Some(folded) = subject
            .folded
            .borrow()
            .get(&call)
            .filter(|it| self.seen + it.count <= next)
        {
            self.seen += folded.count;
            return Ok(Flow::Skip);
        }
        (self.moment, self.call_sites) = (Some(self.moment(scene)?), CallSites::default());
        Ok(Flow::Go)
    }
}

/// Copies of these variables but `result`, which the frame may no longer have when it returns.
fn keep(variables: &[NodeId], result: Option<NodeId>, at: Surroundings) -> Vec<(NodeId, Datum)> {
    let copy = |&variable: &NodeId| {
        let datum = at.frame?.lookup(at.reader.program())(variable);
        let place = at
            .reader
            .load_whole(&datum)
            .map_or_else(Place::Unavailable, Place::Known);
        Some((variable, Datum { place, ..datum }))
    };
    let arguments = variables
        .iter()
        .filter(|&&variable| Some(variable) != result);
    arguments.filter_map(copy).collect()
}

impl<Wanted: Iterator<Item = u64>> Visitor for Collector<'_, '_, Wanted> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        let subject = self.subject;
        if self.purpose == Purpose::Read && scene.path().is_some() {
            self.call_sites.follow(subject, event, scene);
        }
        match (event, &subject.kind) {
            (Event::Enter { function, .. }, _) => {
                self.pulse.beat()?;
                if !self.is_looking() || !subject.binding.reach.includes(function) {
                    return Ok(Flow::Skip);
                }
            }
            (Event::FoldedCall { call, .. }, _) => return Ok(self.meet(call, scene)?),
            (Event::Stop(stop), _) if self.is_looking() => self.arrive(stop, scene)?,
            (Event::Effect(effect), Kind::Printed(text)) if self.is_looking() => {
                self.print(effect, text, scene)?;
            }
            (Event::Leave(result), _) if !self.open.is_empty() => self.leave(result, scene)?,
            (Event::Abort(Halting::CaughtAbort), _) if !self.open.is_empty() => {
                let gone = scene.stack().and_then(|stack| stack.abandoned_frames());
                let is_gone = |frame| matches!((frame, &gone), (Frame::Machine(it), Some(gone)) if gone.contains(&it));
                self.abandon(is_gone, &CallEnd::Never);
            }
            _ => {}
        }
        Ok(if self.is_finished() {
            Flow::Halt
        } else {
            Flow::Go
        })
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let (subject, mut probes) = (self.subject, Vec::new());
        let passing = |count| vec![Step::spend(UNWANTED, count)];
        if self.is_counting {
            let stops = subject.binding.addresses.iter();
            probes.extend(stops.map(|&it| Probe::new(program.loaded(it), Some(passing(1)))));
            let folded_calls = subject.folded_calls(program).into_iter();
            probes.extend(
                folded_calls.map(|(at, folded)| Probe::new(at, folded.map(|it| passing(it.count)))),
            );
            if matches!(subject.kind, Kind::Printed(_)) {
                probes.extend(printed::at_prints(program, passing(1)));
            }
        }
        if self.awaits_results() {
            let stops = subject.binding.stops.iter();
            let mut exits: Vec<_> = stops
                .flat_map(|it| probe::exits_of(program, it.function))
                .collect();
            exits.sort();
            exits.dedup();
            let is_awaited =
                Formula::from(AWAITED).with(BinaryOp::Equal, probe::saved_frame_pointer());
            let steps = vec![Step::If(is_awaited, vec![Step::Trap])];
            probes.extend(
                exits
                    .into_iter()
                    .map(|exit| Probe::at_return(exit, steps.clone())),
            );
        }
        Needs::of(probes)
    }

    fn pace(&mut self, _: &Process) -> Pace {
        if self.is_finished() {
            Pace::Halt
        } else {
            Pace::Run
        }
    }

    fn lend(&mut self, workspace: &mut Workspace) -> Result<()> {
        let next = self.next_wanted().filter(|_| self.is_counting);
        self.lent = next.map_or(u64::MAX, |next| next.saturating_sub(self.seen));
        workspace.set(UNWANTED, self.lent)?;
        let awaited = match self.open.last() {
            Some(&Open {
                frame: Frame::Machine(caller),
                ..
            }) => caller,
            _ => u64::MAX,
        };
        workspace.set(AWAITED, awaited)
    }

    fn collect(&mut self, workspace: &mut Workspace) -> Result<()> {
        self.seen += self.lent - workspace.get(UNWANTED)?;
        Ok(())
    }
}

//! Gives a verdict on each arrival at a statement. Stubs write theirs into a *window* in the copy.
//! Those of the engine, for doubts and folded calls, are kept beside it and merged in later.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use resid_graph::{BinaryOp, NodeId};
use resid_runtime::layout::Halting;

use super::collector::{Collector, Purpose};
use super::pending::{Pending, TOP};
use super::pulse::Pulse;
use super::subject::{Folded, Subject};
use super::verdicts::{NO, Sifter, UNDECIDED, Verdicts, YES};
use crate::binding::StopArrival;
use crate::formula::{Cell, Formula, Step};
use crate::probe::{Instance, Probe, Translator, Workspace};
use crate::program::Program;
use crate::replay::{Leg, Tour, Traveller};
use crate::stream::{Evaluation, Event, Flow, Needs, Pace, Scene, Streamed, Visitor};
use crate::target::{Memory, Process};
use crate::{Interrupter, Result};

/// Holds the address of the next verdict.
const NEXT: Cell = Cell::of_visitor(0);

const WINDOW_SIZE: u64 = 4 << 20;
/// For the window and the pending calls together.
const MOST_MEMORY: u64 = 96 << 20;
/// The engine's own verdicts are handed on after so many stops, so that progress shows.
const MOST_STOPS: usize = 1 << 10;
/// While calls are pending that costs a run to their returns, so it waits for so many verdicts.
const MOST_KEPT: u64 = 1 << 20;
/// The arrivals of a folded call beyond so many are only counted at first.
const MOST_FOLDED: u64 = 1 << 16;
const SCOUTING_LEG: u64 = 1 << 22;

#[derive(Clone)]
pub(super) struct Sieve<'a, 'p> {
    subject: &'a Subject,
    interrupter: &'a Interrupter,
    pulse: &'a Pulse<'p>,
    pending: Option<Rc<Pending>>,
    window: Range<u64>,
    /// What the cells hold while the copy is halted.
    next: u64,
    top: u64,
    /// The engine's verdicts, each with the address in the window before which they belong.
    own: Vec<(u64, Verdicts)>,
    own_count: u64,
    /// The frame pointers of callers whose pending calls have ended at a trap, and their verdict.
    ended: Option<(RangeInclusive<u64>, Option<u8>)>,
    /// Whether it only waits for the pending calls to return.
    is_scouting: bool,
}

impl<'a, 'p> Sieve<'a, 'p> {
    pub fn new(
        traveller: &Traveller<'a>,
        subject: &'a Subject,
        pulse: &'a Pulse<'p>,
        copy: &mut Instance,
    ) -> Result<Self> {
        let pending = Pending::of(traveller.program, subject).map(Rc::new);
        let entry_size = pending.as_ref().map_or(0, |pending| pending.entry_size);
        let memory = copy.spare_memory(MOST_MEMORY.min(WINDOW_SIZE * (1 + entry_size)))?;
        // Every arrival of the window may be pending, above the entry of zeros.
        let room = ((memory.end - memory.start) / (1 + entry_size)).saturating_sub(1);
        let window = memory.start..memory.start + room - room % size_of::<u64>() as u64;
        if pending.is_some() {
            copy.process.write(window.end, &0u64.to_le_bytes())?;
        }
        Ok(Self {
            subject,
            interrupter: traveller.interrupter,
            pulse,
            pending,
            next: window.start,
            top: window.end,
            window,
            own: Vec::new(),
            own_count: 0,
            ended: None,
            is_scouting: false,
        })
    }

    fn has_pending(&self) -> bool {
        self.top != self.window.end
    }

    fn is_full(&self) -> bool {
        let is_window_full =
            !self.own.is_empty() && self.next + Folded::MOST_IN_STUB > self.window.end;
        let has_many = self.own.len() >= MOST_STOPS && !self.has_pending();
        is_window_full || has_many || self.own_count >= MOST_KEPT
    }

    fn add(&mut self, verdicts: Verdicts) {
        self.own_count += verdicts.len();
        self.own.push((self.next, verdicts));
    }

    /// Puts steps that write so many verdicts at `NEXT` between the test for room and the count.
    fn writing(&self, count: u64, steps: Vec<Step>) -> Vec<Step> {
        let last_start = self.window.end.saturating_sub(count);
        let is_full = Formula::from(NEXT).with(BinaryOp::Greater, last_start);
        let advance = Step::Set(NEXT, Formula::from(NEXT).with(BinaryOp::Add, count));
        [
            vec![Step::If(is_full, vec![Step::Trap])],
            steps,
            vec![advance],
        ]
        .concat()
    }

    fn steps_at(&self, program: &Program, address: u64) -> Option<Vec<Step>> {
        let (stop, mut site) = Translator::at(program, address)?;
        let index = self.subject.binding.position_of(program, stop)?;
        let write = |verdict: Formula| Step::StoreByte(NEXT.into(), verdict);
        let known = |verdict: u8| write(u64::from(verdict).into());
        let pushed = self
            .pending
            .as_ref()
            .and_then(|it| it.push(&mut site, index, NEXT.into()));
        let steps = match (&self.subject.scripts[index].condition, pushed) {
            (None, _) => vec![known(YES)],
            (_, Some(pushed)) => [vec![known(NO)], pushed].concat(),
            _ if self.subject.needs_result => vec![known(UNDECIDED)],
            (Some(test), _) => vec![write(site.formula(program.graph.body(test.function))?)],
        };
        Some(self.writing(1, steps))
    }

    fn steps_for(&self, folded: &Folded) -> Vec<Step> {
        let verdicts = Formula::Bytes(folded.verdicts.clone());
        let copy = Step::Copy([NEXT.into(), verdicts, folded.count.into()]);
        self.writing(folded.count, vec![copy])
    }

    fn arrive(&mut self, stop: StopArrival, scene: &Scene) {
        let subject = self.subject;
        let Some(index) = subject.binding.position_of(scene.program, stop) else {
            return;
        };
        let verdict = match &subject.scripts[index].condition {
            Some(condition) if !subject.needs_result => scene.inspect(|at| {
                let value = condition.evaluate(at.reader, at.frame);
                subject.judge(at.reader, value).0.into()
            }),
            _ => subject.verdict_unseen(),
        };
        self.add(Verdicts::of(vec![verdict]));
    }

    /// Adds the verdicts of a folded call, which is evaluated only the first time that it is met.
    fn meet(&mut self, call: NodeId, until: Option<&[u64]>, scene: &Scene) -> Streamed<Flow> {
        let subject = self.subject;
        if !subject
            .binding
            .reach
            .includes_folded(&scene.program.graph, call)
        {
            return Ok(Flow::Skip);
        }
        let known = subject.folded.borrow().get(&call).cloned();
        let (folded, outcome) = match known.filter(|_| until.is_none()) {
            Some(known) => (known, Ok(())),
            None => {
                let evaluation = Evaluation {
                    until: until.map(|path| (path, true)),
                    ..Evaluation::whole(scene.program, self.interrupter, call, scene.caller())
                };
                evaluate(subject, self.pulse, evaluation)
            }
        };
        let unseen = folded.count - folded.verdicts.len() as u64;
        let each = folded.verdicts.clone();
        self.add(Verdicts { each, unseen });
        outcome?;
        if until.is_none() {
            subject.folded.borrow_mut().insert(call, folded.clone());
        }
        Ok(if folded.note_trap() {
            Flow::SkipAndRearm
        } else {
            Flow::Skip
        })
    }

    /// Takes the calls that have ended at a trap off the stack.
    fn tidy(&mut self, process: &mut Process) -> Result<()> {
        if let (Some(pending), Some((gone, verdict))) = (&self.pending, self.ended.take()) {
            self.top = pending.pop(process, self.top, &gone, verdict)?;
        }
        Ok(())
    }

    fn read_window(&mut self, process: &mut Process) -> Result<Vec<u8>> {
        self.tidy(process)?;
        let mut verdicts = vec![0; (self.next - self.window.start) as usize];
        process.read(self.window.start, &mut verdicts)?;
        Ok(verdicts)
    }

    /// The window as it will be once its calls have returned, which a second copy runs on to find out.
    fn scout<'t>(&self, tour: &mut Tour<'t>, traveller: &Traveller<'t>) -> Streamed<Vec<u8>> {
        let mut tour = tour.fork(traveller)?;
        let mut scout = Self {
            is_scouting: true,
            own: Vec::new(),
            ..self.clone()
        };
        while scout.has_pending() && !matches!(tour.run(SCOUTING_LEG, &mut scout)?, Leg::End(_)) {
            scout.tidy(&mut tour.copy().process)?;
            self.pulse.beat()?;
        }
        Ok(scout.read_window(&mut tour.copy().process)?)
    }
}

impl Visitor for Sieve<'_, '_> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        self.pulse.beat()?;
        match (event, scene.stack()) {
            (Event::Leave(_), Some(stack)) => {
                let caller = stack.target.registers().frame_pointer();
                self.ended = Some((caller..=caller, Some(UNDECIDED)));
            }
            (Event::Abort(Halting::CaughtAbort), Some(stack)) if self.has_pending() => {
                self.ended = stack.abandoned_frames().map(|gone| (gone, None));
            }
            (Event::FoldedCall { .. }, _) if self.is_scouting => return Ok(Flow::Skip),
            (Event::FoldedCall { call, until, .. }, _) => return self.meet(call, until, scene),
            (Event::Stop(stop), _) if !self.is_scouting => self.arrive(stop, scene),
            _ => {}
        }
        Ok(Flow::Go)
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let bottom = self.is_scouting.then_some(self.window.end);
        let mut probes = self
            .pending
            .as_ref()
            .map_or(Vec::new(), |it| it.probes(bottom));
        if !self.is_scouting {
            let stops = self
                .subject
                .binding
                .addresses
                .iter()
                .map(|&it| program.loaded(it));
            probes.extend(stops.map(|it| Probe::new(it, self.steps_at(program, it))));
            for (address, folded) in self.subject.folded_calls(program) {
                probes.push(Probe::new(address, folded.map(|it| self.steps_for(&it))));
            }
        }
        Needs::of(probes)
    }

    fn pace(&mut self, _: &Process) -> Pace {
        let is_done = match self.is_scouting {
            true => self.ended.is_some() || !self.has_pending(),
            false => self.is_full(),
        };
        if is_done { Pace::Halt } else { Pace::Run }
    }

    fn lend(&mut self, workspace: &mut Workspace) -> Result<()> {
        self.tidy(workspace.process)?;
        workspace.set(NEXT, self.next)?;
        workspace.set(TOP, self.top)
    }

    fn collect(&mut self, workspace: &mut Workspace) -> Result<()> {
        (self.next, self.top) = (workspace.get(NEXT)?, workspace.get(TOP)?);
        Ok(())
    }
}

impl Sifter for Sieve<'_, '_> {
    fn held(&self) -> u64 {
        self.next - self.window.start + self.own_count
    }

    fn take<'t>(
        &mut self,
        tour: &mut Tour<'t>,
        traveller: &Traveller<'t>,
        is_over: bool,
    ) -> Streamed<Vec<Verdicts>> {
        self.tidy(&mut tour.copy().process)?;
        let mut window = match self.has_pending() && !is_over {
            true if !self.is_full() => return Ok(Vec::new()),
            true => self.scout(tour, traveller)?,
            false => self.read_window(&mut tour.copy().process)?,
        };
        let mut all = Vec::new();
        for (address, own) in self.own.drain(..).rev() {
            let later = window.split_off((address - self.window.start) as usize);
            all.extend([Verdicts::of(later), own]);
        }
        all.push(Verdicts::of(window));
        all.reverse();
        (self.next, self.top, self.own_count) = (self.window.start, self.window.end, 0);
        Ok(all)
    }
}

/// What the evaluation holds, or the part of it before a setback.
pub(super) fn evaluate(
    subject: &Subject,
    pulse: &Pulse,
    evaluation: Evaluation,
) -> (Rc<Folded>, Streamed<()>) {
    let mut collector = Collector::new(subject, Purpose::Count, pulse, 0..MOST_FOLDED);
    let outcome = evaluation.run(&mut collector).map(drop);
    let mut verdicts = vec![NO; collector.seen.min(MOST_FOLDED) as usize];
    for ordinal in collector.matches {
        verdicts[ordinal as usize] = YES;
    }
    let (count, traps) = (collector.seen, Default::default());
    (
        Rc::new(Folded {
            count,
            verdicts,
            traps,
        }),
        outcome,
    )
}

//! Gives the events of machine code: patches a process for a visitor, runs it, and reads its halts.
//!
//! A call that is too deep for the visitor runs with its sweep lifted, until a trap at the call's
//! return. So no call is ever single-stepped.

use resid_graph::AnchorKind;
use resid_runtime::layout::Effect;

use super::evaluator::{Evaluation, Reached};
use super::passing::Passing;
use super::position::{Folded, Position};
use super::scene::{Scene, Source};
use super::visitor::{Event, Flow, Pace, Returned, Setback, Streamed, Visitor};
use crate::binding::StopArrival;
use crate::probe::Instance;
use crate::program::Program;
use crate::stack::{Activation, Depth, MachineStack, ReturnPoint};
use crate::target::{Halt, Patch, Process, Target, merge_patches};
use crate::x86_64::Epilogue;
use crate::{Exit, Interrupter, Result, Signal};

/// A process, and what it has to do for reasons of its own, such as recording or coming to a moment.
pub(crate) trait Course {
    /// Whether the process is a copy that nobody will see, so that its stack may be tampered with.
    const IS_DISPOSABLE: bool;

    /// It may be another after any halt.
    fn instance(&mut self) -> &mut Instance;

    /// The addresses at which it must halt, as things are now.
    fn traps(&self, program: &Program) -> Vec<u64>;

    /// Deals with a halt, and says what that amounts to; nothing if the course is over.
    fn attend(&mut self, program: &Program, halt: Halt) -> Result<Option<Halt>>;

    /// Whether it has something to tell the user.
    fn has_news(&self) -> bool {
        false
    }
}

/// Why [`Stream::pump`] has come back. After any but the last, it can go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The visitor has halted, or the course has news.
    Halted,
    /// The course is over. No event has been given for the place where that is.
    Over,
    Signal(Signal),
    Ended(Exit),
}

/// The events of a process, for one visitor.
pub(crate) struct Stream<'a> {
    program: &'a Program,
    interrupter: &'a Interrupter,
    armed: Option<Armed>,
}

/// A visitor's needs, as they have been put into one process.
struct Armed {
    process: u32,
    probes: Vec<(u64, Patch)>,
    sweep: Vec<u64>,
    awaited: Option<ReturnPoint>,
    epilogues: Vec<Epilogue>,
    /// What else the patches were last made for: the course's traps, and a call that is passed.
    patched: Option<(Vec<u64>, Option<Passing>)>,
}

impl<'a> Stream<'a> {
    pub fn new(program: &'a Program, interrupter: &'a Interrupter) -> Self {
        Self {
            program,
            interrupter,
            armed: None,
        }
    }

    /// Gives the visitor the events from `position` on.
    pub fn pump<C: Course>(
        &mut self,
        course: &mut C,
        position: &mut Position,
        visitor: &mut dyn Visitor,
    ) -> Streamed<Ending> {
        while !course.has_news() {
            Setback::heed(self.interrupter)?;
            let flow = match position.folded.take() {
                Some(start) => {
                    let process = &mut course.instance().process;
                    self.evaluate(process, start, None, position, visitor)?
                }
                None => match self.run(course, position, visitor)? {
                    Ok(Halt::Arrived) => self.arrive(course, position, visitor)?,
                    Ok(Halt::Nudged) => Flow::Go,
                    Ok(Halt::Signal(signal)) => return Ok(Ending::Signal(signal)),
                    Ok(Halt::Ended(exit)) => return Ok(Ending::Ended(exit)),
                    Err(ending) => return Ok(ending),
                },
            };
            if !matches!(flow, Flow::Go | Flow::Skip) {
                self.armed = None;
            }
            if flow == Flow::Halt {
                break;
            }
        }
        Ok(Ending::Halted)
    }

    /// Gives the events of the place at which a course is over: in a folded call, up to this path.
    pub fn finish(
        &mut self,
        course: &mut impl Course,
        position: &mut Position,
        visitor: &mut dyn Visitor,
        path: &[u64],
    ) -> Streamed<()> {
        self.arrive(course, position, visitor)?;
        if let Some(start) = position.folded.take().filter(|_| !path.is_empty()) {
            let process = &mut course.instance().process;
            self.evaluate(process, start, Some(path), position, visitor)?;
        }
        Setback::heed(self.interrupter)
    }

    /// Asks for the visitor's needs again, before the machine next goes on.
    pub fn rearm(&mut self) {
        self.armed = None;
    }

    /// Lets the machine go on to its next halt.
    fn run(
        &mut self,
        course: &mut impl Course,
        position: &mut Position,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<Halt, Ending>> {
        let process = &course.instance().process;
        let pace = visitor.pace(process);
        match pace {
            Pace::Halt => return Ok(Err(Ending::Halted)),
            Pace::Instruction { over_calls: true } if position.passing.is_none() => {
                position.passing = Passing::of_next_instruction(process);
            }
            _ => {}
        }
        self.arm(course, position.passing, visitor)?;
        position.machine = MachineStack::default();
        let instance = course.instance();
        if let Some(mut workspace) = instance.workspace() {
            visitor.lend(&mut workspace)?;
        }
        let halt = match pace == Pace::Run || position.passing.is_some() {
            true => instance.process.run()?,
            false => instance.process.step()?,
        };
        let halt = instance.leave_stubs(halt)?;
        // A program that has ended was last read as it began to exit.
        if let (Some(mut workspace), false) = (instance.workspace(), matches!(halt, Halt::Ended(_)))
        {
            visitor.collect(&mut workspace)?;
        }
        Ok(course.attend(self.program, halt)?.ok_or(Ending::Over))
    }

    /// Brings the patches up to date.
    fn arm(
        &mut self,
        course: &mut impl Course,
        passing: Option<Passing>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let program = self.program;
        let wanted = (course.traps(program), passing);
        let instance = course.instance();
        let process = instance.process.id();
        let armed = match self.armed.take() {
            Some(armed) if armed.process == process => self.armed.insert(armed),
            _ => {
                let needs = visitor.needs(program);
                self.armed.insert(Armed {
                    process,
                    probes: instance.install(program, &needs.probes)?,
                    epilogues: needs.probes.iter().filter_map(|it| it.epilogue).collect(),
                    sweep: needs.sweep,
                    awaited: needs.awaited,
                    patched: None,
                })
            }
        };
        if armed.patched.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let mut traps = wanted.0.clone();
        traps.extend(program.binary.on_abort.map(|it| program.loaded(it)));
        traps.extend(armed.awaited.map(|point| point.pc));
        match passing {
            Some(call) => traps.push(call.trap),
            None => traps.extend(&armed.sweep),
        }
        let traps = traps.into_iter().map(|address| (address, Patch::Trap));
        let patches = traps.chain(armed.probes.iter().copied()).collect();
        armed.patched = Some(wanted);
        instance.process.set_patches(&merge_patches(patches))
    }

    /// Gives the events of the place that the machine has come to, up to any folded call there.
    pub fn arrive<C: Course>(
        &mut self,
        course: &mut C,
        position: &mut Position,
        visitor: &mut dyn Visitor,
    ) -> Streamed<Flow> {
        let program = self.program;
        let process = &mut course.instance().process;
        let registers = process.registers();
        if let Some(call) = &mut position.passing
            && !call.goes_on(program, process, C::IS_DISPOSABLE)?
        {
            position.passing = None;
        }
        // The return to a forged address has yet to come to its real one.
        if process.registers().pc() != registers.pc() {
            return Ok(Flow::Go);
        }
        let [first_argument, ..] = registers.arguments();
        let is_effect = Some(program.in_file(registers.pc())) == program.binary.on_effect;
        let effect = is_effect.then(|| Event::Effect(Effect::of(first_argument)));
        if let Some(event) = program.halting_at(&registers).map(Event::Abort).or(effect)
            && let flow @ (Flow::Halt | Flow::Rearm) =
                self.give(event, process, position, visitor)?
        {
            return Ok(flow);
        }
        let mut epilogues = self.armed.iter().flat_map(|armed| &armed.epilogues);
        let epilogue = epilogues.find(|it| it.address == registers.pc()).copied();
        let awaited = self.armed.as_ref().and_then(|armed| armed.awaited);
        if epilogue.is_some() || awaited.is_some_and(|point| point.is_reached(&registers)) {
            epilogue.map_or(Ok(()), |it| process.complete_return(it))?;
            // An anchor may follow the call directly, and the program has not come to that yet.
            process.set_arrived(false);
            position.machine = MachineStack::after_return();
            let event = Event::Leave(Returned::Machine(process));
            return self.give(event, process, position, visitor);
        }
        let point = program.code_at(registers.pc());
        let Some((point, anchor)) = point.and_then(|point| Some((point, point.anchor()?))) else {
            return self.give(Event::Instruction, process, position, visitor);
        };
        let flow = match StopArrival::at(point.code.function, anchor) {
            Some(stop) => self.give_stop(stop, process, position, visitor)?,
            None => self.give(Event::Instruction, process, position, visitor)?,
        };
        if anchor.kind == AnchorKind::FoldedCall {
            position.folded = Some(Folded::before(&program.graph, anchor.node));
        }
        if let (Some(deepest), None) = (visitor.deepest(), position.passing) {
            position.passing = self
                .return_to(deepest, process, position)
                .map(Passing::until);
        }
        Ok(flow)
    }

    fn give_stop(
        &self,
        stop: StopArrival,
        process: &Process,
        position: &Position,
        visitor: &mut dyn Visitor,
    ) -> Streamed<Flow> {
        let mut must_rearm = false;
        if stop.is_first(self.program) {
            let function = self.program.graph.checked(stop.function);
            let is_tail = false;
            let event = Event::Enter { function, is_tail };
            must_rearm = self.give(event, process, position, visitor)? == Flow::Rearm;
        }
        Ok(
            match self.give(Event::Stop(stop), process, position, visitor)? {
                Flow::Go | Flow::Skip if must_rearm => Flow::Rearm,
                flow => flow,
            },
        )
    }

    fn give(
        &self,
        event: Event,
        process: &Process,
        position: &Position,
        visitor: &mut dyn Visitor,
    ) -> Streamed<Flow> {
        visitor.visit(event, &self.scene(process, position))
    }

    fn scene<'s>(&'s self, process: &'s Process, position: &'s Position) -> Scene<'s> {
        let (program, source) = (self.program, Source::Machine(process, position));
        Scene { program, source }
    }

    /// If the machine is deeper than this, the return by which it comes back far enough.
    fn return_to(&self, depth: Depth, process: &Process, at: &Position) -> Option<ReturnPoint> {
        let stack = at.stack(self.program, process);
        let index = (0..).find(|&index| stack.depth(index) <= depth)?;
        match stack.get(index).filter(|_| index > 0)? {
            Activation::Machine(frame) => Some(frame.resumes),
            Activation::Folded(_) => None,
        }
    }

    /// Goes on from a place in a folded call. `position` gets another, unless the call returns.
    fn evaluate(
        &mut self,
        process: &mut Process,
        start: Folded,
        until: Option<&[u64]>,
        position: &mut Position,
        visitor: &mut dyn Visitor,
    ) -> Streamed<Flow> {
        let (call, is_resumed) = (start.call, !start.path.is_empty());
        let event = Event::FoldedCall {
            call,
            is_resumed,
            until,
        };
        match self.give(event, process, position, visitor)? {
            Flow::Skip => return Ok(visitor.pass_folded(call)),
            Flow::SkipAndRearm => return Ok(Flow::Rearm),
            Flow::Rearm => self.armed = None,
            Flow::Go | Flow::Halt => {}
        }
        process.reclaim_console();
        let caller = self.scene(process, position).caller();
        let evaluation = Evaluation {
            after: &start.path,
            until: until.map(|path| (path, true)),
            ..Evaluation::whole(self.program, self.interrupter, call, caller)
        };
        let (reached, must_rearm) = evaluation.observe(visitor)?;
        let onwards = if must_rearm { Flow::Rearm } else { Flow::Go };
        let flow;
        (position.folded, flow) = match reached {
            Reached::Return if visitor.pass_folded(call) == Flow::Rearm => (None, Flow::Rearm),
            Reached::Return => (None, onwards),
            Reached::Halt(folded) => (Some(folded), Flow::Halt),
            Reached::Request(Some(folded)) => (Some(folded), onwards),
            Reached::Request(None) => {
                visitor.take_back();
                (Some(start), onwards)
            }
        };
        Ok(flow)
    }
}

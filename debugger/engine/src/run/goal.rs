//! When a motion is over.
//!
//! A goal judges stops, calls and returns by their source and their [`Depth`] alone. Machine code
//! and the evaluator put the same questions to it, which is why folding a call changes no step.

use resid_graph::{FileId, NodeId, TypeId};

use crate::binding::{Arrival, Binding, StopArrival};
use crate::program::Program;
use crate::replay::Landmark;
use crate::stack::{Depth, ReturnPoint, Stack};
use crate::stream::Scene;
use crate::target::Target;
use crate::{Error, Motion, Result, StopReason};

/// How many instructions a pause may run, in search of the start of a statement. That covers a call
/// of `malloc` many times over, and single-stepping them all takes a fraction of a second.
const SETTLING_STEPS: u32 = 20_000;

pub(crate) struct Goal {
    pub aim: Aim,
    /// The activation that the motion is relative to.
    pub home: Option<Home>,
    /// Whether a step by line goes on through the standard library's statements.
    pub passes_library: bool,
}

pub(crate) enum Aim {
    Nothing,
    /// The next stop that begins another line than this.
    Line {
        from: Option<(FileId, u32)>,
        entering: Entering,
    },
    /// The return of `home`, or before that an arrival at the binding.
    Leave {
        binding: Binding,
        only_at_home: bool,
    },
    Instruction {
        over_calls: bool,
    },
    /// The code of another node than this.
    Node(Option<NodeId>),
    /// A statement, if so many instructions reach one: there every variable can be shown.
    Settle(u32),
    /// The end of a motion that goes backwards, which `replay` makes.
    Back(Motion),
    /// The same for a moment that has been named.
    Goto(Landmark),
}

/// Which of `home`'s calls a step enters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entering {
    All,
    None,
    /// The one that this parsed node makes.
    Only(NodeId),
}

#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub depth: Depth,
    /// Where its machine frame returns to.
    pub returns: Option<ReturnPoint>,
    /// The function of its machine frame.
    pub code: NodeId,
    pub result: TypeId,
}

impl Home {
    pub fn of(stack: &Stack, index: usize) -> Option<Self> {
        let function = stack.get(index)?.function(stack.program);
        let graph = &stack.program.graph;
        Some(Self {
            depth: stack.depth(index),
            returns: stack.return_point(index),
            code: stack.machine_function(index).unwrap_or(function),
            result: graph.ty(graph.checked(function)),
        })
    }
}

impl Goal {
    /// A `Goto` comes with its landmark. A step that starts in the library, or names a call, may end there.
    pub fn new(
        stack: &Stack,
        motion: &Motion,
        landmark: Option<Landmark>,
        steps_into_library: bool,
    ) -> Result<Self> {
        let program = stack.program;
        let node = stack.get(0).map(|frame| frame.node(program));
        let passes_library = !steps_into_library
            && !matches!(motion, Motion::StepInto(_))
            && !node.is_some_and(|node| program.graph.is_in_library(node));
        let by_line = |entering| Aim::Line {
            from: node.map(|node| line_of(program, node)),
            entering,
        };
        let leave = |binding, only_at_home| Aim::Leave {
            binding,
            only_at_home,
        };
        let (index, aim) = match motion {
            Motion::ReverseContinue
            | Motion::ReverseStep
            | Motion::ReverseNext
            | Motion::ReverseFinish(_)
            | Motion::Origin
            | Motion::Goto(_) => {
                let aim = landmark.map_or_else(|| Aim::Back(motion.clone()), Aim::Goto);
                return Ok(Self {
                    passes_library,
                    ..Self::without_home(aim)
                });
            }
            Motion::Continue => return Ok(Self::without_home(Aim::Nothing)),
            Motion::Step => (0, by_line(Entering::All)),
            Motion::Next => (0, by_line(Entering::None)),
            Motion::StepInto(call) => (0, by_line(Entering::Only(*call))),
            Motion::Finish(index)
                if stack.get(*index).is_some() && stack.get(index + 1).is_none() =>
            {
                return Err(Error::Outermost);
            }
            Motion::Finish(index) => (*index, leave(Binding::default(), true)),
            Motion::Until(index, None) => (*index, leave(later_lines(stack, *index)?, true)),
            Motion::Until(index, Some(spec)) => {
                (*index, leave(Binding::resolve(program, spec)?, true))
            }
            Motion::Advance(index, spec) => {
                (*index, leave(Binding::resolve(program, spec)?, false))
            }
            Motion::StepInstruction => (0, Aim::Instruction { over_calls: false }),
            Motion::NextInstruction => (0, Aim::Instruction { over_calls: true }),
            // The evaluator pauses only at stops.
            Motion::StepNode if !stack.folded.is_empty() => (
                0,
                Aim::Line {
                    from: None,
                    entering: Entering::None,
                },
            ),
            Motion::StepNode => (0, Aim::Node(node)),
        };
        let home = Home::of(stack, index);
        if home.is_none() && (index > 0 || matches!(motion, Motion::Finish(_))) {
            return Err(Error::NoFrame(index));
        }
        let mut goal = Self {
            aim,
            home,
            passes_library,
        };
        // A frame that an abort is ending never returns, so the motion goes on in the region's owner.
        if let Some(owner) = stack
            .catching_frame()
            .filter(|&owner| owner > index && goal.awaits_return())
        {
            goal.aim = Aim::Line {
                from: None,
                entering: Entering::None,
            };
            goal.home = Home::of(stack, owner);
        }
        Ok(goal)
    }

    pub fn is_backwards(&self) -> bool {
        matches!(self.aim, Aim::Back(_) | Aim::Goto(_))
    }

    pub fn settle() -> Self {
        Self::without_home(Aim::Settle(SETTLING_STEPS))
    }

    fn without_home(aim: Aim) -> Self {
        Self {
            aim,
            home: None,
            passes_library: false,
        }
    }

    /// What to report on reaching it.
    pub fn reason(&self) -> StopReason {
        if matches!(self.aim, Aim::Settle(_)) {
            StopReason::Paused
        } else {
            StopReason::Step
        }
    }

    /// Whether it needs to hear of `home`'s return.
    pub fn awaits_return(&self) -> bool {
        matches!(self.aim, Aim::Line { .. } | Aim::Leave { .. })
    }

    pub fn binding(&self) -> Option<&Binding> {
        match &self.aim {
            Aim::Leave { binding, .. } => Some(binding),
            _ => None,
        }
    }

    /// Whether the motion ends at this arrival.
    pub fn is_reached(&self, arrival: Arrival, scene: &Scene) -> bool {
        let program = scene.program;
        let relation = || self.home.map(|home| scene.depth().cmp(&home.depth));
        match (&self.aim, arrival.stop) {
            (Aim::Instruction { .. }, _) => scene.process().is_some() && !scene.is_passing(),
            (&Aim::Node(from), _) => {
                let process = scene.process().filter(|_| !scene.is_passing());
                let here = process.and_then(|it| program.code_at(it.registers().pc()));
                // A prologue or an epilogue is no expression.
                here.is_some_and(|it| Some(it.node()) != from && it.node() != it.code.function)
            }
            (Aim::Line { .. }, Some(stop))
                if self.passes_library && program.graph.is_in_library(stop.function) =>
            {
                false
            }
            (Aim::Line { from, entering }, Some(stop)) => match relation() {
                Some(std::cmp::Ordering::Greater) => *entering == Entering::All,
                Some(std::cmp::Ordering::Equal) => begins_line(program, stop, *from),
                _ => true,
            },
            (
                Aim::Leave {
                    binding,
                    only_at_home,
                },
                _,
            ) => {
                binding.hit(program, arrival).is_some()
                    && !(*only_at_home && relation().is_some_and(|it| it.is_gt()))
            }
            (Aim::Settle(_), Some(_)) => true,
            _ => false,
        }
    }

    /// Looks at the call that `home` is making, if any, which may be the one to enter.
    pub fn note_call(&mut self, program: &Program, made_at: impl Fn(Depth) -> Option<NodeId>) {
        if let (Aim::Line { entering, .. }, Some(home)) = (&mut self.aim, self.home)
            && let Entering::Only(wanted) = *entering
            && made_at(home.depth).is_some_and(|call| program.graph.origin(call) == wanted)
        {
            *entering = Entering::All;
        }
    }

    /// The depth beyond which a step by line cannot end.
    pub fn deepest(&self) -> Option<Depth> {
        match self.aim {
            Aim::Line { entering, .. } if entering != Entering::All => Some(self.home?.depth),
            _ => None,
        }
    }

    /// Whether the motion can end anywhere in an activation this deep, whatever its function.
    pub fn watches(&self, depth: Depth) -> bool {
        matches!(self.aim, Aim::Line { .. }) && self.deepest().is_none_or(|limit| depth <= limit)
    }

    /// Goes on in `caller` now that `home` has returned, unless that return ends the motion.
    pub fn outlives_home(&mut self, caller: Option<Home>) -> bool {
        self.home = caller;
        match &mut self.aim {
            Aim::Line { from, .. } => *from = None,
            _ if caller.is_some() => return false,
            // The program's entry has returned, so only its end is left.
            aim => *aim = Aim::Nothing,
        }
        true
    }
}

fn line_of(program: &Program, node: NodeId) -> (FileId, u32) {
    (program.graph.span(node).file, program.graph.line(node))
}

/// Whether a stop is on another line, or begins a round or the activation of a tail call.
fn begins_line(program: &Program, stop: StopArrival, from: Option<(FileId, u32)>) -> bool {
    stop.is_round
        || from != Some(line_of(program, stop.node))
        || program.is_first_stop(stop.function, stop.node)
}

/// The stops of a frame's function that lie below the line that it is on.
fn later_lines(stack: &Stack, index: usize) -> Result<Binding> {
    let program = stack.program;
    let graph = &program.graph;
    let frame = stack.get(index).ok_or(Error::NoFrame(index))?;
    let line = graph.line(frame.node(program));
    let stops = program.stops_of(graph.checked(frame.function(program)));
    Ok(Binding::of_stops(
        program,
        stops.filter(|stop| graph.line(stop.node) > line).collect(),
    ))
}

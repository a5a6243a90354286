//! A watchpoint: an expression that is compared once in each round of one frame's loop.
//!
//! Variables never change, so it is a breakpoint on the first stop at which they are all bound. It
//! also lies on the stops of the frame's callers, where it learns that the loop is over.

use std::rc::Rc;

use resid_graph::{BinaryOp, Value};

use crate::binding::StopArrival;
use crate::expression::{Expression, Surroundings};
use crate::formula::Step;
use crate::probe::Translator;
use crate::program::SourceStop;
use crate::stack::{Depth, Stack};
use crate::stream::{FrameId, Scene};
use crate::{Change, Datum, StopReason, Style};

/// The nearest caller tells of the loop's end for sure, and the next few tell of it sooner.
const MOST_CALLERS: usize = 8;

/// A value, or why the expression has none, as when an index is out of bounds.
type Reading = Result<Value, String>;

#[derive(Clone)]
pub(crate) struct Watch {
    text: String,
    expression: Rc<Expression>,
    /// Where it is compared, and then all stops of the callers.
    pub(super) stops: Vec<SourceStop>,
    frame: FrameId,
    depth: Depth,
    last: Reading,
}

impl Watch {
    /// Watches an expression of the frame with this index, which has this value now.
    pub fn new(
        (stack, path): (&Stack, &[u64]),
        index: usize,
        text: &str,
        expression: Expression,
        value: Value,
    ) -> Option<Self> {
        let (program, graph) = (stack.program, &stack.program.graph);
        let function_of = |index| Some(graph.checked(stack.get(index)?.function(program)));
        let site = program.first_stop_with(function_of(index)?, &expression.variables(graph))?;
        let mut callers = Vec::from_iter((index + 1..).take(MOST_CALLERS).map_while(function_of));
        callers.sort();
        callers.dedup();
        let guards = callers.into_iter().flat_map(|it| program.stops_of(it));
        Some(Self {
            text: text.to_owned(),
            expression: Rc::new(expression),
            stops: std::iter::once(site).chain(guards).collect(),
            frame: FrameId::of(stack, path, index)?,
            depth: stack.depth(index),
            last: Ok(value),
        })
    }

    fn read(&self, at: Surroundings) -> Reading {
        let datum = self.expression.evaluate(at.reader, at.frame);
        let value = datum.and_then(|datum| at.reader.load(&datum));
        value.map_err(|error| error.to_string())
    }

    /// Takes the value that it has where the user is now. Says whether its frame is still there.
    pub(super) fn refresh(&mut self, stack: &Stack, path: &[u64], at: Surroundings) -> bool {
        let (program, graph) = (stack.program, &stack.program.graph);
        let Some((index, frame)) = stack.down_to(self.depth).enumerate().last() else {
            return stack.get(0).is_none();
        };
        if FrameId::of(stack, path, index).as_ref() != Some(&self.frame) {
            return false;
        }
        let is_at_hand = |wanted| {
            let mut variables = frame.variables(program).into_iter();
            let variable = variables.rfind(|&it| graph.checked(it) == wanted);
            variable.is_some_and(|it| at.reader.moved_at(&frame.datum(program, it)).is_none())
        };
        if self.expression.variables(graph).into_iter().all(is_at_hand) {
            let frame = Some(frame);
            self.last = self.read(Surroundings { frame, ..at });
        }
        true
    }

    /// What a stub can do to stop only for another value.
    pub(super) fn steps(&self, site: &mut Translator) -> Option<Vec<Step>> {
        let is_also_a_guard = self.stops[1..].contains(&self.stops[0]);
        let bits = match *self.last.as_ref().ok().filter(|_| !is_also_a_guard)? {
            Value::Bool(flag) => flag.into(),
            Value::Int(number) => number as u64,
            Value::UInt(number) => number,
            Value::Float(number) => number.to_bits(),
            _ => return None,
        };
        let formula = site.formula(site.program().graph.body(self.expression.function))?;
        let differs = formula.with(BinaryOp::NotEqual, bits);
        Some(vec![Step::If(differs, vec![Step::Trap])])
    }

    /// Why this arrival at one of its stops is news, if it is; and any new reading.
    pub(super) fn look(
        &self,
        id: u32,
        stop: StopArrival,
        scene: &Scene,
    ) -> Option<(StopReason, Option<Reading>)> {
        if scene.depth() < self.depth {
            return Some((StopReason::WatchEnded(id), None));
        }
        let (graph, site) = (&scene.program.graph, self.stops[0]);
        let is_at_site = graph.checked(stop.function) == site.function
            && graph.origin(stop.node) == graph.origin(site.node);
        if !is_at_site || !scene.is_in(&self.frame) {
            return None;
        }
        scene.inspect(|at| {
            let now = Some(self.read(at)).filter(|now| *now != self.last)?;
            let text = |reading: &Reading| match reading.clone() {
                Ok(value) => {
                    let datum = Datum::known(self.expression.ty(graph), value);
                    at.reader.text(&datum, Style::default())
                }
                Err(cause) => format!("<{}>", cause.lines().next().unwrap_or_default()),
            };
            let change = Change {
                id,
                expression: self.text.clone(),
                old: text(&self.last),
                new: text(&now),
            };
            Some((StopReason::Changed(change), Some(now)))
        })
    }

    pub(super) fn note(&mut self, reading: Reading) {
        self.last = reading;
    }
}

//! Reads one arrival as a row: its values, the line that made the call, and the way back there.

use resid_graph::{NodeId, Op};

use super::rows::{CallEnd, Detail, Row};
use super::subject::{Kind, Script, Subject};
use crate::expression::Surroundings;
use crate::program::Program;
use crate::replay::{Here, Landmark, Mark, Moment, Spot, Traveller};
use crate::stream::{Event, Scene, Streamed};
use crate::{Error, Location, OutputStream, Result, Style};

/// A row's values share a line.
pub(super) const IN_A_ROW: Style = Style {
    radix: 10,
    limit: 120,
};

/// A row that has yet to get its number.
pub(super) struct Draft {
    pub row: Row,
    pub landmark: Landmark,
    /// Present if only a search can tell whether a tail call began this call.
    unclear: Option<Box<Here>>,
}

impl Draft {
    /// The arrival at a stop, or else at a print, at this moment of the machine.
    pub fn read(moment: Moment, scene: &Scene, script: Option<&Script>) -> Result<Self> {
        let program = scene.program;
        let row = scene.inspect(|at| {
            let frame = at.frame.ok_or(Error::Diverged)?;
            Ok::<_, Error>(Row {
                number: 0,
                function: program.instance_name(frame.function(program)),
                location: Location::of(&program.graph, frame.node(program)),
                is_compile_time: scene.path().is_some(),
                values: script.map_or(Vec::new(), |script| values(script, at)),
                detail: Detail::Hit,
                failure: None,
            })
        })?;
        let path = scene
            .path()
            .map_or(Vec::new(), |path| path.counts().to_vec());
        Ok(Self {
            row,
            landmark: Landmark::At(Mark::at(Spot { moment, path })),
            unclear: None,
        })
    }

    /// Makes it the row of a print, which shows the line that has `text`, if one does.
    pub fn of_print(
        mut self,
        here: Here,
        text: &[u8],
        (stream, printed): (OutputStream, Vec<u8>),
    ) -> Self {
        let found = memchr::memmem::find(&printed, text).unwrap_or(0);
        let line = memchr::memrchr(b'\n', &printed[..found]).map_or(0, |end| end + 1);
        let start = match printed.len() > IN_A_ROW.limit {
            true => line.max(found.saturating_sub(IN_A_ROW.limit / 2)),
            false => 0,
        };
        let end = printed.len().min(start + IN_A_ROW.limit);
        let cut = |is_cut| if is_cut { "..." } else { "" };
        let shown = String::from_utf8_lossy(&printed[start..end]);
        let shown = format!("{}{shown}{}", cut(start > 0), cut(end < printed.len()));
        self.row.detail = Detail::Output(stream, shown);
        self.landmark = Landmark::Around(Box::new(here));
        self
    }

    /// Makes it the row of a call that this node made.
    pub fn of_call(mut self, program: &Program, call: Option<NodeId>) -> Self {
        if let Some(call) = call {
            self.row.location = Location::of(&program.graph, call);
        }
        self.row.detail = Detail::Call(CallEnd::Unknown);
        self
    }

    /// The same for the machine, whose stack does not show a tail call. `follows` says that an
    /// earlier call of the function has had the same frame.
    pub fn of_machine_call(
        self,
        subject: &Subject,
        scene: &Scene,
        here: Here,
        follows: bool,
    ) -> Self {
        let (program, graph) = (scene.program, &scene.program.graph);
        let call = scene.calling_node();
        let is_another = |callee| {
            let callee = graph.checked(callee);
            program.stops_of(callee).next().is_some()
                && subject.binding.stops.iter().all(|it| it.function != callee)
        };
        let calls_another =
            |call| graph.op(call) == Op::Call && graph.def(call).is_some_and(is_another);
        match subject.tail_calls() {
            [] => self.of_call(program, call),
            &[only] if follows || call.is_some_and(calls_another) => {
                self.of_call(program, Some(only))
            }
            _ => Self {
                unclear: Some(Box::new(here)),
                ..self.of_call(program, call)
            },
        }
    }

    /// Finds the calling line, if that takes a search.
    pub fn complete(&mut self, traveller: &mut Traveller, subject: &Subject) -> Streamed<()> {
        if let Some(here) = self.unclear.take()
            && let Some(stop) = traveller.tail_call_before(&here)?
        {
            let call = subject.tail_call_in(traveller.program, stop);
            self.row.location = Location::of(&traveller.program.graph, call);
        }
        Ok(())
    }
}

/// The expressions that were asked for, or else the frame's arguments.
fn values(script: &Script, at: Surroundings) -> Vec<(String, String)> {
    if let (Some(frame), []) = (at.frame, &script.values[..]) {
        return at.reader.arguments(frame, IN_A_ROW);
    }
    let show = |(text, value): &(String, crate::expression::Expression)| {
        let shown = match value.evaluate(at.reader, at.frame) {
            Ok(datum) => at.reader.text(&datum, IN_A_ROW),
            Err(error) => format!("<{}>", error.to_string().lines().next().unwrap_or_default()),
        };
        (text.clone(), shown)
    };
    script.values.iter().map(show).collect()
}

impl Subject {
    fn tail_calls(&self) -> &[NodeId] {
        match &self.kind {
            Kind::Calls(tail_calls) => tail_calls,
            _ => &[],
        }
    }

    /// The tail call of the function that this statement holds, or else the statement.
    fn tail_call_in(&self, program: &Program, stop: NodeId) -> NodeId {
        let around = program.graph.span(stop);
        let is_inside = |&&call: &&NodeId| {
            let span = program.graph.span(call);
            span.file == around.file && around.start <= span.start && span.end <= around.end
        };
        self.tail_calls()
            .iter()
            .find(is_inside)
            .map_or(stop, |&call| call)
    }
}

/// Follows which node has begun the activation of each frame of the evaluator.
#[derive(Default)]
pub(super) struct CallSites {
    /// For each frame, outermost first: that node, and the activation's last stop.
    frames: Vec<(Option<NodeId>, Option<NodeId>)>,
}

impl CallSites {
    pub fn follow(&mut self, subject: &Subject, event: Event, scene: &Scene) {
        match (event, self.frames.last_mut()) {
            (Event::Enter { is_tail: false, .. }, _) => {
                self.frames.push((scene.calling_node(), None))
            }
            (Event::Enter { .. }, Some((call, last))) => {
                let statement = last.take();
                *call = statement
                    .map(|it| subject.tail_call_in(scene.program, it))
                    .or(*call);
            }
            (Event::Stop(stop), Some((_, last))) => *last = Some(stop.node),
            (Event::Leave(_), _) => _ = self.frames.pop(),
            _ => {}
        }
    }

    pub fn innermost(&self) -> Option<NodeId> {
        self.frames.last()?.0
    }
}

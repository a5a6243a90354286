//! Reads values out of the past without moving the user: the arguments of a loop's earlier rounds,
//! and values that have since been moved.

use resid_graph::NodeId;

use super::retrospect::Retrospect;
use super::travel::Traveller;
use super::wanted::{Found, Start, Stops, Wanted};
use crate::data::Place;
use crate::expression::Expression;
use crate::program::SourceStop;
use crate::stack::Activation;
use crate::stream::Streamed;
use crate::values::Reader;
use crate::{Error, Result, Round, Rounds, Style};

/// How many statements back a moved value is looked for. Each part may have a move of its own.
const MOST_ATTEMPTS: usize = 16;
/// A round's arguments share a line.
const ARGUMENT_STYLE: Style = Style {
    radix: 10,
    limit: 120,
};

impl Retrospect<'_> {
    /// The last `count` activations that tail calls have given the frame, newest first. With a
    /// `site`, the frame's last passes there, with the values of these named expressions.
    pub fn rounds(
        &mut self,
        count: usize,
        site: Option<SourceStop>,
        columns: &[(String, Expression)],
    ) -> Result<Rounds> {
        let graph = &self.program.graph;
        let passes = site.map(|site| Stops::Entry(site.function, graph.origin(site.node)));
        let here = self.here()?;
        self.replay(|traveller| {
            let wanted = here.or_in_caller(passes.unwrap_or(Stops::First));
            let mut start = Start {
                is_included: true,
                ..here.start.clone()
            };
            let mut rounds = Vec::new();
            let is_complete = loop {
                let Some(found) = traveller.last(&start, &wanted)? else {
                    break here.caller.is_none() && !traveller.past.is_cut();
                };
                let is_round = rounds.is_empty() || !here.is_other_call(traveller.program, &found);
                if found.frame != here.frame || !is_round {
                    break true;
                }
                if rounds.len() == count {
                    break false;
                }
                let describe =
                    |reader: &Reader, at: Activation| describe_round(reader, at, columns);
                rounds.push(traveller.read_at(&found, describe)?);
                start = Start::before(&found);
            };
            Ok(Rounds {
                rounds,
                is_complete,
            })
        })
    }

    /// The value that a variable of the frame had before it, or a part of it, was moved at `line`.
    pub fn recover(
        &mut self,
        function: NodeId,
        variable: NodeId,
        line: u32,
    ) -> Result<Option<Place>> {
        let here = self.here()?;
        self.replay(|traveller| {
            let function = traveller.program.graph.checked(function);
            let (mut start, mut line) = (here.start.clone(), line);
            for _ in 0..MOST_ATTEMPTS {
                let wanted =
                    Wanted::in_frames([(here.frame.clone(), Stops::Covering(function, line))]);
                let Some(found) = traveller.last(&start, &wanted)? else {
                    break;
                };
                match traveller
                    .read_at(&found, |reader, frame| read_intact(reader, frame, variable))?
                {
                    Ok(place) => return Ok(Some(place)),
                    Err(moved_at) => (start, line) = (Start::before(&found), moved_at),
                }
            }
            Ok(None)
        })
    }
}

impl Traveller<'_> {
    /// Reads the innermost frame as it was at a stop.
    fn read_at<T>(
        &mut self,
        found: &Found,
        read: impl FnOnce(&Reader, Activation) -> T,
    ) -> Streamed<T> {
        let sight = self.sight(&found.spot)?;
        let frame = sight.position.stack(self.program, sight.target()).get(0);
        let reader =
            Reader::new(self.program, Some(sight.target())).interruptible(self.interrupter);
        Ok(read(&reader, frame.ok_or(Error::Diverged)?))
    }
}

fn describe_round(reader: &Reader, frame: Activation, columns: &[(String, Expression)]) -> Round {
    let program = reader.program();
    let function = frame.function(program);
    let cell = |(name, expression): &(String, Expression)| {
        let text = match expression.evaluate(reader, Some(frame)) {
            Ok(datum) => reader.text(&datum, ARGUMENT_STYLE),
            Err(error) => format!("<{}>", error.to_string().lines().next().unwrap_or_default()),
        };
        (name.clone(), text)
    };
    Round {
        function: program.function_name(function),
        values: match columns {
            [] => reader.arguments(frame, ARGUMENT_STYLE),
            _ => columns.iter().map(cell).collect(),
        },
    }
}

/// The variable's value or why it cannot be had; or else the line that had already moved it.
fn read_intact(reader: &Reader, frame: Activation, variable: NodeId) -> Result<Place, u32> {
    let datum = frame.lookup(reader.program())(variable);
    match reader.moved_at(&datum) {
        Some(line) => Err(line),
        None => Ok(match reader.load_whole(&datum) {
            Ok(value) => Place::Known(value),
            Err(reason) => Place::Unavailable(format!("moved; before that, {reason}")),
        }),
    }
}

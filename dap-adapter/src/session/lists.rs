//! Lists of calls and hits for a view of the client's, and going to the moments of rows and lines.

use resid_cli::{Reply, Target};
use resid_engine::{Destination, Motion, Query, Row, State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use super::breakpoint_table::Place;
use crate::configuration::Configuration;
use crate::failure::{Failure, Result};
use crate::moments::Moment;
use crate::protocol::Source;

/// The most rows in one response.
const MOST_ROWS: u64 = 200;

/// The arguments of `resid/list`: the calls of a function, or else the hits of a line.
#[derive(Deserialize)]
pub(super) struct ListArguments {
    function: Option<String>,
    source: Option<Source>,
    line: Option<i64>,
    condition: Option<String>,
    /// The numbers of the rows that are wanted. Without them, the first rows and the last.
    first: Option<u64>,
    last: Option<u64>,
}

/// The arguments of `resid/goto`.
#[derive(Deserialize)]
pub(super) struct GotoArguments {
    moment: i64,
}

impl Session {
    pub(super) fn list(&mut self, arguments: ListArguments) -> Result<Value> {
        let condition = arguments.condition.filter(|it| !it.trim().is_empty());
        let query = match (arguments.function, arguments.source.zip(arguments.line)) {
            (Some(function), None) => Query::Calls {
                function,
                condition,
            },
            (None, Some((source, line))) => {
                let column = None;
                let location = self.spec_of(&Place::Line {
                    source,
                    line,
                    column,
                })?;
                Query::Hits {
                    location,
                    condition,
                    values: Vec::new(),
                }
            }
            _ => return Err(Failure::ListSubject),
        };
        let Some((first, last)) = arguments.first.zip(arguments.last) else {
            let listing = self.debugger_mut()?.query(&query, &mut drop)?;
            self.listed = Some(query.clone());
            return Ok(json!({
                "rows": self.describe_rows(&query, &listing.rows),
                "count": listing.count,
                "total": listing.total,
                "beginsAt": listing.begins_at.map(|place| place.to_string()),
                "isInterrupted": listing.is_interrupted,
            }));
        };
        self.recall(&query)?;
        let end = last.saturating_add(1).min(first.saturating_add(MOST_ROWS));
        let rows = self.debugger_mut()?.rows(first..end)?;
        Ok(json!({ "rows": self.describe_rows(&query, &rows) }))
    }

    fn describe_rows(&self, query: &Query, rows: &[Row]) -> Vec<Value> {
        let describe = |row: &Row| {
            let target = Target::Row(query.clone(), row.number);
            json!({
                "number": row.number,
                "text": resid_cli::describe_row(row),
                "place": row.location.to_string(),
                "isCompileTime": row.is_compile_time,
                "failure": row.failure,
                "moment": self.moments.add(Moment::Of(target)),
            })
        };
        rows.iter().map(describe).collect()
    }

    /// Makes this the engine's last query. Rows keep their numbers as the run grows.
    pub(super) fn recall(&mut self, query: &Query) -> Result<()> {
        let debugger = self.debugger_mut()?;
        if debugger.last_query() != Some(query) {
            debugger.query(query, &mut drop)?;
        }
        Ok(())
    }

    /// Shows a command's answer with its rows as links, if it has any. Gives what is left to show.
    pub(super) fn show_links(&self, reply: &Reply) -> String {
        if reply.links.is_empty()
            || !self
                .configuration
                .as_ref()
                .is_some_and(Configuration::has_links)
        {
            return reply.text.trim_end().to_owned();
        }
        for (index, line) in reply.text.split_inclusive('\n').enumerate() {
            let category = dap::types::OutputEventCategory::Console;
            match reply.links.iter().find(|(at, _)| *at == index) {
                Some((_, target)) => {
                    (self.moments).link(&self.client, category, line, Moment::Of(target.clone()))
                }
                None => self.client.output(category, line),
            }
        }
        String::new()
    }

    pub(super) fn go_to(&mut self, GotoArguments { moment: id }: GotoArguments) -> Result<()> {
        let motion = match self.moments.get(id).ok_or(Failure::LapsedMoment)? {
            Moment::Of(Target::Hop(hop)) => self.debugger_mut()?.hop_of_trail(hop)?,
            Moment::Of(Target::Row(query, number)) => {
                self.recall(&query)?;
                Motion::Goto(Destination::Row(number))
            }
            Moment::Last(query) => match self.debugger_mut()?.query(&query, &mut drop)? {
                listing if listing.is_interrupted => return Err(Failure::Cancelled),
                listing if listing.count == 0 => return Err(Failure::NotPrinted),
                listing => Motion::Goto(Destination::Row(listing.count)),
            },
        };
        self.resume(motion)?;
        self.report_running();
        Ok(())
    }

    /// Goes to a moment at once, and gives the place that it has come to.
    pub(super) fn follow_link(&mut self, moment: i64) -> Result<resid_engine::Location> {
        self.go_to(GotoArguments { moment })?;
        while self.state() == State::Running {
            self.follow_program();
        }
        Ok(self.debugger()?.frame(0)?.location)
    }
}

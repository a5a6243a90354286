//! Questions about the whole run, and going to their answers.

use resid_engine::{
    CallEnd, Destination, Detail, Listing, Motion, OutputStream, Progress, Query, Row,
};
use resid_explain::escaped;

use super::{Context, words};
use crate::error::Result;
use crate::screen::{ERROR, FAINT, FUNCTION, NOTE, PLACE, Screen, Target, counted, paint};
use crate::show;

/// The places of rows are lined up, unless that takes more columns than this.
const MOST_ALIGNED: usize = 72;

pub(super) fn calls(context: &mut Context, arguments: &str) -> Result {
    let (function, condition) = split_condition(arguments)?;
    let function = words::unquoted(words::required("a function", function)?).to_owned();
    ask(
        context,
        &Query::Calls {
            function,
            condition,
        },
        "call",
    )
}

pub(super) fn hits(context: &mut Context, arguments: &str) -> Result {
    let (arguments, values) = words::split_keyword(arguments, "print");
    let values = values.map_or(Vec::new(), words::split_commas).into_iter();
    let values = values.map(|it| words::required("an expression", it).map(str::to_owned));
    let (location, condition) = split_condition(arguments)?;
    let query = Query::Hits {
        location: context.location_or_here(location)?,
        condition,
        values: values.collect::<Result<_>>()?,
    };
    ask(context, &query, "hit")
}

pub(super) fn printed(context: &mut Context, arguments: &str) -> Result {
    let text = words::text(words::required("a text", arguments)?);
    ask(context, &Query::Printed(text), "print")
}

pub(super) fn go_to(_: &mut Context, arguments: &str) -> Result<Option<Motion>> {
    let destination = match words::required("a row or a name", arguments)? {
        "start" => Destination::Start,
        "end" => Destination::End,
        row if row.starts_with(|it: char| it.is_numeric() || it == '-') => {
            Destination::Row(words::number("the number of a row", row)?)
        }
        name => Destination::Bookmark(name.to_owned()),
    };
    Ok(Some(Motion::Goto(destination)))
}

pub(super) fn bookmark(context: &mut Context, name: &str) -> Result {
    if name.is_empty() {
        return context.screen.line(match context.debugger.bookmarks() {
            names if names.is_empty() => "No bookmarks.".to_owned(),
            names => names.join("\n"),
        });
    }
    context.debugger.bookmark(name)?;
    let place = paint(PLACE, context.debugger.frame(0)?.location);
    context.screen.line(format!("Bookmark {name} at {place}"))
}

fn split_condition(arguments: &str) -> Result<(&str, Option<String>)> {
    let (subject, condition) = words::split_condition(arguments);
    let condition = condition.map(|text| words::required("a condition", text));
    Ok((subject, condition.transpose()?.map(str::to_owned)))
}

/// Runs a query whose arrivals are called `noun`, and lists its rows.
fn ask(context: &mut Context, query: &Query, noun: &str) -> Result {
    let screen = &mut *context.screen;
    let listing = context.debugger.query(query, &mut |progress: Progress| {
        let share = progress
            .percent
            .map_or(String::new(), |it| format!(", {it}% of the run"));
        let total = counted(progress.total, noun);
        screen.progress(&format!("{} of {total} so far{share}", progress.count));
    });
    screen.end_progress();
    let listing = listing?;
    if listing.is_interrupted {
        screen.forget_interrupt();
    }
    let mut lines = table(screen, &listing, query);
    if let Some(place) = &listing.begins_at {
        let place = paint(PLACE, place);
        lines.push(format!(
            "History does not reach back to the start, so the count begins at {place}."
        ));
    }
    if listing.has_diverged {
        lines.push("The replay differs from the recording, so the count ends there.".to_owned());
    }
    let total = counted(listing.total, noun);
    let count = match query {
        Query::Calls {
            condition: None, ..
        }
        | Query::Hits {
            condition: None, ..
        } => total,
        _ => format!("{} of {total}", listing.count),
    };
    lines.push(match listing.is_interrupted {
        true => format!("{count} before the interruption"),
        false => count,
    });
    screen.line(lines.join("\n"))
}

fn table(screen: &mut Screen, listing: &Listing, query: &Query) -> Vec<String> {
    let has_values = matches!(query, Query::Hits { values, .. } if !values.is_empty());
    let texts: Vec<_> = listing
        .rows
        .iter()
        .map(|row| describe(row, has_values))
        .collect();
    let columns = |text: &String| {
        anstream::adapter::strip_str(text)
            .flat_map(str::chars)
            .count()
    };
    let width = texts
        .iter()
        .map(columns)
        .filter(|&it| it <= MOST_ALIGNED)
        .max();
    let digits = listing.count.to_string().len() + 2;
    let gap = |count: u64| paint(FAINT, format!("{:>digits$}  {count} more", "..."));
    let (mut lines, mut next) = (Vec::new(), 1);
    for (row, text) in listing.rows.iter().zip(&texts) {
        if row.number > next {
            lines.push(gap(row.number - next));
        }
        next = row.number + 1;
        let number = paint(FAINT, format!("{:>digits$}", row.number));
        let padding = " ".repeat(width.unwrap_or(0).saturating_sub(columns(text)));
        let mut line = format!(
            "{number}  {text}{padding}    {}",
            paint(PLACE, &row.location)
        );
        if row.is_compile_time {
            line += &paint(NOTE, " [compile time]");
        }
        if let Some(cause) = row.failure.as_ref().and_then(|it| it.lines().next()) {
            line += &format!(
                "  {}: {}",
                paint(ERROR, "the condition failed"),
                escaped(cause)
            );
        }
        screen.link(lines.len(), Target::Row(query.clone(), row.number));
        lines.push(line);
    }
    if listing.count >= next {
        lines.push(gap(listing.count + 1 - next));
    }
    lines
}

/// A call, a hit with its frame's arguments, or a print, as plain text.
pub fn describe_row(row: &Row) -> String {
    anstream::adapter::strip_str(&describe(row, false)).to_string()
}

fn describe(row: &Row, has_values: bool) -> String {
    let values = row
        .values
        .iter()
        .map(|(name, value)| show::named(name, value));
    let values = values.collect::<Vec<_>>().join(", ");
    let call = format!("{}({values})", paint(FUNCTION, &row.function));
    let noted = |note| format!("{call} {}", paint(NOTE, note));
    match &row.detail {
        Detail::Hit if has_values => values,
        Detail::Hit | Detail::Call(CallEnd::Returned(None)) => call,
        Detail::Call(CallEnd::Returned(Some(result))) => {
            format!("{call} = {}", escaped(result))
        }
        Detail::Call(CallEnd::Running) => noted("has not returned yet"),
        Detail::Call(CallEnd::Never) => noted("never returned"),
        Detail::Call(CallEnd::Unknown) => noted("was not followed to its return"),
        Detail::Output(OutputStream::Stdout, text) => format!("\"{}\"", escaped(text)),
        Detail::Output(OutputStream::Stderr, text) => {
            format!("\"{}\" {}", escaped(text), paint(NOTE, "on stderr"))
        }
    }
}

//! Following a value: `origin`, `watch` and `history`.

use resid_engine::{Hop, Link, Maker, Motion, Options, Rounds, ValueOrigin};
use unicode_width::UnicodeWidthStr;

use super::{Context, breakpoints, words};
use crate::error::Result;
use crate::screen::{FAINT, FUNCTION, HEADING, NAME, NOTE, PLACE, Target, paint};
use crate::show;

const USUAL_ROUNDS: usize = 10;

pub(super) fn origin(context: &mut Context, arguments: &str) -> Result<Option<Motion>> {
    let origin = match words::split_first(arguments) {
        ("", _) => context.debugger.further_origin()?,
        ("--all" | "-a", text) => return trail(context, text).map(|()| None),
        _ => (context.debugger).origin(context.view.frame, arguments, &[])?,
    };
    match origin {
        ValueOrigin::Earlier(hop, motion) => {
            context.screen.line(describe_hop(&hop))?;
            Ok(Some(motion))
        }
        ValueOrigin::Folded(variable) => {
            let name = context.debugger.graph().name_text(variable).to_owned();
            super::graph::why(context, &name).map(|()| None)
        }
    }
}

/// One sentence on what the value is at a hop.
pub fn describe_hop(hop: &Hop) -> String {
    let ending = match hop.maker {
        Some(maker) => maker_words(maker),
        None => "`origin` follows it further",
    };
    format!(
        "It was {} `{}`; {ending}.",
        link_words(hop.link),
        subject(hop)
    )
}

fn link_words(link: Link) -> &'static str {
    match link {
        Link::Bound => "bound to",
        Link::Passed => "passed as",
        Link::Returned => "returned as",
        Link::Captured => "captured as",
        Link::Chosen => "chosen as",
    }
}

fn maker_words(maker: Maker) -> &'static str {
    match maker {
        Maker::Computation => "that computed it",
        Maker::Literal => "that is a literal",
        Maker::Effect => "that effect read it",
        Maker::Fold => "the compiler folded that",
        Maker::Unknown => "what that took cannot be worked out again",
    }
}

fn subject(hop: &Hop) -> String {
    let part = show::excerpt(&hop.part);
    format!("{}{part}", show::excerpt(&hop.expression))
}

fn trail(context: &mut Context, text: &str) -> Result {
    let text = words::required("an expression", text)?;
    let trail = context.debugger.trail(context.view.frame, text)?;
    let value = context.debugger.evaluate(context.view.frame, text)?;
    context.screen.line(show::variable(&value))?;
    let cells = |hop: &Hop| vec![link_words(hop.link).to_owned(), subject(hop)];
    let rows = aligned(trail.hops.iter().map(cells).collect());
    for (number, (hop, row)) in (trail.first..).zip(trail.hops.iter().zip(rows)) {
        context.screen.link(0, Target::Hop(number));
        let (place, function) = (paint(PLACE, &hop.location), paint(FUNCTION, &hop.function));
        let when = match hop.is_compile_time {
            true => paint(NOTE, " [compile time]"),
            false => String::new(),
        };
        let (link, subject) = (paint(FAINT, &row[0]), paint(NAME, &row[1]));
        (context.screen).line(format!("  {link} {subject}  {place} in {function}{when}"))?;
    }
    context.screen.line(match (trail.cut, trail.hops.last()) {
        (Some(cause), _) => format!("The trail is cut short: {cause}"),
        (None, Some(hop)) => {
            let ending = maker_words(hop.maker.unwrap_or(Maker::Unknown));
            format!("It comes from `{}`; {ending}.", subject(hop))
        }
        (None, None) => String::new(),
    })
}

/// Pads the cells of each column to one width.
fn aligned(mut rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    for column in 0..rows.first().map_or(0, Vec::len) {
        let widest = rows.iter().map(|row| row[column].width()).max();
        for cell in rows.iter_mut().map(|row| &mut row[column]) {
            *cell += &" ".repeat(widest.unwrap_or(0) - cell.width());
        }
    }
    rows
}

pub(super) fn watch(context: &mut Context, arguments: &str) -> Result {
    // A value `if` begins an expression, and never follows one.
    let (text, condition) = match words::split_condition(arguments) {
        ("", _) => (words::required("an expression", arguments)?, None),
        split => split,
    };
    let options = Options {
        condition: condition.map(str::to_owned),
        ..Options::default()
    };
    let watchpoint = (context.debugger).add_watch(context.view.frame, text, options)?;
    breakpoints::announce(context.screen, &watchpoint)
}

pub(super) fn history(context: &mut Context, arguments: &str) -> Result {
    let (first, rest) = words::split_first(arguments);
    let (count, list) = match first.parse() {
        Ok(count) => (count, rest),
        Err(_) => (USUAL_ROUNDS, arguments),
    };
    let texts = words::split_list(list);
    let found = (context.debugger).rounds(context.view.frame, count, &texts)?;
    let mut lines = match texts.is_empty() {
        true => as_calls(&found),
        false => as_table(&found, &texts),
    };
    if !texts.is_empty() {
        let heading = paint(HEADING, lines.remove(0));
        (context.screen).line(format!("{}  {heading}", paint(FAINT, "round")))?;
    }
    if !found.is_complete {
        context.screen.line(paint(FAINT, "  ..."))?;
    }
    for (age, line) in lines.iter().enumerate().rev() {
        let when = match age {
            0 => "now".to_owned(),
            _ => format!("-{age}"),
        };
        let when = paint(FAINT, format!("{when:>5}"));
        context.screen.line(format!("{when}  {line}"))?;
    }
    Ok(())
}

fn as_calls(found: &Rounds) -> Vec<String> {
    let named = |(name, value): &(String, String)| show::named(name, &words::shortened(value));
    let lines = found.rounds.iter().map(|round| {
        let arguments = Vec::from_iter(round.values.iter().map(named)).join(", ");
        format!("{}({arguments})", paint(FUNCTION, &round.function))
    });
    lines.collect()
}

/// The heading, and then the rounds.
fn as_table(found: &Rounds, texts: &[&str]) -> Vec<String> {
    let cell = |(_, value): &(String, String)| {
        resid_explain::escaped(&words::shortened(value)).to_string()
    };
    let heading = texts.iter().map(|text| show::excerpt(text)).collect();
    let rows = (found.rounds.iter()).map(|round| round.values.iter().map(cell).collect());
    let rows = aligned(std::iter::once(heading).chain(rows).collect());
    let lines = rows.iter().map(|row| row.join("  ").trim_end().to_owned());
    lines.collect()
}

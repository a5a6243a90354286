//! The two tables of a profile, as text.

use resid_graph::Graph;

use super::costs::{OUTSIDE, Row, bytes_text, percent, time_text, total, wording};
use super::reasons::{Reasons, Remark};
use crate::describe::{Place, counted};
use crate::table::{cell, push_rows};

/// Unless all are asked for, a table has so many rows at most, each with at least this share.
const ROWS_SHOWN: usize = 8;
const LEAST_PERCENT: f64 = 1.0;
/// Fewer samples say little.
const FEW_SAMPLES: u64 = 50;

pub(super) fn render(
    graph: &Graph,
    samples: u64,
    [time, copies]: [&[Row]; 2],
    all: bool,
) -> String {
    let mut reasons = Reasons::new(graph);
    let mut output = format!(
        "time: {} on the processor, in {}\n",
        time_text(total(time)),
        counted(samples, "sample")
    );
    output += &table(graph, time, time_text, all, |row| {
        reasons.why_it_runs(&row.stack)
    });
    if samples < FEW_SAMPLES {
        output += "  (so few samples are only a hint: give the program more work)\n";
    }
    output += &format!("copied: {}\n", bytes_text(total(copies)));
    output
        + &table(graph, copies, bytes_text, all, |row| {
            reasons.why_it_copies(&row.stack)
        })
}

fn table(
    graph: &Graph,
    rows: &[Row],
    amount_text: fn(u64) -> String,
    all: bool,
    mut remarks: impl FnMut(&Row) -> Vec<Remark>,
) -> String {
    let whole = total(rows);
    let is_shown = |&(position, row): &(usize, &Row)| {
        all || (position < ROWS_SHOWN && percent(row.amount, whole) >= LEAST_PERCENT)
    };
    let (shown, rest) = rows.split_at(rows.iter().enumerate().take_while(is_shown).count());
    let figures = |amount| {
        format!(
            "{:5.1}%  {:>8}",
            percent(amount, whole),
            amount_text(amount)
        )
    };
    let cells = |row: &Row| match row.stack.first() {
        Some(&site) => [
            figures(row.amount),
            cell(&wording(graph, site)),
            Place::of(graph, site.node).to_string(),
            format!("in {}", graph.function_name(site.function)),
        ],
        None => [
            figures(row.amount),
            OUTSIDE.to_owned(),
            String::new(),
            String::new(),
        ],
    };
    let mut lines = String::new();
    push_rows(&mut lines, " ", &Vec::from_iter(shown.iter().map(cells)));

    let (mut output, mut previous) = (String::new(), Vec::new());
    for (line, row) in lines.lines().zip(shown) {
        output += &format!("{line}\n");
        let own = remarks(row);
        if own == previous && !own.is_empty() {
            output += "           for the same reason\n";
            continue;
        }
        for Remark { why, advice } in &own {
            output += &format!("           {why}\n             help: {advice}\n");
        }
        previous = own;
    }
    if !rest.is_empty() {
        let (figures, more) = (figures(total(rest)), rest.len());
        output += &format!(" {figures}  in {more} more, which `profile --all` lists\n");
    }
    output
}

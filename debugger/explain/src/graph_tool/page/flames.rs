//! What a profile adds to the page: a flame graph, and the cost of each expression.

use resid_graph::Graph;

use super::pane::{Cost, Mark, escaped};
use crate::profile::costs::{Row, bytes_text, percent, time_text, total};
use crate::profile::{Flame, Profile};

/// A smaller share has no box, and no figure beside its expression.
const LEAST_PERCENT: f64 = 0.2;

/// A box: so much time, after so much of its siblings' and their elders'.
struct Bar<'a> {
    flame: &'a Flame,
    depth: usize,
    start: u64,
    amount: u64,
}

/// Outermost functions are at the top, and each box links to its node.
pub(super) fn flame_graph(graph: &Graph, profile: &Profile) -> String {
    let flames = profile.flames(graph);
    let (mut bars, mut open, mut whole) = (Vec::<Bar>::new(), Vec::<usize>::new(), 0);
    for (stack, &amount) in &flames {
        let pairs = open.iter().zip(stack);
        let shared = pairs.take_while(|&(&bar, flame)| bars[bar].flame == flame);
        open.truncate(shared.count());
        for (depth, flame) in stack.iter().enumerate().skip(open.len()) {
            open.push(bars.len());
            bars.push(Bar {
                flame,
                depth,
                start: whole,
                amount: 0,
            });
        }
        open.iter().for_each(|&bar| bars[bar].amount += amount);
        whole += amount;
    }
    bars.retain(|bar| percent(bar.amount, whole) >= LEAST_PERCENT);
    let boxes = String::from_iter(bars.iter().map(|bar| bar.markup(whole)));
    let rows = bars.iter().map(|bar| bar.depth + 1).max().unwrap_or(0);
    let copied = bytes_text(total(&profile.rows_by_copies(graph)));
    format!(
        "<section id=\"profile\"><h2>Profile <small>{} on the processor, {copied} copied</small></h2>\
         <div class=\"scroller\"><div id=\"flames\" style=\"--rows:{rows}\">{boxes}</div></div></section>",
        time_text(whole)
    )
}

impl Bar<'_> {
    fn markup(&self, whole: u64) -> String {
        let (name, node) = (escaped(&self.flame.0), self.flame.1);
        let (left, width) = (percent(self.start, whole), percent(self.amount, whole));
        let link = node.map_or("#".to_owned(), |node| format!("#{}", node.0));
        format!(
            "<a href=\"{link}\" title=\"{name}: {width:.1}%, {}\" \
             style=\"left:{left:.2}%;width:{width:.2}%;--row:{}\">{name}</a>",
            time_text(self.amount),
            self.depth
        )
    }
}

/// Gives the marks of the source, which come by file, their costs.
pub(super) fn charge(graph: &Graph, profile: &Profile, marks: &mut [Vec<Mark>]) {
    each_cost(
        graph,
        &profile.rows_by_time(graph),
        marks,
        |cost, _, share| {
            cost.percent = share;
            cost.labels.push(format!("{share:.1}%"));
        },
    );
    each_cost(
        graph,
        &profile.rows_by_copies(graph),
        marks,
        |cost, bytes, _| {
            cost.labels.push(format!("copies {}", bytes_text(bytes)));
        },
    );
}

/// Visits the cost of each row's mark, with the row's amount and share.
fn each_cost(graph: &Graph, rows: &[Row], marks: &mut [Vec<Mark>], visit: fn(&mut Cost, u64, f64)) {
    let whole = total(rows);
    let shares = rows.iter().map(|row| (row, percent(row.amount, whole)));
    for (row, share) in shares.take_while(|&(_, share)| share >= LEAST_PERCENT) {
        let Some(span) = row.stack.first().map(|site| graph.span(site.node)) else {
            continue;
        };
        let mut marks = marks[span.file.index()].iter_mut();
        if let Some(mark) = marks.rfind(|mark| graph.span(mark.node) == span) {
            visit(&mut mark.cost, row.amount, share);
        }
    }
}

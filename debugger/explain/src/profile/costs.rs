//! Amounts by stack, and their sums by written expression.

use std::collections::BTreeMap;

use resid_graph::{Graph, Op, Site, Span};
use rustc_hash::FxHashMap;

use crate::describe::excerpt;

/// What stands for a stack without frames.
pub(super) const OUTSIDE: &str = "(outside the program's functions)";

/// An amount for each stack, which lists its innermost frame first.
pub(super) type Costs = FxHashMap<Vec<Site>, u64>;

/// What one written expression cost.
pub(crate) struct Row {
    pub amount: u64,
    /// The costliest of the stacks that end in it. It is empty for what lies in no function.
    pub stack: Vec<Site>,
}

pub(super) fn add(costs: &mut Costs, stack: Vec<Site>, amount: u64) {
    if amount > 0 {
        *costs.entry(stack).or_default() += amount;
    }
}

/// The costs, with that of reading a variable or a constant given to the expression that uses it.
pub(super) fn by_expression(graph: &Graph, costs: &Costs) -> Costs {
    let mut users = FxHashMap::default();
    let mut merged = Costs::default();
    for (stack, &amount) in costs {
        let mut stack = stack.clone();
        let is_leaf = |site: &&mut Site| matches!(graph.op(site.node), Op::Local | Op::Const);
        if let Some(site) = stack.first_mut().filter(is_leaf) {
            site.node = *users.entry(*site).or_insert_with(|| {
                let path = graph.path(site.function, site.node).unwrap_or_default();
                path.into_iter().nth_back(1).unwrap_or(site.node)
            });
        }
        add(&mut merged, stack, amount);
    }
    merged
}

/// Costliest first.
pub(super) fn rows(graph: &Graph, costs: &Costs) -> Vec<Row> {
    let mut stacks = Vec::from_iter(by_expression(graph, costs));
    stacks.sort_by_key(|(stack, amount)| (!amount, stack.first().map(|site| site.node)));
    let mut rows = BTreeMap::<Option<Span>, Row>::new();
    for (stack, amount) in stacks {
        let span = stack.first().map(|site| graph.span(site.node));
        rows.entry(span).or_insert(Row { amount: 0, stack }).amount += amount;
    }
    let mut rows = Vec::from_iter(rows.into_values());
    rows.sort_by_key(|row| !row.amount);
    rows
}

/// The text of what runs at a site.
pub(super) fn wording(graph: &Graph, site: Site) -> String {
    match graph.op(site.node) {
        op if op.is_function() => {
            format!("entering and leaving {}", graph.function_name(site.node))
        }
        Op::Block | Op::ValueBlock => "the end of a block".to_owned(),
        _ => excerpt(graph, site.node),
    }
}

/// The sum of all rows.
pub(crate) fn total(rows: &[Row]) -> u64 {
    rows.iter().map(|row| row.amount).sum()
}

pub(crate) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole as f64
}

/// Such as `12.3 ms`.
pub(crate) fn time_text(microseconds: u64) -> String {
    scaled(microseconds, &["µs", "ms", "s"])
}

/// Such as `12.3 MB`.
pub(crate) fn bytes_text(bytes: u64) -> String {
    scaled(bytes, &["B", "kB", "MB", "GB", "TB"])
}

fn scaled(amount: u64, units: &[&str]) -> String {
    let steps = (amount.max(1).ilog(1000) as usize).min(units.len() - 1);
    let number = amount as f64 / 1000f64.powi(steps as i32);
    format!("{number:.*} {}", steps.min(1), units[steps])
}

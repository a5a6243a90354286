//! All that the graph says of one node: its edges, and what became of it in each body.
//!
//! A report is data, which `--json` prints as it is and `text` puts into lines.

mod code;
mod glance;
mod ingredient;
mod instance;
mod outcome;
mod text;

use resid_graph::{Graph, Kind, NodeId, Op, Span, State};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::bodies::Bodies;
use crate::body::{Body, Gap, Placed};
use crate::cause::CauseFinder;
use crate::describe::{Described, clipped, encloses, line_excerpt};
use crate::select::{is_declaration, uses_of};
use crate::sharing::SharedUpdates;
use code::Codes;
pub(crate) use glance::glance;
use instance::Instances;
use outcome::Outcome;

/// Of the bodies in which an expression stands, only so many are shown, unless all are asked for.
const BODIES_SHOWN: usize = 9;
/// Of a list of nodes or of uses, only so many are shown, unless a limit is given.
const NODES_SHOWN: usize = 200;
/// Of the root causes of a node, only the nearest so many are shown, unless all are asked for.
const CAUSES_SHOWN: usize = 4;
/// About the most characters of each line of an error.
const ERROR_CHARS: usize = 400;

/// How much of an answer to show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    /// The most nodes, and the most uses of each.
    pub max: Option<usize>,
    /// Cut no list that `max` does not.
    pub all: bool,
    /// Leave out the lists of known values. They repeat what `made_from` leads to, and for all the
    /// nodes of a function would cost the square of its size.
    pub without_known: bool,
}

impl Limits {
    fn or(self, default: usize) -> usize {
        if self.all { usize::MAX } else { default }
    }

    fn nodes(self) -> usize {
        self.max.unwrap_or(self.or(NODES_SHOWN))
    }

    fn bodies(self) -> usize {
        self.or(BODIES_SHOWN).max(self.max.unwrap_or(0))
    }
}

/// Reports on some nodes.
#[derive(Serialize)]
pub(crate) struct Answer {
    nodes: Vec<Report>,
    /// How many more there are than the limit allows.
    omitted: usize,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    node: Described,
    #[serde(skip_serializing_if = "Option::is_none")]
    docs: Option<String>,
    /// Each may have several lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<String>,
    /// The source to show with it, if not its own.
    #[serde(skip)]
    quote: Option<String>,
    /// Its def edge, then its derive edges, then what it overrides.
    links: Vec<Link>,
    outcomes: Vec<Outcome>,
    omitted_outcomes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    uses: Option<Uses>,
}

/// A related node, and the words that say how it is related.
#[derive(Serialize)]
struct Link {
    relation: &'static str,
    #[serde(flatten)]
    node: Described,
}

#[derive(Serialize)]
struct Uses {
    known: usize,
    waiting: usize,
    #[serde(flatten)]
    shown: Answer,
}

/// How much to say of an outcome.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// What happened to the node itself.
    Brief,
    /// Also the values that it came from, or the root causes that it waits for.
    Full,
}

/// Makes reports, and keeps what it learns of the graph on the way.
pub(crate) struct Reporter<'a> {
    graph: &'a Graph,
    bodies: Bodies<'a>,
    causes: CauseFinder,
    limits: Limits,
    /// For each body, the last code that was reported as dropped from it.
    dropped: FxHashMap<NodeId, Span>,
    codes: Codes,
    shared: SharedUpdates,
    instances: Instances,
    /// Whether to say why a node waits even if the program does without its code.
    explains_unused_code: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(graph: &'a Graph, limits: Limits) -> Self {
        Self {
            graph,
            bodies: Bodies::new(graph),
            causes: CauseFinder::new(limits.or(CAUSES_SHOWN)),
            limits,
            dropped: FxHashMap::default(),
            codes: Codes::default(),
            shared: SharedUpdates::default(),
            instances: Instances::default(),
            explains_unused_code: false,
        }
    }

    /// Reports on nodes in order of place. One that lies within another is explained only briefly,
    /// as the other's derivation or causes cover it.
    pub fn on_nodes(&mut self, nodes: &[NodeId]) -> Answer {
        let graph = self.graph;
        let mut explained = None;
        self.answer(nodes, |reporter, node| {
            let span = graph.span(node);
            if explained.is_some_and(|explained| encloses(explained, span)) {
                return reporter.report(node, Depth::Brief);
            }
            if !matches!(graph.kind(node), Kind::Fn | Kind::Test | Kind::Block) {
                explained = Some(span);
            }
            reporter.report(node, Depth::Full)
        })
    }

    /// Reports on each node in full, as if it were the only one.
    pub fn on_each(&mut self, nodes: &[NodeId]) -> Answer {
        self.answer(nodes, |reporter, node| {
            reporter.dropped.clear();
            reporter.report(node, Depth::Full)
        })
    }

    /// Reports on a variable of a frame. A copy has variables of its own, so a checked one means
    /// the general body.
    pub fn on_variable(&mut self, variable: NodeId) -> Answer {
        let result = self.bodies.current(variable);
        self.answer(&[variable], |reporter, node| {
            let outcome = reporter.outcome(node, result, None, Depth::Full);
            reporter.with_outcomes(node, vec![outcome])
        })
    }

    /// Reports on the bearers of one name, each declaration with its uses.
    pub fn on_declarations(&mut self, nodes: &[NodeId]) -> Answer {
        let graph = self.graph;
        let mut uses = uses_of(graph, &nodes[..nodes.len().min(self.limits.nodes())]);
        self.answer(nodes, |reporter, node| {
            let mut report = reporter.report(node, Depth::Full);
            if is_declaration(graph, node) && graph.derive(node).is_none() {
                report.uses = Some(reporter.uses(&uses.remove(&node).unwrap_or_default()));
            }
            report
        })
    }

    fn answer(
        &mut self,
        nodes: &[NodeId],
        mut report: impl FnMut(&mut Self, NodeId) -> Report,
    ) -> Answer {
        let (shown, omitted) = nodes.split_at(nodes.len().min(self.limits.nodes()));
        Answer {
            nodes: shown.iter().map(|&node| report(self, node)).collect(),
            omitted: omitted.len(),
        }
    }

    fn uses(&mut self, uses: &[NodeId]) -> Uses {
        let is_known = |node: &&NodeId| self.graph.state(**node) == State::Known;
        let known = uses.iter().filter(is_known).count();
        Uses {
            known,
            waiting: uses.len() - known,
            shown: self.answer(uses, Self::report_use),
        }
    }

    /// A use shows the line that it stands in, and of its forms only those that say something.
    fn report_use(&mut self, node: NodeId) -> Report {
        let mut report = self.report(node, Depth::Brief);
        report.links.clear();
        report.quote = Some(line_excerpt(self.graph, node));
        for outcome in &mut report.outcomes {
            outcome.forms.retain(|form| !form.node.is_rebuilt());
        }
        report
    }

    fn report(&mut self, node: NodeId, depth: Depth) -> Report {
        let graph = self.graph;
        let bodies = self.bodies.around(node);
        let mut results = results_in(graph, &bodies, node);
        let is_function = matches!(graph.kind(node), Kind::Fn | Kind::Lambda);
        let shown = if is_function && depth == Depth::Full {
            usize::MAX
        } else {
            self.limits.bodies()
        };
        let omitted_outcomes = results.len().saturating_sub(shown);
        results.truncate(shown);
        let is_one_of_several = results.len() + omitted_outcomes > 1;
        let mut outcomes = Vec::new();
        if results.is_empty() {
            outcomes.extend(self.outcome_outside_bodies(node, !bodies.is_empty(), depth));
        }
        for (body, result) in results {
            if result.is_none() && !self.is_newly_dropped(body, node) {
                continue;
            }
            let mut outcome = match result {
                Some(result) => self.outcome(node, result.node, Some(result.code), depth),
                None => Outcome::dropped(graph, body.gap_at(graph, node)),
            };
            let is_as_written =
                !body.is_copy && graph.derive(graph.checked(body.function)).is_none();
            if is_one_of_several || !is_as_written {
                self.name_body(&mut outcome, body.function, depth);
            }
            // A copy rebuilds every node, which is not news.
            let is_news = !outcome.remarks.is_empty()
                || result.is_some_and(|it| graph.op(it.node).is_constant() && it.node != node);
            if is_news || !body.is_copy || self.limits.all {
                outcomes.push(outcome);
            }
        }
        Report {
            omitted_outcomes,
            ..self.with_outcomes(node, outcomes)
        }
    }

    /// Whether a body has lost a node, apart from having lost one around it that was reported.
    fn is_newly_dropped(&mut self, body: &Body, node: NodeId) -> bool {
        let span = self.graph.span(node);
        let last = self.dropped.get(&body.function);
        let is_new = !last.is_some_and(|&last| encloses(last, span));
        if is_new {
            self.dropped.insert(body.function, span);
        }
        is_new
    }

    fn with_outcomes(&self, node: NodeId, outcomes: Vec<Outcome>) -> Report {
        let graph = self.graph;
        Report {
            node: Described::of(graph, node),
            docs: graph.docs(graph.origin(node)).map(str::to_owned),
            errors: errors(graph, node),
            quote: None,
            links: self.links(node),
            outcomes,
            omitted_outcomes: 0,
            uses: None,
        }
    }

    fn links(&self, node: NodeId) -> Vec<Link> {
        let graph = self.graph;
        let link = |relation, node| Link {
            relation,
            node: Described::of(graph, node),
        };
        let def = graph.derivation(node).find_map(|node| graph.def(node));
        let mut links = Vec::from_iter(def.map(|def| link("def", def)));
        let earlier = graph.derivation(node).skip(1);
        links.extend(earlier.map(|from| link("from", from)));
        let record = self.instances.overriding(graph, node);
        links.extend(record.map(|record| link("replaces the built-in instance:", record)));
        links
    }
}

fn errors(graph: &Graph, node: NodeId) -> Vec<String> {
    let cut = |error: &String| {
        let lines = error.lines().map(|line| clipped(line, ERROR_CHARS));
        Vec::from_iter(lines).join("\n")
    };
    graph.errors(node).iter().map(cut).collect()
}

/// The bodies that a node belongs to, each with its last form there, or none if that dropped it.
fn results_in<'b>(
    graph: &Graph,
    bodies: &'b [Body],
    node: NodeId,
) -> Vec<(&'b Body, Option<Placed>)> {
    let covering = bodies.iter();
    let covering = covering.filter(|body| encloses(graph.span(body.function), graph.span(node)));
    let mut results = Vec::from_iter(covering.map(|body| (body, body.result(graph, node))));
    let is_anywhere = results.iter().any(|(_, result)| result.is_some());
    let is_written = graph.derive(node).is_none();
    results.retain(|(body, result)| {
        let gap = body.gap_at(graph, node);
        let is_shared = gap == Some(Gap::SharedLambda);
        // What never runs as written, such as the text of a generic function, can be dropped too.
        let is_inert =
            graph.op(node) == Op::None && (gap.is_none() || graph.state(node) == State::Known);
        let runs = is_anywhere || !is_inert;
        result.is_some() || is_written && runs && !is_shared
    });
    results
}

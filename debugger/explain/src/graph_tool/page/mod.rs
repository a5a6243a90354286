//! The page of `resid-graph --html`: the source beside the residual program, in one file.
//!
//! Both panes are finished markup. The script adds the selection, and shows the explainer's answers
//! without reasoning of its own. Invariant: a program's text reaches the page only through `escaped`,
//! as JSON without a `<`, or in base 64.

mod answers;
mod flames;
mod index;
mod pane;
mod source;

use resid_graph::{Graph, Listing, NodeId};
use serde::Serialize;

use crate::profile::Profile;
use index::File;
use pane::{Cost, Mark, Pane, Place, escaped};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = concat!(
    include_str!("page.css"),
    include_str!("details.css"),
    include_str!("profile.css")
);
/// Each comes after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("script/dom.js"),
    include_str!("script/theme.js"),
    include_str!("script/data.js"),
    include_str!("script/panes.js"),
    include_str!("script/rows.js"),
    include_str!("script/details.js"),
    include_str!("script/search.js"),
    include_str!("script/address.js"),
    include_str!("script/input.js"),
];

/// The classes of `page.css` that colour a node, and what the legend calls each.
const LEGEND: [(&str, &str); 5] = [
    ("known", "known"),
    ("residual", "residual"),
    ("effect", "effect"),
    ("invalid", "invalid"),
    (source::GONE, "left no code"),
];

/// What the script needs from the start.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outline<'a> {
    node_count: usize,
    block_nodes: usize,
    files: &'a [File<'a>],
    /// The written nodes that have errors.
    faulty: Vec<NodeId>,
    places: Places,
}

#[derive(Serialize)]
struct Places {
    source: Vec<Place>,
    residual: Vec<Place>,
}

pub(super) fn render(graph: &Graph, profile: Option<&Profile>) -> String {
    let files = index::files(graph);
    let mut marks = source::marks(graph);
    let flame_graph = profile.map(|profile| {
        flames::charge(graph, profile, &mut marks);
        flames::flame_graph(graph, profile)
    });
    let (source, residual) = (source_pane(graph, &marks), residual_pane(graph));
    let is_faulty = |&node: &NodeId| graph.derive(node).is_none() && !graph.errors(node).is_empty();
    let outline = Outline {
        node_count: graph.len(),
        block_nodes: answers::BLOCK_NODES,
        files: &files,
        faulty: graph.ids().filter(is_faulty).collect(),
        places: Places {
            source: source.places,
            residual: residual.places,
        },
    };
    let outline = serde_json::to_string(&outline).expect("it holds only lists, numbers and text");
    let title = files.first().map_or("", |main| main.name);
    fill(&[
        ("title", &escaped(title)),
        ("style", STYLE),
        ("legend", &legend(&marks)),
        ("profile", &flame_graph.unwrap_or_default()),
        ("source", &source.html),
        ("residual", &residual.html),
        ("outline", &outline.replace('<', "\\u003c")),
        ("names", &answers::packed(&index::names(graph))),
        ("answers", &answers::blocks(graph)),
        ("script", &script()),
    ])
}

/// The modules as one. A page that loads nothing can import nothing, and so need not.
fn script() -> String {
    let mut script = String::new();
    let mut is_import = false;
    for line in MODULES.iter().flat_map(|module| module.lines()) {
        is_import |= line.starts_with("import ");
        if !is_import {
            script.extend([line, "\n"]);
        }
        is_import &= !line.ends_with(';');
    }
    script
}

/// Every file, of which the first is open.
fn source_pane(graph: &Graph, marks: &[Vec<Mark>]) -> Pane {
    let mut pane = Pane::default();
    for (position, (file, marks)) in graph.sources().iter().zip(marks).enumerate() {
        pane.html += match position {
            0 => "<div class=\"file\">",
            _ => "<div class=\"file\" hidden>",
        };
        pane.add(file.text(), marks);
        pane.html += "</div>";
    }
    pane
}

/// Counts the nodes of each colour.
fn legend(marks: &[Vec<Mark>]) -> String {
    let items = LEGEND.iter().filter_map(|&(class, label)| {
        let count = marks.iter().flatten().filter(|it| it.class == Some(class));
        let count = count.count();
        (count > 0).then(|| format!("<li class=\"{class}\"><b>{count}</b> {label}</li>"))
    });
    items.collect()
}

fn residual_pane(graph: &Graph) -> Pane {
    let mut pane = Pane::default();
    if graph.program.residual.is_none() {
        pane.add("// The program has errors, so it was not reduced.", &[]);
        return pane;
    }
    let listing = Listing::of(graph);
    let marks = listing.places.into_iter().map(|(node, bytes)| Mark {
        node,
        bytes,
        class: source::runs(graph.kind(node)).then(|| graph.state(node).into()),
        value: None,
        cost: Cost::default(),
    });
    pane.add(&listing.text, &marks.collect::<Vec<_>>());
    pane
}

/// Replaces each `{{name}}` of the template in one pass, so that nothing put in is read again.
fn fill(parts: &[(&str, &str)]) -> String {
    let mut pieces = TEMPLATE.split("{{");
    let mut page = pieces.next().unwrap_or_default().to_owned();
    for (name, rest) in pieces.filter_map(|piece| piece.split_once("}}")) {
        let part = parts.iter().find(|part| part.0 == name);
        page.extend([part.expect("the template names only these parts").1, rest]);
    }
    page
}

//! The page of `resid-graph --html`: the source beside the residual program, in one file.
//!
//! Both panes are finished markup, so they read and search without the script, which adds the
//! selection and the details. Invariant: a program's text reaches the page only through `escaped`
//! or as JSON without a `<`.

mod data;
mod pane;
mod source;

use resid_graph::{Graph, Listing};
use serde::Serialize;

use data::Nodes;
use pane::{Mark, Pane, Place};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The classes of `page.css` that colour a node, and what the legend calls each.
const LEGEND: [(&str, &str); 5] = [
    ("known", "known"),
    ("residual", "residual"),
    ("effect", "effect"),
    ("invalid", "invalid"),
    (source::GONE, "left no code"),
];

/// What the script is given.
#[derive(Serialize)]
struct Data {
    #[serde(flatten)]
    nodes: Nodes,
    places: Places,
}

#[derive(Serialize)]
struct Places {
    source: Vec<Place>,
    residual: Vec<Place>,
}

pub(super) fn render(graph: &Graph) -> String {
    let (source, legend) = source_pane(graph);
    let residual = residual_pane(graph);
    let data = Data {
        nodes: Nodes::of(graph),
        places: Places {
            source: source.places,
            residual: residual.places,
        },
    };
    let data = serde_json::to_string(&data).expect("it holds only lists, numbers and text");
    let title = graph
        .sources()
        .first()
        .map_or("", |main| file_name(&main.path));
    fill(&[
        ("title", &escaped(title)),
        ("style", STYLE),
        ("legend", &legend),
        ("source", &source.html),
        ("residual", &residual.html),
        ("data", &data.replace('<', "\\u003c")),
        ("script", SCRIPT),
    ])
}

/// Every file, and the legend that counts their nodes.
fn source_pane(graph: &Graph) -> (Pane, String) {
    let marks = source::marks(graph);
    let mut pane = Pane::default();
    for (file, marks) in graph.sources().iter().zip(&marks) {
        let (name, path) = (escaped(file_name(&file.path)), escaped(&file.path));
        pane.html += &format!("<div data-file=\"{name}\">");
        if graph.sources().len() > 1 {
            pane.html += &format!("<h3>{path}</h3>");
        }
        pane.add(file.text(), marks);
        pane.html += "</div>";
    }
    let items = LEGEND.iter().filter_map(|&(class, label)| {
        let count = marks.iter().flatten().filter(|it| it.class == Some(class));
        let count = count.count();
        (count > 0).then(|| format!("<li class=\"{class}\"><b>{count}</b> {label}</li>"))
    });
    (pane, items.collect())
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
    });
    pane.add(&listing.text, &marks.collect::<Vec<_>>());
    pane
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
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

/// Text for an element, or for an attribute in double quotes.
fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;");
    text.replace('<', "&lt;").replace('"', "&quot;")
}

//! Text as numbered lines of markup, cut into *pieces* that each belong to one node.
//!
//! Pieces do not nest, since browsers limit nesting and a node may span lines. Instead each node
//! has a run of pieces, and a piece takes the colour of the innermost node that holds it.

use std::ops::Range;

use resid_graph::NodeId;
use serde::Serialize;

/// The browser skips the layout of each group of so many lines that is out of view.
const CHUNK_LINES: usize = 100;

/// The class of text without a colour, such as a block's braces, within a node that has one.
const PLAIN: &str = "plain";

/// A node's text.
pub(super) struct Mark {
    pub node: NodeId,
    pub bytes: Range<usize>,
    /// Without one, its own text is plain, and is selected with the node around it.
    pub class: Option<&'static str>,
    /// Shown after the text.
    pub value: Option<String>,
    pub cost: Cost,
}

/// What a profile says of a node.
#[derive(Default)]
pub(super) struct Cost {
    /// Its share of the time.
    pub percent: f64,
    /// Shown after the text.
    pub labels: Vec<String>,
}

/// A node, its first piece, and the piece after its last.
#[derive(Serialize)]
pub(super) struct Place(u32, usize, usize);

#[derive(Default)]
pub(super) struct Pane {
    pub html: String,
    /// Each before those within it.
    pub places: Vec<Place>,
    pieces: usize,
}

/// A mark whose end has not been reached.
struct Open<'a> {
    mark: &'a Mark,
    end: usize,
    place: usize,
    /// The largest cost of those around it that lie on one line.
    percent: f64,
}

struct Cutter<'a> {
    pane: &'a mut Pane,
    text: &'a str,
    written: usize,
    open: Vec<Open<'a>>,
    /// The markup of the lines so far, the last one unfinished.
    lines: Vec<String>,
}

impl Pane {
    /// Adds a text. Marks come in order of their starts, each before those within it.
    pub(super) fn add(&mut self, text: &str, marks: &[Mark]) {
        let text = text.trim_end();
        let mut cutter = Cutter {
            pane: self,
            text,
            written: 0,
            open: Vec::new(),
            lines: vec![String::new()],
        };
        marks.iter().for_each(|mark| cutter.enter(mark));
        cutter.advance(text.len());
        let lines = cutter.lines;
        self.places.retain(|Place(_, start, end)| start < end);

        let mut numbers = 1..;
        for chunk in lines.chunks(CHUNK_LINES) {
            self.html += &format!("<div class=\"chunk\" style=\"--lines:{}\">", chunk.len());
            for (line, number) in chunk.iter().zip(&mut numbers) {
                self.html += &format!("<div class=\"line\" data-line=\"{number}\">{line}</div>\n");
            }
            self.html += "</div>";
        }
    }
}

impl<'a> Cutter<'a> {
    fn enter(&mut self, mark: &'a Mark) {
        self.advance(mark.bytes.start.min(self.text.len()));
        let limit = self.open.last().map_or(self.text.len(), |outer| outer.end);
        let is_on_one_line = |text: &str| !text.contains('\n');
        let inherited = self.open.last().map_or(0.0, |outer| outer.percent);
        let spreads = mark.cost.percent > inherited
            && (self.text.get(mark.bytes.clone())).is_some_and(is_on_one_line);
        self.open.push(Open {
            percent: if spreads {
                mark.cost.percent
            } else {
                inherited
            },
            mark,
            end: mark.bytes.end.min(limit),
            place: self.pane.places.len(),
        });
        let first = self.pane.pieces;
        self.pane.places.push(Place(mark.node.0, first, first));
    }

    /// Writes the text up to this byte, and closes the marks that end by it.
    fn advance(&mut self, until: usize) {
        while let Some(&Open {
            mark, end, place, ..
        }) = self.open.last().filter(|it| it.end <= until)
        {
            self.write(end);
            if let Some(value) = &mark.value {
                let (value, node) = (escaped(value), mark.node.0);
                self.put(&format!(
                    "<b data-value=\"{value}\" data-node=\"{node}\"></b>"
                ));
            }
            for label in &mark.cost.labels {
                let node = mark.node.0;
                self.put(&format!(
                    "<b data-cost=\"{label}\" data-node=\"{node}\"></b>"
                ));
            }
            if mark.class.is_some() {
                self.pane.places[place].2 = self.pane.pieces;
            }
            self.open.pop();
        }
        self.write(until);
    }

    fn write(&mut self, until: usize) {
        let Some(text) = self.text.get(self.written..until) else {
            return;
        };
        self.written = until;
        let own = self.open.last().and_then(|open| open.mark.class);
        let is_held = || self.open.iter().rev().any(|open| open.mark.class.is_some());
        let class = own.or_else(|| is_held().then_some(PLAIN));
        let percent = (self.open.last()).map(|open| open.percent.max(open.mark.cost.percent));
        let style = (percent.filter(|&percent| percent > 0.0))
            .map_or(String::new(), |it| format!(" style=\"--cost:{it:.0}\""));
        for (index, line) in text.split('\n').enumerate() {
            let mut piece = line;
            if index > 0 {
                piece = line.trim_start();
                self.lines.push(line[..line.len() - piece.len()].to_owned());
            }
            match class.filter(|_| !piece.is_empty()) {
                Some(class) => {
                    self.pane.pieces += 1;
                    self.put(&format!(
                        "<span class=\"{class}\"{style}>{}</span>",
                        escaped(piece)
                    ));
                }
                None => self.put(&escaped(piece)),
            }
        }
    }

    fn put(&mut self, markup: &str) {
        let line = self.lines.last_mut().expect("there is always a line");
        line.push_str(markup);
    }
}

/// Text for an element, or for an attribute in double quotes.
pub(super) fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;");
    text.replace('<', "&lt;").replace('"', "&quot;")
}

//! `resid-why`: its command line, and which answer each form of it gets.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Parser};
use resid_graph::{FileId, Graph, NodeId, Site};
use serde::Serialize;
use serde_json::json;

use crate::describe::Place;
use crate::here::why_here;
use crate::notes::{self, Note, NoteKind, Totals};
use crate::output::finish;
use crate::query::{self, inlining, no_nodes_at, sites_at};
use crate::report::{Answer, Limits, Reporter};
use crate::select::{QueryError, Spot, file_named, node_named, nodes_at, nodes_named};
use crate::target::{Build, Target, TargetError};

const EXAMPLES: &str = "\
Examples:
  resid-why app                     what keeps the program from folding further
  resid-why app total               what became of `total`, and why
  resid-why app.resid --at app.resid:12
                                    build the file, and explain its line 12
  resid-why app --node 40 --json    one node, as data
  resid-why app --pc 0x11d4         what the code at an address relies on
  resid-why app --kind copy         the updates in loops that cannot be done in place
  resid-why app --kind abort        what the compiler ran and saw abort
  resid-why app --summary           count the notes of each kind";

/// Says what the Resid compiler folded, by which rule and from what, and why the rest waits
#[derive(Parser)]
#[command(name = "resid-why", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(group(ArgGroup::new("selector").args(["name", "at", "label", "node", "pc", "summary"])))]
pub struct Why {
    /// A build's output path, or a .resid file, which is built first
    target: PathBuf,
    /// Explain each declaration of this name, and its uses
    name: Option<String>,
    /// Explain the nodes that start at this place
    #[arg(long, value_name = "FILE:LINE[:COL]")]
    at: Option<Spot>,
    /// Say whether a value stems from the program or from outside: the same as NAME or --at
    #[arg(long, value_name = "NAME|FILE:LINE", conflicts_with_all = ["kind", "file"])]
    label: Option<String>,
    /// Explain one node, or each of several
    #[arg(long, value_name = "ID[,ID...]", value_delimiter = ',')]
    #[arg(value_parser = crate::select::node_number)]
    node: Vec<u32>,
    /// Answer `why-here` for an address in the binary, as the linker gave it
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pc: Option<u64>,
    /// Count the notes of each kind
    #[arg(long)]
    summary: bool,
    /// Keep only the notes of this kind
    #[arg(long, value_name = "K", conflicts_with_all = ["name", "at", "node", "pc"])]
    kind: Option<NoteKind>,
    /// Keep only the notes or declarations in this file, given by its path or the end of that
    #[arg(long, value_name = "F", conflicts_with_all = ["at", "node", "pc"])]
    file: Option<String>,
    /// Show at most this many notes, nodes or uses; above 9, also this many bodies
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// Cut no long list
    #[arg(long)]
    all: bool,
    /// Print the answer as data; without a question, the notes as LSP diagnostics
    #[arg(long)]
    json: bool,
    /// Refuse a graph whose file does not have this BLAKE3 hash
    #[arg(long, value_name = "HEX", value_parser = hash)]
    hash: Option<[u8; 32]>,
    /// The live value of a variable, for the answer to --pc
    #[arg(long, value_name = "NAME=TEXT", requires = "pc", value_parser = live_value)]
    value: Vec<(String, String)>,
    /// With --pc, explain this variable as it is there instead
    #[arg(long, value_name = "NAME", requires = "pc", conflicts_with = "json")]
    variable: Option<String>,
    /// With --pc, enter only so many of the calls that are inlined there
    #[arg(long, value_name = "N", requires = "pc")]
    depth: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(
        "no node at {0:#x}: the address is in none of the program's own functions\n\
         help: give it as the linker did, without the offset at which the binary was loaded"
    )]
    NoCodeAt(u64),
    #[error("nothing in {file} is named `{name}`")]
    NotInFile { name: String, file: String },
    #[error(
        "this graph does not say which updates copy: it has no machine code, or an earlier release made it\n\
         help: build the program again with `residc`, without `--profile check`"
    )]
    NoCopies,
}

impl Why {
    /// Does what the command line asks. `build` makes the build of a `.resid` file.
    pub fn run(self, build: Build) -> ExitCode {
        finish(self.answer(build))
    }

    fn answer(&self, build: Build) -> Result<String, Error> {
        let target = Target::open(&self.target, build)?;
        if let Some(hash) = self.hash {
            target.expect_hash(hash)?;
        }
        let graph = &target.graph;
        let labelled_spot = self.label.as_ref().and_then(|label| label.parse().ok());
        let labelled_name = self.label.as_ref().filter(|_| labelled_spot.is_none());
        if let Some(name) = self.name.as_ref().or(labelled_name) {
            let nodes = self.named(graph, name)?;
            Ok(self.show(&self.reporter(graph).on_declarations(&nodes)))
        } else if let Some(spot) = self.at.as_ref().or(labelled_spot.as_ref()) {
            let nodes = nodes_at(graph, spot)?;
            if nodes.is_empty() && !self.json {
                return Ok(no_nodes_at(spot));
            }
            Ok(self.show(&self.reporter(graph).on_nodes(&nodes)))
        } else if !self.node.is_empty() {
            let nodes = self.node.iter().map(|&id| node_named(graph, id));
            let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
            Ok(self.show(&self.reporter(graph).on_each(&nodes)))
        } else if let Some(address) = self.pc {
            self.at_address(&target, address)
        } else if self.summary {
            self.summarise(graph)
        } else {
            self.list_notes(&target)
        }
    }

    fn reporter<'a>(&self, graph: &'a Graph) -> Reporter<'a> {
        let (max, all) = (self.max, self.all);
        Reporter::new(
            graph,
            Limits {
                max,
                all,
                ..Limits::default()
            },
        )
    }

    fn show(&self, answer: &Answer) -> String {
        if self.json {
            json_text(answer)
        } else {
            answer.render()
        }
    }

    fn only_file(&self, graph: &Graph) -> Result<Option<FileId>, QueryError> {
        let file = self.file.as_ref();
        file.map(|file| file_named(graph, file)).transpose()
    }

    fn named(&self, graph: &Graph, name: &str) -> Result<Vec<NodeId>, Error> {
        let mut nodes = nodes_named(graph, name)?;
        if let Some(file) = self.only_file(graph)? {
            nodes.retain(|&node| graph.span(node).file == file);
            if nodes.is_empty() {
                let (name, file) = (name.to_owned(), graph.source(file).path.clone());
                return Err(Error::NotInFile { name, file });
            }
        }
        Ok(nodes)
    }

    fn at_address(&self, target: &Target, address: u64) -> Result<String, Error> {
        let (index, offset) = target.locate(address)?.ok_or(Error::NoCodeAt(address))?;
        let graph = &target.graph;
        let sites = sites_at(graph.code(index), offset);
        let outermost = sites.len() - 1;
        let sites = &sites[outermost.saturating_sub(self.depth.unwrap_or(outermost))..];
        let Site { function, node } = sites[0];
        let live = |name: &str| {
            let given = self.value.iter().find(|(given, _)| given == name);
            given.map(|(_, text)| text.clone())
        };
        if let Some(name) = &self.variable {
            let mut variables = graph.variables_in_scope(function, node).into_iter();
            let Some(variable) = variables.rfind(|&it| graph.name_text(it) == name) else {
                return Ok(query::sym(graph, name)?);
            };
            let value = live(name).map(|text| format!("{name} = {text}\n"));
            return Ok(value.unwrap_or_default() + &query::variable(graph, variable));
        }
        let answer = why_here(graph, function, node).with_values(live);
        if !self.json {
            return Ok(answer.render(self.all) + &inlining(graph, sites));
        }
        let call = |site: &Site| {
            let (function, place) = (
                graph.function_name(site.function),
                Place::of(graph, site.node),
            );
            json!({ "id": site.node, "function": function, "place": place })
        };
        let mut answer = json!(answer);
        if sites.len() > 1 {
            answer["inlined"] = sites[1..].iter().map(call).collect();
        }
        Ok(json_text(&answer))
    }

    /// The notes that pass the filters, and whether the program has any at all.
    fn notes(&self, graph: &Graph) -> Result<(Vec<Note>, bool), Error> {
        if self.kind == Some(NoteKind::Copy) && !graph.records_sharing() {
            return Err(Error::NoCopies);
        }
        let file = self.only_file(graph)?;
        let mut notes = notes::notes(graph);
        let has_any = !notes.is_empty();
        notes.retain(|note| {
            self.kind.is_none_or(|kind| kind == note.kind)
                && file.is_none_or(|file| file == graph.span(note.node).file)
        });
        Ok((notes, has_any))
    }

    fn list_notes(&self, target: &Target) -> Result<String, Error> {
        let graph = &target.graph;
        let (notes, has_any) = self.notes(graph)?;
        let (shown, omitted) = notes.split_at(self.max.unwrap_or(usize::MAX).min(notes.len()));
        if self.json {
            // As an editor lists them.
            let mut shown = shown.to_vec();
            shown.sort_by_key(|note| (graph.span(note.node), note.kind));
            let diagnostics = shown.iter().map(|it| it.diagnostic(graph, target.folder()));
            return Ok(json_text(&Vec::from_iter(diagnostics)));
        }
        let mut output = String::from_iter(shown.iter().map(|note| note.render(graph)));
        if notes.is_empty() && self.kind == Some(NoteKind::Copy) && self.file.is_none() {
            output +=
                "no copies: no update in a loop or a recursion is known to keep its old value\n";
        } else if notes.is_empty() {
            output += no_notes(graph, has_any);
        } else if !omitted.is_empty() {
            output += &format!(
                "... and {} more; raise `--max` to list them\n",
                omitted.len()
            );
        }
        Ok(output)
    }

    fn summarise(&self, graph: &Graph) -> Result<String, Error> {
        let (notes, has_any) = self.notes(graph)?;
        let (counts, totals) = (notes::counts(&notes), Totals::of(graph));
        if self.json {
            let counts = counts
                .iter()
                .map(|&(kind, count)| (kind.to_owned(), count.into()));
            let counts = serde_json::Map::from_iter(counts);
            let summary = json!({ "notes": counts, "totals": totals, "nodes": graph.len() });
            return Ok(json_text(&summary));
        }
        let mut output = "residual summary:\n".to_owned();
        output.extend(
            counts
                .iter()
                .map(|(kind, count)| format!("  {kind}: {count}\n")),
        );
        if notes.is_empty() {
            output += no_notes(graph, has_any);
        }
        Ok(output + &totals.render())
    }
}

fn no_notes(graph: &Graph, is_filtered: bool) -> &'static str {
    match (is_filtered, graph.program.residual) {
        (true, _) => "no residual notes match the filters\n",
        (false, Some(_)) => "fully reduced: no residual notes\n",
        (false, None) => "no residual notes: the build failed, so nothing was reduced\n",
    }
}

fn json_text(data: &impl Serialize) -> String {
    serde_json::to_string_pretty(data).expect("an answer is plain data") + "\n"
}

fn address(text: &str) -> Result<u64, &'static str> {
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let address = hex.map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
    address.map_err(|_| "write a decimal number, or a hexadecimal one after 0x")
}

fn hash(text: &str) -> Result<[u8; 32], &'static str> {
    let hash = blake3::Hash::from_hex(text).map_err(|_| "write 64 hexadecimal digits")?;
    Ok(hash.into())
}

fn live_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=TEXT")?;
    Ok((name.to_owned(), value.to_owned()))
}

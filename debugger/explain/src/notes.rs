//! The notes: each place in the residual program where something keeps code from folding, or
//! an update that repeats from working in place.

use std::path::Path;

use resid_graph::{
    BudgetKind, Ending, Flags, Graph, NodeId, Op, Position, Reason, Source, Span, State,
};
use serde_json::{Value, json};

use crate::advice::explanation;
use crate::describe::{Place, counted, escaped, excerpt};
use crate::forms::{all_nodes, is_copy, program_functions};
use crate::sharing::{self, Shared};
use crate::waiting::is_input;

/// The severity that editors show least: a hint.
const LSP_HINT: u8 = 4;

/// Follows the text of a call that an editor's reduction gave up.
pub(crate) const CUT_SHORT: &str =
    "takes too long to evaluate while you type; a build goes on with it";

/// What a note is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum NoteKind {
    /// `rt` or `@residual`
    RtBinding,
    /// A question to the world, such as `args.get`
    ProviderCall,
    /// Evaluation ran out of a budget
    Budget,
    /// The compiler ran it, and saw it abort
    Abort,
    /// Evaluation came back to the same call
    Loop,
    /// Specialisation was cut short
    Whistle,
    /// An update in a loop or a recursion cannot be done in place
    Copy,
}

impl NoteKind {
    fn of(graph: &Graph, node: NodeId) -> Option<Self> {
        let reason = graph.reason(node)?;
        let may_abort = matches!(reason, Reason::Abort | Reason::Effect(_))
            || graph.op(node) == Op::Builtin(resid_graph::Builtin::Abort);
        let aborts = || {
            graph
                .trace(node)
                .is_some_and(|it| matches!(it.ending, Ending::Abort(_)))
        };
        match (graph.op(node), reason) {
            _ if may_abort && graph.state(node) != State::Invalid && aborts() => Some(Self::Abort),
            (Op::Runtime, _) => Some(Self::RtBinding),
            (Op::Builtin(verb), _) if verb.family().is_some() => Some(Self::ProviderCall),
            (_, Reason::Budget(kind)) if kind != BudgetKind::Specs => Some(Self::Budget),
            (_, Reason::Loop) => Some(Self::Loop),
            (_, Reason::Whistle) if !graph.flags(node).contains(Flags::DATA_LOOP) => {
                Some(Self::Whistle)
            }
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::RtBinding => "rt-binding",
            Self::ProviderCall => "provider-call",
            Self::Budget => "budget",
            Self::Abort => "abort",
            Self::Loop => "loop",
            Self::Whistle => "whistle",
            Self::Copy => "copy",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub node: NodeId,
    pub kind: NoteKind,
    shared: Option<Shared>,
}

/// One note for each place, kind and cause: first those that a user can act on, and else in order of place.
pub(crate) fn notes(graph: &Graph) -> Vec<Note> {
    let functions = program_functions(graph);
    let note = |node| {
        NoteKind::of(graph, node).map(|kind| Note {
            node,
            kind,
            shared: None,
        })
    };
    let mut notes = Vec::from_iter(all_nodes(graph, functions).filter_map(note));
    notes.extend(sharing::repeated(graph).into_iter().map(|shared| Note {
        node: shared.site,
        kind: NoteKind::Copy,
        shared: Some(shared),
    }));
    let key = |note: &Note| {
        let keeper = note.shared.map(|it| graph.span(it.sharing.later_use));
        (graph.span(note.node), note.kind, keeper)
    };
    notes.sort_by_key(key);
    notes.dedup_by_key(|note| key(note));
    // How the library works inside is not for its user to mend; what it asks of the world still counts.
    notes.retain(|note| note.kind == NoteKind::ProviderCall || !graph.is_in_library(note.node));
    notes.sort_by_key(|note| (graph.is_in_library(note.node), note.remedy(graph)));
    notes
}

/// A note as an editor shows it.
#[derive(Debug)]
pub struct Remark {
    /// The expression that it is about.
    pub span: Span,
    /// Such as `copy` or `budget`.
    pub kind: &'static str,
    /// What happens, and what to do about it.
    pub message: String,
    /// Other places that explain it, each with its label.
    pub related: Vec<(Span, &'static str)>,
}

/// The notes on copies and on evaluations that gave up, these among them.
pub fn remarks(graph: &Graph, cut_short: &[NodeId]) -> Vec<Remark> {
    let mut remarks = Vec::from_iter(cut_short.iter().map(|&call| Remark {
        span: graph.span(call),
        kind: NoteKind::Budget.name(),
        message: format!("`{}` {CUT_SHORT}", excerpt(graph, call)),
        related: Vec::new(),
    }));
    let mut notes = notes(graph);
    notes.retain(|note| {
        matches!(
            note.kind,
            NoteKind::Budget | NoteKind::Loop | NoteKind::Copy
        )
    });
    remarks.extend(notes.into_iter().map(|note| note.remark(graph)));
    remarks.sort_by_key(|remark| (remark.span, remark.kind));
    remarks.dedup_by_key(|remark| (remark.span, remark.kind));
    remarks
}

/// What it takes to be rid of a note, the most rewarding first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    MendFault,
    AvoidCopy,
    BuildOption,
    RemoveMark,
    Rewrite,
    GiveUpInput,
    Nothing,
}

impl Note {
    fn remedy(self, graph: &Graph) -> Remedy {
        match (graph.op(self.node), graph.reason(self.node)) {
            _ if self.shared.is_some() => Remedy::AvoidCopy,
            _ if matches!(self.kind, NoteKind::Abort | NoteKind::Loop) => Remedy::MendFault,
            (
                _,
                Some(Reason::Capability(_) | Reason::Budget(BudgetKind::Fuel | BudgetKind::Steps)),
            ) => Remedy::BuildOption,
            (Op::Runtime, _) => Remedy::RemoveMark,
            (Op::Builtin(verb), _)
                if self.kind == NoteKind::ProviderCall && !verb.is_grantable() =>
            {
                match is_input(verb) {
                    true => Remedy::GiveUpInput,
                    false => Remedy::Nothing,
                }
            }
            _ => Remedy::Rewrite,
        }
    }

    /// What happens, to follow the note's text or `it`; and what to do about that.
    fn explanation(self, graph: &Graph) -> (String, String) {
        if let Some(shared) = self.shared {
            let (why, advice) = shared.explanation(graph);
            return (why, format!("to avoid it: {advice}"));
        }
        let (why, advice) = explanation(graph, self.node);
        let subject = format!("`{}` ", excerpt(graph, self.node));
        let why = why.strip_prefix(&subject).unwrap_or(&why);
        let aim = if self.kind == NoteKind::Abort {
            "avoid"
        } else {
            "fold"
        };
        (why.to_owned(), format!("to {aim} it: {advice}"))
    }

    /// Its place, kind, source text and advice, as whole lines.
    pub fn render(self, graph: &Graph) -> String {
        let (why, advice) = self.explanation(graph);
        let (place, text) = (Place::of(graph, self.node), excerpt(graph, self.node));
        let kind = self.kind.name();
        let mut details = String::new();
        if let Some(trace) = graph
            .trace(self.node)
            .filter(|_| self.kind == NoteKind::Abort)
        {
            details += &format!("  {}\n", escaped(&trace.failure(graph)));
            let stack = trace
                .stack(graph)
                .into_iter()
                .filter(|_| !trace.calls.is_empty());
            details.extend(stack.map(|frame| format!("    {}\n", escaped(&frame))));
        }
        format!("{place}: {kind}: {text}\n  it {why}\n{details}  {advice}\n")
    }

    fn remark(self, graph: &Graph) -> Remark {
        let (why, advice) = self.explanation(graph);
        let related = self.shared.into_iter().flat_map(|Shared { sharing, .. }| {
            [
                (graph.span(sharing.later_use), "keeps the old value alive"),
                (graph.span(sharing.update), "the update"),
            ]
        });
        Remark {
            span: graph.span(self.node),
            kind: self.kind.name(),
            message: format!("`{}` {why}; {advice}", excerpt(graph, self.node)),
            related: related.collect(),
        }
    }

    /// The note as a diagnostic of the Language Server Protocol, with the `uri` of its file.
    pub fn diagnostic(self, graph: &Graph, build_folder: &Path) -> Value {
        let location = |span: Span| {
            let source = graph.source(span.file);
            let [start, end] = [span.start, span.end].map(|offset| lsp_position(source, offset));
            json!({ "uri": uri(source, build_folder), "range": { "start": start, "end": end } })
        };
        let remark = self.remark(graph);
        let mut diagnostic = location(remark.span);
        diagnostic["severity"] = LSP_HINT.into();
        diagnostic["code"] = remark.kind.into();
        diagnostic["source"] = "resid-why".into();
        diagnostic["message"] = remark.message.into();
        if !remark.related.is_empty() {
            let related = remark.related.into_iter();
            diagnostic["relatedInformation"] = related
                .map(|(span, label)| json!({ "location": location(span), "message": label }))
                .collect();
        }
        diagnostic
    }
}

/// The protocol counts from 0, and columns in UTF-16 units.
fn lsp_position(source: &Source, offset: u32) -> Value {
    let Position { line, column } = source.utf16_position(offset);
    json!({ "line": line - 1, "character": column - 1 })
}

/// A relative path counts from where the compiler ran: here, unless the file lies beside the build.
fn uri(source: &Source, build_folder: &Path) -> String {
    let (here, beside) = (Path::new(&source.path), build_folder.join(&source.path));
    let path = if !here.exists() && beside.exists() {
        &beside
    } else {
        here
    };
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut uri = "file://".to_owned();
    for &byte in path.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}

/// The count of notes of each kind that has any.
pub(crate) fn counts(notes: &[Note]) -> Vec<(&'static str, usize)> {
    let mut kinds = Vec::from_iter(notes.iter().map(|note| note.kind));
    kinds.sort_unstable();
    let runs = kinds.chunk_by(|a, b| a == b);
    runs.map(|run| (run[0].name(), run.len())).collect()
}

/// What reduction achieved in the whole program.
#[derive(Default, serde::Serialize)]
pub(crate) struct Totals {
    known_statements: usize,
    statements: usize,
    folded_calls: usize,
    steps: u64,
    copies: usize,
}

impl Totals {
    pub fn of(graph: &Graph) -> Self {
        let copies = graph.residual_functions().iter();
        let mut totals = Self {
            copies: copies.filter(|&&it| is_copy(graph, it)).count(),
            ..Self::default()
        };
        for node in all_nodes(graph, graph.residual_functions()) {
            if graph.is_stop(node) {
                totals.statements += 1;
                totals.known_statements += usize::from(graph.state(node) == State::Known);
            }
            let op = graph.op(node);
            totals.folded_calls += usize::from(op == Op::FoldedCall);
            if matches!(op, Op::FoldedCall | Op::Call | Op::CallClosure) {
                let steps = graph.derivation(node).find_map(|it| graph.steps_spent(it));
                totals.steps = totals.steps.saturating_add(steps.unwrap_or(0));
            }
        }
        totals
    }

    /// One line.
    pub fn render(&self) -> String {
        let copies = if self.copies == 1 { "copy" } else { "copies" };
        format!(
            "{} of {} known; {} folded; {} spent; {} specialised {copies}\n",
            self.known_statements,
            counted(self.statements, "statement"),
            counted(self.folded_calls, "call"),
            counted(self.steps, "step"),
            self.copies,
        )
    }
}

//! The parameters of the call that is being written.

use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, Position, SignatureHelp,
    SignatureHelpParams, SignatureInformation,
};
use resid_check::vocabulary::{self, Form};
use resid_explain::editor::{Declaration, Sort};
use resid_graph::{Builtin, Step, Type, words};
use resid_syntax::{OpenCall, Typing};

use super::completion::{exports, surroundings};
use super::words::markdown;
use crate::documents::offset_in;
use crate::workspace::{View, Workspace};

const CALLABLE: [Sort; 3] = [Sort::Function, Sort::Verb, Sort::Variant];

struct Callee<'a> {
    /// What stands before the brackets.
    lead: String,
    inputs: Vec<String>,
    docs: Option<&'a str>,
    /// Whether the value before the point is the first argument.
    has_receiver: bool,
}

impl<'a> Callee<'a> {
    fn declared(declaration: Declaration<'a>, has_receiver: bool) -> Self {
        Self {
            docs: declaration.docs(),
            has_receiver,
            ..Self::written((declaration.lead(), declaration.inputs()))
        }
    }

    fn builtin(name: &str) -> Option<Self> {
        let written = Builtin::named(name).and_then(Builtin::written);
        written
            .map(Self::written)
            .or_else(|| Self::among(vocabulary::generic_functions(), name))
    }

    fn among(forms: &[Form], name: &str) -> Option<Self> {
        let (lead, inputs) = forms.iter().find(|it| it.name() == name)?.written();
        let inputs = inputs.into_iter().map(str::to_owned).collect();
        Some(Self::written((lead.to_owned(), inputs)))
    }

    /// The position of the parameter that has this name.
    fn position_of(&self, name: &str) -> Option<usize> {
        let is_meant =
            |input: &String| input.split('=').next().and_then(|it| words(it).last()) == Some(name);
        self.inputs.iter().position(is_meant)
    }

    fn written((lead, inputs): (String, Vec<String>)) -> Self {
        Self {
            lead,
            inputs,
            docs: None,
            has_receiver: false,
        }
    }
}

pub(crate) fn help(
    workspace: &Workspace,
    parameters: SignatureHelpParams,
) -> Option<SignatureHelp> {
    let at = parameters.text_document_position_params;
    let mut views = workspace.views(&at.text_document.uri).peekable();
    let source = views.peek()?.source;
    let before = &source.text()[..offset_in(source, at.position) as usize];
    let OpenCall {
        callee,
        commas,
        named,
    } = Typing::after(before).open_call()?;
    let callee = views.find_map(|view| find(&view, at.position, &callee))?;

    let named = named.and_then(|name| callee.position_of(&name));
    let active = named.unwrap_or(commas + usize::from(callee.has_receiver));
    let mut label = format!("{}(", callee.lead);
    let mut places = Vec::new();
    for input in &callee.inputs {
        label += if places.is_empty() { "" } else { ", " };
        let start = label.encode_utf16().count() as u32;
        label += input;
        places.push(ParameterInformation {
            label: ParameterLabel::LabelOffsets([start, label.encode_utf16().count() as u32]),
            documentation: None,
        });
    }
    let signature = SignatureInformation {
        label: label + ")",
        documentation: callee
            .docs
            .map(|docs| Documentation::MarkupContent(markdown(docs.to_owned()))),
        parameters: Some(places),
        active_parameter: None,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(active as u32),
    })
}

fn find<'a>(view: &View<'a>, position: Position, callee: &[Step]) -> Option<Callee<'a>> {
    let (surroundings, types) = (surroundings(view, position), &view.graph.types);
    let closure = |name: &str, steps: &[Step]| match &types[surroundings.type_of(steps)?] {
        Type::Closure { params, result } => {
            let lead = format!("{} {name}", types.text(*result));
            Some(Callee::written((
                lead,
                params.iter().map(|&it| types.text(it)).collect(),
            )))
        }
        _ => None,
    };
    let exported = |alias: &str, name: &str| {
        let mut all = exports(view, alias).into_iter();
        let found = all.find(|it| it.name() == name && CALLABLE.contains(&it.sort()));
        found.map(|it| Callee::declared(it, false))
    };
    let visible = |name: &str, has_receiver| {
        Some(Callee::declared(
            surroundings.named(name, &CALLABLE)?,
            has_receiver,
        ))
    };
    match callee.split_last()? {
        (Step::Call(name), _) => closure(name, &[Step::Name(name.clone())])
            .or_else(|| visible(name, false))
            .or_else(|| {
                name.split_once('.')
                    .and_then(|(alias, name)| exported(alias, name))
            })
            .or_else(|| Callee::builtin(name)),
        (Step::Method(name), [Step::Name(space)])
            if surroundings.named(space, &[Sort::Variable]).is_none() =>
        {
            exported(space, name).or_else(|| Callee::builtin(&format!("{space}.{name}")))
        }
        (Step::Method(name), [Step::Call(subject)]) if subject == "expect" => {
            Callee::among(vocabulary::matchers(), name)
        }
        (Step::Method(name), receiver) => surroundings
            .type_of(receiver)
            .and_then(|ty| Callee::among(vocabulary::methods_of(&types[ty]), name))
            .or_else(|| visible(name, true))
            .or_else(|| closure(name, &[receiver, &[Step::Field(name.clone())]].concat())),
        _ => None,
    }
}

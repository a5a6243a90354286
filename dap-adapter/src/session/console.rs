//! Expressions from hovers, watches and the clipboard, and the debug console.
//!
//! A console line is a Resid expression if it evaluates, and otherwise a command of the prompt. So a
//! variable `n` hides `n` for `next`; a leading backtick always means a command.
//!
//! Invariant: a word that could be a variable never moves the program or changes a breakpoint.

use dap::requests::CompletionsArguments;
use dap::responses::{CompletionsResponse, EvaluateResponse};
use dap::types::{CompletionItem, CompletionItemType, EvaluateArgumentsContext as Context};
use resid_cli::Target;
use resid_engine::{CompletionKind, Destination, Motion, Style};

use super::Session;
use super::stack::frame_index;
use super::variables::{Found, style_of};
use crate::failure::{Failure, Result};
use crate::protocol::EvaluateArguments;

const COMMAND_MARK: char = '`';
/// How many characters of a value are copied.
const CLIPBOARD_LIMIT: usize = 16 << 20;

impl Session {
    pub(super) fn evaluate(&mut self, arguments: EvaluateArguments) -> Result<EvaluateResponse> {
        let frame = frame_index(arguments.frame_id)?;
        let text = arguments.expression.trim();
        let style = style_of(arguments.format.clone());
        match arguments.context {
            Some(Context::Repl) | None => self.console_line(frame, text, style),
            Some(Context::Clipboard) => self.expression(
                frame,
                text,
                Style {
                    limit: CLIPBOARD_LIMIT,
                    ..style
                },
            ),
            Some(Context::Hover) => {
                self.check_hover(frame, &arguments)?;
                self.expression(frame, text, style)
            }
            Some(_) => self.expression(frame, text, style),
        }
    }

    fn expression(&mut self, frame: usize, text: &str, style: Style) -> Result<EvaluateResponse> {
        let value = self.debugger_mut()?.evaluate(frame, text)?;
        let described = self
            .describe_variable(Found::by_name(value, frame), style)?
            .variable;
        Ok(EvaluateResponse {
            result: described.value,
            type_field: described.type_field,
            presentation_hint: described.presentation_hint,
            variables_reference: described.variables_reference,
            named_variables: described.named_variables,
            indexed_variables: described.indexed_variables,
            memory_reference: described.memory_reference,
        })
    }

    fn console_line(&mut self, frame: usize, line: &str, style: Style) -> Result<EvaluateResponse> {
        if let Some(command) = line.strip_prefix(COMMAND_MARK) {
            return self.command(frame, command);
        }
        let failure = match self.expression(frame, line, style) {
            Err(failure) if resid_cli::is_command(line) => failure,
            outcome => return outcome,
        };
        if let Some(command) = resid_cli::doubtful_command(line) {
            let cause = match failure {
                Failure::NotStopped => "variables cannot be read while the program runs".to_owned(),
                // Its own advice would be to try a name that is spelt alike.
                _ => failure.to_string().lines().take(1).collect(),
            };
            return Err(Failure::DoubtfulCommand {
                cause,
                command,
                typed: line.to_owned(),
            });
        }
        // If it is neither, a line that starts with a variable was meant as an expression.
        self.command(frame, line).map_err(|refusal| {
            if self.starts_with_variable(frame, line) {
                failure
            } else {
                refusal
            }
        })
    }

    fn starts_with_variable(&self, frame: usize, line: &str) -> bool {
        let word = line
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .next();
        let variables = self
            .debugger
            .iter()
            .flat_map(|debugger| debugger.variables(frame));
        variables
            .flatten()
            .any(|variable| Some(variable.name.as_str()) == word)
    }

    fn command(&mut self, frame: usize, line: &str) -> Result<EvaluateResponse> {
        let debugger = self.debugger.as_mut().ok_or(Failure::NoProgram)?;
        let earlier = debugger.last_query().cloned();
        let reply = self.interpreter.execute(debugger, frame, line);
        let has_rows = reply
            .as_ref()
            .is_ok_and(|it| matches!(it.links[..], [(_, Target::Row(..)), ..]));
        if has_rows || debugger.last_query() != earlier.as_ref() {
            self.listed = debugger.last_query().cloned();
        }
        self.aborts = debugger.abort_filter();
        self.follow_engine_breakpoints();
        let reply = reply?;
        let result = self.show_links(&reply);
        if let Some(motion) = reply.motion {
            if let (Motion::Goto(Destination::Row(_)), Some(query)) = (&motion, self.listed.clone())
            {
                self.recall(&query)?;
            }
            self.resume(motion)?;
            self.report_running();
        }
        Ok(EvaluateResponse {
            result,
            ..EvaluateResponse::default()
        })
    }

    pub(super) fn completions(
        &mut self,
        arguments: CompletionsArguments,
    ) -> Result<CompletionsResponse> {
        let (frame, units) = (frame_index(arguments.frame_id)?, self.units);
        let line = units.line_in(arguments.line.unwrap_or(units.first_line))?;
        let typed = units.before(
            arguments
                .text
                .lines()
                .nth(line as usize - 1)
                .unwrap_or_default(),
            arguments.column,
        );
        let item = |label, start: usize, kind| CompletionItem {
            label,
            type_field: Some(kind),
            // Without a `start`, every client replaces this many characters before the cursor.
            length: Some(typed[start..].encode_utf16().count() as i64),
            ..CompletionItem::default()
        };

        let debugger = self.debugger_mut()?;
        let command = typed.trim_start_matches(COMMAND_MARK);
        let mut targets = Vec::new();
        let has_arguments = command.contains(' ') && resid_cli::is_command(command);
        if command == typed && !has_arguments {
            let words = debugger.complete_expression(frame, typed).into_iter();
            targets.extend(words.map(|word| item(word.text, word.start, item_type(word.kind))));
        }
        let (start, words) = resid_cli::complete(debugger, frame, command);
        let start = start + typed.len() - command.len();
        let kind = if has_arguments {
            CompletionItemType::Text
        } else {
            CompletionItemType::Keyword
        };
        targets.extend(
            words
                .into_iter()
                .map(|word| item(word, start, kind.clone())),
        );
        Ok(CompletionsResponse { targets })
    }
}

fn item_type(kind: CompletionKind) -> CompletionItemType {
    match kind {
        CompletionKind::Variable => CompletionItemType::Variable,
        CompletionKind::Field => CompletionItemType::Field,
        CompletionKind::Function => CompletionItemType::Function,
        CompletionKind::File => CompletionItemType::File,
    }
}

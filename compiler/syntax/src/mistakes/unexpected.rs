//! The general message, for a mistake that has none of its own.

use super::Stuck;
use crate::fault::{Fault, quote};
use crate::token::Tag;

impl Stuck<'_> {
    pub(super) fn missing_semicolon(&self) -> Option<Fault> {
        let (last, next) = (self.token(-1), self.token(0));
        let on_new_line = self
            .tokens
            .source
            .get(last.end as usize..next.start as usize)?
            .contains('\n');
        let ends_here = on_new_line || matches!(next.tag, Tag::BraceClose | Tag::Nothing);
        (self.expects(";") && !self.expects("pub") && ends_here).then(|| {
            Fault::at(last, format!("expected `;` after {}", quote(self.text(-1))))
                .edit(last.end..last.end, ";")
        })
    }

    pub(super) fn unexpected(&self) -> Fault {
        if let Some(fault) = self
            .unclosed_brace()
            .filter(|_| self.tag(0) == Tag::Nothing)
        {
            return fault;
        }
        let found = match self.tag(0) {
            Tag::Nothing => "the end of the text".to_owned(),
            tag if tag.is_keyword() => format!("the keyword `{}`", self.text(0)),
            _ => quote(self.text(0)),
        };
        let fault = self.about(0, 0, format!("expected {}, found {found}", self.wanted()));
        let unclosed = self
            .tokens
            .enclosing(self.index)
            .filter(|&open| self.tokens.partner(open).is_none());
        match unclosed {
            Some(open) => fault.related(self.tokens.list[open], "this is never closed"),
            None => fault,
        }
    }

    /// The expected terminals in a few words.
    fn wanted(&self) -> String {
        let whole = [
            ("pub", "a declaration"),
            ("return", "a statement"),
            ("INT", "an expression"),
        ];
        let is_type_argument = self.expects("INT") && !self.expects("STR");
        if let Some((_, phrase)) = whole
            .iter()
            .find(|(terminal, _)| self.expects(terminal) && !is_type_argument)
        {
            return (*phrase).to_owned();
        }
        // After a whole operand, the ways to go on with it are not what was forgotten.
        let after_operand = self.expects("*");
        let mut phrases: Vec<String> = Vec::new();
        for terminal in self.expected.iter().map(|name| name.trim_matches('"')) {
            let ends_operand = matches!(terminal, ";" | "," | ")" | "]" | "}" | ":" | "HOLE_CLOSE");
            let phrase = describe(terminal);
            let extends_type = self.expects("closure") && matches!(terminal, "closure" | "(" | "[");
            if (ends_operand || !after_operand) && !extends_type && !phrases.contains(&phrase) {
                phrases.push(phrase);
            }
        }
        match phrases.split_last() {
            None => "the end of the expression".to_owned(),
            Some((last, [])) => last.clone(),
            Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
        }
    }
}

fn describe(terminal: &str) -> String {
    let phrase = match terminal {
        "LOWER" => "a name",
        "UPPER" => "a type or variant",
        "TYPE_START" => "a type and a name",
        "INT" => "an integer",
        "STR" => "a string",
        "BLOCK_OPEN" => "`{`",
        "HOLE_CLOSE" => "`}`",
        "BRANCH_ELSE" => "`else`",
        written => return format!("`{written}`"),
    };
    phrase.to_owned()
}

//! Expressions, with brackets only where precedence needs them.

use super::statement::{Ending, is_idle};
use super::{Writer, literal};
use crate::view::{Match, OrElse};
use crate::{BinaryOp, Builtin, NodeId, Op, Type, Value};

/// A constant is cut short after about this many bytes.
const LONGEST_CONSTANT: usize = 4096;

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Choice,
    /// The infix operators, loosest first.
    Infix(u8),
    Fallback,
    Prefix,
    Postfix,
}

const LOOSEST_INFIX: Level = Level::Infix(0);

/// An infix operator's text, and its number in `Level::Infix`.
fn infix(op: Op) -> Option<(&'static str, u8)> {
    use BinaryOp::*;
    let operator = match op {
        Op::Or => return Some(("||", 0)),
        Op::And => return Some(("&&", 1)),
        Op::Binary(operator) => operator,
        _ => return None,
    };
    let level = match operator {
        BitOr => 2,
        BitXor => 3,
        BitAnd => 4,
        Equal | NotEqual => 5,
        Less | LessOrEqual | Greater | GreaterOrEqual => 6,
        ShiftLeft | ShiftRight => 7,
        Add | Subtract => 8,
        Multiply | Divide | Remainder => 9,
    };
    Some((operator.into(), level))
}

impl Writer<'_> {
    pub(super) fn expression(&mut self, node: NodeId) {
        self.operand(node, Level::Choice);
    }

    pub(super) fn range(&mut self, start: NodeId, end: NodeId, inclusive: bool) {
        self.operand(start, LOOSEST_INFIX);
        self.put(if inclusive { "..=" } else { ".." });
        self.operand(end, LOOSEST_INFIX);
    }

    /// Whether an `If` fits `c ? a : b`.
    pub(super) fn is_short_choice(&self, node: NodeId) -> bool {
        let graph = self.graph;
        let is_short = |&arm: &NodeId| {
            let op = graph.op(self.essence(arm));
            !matches!(op, Op::If | Op::Match | Op::ValueBlock | Op::Select)
        };
        matches!(graph.inputs(node), [_, arms @ ..] if arms.len() == 2 && arms.iter().all(is_short))
    }

    /// The node without the wrappers that do nothing at run time.
    fn essence(&self, mut node: NodeId) -> NodeId {
        let graph = self.graph;
        loop {
            node = match (graph.op(node), graph.inputs(node)) {
                (Op::Pass, &[value]) if !self.is_builder(value) || self.is_builder(node) => value,
                (Op::ValueBlock | Op::Select, [first @ .., last])
                    if first.iter().all(|&input| is_idle(graph, input)) =>
                {
                    *last
                }
                (Op::Match, &[subject, arm]) if graph.op(subject).is_constant() => {
                    graph.arm(arm).body
                }
                _ => return node,
            };
        }
    }

    fn is_builder(&self, node: NodeId) -> bool {
        let ty = &self.graph.types[self.graph.ty(node)];
        matches!(ty, Type::StrBuf(_) | Type::BytesBuf(_) | Type::ListBuf(..))
    }

    /// The node's op, where appending to plain text counts as the `+` that it was.
    fn written_op(&self, node: NodeId) -> Op {
        match self.graph.op(node) {
            Op::Builtin(Builtin::Append) if !self.is_builder(node) => Op::Binary(BinaryOp::Add),
            op => op,
        }
    }

    fn level(&self, node: NodeId) -> Level {
        let is_negative = |value: &Value| match value {
            Value::Float(number) => number.is_sign_negative(),
            _ => value.to_i128().is_some_and(i128::is_negative),
        };
        match self.written_op(node) {
            Op::If | Op::Match | Op::Is | Op::MakeClosure | Op::Spawn => Level::Choice,
            Op::Try | Op::OrElse => Level::Fallback,
            Op::Unary(_) | Op::Convert | Op::Runtime => Level::Prefix,
            _ if self.graph.value(node).is_some_and(is_negative) => Level::Prefix,
            op => infix(op).map_or(Level::Postfix, |(_, level)| Level::Infix(level)),
        }
    }

    fn operand(&mut self, node: NodeId, needed: Level) {
        let node = self.essence(node);
        let is_bracketed = self.level(node) < needed;
        self.put(if is_bracketed { "(" } else { "" });
        self.node(node, |writer| writer.bare(node));
        self.put(if is_bracketed { ")" } else { "" });
    }

    fn list(&mut self, opening: &str, nodes: &[NodeId], closing: &str) {
        self.separated(opening, nodes.iter().copied(), closing, Self::expression);
    }

    fn prefixed(&mut self, prefix: &str, operand: NodeId) {
        self.put(prefix);
        // Brackets keep `rt -4` and `- -4` from reading as something else.
        self.operand(operand, Level::Postfix);
    }

    fn suffixed(&mut self, operand: NodeId, suffix: &str) {
        self.operand(operand, Level::Postfix);
        self.put(suffix);
    }

    fn bare(&mut self, node: NodeId) {
        let graph = self.graph;
        let (op, inputs, ty) = (self.written_op(node), graph.inputs(node), graph.ty(node));
        if let (Some((operator, level)), &[left, right]) = (infix(op), inputs) {
            self.operand(left, Level::Infix(level));
            self.put(&format!(" {operator} "));
            return self.operand(right, Level::Infix(level + 1));
        }
        let subject = || graph.subject(node);
        match (op, graph.def(node)) {
            (Op::Const | Op::FoldedCall, _) => match self.holder(node) {
                holder if self.constants.contains_key(&holder) => self.variable(holder),
                _ => self.value_of(node),
            },
            (Op::Local, Some(def)) => self.variable(def),
            (Op::Pass, _) => self.suffixed(subject(), ".finish()"),
            (Op::Runtime, _) => self.prefixed("rt ", subject()),
            (Op::Unary(operator), _) => self.prefixed(operator.into(), subject()),
            (Op::Convert, _) => self.prefixed(&format!("({})", graph.types.text(ty)), subject()),
            (Op::Builtin(builtin), _) => self.builtin(node, builtin),
            (Op::Call, Some(callee)) => {
                self.symbol(callee);
                self.list("(", &self.passed(node), ")");
            }
            (Op::CallClosure, _) => {
                let call = graph.closure_call(node);
                self.operand(call.closure, Level::Postfix);
                self.list("(", call.arguments, ")");
            }
            (Op::MakeClosure, Some(code)) => {
                let captured = inputs.iter().map(|&input| self.aside(input)).collect();
                self.put(&self.closure(code, captured));
            }
            (Op::Sort { reverse }, comparator) => self.sort(subject(), comparator, reverse),
            (Op::Spawn, _) => self.list("spawn(", inputs, ")"),
            (Op::Constraint, _) => self.list("assert(", inputs, ")"),
            (Op::Join, _) => self.f_string(inputs),
            (Op::Format, _) => self.f_string(&[node]),
            (Op::List, _) => self.list("[", inputs, "]"),
            (Op::Set, _) => self.list("{", inputs, "}"),
            (Op::Map, _) => self.separated("{", inputs.chunks(2), "}", |writer, entry| {
                writer.operand(entry[0], LOOSEST_INFIX);
                writer.put(": ");
                writer.expression(entry[1]);
            }),
            (Op::Record, _) => self.record(node),
            (Op::Field(index), _) => {
                let field = &graph.types.fields(graph.ty(subject()))[index as usize];
                self.suffixed(subject(), &format!(".{}", field.name));
            }
            (Op::Variant(tag), _) => {
                self.put(&graph.types.variants(ty)[tag as usize].name);
                if !inputs.is_empty() {
                    self.list("(", inputs, ")");
                }
            }
            (Op::Try, _) => {
                self.operand(subject(), Level::Fallback);
                self.put("?");
            }
            (Op::OrElse, _) => self.fallback(graph.or_else(node)),
            (Op::If, _) if self.is_short_choice(node) => {
                let choice = graph.choice(node);
                self.operand(choice.condition, LOOSEST_INFIX);
                self.put(" ? ");
                self.expression(choice.then);
                self.list(" : ", choice.otherwise.as_slice(), "");
            }
            (Op::If, _) => self.branch(node, Ending::Given),
            (Op::Is, _) => self.test(subject(), graph.pattern_test(node).pattern),
            (Op::Match, _) => self.match_arms(graph.matching(node)),
            (Op::ValueBlock | Op::Select, _) => self.block(node, Ending::Given),
            // All that is left are statements, which stand where a `Void` is needed.
            _ => self.block(node, Ending::Dropped),
        }
    }

    /// The text of an expression, which is not put into the listing.
    fn aside(&mut self, node: NodeId) -> String {
        let listing = std::mem::take(&mut self.listing);
        self.expression(node);
        std::mem::replace(&mut self.listing, listing).text
    }

    pub(super) fn value_of(&mut self, node: NodeId) {
        let graph = self.graph;
        let closure = |code, captured| self.closure(code, captured);
        if let Some(value) = graph.value(node) {
            let ty = graph.ty(node);
            let text = literal::with_closures(graph, ty, value, LONGEST_CONSTANT, &closure);
            self.put(&text);
        }
    }

    /// A lambda that hands what it stores, and its arguments, to its code.
    fn closure(&self, code: NodeId, captured: Vec<String>) -> String {
        let graph = self.graph;
        let code = graph.code_of(code);
        let params = graph.params(code).iter();
        let params: Vec<_> = params.map(|&param| graph.name_text(param)).collect();
        let stored = captured.iter().zip(graph.captures(code));
        let stored = stored.filter(|(_, capture)| graph.value(**capture).is_none());
        let stored = stored.map(|(text, _)| text.as_str());
        let arguments: Vec<_> = stored.chain(params.iter().copied()).collect();
        let symbol = self.symbols.get(&code).map_or("", String::as_str);
        let (params, arguments) = (params.join(", "), arguments.join(", "));
        format!("lambda({params}) {{ {symbol}({arguments}) }}")
    }

    fn builtin(&mut self, node: NodeId, builtin: Builtin) {
        let graph = self.graph;
        let (inputs, arguments) = (graph.inputs(node), graph.after_subject(node));
        let subject = || graph.subject(node);
        let method = match (builtin, builtin.name().split_once('.')) {
            (Builtin::ListIndex, _) => {
                self.operand(subject(), Level::Postfix);
                return self.list("[", arguments, "]");
            }
            (Builtin::ListSlice, _) => {
                let slice = graph.slice(node);
                self.suffixed(slice.whole, "[");
                self.range(slice.from, slice.to, false);
                return self.put("]");
            }
            (Builtin::ListPush, _) if !self.is_builder(node) => {
                self.operand(subject(), Level::Postfix);
                return self.list(".concat([", arguments, "])");
            }
            (Builtin::Wrap, _) => {
                let target = self.graph.types.integer(self.graph.ty(node));
                let target = target.expect("only integers wrap");
                let sign = if target.signed { 'i' } else { 'u' };
                return self.list(&format!("wrapping_{sign}{}(", target.bits), inputs, ")");
            }
            (Builtin::Append, _) => "push",
            (Builtin::AppendChar, _) => "push_char",
            (Builtin::MapKeys, _) if self.is_set(subject()) => "to_list",
            (_, Some((_, method))) if builtin.family().is_none() => method,
            _ => return self.list(&format!("{}(", builtin.name()), inputs, ")"),
        };
        self.operand(subject(), Level::Postfix);
        self.list(&format!(".{method}("), arguments, ")");
    }

    fn is_set(&self, node: NodeId) -> bool {
        matches!(self.graph.types[self.graph.ty(node)], Type::Set(_))
    }

    fn sort(&mut self, list: NodeId, comparator: Option<NodeId>, reverse: bool) {
        let types = &self.graph.types;
        self.list("sort(", &[list], "");
        if comparator.is_some() || reverse {
            self.put(", using = ");
            self.put(if reverse { "Reverse(" } else { "" });
            match comparator {
                Some(comparator) => self.symbol(comparator),
                None => {
                    let element = types.part(self.graph.ty(list), 0, 0);
                    self.put(&format!("Ord({})", types.text(element)));
                }
            }
            self.put(if reverse { ")" } else { "" });
        }
        self.put(")");
    }

    fn f_string(&mut self, parts: &[NodeId]) {
        let graph = self.graph;
        self.put("f\"");
        for &part in parts {
            let part = self.essence(part);
            self.node(part, |writer| match (graph.op(part), graph.value(part)) {
                (_, Some(Value::Text(text))) if text.as_bytes().len() <= LONGEST_CONSTANT => {
                    let text = literal::escaped(text.as_bytes());
                    writer.put(&text.replace('{', "{{").replace('}', "}}"));
                }
                (Op::Format, _) => writer.hole(graph.sole_input(part), graph.name_text(part)),
                _ => writer.hole(part, ""),
            });
        }
        self.put("\"");
    }

    fn hole(&mut self, value: NodeId, spec: &str) {
        self.put("{");
        self.operand(value, LOOSEST_INFIX);
        self.put(if spec.is_empty() { "" } else { ":" });
        self.put(spec);
        self.put("}");
    }

    fn record(&mut self, node: NodeId) {
        let graph = self.graph;
        let ty = graph.ty(node);
        if let Type::Named { name, .. } = &graph.types[ty] {
            self.put(name);
        }
        self.separated(" {", graph.inputs(node), "}", |writer, &init| {
            if let Op::FieldInit(index) = graph.op(init) {
                let field = &graph.types.fields(ty)[index as usize];
                writer.put(&format!(".{} = ", field.name));
                writer.expression(graph.sole_input(init));
            }
        });
    }

    fn fallback(&mut self, OrElse { subject, fallback }: OrElse) {
        self.operand(subject, Level::Fallback);
        self.put(" else ");
        match self.graph.op(self.essence(fallback)) {
            Op::ValueBlock | Op::Select => self.block(fallback, Ending::Given),
            _ => self.list("{ ", &[fallback], " }"),
        }
    }

    fn match_arms(&mut self, Match { subject, arms }: Match) {
        let graph = self.graph;
        match graph.op(self.essence(subject)) {
            Op::Local | Op::Call => self.list("match ", &[subject], " "),
            _ => self.list("match (", &[subject], ") "),
        }
        self.braced(|writer| {
            for &arm in arms {
                writer.line(arm, |writer| {
                    writer.pattern(graph.arm(arm).pattern, graph.ty(subject));
                    writer.list(" => ", &[graph.arm(arm).body], ",");
                });
            }
        });
    }
}

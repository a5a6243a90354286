//! A schedule as text, one step a line: `t3 = append take t1, t2   ; line 7`.
//!
//! `take` marks an operand whose references the step uses up, and `lent` a result that the frame
//! does not own. Values without references have no mark.

use super::ledger::{Abandoned, Holdings};
use super::steps::{Action, Callee, Exit, Schedule, Site, SlotId, Step, Value};
use crate::plan::Plan;
use resid_graph::{Graph, NodeId, Op};

/// Steps that may abort show what they would abandon, if that is given.
pub(crate) fn text(plan: &Plan, schedule: &Schedule, abandoned: &Abandoned) -> String {
    let printer = Printer { plan, schedule };
    let mut lines = Vec::new();
    for id in &schedule.order {
        let block = &schedule.blocks[id.0];
        let params = block
            .params
            .iter()
            .map(|it| printer.value(it, ["lent ", ""]));
        lines.push(format!("b{}({}):", id.0, list(params)));
        for (position, step) in block.steps.iter().enumerate() {
            let held = abandoned.get(&(id.0, position));
            let held = held.map_or(String::new(), |held| printer.holdings(held));
            lines.push(printer.line(printer.step(step) + &held, step.site));
        }
        lines.push(printer.line(printer.exit(&block.exit.1), block.exit.0));
    }
    lines.join("\n") + "\n"
}

/// What a function or a variable is called.
pub(crate) fn name(graph: &Graph, node: NodeId) -> &str {
    match graph.name_text(node) {
        "" => "<lambda>",
        name => name,
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
    items.join(", ")
}

struct Printer<'a> {
    plan: &'a Plan<'a>,
    schedule: &'a Schedule,
}

impl Printer<'_> {
    fn name(&self, node: NodeId) -> &str {
        name(self.plan.graph, node)
    }

    /// The line of the site, and those of the calls that it was inlined through.
    fn line(&self, text: String, site: Site) -> String {
        let caller = |site: &Site| Some(self.schedule.inlined[site.inlined?.0 as usize]);
        let sites = std::iter::successors(Some(site), caller);
        let lines: Vec<_> = sites
            .map(|it| self.plan.graph.line(it.node).to_string())
            .collect();
        format!("  {:<48} ; line {}", text.trim_end(), lines.join(" < "))
    }

    /// With one mark if it is not owned, and another if it is.
    fn value(&self, value: &Value, marks: [&str; 2]) -> String {
        let temps: Vec<_> = value.leaves.iter().map(|it| format!("t{}", it.0)).collect();
        match self.plan.is_counted(value.ty) {
            true => format!("{}{}", marks[usize::from(value.is_owned)], temps.join(":")),
            false => temps.join(":"),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values.iter().map(|it| self.value(it, ["", "take "])))
    }

    fn slot(&self, slot: SlotId) -> String {
        match self.schedule.slots[slot.0].shown {
            Some(variable) => self.name(variable).to_owned(),
            None => format!("s{}", slot.0),
        }
    }

    fn holdings(&self, held: &Holdings) -> String {
        let loose = held.loose.iter().map(|it| format!("t{}", it.0.0));
        let chain = held.chain.map(|top| format!("chain {}", self.slot(top)));
        format!(" [holds {}]", list(loose.chain(chain)))
    }

    fn callee(&self, callee: Callee) -> &str {
        match callee {
            Callee::Function(function) => self.name(function),
            Callee::Closure => "closure",
        }
    }

    fn step(&self, step: &Step) -> String {
        let (action, operands) = (self.action(step), self.operands(&step.operands));
        match self.value(&step.result, ["lent ", ""]).as_str() {
            "" => format!("{action} {operands}").trim_end().to_owned(),
            result => format!("{result} = {action} {operands}")
                .trim_end()
                .to_owned(),
        }
    }

    fn action(&self, step: &Step) -> String {
        let op = || match self.plan.graph.op(step.site.node) {
            Op::Builtin(builtin) => builtin.name().to_owned(),
            Op::Binary(op) => <&str>::from(op).to_owned(),
            Op::Unary(op) => <&str>::from(op).to_owned(),
            op => format!("{op:?}").to_lowercase(),
        };
        let unless = |is_checked| if is_checked { "" } else { "unchecked " };
        match &step.action {
            Action::Known(node) => format!("known `{}`", first_line(self.plan, *node)),
            Action::Retain { .. } => "retain".into(),
            Action::Release { .. } => "release".into(),
            Action::Read(path) => format!("read {path:?}"),
            Action::Detach(path, _) => format!("detach {path:?}"),
            Action::Store(slot) => format!("store {},", self.slot(*slot)),
            Action::Load(slot, offset) => format!("load {}+{offset}", self.slot(*slot)),
            Action::HandOn(slot, offset, _) => format!("hand on {}+{offset}", self.slot(*slot)),
            Action::Withdraw(slot, leaf) => format!("withdraw {}.{leaf}", self.slot(*slot)),
            Action::Clear(slot, leaf) => format!("clear {}.{leaf}", self.slot(*slot)),
            Action::Leave(slot, leaves) => format!("leave {} {leaves:#b}", self.slot(*slot)),
            Action::CleanUp { top, rest } => {
                let count = self.schedule.height(Some(*top)) - self.schedule.height(*rest);
                format!("clean up {count} from {}", self.slot(*top))
            }
            Action::Apply { is_checked } => format!("{}{}", unless(*is_checked), op()),
            Action::Convert { is_checked } => format!("{}convert", unless(*is_checked)),
            Action::Update => format!("unchecked {}", op()),
            Action::Call(callee) => format!("call {}", self.callee(*callee)),
            Action::Put { position, .. } => format!("put({position})"),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    fn exit(&self, exit: &Exit) -> String {
        let one = |value| self.operands(std::slice::from_ref(value));
        match exit {
            Exit::Jump(block, arguments) => {
                format!("jump b{}({})", block.0, self.operands(arguments))
            }
            Exit::Branch { condition, yes, no } => {
                format!("branch {}, b{}, b{}", one(condition), yes.0, no.0)
            }
            Exit::Switch {
                sum,
                cases,
                otherwise,
            } => {
                let cases = cases
                    .iter()
                    .map(|(tag, block)| format!("{tag}: b{}", block.0));
                format!("switch {} [{}], b{}", one(sum), list(cases), otherwise.0)
            }
            Exit::Return(result) => format!("return {}", one(result)),
            Exit::TailCall(callee, arguments, _) => {
                format!(
                    "tail call {} {}",
                    self.callee(*callee),
                    self.operands(arguments)
                )
            }
            Exit::Unreachable => "unreachable".into(),
        }
    }
}

fn first_line<'a>(plan: &Plan<'a>, node: NodeId) -> &'a str {
    plan.graph.source_text(node).lines().next().unwrap_or("")
}

//! The words for a root cause: why it waits, and what would make it fold.

use resid_graph::{BudgetKind, Builtin, Ending, Family, Graph, NodeId, Op, Reason, State};

use crate::describe::{counted, escaped};
use crate::waiting::{is_input, is_looping, name_or_excerpt};

/// Why a root cause waits, and what would make it fold.
pub(crate) fn explanation(graph: &Graph, root: NodeId) -> (String, String) {
    let text = name_or_excerpt(graph, root);
    let trace = graph.trace(root);
    if let Some(trace) = trace
        .as_ref()
        .filter(|_| graph.state(root) != State::Invalid)
        && let Ending::Abort(message) = &trace.ending
    {
        let (why, advice) = fixed_explanation(Some(Reason::Abort), graph.op(root));
        return (
            format!("`{text}` {why}: {}", escaped(message)),
            advice.to_owned(),
        );
    }
    let (why, advice) = match graph.reason(root) {
        _ if graph.state(root) == State::Invalid => {
            ("has an error".to_owned(), "correct that error".to_owned())
        }
        Some(Reason::Effect(builtin)) => effect_explanation(builtin),
        Some(Reason::Capability(family)) => (
            "could be answered while compiling, but the build has no grant for it".to_owned(),
            format!("build with `--grant {}`", family.name()),
        ),
        Some(Reason::Budget(kind)) => {
            let (why, advice) = budget_explanation(kind, graph.steps_spent(root));
            let shares = trace.and_then(|trace| trace.shares(graph));
            let shares = shares.map(|shares| format!("; the steps went {shares}"));
            (why + &shares.unwrap_or_default(), advice)
        }
        Some(Reason::Unknown(_)) if graph.program.residual.is_none() => (
            "was not reduced, because the build failed".to_owned(),
            "correct the program's errors".to_owned(),
        ),
        reason => {
            let (why, advice) = fixed_explanation(reason, graph.op(root));
            (why.to_owned(), advice.to_owned())
        }
    };
    (format!("`{text}` {why}"), advice)
}

fn effect_explanation(builtin: Builtin) -> (String, String) {
    let effect = builtin.effect().unwrap_or(builtin.name());
    if !is_input(builtin) {
        let advice = "an effect never folds; keep it apart from the code that should";
        return (format!("acts on the world ({effect})"), advice.to_owned());
    }
    let advice = match builtin.family().filter(|_| builtin.is_grantable()) {
        Some(Family::Filesystem) => {
            "read a plain file by a known path, in a program that writes none, \
             and build with `--grant filesystem`"
        }
        Some(_) => "make its argument known, and build with `--grant environment`",
        None => "no build can know it; write the value in the source instead",
    };
    (format!("is an input ({effect})"), advice.to_owned())
}

fn budget_explanation(kind: BudgetKind, steps: Option<u64>) -> (String, String) {
    let (limit, advice) = match kind {
        BudgetKind::Fuel => (
            "the whole program's fuel",
            "raise the budget with `--reduce-budget N` or `--reduce-budget unbounded`",
        ),
        BudgetKind::Steps => (
            "its budget of steps",
            "mark the function `@reduce(steps = N)` or `@fold`, or raise `--reduce-budget`",
        ),
        BudgetKind::Memory => ("the memory for known values", "build a smaller value"),
        BudgetKind::Depth => (
            "the depth allowed for nested calls",
            "make the recursion a tail call or a loop, which cost no depth",
        ),
        BudgetKind::Specs => (
            "the budget for specialised copies",
            "call the function with fewer different known arguments",
        ),
    };
    let spent = steps.map(|steps| format!(" after {}", counted(steps, "step")));
    let why = format!("ran out of {limit}{}", spent.unwrap_or_default());
    (why, advice.to_owned())
}

fn fixed_explanation(reason: Option<Reason>, op: Op) -> (&'static str, &'static str) {
    match (reason, op) {
        (Some(Reason::Annotated), _) => (
            "is marked as a run-time value",
            "remove the `rt` or `@residual`",
        ),
        (Some(Reason::Abort), _) => (
            "is certain to abort, which is left for run time",
            "correct the operands, or guard the operation",
        ),
        (Some(Reason::Spawn), _) => (
            "runs a `spawn`, which is never evaluated while compiling",
            "call the code without `spawn`",
        ),
        (Some(Reason::Loop), _) => (
            "reaches the same call with the same arguments, so it would never end",
            "give the recursion a case that ends it",
        ),
        (Some(Reason::Whistle), _) => (
            "has a known argument that keeps growing, so specialising stopped",
            "make every argument known, or let that one count down to a known end",
        ),
        (_, Op::Param) => (
            "is a parameter of code that is handed on, as a closure or an instance",
            "call it by name, with known arguments; such a call is folded or gets its own copy",
        ),
        _ if is_looping(op) => (
            "belongs to a loop, and loops are not unrolled",
            "move the loop into a function, and call that with known arguments",
        ),
        _ => ("was not reduced", "build without `--no-reduce`"),
    }
}

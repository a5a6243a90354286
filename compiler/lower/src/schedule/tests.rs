//! The verifier accepts each schedule as it is made, and refuses it with any count changed.

use super::ledger::{Fault, verify};
use super::steps::{Action, Schedule};
use super::walk::schedule;
use crate::options::Options;
use crate::ownership::Ownership;
use crate::plan::Plan;
use resid_graph::{Entry, Graph};

const PROGRAM: &str = r#"
    type Pair = { Str name; List(Str) items; };
    Option(Str) joined(Pair pair, Option(Int) at) {
        Str first = f"{pair.name}!";
        for (Str item in pair.items) {
            if (item == first) { return Some(item); }
            if (item.len() > 9) { break; }
        }
        List(Str) longer = pair.items.concat([first]);
        return Some(longer[at?] + first);
    }
    Int main() {
        Pair pair = Pair {.name = rt "a", .items = [rt "b"]};
        println(joined(pair, rt Some(0)) else { pair.name });
        return (joined(pair, rt Some(1)) else { "" }).len();
    }"#;

/// What the verifier says of each way in which `spoil` changes one step of a block, if it does.
fn verdicts(spoil: impl Fn(&mut Schedule, usize, usize) -> bool) -> Vec<Option<Fault>> {
    let mut graph = Graph::default();
    let file = graph.add_source("test.resid", PROGRAM);
    let unit = resid_syntax::parse_file(&mut graph, file).unit;
    assert!(resid_check::check(&mut graph, &[unit], Entry::Main).is_empty());
    resid_reduce::reduce(&mut graph, &Default::default());
    let mut verdicts = Vec::new();
    for (debug, opt_level) in [(true, 0), (false, 1), (false, 2)] {
        let plan = Plan::new(&graph, Options { debug, opt_level });
        let ownership = Ownership::new(&plan);
        for &function in graph.residual_functions() {
            let whole = schedule(&ownership, function);
            verify(&plan, &whole).unwrap();
            for (block, steps) in whole.blocks.iter().map(|it| it.steps.len()).enumerate() {
                for position in 0..steps {
                    let mut spoilt = schedule(&ownership, function);
                    if spoil(&mut spoilt, block, position) {
                        verdicts.push(verify(&plan, &spoilt).err().map(|it| it.fault));
                    }
                }
            }
        }
    }
    assert!(verdicts.len() > 5, "{verdicts:?}");
    verdicts
}

#[test]
fn a_missing_retain_release_or_clean_up_is_found() {
    let verdicts = verdicts(|schedule, block, position| {
        let action = schedule.blocks[block].steps.remove(position).action;
        matches!(
            action,
            Action::Retain { .. } | Action::Release { .. } | Action::Leave(..)
        )
    });
    assert!(verdicts.iter().all(Option::is_some), "{verdicts:?}");
    assert!(verdicts.contains(&Some(Fault::Leak)));
    assert!(
        verdicts
            .iter()
            .any(|it| matches!(it, Some(Fault::Unbalanced(_))))
    );
    assert!(
        verdicts
            .iter()
            .any(|it| matches!(it, Some(Fault::NotOwned(_))))
    );
}

#[test]
fn a_release_before_the_last_borrow_is_found() {
    let verdicts = verdicts(|schedule, block, position| {
        // What has been retained may live on through the value that it came from.
        let steps = schedule.blocks.iter().flat_map(|block| &block.steps);
        let retains = steps.filter(|step| matches!(step.action, Action::Retain { .. }));
        let retained: Vec<_> = retains.map(|step| step.operands[0].leaves[0]).collect();
        let [user, release, ..] = &mut schedule.blocks[block].steps[position..] else {
            return false;
        };
        let borrows =
            |pointer| (user.operands.iter()).any(|it| !it.is_owned && it.leaves == pointer);
        let is_last = matches!(release.action, Action::Release { .. })
            && !retained.contains(&release.operands[0].leaves[0])
            && borrows(release.operands[0].leaves.clone());
        std::mem::swap(user, release);
        is_last
    });
    let is_found = |it: &Option<Fault>| matches!(it, Some(Fault::Released(_)));
    assert!(verdicts.iter().all(is_found), "{verdicts:?}");
}

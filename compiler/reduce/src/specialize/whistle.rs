//! Decides whether a request gets a copy: sharing, the whistle, generalisation and the budgets.

use super::Copies;
use super::request::{Request, same, same_leaf};
use resid_graph::{BudgetKind, Graph, NodeId, Reason, Value};

const COPIES_PER_FUNCTION: usize = 8;
/// For one position in interpreted code: the first pass, and the passes once loops are generalised.
const COPIES_PER_POSITION: usize = 3;
const ATTEMPTS_PER_PROGRAM: usize = 400;
/// A large program gets one more attempt for so many functions.
const FUNCTIONS_PER_EXTRA_ATTEMPT: usize = 8;
const POSITIONS_PER_PROGRAM: usize = 4096;
/// Copies of large functions end when reduction has made this many nodes beyond the program's share.
const EXTRA_NODES: usize = 300_000;

/// A function, and the leaves that are its control values, with those values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    function: NodeId,
    control: Vec<(usize, i128)>,
}

pub enum Verdict {
    Share(usize),
    Make(Request, Key),
    Leave,
}

/// What is left of the program's budget.
pub struct Allowance {
    attempts: usize,
    positions: usize,
    /// The size of the graph at which copying ends.
    nodes: usize,
}

impl Allowance {
    pub fn new(graph: &Graph) -> Self {
        Self {
            attempts: ATTEMPTS_PER_PROGRAM
                + graph.program.functions.len() / FUNCTIONS_PER_EXTRA_ATTEMPT,
            positions: POSITIONS_PER_PROGRAM,
            nodes: 3 * graph.len() + EXTRA_NODES,
        }
    }
}

impl Copies {
    /// Also gives the reason, if less is baked in than the call knows.
    pub(super) fn judge(
        &mut self,
        graph: &Graph,
        mut request: Request,
    ) -> (Verdict, Option<Reason>) {
        let out_of_budget = Some(Reason::Budget(BudgetKind::Specs));
        let mut cut_short = None;
        while request.is_useful(graph) {
            let (key, code) = self.key(graph, &request);
            let rivals = self.rivals(&key, &code, &request);
            if let Some(&equal) = rivals
                .iter()
                .find(|&&rival| self.all[rival].request.equals(&request))
            {
                return (Verdict::Share(equal), cut_short);
            }
            if let Some(older) = self.whistle(&request, &key)
                && request.generalise(&older)
            {
                cut_short = Some(Reason::Whistle);
                continue;
            }
            // The last copy that a function may have keeps only what all the others have in common.
            let most = if key.control.is_empty() {
                COPIES_PER_FUNCTION
            } else {
                COPIES_PER_POSITION
            };
            if rivals.len() + 1 >= most && self.generalise_over(&rivals, &mut request) {
                cut_short = out_of_budget;
                continue;
            }
            let is_full = key.control.is_empty() && rivals.len() >= most;
            if is_full || !self.spend(graph, &key) {
                return (Verdict::Leave, out_of_budget);
            }
            return (Verdict::Make(request, key), cut_short);
        }
        (Verdict::Leave, cut_short)
    }

    /// The request's key, and the leaves that hold the code which its control values index. A list that
    /// changes along the recursion is data, not code.
    fn key(&mut self, graph: &Graph, request: &Request) -> (Key, Vec<usize>) {
        let mut pairs = self.indexing.control(graph, request);
        pairs.retain(|pair| {
            let mut older = self
                .open_requests(request.function)
                .map(|older| &older.leaves[pair.code]);
            older
                .next()
                .is_none_or(|older| same_leaf(older, &request.leaves[pair.code]))
        });
        let mut control: Vec<_> = pairs
            .iter()
            .map(|pair| (pair.index, pair.position))
            .collect();
        control.dedup();
        let code = pairs.iter().map(|pair| pair.code).collect();
        (
            Key {
                function: request.function,
                control,
            },
            code,
        )
    }

    /// The attempts that count against the same limit.
    fn rivals(&self, key: &Key, code: &[usize], request: &Request) -> Vec<usize> {
        let has_same_code = |&index: &usize| {
            let rival = &self.all[index].request;
            code.iter()
                .all(|&leaf| same_leaf(&rival.leaves[leaf], &request.leaves[leaf]))
        };
        self.by_key
            .get(key)
            .into_iter()
            .flatten()
            .copied()
            .filter(has_same_code)
            .collect()
    }

    /// The newest open request that is embedded in this one, at the same position in the code.
    fn whistle(&self, request: &Request, key: &Key) -> Option<Request> {
        let blows = |older: &&Request| {
            let is_here =
                |&(leaf, _): &(usize, i128)| same_leaf(&older.leaves[leaf], &request.leaves[leaf]);
            let mut leaves = older.leaves.iter().zip(&request.leaves);
            key.control.iter().all(is_here)
                && leaves.all(|pair| match pair {
                    (Some(older), Some(newer)) => embeds(older, newer),
                    (_, newer) => newer.is_none(),
                })
        };
        self.open_requests(request.function).find(blows).cloned()
    }

    fn generalise_over(&self, rivals: &[usize], request: &mut Request) -> bool {
        let changes = rivals
            .iter()
            .filter(|&&rival| request.generalise(&self.all[rival].request));
        changes.count() > 0
    }

    fn spend(&mut self, graph: &Graph, key: &Key) -> bool {
        let allowance = &mut self.allowance;
        let left = if key.control.is_empty() {
            &mut allowance.attempts
        } else {
            &mut allowance.positions
        };
        let is_allowed = *left > 0 && graph.len() < allowance.nodes;
        *left -= usize::from(is_allowed);
        is_allowed
    }
}

/// Whether `newer` is `older`, perhaps grown.
fn embeds(older: &Value, newer: &Value) -> bool {
    match (older, newer, older.to_i128().zip(newer.to_i128())) {
        (_, _, Some((older, newer))) => {
            (older < 0) == (newer < 0) && older.unsigned_abs() <= newer.unsigned_abs()
        }
        (Value::Text(older), Value::Text(newer), _) => {
            older.as_bytes().len() <= newer.as_bytes().len()
        }
        _ => same(older, newer),
    }
}

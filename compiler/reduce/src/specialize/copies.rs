//! The copies so far, and whether a request gets another: sharing, the whistle, generalisation and the budgets.

use super::indexing::Indexing;
use super::request::{Request, same, same_leaf};
use resid_graph::{BudgetKind, Graph, NodeId, Reason, Value};
use rustc_hash::FxHashMap;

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
struct Allowance {
    attempts: usize,
    positions: usize,
    /// The size of the graph at which copying ends.
    nodes: usize,
}

impl Allowance {
    fn new(graph: &Graph, functions: &[NodeId]) -> Self {
        let size = |&function: &NodeId| graph.descendants(function).count();
        let nodes: usize = functions.iter().map(size).sum();
        Self {
            attempts: ATTEMPTS_PER_PROGRAM + functions.len() / FUNCTIONS_PER_EXTRA_ATTEMPT,
            positions: POSITIONS_PER_PROGRAM,
            nodes: graph.len() + 3 * nodes + EXTRA_NODES,
        }
    }
}

/// One attempt to specialise.
struct Copy {
    request: Request,
    progress: Progress,
}

enum Progress {
    /// Being reduced; these calls wait for its node.
    Open(Vec<NodeId>),
    Kept(NodeId),
    /// Nothing came of its arguments, so the general body serves as well.
    Discarded,
}

/// All attempts so far.
pub struct Copies {
    all: Vec<Copy>,
    by_key: FxHashMap<Key, Vec<usize>>,
    /// The open ones, oldest first.
    open: Vec<usize>,
    pub indexing: Indexing,
    allowance: Allowance,
}

impl Copies {
    /// For a program whose entries name these functions.
    pub fn new(graph: &Graph, functions: &[NodeId]) -> Self {
        Self {
            all: Vec::new(),
            by_key: FxHashMap::default(),
            open: Vec::new(),
            indexing: Indexing::default(),
            allowance: Allowance::new(graph, functions),
        }
    }

    /// Begins a copy, and gives its index.
    pub fn open(&mut self, request: Request, key: Key) -> usize {
        let index = self.all.len();
        let progress = Progress::Open(Vec::new());
        self.all.push(Copy { request, progress });
        self.by_key.entry(key).or_default().push(index);
        self.open.push(index);
        index
    }

    /// Ends the newest copy, and gives the calls that wait for its node. It is kept if any does.
    pub fn close(&mut self, node: NodeId, is_a_gain: bool) -> Vec<NodeId> {
        let index = self.open.pop().expect("a copy is open");
        let progress = &mut self.all[index].progress;
        let Progress::Open(waiting) = std::mem::replace(progress, Progress::Discarded) else {
            unreachable!("a copy is closed once");
        };
        if is_a_gain || !waiting.is_empty() {
            *progress = Progress::Kept(node);
        }
        waiting
    }

    pub fn is_discarded(&self, index: usize) -> bool {
        matches!(self.all[index].progress, Progress::Discarded)
    }

    /// What a call of a copy names: while that is open, the function that it copies.
    pub fn callee_for(&mut self, index: usize, call: NodeId) -> NodeId {
        let copy = &mut self.all[index];
        match &mut copy.progress {
            Progress::Kept(callee) => return *callee,
            Progress::Open(waiting) => waiting.push(call),
            Progress::Discarded => {}
        }
        copy.request.function
    }

    pub fn open_requests(&self, function: NodeId) -> impl Iterator<Item = &Request> {
        let newest_first = self
            .open
            .iter()
            .rev()
            .map(|&index| &self.all[index].request);
        newest_first.filter(move |request| request.function == function)
    }
}

/// Judging.
impl Copies {
    /// Also gives the reason, if less is baked in than the call knows.
    pub fn judge(&mut self, graph: &Graph, mut request: Request) -> (Verdict, Option<Reason>) {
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

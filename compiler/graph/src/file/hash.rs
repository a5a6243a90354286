//! Node hashes: the BLAKE3 of a node's kind, type, name, constant and operands' hashes.
//!
//! Invariant: no place feeds a hash, so equal subgraphs hash alike wherever they sit. Files do not
//! hold them, so what feeds one must never change.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::record::Record;
use super::values::{self, Identity};
use crate::{Graph, Kind, NodeId, Value};

type Hash = [u8; blake3::OUT_LEN];

impl Graph {
    /// The hash of each node.
    pub fn node_hashes(&self) -> Vec<[u8; 32]> {
        let mut hashes = Vec::with_capacity(self.len());
        let mut hasher = Hasher {
            graph: self,
            type_texts: vec![None; self.types.ids().len()],
            digests: FxHashMap::default(),
            input: Record::default(),
        };
        for node in self.ids() {
            // An operand that follows its user breaks an invariant, which is the checker's to report.
            let operands = self.operands(node).iter();
            let operands: SmallVec<[Hash; 4]> = operands
                .filter_map(|it| hashes.get(it.index()).copied())
                .collect();
            hashes.push(hasher.hash(node, &operands));
        }
        hashes
    }
    /// Names the program, however it was built: a hash of its sources' texts, its entries and the
    /// values that were granted. Reduction never changes behaviour, so all builds that have one id
    /// perform the same effects, and can replay each other's recordings. Those store it.
    pub fn program_id(&self) -> [u8; 32] {
        let mut record = Record::default();
        for &unit in &self.program.units {
            let text = self.source(self.span(unit).file).text();
            record.bytes(blake3::hash(text.as_bytes()).as_bytes());
        }
        for &entry in &self.program.entries {
            record.bytes(self.name_text(entry).as_bytes());
        }
        let mut digests = FxHashMap::default();
        let granted = self.provenances.keys().filter_map(|&node| self.value(node));
        let granted: BTreeSet<Hash> = granted.map(|value| digest(value, &mut digests)).collect();
        granted.iter().for_each(|hash| record.bytes(hash));
        blake3::hash(&record.0).into()
    }
}

/// Whether a node is told from its like by a value. A name that is known is still just that name.
fn has_constant(graph: &Graph, node: NodeId) -> bool {
    graph.kind(node) == Kind::Lit
}

struct Hasher<'a> {
    graph: &'a Graph,
    type_texts: Vec<Option<String>>,
    digests: FxHashMap<Identity, Hash>,
    /// Kept for its capacity.
    input: Record,
}

impl Hasher<'_> {
    fn hash(&mut self, node: NodeId, operands: &[Hash]) -> Hash {
        let Self { graph, input, .. } = self;
        let ty = graph.ty(node);
        let type_text = self.type_texts[ty.index()].get_or_insert_with(|| graph.types.text(ty));
        input.0.clear();
        input.bytes(graph.kind(node).name().as_bytes());
        input.bytes(type_text.as_bytes());
        input.bytes(graph.name_text(node).as_bytes());
        if has_constant(graph, node) {
            match graph.value(node) {
                Some(value) if Identity::of(value).is_some() => {
                    input.bytes(&digest(value, &mut self.digests));
                }
                Some(scalar) => values::pack(scalar, input, &mut |_, _| {}),
                None => input.bytes(graph.source_text(node).as_bytes()),
            }
        }
        input.0.extend_from_slice(operands.as_flattened());
        blake3::hash(&input.0).into()
    }
}

/// The hash of a value that is not a scalar; a shared part is hashed once.
fn digest(value: &Value, digests: &mut FxHashMap<Identity, Hash>) -> Hash {
    let identity = Identity::of(value);
    if let Some(&known) = identity.and_then(|identity| digests.get(&identity)) {
        return known;
    }
    let mut record = Record::default();
    values::pack(value, &mut record, &mut |part, record| {
        record.bytes(&digest(part, digests));
    });
    let hash = blake3::hash(&record.0).into();
    digests.extend(identity.map(|identity| (identity, hash)));
    hash
}

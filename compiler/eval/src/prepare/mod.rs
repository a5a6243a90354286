//! Turns a checked function into a [`Routine`].
//!
//! Slots are handed out like a stack: those of a block's variables and of an expression's
//! temporaries are free again after it. Reading a variable, a field of one or a constant takes no
//! instruction, and happens when the instruction that uses it runs.

mod control;
mod moves;
mod routine;

pub use routine::{Action, Instruction, PlaceId, Routine, Slot, Source};

use crate::Selection;
use control::Loop;
use resid_graph::{Graph, NodeId, Op, Type, TypeId, Value};
use routine::Place;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// Deeper fields are not tracked as places.
const MAX_PATH: usize = 8;

type Sources = SmallVec<[Source; 2]>;

/// Prepares a `Function` or a `ClosureCode`.
pub fn function(graph: &Graph, function: NodeId) -> Routine {
    let mut builder = Builder::new(graph, function);
    for &formal in graph.formals(function) {
        builder.declare(formal);
    }
    let result = builder.source(graph.body(function));
    builder.finish(result)
}

/// Prepares a node of a function, whose `remote` variables stay with the debugger, and says whether
/// it gives a handle.
pub fn expression(
    graph: &Graph,
    function: NodeId,
    remote: &[NodeId],
    body: NodeId,
) -> (Routine, bool) {
    let mut builder = Builder::new(graph, function);
    builder.remote = remote;
    let gives_handle = builder.is_remote(body);
    let result = if gives_handle {
        builder.handle(body)
    } else {
        builder.source(body)
    };
    (builder.finish(result), gives_handle)
}

/// Prepares one expression of a function, which begins with a stop at `statement`. Its frame starts
/// with these variables, and no call takes its place.
pub fn fragment(
    graph: &Graph,
    function: NodeId,
    variables: &[NodeId],
    statement: NodeId,
    root: NodeId,
) -> Routine {
    let mut builder = Builder::new(graph, function);
    builder.is_fragment = true;
    for &variable in variables {
        builder.declare(variable);
    }
    if !graph.is_stop(root) {
        builder.emit(Action::Stop, smallvec![], 0, statement);
    }
    let result = builder.source(root);
    let mut routine = builder.finish(result);
    for instruction in &mut routine.instructions {
        instruction.node = graph.checked(instruction.node);
    }
    routine
}

struct Builder<'g> {
    graph: &'g Graph,
    routine: Routine,
    free_slot: Slot,
    /// The place of each variable that has one.
    roots: FxHashMap<NodeId, PlaceId>,
    parts: FxHashMap<(PlaceId, u32), PlaceId>,
    loops: Vec<Loop>,
    /// The variables that only the debugger can read.
    remote: &'g [NodeId],
    is_fragment: bool,
}

impl<'g> Builder<'g> {
    fn new(graph: &'g Graph, function: NodeId) -> Self {
        let routine = Routine {
            function,
            instructions: Vec::new(),
            places: Vec::new(),
            variables: FxHashMap::default(),
            slot_count: 0,
        };
        let (roots, parts) = Default::default();
        Self {
            graph,
            routine,
            free_slot: 0,
            roots,
            parts,
            loops: Vec::new(),
            remote: &[],
            is_fragment: false,
        }
    }

    fn finish(mut self, result: Source) -> Routine {
        self.emit(Action::Return, smallvec![result], 0, self.routine.function);
        moves::mark_last_reads(&mut self.routine.instructions, &self.routine.places);
        self.routine
    }

    /// Appends an instruction, and gives its position.
    fn emit(&mut self, action: Action, sources: Sources, target: u32, node: NodeId) -> usize {
        self.routine.instructions.push(Instruction {
            action,
            sources,
            target,
            node,
        });
        self.routine.instructions.len() - 1
    }

    fn new_slot(&mut self) -> Slot {
        self.free_slot += 1;
        self.routine.slot_count = self.routine.slot_count.max(self.free_slot as usize);
        self.free_slot - 1
    }

    /// Frees the slots that `work` takes.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let free_slot = self.free_slot;
        let result = work(self);
        self.free_slot = free_slot;
        result
    }

    fn declare(&mut self, variable: NodeId) -> Slot {
        let slot = self.new_slot();
        self.routine.variables.insert(variable, slot);
        let plain = match self.graph.types[self.graph.ty(variable)] {
            Type::Int(integer) => integer.bits <= 64,
            Type::Float(bits) => bits <= 64,
            ref other => *other == Type::Bool,
        };
        if !plain {
            let place = self.root_place(variable, slot);
            self.roots.insert(variable, place);
        }
        slot
    }

    fn root_place(&mut self, variable: NodeId, slot: Slot) -> PlaceId {
        let (path, loop_depth) = (SmallVec::new(), self.loops.len());
        self.routine.places.push(Place {
            variable,
            slot,
            path,
            parent: None,
            loop_depth,
        });
        self.routine.places.len() as PlaceId - 1
    }

    fn part_place(&mut self, whole: PlaceId, index: u32) -> PlaceId {
        let places = &mut self.routine.places;
        *self.parts.entry((whole, index)).or_insert_with(|| {
            let outer = &places[whole as usize];
            let path = outer.path.iter().copied().chain([index]).collect();
            places.push(Place {
                path,
                parent: Some(whole),
                ..*outer
            });
            places.len() as PlaceId - 1
        })
    }

    fn read(&self, place: PlaceId) -> Source {
        let last = self.routine.places[place as usize].loop_depth == self.loops.len();
        Source::Place { place, last }
    }

    /// Evaluates a node into a place, so that it can be read more than once, or in parts.
    fn place(&mut self, node: NodeId) -> PlaceId {
        let slot = match self.source(node) {
            Source::Place { place, .. }
                if self.routine.places[place as usize].path.len() < MAX_PATH =>
            {
                return place;
            }
            Source::Slot {
                slot,
                temporary: true,
            } => slot,
            other => {
                let slot = self.new_slot();
                self.emit(Action::Copy, smallvec![other], slot, node);
                slot
            }
        };
        self.root_place(node, slot)
    }

    fn stop(&mut self, node: NodeId) {
        if self.graph.is_stop(node) {
            self.emit(Action::Stop, smallvec![], 0, node);
        }
    }

    /// Evaluates a node as far as it must be, and says where its value then is.
    fn source(&mut self, node: NodeId) -> Source {
        self.stop(node);
        self.existing(node).unwrap_or_else(|| {
            let slot = self.new_slot();
            self.scoped(|builder| builder.compute(node, slot));
            Source::Slot {
                slot,
                temporary: true,
            }
        })
    }

    fn sources(&mut self, nodes: &[NodeId]) -> Sources {
        nodes.iter().map(|&node| self.source(node)).collect()
    }

    /// Evaluates a node into a slot.
    fn evaluate(&mut self, node: NodeId, target: Slot) {
        self.stop(node);
        self.scoped(|builder| match builder.existing(node) {
            Some(source) => _ = builder.emit(Action::Copy, smallvec![source], target, node),
            None => builder.compute(node, target),
        });
    }

    /// The source for a node that makes no new value. For any other, nothing is emitted.
    fn existing(&mut self, node: NodeId) -> Option<Source> {
        if self.is_remote(node) {
            return None;
        }
        if self.is_fragment && self.is_given(node) {
            return self.graph.value(node).cloned().map(Source::Constant);
        }
        Some(match self.graph.op(node) {
            Op::Const | Op::FoldedCall => Source::Constant(self.graph.value(node)?.clone()),
            Op::Local => {
                let variable = self.graph.def(node)?;
                let slot = *self.routine.variables.get(&variable)?;
                let plain = Source::Slot {
                    slot,
                    temporary: false,
                };
                self.roots
                    .get(&variable)
                    .map_or(plain, |&place| self.read(place))
            }
            Op::Pass | Op::FieldInit(_) => self.source(self.graph.sole_input(node)),
            Op::Runtime => {
                self.emit(Action::Runtime, smallvec![], 0, node);
                self.source(self.graph.sole_input(node))
            }
            Op::Field(index) => {
                let whole = self.place(self.graph.sole_input(node));
                self.read_part(whole, index)
            }
            Op::Try => self.try_payload(node),
            _ if self.statement(node) => Source::Constant(Value::Void),
            _ => return None,
        })
    }

    /// Whether reduction knew the value of an expression by other means than running it.
    fn is_given(&self, node: NodeId) -> bool {
        let graph = self.graph;
        if graph.value(node).is_none() || graph.op(node).is_variable() {
            return false;
        }
        let parts = Vec::from_iter(graph.descendants(node));
        parts
            .iter()
            .any(|&part| match (graph.op(part), graph.def(part)) {
                (Op::Local, Some(variable)) => {
                    !self.routine.variables.contains_key(&variable) && !parts.contains(&variable)
                }
                (Op::Builtin(builtin), _) => builtin.effect().is_some(),
                _ => false,
            })
    }

    fn read_part(&mut self, whole: PlaceId, index: u32) -> Source {
        let part = self.part_place(whole, index);
        self.read(part)
    }

    /// Emits the instructions that make a node's value.
    fn compute(&mut self, node: NodeId, target: Slot) {
        if self.is_remote(node) {
            let handle = self.handle(node);
            self.emit(Action::Load, smallvec![handle], target, node);
            return;
        }
        if self.choice(node, target) {
            return;
        }
        let (graph, op) = (self.graph, self.graph.op(node));
        let inputs = graph.inputs(node);
        let tail = graph.is_tail_call(node) && !self.is_fragment;
        let action = match op {
            Op::Binary(op) if graph.ty(graph.sides(node).left) == TypeId::INT => Action::Int(op),
            Op::Binary(op) if graph.ty(graph.sides(node).left) == TypeId::FLOAT => {
                Action::Float(op)
            }
            Op::Call if graph.def(node).is_some() => Action::Call {
                function: graph.def(node).map(|callee| graph.checked(callee)),
                tail,
            },
            Op::CallClosure => Action::Call {
                function: None,
                tail,
            },
            _ => Action::Operate(op),
        };
        let sources = self.sources(inputs);
        self.emit(action, sources, target, node);
    }

    /// Whether the node only selects from a variable of the debugger's.
    fn is_remote(&self, mut node: NodeId) -> bool {
        if self.remote.is_empty() {
            return false;
        }
        while Selection::is_made_by(self.graph.op(node)) || self.graph.op(node) == Op::Pass {
            node = self.graph.subject(node);
        }
        let variable = self
            .graph
            .def(node)
            .filter(|_| self.graph.op(node) == Op::Local);
        variable.is_some_and(|variable| self.remote.contains(&variable))
    }

    /// The handle for a node that is remote.
    fn handle(&mut self, node: NodeId) -> Source {
        let (action, sources) = match (self.graph.op(node), self.graph.inputs(node)) {
            (Op::Pass, &[inner]) => return self.handle(inner),
            (_, [whole, arguments @ ..]) => {
                let mut sources: Sources = smallvec![self.handle(*whole)];
                sources.extend(self.sources(arguments));
                (Action::Select, sources)
            }
            (_, []) => (
                Action::Variable(self.graph.def(node).unwrap_or(node)),
                smallvec![],
            ),
        };
        let slot = self.new_slot();
        self.emit(action, sources, slot, node);
        Source::Slot {
            slot,
            temporary: true,
        }
    }
}

//! What is decided for the whole program before any code is generated.
//!
//! Invariant: a plan is only read, so functions compile in parallel and in any order to equal bytes.

use crate::call_graph::{self, Summaries};
use crate::options::Options;
use crate::regions;
use resid_graph::layout::{Body, Layouts, Leaf, Member, Scalar, Storage};
use resid_graph::{Graph, NodeId, Op, Type, TypeId};
use rustc_hash::FxHashSet;

/// A function of at most so many nodes is inlined wherever it is called.
const SMALL_FUNCTION: usize = 80;
/// The same for a function that only one place calls.
const PRIVATE_FUNCTION: usize = 600;
/// A function of at most so many nodes is inlined where it calls itself, one level deep. Half of the
/// calls in a walk of a tree only find a leaf.
const SMALL_RECURSION: usize = 120;
/// The functions of a program share so many inlined nodes, so that a large one still builds quickly.
const INLINED_PER_PROGRAM: usize = 400_000;
/// The least and the most of that share for one function.
const INLINED_PER_FUNCTION: (usize, usize) = (160, 1500);
/// In a release build, a function of so many nodes is kept short if it seldom runs.
const LONG_FUNCTION: usize = 2000;

/// A residual program, and the tables about it that all functions share.
pub(crate) struct Plan<'g> {
    pub graph: &'g Graph,
    pub layouts: Layouts,
    pub options: Options,
    /// Every closure is freed by its own shape, so any closure type describes it.
    pub any_closure_type: Option<TypeId>,
    functions: Summaries,
    in_regions: FxHashSet<NodeId>,
}

impl<'g> Plan<'g> {
    pub fn new(graph: &'g Graph, options: Options) -> Self {
        let mut plan = Self {
            graph,
            layouts: Layouts::new(&graph.types),
            options,
            in_regions: regions::reached_functions(graph),
            any_closure_type: (graph.types.ids())
                .find(|&ty| matches!(graph.types[ty], Type::Closure { .. })),
            functions: Summaries::default(),
        };
        plan.functions = call_graph::survey(graph, |function, call| plan.is_jump(function, call));
        plan
    }

    /// Whether code that is compiled with this function's body may jump back to its start.
    pub fn may_be_jumped_to(&self, function: NodeId, is_outermost: bool) -> bool {
        let summary = &self.functions[&function];
        summary.repeats || (self.inlines() && summary.jumps && (is_outermost || summary.calls > 1))
    }

    /// Whether the function's code is worth making longer, to spare it calls of the runtime.
    pub fn deserves_effort(&self, function: NodeId) -> bool {
        let summary = &self.functions[&function];
        !summary.runs_seldom || (!self.options.debug && summary.nodes < LONG_FUNCTION)
    }

    /// Whether a `spawn` may catch an abort that strikes while the function runs.
    pub fn may_be_abandoned(&self, function: NodeId) -> bool {
        self.in_regions.contains(&function)
    }

    fn inlines(&self) -> bool {
        !self.options.debug && self.options.opt_level >= 2
    }

    /// How many nodes may be inlined into one function.
    pub fn inlining_budget(&self) -> usize {
        let (least, most) = INLINED_PER_FUNCTION;
        (INLINED_PER_PROGRAM / self.functions.len()).clamp(least, most)
    }

    /// The number of nodes that inlining the function adds, if that is worth doing.
    pub fn inlining_cost(&self, function: NodeId, is_into_itself: bool) -> Option<usize> {
        let summary = &self.functions[&function];
        let limit = match summary.calls {
            _ if is_into_itself => SMALL_RECURSION,
            _ if summary.recurses => 0,
            1 => PRIVATE_FUNCTION,
            _ => SMALL_FUNCTION,
        };
        (self.inlines() && summary.nodes <= limit).then_some(summary.nodes)
    }

    /// The code that a `Call`, `Sort` or `MakeClosure` names.
    pub fn callee(&self, node: NodeId) -> NodeId {
        call_graph::callee(self.graph, node)
    }

    /// The code of a type's `Show` instance, if the program prints with one.
    pub fn show_instance(&self, ty: TypeId) -> Option<NodeId> {
        let code = self.graph.code_of(self.graph.program.show_instance(ty)?);
        self.functions.contains_key(&code).then_some(code)
    }

    /// Whether a node of this function is a call that takes over its frame. A tail call whose
    /// result is dropped must come back, and cannot be part of a cycle of tail calls.
    pub fn is_jump(&self, function: NodeId, node: NodeId) -> bool {
        let graph = self.graph;
        let stored = |node| {
            let leaves = self.layouts[graph.ty(node)].leaves.iter();
            leaves.map(|leaf| (leaf.offset, leaf.scalar))
        };
        matches!(graph.op(node), Op::Call | Op::CallClosure)
            && graph.is_tail_call(node)
            && stored(node).eq(stored(function))
    }

    /// Those of some variables that exist at run time.
    pub fn unknown(&self, variables: &'g [NodeId]) -> impl Iterator<Item = NodeId> + use<'g> {
        let graph = self.graph;
        let variables = variables.iter().copied();
        variables.filter(move |&variable| graph.value(variable).is_none())
    }

    /// What a function is passed: its closure if it has one, and the parameters that are not known.
    pub fn argument_types(&self, function: NodeId) -> impl Iterator<Item = TypeId> + use<'g> {
        let graph = self.graph;
        let closure = (self.any_closure_type).filter(|_| graph.op(function) == Op::ClosureCode);
        let params = self.unknown(graph.params(function));
        closure
            .into_iter()
            .chain(params.map(|param| graph.ty(param)))
    }

    /// The node that has the value of this one, if that is known: its variable, or itself.
    pub fn known_holder(&self, node: NodeId) -> NodeId {
        let variable = self
            .graph
            .def(node)
            .filter(|_| self.graph.op(node) == Op::Local);
        variable.unwrap_or(node)
    }

    /// Whether a debugger shows this variable, which so keeps its value to the end of its scope.
    pub fn is_shown(&self, root: NodeId) -> bool {
        self.options.debug && self.graph.op(root).is_variable() && !self.graph.is_hidden(root)
    }

    /// Whether values of the type hold counted objects.
    pub fn is_counted(&self, ty: TypeId) -> bool {
        self.layouts[ty].pointers().next().is_some()
    }

    /// Whether the type is a number that the runtime computes with, not the processor.
    pub fn is_soft_number(&self, ty: TypeId) -> bool {
        let layout = &self.layouts[ty];
        match layout.storage {
            Storage::Float => !matches!(layout.width, 32 | 64),
            storage => matches!(storage, Storage::WideInt | Storage::WideUInt | Storage::Dec),
        }
    }

    pub fn is_float(&self, ty: TypeId) -> bool {
        self.layouts[ty].storage == Storage::Float
    }

    /// Whether the type is a signed integer that fits in registers.
    pub fn is_signed(&self, ty: TypeId) -> bool {
        self.layouts[ty].storage == Storage::Int
    }

    pub fn is_text(&self, ty: TypeId) -> bool {
        matches!(self.layouts[ty].storage, Storage::Str | Storage::Bytes)
    }

    pub fn element_type(&self, list: TypeId) -> TypeId {
        self.graph.types.part(list, 0, 0)
    }

    /// The position of a type's first leaf from this offset on.
    pub fn leaf_at(&self, ty: TypeId, offset: u32) -> usize {
        let leaves = &self.layouts[ty].leaves;
        leaves.partition_point(|leaf| leaf.offset < offset)
    }

    /// The leaves of a type that are counted, each after its position.
    pub fn pointers(&self, ty: TypeId) -> impl Iterator<Item = (usize, Leaf)> {
        let leaves = self.layouts[ty].leaves.iter().copied().enumerate();
        leaves.filter(|(_, leaf)| leaf.scalar == Scalar::Pointer)
    }

    /// Whether the type is a record or a sum that lies in an object.
    pub fn has_cell(&self, ty: TypeId) -> bool {
        matches!(self.layouts[ty].storage, Storage::Record | Storage::Sum)
    }

    /// A field of a record, which counts as variant zero, or a payload.
    pub fn member(&self, ty: TypeId, variant: u32, index: usize) -> &Member {
        &self.layouts[ty].bodies[variant as usize].members[index]
    }

    /// The object of a closure that has this code.
    pub fn closure_body(&self, code: NodeId) -> Body {
        let captures = self.unknown(self.graph.captures(code));
        let types: Vec<_> = captures.map(|capture| self.graph.ty(capture)).collect();
        self.layouts.closure(&types)
    }
}

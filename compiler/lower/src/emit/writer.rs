//! Small steps in Cranelift's IR: constants, memory, blocks and calls.

mod calls;

use crate::plan::Plan;
use crate::symbol::{Datum, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F32, F64, I64, I128};
use cranelift_codegen::ir::{
    AliasRegionData, Block, BlockArg, ExternalName, FuncRef, GlobalValue, GlobalValueData,
    InstBuilder, InstructionData, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind,
    TrapCode, Type, UserExternalName, Value,
};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, Switch};
use indexmap::IndexSet;
use resid_graph::layout::Scalar;
use resid_graph::{NodeId, TypeId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// The type of an address, and of an `Int`.
pub(super) const WORD: Type = I64;
/// So many cases are tested in turn, which the processor predicts better than a jump through a table.
const MAX_TESTED_CASES: usize = 6;
const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);
/// Kinds of memory that never overlap, so a store to one keeps what is known of the others.
#[derive(Clone, Copy)]
pub(super) enum Area {
    /// Headers, and the free lists, whose links lie where headers will.
    Headers,
    /// The length, data and capacity of lists.
    Lists,
    Other,
}

pub(super) type Leaves = SmallVec<[Value; 2]>;

/// A value in registers, one for each leaf of its layout.
#[derive(Clone)]
pub(super) struct Val {
    pub ty: TypeId,
    pub leaves: Leaves,
}

impl Val {
    pub fn new(ty: TypeId, leaves: impl IntoIterator<Item = Value>) -> Self {
        let leaves = leaves.into_iter().collect();
        Self { ty, leaves }
    }

    /// The register of a scalar or of a pointer.
    pub fn only(&self) -> Value {
        self.leaves[0]
    }
}

/// What must be in memory if the current step aborts.
#[derive(Default)]
pub(super) struct Stakes {
    /// In a debug build, the operation's node and its inputs, for a debugger to show.
    pub fault: Option<(NodeId, Vec<Val>)>,
    /// The references in registers, each with the slot where the runtime will look for it.
    pub loose: Vec<(Value, StackSlot)>,
}

/// A function that is being written.
pub(super) struct Writer<'g, 'f> {
    pub plan: &'g Plan<'g>,
    pub builder: FunctionBuilder<'f>,
    /// Whether the usual case of a release or an update is written out, to spare a call of the runtime.
    pub has_fast_paths: bool,
    pub stakes: Stakes,
    symbols: IndexSet<Symbol<'g>, FxBuildHasher>,
    functions: FxHashMap<Symbol<'g>, FuncRef>,
    addresses: FxHashMap<Symbol<'g>, GlobalValue>,
    scratch: [Option<StackSlot>; 3],
}

impl<'g, 'f> Writer<'g, 'f> {
    pub fn new(plan: &'g Plan<'g>, builder: FunctionBuilder<'f>) -> Self {
        Self {
            plan,
            builder,
            has_fast_paths: false,
            stakes: Stakes::default(),
            symbols: IndexSet::default(),
            functions: FxHashMap::default(),
            addresses: FxHashMap::default(),
            scratch: [None; _],
        }
    }

    pub fn is_debug(&self) -> bool {
        self.plan.options.debug
    }

    /// Gives the symbols that the function names.
    pub fn finish(mut self, target: &dyn TargetIsa) -> Vec<Symbol<'g>> {
        self.builder.seal_all_blocks();
        self.builder.finalize(target.frontend_config());
        self.symbols.into_iter().collect()
    }
}

/// The register type of a leaf.
pub(super) fn register(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bits(bytes) => Type::int_with_byte_size(bytes as u16).expect("a power of two"),
        Scalar::Float32 => F32,
        Scalar::Float64 => F64,
        Scalar::Pointer => WORD,
    }
}

fn block_arguments(values: &[Value]) -> impl Iterator<Item = BlockArg> {
    values.iter().map(|&value| value.into())
}

/// Constants and addresses.
impl<'g> Writer<'g, '_> {
    pub fn word(&mut self, number: i64) -> Value {
        self.builder.ins().iconst(WORD, number)
    }

    /// The low bits of a number, in a register of any type.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        match ty {
            F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            F64 => self.builder.ins().f64const(Ieee64::with_bits(bits as u64)),
            I128 => {
                let (low, high) = (self.word(bits as i64), self.word((bits >> 64) as i64));
                self.builder.ins().iconcat(low, high)
            }
            _ => self
                .builder
                .ins()
                .iconst(ty, (bits & ((1 << ty.bits()) - 1)) as i64),
        }
    }

    /// `yes` if the condition, which is a `Bool`, holds; else `no`.
    pub fn pick(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let constants = [yes, no].map(|value| self.constant_bits(value));
        if constants == [Some(1), Some(0)] && self.type_of(yes) == WORD {
            return self.builder.ins().uextend(WORD, condition);
        }
        if self.type_of(yes) != I128 {
            return self.builder.ins().select(condition, yes, no);
        }
        // Whole, it may be optimised to a minimum, for which Cranelift has no code at this width.
        let (yes, no) = (
            self.builder.ins().isplit(yes),
            self.builder.ins().isplit(no),
        );
        let (low, high) = (
            self.pick(condition, yes.0, no.0),
            self.pick(condition, yes.1, no.1),
        );
        self.builder.ins().iconcat(low, high)
    }

    /// Compares a register with a constant of its own width.
    pub fn compare_with(&mut self, condition: IntCC, value: Value, bits: u128) -> Value {
        let other = self.bits(self.type_of(value), bits);
        self.builder.ins().icmp(condition, value, other)
    }

    /// The bits of a register that is a constant.
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        let flow = &self.builder.func.dfg;
        match flow.insts[flow.value_def(value).inst()?] {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits() as u64),
            _ => None,
        }
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    pub fn registers(&self, ty: TypeId) -> impl Iterator<Item = Type> + use<'g> {
        self.plan.layouts[ty]
            .leaves
            .iter()
            .map(|leaf| register(leaf.scalar))
    }

    fn name(&mut self, symbol: Symbol<'g>) -> ExternalName {
        let index = self.symbols.insert_full(symbol).0 as u32;
        let name = UserExternalName::new(0, index);
        ExternalName::User(self.builder.func.declare_imported_user_function(name))
    }

    pub fn address(&mut self, symbol: Symbol<'g>) -> Value {
        let known = self.addresses.get(&symbol).copied();
        let global = known.unwrap_or_else(|| {
            let (name, offset) = (self.name(symbol), 0.into());
            let data = GlobalValueData::Symbol {
                name,
                offset,
                colocated: true,
                tls: false,
            };
            let global = self.builder.create_global_value(data);
            self.addresses.insert(symbol, global);
            global
        });
        self.builder.ins().symbol_value(WORD, global)
    }

    pub fn datum(&mut self, datum: Datum<'g>) -> Value {
        self.address(Symbol::Data(datum))
    }

    pub fn descriptor(&mut self, ty: TypeId) -> Value {
        self.datum(Datum::Descriptor(ty))
    }
}

/// Memory.
impl Writer<'_, '_> {
    fn flags(&mut self, area: Area) -> MemFlagsData {
        if self.is_debug() {
            return MemFlagsData::trusted();
        }
        let region = AliasRegionData {
            user_id: area as u32,
            description: "".into(),
        };
        let region = self.builder.func.dfg.alias_regions.insert(region);
        MemFlagsData::trusted().with_alias_region(Some(region))
    }

    pub fn load(&mut self, area: Area, ty: Type, base: Value, offset: usize) -> Value {
        let flags = self.flags(area);
        self.builder.ins().load(ty, flags, base, offset as i32)
    }

    pub fn store(&mut self, area: Area, value: Value, base: Value, offset: usize) {
        let flags = self.flags(area);
        self.builder.ins().store(flags, value, base, offset as i32);
    }

    /// A stored value, which stays its holder's.
    pub fn load_value(&mut self, ty: TypeId, base: Value, offset: u32) -> Val {
        let leaves = self.plan.layouts[ty].leaves.iter().map(|leaf| {
            self.load(
                Area::Other,
                register(leaf.scalar),
                base,
                (offset + leaf.offset) as usize,
            )
        });
        Val::new(ty, leaves)
    }

    pub fn store_value(&mut self, value: &Val, base: Value, offset: u32) {
        for (leaf, &part) in self.plan.layouts[value.ty].leaves.iter().zip(&value.leaves) {
            self.store(Area::Other, part, base, (offset + leaf.offset) as usize);
        }
    }

    pub fn new_slot(&mut self, ty: TypeId) -> StackSlot {
        let size = self.plan.layouts[ty].size;
        let data = StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            size,
            WORD.bytes().ilog2() as u8,
        );
        self.builder.create_sized_stack_slot(data)
    }

    pub fn slot_address(&mut self, slot: StackSlot, offset: u32) -> Value {
        self.builder.ins().stack_addr(WORD, slot, offset as i32)
    }

    /// The address of one of the places through which values go to and from the runtime.
    pub fn scratch(&mut self, position: usize, ty: TypeId) -> Value {
        let slot = self.scratch[position].unwrap_or_else(|| self.new_slot(ty));
        self.scratch[position] = Some(slot);
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = self.plan.layouts[ty].size.max(*size);
        self.slot_address(slot, 0)
    }

    /// Stores a value in one of those places, and gives its address.
    pub fn spill(&mut self, position: usize, value: &Val) -> Value {
        let address = self.scratch(position, value.ty);
        self.store_value(value, address, 0);
        address
    }
}

/// Blocks. After a method that ends one, the caller must enter another.
impl Writer<'_, '_> {
    /// Starts the first block of a function that has this signature, and gives the arguments.
    pub fn begin(&mut self, signature: Signature) -> Leaves {
        let entry = self.block(signature.params.iter().map(|param| param.value_type));
        self.builder.func.signature = signature;
        self.enter(entry)
    }

    pub fn block(&mut self, params: impl IntoIterator<Item = Type>) -> Block {
        let block = self.builder.create_block();
        for ty in params {
            self.builder.append_block_param(block, ty);
        }
        block
    }

    /// A block that takes values such as these.
    pub fn block_like(&mut self, values: &[Value]) -> Block {
        let types: Vec<_> = values.iter().map(|&value| self.type_of(value)).collect();
        self.block(types)
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Marks the current block as one that is rarely reached.
    pub fn stay_cold(&mut self) {
        let block = self.builder.current_block().expect("a block is open");
        self.builder.set_cold_block(block);
    }

    /// Goes on in a block, and gives its parameters.
    pub fn enter(&mut self, block: Block) -> Leaves {
        self.builder.switch_to_block(block);
        self.builder.block_params(block).into()
    }

    pub fn jump(&mut self, block: Block, values: &[Value]) {
        let arguments: Vec<_> = block_arguments(values).collect();
        self.builder.ins().jump(block, &arguments);
    }

    pub fn fork(&mut self, condition: Value, yes: Block, no: Block) {
        self.builder.ins().brif(condition, yes, &[], no, &[]);
    }

    pub fn switch(&mut self, tag: Value, cases: &[(u32, Block)], otherwise: Block) {
        if cases.len() > MAX_TESTED_CASES {
            let mut switch = Switch::new();
            (cases.iter()).for_each(|&(case, block)| switch.set_entry(case.into(), block));
            return switch.emit(&mut self.builder, tag, otherwise);
        }
        for &(case, block) in cases {
            let is_it = self.compare_with(IntCC::Equal, tag, case.into());
            self.divert_if_any(&[is_it], block);
        }
        self.jump(otherwise, &[]);
    }

    /// Ends a block whose last instruction never returns.
    pub fn cut_off(&mut self) {
        self.builder.ins().trap(UNREACHABLE);
    }

    /// Gives what `work` gives if the condition is not zero, and else the values as they are.
    pub fn amend(
        &mut self,
        condition: Value,
        likelihood: Likelihood,
        values: &[Value],
        work: impl FnOnce(&mut Self) -> Leaves,
    ) -> Leaves {
        let then = match likelihood {
            Likelihood::Common => self.block([]),
            Likelihood::Rare => self.cold_block(),
        };
        let done = self.block_like(values);
        let unchanged: Vec<_> = block_arguments(values).collect();
        self.builder
            .ins()
            .brif(condition, then, &[], done, &unchanged);
        self.enter(then);
        let amended = work(self);
        self.jump(done, &amended);
        self.enter(done)
    }

    /// Leaves for another block if any of the conditions is not zero.
    pub fn divert_if_any(&mut self, conditions: &[Value], other: Block) {
        for &condition in conditions {
            let next = self.block([]);
            self.fork(condition, other, next);
            self.enter(next);
        }
    }

    /// Does `work` if the condition is not zero.
    pub fn when(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        self.amend(condition, Likelihood::Common, &[], |code| {
            work(code);
            Leaves::new()
        });
    }
}

/// How often a branch is taken.
#[derive(Clone, Copy)]
pub(super) enum Likelihood {
    Common,
    Rare,
}

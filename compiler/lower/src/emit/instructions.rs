//! Small steps in Cranelift's IR: constants, memory and blocks.

mod runtime;

use super::{Emitter, Leaves, Val};
use crate::symbol::{Datum, Symbol};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F32, F64, I64, I128};
use cranelift_codegen::ir::{
    AliasRegionData, Block, BlockArg, ExternalName, FuncRef, GlobalValue, GlobalValueData,
    InstBuilder, InstructionData, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, TrapCode,
    Type, UserExternalName, Value,
};
use indexmap::IndexSet;
use resid_graph::TypeId;
use resid_graph::layout::Scalar;
use resid_runtime::abi::Export;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The type of an address, and of an `Int`.
pub(super) const WORD: Type = I64;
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

/// What a function has declared so far.
#[derive(Default)]
pub(super) struct Imports<'g> {
    pub symbols: IndexSet<Symbol<'g>, FxBuildHasher>,
    functions: FxHashMap<Symbol<'g>, FuncRef>,
    addresses: FxHashMap<Symbol<'g>, GlobalValue>,
    scratch: [Option<StackSlot>; 3],
    /// The blocks that all aborts of one kind share in a release build.
    failures: Vec<(Export, Block)>,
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
impl<'g> Emitter<'g, '_> {
    pub(super) fn word(&mut self, number: i64) -> Value {
        self.builder.ins().iconst(WORD, number)
    }

    /// The low bits of a number, in a register of any type.
    pub(super) fn bits(&mut self, ty: Type, bits: u128) -> Value {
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

    /// `yes` if the condition is not zero, else `no`.
    pub(super) fn pick(&mut self, condition: Value, yes: Value, no: Value) -> Value {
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

    /// The bits of a register that is a constant.
    pub(super) fn constant_bits(&self, value: Value) -> Option<u64> {
        let flow = &self.builder.func.dfg;
        match flow.insts[flow.value_def(value).inst()?] {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits() as u64),
            _ => None,
        }
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    pub(super) fn registers(&self, ty: TypeId) -> impl Iterator<Item = Type> + use<'g> {
        self.plan.layouts[ty]
            .leaves
            .iter()
            .map(|leaf| register(leaf.scalar))
    }

    fn name(&mut self, symbol: Symbol<'g>) -> ExternalName {
        let index = self.imports.symbols.insert_full(symbol).0 as u32;
        let name = UserExternalName::new(0, index);
        ExternalName::User(self.builder.func.declare_imported_user_function(name))
    }

    pub(super) fn address(&mut self, symbol: Symbol<'g>) -> Value {
        let known = self.imports.addresses.get(&symbol).copied();
        let global = known.unwrap_or_else(|| {
            let (name, offset) = (self.name(symbol), 0.into());
            let data = GlobalValueData::Symbol {
                name,
                offset,
                colocated: true,
                tls: false,
            };
            let global = self.builder.create_global_value(data);
            self.imports.addresses.insert(symbol, global);
            global
        });
        self.builder.ins().symbol_value(WORD, global)
    }

    pub(super) fn datum(&mut self, datum: Datum<'g>) -> Value {
        self.address(Symbol::Data(datum))
    }

    pub(super) fn descriptor(&mut self, ty: TypeId) -> Value {
        self.datum(Datum::Descriptor(ty))
    }
}

/// Memory.
impl Emitter<'_, '_> {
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

    pub(super) fn load(&mut self, area: Area, ty: Type, base: Value, offset: usize) -> Value {
        let flags = self.flags(area);
        self.builder.ins().load(ty, flags, base, offset as i32)
    }

    pub(super) fn store(&mut self, area: Area, value: Value, base: Value, offset: usize) {
        let flags = self.flags(area);
        self.builder.ins().store(flags, value, base, offset as i32);
    }

    /// A stored value, which stays its holder's.
    pub(super) fn load_value(&mut self, ty: TypeId, base: Value, offset: u32) -> Val {
        let leaves = self.plan.layouts[ty].leaves.iter().map(|leaf| {
            self.load(
                Area::Other,
                register(leaf.scalar),
                base,
                (offset + leaf.offset) as usize,
            )
        });
        Val {
            ty,
            leaves: leaves.collect(),
            is_owned: false,
        }
    }

    pub(super) fn store_value(&mut self, value: &Val, base: Value, offset: u32) {
        for (leaf, &part) in self.plan.layouts[value.ty].leaves.iter().zip(&value.leaves) {
            self.store(Area::Other, part, base, (offset + leaf.offset) as usize);
        }
    }

    pub(super) fn new_slot(&mut self, ty: TypeId) -> StackSlot {
        let size = self.plan.layouts[ty].size;
        let data = StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            size,
            WORD.bytes().ilog2() as u8,
        );
        self.builder.create_sized_stack_slot(data)
    }

    pub(super) fn slot_address(&mut self, slot: StackSlot, offset: u32) -> Value {
        self.builder.ins().stack_addr(WORD, slot, offset as i32)
    }

    /// The address of one of the places through which values go to and from the runtime.
    pub(super) fn scratch(&mut self, position: usize, ty: TypeId) -> Value {
        let slot = self.imports.scratch[position].unwrap_or_else(|| self.new_slot(ty));
        self.imports.scratch[position] = Some(slot);
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = self.plan.layouts[ty].size.max(*size);
        self.slot_address(slot, 0)
    }

    /// Stores a value in one of those places, and gives its address.
    pub(super) fn spill(&mut self, position: usize, value: &Val) -> Value {
        let address = self.scratch(position, value.ty);
        self.store_value(value, address, 0);
        address
    }
}

/// Blocks. After a method that ends one, the caller must enter another.
impl Emitter<'_, '_> {
    pub(super) fn block(&mut self, params: impl IntoIterator<Item = Type>) -> Block {
        let block = self.builder.create_block();
        for ty in params {
            self.builder.append_block_param(block, ty);
        }
        block
    }

    /// A block that takes values such as these.
    pub(super) fn block_like(&mut self, values: &[Value]) -> Block {
        let types: Vec<_> = values.iter().map(|&value| self.type_of(value)).collect();
        self.block(types)
    }

    pub(super) fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Goes on in a block, and gives its parameters.
    pub(super) fn enter(&mut self, block: Block) -> Leaves {
        self.builder.switch_to_block(block);
        self.builder.block_params(block).into()
    }

    pub(super) fn jump(&mut self, block: Block, values: &[Value]) {
        if self.is_reachable {
            self.arrive(block, values, None);
            self.builder
                .ins()
                .jump(block, &block_arguments(values).collect::<Vec<_>>());
        } else {
            self.builder.ins().trap(UNREACHABLE);
        }
    }

    pub(super) fn fork(&mut self, condition: Value, yes: Block, no: Block) {
        self.arrive(yes, &[], Some((condition, true)));
        self.arrive(no, &[], Some((condition, false)));
        self.builder.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Goes on in a block that nothing reaches, once the current one has ended.
    pub(super) fn dead_end(&mut self) {
        let block = self.builder.create_block();
        self.builder.switch_to_block(block);
        self.is_reachable = false;
    }

    /// Ends a block whose last instruction never returns.
    pub(super) fn cut_off(&mut self) {
        self.builder.ins().trap(UNREACHABLE);
    }

    /// Gives what `work` gives if the condition is not zero, and else the values as they are.
    pub(super) fn amend(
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
        self.write_amendment([then, done], work)
    }

    /// Writes `work` in the first block, and goes on with its result in the second.
    fn write_amendment(
        &mut self,
        [then, done]: [Block; 2],
        work: impl FnOnce(&mut Self) -> Leaves,
    ) -> Leaves {
        self.enter(then);
        let amended = work(self);
        self.jump(done, &amended);
        self.enter(done)
    }

    /// Leaves for another block if any of the conditions is not zero.
    pub(super) fn divert_if_any(&mut self, conditions: &[Value], other: Block) {
        for &condition in conditions {
            let next = self.block([]);
            self.fork(condition, other, next);
            self.enter(next);
        }
    }

    /// Does `work` if the condition is not zero.
    pub(super) fn when(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        self.amend(condition, Likelihood::Common, &[], |emitter| {
            work(emitter);
            Leaves::new()
        });
    }

    /// Ends the last block, and writes those that aborts share.
    pub(super) fn finish_blocks(&mut self) {
        self.cut_off();
        for (export, block) in std::mem::take(&mut self.imports.failures) {
            let arguments = self.enter(block);
            self.call_runtime(export, &arguments);
            self.cut_off();
        }
        self.builder.seal_all_blocks();
    }
}

/// How often a branch is taken.
#[derive(Clone, Copy)]
pub(super) enum Likelihood {
    Common,
    Rare,
}

//! Where arguments and results are passed, in Cranelift's `Tail` convention and in System V's.

use super::operand::{R8, R9, RAX, RCX, RDI, RDX, RSI, Register, Width};
use cranelift_codegen::ir::{AbiParam, ArgumentExtension, Signature};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

const FLOAT_REGISTERS: u8 = 8;
const STACK_ALIGNMENT: u16 = 16;

/// How one value is passed.
#[derive(Clone, Copy)]
pub(super) enum Passing {
    Register(Register),
    /// At this offset from the first of the arguments on the stack.
    Stack(i32),
}

/// How the arguments of a signature are passed, or its results.
pub(super) struct Passage {
    pub values: SmallVec<[Passing; 8]>,
    pub stack_size: u16,
}

impl Passage {
    pub fn of_arguments(signature: &Signature) -> Option<Self> {
        Self::new(&signature.params, &[RDI, RSI, RDX, RCX, R8, R9])
    }

    pub fn of_results(signature: &Signature) -> Option<Self> {
        let general: &[_] = match signature.call_conv {
            CallConv::Tail => &[RAX, RCX, RDX, RSI, RDI, R8, R9],
            _ => &[RAX, RDX],
        };
        Self::new(&signature.returns, general).filter(|it| it.stack_size == 0)
    }

    fn new(params: &[AbiParam], general: &[Register]) -> Option<Self> {
        let mut general = general.iter().copied();
        let mut floats = (0..FLOAT_REGISTERS).map(Register::xmm);
        let (mut values, mut size) = (SmallVec::new(), 0_u16);
        for param in params {
            Width::of(param.value_type)?;
            let register = match param.value_type.is_float() {
                true => floats.next(),
                false => general.next(),
            };
            match register {
                Some(register) => values.push(Passing::Register(register)),
                None if param.extension != ArgumentExtension::None => return None,
                None => {
                    values.push(Passing::Stack(size.into()));
                    size = size.checked_add(size_of::<u64>() as u16)?;
                }
            }
        }
        let stack_size = size.checked_next_multiple_of(STACK_ALIGNMENT)?;
        Some(Self { values, stack_size })
    }
}

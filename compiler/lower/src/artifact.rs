//! What code generation hands to the writers of the object file, as plain data.

use resid_graph::NodeId;
use resid_runtime::abi::Part;

/// A program as machine code and data, ready to link.
#[derive(Debug)]
pub struct Lowered {
    /// Whether this is a debug build.
    pub(crate) debug: bool,
    pub(crate) functions: Vec<Function>,
    pub(crate) data: Data,
    /// The parts of the runtime that the program uses, in order.
    pub(crate) parts: Vec<Part>,
}

/// The machine code of one function. Its symbol is unique, and is local to the object file, so it
/// may share a name with a function of the C library.
///
/// Every function begins `push rbp; mov rbp, rsp`. Resid functions follow Cranelift's `Tail`
/// convention, in which the callee pops its stack arguments; glue may follow that or System V.
#[derive(Debug)]
pub(crate) struct Function {
    pub symbol: String,
    /// Its position in `Graph::code`. Glue, which has no nodes, has none.
    pub edges: Option<usize>,
    /// The offsets of the relocations of those calls in which the runtime may abort.
    pub fallible_calls: Vec<u32>,
    /// Instructions, and perhaps constants after them. To be aligned to 16 bytes.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Cranelift's description of the prologue, by offset. It says nothing of epilogues.
    pub unwind: Vec<(u32, cranelift_codegen::isa::unwind::UnwindInst)>,
}

/// Four bytes of code that hold `target + addend - their own address`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub target: Target,
    pub addend: i64,
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A position in `Lowered::functions`.
    Function(u32),
    /// An offset in `Data::bytes`.
    Data(u32),
    /// A function or a variable of the runtime, by its symbol.
    Runtime(&'static str),
}

/// All static data, as one writable section that is aligned to 16 bytes.
#[derive(Debug, Default)]
pub(crate) struct Data {
    pub bytes: Vec<u8>,
    /// The offsets of eight zero bytes each, which are to hold the address of the target.
    pub pointers: Vec<(u32, Target)>,
    /// The offset of the global symbol `abi::PROGRAM`.
    pub program: u32,
    /// In a debug build, for each visible variable that has a value, the offset of that value as a
    /// slot would hold it. Sorted by variable.
    pub constants: Vec<(NodeId, u32)>,
}

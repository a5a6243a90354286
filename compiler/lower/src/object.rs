//! Writes a lowered program as an ELF object, through `cranelift-object`.
//!
//! Invariant: all code is one section, in the order of the functions, and all data another. So the
//! linker keeps what only DWARF refers to, and an address in either is an offset from its start.

use crate::artifact::{Function, Lowered, Target};
use crate::options::Options;
use crate::sections::{self, Base};
use crate::{arch, dwarf, places};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::Signature;
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module, ModuleReloc};
use cranelift_module::{ModuleRelocTarget, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule, ObjectProduct};
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{SymbolFlags, SymbolKind, SymbolScope};
use resid_graph::{DIGESTS_SYMBOL, Graph, HASH_SYMBOL};
use resid_runtime::{abi, layout};
use std::path::Path;

const ALIGNMENT: u64 = 16;

/// What ties a binary to its graph.
#[derive(Clone, Copy, Default)]
pub struct Stamp<'a> {
    /// Of the graph's file.
    pub graph_hash: [u8; 32],
    /// Those with which a debugger reads that file in parts, if it is to.
    pub graph_digests: &'a [u8],
    pub program_id: [u8; 32],
    /// That file, for the recordings of a binary which will have nothing beside it; else empty.
    pub carried_graph: &'a [u8],
}

/// The object file, but for its stamp.
pub(crate) struct Writer(Object<'static>);

pub(crate) fn write(
    lowered: &Lowered,
    graph: &Graph,
    build_dir: &Path,
    with_graph: bool,
) -> Writer {
    let (mut object, starts) = Definitions::declare(lowered).define(lowered);
    let addresses = starts.iter().map(|&start| Base::Code.plus(start));
    let frames = arch::unwind_table(lowered.functions.iter().zip(addresses));
    sections::add_unwind_table(&mut object, &frames);
    if lowered.debug || with_graph {
        sections::add_dwarf(
            &mut object,
            dwarf::describe(lowered, graph, &starts, build_dir),
        );
    }
    let mut writer = Writer(object);
    let program = lowered.data.program.into();
    writer.export(abi::PROGRAM, program, size_of::<layout::Program>());
    writer.append(abi::ABORT_PLACES, &places::table(lowered, graph, &starts));
    writer
}

impl Writer {
    /// The object file's bytes.
    pub fn finish(mut self, stamp: Option<Stamp>) -> Vec<u8> {
        // In writable data, so that a core file holds the hash of the program that left it.
        if let Some(stamp) = &stamp {
            self.append(HASH_SYMBOL, &stamp.graph_hash);
            if !stamp.graph_digests.is_empty() {
                self.append(DIGESTS_SYMBOL, stamp.graph_digests);
            }
        }
        let Stamp {
            graph_hash,
            program_id,
            carried_graph,
            ..
        } = stamp.unwrap_or_default();
        let size = (carried_graph.len() as u64).to_le_bytes();
        self.append(
            abi::ORIGIN,
            &[&program_id, &graph_hash, &size[..], carried_graph].concat(),
        );
        self.0.write().expect("the object is well formed")
    }

    fn append(&mut self, name: &str, bytes: &[u8]) {
        let data = self.0.section_id(StandardSection::Data);
        let start = self.0.append_section_data(data, bytes, ALIGNMENT);
        self.export(name, start, bytes.len());
    }

    /// Gives a part of the data a global name.
    fn export(&mut self, name: &str, start: u64, size: usize) {
        let data = self.0.section_id(StandardSection::Data);
        self.0.add_symbol(Symbol {
            name: name.into(),
            value: start,
            size: size as u64,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(data),
            flags: SymbolFlags::None,
        });
    }
}

/// The program's code and data, as Cranelift's module knows them.
struct Definitions {
    module: ObjectModule,
    /// The code is already compiled, so the module never reads this.
    signature: Signature,
    functions: Vec<FuncId>,
    data: DataId,
}

impl Definitions {
    /// Functions get their names last. The module has one namespace, and would take a function called
    /// `memcpy` for the C library's.
    fn declare(lowered: &Lowered) -> Self {
        let options = Options {
            debug: lowered.debug,
            opt_level: 0,
        };
        let builder = ObjectBuilder::new(arch::target(options), "resid", default_libcall_names());
        let mut module = ObjectModule::new(builder.expect("the target is ELF"));
        let signature = module.make_signature();
        let declare = |_| {
            module
                .declare_anonymous_function(&signature)
                .expect("no names clash")
        };
        let functions = lowered.functions.iter().map(declare).collect();
        let data = module.declare_anonymous_data(true, false);
        Self {
            module,
            signature,
            functions,
            data: data.expect("no names clash"),
        }
    }

    /// The object, and each function's offset in its code.
    fn define(mut self, lowered: &Lowered) -> (Object<'static>, Vec<u64>) {
        for (index, function) in lowered.functions.iter().enumerate() {
            self.define_function(self.functions[index], function);
        }
        self.define_data(lowered);
        let mut product = self.module.finish();
        let name = |(&id, function): (_, &Function)| {
            let symbol = product.object.symbol_mut(product.function_symbol(id));
            symbol.name = function.symbol.clone().into_bytes();
            symbol.value
        };
        let starts = self
            .functions
            .iter()
            .zip(&lowered.functions)
            .map(name)
            .collect();
        hide_data_symbol(&mut product, self.data);
        (product.object, starts)
    }

    fn define_function(&mut self, id: FuncId, function: &Function) {
        let relocations = function.relocations.iter().map(|relocation| {
            let (name, offset) = self.resolve(relocation.target);
            ModuleReloc {
                offset: relocation.offset,
                // This kind reaches the C library's functions too, and is plain for all else.
                kind: match relocation.target {
                    Target::Runtime(_) => Reloc::X86CallPLTRel4,
                    _ => Reloc::X86PCRel4,
                },
                name,
                addend: offset + relocation.addend,
            }
        });
        let relocations: Vec<_> = relocations.collect();
        self.module
            .define_function_bytes(id, ALIGNMENT, &function.bytes, &relocations)
            .expect("each function is defined once");
    }

    fn define_data(&mut self, lowered: &Lowered) {
        let mut data = DataDescription::new();
        data.define(lowered.data.bytes.as_slice().into());
        data.set_align(ALIGNMENT);
        for &(offset, target) in &lowered.data.pointers {
            let (name, addend) = self.resolve(target);
            let name = data.import_global_value(name);
            data.write_data_addr(offset, name, addend);
        }
        self.module
            .define_data(self.data, &data)
            .expect("the data is defined once");
    }

    /// What the module calls a target, and the target's offset from that.
    fn resolve(&mut self, target: Target) -> (ModuleRelocTarget, i64) {
        match target {
            Target::Function(index) => (self.functions[index as usize].into(), 0),
            Target::Data(offset) => (self.data.into(), offset.into()),
            Target::Runtime(name) => {
                let import = self
                    .module
                    .declare_function(name, Linkage::Import, &self.signature);
                (import.expect("all imports are alike").into(), 0)
            }
        }
    }
}

/// Debuggers would print its name beside every pointer to a constant.
fn hide_data_symbol(product: &mut ObjectProduct, data: DataId) {
    let symbol = product.object.symbol_mut(product.data_symbol(data));
    symbol.name.clear();
    symbol.size = 0;
}

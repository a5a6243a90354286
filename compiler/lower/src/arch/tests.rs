//! The disassembly of each patch, on the smallest function that needs it.

use super::*;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, ExtFuncData, InstBuilder, Signature, UserExternalName};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use iced_x86::{Decoder, Formatter, IntelFormatter};
use resid_graph::AnchorKind;

const OTHER: Symbol = Symbol::Variable("other");

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); parameters],
        returns: vec![AbiParam::new(I64); results],
        call_conv: convention,
    }
}

fn import(builder: &mut FunctionBuilder, signature: Signature) -> ir::FuncRef {
    let name = UserExternalName::new(0, 0);
    let name = builder.func.declare_imported_user_function(name);
    let signature = builder.import_signature(signature);
    builder.import_function(ExtFuncData {
        name: ExternalName::User(name),
        signature,
        colocated: true,
        patchable: false,
    })
}

/// The finished code of a function of one number, whose body `write` gives and may import `callee`.
fn listing(callee: Symbol, write: impl FnOnce(&mut FunctionBuilder, ir::Value)) -> String {
    let options = Options {
        debug: false,
        opt_level: 2,
    };
    let target = target(options);
    let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
    context.func.signature = signature(CallConv::Tail, 1, 1);
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let number = builder.block_params(entry)[0];
    write(&mut builder, number);
    builder.seal_all_blocks();
    builder.finalize(target.frontend_config());

    let code = assemble(&mut context, &*target, &[callee]).unwrap().bytes;
    let rows = Decoder::new(64, &code, 0).into_iter().map(|instruction| {
        let bytes = &code[instruction.ip() as usize..][..instruction.len()];
        let bytes: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let mut text = String::new();
        IntelFormatter::new().format(&instruction, &mut text);
        format!("{bytes:28}{text}\n")
    });
    rows.collect()
}

#[test]
fn an_anchor_is_a_nop() {
    let code = listing(Symbol::Anchor(AnchorKind::Stop), |builder, number| {
        let anchor = import(builder, signature(CallConv::PreserveAll, 0, 0));
        builder.ins().call(anchor, &[]);
        builder.ins().return_(&[number]);
    });
    insta::assert_snapshot!(code);
}

#[test]
fn an_overflow_check_is_one_jump() {
    let code = listing(OTHER, |builder, number| {
        let (failed, passed) = (builder.create_block(), builder.create_block());
        let (sum, overflows) = builder.ins().sadd_overflow(number, number);
        builder.set_srcloc(overflow_branch());
        builder.ins().brif(overflows, failed, &[], passed, &[]);
        builder.set_srcloc(ir::SourceLoc::default());
        builder.set_cold_block(failed);
        builder.switch_to_block(failed);
        builder.ins().return_(&[number]);
        builder.switch_to_block(passed);
        builder.ins().return_(&[sum]);
    });
    insta::assert_snapshot!(code);
}

#[test]
fn a_frame_that_grows_for_a_tail_call_begins_unusually() {
    let code = listing(OTHER, |builder, number| {
        let wide = import(builder, signature(CallConv::Tail, 7, 1));
        builder.ins().return_call(wide, &[number; 7]);
    });
    insta::assert_snapshot!(code);
}

#[test]
fn other_bytes_are_refused() {
    let mut code = [0x90; 8];
    let error = patch::anchor(&mut code, 2).unwrap_err().to_string();
    assert_eq!(
        error,
        "Cranelift's code has no call for an anchor at offset 1"
    );
    assert!(patch::mark_unusual_frame(&mut code).is_err());
    assert_eq!(code, [0x90; 8]);
}

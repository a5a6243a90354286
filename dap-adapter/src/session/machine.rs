//! Instructions and raw memory.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use dap::requests::{DisassembleArguments, ReadMemoryArguments};
use dap::responses::ReadMemoryResponse;
use dap::types;
use resid_engine::{Debugger, Instruction};
use serde_json::{Value, json};

use super::Session;
use crate::failure::Result;
use crate::protocol::DisassembledInstruction;
use crate::units::{LARGEST_PAGE, address_of, amount, reference_to};

const LARGEST_READ: usize = 16 << 20;

impl Session {
    pub(super) fn disassemble(&mut self, arguments: DisassembleArguments) -> Result<Value> {
        let debugger = self.debugger()?;
        let address = address_of(&arguments.memory_reference, arguments.offset)?;
        let count = amount(
            "instructionCount",
            Some(arguments.instruction_count),
            LARGEST_PAGE,
        )?;
        // Beyond the binary there is only padding, so nothing is lost.
        let first = arguments
            .instruction_offset
            .unwrap_or(0)
            .clamp(i32::MIN.into(), i32::MAX.into());
        let found = debugger.disassemble(address, first..first + count as i64);
        let instructions = found
            .into_iter()
            .map(|found| self.describe_instruction(debugger, found));
        Ok(json!({ "instructions": instructions.collect::<Vec<_>>() }))
    }

    fn describe_instruction(
        &self,
        debugger: &Debugger,
        found: Instruction,
    ) -> DisassembledInstruction {
        let bytes: Vec<_> = found
            .bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let location = found.node.map(|(_, location)| location);
        DisassembledInstruction {
            instruction: types::DisassembledInstruction {
                address: reference_to(found.address),
                instruction_bytes: (!bytes.is_empty()).then(|| bytes.join(" ")),
                instruction: found.text,
                symbol: found.symbol.map(|(name, _)| name),
                ..types::DisassembledInstruction::default()
            },
            location: location
                .as_ref()
                .map(|location| self.sources.describe(debugger, location.file)),
            range: location.map(|location| self.units.range(debugger, &location)),
        }
    }

    pub(super) fn read_memory(
        &mut self,
        arguments: ReadMemoryArguments,
    ) -> Result<ReadMemoryResponse> {
        let address = address_of(&arguments.memory_reference, arguments.offset)?;
        let count = amount("count", Some(arguments.count), LARGEST_READ)?;
        let bytes = match self.debugger()?.read_memory(address, count) {
            Err(resid_engine::Error::Memory(_)) => Vec::new(),
            read => read?,
        };
        Ok(ReadMemoryResponse {
            address: reference_to(address),
            unreadable_bytes: (bytes.len() < count).then(|| (count - bytes.len()) as i64),
            data: Some(BASE64_STANDARD.encode(bytes)),
        })
    }
}

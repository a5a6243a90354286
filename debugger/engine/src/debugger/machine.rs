//! The facade's view of the machine: registers, memory and instructions.

use std::ops::Range;

use resid_graph::NodeId;

use crate::program::FunctionSymbol;
use crate::{Debugger, Error, Instruction, Location, Result, Summary, Unreadable, x86_64};

const PAGE: u64 = 4096;

impl Debugger {
    /// The machine's general registers, by name.
    pub fn registers(&self) -> Result<Vec<(&'static str, u64)>> {
        self.require_machine()?;
        Ok(self.stack()?.target.registers().named())
    }

    /// Reads memory without our patches. The result is short if readable memory ends on the way.
    pub fn read_memory(&self, address: u64, count: usize) -> Result<Vec<u8>> {
        let target = self.stack()?.target;
        let mut bytes = Vec::new();
        while bytes.len() < count {
            let at = address.wrapping_add(bytes.len() as u64);
            let mut page = vec![0; (count - bytes.len()).min((PAGE - at % PAGE) as usize)];
            match target.read(at, &mut page) {
                Ok(()) => bytes.append(&mut page),
                Err(_) if bytes.is_empty() => return Err(Unreadable { address }.into()),
                Err(_) => break,
            }
        }
        Ok(bytes)
    }

    /// The function symbol that holds an address, and the offset in it. Addresses are those of the
    /// last process; before there has been one they are the linker's.
    pub fn symbol_at(&self, address: u64) -> Option<(String, u64)> {
        let (name, range) = self.program.symbol_at(address)?;
        Some((name.to_owned(), address - range.start))
    }

    /// The node whose code holds an address.
    pub fn node_at(&self, address: u64) -> Option<NodeId> {
        Some(self.program.code_at(address)?.node())
    }

    /// The instructions of the function that holds an address.
    pub fn disassemble_around(&self, address: u64) -> Result<Vec<Instruction>> {
        let binary = &self.program.binary;
        let index = binary.function_index_at(self.program.in_file(address));
        Ok(self.instructions(&binary.functions[index.ok_or(Error::NotAnInstruction(address))?]))
    }

    /// The instructions of the symbol with this name, or of each copy of the function with it.
    pub fn disassemble_function(&self, name: &str) -> Result<Vec<Vec<Instruction>>> {
        let program = &self.program;
        let functions = match program.functions_named(name) {
            Ok(functions) => functions,
            Err(unknown) => {
                let mut symbols = program.binary.functions.iter();
                let symbol = symbols.find(|symbol| program.binary.name(symbol) == name);
                return Ok(vec![self.instructions(symbol.ok_or(unknown)?)]);
            }
        };
        let copies = program.copies(|function| functions.contains(&function));
        let starts: Vec<_> = copies
            .map(|index| program.loaded(program.code_start(index)))
            .collect();
        if starts.is_empty() {
            return Err(Error::NoMachineCode(name.to_owned()));
        }
        starts
            .into_iter()
            .map(|start| self.disassemble_around(start))
            .collect()
    }

    /// Exactly the instructions at these distances from the one at `address`, across functions.
    /// Beyond the binary's code there is padding.
    pub fn disassemble(&self, address: u64, distances: Range<i64>) -> Vec<Instruction> {
        let functions = &self.program.binary.functions;
        let split =
            functions.partition_point(|symbol| symbol.start <= self.program.in_file(address));
        let here = self.disassemble_around(address).unwrap_or_default();
        let (earlier, later) = match here.is_empty() {
            true => (&[][..], &[][..]),
            false => (&functions[..split - 1], &functions[split..]),
        };
        let (before, after) = here.split_at(here.partition_point(|found| found.address < address));
        let earlier = earlier
            .iter()
            .rev()
            .flat_map(|symbol| self.instructions(symbol).into_iter().rev());
        let later = later.iter().flat_map(|symbol| self.instructions(symbol));
        let wanted = |distance: i64| usize::try_from(distance).unwrap_or(0);
        let before: Vec<_> = before
            .iter()
            .rev()
            .cloned()
            .chain(earlier)
            .take(wanted(distances.start.saturating_neg()))
            .collect();
        let after: Vec<_> = after
            .iter()
            .cloned()
            .chain(later)
            .take(wanted(distances.end))
            .collect();
        let pick = |distance: i64| {
            let (side, index) = if distance < 0 {
                (&before, wanted(!distance))
            } else {
                (&after, wanted(distance))
            };
            side.get(index).cloned().unwrap_or_else(|| {
                let edge = side.last().map_or(address, |last| last.address);
                let beyond =
                    (index - side.len() + usize::from(distance < 0 || !side.is_empty())) as i64;
                padding(edge.wrapping_add_signed(if distance < 0 { -beyond } else { beyond }))
            })
        };
        distances.map(pick).collect()
    }

    /// Counts what the binary and its graph hold, and checks the line table against the graph.
    pub fn summary(&self) -> Result<Summary> {
        let program = &self.program;
        let rows = program.binary.line_rows()?;
        Ok(Summary {
            symbols: program.binary.functions.len(),
            line_rows: rows.len(),
            rows_without_node: rows
                .iter()
                .filter(|&&row| self.node_at(program.loaded(row)).is_none())
                .count(),
            nodes: program.saved_nodes,
            files: program.files().count(),
        })
    }

    fn instructions(&self, symbol: &FunctionSymbol) -> Vec<Instruction> {
        let program = &self.program;
        let (code, start) = (program.binary.code(symbol), program.loaded(symbol.start));
        let describe = |decoded: x86_64::Decoded| {
            let address = decoded.address();
            let mut text = decoded.text();
            match decoded
                .destination()
                .and_then(|destination| self.symbol_at(destination))
            {
                Some((name, 0)) => text += &format!(" <{name}>"),
                Some((name, offset)) => text += &format!(" <{name}+{offset:#x}>"),
                None => {}
            }
            Instruction {
                address,
                bytes: code[(address - start) as usize..(decoded.end() - start) as usize].to_vec(),
                text,
                symbol: self.symbol_at(address),
                node: self
                    .node_at(address)
                    .map(|node| (node, Location::of(&program.graph, node))),
            }
        };
        x86_64::decode(code, start).map(describe).collect()
    }
}

fn padding(address: u64) -> Instruction {
    Instruction {
        address,
        bytes: Vec::new(),
        text: "??".to_owned(),
        symbol: None,
        node: None,
    }
}

//! For how long each value of a function's IR is needed, as one stretch of the order of its blocks.
//!
//! Invariant: two values that are needed at the same moment of a run have stretches that overlap. For
//! that, a value which is made before a loop and used in it lasts to the loop's end.

use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, Function, Inst, Value};
use smallvec::SmallVec;
use std::cmp::Reverse;

/// A point of the code, at which values may be made and used.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Start(Block),
    Instruction(Inst),
}

impl Moment {
    /// The values that are made here.
    pub fn made(self, function: &Function) -> &[Value] {
        match self {
            Self::Start(block) => function.dfg.block_params(block),
            Self::Instruction(instruction) => function.dfg.inst_results(instruction),
        }
    }
}

/// The values that one instruction uses.
pub(super) type Operands = SmallVec<[Value; 8]>;

/// The positions of a loop's head, and of the last jump back to it.
#[derive(Clone, Copy)]
struct Loop {
    head: u32,
    end: u32,
}

/// The stretches of one function. A position counts in `moments`.
pub(super) struct Lives {
    /// Those of the blocks that can be reached, in order.
    pub moments: Vec<Moment>,
    /// By value.
    starts: Vec<u32>,
    /// By value. No use comes at position zero, which so stands for none.
    ends: Vec<u32>,
}

impl Lives {
    /// `operands` is asked about each instruction, from the last to the first, and may ask in turn
    /// which results are used. Gives nothing if a block or a value comes before all ways to it.
    pub fn of(
        function: &Function,
        mut operands: impl FnMut(&Self, Inst, &mut Operands),
    ) -> Option<Self> {
        let mut lives = Self {
            moments: Vec::with_capacity(function.dfg.num_insts() + function.dfg.num_blocks()),
            starts: vec![u32::MAX; function.dfg.num_values()],
            ends: vec![0; function.dfg.num_values()],
        };
        let mut earlier_loops = nested(lives.list_moments(function)?);
        let (mut around, mut used) = (Vec::<Loop>::new(), Operands::new());
        for position in (0..lives.moments.len() as u32).rev() {
            while around.pop_if(|it| it.head > position).is_some() {}
            while let Some(entered) = earlier_loops.pop_if(|it| it.end == position) {
                around.push(entered);
            }
            if let Moment::Instruction(instruction) = lives.moments[position as usize] {
                used.clear();
                operands(&lives, instruction, &mut used);
                for &value in &used {
                    lives.note_use(value, position, &around)?;
                }
            }
        }
        Some(lives)
    }

    /// Gives a loop for each jump back.
    fn list_moments(&mut self, function: &Function) -> Option<Vec<Loop>> {
        #[derive(Clone, Copy, Default)]
        enum Progress {
            #[default]
            Unreached,
            Reached,
            ListedAt(u32),
            Skipped,
        }
        let (mut blocks, mut loops) = (SecondaryMap::new(), Vec::new());
        blocks[function.layout.entry_block()?] = Progress::Reached;
        for block in function.layout.blocks() {
            if matches!(blocks[block], Progress::Unreached) {
                blocks[block] = Progress::Skipped;
                continue;
            }
            blocks[block] = Progress::ListedAt(self.add(function, Moment::Start(block)));
            let mut end = 0;
            for instruction in function.layout.block_insts(block) {
                end = self.add(function, Moment::Instruction(instruction));
            }
            for successor in function.block_successors(block) {
                match blocks[successor] {
                    Progress::ListedAt(head) => loops.push(Loop { head, end }),
                    Progress::Skipped => return None,
                    _ => blocks[successor] = Progress::Reached,
                }
            }
        }
        Some(loops)
    }

    fn add(&mut self, function: &Function, moment: Moment) -> u32 {
        let position = self.moments.len() as u32;
        self.moments.push(moment);
        for value in moment.made(function) {
            self.starts[value.as_u32() as usize] = position;
        }
        position
    }

    /// `around` has the loops that hold the position, the outermost first.
    fn note_use(&mut self, value: Value, position: u32, around: &[Loop]) -> Option<()> {
        let start = Some(self.start(value)).filter(|&start| start < position)?;
        if !self.is_used(value) {
            let outermost = around.get(around.partition_point(|it| it.head <= start));
            self.ends[value.as_u32() as usize] = outermost.map_or(position, |it| it.end);
        }
        Some(())
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.end(value) > 0
    }

    pub fn start(&self, value: Value) -> u32 {
        self.starts[value.as_u32() as usize]
    }

    pub fn end(&self, value: Value) -> u32 {
        self.ends[value.as_u32() as usize]
    }
}

/// Lengthens each loop until it holds all that begin in it. They come in order of their ends, each
/// after those inside it.
fn nested(mut loops: Vec<Loop>) -> Vec<Loop> {
    loops.sort_unstable_by_key(|it| (Reverse(it.head), it.end));
    let mut later = Vec::<Loop>::new();
    for outer in &mut loops {
        while let Some(inner) = later.pop_if(|inner| inner.head <= outer.end) {
            outer.end = outer.end.max(inner.end);
        }
        later.push(*outer);
    }
    loops.sort_unstable_by_key(|it| (it.end, Reverse(it.head)));
    loops
}

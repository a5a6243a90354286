//! Tests a condition on `result` inside the program.
//!
//! When a call begins, its stub computes all parts of the condition that do not depend on the result,
//! and pushes them on a stack of pending calls. At the return another stub pops the calls of that
//! frame, which are many after tail calls, and gives each its verdict.

use resid_graph::{BinaryOp, NodeId};

use super::subject::Subject;
use crate::Result;
use crate::formula::{Cell, Formula, Scalar, Step};
use crate::probe::{self, Probe, Translator};
use crate::program::Program;
use crate::target::{Memory, Process};
use crate::x86_64::Epilogue;

/// Holds the address of the innermost pending call. Below the first lies an entry of zeros.
pub(super) const TOP: Cell = Cell::of_visitor(1);

/// The words of an entry: the caller's frame pointer, the address of the verdict, the position of the
/// script if there are several, and then the parts of the condition.
const FRAME: i32 = 0;
const VERDICT: i32 = 8;
const SCRIPT: i32 = 16;
const WORD_SIZE: i32 = 8;

/// The code for the stack of pending calls.
pub(super) struct Pending {
    /// For each script: its formula at the return, and the nodes that have to be saved for that.
    conditions: Vec<(Formula, Vec<NodeId>)>,
    /// Each epilogue, with the scripts whose calls may return there.
    exits: Vec<(Epilogue, Vec<usize>)>,
    first_part: i32,
    pub entry_size: u64,
}

impl Pending {
    /// Absent unless the condition needs the result, and stubs can test it.
    pub fn of(program: &Program, subject: &Subject) -> Option<Self> {
        let has_several = subject.scripts.len() > 1;
        let first_part = SCRIPT + WORD_SIZE * i32::from(has_several);
        let (mut conditions, mut exits) = (Vec::new(), Vec::<(Epilogue, Vec<_>)>::new());
        for (index, script) in subject.scripts.iter().enumerate() {
            let body = program.graph.body(script.condition.as_ref()?.function);
            conditions.push(Translator::at_return(
                program,
                body,
                script.result?,
                (TOP, first_part),
            )?);
            for exit in probe::exits_of(program, subject.binding.stops[index].function) {
                match exits.iter_mut().find(|(known, _)| *known == exit) {
                    Some((_, scripts)) => scripts.push(index),
                    None => exits.push((exit, vec![index])),
                }
            }
        }
        let parts = conditions.iter().map(|(_, saved)| saved.len()).max()?;
        Some(Self {
            entry_size: (first_part + WORD_SIZE * parts as i32) as u64,
            conditions,
            exits,
            first_part,
        })
    }

    /// The steps that push a call, whose verdict lies at `verdict`.
    pub fn push(
        &self,
        site: &mut Translator,
        script: usize,
        verdict: Formula,
    ) -> Option<Vec<Step>> {
        let mut words = vec![(FRAME, probe::saved_frame_pointer()), (VERDICT, verdict)];
        if self.conditions.len() > 1 {
            words.push((SCRIPT, (script as u64).into()));
        }
        for (index, &node) in self.conditions[script].1.iter().enumerate() {
            words.push((
                self.first_part + WORD_SIZE * index as i32,
                site.formula(node)?,
            ));
        }
        let above =
            |offset| Formula::from(TOP).with(BinaryOp::Add, self.entry_size + offset as u64);
        let stores = words
            .into_iter()
            .map(|(at, word)| Step::StoreWord(above(at), word));
        Some(stores.chain([Step::Set(TOP, above(0))]).collect())
    }

    /// The probes that pop calls. With a `bottom`, they trap once the stack is down to that.
    pub fn probes(&self, bottom: Option<u64>) -> Vec<Probe> {
        let field = |offset| Formula::Load(Formula::from(TOP).into(), offset, Scalar::WORD);
        let probe = |(exit, scripts): &(Epilogue, Vec<usize>)| {
            let mut conditions = scripts
                .iter()
                .map(|&it| (it, self.conditions[it].0.clone()));
            let last = conditions.next().map_or(0.into(), |(_, formula)| formula);
            let verdict = conditions.fold(last, |others, (script, formula)| {
                let is_its_own = field(SCRIPT).with(BinaryOp::Equal, script as u64);
                Formula::Choice([is_its_own, formula, others].into())
            });
            let is_returning = field(FRAME).with(BinaryOp::Equal, probe::saved_frame_pointer());
            let pop = vec![
                Step::StoreByte(field(VERDICT), verdict),
                Step::spend(TOP, self.entry_size),
            ];
            let is_empty = bottom.map(|it| Formula::from(TOP).with(BinaryOp::Equal, it));
            let at_bottom = is_empty.map(|test| Step::If(test, vec![Step::Trap]));
            let steps = [Step::While(is_returning, pop)]
                .into_iter()
                .chain(at_bottom);
            Probe::at_return(*exit, steps.collect())
        };
        self.exits.iter().map(probe).collect()
    }

    /// Pops the calls whose callers' frame pointers are `gone`, gives them a verdict if there is
    /// one, and gives the new top.
    pub fn pop(
        &self,
        process: &mut Process,
        mut top: u64,
        gone: &std::ops::RangeInclusive<u64>,
        verdict: Option<u8>,
    ) -> Result<u64> {
        while gone.contains(&process.word(top + FRAME as u64)?) {
            if let Some(verdict) = verdict {
                process.write(process.word(top + VERDICT as u64)?, &[verdict])?;
            }
            top -= self.entry_size;
        }
        Ok(top)
    }
}

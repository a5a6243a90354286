//! Decides which patches the process needs for the breakpoints and the goal of the moment.

use super::Runner;
use super::goal::Aim;
use crate::Result;
use crate::stack::ReturnPoint;
use crate::target::Patch;

/// All that the patches depend on and that can change within one stretch of a motion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Needs {
    every_anchor: bool,
    goal_binding: bool,
    returns: Option<ReturnPoint>,
}

impl Runner<'_> {
    /// Brings the patches up to date, unless they were last made for the same needs.
    pub(super) fn arm(&mut self, armed: &mut Option<Needs>) -> Result<()> {
        let goal = &*self.goal;
        let home = goal.home.filter(|_| goal.awaits_return());
        let needs = Needs {
            every_anchor: matches!(goal.aim, Aim::Line { .. }) && goal.passing.is_none(),
            goal_binding: goal.binding().is_some(),
            returns: goal.passing.or(home.and_then(|home| home.returns)),
        };
        if armed.replace(needs) == Some(needs) {
            return Ok(());
        }
        let program = self.program;
        let mut traps = if needs.every_anchor {
            program.all_anchors().to_vec()
        } else {
            Vec::new()
        };
        traps.extend(program.binary.on_abort);
        traps.extend(needs.returns.map(|point| program.in_file(point.pc)));
        traps.extend(goal.binding().iter().flat_map(|binding| &binding.addresses));
        traps.extend(
            self.breakpoints
                .bindings()
                .chain(goal.binding())
                .flat_map(|binding| &binding.folded_calls),
        );
        let mut patches: Vec<_> = traps
            .into_iter()
            .map(|address| (program.loaded(address), Patch::Trap))
            .collect();
        let running = &mut *self.running;
        patches.extend(running.prechecks.install(
            program,
            &mut running.process,
            self.breakpoints,
        )?);
        // A pre-check speaks for one breakpoint, so an address that is wanted twice gets a trap.
        patches.sort_by_key(|&(address, _)| address);
        patches.dedup_by(|later, first| {
            let is_shared = later.0 == first.0;
            if is_shared {
                first.1 = Patch::Trap;
            }
            is_shared
        });
        running.process.set_patches(&patches)
    }
}

//! Decides which patches the process needs for the breakpoints and the goal of the moment.

use resid_graph::NodeId;

use super::Runner;
use super::goal::Aim;
use crate::Result;
use crate::replay::HistoryNeeds;
use crate::stack::ReturnPoint;
use crate::target::Patch;

/// All that the patches depend on and that can change within one stretch of a motion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Needs {
    is_stepping: bool,
    home: Option<NodeId>,
    goal_binding: bool,
    returns: Option<ReturnPoint>,
    history: HistoryNeeds,
}

impl Runner<'_> {
    /// Brings the patches up to date, unless they were last made for the same needs.
    pub(super) fn arm(&mut self, armed: &mut Option<Needs>) -> Result<()> {
        let goal = &*self.goal;
        let home = goal.home.filter(|_| goal.awaits_return());
        let needs = Needs {
            is_stepping: matches!(goal.aim, Aim::Line { .. }) && goal.passing.is_none(),
            home: home.map(|home| home.code),
            goal_binding: goal.binding().is_some(),
            returns: goal.passing.or(home.and_then(|home| home.returns)),
            history: self.running.history.needs(&self.running.process),
        };
        if armed.replace(needs) == Some(needs) {
            return Ok(());
        }
        let program = self.program;
        let mut traps = if needs.history.every_anchor {
            program.all_anchors().to_vec()
        } else if needs.is_stepping {
            program.anchors_after(needs.home)
        } else {
            Vec::new()
        };
        traps.extend(program.binary.on_abort);
        traps.extend(
            self.running
                .history
                .traps(program)
                .map(|address| program.in_file(address)),
        );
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
        running.process.set_patches(&merge_patches(patches))
    }
}

/// Sorts patches. A pre-check speaks for one breakpoint, so an address that is wanted twice gets a trap.
pub(crate) fn merge_patches(mut patches: Vec<(u64, Patch)>) -> Vec<(u64, Patch)> {
    patches.sort_by_key(|&(address, _)| address);
    patches.dedup_by(|later, first| {
        let is_shared = later.0 == first.0;
        if is_shared {
            first.1 = Patch::Trap;
        }
        is_shared
    });
    patches
}

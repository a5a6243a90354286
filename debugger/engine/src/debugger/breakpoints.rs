//! The facade's breakpoints. They can be changed at any time, also between two `wait`s of a motion.

use std::ops::RangeInclusive;

use resid_graph::FileId;

use crate::{Breakpoint, Debugger, Location, Options, Result, Spec};

impl Debugger {
    /// Sets a breakpoint. A location, condition or message that does not fit is refused now.
    pub fn add_breakpoint(&mut self, spec: Spec, options: Options) -> Result<Breakpoint> {
        self.check_breakpoint(&spec)?;
        let id = self.breakpoints.add(&mut self.program, spec, options)?;
        Ok(self.breakpoints.get(id)?.describe(&self.program))
    }

    /// One breakpoint.
    pub fn breakpoint(&mut self, id: u32) -> Result<Breakpoint> {
        Ok(self.breakpoints.get(id)?.describe(&self.program))
    }

    /// Deletes a breakpoint.
    pub fn remove_breakpoint(&mut self, id: u32) -> Result<()> {
        self.breakpoints.remove(id)
    }

    /// Puts a breakpoint in or out of force.
    pub fn enable_breakpoint(&mut self, id: u32, is_enabled: bool) -> Result<()> {
        self.breakpoints.get(id)?.is_enabled = is_enabled;
        Ok(())
    }

    /// Replaces what a breakpoint does, keeping its id and its count of hits.
    pub fn change_breakpoint(&mut self, id: u32, options: Options) -> Result<Breakpoint> {
        self.breakpoints.change(&mut self.program, id, options)?;
        Ok(self.breakpoints.get(id)?.describe(&self.program))
    }

    /// Makes a breakpoint let its next `count` hits pass.
    pub fn ignore_breakpoint(&mut self, id: u32, count: u64) -> Result<()> {
        self.breakpoints.get(id)?.count.to_ignore = count;
        Ok(())
    }

    /// All breakpoints, by id.
    pub fn breakpoints(&self) -> Vec<Breakpoint> {
        self.breakpoints
            .entries
            .iter()
            .map(|entry| entry.describe(&self.program))
            .collect()
    }

    /// The places on these lines at which a breakpoint can be set, in order.
    pub fn breakpoint_locations(&self, file: FileId, lines: RangeInclusive<u32>) -> Vec<Location> {
        let stops = self.program.stops_on(file, lines).into_iter();
        let mut locations: Vec<_> = stops
            .map(|stop| Location::of(self.graph(), stop.node))
            .collect();
        locations.sort_by_key(|location| (location.line, location.column));
        locations.dedup_by_key(|location| (location.line, location.column));
        locations
    }
}

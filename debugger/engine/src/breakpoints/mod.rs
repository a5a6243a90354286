//! The user's breakpoints, and what each makes of the program's arrival.
//!
//! A breakpoint keeps the location as it was named, so it is resolved afresh after a rebuild.

mod folded;
mod hit_rule;
mod script;
mod watch;

pub(crate) use folded::FoldedRun;
use hit_rule::HitRule;
use resid_graph::NodeId;
use rustc_hash::FxHashMap;
use script::Script;
pub(crate) use watch::Watch;

use crate::binding::{Arrival, Binding, Bound, Spec, StopArrival};
use crate::expression::Surroundings;
use crate::formula::Step;
use crate::probe::{Probe, Translator};
use crate::program::Program;
use crate::stack::Stack;
use crate::stream::Scene;
use crate::values::Reader;
use crate::{Error, Result, StopReason};

/// What a breakpoint does when the program comes to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// A Resid expression of type `Bool`. Only arrivals at which it holds are hits.
    pub condition: Option<String>,
    /// Which hits count: `N` for the Nth, or `N` after one of `== > >= < <= %`.
    pub hit_condition: Option<String>,
    /// Makes it a logpoint: it reports this text, with each `{expression}` filled in, and goes on.
    pub log_message: Option<String>,
    /// Whether it is deleted once it has stopped the program.
    pub is_temporary: bool,
}

/// A breakpoint as users see it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Breakpoint {
    /// From 1, and never used again.
    pub id: u32,
    /// Its location as it was named.
    pub spec: Spec,
    /// What it does.
    pub options: Options,
    /// Whether it is in force.
    pub is_enabled: bool,
    /// In this run.
    pub hits: u64,
    /// How many more hits it lets pass.
    pub ignore_count: u64,
    /// Where it is, or why it no longer fits the program after a rebuild.
    pub bound: Result<Bound, String>,
}

pub(crate) struct Entry {
    pub id: u32,
    pub spec: Spec,
    options: Options,
    pub is_enabled: bool,
    pub count: Count,
    rule: HitRule,
    resolved: Result<Resolved, String>,
    watch: Option<Watch>,
    /// What the folded calls that have been run come to.
    folded: FxHashMap<NodeId, Outcome>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    hits: u64,
    pub to_ignore: u64,
}

/// What one run of a folded call does at one breakpoint.
struct Outcome {
    hits: u64,
    /// One for each hit, if it is a logpoint that lets none pass.
    messages: Vec<String>,
    /// Whether the call has come again, so that a probe is worth changing for it.
    has_recurred: bool,
}

/// What belongs to a run that is set aside: the count of each breakpoint by its id, and the watchpoints.
pub(crate) struct RunState(Vec<(u32, Count)>, Vec<Entry>);

struct Resolved {
    binding: Binding,
    /// One for each of the binding's stops, and at least one. A watchpoint has just one.
    scripts: Vec<Script>,
}

impl Resolved {
    fn new(
        program: &mut Program,
        spec: &Spec,
        options: &Options,
        watch: Option<&Watch>,
    ) -> Result<Self> {
        let binding = match watch {
            Some(watch) => Binding::of_stops(program, watch.stops.clone()),
            None => Binding::resolve(program, spec)?,
        };
        let count = watch.map_or(binding.stops.len().max(1), |_| 1);
        let stops = (0..count).map(|index| binding.stops.get(index).copied());
        let (condition, message) = (options.condition.as_deref(), options.log_message.as_deref());
        let scripts = stops.map(|stop| Script::compile(program, stop, condition, message));
        Ok(Self {
            scripts: scripts.collect::<Result<_>>()?,
            binding,
        })
    }
}

impl Entry {
    fn new(
        program: &mut Program,
        id: u32,
        spec: Spec,
        options: Options,
        watch: Option<Watch>,
    ) -> Result<Self> {
        let rule = options
            .hit_condition
            .as_deref()
            .map(HitRule::parse)
            .transpose()?
            .unwrap_or_default();
        let resolved = Ok(Resolved::new(program, &spec, &options, watch.as_ref())?);
        Ok(Self {
            id,
            spec,
            options,
            is_enabled: true,
            count: Count::default(),
            rule,
            folded: FxHashMap::default(),
            resolved,
            watch,
        })
    }

    fn in_force(&self) -> Option<&Resolved> {
        self.resolved.as_ref().ok().filter(|_| self.is_enabled)
    }

    /// Its binding, if it is in force.
    pub fn binding(&self) -> Option<&Binding> {
        Some(&self.in_force()?.binding)
    }

    pub fn is_logpoint(&self) -> bool {
        self.options.log_message.is_some()
    }

    /// Whether it lets some hits pass.
    pub fn counts_hits(&self) -> bool {
        self.count.to_ignore > 0 || self.rule != HitRule::Always
    }

    /// What it does at the stop with this position in its binding.
    pub fn script(&self, stop: usize) -> Option<&Script> {
        self.in_force()?.scripts.get(stop)
    }

    /// What it needs in a process. Where a stub can test the condition, a hit takes the step `on_hit`,
    /// unless `capture` has others for the stop with that position in its binding.
    pub fn probes(
        &self,
        program: &Program,
        on_hit: &Step,
        mut capture: impl FnMut(usize, &mut Translator) -> Option<Vec<Step>>,
    ) -> Vec<Probe> {
        let Some(binding) = self.binding() else {
            return Vec::new();
        };
        let mut steps = |address| {
            let (stop, mut site) = Translator::at(program, program.loaded(address))?;
            let (address, stop) = (Some(address), Some(stop));
            let position = binding.hit(program, Arrival { address, stop })?;
            if let Some(watch) = &self.watch {
                // A change that does not stop would leave a stub with a stale value.
                let always_stops = self.options == Options::default() && !self.counts_hits();
                return watch
                    .steps(&mut site)
                    .filter(|_| always_stops && position == 0);
            }
            let mut hit = |site| capture(position, site).unwrap_or_else(|| vec![on_hit.clone()]);
            let Some(condition) = &self.script(position)?.condition else {
                return Some(hit(&mut site));
            };
            let test = site.formula(program.graph.body(condition.function))?;
            Some(vec![Step::If(test, hit(&mut site))])
        };
        let stops = binding.addresses.iter();
        let stops = stops.map(|&address| Probe::new(program.loaded(address), steps(address)));
        let folded_calls = binding.folded_calls.iter();
        let folded_calls = folded_calls.filter_map(|&address| {
            let address = program.loaded(address);
            let outcome = program
                .anchor_at(address)
                .and_then(|it| self.folded.get(&it.node));
            let steps = match outcome.map(|outcome| outcome.hits) {
                Some(0) => return None,
                hits => hits.map(|hits| vec![on_hit.repeated(hits)]),
            };
            Some(Probe::new(address, steps))
        });
        stops.chain(folded_calls).collect()
    }

    fn script_at(&self, program: &Program, arrival: Arrival) -> Option<&Script> {
        let resolved = self.in_force().filter(|_| self.watch.is_none())?;
        Some(&resolved.scripts[resolved.binding.hit(program, arrival)?])
    }

    /// Whether the condition of a watchpoint holds where it is compared.
    fn admits(&self, scene: &Scene) -> Result<bool> {
        let script = self.in_force().map(|resolved| &resolved.scripts[0]);
        script.map_or(Ok(false), |script| scene.inspect(|at| script.holds(at)))
    }

    /// How many of the coming hits will neither stop nor log.
    pub fn silent_hits(&self) -> u64 {
        let ignored = self.count.to_ignore;
        ignored.saturating_add(
            self.rule
                .misses_after(self.count.hits.saturating_add(ignored)),
        )
    }

    pub fn add_hits(&mut self, hits: u64) {
        self.count.hits += hits;
        self.count.to_ignore = self.count.to_ignore.saturating_sub(hits);
    }

    pub fn describe(&self, program: &Program) -> Breakpoint {
        let resolved = self.resolved.as_ref().map_err(String::clone);
        Breakpoint {
            id: self.id,
            spec: self.spec.clone(),
            options: self.options.clone(),
            is_enabled: self.is_enabled,
            hits: self.count.hits,
            ignore_count: self.count.to_ignore,
            bound: resolved.map(|resolved| resolved.binding.describe(program, &self.spec)),
        }
    }
}

#[derive(Default)]
pub(crate) struct Breakpoints {
    pub entries: Vec<Entry>,
    last_id: u32,
}

impl Breakpoints {
    pub fn add(&mut self, program: &mut Program, spec: Spec, options: Options) -> Result<u32> {
        let entry = Entry::new(program, self.last_id + 1, spec, options, None)?;
        Ok(self.push(entry))
    }

    pub fn add_watch(
        &mut self,
        program: &mut Program,
        text: &str,
        watch: Watch,
        options: Options,
    ) -> Result<u32> {
        let spec = Spec::Watch(text.to_owned());
        let entry = Entry::new(program, self.last_id + 1, spec, options, Some(watch))?;
        Ok(self.push(entry))
    }

    fn push(&mut self, entry: Entry) -> u32 {
        self.entries.push(entry);
        self.last_id += 1;
        self.last_id
    }

    pub fn get(&mut self, id: u32) -> Result<&mut Entry> {
        self.entries
            .iter_mut()
            .find(|entry| entry.id == id)
            .ok_or(Error::NoBreakpoint(id))
    }

    pub fn remove(&mut self, id: u32) -> Result<()> {
        self.get(id)?;
        self.entries.retain(|entry| entry.id != id);
        Ok(())
    }

    /// Leaves the breakpoint as it was if the options are refused.
    pub fn change(&mut self, program: &mut Program, id: u32, options: Options) -> Result<()> {
        let old = self.get(id)?;
        let new = Entry::new(program, id, old.spec.clone(), options, old.watch.clone())?;
        *old = Entry {
            is_enabled: old.is_enabled,
            count: old.count,
            ..new
        };
        Ok(())
    }

    /// Resolves every breakpoint against a new build.
    pub fn rebind(&mut self, program: &mut Program) {
        for entry in &mut self.entries {
            let resolved = match entry.spec {
                Spec::Address(_) => Err("its address belongs to another build".to_owned()),
                _ => Resolved::new(program, &entry.spec, &entry.options, None)
                    .map_err(|error| error.to_string()),
            };
            entry.resolved = resolved;
            entry.folded.clear();
        }
    }

    pub fn set_run_aside(&mut self) -> RunState {
        let watches = Vec::from_iter(self.entries.extract_if(.., |it| it.watch.is_some()));
        RunState(
            self.entries.iter().map(|it| (it.id, it.count)).collect(),
            watches,
        )
    }

    pub fn take_up(&mut self, RunState(counts, watches): RunState) {
        self.entries.retain(|entry| entry.watch.is_none());
        for (id, count) in counts {
            if let Ok(entry) = self.get(id) {
                entry.count = count;
            }
        }
        self.entries.extend(watches);
        self.entries.sort_by_key(|entry| entry.id);
    }

    /// Finds again which calls lead to each, as the evaluator may now run any function.
    pub fn widen(&mut self, program: &Program) {
        for resolved in self
            .entries
            .iter_mut()
            .flat_map(|entry| &mut entry.resolved)
        {
            let functions = resolved.binding.stops.iter().map(|stop| stop.function);
            resolved.binding.reach = program.reach(functions);
        }
    }

    /// Begins another run, in which no loop is watched.
    pub fn forget_hits(&mut self) {
        self.entries.retain(|entry| entry.watch.is_none());
        self.entries
            .iter_mut()
            .for_each(|entry| entry.count.hits = 0);
    }

    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.entries.iter().filter_map(Entry::binding)
    }

    pub fn any_at(&self, program: &Program, arrival: Arrival) -> bool {
        self.bindings()
            .any(|binding| binding.hit(program, arrival).is_some())
    }

    /// Counts the hits of this arrival, adds its messages to `logs`, and says whether to stop.
    pub fn judge(
        &mut self,
        program: &Program,
        arrival: Arrival,
        at: Surroundings,
        logs: &mut Vec<String>,
    ) -> Option<StopReason> {
        let mut stopping = Vec::new();
        let mut failure = None;
        for entry in &mut self.entries {
            let Some(resolved) = entry.in_force().filter(|_| entry.watch.is_none()) else {
                continue;
            };
            let Some(position) = resolved.binding.hit(program, arrival) else {
                continue;
            };
            let script = &resolved.scripts[position];
            match script.holds(at) {
                Ok(true) if entry.silent_hits() > 0 => {}
                Ok(true) => {
                    match script.message(at.reader, |_, hole| hole.evaluate(at.reader, at.frame)) {
                        Some(message) => logs.push(message),
                        None => stopping.push(entry.id),
                    }
                }
                Ok(false) => continue,
                Err(error) => {
                    failure = Some(StopReason::ConditionFailed(entry.id, error.to_string()));
                    continue;
                }
            }
            entry.add_hits(1);
        }
        if stopping.is_empty() {
            return failure;
        }
        let reason = StopReason::Breakpoint(stopping);
        self.spend_temporary(&reason);
        Some(reason)
    }

    /// Says whether to stop at this arrival when going backwards, where nothing counts or logs.
    pub fn judge_in_reverse(
        &self,
        program: &Program,
        arrival: Arrival,
        at: Surroundings,
    ) -> Option<StopReason> {
        let mut stopping = Vec::new();
        let mut failure = None;
        for entry in self.entries.iter().filter(|entry| !entry.is_logpoint()) {
            let script = entry.script_at(program, arrival);
            match script.map_or(Ok(false), |script| script.holds(at)) {
                Ok(true) => stopping.push(entry.id),
                Ok(false) => {}
                Err(error) => {
                    failure = Some(StopReason::ConditionFailed(entry.id, error.to_string()))
                }
            }
        }
        if stopping.is_empty() {
            failure
        } else {
            Some(StopReason::Breakpoint(stopping))
        }
    }

    /// Gives each watchpoint its value at the user's position. Deletes and names those whose frame
    /// has gone.
    pub fn refresh_watches(&mut self, stack: &Stack, path: &[u64]) -> Vec<u32> {
        let reader = &Reader::new(stack.program, Some(stack.target));
        let at = Surroundings {
            reader,
            frame: None,
        };
        let has_left = |entry: &mut Entry| {
            (entry.watch.as_mut()).is_some_and(|watch| !watch.refresh(stack, path, at))
        };
        self.entries
            .extract_if(.., has_left)
            .map(|entry| entry.id)
            .collect()
    }

    /// Lets the watchpoints see a stop, and says whether to stay there.
    pub fn judge_watches(
        &mut self,
        stop: Option<StopArrival>,
        scene: &Scene,
    ) -> Option<StopReason> {
        for entry in self.entries.iter_mut().filter(|entry| entry.is_enabled) {
            let look = |watch: &Watch| watch.look(entry.id, stop?, scene);
            let Some((reason, reading)) = entry.watch.as_ref().and_then(look) else {
                continue;
            };
            let (Some(reading), Some(watch)) = (reading, &mut entry.watch) else {
                self.spend_temporary(&reason);
                return Some(reason);
            };
            watch.note(reading);
            match entry.admits(scene) {
                Ok(true) => {
                    let is_silent = entry.silent_hits() > 0;
                    entry.add_hits(1);
                    if !is_silent {
                        return Some(reason);
                    }
                }
                Ok(false) => {}
                Err(error) => {
                    return Some(StopReason::ConditionFailed(entry.id, error.to_string()));
                }
            }
        }
        None
    }

    /// The same when going backwards, where each compares with the value at the motion's start.
    pub fn judge_watches_in_reverse(
        &self,
        stop: Option<StopArrival>,
        scene: &Scene,
    ) -> Option<StopReason> {
        let mut in_force = self.entries.iter().filter(|entry| entry.is_enabled);
        in_force.find_map(|entry| {
            let (reason, reading) = entry.watch.as_ref()?.look(entry.id, stop?, scene)?;
            (reading.is_none() || entry.admits(scene).unwrap_or(true)).then_some(reason)
        })
    }

    /// Whether one of the breakpoints that have stopped the program lets some hits pass.
    pub fn any_counts_hits(&self, reason: &StopReason) -> bool {
        let StopReason::Breakpoint(ids) = reason else {
            return false;
        };
        let mut stopping = self.entries.iter().filter(|entry| ids.contains(&entry.id));
        stopping.any(Entry::counts_hits)
    }

    /// Deletes the temporary breakpoints among those that have stopped the program, and a
    /// watchpoint that has ended.
    pub fn spend_temporary(&mut self, reason: &StopReason) {
        if let StopReason::WatchEnded(id) = reason {
            self.entries.retain(|entry| entry.id != *id);
        }
        if let StopReason::Breakpoint(ids) = reason {
            self.entries
                .retain(|entry| !(entry.options.is_temporary && ids.contains(&entry.id)));
        }
    }
}

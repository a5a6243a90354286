//! The facade that the prompt and the DAP adapter share: opening, starting and moving a program.
//!
//! Its other methods are in this folder, by topic. Frames are named by index, 0 the innermost;
//! which one is selected is up to the front end.

mod abort;
mod backwards;
mod breakpoints;
mod complete;
mod explain;
mod follow;
mod inspect;
mod machine;
mod optimised;
mod profile;
mod queries;
mod recordings;
mod source;
mod trials;

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use resid_graph::{Entry, Graph};

pub use follow::ValueOrigin;

use crate::breakpoints::{Breakpoints, RunState};
use crate::program::{Binary, Origin, Program};
use crate::query::List;
use crate::recording::Tape;
use crate::replay::{Mark, Running, TrialRun};
use crate::run::{Goal, Outcome, Runner};
use crate::stack::Stack;
use crate::stream::Position;
use crate::target::{CoreFile, Nowhere, Process, Target, executable_of};
use crate::{
    AbortFilter, Build, Error, Event, Interrupter, Launch, Motion, Result, Role, Stop, StopReason,
};

/// How many bytes history may take, until [`Debugger::set_history_limit`] says otherwise.
pub const DEFAULT_HISTORY_LIMIT: u64 = 1 << 30;

/// One program under the debugger. Dropping it kills a launched process and frees an attached one.
pub struct Debugger {
    /// Declared first, so that the process goes before the files that it was built into.
    session: Option<Session>,
    /// The sessions from which typed expressions are being debugged, the oldest first.
    aside: Vec<Aside>,
    /// The history of a program that has ended.
    ended: Option<Box<Running>>,
    history_limit: u64,
    origin: Origin,
    build: Build,
    /// What a launch replays, in place of running live.
    tape: Option<Tape>,
    program: Program,
    breakpoints: Breakpoints,
    aborts: AbortFilter,
    /// Whether steps by line stop in the standard library too.
    pub steps_into_library: bool,
    interrupter: Interrupter,
    /// The answer to the last query.
    list: Option<List>,
    bookmarks: BTreeMap<String, Mark>,
    /// What `wait` has yet to report.
    events: VecDeque<Event>,
}

struct Session {
    subject: Subject,
    position: Position,
    /// Present while a motion is in progress.
    goal: Option<Goal>,
    stop: Option<Stop>,
}

/// What a typed expression has set aside.
struct Aside {
    session: Option<Session>,
    breakpoints: RunState,
    list: Option<List>,
    bookmarks: BTreeMap<String, Mark>,
    is_given_up: bool,
}

enum Subject {
    Live(Box<Running>),
    Core(Box<CoreFile>),
    Trial(Box<TrialRun>),
}

/// What the debugger has in hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// No process: none was started, or it has ended or been let go.
    Idle,
    /// A process that can be inspected and resumed.
    Stopped,
    /// A process in a motion, whose events `wait` reports.
    Running,
    /// A core file, which can only be inspected.
    Core,
}

impl Session {
    fn target(&self) -> &dyn Target {
        match &self.subject {
            Subject::Live(running) => &running.instance.process,
            Subject::Core(core) => &**core,
            Subject::Trial(_) => &Nowhere,
        }
    }
}

/// Opening a program.
impl Debugger {
    /// Opens a debug binary and its graph, or builds a `.resid` file first. `entry` chooses `main`
    /// or, for a `.resid` file, a test block. The interrupter is the caller's, so that one signal
    /// handler can serve one debugger after another.
    pub fn open(
        target: &Path,
        entry: Entry,
        build: Build,
        interrupter: Interrupter,
    ) -> Result<Self> {
        let (origin, program) = Origin::open(target, entry, build)?;
        Ok(Self::new(origin, program, build, interrupter))
    }

    /// Opens the program that a process runs, and attaches to the process.
    pub fn open_process(pid: u32, build: Build, interrupter: Interrupter) -> Result<Self> {
        let (contents, path) = executable_of(pid)?;
        let mut debugger = Self::new(
            Origin::Binary,
            Program::open(&contents, &path)?,
            build,
            interrupter,
        );
        debugger.attach(pid)?;
        Ok(debugger)
    }

    /// Opens a core file with the binary that it names.
    pub fn open_core(path: &Path, build: Build, interrupter: Interrupter) -> Result<Self> {
        let core = CoreFile::open(path)?;
        let binary = core
            .executable()
            .ok_or_else(|| Error::NotACore(path.to_owned()))?;
        let mut debugger = Self::new(
            Origin::Binary,
            Program::open(&binary, &binary)?,
            build,
            interrupter,
        );
        debugger.load_core(path)?;
        Ok(debugger)
    }

    fn new(origin: Origin, program: Program, build: Build, interrupter: Interrupter) -> Self {
        Self {
            session: None,
            aside: Vec::new(),
            ended: None,
            history_limit: DEFAULT_HISTORY_LIMIT,
            origin,
            build,
            tape: None,
            program,
            breakpoints: Breakpoints::default(),
            aborts: AbortFilter::default(),
            steps_into_library: false,
            interrupter,
            list: None,
            bookmarks: BTreeMap::new(),
            events: VecDeque::new(),
        }
    }

    /// The binary's path.
    pub fn binary(&self) -> &Path {
        self.program.shown_path()
    }

    /// What the compiler said when the `.resid` file was last built, or what the user should know of
    /// a release build or a recording.
    pub fn build_notes(&self) -> &str {
        &self.program.notes
    }

    /// The graph, for handing to the queries of `resid_explain`.
    pub fn graph(&self) -> &Graph {
        &self.program.graph
    }
}

/// Starting and ending. Each way of starting first ends what went before, as dropping would.
impl Debugger {
    /// Starts the program and holds it before its first instruction. From there `Motion::Continue`
    /// runs it, and `Motion::Step` stops at its first statement.
    ///
    /// An edited `.resid` file is built again, and a rebuilt binary is read again. The result says
    /// whether that happened; if so, breakpoints may have moved or lost their place.
    pub fn launch(&mut self, launch: &Launch) -> Result<bool> {
        let renewed = self.origin.reopen(&self.program, self.build)?;
        self.end_session();
        let is_renewed = renewed.is_some();
        if let Some(program) = renewed {
            self.adopt(program);
        }
        if let Some(trace) = self.program.failure.clone() {
            self.launch_failure(&trace);
            return Ok(is_renewed);
        }
        self.start_process(launch)?;
        self.record_from_start()?;
        Ok(is_renewed)
    }

    fn start_process(&mut self, launch: &Launch) -> Result<()> {
        self.end_session();
        if self.has_failed_build() {
            return Err(Error::Build(self.program.notes.clone()));
        }
        let hooks = self.program.binary.hooks;
        let launch = Launch {
            name: self.program.original.clone(),
            ..(self.tape.as_ref()).map_or_else(|| launch.clone(), |tape| tape.launch(launch))
        };
        let binary = &self.program.binary.path;
        let process = Process::launch(binary, hooks, &launch, self.interrupter.clone())?;
        self.begin(Subject::Live(Box::new(Running::new(process))));
        Ok(())
    }

    /// Stops a running process and takes it over. If it runs another build, that is opened instead.
    pub fn attach(&mut self, pid: u32) -> Result<Stop> {
        let (contents, path) = executable_of(pid)?;
        let binary = Binary::open(&contents, &path)?;
        // After a rebuild, the graph beside the process's path is no longer its own.
        let is_its_own = |program: &Program| binary.is_same_build(&program.binary);
        let other = (!is_its_own(&self.program)).then(|| {
            let original = self.release_build().ok().flatten().filter(is_its_own);
            original.map_or_else(|| Program::open(&contents, &path), Ok)
        });
        let other = other.transpose()?;
        if self.process_id() == Some(pid) {
            return Err(Error::Attach {
                pid,
                cause: "it is already being debugged here".to_owned(),
            });
        }
        let process = Process::attach(pid, binary.hooks, self.interrupter.clone())?;
        self.end_session();
        self.tape = None;
        if let Some(program) = other {
            self.adopt_binary(program);
        }
        self.begin(Subject::Live(Box::new(Running::new(process))))
            .goal = Some(Goal::settle());
        if let Some(Subject::Live(running)) = self.session.as_mut().map(|it| &mut it.subject) {
            running.mend_code(&self.program)?;
        }
        loop {
            match self.wait()? {
                Event::Stopped(stop) => {
                    return self.set_history_limit(self.history_limit).map(|()| *stop);
                }
                Event::Exited(_) => {
                    return Err(Error::Attach {
                        pid,
                        cause: "it has just ended".to_owned(),
                    });
                }
                Event::Log(_) | Event::Woken => {}
            }
        }
    }

    /// Opens a core file of this program.
    pub fn load_core(&mut self, path: &Path) -> Result<Stop> {
        let mut core = CoreFile::open(path)?;
        let mut comes_from = |Program { binary, .. }: &Program| {
            let copy = (binary.identity).map(|at| at.0.wrapping_sub(binary.entry_point.0));
            core.use_executable(&binary.path, binary.headers(), copy)
        };
        if !comes_from(&self.program) {
            let original = self.release_build()?.filter(comes_from);
            self.adopt_binary(original.ok_or_else(|| Error::ForeignCore {
                core: path.to_owned(),
                binary: self.binary().to_owned(),
            })?);
        }
        let signal = core.signal();
        self.end_session();
        self.begin(Subject::Core(Box::new(core)));
        let reason = self.reason_of_core(signal)?;
        self.record_stop(reason, false)
    }

    /// Ends the process, launched or attached, or closes the core file.
    pub fn kill(&mut self) -> Result<()> {
        if self.process().is_some() {
            while self.take_up_aside() {}
        }
        if let Subject::Live(running) = &mut self.session.as_mut().ok_or(Error::NotRunning)?.subject
        {
            running.return_to_present();
            running.instance.process.kill();
        }
        self.end_session();
        Ok(())
    }

    /// Lets the process run on by itself, with no trace of the debugger, or closes the core file.
    pub fn detach(&mut self) -> Result<()> {
        if self.is_replay() && self.process().is_some() {
            return Err(Error::CannotDetachReplay);
        }
        if self.process().is_some() {
            while self.take_up_aside() {}
        }
        let detached = match &mut self.session.as_mut().ok_or(Error::NotRunning)?.subject {
            Subject::Live(running) => running.detach(),
            Subject::Core(_) | Subject::Trial(_) => Ok(()),
        };
        self.end_session();
        detached
    }

    fn adopt(&mut self, program: Program) {
        self.program = program;
        self.forget_moments();
        self.breakpoints.rebind(&mut self.program);
    }

    fn begin(&mut self, subject: Subject) -> &mut Session {
        self.breakpoints.forget_hits();
        self.interrupter.forget_pause();
        let session = Session {
            subject,
            position: Position::default(),
            goal: None,
            stop: None,
        };
        let entry_point = session.target().entry_point();
        let bias = entry_point.wrapping_sub(self.program.binary.entry_point.0);
        // Every replay is the same run, and has the same moments unless its addresses are random.
        if std::mem::replace(&mut self.program.bias, bias) != bias || !self.is_replay() {
            self.forget_moments();
        }
        self.session.insert(session)
    }

    fn end_session(&mut self) {
        self.session = None;
        self.leave_stop();
        self.aside.clear();
        self.ended = None;
        self.events.clear();
    }

    /// What the debugger has in hand.
    pub fn state(&self) -> State {
        match &self.session {
            _ if !self.events.is_empty() => State::Running,
            None => State::Idle,
            Some(Session {
                subject: Subject::Core(_),
                ..
            }) => State::Core,
            Some(Session { goal: Some(_), .. }) => State::Running,
            Some(_) => State::Stopped,
        }
    }

    fn process(&self) -> Option<&Process> {
        let session = self.aside.first().map_or(&self.session, |it| &it.session);
        match &session.as_ref()?.subject {
            Subject::Live(running) => Some(running.live_process()),
            Subject::Core(_) | Subject::Trial(_) => None,
        }
    }

    /// The id of the process, if there is one.
    pub fn process_id(&self) -> Option<u32> {
        self.process().map(Process::id)
    }

    /// Whether there is a process, and it was attached to rather than launched.
    pub fn is_attached(&self) -> bool {
        self.process().is_some_and(Process::is_attached)
    }
}

/// Moving the program.
impl Debugger {
    /// Begins a motion. Nothing moves until [`wait`](Self::wait), so a request can be answered first.
    pub fn resume(&mut self, motion: Motion) -> Result<()> {
        let motion = self.fit_to_trial(motion)?;
        self.check_motion(&motion)?;
        let landmark = match &motion {
            Motion::Goto(destination) => Some(self.landmark(destination)?),
            _ => None,
        };
        if motion.is_backwards() {
            self.prepare_to_go_back(&motion)?;
        } else if self.state() == State::Core {
            return Err(Error::CoreCannotRun);
        }
        let goal = Goal::new(&self.stack()?, &motion, landmark, self.steps_into_library)?;
        let session = self.session.as_mut().ok_or(Error::NotRunning)?;
        (session.goal, session.stop) = (Some(goal), None);
        session.position.stop_passing();
        self.leave_stop();
        self.interrupter.forget_pause();
        self.warn_of_idle_breakpoints();
        Ok(())
    }

    /// Runs the program until there is something to report. The program is held between calls. An
    /// error ends the motion.
    pub fn wait(&mut self) -> Result<Event> {
        loop {
            if let Some(event) = self.events.pop_front() {
                return Ok(event);
            }
            self.advance()?;
        }
    }

    /// Takes the next event if it is a `Log` that is already waiting, so that many can be shown at once.
    pub fn next_log(&mut self) -> Option<String> {
        match self
            .events
            .pop_front_if(|event| matches!(event, Event::Log(_)))?
        {
            Event::Log(message) => Some(message),
            _ => None,
        }
    }

    /// The stop that the program is at.
    pub fn last_stop(&self) -> Option<&Stop> {
        self.session.as_ref()?.stop.as_ref()
    }

    /// Chooses which aborts stop the program.
    pub fn set_abort_filter(&mut self, filter: AbortFilter) {
        self.aborts = filter;
    }

    /// Which aborts stop the program.
    pub fn abort_filter(&self) -> AbortFilter {
        self.aborts
    }

    fn advance(&mut self) -> Result<()> {
        if self.trial().is_some() {
            return self.advance_trial();
        }
        let session = self.session.as_mut().ok_or(Error::NotRunning)?;
        let (Subject::Live(running), Some(mut goal)) = (&mut session.subject, session.goal.take())
        else {
            return Err(Error::NotRunning);
        };
        let mut logs = Vec::new();
        let outcome = Runner {
            program: &self.program,
            breakpoints: &mut self.breakpoints,
            aborts: self.aborts,
            interrupter: &self.interrupter,
            running,
            position: &mut session.position,
            goal: &mut goal,
            logs: &mut logs,
        }
        .advance()?;
        let follows_pause = matches!(goal.reason(), StopReason::Paused);
        if matches!(outcome, Outcome::Logged | Outcome::Woken) {
            session.goal = Some(goal);
        }
        if let Outcome::Aborting { message, .. } = &outcome {
            logs.extend(self.note_on_abort(message));
        }
        let event = self.event_of(outcome, follows_pause)?;
        self.events
            .extend(logs.into_iter().map(Event::Log).chain(event));
        Ok(())
    }

    fn event_of(&mut self, outcome: Outcome, follows_pause: bool) -> Result<Option<Event>> {
        let reason = match outcome {
            Outcome::Logged => return Ok(None),
            Outcome::Woken => return Ok(Some(Event::Woken)),
            Outcome::Ended(exit) => {
                self.keep_ended();
                return Ok(Some(Event::Exited(exit)));
            }
            Outcome::Stopped(reason) => reason,
            Outcome::Returned(result) => StopReason::Returned(
                result.map(|datum| self.variable("result", Role::Value, datum)),
            ),
            Outcome::ReplayHalts { message, why } => self.end_of_replay(why, &message),
            Outcome::Aborting { message, is_caught } => {
                StopReason::Abort(self.describe_abort(message, is_caught)?)
            }
        };
        let stop = self.record_stop(reason, follows_pause)?;
        Ok(Some(Event::Stopped(Box::new(stop))))
    }

    fn record_stop(&mut self, reason: StopReason, follows_pause: bool) -> Result<Stop> {
        let stack = self.stack()?;
        let stop = Stop {
            follows_pause: follows_pause || matches!(reason, StopReason::Paused),
            is_unrecorded: self.is_unrecorded() && !matches!(reason, StopReason::RecordingEnd(_)),
            reason,
            frame: stack.describe(0),
            pc: stack.target.registers().pc(),
        };
        let session = self.session.as_mut().ok_or(Error::NotRunning)?;
        Ok(session.stop.insert(stop).clone())
    }

    /// The frames of the stopped program.
    fn stack(&self) -> Result<Stack<'_>> {
        if self.state() == State::Running {
            return Err(Error::Running);
        }
        let session = self.session.as_ref().ok_or(Error::NotRunning)?;
        Ok(session.position.stack(&self.program, session.target()))
    }
}

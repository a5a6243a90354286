//! Replaying a recorded run in place of a live one, and saving a run.

use std::path::Path;

use resid_graph::{Entry, is_source_path};
use resid_runtime::layout::Halting;
use resid_runtime::recording::Cause;

use crate::program::{Origin, Program, open_twin};
use crate::recording::{ProgressBlock, Recording, Tape, find_graph};
use crate::{Build, Debugger, Error, Interrupter, Result, StopReason};

impl Debugger {
    /// Opens a recording, which each launch then replays. Its program is `target`, a build or a
    /// `.resid` file; without one it is the graph that the recording carries, names or lies beside.
    pub fn open_recording(
        path: &Path,
        target: Option<&Path>,
        build: Build,
        interrupter: Interrupter,
    ) -> Result<Self> {
        let recording = Recording::open(path)?;
        let other_program = |target: &Path| Error::OtherProgram {
            recording: path.to_owned(),
            target: target.to_owned(),
        };
        let (origin, mut program) = match (target, &recording.graph) {
            (Some(source), _) if is_source_path(source) => {
                let (origin, program) = Origin::open(source, Entry::Main, build)?;
                (origin.fixed(), program)
            }
            (None, Some(graph)) => (Origin::Fixed(None), open_twin(graph, path, build)?),
            _ => {
                let output = match target {
                    Some(target) => resid_explain::output_of(target),
                    None => find_graph(&recording, path)?,
                };
                let graph = resid_explain::open_graph_beside(&output)?;
                if graph.program_id() != recording.program {
                    return Err(other_program(&output));
                }
                (
                    Origin::Fixed(None),
                    open_twin(graph.file_bytes(), &output, build)?,
                )
            }
        };
        let has_entry = recording.entry < program.graph.program.entries.len() as u64;
        if program.graph.program_id() != recording.program || !has_entry {
            return Err(other_program(target.unwrap_or(path)));
        }
        let lost = recording.lost;
        let places = recording.places(program.original.as_deref());
        let tape = Tape::of(recording, places)?;
        program.notes = tape.summary(lost);
        Ok(Self {
            tape: Some(tape),
            ..Self::new(origin, program, build, interrupter)
        })
    }

    /// Whether launching replays a recording.
    pub fn is_replay(&self) -> bool {
        self.tape.is_some()
    }

    /// Lets an attached process that is recording go, and from now on replays what it has done.
    pub fn replay_attached(&mut self) -> Result<()> {
        self.stack()?;
        let process = self.process().filter(|process| process.is_attached());
        let process = process.ok_or(Error::NotAttached)?;
        let block = ProgressBlock::of(&self.program).ok_or(Error::NotRecording)?;
        let tape = Tape::of(block.recording(process, process.id())?, Vec::new())?;
        // First, as building the twin takes time.
        self.detach()?;
        let Program { graph, binary, .. } = &self.program;
        self.adopt(open_twin(graph.file_bytes(), &binary.path, self.build)?);
        (self.origin, self.tape) = (Origin::Fixed(None), Some(tape));
        Ok(())
    }

    /// Writes the whole run so far, with its graph, as a new file. Gives its number of effects.
    pub fn save_recording(&mut self, path: &Path) -> Result<u64> {
        self.require_history_in_code()?;
        let mut recording = match &self.tape {
            Some(tape) => Recording::open(&tape.path())?,
            None => self.recorded().ok_or(Error::NotRunning)?.whole_run()?,
        };
        recording.graph = Some(self.graph().file_bytes().to_vec());
        recording.save(path)?;
        Ok(recording.last.effects)
    }

    /// Why a replay has halted by itself.
    pub(super) fn end_of_replay(&self, why: Halting, message: &str) -> StopReason {
        let ending = self.tape.as_ref().map(Tape::ending).unwrap_or_default();
        StopReason::RecordingEnd(match why {
            Halting::Diverged => format!(
                "The replay differs from the recording, and cannot go on: {message}.\n\
                 That is a fault of the compiler's, or of the recording's."
            ),
            Halting::NotRecorded => {
                format!("The replay cannot go on: the recording has no answer to {message}.")
            }
            _ => format!(
                "The recording ends here, after its last effect. The recorded run {ending}.\n\
                 What follows was not recorded, and has no effects."
            ),
        })
    }

    /// What the user should know of an abort that a replay has come to.
    pub(super) fn note_on_abort(&self, message: &str) -> Option<String> {
        let tape = self.tape.as_ref()?;
        let has_overflowed = message == resid_runtime::abort::Abort::StackOverflow.to_string();
        has_overflowed.then(|| match tape.end.cause {
            Cause::StackOverflow => format!(
                "The recorded run {}. A replay has larger frames, so the depth differs.",
                tape.ending()
            ),
            _ => format!(
                "A replay has larger frames, and there is no more memory for them. The recorded run {}.",
                tape.ending()
            ),
        })
    }

    /// Whether a replay has gone beyond what its recording vouches for.
    pub(super) fn is_unrecorded(&self) -> bool {
        let is_past_end = || {
            let (tape, target) = (self.tape.as_ref()?, self.session.as_ref()?.target());
            let seal = ProgressBlock::of(&self.program)?.seal(target).ok()?;
            Some(tape.is_past_end(seal.effects))
        };
        is_past_end().unwrap_or(false)
    }
}

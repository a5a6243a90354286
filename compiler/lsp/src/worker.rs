//! A thread that analyses the latest state of the editor, to one depth.
//!
//! Invariant: it skips the jobs that a later edit has overtaken, and outlives any panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_channel::{Receiver, Sender, unbounded};
use resid_load::Sources;

use crate::analysis::{Analyser, Analysis, Depth, Trouble};

/// The state of the editor after so many edits.
pub(crate) struct Job {
    pub edits: u64,
    pub files: Vec<PathBuf>,
    pub sources: Sources,
}

pub(crate) struct Finished {
    pub depth: Depth,
    pub edits: u64,
    pub analysis: Analysis,
}

/// Starts the thread, which ends with its jobs. `latest` counts the edits so far.
pub(crate) fn start(
    depth: Depth,
    latest: Arc<AtomicU64>,
    results: Sender<Finished>,
) -> Sender<Job> {
    let (jobs, waiting) = unbounded();
    std::thread::spawn(move || {
        resid_graph::on_large_stack(|| work(depth, &latest, &waiting, &results))
    });
    jobs
}

fn work(depth: Depth, latest: &AtomicU64, jobs: &Receiver<Job>, results: &Sender<Finished>) {
    let mut earlier = Vec::new();
    for job in jobs {
        let is_cancelled = || latest.load(Relaxed) != job.edits;
        let analyser = Analyser {
            sources: &job.sources,
            depth,
            earlier: &earlier,
            is_cancelled: &is_cancelled,
        };
        let analysis = survive(|| analyser.analyse(&job.files))
            .unwrap_or_else(|message| failure(&job, &message));
        if !is_cancelled() {
            earlier.clone_from(&analysis.programs);
            _ = results.send(Finished {
                depth,
                edits: job.edits,
                analysis,
            });
        }
    }
}

/// The result of some work, or the words for its panic.
pub(crate) fn survive<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let cause = owned
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default();
        format!("the compiler has failed, by a fault of its own: {cause}")
    })
}

fn failure(job: &Job, message: &str) -> Analysis {
    let trouble = |path: &PathBuf| Trouble {
        path: path.clone(),
        line: 1,
        message: message.to_owned(),
    };
    Analysis {
        programs: Vec::new(),
        troubles: job.files.iter().map(trouble).collect(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_its_message() {
        let outcome = super::survive(|| panic!("no node {}", std::hint::black_box(7)));
        assert!(outcome.is_err_and(|message| message.ends_with("no node 7")));
    }
}
